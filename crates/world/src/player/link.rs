//! What the server knows of one client, and how that follows the player's moves and the client's answers.

use std::time::{Duration, Instant};

use crate::math::is_possible;
use crate::teleport::Trip;
use crate::*;

/// A client that never says that it is playing is taken to be after this long, as in the game.
const ENTERING_TIME: Duration = Duration::from_secs(10);

/// It travels between worlds with the player's holder.
pub(crate) struct Link {
    pub player: PlayerRef,
    /// The world that the client was last told to load.
    shown: Option<World>,
    phase: Phase,
    /// Teleports that the client confirms by loading the world, with their deadlines.
    loading_trips: Vec<(Trip, Instant)>,
    /// In a world that saves nobody: the state from before, until that was saved.
    pub unsaved: Option<Holder>,
    pub is_saving: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// The client owes an answer to `JoinWorld`. It is told of no other world until then, so that answers cannot mix.
    Loading {
        deadline: Instant,
        is_outdated: bool,
    },
    Entering {
        until: Instant,
    },
    Playing,
}

/// Why a client must go.
pub(crate) type Offence = Message;

impl Link {
    pub fn new(player: PlayerRef) -> Self {
        Self { player, shown: None, phase: Phase::Playing, loading_trips: Vec::new(), unsaved: None, is_saving: true }
    }

    /// Whether the player has not been in any world yet.
    pub fn is_logging_in(&self) -> bool {
        self.shown.is_none()
    }

    pub fn shows(&self, world: &World) -> bool {
        self.shown.as_ref() == Some(world) && !matches!(self.phase, Phase::Loading { is_outdated: true, .. })
    }

    /// What to save now, if anything. `forced` saves even in a world that saves nobody.
    pub fn state_to_save(&mut self, holder: &Holder, forced: bool) -> Option<Holder> {
        let unsaved = self.unsaved.take();
        if self.is_saving || forced { Some(holder.clone()) } else { unsaved }
    }

    /// The player is in another world than the client shows.
    pub fn change_world(&mut self, holder: &mut Holder, world: &World, loading_deadline: Instant) {
        if let Some(pending) = holder.get_component_mut::<PendingTeleport>() {
            pending.give_up(Silence::MovedOn, |_| true);
        }
        self.loading_trips.drain(..).for_each(|(trip, _)| trip.arrive(Some(Silence::MovedOn)));
        match &mut self.phase {
            Phase::Loading { is_outdated, .. } => *is_outdated = true,
            _ => self.show(world, loading_deadline),
        }
    }

    pub fn check_room(&self, holder: &Holder) -> Result<(), TeleportError> {
        if self.loading_trips.len() >= MAX_PENDING_TELEPORTS {
            return Err(TeleportError::TooManyPending);
        }
        holder.get_component::<PendingTeleport>().map_or(Ok(()), PendingTeleport::check_room)
    }

    /// The player was moved. A client that is still loading learns the place when it enters.
    pub fn tell_place(&mut self, holder: &mut Holder, trip: Trip, deadline: Instant, reset_velocity: bool) {
        if let Phase::Loading { .. } = self.phase {
            return self.loading_trips.push((trip, deadline));
        }
        let pose = pose_of(holder);
        let id = holder.ensure_and_get_component::<PendingTeleport>().queue(pose.position, trip, Some(deadline));
        self.player.send(ServerEvent::Teleport { id, pose, reset_velocity });
    }

    pub fn handle_ready(
        &mut self,
        holder: &Holder,
        chunks: bool,
        gameplay: bool,
        world: &World,
        worlds: &Worlds,
        now: Instant,
    ) {
        match self.phase {
            Phase::Loading { is_outdated: true, .. } if chunks && !gameplay => {
                self.show(world, after(now, worlds.rules().loading_deadline));
            }
            Phase::Loading { .. } if chunks && !gameplay => {
                self.phase = Phase::Entering { until: now + ENTERING_TIME };
                self.player.send(ServerEvent::Entered { entity_id: worlds.next_entity_id(), pose: pose_of(holder) });
                self.loading_trips.drain(..).for_each(|(trip, _)| trip.arrive(None));
            }
            Phase::Entering { .. } if gameplay => self.phase = Phase::Playing,
            _ => {}
        }
    }

    pub fn handle_movement(&mut self, holder: &mut Holder, movement: &Movement, world: &str) -> Result<(), Offence> {
        let vectors = [movement.position, movement.offset, movement.velocity].into_iter().flatten().all(is_possible);
        if !(vectors && [movement.body, movement.look].into_iter().flatten().all(Rotation::is_finite)) {
            return Err(Message::translation("wayhold.disconnect.impossible", "Sent impossible position data."));
        }
        let mut is_stale = false;
        if let Some(pending) = holder.get_component_mut::<PendingTeleport>() {
            // An acknowledgement counts in every phase. With nothing awaited, a stray one is no offence.
            match movement.acknowledges.map(|id| pending.acknowledge_at(id, movement.position)) {
                Some(Err(offence)) if !pending.is_empty() => return Err(Message::raw(offence)),
                // A late answer that has others behind it is as stale as what came before it.
                Some(Ok(())) => is_stale = !pending.is_settled(),
                _ => is_stale = !pending.is_empty(),
            }
            if pending.is_settled() {
                holder.remove_component::<PendingTeleport>();
            }
        }
        if self.phase == Phase::Playing {
            take_states(holder, movement, world);
            if !is_stale {
                take_pose(holder, movement);
            }
        }
        Ok(())
    }

    /// Ends what has run out of time, and gives the next deadline.
    pub fn handle_timeout(&mut self, holder: &mut Holder, now: Instant) -> Result<Option<Instant>, Offence> {
        let pending = holder.get_component_mut::<PendingTeleport>();
        let pending =
            pending.and_then(|pending| pending.give_up(Silence::TimedOut, |due| due.is_some_and(|due| due <= now)));
        let overdue = self.loading_trips.extract_if(.., |(_, deadline)| *deadline <= now);
        overdue.for_each(|(trip, _)| trip.arrive(Some(Silence::TimedOut)));
        match self.phase {
            Phase::Loading { deadline, .. } if deadline <= now => {
                return Err(Message::translation("wayhold.disconnect.loading", "Took too long to load the world."));
            }
            Phase::Entering { until } if until <= now => self.phase = Phase::Playing,
            _ => {}
        }
        Ok(self.loading_trips.iter().map(|(_, deadline)| *deadline).chain(pending).chain(self.phase_deadline()).min())
    }

    pub fn phase_deadline(&self) -> Option<Instant> {
        match self.phase {
            Phase::Loading { deadline, .. } | Phase::Entering { until: deadline } => Some(deadline),
            Phase::Playing => None,
        }
    }

    fn show(&mut self, world: &World, deadline: Instant) {
        let replaces_world = self.shown.replace(world.clone()).is_some();
        self.phase = Phase::Loading { deadline, is_outdated: false };
        self.player.send(ServerEvent::JoinWorld { uuid: world.config().uuid, name: world.into(), replaces_world });
    }
}

/// `now + duration`, where a duration too long for the clock means never.
pub(crate) fn after(now: Instant, duration: Duration) -> Instant {
    const NEVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
    now + duration.min(NEVER)
}

pub(crate) fn pose_of(holder: &Holder) -> Pose {
    let (body, look) = holder.rotations();
    Pose { position: holder.position().unwrap_or_default(), body, look }
}

fn take_states(holder: &mut Holder, movement: &Movement, world: &str) {
    if let Some(velocity) = movement.velocity {
        holder.put_component(Velocity { velocity });
    }
    if let Some(states) = movement.states {
        let before = holder.put_component(MovementStatesComponent { states }).unwrap_or_default();
        if before.states.flying != states.flying {
            let player = holder.ensure_and_get_component::<Player>();
            player.change_per_world_data(world, |remembered| remembered.set_last_movement_states(states));
        }
    }
}

fn take_pose(holder: &mut Holder, movement: &Movement) {
    let transform = holder.ensure_and_get_component::<TransformComponent>();
    transform.position = movement.position.unwrap_or(transform.position + movement.offset.unwrap_or_default());
    transform.rotation = movement.body.unwrap_or(transform.rotation);
    if let Some(rotation) = movement.look {
        holder.put_component(HeadRotation { rotation });
    }
}
