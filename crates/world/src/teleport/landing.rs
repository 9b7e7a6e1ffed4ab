//! The one function that moves an entity, live or stored.

use std::sync::Arc;

use crate::reply::catch_panic;
use crate::teleport::Direction;
use crate::*;

/// A teleport that was checked, and can no longer fail.
#[derive(Debug)]
pub(crate) struct Landing {
    /// `None` stays in the same world.
    pub world: Option<Arc<WorldConfig>>,
    /// `None` is a spawn that only the game knows.
    pub position: Option<Vector3d>,
    pub body: Rotation,
    pub head: Rotation,
    pub reset_velocity: bool,
    pub history: Option<Box<HistoryStep>>,
}

#[derive(Debug)]
pub(crate) enum HistoryStep {
    Record(String),
    Go(Direction, usize),
}

impl Landing {
    pub fn at(world: Arc<WorldConfig>, Transform { position, rotation }: Transform) -> Self {
        let (body, head) = (rotation.upright(), rotation);
        Self { world: Some(world), position: Some(position), body, head, reset_velocity: true, history: None }
    }

    /// The landing of a teleport that gives a good position and rotation outright, and asks for nothing else.
    #[inline(always)]
    pub fn of_plain(teleport: &Teleport) -> Option<Self> {
        let (position, body) = (teleport.position()?, teleport.rotation()?);
        let head = teleport.head_rotation().unwrap_or(body);
        let is_good = teleport.is_plain() && is_in_bounds(position) && body.is_finite() && head.is_finite();
        let reset_velocity = teleport.is_reset_velocity();
        is_good.then_some(Self { world: None, position: Some(position), body, head, reset_velocity, history: None })
    }

    /// For an entity that must go somewhere, whatever the state of the terrain.
    pub fn at_spawn(world: Arc<WorldConfig>, holder: &Holder) -> Self {
        // Nothing holds the entity but the caller, so a terrain's panic would lose it.
        let spawn = catch_panic(|| world.spawn_point(holder.uuid(), None).ok()?).ok().flatten();
        Self::at(world, spawn.filter(|spawn| is_in_bounds(spawn.position)).unwrap_or(FALLBACK_SPAWN))
    }

    /// Moves an entity that is in the world named `from`.
    #[inline(always)]
    pub fn apply(&self, holder: &mut Holder, from: &str) {
        if let Some(step) = &self.history {
            step.apply(holder, Waypoint::of(holder, from));
        }
        let is_player = holder.get_component::<Player>().is_some();
        if is_player {
            move_player(holder, from, self.world.as_deref());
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
        if let Some(velocity) = holder.get_component_mut::<Velocity>().filter(|_| self.reset_velocity) {
            *velocity = Velocity::default();
        }
    }
}

fn move_player(holder: &mut Holder, from: &str, to: Option<&WorldConfig>) {
    // The game would use it at the next login, and undo the move.
    holder.remove_return_point();
    let Some(world) = to else { return };
    let last =
        holder.position().filter(|position| position.is_finite()).map(|at| Transform::new(at, holder.rotations().1));
    let player = holder.ensure_and_get_component::<Player>();
    if let Some(last) = last.filter(|_| !from.is_empty() && *world.name != *from) {
        player.change_per_world_data(from, |remembered| remembered.set_last_position(last));
    }
    player.set_world(&world.name);
}

impl HistoryStep {
    pub fn apply(&self, holder: &mut Holder, leaving: Waypoint) {
        let history = holder.ensure_and_get_component::<TeleportHistory>();
        match self {
            Self::Record(label) => history.append(&Waypoint { message: label.clone(), ..leaving }),
            Self::Go(direction, count) => history.step(*direction, *count, &leaving),
        }
    }
}

impl Holder {
    /// The entity's UUID, or nil if it has none.
    pub fn uuid(&self) -> uuid::Uuid {
        self.get_component::<UuidComponent>().copied().unwrap_or_default().uuid
    }
}
