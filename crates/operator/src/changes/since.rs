//! What has happened to a player's items since a change, as far as history shows.

use std::collections::{BTreeMap, BTreeSet};

use wayhold::change::Given;
use wayhold::player::{Inventory, Item, ItemChange};
use wayhold_document::Document;
use wayhold_storage::{Origin, Revision, RevisionInfo};

use super::log::{Logged, UNDO};
use super::plan::Situation;
use crate::error::Result;
use crate::history::History;

/// What restores did to each item, by its id without a state. One that was undone or overwritten does not count.
#[derive(Debug, Default)]
pub(super) struct Restored {
    /// With what they are still to give.
    pub gave: BTreeMap<String, i64>,
    pub took: BTreeMap<String, i64>,
}

impl Restored {
    /// `states` are consecutive, oldest first. Those that `counts` are compared with the one before.
    pub async fn among(
        states: &[RevisionInfo],
        counts: impl Fn(&RevisionInfo) -> bool,
        situation: &Situation<'_>,
    ) -> Result<Self> {
        let mut restored = Self::default();
        let waiting = situation.present.returning(|reason| is_of_a_restore(reason) && !is_taken_back(reason));
        for (id, count) in Inventory::default().with(&waiting).totals() {
            restored.gave.insert(id.to_owned(), count);
        }
        let pairs: Vec<_> = states.array_windows().filter(|[_, after]| counts(after)).collect();
        if pairs.is_empty() {
            return Ok(restored);
        }

        let all = situation.log.all().await?;
        let failed: BTreeSet<_> =
            all.iter().filter(|it| it.may_be_sent_again()).filter_map(|it| it.revision()).collect();
        let history = History::new(situation.context, situation.present.uuid);
        for pair @ [_, info] in pairs {
            let mut inventories = Vec::new();
            if !failed.contains(&info.revision) {
                history.walk(pair, |_, state: Document| inventories.push(Inventory::of(&state))).await?;
            }
            let [before, after] = &inventories[..] else { continue };
            for ItemChange { id, before, after } in ItemChange::between(before, after) {
                let (total, change) = match (is_taken_back(&info.reason), after > before) {
                    (false, true) => (&mut restored.gave, after - before),
                    (false, false) => (&mut restored.took, before - after),
                    (true, true) => (&mut restored.took, before - after),
                    (true, false) => (&mut restored.gave, after - before),
                };
                let total = total.entry(id).or_default();
                *total = (*total + change).max(0);
            }
        }
        Ok(restored)
    }
}

/// Whether this is the reason of a restore, or of its undo.
pub(super) fn is_of_a_restore(reason: &str) -> bool {
    reason.trim_start_matches(UNDO).starts_with("restore ")
}

/// The undo of an undo takes nothing back.
fn is_taken_back(reason: &str) -> bool {
    let undos = (reason.len() - reason.trim_start_matches(UNDO).len()) / UNDO.len();
    undos % 2 == 1
}

/// How many of each item in `given` the player can have held without a break. If they were ever down to fewer, the
/// difference was spent, and whatever they have in its place was earned.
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
    let visit = |info: &RevisionInfo, state: Document| {
        for Given { stack, .. } in arrivals.get(&info.revision).into_iter().flatten() {
            *held.entry(Item::of(&stack.stack)).or_default() += stack.quantity();
        }
        let owned = Inventory::of(&state).totals_by_item();
        for (item, count) in &mut held {
            *count = owned.get(item).map_or(0, |owned| *owned.min(count));
        }
    };
    let since = &states[states.partition_point(|info| info.revision < first_arrival)..];
    History::new(situation.context, situation.present.uuid).walk(since, visit).await?;
    Ok(held)
}
