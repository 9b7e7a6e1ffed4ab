//! Putting a player back where an earlier state has them.

use serde::{Deserialize, Serialize};
use wayhold_document::{Document, DocumentError, Value};
use wayhold_world::{Atlas, ComponentRegistry, Name, Teleport, TeleportError, Waypoint};

use crate::player::{LOCATION, Part, StoredPlace, full_path, value_at};

const SERVER: &str = "Wayhold_Servers.Current";

/// The server, world, position, angles and return point of one state of a player.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Place(#[serde(with = "crate::game_json::document")] Document);

impl Place {
    /// Where `player` is.
    pub fn of(player: &Document) -> Self {
        let mut place = Document::new();
        for path in LOCATION.into_iter().chain([SERVER]) {
            if let Some(value) = value_at(player, path) {
                place.set_at(&full_path(path), value.clone()).expect("no path leads through another");
            }
        }
        Self(place)
    }

    /// Whether `player` is somewhere else.
    pub(super) fn is_left_by(&self, player: &Document) -> bool {
        StoredPlace::of(&self.0) != StoredPlace::of(player) || self.other_server(player).is_some()
    }

    /// The server that it is on, unless that is the one that `player` is on.
    pub fn other_server(&self, player: &Document) -> Option<&str> {
        let server = value_at(&self.0, SERVER)?.as_str()?;
        let present = value_at(player, SERVER).and_then(Value::as_str)?;
        if Name::same(server, present) { None } else { Some(server) }
    }

    /// The teleport that takes `player` there, under this label in their history of teleports.
    pub fn teleport(&self, player: &Document, label: &str, atlas: &dyn Atlas) -> Result<Teleport, DocumentError> {
        let holder = ComponentRegistry::new().deserialize(self.0.clone())?;
        let waypoint = Waypoint::of(&holder, holder.world().unwrap_or(atlas.default_world()));
        let teleport = Teleport::to(waypoint).recorded_as(label);
        Ok(match self.other_server(player) {
            Some(server) => teleport.on_server(server),
            None => teleport,
        })
    }

    /// Puts a stored player there, exactly, even where no teleport could lead, such as into a world that is gone.
    pub(super) fn put(&self, player: &mut Document, atlas: &dyn Atlas) -> Result<(), PlaceError> {
        // Only a teleport puts one server's beds and last place aside, and fetches the other's.
        if self.other_server(player).is_some() {
            self.teleport(player, "Restored", atlas)?.apply_offline(player, atlas)?;
        }
        *player = Part::Location.restore(player, &self.0)?;
        Ok(())
    }
}

/// An `earlier` state of a player who is `present` now. If it is from before their places had a server, it gets the one
/// that they were given to.
pub fn with_its_server(earlier: &Document, present: Option<&Document>) -> Document {
    let mut earlier = earlier.clone();
    if value_at(&earlier, SERVER).is_none()
        && let Some(servers) = present.and_then(|present| value_at(present, "Wayhold_Servers")?.as_document())
        && let Some(first) = servers.get("First")
    {
        let mut assigned = servers.clone().with("Current", first.clone());
        assigned.remove("Places");
        assigned.remove("PerWorldData");
        // A state that has no components is refused later.
        _ = earlier.set_at(&full_path("Wayhold_Servers"), assigned);
    }
    earlier
}

#[derive(Debug, thiserror::Error)]
pub(super) enum PlaceError {
    #[error(transparent)]
    Document(#[from] DocumentError),
    #[error(transparent)]
    Teleport(#[from] TeleportError),
    #[error(transparent)]
    Restore(#[from] crate::player::RestoreError),
}
