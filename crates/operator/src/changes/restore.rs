//! Working out what a restore brings back.

use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;

use wayhold::change::{Change, Patch, Place, with_its_server};
use wayhold::player::{Differences, Inventory, Loss, Part, check_item_id, is_named};
use wayhold_document::Document;
use wayhold_storage::RevisionInfo;

use super::plan::{Plan, Situation};
use super::reason::RestoreReason;
use super::restored::{Restored, Span, moment};
use crate::error::{InvalidRequest, Result};
use crate::history::History;
use crate::when::When;
use crate::worlds::LossSpan;

/// What a restore asks consent for.
pub(super) const TAKES_ITEMS: &str = "take items away";

/// What to bring back. A [`Part`] converts into one.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Which part.
    pub part: Part,
    /// Of lost items, only those that were lost by then.
    pub until: Option<When>,
    /// Of lost items, only these. One that is named comes back even if a chest or another player probably has it, or
    /// the player has one with other metadata in its place.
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
    pub at: When,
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

impl fmt::Display for ItemChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            Some(count) => write!(f, "{}={count}", self.id),
            None => f.write_str(&self.id),
        }
    }
}

impl Restore {
    fn reason(&self) -> RestoreReason {
        let mut items: Vec<_> = self.selection.items.iter().map(ToString::to_string).collect();
        items.sort();
        RestoreReason {
            part: self.selection.part.to_string(),
            from: self.then.0.revision,
            until: self.until.as_ref().map(|(until, _)| until.revision),
            items: items.join(" "),
        }
    }

    /// Whether an earlier restore asked for the same. A time such as "2h ago" names another revision at each try.
    pub fn repeats(&self, earlier: &RestoreReason) -> bool {
        let asked = self.reason();
        let is_a_time = |when: Option<When>| matches!(when, Some(When::Time(_)));
        asked.part == earlier.part
            && asked.items.eq_ignore_ascii_case(&earlier.items)
            && (asked.from == earlier.from || is_a_time(Some(self.at)))
            && (asked.until == earlier.until || (is_a_time(self.selection.until) && earlier.until.is_some()))
    }

    pub async fn plan(&self, situation: &Situation<'_>) -> Result<Plan> {
        let (RevisionInfo { revision, .. }, then) = &self.then;
        let then = &with_its_server(then, situation.present.document());
        let part = &self.selection.part;
        let mut plan = Plan::new(Change::restore(part.clone(), then.clone(), *revision), self.reason().to_string());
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
        let then = self.inventory_then(situation, warnings).await?;
        let mut loss = self.loss(&then, &situation.present.inventory().with(&waiting));
        for (id, count) in loss.changed() {
            warnings.push(format!("{count} {id} changed, and is not given back unless it is named as an item"));
        }
        if let Some(until) = &self.until {
            let mut allowed = self.loss(&then, &Inventory::of(&until.1)).lost();
            // The span's loss stays the same however often it is given back, so what restores have given since counts.
            let mut restored = restored_since(&self.then.0, &until.0, situation).await?;
            if restored.is_rolled_back {
                warnings.push("their inventory has been restored to before that since".to_owned());
                allowed.clear();
            }
            for (item, count) in &mut allowed {
                *count -= spend(restored.gave.entry(item.id.clone()).or_default(), *count);
            }
            loss.limit(|stack, lost| allowed.get_mut(&stack.item()).map_or(0, |allowed| spend(allowed, lost)));
        }
        if !self.selection.items.is_empty() {
            self.keep_chosen(&mut loss, warnings);
        } else if let Some(present) = &situation.present.loaded {
            let since = if let When::Time(time) = self.at { time } else { self.then.0.time };
            let span = LossSpan { player: situation.present.uuid, then: &self.then.0, since, present };
            warnings
                .extend(situation.whereabouts.hold_back(situation.context, span, &mut loss, situation.atlas).await?);
        }
        Ok(Patch::giving(loss.stacks()))
    }

    /// A change that the game overwrote can be sent again, so what it gave is not lost.
    async fn inventory_then(&self, situation: &Situation<'_>, warnings: &mut Vec<String>) -> Result<Inventory> {
        let (info, document) = &self.then;
        let Some(before) = situation.log.overwritten_in(info).await?.before else { return Ok(Inventory::of(document)) };
        warnings.push(format!(
            "the game overwrote revision {}, so this goes by revision {before}; retry their inbox for \"{}\"",
            info.revision, info.reason
        ));
        let (_, document) = History::new(situation.context, situation.present.uuid).version(before.into()).await?;
        Ok(Inventory::of(&document))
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

/// What has been given back since of what was lost between two states, or is about to be.
async fn restored_since(from: &RevisionInfo, until: &RevisionInfo, situation: &Situation<'_>) -> Result<Restored> {
    let (span, states) = Span::between(moment(from), moment(until), situation).await?;
    Restored::among(&states, &span, |_| false, situation).await
}

/// Takes up to `wanted` out of `budget`, and answers how much that was.
pub(crate) fn spend(budget: &mut i64, wanted: i64) -> i64 {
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
