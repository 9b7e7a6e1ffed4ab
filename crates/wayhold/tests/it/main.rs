//! The library, through its public API.

mod change;
mod chat_commands;
mod crowd;
mod folder;
mod harness;
mod live_changes;
mod own_storage;
mod player;
mod plugin_commands;
mod servers;
mod settings_files;
#[allow(dead_code, reason = "storage's own tests use the rest")]
#[path = "../../../storage/tests/it/tap.rs"]
mod tap;
mod visits;
