//! The workload on real processes, real QUIC and real databases, all on loopback.

mod cluster;
mod database;
mod measure;
mod server;
mod storm;

pub(crate) use self::cluster::pause;
pub use self::cluster::{Cluster, QuicClient};
pub use self::database::{Database, Setup};
pub use self::measure::{Measured, measure};
pub use self::server::{Trap, serve};
pub(crate) use self::storm::RECOVERY;
pub use self::storm::{Goal, storm};
