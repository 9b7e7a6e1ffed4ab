//! Working out what a restore brings back.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::str::FromStr;

use wayhold::change::{Change, Patch, Place, with_its_server};
use wayhold::player::{Differences, Inventory, Loss, Part, check_item_id, is_named};
use wayhold_document::Document;
use wayhold_storage::{Revision, RevisionInfo};

use super::plan::{Plan, Situation};
use super::since::{Restored, is_of_a_restore};
use crate::error::{InvalidRequest, Result};
use crate::history::{History, once_current};
use crate::when::When;

/// What a restore asks consent for.
pub(super) const TAKES_ITEMS: &str = "take items away";

/// What to bring back. A [`Part`] converts into one.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Which part.
    pub part: Part,
    /// Of lost items, only those that were lost by then.
    pub until: Option<When>,
    /// Of lost items, only these. One that is named comes back even if the player has one with other metadata in its place.
    pub items: Vec<ItemChoice>,
}

/// An item to give back. As text: `ID`, or `ID=COUNT`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ItemChoice {
    /// In any letter case. One without a state means every state.
    pub id: String,
    /// The most to give back. The default is all that are lost.
    pub count: Option<NonZeroU32>,
}

/// A restore, with the states that it names.
pub(super) struct Restore {
    pub selection: Selection,
    /// Empty if that revision removed the player.
    pub then: (RevisionInfo, Document),
    pub until: Option<(RevisionInfo, Document)>,
}

impl From<Part> for Selection {
    fn from(part: Part) -> Self {
        Self { part, ..Self::default() }
    }
}

impl Selection {
    pub(super) fn validate(&self) -> Result<(), InvalidRequest> {
        if self.part != Part::LostItems && (self.until.is_some() || !self.items.is_empty()) {
            return Err(InvalidRequest::ChoiceWithoutLostItems);
        }
        Ok(())
    }

    pub(super) fn can_take_items(&self) -> bool {
        !matches!(self.part, Part::LostItems | Part::Location)
    }
}

impl FromStr for ItemChoice {
    type Err = InvalidRequest;

    fn from_str(text: &str) -> Result<Self, InvalidRequest> {
        let (id, count) = match text.split_once('=') {
            Some((id, count)) => (id, Some(count.parse().map_err(|_| InvalidRequest::ItemCount)?)),
            None => (text, None),
        };
        check_item_id(id)?;
        Ok(Self { id: id.to_owned(), count })
    }
}

impl Restore {
    pub async fn plan(&self, situation: &Situation<'_>) -> Result<Plan> {
        let (RevisionInfo { revision, .. }, then) = &self.then;
        let then = &with_its_server(then, situation.present.document());
        let part = &self.selection.part;
        let mut plan = Plan::new(Change::restore(part.clone(), then.clone(), *revision), reason(part, *revision));
        match (part, situation.present.document()) {
            _ if self.then.0.is_removal() => plan.change = Change::Remove,
            (Part::LostItems, Some(_)) => plan.change = self.lost_items(situation, &mut plan.warnings).await?.into(),
            // A teleport is what every server can do to somebody who is playing.
            (Part::Location, Some(now)) if situation.is_online => {
                plan.change = Change::Teleport(Place::of(then).teleport(now, "Restored", situation.atlas)?);
            }
            _ => {}
        }
        Ok(plan)
    }

    async fn lost_items(&self, situation: &Situation<'_>, warnings: &mut Vec<String>) -> Result<Patch> {
        let waiting = situation.present.returning(|_| true);
        if !waiting.is_empty() {
            warnings.push("stacks that wait in their inbox already are left out".to_owned());
        }
        let then = Inventory::of(&self.then.1);
        let mut loss = self.loss(&then, &situation.present.inventory().with(&waiting));
        for (id, count) in loss.changed() {
            warnings.push(format!("{count} {id} changed, and is not given back unless it is named as an item"));
        }
        if let Some(until) = &self.until {
            let mut allowed = self.loss(&then, &Inventory::of(&until.1)).lost();
            // The span's loss stays the same however often it is given back, so what restores have given since counts.
            let mut given = restored_since(&until.0, situation).await?;
            for (item, count) in &mut allowed {
                *count -= spend(given.entry(item.id.clone()).or_default(), *count);
            }
            loss.limit(|stack, lost| allowed.get_mut(&stack.item()).map_or(0, |allowed| spend(allowed, lost)));
        }
        if !self.selection.items.is_empty() {
            self.keep_chosen(&mut loss, warnings);
        }
        Ok(Patch::giving(loss.stacks()))
    }

    fn loss(&self, then: &Inventory, later: &Inventory) -> Loss {
        let loss = Loss::between(then, later);
        if self.selection.items.is_empty() { loss } else { loss.including_changed() }
    }

    fn keep_chosen(&self, loss: &mut Loss, warnings: &mut Vec<String>) {
        let choices = &self.selection.items;
        let wanted = |choice: &ItemChoice| choice.count.map_or(i64::MAX, |count| count.get().into());
        let mut left: Vec<_> = choices.iter().map(wanted).collect();
        loss.limit(|stack, lost| {
            let mut kept = 0;
            for (choice, left) in choices.iter().zip(&mut left) {
                if is_named(&stack.id, &choice.id) {
                    kept += spend(left, lost - kept);
                }
            }
            kept
        });
        for (choice, left) in choices.iter().zip(left) {
            match wanted(choice) - left {
                0 => warnings.push(format!("no {} is lost", choice.id)),
                lost if choice.count.is_some() && left > 0 => {
                    warnings.push(format!("only {lost} {} are lost", choice.id))
                }
                _ => {}
            }
        }
    }
}

/// How many of each item restores have given back since `state`, or are about to.
async fn restored_since(state: &RevisionInfo, situation: &Situation<'_>) -> Result<BTreeMap<String, i64>> {
    let states = once_current(History::new(situation.context, situation.present.uuid).states().await?);
    let first_later = states.partition_point(|info| (info.time, info.revision) <= (state.time, state.revision));
    let is_restore = |info: &RevisionInfo| is_of_a_restore(&info.reason);
    Ok(Restored::among(&states[first_later.saturating_sub(1)..], is_restore, situation).await?.gave)
}

/// Takes up to `wanted` out of `budget`, and answers how much that was.
pub(super) fn spend(budget: &mut i64, wanted: i64) -> i64 {
    let spent = wanted.min(*budget).max(0);
    *budget -= spent;
    spent
}

/// The items that `differences` takes away, or exchanges for others, in one line.
pub(super) fn taken_items(differences: &Differences) -> Option<String> {
    let lost = differences.items.iter().filter(|item| item.after < item.before);
    let mut phrases: Vec<_> = lost.map(|item| format!("{} {}", item.before - item.after, item.id)).collect();
    phrases.extend(differences.changed_items().map(|changed| format!("the metadata of {changed}")));
    if phrases.is_empty() { None } else { Some(phrases.join(", ")) }
}

fn reason(part: &Part, revision: Revision) -> String {
    format!("{}{revision}", reason_start(part))
}

pub(super) fn reason_start(part: &Part) -> String {
    format!("restore {part} from revision ")
}
