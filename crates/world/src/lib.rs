//! Worlds, entities and teleports for Hytale servers.
//!
//! A [`Store`] holds one world's entities. It is a synchronous state machine: it has no thread, clock or socket, and
//! acts only when its owner calls it with the time. [`World`] and [`PlayerRef`] are handles that queue work for it
//! from any thread. Most servers use these through the `wayhold` crate, which adds storage and drives the stores.
//!
//! ```
//! use std::time::Instant;
//! use wayhold_world::*;
//!
//! let now = Instant::now();
//! let worlds = Worlds::new("default", Rules::default());
//! let mut overworld = worlds.add(WorldConfig::new("default"), now)?;
//! let mut arena = worlds.add(WorldConfig::new("arena"), now)?;
//!
//! let goat = overworld.add_entity(Holder::new().with(TransformComponent::default()), AddReason::Spawn);
//! let teleport = overworld.teleport(goat, Teleport::to([4.0, 70.0, 4.0]).in_world("arena"));
//! arena.tick(now);
//!
//! assert!(matches!(teleport.outcome(), Some(TeleportOutcome::Arrived(_))));
//! assert_eq!((overworld.len(), arena.len()), (0, 1));
//! # Ok::<(), WorldError>(())
//! ```

mod components;
mod entity;
mod geography;
mod math;
mod message;
mod name;
#[cfg(feature = "protocol")]
mod packets;
mod player;
mod reply;
mod rules;
mod store;
mod systems;
mod teleport;
pub mod testing;
mod time;
mod world;
mod worlds;

pub use self::components::motion::{
    HeadRotation, MovementStates, MovementStatesComponent, TransformComponent, Velocity,
};
pub use self::components::places::{Homes, ReturnPoint, Waypoint};
pub use self::components::player::{PerWorldData, Player, RespawnPoint, UuidComponent};
pub use self::entity::holder::{AlreadyPresent, Archetype, Component, Holder};
pub use self::entity::query::Query;
pub use self::entity::registry::{AlreadyRegistered, ComponentRegistry};
pub use self::entity::typed::Versioned;
pub use self::geography::atlas::{Atlas, StoredWorlds};
pub use self::geography::config::WorldConfig;
pub use self::geography::spawn::{FALLBACK_SPAWN, SpawnProvider};
pub use self::geography::terrain::{Clearance, ColumnState, FlatTerrain, RANDOM_TRIES, SAFE_LANDING_REACH, Terrain};
pub use self::math::{
    Angle, LOWEST_Y, MAX_COORDINATE, Rotation, Transform, Vector3d, Vector3f, Vector3i, is_in_bounds,
};
pub use self::message::Message;
pub use self::name::Name;
pub use self::player::events::{ClientEvent, ClientSink, Movement, Pose, ServerEvent};
pub use self::player::player_ref::{MAX_PLAYER_TASKS, PlayerRef};
pub use self::reply::{Reply, TaskError};
pub use self::rules::Rules;
pub use self::store::command_buffer::{CommandBuffer, MAX_REACTION_DEPTH};
pub use self::store::waiting::WarmUp;
pub use self::store::{AddReason, Ref, RemoveReason, Store, StoreError};
pub use self::systems::{Systems, TeleportEnded, TeleportEvent};
pub use self::teleport::completion::TeleportHandle;
pub use self::teleport::counts::TeleportCounts;
pub use self::teleport::destination::{Coordinate, Destination, InvalidNumber, Turn};
pub use self::teleport::footing::IfBlocked;
pub use self::teleport::hand_over_error::{HandOverError, NoSuchServer, StorageFailure};
pub use self::teleport::history::{MAX_HISTORY, TeleportHistory};
pub use self::teleport::outcome::{MAX_PENDING_TELEPORTS, Place, Silence, TeleportError, TeleportOutcome};
pub use self::teleport::pending::{BadAcknowledgement, PendingTeleport, TeleportId};
pub use self::teleport::request::Teleport;
pub use self::teleport::rescue::{Rescue, Stranded};
pub use self::time::TICK;
pub use self::world::{MAX_WORLD_TASKS, World};
pub use self::worlds::{WorldError, Worlds};
// Only Wayhold's other crates need these, so they are not in the reference, and may change in any release.
#[doc(hidden)]
pub use self::{
    components::encoding::AngleUnit, components::places::ServerPlaces, message::Printable,
    store::waiting::WARM_UP_DRIFT, teleport::hand_over::HandOverRequest, teleport::remote::Route,
    teleport::rescue::clearance_of_stored,
};
