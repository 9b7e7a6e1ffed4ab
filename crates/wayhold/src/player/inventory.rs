//! What a player owns: the stacks in all of their containers, and in the bags among those.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wayhold_document::{Document, Value, join_path};

use super::containers::{ContainerKind, Layout, containers, containers_mentioning, slots_of};
use super::item::{Item, stateless_id};

/// How many slots a container has.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ContainerSize {
    /// Which one: `hotbar`, `storage`, `armor`, `utility`, `backpack`, `tool`, `abilities`, `runes`, or its path.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub container: ContainerKind,
    /// Its slots, empty ones included.
    pub capacity: i64,
}

/// An occupied slot.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Stack {
    /// The player's container. For an item inside another, the one that holds the outermost.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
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
    /// From the top of the player's document.
    #[serde(skip)]
    pub(super) path: String,
    #[serde(skip)]
    pub(super) is_in_a_bag: bool,
}

/// The path is left out, since it depends on the layout.
impl PartialEq for Stack {
    fn eq(&self, other: &Self) -> bool {
        self.is_in_slot_of(other) && self.stored == other.stored
    }
}

impl Stack {
    fn detach(&mut self) {
        if let Ok(copy) = Document::parse(self.stored.to_json()) {
            self.stored = copy;
        }
        for inner in &mut self.contents {
            inner.detach();
        }
    }

    fn read(container: &ContainerKind, slot: i64, path: String, stored: &Document) -> Option<Self> {
        let number = |key| stored.get(key).and_then(Value::as_f64).unwrap_or(0.0);
        let mut contents = Vec::new();
        for held in held_by(stored) {
            let inner = Self::read(container, held.slot, format!("{path}.{}", held.path), held.stack);
            contents.extend(inner.map(|inner| Self { is_in_a_bag: true, ..inner }));
        }
        Some(Self {
            container: container.clone(),
            slot,
            id: item_id(stored)?.to_owned(),
            quantity: quantity(stored),
            durability: number("Durability"),
            max_durability: number("MaxDurability"),
            contents,
            stored: stored.clone(),
            path,
            is_in_a_bag: false,
        })
    }

    /// What it is a stack of.
    pub fn item(&self) -> Item {
        Item::of(&self.stored)
    }

    pub(super) fn is_in_slot_of(&self, other: &Self) -> bool {
        self.container == other.container && self.slot == other.slot && self.is_in_a_bag == other.is_in_a_bag
    }
}

/// A stack that is in no container: one that was lost or taken, or is on its way to a player.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LooseStack {
    /// As the game stores it, with its wear, metadata and contents.
    #[serde(with = "crate::game_json::document")]
    pub stack: Document,
    /// The container and slot that it was in. `None` if that was a bag's.
    pub origin: Option<(ContainerKind, i64)>,
    /// The most that is put into one slot.
    pub stack_size: i64,
}

impl LooseStack {
    /// With its state.
    pub fn id(&self) -> &str {
        item_id(&self.stack).unwrap_or_default()
    }

    /// How many it is.
    pub fn quantity(&self) -> i64 {
        quantity(&self.stack)
    }

    /// More or fewer of the same.
    #[must_use]
    pub fn with_quantity(&self, quantity: i64) -> Self {
        Self { stack: self.stack.clone().with("Quantity", quantity), ..self.clone() }
    }

    /// `path` only tells it from other stacks.
    pub(super) fn as_stack(&self, path: String) -> Option<Stack> {
        let (container, slot) = self.origin.clone().unwrap_or((ContainerKind::Storage, -1));
        Stack::read(&container, slot, path, &self.stack)
    }
}

/// Everything in a player's [containers](containers()).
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
        for container in containers(player) {
            let mut slots = container.slots();
            slots.sort_by_key(|(slot, _)| *slot);
            for (slot, stack) in slots {
                inventory.items.extend(Stack::read(&container.kind, slot, container.slot_path(slot), stack));
            }
            inventory.containers.push(ContainerSize { capacity: container.capacity(), container: container.kind });
        }
        inventory
    }

    /// The same, without a hold on the player's text, all of which an inventory otherwise keeps in memory.
    #[must_use]
    pub fn detached(mut self) -> Self {
        for stack in &mut self.items {
            stack.detach();
        }
        self
    }

    /// With these stacks too, as if they had arrived.
    #[must_use]
    pub fn with(mut self, stacks: &[LooseStack]) -> Self {
        for stack in stacks {
            self.items.extend(stack.as_stack(format!("loose.{}", self.items.len())));
        }
        self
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

    /// How many the player owns by each [id without its state](stateless_id), wherever they keep them.
    pub fn totals(&self) -> BTreeMap<&str, i64> {
        let mut totals = BTreeMap::new();
        for stack in self.all_stacks() {
            *totals.entry(stateless_id(&stack.id)).or_default() += stack.quantity;
        }
        totals
    }

    /// As [`totals`](Self::totals), but items of one id count apart where their metadata differs.
    pub fn totals_by_item(&self) -> BTreeMap<Item, i64> {
        let mut totals = BTreeMap::new();
        for stack in self.all_stacks() {
            *totals.entry(stack.item()).or_default() += stack.quantity;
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
    for container in containers_mentioning(player, word) {
        if !container.document.may_mention(word) {
            continue;
        }
        for (_, stack) in container.slots() {
            if stack.may_mention(word) {
                descend(stack, visit);
            }
        }
    }
}

fn item_id(stack: &Document) -> Option<&str> {
    stack.get("Id")?.as_str()
}

/// Kept within the game's 32 bits, so that no sum of them overflows.
pub(super) fn quantity(stack: &Document) -> i64 {
    stack.get("Quantity").and_then(Value::as_i64).unwrap_or(1).clamp(0, i32::MAX.into())
}

/// A stack directly inside another.
pub(super) struct Held<'a> {
    /// From the holder.
    path: String,
    slot: i64,
    stack: &'a Document,
}

/// `Metadata` is any document, so a bag's container is whatever has `Items`: keyed by slot, or a list.
pub(super) fn held_by(stack: &Document) -> Vec<Held<'_>> {
    fn search<'a>(path: &str, value: &'a Value, found: &mut Vec<Held<'a>>) {
        match value {
            Value::Document(members) => {
                for (key, member) in members.iter() {
                    let path = join_path(path, key);
                    if key != "Items" {
                        search(&path, member, found);
                        continue;
                    }
                    for (slot, stack) in slots_of(member) {
                        if item_id(stack).is_some() {
                            found.push(Held { path: format!("{path}.{slot}"), slot, stack });
                        }
                    }
                }
            }
            Value::Array(elements) => {
                for (index, element) in elements.iter().enumerate() {
                    search(&format!("{path}.{index}"), element, found);
                }
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    if let Some(metadata) = stack.get("Metadata") {
        search("Metadata", metadata, &mut found);
    }
    found
}
