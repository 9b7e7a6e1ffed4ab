use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::outcome::{Silence, TeleportOutcome};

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
}

/// Counts one teleport when it is dropped, under the last thing that it was told. It allocates nothing.
#[derive(Debug)]
pub(crate) struct Tally {
    counters: Arc<TeleportCounters>,
    ending: Ending,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Ending {
    Arrived,
    Unconfirmed,
    HandedOver,
    Failed,
}

impl Tally {
    /// A teleport counts as failed until it has landed.
    pub fn new(counters: Arc<TeleportCounters>) -> Self {
        Self { counters, ending: Ending::Failed }
    }

    pub fn land(&mut self) {
        self.ending = Ending::Unconfirmed;
    }

    pub fn arrive(mut self, silence: Option<Silence>) {
        if self.ending == Ending::Unconfirmed && silence.is_none() {
            self.ending = Ending::Arrived;
        }
    }

    pub fn end(mut self, outcome: &TeleportOutcome) {
        self.ending = match outcome {
            TeleportOutcome::Arrived(_) => Ending::Arrived,
            TeleportOutcome::Unconfirmed(..) => Ending::Unconfirmed,
            TeleportOutcome::HandedOver(_) => Ending::HandedOver,
            TeleportOutcome::Failed(_) => Ending::Failed,
        };
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        let counter = match self.ending {
            Ending::Arrived => &self.counters.arrived,
            Ending::Unconfirmed => &self.counters.unconfirmed,
            Ending::HandedOver => &self.counters.handed_over,
            Ending::Failed => &self.counters.failed,
        };
        counter.fetch_add(1, Relaxed);
    }
}
