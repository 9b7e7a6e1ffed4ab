//! Teleports as people ask for them, each under the name that the player's history gives it.
//!
//! Chat and the operator's tools both build theirs here, and with [`Warp::teleport`](crate::warps::Warp::teleport), so
//! that the same words lead to the same place.

use wayhold_document::{Document, DocumentError};
use wayhold_world::{Atlas, ComponentRegistry, Destination, Homes, Teleport, TeleportError, Waypoint};

/// To `destination`, in `world` or else in the player's own.
pub fn to(destination: impl Into<Destination>, world: Option<&str>) -> Teleport {
    let destination = destination.into();
    let label = label(&destination, world);
    let mut teleport = Teleport::to(destination);
    if let Some(world) = world {
        teleport = teleport.in_world(world);
    }
    match label {
        Some(label) => teleport.recorded_as(label),
        None => teleport,
    }
}

/// To the player called `name`, who stands at `place`. The traveller looks the same way, and stands upright.
pub fn to_player(name: &str, place: Waypoint) -> Teleport {
    Teleport::to(Waypoint { body_rotation: place.rotation.upright(), ..place }).recorded_as(format!("To {name}"))
}

/// To where the player last stood on a server. Find its spelling with [`RunningServers`](crate::servers::RunningServers).
pub fn to_server(server: &str) -> Teleport {
    Teleport::to(Destination::LastPlace).on_server(server).recorded_as(format!("Server {server}"))
}

/// Where a stored player stands and looks, for [`to_player`]. `None` if the game is to choose their spawn.
pub fn place_of_stored(player: Document, atlas: &dyn Atlas) -> Result<Option<Waypoint>, DocumentError> {
    let holder = ComponentRegistry::new().deserialize(player)?;
    let place = Waypoint::of(&holder, holder.world().unwrap_or(atlas.default_world()));
    if place.position.is_none() {
        return Ok(None);
    }
    Ok(Some(place))
}

/// The world's name as its folder spells it.
pub fn find_world(name: &str, atlas: &dyn Atlas) -> Result<String, TeleportError> {
    atlas.find(name).map(|world| world.name.to_string()).ok_or_else(|| atlas.not_found(name))
}

/// As [`find_world`], for a home or a warp. One in a temporary world would soon lead nowhere.
pub fn lasting_world(name: &str, atlas: &dyn Atlas) -> Result<String, TeleportError> {
    match atlas.find(name) {
        Some(world) if world.is_temporary => Err(TeleportError::TemporaryWorld(world.name.to_string())),
        _ => find_world(name, atlas),
    }
}

fn label(destination: &Destination, world: Option<&str>) -> Option<String> {
    Some(match (destination, world) {
        // These move within the history, so they add nothing to it.
        (Destination::Back(_) | Destination::Forward(_), _) => return None,
        (Destination::Spawn(_), Some(world)) => format!("World {world}'s spawn"),
        (Destination::Spawn(_), None) => "Spawn".to_owned(),
        (Destination::Home(name), _) => format!("Home {}", name.as_deref().unwrap_or(Homes::DEFAULT_NAME)),
        (Destination::LastPlace, Some(world)) => format!("World {world}"),
        (Destination::Respawn, _) => "Bed".to_owned(),
        (Destination::Top, _) => "Top".to_owned(),
        (Destination::Random { .. }, _) => "Random place".to_owned(),
        _ => "Teleport".to_owned(),
    })
}
