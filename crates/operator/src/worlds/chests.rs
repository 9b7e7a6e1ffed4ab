//! Listing and searching the chests of whole worlds.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon::prelude::*;
use serde::Serialize;
use uuid::Uuid;
use wayhold::blocking;
use wayhold::player::matches_item;
use wayhold::terrain::{BoundedCache, SavedWorld, Unreadable};
use wayhold_region::{ChunkDocument, ChunkReader, RegionError, RegionPosition};

use super::contents::{Chest, ChestItem, ChunkChests, NEAR, chunks_near, dropped_in};
use super::trail::Spot;
use super::unchecked::Unchecked;
use crate::context::Context;
use crate::error::{InvalidRequest, Result};
use crate::foreign_servers::own_worlds;
use crate::players::Players;

/// The most memory that one list of chests may take, and the chests of one region. It is about 800,000 stacks.
const MAX_LISTED_BYTES: usize = 96 << 20;

const MAX_CACHED_BYTES: usize = 16 << 20;

/// A thread takes this many chunks at a time, and keeps its buffers for them.
const CHUNKS_PER_TASK: usize = 16;

/// The chests in a server's worlds, as the game last saved them. [`Operator::chests`](crate::Operator::chests) gives it.
#[derive(Clone, Copy)]
pub struct Chests<'a> {
    context: &'a Context,
}

/// Which chests to list. The default is all that hold something.
#[derive(Debug, Clone, Default)]
pub struct ChestQuery {
    /// Only in this world.
    pub world: Option<String>,
    /// Only those with this item, inside bags too. A `*` at the end stands for any ending.
    pub item: Option<String>,
    /// Only those [near](NEAR) where this player was last saved.
    pub near: Option<Uuid>,
}

/// The chests that were found.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ChestList {
    /// By world and position. Near a player, the nearest first.
    pub chests: Vec<Chest>,
    /// Where there is no telling whether there are more, and why.
    pub unchecked: Vec<String>,
    /// False if something that is saved could not be read.
    pub complete: bool,
}

/// How many of an item lie in the worlds.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ItemsInWorlds {
    /// In containers.
    pub in_chests: i64,
    /// How many containers those are.
    pub chests: usize,
    /// Dropped, for anybody to pick up.
    pub on_the_ground: i64,
    /// How many chunks were read. If none was, the counts say nothing.
    pub chunks: usize,
    /// Where there is no telling whether there are more, and why.
    pub unchecked: Vec<String>,
}

/// The chests of regions that were searched before. A page that shows them asks again after each of the game's saves.
pub(crate) struct ChestCache(Mutex<BoundedCache<WorldAndRegion, VersionAndChests>>);

type WorldAndRegion = (String, RegionPosition);
type VersionAndChests = (String, Arc<InRegion<Chest>>);

impl Default for ChestCache {
    fn default() -> Self {
        Self(Mutex::new(BoundedCache::new(MAX_CACHED_BYTES)))
    }
}

/// What a search found in one region.
struct InRegion<T> {
    found: Vec<T>,
    chunks: usize,
    unreadable: Vec<Unreadable>,
}

impl<'a> Chests<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context }
    }

    /// The chests that hold something. What cannot be read stops nothing: the list says what that was.
    pub async fn list(self, query: &ChestQuery) -> Result<ChestList> {
        let worlds = self.context.saved_worlds(query.world.as_deref())?;
        let spot = match query.near {
            Some(player) => Some(self.spot_of(player).await?),
            None => None,
        };
        let item = query.item.clone();
        let cache = self.context.chest_cache.clone();
        blocking(move || {
            let is_wanted = |chest: &Chest| item.as_ref().is_none_or(|item| count_of(item, &chest.items) > 0);
            let mut unchecked = Unchecked::default();
            let chests = match spot {
                Some(spot) => chests_near(&spot, &worlds, is_wanted, &mut unchecked),
                None => all_chests(&worlds, is_wanted, &cache, &mut unchecked)?,
            };
            Ok(ChestList { chests, unchecked: unchecked.lines(), complete: !unchecked.has_failures() })
        })
        .await
    }

    /// How many of an item lie in one world, or in all. A `*` at the end of `item` stands for any ending.
    pub async fn count(self, item: &str, world: Option<&str>) -> Result<ItemsInWorlds> {
        let worlds = self.context.saved_worlds(world)?;
        let item = item.to_owned();
        Ok(blocking(move || count(&item, &worlds)).await)
    }

    async fn spot_of(self, player: Uuid) -> Result<Spot> {
        let state = Players::new(self.context).state(player, None).await?;
        let spot = Spot::of(&state.document, &*own_worlds(self.context).await?);
        Ok(spot.ok_or(InvalidRequest::PlayerElsewhere(player))?)
    }
}

fn count_of(pattern: &str, stacks: &[ChestItem]) -> i64 {
    stacks.iter().filter(|stack| matches_item(&stack.id, pattern)).map(|stack| stack.quantity).sum()
}

fn chests_near(
    spot: &Spot,
    worlds: &[SavedWorld],
    is_wanted: impl Fn(&Chest) -> bool,
    unchecked: &mut Unchecked,
) -> Vec<Chest> {
    let Some(world) = spot.world_among(worlds) else {
        unchecked.note(format_args!("they are in world {}, which was not searched", spot.world));
        return Vec::new();
    };
    let mut chests = Vec::new();
    for chunk in chunks_near(spot.position) {
        match world.read(chunk, |document| ChunkChests::of(document, world.name())) {
            Ok(Some(found)) => {
                if found.is_partial {
                    unchecked.unreadable(world.failure(chunk, ChunkChests::PARTIAL));
                }
                chests.extend(found.chests);
            }
            Ok(None) => unchecked.unsaved(world.name(), chunk),
            Err(unreadable) => unchecked.unreadable(unreadable),
        }
    }
    chests.retain(|chest| is_wanted(chest) && chest.position.distance(spot.position) <= NEAR);
    chests.sort_by(|a, b| a.position.distance(spot.position).total_cmp(&b.position.distance(spot.position)));
    chests
}

fn all_chests(
    worlds: &[SavedWorld],
    is_wanted: impl Fn(&Chest) -> bool,
    cache: &ChestCache,
    unchecked: &mut Unchecked,
) -> Result<Vec<Chest>> {
    let mut chests = Vec::new();
    let mut bytes = 0;
    for (world, region) in regions_of(worlds, unchecked) {
        let in_region = cache.chests_in(world, region);
        for part in &in_region.unreadable {
            unchecked.unreadable(part.clone());
        }
        for chest in in_region.found.iter().filter(|chest| is_wanted(chest)) {
            bytes += chest.bytes();
            chests.push(chest.clone());
        }
        if bytes > MAX_LISTED_BYTES {
            return Err(InvalidRequest::TooManyChests(MAX_LISTED_BYTES).into());
        }
    }
    chests.sort_by(|a, b| (&a.world, a.position).cmp(&(&b.world, b.position)));
    Ok(chests)
}

impl ChestCache {
    fn chests_in(&self, world: &SavedWorld, region: RegionPosition) -> Arc<InRegion<Chest>> {
        let key = (world.name().to_owned(), region);
        let stamp = world.stamp(region);
        if let Some((known_stamp, known)) = self.0.lock().get(&key)
            && *known_stamp == stamp
        {
            return known.clone();
        }
        let in_region = Arc::new(search(world, region, |_, chests| Ok(chests)));
        // The cause may pass, as that of a file which cannot be opened does.
        if in_region.unreadable.is_empty() {
            self.0.lock().insert(key, (stamp, in_region.clone()), in_region.found.iter().map(Chest::bytes).sum());
        }
        in_region
    }
}

fn count(item: &str, worlds: &[SavedWorld]) -> ItemsInWorlds {
    enum Found {
        InChest(i64),
        OnTheGround(i64),
    }
    let in_chunk = |chunk: ChunkDocument<'_>, chests: Vec<Chest>| {
        let mut found: Vec<_> = chests.iter().map(|chest| Found::InChest(count_of(item, &chest.items))).collect();
        found.push(Found::OnTheGround(count_of(item, &dropped_in(chunk)?)));
        Ok(found)
    };
    let mut total = ItemsInWorlds::default();
    let mut unchecked = Unchecked::default();
    for (world, region) in regions_of(worlds, &mut unchecked) {
        let in_region = search(world, region, in_chunk);
        total.chunks += in_region.chunks;
        for part in in_region.unreadable {
            unchecked.unreadable(part);
        }
        for found in in_region.found {
            match found {
                Found::InChest(count) => {
                    total.in_chests += count;
                    total.chests += usize::from(count > 0);
                }
                Found::OnTheGround(count) => total.on_the_ground += count,
            }
        }
    }
    ItemsInWorlds { unchecked: unchecked.lines(), ..total }
}

fn regions_of<'w>(worlds: &'w [SavedWorld], unchecked: &mut Unchecked) -> Vec<(&'w SavedWorld, RegionPosition)> {
    let mut regions = Vec::new();
    for world in worlds {
        match world.regions() {
            Ok(positions) => regions.extend(positions.into_iter().map(|position| (world, position))),
            Err(unreadable) => unchecked.unreadable(unreadable),
        }
    }
    // A world without chunks among others is one that nobody has entered. With none at all, they are somewhere else.
    if regions.is_empty() && !unchecked.has_failures() {
        unchecked.note("no chunks are saved here, so there is no telling what lies in the world");
    }
    regions
}

/// Gives each of a region's chunks to `in_chunk`, with its chests, on every core.
fn search<T: Send>(
    world: &SavedWorld,
    position: RegionPosition,
    in_chunk: impl Fn(ChunkDocument<'_>, Vec<Chest>) -> Result<Vec<T>, RegionError> + Sync,
) -> InRegion<T> {
    let nothing = || InRegion { found: Vec::new(), chunks: 0, unreadable: Vec::new() };
    let region = match world.open(position) {
        Ok(Some(region)) => region,
        Ok(None) => return nothing(),
        Err(unreadable) => return InRegion { unreadable: vec![unreadable], ..nothing() },
    };
    let bytes = AtomicUsize::new(0);
    let is_too_much = || bytes.load(Ordering::Relaxed) > MAX_LISTED_BYTES;
    let decode = |chunk: ChunkDocument<'_>| {
        let ChunkChests { chests, is_partial } = ChunkChests::of(chunk, world.name())?;
        bytes.fetch_add(chests.iter().map(Chest::bytes).sum(), Ordering::Relaxed);
        Ok((in_chunk(chunk, chests)?, is_partial))
    };
    let tasks = region.chunks().par_chunks(CHUNKS_PER_TASK).map_init(ChunkReader::new, |reader, chunks| {
        let mut part = nothing();
        for &chunk in chunks {
            if is_too_much() {
                break;
            }
            match region.read(chunk, reader, decode) {
                Ok(Some((found, is_partial))) => {
                    part.found.extend(found);
                    part.chunks += 1;
                    if is_partial {
                        part.unreadable.push(world.failure(chunk, ChunkChests::PARTIAL));
                    }
                }
                Ok(None) => {}
                Err(unreadable) => part.unreadable.push(unreadable),
            }
        }
        part
    });
    let whole = tasks.reduce(nothing, |mut whole, part| {
        whole.found.extend(part.found);
        whole.chunks += part.chunks;
        whole.unreadable.extend(part.unreadable);
        whole
    });
    if is_too_much() {
        let cause = format!("its chests take more than the limit of {} MiB", MAX_LISTED_BYTES >> 20);
        return InRegion { unreadable: vec![world.failure(position.file_name(), cause)], ..nothing() };
    }
    whole
}
