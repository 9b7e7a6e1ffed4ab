//! `import`.

use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use wayhold_operator::{Access, Delivery, When};

use crate::context::{Context, Ended, exit_code};
use crate::options::Changing;
use crate::report::{ALL_OFFLINE, warn_of};
use crate::terminal::{line, progress};
use crate::text::counted;

/// Take backups into history, by date
#[derive(Args)]
#[command(after_help = "Examples:\n  wayhold import backup\n  wayhold import ~/old-server --date '2026-01-15 12:00'")]
pub struct Import {
    /// Backup zips, folders of them, server or players folders, or players' files
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// When they were made [default: the date in a backup's name, else that of each file]
    #[arg(long, value_name = "WHEN")]
    date: Option<When>,
    /// Leave every stored player as they are, even where a version is dated later
    #[arg(long)]
    history_only: bool,
    #[command(flatten)]
    changing: Changing,
}

impl Import {
    pub fn access(&self) -> Access {
        if self.changing.dry_run { Access::Read } else { Access::Create }
    }

    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let date = match self.date {
            Some(When::Revision(_)) => bail!("--date needs a date, such as 2026-01-15"),
            Some(When::Time(time)) => Some(time),
            None => None,
        };
        let request = wayhold_operator::Import { sources: self.sources.clone(), date, history_only: self.history_only };
        let import = async |how: &Delivery| {
            let bar = progress("files read");
            it.operator.import(&request, how, || bar.inc(1)).await
        };
        let imported = it.guarded(ALL_OFFLINE, self.changing.delivery(), import).await?;
        warn_of("passed over", &imported.failed);
        it.print(&imported, || {
            let wayhold_operator::Imported { sources, added, known, erased, made_current, failed } = &imported;
            let (sources, added) = (counted(*sources, "source"), counted(*added, "version"));
            let dry_run = if self.changing.dry_run { " (dry run: nothing was changed)" } else { "" };
            let erased = if *erased > 0 { format!(", {erased} of erased players") } else { String::new() };
            let failed = failed.len();
            line(format_args!(
                "{sources}: {added} added, {known} already known{erased}, {failed} passed over{dry_run}"
            ))?;
            match made_current.len() {
                0 => line("every player's current state is as it was"),
                count => line(format_args!(
                    "for {}, a version was the newest known and is now current",
                    counted(count, "player")
                )),
            }
        })?;
        exit_code(imported.failed.is_empty())
    }
}
