//! Lines for a player's history, such as "64 Ingredient_Bar_Iron probably put into the chest at 10 64 -5 in default".
//!
//! They go by the chests as they are now. Where those cannot be read, there is no line.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use uuid::Uuid;
use wayhold::blocking;
use wayhold::player::{Inventory, Loss};
use wayhold_document::Document;
use wayhold_storage::{Origin, Revision, RevisionInfo};
use wayhold_world::Atlas;

use super::deposits::{Missing, Surroundings};
use super::trail::{Counts, Spot, TrailPoint, read_trail};
use super::unchecked::Unchecked;
use crate::context::Context;
use crate::error::Result;
use crate::foreign_servers::own_worlds;
use crate::history::History;

/// Only so many of the newest losses are looked into. Today's chests say little about older ones.
const MAX_LOSSES: usize = 200;

/// Gathers the steps of a history in which items went, to say afterwards which chests those are probably in.
pub(crate) struct Hints<'a> {
    context: &'a Context,
    player: Uuid,
    /// `None` if no world has terrain, so that there is nothing to look at.
    atlas: Option<Arc<dyn Atlas>>,
    last: Option<TrailPoint>,
    /// Each with the revision that it led to.
    losses: VecDeque<(Revision, [TrailPoint; 2])>,
}

impl<'a> Hints<'a> {
    pub async fn new(context: &'a Context, player: Uuid) -> Self {
        // History must be readable even while the worlds are not.
        let atlas =
            own_worlds(context).await.ok().filter(|atlas| atlas.all().iter().any(|world| world.terrain.is_some()));
        Self { context, player, atlas, last: None, losses: VecDeque::new() }
    }

    /// Takes the player's next state.
    pub fn visit(&mut self, info: &RevisionInfo, state: &Document) {
        let Some(atlas) = &self.atlas else { return };
        if info.origin == Origin::Refused || info.is_removal() {
            return;
        }
        let to = TrailPoint::of(state, info.time, info.origin, |_| true, &**atlas);
        if let Some(from) = self.last.replace(to.clone())
            && from.counts.iter().any(|(item, count)| to.count(item) < *count)
        {
            self.losses.push_back((info.revision, [from, to]));
        }
        if self.losses.len() > MAX_LOSSES {
            self.losses.pop_front();
        }
    }

    /// The lines for the states that were visited, by revision.
    pub async fn for_each_step(self) -> Result<BTreeMap<Revision, Vec<String>>> {
        let Self { context, player, losses, .. } = self;
        if losses.is_empty() {
            return Ok(BTreeMap::new());
        }
        let surroundings = Surroundings::of(context)?;
        let lines_for = move |(revision, step): (Revision, [TrailPoint; 2])| {
            (revision, lines(&surroundings, player, &[], &step, &[], step[0].counts.clone()))
        };
        Ok(blocking(move || losses.into_iter().map(lines_for).collect()).await)
    }

    /// The lines for all that was lost from one state to a later one.
    pub async fn between(self, from: &(RevisionInfo, Document), to: &(RevisionInfo, Document)) -> Result<Vec<String>> {
        let Self { context, player, atlas: Some(atlas), .. } = self else { return Ok(Vec::new()) };
        let lost = Loss::between(&Inventory::of(&from.1), &Inventory::of(&to.1)).lost();
        if lost.is_empty() {
            return Ok(Vec::new());
        }
        let history = History::new(context, player);
        let trail = read_trail(history, &from.0, Some(&to.0), &lost, &*atlas).await?;
        let homes = Spot::homes_of(&to.1, &*atlas);
        let surroundings = Surroundings::of(context)?;
        let lead_up = surroundings.lead_up(history, &from.0, &lost, &*atlas).await?;
        Ok(blocking(move || lines(&surroundings, player, &lead_up, &trail, &homes, lost)).await)
    }
}

fn lines(
    surroundings: &Surroundings,
    player: Uuid,
    lead_up: &[TrailPoint],
    trail: &[TrailPoint],
    homes: &[Spot],
    mut lost: Counts,
) -> Vec<String> {
    let Some(missing) = Missing::along(player, lead_up, trail, homes, &mut lost) else { return Vec::new() };
    let deposits = surroundings.find(&missing, &mut lost, &mut Unchecked::default());
    deposits.iter().map(|deposit| format!("{} {} {deposit}", deposit.count, deposit.item.id)).collect()
}
