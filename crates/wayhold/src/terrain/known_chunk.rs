//! A chunk whose blocks have each been given their kind, and the rules for standing in it.

use wayhold_region::{Blocks, CHUNK_SIZE, ChunkPosition, EMPTY, Section, WORLD_HEIGHT};
use wayhold_world::{Vector3d, Vector3i};

use super::{BlockKind, BlockTable, is_lava};

/// The game saves a player who stands on a block a hair above or below its top.
const TOLERANCE: f64 = 0.01;

/// Less than a crouching player, so that nobody in a low passage counts as buried.
const SHORTEST_BODY: f64 = 1.3;

/// A little more than half of a player's width.
const BODY_RADIUS: f64 = 0.35;

pub(super) struct KnownChunk {
    position: ChunkPosition,
    blocks: Blocks,
    /// For each section, the kind of each of its block names, and whether each of its fluid names is one.
    kinds: Vec<(Vec<BlockKind>, Vec<bool>)>,
    /// From this Y up there is only air.
    sky: i32,
}

impl KnownChunk {
    pub fn new(position: ChunkPosition, blocks: Blocks, table: Option<&dyn BlockTable>) -> Self {
        let kinds_in = |section: &Section| {
            let kind_of = |name| {
                let known = table.and_then(|table| table.kind_of(name, section.migration()));
                known.unwrap_or_else(|| BlockKind::by_name(name))
            };
            (section.block_names().map(kind_of).collect(), section.fluid_names().map(|name| name != EMPTY).collect())
        };
        let sections_in_use = blocks.sections().iter().rposition(|section| !section.is_air()).map_or(0, |top| top + 1);
        Self {
            position,
            sky: sections_in_use as i32 * CHUNK_SIZE,
            kinds: blocks.sections().iter().map(kinds_in).collect(),
            blocks,
        }
    }

    pub fn bytes(&self) -> usize {
        self.blocks.bytes()
    }

    /// The kind of a cell's block, and whether the cell has a fluid.
    fn cell(&self, cell: Vector3i) -> (BlockKind, bool) {
        if !(0..self.sky).contains(&cell.y) {
            return (BlockKind::Passable, false);
        }
        let index = (cell.y / CHUNK_SIZE) as usize;
        let section = &self.blocks.sections()[index];
        let (kinds, is_fluid) = &self.kinds[index];
        (kinds[section.block_index(cell.into())], is_fluid[section.fluid_index(cell.into())])
    }

    fn is_free(&self, cell: Vector3i) -> bool {
        self.cell(cell) == (BlockKind::Passable, false)
    }

    /// The highest cell that one would not fall through. The game's own height map can be stale, and counts leaves.
    pub fn height(&self, x: i32, z: i32) -> Option<i32> {
        (0..self.sky).rfind(|&y| !self.is_free(Vector3i::new(x, y, z)))
    }

    pub fn is_safe(&self, feet: Vector3i) -> bool {
        (1..=WORLD_HEIGHT).contains(&feet.y)
            && self.is_free(feet)
            && self.is_free(feet + Vector3i::Y)
            && matches!(self.cell(feet - Vector3i::Y), (BlockKind::Full | BlockKind::Floor, false))
    }

    /// The name of the block or fluid that a player at `feet` would certainly be stuck or burn in.
    pub fn obstacle(&self, feet: Vector3d) -> Option<&str> {
        let cell_at = |y: f64| feet.with_y(y).floor().as_ivec3();
        // Somebody whose feet are part of the way up a cell stands on what is in it, such as a slab or snow.
        for cell in [cell_at((feet.y - TOLERANCE).ceil()), cell_at(feet.y + SHORTEST_BODY)] {
            let block = self.blocks.block(cell.into());
            if self.cell(cell).0 == BlockKind::Full && block.filler == [0; 3] {
                return Some(block.name);
            }
            if let Some(lava) = self.lava_in(cell) {
                return Some(lava);
            }
        }
        // Lava under the feet counts only if it is under all of them, since one can lean out over a pool's rim.
        let below = feet - Vector3d::Y * TOLERANCE;
        let corners = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];
        let lava_below =
            |[x, z]: [f64; 2]| self.lava_in((below + Vector3d::new(x, 0.0, z) * BODY_RADIUS).floor().as_ivec3());
        if corners.into_iter().all(|corner| lava_below(corner).is_some()) { lava_below([0.0, 0.0]) } else { None }
    }

    fn lava_in(&self, cell: Vector3i) -> Option<&str> {
        let fluid = self.blocks.fluid(cell.into()).name;
        let is_here = ChunkPosition::of_column(cell.x, cell.z) == self.position;
        if is_here && is_lava(fluid) && self.cell(cell).0 == BlockKind::Passable { Some(fluid) } else { None }
    }
}
