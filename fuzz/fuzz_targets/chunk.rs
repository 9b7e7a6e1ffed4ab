//! Whatever decodes as a chunk has a block and a fluid in every cell, and its containers within itself.

#![no_main]

use wayhold_region::{ChunkDocument, ChunkPosition, WORLD_HEIGHT};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let position = ChunkPosition { x: -1, z: 3 };
    let Ok(chunk) = ChunkDocument::parse(input, position) else { return };
    _ = (chunk.entities(), chunk.tints().map(|it| it.get(31, 31)), chunk.stored_heights().map(|it| it.get(31, 31)));
    for container in chunk.block_entities().unwrap_or_default().containers {
        let [x, y, z] = container.position;
        assert!(ChunkPosition::of_column(x, z) == position && (0..WORLD_HEIGHT).contains(&y));
    }
    let Ok(blocks) = chunk.blocks() else { return };
    for y in 0..WORLD_HEIGHT {
        _ = (blocks.block([y, y, 31 - y]), blocks.fluid([y, y, 31 - y]));
    }
});
