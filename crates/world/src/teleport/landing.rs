//! The one function that moves an entity, live or stored.

use std::sync::Arc;

use super::history::Direction;
use crate::reply::catch_panic;
use crate::{
    Atlas, Destination, FALLBACK_SPAWN, HeadRotation, Holder, Player, ReturnPoint, Rotation, Teleport, TeleportError,
    TeleportHistory, Transform, TransformComponent, Vector3d, Velocity, Waypoint, WorldConfig,
};

/// A teleport that was checked, and can no longer fail.
#[derive(Debug)]
pub(crate) struct Landing {
    /// `None` stays in the same world.
    pub world: Option<Arc<WorldConfig>>,
    /// Whether the world that it lands in is temporary.
    pub is_temporary: bool,
    /// `None` is a spawn that only the game knows.
    pub position: Option<Vector3d>,
    pub body: Rotation,
    pub head: Rotation,
    pub reset_velocity: bool,
    pub history: Option<Box<HistoryStep>>,
    /// For a player who enters a temporary world.
    pub return_point: Option<Box<ReturnPoint>>,
}

/// What a teleport does to the entity's history, if it happens.
#[derive(Debug)]
pub(crate) enum HistoryStep {
    Record(String),
    Go(Direction, usize),
}

impl Landing {
    /// At a place in `world`, facing as a player does: the head gets the whole rotation, and the body its yaw.
    pub fn at(world: Arc<WorldConfig>, Transform { position, rotation }: Transform) -> Self {
        Self {
            is_temporary: world.is_temporary,
            world: Some(world),
            position: Some(position),
            body: rotation.upright(),
            head: rotation,
            reset_velocity: true,
            history: None,
            return_point: None,
        }
    }

    /// For an entity that must go somewhere, whatever the state of the terrain.
    pub fn at_spawn(world: Arc<WorldConfig>, holder: &Holder) -> Self {
        // Nothing holds the entity but the caller, so a terrain's panic would lose it.
        let spawn = match catch_panic(|| world.spawn_point(holder.uuid(), None)) {
            Ok(Ok(Some(spawn))) if world.contains(spawn.position) => spawn,
            _ => FALLBACK_SPAWN,
        };
        Self::at(world, spawn)
    }

    /// If this leads from the lasting world named `from` into a temporary one, notes the place that is being left.
    ///
    /// From one temporary world to another, the player keeps the return point that they have.
    #[inline]
    pub fn note_return_point(&mut self, holder: &Holder, from: &str, atlas: &dyn Atlas) {
        if self.is_temporary
            && let Some(from) = atlas.find(from)
            && !from.is_temporary
            && let Some(transform) = holder.view()
            && from.contains(transform.position)
        {
            self.return_point = Some(Box::new(ReturnPoint { world: from.uuid, transform, on_reconnect: false }));
        }
    }

    /// Moves an entity that is in the world named `from`.
    #[inline(always)]
    pub fn apply(&self, holder: &mut Holder, from: &str) {
        if let Some(step) = &self.history {
            step.apply(holder, Waypoint::of(holder, from));
        }
        let is_player = holder.get_component::<Player>().is_some();
        if is_player {
            self.move_player(holder, from);
        }
        match self.position {
            Some(position) => holder.put_component(TransformComponent::new(position, self.body)),
            // With no transform, the game chooses the spawn at the next login.
            None => holder.remove_component(),
        };
        match holder.get_component_mut::<HeadRotation>() {
            Some(head) => head.teleport_rotation(self.head),
            None if is_player && self.head != self.body => {
                holder.put_component(HeadRotation { rotation: self.head });
            }
            None => {}
        }
        if self.reset_velocity
            && let Some(velocity) = holder.get_component_mut::<Velocity>()
        {
            *velocity = Velocity::default();
        }
    }

    /// What a move changes of a player beside their transform: their world, last position and return point.
    fn move_player(&self, holder: &mut Holder, from: &str) {
        if let Some(point) = &self.return_point {
            holder.set_return_point(point);
        } else if !self.is_temporary {
            // The game would use it at the next login, and undo the move.
            holder.remove_return_point();
        }
        let Some(world) = &self.world else { return };
        let leaving = holder.view();
        let player = holder.ensure_and_get_component::<Player>();
        let leaves_a_world = !from.is_empty() && *world.name != *from;
        if leaves_a_world
            && let Some(leaving) = leaving
            && leaving.position.is_finite()
        {
            player.set_last_position(from, leaving);
        }
        player.set_world(&world.name);
    }
}

/// Fails unless an entity can be at `position`.
#[inline]
pub(crate) fn check_position(position: Vector3d, world: &WorldConfig) -> Result<(), TeleportError> {
    if world.contains(position) {
        Ok(())
    } else if position.is_finite() {
        Err(TeleportError::OutOfBounds)
    } else {
        Err(TeleportError::NotFinite)
    }
}

impl HistoryStep {
    #[inline]
    pub fn of(teleport: &Teleport) -> Option<Self> {
        match teleport.destination() {
            Destination::Back(count) => Some(Self::Go(Direction::Back, *count)),
            Destination::Forward(count) => Some(Self::Go(Direction::Forward, *count)),
            _ => teleport.extras().label.clone().map(Self::Record),
        }
    }

    pub fn apply(&self, holder: &mut Holder, leaving: Waypoint) {
        let history = holder.ensure_and_get_component::<TeleportHistory>();
        match self {
            Self::Record(label) => history.append(&Waypoint { message: label.clone(), ..leaving }),
            Self::Go(direction, count) => history.step(*direction, *count, &leaving),
        }
    }
}
