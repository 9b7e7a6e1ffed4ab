//! What changed between two states of a player, in the game's terms.

use std::fmt;

use serde::{Deserialize, Serialize};
use wayhold_document::{Document, Value};

use super::inventory::Inventory;
use super::loss::Loss;
use super::paths::below_components;
use super::summary::{PlayerSummary, StoredPlace, server_of};

/// Differences are stored with an outcome, so the plain values among them are bounded. The rest are counted.
const MAX_VALUES: usize = 500;
/// A longer value is described in a few words.
const MAX_VALUE_BYTES: usize = 2048;

/// How the event starts that the player has as many of an item as before, with other metadata.
const CHANGED: &str = "changed ";

/// What changed. `Display` gives one line: "lost 64 Ingredient_Bar_Iron, moved from default (…) to hub (…)".
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Differences {
    /// Losses, then gains. An item that only changed its slot or state, or went into a bag, is neither.
    pub items: Vec<ItemChange>,
    /// Present if the world or the position changed.
    pub moved: Option<Moved>,
    /// Changes of server, name, health, game mode, life and an item's metadata, each as a phrase.
    pub events: Vec<String>,
    /// Each value that differs, those behind the above included, up to 500.
    pub values: Vec<ValueChange>,
    /// How many more values differ.
    pub more_values: usize,
}

/// How many of one item a player had, and has.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ItemChange {
    /// The item, without its state.
    pub id: String,
    /// The total before.
    pub before: i64,
    /// The total after.
    pub after: i64,
}

/// A change of place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Moved {
    /// Where the player was.
    pub from: StoredPlace,
    /// Where they are.
    pub to: StoredPlace,
}

/// One value that differs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ValueChange {
    /// Dotted, below `Components`.
    pub path: String,
    /// `None` if it was added.
    #[cfg_attr(feature = "openapi", schema(value_type = serde_json::Value))]
    pub before: Option<Value>,
    /// `None` if it was taken out.
    #[cfg_attr(feature = "openapi", schema(value_type = serde_json::Value))]
    pub after: Option<Value>,
}

impl Differences {
    /// Compares two states of a player. An empty document stands for one who is not there.
    pub fn between(before: &Document, after: &Document) -> Self {
        let had = Inventory::of(before);
        let has = Inventory::of(after);
        let mut differences = Self { items: ItemChange::between(&had, &has), ..Self::default() };
        // A player who appears or goes has neither moved nor changed their name.
        if !before.is_empty() && !after.is_empty() {
            let was = PlayerSummary::of(before);
            let is = PlayerSummary::of(after);
            differences.events = events(&was, &is);
            if let (Some(left), Some(entered)) = (server_of(before), server_of(after))
                && left != entered
            {
                differences.events.insert(0, format!("went from the server {left} to {entered}"));
            }
            if was.place != is.place {
                differences.moved = Some(Moved { from: was.place, to: is.place });
            }
        }
        differences.events.extend(changed_items(&had, &has));
        let values = before.differences(after);
        differences.more_values = values.len().saturating_sub(MAX_VALUES);
        for value in values.into_iter().take(MAX_VALUES) {
            differences.values.push(ValueChange {
                path: below_components(&value.path).to_owned(),
                before: value.before.map(shortened),
                after: value.after.map(shortened),
            });
        }
        differences
    }

    /// Only a change of place, as a live teleport reports it.
    pub fn of_move(from: StoredPlace, to: StoredPlace) -> Self {
        Self { moved: Some(Moved { from, to }), ..Self::default() }
    }

    /// The items of which the player has as many as before, with other metadata, such as "1 Tool_Capture_Crate".
    pub fn changed_items(&self) -> impl Iterator<Item = &str> {
        self.events.iter().filter_map(|event| event.strip_prefix(CHANGED))
    }

    /// Whether the two states are equal.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.moved.is_none()
    }

    /// A phrase for each loss, gain, move and event. Plain values are not among them.
    pub fn phrases(&self) -> Vec<String> {
        self.items.iter().map(ItemChange::to_string).chain(self.phrases_but_items()).collect()
    }

    /// As `Display`, but many losses or gains are summed up: "lost 186 items (70 Wood_Beech_Trunk and 19 other kinds)".
    pub fn in_brief(&self) -> String {
        const MOST_NAMED: usize = 2;
        let mut phrases = Vec::new();
        for changes in self.items.chunk_by(|a, b| a.verb() == b.verb()) {
            if changes.len() > MOST_NAMED
                && let Some(largest) = changes.iter().max_by_key(|change| change.size())
            {
                let total: u64 = changes.iter().map(ItemChange::size).sum();
                let others = changes.len() - 1;
                let named = format!("{} {}", largest.size(), largest.id);
                phrases.push(format!("{} {total} items ({named} and {others} other kinds)", largest.verb()));
            } else {
                phrases.extend(changes.iter().map(ItemChange::to_string));
            }
        }
        phrases.extend(self.phrases_but_items());
        if phrases.is_empty() { self.to_string() } else { phrases.join(", ") }
    }

    fn phrases_but_items(&self) -> impl Iterator<Item = String> {
        let moved = self.moved.iter().map(|Moved { from, to }| format!("moved from {from} to {to}"));
        moved.chain(self.events.iter().cloned())
    }
}

impl ItemChange {
    /// Losses, then gains, each by item.
    pub fn between(before: &Inventory, after: &Inventory) -> Vec<Self> {
        let had = before.totals();
        let has = after.totals();
        let mut changes = Vec::new();
        for &id in had.keys().chain(has.keys().filter(|id| !had.contains_key(*id))) {
            let before = had.get(id).copied().unwrap_or(0);
            let after = has.get(id).copied().unwrap_or(0);
            if before != after {
                changes.push(Self { id: id.to_owned(), before, after });
            }
        }
        changes.sort_by(|a, b| (a.after > a.before, &a.id).cmp(&(b.after > b.before, &b.id)));
        changes
    }

    fn verb(&self) -> &'static str {
        if self.after < self.before { "lost" } else { "gained" }
    }

    fn size(&self) -> u64 {
        self.after.abs_diff(self.before)
    }
}

fn changed_items(had: &Inventory, has: &Inventory) -> Vec<String> {
    // Most players have no item with metadata, and a walk through history need not pair their stacks.
    if had.items.iter().chain(&has.items).all(|stack| !stack.stored.contains_key("Metadata")) {
        return Vec::new();
    }
    let loss = Loss::between(had, has);
    loss.changed().iter().map(|(id, count)| format!("{CHANGED}{count} {id}")).collect()
}

fn shortened(value: Value) -> Value {
    if value.to_string().len() > MAX_VALUE_BYTES { value.describe().into() } else { value }
}

fn events(was: &PlayerSummary, is: &PlayerSummary) -> Vec<String> {
    // Health is compared as it is shown, so that a change too small to see is no event.
    let health = |summary: &PlayerSummary| summary.health.map(|health| format!("{health:.1}"));
    let mut events = Vec::new();
    for (what, before, after) in [
        ("name", &was.name, &is.name),
        ("health", &health(was), &health(is)),
        ("game mode", &was.game_mode, &is.game_mode),
    ] {
        let before = before.as_deref().unwrap_or("none");
        let after = after.as_deref().unwrap_or("none");
        if before != after {
            events.push(format!("{what} went from {before} to {after}"));
        }
    }
    if was.dead != is.dead {
        events.push(if is.dead { "died" } else { "came back to life" }.to_owned());
    }
    events
}

impl fmt::Display for Differences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.phrases(), self.values.as_slice()) {
            (phrases, _) if !phrases.is_empty() => f.write_str(&phrases.join(", ")),
            (_, []) => f.write_str("nothing changed"),
            (_, [only]) => only.fmt(f),
            (_, [first, second]) => write!(f, "{} and {} changed", first.path, second.path),
            (_, [first, others @ ..]) => {
                write!(f, "{} and {} other values changed", first.path, others.len() + self.more_values)
            }
        }
    }
}

impl fmt::Display for ItemChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.verb(), self.size(), self.id)
    }
}

impl fmt::Display for ValueChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [before, after] =
            [&self.before, &self.after].map(|it| it.as_ref().map_or("nothing".into(), Value::describe));
        write!(f, "{}: {before} -> {after}", self.path)
    }
}
