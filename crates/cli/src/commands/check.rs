//! `check`.

use std::io;

use clap::Args;
use wayhold_operator::{CheckReport, Delivery, OpenMode};

use crate::context::{ALL_OFFLINE, CommandResult, Context, PlayerCommand, exit_code};
use crate::options::{Global, WriteOptions};
use crate::report::{print_warnings, print_with_undo};
use crate::terminal::{line, progress};
use crate::text::counted;

/// Find damaged files, players whom the game would refuse, and stranded players
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold check --repair")]
pub struct Check {
    /// Mend what is safe to mend. What it replaces is kept
    #[arg(long)]
    repair: bool,
    /// Also verify every revision in history, and the database's file
    #[arg(long)]
    history: bool,
    #[command(flatten)]
    write: WriteOptions,
}

impl PlayerCommand for Check {
    fn open_mode(&self) -> OpenMode {
        if self.repair { self.write.open_mode() } else { OpenMode::Read }
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let bar = progress("players checked");
        let mut found = context.operator.checks().with_history(self.history).run(move || bar.inc(1)).await?;
        if self.repair {
            let repair = async |delivery: &Delivery| {
                let bar = progress("players repaired");
                context.operator.checks().repair(&found, delivery, || bar.inc(1)).await
            };
            found = context.guarded(ALL_OFFLINE, self.write.to_delivery(), repair).await?;
        }
        for report in &found.repairs {
            if report.outcome.status.is_failure() {
                print_warnings(report);
            }
        }
        context.print(&found.problems, || print_check(&found, context.global))?;
        exit_code(found.problems.iter().all(|problem| problem.repaired))
    }
}

fn print_check(found: &CheckReport, global: &Global) -> io::Result<()> {
    for problem in &found.problems {
        let name = problem.name.as_ref().map(|name| format!("{name}  ")).unwrap_or_default();
        let uuid = problem.uuid.map(|uuid| format!("{uuid}  ")).unwrap_or_default();
        line(format!("{name}{uuid}{}", problem.problem).trim_start())?;
        if problem.repaired {
            line("  repaired")?;
        } else {
            line(format_args!("  fix: {}", problem.fix))?;
        }
    }
    for report in &found.repairs {
        print_with_undo(report, global)?;
    }
    let mut checked = counted(found.checked, "player");
    if let Some(revisions) = found.revisions {
        checked += &format!(" and {}", counted(revisions, "revision"));
    }
    let problems = counted(found.problems.len(), "problem");
    match found.problems.iter().filter(|problem| problem.repaired).count() {
        0 => line(format_args!("{checked} checked, {problems}, nothing changed")),
        repaired => line(format_args!("{checked} checked, {problems}, {repaired} repaired")),
    }
}
