//! Why an operator's request was not carried out.

use std::io;
use std::path::{Path, PathBuf};

use uuid::Uuid;
use wayhold_document::DocumentError;
use wayhold_storage::StorageError;

use crate::When;
use wayhold::folder::{FileError, FolderError};
use wayhold::warps::WarpError;

/// Why a request was not carried out. A change that was refused is no error: it has an outcome.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum OperatorError {
    /// Nobody has this name or UUID.
    #[error("no player is named {name}{}", suggestions(near))]
    UnknownPlayer { name: String, near: Vec<String> },
    /// Several players have this name.
    #[error("the name {name} is ambiguous, so nothing was done; use a UUID: {}", listed(players))]
    AmbiguousPlayer { name: String, players: Vec<Uuid> },
    /// The player is stored only in history.
    #[error("player {player} was removed; their history is kept, and a restore brings them back")]
    Removed { player: Uuid },
    /// History has no state at that moment.
    #[error("player {player} has no state at {when}: {cause}")]
    NoSuchState { player: Uuid, when: When, cause: String },
    /// The player has no value at this path, or there is no such warp, server or change.
    #[error("{0}")]
    NotFound(String),
    /// A stock server could overwrite the change. [`Delivery::assume_offline`](crate::Delivery) goes ahead.
    #[error(
        "a stock server {} running on this folder ({}), and could overwrite the change; nothing was changed",
        if *certain { "is" } else { "may be" }, lock.display()
    )]
    StockServer { lock: PathBuf, certain: bool },
    /// The folder holds no server and no players.
    #[error("{} is no server folder: it has no universe/, config.json or players' files", .0.display())]
    NoServer(PathBuf),
    /// The request makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// A file or folder cannot be used.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// A value in the player's document cannot be read.
    #[error("the player cannot be read: {0}")]
    Document(#[from] DocumentError),
    /// A warp cannot be found, read or set.
    #[error(transparent)]
    Warp(#[from] WarpError),
    /// The server's settings cannot be used.
    #[error(transparent)]
    Folder(#[from] FolderError),
    /// The storage failed or refused.
    #[error(transparent)]
    Storage(#[from] StorageError),
}

impl OperatorError {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { path: path.to_owned(), cause }
    }
}

impl From<FileError> for OperatorError {
    fn from(error: FileError) -> Self {
        Self::Folder(error.into())
    }
}

fn suggestions(near: &[String]) -> String {
    if near.is_empty() { String::new() } else { format!("; did you mean {}?", near.join(" or ")) }
}

fn listed(players: &[Uuid]) -> String {
    players.iter().map(Uuid::to_string).collect::<Vec<_>>().join(", ")
}
