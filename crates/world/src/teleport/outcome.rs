use std::fmt;
use std::sync::Arc;

use wayhold_document::DocumentError;

use super::footing::Point;
use crate::{HandOverError, LOWEST_Y, MAX_COORDINATE, Printable, TaskError, Transform, Vector3d};

/// How many teleports a client may have left to confirm. One more is refused.
///
/// Ids repeat after 256, which does no harm since they are confirmed in order.
pub const MAX_PENDING_TELEPORTS: usize = 1024;

/// How a teleport ended. Each ends exactly once.
#[derive(Debug, Clone, PartialEq)]
pub enum TeleportOutcome {
    /// The entity is there, and a player's client has said so.
    Arrived(Place),
    /// The player was put there, but their client did not say so.
    Unconfirmed(Place, Silence),
    /// The player is on this other server now.
    HandedOver(String),
    /// Nothing changed.
    Failed(TeleportError),
}

impl TeleportOutcome {
    /// Where the entity was put, if that is on this server.
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Arrived(place) | Self::Unconfirmed(place, _) => Some(place),
            Self::HandedOver(_) | Self::Failed(_) => None,
        }
    }

    /// Why nothing changed, if nothing did.
    pub fn error(&self) -> Option<&TeleportError> {
        if let Self::Failed(error) = self { Some(error) } else { None }
    }
}

/// A place in a world.
#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    /// The world's name.
    pub world: Arc<str>,
    /// With the head's rotation.
    pub transform: Transform,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = self.transform.position;
        write!(f, "{:.1} {:.1} {:.1} in {}", at.x, at.y, at.z, Printable(&self.world))
    }
}

/// Why a client did not confirm a teleport.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Silence {
    /// The deadline passed.
    TimedOut,
    /// The player left first.
    Disconnected,
    /// The player changed world first.
    MovedOn,
}

/// Why a teleport did not happen.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TeleportError {
    /// No world has this name.
    #[error("world not found: {}{}", Printable(.world), listing("the worlds are", .known))]
    WorldNotFound {
        /// As it was asked for.
        world: String,
        /// The worlds that there are.
        known: Vec<String>,
    },
    /// The world stopped while the entity was on its way, so the entity is back where it was.
    #[error("world {} has stopped", Printable(.0))]
    WorldStopped(String),
    /// An offline player would find the world gone.
    #[error("world {} is temporary: the game deletes it, and would strand the player", Printable(.0))]
    TemporaryWorld(String),
    /// A coordinate or an angle is NaN or infinite.
    #[error("the destination is not finite")]
    NotFinite,
    /// See [`is_in_bounds`](crate::is_in_bounds).
    #[error("the destination is out of bounds: Y starts at {LOWEST_Y}, and no coordinate goes past {MAX_COORDINATE}")]
    OutOfBounds,
    /// The destination is relative to a position that the entity does not have.
    #[error("there is no current position to go from: give all three coordinates")]
    NoPosition,
    /// `_` was given for X or Z.
    #[error("only Y can be given as a height above the ground")]
    GroundOnlyForY,
    /// The world lists fewer spawns.
    #[error("world {} has no spawn {index}: it has {count}, counted from 0", Printable(.world))]
    NoSuchSpawn {
        /// The world's name.
        world: String,
        /// As it was asked for.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// A stored player would log in [where there is no ground](crate::WorldConfig::has_ground_for).
    #[error("the destination is below the world, which starts at Y 0")]
    BelowWorld,
    /// The player has no such home.
    #[error("no home is named {}{}", Printable(.name), listing("the homes are", .known))]
    HomeNotFound {
        /// As it was asked for.
        name: String,
        /// The player's homes.
        known: Vec<String>,
    },
    /// The history has nothing in that direction.
    #[error("there is no place to go {0} to")]
    HistoryEmpty(&'static str),
    /// The world was given no [`Terrain`](crate::Terrain).
    #[error("that needs terrain, and this server has none for the world")]
    NoTerrain,
    /// The terrain was still loading. A live teleport waits for it until its deadline, and a stored player's in their inbox.
    #[error("the terrain there is not loaded")]
    TerrainNotLoaded,
    /// The terrain could not be loaded.
    #[error("the terrain there cannot be loaded: {0}")]
    TerrainFailed(String),
    /// The search ended without finding one.
    #[error("there is no safe ground there")]
    NoSafePlace,
    /// The destination is certainly in rock or lava. See [`IfBlocked`](crate::IfBlocked).
    #[error("the destination is in {}; {}", Printable(.block), way_out(*.nearest_safe))]
    Blocked {
        /// The name of the block or fluid.
        block: String,
        /// Where a safe landing would go.
        nearest_safe: Option<Vector3d>,
    },
    /// A listener refused it, for this reason.
    #[error("{0}")]
    Vetoed(String),
    /// The entity moved during the warm-up.
    #[error("it was cancelled by moving")]
    Moved,
    /// The warm-up was cancelled, by [`Store::cancel_warm_up`](crate::Store::cancel_warm_up).
    #[error("it was cancelled")]
    Cancelled,
    /// A later teleport came while this one was waiting.
    #[error("another teleport took its place")]
    Superseded,
    /// The deadline passed before the entity could move.
    #[error("it timed out")]
    TimedOut,
    /// See [`MAX_PENDING_TELEPORTS`].
    #[error("the client has {MAX_PENDING_TELEPORTS} teleports to confirm already")]
    TooManyPending,
    /// The entity was removed, or the player left.
    #[error("they are no longer here")]
    EntityGone,
    /// [`World::add_player`](crate::World::add_player) takes only a player who is in no world.
    #[error("the player is in a world already")]
    AlreadyInWorld,
    /// No world takes a player whose lease is in doubt, or who is on the way to another server. Try again later.
    #[error("play is paused, since another server may have the player")]
    Paused,
    /// The hand-over to another server did not happen.
    #[error("server {} did not take the player: {cause}", Printable(.server))]
    Server {
        /// The server's name.
        server: String,
        /// What went wrong.
        cause: HandOverError,
    },
    /// What is stored about the player cannot be read.
    #[error(transparent)]
    Unreadable(#[from] DocumentError),
    /// The request never reached the world, or a listener panicked.
    #[error(transparent)]
    Task(#[from] TaskError),
}

fn way_out(nearest_safe: Option<Vector3d>) -> String {
    match nearest_safe {
        Some(spot) => format!("the nearest safe spot is {}", Point(spot)),
        None => "there is no safe spot near it".to_owned(),
    }
}

fn listing(introduction: &str, names: &[String]) -> String {
    const MOST_NAMED: usize = 12;
    let shown: Vec<_> = names.iter().take(MOST_NAMED).map(|name| Printable(name).to_string()).collect();
    let more = if names.len() > MOST_NAMED { ", …" } else { "" };
    if names.is_empty() { String::new() } else { format!(" ({introduction} {}{more})", shown.join(", ")) }
}
