use std::time::Instant;

use smallvec::SmallVec;

use super::completion::Completion;
use crate::{MAX_PENDING_TELEPORTS, TeleportError, Vector3d};

/// The game's tolerance, as a squared distance: about 0.03 blocks.
const TOLERANCE_SQUARED: f64 = 0.001;

/// The byte by which a client confirms a teleport.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TeleportId(pub u8);

/// An acknowledgement that no honest client sends. The game disconnects for it, with these words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum BadAcknowledgement {
    /// It is not for the oldest teleport.
    #[error("Incorrect teleportId")]
    WrongId,
    /// It has no position, or not the one that was sent.
    #[error("Invalid teleport")]
    WrongPosition,
}

/// The teleports that a player's client has not confirmed. While there are any, its movement is stale and is dropped.
#[derive(Debug, Clone, Default)]
pub struct PendingTeleport {
    /// Oldest first. There is seldom more than one.
    sent: SmallVec<[Sent; 1]>,
    /// How many of those are still waited for. The others are kept so that a late answer is not taken for a wrong one.
    awaited: usize,
    next_id: TeleportId,
}

#[derive(Debug, Clone)]
struct Sent {
    id: TeleportId,
    position: Vector3d,
    /// The teleport and its deadline, or `None` once it was given up on.
    waiting: Option<(Completion, Option<Instant>)>,
}

impl PendingTeleport {
    /// Notes a teleport to `position`, and gives its id. Ids start at 0, and again whenever all are confirmed.
    #[doc(alias = "queueTeleport")]
    pub fn queue_teleport(&mut self, position: Vector3d) -> Result<TeleportId, TeleportError> {
        self.check_room()?;
        Ok(self.queue(position, Completion::default(), None))
    }

    /// Confirms the oldest teleport, which must have this id.
    #[doc(alias = "acknowledgeTeleport")]
    pub fn acknowledge_teleport(&mut self, id: TeleportId) -> Result<(), BadAcknowledgement> {
        self.confirm(id, |_| true)
    }

    /// Confirms the oldest teleport, which must have this id and must have led to `position`.
    pub fn acknowledge_at(&mut self, id: TeleportId, position: Option<Vector3d>) -> Result<(), BadAcknowledgement> {
        self.confirm(id, |sent| position.is_some_and(|position| position.distance_squared(sent) <= TOLERANCE_SQUARED))
    }

    /// How many are waited for.
    pub fn len(&self) -> usize {
        self.awaited
    }

    /// Whether none is.
    pub fn is_empty(&self) -> bool {
        self.awaited == 0
    }

    pub(crate) fn check_room(&self) -> Result<(), TeleportError> {
        if self.awaited < MAX_PENDING_TELEPORTS { Ok(()) } else { Err(TeleportError::TooManyPending) }
    }

    pub(crate) fn queue(
        &mut self,
        position: Vector3d,
        completion: Completion,
        deadline: Option<Instant>,
    ) -> TeleportId {
        // A client that never answers would otherwise make those that were given up on pile up.
        if self.sent.len() >= 2 * MAX_PENDING_TELEPORTS
            && let Some(oldest) = self.sent.iter().position(|sent| sent.waiting.is_none())
        {
            self.sent.remove(oldest);
        }
        let id = self.next_id;
        self.next_id = TeleportId(id.0.wrapping_add(1));
        self.sent.push(Sent { id, position, waiting: Some((completion, deadline)) });
        self.awaited += 1;
        id
    }

    /// Whether even a late answer cannot come.
    pub(crate) fn is_settled(&self) -> bool {
        self.sent.is_empty()
    }

    /// Stops waiting for those whose deadline `is_over`, and gives them to the caller to end. One queued by hand has none.
    pub(crate) fn give_up(&mut self, is_over: impl Fn(Option<Instant>) -> bool) -> Vec<Completion> {
        let mut given_up = Vec::new();
        for sent in &mut self.sent {
            if let Some((completion, _)) = sent.waiting.take_if(|(_, deadline)| is_over(*deadline)) {
                given_up.push(completion);
                self.awaited -= 1;
            }
        }
        given_up
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        self.sent.iter().filter_map(|sent| sent.waiting.as_ref()?.1).min()
    }

    fn confirm(&mut self, id: TeleportId, is_there: impl Fn(Vector3d) -> bool) -> Result<(), BadAcknowledgement> {
        // A client may answer late those that were given up on, or pass over them. It may not pass over an awaited one.
        let mut confirmed = Err(BadAcknowledgement::WrongId);
        for (index, sent) in self.sent.iter().enumerate() {
            if sent.id == id {
                confirmed = if is_there(sent.position) { Ok(index) } else { Err(BadAcknowledgement::WrongPosition) };
            }
            if confirmed.is_ok() || sent.waiting.is_some() {
                break;
            }
        }
        for sent in self.sent.drain(..=confirmed?) {
            if let Some((completion, _)) = sent.waiting {
                completion.arrive(None);
                self.awaited -= 1;
            }
        }
        if self.sent.is_empty() {
            self.next_id = TeleportId::default();
        }
        Ok(())
    }
}
