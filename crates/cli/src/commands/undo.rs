//! `undo`.

use clap::Args;
use wayhold_operator::{Delivery, OpenMode};

use crate::context::{ALL_OFFLINE, CommandResult, Context, IS_OFFLINE, PlayerCommand};
use crate::options::DeliveryOptions;
use crate::terminal::progress;

/// Take back one change, and keep what has happened since
#[derive(Args)]
#[command(after_help = "Examples:\n  wayhold undo Ada\n  wayhold undo Ada order-1042")]
pub struct Undo {
    /// A name or a UUID
    #[arg(required_unless_present = "all")]
    player: Option<String>,
    /// The change's id [default: the last change that has not been undone]
    #[arg(value_name = "ID")]
    change: Option<String>,
    /// Take the change with this id back from everybody who got it
    #[arg(long, value_name = "ID", allow_hyphen_values = true, conflicts_with_all = ["player", "based_on"])]
    all: Option<String>,
    #[command(flatten)]
    delivery: DeliveryOptions,
}

impl PlayerCommand for Undo {
    fn open_mode(&self) -> OpenMode {
        self.delivery.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let changes = context.operator.changes();
        if let Some(id) = &self.all {
            let undo = async |delivery: &Delivery| {
                let bar = progress("players changed back");
                changes.undo_all(id, delivery, || bar.inc(1)).await
            };
            return context.report_all(&context.guarded(ALL_OFFLINE, self.delivery.to_delivery(), undo).await?);
        }
        let player = context.player(self.player.as_deref().unwrap_or_default()).await?;
        let undo = async |delivery: &Delivery| changes.undo(player, self.change.as_deref(), delivery).await;
        context.report(&context.guarded(IS_OFFLINE, self.delivery.to_delivery(), undo).await?)
    }
}
