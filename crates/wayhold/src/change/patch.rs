//! A fixed list of stacks and values to change: what a restore of lost items gives, and what an undo does.

use serde::{Deserialize, Serialize};
use wayhold_document::{Document, Value};
use wayhold_storage::Revision;
use wayhold_world::Atlas;

use super::place::Place;
use crate::player::{self, Inventory, LooseStack, below_components};

/// Stacks, values and a place to change. It was worked out when it was accepted, and is not worked out again.
///
/// Every change that is applied leaves one as its [inverse](super::Outcome::inverse).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Patch {
    /// Items to take, as far as the player has them.
    pub take: Vec<Given>,
    /// Stacks to give. What fits arrives at once, and the rest waits.
    pub give: Vec<LooseStack>,
    /// Values to put back. One that has changed since is left alone.
    pub values: Vec<Replacement>,
    /// Whether a value that has changed since refuses the whole patch.
    pub is_all_or_nothing: bool,
    /// Whether values are missing from it, since they were too large to keep.
    pub is_incomplete: bool,
    /// Where to put the player.
    pub place: Option<Place>,
}

/// Items that a change gave.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Given {
    /// A bag is empty here, and its contents are listed beside it.
    pub stack: LooseStack,
    /// The player's last revision before they arrived.
    pub after: Revision,
}

/// One value that a change replaced.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replacement {
    /// From the top of the document.
    pub path: String,
    /// What the change left there. `None` is nothing.
    #[serde(with = "crate::game_json::optional")]
    pub expected: Option<Value>,
    /// What was there before.
    #[serde(with = "crate::game_json::optional")]
    pub restored: Option<Value>,
}

/// What a [`Patch`] could not do.
#[derive(Debug, Default)]
pub(super) struct Leftovers {
    /// The stacks that did not fit.
    pub waiting: Vec<LooseStack>,
    /// What will never be done, for people.
    pub warnings: Vec<String>,
}

impl Patch {
    /// One that only gives.
    pub fn giving(stacks: Vec<LooseStack>) -> Self {
        Self { give: stacks, ..Self::default() }
    }

    /// Whether it does nothing.
    pub fn is_empty(&self) -> bool {
        self.take.is_empty() && self.give.is_empty() && self.is_only_items()
    }

    pub(super) fn is_only_items(&self) -> bool {
        self.values.is_empty() && self.place.is_none()
    }

    /// Adds the stacks of a later part of the same change.
    pub(super) fn extend(&mut self, later: Self) {
        self.take.extend(later.take);
        self.give.extend(later.give);
        self.values.extend(later.values);
        self.is_incomplete |= later.is_incomplete;
        self.place = self.place.take().or(later.place);
    }

    /// Taking comes first, since it makes room, and giving last, since a value may be the container that a stack was in.
    pub(super) fn apply(&self, player: &mut Document, atlas: &dyn Atlas) -> Result<Leftovers, String> {
        let mut warnings = Vec::new();
        for Given { stack, .. } in &self.take {
            match player::take_like(player, stack) {
                Ok(taken) if taken == stack.quantity() => {}
                Ok(taken) => warnings.push(format!("{} {} were gone already", stack.quantity() - taken, stack.id())),
                Err(full_bag) => warnings.push(format!("not taken back: {full_bag}")),
            }
        }

        let before = player.clone();
        let mut changed_since = Vec::new();
        for replacement in &self.values {
            if !replacement.apply(player, self.is_all_or_nothing) {
                changed_since.push(below_components(&replacement.path));
            }
        }
        player::remove_second_copies(player, &before);
        if let Some(first) = changed_since.first() {
            let problem = match changed_since.len() - 1 {
                0 => format!("{first} has changed since"),
                more => format!("{first} and {more} other values have changed since"),
            };
            if self.is_all_or_nothing {
                return Err(problem);
            }
            warnings.push(format!("not put back: {problem}"));
        }
        if self.is_incomplete {
            warnings.push("not put back: values that were too large to keep; history has them".to_owned());
        }

        if let Some(place) = &self.place {
            place.put(player, atlas).map_err(|error| error.to_string())?;
        }
        Ok(Leftovers { waiting: player::put_back(player, &self.give), warnings })
    }
}

impl Replacement {
    /// Answers false, and changes nothing, if the value is no longer what the change left, or if putting the old one
    /// back would add or remove an item.
    fn apply(&self, player: &mut Document, is_deliberate: bool) -> bool {
        let present = player.at(&self.path);
        if present == self.restored.as_ref() {
            return true;
        }
        if present != self.expected.as_ref() {
            return false;
        }
        // A container's kind or size, as it was, might hide the stacks that are in it now.
        let holds_stacks = |container: &player::Container<'_>| {
            let is_inside = below_components(&self.path).starts_with(&format!("{}.", container.path));
            is_inside && container.document.get_document("Items").is_some_and(|items| !items.is_empty())
        };
        if !is_deliberate && !self.is_growing() && player::containers(player).iter().any(holds_stacks) {
            return false;
        }

        let mut after = player.clone();
        match &self.restored {
            Some(value) if after.set_at(&self.path, value.clone()).is_err() => return false,
            Some(_) => {}
            None => _ = after.remove_at(&self.path),
        }
        if Inventory::of(player).totals_by_item() != Inventory::of(&after).totals_by_item() {
            return false;
        }
        *player = after;
        true
    }

    /// Whether it gives a container more slots.
    fn is_growing(&self) -> bool {
        let slots = |value: &Option<Value>| value.as_ref().and_then(Value::as_i64);
        self.path.ends_with(".Capacity") && slots(&self.restored) > slots(&self.expected)
    }
}

/// Such as "3 Ore_Gold, 1 Tool_Hatchet and 4 more".
pub(super) fn in_brief(stacks: &[LooseStack]) -> String {
    const MOST_NAMED: usize = 3;
    let named: Vec<_> = stacks.iter().take(MOST_NAMED).map(|it| format!("{} {}", it.quantity(), it.id())).collect();
    match stacks.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
