//! The library, through its public API.

mod access;
mod change;
mod chat_commands;
mod components;
mod crowd;
mod failed_saves;
mod folder;
mod harness;
mod hooks;
mod items;
mod live_changes;
mod online;
mod out_of_play;
mod own_commands;
mod own_loop;
mod own_storage;
mod parallel_writers;
mod player;
mod plugin_commands;
mod servers;
mod settings_files;
#[allow(dead_code, reason = "storage's own tests use the rest")]
#[path = "../../../storage/tests/it/tap.rs"]
mod tap;
mod terrain;
mod texts;
mod visits;
