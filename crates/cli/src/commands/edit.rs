//! `set`, `unset`, `give` and `take`.

use std::num::NonZeroU32;

use clap::Args;
use wayhold::change::Change;
use wayhold::document::{DocumentError, Value};
use wayhold_operator::{Delivery, GiveRequest, OpenMode};

use crate::context::{CommandResult, Context, IS_OFFLINE, PlayerCommand};
use crate::options::DeliveryOptions;

/// Set one value of a player
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:\n  wayhold set Ada EntityStats.Stats.Health.Value 100\n  wayhold set Ada Player.GameMode Creative"
)]
pub struct Set {
    /// A name or a UUID
    player: String,
    /// Dotted, below Components
    path: String,
    /// JSON. A plain word needs no quotes
    #[arg(value_parser = value)]
    value: Value,
    #[command(flatten)]
    delivery: DeliveryOptions,
}

/// What starts like JSON must be JSON: a mistyped object is not stored as text.
fn value(text: &str) -> Result<Value, DocumentError> {
    match text.parse() {
        Err(_) if !text.trim_start().starts_with(['{', '[', '"']) => Ok(text.into()),
        parsed => parsed,
    }
}

impl PlayerCommand for Set {
    fn open_mode(&self) -> OpenMode {
        self.delivery.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let change = Change::Set { path: self.path.clone(), value: self.value.clone() };
        context.send(context.player(&self.player).await?, change, self.delivery.to_delivery()).await
    }
}

/// Take one value out of a player
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold unset Ada Player.Inventory.HotBar.Items.3")]
pub struct Unset {
    /// A name or a UUID
    player: String,
    /// Dotted, below Components
    path: String,
    #[command(flatten)]
    delivery: DeliveryOptions,
}

impl PlayerCommand for Unset {
    fn open_mode(&self) -> OpenMode {
        self.delivery.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let change = Change::Unset { path: self.path.clone() };
        context.send(context.player(&self.player).await?, change, self.delivery.to_delivery()).await
    }
}

/// Give a player items. A gift that does not fit waits for room
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold give Ada Ingredient_Bar_Iron 64 --id order-1042")]
pub struct Give {
    /// A name or a UUID
    player: String,
    /// The item's id, or with the game's assets or the plugin, its English name
    item: String,
    /// How many
    #[arg(default_value_t = 1)]
    count: u32,
    /// The most to put into one slot [default: the game's; if that is not known, 1 for equipment, else 100]
    #[arg(long, value_name = "N")]
    stack: Option<NonZeroU32>,
    /// That of a new one, and 0 if it does not wear [default: the game's, or that of a stored stack]
    #[arg(long, value_name = "N")]
    durability: Option<u32>,
    /// Give it although the server's items do not include it, as for a mod that is loaded from another folder
    #[arg(long)]
    unlisted: bool,
    #[command(flatten)]
    delivery: DeliveryOptions,
}

impl PlayerCommand for Give {
    fn open_mode(&self) -> OpenMode {
        self.delivery.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let player = context.player(&self.player).await?;
        let request = GiveRequest {
            item: self.item.clone(),
            count: self.count,
            stack: self.stack,
            durability: self.durability,
            unlisted: self.unlisted,
        };
        let give = async |delivery: &Delivery| context.operator.changes().give(player, &request, delivery).await;
        context.report(&context.guarded(IS_OFFLINE, self.delivery.to_delivery(), give).await?)
    }
}

/// Take items away from a player, from every container and bag
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold take Ada Ore_Iron 200")]
pub struct Take {
    /// A name or a UUID
    player: String,
    /// The item's id, or its name
    item: String,
    /// How many [default: all]
    count: Option<NonZeroU32>,
    #[command(flatten)]
    delivery: DeliveryOptions,
}

impl PlayerCommand for Take {
    fn open_mode(&self) -> OpenMode {
        self.delivery.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let player = context.player(&self.player).await?;
        let item = context.item(&self.item).await?;
        let take = async |how: &Delivery| context.operator.changes().take(player, &item, self.count, how).await;
        context.report(&context.guarded(IS_OFFLINE, self.delivery.to_delivery(), take).await?)
    }
}
