//! `config.json`, in which every key is optional.

use std::path::{Path, PathBuf};

use wayhold_document::{Document, DocumentError, Value};

use super::error::FolderError;
use super::keys::{object_in, read_in, refuse_typos, string_in, value_in};
use super::settings_file::read_settings;
use super::storage_config::{StorageConfig, path_from, storage_blocks};
use crate::bson_util::FileError;

/// What `config.json` says, as far as Wayhold cares.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// What clients are told that the server is called.
    pub server_name: String,
    /// The message of the day.
    pub motd: String,
    /// What clients are told. Wayhold's listener has a limit of its own.
    pub max_players: u32,
    /// Whether a password is set. The password itself is never kept.
    pub has_password: bool,
    /// The world for players who have no other.
    pub default_world: String,
    /// Given to a player who has none, in a world that names none.
    pub default_game_mode: Option<String>,
    /// Where the game puts its backups.
    pub backups: Option<PathBuf>,
    /// Whether only those with the permission `hytale.server.join` may join. It is the whitelist from game 0.6.
    pub requires_join_permission: bool,
    /// The file of bans, if it is not `bans.json`.
    pub(crate) bans: Option<PathBuf>,
    /// The kind of storage that has the bans, if that is a mod's.
    pub(crate) other_ban_storage: Option<String>,
    /// Where players are kept.
    pub storage: StorageConfig,
    /// The `Wayhold` block, which sets up the teleport commands.
    pub(crate) commands: Document,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            server_name: "Wayhold".to_owned(),
            motd: String::new(),
            max_players: 100,
            has_password: false,
            default_world: "default".to_owned(),
            default_game_mode: None,
            backups: None,
            requires_join_permission: false,
            bans: None,
            other_ban_storage: None,
            storage: StorageConfig::new(Document::new(), ""),
            commands: Document::new(),
        }
    }
}

impl Settings {
    /// `None` if the folder has no settings file.
    pub(super) fn read(root: &Path, universe: &Path) -> Result<Option<Self>, FolderError> {
        let mut settings = None;
        // The storage that is configured so far, and the file that says so.
        let mut storage: Option<(StorageConfig, PathBuf)> = None;
        for name in ["config.json", "universe.json"] {
            let path = root.join(name);
            let Some(file) = read_settings(&path)? else { continue };
            // Of `universe.json`, only the storage is read.
            if name == "config.json" {
                settings = Some(Self::from_config(&file, root).map_err(FileError::invalid(&path))?);
            } else if settings.is_none() {
                settings = Some(Self::default());
            }
            for block in storage_blocks(&file).map_err(FileError::invalid(&path))? {
                let found = StorageConfig::in_universe(block, root, universe);
                if let Some((earlier, earlier_path)) = &storage
                    && !earlier.agrees_with(&found)
                {
                    return Err(FolderError::TwoStorages(earlier_path.clone(), path));
                }
                storage = Some((found, path.clone()));
            }
        }
        let Some(mut settings) = settings else { return Ok(None) };
        settings.storage = match storage {
            Some((configured, _)) => configured,
            None => Self::unset(root, universe).storage,
        };
        Ok(Some(settings))
    }

    /// Those of a folder that has no settings file.
    pub(super) fn unset(root: &Path, universe: &Path) -> Self {
        Self { storage: StorageConfig::in_universe(Document::new(), root, universe), ..Self::default() }
    }

    fn from_config(config: &Document, root: &Path) -> Result<Self, DocumentError> {
        let count = |most: &Value| u32::try_from(most.as_i64()?).ok();
        let default = Self::default();
        refuse_typos(config, &["Password", "Defaults", "Wayhold", "RequireJoinPermission"])?;
        Ok(Self {
            server_name: text_in(config, "ServerName")?.unwrap_or(default.server_name),
            motd: text_in(config, "MOTD")?.unwrap_or_default(),
            max_players: read_in(config, "MaxPlayers", "a whole number from 0", count)?.unwrap_or(default.max_players),
            // Whatever is there counts, and no error may quote it.
            has_password: value_in(config, "Password")?.is_some_and(|password| password.as_str() != Some("")),
            default_world: nested_text_in(config, "Defaults", "World")?
                .map_or(default.default_world, |name| name.trim().to_owned()),
            default_game_mode: nested_text_in(config, "Defaults", "GameMode")?,
            backups: nested_text_in(config, "Backup", "Directory")?.map(|folder| path_from(root, &folder)),
            requires_join_permission: read_in(config, "RequireJoinPermission", "true or false", Value::as_bool)?
                == Some(true),
            bans: nested_text_in(config, "BanStorage", "Path")?.map(|file| path_from(root, &file)),
            other_ban_storage: nested_text_in(config, "BanStorage", "Type")?
                .filter(|kind| !["Hytale", "Disk"].iter().any(|own| own.eq_ignore_ascii_case(kind.trim()))),
            commands: object_in(config, "Wayhold")?,
            ..default
        })
    }
}

/// An empty text counts as not set.
fn text_in(parent: &Document, key: &str) -> Result<Option<String>, DocumentError> {
    Ok(string_in(parent, key)?.filter(|text| !text.is_empty()).map(str::to_owned))
}

fn nested_text_in(config: &Document, parent: &str, key: &str) -> Result<Option<String>, DocumentError> {
    text_in(&object_in(config, parent)?, key).map_err(|error| error.inside(parent))
}
