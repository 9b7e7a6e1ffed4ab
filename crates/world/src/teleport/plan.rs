//! Works out where a teleport leads, and refuses it if that is nowhere. Nothing changes here.

use std::cell::Cell;
use std::sync::Arc;

use super::footing::Footing;
use super::history::Direction;
use super::landing::{HistoryStep, Landing, check_position};
use crate::geography::ground::{Ground, Loading, middle_of};
use crate::{
    Atlas, Clearance, Coordinate, Destination, FALLBACK_SPAWN, Holder, Homes, IfBlocked, Name, Player, RespawnPoint,
    Rotation, Teleport, TeleportError, TeleportHistory, Transform, Vector3d, Vector3i, Waypoint, WorldConfig,
};

/// How far around a blocked bed the game looks, at the bed's height.
const BED_REACH: Vector3i = Vector3i::new(2, 0, 2);

pub(crate) enum Plan {
    ThisServer(Landing),
    /// That server plans the teleport again when the player arrives, since only it knows its worlds.
    OtherServer {
        server: String,
        world: Option<String>,
    },
}

/// Plans teleports for one entity, live or stored.
pub(crate) struct Planner<'a> {
    pub holder: &'a Holder,
    /// The name of the world that the entity is in.
    pub world: &'a str,
    pub atlas: &'a dyn Atlas,
    /// `None` for an entity in a running world.
    pub stored: Option<&'a StoredPlan>,
}

/// What is particular to planning for a player who is in no world.
#[derive(Default)]
pub(crate) struct StoredPlan {
    /// Whether their place is on another server than the atlas's, whose terrain then says nothing about it.
    pub is_elsewhere: bool,
    /// Set if the terrain moved the destination, or could not be checked.
    pub remark: Cell<Option<String>>,
}

/// What a destination comes to within its world.
struct Target {
    /// `None` is a spawn that only the game knows.
    position: Option<Vector3d>,
    /// The rotations of body and head, if the destination has its own.
    rotations: Option<(Rotation, Rotation)>,
}

impl Target {
    fn at(position: Vector3d) -> Self {
        Self { position: Some(position), rotations: None }
    }
}

impl Planner<'_> {
    pub fn plan(&self, teleport: &Teleport) -> Result<Plan, TeleportError> {
        self.plan_from(None, teleport)
    }

    /// As [`plan`](Self::plan), for a caller who has the settings of the entity's world at hand. Their spawn is not used.
    #[inline(always)]
    pub fn plan_from(&self, own_world: Option<&WorldConfig>, teleport: &Teleport) -> Result<Plan, TeleportError> {
        // This comes first, so that the entity is fetched from memory while the rest is worked out.
        let facing = self.holder.rotations();
        // A remembered place has its own world and server.
        let remembered = self.remembered_place(teleport.destination())?;
        let world = remembered.as_ref().map(|place| place.world.as_str()).or(teleport.world());
        if let Some(server) = self.other_server(teleport, remembered.as_ref()) {
            return Ok(Plan::OtherServer { server: server.to_owned(), world: world.map(str::to_owned) });
        }
        let mut found = None;
        let world: &WorldConfig = match (own_world, world, teleport.destination()) {
            (Some(own_world), None, Destination::Point(_)) => own_world,
            _ => found.insert(self.find_world(world.unwrap_or(self.world))?),
        };
        let mut target = match (&remembered, teleport.destination()) {
            (Some(Waypoint { position: None, .. }), _) => self.spawn(world, None)?,
            (Some(place), _) => {
                Target { position: place.position, rotations: Some((place.body_rotation, place.rotation)) }
            }
            (None, Destination::Point(coordinates)) => Target::at(self.point(coordinates, world)?),
            (None, destination) => self.target(destination, world)?,
        };
        if teleport.extras().lands_safely || teleport.extras().if_blocked != IfBlocked::Land {
            target.position = self.footing(teleport, target.position, world)?;
        }
        let (body, head) = rotations(teleport, &target, facing);
        if !(body.is_finite() && head.is_finite()) {
            return Err(TeleportError::NotFinite);
        }
        if let Some(position) = target.position {
            check_position(position, world)?;
        }
        let mut landing = Landing {
            is_temporary: world.is_temporary,
            world: found,
            position: target.position,
            body,
            head,
            reset_velocity: teleport.is_reset_velocity(),
            history: HistoryStep::of(teleport).map(Box::new),
            return_point: None,
        };
        landing.note_return_point(self.holder, self.world, self.atlas);
        Ok(Plan::ThisServer(landing))
    }

    fn footing(
        &self,
        teleport: &Teleport,
        wanted: Option<Vector3d>,
        world: &WorldConfig,
    ) -> Result<Option<Vector3d>, TeleportError> {
        let footing = Footing::find(teleport.extras(), wanted, world, self.ground(world))?;
        if let Some(stored) = self.stored {
            stored.remark.set(footing.remark);
        }
        Ok(footing.position)
    }

    fn ground<'w>(&self, world: &'w WorldConfig) -> Option<Ground<'w>> {
        match self.stored {
            None => Ground::of(world, Loading::InBackground),
            Some(stored) if stored.is_elsewhere => None,
            Some(_) => Ground::of(world, Loading::Now),
        }
    }

    fn find_world(&self, name: &str) -> Result<Arc<WorldConfig>, TeleportError> {
        self.atlas.find(name).ok_or_else(|| self.atlas.not_found(name))
    }

    /// The server that the teleport leads to, unless that is the entity's own.
    #[inline]
    fn other_server<'a>(&self, teleport: &'a Teleport, remembered: Option<&'a Waypoint>) -> Option<&'a str> {
        let wanted = teleport.server().or_else(|| remembered?.server.as_deref())?;
        match self.holder.server() {
            Some(current) if Name::same(current, wanted) => None,
            Some(_) => Some(wanted),
            // A server that has no name takes every remembered place for its own.
            None => teleport.server(),
        }
    }

    #[inline(always)]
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

    /// `None` stands for the nearest bed in the player's own world.
    fn home(&self, name: Option<&str>) -> Result<Option<Waypoint>, TeleportError> {
        let homes = self.holder.get_component::<Homes>().cloned().unwrap_or_default();
        let mut known: Vec<_> = homes.names().map(str::to_owned).collect();
        let mut beds = self.holder.beds();
        // Of several with one name, that in their own world comes first, and one whose world is gone last.
        beds.sort_by_key(|(_, bed)| (bed.world != self.world, self.atlas.find(&bed.world).is_none()));
        let name = match (name, known.as_slice(), beds.first()) {
            (Some(name), ..) => name,
            (None, [], Some((_, bed))) if bed.world == self.world => return Ok(None),
            (None, [], Some((name, _))) | (None, [name], _) => name,
            (None, ..) => Homes::DEFAULT_NAME,
        };
        let bed = beds.iter().find(|(bed, _)| Name::same(bed, name)).map(|(_, place)| place.clone());
        if let Some(place) = homes.get(name).or(bed) {
            return Ok(Some(place));
        }
        let name = name.to_owned();
        known.extend(beds.into_iter().map(|(name, _)| name));
        Err(TeleportError::HomeNotFound { name, known })
    }

    /// For a destination that is neither a point nor a remembered place.
    fn target(&self, destination: &Destination, world: &WorldConfig) -> Result<Target, TeleportError> {
        match destination {
            Destination::Spawn(index) => self.spawn(world, *index),
            Destination::Top => {
                let above = [Coordinate::Relative(0.0), Coordinate::AboveGround(1.0), Coordinate::Relative(0.0)];
                self.point(&above, world).map(Target::at)
            }
            Destination::Random { radius, seed } => {
                let centre = self.spawn(world, None)?.position.unwrap_or(FALLBACK_SPAWN.position);
                self.ground(world).ok_or(TeleportError::NoTerrain)?.random_safe(centre, *radius, *seed).map(Target::at)
            }
            Destination::LastPlace => match self.holder.position() {
                Some(position) if *world.name == *self.world => Ok(Target::at(position)),
                _ if *world.name == *self.world => self.spawn(world, None),
                _ => self.last_place_in(world),
            },
            // `Respawn`, or `Home` for a player who has only a bed.
            _ => self.respawn(world),
        }
    }

    #[inline(always)]
    fn point(&self, coordinates: &[Coordinate; 3], world: &WorldConfig) -> Result<Vector3d, TeleportError> {
        const Y: usize = 1;
        let mut point = Vector3d::ZERO;
        // Y comes last, since the height of the ground depends on X and Z.
        for axis in [0, 2, Y] {
            point[axis] = match coordinates[axis] {
                Coordinate::Absolute(blocks) => blocks,
                Coordinate::Relative(blocks) => match self.holder.position() {
                    Some(current) if current[axis].is_finite() => current[axis] + blocks,
                    _ => return Err(TeleportError::NoPosition),
                },
                Coordinate::AboveGround(blocks) if axis == Y => {
                    let ground = self.ground(world).ok_or(TeleportError::NoTerrain)?;
                    check_position(point, world)?;
                    ground.top(point)? + blocks
                }
                Coordinate::AboveGround(_) => return Err(TeleportError::GroundOnlyForY),
            };
        }
        Ok(point)
    }

    fn spawn(&self, world: &WorldConfig, index: Option<usize>) -> Result<Target, TeleportError> {
        let spawn = world.spawn_point_on(self.ground(world), self.holder.uuid(), index)?;
        Ok(Target {
            position: spawn.map(|spawn| spawn.position),
            rotations: spawn.map(|spawn| (spawn.rotation.upright(), spawn.rotation)),
        })
    }

    /// Where the player left another world than their own, else its spawn.
    fn last_place_in(&self, world: &WorldConfig) -> Result<Target, TeleportError> {
        let last = self.holder.get_component::<Player>().and_then(|it| it.per_world_data(&world.name).last_position());
        match last {
            Some(Transform { position, rotation }) if world.has_ground_for(position) && rotation.is_finite() => {
                Ok(Target { position: Some(position), rotations: Some((rotation.upright(), rotation)) })
            }
            _ => self.spawn(world, None),
        }
    }

    /// The game's rule: the nearest bed that has room at it or beside it, else the spawn, and always facing level.
    fn respawn(&self, world: &WorldConfig) -> Result<Target, TeleportError> {
        let position = match self.nearest_free_bed(world)? {
            Some(bed) => Some(bed),
            None => self.spawn(world, None)?.position,
        };
        Ok(Target { position, rotations: Some((Rotation::ZERO, Rotation::ZERO)) })
    }

    fn nearest_free_bed(&self, world: &WorldConfig) -> Result<Option<Vector3d>, TeleportError> {
        let from = self.holder.position().unwrap_or_default();
        let distance = |bed: &RespawnPoint| (bed.position - from).with_y(0.0).length_squared();
        let mut beds = self.beds(&world.name);
        beds.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        for bed in beds {
            let Some(ground) = self.ground(world) else { return Ok(Some(bed.position)) };
            // A furnished room may have no spot that is certainly safe, so a terrain that knows its doubts is believed.
            if let Some(Clearance::Clear | Clearance::Unknown(_)) = ground.clearance(bed.position)? {
                return Ok(Some(bed.position));
            }
            ground.require_loaded(bed.position)?;
            let mut free = ground.nearest_safe_within(bed.position, Vector3i::ZERO)?;
            if free.is_none() {
                free = ground.nearest_safe_within(middle_of(bed.block), BED_REACH)?;
            }
            if free.is_some() {
                return Ok(free);
            }
        }
        Ok(None)
    }

    fn beds(&self, world: &str) -> Vec<RespawnPoint> {
        match self.holder.get_component::<Player>() {
            Some(player) => player.per_world_data(world).respawn_points().collect(),
            None => Vec::new(),
        }
    }
}

/// The rotations of body and head: the teleport's own, else the destination's, else the entity's. Then any turns.
#[inline(always)]
fn rotations(teleport: &Teleport, target: &Target, now: (Rotation, Rotation)) -> (Rotation, Rotation) {
    let (mut body, mut head) = match teleport.rotation() {
        Some(body) => (body, body),
        None => target.rotations.unwrap_or(now),
    };
    head = teleport.head_rotation().unwrap_or(head);
    let [pitch, yaw, roll] = teleport.extras().turns;
    let (_, facing) = now;
    if let Some(turn) = pitch {
        head.pitch = turn.apply(facing.pitch);
    }
    if let Some(turn) = yaw {
        head.yaw = turn.apply(facing.yaw);
        body = head.upright();
    }
    if let Some(turn) = roll {
        head.roll = turn.apply(facing.roll);
    }
    (body, head)
}
