//! `inbox`.

use clap::Args;
use wayhold_operator::{Access, Delivery};

use crate::context::{Context, Ended, exit_code};
use crate::options::Changing;
use crate::report::IS_OFFLINE;
use crate::terminal::{line, table};

/// List the changes that wait for a player, and retry or cancel them
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold inbox Ada --retry")]
pub struct Inbox {
    /// A name or a UUID
    player: String,
    /// Try them again now. The player must be offline
    #[arg(long)]
    retry: bool,
    /// Cancel the one with this id, and try the rest again. The player must be offline
    #[arg(long, value_name = "ID")]
    cancel: Option<String>,
    #[command(flatten)]
    changing: Changing,
}

impl Inbox {
    fn is_changing(&self) -> bool {
        self.retry || self.cancel.is_some()
    }

    pub fn access(&self) -> Access {
        if self.is_changing() { self.changing.access() } else { Access::Read }
    }

    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let player = it.operator.resolve(&self.player).await?;
        if self.is_changing() {
            let retry = async |how: &Delivery| it.operator.retry(player, self.cancel.as_deref(), how).await;
            it.guarded(IS_OFFLINE, self.changing.delivery(), retry).await?;
        }
        let pending = it.operator.pending(player).await?;
        it.print(&pending, || match pending.is_empty() {
            true => line("nothing is waiting"),
            false => table(
                ["id", "change", "by", "why"],
                pending.iter().cloned().map(|it| [it.id, it.reason, it.by, it.message]),
            ),
        })?;
        exit_code(true)
    }
}
