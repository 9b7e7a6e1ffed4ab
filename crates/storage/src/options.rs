//! How a storage is opened.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use crate::Retention;

/// Settings of one [`Storage`](crate::Storage). Start from `Options::default()`.
#[derive(Clone, Debug)]
pub struct Options {
    /// Create and change nothing, so that a read-only folder or database account is enough.
    pub read_only: bool,
    /// Create nothing on opening. A folder or file that is missing appears with the first write.
    pub bare: bool,
    /// How long after its last heartbeat a server keeps its players. 10 seconds.
    pub lease: Duration,
    /// How long a join waits for another owner's last save. 15 seconds, which outlasts a dead server's lease.
    pub join_wait: Duration,
    /// How long the backend has to answer one call. 10 seconds.
    pub timeout: Duration,
    /// How history thins with age.
    pub retention: Retention,
    /// Dates revisions. Leases and tickets go by the database's clock instead.
    pub clock: WallClock,
    /// Makes every token repeatable, for simulations. No two handles on one backend may have the same seed.
    pub seed: Option<u64>,
}

impl Options {
    /// The defaults, for a command that only reads.
    pub fn read_only() -> Self {
        Self { read_only: true, ..Self::default() }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            read_only: false,
            bare: false,
            lease: Duration::from_secs(10),
            join_wait: Duration::from_secs(15),
            timeout: Duration::from_secs(10),
            retention: Retention::default(),
            clock: WallClock::default(),
            seed: None,
        }
    }
}

/// A wall clock. The default is the system's.
#[derive(Clone)]
pub struct WallClock(Arc<dyn Fn() -> Timestamp + Send + Sync>);

impl WallClock {
    /// A clock that asks `now`.
    pub fn new(now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self(Arc::new(now))
    }

    /// A clock that reads `start` now and then follows tokio's time, paused or not.
    pub fn starting_at(start: Timestamp) -> Self {
        let started = tokio::time::Instant::now();
        Self::new(move || start + started.elapsed())
    }

    /// The time now.
    pub fn now(&self) -> Timestamp {
        (self.0)()
    }
}

impl Default for WallClock {
    fn default() -> Self {
        Self::new(Timestamp::now)
    }
}

impl fmt::Debug for WallClock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Clock")
    }
}
