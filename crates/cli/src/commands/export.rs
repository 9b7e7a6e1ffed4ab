//! `export`.

use std::path::PathBuf;

use clap::Args;
use wayhold_operator::Delivery;

use crate::context::{ALL_OFFLINE, CommandResult, Context, PlayerCommand, exit_code};
use crate::report::print_failures;
use crate::terminal::{line, progress};
use crate::text::counted;

/// Write players as the game's own files
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold export out/ Ada")]
pub struct Export {
    /// Where to write {uuid}.json
    folder: PathBuf,
    /// Names or UUIDs [default: everybody]
    #[arg(value_name = "PLAYER")]
    players: Vec<String>,
    /// With the places and beds that they have on this server of a network [default: on the last that each was on]
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
}

impl PlayerCommand for Export {
    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let mut players = Vec::new();
        for player in &self.players {
            players.push(context.player(player).await?);
        }
        let export = async |delivery: &Delivery| {
            let bar = progress("players written");
            let server = self.server.as_deref();
            context.operator.transfers().export(&self.folder, &players, server, delivery, move || bar.inc(1)).await
        };
        let exported = context.guarded(ALL_OFFLINE, Delivery::default(), export).await?;
        print_failures("warning", &exported.notices);
        print_failures("error", &exported.failed);
        let said = format!("{} written to {}", counted(exported.players, "player"), exported.folder.display());
        context.print(&exported, || line(said))?;
        exit_code(exported.failed.is_empty())
    }
}
