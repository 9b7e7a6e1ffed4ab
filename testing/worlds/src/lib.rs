//! Generated worlds, asset packs and backups for Wayhold's tests. It shares no code with the reader that it tests.

pub mod archive;
pub mod assets;
mod encode;
mod landscape;
mod world;

pub use bson;

pub use self::encode::{Layout, pack_chunk, packed_region_file, region_file};
pub use self::world::World;
