//! Where a player has been, and what they had there, save by save.

use std::collections::BTreeMap;

use jiff::Timestamp;
use wayhold::change::homes_of;
use wayhold::player::{Inventory, Item, StoredPlace, beds_of, server_of};
use wayhold::terrain::SavedWorld;
use wayhold_document::Document;
use wayhold_storage::{Loaded, Origin, RevisionInfo};
use wayhold_world::{Atlas, Name, Vector3d, Waypoint, is_in_bounds};

use super::contents::NEAR;
use crate::error::Result;
use crate::history::History;

/// Of a longer history, this many evenly spaced states are read. It is 14 hours of the game's saves.
const MAX_STATES: usize = 5_000;

/// How many of each item.
pub(super) type Counts = BTreeMap<Item, i64>;

/// A place in one of the opened folder's worlds.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Spot {
    pub world: String,
    pub position: Vector3d,
}

/// One state of a player.
#[derive(Debug, Clone)]
pub(super) struct TrailPoint {
    pub time: Timestamp,
    pub spot: Option<Spot>,
    pub counts: Counts,
    /// Whether an operator's change led to it. Items that came or went then met no chest and no other player.
    pub is_a_change: bool,
}

/// Two states of a player, one after the other.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub from: &'a TrailPoint,
    pub to: &'a TrailPoint,
}

impl Spot {
    /// `None` if the player has no position, or it is on another server than that of `atlas`.
    pub fn of(player: &Document, atlas: &dyn Atlas) -> Option<Self> {
        let StoredPlace { world, position } = StoredPlace::of(player);
        let world = world.unwrap_or_else(|| atlas.default_world().to_owned());
        Self::on(server_of(player), world, <[f64; 3]>::from(position?).into(), atlas)
    }

    /// A player's beds and homes, as far as they are among the worlds of `atlas`.
    pub fn homes_of(player: &Document, atlas: &dyn Atlas) -> Vec<Self> {
        let spot = |place: Waypoint| {
            Self::on(place.server.as_deref().or(server_of(player)), place.world, place.position?, atlas)
        };
        [beds_of(player), homes_of(player)]
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|(_, place)| spot(place))
            .collect()
    }

    fn on(server: Option<&str>, world: String, position: Vector3d, atlas: &dyn Atlas) -> Option<Self> {
        let is_here = server.is_none_or(|server| atlas.belongs_to(server));
        if is_here && is_in_bounds(position) { Some(Self { world, position }) } else { None }
    }

    pub fn world_among<'w>(&self, worlds: &'w [SavedWorld]) -> Option<&'w SavedWorld> {
        worlds.iter().find(|world| Name::same(world.name(), &self.world))
    }

    pub fn is_near(&self, other: &Self) -> bool {
        Name::same(&self.world, &other.world) && self.position.distance(other.position) <= NEAR
    }
}

impl TrailPoint {
    /// It counts the items that `is_wanted` picks.
    pub fn of(
        player: &Document,
        time: Timestamp,
        origin: Origin,
        is_wanted: impl Fn(&Item) -> bool,
        atlas: &dyn Atlas,
    ) -> Self {
        let mut counts = Inventory::of(player).totals_by_item();
        counts.retain(|item, _| is_wanted(item));
        Self { time, spot: Spot::of(player, atlas), counts, is_a_change: origin == Origin::Change }
    }

    pub fn count(&self, item: &Item) -> i64 {
        self.counts.get(item).copied().unwrap_or(0)
    }
}

impl<'a> Step<'a> {
    /// The steps that the player took themselves.
    pub fn along(trail: &'a [TrailPoint]) -> impl Iterator<Item = Step<'a>> {
        trail.array_windows().map(|[from, to]| Step { from, to }).filter(|step| !step.to.is_a_change)
    }

    /// Negative for a loss.
    pub fn gain(self, item: &Item) -> i64 {
        self.to.count(item) - self.from.count(item)
    }

    /// Where it ended, and where it began.
    pub fn spots(self) -> impl Iterator<Item = &'a Spot> {
        self.to.spot.iter().chain(&self.from.spot)
    }
}

/// A player's state at a time, or their first if their history begins later.
pub(super) async fn state_at(history: History<'_>, time: Timestamp) -> Result<Option<RevisionInfo>> {
    let states = history.recent_states(|states| states.first().is_some_and(|first| first.time <= time)).await?;
    Ok(states.iter().rfind(|info| info.time <= time).or(states.first()).cloned())
}

/// About `limit` evenly spaced states at most, from `first` to `last` or to the newest. Both ends are among them.
pub(super) async fn sample_states(
    history: History<'_>,
    first: &RevisionInfo,
    last: Option<&RevisionInfo>,
    limit: usize,
) -> Result<Vec<RevisionInfo>> {
    let mut states =
        history.recent_states(|states| states.first().is_some_and(|it| it.place() <= first.place())).await?;
    let is_within =
        |info: &RevisionInfo| info.place() >= first.place() && last.is_none_or(|last| info.place() <= last.place());
    states.retain(|info| is_within(info) && !info.is_removal());
    let stride = states.len().div_ceil(limit.clamp(1, MAX_STATES)).max(1);
    let newest = states.pop();
    Ok(states.into_iter().step_by(stride).chain(newest).collect())
}

/// A player's states from `first` to `last` or to the newest, with their counts of the `wanted` items.
pub(super) async fn read_trail(
    history: History<'_>,
    first: &RevisionInfo,
    last: Option<&RevisionInfo>,
    wanted: &Counts,
    atlas: &dyn Atlas,
) -> Result<Vec<TrailPoint>> {
    let sampled = sample_states(history, first, last, MAX_STATES).await?;
    let mut trail = Vec::new();
    let visit = |info: &RevisionInfo, state: Document| {
        trail.push(TrailPoint::of(&state, info.time, info.origin, |item| wanted.contains_key(item), atlas));
    };
    history.walk(&sampled, visit).await?;
    Ok(trail)
}

/// As [`read_trail`], up to the player's `present` state.
pub(super) async fn read_trail_until_now(
    history: History<'_>,
    first: &RevisionInfo,
    present: &Loaded,
    wanted: &Counts,
    atlas: &dyn Atlas,
) -> Result<Vec<TrailPoint>> {
    let mut trail = read_trail(history, first, None, wanted, atlas).await?;
    // A file that the game has just saved may not be in history yet. If it is, this step changes nothing.
    trail.push(TrailPoint::of(&present.document, present.time, Origin::File, |item| wanted.contains_key(item), atlas));
    Ok(trail)
}
