//! A simulated server, which can crash, freeze and stop, and then starts again.

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{LEASE, STEP, World};
use crate::workload::{Fact, Game, SERVERS};

/// How much faster or slower than the database's a server's clock may run. Real ones differ by millionths.
const MAX_DRIFT: f64 = 0.1;

/// A runtime whose clock moves only when it is stepped.
pub(super) struct Machine {
    pub runtime: Runtime,
    now: Instant,
    speed: f64,
}

impl Machine {
    pub fn new(speed: f64) -> Self {
        let runtime = Builder::new_current_thread().enable_time().start_paused(true).build().expect("it opens nothing");
        Self { now: runtime.block_on(async { Instant::now() }), runtime, speed }
    }

    pub fn step(&mut self) {
        self.now += STEP.mul_f64(self.speed);
        self.runtime.block_on(async { sleep_until(self.now).await });
    }

    /// Lets a step's time pass without running anything.
    fn skip(&mut self) {
        self.now += STEP.mul_f64(self.speed);
    }

    /// Shows the tasks all the time that was skipped, at once.
    fn wake(&self) {
        self.runtime.block_on(async { tokio::time::advance(self.now - Instant::now()).await });
    }
}

pub(super) struct Host {
    server: usize,
    world: Arc<World>,
    process: Option<Process>,
    starts: u32,
    /// How long it stays frozen, or down.
    idle_for: Duration,
    is_retired: bool,
}

struct Process {
    run: u32,
    machine: Machine,
    main: JoinHandle<()>,
    stop: CancellationToken,
}

impl Host {
    pub fn new(server: usize, world: Arc<World>) -> Self {
        Self { server, world, process: None, starts: 0, idle_for: Duration::ZERO, is_retired: false }
    }

    pub fn step(&mut self) {
        let was_idle = !self.idle_for.is_zero();
        self.idle_for = self.idle_for.saturating_sub(STEP);
        match &mut self.process {
            Some(process) if was_idle => {
                process.machine.skip();
                if self.idle_for.is_zero() {
                    process.machine.wake();
                }
            }
            Some(process) if process.main.is_finished() => _ = self.end(),
            Some(process) => process.machine.step(),
            None if was_idle || self.is_retired => {}
            None => self.start(),
        }
    }

    pub fn crash(&mut self, down_for: Duration) {
        if let Some(run) = self.end() {
            self.world.journal.note(Fact::Killed { run });
        }
        self.idle_for = down_for;
    }

    pub fn freeze(&mut self, time: Duration) {
        self.idle_for = self.idle_for.max(time);
    }

    /// Shuts down in good order.
    pub fn stop(&mut self) {
        if let Some(process) = &self.process {
            process.stop.cancel();
        }
    }

    /// Stops, and does not start again.
    pub fn retire(&mut self) {
        self.is_retired = true;
        self.stop();
    }

    pub fn is_down(&self) -> bool {
        self.process.is_none()
    }

    /// Drops the process, and gives its run.
    fn end(&mut self) -> Option<u32> {
        let run = self.process.take()?.run;
        self.world.doors.hang_up(self.server);
        Some(run)
    }

    fn start(&mut self) {
        // The last digit is the server's.
        let run = self.starts * 10 + self.server as u32;
        self.starts += 1;
        let machine = Machine::new(1.0 + MAX_DRIFT * self.world.weather.draw(|rng| rng.f64() * 2.0 - 1.0));
        let stop = CancellationToken::new();
        let main = machine.runtime.spawn(serve(self.world.clone(), self.server, run, stop.clone()));
        self.process = Some(Process { run, machine, main, stop });
    }
}

async fn serve(world: Arc<World>, server: usize, run: u32, stop: CancellationToken) {
    let Ok(game) = Game::open(world.storage(server), server, run, world.journal.clone()).await else {
        return sleep(LEASE / 10).await;
    };
    // If this fails, the next heartbeat carries the address.
    drop(game.universe.advertise(SERVERS[server], server as u16).await);
    stop.run_until_cancelled(world.doors.serve(server, &game.universe)).await;
    if !game.stop(LEASE * 3).await {
        world.journal.note(Fact::Killed { run });
    }
}
