//! Where a player keeps items. Containers are found by their shape, so that a later game's or a mod's count too.

use std::fmt;

use serde::{Deserialize, Serialize};
use wayhold_document::{Document, Value, join_path};

use super::paths::{COMPONENTS, full_path, value_at};

/// Which of a player's containers. As text, one that Wayhold has no name for is its path.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[non_exhaustive]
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
    /// The runes that are equipped, from game 0.7 on: two rows of a core rune and its two supports.
    Abilities,
    /// The other runes, from game 0.7 on.
    Runes,
    /// A mod's or a later game's, by its path below `Components`.
    Other(String),
}

impl ContainerKind {
    /// The six that every build of the game has, in one [`Layout`] or the other.
    pub const ALL: [Self; 6] = [Self::Hotbar, Self::Storage, Self::Armor, Self::Utility, Self::Backpack, Self::Tool];

    const NAMED: [Self; 8] = {
        use ContainerKind::*;
        [Hotbar, Storage, Armor, Utility, Backpack, Tool, Abilities, Runes]
    };

    /// The container's path below `Components`.
    pub fn path(&self, layout: Layout) -> &str {
        let (nested, split) = match self {
            Self::Hotbar => ("Player.Inventory.HotBar", "HotbarInventory.Inventory"),
            Self::Storage => ("Player.Inventory.Storage", "StorageInventory.Inventory"),
            Self::Armor => ("Player.Inventory.Armor", "ArmorInventory.Inventory"),
            Self::Utility => ("Player.Inventory.Utility", "UtilityInventory.Inventory"),
            Self::Backpack => ("Player.Inventory.Backpack", "BackpackInventory.Inventory"),
            Self::Tool => ("Player.Inventory.Tool", "ToolInventory.Inventory"),
            Self::Abilities => return "AbilitySlotsInventory.Inventory",
            Self::Runes => return "RuneBagInventory.Inventory",
            Self::Other(path) => return path,
        };
        if layout == Layout::Nested { nested } else { split }
    }

    /// The container that counts. Where a file has both, the game replaces the split one with the nested one.
    pub(super) fn find<'a>(&self, player: &'a Document) -> Option<Container<'a>> {
        for layout in [Layout::Nested, Layout::Split] {
            let path = self.path(layout);
            if let Some(document) = value_at(player, path).and_then(Value::as_document) {
                return Some(Container { kind: self.clone(), path: path.to_owned(), document });
            }
        }
        None
    }

    fn name(&self) -> &str {
        match self {
            Self::Hotbar => "hotbar",
            Self::Storage => "storage",
            Self::Armor => "armor",
            Self::Utility => "utility",
            Self::Backpack => "backpack",
            Self::Tool => "tool",
            Self::Abilities => "abilities",
            Self::Runes => "runes",
            Self::Other(path) => path,
        }
    }
}

impl fmt::Display for ContainerKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl From<String> for ContainerKind {
    fn from(text: String) -> Self {
        Self::NAMED.into_iter().find(|kind| kind.name() == text).unwrap_or(Self::Other(text))
    }
}

impl From<ContainerKind> for String {
    fn from(kind: ContainerKind) -> Self {
        kind.to_string()
    }
}

/// Where a file keeps the game's first six containers.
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
        let container = ContainerKind::ALL.iter().find_map(|kind| kind.find(player))?;
        Some(if container.path == container.kind.path(Self::Nested) { Self::Nested } else { Self::Split })
    }
}

/// One of a player's containers. A bag is none: it is an item in one.
#[derive(Debug, Clone)]
pub struct Container<'a> {
    /// Which one.
    pub kind: ContainerKind,
    /// Dotted, below `Components`.
    pub path: String,
    /// Its `Items` are the stacks, keyed by slot or in a list.
    pub document: &'a Document,
}

impl<'a> Container<'a> {
    /// Its slots, empty ones included. A list that names no capacity has one for each element.
    pub fn capacity(&self) -> i64 {
        match (self.document.get("Capacity"), self.document.get("Items").and_then(Value::as_array)) {
            (None, Some(list)) => list.len() as i64,
            (capacity, _) => slot_count(capacity),
        }
    }

    /// The occupied slots.
    pub(super) fn slots(&self) -> Vec<(i64, &'a Document)> {
        self.document.get("Items").map(slots_of).unwrap_or_default()
    }

    /// The path of a slot, from the top of the player's document.
    pub(super) fn slot_path(&self, slot: i64) -> String {
        format!("{COMPONENTS}.{}.Items.{slot}", self.path)
    }
}

/// Every container of a player: the game's own in a fixed order, and then the others as the document has them.
///
/// A container is an object with `Items` that are stacks. Saved hotbars are not among them, nor is anything below a key
/// with `Template` or `Preset` in its name: the player does not own what those show.
pub fn containers(player: &Document) -> Vec<Container<'_>> {
    containers_mentioning(player, "Items")
}

/// As [`containers`], but it may leave out one whose text lacks `word`, and does not open that.
pub(super) fn containers_mentioning<'a>(player: &'a Document, word: &str) -> Vec<Container<'a>> {
    let mut found: Vec<_> = ContainerKind::NAMED.iter().filter_map(|kind| kind.find(player)).collect();
    for (name, component) in player.get_document(COMPONENTS).into_iter().flat_map(Document::iter) {
        search("", name, component, word, &mut found);
    }
    found
}

/// The containers in one component that Wayhold has no name for.
pub(super) fn others_in<'a>(name: &str, component: &'a Value) -> Vec<Container<'a>> {
    let mut found = Vec::new();
    search("", name, component, "Items", &mut found);
    found
}

fn search<'a>(parent: &str, key: &str, value: &'a Value, word: &str, found: &mut Vec<Container<'a>>) {
    match value {
        Value::Array(elements) if !is_template(key) => {
            let path = join_path(parent, key);
            for (index, element) in elements.iter().enumerate() {
                search(&path, &index.to_string(), element, word, found);
            }
        }
        Value::Document(document) if document.may_mention(word) && !is_template(key) => {
            let path = join_path(parent, key);
            // A stack outside any container is a record of an item, such as one that was dropped at death.
            if is_named(&path) || is_stack(document) {
                return;
            }
            let is_container = is_container(document);
            if is_container {
                found.push(Container { kind: ContainerKind::Other(path.clone()), path: path.clone(), document });
            }
            for (key, member) in document.iter() {
                if !(is_container && key == "Items") {
                    search(&path, key, member, word, found);
                }
            }
        }
        _ => {}
    }
}

fn is_named(path: &str) -> bool {
    ContainerKind::NAMED.iter().any(|kind| path == kind.path(Layout::Nested) || path == kind.path(Layout::Split))
}

fn is_template(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    ["savedhotbar", "template", "preset"].iter().any(|word| key.contains(word))
}

fn is_stack(document: &Document) -> bool {
    document.get("Id").and_then(Value::as_str).is_some() && document.contains_key("Quantity")
}

/// Mods call all sorts of lists `Items`. One with nothing in it is a container only if it has a capacity.
fn is_container(document: &Document) -> bool {
    let Some(items @ (Value::Document(_) | Value::Array(_))) = document.get("Items") else { return false };
    let slots = slots_of(items);
    if slots.is_empty() { document.contains_key("Capacity") } else { slots.iter().any(|(_, it)| is_stack(it)) }
}

/// The objects in a container's `Items`, by slot.
pub(super) fn slots_of(items: &Value) -> Vec<(i64, &Document)> {
    match items {
        Value::Document(by_slot) => {
            by_slot.iter().filter_map(|(slot, stack)| Some((slot.parse().ok()?, stack.as_document()?))).collect()
        }
        Value::Array(list) => (0..).zip(list.iter()).filter_map(|(slot, it)| Some((slot, it.as_document()?))).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn slot_count(capacity: Option<&Value>) -> i64 {
    capacity.and_then(Value::as_i64).unwrap_or(0).clamp(0, i16::MAX.into())
}

/// The player with every container empty, for comparing all but their items.
pub(crate) fn without_items(player: &Document) -> Document {
    let mut emptied = player.clone();
    for container in containers(player) {
        empty(&mut emptied, &container);
    }
    emptied
}

/// Removes each container that `player` has gained in one layout while keeping it in the other. The game uses only one
/// of the two, and drops what lies in the other.
pub(crate) fn remove_second_copies(player: &mut Document, before: &Document) {
    for kind in ContainerKind::ALL {
        let paths = [Layout::Nested, Layout::Split].map(|layout| kind.path(layout));
        for [kept, gained] in [paths, [paths[1], paths[0]]] {
            let is_kept = value_at(before, kept).is_some() && value_at(player, kept).is_some();
            if is_kept && value_at(before, gained).is_none() {
                player.remove_at(&full_path(gained));
            }
        }
    }
}

pub(super) fn empty(player: &mut Document, container: &Container<'_>) {
    match player.at_mut(&full_path(&format!("{}.Items", container.path))) {
        Some(Value::Document(by_slot)) => *by_slot = Document::new(),
        // In a list with a capacity, the place of a stack is its slot.
        Some(Value::Array(list)) if container.document.contains_key("Capacity") => list.fill(Value::Null),
        Some(Value::Array(list)) => list.as_mut_vec().clear(),
        _ => {}
    }
}

/// Empties the slot at `path` of a player or of a bag.
pub(super) fn clear_slot(holder: &mut Document, path: &str) {
    let Some((container, _slot)) = path.rsplit_once(".Items.") else { return };
    let is_list = holder.at(&format!("{container}.Items")).is_some_and(|items| items.as_array().is_some());
    let is_bag = container.starts_with("Metadata") || container.contains(".Metadata");
    let has_fixed_slots = is_bag || holder.at(&format!("{container}.Capacity")).is_some();
    if is_list && has_fixed_slots {
        // The place of a stack is its slot, so the others must not move up.
        if let Some(slot) = holder.at_mut(path) {
            *slot = Value::Null;
        }
    } else {
        holder.remove_at(path);
    }
}
