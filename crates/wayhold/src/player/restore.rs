//! Bringing back all or part of an earlier state.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use wayhold_document::{Document, DocumentError, Value, join_path, split_path};

use super::containers::{self, ContainerKind, Layout, containers};
use super::gift::NoRoom;
use super::inventory::Inventory;
use super::loss::Loss;
use super::paths::{below_components, full_path, value_at};
use super::slots::put_back;

/// The values that say where a player is.
pub(crate) const LOCATION: [&str; 5] = ["Player.PlayerData.World", "Transform", "HeadRotation", "Velocity", "Instance"];

/// What to bring back. As text: `everything`, `inventory`, `lost-items`, `location`, or a path.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Part {
    /// The whole document, byte for byte.
    #[default]
    Everything,
    /// Every container as they were. What was earned since goes.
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
    /// The value holds an item that has moved elsewhere since.
    #[error("that would double {0}, which they now keep elsewhere; restore lost-items or the inventory")]
    WouldDouble(String),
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
            Self::LostItems => {
                let lost = Loss::between(&Inventory::of(then), &Inventory::of(now)).stacks();
                if !put_back(&mut player, &lost).is_empty() {
                    return Err(NoRoom::Full.into());
                }
            }
            Self::Location => {
                for path in LOCATION {
                    copy(&mut player, then, path)?;
                }
            }
            Self::Path(path) if value_at(now, path).or(value_at(then, path)).is_none() => {
                return Err(RestoreError::NoSuchPath(path.clone()));
            }
            Self::Path(path) => {
                copy(&mut player, then, path)?;
                refuse_doubles(&player, now, then)?;
            }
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

fn refuse_doubles(restored: &Document, now: &Document, then: &Document) -> Result<(), RestoreError> {
    let [restored, now, then] = [restored, now, then].map(Inventory::of);
    let earlier_totals = [now.totals(), then.totals()];
    for (id, count) in restored.totals() {
        if earlier_totals.iter().all(|totals| count > totals.get(id).copied().unwrap_or(0)) {
            return Err(RestoreError::WouldDouble(id.to_owned()));
        }
    }
    Ok(())
}

/// Keeps the player's present layout, since an older build cannot read the newer one.
fn restore_inventory(player: &mut Document, then: &Document) -> Result<(), DocumentError> {
    let layout = Layout::of(player);
    if layout.is_none() || Layout::of(then).is_none() || layout == Layout::of(then) {
        // Whole components are copied, so that the active slots come back too.
        for kind in ContainerKind::ALL {
            copy(player, then, kind.path(Layout::Split).trim_end_matches(".Inventory"))?;
        }
        copy(player, then, "Player.Inventory")?;
    }

    // A container that they did not have then may hold an item that is about to be in its old place again.
    let now = player.clone();
    let earlier = containers(then);
    for container in containers(&now) {
        if !earlier.iter().any(|earlier| earlier.kind == container.kind) {
            containers::empty(player, &container);
        }
    }
    for container in earlier {
        let path = match container.kind.find(player) {
            Some(present) => present.path,
            None if ContainerKind::ALL.contains(&container.kind) => {
                container.kind.path(layout.unwrap_or(Layout::Nested)).to_owned()
            }
            None => {
                copy(player, then, &outermost_missing(player, &container.path))?;
                continue;
            }
        };
        player.set_at(&full_path(&path), container.document.clone())?;
    }
    Ok(())
}

/// The shortest start of `path` that the player lacks, or the list that is too short to have it.
fn outermost_missing(player: &Document, path: &str) -> String {
    let mut start = String::new();
    for key in split_path(path) {
        let longer = join_path(&start, &key);
        if value_at(player, &longer).is_none_or(Value::is_null) {
            let is_list = value_at(player, &start).is_some_and(|parent| parent.as_array().is_some());
            return if is_list { start } else { longer };
        }
        start = longer;
    }
    start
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
