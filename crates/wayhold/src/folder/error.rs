//! Why a server's folder cannot be used.

use std::path::PathBuf;

use wayhold_document::DocumentError;
use wayhold_storage::StorageError;

use crate::bson_util::FileError;

/// Why a server's folder cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FolderError {
    /// A file cannot be read, or says something impossible.
    #[error(transparent)]
    File(#[from] FileError),
    /// The game would fall back to local files here without a word, and serve stale players.
    #[error("the player storage type {kind:?} is unknown; the known types are {}", known.join(", "))]
    UnknownStorage {
        /// As `Type` spells it.
        kind: String,
        /// The registered types.
        known: Vec<String>,
    },
    /// Both files configure the player storage.
    #[error("{} and {} configure different player storages; keep one of them", .0.display(), .1.display())]
    TwoStorages(PathBuf, PathBuf),
    /// The storage's own settings are wrong.
    #[error("player storage: {0}")]
    StorageSettings(#[from] DocumentError),
    /// The storage cannot be opened.
    #[error(transparent)]
    Storage(#[from] StorageError),
}
