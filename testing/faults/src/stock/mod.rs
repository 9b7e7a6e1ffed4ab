//! The workload on stock servers: the real plugin in two stand-ins, behind a real `wayhold gateway`.
//!
//! The first of the workload's servers stays a Rust one, so players are also handed over between the two kinds.

mod gateway;
mod places;
mod server;
mod storm;

pub use self::storm::storm;

/// The one server that is no stand-in.
const RUST: usize = 0;

fn kind_of(server: usize) -> &'static str {
    if server == RUST { "Rust server" } else { "stock server" }
}
