//! Applies a change to a player's document.

use std::fmt::Display;

use uuid::Uuid;
use wayhold_document::{Document, DocumentError, Value};
use wayhold_storage::Revision;
use wayhold_world::{Atlas, ComponentRegistry, Homes, TeleportError, Waypoint};

use super::edits::{check_edit, check_faults, check_sense, check_still_loads, set};
use super::patch::{Leftovers, in_brief};
use super::{Change, ChangeRequest, HomeChange, Outcome, Patch, Place, Scope, Status, repair};
use crate::player::{self, Differences, Inventory, Loss, NoRoom, Part, check_item_id, full_path, value_at};

/// The player whom a change is applied to.
#[derive(Debug, Clone, Copy)]
pub struct Subject<'a> {
    /// The identity that they are stored under.
    pub uuid: Uuid,
    /// `None` if they are removed, damaged or were never saved.
    pub document: Option<&'a Document>,
    /// The number of their last stored revision.
    pub revision: Revision,
}

/// What whoever has the player must do, in the commit that stores the outcome.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    /// Save this, and mark the change done.
    Save(Document),
    /// Save this, and leave `rest` in the inbox in the change's place.
    SavePart {
        /// The player, with what fitted.
        document: Document,
        /// What is still to be done.
        rest: Box<Change>,
    },
    /// Remove the player, and mark the change done.
    Remove,
    /// Only mark the change done.
    Nothing,
    /// Leave the change in the inbox, to be tried again.
    Wait,
}

impl ChangeRequest {
    /// Works out what this does to a player among the worlds of `atlas`. It does no I/O.
    pub fn apply(&self, player: Subject<'_>, atlas: &dyn Atlas) -> (Effect, Outcome) {
        let change = &self.change;
        let (after, Leftovers { waiting, warnings }) = match change.apply(player, atlas) {
            Err(NotDone(outcome)) if outcome.status == Status::Waiting => return (Effect::Wait, *outcome),
            Err(NotDone(outcome)) => return (Effect::Nothing, *outcome),
            Ok(None) => return (Effect::Remove, Outcome::new(Status::Removed, "removed")),
            Ok(Some(applied)) => applied,
        };
        let no_room = format!("there is no room for {}", in_brief(&waiting));
        if player.document == Some(&after) && !change.saves_an_equal_player() {
            if waiting.is_empty() {
                return (Effect::Nothing, Outcome { warnings, ..Outcome::new(Status::Unchanged, "nothing to change") });
            }
            // A patch that found nothing to take must not look again at each try, and find what was earned meanwhile.
            if !matches!(change, Change::Patch { patch, .. } if !patch.take.is_empty()) {
                return (Effect::Wait, Outcome { warnings, ..Outcome::new(Status::Waiting, no_room) });
            }
        }

        let mut outcome = change.describe(player.document, &after, atlas);
        outcome.warnings.extend(warnings);
        outcome.inverse = player.document.map(|before| change.inverse(before, &after, player.revision));
        if waiting.is_empty() {
            return (Effect::Save(after), outcome);
        }
        outcome.status = Status::Waiting;
        outcome.message = format!("{}; {no_room}", outcome.differences.in_brief());
        let rest = Change::Patch {
            patch: Box::new(Patch::giving(waiting)),
            inverse: outcome.inverse.take().unwrap_or_default(),
        };
        (Effect::SavePart { document: after, rest: Box::new(rest) }, outcome)
    }
}

/// The outcome of a change that changes nothing. Any error becomes a refusal.
pub(super) struct NotDone(Box<Outcome>);

impl<E: Display> From<E> for NotDone {
    fn from(cause: E) -> Self {
        Outcome::refused(cause).into()
    }
}

impl From<Outcome> for NotDone {
    fn from(outcome: Outcome) -> Self {
        Self(Box::new(outcome))
    }
}

fn without_room(cause: NoRoom) -> NotDone {
    let status = if matches!(cause, NoRoom::Never { .. }) { Status::Refused } else { Status::Waiting };
    Outcome::new(status, cause).into()
}

fn not_teleported(cause: TeleportError) -> NotDone {
    let status = if cause == TeleportError::TerrainNotLoaded { Status::Waiting } else { Status::Refused };
    Outcome::new(status, cause).into()
}

impl Change {
    /// The player afterwards and what could not be done, or `None` if they are removed.
    fn apply(&self, subject: Subject<'_>, atlas: &dyn Atlas) -> Result<Option<(Document, Leftovers)>, NotDone> {
        let before = match (self, subject.document) {
            (Self::Remove, _) => return Ok(None),
            (Self::Restore { part: Part::Everything, .. }, document) => &document.cloned().unwrap_or_default(),
            (_, document) => document.ok_or("the player is removed or damaged: restore all of them first")?,
        };
        let mut after = before.clone();
        let mut leftovers = Leftovers::default();
        match self {
            Self::Teleport(teleport) => {
                let (_, remark) = teleport.apply_offline_with_remark(&mut after, atlas).map_err(not_teleported)?;
                leftovers.warnings.extend(remark);
            }
            Self::Set { path, value } => {
                set(&mut after, path, value)?;
                check_edit(before, &mut after, Some(path), atlas)?;
                check_sense(before, &after)?;
            }
            Self::Unset { path } => {
                after.remove_at(&full_path(path)).ok_or_else(|| format!("the player has no {path}"))?;
                check_edit(before, &mut after, None, atlas)?;
            }
            Self::Give(gift) if gift.count == 0 => return Err("a gift is of at least one item".into()),
            Self::Give(gift) => {
                check_item_id(&gift.item.id)?;
                after = gift.give_to(before).map_err(without_room)?;
                i32::try_from(gift.count).map_err(|_| "the game cannot count that many")?;
                check_edit(before, &mut after, None, atlas)?;
            }
            Self::Take { item, count } => {
                let taken = player::take_named(&mut after, item, *count)?;
                if taken < *count {
                    leftovers.warnings.push(format!("they had only {taken} {item}"));
                }
            }
            Self::Patch { patch, .. } => {
                leftovers = patch.apply(&mut after, atlas)?;
                // Undoing a repair brings its faults back, as was asked. Undoing an edit must add none.
                if patch.is_all_or_nothing {
                    check_faults(before, &after, None)?;
                }
            }
            Self::Restore { part: Part::LostItems, state, .. } => {
                let lost = Loss::between(&Inventory::of(as_state(state)?), &Inventory::of(before)).stacks();
                leftovers.waiting = player::put_back(&mut after, &lost);
            }
            Self::Restore { part: Part::Location, state, .. } => {
                let place = Place::of(as_state(state)?);
                place.put(&mut after, atlas)?;
                // Which worlds another server has is for that server to say.
                if place.other_server(before).is_none() {
                    check_edit(before, &mut after, None, atlas)?;
                }
            }
            Self::Restore { part, state, .. } => {
                after = part.restore(before, as_state(state)?)?;
                if *part != Part::Everything {
                    check_edit(before, &mut after, None, atlas)?;
                } else if let Some(was) = player::other_identity(&after, subject.uuid)
                    && player::other_identity(before, subject.uuid).is_none()
                    && subject.document.is_some()
                {
                    // History from before a change of identity.
                    player::set_identity(&mut after, subject.uuid, Some(was));
                }
            }
            Self::SetHome { name, place } => {
                let change = HomeChange::Set { name: name.clone(), place: place.clone(), limit: None };
                after = change_homes(before, change, atlas)?;
            }
            Self::RemoveHome { name } => after = change_homes(before, HomeChange::Remove(name.clone()), atlas)?,
            Self::Repair => {
                leftovers.warnings.extend(repair::mend(&mut after, subject.uuid, atlas).map_err(not_teleported)?)
            }
            Self::Tell { .. } | Self::Kick { .. } | Self::Cancel { .. } => return Err("they are not online".into()),
            Self::Remove | Self::SaveNow => {}
        }
        after.to_json_checked()?;
        if let Some(before) = subject.document {
            check_still_loads(before, &after, atlas)?;
        }
        Ok(Some((after, leftovers)))
    }

    /// What takes this back, together with the parts of it that were applied earlier.
    fn inverse(&self, before: &Document, after: &Document, revision: Revision) -> Box<Patch> {
        let this_part = Patch::inverse_of(before, after, revision, self.scope());
        match self {
            Self::Patch { inverse: earlier, .. } if !earlier.is_empty() => {
                let mut whole = earlier.clone();
                whole.extend(this_part);
                whole
            }
            _ => Box::new(this_part),
        }
    }

    /// The outcome of having changed a player. `stored` is `None` if there was none.
    fn describe(&self, stored: Option<&Document>, after: &Document, atlas: &dyn Atlas) -> Outcome {
        let before = stored.cloned().unwrap_or_default();
        let mut outcome = Outcome::changed(Differences::between(&before, after));
        match (self, outcome.differences.values.as_slice()) {
            _ if stored.is_none() => outcome.message = "brought back".to_owned(),
            (_, []) => outcome.message = "written anew as the game would write it, with the same content".to_owned(),
            (Self::Repair, _) => outcome.message = repair::describe(&before, after, &outcome.message, atlas),
            // "lost 1 Tool_Hatchet" says more than "an object -> nothing".
            (Self::Unset { .. }, _) if !outcome.differences.items.is_empty() => {}
            (Self::Set { .. } | Self::Unset { .. }, [only]) => outcome.message = only.to_string(),
            (Self::SetHome { name, .. }, _) => outcome.message = format!("home {name} set"),
            (Self::RemoveHome { name }, _) => outcome.message = format!("home {name} removed"),
            _ => {}
        }
        outcome.warnings = self.warnings(&before, after, atlas);
        outcome
    }

    /// What was loaded may have come from a `.bak`, or from a file that the game cannot read.
    fn saves_an_equal_player(&self) -> bool {
        matches!(self, Self::Repair | Self::Restore { part: Part::Everything, .. })
    }

    fn warnings(&self, before: &Document, after: &Document, atlas: &dyn Atlas) -> Vec<String> {
        match self {
            Self::Set { path, .. } if value_at(before, path).is_none() => {
                vec![format!("{path} is new; the game keeps unknown components, and drops unknown keys in its own")]
            }
            Self::Restore { .. } | Self::Patch { .. } if self.scope() != Scope::Items => {
                let problems = repair::problems(after, None, atlas);
                problems.iter().map(|problem| format!("the restored state has a problem: {problem}")).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn as_state(state: &Value) -> Result<&Document, NotDone> {
    Ok(state.as_document().ok_or("the state to restore is no document")?)
}

/// A stored player's named homes, oldest first.
pub fn homes_of(player: &Document) -> Result<Vec<(String, Waypoint)>, DocumentError> {
    let holder = ComponentRegistry::new().deserialize(player.clone())?;
    let homes = holder.get_component::<Homes>().into_iter().flat_map(Homes::iter);
    Ok(homes.map(|(name, place)| (name.to_owned(), place)).collect())
}

fn change_homes(player: &Document, change: HomeChange, atlas: &dyn Atlas) -> Result<Document, NotDone> {
    let registry = ComponentRegistry::new();
    let mut holder = registry.deserialize(player.clone())?;
    let homes = change.apply(&holder, holder.world().unwrap_or(atlas.default_world()), atlas)?;
    holder.put_component(homes);
    Ok(registry.serialize(&holder)?)
}
