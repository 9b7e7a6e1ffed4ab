//! Teleports that were accepted but cannot land yet: they are warming up, or their terrain is loading.

use std::time::{Duration, Instant};

use crate::reply::catch_panic;
use crate::teleport::completion::Completion;
use crate::time::after;
use crate::{Ref, Store, Teleport, TeleportError, Vector3d};

/// How far an entity may drift during a warm-up, in blocks.
pub const WARM_UP_DRIFT: f64 = 0.5;

/// A teleport that is warming up. See [`Teleport::with_warm_up`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct WarmUp {
    /// As it was asked for.
    pub teleport: Teleport,
    /// How long the entity still has to stand still. Zero once only the terrain is awaited.
    pub remaining: Duration,
}

pub(super) struct Waiting {
    pub teleport: Teleport,
    pub completion: Completion,
    /// When the warm-up ends. With none, when the teleport was accepted.
    ready_at: Instant,
    /// Where the entity has to stay. `None` if there is no warm-up, or it has no position.
    anchor: Option<Vector3d>,
    deadline: Instant,
}

impl Waiting {
    fn has_warm_up(&self) -> bool {
        !self.teleport.extras().warm_up.is_zero()
    }

    fn has_moved(&self, position: Option<Vector3d>) -> bool {
        let Some(anchor) = self.anchor else { return false };
        position.is_none_or(|position| position.distance(anchor) > WARM_UP_DRIFT)
    }
}

impl Store {
    /// The teleport that an entity is warming up for, if any.
    pub fn warm_up(&self, entity: Ref) -> Option<WarmUp> {
        let waiting = self.warming_up(entity)?;
        Some(WarmUp { teleport: waiting.teleport.clone(), remaining: waiting.ready_at.duration_since(self.now) })
    }

    /// Cancels the teleport that an entity is warming up for, as when it takes damage, and tells whether there was one.
    ///
    /// The teleport fails as [`Cancelled`](TeleportError::Cancelled). One that has no warm-up is left alone.
    pub fn cancel_warm_up(&mut self, entity: Ref) -> bool {
        let is_warming_up = self.warming_up(entity).is_some();
        if is_warming_up {
            self.fail_waiting(entity, TeleportError::Cancelled);
        }
        is_warming_up
    }

    fn warming_up(&self, entity: Ref) -> Option<&Waiting> {
        self.waiting_of(entity).filter(|waiting| waiting.has_warm_up())
    }

    #[inline]
    fn waiting_of(&self, entity: Ref) -> Option<&Waiting> {
        if entity.store == self.id { self.waiting.get(&entity.key) } else { None }
    }

    /// Whether the entity waits for this very teleport already, and that can still happen.
    #[inline(always)]
    pub(super) fn is_waiting_for(&self, entity: Ref, teleport: &Teleport) -> bool {
        self.waiting_of(entity).is_some_and(|waiting| {
            waiting.teleport == *teleport && !waiting.has_moved(self.entities[entity.key].holder.position())
        })
    }

    /// Gives the rest of the wait to a later caller who asked for the same teleport.
    pub(super) fn take_over_waiting(&mut self, entity: Ref, completion: Completion) {
        if let Some(waiting) = self.waiting.get_mut(&entity.key) {
            let earlier = std::mem::replace(&mut waiting.completion, completion);
            earlier.fail(TeleportError::Superseded);
        }
    }

    /// Fails the teleport that the entity waits for, if there is one.
    #[inline]
    pub(super) fn fail_waiting(&mut self, entity: Ref, error: TeleportError) {
        if let Some(waiting) = self.waiting.remove(&entity.key) {
            waiting.completion.fail(error);
        }
    }

    /// `deadline` is what the teleport's would be with no warm-up.
    pub(super) fn wait(&mut self, entity: Ref, teleport: Teleport, completion: Completion, deadline: Instant) {
        let warm_up = teleport.extras().warm_up;
        let anchor = if warm_up.is_zero() { None } else { self.entities[entity.key].holder.position() };
        let ready_at = after(self.now, warm_up);
        let deadline = after(deadline, warm_up);
        self.waiting.insert(entity.key, Waiting { teleport, completion, ready_at, anchor, deadline });
    }

    /// Plans each waiting teleport afresh once its warm-up is over, since the world may have changed meanwhile.
    pub(super) fn retry_waiting_teleports(&mut self) {
        // Carrying one out runs systems, which may add and remove others.
        let keys: Vec<_> = self.waiting.keys().copied().collect();
        for key in keys {
            let Some(mut waiting) = self.waiting.remove(&key) else { continue };
            let entity = self.reference(key);
            let plan = if waiting.has_moved(self.entities[key].holder.position()) {
                Err(TeleportError::Moved)
            } else if self.now < waiting.ready_at {
                Ok(None)
            } else {
                catch_panic(|| self.plan(entity, &waiting.teleport)).unwrap_or_else(|panic| Err(panic.into()))
            };
            match plan {
                Ok(Some(plan)) => {
                    waiting.completion.note_origin(self, entity);
                    self.carry_out(entity, &waiting.teleport, plan, waiting.completion, Some(waiting.deadline));
                }
                Ok(None) if self.now < waiting.deadline => _ = self.waiting.insert(key, waiting),
                Ok(None) => waiting.completion.fail(TeleportError::TimedOut),
                Err(error) => waiting.completion.fail(error),
            }
        }
    }
}
