//! What a player owns, in either of the game's two layouts.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use wayhold_document::{Document, Value, join_path};

use super::paths::value_at;

/// One of a player's six containers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum ContainerKind {
    /// The nine slots at hand.
    Hotbar,
    /// The main grid.
    Storage,
    /// What is worn.
    Armor,
    /// The off hand.
    Utility,
    /// Has no slots until it is crafted.
    Backpack,
    /// The editor's tools.
    Tool,
}

impl ContainerKind {
    /// All six.
    pub const ALL: [Self; 6] = [Self::Hotbar, Self::Storage, Self::Armor, Self::Utility, Self::Backpack, Self::Tool];

    /// The container's path below `Components`.
    pub fn path(self, layout: Layout) -> &'static str {
        let (nested, split) = match self {
            Self::Hotbar => ("Player.Inventory.HotBar", "HotbarInventory.Inventory"),
            Self::Storage => ("Player.Inventory.Storage", "StorageInventory.Inventory"),
            Self::Armor => ("Player.Inventory.Armor", "ArmorInventory.Inventory"),
            Self::Utility => ("Player.Inventory.Utility", "UtilityInventory.Inventory"),
            Self::Backpack => ("Player.Inventory.Backpack", "BackpackInventory.Inventory"),
            Self::Tool => ("Player.Inventory.Tool", "ToolInventory.Inventory"),
        };
        if layout == Layout::Nested { nested } else { split }
    }

    /// The container that counts. Where a file has both, the game replaces the split one with the nested one.
    pub(super) fn find(self, player: &Document) -> Option<(Layout, &Document)> {
        let found = |layout| Some((layout, value_at(player, self.path(layout))?.as_document()?));
        found(Layout::Nested).or_else(|| found(Layout::Split))
    }
}

impl fmt::Display for ContainerKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Where a file keeps its containers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Layout {
    /// Inside `Player.Inventory`, as builds up to March 2026 save them.
    Nested,
    /// Each a component of its own, as later builds do.
    Split,
}

impl Layout {
    /// `None` for a player who has no containers yet.
    pub fn of(player: &Document) -> Option<Self> {
        ContainerKind::ALL.iter().find_map(|kind| Some(kind.find(player)?.0))
    }
}

/// How many slots a container has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ContainerSize {
    /// Which one.
    pub container: ContainerKind,
    /// Its slots, empty ones included.
    pub capacity: i64,
}

/// An occupied slot.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Stack {
    /// The player's container. For an item inside another, the one that holds the outermost.
    pub container: ContainerKind,
    /// Counted from 0, in the container or the item that holds it.
    pub slot: i64,
    /// Such as `Tool_Pickaxe_Iron`.
    pub id: String,
    /// At least 1 in a file that the game accepts.
    pub quantity: i64,
    /// What is left of `max_durability`.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<f64>))]
    pub durability: f64,
    /// 0 for things that do not wear.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<f64>))]
    pub max_durability: f64,
    /// What it holds, if it is a bag or the like.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "openapi", schema(no_recursion))]
    pub contents: Vec<Stack>,
    #[serde(skip)]
    pub(super) stored: Document,
}

impl Stack {
    fn read(container: ContainerKind, slot: &str, stored: &Document) -> Option<Self> {
        let number = |key| stored.get(key).and_then(Value::as_f64).unwrap_or(0.0);
        let inner = held_by(stored);
        Some(Self {
            container,
            slot: slot.parse().ok()?,
            id: item_id(stored)?.to_owned(),
            quantity: quantity(stored),
            durability: number("Durability"),
            max_durability: number("MaxDurability"),
            contents: inner.iter().filter_map(|held| Self::read(container, &held.slot, held.stack)).collect(),
            stored: stored.clone(),
        })
    }
}

/// Everything in a player's six containers. Creative mode's saved hotbars are presets, not possessions.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Inventory {
    /// `None` for a player who has no containers yet.
    #[serde(rename = "inventory_layout")]
    pub layout: Option<Layout>,
    /// The containers that are present.
    pub containers: Vec<ContainerSize>,
    /// By container, then by slot.
    pub items: Vec<Stack>,
}

impl Inventory {
    /// Reads it from a player's document, passing over what is no stack.
    pub fn of(player: &Document) -> Self {
        let mut inventory = Self { layout: Layout::of(player), ..Self::default() };
        for kind in ContainerKind::ALL {
            let Some((_, container)) = kind.find(player) else { continue };
            inventory.containers.push(ContainerSize { container: kind, capacity: capacity(container) });
            inventory.items.extend(slots(container).filter_map(|(slot, stack)| Stack::read(kind, slot, stack)));
        }
        inventory.items.sort_by_key(|stack| (stack.container, stack.slot));
        inventory
    }

    /// Every stack, those inside other items included. A holder comes before what it holds.
    pub fn all_stacks(&self) -> Vec<&Stack> {
        let mut all: Vec<_> = self.items.iter().collect();
        let mut next = 0;
        while let Some(&stack) = all.get(next) {
            all.extend(&stack.contents);
            next += 1;
        }
        all
    }

    /// How many of each item the player owns, wherever they keep it.
    pub fn totals(&self) -> BTreeMap<&str, i64> {
        let mut totals = BTreeMap::new();
        for stack in self.all_stacks() {
            *totals.entry(stack.id.as_str()).or_default() += stack.quantity;
        }
        totals
    }
}

/// Calls `visit` with the stacks, inner ones included, whose id may contain `word`. Sweeps run this on everybody, so
/// the rest stay unopened.
pub(super) fn for_each_stack(player: &Document, word: &str, visit: &mut impl FnMut(&str, &Document)) {
    fn descend(stack: &Document, visit: &mut impl FnMut(&str, &Document)) {
        let Some(id) = item_id(stack) else { return };
        visit(id, stack);
        for held in held_by(stack) {
            descend(held.stack, visit);
        }
    }
    if !player.may_mention(word) {
        return;
    }
    for kind in ContainerKind::ALL {
        let Some((_, container)) = kind.find(player) else { continue };
        if !container.may_mention(word) {
            continue;
        }
        for (_, stack) in slots(container) {
            if stack.may_mention(word) {
                descend(stack, visit);
            }
        }
    }
}

pub(super) fn capacity(container: &Document) -> i64 {
    slot_count(container.get("Capacity"))
}

pub(super) fn slot_count(capacity: Option<&Value>) -> i64 {
    capacity.and_then(Value::as_i64).unwrap_or(0).clamp(0, i16::MAX.into())
}

pub(super) fn slots(container: &Document) -> impl Iterator<Item = (&str, &Document)> {
    let items = container.get_document("Items").into_iter().flat_map(Document::iter);
    items.filter_map(|(slot, stack)| Some((slot, stack.as_document()?)))
}

pub(super) fn item_id(stack: &Document) -> Option<&str> {
    stack.get("Id")?.as_str()
}

/// Kept within the game's 32 bits, so that no sum of them overflows.
pub(super) fn quantity(stack: &Document) -> i64 {
    stack.get("Quantity").and_then(Value::as_i64).unwrap_or(1).clamp(0, i32::MAX.into())
}

/// A stack directly inside another.
pub(super) struct Held<'a> {
    /// The path, from the holder, of the `Items` that it is in.
    pub items: String,
    pub slot: String,
    pub stack: &'a Document,
}

/// `Metadata` is any document, so a container is whatever has `Items`: keyed by slot, or a list.
pub(super) fn held_by(stack: &Document) -> Vec<Held<'_>> {
    fn search<'a>(path: &str, value: &'a Value, is_items: bool, found: &mut Vec<Held<'a>>) {
        let children: Vec<(String, &Value)> = match value {
            Value::Document(members) => members.iter().map(|(key, child)| (key.to_owned(), child)).collect(),
            Value::Array(elements) => elements.iter().enumerate().map(|(at, child)| (at.to_string(), child)).collect(),
            _ => return,
        };
        for (key, child) in children {
            if is_items
                && let Some(stack) = child.as_document()
                && item_id(stack).is_some()
            {
                found.push(Held { items: path.to_owned(), slot: key, stack });
            } else {
                search(&join_path(path, &key), child, key == "Items", found);
            }
        }
    }
    let mut found = Vec::new();
    if let Some(metadata) = stack.get("Metadata") {
        search("Metadata", metadata, false, &mut found);
    }
    found
}
