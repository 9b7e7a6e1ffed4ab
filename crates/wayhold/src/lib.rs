//! Teleports and player storage for Hytale servers: a player is always in exactly one place, and a save that was
//! confirmed is never lost.
//!
//! It has no world generation, combat or network. A client is typed events; `wayhold-server` carries them over QUIC.
//!
//! ```
//! use wayhold::{Teleport, TeleportOutcome, Universe, Uuid, WorldConfig, testing};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! // With `.folder("my-server")`, worlds and storage come from a server's folder. Without, they are in memory.
//! let universe = Universe::builder().world(WorldConfig::new("hub")).open().await?;
//! let (ada, _client) = testing::join(&universe, Uuid::new_v4(), "Ada").await?;
//!
//! match ada.teleport(Teleport::to([10.0, 80.0, -5.0]).in_world("hub")).await {
//!     TeleportOutcome::Failed(cause) => println!("nothing changed: {cause}"),
//!     outcome => println!("{outcome:?}"),
//! }
//!
//! universe.leave(&ada).await?;
//! assert_eq!(universe.player_storage().load(ada.uuid()).await?.world(), Some("hub"));
//! # Ok(()) }
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Run worlds and players | [`Universe`], [`UniverseBuilder`], [`Universe::join`] |
//! | Use your own loop and network | [`UniverseBuilder::own_loop`], [`ServerEvent`], [`ClientEvent`] |
//! | Keep your own entities, and take only safe storage | [`storage`] |
//! | Move somebody | [`Teleport`], [`TeleportOutcome`] |
//! | Land on safe ground | [`terrain`], [`Terrain`] |
//! | Add components and systems | [`UniverseBuilder::component`], [`Systems`], [`Store`] |
//! | Act when a player joins or leaves | [`UniverseBuilder::on_join`], [`UniverseBuilder::on_leave`] |
//! | Add a command | [`commands`] |
//! | Run the commands somewhere other than in a universe | [`commands::CommandHost`] |
//! | Store players your own way | [`PlayerStorage`] |
//! | Edit, search and restore stored players | the crate `wayhold-operator` |
//! | Test all that | [`testing`] |
//!
//! A universe saves on the Tokio runtime that it was opened on, and its methods can be awaited on any executor while
//! that runtime runs. A current-thread runtime runs only while some thread is in its `Runtime::block_on`. Until one is,
//! nothing is saved, and a join, save or leave that is awaited elsewhere waits. So a loop that blocks with another
//! executor should open its universe on a multi-thread runtime.
//!
//! The feature `sqlite`, on by default, gives the game's files a history and leases. `postgres` and `mysql` add those
//! databases. With none, no database driver is compiled.

pub mod admission;
#[doc(alias = "BsonUtil")]
pub mod bson_util;
pub mod change;
mod clock;
pub mod commands;
#[doc(hidden)]
pub mod destinations;
pub mod folder;
mod game_json;
#[doc(hidden)]
pub mod online;
pub mod player;
mod providers;
mod records;
pub mod servers;
pub mod terrain;
pub mod testing;
mod universe;
pub mod warps;

pub use async_trait::async_trait;
pub use uuid::Uuid;
pub use wayhold_document as document;
pub use wayhold_document::{Document, Value};
pub use wayhold_region as region;
pub use wayhold_storage as storage;
pub use wayhold_storage::{Storage, StorageError};
pub use wayhold_world::{
    AddReason, AlreadyPresent, AlreadyRegistered, Angle, Archetype, Atlas, BadAcknowledgement, Clearance, ClientEvent,
    ClientSink, ColumnState, CommandBuffer, Component, ComponentRegistry, Coordinate, Destination, FALLBACK_SPAWN,
    FlatTerrain, HeadRotation, Holder, Homes, IfBlocked, InvalidNumber, LOWEST_Y, MAX_COORDINATE, MAX_HISTORY,
    MAX_PENDING_TELEPORTS, MAX_PLAYER_TASKS, MAX_REACTION_DEPTH, MAX_WORLD_TASKS, Message, Movement, MovementStates,
    MovementStatesComponent, Name, PendingTeleport, PerWorldData, Place, Player, PlayerRef, Pose, Query, RANDOM_TRIES,
    Ref, RemoveReason, Reply, Rescue, RespawnPoint, ReturnPoint, Rotation, Rules, SAFE_LANDING_REACH, ServerEvent,
    Silence, SpawnProvider, Store, StoreError, StoredWorlds, Stranded, Systems, TICK, TaskError, Teleport,
    TeleportCounts, TeleportEnded, TeleportError, TeleportEvent, TeleportHandle, TeleportHistory, TeleportId,
    TeleportOutcome, Terrain, Transform, TransformComponent, Turn, UuidComponent, Vector3d, Vector3f, Vector3i,
    Velocity, Versioned, WarmUp, Waypoint, World, WorldConfig, WorldError, Worlds, is_in_bounds,
};
// Only Wayhold's other crates need these, so they are not in the reference, and may change in any release.
#[doc(hidden)]
pub use wayhold_world::{AngleUnit, Printable, ServerPlaces};

pub use self::clock::{Clock, TokioClock};
pub use self::providers::{
    BuiltInProvider, FilePlayerStorage, PlayerStorage, PlayerStorageProvider, PlayerStorageProviders, SaveConfig,
    StoredPlayers, check_player_storage, decode_player, encode_player,
};
pub use self::universe::{
    Histogram, JoinEvent, LeaveEvent, Login, MAX_PLAYER_NAME_LENGTH, NotSaved, OpenError, Stats, TradeError, Universe,
    UniverseBuilder,
};

/// Runs file work where it holds up no other task. Outside Tokio there is no such place, so it runs on the caller's
/// thread.
#[doc(hidden)]
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let Ok(runtime) = tokio::runtime::Handle::try_current() else { return work() };
    match runtime.spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop the caller too.
        Err(Err(_)) => std::future::pending().await,
    }
}

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
