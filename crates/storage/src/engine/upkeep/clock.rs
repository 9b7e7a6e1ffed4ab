//! How old a revision is, when the wall clock may have jumped.
//!
//! A clock that is a month ahead for a minute would thin today's saves to one, for good. So the wall clock is believed
//! once, at the start, and from then on time is counted on the monotonic clock.
//!
//! The jump may just as well have put the clock right, as on a machine that boots in 1970. What is saved after it then
//! lies in the future for the rest of the run, and must still be thinned. So whatever the wall clock calls old is taken
//! to be as old as the last jump, at least.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::WallClock;

/// Two clocks are never read at quite the same moment. A smaller difference than this is no jump.
const TOLERANCE: SignedDuration = SignedDuration::from_secs(5);

pub(super) struct CautiousClock {
    wall: WallClock,
    started: (Timestamp, Instant),
    /// How far the wall clock is ahead of the counted time, and since when it has been so.
    offset: Mutex<(SignedDuration, Instant)>,
}

/// One reading of a [`CautiousClock`].
#[derive(Clone, Copy)]
pub(super) struct Now {
    wall: Timestamp,
    counted: Timestamp,
    since_jump: Duration,
}

impl CautiousClock {
    pub fn new(wall: &WallClock) -> Self {
        let now = Instant::now();
        Self { wall: wall.clone(), started: (wall.now(), now), offset: Mutex::new((SignedDuration::ZERO, now)) }
    }

    pub fn now(&self) -> Now {
        let wall = self.wall.now();
        let (start, started) = self.started;
        let counted = start.checked_add(started.elapsed()).unwrap_or(start);
        let ahead = wall.duration_since(counted);
        let mut offset = self.offset.lock();
        if (ahead - offset.0).abs() > TOLERANCE {
            *offset = (ahead, Instant::now());
        }
        Now { wall, counted, since_jump: offset.1.elapsed() }
    }
}

impl Now {
    /// The least time that has passed since `time`. None has if it lies in the future.
    pub fn age_of(self, time: Timestamp) -> Duration {
        let until = |now: Timestamp| Duration::try_from(now.duration_since(time)).unwrap_or_default();
        until(self.wall).min(until(self.counted).max(self.since_jump))
    }

    /// A time that has certainly come.
    pub fn earliest(self) -> Timestamp {
        self.wall.min(self.counted)
    }
}
