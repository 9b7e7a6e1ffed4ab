//! The items that lie in one chunk.

use std::fmt;

use serde::Serialize;
use wayhold::player::{Inventory, Item, LooseStack};
use wayhold_document::Document;
use wayhold_region::{ChunkDocument, ChunkPosition, RegionError};
use wayhold_world::Vector3d;

/// How many blocks from a player count as near them. It is about as far as one runs between two of the game's saves.
pub const NEAR: f64 = 48.0;

/// A block that holds items: a chest, a crate, a furnace, or a mod's.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Chest {
    /// The world's name.
    pub world: String,
    /// The block's own cell. A large chest has one.
    pub position: BlockPosition,
    /// Such as `Furniture_Village_Chest_Small`.
    pub block: String,
    /// One for each stack, in the order of the slots. What is in bags follows.
    pub items: Vec<ChestItem>,
}

/// A cell of a world.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BlockPosition {
    /// East.
    pub x: i32,
    /// Up.
    pub y: i32,
    /// South.
    pub z: i32,
}

/// A stack in a [`Chest`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ChestItem {
    /// With its state.
    pub id: String,
    /// How many.
    pub quantity: i64,
    #[serde(skip)]
    pub(super) item: Item,
}

/// A chunk's chests that hold something.
#[derive(Debug, Default)]
pub(super) struct ChunkChests {
    pub chests: Vec<Chest>,
    /// Whether there may be others, in a layout that is not known.
    pub is_partial: bool,
}

impl BlockPosition {
    pub(super) fn distance(self, point: Vector3d) -> f64 {
        (Vector3d::from([self.x, self.y, self.z].map(f64::from)) + 0.5).distance(point)
    }
}

/// As coordinates are typed.
impl fmt::Display for BlockPosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.x, self.y, self.z)
    }
}

impl Chest {
    pub(super) fn count(&self, item: &Item) -> i64 {
        self.items.iter().filter(|stack| stack.item == *item).map(|stack| stack.quantity).sum()
    }

    /// About how much memory it takes.
    pub(super) fn bytes(&self) -> usize {
        let texts: usize = self.items.iter().map(|stack| stack.id.len() + stack.item.bytes()).sum();
        size_of::<Self>() + self.world.len() + self.block.len() + size_of_val(&self.items[..]) + texts
    }
}

impl ChunkChests {
    pub const PARTIAL: &str = "Wayhold does not know the layout of some of its containers";

    pub fn of(chunk: ChunkDocument<'_>, world: &str) -> Result<Self, RegionError> {
        let mut block_entities = chunk.block_entities()?;
        let mut found = Self { chests: Vec::new(), is_partial: block_entities.has_unknown_data };
        block_entities.containers.retain(|container| !container.stacks.is_empty());
        // Most chunks end here, with none of their blocks decoded.
        if block_entities.containers.is_empty() {
            return Ok(found);
        }
        let blocks = chunk.blocks()?;
        for of_one_block in block_entities.containers.chunk_by(|a, b| a.position == b.position) {
            let [x, y, z] = of_one_block[0].position;
            let stacks = of_one_block.iter().flat_map(|container| &container.stacks).map(|(_, stack)| stack.clone());
            found.chests.push(Chest {
                world: world.to_owned(),
                position: BlockPosition { x, y, z },
                block: blocks.block([x, y, z]).name.to_owned(),
                items: items_of(stacks),
            });
        }
        Ok(found)
    }
}

/// What lies on the ground for anybody to pick up.
pub(super) fn dropped_in(chunk: ChunkDocument<'_>) -> Result<Vec<ChestItem>, RegionError> {
    Ok(items_of(
        chunk.entities()?.into_iter().filter(|entity| entity.can_be_picked_up).filter_map(|entity| entity.stack),
    ))
}

/// A stack in the world is read by the same rules as a player's, so a bag's contents count too.
fn items_of(stacks: impl Iterator<Item = Document>) -> Vec<ChestItem> {
    let stacks: Vec<_> = stacks.map(|stack| LooseStack { stack, origin: None, stack_size: 1 }).collect();
    let inventory = Inventory::default().with(&stacks);
    let stacks = inventory.all_stacks().into_iter();
    stacks.map(|stack| ChestItem { id: stack.id.clone(), quantity: stack.quantity, item: stack.item() }).collect()
}

/// The chunks that have any column [near](NEAR) a point.
pub(super) fn chunks_near(point: Vector3d) -> Vec<ChunkPosition> {
    let [first, last] =
        [-NEAR, NEAR].map(|offset| (point + offset).floor().as_ivec3()).map(|at| ChunkPosition::of_column(at.x, at.z));
    let mut chunks = Vec::new();
    for z in first.z..=last.z {
        chunks.extend((first.x..=last.x).map(|x| ChunkPosition { x, z }));
    }
    chunks.retain(|chunk| {
        let [west, north] = chunk.corner().map(f64::from);
        let nearest = Vector3d::new(point.x.clamp(west, west + 32.0), point.y, point.z.clamp(north, north + 32.0));
        nearest.distance(point) <= NEAR
    });
    chunks
}
