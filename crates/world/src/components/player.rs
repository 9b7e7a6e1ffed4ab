//! Who a player is, and what the game remembers of them in each world.

use uuid::Uuid;
use wayhold_document::{Document, DocumentError, Value};

use super::Saved;
use super::encoding::{read_part, read_rotation, read_string, read_vector, write_part, write_rotation, write_vector};
use crate::{AngleUnit, Holder, MovementStates, Transform, Vector3d, Vector3i};

/// An entity's identity.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[doc(alias = "UUIDComponent")]
pub struct UuidComponent {
    /// Nil if the document names none.
    pub uuid: Uuid,
}

impl Saved for UuidComponent {
    const NAME: &'static str = "UUID";

    fn read(stored: &Document) -> Result<Self, DocumentError> {
        let Some(value) = stored.get("UUID") else { return Ok(Self::default()) };
        let uuid = value.as_uuid().ok_or_else(|| DocumentError::expected("UUID", "a binary UUID", Some(value)))?;
        Ok(Self { uuid })
    }

    fn write(&self, stored: &mut Document) {
        if Self::read(stored) != Ok(*self) {
            stored.insert("UUID", self.uuid);
        }
    }
}

/// A player's world, game mode, recipes, hotbars and per-world data.
///
/// It is most of a player's file, so it stays a document, and each call reads or writes its own part.
#[derive(Debug, Clone, PartialEq)]
pub struct Player(Document);

impl Default for Player {
    fn default() -> Self {
        // Every build seen writes this version.
        Self(Document::new().with("Version", 5))
    }
}

impl Player {
    /// The name of the world that the player is in.
    pub fn world(&self) -> Option<&str> {
        self.data()?.get("World")?.as_str()
    }

    /// Names the player's world. For a player who is in one, use a [`Teleport`](crate::Teleport).
    pub fn set_world(&mut self, world: &str) {
        if self.world() != Some(world) {
            self.0.ensure_document("PlayerData").insert("World", world);
        }
    }

    /// `Adventure` or `Creative` on a real server.
    pub fn game_mode(&self) -> Option<&str> {
        self.0.get("GameMode")?.as_str()
    }

    /// Sets the game mode.
    pub fn set_game_mode(&mut self, mode: &str) {
        self.0.insert("GameMode", mode);
    }

    /// The ids of the recipes that the player has learned.
    pub fn known_recipes(&self) -> impl Iterator<Item = &str> {
        elements(self.data(), "KnownRecipes").iter().filter_map(Value::as_str)
    }

    /// Adds a recipe, and tells whether it is new.
    pub fn learn_recipe(&mut self, recipe: &str) -> bool {
        let is_new = self.known_recipes().all(|known| known != recipe);
        if is_new {
            let recipes = [elements(self.data(), "KnownRecipes"), &[recipe.into()]].concat();
            self.write_data(|data| _ = data.insert("KnownRecipes", recipes));
        }
        is_new
    }

    /// The hotbar presets of creative mode: each is `null` or a container.
    pub fn saved_hotbars(&self) -> &[Value] {
        elements(self.0.get_document("HotbarManager"), "SavedHotbars")
    }

    /// Which preset is in use.
    pub fn current_hotbar(&self) -> Option<i64> {
        let manager = self.0.get_document("HotbarManager")?;
        manager.get("CurrentHotbar").or(manager.get("SelectedSlot"))?.as_i64()
    }

    /// What is remembered for `world`, which is nothing if the player was never there.
    #[doc(alias = "getPerWorldData")]
    pub fn per_world_data(&self, world: &str) -> PerWorldData {
        let stored = self.data().and_then(|data| data.get_document("PerWorldData")?.get_document(world));
        PerWorldData(stored.cloned().unwrap_or_default())
    }

    /// The names of the worlds for which something is remembered.
    pub fn visited_worlds(&self) -> impl Iterator<Item = &str> {
        self.data().and_then(|data| data.get_document("PerWorldData")).into_iter().flat_map(Document::keys)
    }

    /// Changes what is remembered for `world`.
    pub fn change_per_world_data(&mut self, world: &str, change: impl FnOnce(&mut PerWorldData)) {
        let mut remembered = self.per_world_data(world);
        let before = remembered.0.clone();
        change(&mut remembered);
        if !remembered.0.is_same(&before) {
            self.write_data(|data| _ = data.ensure_document("PerWorldData").insert(world, remembered.0));
        }
    }

    /// Notes where the player leaves `world`. It changes the document in place, and so copies no level of it.
    pub(crate) fn set_last_position(&mut self, world: &str, last: Transform) {
        let worlds = self.0.ensure_document("PlayerData").ensure_document("PerWorldData");
        write_last_position(worlds.ensure_document(world), last);
    }

    /// The whole component, with the inventory of the builds that keep it here.
    pub fn document(&self) -> &Document {
        &self.0
    }

    /// The whole component, to change it.
    pub fn document_mut(&mut self) -> &mut Document {
        &mut self.0
    }

    fn data(&self) -> Option<&Document> {
        self.0.get_document("PlayerData")
    }

    fn write_data(&mut self, write: impl FnOnce(&mut Document)) {
        write_part(&mut self.0, "PlayerData", write);
    }
}

fn elements<'a>(parent: Option<&'a Document>, key: &str) -> &'a [Value] {
    parent.and_then(|parent| parent.get(key)?.as_array()).unwrap_or_default()
}

impl Saved for Player {
    const NAME: &'static str = "Player";

    fn read(stored: &Document) -> Result<Self, DocumentError> {
        let player = Self(stored.clone());
        player.check()?;
        Ok(player)
    }

    fn check(&self) -> Result<(), DocumentError> {
        read_string(&self.0, "GameMode")?;
        read_part(&self.0, "PlayerData", |data| {
            read_string(data, "World")?;
            read_part(data, "PerWorldData", |_| Ok(()))
        })
    }

    fn write(&self, stored: &mut Document) {
        stored.clone_from(&self.0);
    }
}

/// What the game remembers of a player in one world.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "PlayerWorldData")]
pub struct PerWorldData(Document);

impl PerWorldData {
    /// Where the player stood and looked on leaving the world. A login ignores it.
    pub fn last_position(&self) -> Option<Transform> {
        let mut last = Transform::from_flat(self.0.get_document("LastPosition")?, AngleUnit::Radians).ok()?;
        if let Some(rotation) = self.0.get_document("LastRotation") {
            last.rotation = read_rotation(rotation).ok()?;
        }
        Some(last)
    }

    /// Records where the player stood and looked.
    pub fn set_last_position(&mut self, last: Transform) {
        write_last_position(&mut self.0, last);
    }

    /// The states that the player gets back on entering the world.
    pub fn last_movement_states(&self) -> MovementStates {
        let flying = self.0.get_document("LastMovementStates").and_then(|states| states.get("Flying")?.as_bool());
        MovementStates { flying: flying == Some(true), ..MovementStates::default() }
    }

    /// Records the states that are saved.
    pub fn set_last_movement_states(&mut self, states: MovementStates) {
        write_part(&mut self.0, "LastMovementStates", |saved| _ = saved.insert("Flying", states.flying));
    }

    /// The player's beds. One that cannot be read is passed over.
    pub fn respawn_points(&self) -> impl Iterator<Item = RespawnPoint> {
        elements(Some(&self.0), "RespawnPoints").iter().filter_map(|point| {
            let vector = |key| read_vector(point.get(key)?.as_document()?).ok().filter(|vector| vector.is_finite());
            let name = point.get("Name").and_then(Value::as_str).unwrap_or_default().to_owned();
            Some(RespawnPoint {
                name,
                block: vector("BlockPosition")?.as_ivec3(),
                position: vector("RespawnPosition")?,
            })
        })
    }

    /// Where the player last died, and on which of the world's days.
    pub fn last_death(&self) -> Option<(Transform, i64)> {
        let marker = elements(Some(&self.0), "DeathPositions").last()?;
        let place = Transform::from_flat(marker.get("Transform")?.as_document()?, AngleUnit::Radians).ok()?;
        Some((place, marker.get("Day").and_then(Value::as_i64).unwrap_or(0)))
    }

    /// Adds a bed.
    pub fn add_respawn_point(&mut self, point: &RespawnPoint) {
        let block = Document::new().with("X", point.block.x).with("Y", point.block.y).with("Z", point.block.z);
        let mut added = Document::new().with("BlockPosition", block);
        write_part(&mut added, "RespawnPosition", |position| write_vector(position, point.position));
        let points = [elements(Some(&self.0), "RespawnPoints"), &[added.with("Name", &*point.name).into()]].concat();
        self.0.insert("RespawnPoints", points);
    }
}

fn write_last_position(remembered: &mut Document, last: Transform) {
    // The community's documentation shows the rotation apart. A file that does so keeps doing so.
    if remembered.contains_key("LastRotation") {
        write_vector(remembered.ensure_document("LastPosition"), last.position);
        write_rotation(remembered.ensure_document("LastRotation"), last.rotation);
    } else {
        last.write_flat(remembered.ensure_document("LastPosition"), AngleUnit::Radians);
    }
}

/// A bed.
#[derive(Debug, Clone, PartialEq)]
pub struct RespawnPoint {
    /// Free text.
    pub name: String,
    /// The bed itself.
    pub block: Vector3i,
    /// Where the player wakes.
    pub position: Vector3d,
}

impl Holder {
    /// The entity's UUID, or nil if it has none.
    pub fn uuid(&self) -> Uuid {
        self.get_component::<UuidComponent>().copied().unwrap_or_default().uuid
    }

    /// Does what a login does: the account's UUID and name replace those in the document.
    #[doc(hidden)]
    pub fn identify(&mut self, uuid: Uuid, name: &str) {
        self.put_component(UuidComponent { uuid });
        // `Player` holds the identity under the same key.
        UuidComponent { uuid }.write(&mut self.ensure_and_get_component::<Player>().0);
        self.set_stored("Nameplate.Text", name);
        if self.stored_component("DisplayName").is_some_and(|shown| shown.at("DisplayName.RawText").is_some()) {
            self.set_stored("DisplayName.DisplayName.RawText", name);
        }
    }
}
