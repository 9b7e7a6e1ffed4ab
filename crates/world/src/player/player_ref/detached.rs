//! A player who is in no world. Their handle keeps their entity, and whoever queues a task runs what can be run.
//!
//! The rest waits, and must not wait for ever. But only worlds are told the time. So a running world is asked to be the
//! player's *watcher*: it checks their deadlines at each tick, until nothing of theirs waits.

use std::time::Instant;

use super::{Location, PlayerRef, State};
use crate::player::tasks::{PlayerTask, QueuedTask};
use crate::reply::catch_panic;
use crate::store::Entity;
use crate::world::Work;
use crate::{Silence, TaskError, TeleportError, Worlds};

impl PlayerRef {
    /// Keeps the entity of a player who is in no world.
    pub(crate) fn detach(&self, entity: Entity) {
        self.set_location(Location::Detached(Box::new(entity)));
        self.run_detached_tasks();
    }

    /// Gives the entity of a detached player to the caller, who must send it to a world.
    pub(crate) fn take_detached(&self) -> Result<Entity, TeleportError> {
        let mut state = self.0.state.lock();
        if state.is_paused && matches!(state.location, Location::Detached(_)) {
            return Err(TeleportError::Paused);
        }
        state.take_detached()
    }

    /// Runs the tasks that need no world, on the caller's thread. The others wait, and a world is asked to time them.
    pub(super) fn run_detached_tasks(&self) {
        let mut guard = self.0.state.lock();
        let state = &mut *guard;
        let Location::Detached(entity) = &mut state.location else { return };
        let mut refused = Vec::new();
        let mut leave_reason = None;
        for queued in std::mem::take(&mut state.tasks) {
            match queued.task {
                PlayerTask::Snapshot(purpose, responder) => {
                    _ = responder.send(catch_panic(|| entity.snapshot(purpose)))
                }
                PlayerTask::Detach(responder) => _ = responder.send(Ok(false)),
                PlayerTask::Leave(reason) => leave_reason = Some(reason),
                task @ PlayerTask::Run { waits_for_a_world: false, .. } => refused.push(task),
                task => state.tasks.push_back(QueuedTask { task, ..queued }),
            }
        }
        let departure = match leave_reason {
            Some(reason) => state.take_detached().ok().map(|entity| (entity, reason)),
            None => None,
        };
        let needs_watcher = !state.is_watched && state.has_detached_deadlines(&self.0.worlds);
        state.is_watched |= needs_watcher;
        drop(guard);

        for task in refused {
            task.fail(TaskError::NotInWorld);
        }
        if let Some((entity, reason)) = departure {
            self.depart(entity, reason);
        }
        if needs_watcher {
            self.find_watcher();
        }
    }

    /// Asks a running world to be the watcher. If there is none, whatever waits fails now.
    pub(crate) fn find_watcher(&self) {
        // A world leaves the directory before it refuses work, so this never tries a stopped world twice.
        while let Some(world) = self.0.worlds.any() {
            if world.post(Work::WatchDetached(self.clone()), true).is_ok() {
                return;
            }
        }
        self.check_detached_deadlines(None);
    }

    /// Ends whatever has waited too long for this detached player, and tells whether anything is left to watch.
    ///
    /// `now` is `None` when no world is running, and so nothing that waits could ever happen.
    pub(crate) fn check_detached_deadlines(&self, now: Option<Instant>) -> bool {
        let rules = self.0.worlds.rules();
        let mut guard = self.0.state.lock();
        let state = &mut *guard;
        let mut unconfirmed = Vec::new();
        let mut overdue = Vec::new();
        if let Location::Detached(entity) = &mut state.location {
            unconfirmed = entity.take_unconfirmed(now);
            for queued in &mut state.tasks {
                queued.waiting_since = queued.waiting_since.or(now);
            }
            let is_overdue = |queued: &QueuedTask| match now {
                Some(now) => queued.is_overdue(now, rules),
                None => queued.task.time_limit(rules).is_some(),
            };
            if state.tasks.iter().any(is_overdue) {
                let (late, waiting): (Vec<_>, Vec<_>) = state.tasks.drain(..).partition(is_overdue);
                overdue = late;
                state.tasks = waiting.into();
            }
        }
        state.is_watched = now.is_some() && state.has_detached_deadlines(&self.0.worlds);
        let is_watched = state.is_watched;
        drop(guard);

        for completion in unconfirmed {
            completion.arrive(Some(Silence::TimedOut));
        }
        for queued in overdue {
            queued.task.fail(if now.is_some() { TaskError::NotInWorld } else { TaskError::WorldStopped });
        }
        is_watched
    }
}

impl State {
    fn take_detached(&mut self) -> Result<Entity, TeleportError> {
        match std::mem::replace(&mut self.location, Location::InTransit) {
            Location::Detached(entity) => Ok(*entity),
            Location::Gone => {
                self.location = Location::Gone;
                Err(TeleportError::EntityGone)
            }
            elsewhere => {
                self.location = elsewhere;
                Err(TeleportError::AlreadyInWorld)
            }
        }
    }

    fn has_detached_deadlines(&self, worlds: &Worlds) -> bool {
        let Location::Detached(entity) = &self.location else { return false };
        entity.has_unconfirmed() || self.tasks.iter().any(|queued| queued.task.time_limit(worlds.rules()).is_some())
    }
}
