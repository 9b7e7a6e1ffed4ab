//! Bringing back all or part of an earlier state.

use std::collections::{BTreeMap, HashSet};
use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use wayhold_document::{Document, DocumentError, Value, join_path};

use super::gift::{self, NoRoom};
use super::inventory::{ContainerKind, Inventory, Layout, Stack, held_by, item_id, quantity};
use super::paths::{below_components, full_path, value_at};

const LOCATION: [&str; 5] = ["Player.PlayerData.World", "Transform", "HeadRotation", "Velocity", "Instance"];

/// What to bring back. As text: `everything`, `inventory`, `lost-items`, `location`, or a path.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Part {
    /// The whole document, byte for byte.
    #[default]
    Everything,
    /// The six containers as they were. What was earned since goes.
    Inventory,
    /// What the player had then and has not now. What was earned since stays.
    LostItems,
    /// The world, position, angles and return point.
    Location,
    /// One value below `Components`. It is taken out if it was not there then.
    Path(String),
}

/// Why a part was not brought back.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RestoreError {
    /// The lost items do not all fit.
    #[error(transparent)]
    NoRoom(#[from] NoRoom),
    /// Most likely a typing mistake.
    #[error("the player has no {0}, neither now nor then")]
    NoSuchPath(String),
    /// The way to the value is now blocked.
    #[error(transparent)]
    Document(#[from] DocumentError),
}

impl Part {
    /// The player of `now`, with this part as it was in `then`.
    pub fn restore(&self, now: &Document, then: &Document) -> Result<Document, RestoreError> {
        let mut player = now.clone();
        match self {
            Self::Everything => player = then.clone(),
            Self::Inventory => restore_inventory(&mut player, then)?,
            Self::LostItems => restore_lost_items(&mut player, then)?,
            Self::Location => {
                for path in LOCATION {
                    copy(&mut player, then, path)?;
                }
            }
            Self::Path(path) if value_at(now, path).or(value_at(then, path)).is_none() => {
                return Err(RestoreError::NoSuchPath(path.clone()));
            }
            Self::Path(path) => copy(&mut player, then, path)?,
        }
        Ok(player)
    }
}

fn copy(player: &mut Document, then: &Document, path: &str) -> Result<(), DocumentError> {
    match value_at(then, path) {
        Some(value) => player.set_at(&full_path(path), value.clone())?,
        None => player.remove_at(&full_path(path)),
    };
    Ok(())
}

/// Keeps the player's present layout, since an older build cannot read the newer one.
fn restore_inventory(player: &mut Document, then: &Document) -> Result<(), DocumentError> {
    match (Layout::of(player), Layout::of(then)) {
        (Some(layout), Some(earlier)) if layout != earlier => {
            for kind in ContainerKind::ALL {
                let Some((_, container)) = kind.find(then) else { continue };
                let layout = kind.find(player).map_or(layout, |(layout, _)| layout);
                player.set_at(&full_path(kind.path(layout)), container.clone())?;
            }
            Ok(())
        }
        _ => {
            // Whole components are copied, so that the active slots come back too.
            for kind in ContainerKind::ALL {
                copy(player, then, kind.path(Layout::Split).trim_end_matches(".Inventory"))?;
            }
            copy(player, then, "Player.Inventory")
        }
    }
}

/// Gives back, of each item, as many as the player has fewer than they had.
///
/// The totals say how many are missing, but not which stacks. So the earlier stacks are gone through from the one that is
/// most likely gone, each giving what is still missing. A stack returns to its old slot if that is free. The others are
/// spread over the inventory afterwards, so that they take no slot that another could have returned to.
fn restore_lost_items(player: &mut Document, then: &Document) -> Result<(), NoRoom> {
    if Layout::of(then).is_some() {
        *player = gift::with_containers(player);
    }
    let before = Inventory::of(then);
    let now = Inventory::of(player);
    let owned = now.totals();
    let mut missing = before.totals();
    for (id, count) in &mut missing {
        *count -= owned.get(id).unwrap_or(&0);
    }

    // Of two pickaxes, the one to give back is the one that is gone, with its wear and its metadata.
    let present = now.all_stacks();
    let resemblance = |stack: &Stack| {
        let same_slot = |other: &&Stack| (other.container, other.slot) == (stack.container, stack.slot);
        let alike = || present.iter().filter(|other| other.id == stack.id);
        let is_still_there = alike().any(|other| other.stored == stack.stored);
        let slot_has_one_like_it = alike().any(same_slot);
        // False sorts first. A bag that held something comes before plain stacks, so that its contents return inside it.
        (is_still_there, slot_has_one_like_it, stack.contents.is_empty())
    };
    let mut stacks: Vec<_> = before.all_stacks().into_iter().enumerate().collect();
    stacks.sort_by_cached_key(|(index, stack)| (resemblance(stack), *index));

    let mut taken: HashSet<_> = now.items.iter().map(|stack| (stack.container, stack.slot)).collect();
    let mut displaced = Vec::new();
    for (index, stack) in stacks {
        let Some(lost) = take_missing(&stack.stored, &mut missing) else { continue };
        // `all_stacks` lists those in the player's own slots first, and then those inside other items.
        let had_a_slot = index < before.items.len();
        let slot_is_free = had_a_slot && taken.insert((stack.container, stack.slot));
        if !(slot_is_free && gift::put(player, stack.container, stack.slot, lost.clone())) {
            displaced.push((lost, stack.id.as_str()));
        }
    }
    // No stack grows beyond one that the player really had.
    let all: Vec<_> = before.all_stacks().into_iter().chain(present).collect();
    let largest = |id| all.iter().filter(|stack| stack.id == id).map(|stack| stack.quantity).max().unwrap_or(1);
    for (lost, id) in displaced {
        gift::add(player, &lost, largest(id))?;
    }
    Ok(())
}

/// As much of `stack`, and of what it holds, as is still missing.
fn take_missing(stack: &Document, missing: &mut BTreeMap<&str, i64>) -> Option<Document> {
    let wanted = missing.get_mut(item_id(stack)?)?;
    let count = quantity(stack).min(*wanted);
    if count <= 0 {
        return None;
    }
    *wanted -= count;
    let mut lost = stack.clone().with("Quantity", count);
    for held in held_by(stack) {
        let path = join_path(&held.items, &held.slot);
        match take_missing(held.stack, missing) {
            Some(inner) => *lost.at_mut(&path)? = inner.into(),
            // In a list, the place of a stack is its slot, so the others must not move up.
            None if stack.at(&held.items)?.as_array().is_some() => *lost.at_mut(&path)? = Value::Null,
            None => {
                lost.remove_at(&path);
            }
        }
    }
    Some(lost)
}

impl From<String> for Part {
    fn from(text: String) -> Self {
        match text.to_ascii_lowercase().as_str() {
            "everything" => Self::Everything,
            "inventory" => Self::Inventory,
            "lost-items" => Self::LostItems,
            "location" => Self::Location,
            _ => Self::Path(below_components(&text).to_owned()),
        }
    }
}

impl FromStr for Part {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(text.to_owned().into())
    }
}

/// A path is spelled in full, so that a mod's component named `Location` stays a path.
impl From<Part> for String {
    fn from(part: Part) -> Self {
        if let Part::Path(path) = part { full_path(&path) } else { part.to_string() }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Everything => "everything",
            Self::Inventory => "inventory",
            Self::LostItems => "lost-items",
            Self::Location => "location",
            Self::Path(path) => path,
        })
    }
}
