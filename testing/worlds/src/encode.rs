//! Writes chunks and regions in the game's format.

use bson::spec::BinarySubtype;
use bson::{Binary, Bson, Document, doc};

use crate::world::{CELLS, Chunk};

const SEGMENT_BYTES: usize = 4096;
const GRASS_TINT: u32 = 0xff5b_9e28;

/// The ways in which the game has laid out a chunk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// January and February 2026.
    Launch,
    /// Up to game 0.5. Only the names of the containers' components differ.
    Chunks,
    /// Game 0.7, as others have described it: block entities and entities are in the sections.
    Sections,
}

/// A region's file with these chunks, each under its X and Z.
pub fn region_file(chunks: impl IntoIterator<Item = ([i32; 2], Document)>) -> Vec<u8> {
    packed_region_file(chunks.into_iter().map(|(position, chunk)| (position, pack_chunk(&chunk))))
}

/// As [`region_file`], of chunks that are [packed](pack_chunk) already.
pub fn packed_region_file(chunks: impl IntoIterator<Item = ([i32; 2], Vec<u8>)>) -> Vec<u8> {
    let mut header = b"HytaleIndexedStorage".to_vec();
    header.extend([1, 1024, SEGMENT_BYTES as u32].map(u32::to_be_bytes).concat());
    let mut index = [[0; 4]; 1024];
    let mut segments = Vec::new();
    for ([x, z], chunk) in chunks {
        segments.resize(segments.len().next_multiple_of(SEGMENT_BYTES), 0);
        let first_segment = (segments.len() / SEGMENT_BYTES + 1) as u32;
        index[(z.rem_euclid(32) * 32 + x.rem_euclid(32)) as usize] = first_segment.to_be_bytes();
        segments.extend(chunk);
    }
    [header, index.concat(), segments].concat()
}

/// A chunk as it lies in a region's segments.
pub fn pack_chunk(chunk: &Document) -> Vec<u8> {
    let bytes = chunk.to_vec().expect("valid keys");
    let frame = zstd::bulk::compress(&bytes, 3).expect("enough memory");
    [&(bytes.len() as u32).to_be_bytes()[..], &(frame.len() as u32).to_be_bytes(), &frame].concat()
}

pub(crate) fn chunk_document(chunk: &Chunk, names: &[String], layout: Layout) -> Document {
    let sections: Vec<_> = (0..10).map(|index| section(chunk, index, names, layout)).collect();
    let mut components = doc! { "WorldChunk": {}, "ChunkColumn": { "Sections": sections } };
    let heights = table(&[0; 2]);
    let tints = table(&GRASS_TINT.to_le_bytes());
    if layout == Layout::Sections {
        components.extend(doc! {
            "BlockChunk": { "Version": 4, "Data": binary([vec![0], tints].concat()) },
            "HeightmapColumn": { "Heightmap": { "Id": "Legacy", "Height": binary(heights) } },
        });
    } else {
        components.extend(doc! {
            "BlockChunk": { "Version": 3, "Data": binary([vec![0], heights, tints].concat()) },
            "BlockComponentChunk": { "BlockComponents": block_entities(chunk, 0..10) },
            "EntityChunk": { "Entities": entities(chunk, 0..10) },
        });
    }
    doc! { "Components": components }
}

fn section(chunk: &Chunk, index: usize, names: &[String], layout: Layout) -> Bson {
    let (blocks, fluids) = (&chunk.blocks[index], &chunk.fluids[index]);
    if layout == Layout::Sections && blocks.is_empty() && chunk.entities.is_empty() {
        return Bson::Null;
    }
    let migration = 11_u32;
    let mut block_data = [&migration.to_be_bytes()[..], &palette(blocks, names)].concat();
    if !blocks.is_empty() {
        // No block ticks.
        block_data.extend([0; 4]);
    }
    // No fillers, no rotations and no light.
    block_data.extend([0; 12]);
    let mut fluid_data = palette(fluids, names);
    fluid_data.push(u8::from(!fluids.is_empty()));
    fluid_data.extend(fluids.chunks(2).map(|pair| u8::from(pair[0] != 0) | (u8::from(pair[1] != 0) << 4)));

    let mut components = doc! { "ChunkSection": {}, "Fluid": { "Data": binary(fluid_data) } };
    if layout == Layout::Sections {
        let sky_light_stamp = [0; 8];
        block_data.extend(sky_light_stamp);
        components.extend(doc! {
            "Block": { "Version": 7, "Data": binary(block_data) },
            "BlockComponent": { "Blocks": block_entities(chunk, index..index + 1) },
            "Entity": { "Entities": entities(chunk, index..index + 1) },
        });
    } else {
        components.insert("Block", doc! { "Version": 6, "Data": binary(block_data) });
    }
    doc! { "Components": components }.into()
}

/// Keyed by their cell, counted from the first of these sections.
fn block_entities(chunk: &Chunk, sections: std::ops::Range<usize>) -> Document {
    let first = sections.start * CELLS;
    let inside = chunk.block_entities.range(first..sections.end * CELLS);
    inside.map(|(cell, components)| ((cell - first).to_string(), doc! { "Components": components }.into())).collect()
}

fn entities(chunk: &Chunk, sections: std::ops::Range<usize>) -> Vec<Document> {
    let inside = chunk.entities.iter().filter(|(section, _)| sections.contains(section));
    inside.map(|(_, components)| doc! { "Components": components }).collect()
}

fn palette(cells: &[u16], names: &[String]) -> Vec<u8> {
    if cells.is_empty() {
        return vec![0];
    }
    let mut counts = vec![0_u16; names.len()];
    for &name in cells {
        counts[usize::from(name)] += 1;
    }
    let used: Vec<_> = (0..names.len()).filter(|&name| counts[name] > 0).collect();
    let kind: u8 = match used.len() {
        ..=16 => 1,
        17..=256 => 2,
        _ => 3,
    };
    let mut bytes = vec![kind];
    bytes.extend((used.len() as u16).to_be_bytes());
    let mut ids = vec![0; names.len()];
    // As in the game's files, the list is not in the order of its ids.
    for (id, &name) in used.iter().enumerate().rev() {
        ids[name] = id as u16;
        bytes.extend(&ids[name].to_be_bytes()[if kind == 3 { 0 } else { 1 }..]);
        bytes.extend((names[name].len() as u16).to_be_bytes());
        bytes.extend(names[name].as_bytes());
        bytes.extend(counts[name].to_be_bytes());
    }
    let id = |name: u16| ids[usize::from(name)];
    match kind {
        1 => bytes.extend(cells.chunks(2).map(|pair| ((id(pair[0]) << 4) | id(pair[1])) as u8)),
        2 => bytes.extend(cells.iter().map(|&name| id(name) as u8)),
        _ => bytes.extend(cells.iter().flat_map(|&name| id(name).to_be_bytes())),
    }
    bytes
}

/// A table that gives every column this value. Heights are left stale, as they are in worlds that were built by hand.
fn table(value: &[u8]) -> Vec<u8> {
    [&1_u16.to_le_bytes()[..], value, &1280_u32.to_le_bytes(), &[0; 1280]].concat()
}

fn binary(bytes: Vec<u8>) -> Binary {
    Binary { subtype: BinarySubtype::Generic, bytes }
}
