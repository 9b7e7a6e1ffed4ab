//! The `wayhold` command: arguments in, text out. What it does is in `wayhold-operator` and `wayhold-server`.

mod commands;
mod context;
mod http;
mod in_game;
mod options;
mod report;
mod serve;
mod terminal;
mod text;

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use tracing_subscriber::EnvFilter;

use crate::commands::Cli;

/// Documents are opened on one thread and freed on another, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A burst of saves starts threads, and the allocator keeps some memory for each while it lives. They take work in turn,
/// so with Tokio's ten seconds, a game that saves that often would keep them all.
const IDLE_THREADS_END_AFTER: Duration = Duration::from_secs(1);

fn main() -> ExitCode {
    let Cli { global, command } = Cli::parse();
    let level = if command.keeps_running() { "warn,wayhold=info" } else { "warn" };
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_env("WAYHOLD_LOG").unwrap_or_else(|_| level.into()))
        .with_ansi(false)
        .with_target(false)
        .with_writer(io::stderr)
        .init();
    let runtime = match tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_keep_alive(IDLE_THREADS_END_AFTER)
        .build()
    {
        Ok(runtime) => runtime,
        Err(error) => return terminal::fail(&error.into()),
    };
    let ended = runtime.block_on(commands::run(&global, command));
    // A read of standard input cannot be cancelled, and must not keep the process.
    runtime.shutdown_background();
    ended.unwrap_or_else(|error| terminal::fail(&error))
}
