//! Gives the store its tasks and the time.

use std::task::{Context, Poll};
use std::time::Instant;

use crate::player::{Offence, PlayerTask};
use crate::reply::catch_panic;
use crate::world::Work;
use crate::*;

impl Store {
    /// Runs the waiting tasks, then deadlines and warm-ups, then the tick systems.
    pub fn tick(&mut self, now: Instant) {
        self.run_tasks(now);
        if self.next_deadline.is_some_and(|deadline| deadline <= self.now) {
            self.handle_timeouts();
        }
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
        self.last_tick = self.needs_ticks().then_some(self.now);
    }

    /// Runs the tasks that are waiting, between ticks. Those that they submit wait for the next call.
    pub fn run_tasks(&mut self, now: Instant) {
        self.now = self.now.max(now);
        let mut batch = std::mem::take(&mut self.batch);
        let is_closed = self.world.take_work(&mut batch);
        for work in batch.drain(..) {
            drop(catch_panic(|| match work {
                Work::Task(task) => task(self),
                Work::Player(player) => self.serve(&player),
                Work::Arrival(arrival) if is_closed => arrival.turn_back(&self.world, &self.worlds),
                Work::Arrival(arrival) => self.admit(arrival),
            }));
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
        let has_systems = !self.worlds.rules().systems.tick.is_empty();
        !self.players.is_empty() || !self.waiting.is_empty() || (has_systems && !self.is_empty())
    }

    /// Whether the world was removed and is empty, so that the store can be dropped.
    pub fn has_stopped(&self) -> bool {
        self.has_stopped
    }

    /// Runs the tasks that a player has now, or as many as they stay here for.
    pub(super) fn serve(&mut self, player: &PlayerRef) {
        // The count is taken first, so that a flood cannot hold the world. Each later task announces itself.
        for _ in 0..player.take_announcement() {
            let Some((entity, task)) = player.next_task(&self.world) else { return };
            if let Ok(Err(offence)) = catch_panic(|| self.run_for_player(entity, task)) {
                self.dismiss(entity, offence);
            }
        }
    }

    fn run_for_player(&mut self, entity: Ref, task: PlayerTask) -> Result<(), Offence> {
        let found = &mut self.entities[entity.key];
        let (holder, link) = (&mut found.holder, found.link.as_mut().expect("a player's entity has a link"));
        match task {
            PlayerTask::Movement(movement) => link.handle_movement(holder, &movement, self.world.name())?,
            PlayerTask::Ready { chunks, gameplay } => {
                link.handle_ready(holder, chunks, gameplay, &self.world, &self.worlds, self.now);
                let deadline = link.phase_deadline();
                self.watch_deadline(deadline);
            }
            PlayerTask::Snapshot { forced, answer } => drop(answer.send(Ok(link.state_to_save(holder, forced)))),
            PlayerTask::Teleport(teleport, trip) => drop(self.start_teleport(entity, *teleport, trip)),
            PlayerTask::Run(task) => task(self, entity),
            PlayerTask::Detach(answer) => {
                drop(answer.send(Ok(self.remove_entity(entity, RemoveReason::Unload).is_ok())))
            }
            PlayerTask::Leave(reason) => self.dismiss(entity, reason),
        }
        Ok(())
    }

    fn handle_timeouts(&mut self) {
        self.next_deadline = None;
        for key in self.players.clone() {
            let Some(entity) = self.entities.get_mut(key) else { continue };
            match entity.link.as_mut().map(|link| link.handle_timeout(&mut entity.holder, self.now)) {
                Some(Ok(deadline)) => self.watch_deadline(deadline),
                Some(Err(offence)) => self.dismiss(self.reference(key), offence),
                None => {}
            }
        }
    }

    fn dismiss(&mut self, entity: Ref, reason: Message) {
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
