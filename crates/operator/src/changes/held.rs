//! How much of what a change gave the player still has, as far as history shows.

use std::collections::BTreeMap;

use wayhold::change::Given;
use wayhold::player::{Inventory, Item};
use wayhold_document::Document;
use wayhold_storage::{Origin, Revision, RevisionInfo};

use super::log::Logged;
use super::plan::Situation;
use crate::error::Result;
use crate::history::History;

/// How many of each item in `given` the player can have held without a break. If they were ever down to fewer, the
/// difference was spent, and whatever they have in its place was earned. An operator's change that was undone is no break.
///
/// `states` are consecutive, oldest first.
pub(super) async fn still_held(
    given: &[Given],
    change: &Logged,
    states: &[RevisionInfo],
    situation: &Situation<'_>,
) -> Result<BTreeMap<Item, i64>> {
    let mut parts = BTreeMap::<Revision, Vec<&Given>>::new();
    for given in given {
        parts.entry(given.after).or_default().push(given);
    }
    let mut arrivals = BTreeMap::new();
    if let Some(revision) = change.revision()
        && let Some((_, last_part)) = parts.pop_last()
    {
        arrivals.insert(revision, last_part);
    }
    // The revision of an earlier part is the next that has the change's reason. A stock server's save can hold several
    // changes, and has the reason of the first.
    let mut previous = Revision::NONE;
    for (after, part) in parts {
        let mut later =
            states.iter().filter(|info| info.origin == Origin::Change && info.revision > after.max(previous));
        let is_of_the_change =
            |info: &&RevisionInfo| info.reason == change.entry.reason && Some(info.revision) != change.revision();
        if let Some(arrival) = later.clone().find(is_of_the_change).or_else(|| later.next()) {
            previous = arrival.revision;
            arrivals.entry(arrival.revision).or_insert_with(Vec::new).extend(part);
        }
    }

    let mut held = BTreeMap::<Item, i64>::new();
    let Some(&first_arrival) = arrivals.keys().next() else { return Ok(held) };
    let undone_by = situation.log.undone_since(change).await?;
    let mut owned_before = BTreeMap::new();
    let mut taken_by = BTreeMap::<(Revision, Item), i64>::new();
    let visit = |info: &RevisionInfo, state: Document| {
        for Given { stack, .. } in arrivals.get(&info.revision).into_iter().flatten() {
            *held.entry(Item::of(&stack.stack)).or_default() += stack.quantity();
        }
        let owned = Inventory::of(&state).totals_by_item();
        for (item, count) in &mut held {
            let has = owned.get(item).copied().unwrap_or(0);
            if let Some(&undone) = undone_by.get(&info.revision) {
                let returned = has - owned_before.get(item).copied().unwrap_or(0);
                *count += returned.clamp(0, taken_by.remove(&(undone, item.clone())).unwrap_or(0));
            }
            if has < *count {
                taken_by.insert((info.revision, item.clone()), *count - has);
                *count = has;
            }
        }
        owned_before = owned;
    };
    // The player never had a state that the game has overwritten, so what that lacked was not spent.
    let overwritten = situation.log.overwritten_revisions().await?;
    let mut since = states[states.partition_point(|info| info.revision < first_arrival)..].to_vec();
    since.retain(|info| arrivals.contains_key(&info.revision) || !overwritten.contains_key(&info.revision));
    History::new(situation.context, situation.present.uuid).walk(&since, visit).await?;
    Ok(held)
}
