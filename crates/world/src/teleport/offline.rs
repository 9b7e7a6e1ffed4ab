//! Teleports of players who are in no running world.

use wayhold_document::{Document, DocumentError};

use super::plan::{Plan, Planner, StoredPlan};
use crate::{
    Atlas, ComponentRegistry, Destination, HandOverError, HeadRotation, Holder, Homes, Name, Player, ServerPlaces,
    StoredWorlds, Teleport, TeleportError, TeleportHistory, TransformComponent, Waypoint,
};

impl Teleport {
    /// Moves a stored player, and tells where they are now. It leaves the same document as a live teleport.
    ///
    /// Where a spawn is not on disk, the player's `Transform` is removed, so that the game chooses. A player whose
    /// world is gone or temporary can go to "the spawn": that is the default world's. A failure changes nothing.
    pub fn apply_offline(&self, player: &mut Document, atlas: &dyn Atlas) -> Result<Waypoint, TeleportError> {
        self.apply_offline_with_remark(player, atlas).map(|(place, _)| place)
    }

    /// As [`apply_offline`](Self::apply_offline). It also says if the terrain moved the destination, or could not be checked.
    #[doc(hidden)]
    pub fn apply_offline_with_remark(
        &self,
        player: &mut Document,
        atlas: &dyn Atlas,
    ) -> Result<(Waypoint, Option<String>), TeleportError> {
        let registry = ComponentRegistry::new();
        let mut holder = read_for_rescue(&registry, player.clone())?;
        holder.ensure_component::<Player>();
        let leaving = saved_place(&holder, atlas);
        let is_lost = atlas.find(&leaving.world).is_none_or(|world| world.is_temporary);
        let mut teleport = self.clone();
        if is_lost
            && self.world().is_none()
            && self.server().is_none()
            && matches!(self.destination(), Destination::Spawn(_))
        {
            teleport = teleport.in_world(atlas.default_world());
        }
        let is_elsewhere = holder.server().is_some_and(|server| !atlas.belongs_to(server));
        let stored = StoredPlan { is_elsewhere, ..StoredPlan::default() };
        match (Planner { holder: &holder, world: &leaving.world, atlas, stored: Some(&stored) }).plan(&teleport)? {
            // Which worlds another server has is for that server to say, when the player arrives.
            Plan::OtherServer { server, .. } => {
                holder.enter_server(&server, Some(self), &StoredWorlds::unchecked(atlas.default_world()))?;
            }
            Plan::ThisServer(landing) => {
                if let Some(world) = landing.world.as_ref().filter(|world| world.is_temporary) {
                    return Err(TeleportError::TemporaryWorld(world.name.to_string()));
                }
                if let (Some(world), Some(position)) = (&landing.world, landing.position)
                    && !world.has_ground_for(position)
                {
                    return Err(TeleportError::BelowWorld);
                }
                landing.apply(&mut holder, &leaving.world);
            }
        }
        *player = registry.serialize(&holder)?;
        Ok((saved_place(&holder, atlas), stored.remark.take()))
    }
}

impl Holder {
    /// Makes a player's world and position those of `server`, whose worlds are `atlas`.
    ///
    /// Their position and beds on another server are put aside for their return, and they get those that they had here.
    /// Then `teleport`, which sent them here, is applied. If that fails, they are still on this server.
    #[doc(hidden)]
    pub fn enter_server(
        &mut self,
        server: &str,
        teleport: Option<&Teleport>,
        atlas: &dyn Atlas,
    ) -> Result<(), TeleportError> {
        let leaving = saved_place(self, atlas);
        let places = self.ensure_and_get_component::<ServerPlaces>();
        // Version 0.1 let `Lobby` and `lobby` be two servers. A player who has a place on each keeps both.
        if places.current().is_some_and(|current| Name::same(current, server)) && !places.has_place_spelled(server) {
            places.set_current(server);
        } else if places.current() != Some(server) {
            self.switch_server(&leaving, server, atlas);
        }
        let Some(teleport) = teleport else { return Ok(()) };
        let mut world = saved_place(self, atlas).world;
        if atlas.find(&world).is_none() && *teleport.destination() == Destination::LastPlace {
            self.put_at(None, atlas);
            world = atlas.default_world().to_owned();
        }
        match (Planner { holder: self, world: &world, atlas, stored: Some(&StoredPlan::default()) }).plan(teleport)? {
            Plan::ThisServer(mut landing) => {
                // The history gets the place on the server that was left.
                if let Some(step) = landing.history.take() {
                    step.apply(self, leaving);
                }
                landing.apply(self, &world);
                Ok(())
            }
            Plan::OtherServer { server, .. } => {
                Err(TeleportError::Server { server, cause: HandOverError::WentElsewhere })
            }
        }
    }

    fn switch_server(&mut self, leaving: &Waypoint, server: &str, atlas: &dyn Atlas) {
        let last = self.ensure_and_get_component::<ServerPlaces>().switch(server, leaving);
        // A place that names no server, as in a stock server's file, belongs to the first that the player is on.
        let owner = leaving.server.as_deref().unwrap_or(server);
        if let Some(homes) = self.get_component_mut::<Homes>() {
            homes.assign_to(owner);
        }
        if let Some(history) = self.get_component_mut::<TeleportHistory>() {
            history.assign_to(owner);
        }
        if let Some(left) = &leaving.server {
            self.switch_per_world_data(left, server);
            self.put_at(last.as_ref(), atlas);
        }
    }

    /// The game keeps beds and last positions by a world's name alone, so each server's are put aside in turn.
    fn switch_per_world_data(&mut self, left: &str, entered: &str) {
        const PATH: &str = "PlayerData.PerWorldData";
        let leaving = self.ensure_and_get_component::<Player>().document_mut().remove_at(PATH);
        if let Some(kept) = self.ensure_and_get_component::<ServerPlaces>().switch_worlds(left, leaving, entered) {
            self.ensure_and_get_component::<Player>()
                .document_mut()
                .ensure_document("PlayerData")
                .insert("PerWorldData", kept);
        }
    }

    /// Sets the place and records nothing. `None` is the default world's spawn.
    fn put_at(&mut self, place: Option<&Waypoint>, atlas: &dyn Atlas) {
        self.remove_return_point();
        self.remove_component::<TransformComponent>();
        self.ensure_and_get_component::<Player>().set_world(place.map_or(atlas.default_world(), |place| &place.world));
        if let Some(place) = place
            && let Some(position) = place.position
        {
            self.put_component(TransformComponent::new(position, place.body_rotation));
            self.put_component(HeadRotation { rotation: place.rotation });
        }
    }
}

/// A place that cannot be read must not keep a player from being given a new one.
fn read_for_rescue(registry: &ComponentRegistry, mut player: Document) -> Result<Holder, DocumentError> {
    const REPLACED: [&str; 3] = ["Transform", "HeadRotation", "Velocity"];
    loop {
        let error = match registry.deserialize(player.clone()) {
            Ok(holder) => return Ok(holder),
            Err(error) => error,
        };
        // The path is `Components.<name>...`. Each round takes out one bad value, so the loop ends.
        let DocumentError::Field { path, .. } = &error else { return Err(error) };
        let is_replaced = path.split('.').nth(1).is_some_and(|name| REPLACED.contains(&name));
        if !is_replaced || player.remove_at(path).is_none() {
            return Err(error);
        }
    }
}

/// Where a stored player is, with their world's name in its own spelling.
fn saved_place(holder: &Holder, atlas: &dyn Atlas) -> Waypoint {
    let named = holder.world().unwrap_or(atlas.default_world());
    Waypoint::of(holder, atlas.find(named).as_ref().map_or(named, |world| &world.name))
}
