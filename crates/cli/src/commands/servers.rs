//! `servers` and `drain`.

use clap::Args;
use wayhold_operator::{Delivery, OpenMode, ServerEntry};

use crate::context::{ALL_OFFLINE, CommandResult, Context, PlayerCommand, exit_code};
use crate::options::WriteOptions;
use crate::terminal::{line, progress, table};
use crate::text::local;

/// List the servers that share this storage
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold servers --storage postgres://db/hytale")]
pub struct Servers {}

impl PlayerCommand for Servers {
    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let servers = context.operator.servers().list().await?;
        let row = |server: &ServerEntry| {
            let state = if server.alive { "running" } else { "silent" };
            [server.name.clone(), state.to_owned(), server.players.to_string(), local(server.last_heartbeat)]
        };
        context.print(&servers, || {
            if servers.is_empty() {
                return line("no Wayhold server is running on this storage");
            }
            table(["name", "state", "players", "last heartbeat"], servers.iter().map(row))
        })?;
        exit_code(true)
    }
}

/// Move every player from one server to another
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold drain lobby-1 --to lobby-2")]
pub struct Drain {
    /// The server to empty
    name: String,
    /// The server that takes them
    #[arg(long, value_name = "NAME")]
    to: String,
    #[command(flatten)]
    write: WriteOptions,
}

impl PlayerCommand for Drain {
    fn open_mode(&self) -> OpenMode {
        self.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let drain = async |delivery: &Delivery| {
            let bar = progress("players moved");
            context.operator.changes().drain(&self.name, &self.to, delivery, || bar.inc(1)).await
        };
        context.report_all(&context.guarded(ALL_OFFLINE, self.write.to_delivery(), drain).await?)
    }
}
