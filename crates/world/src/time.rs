//! Ticks and deadlines. The time itself always comes from the caller.

use std::time::{Duration, Instant};

/// The time between two ticks: 30 a second.
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / 30);

/// `start + duration`, where a duration too long for the clock means never.
pub(crate) fn after(start: Instant, duration: Duration) -> Instant {
    const NEVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
    start + duration.min(NEVER)
}

/// The earlier of two deadlines, where `None` is no deadline.
pub(crate) fn earliest(first: Option<Instant>, second: Option<Instant>) -> Option<Instant> {
    match (first, second) {
        (Some(first), Some(second)) => Some(first.min(second)),
        _ => first.or(second),
    }
}
