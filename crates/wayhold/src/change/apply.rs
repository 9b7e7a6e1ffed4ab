//! Applies a change to a player's document.

use std::fmt::Display;

use uuid::Uuid;
use wayhold_document::{Document, DocumentError, Value, split_path};
use wayhold_storage::Revision;
use wayhold_world::{Atlas, ComponentRegistry, Homes, TeleportError, Waypoint, is_in_bounds};

use super::{Change, ChangeRequest, HomeChange, Outcome, Status, repair};
use crate::destinations::find_world;
use crate::player::{self, Differences, NoRoom, Part, RestoreError, StoredPlace, full_path, value_at};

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
        if let Some(conflict) = self.conflict(player.revision) {
            return (Effect::Nothing, conflict);
        }
        match self.change.apply(player, atlas) {
            Err(NotDone(outcome)) if outcome.status == Status::Waiting => (Effect::Wait, *outcome),
            Err(NotDone(outcome)) => (Effect::Nothing, *outcome),
            Ok(None) => (Effect::Remove, Outcome::new(Status::Removed, "removed")),
            Ok(Some(after)) if player.document == Some(&after) && !self.change.saves_an_equal_player() => {
                (Effect::Nothing, Outcome::new(Status::Unchanged, "nothing to change"))
            }
            Ok(Some(after)) => {
                let outcome = self.change.describe(player.document, &after, atlas);
                (Effect::Save(after), outcome)
            }
        }
    }

    /// The outcome for a player at `revision`, if this is based on another. [`apply`](Self::apply) asks this itself.
    pub fn conflict(&self, revision: Revision) -> Option<Outcome> {
        let stale = self.based_on.filter(|based_on| *based_on != revision)?;
        Some(Outcome::new(
            Status::Conflict,
            format!("it is based on revision {stale}, and the player is at {revision}"),
        ))
    }
}

/// The outcome of a change that changes nothing. Any error becomes a refusal.
struct NotDone(Box<Outcome>);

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

impl Change {
    /// The player afterwards, or `None` if they are removed.
    fn apply(&self, subject: Subject<'_>, atlas: &dyn Atlas) -> Result<Option<Document>, NotDone> {
        let before = match (self, subject.document) {
            (Self::Remove, _) => return Ok(None),
            (Self::Restore { part: Part::Everything, .. }, document) => &document.cloned().unwrap_or_default(),
            (_, document) => document.ok_or("the player is removed or damaged: restore all of them first")?,
        };
        let mut after = before.clone();
        match self {
            Self::Teleport(teleport) => _ = teleport.apply_offline(&mut after, atlas)?,
            Self::Set { path, value } => {
                set(&mut after, path, value)?;
                check_edit(before, &mut after, Some(path), atlas)?;
            }
            Self::Unset { path } => {
                after.remove_at(&full_path(path)).ok_or_else(|| format!("the player has no {path}"))?;
                check_edit(before, &mut after, None, atlas)?;
            }
            Self::Give(gift) if gift.count == 0 => return Err("a gift is of at least one item".into()),
            Self::Give(gift) => {
                after = gift.give_to(before).map_err(without_room)?;
                check_edit(before, &mut after, None, atlas)?;
            }
            Self::Restore { part, state, .. } => {
                let state = state.as_document().ok_or("the state to restore is no document")?;
                after = part.restore(before, state).map_err(|error| match error {
                    RestoreError::NoRoom(cause) => without_room(cause),
                    other => other.into(),
                })?;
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
            Self::Repair => repair::mend(&mut after, subject.uuid, atlas)?,
            Self::Tell { .. } | Self::Kick { .. } => return Err("they are not online".into()),
            Self::Remove => {}
        }
        after.to_json_checked()?;
        if let Some(before) = subject.document {
            check_still_loads(before, &after, atlas)?;
        }
        Ok(Some(after))
    }

    /// The outcome of having changed a player. `stored` is `None` if there was none.
    fn describe(&self, stored: Option<&Document>, after: &Document, atlas: &dyn Atlas) -> Outcome {
        let before = stored.cloned().unwrap_or_default();
        let mut outcome = Outcome::changed(Differences::between(&before, after));
        match (self, outcome.differences.values.as_slice()) {
            _ if stored.is_none() => outcome.message = "brought back".to_owned(),
            (_, []) => outcome.message = "saved afresh".to_owned(),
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
            Self::Restore { .. } => {
                let problems = repair::problems(after, None, atlas);
                problems.iter().map(|problem| format!("the restored state has a problem: {problem}")).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn set(player: &mut Document, path: &str, value: &Value) -> Result<(), NotDone> {
    if split_path(path).any(|key| key.is_empty()) {
        return Err(format!("{path:?} is no path; one looks like Transform.Position.Y").into());
    }
    let value = match (value_at(player, path), value) {
        (Some(Value::Double(_)), Value::Int(whole)) => (*whole as f64).into(),
        (Some(Value::Double(_)), _) if value.as_f64().is_some_and(|number| !number.is_finite()) => {
            return Err(format!("{path}: expected a finite number, found {value}").into());
        }
        _ => value.clone(),
    };
    player.set_at(&full_path(path), value)?;
    Ok(())
}

/// Refuses what the game would not load, and a place that a teleport could not lead to.
///
/// A world that the edit names in other letter case gets its own spelling.
fn check_edit(before: &Document, after: &mut Document, set: Option<&str>, atlas: &dyn Atlas) -> Result<(), NotDone> {
    if let Some(fault) = player::faults_of_edit(before, after, set).first() {
        return Err(format!("the game would not load the player: {fault}").into());
    }
    // A player who was in an impossible place already can still be edited.
    let was = StoredPlace::of(before);
    let is = StoredPlace::of(after);
    if let Some(world) = &is.world
        && is.world != was.world
    {
        let spelling = find_world(world, atlas)?;
        if spelling != *world {
            after.set_at(&full_path("Player.PlayerData.World"), spelling.as_str())?;
        }
    }
    let is_possible = |place: &StoredPlace| place.position.is_none_or(|at| is_in_bounds(<[f64; 3]>::from(at).into()));
    if is_possible(&was) && !is_possible(&is) {
        let is_finite = is.position.is_some_and(|at| at.is_finite());
        return Err(if is_finite { TeleportError::OutOfBounds } else { TeleportError::NotFinite }.into());
    }
    Ok(())
}

/// Refuses a change that would lock the player out. One who does not load already can still be changed, and so mended.
fn check_still_loads(before: &Document, after: &Document, atlas: &dyn Atlas) -> Result<(), NotDone> {
    // Wayhold's own components are checked apart, so that they stay guarded while one of the server's is broken.
    let built_in = ComponentRegistry::new();
    for registry in std::iter::once(&built_in).chain(atlas.registry()) {
        if let Err(error) = registry.deserialize(after.clone())
            && registry.deserialize(before.clone()).is_ok()
        {
            return Err(format!("Wayhold would not load the player: {error}").into());
        }
    }
    Ok(())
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
