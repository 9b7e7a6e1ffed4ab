//! The colours of the map. The assets have the game's own, and these stand in for blocks that they lack.

use wayhold::terrain::{BlockKind, stateless_block};
use wayhold_region::EMPTY;

use crate::assets::{Definitions, Paint};

/// A chunk that cannot be read must not look like land, sea or nothing.
pub(super) const UNREADABLE: [u8; 3] = [0xc0, 0x50, 0xc0];

const UNKNOWN_BLOCK: [u8; 3] = [0x9a, 0x86, 0x70];

/// By a word in the block's name. The first that fits counts.
#[rustfmt::skip]
const BLOCKS: [(&str, [u8; 3]); 26] = [
    ("Snow", [0xe4, 0xf0, 0xf4]), ("Ice", [0xa8, 0xd0, 0xec]), ("Frozen", [0xb8, 0xc8, 0xd0]),
    ("Lava", [0xd8, 0x50, 0x20]), ("Magma", [0x50, 0x38, 0x34]), ("Volcanic", [0x44, 0x3c, 0x40]),
    ("Burnt", [0x48, 0x40, 0x38]), ("Basalt", [0x54, 0x54, 0x5c]), ("Shale", [0x60, 0x66, 0x70]),
    ("Slate", [0x60, 0x66, 0x70]), ("Marble", [0xdc, 0xd8, 0xd0]), ("Chalk", [0xdc, 0xd8, 0xd0]),
    ("Quartzite", [0xc8, 0xc0, 0xb4]), ("Sandstone", [0xd0, 0xac, 0x70]), ("Sand", [0xe8, 0xd0, 0x8c]),
    ("Gravel", [0x90, 0x8c, 0x84]), ("Moss", [0x5c, 0x84, 0x38]), ("Mud", [0x60, 0x4c, 0x38]),
    ("Clay", [0xb0, 0x78, 0x5c]), ("Soil", [0x8c, 0x6c, 0x44]), ("Rock", [0x88, 0x86, 0x80]),
    ("Ore", [0x88, 0x86, 0x80]), ("Rubble", [0x88, 0x86, 0x80]), ("Metal", [0x98, 0x9c, 0xa4]),
    ("Wood", [0x80, 0x5c, 0x38]), ("Plant", [0x50, 0x84, 0x30]),
];

/// `None` for a block that the map looks through: air, markers, and plants too small to show. Leaves are drawn.
pub(super) fn paint_of(block: &str, migration: u32, assets: &Definitions) -> Option<Paint> {
    if block == EMPTY {
        return None;
    }
    let has_word = |word: &str| stateless_block(block).split('_').any(|own| own == word);
    let defined = assets.block(block, migration);
    let kind = defined.map_or_else(|| BlockKind::by_name(block), |defined| defined.kind);
    let is_marker = [EMPTY, "Barrier", "Editor", "Spawn", "Spawner"].into_iter().any(has_word);
    if is_marker || (kind == BlockKind::Passable && !has_word("Leaves")) {
        return None;
    }
    if let Some(paint) = defined.and_then(|defined| defined.paint) {
        return Some(paint);
    }
    Some(if has_word("Grass") {
        Paint { biome_share: 1.0, ..Paint::plain(UNKNOWN_BLOCK) }
    } else if has_word("Leaves") && has_word("Plant") {
        Paint { biome_share: 0.35, ..Paint::plain([0x24, 0x58, 0x20]) }
    } else {
        Paint::plain(BLOCKS.iter().find(|(word, _)| has_word(word)).map_or(UNKNOWN_BLOCK, |(_, colour)| *colour))
    })
}

/// The colour of a `floor` under so many cells of a fluid. Only water lets it show through.
pub(super) fn under_fluid(floor: [u8; 3], fluid: &str, depth: i32) -> [u8; 3] {
    let colour: [u8; 3] = match fluid.split('_').next() {
        Some("Lava") => return [0xf0, 0x58, 0x14],
        Some("Tar") => return [0x38, 0x2c, 0x28],
        Some("Slime" | "Poison") => return [0x78, 0xd0, 0x48],
        _ => [0x24, 0x6c, 0xb0],
    };
    let paint = Paint { biome_share: 1.0 / (1.5 + 0.5 * depth as f32), ..Paint::plain(colour) };
    paint.colour(floor)
}
