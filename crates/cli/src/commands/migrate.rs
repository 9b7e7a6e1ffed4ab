//! `migrate`.

use clap::Args;
use wayhold_operator::Delivery;

use crate::context::{ALL_OFFLINE, CommandResult, Context, PlayerCommand, exit_code};
use crate::report::print_failures;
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

impl PlayerCommand for Migrate {
    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let migrate = async |delivery: &Delivery| {
            let bar = progress("players copied");
            context.operator.transfers().migrate(self.to.parse()?, delivery, |done| bar.set_position(done as u64)).await
        };
        let migrated = context.guarded(ALL_OFFLINE, Delivery::default(), migrate).await?;
        print_failures("error", &migrated.failed);
        for player in &migrated.newer_in_target {
            note(format_args!("warning: {player}: the target has a newer state, which stays current"));
        }
        let players = counted(migrated.players, "player");
        let revisions = counted(migrated.revisions, "revision");
        let said =
            format!("{players} verified in {}, {revisions} copied, {} failed", migrated.to, migrated.failed.len());
        context.print(&migrated, || line(said))?;
        exit_code(migrated.failed.is_empty())
    }
}
