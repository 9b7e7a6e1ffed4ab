//! The places that a player can be sent to by name: their homes, and what the game remembers for them.

use wayhold_document::{Document, DocumentError, Value};
use wayhold_world::{Atlas, ComponentRegistry, Homes, Player, Waypoint};

use super::paths::value_at;

/// A stored player's beds, each with its name.
pub fn beds_of(player: &Document) -> Result<Vec<(String, Waypoint)>, DocumentError> {
    Ok(ComponentRegistry::new().deserialize(player.clone())?.beds())
}

/// Where a stored player last died in `world`. With none named, that is in their own world, or else in the one that has
/// counted the most days: the game keeps no other date.
pub fn last_death(
    player: &Document,
    world: Option<&str>,
    atlas: &dyn Atlas,
) -> Result<Option<Waypoint>, DocumentError> {
    let holder = ComponentRegistry::new().deserialize(player.clone())?;
    let Some(player) = holder.get_component::<Player>() else { return Ok(None) };
    let own_world = player.world().unwrap_or(atlas.default_world());
    let mut deaths = Vec::new();
    for name in player.visited_worlds().filter(|name| world.is_none_or(|world| world.eq_ignore_ascii_case(name))) {
        if let Some((place, day)) = player.per_world_data(name).last_death() {
            let is_lasting = atlas.find(name).is_some_and(|world| !world.is_temporary);
            deaths.push(((is_lasting, name == own_world, day), Waypoint::new(name, place, "")));
        }
    }
    Ok(deaths.into_iter().max_by_key(|(rank, _)| *rank).map(|(_, place)| place))
}

/// A home or a bed whose world is gone, or has no ground there.
#[doc(hidden)]
pub struct DeadEnd {
    pub is_a_bed: bool,
    pub name: String,
    pub world: String,
    pub is_world_gone: bool,
}

/// A player's homes and beds that lead nowhere among the worlds of `atlas`.
///
/// It is asked of every player in a check, so it opens little of those who have none.
#[doc(hidden)]
pub fn dead_ends(player: &Document, atlas: &dyn Atlas) -> Vec<DeadEnd> {
    // Their worlds may be another server's.
    if value_at(player, "Wayhold_Servers.Current").is_some() {
        return Vec::new();
    }
    let worlds = value_at(player, "Player.PlayerData.PerWorldData").and_then(Value::as_document);
    let has_bed = worlds.into_iter().flat_map(Document::iter).any(|(_, world)| world.at("RespawnPoints.0").is_some());
    if !has_bed && value_at(player, "Wayhold_Homes").is_none() {
        return Vec::new();
    }
    // What keeps a player from loading is reported by itself.
    let Ok(holder) = ComponentRegistry::new().deserialize(player.clone()) else { return Vec::new() };
    let homes = holder.get_component::<Homes>().into_iter().flat_map(Homes::iter);
    let homes = homes.map(|(name, place)| (false, name.to_owned(), place));
    let places = homes.chain(holder.beds().into_iter().map(|(name, place)| (true, name, place)));
    let mut dead = Vec::new();
    // The game deletes its instances, and leaves the beds in them behind.
    for (is_a_bed, name, place) in places.filter(|(.., it)| it.server.is_none() && !it.world.starts_with("instance-")) {
        let world = atlas.find(&place.world);
        if world.as_ref().is_none_or(|world| place.position.is_some_and(|at| !world.has_ground_for(at))) {
            dead.push(DeadEnd { is_a_bed, name, world: place.world, is_world_gone: world.is_none() });
        }
    }
    dead
}
