//! Where blocks, chunks and regions lie.

use std::fmt;

/// The blocks along each side of a chunk, and of a section.
pub const CHUNK_SIZE: i32 = 32;

/// The blocks along each side of a region.
pub const REGION_SIZE: i32 = 1024;

/// A world in region files has blocks from Y 0 to one below this.
pub const WORLD_HEIGHT: i32 = 320;

pub(crate) const SECTIONS: usize = 10;
pub(crate) const CELLS: usize = 32 * 32 * 32;
pub(crate) const SLOTS: usize = 32 * 32;

/// A chunk's place, counted in chunks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChunkPosition {
    /// East.
    pub x: i32,
    /// South.
    pub z: i32,
}

/// A region's place, counted in regions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegionPosition {
    /// East.
    pub x: i32,
    /// South.
    pub z: i32,
}

impl ChunkPosition {
    /// The chunk that has the blocks with this X and Z.
    pub fn of_column(x: i32, z: i32) -> Self {
        Self { x: x >> 5, z: z >> 5 }
    }

    /// The region that has it.
    pub fn region(self) -> RegionPosition {
        RegionPosition { x: self.x >> 5, z: self.z >> 5 }
    }

    /// The lowest X and Z of its blocks.
    pub fn corner(self) -> [i32; 2] {
        [self.x << 5, self.z << 5]
    }

    pub(crate) fn slot(self) -> usize {
        column_index(self.x, self.z)
    }

    /// The block with this number. A chunk numbers its blocks by X, then Z, then Y.
    pub(crate) fn block(self, index: i32) -> [i32; 3] {
        let [x, z] = self.corner();
        [x + (index & 31), index >> 10, z + ((index >> 5) & 31)]
    }
}

impl fmt::Display for ChunkPosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, z] = self.corner();
        write!(f, "the chunk at X {x}, Z {z}")
    }
}

impl RegionPosition {
    /// The region that a file of this name holds. `None` for any other file.
    pub fn of_file(name: &str) -> Option<Self> {
        let (x, z) = name.strip_suffix(".region.bin")?.split_once('.')?;
        let region = Self { x: x.parse().ok()?, z: z.parse().ok()? };
        let has_coordinates = region.x.checked_mul(REGION_SIZE).and(region.z.checked_mul(REGION_SIZE)).is_some();
        // The game would never open `01.+2.region.bin`.
        if has_coordinates && region.file_name() == name { Some(region) } else { None }
    }

    /// The name of its file, in a world's `chunks/`.
    pub fn file_name(self) -> String {
        format!("{}.{}.region.bin", self.x, self.z)
    }

    /// The lowest X and Z of its blocks.
    pub fn corner(self) -> [i32; 2] {
        [self.x << 10, self.z << 10]
    }

    /// Every chunk that it has room for, in the order of its index.
    pub fn chunks(self) -> impl Iterator<Item = ChunkPosition> {
        (0..SLOTS as i32)
            .map(move |slot| ChunkPosition { x: (self.x << 5) + (slot & 31), z: (self.z << 5) + (slot >> 5) })
    }
}

pub(crate) fn column_index(x: i32, z: i32) -> usize {
    (((z & 31) << 5) | (x & 31)) as usize
}

/// A block's number within its section.
pub(crate) fn cell_index([x, y, z]: [i32; 3]) -> usize {
    ((y & 31) << 10) as usize | column_index(x, z)
}
