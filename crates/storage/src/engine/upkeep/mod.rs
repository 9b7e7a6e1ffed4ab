//! The background job that keeps a storage from growing without bound.
//!
//! This file decides when it runs, and over whom. [`pass`] is the work, and [`clock`] says how old a revision is.

mod clock;
mod pass;

use std::collections::BTreeSet;
use std::mem;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use tokio_util::sync::{CancellationToken, DropGuard};
use uuid::Uuid;

use self::clock::CautiousClock;
use self::pass::Pass;
pub use self::pass::UpkeepReport;
use super::Storage;
use crate::error::current_runtime;
use crate::{Result, WallClock};

/// The first pass leaves a start these moments to itself.
const FIRST_PASS_AFTER: Duration = Duration::from_secs(2);

/// How often the players whom this handle has written are gone through. A pass that has failed is also repeated then.
const PASS_EVERY: Duration = Duration::from_mins(5);

/// How often everybody is gone through. Whoever has stopped playing has more to thin only after a day, and after 30.
const FULL_PASS_EVERY: Duration = Duration::from_hours(6);

/// A pass logs this many players that it failed on, and counts the rest.
const MAX_LOGGED_FAILURES: usize = 5;

/// Keeps a storage's upkeep running, until the last of these is dropped. See [`Storage::start_upkeep`].
#[derive(Clone, Debug)]
#[must_use = "upkeep stops when this is dropped"]
pub struct Upkeep {
    _running: Arc<DropGuard>,
}

/// What upkeep has done through one storage handle and its clones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UpkeepCounts {
    /// Passes that came to their end.
    pub passes: u64,
    /// Revisions that were deleted.
    pub revisions: u64,
    /// How often it failed, on one player or as a whole.
    pub failures: u64,
}

/// What the engine keeps for upkeep.
pub(super) struct UpkeepState {
    clock: CautiousClock,
    counts: Mutex<UpkeepCounts>,
    job: Mutex<Job>,
}

#[derive(Default)]
struct Job {
    running: Weak<DropGuard>,
    /// Whom this handle has written since the last pass.
    written: BTreeSet<Uuid>,
}

impl UpkeepState {
    pub fn new(clock: &WallClock) -> Self {
        Self { clock: CautiousClock::new(clock), counts: Mutex::default(), job: Mutex::default() }
    }

    /// Has the next pass look at `player`.
    pub fn note_written(&self, player: Uuid) {
        let mut job = self.job.lock();
        if job.running.strong_count() > 0 {
            job.written.insert(player);
        }
    }
}

impl Storage {
    /// Does [`upkeep`](Self::upkeep) in the background, from two seconds on, until the result is dropped or the storage is
    /// closed. Its failures are logged and [counted](Self::upkeep_counts), and it tries again.
    ///
    /// Every [`Run`](crate::Run) does this by itself. However often it is called, a handle and its clones have one such
    /// job. A read-only storage has none.
    pub fn start_upkeep(&self) -> Upkeep {
        let mut job = self.0.upkeep.job.lock();
        if let Some(running) = job.running.upgrade() {
            return Upkeep { _running: running };
        }
        let stopped = CancellationToken::new();
        let running = Arc::new(stopped.clone().drop_guard());
        match current_runtime() {
            Ok(runtime) => {
                job.running = Arc::downgrade(&running);
                runtime.spawn(stopped.run_until_cancelled_owned(self.clone().keep_up()));
            }
            Err(error) => tracing::warn!("history will not be thinned: {error}"),
        }
        Upkeep { _running: running }
    }

    /// Goes through every player once: applies [`Retention`](crate::Retention), drops the finished changes that had a
    /// [temporary id](Self::temporary_id), and lets the backend give space back. Servers may go on saving.
    ///
    /// A player on whom it fails stops nobody else: see [`UpkeepReport::failed`]. Thinning cannot be undone, so a jump of
    /// the clock since this handle was opened makes no revision older.
    pub async fn upkeep(&self) -> Result<UpkeepReport> {
        Pass::new(self, &self.0.upkeep.clock).over_everybody().await
    }

    /// As [`upkeep`](Self::upkeep), by the clock as it reads now. It gives the number of revisions deleted, or the first
    /// failure.
    pub async fn thin(&self) -> Result<usize> {
        let report = Pass::new(self, &CautiousClock::new(&self.options().clock)).over_everybody().await?;
        match report.failed.into_iter().next() {
            Some((_, error)) => Err(error),
            None => Ok(report.revisions),
        }
    }

    /// What upkeep has done since this storage was opened.
    pub fn upkeep_counts(&self) -> UpkeepCounts {
        *self.0.upkeep.counts.lock()
    }

    async fn keep_up(self) {
        sleep(FIRST_PASS_AFTER).await;
        let mut next_full_pass = Instant::now();
        let mut written_before = BTreeSet::new();
        while self.check_writable().is_ok() {
            // A player's last saves are too young to thin at the pass that follows them, so the next looks again.
            let written = mem::take(&mut self.0.upkeep.job.lock().written);
            let players = &written | &written_before;
            written_before = written;
            let is_full = Instant::now() >= next_full_pass;
            let pass = Pass::new(&self, &self.0.upkeep.clock).in_the_background();
            let result = if is_full { pass.over_everybody().await } else { pass.over(players).await };
            // Closing the storage fails a pass that is under way, and that is no news.
            if self.check_writable().is_err() {
                return;
            }
            match result {
                Ok(report) => {
                    log(&report);
                    if is_full {
                        next_full_pass = Instant::now() + FULL_PASS_EVERY;
                    }
                }
                Err(error) => {
                    tracing::warn!("upkeep of history failed, and will be tried again: {error}");
                    next_full_pass = Instant::now();
                }
            }
            sleep(PASS_EVERY).await;
        }
    }
}

fn log(report: &UpkeepReport) {
    let UpkeepReport { players, revisions, changes, bytes, failed } = report;
    tracing::debug!(players, revisions, changes, bytes, "upkeep of history is done");
    for (player, error) in failed.iter().take(MAX_LOGGED_FAILURES) {
        tracing::warn!("the history of player {player} was not thinned: {error}");
    }
    if failed.len() > MAX_LOGGED_FAILURES {
        tracing::warn!("the history of {} more players was not thinned", failed.len() - MAX_LOGGED_FAILURES);
    }
}
