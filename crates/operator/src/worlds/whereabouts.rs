//! Where a player's lost items probably are. Giving those back would double them.

use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::OnceCell;
use uuid::Uuid;
use wayhold::blocking;
use wayhold::player::Loss;
use wayhold_storage::{Loaded, RevisionInfo};
use wayhold_world::Atlas;

use super::bystanders::{self, Gainer};
use super::deposits::{Missing, Surroundings};
use super::trail::{Counts, Spot, read_trail_until_now};
use super::unchecked::Unchecked;
use crate::changes::spend;
use crate::context::Context;
use crate::error::Result;
use crate::history::History;

/// A search for lost items. It remembers what it has read, so the restores of one rollback share one.
#[derive(Default)]
pub(crate) struct Whereabouts {
    surroundings: OnceCell<Arc<Surroundings>>,
    gainers: OnceCell<Vec<Gainer>>,
}

/// The two states of a player between which items were lost.
pub(crate) struct LossSpan<'a> {
    pub player: Uuid,
    pub then: &'a RevisionInfo,
    /// A time at which that was their state. In a rollback, it is the same for everybody.
    pub since: Timestamp,
    pub present: &'a Loaded,
}

impl Whereabouts {
    /// Takes out of `loss` what a chest or another player probably has, and answers with lines that say so.
    pub async fn hold_back(
        &self,
        context: &Context,
        span: LossSpan<'_>,
        loss: &mut Loss,
        atlas: &dyn Atlas,
    ) -> Result<Vec<String>> {
        let LossSpan { player, then, since, present } = span;
        let mut wanted = loss.lost();
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let history = History::new(context, player);
        let trail = read_trail_until_now(history, then, present, &wanted, atlas).await?;
        let homes = Spot::homes_of(&present.document, atlas);
        let surroundings =
            self.surroundings.get_or_try_init(async || Surroundings::of(context).map(Arc::new)).await?.clone();
        let lead_up = surroundings.lead_up(history, then, &wanted, atlas).await?;
        let search_chests = move || {
            let mut unchecked = Unchecked::default();
            if trail.iter().any(|point| point.spot.is_none()) {
                unchecked.note("some of their saves have no place in this folder's worlds");
            }
            let missing = Missing::along(player, &lead_up, &trail, &homes, &mut wanted);
            let deposits = missing.map(|missing| surroundings.find(&missing, &mut wanted, &mut unchecked));
            (deposits.unwrap_or_default(), unchecked, trail, wanted)
        };
        let (deposits, unchecked, trail, mut wanted) = blocking(search_chests).await;
        let mut found: Vec<_> = deposits.into_iter().map(|it| (it.to_string(), it.item, it.count)).collect();
        if wanted.values().any(|count| *count > 0) {
            let gainers = self.gainers.get_or_try_init(|| bystanders::gainers(context, since)).await?;
            let pickups = bystanders::find(context, player, &trail, gainers, &mut wanted, atlas).await?;
            found.extend(pickups.into_iter().map(|it| (it.to_string(), it.item, it.count)));
        }

        let mut lines = Vec::new();
        let mut held_back = Counts::new();
        for (place, item, count) in found {
            lines.push(format!("held back {count} {}: {place}", item.id));
            *held_back.entry(item).or_default() += count;
        }
        if !lines.is_empty() {
            lines.push("what is held back is given all the same if it is named as an item, with `--item`".to_owned());
        }
        loss.limit(|stack, lost| lost - held_back.get_mut(&stack.item()).map_or(0, |held| spend(held, lost)));
        if wanted.values().any(|count| *count > 0) {
            lines.extend(unchecked.lines().iter().map(|line| format!("could not check for chests: {line}")));
        }
        Ok(lines)
    }
}
