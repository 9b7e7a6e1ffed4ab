//! Places that a player can return to.

use std::fmt;

use serde::{Deserialize, Serialize};
use uuid::Uuid;
use wayhold_document::{Document, DocumentError, Value};

use super::encoding::{read_part, read_rotation, read_string, write_part, write_rotation};
use super::own_component;
use crate::{
    AngleUnit, HeadRotation, Holder, Name, Player, Printable, Rotation, Transform, TransformComponent, Vector3d,
};

/// A remembered place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Waypoint {
    /// The server whose world it is, where several share players.
    pub server: Option<String>,
    /// The world's name.
    pub world: String,
    /// `None` is the world's spawn: the player had no position, or an impossible one.
    pub position: Option<Vector3d>,
    /// The head's.
    pub rotation: Rotation,
    /// The body's.
    pub body_rotation: Rotation,
    /// A label for people.
    pub message: String,
}

impl Waypoint {
    /// A place in `world`. The head gets the whole rotation, and the body its yaw.
    pub fn new(world: impl Into<String>, transform: impl Into<Transform>, message: impl Into<String>) -> Self {
        let Transform { position, rotation } = transform.into();
        Self {
            server: None,
            world: world.into(),
            position: Some(position),
            rotation,
            body_rotation: rotation.upright(),
            message: message.into(),
        }
    }

    /// Where an entity in `world` stands and looks.
    pub fn of(holder: &Holder, world: &str) -> Self {
        let (body_rotation, rotation) = holder.rotations();
        Self {
            server: holder.server().map(str::to_owned),
            world: world.to_owned(),
            position: holder.position().filter(|position| position.is_finite()),
            rotation,
            body_rotation,
            message: String::new(),
        }
    }

    pub(crate) fn read(value: &Value) -> Result<Self, DocumentError> {
        let stored = value.as_document().ok_or_else(|| DocumentError::expected("", "a place", Some(value)))?;
        let Transform { position, rotation } = Transform::from_flat(stored, AngleUnit::Radians)?;
        let world = read_string(stored, "World")?.ok_or_else(|| DocumentError::expected("World", "a name", None))?;
        let body_rotation =
            if stored.contains_key("Body") { read_part(stored, "Body", read_rotation)? } else { rotation.upright() };
        Ok(Self {
            server: read_string(stored, "Server")?.map(str::to_owned),
            world: world.to_owned(),
            position: stored.contains_key("X").then_some(position),
            rotation,
            body_rotation,
            message: read_string(stored, "Message")?.unwrap_or_default().to_owned(),
        })
    }

    /// Gives a stored place that names no server to this one.
    pub(crate) fn assign(stored: &mut Value, server: &str) {
        if let Some(place) = stored.as_document_mut()
            && !place.contains_key("Server")
        {
            place.insert("Server", server);
        }
    }

    /// As text that is ready for its place, since a hundred of these are written at every save.
    pub(crate) fn write(&self) -> Value {
        const DEPTH_IN_A_PLAYER: usize = 4;
        let mut stored = Document::new();
        if let Some(server) = &self.server {
            stored.insert("Server", server.as_str());
        }
        stored.insert("World", &*self.world);
        match self.position {
            Some(position) => Transform::new(position, self.rotation).write_flat(&mut stored, AngleUnit::Radians),
            None => write_rotation(&mut stored, self.rotation),
        }
        if self.body_rotation != self.rotation.upright() {
            write_part(&mut stored, "Body", |body| write_rotation(body, self.body_rotation));
        }
        if !self.message.is_empty() {
            stored.insert("Message", &*self.message);
        }
        stored.laid_out_at(DEPTH_IN_A_PLAYER).into()
    }
}

impl fmt::Display for Waypoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position {
            Some(at) => write!(f, "{:.1} {:.1} {:.1} in {}", at.x, at.y, at.z, Printable(&self.world))?,
            None => write!(f, "the spawn of {}", Printable(&self.world))?,
        }
        if let Some(server) = &self.server {
            write!(f, " on {}", Printable(server))?;
        }
        Ok(())
    }
}

own_component! {
    /// A player's named homes. Names ignore case. A home stays while its world is gone, and works when that is back.
    Homes as "Wayhold_Homes"
}

impl Homes {
    /// The home that is meant when none is named.
    pub const DEFAULT_NAME: &'static str = "home";

    /// The home with this name.
    pub fn get(&self, name: &str) -> Option<Waypoint> {
        Waypoint::read(self.0.get_document("Homes")?.get(self.spelling_of(name)?)?).ok()
    }

    /// Sets a home. One of that name is replaced in the same step, so there is never none or two.
    pub fn set(&mut self, name: &str, place: &Waypoint) {
        let name = self.spelling_of(name).unwrap_or(name).to_owned();
        self.0.ensure_document("Homes").insert(&name, place.write());
    }

    /// Removes a home, and tells whether there was one.
    pub fn remove(&mut self, name: &str) -> bool {
        let Some(name) = self.spelling_of(name).map(str::to_owned) else { return false };
        self.0.ensure_document("Homes").remove(&name);
        true
    }

    /// The names, oldest first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.get_document("Homes").into_iter().flat_map(Document::keys)
    }

    /// The homes, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Waypoint)> {
        let homes = self.0.get_document("Homes").into_iter().flat_map(Document::iter);
        homes.filter_map(|(name, place)| Some((name, Waypoint::read(place).ok()?)))
    }

    /// Gives the homes that name no server to this one.
    pub(crate) fn assign_to(&mut self, server: &str) {
        if let Some(Value::Document(homes)) = self.0.get_mut("Homes") {
            for (_, place) in homes.iter_mut() {
                Waypoint::assign(place, server);
            }
        }
    }

    fn spelling_of(&self, name: &str) -> Option<&str> {
        Name::find(name, self.names())
    }
}

own_component! {
    /// Which server's world a player's position is in, and where they last stood on the others.
    ///
    /// Only players of servers that share a storage have it. Two servers' worlds of one name are different places.
    ServerPlaces as "Wayhold_Servers"
}

impl ServerPlaces {
    /// The server that the player's world and position belong to.
    pub fn current(&self) -> Option<&str> {
        self.0.get("Current")?.as_str()
    }

    /// Whether a place is kept under exactly this spelling of a server's name.
    pub(crate) fn has_place_spelled(&self, server: &str) -> bool {
        self.0.get_document("Places").is_some_and(|places| places.contains_key(server))
    }

    pub(crate) fn set_current(&mut self, server: &str) {
        self.0.insert("Current", server);
    }

    /// Notes the place that is being left, and gives the one at which the player left `server`.
    pub(crate) fn switch(&mut self, server: &str, leaving: &Waypoint) -> Option<Waypoint> {
        self.set_current(server);
        if leaving.server.is_none() {
            // The player's earlier states name no server, and a restore must know whose they are.
            self.0.insert("First", server);
        }
        let mut last = None;
        write_part(&mut self.0, "Places", |places| {
            if let Some(left) = &leaving.server {
                places.insert(left, leaving.write());
            }
            last = take_named(places, server);
        });
        Waypoint::read(&last?).ok()
    }

    /// Keeps the `PerWorldData` of the server that is `left`, and gives that of the one `entered`.
    pub(crate) fn switch_worlds(&mut self, left: &str, leaving: Option<Value>, entered: &str) -> Option<Value> {
        let mut kept = None;
        write_part(&mut self.0, "PerWorldData", |servers| {
            if let Some(worlds) = leaving {
                servers.insert(left, worlds);
            }
            kept = take_named(servers, entered);
        });
        kept
    }
}

/// Takes out the entry of the server with this name, in any letter case.
fn take_named(by_server: &mut Document, server: &str) -> Option<Value> {
    let spelling = Name::find(server, by_server.keys())?.to_owned();
    by_server.remove(&spelling)
}

/// The way out that a player in a temporary world carries. It is stored as the game stores its own.
///
/// Entering a temporary world from a lasting one sets it to the place being left. It stays while the player is in
/// temporary worlds, and any move into a lasting one removes it. It is used when their world is removed, or is gone at
/// their next login.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ReturnPoint {
    /// The world's UUID, not its name.
    pub world: Uuid,
    /// With the head's rotation.
    pub transform: Transform,
    /// Whether it is used at the next login even if the temporary world is still there.
    pub on_reconnect: bool,
}

impl ReturnPoint {
    /// Those in the game's `Instance` component, the newest first.
    ///
    /// Game 0.7 has a `ReturnStack`, which has only been seen empty. An entry of another shape than the earlier
    /// `ReturnPoint` is passed over. Should the newest be at the other end, the player leaves several instances at once.
    pub(crate) fn all_in(instance: &Value) -> impl Iterator<Item = Self> {
        let stack = instance.get("ReturnStack").and_then(Value::as_array).unwrap_or_default();
        instance.get("ReturnPoint").into_iter().chain(stack.iter().rev()).filter_map(Self::read)
    }

    fn read(point: &Value) -> Option<Self> {
        Some(Self {
            world: point.get("World")?.as_uuid()?,
            transform: Transform::from_flat(point.get("ReturnPoint")?.as_document()?, AngleUnit::Radians).ok()?,
            on_reconnect: point.get("ReturnOnReconnect").and_then(Value::as_bool) == Some(true),
        })
    }

    fn to_document(self) -> Document {
        let mut place = Document::new();
        self.transform.write_flat(&mut place, AngleUnit::Radians);
        Document::new()
            .with("World", self.world)
            .with("ReturnPoint", place)
            .with("ReturnOnReconnect", self.on_reconnect)
    }
}

impl Holder {
    /// The position, if the entity has one.
    #[inline]
    pub fn position(&self) -> Option<Vector3d> {
        self.get_component::<TransformComponent>().map(|transform| transform.position)
    }

    /// The rotations of body and head. An entity with no head looks where its body faces.
    #[inline]
    pub fn rotations(&self) -> (Rotation, Rotation) {
        let body = self.get_component::<TransformComponent>().map(|transform| transform.rotation).unwrap_or_default();
        (body, self.get_component::<HeadRotation>().map_or(body, |head| head.rotation))
    }

    /// The position with the head's rotation, if the entity has a position.
    #[inline]
    pub(crate) fn view(&self) -> Option<Transform> {
        let (_, head) = self.rotations();
        Some(Transform::new(self.position()?, head))
    }

    /// The name of a player's world.
    pub fn world(&self) -> Option<&str> {
        self.get_component::<Player>()?.world()
    }

    /// The server that a player's world belongs to, where several share players.
    pub fn server(&self) -> Option<&str> {
        self.get_component::<ServerPlaces>()?.current()
    }

    /// A player's return point, if they have one that can be read.
    pub fn return_point(&self) -> Option<ReturnPoint> {
        ReturnPoint::all_in(self.stored_component("Instance")?).next()
    }

    /// Replaces a player's return point, such as with a place beside a portal in place of the one inside it.
    pub fn set_return_point(&mut self, point: &ReturnPoint) {
        self.lacks_return_point = false;
        self.set_stored("Instance.ReturnPoint", point.to_document());
    }

    pub(crate) fn remove_return_point(&mut self) {
        if self.lacks_return_point {
            return;
        }
        self.lacks_return_point = true;
        let Some(instance) = self.stored_component("Instance") else { return };
        let has_point = instance.get("ReturnPoint").is_some();
        // The game writes an empty list for a player who is in no instance.
        if instance.get("ReturnStack").and_then(Value::as_array).is_some_and(|stack| !stack.is_empty()) {
            self.set_stored("Instance.ReturnStack", Vec::<Value>::new());
        }
        if has_point && let Some(stored) = &mut self.stored {
            stored.remove_at("Components.Instance.ReturnPoint");
        }
    }

    /// A player's beds in all worlds, each with its name. One that has none is called `bed`.
    pub fn beds(&self) -> Vec<(String, Waypoint)> {
        let mut beds = Vec::new();
        let Some(player) = self.get_component::<Player>() else { return beds };
        for world in player.visited_worlds() {
            for bed in player.per_world_data(world).respawn_points() {
                let name = if bed.name.trim().is_empty() { "bed" } else { bed.name.trim() };
                let place = Waypoint::new(world, Transform::new(bed.position, Rotation::ZERO), "");
                beds.push((name.to_owned(), Waypoint { server: self.server().map(str::to_owned), ..place }));
            }
        }
        beds
    }
}
