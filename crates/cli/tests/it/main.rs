//! The real binary, in scratch folders.

#[cfg(unix)]
mod as_root;
mod backups;
mod binary;
#[cfg(unix)]
mod console;
mod copies;
mod current_game;
mod damaged_history;
mod edits;
#[cfg(unix)]
mod gateway;
mod history;
mod http;
mod import_dates;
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
#[cfg(unix)]
mod unpacked_backups;
mod usage;
mod worlds;
