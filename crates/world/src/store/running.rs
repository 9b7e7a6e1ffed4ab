//! Gives the store its tasks and the time.

use std::task::{Context, Poll};
use std::time::Instant;

use super::Entity;
use crate::player::tasks::{PlayerTask, QueuedTask};
use crate::reply::catch_panic;
use crate::world::Work;
use crate::{CommandBuffer, Message, PlayerRef, Ref, RemoveReason, Store, TICK, TaskError};

impl Store {
    /// Runs the waiting tasks, then deadlines and warm-ups, then the tick systems.
    pub fn tick(&mut self, now: Instant) {
        self.run_tasks(now);
        if self.next_deadline.is_some_and(|deadline| deadline <= self.now) {
            self.handle_timeouts();
        }
        let now = self.now;
        self.watched.retain(|player| player.check_detached_deadlines(Some(now)));
        self.retry_waiting_teleports();
        // After being idle, a world carries on as if it had just ticked.
        let elapsed = self.last_tick.map_or(TICK, |last| self.now - last);
        if !self.is_empty() {
            for system in &self.worlds.clone().rules().systems.tick {
                let mut commands = CommandBuffer::new();
                commands.collect_from(|commands| system(self, elapsed, commands));
                self.apply(commands);
            }
        }
        self.last_tick = if self.needs_ticks() { Some(self.now) } else { None };
    }

    /// Runs the tasks that are waiting, between ticks. Those that they submit wait for the next call.
    pub fn run_tasks(&mut self, now: Instant) {
        self.now = self.now.max(now);
        let mut batch = std::mem::take(&mut self.batch);
        let is_closed = self.world.take_work(&mut batch);
        for work in batch.drain(..) {
            _ = catch_panic(|| self.run_work(work, is_closed));
        }
        self.batch = batch;
        if is_closed && !self.has_stopped {
            self.evacuate();
        }
    }

    /// Ready when a task should not wait for the next tick, or the world was told to stop.
    pub fn poll_tasks(&self, context: &mut Context<'_>) -> Poll<()> {
        self.world.poll_work(context)
    }

    /// Whether a tick has anything to do. If not, the world can sleep until [`poll_tasks`](Self::poll_tasks) wakes it.
    pub fn needs_ticks(&self) -> bool {
        let has_deadlines = !self.players.is_empty() || !self.waiting.is_empty() || !self.watched.is_empty();
        let has_systems = !self.worlds.rules().systems.tick.is_empty();
        has_deadlines || (has_systems && !self.is_empty())
    }

    /// Whether the world was removed and is empty, so that the store can be dropped.
    pub fn has_stopped(&self) -> bool {
        self.has_stopped
    }

    fn run_work(&mut self, work: Work, is_closed: bool) {
        match work {
            Work::Task(task) => task(self),
            Work::PlayerTasks(player) => self.run_player_tasks(&player),
            Work::WatchDetached(player) => {
                if player.check_detached_deadlines(Some(self.now)) {
                    self.watched.push(player);
                }
            }
            Work::Arrival(arrival) if is_closed => arrival.turn_back(&self.world, &self.worlds),
            Work::Arrival(arrival) => self.admit(*arrival),
        }
    }

    /// Runs the tasks that a player has now, or as many as they stay here for.
    pub(super) fn run_player_tasks(&mut self, player: &PlayerRef) {
        // The count is taken first, so that a flood cannot hold the world. A later task notifies the world again.
        for _ in 0..player.begin_tasks() {
            let Some((entity, task)) = player.next_task(&self.world) else { return };
            if let Ok(Err(reason)) = catch_panic(|| self.run_player_task(entity, task)) {
                self.disconnect(entity, reason);
            }
        }
    }

    /// An error is the reason for which the player must be disconnected.
    fn run_player_task(&mut self, entity: Ref, queued: QueuedTask) -> Result<(), Message> {
        // The player may have come back between the deadline and the tick that would have noticed it.
        if queued.is_overdue(self.now, self.worlds.rules()) {
            queued.task.fail(TaskError::NotInWorld);
            return Ok(());
        }
        let found = &mut self.entities[entity.key];
        let holder = &mut found.holder;
        let client = found.client.as_mut().expect("a player's entity has a client");
        match queued.task {
            PlayerTask::Movement(movement) => client.handle_movement(holder, &movement, self.world.name())?,
            PlayerTask::Ready { chunks, gameplay } => {
                client.handle_ready(holder, chunks, gameplay, &self.world, self.now);
                let deadline = client.phase_deadline();
                self.watch_deadline(deadline);
            }
            PlayerTask::Snapshot(purpose, responder) => _ = responder.send(Ok(client.snapshot(holder, purpose))),
            PlayerTask::Teleport(teleport, completion) => {
                // The completion gives the error.
                _ = self.start_teleport(entity, &teleport, completion, queued.waiting_since);
            }
            PlayerTask::Run { task, .. } => task(Ok((self, entity))),
            PlayerTask::Detach(responder) => {
                let was_removed = self.remove_entity(entity, RemoveReason::Unload).is_ok();
                _ = responder.send(Ok(was_removed));
            }
            PlayerTask::Leave(reason) => return Err(reason),
        }
        Ok(())
    }

    fn handle_timeouts(&mut self) {
        self.next_deadline = None;
        // A disconnect runs systems, which may remove other players.
        for key in self.players.clone() {
            let Some(Entity { holder, client: Some(client) }) = self.entities.get_mut(key) else { continue };
            match client.handle_timeout(holder, self.now) {
                Ok(deadline) => self.watch_deadline(deadline),
                Err(reason) => self.disconnect(self.reference(key), reason),
            }
        }
    }

    fn disconnect(&mut self, entity: Ref, reason: Message) {
        let Some(player) = self.player(entity).cloned() else { return };
        if let Some((removed, commands)) = self.take(entity, RemoveReason::Unload) {
            player.depart(removed, reason);
            self.apply(commands);
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.worlds.forget(&self.world);
        drop(self.world.close());
        self.run_tasks(self.now);
    }
}
