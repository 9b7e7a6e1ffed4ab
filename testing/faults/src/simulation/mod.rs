//! The workload on the code that ships, with every fault drawn from one seed.
//!
//! Each server has a Tokio runtime of its own on a paused clock, and one more holds the database, the clients and the
//! operator. One thread steps them in turn. So a crash drops a runtime, a pause skips its turns, and its clock can run
//! at another speed.

mod clients;
mod host;
mod schedule;
mod weather;

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Once};
use std::time::Duration;

use anyhow::{Context, ensure};
use fastrand::Rng;
use futures_util::future::join_all;
use parking_lot::Mutex;
use rayon::prelude::*;
use wayhold::Storage;
use wayhold::storage::backends::MemoryBackend;
use wayhold::storage::{Options, WallClock};

use self::clients::Doors;
use self::host::{Host, Machine};
use self::schedule::Schedule;
use self::weather::{Cable, Weather};
use crate::route::Routed;
use crate::workload::{self, Cast, Entry, Journal, SERVERS, Tally};

const PLAYERS: u64 = 6;
const LEASE: Duration = Duration::from_secs(1);

/// How far a runtime runs in one turn. Whatever crosses between two of them waits for the other's turn.
const STEP: Duration = Duration::from_millis(10);

/// How long faults go on.
const STORM: Duration = Duration::from_secs(4);

/// How long the players then have to show that they can play, and the servers to stop.
const RECOVERY: Duration = Duration::from_secs(15);

/// Everything that happened under one seed.
pub struct Simulated {
    /// Every fact, in order.
    pub journal: Vec<Entry>,
    /// What the audit found.
    pub verdict: anyhow::Result<Tally>,
}

/// A seed under which a promise was broken.
#[derive(Debug)]
pub struct Failure {
    /// The seed.
    pub seed: u64,
    /// Which promise, and how.
    pub cause: anyhow::Error,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seed, cause } = self;
        write!(f, "seed {seed} fails: {cause:#}\nreplay it: cargo run -p wayhold-faults -- replay {seed}")
    }
}

impl std::error::Error for Failure {}

/// Runs the seeds on all cores, and adds up what they did. It stops at the lowest that fails.
pub fn simulate_all(seeds: std::ops::Range<u64>) -> Result<Tally, Failure> {
    let total = Mutex::new(Tally::default());
    let failure = seeds.into_par_iter().find_map_first(|seed| match simulate(seed).verdict {
        Ok(tally) => {
            for (what, count) in tally.0.iter() {
                total.lock().add(what, *count);
            }
            None
        }
        Err(cause) => Some(Failure { seed, cause }),
    });
    failure.map_or(Ok(total.into_inner()), Err)
}

/// Runs one seed. The same seed always gives the same journal.
pub fn simulate(seed: u64) -> Simulated {
    let entries = Arc::new(Mutex::new(Vec::new()));
    let microseconds = Arc::new(AtomicU64::new(0));
    let kept = entries.clone();
    let time = microseconds.clone();
    let journal = Journal::new(move || time.load(Relaxed), move |entry| kept.lock().push(entry));
    let panics = panics_on_this_thread();
    let outside = Machine::new(1.0);
    let world = Arc::new(World {
        database: outside.runtime.block_on(async { Arc::new(MemoryBackend::new()) }),
        weather: Weather::new(Rng::with_seed(seed), outside.runtime.handle().clone(), journal.clone()),
        doors: Arc::default(),
        journal,
    });
    let verdict = Simulation { world, outside, hosts: Vec::new(), microseconds }.run(&entries).and_then(|tally| {
        ensure!(panics_on_this_thread() == panics, "a task panicked");
        Ok(tally)
    });
    let journal = std::mem::take(&mut *entries.lock());
    Simulated { journal, verdict }
}

/// What outlasts a server.
struct World {
    database: Arc<MemoryBackend>,
    weather: Arc<Weather>,
    doors: Arc<Doors>,
    journal: Journal,
}

impl World {
    /// Storage as one machine sees it: through its own cable, and with a wall clock that is up to an hour off.
    fn storage(&self, cable: usize) -> Storage {
        let route = Cable { weather: self.weather.clone(), number: cable };
        let options = self.options(self.weather.draw(|rng| rng.i64(-3600..3600)));
        Storage::new(Arc::new(Routed { backend: self.database.clone(), route }), options)
    }

    fn options(&self, skew: i64) -> Options {
        let clock = WallClock::starting_at(jiff::Timestamp::constant(1_800_000_000 + skew, 0));
        Options { seed: Some(self.weather.seed()), clock, ..workload::options(LEASE) }
    }
}

struct Simulation {
    world: Arc<World>,
    hosts: Vec<Host>,
    outside: Machine,
    microseconds: Arc<AtomicU64>,
}

impl Simulation {
    fn run(mut self, entries: &Mutex<Vec<Entry>>) -> anyhow::Result<Tally> {
        let world = self.world.clone();
        let cast = Arc::new(Cast::new(PLAYERS, LEASE, self.world.journal.clone()));
        let (auditor, players) = self.outside.runtime.block_on(async {
            let auditor = Storage::new(world.database.clone(), world.options(0));
            workload::store_players(&auditor, PLAYERS, 0).await?;
            tokio::spawn(workload::operate(cast.clone(), world.storage(SERVERS.len()), world.weather.seed()));
            let play =
                |index| tokio::spawn(workload::play(index, cast.clone(), world.doors.clone(), world.weather.seed()));
            anyhow::Ok((auditor, tokio::spawn(join_all((0..PLAYERS).map(play)))))
        })?;
        self.hosts.extend((0..SERVERS.len()).map(|server| Host::new(server, world.clone())));

        let mut schedule = Schedule::new(world.weather.draw(Rng::fork));
        self.step_until(STORM, |simulation| {
            schedule.strike(&mut simulation.hosts, &world);
            false
        });
        world.weather.clear();
        cast.calm.cancel();
        self.step_until(RECOVERY, |_| players.is_finished());
        players.abort();
        self.hosts.iter_mut().for_each(Host::retire);
        let stopped = self.step_until(RECOVERY, |simulation| simulation.hosts.iter().all(Host::is_down));
        ensure!(stopped, "a server did not stop");

        self.outside.runtime.block_on(async {
            // Calls that are still on their way arrive, and the leases and tickets of the dead run out.
            tokio::time::sleep(LEASE * 5).await;
            let entries = entries.lock().clone();
            let audit = workload::audit(&auditor, PLAYERS, &entries);
            tokio::time::timeout(RECOVERY, audit).await.context("the audit hangs")?
        })
    }

    /// Whether `is_done` came true `within` this time.
    fn step_until(&mut self, within: Duration, mut is_done: impl FnMut(&mut Self) -> bool) -> bool {
        for _ in 0..within.as_micros() / STEP.as_micros() {
            if is_done(self) {
                return true;
            }
            self.microseconds.fetch_add(STEP.as_micros() as u64, Relaxed);
            self.outside.step();
            self.hosts.iter_mut().for_each(Host::step);
        }
        false
    }
}

/// Tokio and the worlds both catch panics, so only the hook sees them all.
fn panics_on_this_thread() -> u64 {
    thread_local!(static PANICS: Cell<u64> = const { Cell::new(0) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            PANICS.set(PANICS.get() + 1);
            report(panic);
        }));
    });
    PANICS.get()
}
