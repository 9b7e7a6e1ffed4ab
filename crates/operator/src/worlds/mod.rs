//! What the saved worlds show: chests, where lost items went, and the map. Nothing here writes.

mod backups;
mod bystanders;
mod canvas;
mod chests;
mod colours;
mod contents;
mod deposits;
mod hints;
mod maps;
mod trail;
mod unchecked;
mod whereabouts;

pub(crate) use self::backups::BackedUpWorlds;
pub(crate) use self::canvas::PieceCache;
pub(crate) use self::chests::ChestCache;
pub use self::chests::{ChestList, ChestQuery, Chests, ItemsInWorlds};
pub use self::contents::{BlockPosition, Chest, ChestItem, NEAR};
pub(crate) use self::hints::Hints;
pub use self::maps::{Area, MAX_MAP_SIDE, MAX_TILE_LEVEL, Map, Maps, TILE_SIDE, TerrainInfo, Tile};
pub(crate) use self::whereabouts::{LossSpan, Whereabouts};
