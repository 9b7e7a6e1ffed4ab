//! What can go wrong, and what became of the data.

use std::sync::Arc;

use tokio::runtime::Handle;
use uuid::Uuid;
use wayhold_document::DocumentError;

use crate::Revision;

/// The result of a storage call.
pub type Result<T, E = StorageError> = std::result::Result<T, E>;

/// The underlying failure, shared so that one error can reach everybody who waits for the same commit.
pub type Cause = Arc<dyn std::error::Error + Send + Sync>;

/// Why a storage call failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum StorageError {
    /// The backend failed in a way that may pass: a lost connection, a timeout, a full disk.
    #[error("storage is unavailable: {0}")]
    Unavailable(Cause),
    /// The backend refused, changed nothing, and would refuse again.
    #[error("storage refused, and nothing was changed: {0}")]
    Rejected(Cause),
    /// A write got no answer in time. It is stored whole or not at all.
    #[error("player {player} may not be saved: storage did not confirm the write: {cause}")]
    Unconfirmed { player: Uuid, cause: Cause },
    /// The storage was written by a later version of Wayhold.
    #[error("storage has format {found} and this Wayhold reads up to {supported}; it was left untouched")]
    NewerFormat { found: u32, supported: u32 },
    /// The storage was opened read-only.
    #[error("storage is open read-only; nothing was changed")]
    ReadOnly,
    /// The player is stored, but no copy can be read. This is never a new player.
    #[error("player {player} not loaded: {problem}; the damaged data was left untouched")]
    Damaged { player: Uuid, problem: String },
    /// The call needs a stored player.
    #[error("player {player} is not stored")]
    NotFound { player: Uuid },
    /// The revision never existed, or has been thinned out.
    #[error("player {player} has no revision {revision}")]
    NoSuchRevision { player: Uuid, revision: Revision },
    /// A server has the player, and only that server may write them.
    #[error("player {player} is online on {server}; nothing was changed")]
    Owned { player: Uuid, server: String },
    /// The edit was based on a state that has since been replaced.
    #[error("player {player} not saved: storage is at revision {found}, expected {expected}")]
    StaleRevision { player: Uuid, expected: Revision, found: Revision },
    /// Another session has had the player since this one took them.
    #[error("player {player} not saved: another session has taken them over; the refused state is kept in history")]
    Fenced { player: Uuid },
    /// The session has left, or handed its player over.
    #[error("player {player} not saved: their session has ended")]
    SessionEnded { player: Uuid },
    /// The run cannot renew its lease, so it takes no players.
    #[error("{server} takes no players: it cannot renew its lease")]
    LeaseInDoubt { server: String },
    /// An operator keeps newcomers out of the server.
    #[error("{server} is being drained, and takes no players for now")]
    Drained { server: String },
    /// The run has been closed, or was declared dead.
    #[error("this run of {server} has ended")]
    RunEnded { server: String },
    /// The document is too large or too deep to be read back.
    #[error("player {player} not saved, and their last save is intact: {source}")]
    Unstorable { player: Uuid, source: DocumentError },
    /// Something other than a document is above its limit.
    #[error("{what} is too large: {size}, and the limit is {limit}; nothing was changed")]
    TooLarge { what: &'static str, size: usize, limit: usize },
    /// Storage needs Tokio's timers and tasks, and the call was awaited on another executor.
    #[error("storage must be called within a Tokio runtime, such as through Runtime::block_on; nothing was changed")]
    NoRuntime,
    /// The call itself makes no sense, such as a location that names no backend.
    #[error("{0}")]
    Invalid(String),
}

impl StorageError {
    /// For backends: a failure that may pass. After a commit, its outcome is unknown.
    pub fn unavailable(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Unavailable(cause.into().into())
    }

    /// For backends: a refusal that certainly changed nothing, and that repeating will not cure.
    pub fn rejected(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Rejected(cause.into().into())
    }

    /// Whether the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Unconfirmed { .. } | Self::LeaseInDoubt { .. })
    }

    pub(crate) fn damaged(player: Uuid, problem: impl ToString) -> Self {
        Self::Damaged { player, problem: problem.to_string() }
    }
}

/// The runtime that the caller is on. Tokio's own calls would panic without one.
pub(crate) fn current_runtime() -> Result<Handle> {
    Handle::try_current().map_err(|_| StorageError::NoRuntime)
}

pub(crate) fn within_limit(size: usize, limit: usize, what: &'static str) -> Result<()> {
    if size > limit { Err(StorageError::TooLarge { what, size, limit }) } else { Ok(()) }
}
