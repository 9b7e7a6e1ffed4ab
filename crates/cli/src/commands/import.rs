//! `import`.

use std::io;
use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use wayhold_operator::{Delivery, ImportRequest, Imported, OpenMode, When};

use crate::context::{ALL_OFFLINE, CommandResult, Context, PlayerCommand, exit_code};
use crate::options::WriteOptions;
use crate::report::print_failures;
use crate::terminal::{line, progress};
use crate::text::counted;

/// Take backups into history, by date
#[derive(Args)]
#[command(after_help = "Examples:\n  wayhold import backup\n  wayhold import ~/old-server --date '2026-01-15 12:00'")]
pub struct Import {
    /// Backups as .zip or .tar.gz, folders of them, server or players folders, or players' files
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// When they were made [default: the date in a backup's name, else that of each file]
    #[arg(long, value_name = "WHEN")]
    date: Option<When>,
    /// Leave every player as they are, even where a version is dated later or they are damaged or absent
    #[arg(long)]
    history_only: bool,
    #[command(flatten)]
    write: WriteOptions,
}

impl PlayerCommand for Import {
    fn open_mode(&self) -> OpenMode {
        if self.write.dry_run { OpenMode::Read } else { OpenMode::Create }
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let date = match self.date {
            Some(When::Revision(_)) => bail!("--date needs a date, such as 2026-01-15"),
            Some(When::Time(time)) => Some(time),
            None => None,
        };
        let request = ImportRequest { sources: self.sources.clone(), date, history_only: self.history_only };
        let import = async |delivery: &Delivery| {
            let bar = progress("files read");
            context.operator.transfers().import(&request, delivery, || bar.inc(1)).await
        };
        let imported = context.guarded(ALL_OFFLINE, self.write.to_delivery(), import).await?;
        print_failures("passed over", &imported.failed);
        context.print(&imported, || print_totals(&imported, self.write.dry_run))?;
        exit_code(imported.failed.is_empty())
    }
}

fn print_totals(imported: &Imported, is_dry_run: bool) -> io::Result<()> {
    let sources = counted(imported.sources, "source");
    let added = counted(imported.added, "version");
    let mut totals = format!("{sources}: {added} added, {} already known", imported.known);
    if imported.erased > 0 {
        totals += &format!(", {} of erased players", imported.erased);
    }
    totals += &format!(", {} passed over", imported.failed.len());
    if is_dry_run {
        totals += " (dry run: nothing was changed)";
    }
    line(totals)?;
    if imported.made_current.is_empty() {
        return line("every player's current state is as it was");
    }
    for player in &imported.replaced {
        line(format_args!("  {player}"))?;
    }
    let players = counted(imported.made_current.len(), "player");
    line(format_args!("for {players}, a version was the newest known and is now current"))
}
