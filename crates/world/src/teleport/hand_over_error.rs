//! Why a teleport to another server fails.

use std::error::Error;
use std::sync::Arc;

use crate::Printable;

/// No running server has this name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("no server {} is running ({})", Printable(.name), list(.running))]
pub struct NoSuchServer {
    /// As it was asked for.
    pub name: String,
    /// The names of those that are running.
    pub running: Vec<String>,
}

fn list(servers: &[String]) -> String {
    if servers.is_empty() {
        return "nor is any other".to_owned();
    }
    format!("the servers are {}", Printable(&servers.join(", ")))
}

/// Why a player was not sent to another server.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum HandOverError {
    /// The player plays on. It is boxed so that the outcome of every teleport stays small.
    #[error(transparent)]
    NoSuchServer(Box<NoSuchServer>),
    /// The player plays on.
    #[error("they are on it already")]
    SameServer,
    /// The other server has no world of this name. The player plays on.
    #[error("world not found: {}", Printable(.0))]
    WorldNotFound(String),
    /// The other server has not said where clients reach it. The player plays on.
    #[error("it takes no clients")]
    NoAddress,
    /// An operator keeps newcomers out of the other server. The player plays on.
    #[error("it is being drained, and takes no players for now")]
    Drained,
    /// The server that the player is on cannot send anybody away. They play on.
    #[error("their server cannot hand players over")]
    NotSupported,
    /// The entity is no connected player, or its server shares no storage. It stays where it is.
    #[error("only players of servers that share a storage can change server")]
    NotEligible,
    /// The earlier hand-over goes on.
    #[error("they are on their way to a server already")]
    AlreadyUnderWay,
    /// The operator's teleport goes on.
    #[error("an operator is moving them")]
    MovedByOperator,
    /// They logged out before the hand-over was committed.
    #[error("the player has left")]
    PlayerLeft,
    /// Storage did not answer in time, or the lease is in doubt. Nothing was committed.
    #[error("storage cannot be reached")]
    StorageUnreachable,
    /// The ticket expired. The player is where they left.
    #[error("they did not arrive in time")]
    DidNotArrive,
    /// The player is at their last place on the server that they joined.
    #[error("they logged in again without the ticket")]
    JoinedWithoutTicket,
    /// On arrival, the teleport led to yet another server. The player is at their last place on the one that they joined.
    #[error("they went elsewhere")]
    WentElsewhere,
    /// Storage refused or failed. If the player's session ended with that, they are disconnected.
    #[error(transparent)]
    Storage(StorageFailure),
}

impl HandOverError {
    /// [`Storage`](Self::Storage), for this error of the storage.
    pub fn storage(error: impl Error + Send + Sync + 'static) -> Self {
        Self::Storage(StorageFailure(Arc::new(error)))
    }
}

impl From<NoSuchServer> for HandOverError {
    fn from(error: NoSuchServer) -> Self {
        Self::NoSuchServer(Box::new(error))
    }
}

/// The error with which storage failed a hand-over. Worlds know no storage, so they carry it without its type.
///
/// It equals only its own clones.
#[derive(Debug, Clone, thiserror::Error)]
#[error(transparent)]
pub struct StorageFailure(Arc<dyn Error + Send + Sync>);

impl StorageFailure {
    /// The error, if it is an `E`. In a `Universe` it is always a `StorageError`.
    pub fn downcast_ref<E: Error + 'static>(&self) -> Option<&E> {
        self.0.downcast_ref()
    }
}

impl PartialEq for StorageFailure {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
