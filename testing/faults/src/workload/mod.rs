//! What servers, players and the operator do, and the audit of what came of it. Nothing here knows what is simulated.

mod audit;
mod belongings;
mod game;
mod histories;
mod journal;
mod operator;
mod player;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use wayhold::Teleport;
use wayhold::storage::{Options, Retention};

pub use self::audit::{Tally, audit};
#[cfg(unix)]
pub(crate) use self::audit::{audit_with, is_arrival};
pub use self::belongings::{Belongings, STARTING_GEMS, gems_traded, store_players};
pub use self::game::Game;
pub(crate) use self::histories::Histories;
pub use self::journal::{Entry, Fact, Journal};
#[cfg(unix)]
pub(crate) use self::operator::apply_offline;
pub use self::operator::operate;
pub use self::player::{Connection, Heard, Network, play};

/// The servers' names. Each has the same two worlds.
pub const SERVERS: [&str; 3] = ["alpha", "beta", "gamma"];

const WORLDS: [&str; 2] = ["default", "hub"];

/// Everybody on a server stands at its height, so a position shows which server it belongs to.
pub fn height_of(server: usize) -> f64 {
    100.0 + server as f64
}

/// A teleport to a place that no other leads to: X is its number.
pub(crate) fn teleport_to(server: usize, number: i64) -> Teleport {
    let world = WORLDS[number.rem_euclid(2) as usize];
    Teleport::to([number as f64, height_of(server), 0.0]).in_world(world).on_server(SERVERS[server])
}

/// Storage's usual times in proportion to `lease`, and all of history, which the audit reads.
pub fn options(lease: Duration) -> Options {
    Options {
        lease,
        join_wait: lease * 3 / 2,
        timeout: lease,
        retention: Retention::everything(),
        ..Options::default()
    }
}

/// What the players and the operator of one run share.
pub struct Cast {
    /// How many players there are.
    pub players: u64,
    /// The servers' lease. Every other time is in proportion to it.
    pub lease: Duration,
    /// Where they note what they saw.
    pub journal: Journal,
    /// Cancel it when the faults are over. Each player then shows that they can still play, and leaves.
    pub calm: CancellationToken,
    numbers: AtomicU32,
    /// The newest tickets that anybody was given, for a client that presents the wrong one.
    tickets: Mutex<Vec<Vec<u8>>>,
}

impl Cast {
    /// Nobody has done anything yet.
    pub fn new(players: u64, lease: Duration, journal: Journal) -> Self {
        Self { players, lease, journal, calm: CancellationToken::new(), numbers: 1.into(), tickets: Mutex::default() }
    }

    /// Every deed has a number of its own.
    fn next_number(&self) -> i64 {
        self.numbers.fetch_add(1, Relaxed).into()
    }
}
