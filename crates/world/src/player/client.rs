//! What the server knows of one client, and how that follows the player's moves and the client's answers.

use std::time::{Duration, Instant};

use super::tasks::Snapshot;
use crate::math::is_possible;
use crate::teleport::completion::Completion;
use crate::time::{after, earliest};
use crate::{
    HeadRotation, Holder, MAX_PENDING_TELEPORTS, Message, Movement, MovementStatesComponent, PendingTeleport, Player,
    PlayerRef, Pose, Rotation, ServerEvent, Silence, TeleportError, TransformComponent, Velocity, World,
};

/// A client that never says that it is playing is taken to be after this long, as in the game.
const ENTERING_TIME: Duration = Duration::from_secs(10);

/// The server's side of one player's client. It travels between worlds with the player's holder.
///
/// The server moves a player at once, and the client follows later. Within a world, the client is sent `Teleport` and
/// acknowledges it; [`PendingTeleport`] keeps track of those. For another world, it goes through the [`Phase`]s. Until
/// it has caught up, what it says about its position is about the old place, and is ignored.
///
/// A method that returns `Err` gives the reason for which the client must be disconnected.
pub(crate) struct Client {
    pub player: PlayerRef,
    /// The world that the client was last told to load.
    shown: Option<World>,
    phase: Phase,
    /// Teleports that the client confirms by loading the world, with their deadlines.
    loading_teleports: Vec<(Completion, Instant)>,
    /// Whether the player's world saves players.
    is_saving: bool,
    /// In a world that saves nobody: the state from before, until that was saved.
    unsaved: Option<Box<Holder>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// The client owes an answer to `JoinWorld`. It is told of no other world until then, so that answers cannot mix.
    Loading {
        deadline: Instant,
        /// The player has changed world again, so the answer is met with another `JoinWorld`.
        is_outdated: bool,
    },
    /// The client was sent `Entered`, and has not said that it is playing.
    Entering {
        until: Instant,
    },
    Playing,
}

impl Client {
    pub fn new(player: PlayerRef) -> Self {
        Self {
            player,
            shown: None,
            phase: Phase::Playing,
            loading_teleports: Vec::new(),
            is_saving: true,
            unsaved: None,
        }
    }

    /// Whether the player has not been in any world yet.
    pub fn is_logging_in(&self) -> bool {
        self.shown.is_none()
    }

    /// Whether the client has `world`, or is loading it and is not due to load another.
    pub fn shows(&self, world: &World) -> bool {
        self.shown.as_ref() == Some(world) && !matches!(self.phase, Phase::Loading { is_outdated: true, .. })
    }

    /// The player is about to enter a world. If that saves nobody, what they did before it must still be saved.
    pub fn set_saving(&mut self, holder: &Holder, is_saving: bool) {
        if self.is_saving && !is_saving {
            self.unsaved = Some(Box::new(holder.clone()));
        }
        self.is_saving = is_saving;
    }

    /// A copy of the player, or `None` if there is nothing to save.
    pub fn snapshot(&mut self, holder: &Holder, purpose: Snapshot) -> Option<Holder> {
        match purpose {
            Snapshot::Read => Some(holder.clone()),
            Snapshot::Save if !self.is_saving => self.unsaved.take().map(|unsaved| *unsaved),
            Snapshot::Save | Snapshot::ForcedSave => {
                // The older state must not be saved after this one.
                self.unsaved = None;
                Some(holder.clone())
            }
        }
    }

    /// What to save of a player who leaves, if anything.
    pub fn into_last_state(self, holder: Holder) -> Option<Holder> {
        if self.is_saving { Some(holder) } else { self.unsaved.map(|unsaved| *unsaved) }
    }

    /// The player is in another world than the client shows. Their earlier teleports can no longer be confirmed.
    pub fn change_world(&mut self, holder: &mut Holder, world: &World, now: Instant) {
        for completion in self.take_unconfirmed(holder, None) {
            completion.arrive(Some(Silence::MovedOn));
        }
        match &mut self.phase {
            Phase::Loading { is_outdated, .. } => *is_outdated = true,
            _ => self.send_join_world(world, now),
        }
    }

    /// Fails if the client has too many teleports to confirm to be given another.
    pub fn check_room(&self, holder: &Holder) -> Result<(), TeleportError> {
        if self.loading_teleports.len() >= MAX_PENDING_TELEPORTS {
            return Err(TeleportError::TooManyPending);
        }
        holder.get_component::<PendingTeleport>().map_or(Ok(()), PendingTeleport::check_room)
    }

    /// The player was moved. A client that is still loading learns the place when it enters.
    pub fn send_place(&mut self, holder: &mut Holder, completion: Completion, deadline: Instant, reset_velocity: bool) {
        if let Phase::Loading { .. } = self.phase {
            self.loading_teleports.push((completion, deadline));
            return;
        }
        let pose = pose_of(holder);
        let id = holder.ensure_and_get_component::<PendingTeleport>().queue(pose.position, completion, Some(deadline));
        self.player.send(ServerEvent::Teleport { id, pose, reset_velocity });
    }

    pub fn handle_ready(&mut self, holder: &Holder, chunks: bool, gameplay: bool, world: &World, now: Instant) {
        let answers_join_world = chunks && !gameplay;
        match self.phase {
            Phase::Loading { is_outdated: true, .. } if answers_join_world => self.send_join_world(world, now),
            Phase::Loading { .. } if answers_join_world => {
                self.phase = Phase::Entering { until: now + ENTERING_TIME };
                let entity_id = self.player.worlds().next_entity_id();
                self.player.send(ServerEvent::Entered { entity_id, pose: pose_of(holder) });
                for (completion, _) in self.loading_teleports.drain(..) {
                    completion.arrive(None);
                }
            }
            Phase::Entering { .. } if gameplay => self.phase = Phase::Playing,
            _ => {}
        }
    }

    pub fn handle_movement(&mut self, holder: &mut Holder, movement: &Movement, world: &str) -> Result<(), Message> {
        let vectors = [movement.position, movement.offset, movement.velocity];
        let rotations = [movement.body, movement.look];
        if !vectors.into_iter().flatten().all(is_possible) || !rotations.into_iter().flatten().all(Rotation::is_finite)
        {
            return Err(Message::translation("wayhold.disconnect.impossible", "Sent impossible position data."));
        }
        // Stale movement was sent before the client knew of the latest teleport, and would undo it.
        let mut is_stale = false;
        if let Some(pending) = holder.get_component_mut::<PendingTeleport>() {
            // An acknowledgement counts in every phase. With nothing awaited, a stray one is let pass.
            match movement.acknowledges.map(|id| pending.acknowledge_at(id, movement.position)) {
                Some(Err(error)) if !pending.is_empty() => return Err(Message::raw(error)),
                // A late acknowledgement that has others behind it is as stale as what came before it.
                Some(Ok(())) => is_stale = !pending.is_settled(),
                _ => is_stale = !pending.is_empty(),
            }
            if pending.is_settled() {
                holder.remove_component::<PendingTeleport>();
            }
        }
        if self.phase == Phase::Playing {
            apply_states(holder, movement, world);
            if !is_stale {
                apply_pose(holder, movement);
            }
        }
        Ok(())
    }

    /// Ends what has run out of time, and gives the next deadline.
    pub fn handle_timeout(&mut self, holder: &mut Holder, now: Instant) -> Result<Option<Instant>, Message> {
        for completion in self.take_unconfirmed(holder, Some(now)) {
            completion.arrive(Some(Silence::TimedOut));
        }
        match self.phase {
            Phase::Loading { deadline, .. } if deadline <= now => {
                return Err(Message::translation("wayhold.disconnect.loading", "Took too long to load the world."));
            }
            Phase::Entering { until } if until <= now => self.phase = Phase::Playing,
            _ => {}
        }
        Ok(earliest(self.teleport_deadline(holder), self.phase_deadline()))
    }

    /// Stops waiting for the client to confirm the teleports that are `due_by` then, or with `None` all of them. The
    /// caller ends them.
    pub fn take_unconfirmed(&mut self, holder: &mut Holder, due_by: Option<Instant>) -> Vec<Completion> {
        let is_over = |deadline: Option<Instant>| due_by.is_none_or(|now| deadline.is_some_and(|due| due <= now));
        let mut unconfirmed = match holder.get_component_mut::<PendingTeleport>() {
            Some(pending) => pending.give_up(is_over),
            None => Vec::new(),
        };
        for (completion, _) in self.loading_teleports.extract_if(.., |(_, deadline)| is_over(Some(*deadline))) {
            unconfirmed.push(completion);
        }
        unconfirmed
    }

    /// The earliest deadline of the teleports that the client has yet to confirm.
    pub fn teleport_deadline(&self, holder: &Holder) -> Option<Instant> {
        let pending = holder.get_component::<PendingTeleport>().and_then(PendingTeleport::next_deadline);
        earliest(pending, self.loading_teleports.iter().map(|(_, deadline)| *deadline).min())
    }

    pub fn phase_deadline(&self) -> Option<Instant> {
        match self.phase {
            Phase::Loading { deadline, .. } | Phase::Entering { until: deadline } => Some(deadline),
            Phase::Playing => None,
        }
    }

    fn send_join_world(&mut self, world: &World, now: Instant) {
        let replaces_world = !self.is_logging_in();
        self.shown = Some(world.clone());
        let deadline = after(now, self.player.worlds().rules().loading_deadline);
        self.phase = Phase::Loading { deadline, is_outdated: false };
        self.player.send(ServerEvent::JoinWorld { uuid: world.config().uuid, name: world.into(), replaces_world });
    }
}

pub(crate) fn pose_of(holder: &Holder) -> Pose {
    let (body, look) = holder.rotations();
    Pose { position: holder.position().unwrap_or_default(), body, look }
}

fn apply_states(holder: &mut Holder, movement: &Movement, world: &str) {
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

fn apply_pose(holder: &mut Holder, movement: &Movement) {
    let transform = holder.ensure_and_get_component::<TransformComponent>();
    transform.position = movement.position.unwrap_or(transform.position + movement.offset.unwrap_or_default());
    transform.rotation = movement.body.unwrap_or(transform.rotation);
    if let Some(rotation) = movement.look {
        holder.put_component(HeadRotation { rotation });
    }
}
