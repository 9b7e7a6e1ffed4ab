//! Pictures of a world from above: one of all of it, or tiles for a page that pans and zooms. North is up.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Serialize;
use wayhold::blocking;
use wayhold::terrain::{SavedWorld, Unreadable};
use wayhold_region::{CHUNK_SIZE, REGION_SIZE, RegionPosition};

use super::canvas::{Frame, Painter};
use super::unchecked::Unchecked;
use crate::context::Context;
use crate::error::{InvalidRequest, Result};

/// The pixels along each side of a tile.
pub const TILE_SIDE: usize = 256;

/// A pixel of a tile is 2 to the power of its level in blocks. A tile of this level has 16 regions.
pub const MAX_TILE_LEVEL: u32 = 4;

/// The most pixels along a side of a whole map. A larger world is drawn at several blocks to a pixel.
pub const MAX_MAP_SIDE: usize = 4096;

/// Pictures of a server's worlds, as the game last saved them. [`Operator::maps`](crate::Operator::maps) gives it.
#[derive(Clone, Copy)]
pub struct Maps<'a> {
    context: &'a Context,
}

/// A rectangle of blocks, with both of its edges.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Area {
    /// West.
    pub min_x: i32,
    /// North.
    pub min_z: i32,
    /// East.
    pub max_x: i32,
    /// South.
    pub max_z: i32,
}

/// What there is to draw of a world.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Terrain))]
pub struct TerrainInfo {
    /// Whether it has saved chunks, in a store that Wayhold reads.
    pub readable: bool,
    /// Why not.
    pub reason: Option<String>,
    /// Around all of those chunks.
    pub bounds: Option<Area>,
    /// It is another once the game has saved a chunk.
    pub version: String,
}

/// A picture of a world.
#[derive(Debug, Clone, Serialize)]
pub struct Map {
    /// As its folder spells it.
    pub world: String,
    /// What it shows. The first pixel is the block at `min_x` and `min_z`.
    pub area: Area,
    /// Along each side of one.
    pub blocks_per_pixel: i32,
    /// In pixels.
    pub width: usize,
    /// In pixels.
    pub height: usize,
    /// What could not be read, and is drawn in magenta.
    pub unchecked: Vec<String>,
    /// Transparent where nothing is saved.
    #[serde(skip)]
    pub png: Vec<u8>,
}

/// One square of a map, which is not drawn yet.
pub struct Tile {
    /// It is another once the game has saved a region that the tile shows.
    pub version: String,
    painter: Painter,
    frame: Frame,
    regions: Vec<RegionPosition>,
}

impl<'a> Maps<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context }
    }

    /// What there is to draw of a world.
    pub async fn terrain(self, world: &str) -> Result<TerrainInfo> {
        let world = self.context.saved_worlds(Some(world))?.remove(0);
        let describe = move || match world.regions() {
            Ok(regions) => {
                let regions = Vec::from_iter(regions);
                let bounds = bounds_of(&world, &regions);
                let reason = if bounds.is_some() { None } else { Some(no_chunks(&world).to_string()) };
                TerrainInfo { readable: bounds.is_some(), reason, bounds, version: version_of(&world, &regions) }
            }
            Err(cause) => {
                TerrainInfo { readable: false, reason: Some(cause.to_string()), bounds: None, version: String::new() }
            }
        };
        Ok(blocking(describe).await)
    }

    /// Draws an `area` of a world, or all that is saved of it. With no world named, it is the default one.
    pub async fn draw(self, world: Option<&str>, area: Option<Area>) -> Result<Map> {
        let painter = self.painter(world.unwrap_or(&self.context.folder().settings().default_world)).await?;
        Ok(blocking(move || draw(&painter, area)).await?)
    }

    /// The tile that is number `x` to the east and `z` to the south of the origin. It is drawn when that is asked for.
    pub async fn tile(self, world: &str, level: u32, [x, z]: [i32; 2]) -> Result<Tile> {
        if level > MAX_TILE_LEVEL {
            return Err(InvalidRequest::TileLevel.into());
        }
        let step = 1 << level;
        let corner = [x, z].map(|tiles| i64::from(tiles) * TILE_SIDE as i64 * i64::from(step));
        let frame = Frame { corner, step, size: [TILE_SIDE; 2] };
        let painter = self.painter(world).await?;
        let tile = blocking(move || -> Result<_, InvalidRequest> {
            let regions = regions_in(&painter.world, frame)?;
            Ok(Tile { version: version_of(&painter.world, &regions), painter, frame, regions })
        });
        Ok(tile.await?)
    }

    async fn painter(self, world: &str) -> Result<Painter> {
        let world = self.context.saved_worlds(Some(world))?.remove(0);
        let assets = self.context.assets.clone();
        Ok(Painter {
            world,
            assets: blocking(move || assets.definitions()).await,
            cache: self.context.piece_cache.clone(),
        })
    }
}

impl Tile {
    /// A PNG. It is transparent where nothing is saved, and magenta where that cannot be read.
    pub async fn draw(self) -> Vec<u8> {
        blocking(move || self.painter.draw(self.frame, &self.regions, &mut Unchecked::default())).await
    }
}

fn draw(painter: &Painter, area: Option<Area>) -> Result<Map, InvalidRequest> {
    let world = &painter.world;
    let area = match area {
        Some(area) => area,
        None => bounds_of(world, &Vec::from_iter(world.regions()?)).ok_or_else(|| no_chunks(world))?,
    };
    let frame = frame_around(area).ok_or(InvalidRequest::MapArea)?;
    let mut unchecked = Unchecked::default();
    let png = painter.draw(frame, &regions_in(world, frame)?, &mut unchecked);
    let [min_x, min_z] = frame.corner.map(|blocks| blocks as i32);
    Ok(Map {
        world: world.name().to_owned(),
        area: Area { min_x, min_z, ..area },
        blocks_per_pixel: frame.step,
        width: frame.size[0],
        height: frame.size[1],
        unchecked: unchecked.lines(),
        png,
    })
}

/// The finest frame that has all of `area`. `None` if that is empty, or too large even at a pixel for each region.
fn frame_around(area: Area) -> Option<Frame> {
    if area.min_x > area.max_x || area.min_z > area.max_z {
        return None;
    }
    (0..=REGION_SIZE.ilog2()).find_map(|level| {
        let [first, last] =
            [[area.min_x, area.min_z], [area.max_x, area.max_z]].map(|at| at.map(|it| i64::from(it) >> level));
        let size = [0, 1].map(|axis| (last[axis] - first[axis] + 1) as usize);
        let frame = Frame { corner: first.map(|pixels| pixels << level), step: 1 << level, size };
        if size[0].max(size[1]) <= MAX_MAP_SIDE { Some(frame) } else { None }
    })
}

fn regions_in(world: &SavedWorld, frame: Frame) -> Result<Vec<RegionPosition>, Unreadable> {
    Ok(world.regions()?.into_iter().filter(|region| frame.touches(region.corner(), REGION_SIZE)).collect())
}

fn bounds_of(world: &SavedWorld, regions: &[RegionPosition]) -> Option<Area> {
    let square =
        |[x, z]: [i32; 2], side: i32| Area { min_x: x, min_z: z, max_x: x + (side - 1), max_z: z + (side - 1) };
    let mut bounds: Option<Area> = None;
    for &position in regions {
        let squares = match world.open(position) {
            Ok(region) => region.iter().flat_map(|it| it.chunks()).map(|it| square(it.corner(), CHUNK_SIZE)).collect(),
            Err(_) => vec![square(position.corner(), REGION_SIZE)],
        };
        bounds = squares.into_iter().chain(bounds).reduce(|a, b| Area {
            min_x: a.min_x.min(b.min_x),
            min_z: a.min_z.min(b.min_z),
            max_x: a.max_x.max(b.max_x),
            max_z: a.max_z.max(b.max_z),
        });
    }
    bounds
}

fn version_of(world: &SavedWorld, regions: &[RegionPosition]) -> String {
    let mut hasher = DefaultHasher::new();
    for &region in regions {
        (region, world.stamp(region)).hash(&mut hasher);
    }
    format!("{:016x}", hasher.finish())
}

fn no_chunks(world: &SavedWorld) -> Unreadable {
    world.failure("the terrain", "no chunks of it are saved here")
}
