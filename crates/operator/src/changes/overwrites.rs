//! Telling that a stock server has saved over changes, since it had the player all along.
//!
//! Such a server takes no lease. All that shows is that its next file continues an earlier state than the last one.

use std::collections::BTreeSet;
use std::slice;

use jiff::SignedDuration;
use uuid::Uuid;
use wayhold::player::{Inventory, ItemChange, Stack, stateless_id};
use wayhold_document::Document;
use wayhold_storage::{Origin, Revision, RevisionInfo};

use crate::context::Context;
use crate::error::Result;
use crate::history::{History, once_current};

/// A stock server saves an online player every 10 seconds. A later file may be from a player who logged in, got the
/// change, and has spent it. Sending it again would double it, so such a file counts only if it is an earlier one exactly.
const STOCK_SAVE_WITHIN: SignedDuration = SignedDuration::from_secs(15);

/// How many of the newest revisions are looked at. `watch` records an overwrite at once, and without it a player has few.
const LOOK_BACK: u64 = 64;

/// A change that the game has saved over.
#[derive(Debug, Clone)]
pub(crate) struct Overwrite {
    pub change: RevisionInfo,
    /// The revision that it was made to.
    pub before: Revision,
}

/// Which of the player's latest run of changes were overwritten. `current` is their current revision.
pub(super) async fn find(context: &Context, player: Uuid, current: Revision) -> Result<Vec<Overwrite>> {
    let recent = context.storage.history_since(player, Revision(current.0.saturating_sub(LOOK_BACK))).await?;
    let recent = once_current(recent);
    let is_change = |info: &RevisionInfo| info.origin == Origin::Change;
    let Some(last_change) = recent.iter().rposition(is_change) else { return Ok(Vec::new()) };
    let Some(file) = recent.get(last_change + 1).filter(|next| is_without_lease(next)) else { return Ok(Vec::new()) };

    // The state before the run, and each state in it. The game has one of them in memory.
    let first = recent[..last_change].iter().rposition(|info| !is_change(info)).unwrap_or(0);
    let run = &recent[first..=last_change];
    let may_be_in_memory = |index: usize| {
        run[index].checksum == file.checksum || file.time.duration_since(run[index + 1].time) < STOCK_SAVE_WITHIN
    };
    let Some(earliest) = (0..run.len() - 1).find(|&index| may_be_in_memory(index)) else { return Ok(Vec::new()) };
    let run = &run[earliest..];

    let Some(continued) = continued_state(History::new(context, player), run, file).await? else {
        return Ok(Vec::new());
    };
    let overwritten = run[continued..].array_windows();
    Ok(overwritten.map(|[before, change]| Overwrite { change: change.clone(), before: before.revision }).collect())
}

/// A server that has a lease names itself as the author of its saves.
fn is_without_lease(save: &RevisionInfo) -> bool {
    !save.is_removal() && (save.origin == Origin::File || (save.origin == Origin::Save && save.author.is_empty()))
}

/// The index of the state that `file` agrees with most, in what the changes between the states were about. In a tie it is
/// the latest, so that a change counts as overwritten only on evidence.
///
/// `None` if one of them cannot be read. They are read twice, since those of a large player would not all fit in memory.
async fn continued_state(history: History<'_>, states: &[RevisionInfo], file: &RevisionInfo) -> Result<Option<usize>> {
    let mut inventories: Vec<Inventory> = Vec::new();
    let mut items = BTreeSet::new();
    let mut paths = BTreeSet::new();
    let mut previous: Option<Document> = None;
    let find_changes = |_: &RevisionInfo, state: Document| {
        let inventory = Inventory::of(&state).detached();
        if let (Some(before), Some(owned_before)) = (&previous, inventories.last()) {
            let changed = ItemChange::between(owned_before, &inventory);
            // A player moves stacks about, so a change of items is looked for by their count and not in their slots.
            if changed.is_empty() {
                paths.extend(before.differences(&state).into_iter().map(|difference| difference.path));
            }
            items.extend(changed.into_iter().map(|change| change.id));
        }
        inventories.push(inventory);
        previous = Some(state);
    };
    history.walk(states, find_changes).await?;
    let mut saved = None;
    history.walk(slice::from_ref(file), |_, state| saved = Some(state)).await?;
    let Some(file) = saved else { return Ok(None) };

    let mut agreements = Vec::new();
    let count_paths = |_: &RevisionInfo, state: Document| {
        agreements.push(paths.iter().filter(|path| state.at(path) == file.at(path)).count());
    };
    history.walk(states, count_paths).await?;
    if inventories.len() < states.len() || agreements.len() < states.len() {
        return Ok(None);
    }
    let saved = Inventory::of(&file);
    for id in &items {
        for index in agreeing_about(id, &inventories, &saved) {
            agreements[index] += 1;
        }
    }
    Ok((0..states.len()).max_by_key(|index| agreements[*index]))
}

/// The indexes of the `states` that `saved` agrees with about one item.
///
/// The player has played on. So a state also agrees if its count is the nearest, and the slots that the changes were about
/// are as it has them. Without that, a gift that was mostly spent would look like one that never came.
fn agreeing_about(id: &str, states: &[Inventory], saved: &Inventory) -> Vec<usize> {
    let count = |inventory: &Inventory| inventory.totals().get(id).copied().unwrap_or(0);
    let distances: Vec<_> = states.iter().map(|state| count(state).abs_diff(count(saved))).collect();
    let nearest = distances.iter().copied().min().unwrap_or(0);

    let in_slot = |inventory: &Inventory, of: &Stack| {
        let is_there = |stack: &&Stack| (&stack.container, stack.slot, &stack.id) == (&of.container, of.slot, &of.id);
        inventory.items.iter().find(is_there).map(|stack| stack.quantity)
    };
    let stacks = states.iter().flat_map(|state| &state.items).filter(|stack| stateless_id(&stack.id) == id);
    let is_changed = |stack: &&Stack| states.iter().any(|state| in_slot(state, stack) != Some(stack.quantity));
    let changed: Vec<_> = stacks.filter(is_changed).collect();
    let has_its_slots = |state: &Inventory| changed.iter().all(|stack| in_slot(state, stack) == in_slot(saved, stack));

    let agrees = |index: &usize| distances[*index] == nearest && (nearest == 0 || has_its_slots(&states[*index]));
    (0..states.len()).filter(agrees).collect()
}
