//! What was promised and seen during a run, kept apart from the storage that is being judged.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wayhold::Uuid;

/// Something that a server, a client or the operator knows for certain. A `run` is one start of a server.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Fact {
    /// The server takes clients on this port.
    Listening { run: u32, port: u16 },
    /// At some moment after `since`, the server was sure that it had these players. Each has the number of their visit.
    Playing { run: u32, since: u64, visits: Vec<(Uuid, u32)> },
    /// The player went on playing long after the server had ceased to be sure of them.
    Overstayed { run: u32, player: Uuid },
    /// A save with this deed was confirmed.
    Saved { player: Uuid, deed: i64 },
    /// A stock server had a save confirmed in which the player stood here. `login` is its run, and the visit's number.
    Stood { player: Uuid, server: usize, position: [f64; 3], login: (u32, u32) },
    /// A client began to log in to a stock server.
    Connecting { player: Uuid, login: (u32, u32) },
    /// A teleport to server `to` was asked for, just after a deed of the same number.
    Sent { run: u32, hop: i64, player: Uuid, to: usize },
    /// Its outcome.
    Ended { hop: i64, failure: Option<String> },
    /// A client first stood here after logging in. With `hop`, it went straight from that teleport's referral.
    Entered { player: Uuid, server: usize, position: [f64; 3], hop: Option<i64> },
    /// The operator is about to submit a change that gives this many gems, or none.
    Ordered { change: String, player: Uuid, gems: u32 },
    /// Storage confirmed that it has the change.
    Accepted { change: String },
    /// With the faults over, the player logged in and was saved.
    Recovered { player: Uuid },
    /// The run ended with no chance to finish its work.
    Killed { run: u32 },
    /// Something was broken on purpose.
    Fault(String),
}

/// A fact, and the microsecond after which it was known.
pub type Entry = (u64, Fact);

/// Where facts go, and one clock for everybody that no fault touches.
#[derive(Clone)]
pub struct Journal {
    now: Arc<dyn Fn() -> u64 + Send + Sync>,
    keep: Arc<dyn Fn(Entry) + Send + Sync>,
}

impl Journal {
    /// `now` counts microseconds.
    pub fn new(now: impl Fn() -> u64 + Send + Sync + 'static, keep: impl Fn(Entry) + Send + Sync + 'static) -> Self {
        Self { now: Arc::new(now), keep: Arc::new(keep) }
    }

    /// The time.
    pub fn now(&self) -> u64 {
        (self.now)()
    }

    /// Notes a fact.
    pub fn note(&self, fact: Fact) {
        (self.keep)((self.now(), fact));
    }
}
