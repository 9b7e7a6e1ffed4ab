//! New items for a player.

use serde::{Deserialize, Serialize};
use wayhold_document::{Document, Value};

use super::inventory::{for_each_stack, quantity};
use super::slots::{TAKE_ANYTHING, spread, with_containers};

/// What the game lets a slot hold of an item that is no equipment and names no limit of its own.
pub const USUAL_STACK_SIZE: u32 = 100;

/// What is known of an item. It comes from a server's table of items, or from stacks that players own.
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
        let capacity = containers.map(|container| container.capacity()).sum();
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
        let left = spread(&mut player, &TAKE_ANYTHING, &stack, (*stack_size).into());
        if left == 0 { Ok(player) } else { Err(NoRoom::Full) }
    }
}
