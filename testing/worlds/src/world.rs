//! A world in memory, to build in and then write as the game's region files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::Path;

use bson::{Document, doc};

use crate::encode::{Layout, chunk_document, region_file};

pub(crate) const CELLS: usize = 32 * 32 * 32;

/// Blocks, fluids, chests and dropped items. A chunk is saved once anything has been put into it.
#[derive(Debug, Clone)]
pub struct World {
    /// The build of the game whose files it gives.
    pub layout: Layout,
    /// Of blocks and fluids. A cell holds a place in this list.
    names: Vec<String>,
    chunks: BTreeMap<(i32, i32), Chunk>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Chunk {
    /// For each section its cells, or none if nothing was ever put there.
    pub blocks: [Vec<u16>; 10],
    pub fluids: [Vec<u16>; 10],
    /// The components of each block that has some, by its number in the chunk.
    pub block_entities: BTreeMap<usize, Document>,
    /// The components of each entity, with the section that it is in.
    pub entities: Vec<(usize, Document)>,
}

impl Default for World {
    fn default() -> Self {
        Self { layout: Layout::Chunks, names: vec!["Empty".to_owned()], chunks: BTreeMap::new() }
    }
}

impl World {
    /// Stone, with grass at Y `top`.
    pub fn flat(xs: Range<i32>, zs: Range<i32>, top: i32) -> Self {
        let mut world = Self::default();
        world.fill(xs.clone(), 0..top, zs.clone(), "Rock_Stone");
        world.fill(xs, top..top + 1, zs, "Soil_Grass");
        world
    }

    /// Puts one block.
    pub fn set(&mut self, [x, y, z]: [i32; 3], block: &str) {
        self.fill(x..x + 1, y..y + 1, z..z + 1, block);
    }

    /// Fills a box with a block.
    pub fn fill(&mut self, xs: Range<i32>, ys: Range<i32>, zs: Range<i32>, block: &str) {
        self.fill_layer([xs, ys, zs], block, |chunk| &mut chunk.blocks);
    }

    /// Fills a box with a fluid, in place of its blocks.
    pub fn flood(&mut self, xs: Range<i32>, ys: Range<i32>, zs: Range<i32>, fluid: &str) {
        self.fill(xs.clone(), ys.clone(), zs.clone(), "Empty");
        self.fill_layer([xs, ys, zs], fluid, |chunk| &mut chunk.fluids);
    }

    fn fill_layer(&mut self, [xs, ys, zs]: [Range<i32>; 3], name: &str, layer: fn(&mut Chunk) -> &mut [Vec<u16>; 10]) {
        let id = self.names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        });
        for z in zs {
            for x in xs.clone() {
                let sections = layer(self.chunk_of([x, 0, z]));
                for y in ys.clone() {
                    let index = index_of([x, y, z]);
                    let cells = &mut sections[index / CELLS];
                    cells.resize(CELLS, 0);
                    cells[index % CELLS] = id as u16;
                }
            }
        }
    }

    /// Puts a chest with these items and quantities, in place of any that is there.
    pub fn chest(&mut self, position: [i32; 3], items: &[(&str, i32)]) {
        let slots = items.iter().enumerate().map(|(slot, &(id, count))| (slot.to_string(), stack(id, count).into()));
        let container = doc! { "Id": "Simple", "Capacity": 18, "Items": slots.collect::<Document>() };
        let component = if self.layout == Layout::Launch { "container" } else { "ItemContainerBlock" };
        self.block_entity(position, "Furniture_Crude_Chest_Small", doc! { component: { "ItemContainer": container } });
    }

    /// Puts a block that has components of its own.
    pub fn block_entity(&mut self, position: [i32; 3], block: &str, components: Document) {
        self.set(position, block);
        self.chunk_of(position).block_entities.insert(index_of(position), components);
    }

    /// Lays items on the ground.
    pub fn drop_item(&mut self, position: [i32; 3], id: &str, count: i32) {
        let [x, y, z] = position.map(f64::from);
        let components =
            doc! { "Transform": { "Position": { "X": x, "Y": y, "Z": z } }, "Item": { "Item": stack(id, count) } };
        self.chunk_of(position).entities.push((index_of(position) / CELLS, components));
    }

    fn chunk_of(&mut self, [x, _, z]: [i32; 3]) -> &mut Chunk {
        self.chunks.entry((x >> 5, z >> 5)).or_default()
    }

    /// The document of a chunk, which is counted in chunks.
    pub fn chunk(&self, x: i32, z: i32) -> Document {
        chunk_document(&self.chunks[&(x, z)], &self.names, self.layout)
    }

    /// The file of a region, which is counted in regions.
    pub fn region(&self, x: i32, z: i32) -> Vec<u8> {
        let inside = self.chunks.keys().filter(|chunk| (chunk.0 >> 5, chunk.1 >> 5) == (x, z));
        region_file(inside.map(|&(x, z)| ([x, z], self.chunk(x, z))))
    }

    /// Writes its regions into `chunks/` of a world's folder.
    pub fn write(&self, world_folder: impl AsRef<Path>) {
        let folder = world_folder.as_ref().join("chunks");
        fs::create_dir_all(&folder).expect("a writable folder");
        for (x, z) in self.chunks.keys().map(|(x, z)| (x >> 5, z >> 5)).collect::<BTreeSet<_>>() {
            fs::write(folder.join(format!("{x}.{z}.region.bin")), self.region(x, z)).expect("a writable folder");
        }
    }
}

fn index_of([x, y, z]: [i32; 3]) -> usize {
    (y * 1024 + z.rem_euclid(32) * 32 + x.rem_euclid(32)) as usize
}

fn stack(id: &str, count: i32) -> Document {
    doc! { "Id": id, "Quantity": count, "Durability": 0.0, "MaxDurability": 0.0, "OverrideDroppedItemAnimation": false }
}
