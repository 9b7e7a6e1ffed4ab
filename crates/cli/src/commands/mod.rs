//! The list of commands. Each one builds a request, hands it to the library, and prints the answer.

mod check;
mod edit;
mod export;
mod gateway;
mod history;
mod identity;
mod import;
mod inbox;
mod messages;
mod migrate;
mod places;
mod players;
mod restore;
mod servers;
mod teleport;
mod thin;
mod undo;
mod watch;
mod worlds;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::context::{self, CommandResult};
use crate::options::Global;
use crate::serve::Serve;

/// Teleports and player storage for Hytale servers: find a player, rescue them, undo a loss
#[derive(Parser)]
#[command(name = "wayhold", version)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    Serve(Serve),
    List(players::List),
    Show(players::Show),
    Find(players::Find),
    Chests(worlds::Chests),
    Map(worlds::Map),
    Tp(teleport::Tp),
    Set(edit::Set),
    Unset(edit::Unset),
    Give(edit::Give),
    Take(edit::Take),
    Undo(undo::Undo),
    Tell(messages::Tell),
    Kick(messages::Kick),
    Remove(identity::Remove),
    Erase(identity::Erase),
    Rekey(identity::Rekey),
    Inbox(inbox::Inbox),
    History(history::History),
    Diff(history::Diff),
    Blame(history::Blame),
    Restore(restore::Restore),
    Pin(history::Pin),
    Thin(thin::Thin),
    Check(check::Check),
    Import(import::Import),
    Export(export::Export),
    Migrate(migrate::Migrate),
    Watch(watch::Watch),
    Gateway(gateway::Gateway),
    Warps(places::Warps),
    Homes(places::Homes),
    Servers(servers::Servers),
    Drain(servers::Drain),
    /// Print completions for a shell
    #[command(after_help = "Example:\n  wayhold completions bash > /etc/bash_completion.d/wayhold")]
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Whether it runs until it is stopped, and so keeps a log of what it does.
    pub fn keeps_running(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Watch(_) | Self::Gateway(_))
    }
}

pub async fn run(global: &Global, command: Command) -> CommandResult {
    match command {
        Command::Serve(serve) => serve.run(global).await,
        Command::List(command) => context::run(global, command).await,
        Command::Show(command) => context::run(global, command).await,
        Command::Find(command) => context::run(global, command).await,
        Command::Chests(command) => context::run(global, command).await,
        Command::Map(command) => context::run(global, command).await,
        Command::Tp(command) => context::run(global, command).await,
        Command::Set(command) => context::run(global, command).await,
        Command::Unset(command) => context::run(global, command).await,
        Command::Give(command) => context::run(global, command).await,
        Command::Tell(command) => context::run(global, command).await,
        Command::Kick(command) => context::run(global, command).await,
        Command::Take(command) => context::run(global, command).await,
        Command::Undo(command) => context::run(global, command).await,
        Command::Remove(command) => context::run(global, command).await,
        Command::Erase(command) => context::run(global, command).await,
        Command::Rekey(command) => context::run(global, command).await,
        Command::Inbox(command) => context::run(global, command).await,
        Command::History(command) => context::run(global, command).await,
        Command::Diff(command) => context::run(global, command).await,
        Command::Blame(command) => context::run(global, command).await,
        Command::Restore(command) => context::run(global, command).await,
        Command::Pin(command) => context::run(global, command).await,
        Command::Thin(command) => context::run(global, command).await,
        Command::Check(command) => context::run(global, command).await,
        Command::Import(command) => context::run(global, command).await,
        Command::Export(command) => context::run(global, command).await,
        Command::Migrate(command) => context::run(global, command).await,
        Command::Watch(command) => context::run(global, command).await,
        Command::Gateway(gateway) => gateway.run(global).await,
        Command::Warps(command) => context::run(global, command).await,
        Command::Homes(command) => context::run(global, command).await,
        Command::Servers(command) => context::run(global, command).await,
        Command::Drain(command) => context::run(global, command).await,
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "wayhold", &mut script);
            io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
