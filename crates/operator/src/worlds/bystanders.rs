//! Looking for a player's missing items at the players who were beside them.

use std::fmt;

use futures_util::stream::{self, StreamExt, TryStreamExt};
use jiff::{SignedDuration, Timestamp};
use uuid::Uuid;
use wayhold::player::{Inventory, Item};
use wayhold_document::Document;
use wayhold_storage::{Loaded, RevisionInfo, StorageError};
use wayhold_world::Atlas;

use super::trail::{Counts, Spot, Step, TrailPoint, read_trail_until_now, sample_states, state_at};
use crate::changes::spend;
use crate::context::{Context, PARALLEL_PLAYERS};
use crate::error::Result;
use crate::history::History;
use crate::players::{PlayerEntry, Players};

/// The game saves each player every ten seconds, and not all at once. An item on the ground lasts two minutes.
const SLACK: SignedDuration = SignedDuration::from_secs(130);

/// How many states of all players together are read to see who has gained what. That takes a few seconds.
const MAX_SAMPLED_STATES: usize = 20_000;

/// A player who has gained something, whether or not they still have it.
pub(super) struct Gainer {
    player: PlayerEntry,
    /// Their state to start from.
    first: RevisionInfo,
    gains: Counts,
}

/// Some of the missing items, at another player.
pub(super) struct Pickup {
    pub item: Item,
    pub count: i64,
    to: String,
    at: Spot,
}

impl fmt::Display for Pickup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = self.at.position.floor();
        write!(
            f,
            "probably passed to {}, who gained them nearby, at {} {} {} in {}",
            self.to, at.x, at.y, at.z, self.at.world
        )
    }
}

/// Everybody who has gained anything since shortly before `since`. It reads only those who have been saved since.
pub(super) async fn gainers(context: &Context, since: Timestamp) -> Result<Vec<Gainer>> {
    let since = since.saturating_sub(SLACK).unwrap_or(since);
    let mut players = Players::new(context).list().await?;
    players.retain(|player| player.time > since && player.unreadable.is_none());
    let states_of_each = MAX_SAMPLED_STATES / players.len().max(1);
    let compare = |player| gainer(context, player, since, states_of_each);
    stream::iter(players).map(compare).buffered(PARALLEL_PLAYERS).try_filter_map(async |it| Ok(it)).try_collect().await
}

async fn gainer(context: &Context, player: PlayerEntry, since: Timestamp, limit: usize) -> Result<Option<Gainer>> {
    let history = History::new(context, player.uuid);
    let Some(first) = state_at(history, since).await? else { return Ok(None) };
    let Some(now) = present(context, player.uuid).await? else { return Ok(None) };
    let mut gains = Counts::new();
    let mut earlier: Option<Counts> = None;
    let mut count_gains = |state: &Document| {
        let counts = Inventory::of(state).totals_by_item();
        if let Some(earlier) = &earlier {
            for (item, count) in &counts {
                let gain = count - earlier.get(item).copied().unwrap_or(0);
                if gain > 0 {
                    *gains.entry(item.clone()).or_default() += gain;
                }
            }
        }
        earlier = Some(counts);
    };
    let sampled = sample_states(history, &first, None, limit).await?;
    history.walk(&sampled, |_, state| count_gains(&state)).await?;
    count_gains(&now.document);
    Ok(if gains.is_empty() { None } else { Some(Gainer { player, first, gains }) })
}

/// Somebody else's damaged file must not stop a restore.
async fn present(context: &Context, player: Uuid) -> Result<Option<Loaded>> {
    match context.storage.load(player).await {
        Err(StorageError::Damaged { .. }) => Ok(None),
        loaded => Ok(loaded?),
    }
}

/// Finds what it can of `wanted`, which went along the `trail` of `player`, and takes that out of it.
///
/// It counts what others gained at that time and place, less what they handed back. They may have put it away since.
pub(super) async fn find(
    context: &Context,
    player: Uuid,
    trail: &[TrailPoint],
    gainers: &[Gainer],
    wanted: &mut Counts,
    atlas: &dyn Atlas,
) -> Result<Vec<Pickup>> {
    let mut pickups = Vec::new();
    for gainer in gainers.iter().filter(|gainer| gainer.player.uuid != player) {
        let mut gains = gainer.gains.clone();
        gains.retain(|item, _| wanted.get(item).is_some_and(|count| *count > 0));
        if gains.is_empty() {
            continue;
        }
        let Some(now) = present(context, gainer.player.uuid).await? else { continue };
        let history = History::new(context, gainer.player.uuid);
        let their_trail = read_trail_until_now(history, &gainer.first, &now, &gains, atlas).await?;
        for item in gains.into_keys() {
            let own_steps: Vec<_> = Step::along(trail).filter(|step| step.gain(&item) != 0).collect();
            let mut passed = 0;
            let mut first_spot = None;
            for theirs in Step::along(&their_trail).filter(|step| step.gain(&item) != 0) {
                let gain = theirs.gain(&item);
                let mut opposites = own_steps.iter().filter(|own| own.gain(&item).signum() != gain.signum());
                if let Some(spot) = opposites.find_map(|own| meeting(*own, theirs)) {
                    passed = (passed + gain).max(0);
                    first_spot.get_or_insert(spot);
                }
            }
            if let (1.., Some(spot), Some(left)) = (passed, first_spot, wanted.get_mut(&item)) {
                let to = gainer.player.name.clone().unwrap_or_else(|| gainer.player.uuid.to_string());
                pickups.push(Pickup { count: spend(left, passed), item, to, at: spot.clone() });
            }
        }
    }
    Ok(pickups)
}

/// Where the other player was in the step `theirs`, if that was near the step `own`, at about that time.
fn meeting<'a>(own: Step<'_>, theirs: Step<'a>) -> Option<&'a Spot> {
    let is_apart = |earlier: Step<'_>, later: Step<'_>| later.from.time.duration_since(earlier.to.time) > SLACK;
    if is_apart(own, theirs) || is_apart(theirs, own) {
        return None;
    }
    theirs.spots().find(|spot| own.spots().any(|other| other.is_near(spot)))
}
