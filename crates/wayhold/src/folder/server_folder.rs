//! A server's folder, opened.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wayhold_document::Document;
use wayhold_storage::{Location, Options, Storage};
use wayhold_world::{SpawnProvider, StoredWorlds, Transform, WorldConfig};

use super::error::FolderError;
use super::layout::FolderLayout;
use super::settings::Settings;
use super::settings_file::metadata_of;
use super::storage_config::StorageConfig;
use super::worlds::WorldsFolder;
use crate::bson_util::{FileError, LockedFile, if_present};
use crate::servers::UNNAMED_SERVER;
use crate::terrain::{BlockTable, SavedTerrains, SavedWorld};

/// A server's folder. Opening it reads its settings, and creates nothing.
#[derive(Debug, Clone)]
pub struct ServerFolder {
    root: PathBuf,
    universe: PathBuf,
    settings: Settings,
    player_file: Option<PathBuf>,
    is_new: bool,
    blocks: Option<Arc<dyn BlockTable>>,
}

impl ServerFolder {
    /// Opens a server's folder, or its `universe/` or `players/`, or a folder of players, or one player's file. Where
    /// the path only has a server in `Server/`, as the game's download does, it opens that.
    ///
    /// Any other path is taken for a server that is yet to be [set up](Self::set_up).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FolderError> {
        let path = path.as_ref();
        let mut path = std::path::absolute(path).map_err(FileError::io(path))?;
        // The layout is worked out from the folder's name, which `..` hides.
        if path.ends_with("..") {
            path = path.canonicalize().map_err(FileError::io(&path))?;
        }
        let is_file = if_present(&path, path.metadata())?.is_some_and(|found| found.is_file());
        let (folder, player_file) = match path.parent() {
            Some(parent) if is_file => (parent, Some(path.clone())),
            _ => (path.as_path(), None),
        };
        let FolderLayout { root, universe, is_loose_players } = FolderLayout::around(folder)?;
        let settings = Settings::read(&root, &universe)?;
        let is_new = settings.is_none() && metadata_of(&universe)?.is_none();
        let mut settings = settings.unwrap_or_else(|| Settings::unset(&root, &universe));
        if is_loose_players || player_file.is_some() {
            settings.storage = StorageConfig::disk(folder);
        } else if settings.storage.location().is_ok_and(|at| at == Location::Disk(universe.join("players"))) {
            // Players who are there but cannot be seen would all start afresh.
            metadata_of(&universe.join("players"))?;
        }
        Ok(Self { root, universe, settings, player_file, is_new, blocks: None })
    }

    /// Has its worlds' terrain ask `blocks` what each block is, before it goes by the name.
    #[must_use]
    pub fn with_blocks(self, blocks: Arc<dyn BlockTable>) -> Self {
        Self { blocks: Some(blocks), ..self }
    }

    /// The server's working directory, which holds `config.json` and `logs/`.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder that holds `players/`, `worlds/` and `warps.json`.
    pub fn universe(&self) -> &Path {
        &self.universe
    }

    /// The player's file, if that is what was opened.
    pub fn player_file(&self) -> Option<&Path> {
        self.player_file.as_deref()
    }

    /// What `config.json` says.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether there was nothing of a server here when it was opened.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// Makes a new folder a server's, with the worlds `default`, `hub` and `arena`. Any other folder is left alone.
    pub fn set_up(self) -> Result<Self, FolderError> {
        if !self.is_new {
            return Ok(self);
        }
        let config_path = self.root.join("config.json");
        let locked = LockedFile::lock(&config_path)?;
        // Another server may have set it up since it was opened here, and be using its worlds by now.
        let present = Self::open(&self.root)?;
        if !present.is_new {
            return Ok(present);
        }
        for (world, x) in [("default", 0.5), ("hub", 100.5), ("arena", -200.5)] {
            self.worlds_folder().create(world, Transform::at(x, 81.0, 0.5))?;
        }
        let defaults = Document::new().with("World", "default").with("GameMode", "Adventure");
        let storage = Document::new().with("Type", "Hytale");
        let config =
            Document::new().with("ServerName", "Wayhold").with("Defaults", defaults).with("PlayerStorage", storage);
        locked.write(&config)?;
        Self::open(self.root)
    }

    /// Where the configured storage is. A type that only an embedding program has registered is an error.
    pub fn storage_location(&self) -> Result<Location, FolderError> {
        self.settings.storage.location()
    }

    /// Opens the configured storage.
    pub async fn open_storage(&self, options: Options) -> Result<Storage, FolderError> {
        Ok(Storage::open(&self.storage_location()?, options).await?)
    }

    /// The worlds, by name, or `None` if there is no `worlds/` to tell. Settings that cannot be read are an error.
    pub fn worlds(&self) -> Result<Option<Vec<WorldConfig>>, FileError> {
        let folder = self.worlds_folder();
        let Some(names) = folder.names()? else { return Ok(None) };
        let terrains = SavedTerrains::new(self.blocks.clone());
        let worlds: Result<_, _> = names.iter().map(|name| folder.read(name, &terrains)).collect();
        worlds.map(Some)
    }

    /// What the game has saved of each world's blocks, chests and entities.
    pub fn saved_worlds(&self) -> Result<Vec<SavedWorld>, FileError> {
        let folder = self.worlds_folder();
        Ok(folder.names()?.unwrap_or_default().iter().map(|name| folder.saved_world(name)).collect())
    }

    /// The worlds that a stored player can be sent to. Without `worlds/`, no name is checked.
    ///
    /// A world whose settings cannot be read is still a world, so that nobody counts as stranded. That is logged.
    ///
    /// They are taken to be those of a server that was given no name. For another, use [`StoredWorlds::on_server`].
    pub fn atlas(&self) -> Result<StoredWorlds, FileError> {
        let (atlas, unreadable) = self.read_atlas()?;
        for error in unreadable {
            tracing::warn!("{error}; the world is used without its settings");
        }
        Ok(atlas)
    }

    /// As [`atlas`](Self::atlas), but it gives the error of each world whose settings cannot be read, and logs none.
    pub fn read_atlas(&self) -> Result<(StoredWorlds, Vec<FileError>), FileError> {
        let folder = self.worlds_folder();
        let default_world = &self.settings.default_world;
        let Some(names) = folder.names()? else { return Ok((StoredWorlds::unchecked(default_world), Vec::new())) };
        let mut worlds = Vec::new();
        let mut unreadable = Vec::new();
        let terrains = SavedTerrains::new(self.blocks.clone());
        for name in &names {
            match folder.read(name, &terrains) {
                Ok(world) => worlds.push(world),
                Err(error) => {
                    worlds.push(WorldConfig::new(name));
                    unreadable.push(error);
                }
            }
        }
        Ok((StoredWorlds::new(default_world, worlds).on_server(UNNAMED_SERVER), unreadable))
    }

    /// Changes a world's spawn, and no other key of its file. `None` leaves the spawn to the generator.
    ///
    /// Tells whether the world has a folder. If it has none, nothing is written.
    pub(crate) fn write_spawn(&self, world: &str, spawn: Option<&SpawnProvider>) -> Result<bool, FileError> {
        self.worlds_folder().write_spawn(world, spawn)
    }

    fn worlds_folder(&self) -> WorldsFolder {
        WorldsFolder::new(self.universe.join("worlds"))
    }
}
