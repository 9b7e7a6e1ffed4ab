//! The ground that the game has saved. It is only read, and the game may go on writing it meanwhile.
//!
//! A [`ServerFolder`](crate::folder::ServerFolder) gives each of its worlds a [`Terrain`](crate::Terrain) of this kind, and
//! so does a [`Universe`](crate::Universe) that is opened on one.
//!
//! ```
//! use wayhold::folder::ServerFolder;
//! use wayhold::{Document, IfBlocked, Teleport};
//!
//! # let server = tempfile::tempdir()?;
//! # wayhold_sample_worlds::World::flat(0..32, 0..32, 63).write(server.path().join("universe/worlds/default"));
//! let worlds = ServerFolder::open(server.path())?.atlas()?;
//! let mut player = Document::parse(r#"{"Components": {}}"#)?;
//!
//! let into_rock = Teleport::to([10.5, 5.0, 7.5]).if_blocked(IfBlocked::Refuse);
//! let refusal = into_rock.apply_offline(&mut player, &worlds).unwrap_err();
//! assert_eq!(refusal.to_string(), "the destination is in Rock_Stone; the nearest safe spot is 10.5 64 7.5");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For chests and single blocks, take a [`SavedWorld`] and read its [regions](crate::region).

mod block_kind;
mod cache;
mod known_chunk;
mod saved_terrain;
mod saved_world;

pub use self::block_kind::{BlockKind, BlockTable};
#[doc(hidden)]
pub use self::block_kind::{is_lava, stateless_block};
#[doc(hidden)]
pub use self::cache::BoundedCache;
pub use self::saved_terrain::{MAX_CACHED_TERRAIN_BYTES, SavedTerrain, SavedTerrains};
pub use self::saved_world::{RegionBytes, RegionFolder, RegionStore, SavedRegion, SavedWorld, Unreadable};
