//! The proof that a player is in exactly one place, whatever fails.
//!
//! One [`workload`] has players trade gems and hop between three servers while an operator sends gifts and teleports.
//! The [`simulation`] runs it from a seed on paused clocks, and `processes` runs it on real processes, QUIC and
//! databases. `stock` makes two of the servers stock ones, behind a gateway. All end in the same [audit](workload::audit).

#[cfg(unix)]
pub mod processes;
mod route;
pub mod simulation;
#[cfg(unix)]
pub mod stock;
pub mod workload;
