//! `servers` and `drain`.

use std::io;

use clap::{ArgGroup, Args};
use wayhold_operator::{Delivery, OpenMode, ServerEntry};

use crate::context::{ALL_OFFLINE, CommandResult, Context, PlayerCommand, exit_code};
use crate::options::WriteOptions;
use crate::terminal::{line, note, progress, quoted, table};
use crate::text::{local, or_dash};

/// List the servers that share this storage
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold servers --storage postgres://db/hytale")]
pub struct Servers {}

impl PlayerCommand for Servers {
    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let servers = context.operator.servers().list().await?;
        context.print(&servers, || print_servers(&servers))?;
        exit_code(true)
    }
}

fn print_servers(servers: &[ServerEntry]) -> io::Result<()> {
    if servers.is_empty() {
        return line("no Wayhold server is running on this storage");
    }
    let row = |server: &ServerEntry| {
        let state = match (server.alive, server.drained) {
            (false, _) => "silent",
            (true, true) => "drained",
            (true, false) => "running",
        };
        let build = or_dash(server.server_info().build);
        [server.name.clone(), state.to_owned(), server.players.to_string(), local(server.last_heartbeat), build]
    };
    table(["name", "state", "players", "last heartbeat", "build"], servers.iter().map(row))?;
    for server in servers {
        let info = server.server_info();
        if !info.abilities.is_empty() {
            line(format_args!("{}: on: {}", server.name, info.abilities.join(", ")))?;
        }
        for (ability, reason) in &info.abilities_off {
            line(format_args!("{}: off: {ability}: {reason}", server.name))?;
        }
    }
    Ok(())
}

/// Keep newcomers out of a server until it restarts, and move its players to another
#[derive(Args)]
#[command(
    group = ArgGroup::new("how").args(["to", "stay", "lift"]).required(true),
    after_help = "Examples:\n  wayhold drain lobby-1 --to lobby-2\n  wayhold drain lobby-1 --lift"
)]
pub struct Drain {
    /// The server to empty
    name: String,
    /// The server that takes its players
    #[arg(long, value_name = "NAME")]
    to: Option<String>,
    /// Move nobody: its players stay until they leave
    #[arg(long)]
    stay: bool,
    /// Let players in again
    #[arg(long)]
    lift: bool,
    #[command(flatten)]
    write: WriteOptions,
}

impl PlayerCommand for Drain {
    fn open_mode(&self) -> OpenMode {
        self.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let Some(to) = &self.to else { return self.move_nobody(context).await };
        let drain = async |delivery: &Delivery| {
            let bar = progress("players moved");
            context.operator.changes().drain(&self.name, to, delivery, || bar.inc(1)).await
        };
        let ended = context.report_all(&context.guarded(ALL_OFFLINE, self.write.to_delivery(), drain).await?);
        if !self.write.dry_run {
            let lift = format!("{} drain {} --lift", context.global.invocation(), quoted(&self.name));
            note(format_args!("{} takes no players until it restarts, or: {lift}", self.name));
        }
        ended
    }
}

impl Drain {
    async fn move_nobody(&self, context: &Context<'_>) -> CommandResult {
        let state = context.operator.servers().set_drained(&self.name, self.stay, &self.write.to_delivery()).await?;
        let news = match (state.was_drained, state.drained) {
            (false, false) => "was not drained",
            (true, false) => "takes players again",
            (_, true) => "takes no players until it restarts, or the drain is lifted",
        };
        let dry_run = if self.write.dry_run { " (dry run)" } else { "" };
        context.print(&state, || line(format_args!("{} {news}{dry_run}", state.server)))?;
        exit_code(true)
    }
}
