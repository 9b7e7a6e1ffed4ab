//! `servers` and `drain`.

use clap::Args;
use wayhold_operator::{Delivery, ServerEntry};

use crate::context::{Context, Ended, exit_code};
use crate::options::Changing;
use crate::report::ALL_OFFLINE;
use crate::terminal::{line, progress, table};
use crate::text::local;

/// List the servers that share this storage
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold servers --storage postgres://db/hytale")]
pub struct Servers {}

impl Servers {
    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let servers = it.operator.servers().await?;
        let row = |server: &ServerEntry| {
            let state = if server.alive { "running" } else { "silent" };
            [server.name.clone(), state.to_owned(), server.players.to_string(), local(server.last_heartbeat)]
        };
        it.print(&servers, || match servers.is_empty() {
            true => line("no Wayhold server is running on this storage"),
            false => table(["name", "state", "players", "last heartbeat"], servers.iter().map(row)),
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
    pub changing: Changing,
}

impl Drain {
    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let drain = async |how: &Delivery| {
            let bar = progress("players moved");
            it.operator.drain(&self.name, &self.to, how, || bar.inc(1)).await
        };
        it.report_all(&it.guarded(ALL_OFFLINE, self.changing.delivery(), drain).await?)
    }
}
