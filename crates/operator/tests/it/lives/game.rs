//! A small game that loots, spends, moves, wears and renames items, and counts them without Wayhold's help.

use std::collections::BTreeMap;

use fastrand::Rng;
use wayhold_document::{Document, Value};

/// An id without its state, and what the metadata calls it.
pub type Item = (String, String);
pub type Counts = BTreeMap<Item, i64>;

pub const IDS: [&str; 7] = ["Ore", "Gem", "Pick", "Bucket", "Crate", "Bag", "Rune"];

const NESTED: [&str; 2] = ["Components.Player.Inventory.HotBar", "Components.Player.Inventory.Storage"];
const SPLIT: [&str; 2] = ["Components.HotbarInventory.Inventory", "Components.StorageInventory.Inventory"];
/// A player gets each of these when something is first put there.
const LATER: [&str; 3] =
    ["Components.AbilitySlotsInventory.Inventory", "Components.RuneBagInventory.Inventory", "Components.Mod_Bank.Safe"];
/// Few, so that things often have to wait.
const SLOTS: usize = 3;
const BAG_SLOTS: &str = "Metadata.Container.Items";

pub fn new_player(rng: &mut Rng) -> Document {
    let mut player = Document::new();
    for path in if rng.bool() { NESTED } else { SPLIT } {
        player.set_at(path, container()).unwrap();
    }
    let preset = container().with("Items", Document::new().with("0", stack("Ore", 9)));
    player.set_at("Components.Player.HotbarManager.SavedHotbars", vec![Value::from(preset)]).unwrap();
    for _ in 0..rng.usize(2..8) {
        loot(&mut player, rng);
    }
    player
}

/// What happens between two saves.
pub fn play(player: &mut Document, rng: &mut Rng) {
    for _ in 0..rng.usize(1..5) {
        match rng.u8(..16) {
            0..4 => loot(player, rng),
            4..8 => spend(player, rng),
            8..12 => move_a_stack(player, rng),
            12..15 => use_an_item(player, rng),
            _ => update_the_game(player),
        }
    }
    walk(player);
}

pub fn walk(player: &mut Document) {
    let steps = player.at("Components.Mod_Walk.Steps").and_then(Value::as_i64).unwrap_or(0);
    player.set_at("Components.Mod_Walk.Steps", steps + 1).unwrap();
}

pub fn count(player: &Document) -> Counts {
    let mut counts = Counts::new();
    for path in NESTED.iter().chain(&SPLIT).chain(&LATER) {
        let slots = player.at(path).and_then(|container| container.get("Items")?.as_document());
        for (_, stack) in slots.into_iter().flat_map(Document::iter) {
            count_stack(stack.as_document().unwrap(), &mut counts);
        }
    }
    counts
}

/// Of two copies of a container, the real game would drop one with all that is in it.
pub fn has_a_container_twice(player: &Document) -> bool {
    NESTED.iter().zip(SPLIT).any(|(nested, split)| player.at(nested).is_some() && player.at(split).is_some())
}

pub fn count_stack(stack: &Document, counts: &mut Counts) {
    let id = stack.get("Id").and_then(Value::as_str).unwrap();
    let id = IDS.iter().find(|plain| id.contains(*plain)).unwrap();
    let label = stack.at("Metadata.Holds").and_then(Value::as_str).unwrap_or_default();
    *counts.entry((id.to_string(), label.to_owned())).or_default() += quantity(stack);
    for inner in stack.at(BAG_SLOTS).and_then(Value::as_array).unwrap_or_default() {
        if let Some(inner) = inner.as_document() {
            count_stack(inner, counts);
        }
    }
}

fn loot(player: &mut Document, rng: &mut Rng) {
    let id = IDS[rng.usize(..IDS.len())];
    let found = match id {
        "Ore" | "Gem" => stack(id, rng.i64(1..=100)),
        "Pick" => stack(id, 1).with("Durability", f64::from(rng.u8(1..100))).with("MaxDurability", 100.0),
        _ => stack(id, 1),
    };
    if let Some(slot) = free_slot(player, id != "Bag", rng) {
        player.set_at(&slot, found).unwrap();
    }
}

fn spend(player: &mut Document, rng: &mut Rng) {
    let Some((slot, stack)) = some_stack(player, rng) else { return };
    match quantity(&stack) - rng.i64(1..80) {
        ..=0 => empty(player, &slot),
        left => _ = player.set_at(&format!("{slot}.Quantity"), left).unwrap(),
    }
}

fn move_a_stack(player: &mut Document, rng: &mut Rng) {
    let Some((from, stack)) = some_stack(player, rng) else { return };
    if let Some(to) = free_slot(player, !is_bag(&stack), rng) {
        empty(player, &from);
        player.set_at(&to, stack).unwrap();
    }
}

fn use_an_item(player: &mut Document, rng: &mut Rng) {
    let Some((slot, mut stack)) = some_stack(player, rng) else { return };
    match stack.get("Id").and_then(Value::as_str).unwrap() {
        "Pick" => _ = stack.insert("Durability", stack.get("Durability").and_then(Value::as_f64).unwrap() * 0.8),
        "Bucket" => _ = stack.insert("Id", "*Bucket_State_Filled_Water"),
        "*Bucket_State_Filled_Water" => _ = stack.insert("Id", "Bucket"),
        "Crate" if stack.contains_key("Metadata") => _ = stack.remove("Metadata"),
        "Crate" => _ = stack.insert("Metadata", Document::new().with("Holds", ["Goat", "Hen"][rng.usize(..2)])),
        "Bag" if !stack.contains_key("Metadata") => {
            let opened = Document::new().with("Capacity", 2).with("Items", vec![Value::Null; 2]);
            stack.insert("Metadata", Document::new().with("Container", opened));
        }
        _ => {}
    }
    player.set_at(&slot, stack).unwrap();
}

fn update_the_game(player: &mut Document) {
    for (nested, split) in NESTED.into_iter().zip(SPLIT) {
        if let Some(container) = player.remove_at(nested) {
            player.set_at(split, container).unwrap();
        }
    }
}

/// The path of every slot, those in bags included.
fn slots(player: &Document) -> Vec<String> {
    let containers = NESTED.iter().chain(&SPLIT).chain(&LATER).filter(|path| player.at(path).is_some());
    let mut slots = Vec::new();
    for container in containers {
        for slot in 0..SLOTS {
            let path = format!("{container}.Items.{slot}");
            let in_bag = player.at(&path).and_then(|stack| stack.at(BAG_SLOTS)?.as_array()).map_or(0, <[_]>::len);
            slots.extend((0..in_bag).map(|inner| format!("{path}.{BAG_SLOTS}.{inner}")));
            slots.push(path);
        }
    }
    slots
}

fn some_stack(player: &Document, rng: &mut Rng) -> Option<(String, Document)> {
    let with_stack = |slot: String| Some((slot.clone(), player.at(&slot)?.as_document()?.clone()));
    let stacks: Vec<_> = slots(player).into_iter().filter_map(with_stack).collect();
    rng.choice(stacks)
}

fn free_slot(player: &mut Document, may_be_in_a_bag: bool, rng: &mut Rng) -> Option<String> {
    let later = LATER[rng.usize(..LATER.len())];
    if rng.u8(..3) == 0 && player.at(later).is_none() {
        player.set_at(later, container()).unwrap();
    }
    let mut free = slots(player);
    free.retain(|slot| player.at(slot).is_none_or(Value::is_null) && (may_be_in_a_bag || !slot.contains(BAG_SLOTS)));
    rng.choice(free)
}

fn empty(player: &mut Document, slot: &str) {
    if slot.contains(BAG_SLOTS) {
        player.set_at(slot, Value::Null).unwrap();
    } else {
        player.remove_at(slot);
    }
}

fn container() -> Document {
    Document::new().with("Id", "Simple").with("Capacity", SLOTS as i64).with("Items", Document::new())
}

fn stack(id: &str, quantity: i64) -> Document {
    let stack = Document::new().with("Id", id).with("Quantity", quantity);
    stack.with("Durability", 0.0).with("MaxDurability", 0.0).with("OverrideDroppedItemAnimation", false)
}

fn is_bag(stack: &Document) -> bool {
    stack.get("Id").and_then(Value::as_str) == Some("Bag")
}

fn quantity(stack: &Document) -> i64 {
    stack.get("Quantity").and_then(Value::as_i64).unwrap()
}
