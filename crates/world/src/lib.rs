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
//! let trip = overworld.teleport(goat, Teleport::to([4.0, 70.0, 4.0]).in_world("arena"));
//! arena.tick(now);
//!
//! assert!(matches!(trip.outcome(), Some(TeleportOutcome::Arrived(_))));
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
mod teleport;
pub mod testing;
mod world;
mod worlds;

pub use self::components::*;
pub use self::entity::*;
pub use self::geography::*;
pub use self::math::*;
pub use self::message::*;
pub use self::name::Name;
pub use self::player::*;
pub use self::reply::*;
pub use self::rules::*;
pub use self::store::*;
pub use self::teleport::*;
pub use self::world::*;
pub use self::worlds::*;
