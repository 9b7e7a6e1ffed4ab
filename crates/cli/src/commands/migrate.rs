//! `migrate`.

use clap::Args;
use wayhold_operator::Delivery;

use crate::context::{Context, Ended, exit_code};
use crate::report::{ALL_OFFLINE, warn_of};
use crate::terminal::{line, note, progress};
use crate::text::counted;

/// Copy players and history to another storage, and verify the copy
#[derive(Args)]
#[command(after_help = "Examples:\n  wayhold migrate --to sqlite:players.db\n  \
    WAYHOLD_MIGRATE_TO=postgres://game:secret@db/hytale wayhold migrate")]
pub struct Migrate {
    /// A folder, sqlite:FILE, postgres://… or mysql://…. It is set up if it is new
    #[arg(long, value_name = "URL", env = "WAYHOLD_MIGRATE_TO", hide_env_values = true)]
    to: String,
}

impl Migrate {
    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let migrate = async |how: &Delivery| {
            let bar = progress("players copied");
            it.operator.migrate(self.to.parse()?, how, |done| bar.set_position(done as u64)).await
        };
        let migrated = it.guarded(ALL_OFFLINE, Delivery::default(), migrate).await?;
        warn_of("error", &migrated.failed);
        for player in &migrated.newer_in_target {
            note(format_args!("warning: {player}: the target has a newer state, which stays current"));
        }
        let (players, revisions) = (counted(migrated.players, "player"), counted(migrated.revisions, "revision"));
        let said =
            format!("{players} verified in {}, {revisions} copied, {} failed", migrated.to, migrated.failed.len());
        it.print(&migrated, || line(said))?;
        exit_code(migrated.failed.is_empty())
    }
}
