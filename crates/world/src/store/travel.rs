//! Moves between worlds. An entity on its way is an `Arrival` in the target's mailbox, and is changed only when the
//! target takes it. So one that is turned back is as it was.

use std::time::Instant;

use wayhold_document::Document;

use super::Entity;
use crate::player::client::pose_of;
use crate::teleport::completion::Completion;
use crate::teleport::landing::Landing;
use crate::teleport::rescue::Placement;
use crate::time::after;
use crate::world::Work;
use crate::{
    AddReason, Atlas, HeadRotation, Holder, Message, MovementStatesComponent, Player, Ref, RemoveReason, Store,
    StoreError, TeleportError, Velocity, World, Worlds,
};

/// An entity on its way into a world.
pub(crate) struct Arrival {
    pub entity: Entity,
    /// `None` if the entity's own position will do.
    pub landing: Option<Landing>,
    /// The world that it was just taken out of, if it was teleported from one.
    pub origin: Option<World>,
    pub completion: Completion,
    /// By when a player's client must confirm. `None` counts from the arrival.
    pub deadline: Option<Instant>,
    /// Boxed, since it is rare.
    pub detour: Option<Box<Detour>>,
}

/// Why an entity is not going where it meant to.
#[derive(Default)]
pub(crate) struct Detour {
    /// The teleport ends with this once the entity is back.
    failure: Option<TeleportError>,
    /// For a player who had to be rescued.
    notice: Option<Message>,
}

impl Arrival {
    pub fn new(entity: Entity) -> Self {
        Self { entity, landing: None, origin: None, completion: Completion::default(), deadline: None, detour: None }
    }

    #[inline]
    pub fn send(self, target: &World, worlds: &Worlds) {
        if let Err((Work::Arrival(refused), _)) = target.post(Work::Arrival(Box::new(self)), true) {
            refused.turn_back(target, worlds);
        }
    }

    /// The target has stopped, so the teleport fails and the entity goes back.
    pub fn turn_back(mut self, stopped: &World, worlds: &Worlds) {
        let detour = self.detour.get_or_insert_default();
        if detour.failure.is_none() {
            detour.failure = Some(TeleportError::WorldStopped(stopped.name().to_owned()));
        }
        self.send_home(worlds);
    }

    /// To where the entity was, or to where it belongs if that is gone.
    ///
    /// A world leaves the directory before it refuses work, so this never chooses the same stopped world twice.
    pub fn send_home(mut self, worlds: &Worlds) {
        let Some(home) = self.find_home(worlds) else { return self.give_up(worlds) };
        let Some(world) = worlds.get(&home.world.name) else {
            // It stopped just now.
            return self.send_home(worlds);
        };
        self.landing = home.landing;
        self.detour.get_or_insert_default().notice = home.notice;
        self.send(&world, worlds);
    }

    fn find_home(&mut self, worlds: &Worlds) -> Option<Placement> {
        let holder = &self.entity.holder;
        let origin = self.origin.take().filter(World::is_running);
        match (&self.entity.client, origin) {
            // A player's holder names their world, since only a landing changes that.
            (Some(client), _) if client.is_logging_in() => Placement::at_login(holder, worlds),
            (Some(_), _) => Placement::of(holder, worlds),
            (None, Some(origin)) => Some(Placement { world: origin.config(), landing: None, notice: None }),
            (None, None) => {
                let world = worlds.find(worlds.default_world())?;
                Some(Placement { landing: Some(Landing::at_spawn(world.clone(), holder)), world, notice: None })
            }
        }
    }

    /// Not even the default world is running.
    fn give_up(self, worlds: &Worlds) {
        let failure = self.detour.and_then(|detour| detour.failure);
        self.completion.fail(failure.unwrap_or_else(|| TeleportError::WorldStopped(worlds.default_world().to_owned())));
        if let Some(player) = self.entity.player().cloned() {
            player.depart(self.entity, worlds.stop_reason().unwrap_or_else(|| "There is no world to be in.".into()));
        }
    }
}

impl Store {
    /// Takes an entity out and sends it to `target`, as the arrival that `complete` makes of it.
    pub(super) fn send_to_world(&mut self, entity: Ref, target: &World, complete: impl FnOnce(Arrival) -> Arrival) {
        if let Some((entity, commands)) = self.take(entity, RemoveReason::Unload) {
            let arrival = complete(Arrival { origin: Some(self.world.clone()), ..Arrival::new(entity) });
            arrival.send(target, &self.worlds);
            self.apply(commands);
        }
    }

    /// Lands an entity in this world.
    #[inline]
    pub(super) fn admit(&mut self, arrival: Arrival) {
        let Arrival { mut entity, landing, origin, mut completion, deadline, detour } = arrival;
        let player = entity.player().cloned();
        if let Some(client) = &mut entity.client {
            client.set_saving(&entity.holder, self.world.config().is_saving_players);
        }
        if let Some(landing) = &landing {
            match &origin {
                Some(origin) => landing.apply(&mut entity.holder, origin.name()),
                None => {
                    let saved_world = entity.holder.world().unwrap_or_default().to_owned();
                    landing.apply(&mut entity.holder, &saved_world);
                }
            }
        }
        let entity = self.insert(entity);
        completion.note_entity(self, entity);
        let Detour { failure, notice } = detour.map(|detour| *detour).unwrap_or_default();
        if let Some(failure) = failure {
            // An empty completion takes its place for the steps below.
            std::mem::take(&mut completion).fail(failure);
        }
        completion.land(|| self.place_of(entity).expect("an entity lands with a position"));
        let Some(player) = player else {
            completion.arrive(None);
            self.announce(entity, AddReason::Load);
            return;
        };
        self.admit_client(entity, completion, deadline, landing.as_ref());
        if let Some(notice) = notice {
            player.send_message(notice);
        }
        self.announce(entity, AddReason::Load);
        self.run_player_tasks(&player);
    }

    /// Brings a player's client to where they have just been put.
    fn admit_client(
        &mut self,
        entity: Ref,
        completion: Completion,
        deadline: Option<Instant>,
        landing: Option<&Landing>,
    ) {
        let deadline = deadline.unwrap_or_else(|| after(self.now, self.worlds.rules().teleport_deadline));
        let Entity { holder, client: Some(client) } = &mut self.entities[entity.key] else { return };
        ensure_player_components(holder);
        let is_another_world = !client.shows(&self.world);
        if is_another_world {
            apply_world_settings(holder, &self.world);
            client.change_world(holder, &self.world, self.now);
        }
        // The deadlines that the client had in its last world are this one's to watch, so look at the next tick.
        self.watch_deadline(Some(self.now));
        if landing.is_none() && !is_another_world {
            // They are back where their client still has them.
            completion.arrive(None);
        } else {
            self.send_place(entity, completion, deadline, landing.is_none_or(|landing| landing.reset_velocity));
        }
    }

    /// Replaces what is saved of an entity with `document`. A player goes to the place that it names.
    pub fn reload(&mut self, entity: Ref, document: Document) -> Result<(), StoreError> {
        let worlds = self.worlds.clone();
        let Entity { holder, client } = self.entity_mut(entity).ok_or(StoreError::InvalidRef)?;
        let before = pose_of(holder);
        worlds.rules().registry.reload(holder, document)?;
        if client.is_none() {
            return Ok(());
        }
        ensure_player_components(holder);
        let Some(home) = Placement::of(holder, &worlds) else { return Ok(()) };
        if *home.world.name != *self.world.name() {
            let (entity, commands) = self.take(entity, RemoveReason::Unload).ok_or(StoreError::InvalidRef)?;
            Arrival::new(entity).send_home(&worlds);
            self.apply(commands);
            return Ok(());
        }
        let holder = &mut self.entities[entity.key].holder;
        if let Some(landing) = &home.landing {
            landing.apply(holder, &home.world.name);
        }
        if pose_of(holder) != before {
            self.show_place(entity);
        }
        Ok(())
    }

    /// Moves a player's client to where the server has them, as after changing their transform by hand.
    pub fn show_place(&mut self, entity: Ref) {
        if self.player(entity).is_some() {
            let deadline = after(self.now, self.worlds.rules().teleport_deadline);
            self.send_place(entity, Completion::default(), deadline, true);
        }
    }

    /// The world has stopped: players move on, and whoever removed it gets the other entities.
    pub(super) fn evacuate(&mut self) {
        self.has_stopped = true;
        for waiting in std::mem::take(&mut self.waiting).into_values() {
            waiting.completion.fail(TeleportError::WorldStopped(self.world.name().to_owned()));
        }
        let mut holders = Vec::new();
        let keys: Vec<_> = self.entities.keys().collect();
        for key in keys {
            let Some((entity, commands)) = self.take(self.reference(key), RemoveReason::Unload) else { continue };
            match entity.client {
                Some(_) => Arrival::new(entity).send_home(&self.worlds),
                None => holders.push(entity.holder),
            }
            self.apply(commands);
        }
        // Systems may have added entities as the others left.
        holders.extend(self.entities.drain().map(|(_, entity)| entity.holder));
        self.waiting.clear();
        for player in std::mem::take(&mut self.watched) {
            player.find_watcher();
        }
        if let Some(responder) = self.world.take_stop_responder() {
            _ = responder.send(Ok(holders));
        }
    }
}

/// Adds what the game gives every player in a world, and so what code ported from it takes for granted.
fn ensure_player_components(holder: &mut Holder) {
    if holder.get_component::<HeadRotation>().is_none() {
        let (body, _) = holder.rotations();
        holder.put_component(HeadRotation { rotation: body });
    }
    holder.ensure_component::<Velocity>();
}

/// Gives a player who enters `world` its game mode if they have none, and the movement states that they had there.
fn apply_world_settings(holder: &mut Holder, world: &World) {
    let player = holder.ensure_and_get_component::<Player>();
    if player.game_mode().is_none()
        && let Some(mode) = &world.config().game_mode
    {
        player.set_game_mode(mode);
    }
    if player.world().is_none() {
        player.set_world(world.name());
    }
    let states = player.per_world_data(world.name()).last_movement_states();
    holder.put_component(MovementStatesComponent { states });
}
