//! Works out where a teleport leads, and refuses it if that is nowhere. Nothing changes here.

use std::sync::Arc;

use crate::geography::{ground_at, middle_of, nearest_safe, random_safe, require_loaded};
use crate::teleport::{Direction, HistoryStep, Landing};
use crate::*;

/// How far around a blocked bed the game looks, at the bed's height.
const BED_REACH: Vector3i = Vector3i::new(2, 0, 2);

pub(crate) enum Plan {
    Here(Landing),
    Elsewhere { server: String, world: Option<String> },
}

/// Where an entity is, and what it can reach from there.
pub(crate) struct Surroundings<'a> {
    pub holder: &'a Holder,
    pub world: &'a str,
    pub atlas: &'a dyn Atlas,
}

/// A position, or `None` for a spawn that only the game knows; and the rotations of body and head, if it has its own.
type Spot = (Option<Vector3d>, Option<(Rotation, Rotation)>);

impl Surroundings<'_> {
    pub fn plan(&self, teleport: &Teleport) -> Result<Plan, TeleportError> {
        let remembered = self.remembered_place(teleport.destination())?;
        let world = remembered.as_ref().map(|place| place.world.as_str()).or(teleport.world());
        // A server that has no name takes every remembered place for its own.
        let remembered_server = || remembered.as_ref()?.server.as_deref().filter(|_| self.holder.server().is_some());
        if let Some(server) = teleport.server().or_else(remembered_server)
            && !self.holder.server().is_some_and(|current| Name::same(current, server))
        {
            return Ok(Plan::Elsewhere { server: server.to_owned(), world: world.map(str::to_owned) });
        }
        let name = world.unwrap_or(self.world);
        let world = self.atlas.find(name).ok_or_else(|| self.atlas.not_found(name))?;
        let (mut position, rotations) = match &remembered {
            Some(Waypoint { position: None, .. }) => self.spawn(&world, None)?,
            Some(place) => (place.position, Some((place.body_rotation, place.rotation))),
            None => self.spot(teleport.destination(), &world)?,
        };
        if teleport.extras().lands_safely {
            let (terrain, wanted) = (terrain_of(&world)?, checked(position.unwrap_or(FALLBACK_SPAWN.position))?);
            require_loaded(terrain, wanted)?;
            position = Some(nearest_safe(terrain, wanted, SAFE_LANDING_REACH).ok_or(TeleportError::NoSafePlace)?);
        }
        self.landing(teleport, world, (position, rotations)).map(Plan::Here)
    }

    fn remembered_place(&self, destination: &Destination) -> Result<Option<Waypoint>, TeleportError> {
        let step = |direction, count| TeleportHistory::peek(self.holder.get_component(), direction, count).map(Some);
        match destination {
            Destination::Waypoint(place) => Ok(Some((**place).clone())),
            Destination::Back(count) => step(Direction::Back, *count),
            Destination::Forward(count) => step(Direction::Forward, *count),
            Destination::Home(name) => self.home(name.as_deref()),
            _ => Ok(None),
        }
    }

    /// `None` stands for the player's bed.
    fn home(&self, name: Option<&str>) -> Result<Option<Waypoint>, TeleportError> {
        let homes = self.holder.get_component::<Homes>().cloned().unwrap_or_default();
        let known: Vec<_> = homes.names().map(str::to_owned).collect();
        let name = match (name, known.as_slice()) {
            (Some(name), _) => name,
            (None, []) if !self.beds(self.world).is_empty() => return Ok(None),
            (None, [only]) => only,
            (None, _) => Homes::DEFAULT_NAME,
        };
        homes
            .get(name)
            .map(Some)
            .ok_or_else(|| TeleportError::HomeNotFound { name: name.to_owned(), known: known.clone() })
    }

    fn spot(&self, destination: &Destination, world: &WorldConfig) -> Result<Spot, TeleportError> {
        let point = |position| Ok((Some(position), None));
        match destination {
            Destination::Point(coordinates) => point(self.point(coordinates, world)?),
            Destination::Spawn(index) => self.spawn(world, *index),
            Destination::Top => {
                let above = [Coordinate::Relative(0.0), Coordinate::AboveGround(1.0), Coordinate::Relative(0.0)];
                point(self.point(&above, world)?)
            }
            Destination::Random { radius, seed } => {
                let centre = self.spawn(world, None)?.0.unwrap_or(FALLBACK_SPAWN.position);
                point(random_safe(terrain_of(world)?, centre, *radius, *seed)?)
            }
            Destination::LastPlace => match self.holder.position().filter(|_| *world.name == *self.world) {
                Some(position) => point(position),
                None => self.spawn(world, None),
            },
            _ => self.respawn(world),
        }
    }

    fn point(&self, coordinates: &[Coordinate; 3], world: &WorldConfig) -> Result<Vector3d, TeleportError> {
        let mut point = Vector3d::ZERO;
        for axis in [0, 2, 1] {
            point[axis] = match coordinates[axis] {
                Coordinate::Absolute(blocks) => blocks,
                Coordinate::Relative(blocks) => {
                    let current = self.holder.position().map(|position| position[axis]).filter(|at| at.is_finite());
                    current.ok_or(TeleportError::NoPosition)? + blocks
                }
                Coordinate::AboveGround(blocks) if axis == 1 => {
                    ground_at(terrain_of(world)?, checked(point)?)? + blocks
                }
                Coordinate::AboveGround(_) => return Err(TeleportError::GroundOnlyForY),
            };
        }
        Ok(point)
    }

    fn spawn(&self, world: &WorldConfig, index: Option<usize>) -> Result<Spot, TeleportError> {
        let spawn = world.spawn_point(self.holder.uuid(), index)?;
        Ok((spawn.map(|spawn| spawn.position), spawn.map(|spawn| (spawn.rotation.upright(), spawn.rotation))))
    }

    fn respawn(&self, world: &WorldConfig) -> Result<Spot, TeleportError> {
        let level = Some((Rotation::ZERO, Rotation::ZERO));
        let from = self.holder.position().unwrap_or_default();
        let distance = |bed: &RespawnPoint| (bed.position - from).with_y(0.0).length_squared();
        let mut beds = self.beds(&world.name);
        beds.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        for bed in beds {
            let Some(terrain) = world.terrain.as_deref() else { return Ok((Some(bed.position), level)) };
            require_loaded(terrain, bed.position)?;
            let free = nearest_safe(terrain, bed.position, Vector3i::ZERO);
            if let Some(free) = free.or_else(|| nearest_safe(terrain, middle_of(bed.block), BED_REACH)) {
                return Ok((Some(free), level));
            }
        }
        Ok((self.spawn(world, None)?.0, level))
    }

    fn beds(&self, world: &str) -> Vec<RespawnPoint> {
        let remembered = self.holder.get_component::<Player>().map(|player| player.per_world_data(world));
        remembered.iter().flat_map(PerWorldData::respawn_points).collect()
    }

    fn landing(&self, teleport: &Teleport, world: Arc<WorldConfig>, spot: Spot) -> Result<Landing, TeleportError> {
        let (mut body, mut head) = match teleport.rotation() {
            Some(body) => (body, body),
            None => spot.1.unwrap_or_else(|| self.holder.rotations()),
        };
        head = teleport.head_rotation().unwrap_or(head);
        let extras = teleport.extras();
        if extras.turns.iter().any(Option::is_some) {
            let ([pitch, yaw, roll], facing) = (extras.turns, self.holder.rotations().1);
            head.pitch = pitch.map_or(head.pitch, |turn| turn.apply(facing.pitch));
            head.yaw = yaw.map_or(head.yaw, |turn| turn.apply(facing.yaw));
            head.roll = roll.map_or(head.roll, |turn| turn.apply(facing.roll));
            body = if yaw.is_some() { head.upright() } else { body };
        }
        if !(body.is_finite() && head.is_finite()) {
            return Err(TeleportError::NotFinite);
        }
        let history = match (teleport.destination(), &extras.label) {
            (Destination::Back(count), _) => Some(HistoryStep::Go(Direction::Back, *count).into()),
            (Destination::Forward(count), _) => Some(HistoryStep::Go(Direction::Forward, *count).into()),
            (_, label) => label.as_ref().map(|label| HistoryStep::Record(label.clone()).into()),
        };
        let position = spot.0.map(checked).transpose()?;
        Ok(Landing { world: Some(world), position, body, head, reset_velocity: teleport.is_reset_velocity(), history })
    }
}

fn checked(position: Vector3d) -> Result<Vector3d, TeleportError> {
    match is_in_bounds(position) {
        true => Ok(position),
        false if position.is_finite() => Err(TeleportError::OutOfBounds),
        false => Err(TeleportError::NotFinite),
    }
}

fn terrain_of(world: &WorldConfig) -> Result<&dyn Terrain, TeleportError> {
    world.terrain.as_deref().ok_or(TeleportError::NoTerrain)
}
