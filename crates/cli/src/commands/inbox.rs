//! `inbox`.

use clap::Args;
use wayhold_operator::{Delivery, OpenMode};

use crate::context::{CommandResult, Context, IS_OFFLINE, PlayerCommand, exit_code};
use crate::options::WriteOptions;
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
    write: WriteOptions,
}

impl Inbox {
    fn is_changing(&self) -> bool {
        self.retry || self.cancel.is_some()
    }
}

impl PlayerCommand for Inbox {
    fn open_mode(&self) -> OpenMode {
        if self.is_changing() { self.write.open_mode() } else { OpenMode::Read }
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let inbox = context.operator.inbox(context.player(&self.player).await?);
        if self.is_changing() {
            let retry = async |delivery: &Delivery| inbox.retry(self.cancel.as_deref(), delivery).await;
            context.guarded(IS_OFFLINE, self.write.to_delivery(), retry).await?;
        }
        let pending = inbox.list().await?;
        context.print(&pending, || {
            if pending.is_empty() {
                return line("nothing is waiting");
            }
            let rows = pending.iter().cloned().map(|change| [change.id, change.reason, change.by, change.message]);
            table(["id", "change", "by", "why"], rows)
        })?;
        exit_code(true)
    }
}
