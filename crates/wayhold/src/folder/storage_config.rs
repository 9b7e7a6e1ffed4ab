//! The block of `config.json` that says where players are kept.

use std::fmt;
use std::path::{Path, PathBuf};

use wayhold_document::{Document, DocumentError};
use wayhold_storage::Location;

use super::error::FolderError;
use super::keys::{refuse_typos, string_in, value_in};

/// The storage types that every Wayhold knows.
pub const STORAGE_TYPES: [&str; 5] = ["Hytale", "Disk", "Sqlite", "Postgres", "MySql"];

/// The game's own name for the block, and the one in the community's documentation.
const STORAGE_KEYS: [&str; 2] = ["PlayerStorage", "PlayerStorageProvider"];

/// The `PlayerStorage` block of `config.json`. `Debug` shows only its type, since it can hold a password.
#[derive(Clone)]
pub struct StorageConfig {
    block: Document,
    root: PathBuf,
    universe: PathBuf,
}

impl StorageConfig {
    /// A block whose relative paths start at `root`.
    pub fn new(block: Document, root: impl Into<PathBuf>) -> Self {
        let root = root.into();
        Self { block, universe: root.join("universe"), root }
    }

    /// As [`new`](Self::new), for a universe that need not be `root/universe`.
    pub(super) fn in_universe(block: Document, root: &Path, universe: &Path) -> Self {
        Self { block, root: root.to_owned(), universe: universe.to_owned() }
    }

    pub(super) fn disk(players: &Path) -> Self {
        Self::new(Document::new().with("Type", "Disk").with("Path", "."), players)
    }

    /// Its `Type`, which is `Hytale` if it names none.
    pub fn kind(&self) -> &str {
        let kind = self.block.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case("Type"));
        kind.and_then(|(_, kind)| kind.as_str()).unwrap_or(STORAGE_TYPES[0]).trim()
    }

    /// The whole block as it is written, with a provider's own keys.
    pub fn block(&self) -> &Document {
        &self.block
    }

    /// The path under `key`, in any letter case, which starts at the server's folder if it is relative.
    pub fn path(&self, key: &str) -> Result<Option<PathBuf>, DocumentError> {
        Ok(string_in(&self.block, key)?.map(|path| path_from(&self.root, path)))
    }

    /// Where one of the [`STORAGE_TYPES`] is.
    pub fn location(&self) -> Result<Location, FolderError> {
        let players = self.universe.join("players");
        let mismatch =
            || DocumentError::field("ConnectionString", format!("it is not one for the type {}", self.kind()));
        match self.kind().to_lowercase().as_str() {
            "hytale" => Ok(Location::Disk(players)),
            "disk" => {
                refuse_typos(&self.block, &["Type", "Path"])?;
                Ok(Location::Disk(self.path("Path")?.unwrap_or(players)))
            }
            "sqlite" => match self.connection()? {
                // A path without `sqlite:` in front parses as a folder.
                Location::Sqlite(file) | Location::Disk(file) => Ok(Location::Sqlite(self.root.join(file))),
                _ => Err(mismatch().into()),
            },
            "postgres" | "postgresql" => match self.connection()? {
                url @ Location::Postgres(_) => Ok(url),
                _ => Err(mismatch().into()),
            },
            "mysql" | "mariadb" => match self.connection()? {
                url @ Location::MySql(_) => Ok(url),
                _ => Err(mismatch().into()),
            },
            _ => {
                let known = STORAGE_TYPES.map(String::from).to_vec();
                Err(FolderError::UnknownStorage { kind: self.kind().to_owned(), known })
            }
        }
    }

    fn connection(&self) -> Result<Location, FolderError> {
        let Some(text) = string_in(&self.block, "ConnectionString")? else {
            return Err(DocumentError::field("ConnectionString", format!("the type {} needs one", self.kind())).into());
        };
        Ok(text.parse()?)
    }

    /// Whether both name the same storage, however they spell it.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        self.block == other.block
            || matches!((self.location(), other.location()), (Ok(ours), Ok(theirs)) if ours == theirs)
    }
}

impl fmt::Debug for StorageConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StorageConfig").field("kind", &self.kind()).finish_non_exhaustive()
    }
}

/// The storages that a file configures. Any doubt is an error, since the default would serve stale players.
pub(super) fn storage_blocks(config: &Document) -> Result<Vec<Document>, DocumentError> {
    refuse_typos(config, &STORAGE_KEYS)?;
    let mut blocks = Vec::new();
    for key in STORAGE_KEYS {
        let Some(block) = value_in(config, key)? else { continue };
        // It may be a connection string, which no error may quote.
        let wrong = || DocumentError::field(key, "expected an object with a \"Type\"");
        let block = block.as_document().ok_or_else(wrong)?;
        if string_in(block, "Type").map_err(|error| error.inside(key))?.is_none() && !block.is_empty() {
            return Err(wrong());
        }
        blocks.push(block.clone());
    }
    Ok(blocks)
}

/// A server's folder moves between Windows and other systems with its settings.
pub(super) fn path_from(root: &Path, path: &str) -> PathBuf {
    root.join(path.replace('\\', "/")).components().collect()
}
