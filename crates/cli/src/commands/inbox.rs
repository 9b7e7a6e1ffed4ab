//! `inbox`.

use clap::Args;
use wayhold_operator::{Delivery, OpenMode, PendingChange};

use crate::context::{CommandResult, Context, IS_OFFLINE, PlayerCommand, exit_code};
use crate::options::WriteOptions;
use crate::terminal::{line, note, table};

/// List the changes that wait for a player or have failed, and retry or cancel them
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold inbox Ada --retry")]
pub struct Inbox {
    /// A name or a UUID
    player: String,
    /// Try them again now, those that failed or were overwritten too
    #[arg(long)]
    retry: bool,
    /// Cancel or discard the one with this id, and try the rest that wait again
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
            let retried = context.guarded(IS_OFFLINE, self.write.to_delivery(), retry).await?;
            for PendingChange { reason, message, .. } in &retried.advanced {
                let arrived = format!("arrived: {reason}: {message}");
                if context.global.json {
                    note(arrived);
                } else {
                    line(arrived)?;
                }
            }
            for PendingChange { reason, .. } in &retried.passed_over {
                note(format_args!("warning: \"{reason}\" may take items away, so make it anew and --cancel this one"));
            }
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
