//! The database's clock, and keeping leases true when it is stepped.
//!
//! A backend tells how long each run has been silent by its own clock. Stepped forward, that makes every run look dead
//! until its next heartbeat. Stepped back, it makes a dead one look as if it had only just been heard.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use crate::RunId;
use crate::backend::RunRow;

/// A smaller step is within the margin by which a server doubts its lease early, and hard to tell from a slow answer.
const MIN_STEP: Duration = Duration::from_secs(1);

/// A living run is not heard at the very moment of every look for this long.
const MIN_STANDSTILL: Duration = Duration::from_millis(50);

pub(super) struct DatabaseClock {
    /// What it read, and when that answer came. At first, this process's own clock.
    reading: (Timestamp, Instant),
    /// When that reading was asked for.
    asked: Option<Instant>,
    /// How far it was last stepped forward, and when that was noticed.
    step: Option<(Duration, Instant)>,
    /// Since when each run has been silent for no time at all.
    standstills: BTreeMap<RunId, Instant>,
}

impl DatabaseClock {
    pub fn new(now: Timestamp) -> Self {
        Self { reading: (now, Instant::now()), asked: None, step: None, standstills: BTreeMap::new() }
    }

    pub fn now(&self) -> Timestamp {
        self.reading.0 + self.reading.1.elapsed()
    }

    /// Takes a reading that was `asked` for and has just come.
    pub fn read(&mut self, time: Timestamp, asked: Instant) {
        let now = Instant::now();
        let passed = Duration::try_from(time.duration_since(self.reading.0)).unwrap_or_default();
        if let Some(asked_before) = self.asked.replace(asked) {
            // The two readings were no further apart than the first question and the second answer.
            let step = passed.saturating_sub(now - asked_before);
            if step >= MIN_STEP {
                self.step = Some((step, now));
            }
        }
        self.reading = (time, now);
    }

    /// Takes a step forward out of the silence of runs that were last heard before it. After one lease, each has either
    /// been heard again or is dead.
    pub fn correct(&self, runs: &mut [RunRow]) {
        let Some((step, noticed)) = self.step else { return };
        for run in runs {
            if noticed.elapsed() <= run.lease {
                run.silent_for = run.silent_for.checked_sub(step).unwrap_or(run.silent_for);
            }
        }
    }

    /// The runs whose last heartbeat seems to lie in the future.
    pub fn ahead<'a>(&mut self, runs: &'a [RunRow]) -> Vec<&'a RunRow> {
        let mut before = std::mem::take(&mut self.standstills);
        let mut ahead = Vec::new();
        for run in runs.iter().filter(|run| run.silent_for.is_zero()) {
            let since = before.remove(&run.id).unwrap_or_else(Instant::now);
            if since.elapsed() >= MIN_STANDSTILL {
                ahead.push(run);
            } else {
                self.standstills.insert(run.id, since);
            }
        }
        ahead
    }
}
