//! Any bytes are a region whose chunks can be read or are refused, with no panic and in little memory.

#![no_main]

use wayhold_region::{ChunkReader, Region, RegionPosition};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(region) = Region::open(input.to_vec()) else { return };
    let mut reader = ChunkReader::new();
    for chunk in region.saved_chunks(RegionPosition { x: -1, z: 0 }).unwrap_or_default().into_iter().take(4) {
        if let Ok(Some(document)) = region.read(chunk, &mut reader) {
            _ = document.blocks();
        }
    }
});
