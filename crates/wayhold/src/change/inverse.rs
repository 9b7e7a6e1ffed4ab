//! Working out, from a player before and after a change, the patch that takes the change back.

use wayhold_document::{Difference, Document};
use wayhold_storage::Revision;

use super::Change;
use super::patch::{Given, Patch, Replacement};
use super::place::Place;
use crate::player::{Inventory, LOCATION, Loss, Part, below_components, full_path, value_at, without_items};

/// An inverse is stored with its outcome, so its values are bounded. Those beyond this are left to history.
const MAX_VALUE_BYTES: usize = 256 << 10;

/// What of a player a change is about. An undo touches nothing else.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Only their items.
    Items,
    /// Only their place.
    Place,
    /// One value, which may be a stack. It goes back whole or not at all.
    Value,
    /// Anything. As much goes back as can.
    Everything,
}

impl Change {
    pub(super) fn scope(&self) -> Scope {
        match self {
            Self::Give(_) | Self::Take { .. } | Self::Restore { part: Part::LostItems, .. } => Scope::Items,
            Self::Patch { patch, .. } if patch.is_only_items() => Scope::Items,
            Self::Teleport(_) | Self::Restore { part: Part::Location, .. } => Scope::Place,
            Self::Patch { patch, .. } if patch.is_all_or_nothing => Scope::Value,
            Self::Set { .. } | Self::Unset { .. } | Self::Restore { part: Part::Path(_), .. } => Scope::Value,
            Self::SetHome { .. } | Self::RemoveHome { .. } => Scope::Value,
            _ => Scope::Everything,
        }
    }
}

impl Patch {
    /// What takes back a change that made `after` of `before`, which was the player's `revision`.
    pub fn inverse_of(before: &Document, after: &Document, revision: Revision, scope: Scope) -> Self {
        let mut inverse = Self { is_all_or_nothing: scope == Scope::Value, ..Self::default() };
        if scope != Scope::Place {
            let had = Inventory::of(before);
            let has = Inventory::of(after);
            let gained = Loss::between(&has, &had).including_changed().unpacked_stacks();
            inverse.take = gained.into_iter().map(|stack| Given { stack, after: revision }).collect();
            inverse.give = Loss::between(&had, &has).including_changed().stacks();
        }
        if matches!(scope, Scope::Place | Scope::Everything) {
            let place = Place::of(before);
            if place.is_left_by(after) || (scope == Scope::Place && place != Place::of(after)) {
                inverse.place = Some(place);
            }
        }
        match scope {
            Scope::Items | Scope::Place => {}
            // Such an edit of a slot is of wear or state, which the stacks above do not show.
            Scope::Value if inverse.is_empty() => inverse.add_values(before, after),
            Scope::Value | Scope::Everything => inverse.add_values(&without_items(before), &without_items(after)),
        }
        inverse
    }

    fn add_values(&mut self, before: &Document, after: &Document) {
        let before = with_list_of_homes(before, after);
        let is_on_other_server = self.place.as_ref().is_some_and(|place| place.other_server(after).is_some());
        let mut bytes = 0;
        for difference in before.differences(&with_list_of_homes(after, &before)) {
            let path = below_components(&difference.path);
            let is_below =
                |start: &str| path.strip_prefix(start).is_some_and(|it| it.is_empty() || it.starts_with('.'));
            let is_of_the_server = is_below("Wayhold_Servers") || is_below("Player.PlayerData.PerWorldData");
            if (self.place.is_some() && LOCATION.into_iter().any(is_below)) || (is_on_other_server && is_of_the_server)
            {
                continue;
            }
            let size: usize = difference.before.iter().chain(&difference.after).map(|it| it.to_string().len()).sum();
            if bytes + size + path.len() > MAX_VALUE_BYTES {
                self.is_incomplete = true;
                continue;
            }
            bytes += size + path.len();
            let Difference { path, before, after } = difference;
            self.values.push(Replacement { path, expected: after, restored: before });
        }
    }
}

/// A player's first home adds the whole component. With an empty list on the other side the difference is that one home,
/// and so it can be taken back when there is a second.
fn with_list_of_homes(player: &Document, other: &Document) -> Document {
    const HOMES: &str = "Wayhold_Homes.Homes";
    let mut player = player.clone();
    if value_at(&player, "Wayhold_Homes").is_none() && value_at(other, HOMES).is_some() {
        let _ = player.set_at(&full_path(HOMES), Document::new());
    }
    player
}
