use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::outcome::TeleportOutcome;

/// How many of the players' teleports have ended each way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TeleportCounts {
    /// See [`TeleportOutcome::Arrived`].
    pub arrived: u64,
    /// See [`TeleportOutcome::Unconfirmed`].
    pub unconfirmed: u64,
    /// See [`TeleportOutcome::HandedOver`].
    pub handed_over: u64,
    /// See [`TeleportOutcome::Failed`].
    pub failed: u64,
}

#[derive(Debug, Default)]
pub(crate) struct TeleportCounters {
    arrived: AtomicU64,
    unconfirmed: AtomicU64,
    handed_over: AtomicU64,
    failed: AtomicU64,
}

impl TeleportCounters {
    pub fn counts(&self) -> TeleportCounts {
        TeleportCounts {
            arrived: self.arrived.load(Relaxed),
            unconfirmed: self.unconfirmed.load(Relaxed),
            handed_over: self.handed_over.load(Relaxed),
            failed: self.failed.load(Relaxed),
        }
    }

    pub fn count(&self, outcome: &TeleportOutcome) {
        let counter = match outcome {
            TeleportOutcome::Arrived(_) => &self.arrived,
            TeleportOutcome::Unconfirmed(..) => &self.unconfirmed,
            TeleportOutcome::HandedOver(_) => &self.handed_over,
            TeleportOutcome::Failed(_) => &self.failed,
        };
        counter.fetch_add(1, Relaxed);
    }
}
