//! `restore`.

use anyhow::bail;
use clap::Args;
use wayhold::player::Part;
use wayhold_operator::{Delivery, ItemChoice, OpenMode, Selection, When};

use crate::context::{ALL_OFFLINE, CommandResult, Context, IS_OFFLINE, PlayerCommand};
use crate::options::DeliveryOptions;
use crate::terminal::{line, progress, quoted};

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
    /// With lost-items: only what was lost by then
    #[arg(long, value_name = "WHEN", requires = "only")]
    until: Option<When>,
    /// With lost-items: only this item, even if a chest probably has it, or they have one with other metadata. Can be repeated
    #[arg(long = "item", value_name = "ID[=COUNT]", requires = "only")]
    items: Vec<ItemChoice>,
    #[command(flatten)]
    delivery: DeliveryOptions,
}

impl PlayerCommand for Restore {
    fn open_mode(&self) -> OpenMode {
        self.delivery.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let part = self.only.clone().unwrap_or_default();
        let mut what = Selection { part, until: self.until, items: self.items.clone() };
        for item in &mut what.items {
            item.id = context.item(&item.id).await?;
        }
        let Some(player) = &self.player else { return self.restore_everybody(context, &what).await };
        let player = context.player(player).await?;
        let restore = async |delivery: &Delivery| {
            context.operator.changes().restore(player, self.at, what.clone(), delivery).await
        };
        context.report(&context.guarded(IS_OFFLINE, self.delivery.to_delivery(), restore).await?)
    }
}

impl Restore {
    async fn restore_everybody(&self, context: &Context<'_>, what: &Selection) -> CommandResult {
        let When::Time(time) = self.at else {
            bail!("each player has their own revision numbers, so --all needs a time");
        };
        let restore = async |delivery: &Delivery| {
            let bar = progress("players restored");
            context.operator.changes().restore_all(time, what.clone(), delivery, || bar.inc(1)).await
        };
        let reports = context.guarded(ALL_OFFLINE, self.delivery.to_delivery(), restore).await?;
        let ended = context.report_all(&reports);
        if !context.global.json
            && let Some(id) = reports.iter().filter(|report| report.undoable).find_map(|report| report.id.as_ref())
        {
            line(format_args!("undo: {} undo --all {}", context.global.invocation(), quoted(id)))?;
        }
        ended
    }
}
