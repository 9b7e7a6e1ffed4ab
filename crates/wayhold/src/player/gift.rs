//! Putting items into a player's containers.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use wayhold_document::{Document, Value};

use super::inventory::{ContainerKind, Layout, capacity, for_each_stack, quantity, slots};
use super::paths::{full_path, value_at};

/// What the game lets a slot hold of an item that is no equipment and names no limit of its own.
pub const USUAL_STACK_SIZE: u32 = 100;

/// Where the game puts what a player picks up, in order.
const TAKE_ANYTHING: [ContainerKind; 3] = [ContainerKind::Hotbar, ContainerKind::Storage, ContainerKind::Backpack];

/// What is known of an item. Wayhold has no item table, so it learns from stacks that players own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ItemKind {
    /// Such as `Tool_Pickaxe_Iron`.
    pub id: String,
    /// 0 for things that do not wear.
    pub max_durability: f64,
    /// The most that is put into one slot.
    pub stack_size: u32,
}

impl ItemKind {
    /// An item of which no stack was seen. It will not wear.
    pub fn unseen(id: &str) -> Self {
        Self::with_durability(id, 0.0)
    }

    /// An item of which nothing else is known. Equipment, and whatever wears, is one to a slot.
    pub fn with_durability(id: &str, max_durability: f64) -> Self {
        let stack_size = if max_durability > 0.0 || Self::is_equipment(id) { 1 } else { USUAL_STACK_SIZE };
        Self { id: id.to_owned(), max_durability, stack_size }
    }

    /// Whether the game's naming makes `id` a tool, a weapon or armour. A `*` in front marks a state of one.
    pub fn is_equipment(id: &str) -> bool {
        let id = id.trim_start_matches('*').to_ascii_lowercase();
        ["tool_", "weapon_", "armor_", "editortool_"].iter().any(|start| id.starts_with(start))
            && !id.starts_with("weapon_arrow")
    }

    /// What this player's stacks of `id`, in any letter case, tell about it.
    pub fn seen_in(player: &Document, id: &str) -> Option<Self> {
        let mut kind: Option<Self> = None;
        let mut largest = 1;
        for_each_stack(player, id, &mut |owned, stack| {
            if owned.eq_ignore_ascii_case(id) {
                let kind = kind.get_or_insert_with(|| Self::unseen(owned));
                // Repairs lower the maximum, so the highest is nearest to a new item's.
                let durability = stack.get("MaxDurability").and_then(Value::as_f64).filter(|max| max.is_finite());
                kind.max_durability = kind.max_durability.max(durability.unwrap_or(0.0));
                largest = largest.max(quantity(stack) as u32);
            }
        });
        let kind = kind?;
        let stack_size = if kind.max_durability > 0.0 { largest } else { kind.stack_size.max(largest) };
        Some(Self { stack_size, ..kind })
    }
}

/// New items for a player.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Gift {
    /// What to give.
    pub item: ItemKind,
    /// How many.
    pub count: u32,
}

/// Why items were not put into an inventory. None of them were.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum NoRoom {
    /// There will be room once the player makes some.
    #[error("the inventory is too full to take it all")]
    Full,
    /// It would not fit an empty inventory either.
    #[error("it needs {needed} slots, and the whole inventory has {capacity}")]
    Never {
        /// Slots.
        needed: i64,
        /// Slots.
        capacity: i64,
    },
}

impl Gift {
    /// The player with the whole gift: stacks of the same are filled up, then free slots are taken.
    pub fn give_to(&self, player: &Document) -> Result<Document, NoRoom> {
        let ItemKind { id, max_durability, stack_size } = &self.item;
        let mut player = with_containers(player);
        let containers = TAKE_ANYTHING.iter().filter_map(|kind| kind.find(&player));
        let capacity = containers.map(|(_, container)| capacity(container)).sum();
        let needed = self.count.div_ceil((*stack_size).max(1)).into();
        if needed > capacity {
            return Err(NoRoom::Never { needed, capacity });
        }
        let stack = Document::new()
            .with("Id", id.as_str())
            .with("Quantity", self.count)
            .with("Durability", *max_durability)
            .with("MaxDurability", *max_durability)
            .with("OverrideDroppedItemAnimation", false);
        add(&mut player, &stack, (*stack_size).max(1).into())?;
        Ok(player)
    }
}

/// A player who has no containers yet gets the game's usual ones, in the layout that every build reads.
pub(super) fn with_containers(player: &Document) -> Document {
    use ContainerKind::{Armor, Backpack, Hotbar, Storage, Tool, Utility};
    let mut player = player.clone();
    if Layout::of(&player).is_some() {
        return player;
    }
    let container = |slots| match slots {
        0 => Document::new().with("Id", "Empty"),
        _ => Document::new().with("Id", "Simple").with("Capacity", slots).with("Items", Document::new()),
    };
    let sizes = [(Storage, 36), (Armor, 4), (Hotbar, 9), (Utility, 4), (Backpack, 0), (Tool, 23)];
    let versions = [("Player.Version", 5.into()), ("Player.Inventory.Version", 4.into())];
    let containers = sizes.map(|(kind, slots)| (kind.path(Layout::Nested), Value::from(container(slots))));
    for (path, value) in versions.into_iter().chain(containers) {
        // Where the way is blocked there is no container, and so no room.
        if value_at(&player, path).is_none_or(Value::is_null) {
            let _ = player.set_at(&full_path(path), value);
        }
    }
    player
}

/// Spreads `stack` over the player's slots. After an error the player holds part of it, and is to be thrown away.
pub(super) fn add(player: &mut Document, stack: &Document, stack_size: i64) -> Result<(), NoRoom> {
    // Two stacks can be merged if they differ in nothing but their quantity.
    let single = |stack: &Document| stack.clone().with("Quantity", 1);
    // Each slot that could take some, with how many it holds now.
    let mut started = Vec::new();
    let mut free = Vec::new();
    for kind in TAKE_ANYTHING {
        let Some((_, container)) = kind.find(player) else { continue };
        let all_slots = 0..capacity(container);
        let mut taken = HashSet::new();
        for (slot, owned) in slots(container) {
            let Ok(slot) = slot.parse() else { continue };
            taken.insert(slot);
            if all_slots.contains(&slot) && single(owned) == single(stack) {
                started.push((kind, slot, quantity(owned)));
            }
        }
        free.extend(all_slots.filter(|slot| !taken.contains(slot)).map(|slot| (kind, slot, 0)));
    }
    let mut left = stack.get("Quantity").and_then(Value::as_i64).unwrap_or(1);
    for (kind, slot, present) in started.into_iter().chain(free) {
        let added = left.min(stack_size - present);
        if added > 0 && put(player, kind, slot, stack.clone().with("Quantity", present + added)) {
            left -= added;
        }
    }
    if left > 0 { Err(NoRoom::Full) } else { Ok(()) }
}

/// Writes `stack` into a slot, if the player has that slot.
pub(super) fn put(player: &mut Document, kind: ContainerKind, slot: i64, stack: Document) -> bool {
    let Some((layout, container)) = kind.find(player) else { return false };
    if !(0..capacity(container)).contains(&slot) {
        return false;
    }
    let path = full_path(kind.path(layout));
    player.set_at(&format!("{path}.Items.{slot}"), stack).is_ok()
}
