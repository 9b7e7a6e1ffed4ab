//! The folders in `universe/worlds`.

use std::path::PathBuf;

use uuid::Uuid;
use wayhold_document::{Array, Document, DocumentError, Value};
use wayhold_world::{Name, SpawnProvider, Transform, WorldConfig};

use super::keys::{spelling, with_known_keys};
use super::settings_file::{metadata_of, read_settings};
use crate::bson_util::{FileError, LockedFile, if_present, write_document};
use crate::terrain::{RegionFolder, SavedTerrains, SavedWorld};

const SPAWN_KEY: &str = "SpawnProvider";
const KEYS: [&str; 7] =
    ["UUID", "GameMode", "ChunkStorage", "IsSavingPlayers", "DeleteOnUniverseStart", "DeleteOnRemove", SPAWN_KEY];
const SPAWN_KEYS: [&str; 10] = [SPAWN_KEY, "Id", "SpawnPoint", "SpawnPoints", "X", "Y", "Z", "Pitch", "Yaw", "Roll"];

/// `universe/worlds`, in which each world has a folder of its name, with a `config.json`.
pub(super) struct WorldsFolder {
    path: PathBuf,
}

impl WorldsFolder {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    /// The worlds' names, in order. `None` if the folder is not there.
    pub fn names(&self) -> Result<Option<Vec<String>>, FileError> {
        if metadata_of(&self.path)?.is_none() {
            return Ok(None);
        }
        let mut names = Vec::new();
        for entry in self.path.read_dir().map_err(FileError::io(&self.path))? {
            let entry = entry.map_err(FileError::io(&self.path))?;
            let path = entry.path();
            let is_folder = if_present(&path, path.metadata())?.is_some_and(|found| found.is_dir());
            // No player's file can name a world whose name is not text.
            if is_folder && let Ok(name) = entry.file_name().into_string() {
                names.push(name);
            }
        }
        names.sort();
        Ok(Some(names))
    }

    /// A world without a `config.json` has the default settings. One that has saved nothing has no terrain.
    pub fn read(&self, name: &str, terrains: &SavedTerrains) -> Result<WorldConfig, FileError> {
        let path = self.config_of(name);
        let mut config = self.settings_of(name)?;
        let world = match WorldConfig::from_document(name, &config) {
            // A mod's kind of spawn is no mistake. Only the game can tell where it is.
            Err(DocumentError::Field { path: key, problem }) if key.ends_with("SpawnProvider.Id") => {
                tracing::warn!("{}: {key}: {problem}; the world is used without its spawn", path.display());
                config.remove(SPAWN_KEY);
                WorldConfig::from_document(name, &config)
            }
            world => world,
        };
        let world = world.map_err(FileError::invalid(&path))?;
        let saved = self.saved_world_with(name, &config);
        if saved.is_readable() && !self.chunks_of(name).is_dir() {
            return Ok(world);
        }
        Ok(world.with_terrain(terrains.of(saved)))
    }

    pub fn saved_world(&self, name: &str) -> SavedWorld {
        match self.settings_of(name) {
            Ok(config) => self.saved_world_with(name, &config),
            // Only the settings say whether the game still uses the region files.
            Err(error) => SavedWorld::unreadable(name, error),
        }
    }

    fn saved_world_with(&self, name: &str, config: &Document) -> SavedWorld {
        SavedWorld::new(name, config, RegionFolder::new(self.chunks_of(name)))
    }

    fn settings_of(&self, world: &str) -> Result<Document, FileError> {
        let path = self.config_of(world);
        with_world_keys(&read_settings(&path)?.unwrap_or_default()).map_err(FileError::invalid(&path))
    }

    fn chunks_of(&self, world: &str) -> PathBuf {
        self.path.join(world).join("chunks")
    }

    pub fn create(&self, name: &str, spawn: Transform) -> Result<(), FileError> {
        let config =
            Document::new().with("UUID", Uuid::new_v4()).with(SPAWN_KEY, SpawnProvider::Global(spawn).to_document());
        write_document(self.config_of(name), &config)
    }

    /// Tells whether the world has a folder. If it has none, nothing is written.
    pub fn write_spawn(&self, world: &str, spawn: Option<&SpawnProvider>) -> Result<bool, FileError> {
        // A running world's name can be anything, so it is only ever compared with the folders' names.
        let names = self.names()?.unwrap_or_default();
        let Some(folder) = names.iter().find(|name| Name::same(name, world)) else { return Ok(false) };
        let path = self.config_of(folder);
        let locked = LockedFile::lock(&path)?;
        let mut config = read_settings(&path)?.unwrap_or_default();
        let key = spelling(&config, SPAWN_KEY).map_err(FileError::invalid(&path))?.to_owned();
        match spawn {
            Some(spawn) => config.insert(&key, spawn.to_document()),
            None => config.remove(&key),
        };
        locked.write(&config)?;
        Ok(true)
    }

    fn config_of(&self, world: &str) -> PathBuf {
        self.path.join(world).join("config.json")
    }
}

/// A world's settings, with the keys that Wayhold reads spelled as the game spells them.
fn with_world_keys(file: &Document) -> Result<Document, DocumentError> {
    let mut config = with_known_keys(file, &KEYS)?;
    if let Some(spawn) = config.get_mut(SPAWN_KEY) {
        *spawn = with_spawn_keys(spawn).map_err(|error| error.inside(SPAWN_KEY))?;
    }
    Ok(config)
}

fn with_spawn_keys(value: &Value) -> Result<Value, DocumentError> {
    Ok(match value {
        Value::Array(points) => points.iter().map(with_spawn_keys).collect::<Result<Array, _>>()?.into(),
        Value::Document(part) => {
            let part = with_known_keys(part, &SPAWN_KEYS)?;
            let members = part.iter().map(|(key, value)| Ok((key, with_spawn_keys(value)?)));
            members.collect::<Result<Document, DocumentError>>()?.into()
        }
        other => other.clone(),
    })
}
