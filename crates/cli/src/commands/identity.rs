//! `remove`, `erase` and `rekey`.

use anyhow::bail;
use clap::Args;
use uuid::Uuid;
use wayhold::change::Change;
use wayhold_operator::{Delivery, OpenMode};

use crate::context::{ALL_OFFLINE, CommandResult, Context, IS_OFFLINE, PlayerCommand};
use crate::options::{DeliveryOptions, WriteOptions};
use crate::terminal::ask;

/// Remove a player, and keep their history so that it can be undone
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold remove Ada")]
pub struct Remove {
    /// A name or a UUID
    player: String,
    #[command(flatten)]
    delivery: DeliveryOptions,
}

impl PlayerCommand for Remove {
    fn open_mode(&self) -> OpenMode {
        self.delivery.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        context.send(context.player(&self.player).await?, Change::Remove, self.delivery.to_delivery()).await
    }
}

/// Remove a player with their history and every other trace. This cannot be undone
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold erase Ada --yes")]
pub struct Erase {
    /// A name or a UUID
    player: String,
    #[command(flatten)]
    write: WriteOptions,
}

impl PlayerCommand for Erase {
    fn open_mode(&self) -> OpenMode {
        self.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let player = context.player(&self.player).await?;
        let is_meant = context.global.yes || self.write.dry_run;
        if !is_meant && ask(format_args!("Erase {} and their history for good?", self.player))? != Some(true) {
            bail!("erasing cannot be undone, so it needs a yes, or --yes; nothing was changed");
        }
        let erase = async |delivery: &Delivery| context.operator.identities().erase(player, delivery).await;
        context.report(&context.guarded(IS_OFFLINE, self.write.to_delivery(), erase).await?)
    }
}

/// Move a player and their history to another UUID
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold rekey Ada 7c9e6679-7425-40de-944b-e07fc1f90ae7")]
pub struct Rekey {
    /// A name or a UUID
    player: String,
    /// The UUID that they log in with now
    new_uuid: Uuid,
    #[command(flatten)]
    write: WriteOptions,
}

impl PlayerCommand for Rekey {
    fn open_mode(&self) -> OpenMode {
        self.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let player = context.player(&self.player).await?;
        let rekey =
            async |delivery: &Delivery| context.operator.identities().rekey(player, self.new_uuid, delivery).await;
        context.report(&context.guarded(ALL_OFFLINE, self.write.to_delivery(), rekey).await?)
    }
}
