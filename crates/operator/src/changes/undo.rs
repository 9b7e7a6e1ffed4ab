//! Working out what takes one change back, and keeps what has happened since.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use wayhold::change::{Change, Outcome, Patch, Place, Scope, Status};
use wayhold::player::{Item, Loss, Part, stateless_id};
use wayhold_document::Document;
use wayhold_storage::{Revision, RevisionInfo};

use super::held::still_held;
use super::log::{Logged, UNDO};
use super::plan::{Plan, Planned, Situation};
use super::reason::RestoreReason;
use super::restore::spend;
use super::restored::{Moment, Restored, Span, moment};
use crate::error::Result;
use crate::history::{History, once_current};

pub(super) async fn plan(change: &Logged, situation: &Situation<'_>) -> Result<Planned> {
    let reason = &change.entry.reason;
    let refuse = |why: &str| Ok(Planned::Answer(Outcome::refused(format!("\"{reason}\" cannot be undone: {why}"))));
    let send = |change| Ok(Planned::Send(Plan::new(change, format!("{UNDO}{reason}"))));
    // A player who has walked on can look as if a teleport was overwritten. Moving them back does no harm either way.
    let is_perhaps_done = change.outcome.status == Status::Overwritten && change.is_a_teleport();
    if change.may_be_sent_again() && !is_perhaps_done {
        return refuse(&format!("they do not have it ({})", change.outcome.message));
    }
    let now = situation.present.document();
    if let Some(rollback) = exact_rollback(change, situation).await? {
        return send(rollback);
    }

    let mut patch = match (change.inverse(), change.revision()) {
        (Some(inverse), _) => inverse,
        (None, None) => return refuse("it changed nothing"),
        (None, Some(revision)) => {
            let history = History::new(situation.context, situation.present.uuid);
            let Some(previous) = history.replaced_by(revision).await? else {
                return refuse("they had no state before it");
            };
            let (_, before) = history.version(previous.revision.into()).await?;
            let (made, after) = history.version(revision.into()).await?;
            // Only a whole state takes back a removal or a return, and that would take what they have earned since.
            if made.is_removal() || previous.is_removal() {
                let is_as_it_left_them = match situation.present.loaded.as_ref() {
                    Some(loaded) => loaded.document == after && !made.is_removal(),
                    None => made.is_removal() && situation.present.damage.is_none(),
                };
                return match (is_as_it_left_them, made.is_removal()) {
                    (false, _) => refuse("they have been saved since; use a restore"),
                    (true, true) => send(Change::restore(Part::Everything, before, previous.revision)),
                    (true, false) => send(Change::Remove),
                };
            }
            inverse_from_history(change, &before, &after, previous.revision)
        }
    };

    let is_only_a_move = patch.take.is_empty() && patch.give.is_empty() && patch.values.is_empty();
    if let (Some(place), Some(now)) = (&patch.place, now)
        && is_only_a_move
        && situation.is_online
    {
        return send(Change::Teleport(place.teleport(now, "Undo", situation.atlas)?));
    }
    let mut warnings = Vec::new();
    if patch.is_empty() && patch.is_incomplete {
        return refuse("what it replaced was too large to keep with it; restore that with --only");
    }
    if patch.is_empty() {
        warnings.push("it changed only slots, wear or the file's form, and those stay as they are".to_owned());
    }
    warnings.extend(limit_to_what_is_left(&mut patch, change, situation).await?);
    Ok(Planned::Send(Plan { change: patch.into(), reason: format!("{UNDO}{reason}"), warnings }))
}

/// While nothing has happened since a restore, the state before it is its inverse, with every item's slot and wear.
async fn exact_rollback(change: &Logged, situation: &Situation<'_>) -> Result<Option<Change>> {
    let Situation { context, present, is_online, .. } = *situation;
    let is_the_last_event = change.revision() == Some(present.inbox.revision) && present.inbox.pending.is_empty();
    let has_replaced_slots = RestoreReason::parse(&change.entry.reason).is_some_and(|it| it.replaces_containers());
    if is_online || !is_the_last_event || !has_replaced_slots {
        return Ok(None);
    }
    let history = History::new(context, present.uuid);
    match history.replaced_by(present.inbox.revision).await? {
        Some(previous) if !previous.is_removal() => {
            let (_, before) = history.version(previous.revision.into()).await?;
            Ok(Some(Change::restore(Part::Everything, before, previous.revision)))
        }
        _ => Ok(None),
    }
}

/// For a live teleport, and for a change of version 0.1, which stored no inverse.
fn inverse_from_history(change: &Logged, before: &Document, after: &Document, revision: Revision) -> Patch {
    let reason = change.entry.reason.trim_start_matches(UNDO);
    let starts_with = |starts: &[&str]| starts.iter().any(|start| reason.starts_with(start));
    if change.is_a_teleport() {
        // The revision of a move to another server is from before they set out, so there is nothing to compare.
        return Patch { place: Some(Place::of(before)), ..Patch::default() };
    }
    let scope = if starts_with(&["give ", "restore lost-items "]) {
        Scope::Items
    } else if starts_with(&["repair", "restore everything ", "restore inventory "]) {
        Scope::Everything
    } else {
        Scope::Value
    };
    Patch::inverse_of(before, after, revision, scope)
}

/// Takes out of `patch` the items that would be somebody's earnings, or doubles. Says what those are.
async fn limit_to_what_is_left(patch: &mut Patch, change: &Logged, situation: &Situation<'_>) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    if patch.take.is_empty() && patch.give.is_empty() {
        return Ok(warnings);
    }
    let start = patch.take.iter().map(|given| given.after).chain(change.revision()).min();
    let Some(start) = start else { return Ok(warnings) };
    let states = once_current(situation.context.storage.history_since(situation.present.uuid, start).await?);

    let mut restored = restored_since(change, start, &states, situation).await?;
    if restored.is_rolled_back {
        patch.take.clear();
        patch.give.clear();
        return Ok(vec!["their items stay as they are, since their inventory was restored to before it".to_owned()]);
    }

    let mut held = still_held(&patch.take, change, &states, situation).await?;
    let mut not_taken = BTreeMap::<String, i64>::new();
    for given in &mut patch.take {
        let item = Item::of(&given.stack.stack);
        let quantity = given.stack.quantity();
        let not_restored = quantity - spend(restored.took.entry(item.id.clone()).or_default(), quantity);
        let left = spend(held.entry(item.clone()).or_default(), not_restored);
        given.stack = given.stack.with_quantity(left);
        if left < quantity {
            *not_taken.entry(item.id).or_default() += quantity - left;
        }
    }
    patch.take.retain(|given| given.stack.quantity() > 0);
    for (id, count) in &not_taken {
        warnings.push(format!("not taken back: {count} {id}, which they have parted with since"));
    }

    // Where the change exchanged an item for one with other metadata, the old one returns only if the new one goes.
    let mut surplus = restored.gave;
    for (id, count) in not_taken {
        *surplus.entry(id).or_default() += count;
    }
    let mut not_given = BTreeMap::<String, i64>::new();
    let mut owed = Loss::of(&patch.give);
    owed.limit(|stack, count| {
        let id = stateless_id(&stack.id);
        let doubles = surplus.get_mut(id).map_or(0, |surplus| spend(surplus, count));
        if doubles > 0 {
            *not_given.entry(id.to_owned()).or_default() += doubles;
        }
        count - doubles
    });
    if !not_given.is_empty() {
        patch.give = owed.stacks();
    }
    for (id, count) in not_given {
        warnings.push(format!("not given back: {count} {id}, which they have had again since"));
    }
    Ok(warnings)
}

/// A restore or an import may have undone some of `change` already. `start` is its revision, or the one before its first.
async fn restored_since(
    change: &Logged,
    start: Revision,
    states: &[RevisionInfo],
    situation: &Situation<'_>,
) -> Result<Restored> {
    let last = states.iter().find(|info| Some(info.revision) == change.revision());
    let is_own =
        |info: &RevisionInfo| info.revision <= change.revision().unwrap_or(start) && info.reason == change.entry.reason;
    let first = states.iter().find(|info| info.revision > start || Some(info.revision) == change.revision());
    let just_before = |(era, time, first): Moment| (era, time, Revision(first.0 - 1));
    let after = first.map(moment).map_or((0, Timestamp::MIN, start), just_before);
    let mut span = Span {
        after,
        last_untouched: after,
        until: last.map_or((u64::MAX, Timestamp::MAX, start), moment),
        // Another change's undo, even with the same reason, is about other items.
        reasons: BTreeSet::new(),
    };
    if let Some(undone) = change.entry.reason.strip_prefix(UNDO)
        && let Some(restore) = RestoreReason::parse(undone.trim_start_matches(UNDO))
    {
        span = span.widened_to(&restore, situation).await?;
    }
    Restored::among(states, &span, is_own, situation).await
}
