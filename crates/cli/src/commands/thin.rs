//! `thin`.

use clap::Args;
use wayhold_operator::OpenMode;

use crate::context::{CommandResult, Context, PlayerCommand, exit_code};
use crate::report::print_failures;
use crate::terminal::line;
use crate::text::counted;

/// Thin history by its age now, and give the space back. `watch`, `gateway` and `serve` do this by themselves
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold thin --dir /srv/hytale")]
pub struct Thin {}

impl PlayerCommand for Thin {
    fn open_mode(&self) -> OpenMode {
        OpenMode::Write
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let thinned = context.operator.thin().await?;
        print_failures("error", &thinned.failed);
        let said = format!(
            "{} checked, {} and {} deleted, {:.1} MB given back, {} failed",
            counted(thinned.players, "player"),
            counted(thinned.revisions, "revision"),
            counted(thinned.changes, "finished change"),
            thinned.bytes as f64 / 1e6,
            thinned.failed.len()
        );
        context.print(&thinned, || line(said))?;
        exit_code(thinned.failed.is_empty())
    }
}
