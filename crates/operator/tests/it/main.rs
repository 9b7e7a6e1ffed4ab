//! The operator, through its public API. The command line's tests cover the rest of it.

mod changes;
mod checks;
mod harness;
mod history;
mod lives;
mod players;
mod rekeys;
mod repairs;
mod servers;
mod when;
