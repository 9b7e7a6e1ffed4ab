//! Looking for a player's missing items at the players who were beside them.

use std::fmt;

use futures_util::stream::{self, StreamExt, TryStreamExt};
use jiff::{SignedDuration, Timestamp};
use uuid::Uuid;
use wayhold::player::{Inventory, Item};
use wayhold_storage::{Loaded, RevisionInfo, StorageError};
use wayhold_world::Atlas;

use super::trail::{Counts, Spot, Step, TrailPoint, read_trail_until_now};
use crate::changes::spend;
use crate::context::{Context, PARALLEL_PLAYERS};
use crate::error::{OperatorError, Result};
use crate::history::History;
use crate::players::{PlayerEntry, Players};
use crate::when::When;

/// The game saves each player every ten seconds, and not all at once. An item on the ground lasts two minutes.
const SLACK: SignedDuration = SignedDuration::from_secs(130);

/// A player who has more of something than they had.
pub(super) struct Gainer {
    player: PlayerEntry,
    /// Their state to compare with.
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

/// Everybody who has more of anything than shortly before `since`. It reads only those who have been saved since.
pub(super) async fn gainers(context: &Context, since: Timestamp) -> Result<Vec<Gainer>> {
    let since = since.saturating_sub(SLACK).unwrap_or(since);
    let mut players = Players::new(context).list().await?;
    players.retain(|player| player.time > since && player.unreadable.is_none());
    let compare = |player| gainer(context, player, since);
    stream::iter(players).map(compare).buffered(PARALLEL_PLAYERS).try_filter_map(async |it| Ok(it)).try_collect().await
}

async fn gainer(context: &Context, player: PlayerEntry, since: Timestamp) -> Result<Option<Gainer>> {
    let history = History::new(context, player.uuid);
    let states = history.recent_states(|states| states.first().is_some_and(|first| first.time <= since)).await?;
    // Of somebody whose history begins later, only what they have gained since then is known.
    let Some(first) = states.iter().rfind(|info| info.time <= since).or(states.first()) else { return Ok(None) };
    let then = match history.version(When::Revision(first.revision)).await {
        Ok((_, then)) => Inventory::of(&then).totals_by_item(),
        Err(OperatorError::NoSuchState { .. } | OperatorError::Storage(StorageError::Damaged { .. })) => {
            return Ok(None);
        }
        Err(error) => return Err(error),
    };
    let Some(now) = present(context, player.uuid).await? else { return Ok(None) };
    let mut gains = Inventory::of(&now.document).totals_by_item();
    for (item, count) in &mut gains {
        *count -= then.get(item).copied().unwrap_or(0);
    }
    gains.retain(|_, count| *count > 0);
    Ok(if gains.is_empty() { None } else { Some(Gainer { player, first: first.clone(), gains }) })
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
/// It counts what others gained at that time and place, and no more than they are still ahead by.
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
        for (item, still_ahead) in gains {
            let losses: Vec<_> = Step::along(trail).filter(|step| step.gain(&item) < 0).collect();
            let mut gained_nearby = 0;
            let mut first_spot = None;
            for gain in Step::along(&their_trail).filter(|step| step.gain(&item) > 0) {
                if let Some(spot) = losses.iter().find_map(|loss| meeting(*loss, gain)) {
                    gained_nearby += gain.gain(&item);
                    first_spot.get_or_insert(spot);
                }
            }
            if let (Some(spot), Some(left)) = (first_spot, wanted.get_mut(&item)) {
                let to = gainer.player.name.clone().unwrap_or_else(|| gainer.player.uuid.to_string());
                pickups.push(Pickup { count: spend(left, gained_nearby.min(still_ahead)), item, to, at: spot.clone() });
            }
        }
    }
    Ok(pickups)
}

/// Where the player who took the step `gain` was, if that was near the one who took `loss`, at about that time.
fn meeting<'a>(loss: Step<'_>, gain: Step<'a>) -> Option<&'a Spot> {
    let is_apart = |earlier: Step<'_>, later: Step<'_>| later.from.time.duration_since(earlier.to.time) > SLACK;
    if is_apart(loss, gain) || is_apart(gain, loss) {
        return None;
    }
    gain.spots().find(|spot| loss.spots().any(|other| other.is_near(spot)))
}
