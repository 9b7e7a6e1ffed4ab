//! `check`.

use clap::Args;
use wayhold_operator::{Access, Delivery};

use crate::context::{Context, Ended, exit_code};
use crate::options::Changing;
use crate::report::{ALL_OFFLINE, complain};
use crate::terminal::{line, progress};
use crate::text::counted;

/// Find damaged files, players whom the game would refuse, and stranded players
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold check --repair")]
pub struct Check {
    /// Mend what is safe to mend. What it replaces is kept
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    changing: Changing,
}

impl Check {
    pub fn access(&self) -> Access {
        if self.repair { self.changing.access() } else { Access::Read }
    }

    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let bar = progress("players checked");
        let mut checkup = it.operator.check(move || bar.inc(1)).await?;
        if self.repair {
            let repair = async |how: &Delivery| {
                let bar = progress("players repaired");
                it.operator.repair(&checkup, how, || bar.inc(1)).await
            };
            checkup = it.guarded(ALL_OFFLINE, self.changing.delivery(), repair).await?;
        }
        let repaired = checkup.problems.iter().filter(|problem| problem.repaired).count();
        checkup.repairs.iter().filter(|report| report.outcome.status.is_failure()).for_each(complain);
        it.print(&checkup.problems, || {
            for problem in &checkup.problems {
                let who: Vec<_> = problem.name.iter().cloned().chain(problem.uuid.map(|it| it.to_string())).collect();
                line(format!("{}  {}", who.join("  "), problem.problem).trim_start())?;
                line(if problem.repaired { "  repaired".to_owned() } else { format!("  fix: {}", problem.fix) })?;
            }
            checkup.repairs.iter().try_for_each(|report| it.describe_with_undo(report))?;
            let (checked, found) = (counted(checkup.checked, "player"), counted(checkup.problems.len(), "problem"));
            let changed = if repaired > 0 { format!("{repaired} repaired") } else { "nothing changed".to_owned() };
            line(format_args!("{checked} checked, {found}, {changed}"))
        })?;
        exit_code(repaired == checkup.problems.len())
    }
}
