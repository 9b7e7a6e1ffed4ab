//! What an edit must not do to a player.

use wayhold_document::{Document, Value, split_path};
use wayhold_world::{Atlas, ComponentRegistry, TeleportError, is_in_bounds};

use super::apply::NotDone;
use crate::destinations::find_world;
use crate::player::{self, Inventory, PlayerSummary, StoredPlace, check_item_id, full_path, is_invisible, value_at};

pub(super) fn set(player: &mut Document, path: &str, value: &Value) -> Result<(), NotDone> {
    if split_path(path).any(|key| key.is_empty()) {
        return Err(format!("{path:?} is no path; one looks like Transform.Position.Y").into());
    }
    // It would add a key that nothing reads, beside the one that was meant.
    let is_stray =
        |key: &str| key.starts_with(is_invisible) || key.ends_with(is_invisible) || key.chars().any(char::is_control);
    if value_at(player, path).is_none() && split_path(path).any(|key| is_stray(&key)) {
        return Err(format!("{path:?} has a stray space or an invisible character").into());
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

/// Refuses a typed value that the game would load, and that no player can have.
pub(super) fn check_sense(before: &Document, after: &Document) -> Result<(), NotDone> {
    let is_possible = |player| PlayerSummary::of(player).health.is_none_or(|health| health >= 0.0);
    if is_possible(before) && !is_possible(after) {
        return Err("health cannot be below 0".into());
    }
    let had = Inventory::of(before);
    let had = had.all_stacks();
    for stack in Inventory::of(after).all_stacks() {
        if let Err(invalid) = check_item_id(&stack.id)
            && !had.iter().any(|old| old.id == stack.id)
        {
            return Err(invalid.into());
        }
    }
    Ok(())
}

/// Refuses what the game would not load. `set` is the path that was given a new value.
pub(super) fn check_faults(before: &Document, after: &Document, set: Option<&str>) -> Result<(), NotDone> {
    match player::faults_of_edit(before, after, set).first() {
        Some(fault) => Err(format!("the game would not load the player: {fault}").into()),
        None => Ok(()),
    }
}

/// Refuses what the game would not load, and a place that a teleport could not lead to.
///
/// A world that the edit names in other letter case gets its own spelling.
pub(super) fn check_edit(
    before: &Document,
    after: &mut Document,
    set: Option<&str>,
    atlas: &dyn Atlas,
) -> Result<(), NotDone> {
    check_faults(before, after, set)?;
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
    let is_possible = |place: &StoredPlace| {
        let Some(position) = place.position.map(|at| <[f64; 3]>::from(at).into()) else { return true };
        let world = atlas.find(place.world.as_deref().unwrap_or(atlas.default_world()));
        world.map_or(is_in_bounds(position), |world| world.contains(position))
    };
    if is_possible(&was) && !is_possible(&is) {
        let is_finite = is.position.is_some_and(|at| at.is_finite());
        return Err(if is_finite { TeleportError::OutOfBounds } else { TeleportError::NotFinite }.into());
    }
    Ok(())
}

/// Refuses a change that would lock the player out. One who does not load already can still be changed, and so mended.
pub(super) fn check_still_loads(before: &Document, after: &Document, atlas: &dyn Atlas) -> Result<(), NotDone> {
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
