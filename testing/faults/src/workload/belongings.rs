//! What a player of the workload owns: a stack of gems in the hotbar, and a list of all that they have done.

use anyhow::Context;
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use wayhold::player::{Gift, ItemKind};
use wayhold::{Document, Holder, Storage, UniverseBuilder, Value};
use wayhold_testbed::sample;

/// Enough that nobody runs out.
pub const STARTING_GEMS: i64 = 100_000;

const HOTBAR: &str = "HotbarInventory";
const DEEDS: &str = "Deeds";
const GEMS: &str = "Inventory.Items.0.Quantity";

#[derive(Clone, Serialize, Deserialize)]
struct Hotbar(Document);

/// Numbers apart by spaces. A trade's is negative for the player who paid.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Deeds {
    notes: String,
    trades: String,
}

/// What a stored player has.
#[derive(Debug, Clone, PartialEq)]
pub struct Belongings {
    /// How many gems.
    pub gems: i64,
    /// The deeds that were theirs alone.
    pub notes: Vec<i64>,
    /// Their trades, negative where they paid.
    pub trades: Vec<i64>,
}

impl Belongings {
    /// Reads them as the player was last saved.
    pub async fn stored(storage: &Storage, player: wayhold::Uuid) -> anyhow::Result<Self> {
        let document = storage.load(player).await?.with_context(|| format!("player {player} is gone"))?.document;
        let numbers = |list: &str| {
            let text = document.at(&format!("Components.{DEEDS}.{list}")).and_then(Value::as_str);
            text.unwrap_or_default().split_whitespace().map(str::parse).collect::<Result<_, _>>()
        };
        let gems = document.at(&format!("Components.{HOTBAR}.{GEMS}")).and_then(Value::as_i64);
        Ok(Self { gems: gems.context("the gems are gone")?, notes: numbers("Notes")?, trades: numbers("Trades")? })
    }
}

/// How many gems a player gets from a trade, by its signed number.
pub fn gems_traded(trade: i64) -> i64 {
    trade.signum() * (1 + trade.abs() % 5)
}

/// Stores `count` players who have never played, each about `bytes` long.
pub async fn store_players(storage: &Storage, count: u64, bytes: usize) -> anyhow::Result<()> {
    let player = |index| async move {
        let mut player = sample::sized_player(index, bytes);
        player.remove_at("Components.Transform");
        // A nested inventory would count in place of the hotbar, and take the gifts.
        if let Some(inventory) = player.remove_at("Components.Player.Inventory") {
            player.set_at("Components.Luggage", inventory)?;
        }
        player.set_at(&format!("Components.{HOTBAR}.Inventory.Capacity"), 1)?;
        anyhow::Ok(storage.save(sample::uuid(index), gift(STARTING_GEMS as u32).give_to(&player)?).await?)
    };
    try_join_all((0..count).map(player)).await.map(drop)
}

pub(super) fn gift(count: u32) -> Gift {
    Gift { item: ItemKind { id: "Gem".into(), max_durability: 0.0, stack_size: i32::MAX as u32 }, count }
}

pub(super) fn register(builder: UniverseBuilder) -> UniverseBuilder {
    builder.component::<Hotbar>(HOTBAR).component::<Deeds>(DEEDS)
}

pub(super) fn note(player: &mut Holder, number: i64) {
    player.ensure_and_get_component::<Deeds>().notes += &format!("{number} ");
}

/// One side of a trade.
pub(super) fn trade(player: &mut Holder, signed_number: i64) {
    player.ensure_and_get_component::<Deeds>().trades += &format!("{signed_number} ");
    let Hotbar(hotbar) = player.get_component_mut().expect("every player has a hotbar");
    let gems = hotbar.at(GEMS).and_then(Value::as_i64).expect("every player has gems");
    hotbar.set_at(GEMS, gems + gems_traded(signed_number)).expect("it was just read");
}
