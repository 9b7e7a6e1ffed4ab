//! `export`.

use std::path::PathBuf;

use clap::Args;
use wayhold_operator::Delivery;

use crate::context::{Context, Ended, exit_code};
use crate::report::{ALL_OFFLINE, warn_of};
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
}

impl Export {
    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let mut players = Vec::new();
        for player in &self.players {
            players.push(it.operator.resolve(player).await?);
        }
        let export = async |how: &Delivery| {
            let bar = progress("players written");
            it.operator.export(&self.folder, &players, how, move || bar.inc(1)).await
        };
        let exported = it.guarded(ALL_OFFLINE, Delivery::default(), export).await?;
        warn_of("warning", &exported.notices);
        warn_of("error", &exported.failed);
        let said = format!("{} written to {}", counted(exported.players, "player"), exported.folder.display());
        it.print(&exported, || line(said))?;
        exit_code(exported.failed.is_empty())
    }
}
