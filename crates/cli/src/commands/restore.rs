//! `restore`.

use anyhow::bail;
use clap::Args;
use wayhold::player::Part;
use wayhold_operator::{Delivery, When};

use crate::context::{Context, Ended};
use crate::options::Sending;
use crate::report::{ALL_OFFLINE, IS_OFFLINE};
use crate::terminal::{note, progress};

/// Bring back all or part of an earlier state, as a new revision
#[derive(Args)]
#[command(after_help = "Examples:\n  wayhold restore Ada --at 'yesterday 18:00' --only lost-items\n  \
    wayhold restore --all --at '2h ago' --dry-run")]
pub struct Restore {
    /// A name or a UUID
    #[arg(required_unless_present = "all")]
    player: Option<String>,
    /// Roll everybody back
    #[arg(long, conflicts_with_all = ["player", "based_on"])]
    all: bool,
    /// A revision, a date and time, or "2h ago"
    #[arg(long, value_name = "WHEN")]
    at: When,
    /// inventory, lost-items (what is missing, keeping what was earned since), location, or a path
    #[arg(long, value_name = "PART")]
    only: Option<Part>,
    #[command(flatten)]
    pub how: Sending,
}

impl Restore {
    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let part = self.only.clone().unwrap_or_default();
        match (&self.player, self.at) {
            (Some(player), at) => {
                let player = it.operator.resolve(player).await?;
                let restore = async |how: &Delivery| it.operator.restore(player, at, part.clone(), how).await;
                it.report(&it.guarded(IS_OFFLINE, self.how.delivery(), restore).await?)
            }
            (None, When::Time(time)) => {
                let began = jiff::Timestamp::now();
                let restore = async |how: &Delivery| {
                    let bar = progress("players restored");
                    it.operator.restore_all(time, part.clone(), how, || bar.inc(1)).await
                };
                let reports = it.guarded(ALL_OFFLINE, self.how.delivery(), restore).await?;
                let ended = it.report_all(&reports);
                if reports.iter().any(|report| report.revision.is_some()) {
                    note(format_args!(
                        "undo: {} restore --all --at {:.3}",
                        it.global.invocation(),
                        began - jiff::SignedDuration::from_millis(1)
                    ));
                }
                ended
            }
            (None, When::Revision(_)) => bail!("each player has their own revision numbers, so --all needs a time"),
        }
    }
}
