//! Draws a world from above. A picture is pasted together from pieces, each of which lies within one region.

use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use wayhold::terrain::{BoundedCache, SavedWorld, Unreadable};
use wayhold_region::{
    CHUNK_SIZE, ChunkDocument, ChunkPosition, ChunkReader, EMPTY, REGION_SIZE, RegionError, RegionPosition, Section,
};

use super::colours::{UNREADABLE, paint_of, under_fluid};
use super::maps::TILE_SIDE;
use super::unchecked::Unchecked;
use crate::assets::{Definitions, Paint};

/// It is about 80 of the largest pieces, or three screens.
const MAX_CACHED_BYTES: usize = 32 << 20;

/// The top of one column.
#[derive(Debug, Clone, Copy, Default)]
struct Pixel {
    colour: [u8; 3],
    /// One above the top's Y, so that 0 means that there is nothing.
    height: u16,
}

/// A rectangle of a world, at one pixel for each `step` blocks. `step` is a power of two, up to a region's size.
#[derive(Debug, Clone, Copy)]
pub(super) struct Frame {
    /// The first block's X and Z, each a multiple of `step`.
    pub corner: [i64; 2],
    pub step: i32,
    /// In pixels.
    pub size: [usize; 2],
}

/// A square of pixels.
struct Piece {
    pixels: Vec<Pixel>,
    unreadable: Vec<Unreadable>,
}

/// Which world, which corner, and which step.
type PieceKey = (String, [i32; 2], i32);

/// The pieces that were drawn before, so that a save redraws only its own region.
pub(crate) struct PieceCache(Mutex<BoundedCache<PieceKey, (String, Arc<Piece>)>>);

impl Default for PieceCache {
    fn default() -> Self {
        Self(Mutex::new(BoundedCache::new(MAX_CACHED_BYTES)))
    }
}

/// All that drawing needs.
pub(super) struct Painter {
    pub world: SavedWorld,
    pub assets: Arc<Definitions>,
    pub cache: Arc<PieceCache>,
}

impl Frame {
    /// Whether it has any of the square with this corner and side.
    pub fn touches(&self, corner: [i32; 2], side: i32) -> bool {
        (0..2).all(|axis| {
            let end = self.corner[axis] + self.size[axis] as i64 * i64::from(self.step);
            i64::from(corner[axis]) < end && i64::from(corner[axis]) + i64::from(side) > self.corner[axis]
        })
    }

    fn piece_side(&self) -> i32 {
        (TILE_SIDE as i32 * self.step).min(REGION_SIZE)
    }
}

impl Painter {
    /// A PNG of `frame`, which is transparent where nothing is saved. `regions` are those that it touches.
    pub fn draw(&self, frame: Frame, regions: &[RegionPosition], unchecked: &mut Unchecked) -> Vec<u8> {
        let side = frame.piece_side();
        let mut canvas = vec![Pixel::default(); frame.size[0] * frame.size[1]];
        for region in regions {
            let [west, north] = region.corner();
            let offsets = (0..REGION_SIZE).step_by(side as usize);
            let corners =
                offsets.clone().flat_map(|south| offsets.clone().map(move |east| [west + east, north + south]));
            for corner in corners.filter(|corner| frame.touches(*corner, side)) {
                let piece = self.piece(*region, corner, frame);
                paste(&piece.pixels, corner, frame, &mut canvas);
                for part in &piece.unreadable {
                    unchecked.unreadable(part.clone());
                }
            }
        }
        encode(&canvas, frame).expect("a picture of a valid size, written to memory")
    }

    fn piece(&self, region: RegionPosition, corner: [i32; 2], frame: Frame) -> Arc<Piece> {
        let key = (self.world.name().to_owned(), corner, frame.step);
        let stamp = self.world.stamp(region);
        if let Some((known_stamp, known)) = self.cache.0.lock().get(&key)
            && *known_stamp == stamp
        {
            return known.clone();
        }
        let piece = Arc::new(self.draw_piece(region, corner, frame));
        if piece.unreadable.is_empty() {
            self.cache.0.lock().insert(key, (stamp, piece.clone()), size_of_val(&piece.pixels[..]));
        }
        piece
    }

    fn draw_piece(&self, region: RegionPosition, corner: [i32; 2], whole: Frame) -> Piece {
        let side = (whole.piece_side() / whole.step) as usize;
        let frame = Frame { corner: corner.map(i64::from), step: whole.step, size: [side; 2] };
        let unknown = Pixel { colour: UNREADABLE, height: 1 };
        let mut piece = Piece { pixels: vec![Pixel::default(); side * side], unreadable: Vec::new() };
        let region = match self.world.open(region) {
            Ok(Some(region)) => region,
            Ok(None) => return piece,
            Err(unreadable) => return Piece { pixels: vec![unknown; side * side], unreadable: vec![unreadable] },
        };
        // From far away, a pixel stands for several chunks, and shows the first of them.
        let has_a_pixel = |chunk: &&ChunkPosition| chunk.corner().iter().all(|at| at % frame.step == 0);
        let chunks: Vec<_> =
            region.chunks().iter().filter(has_a_pixel).filter(|it| frame.touches(it.corner(), 1)).collect();
        let drawn: Vec<_> = (chunks.par_iter().with_min_len(8))
            .map_init(ChunkReader::new, |reader, &&chunk| {
                region.read(chunk, reader, |it| self.draw_chunk(it, frame.step))
            })
            .collect();
        for (chunk, drawn) in chunks.into_iter().zip(drawn) {
            let pixels = drawn.unwrap_or_else(|unreadable| {
                piece.unreadable.push(unreadable);
                Some(vec![unknown; samples(frame.step).len().pow(2)])
            });
            paste(&pixels.unwrap_or_default(), chunk.corner(), frame, &mut piece.pixels);
        }
        piece
    }

    fn draw_chunk(&self, chunk: ChunkDocument<'_>, step: i32) -> Result<Vec<Pixel>, RegionError> {
        let blocks = chunk.blocks()?;
        let tints = chunk.tints()?;
        let sections = (0..).zip(blocks.sections()).filter(|(_, section)| !section.is_air());
        let mut layers: Vec<_> = sections.map(|(index, section)| Layer::new(index * CHUNK_SIZE, section)).collect();
        layers.reverse();
        let mut pixels = Vec::new();
        for z in samples(step) {
            for x in samples(step) {
                let [_, red, green, blue] = tints.get(x, z).to_be_bytes();
                pixels.push(top_of(&mut layers, [x, z], [red, green, blue], &self.assets));
            }
        }
        Ok(pixels)
    }
}

/// The columns of a chunk, along one side, that get a pixel.
fn samples(step: i32) -> impl ExactSizeIterator<Item = i32> {
    (0..CHUNK_SIZE).step_by(step as usize)
}

/// A section, and the paints of those of its blocks that have been met so far.
struct Layer<'a> {
    bottom: i32,
    section: &'a Section,
    blocks: Vec<(&'a str, Option<Option<Paint>>)>,
    fluids: Vec<Option<&'a str>>,
}

impl<'a> Layer<'a> {
    fn new(bottom: i32, section: &'a Section) -> Self {
        let fluids = section.fluid_names().map(|name| if name == EMPTY { None } else { Some(name) }).collect();
        Self { bottom, section, blocks: section.block_names().map(|name| (name, None)).collect(), fluids }
    }
}

/// Looks down one column. The game's own height map is not used: it can be stale, and later builds keep another kind.
fn top_of(layers: &mut [Layer<'_>], [x, z]: [i32; 2], biome: [u8; 3], assets: &Definitions) -> Pixel {
    let mut surface = None;
    let mut floor = None;
    'down: for layer in layers {
        for y in (layer.bottom..layer.bottom + CHUNK_SIZE).rev() {
            let (name, paint) = &mut layer.blocks[layer.section.block_index([x, y, z])];
            if let Some(paint) = paint.get_or_insert_with(|| paint_of(name, layer.section.migration(), assets)) {
                floor = Some((paint.colour(biome), y));
                break 'down;
            }
            if surface.is_none() {
                surface = layer.fluids[layer.section.fluid_index([x, y, z])].map(|fluid| (fluid, y));
            }
        }
    }
    let (colour, y) = floor.unwrap_or(([0; 3], -1));
    match surface {
        Some((fluid, top)) => Pixel { colour: under_fluid(colour, fluid, top - y), height: (top + 1) as u16 },
        None => Pixel { colour, height: (y + 1) as u16 },
    }
}

/// Copies a square of pixels whose first block is at `corner`, as far as it lies within the `frame` of `canvas`.
fn paste(square: &[Pixel], corner: [i32; 2], frame: Frame, canvas: &mut [Pixel]) {
    let side = square.len().isqrt() as i64;
    let [left, top] = [0, 1].map(|axis| (i64::from(corner[axis]) - frame.corner[axis]) / i64::from(frame.step));
    let [width, height] = frame.size.map(|pixels| pixels as i64);
    for row in top.max(0)..(top + side).min(height) {
        for column in left.max(0)..(left + side).min(width) {
            canvas[(row * width + column) as usize] = square[((row - top) * side + column - left) as usize];
        }
    }
}

/// Lights the canvas from the north-west, and writes it as a PNG.
fn encode(canvas: &[Pixel], frame: Frame) -> Result<Vec<u8>, png::EncodingError> {
    let [width, height] = frame.size;
    // At an edge the slope on the other side stands in, so that tiles join without a seam.
    let rise = |before: Option<&Pixel>, own: &Pixel, after: Option<&Pixel>| match (before, after) {
        (Some(before), _) if before.height > 0 => f32::from(own.height) - f32::from(before.height),
        (_, Some(after)) if after.height > 0 => f32::from(after.height) - f32::from(own.height),
        _ => 0.0,
    };
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer()?;
    let rows: Vec<_> = canvas.chunks(width).collect();
    let mut line = Vec::new();
    for (z, row) in rows.iter().enumerate() {
        line.clear();
        for (x, pixel) in row.iter().enumerate() {
            let eastward = rise(row.get(x.wrapping_sub(1)), pixel, row.get(x + 1));
            let southward =
                rise(rows.get(z.wrapping_sub(1)).map(|row| &row[x]), pixel, rows.get(z + 1).map(|row| &row[x]));
            let light = 1.0 + (0.1 * (eastward + southward) / (frame.step as f32).sqrt()).clamp(-0.35, 0.25);
            line.extend(pixel.colour.map(|channel| (f32::from(channel) * light) as u8));
            line.push(if pixel.height > 0 { 255 } else { 0 });
        }
        std::io::Write::write_all(&mut stream, &line)?;
    }
    stream.finish()?;
    writer.finish()?;
    Ok(bytes)
}
