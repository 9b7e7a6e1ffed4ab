//! `wayhold gateway` on PostgreSQL, with the built plugin in a host that stands in for a stock server.

mod admin_commands;
mod chat_commands;
mod console;
mod faults;
mod hand_overs;
mod host;
mod last_saves;
mod live_changes;
mod other_plugins;
mod own_files;
mod own_gateway;
mod process;
mod protocol;
mod slow_answers;
mod starting;
mod tls;
mod unloading;
mod visits;
mod worlds;

use std::time::Duration;

/// Gives something that must not happen the time to.
fn a_moment() {
    std::thread::sleep(Duration::from_millis(250));
}
