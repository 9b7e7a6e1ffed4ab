use std::sync::Arc;

use uuid::Uuid;
use wayhold_document::{Document, DocumentError, Value};

use crate::components::encoding::{read_part, read_string};
use crate::math::is_possible;
use crate::{SpawnProvider, Terrain, Vector3d, is_in_bounds};

/// A world's settings.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct WorldConfig {
    /// Its folder's name. Look-ups ignore case.
    pub name: Arc<str>,
    /// What clients and return points know it by.
    pub uuid: Uuid,
    /// `None` leaves the spawn to the terrain.
    pub spawn: Option<SpawnProvider>,
    /// Given to a player who has none.
    pub game_mode: Option<String>,
    /// When false, what a player does here is not saved until they are in another world.
    pub is_saving_players: bool,
    /// Whether it will be deleted. A player who enters it gets a [`ReturnPoint`](crate::ReturnPoint), and no offline
    /// player may be sent here.
    pub is_temporary: bool,
    /// Whether it can have blocks below zero, as one that the game keeps in RocksDB can. No height is then too low.
    pub is_cubic: bool,
    /// What is known about the ground.
    pub terrain: Option<Arc<dyn Terrain>>,
}

impl WorldConfig {
    /// A lasting world with no spawn and no terrain, whose UUID follows from its name.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            uuid: Uuid::new_v5(&Uuid::NAMESPACE_URL, format!("wayhold:world:{name}").as_bytes()),
            spawn: None,
            game_mode: None,
            is_saving_players: true,
            is_temporary: false,
            is_cubic: false,
            terrain: None,
        }
    }

    /// Sets the spawn.
    #[must_use]
    pub fn with_spawn(self, spawn: impl Into<SpawnProvider>) -> Self {
        Self { spawn: Some(spawn.into()), ..self }
    }

    /// Makes it [temporary](Self::is_temporary), as for one match or dungeon.
    #[must_use]
    pub fn temporary(self) -> Self {
        Self { is_temporary: true, ..self }
    }

    /// Sets the terrain.
    #[must_use]
    pub fn with_terrain(self, terrain: impl Terrain + 'static) -> Self {
        Self { terrain: Some(Arc::new(terrain)), ..self }
    }

    /// Whether an entity can be at `position` here: see [`is_in_bounds`].
    #[inline]
    pub fn contains(&self, position: Vector3d) -> bool {
        is_in_bounds(position) || (self.is_cubic && is_possible(position))
    }

    /// Whether there can be a block under `position`. A player who logs in anywhere else falls to their death.
    pub fn has_ground_for(&self, position: Vector3d) -> bool {
        self.contains(position) && (self.is_cubic || position.y >= 0.0)
    }

    /// Reads a world's `config.json`, in which every key is optional.
    pub fn from_document(name: &str, config: &Document) -> Result<Self, DocumentError> {
        let flag = |key: &str| match config.get(key) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::Bool(flag)) => Ok(Some(*flag)),
            other => Err(DocumentError::expected(key, "true or false", other)),
        };
        let plain = Self::new(name);
        let uuid = match config.get("UUID") {
            None | Some(Value::Null) => plain.uuid,
            // Return points name a world by its UUID, so making one up in place of a bad one would lose them.
            Some(stored) => {
                let uuid = stored.as_uuid().or_else(|| Uuid::try_parse(stored.as_str()?).ok());
                uuid.ok_or_else(|| DocumentError::expected("UUID", "a UUID", Some(stored)))?
            }
        };
        let spawn = read_part(config, "SpawnProvider", |provider| {
            if provider.is_empty() { Ok(None) } else { SpawnProvider::from_document(provider).map(Some) }
        })?;
        let chunk_storage = config.get("ChunkStorage").and_then(|storage| storage.get("Type")?.as_str());
        Ok(Self {
            uuid,
            spawn,
            game_mode: read_string(config, "GameMode")?.filter(|mode| !mode.is_empty()).map(str::to_owned),
            is_saving_players: flag("IsSavingPlayers")? != Some(false),
            is_temporary: flag("DeleteOnUniverseStart")? == Some(true) || flag("DeleteOnRemove")? == Some(true),
            is_cubic: chunk_storage.is_some_and(|kind| kind.eq_ignore_ascii_case("RocksDb")),
            ..plain
        })
    }
}
