//! Moves between worlds. An entity on its way is an `Arrival` in the target's mailbox, and is changed only when the
//! target takes it. So one that is turned back is as it was.

use std::time::Instant;

use wayhold_document::Document;

use super::Entity;
use crate::player::{after, pose_of};
use crate::teleport::{Landing, Placement, Trip};
use crate::world::Work;
use crate::*;

pub(crate) struct Arrival {
    pub entity: Entity,
    /// `None` if the entity's own position will do.
    pub landing: Option<Landing>,
    pub origin: Option<World>,
    pub trip: Trip,
    pub deadline: Option<Instant>,
    pub detour: Option<Box<Detour>>,
}

/// Why an entity is not going where it meant to.
#[derive(Default)]
pub(crate) struct Detour {
    /// The teleport ends with this once the entity is back.
    failure: Option<TeleportError>,
    notice: Option<Message>,
}

impl Arrival {
    pub fn new(entity: Entity) -> Self {
        Self { entity, landing: None, origin: None, trip: Trip::default(), deadline: None, detour: None }
    }

    pub fn send(self, target: &World, worlds: &Worlds) {
        if let Err((Work::Arrival(refused), _)) = target.post(Work::Arrival(self), true) {
            refused.turn_back(target, worlds);
        }
    }

    pub fn turn_back(mut self, stopped: &World, worlds: &Worlds) {
        self.detour
            .get_or_insert_default()
            .failure
            .get_or_insert(TeleportError::WorldStopped(stopped.name().to_owned()));
        self.send_home(worlds);
    }

    /// To where the entity was, or to where it belongs if that is gone.
    ///
    /// A world leaves the directory before it refuses work, so this never chooses the same stopped world twice.
    pub fn send_home(mut self, worlds: &Worlds) {
        let holder = &self.entity.holder;
        let origin = self.origin.take().filter(World::is_running);
        let target = match (&self.entity.link, origin) {
            (Some(link), _) => {
                let place = if link.is_logging_in() { Placement::at_login } else { Placement::of };
                place(holder, worlds).map(|home| (home.world.name.clone(), home.landing, home.notice))
            }
            (None, Some(origin)) => Some(((&origin).into(), None, None)),
            (None, None) => worlds
                .find(worlds.default_world())
                .map(|world| (world.name.clone(), Some(Landing::at_spawn(world, holder)), None)),
        };
        let Some((name, landing, notice)) = target else { return self.give_up(worlds) };
        let Some(world) = worlds.get(&name) else { return self.send_home(worlds) };
        self.landing = landing;
        self.detour.get_or_insert_default().notice = notice;
        self.send(&world, worlds);
    }

    /// Not even the default world is running.
    fn give_up(self, worlds: &Worlds) {
        let failure = self.detour.and_then(|detour| detour.failure);
        self.trip.fail(failure.unwrap_or_else(|| TeleportError::WorldStopped(worlds.default_world().to_owned())));
        if let Some(player) = self.entity.player().cloned() {
            player.depart(self.entity, worlds.farewell().unwrap_or_else(|| "There is no world to be in.".into()));
        }
    }
}

impl Store {
    pub(super) fn send_away(&mut self, entity: Ref, target: &World, complete: impl FnOnce(Arrival) -> Arrival) {
        if let Some((entity, commands)) = self.take(entity, RemoveReason::Unload) {
            complete(Arrival { origin: Some(self.world.clone()), ..Arrival::new(entity) }).send(target, &self.worlds);
            self.apply(commands);
        }
    }

    pub(super) fn admit(&mut self, arrival: Arrival) {
        let Arrival { mut entity, landing, origin, mut trip, deadline, detour } = arrival;
        let player = entity.player().cloned();
        if player.is_some() {
            self.note_saving(&mut entity);
        }
        if let Some(landing) = &landing {
            let saved_world = if origin.is_none() { entity.holder.world().map(str::to_owned) } else { None };
            landing.apply(
                &mut entity.holder,
                origin.as_ref().map(World::name).or(saved_world.as_deref()).unwrap_or_default(),
            );
        }
        let entity = self.insert(entity);
        let Detour { failure, notice } = detour.map(|detour| *detour).unwrap_or_default();
        if let Some(failure) = failure {
            std::mem::take(&mut trip).fail(failure);
        }
        trip.land(|| self.place_of(entity).expect("an entity lands with a position"));
        match &player {
            Some(player) => {
                self.welcome(entity, trip, deadline, landing.as_ref());
                notice.into_iter().for_each(|notice| player.send_message(notice));
            }
            None => trip.arrive(None),
        }
        self.announce(entity, AddReason::Load);
        if let Some(player) = player {
            self.serve(&player);
        }
    }

    /// What a player did before entering a world that saves nobody must still be saved.
    fn note_saving(&self, entity: &mut Entity) {
        let (Some(link), is_saving) = (&mut entity.link, self.world.config().is_saving_players) else { return };
        if std::mem::replace(&mut link.is_saving, is_saving) && !is_saving {
            link.unsaved = Some(entity.holder.clone());
        }
    }

    fn welcome(&mut self, entity: Ref, trip: Trip, deadline: Option<Instant>, landing: Option<&Landing>) {
        let rules = self.worlds.rules();
        let deadline = deadline.unwrap_or_else(|| after(self.now, rules.teleport_deadline));
        let Entity { holder, link: Some(link) } = &mut self.entities[entity.key] else { return };
        let is_another_world = !link.shows(&self.world);
        if is_another_world {
            let player = holder.ensure_and_get_component::<Player>();
            if let (None, Some(mode)) = (player.game_mode(), &self.world.config().game_mode) {
                player.set_game_mode(mode);
            }
            if player.world().is_none() {
                player.set_world(self.world.name());
            }
            let states = player.per_world_data(self.world.name()).last_movement_states();
            holder.put_component(MovementStatesComponent { states });
            link.change_world(holder, &self.world, after(self.now, rules.loading_deadline));
        }
        // The deadlines that the client had in its last world are this one's to watch.
        self.watch_deadline(Some(self.now));
        match landing {
            None if !is_another_world => trip.arrive(None),
            _ => self.tell_client(entity, trip, deadline, landing.is_none_or(|landing| landing.reset_velocity)),
        }
    }

    /// Replaces what is saved of an entity with `document`. A player goes to the place that it names.
    pub fn reload(&mut self, entity: Ref, document: Document) -> Result<(), StoreError> {
        let worlds = self.worlds.clone();
        let Entity { holder, link } = self.entity_mut(entity).ok_or(StoreError::InvalidRef)?;
        let before = pose_of(holder);
        worlds.rules().registry.reload(holder, document)?;
        let Some(home) = link.as_ref().and_then(|_| Placement::of(holder, &worlds)) else { return Ok(()) };
        if *home.world.name != *self.world.name() {
            let (entity, commands) = self.take(entity, RemoveReason::Unload).ok_or(StoreError::InvalidRef)?;
            Arrival::new(entity).send_home(&worlds);
            self.apply(commands);
            return Ok(());
        }
        let holder = &mut self.entities[entity.key].holder;
        home.landing.iter().for_each(|landing| landing.apply(holder, &home.world.name));
        if pose_of(holder) != before {
            self.show_place(entity);
        }
        Ok(())
    }

    /// Moves a player's client to where the server has them, as after changing their transform by hand.
    pub fn show_place(&mut self, entity: Ref) {
        if self.player(entity).is_some() {
            self.tell_client(entity, Trip::default(), after(self.now, self.worlds.rules().teleport_deadline), true);
        }
    }

    /// The world has stopped: players move on, and whoever removed it gets the other entities.
    pub(super) fn evacuate(&mut self) {
        self.has_stopped = true;
        for waiting in std::mem::take(&mut self.waiting).into_values() {
            waiting.fail(TeleportError::WorldStopped(self.world.name().to_owned()));
        }
        let mut holders = Vec::new();
        for key in self.entities.keys().collect::<Vec<_>>() {
            let Some((entity, commands)) = self.take(self.reference(key), RemoveReason::Unload) else { continue };
            match entity.link {
                Some(_) => Arrival::new(entity).send_home(&self.worlds),
                None => holders.push(entity.holder),
            }
            self.apply(commands);
        }
        // Systems may have added entities as the others left.
        holders.extend(self.entities.drain().map(|(_, entity)| entity.holder));
        self.waiting.clear();
        if let Some(remover) = self.world.take_remover() {
            drop(remover.send(Ok(holders)));
        }
    }
}
