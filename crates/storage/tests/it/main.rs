//! Storage through its public API. Most tests run on every backend: see `store.rs`.

#[macro_use]
mod store;

mod clocks;
mod commits;
mod crashes;
#[cfg(feature = "sqlite")]
mod disk;
mod gems;
mod hand_overs;
mod health;
mod history;
mod inbox;
mod leases;
mod listing;
mod migration;
#[cfg(all(unix, feature = "sqlite", feature = "postgres", feature = "mysql"))]
mod network;
mod outages;
#[cfg(all(unix, feature = "mysql"))]
mod runtime;
mod spread;
mod tap;
mod upkeep;
