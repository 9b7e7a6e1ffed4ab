//! Reads Hytale's region files: blocks, fluids, containers and entities. It never writes, and opens no file itself.
//!
//! A world is cut into chunks of 32 by 320 by 32 blocks, and a region file holds 32 by 32 of them. Open a [`Region`] on
//! anything that can be [read at an offset](ReadAt), read a [`ChunkDocument`] from it, and decode the part that you need.
//!
//! ```
//! use wayhold_region::{ChunkPosition, ChunkReader, Region};
//!
//! # let mut world = wayhold_sample_worlds::World::flat(0..32, 0..32, 63);
//! # world.chest([5, 64, 7], &[("Ingredient_Bar_Iron", 12)]);
//! # let file: Vec<u8> = world.region(0, 0);
//! let region = Region::open(file)?;
//! let mut reader = ChunkReader::new();
//! let chunk = region.read(ChunkPosition::of_column(5, 7), &mut reader)?.expect("the chunk is saved");
//!
//! assert_eq!(chunk.blocks()?.block([5, 63, 7]).name, "Soil_Grass");
//! assert_eq!(chunk.block_entities()?.containers[0].position, [5, 64, 7]);
//! # Ok::<(), wayhold_region::RegionError>(())
//! ```
//!
//! A layout or version that this crate does not know is [`RegionError::Unknown`]. It is never taken for air, or for a
//! chunk without chests.

mod block_entities;
mod blocks;
mod chunk;
mod columns;
mod cursor;
mod entities;
mod error;
mod palette;
mod position;
mod region;
mod shapes;

pub use self::block_entities::{BlockEntities, Container};
pub use self::blocks::{Block, Blocks, EMPTY, Fluid, Section};
pub use self::chunk::ChunkDocument;
pub use self::columns::ColumnTable;
pub use self::entities::Entity;
pub use self::error::RegionError;
pub use self::position::{CHUNK_SIZE, ChunkPosition, REGION_SIZE, RegionPosition, WORLD_HEIGHT};
pub use self::region::{ChunkReader, MAX_CHUNK_BYTES, ReadAt, Region};
