//! Who and where a player is.

use std::fmt;

use serde::{Deserialize, Serialize};
use wayhold_document::{Document, Value};
use wayhold_storage::Summary;

use super::paths::value_at;

/// A point in blocks, Y up. In JSON a coordinate that is not finite is `null`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Position))]
pub struct StoredPosition {
    /// East.
    #[serde(deserialize_with = "nan_for_null")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<f64>))]
    pub x: f64,
    /// Up.
    #[serde(deserialize_with = "nan_for_null")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<f64>))]
    pub y: f64,
    /// South.
    #[serde(deserialize_with = "nan_for_null")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<f64>))]
    pub z: f64,
}

fn nan_for_null<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f64::NAN))
}

impl StoredPosition {
    /// Whether this is a real point.
    pub fn is_finite(self) -> bool {
        <[f64; 3]>::from(self).iter().all(|coordinate| coordinate.is_finite())
    }
}

impl From<[f64; 3]> for StoredPosition {
    fn from([x, y, z]: [f64; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<StoredPosition> for [f64; 3] {
    fn from(StoredPosition { x, y, z }: StoredPosition) -> Self {
        [x, y, z]
    }
}

/// NaN equals NaN here: a player who is stuck there has not moved.
impl PartialEq for StoredPosition {
    fn eq(&self, other: &Self) -> bool {
        let same = |a: f64, b: f64| a == b || (a.is_nan() && b.is_nan());
        same(self.x, other.x) && same(self.y, other.y) && same(self.z, other.z)
    }
}

impl fmt::Display for StoredPosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1}, {:.1}, {:.1}", self.x, self.y, self.z)
    }
}

/// Where a player is stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Place))]
pub struct StoredPlace {
    /// `None` for a new player, who starts in the default world.
    pub world: Option<String>,
    /// `None` when the game is to choose the world's spawn.
    pub position: Option<StoredPosition>,
}

impl StoredPlace {
    /// Reads it from a player's document.
    pub fn of(player: &Document) -> Self {
        Self {
            world: Summary::world_in(player).map(str::to_owned),
            position: Summary::position_in(player).map(Into::into),
        }
    }
}

impl From<&wayhold_world::Place> for StoredPlace {
    fn from(place: &wayhold_world::Place) -> Self {
        Self { world: Some(place.world.to_string()), position: Some(place.transform.position.to_array().into()) }
    }
}

impl fmt::Display for StoredPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let world = self.world.as_deref().unwrap_or("the default world");
        match self.position {
            Some(position) => write!(f, "{world} ({position})"),
            None => write!(f, "the spawn of {world}"),
        }
    }
}

/// What an operator first asks about a player. Every part is optional, as it is in the game's files.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct PlayerSummary {
    /// A label that mods can change: not unique, and no proof of the account's name.
    pub name: Option<String>,
    /// The world and position.
    #[serde(flatten)]
    pub place: StoredPlace,
    /// 100 is the usual full value. Armour raises it.
    pub health: Option<f64>,
    /// `Adventure` or `Creative`.
    pub game_mode: Option<String>,
    /// Whether they left while dead.
    pub dead: bool,
    /// Whether they carry a way out of an instance.
    pub has_return_point: bool,
}

impl PlayerSummary {
    /// Reads it from a player's document.
    pub fn of(player: &Document) -> Self {
        // The second spelling is that of the sample in the community's documentation.
        let health = ["EntityStats.Stats.Health.Value", "LivingEntity.Health"];
        Self {
            name: name(player).map(str::to_owned),
            place: StoredPlace::of(player),
            health: health.iter().find_map(|path| value_at(player, path)?.as_f64()),
            game_mode: value_at(player, "Player.GameMode").and_then(Value::as_str).map(str::to_owned),
            dead: value_at(player, "Death").is_some(),
            has_return_point: value_at(player, "Instance.ReturnPoint").is_some_and(|point| !point.is_null())
                || value_at(player, "Instance.ReturnStack.0").is_some(),
        }
    }
}

/// The player's name, as far as their document tells: see [`Summary::name_in`].
pub fn name(player: &Document) -> Option<&str> {
    Summary::name_in(player)
}

/// The server whose world the player's place is in. `None` until they have been on one that shares its storage.
pub fn server_of(player: &Document) -> Option<&str> {
    value_at(player, "Wayhold_Servers.Current")?.as_str()
}
