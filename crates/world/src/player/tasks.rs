//! What can be asked of a player, and how long it waits while they are in no world.

use std::time::{Duration, Instant};

use crate::reply::Responder;
use crate::teleport::completion::Completion;
use crate::time::after;
use crate::{Holder, Message, Movement, Ref, Rules, Store, TaskError, Teleport, TeleportError};

/// A user's task. It is given the player's entity, or the reason why it will never run.
pub(crate) type EntityTask = Box<dyn FnOnce(Result<(&mut Store, Ref), TaskError>) + Send>;

pub(crate) enum PlayerTask {
    Ready { chunks: bool, gameplay: bool },
    Movement(Box<Movement>),
    Teleport(Box<Teleport>, Completion),
    Run { task: EntityTask, waits_for_a_world: bool },
    Snapshot(Snapshot, Responder<Option<Holder>>),
    Detach(Responder<bool>),
    Leave(Message),
}

/// What a copy of a player is for.
#[derive(Clone, Copy)]
pub(crate) enum Snapshot {
    /// Only to look at. It changes nothing about what is saved.
    Read,
    /// To be saved, unless the world saves nobody.
    Save,
    /// To be saved, in any world.
    ForcedSave,
}

impl PlayerTask {
    /// Whether it is queued even past the limit. Saving and leaving must work however far behind the player is.
    pub fn is_essential(&self) -> bool {
        matches!(self, Self::Snapshot(..) | Self::Detach(_) | Self::Leave(_))
    }

    /// Whether it should wake the world. Plain movement can wait for the tick, which spares a wake-up for each.
    pub fn is_urgent(&self) -> bool {
        !matches!(self, Self::Movement(movement) if movement.acknowledges.is_none())
    }

    /// How long it may wait for a player who is in no world. `None` if nobody waits for its result.
    pub fn time_limit(&self, rules: &Rules) -> Option<Duration> {
        match self {
            Self::Teleport(teleport, _) => Some(rules.time_for(teleport)),
            Self::Run { .. } => Some(rules.detached_deadline),
            _ => None,
        }
    }

    /// Tells whoever waits for it that it will not run. Never call this under the player's lock: it runs users' code.
    pub fn fail(self, error: TaskError) {
        match self {
            Self::Teleport(_, completion) => completion.fail(match error {
                TaskError::PlayerLeft => TeleportError::EntityGone,
                TaskError::NotInWorld => TeleportError::TimedOut,
                other => other.into(),
            }),
            Self::Run { task, .. } => task(Err(error)),
            Self::Snapshot(_, responder) => _ = responder.send(Err(error)),
            Self::Detach(responder) => _ = responder.send(Err(error)),
            Self::Ready { .. } | Self::Movement(_) | Self::Leave(_) => {}
        }
    }
}

pub(crate) struct QueuedTask {
    pub task: PlayerTask,
    /// When a world first saw it waiting for a player who is in no world. Its time limit counts from then.
    pub waiting_since: Option<Instant>,
}

impl QueuedTask {
    pub fn is_overdue(&self, now: Instant, rules: &Rules) -> bool {
        let Some(since) = self.waiting_since else { return false };
        self.task.time_limit(rules).is_some_and(|limit| after(since, limit) <= now)
    }
}
