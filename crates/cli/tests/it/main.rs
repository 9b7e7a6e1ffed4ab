//! The real binary, in scratch folders.

#[cfg(unix)]
mod as_root;
mod backups;
mod binary;
mod copies;
mod current_game;
mod edits;
#[cfg(unix)]
mod gateway;
mod history;
mod http;
#[cfg(target_os = "linux")]
mod long_past;
mod odd_files;
#[cfg(unix)]
mod read_only;
mod real_players;
mod released;
#[cfg(unix)]
mod repairs;
#[cfg(unix)]
mod serve;
#[cfg(unix)]
mod stock_server;
mod usage;
