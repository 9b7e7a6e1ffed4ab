//! Takes a teleport from the request to the move.
//!
//! The steps are inlined into one function, since handing a teleport and its plan from one to the next costs more than
//! most of them do.

use std::time::Instant;

use super::Entity;
use super::travel::Arrival;
use crate::geography::ground::block_of;
use crate::reply::catch_panic;
use crate::teleport::completion::Completion;
use crate::teleport::landing::Landing;
use crate::teleport::plan::{Plan, Planner};
use crate::time::after;
use crate::{
    CommandBuffer, FALLBACK_SPAWN, HandOverError, HandOverRequest, Place, Ref, Store, TICK, Teleport, TeleportError,
    TeleportEvent, TeleportHandle, Transform,
};

impl Store {
    /// Teleports an entity, as adding the component does, and gives the outcome.
    ///
    /// Within a world the entity has moved when this returns, unless it has a warm-up or the terrain is loading.
    /// For another world it has left, and `entity` is no longer valid.
    #[doc(alias = "PlayerMoveSystem", alias = "MoveSystem")]
    pub fn teleport(&mut self, entity: Ref, teleport: Teleport) -> TeleportHandle {
        let (mut completion, handle) = Completion::with_handle();
        completion.observe(&self.worlds, self.player(entity), &teleport);
        // The handle gives the error.
        _ = self.start_teleport(entity, &teleport, completion, None);
        handle
    }

    /// Performs a teleport that was added as a component, and so has no handle.
    pub(super) fn add_teleport(&mut self, entity: Ref, teleport: &Teleport) -> Result<(), TeleportError> {
        // A portal adds its teleport at every tick for as long as the entity stands in it. That is one teleport.
        if self.is_waiting_for(entity, teleport) {
            return Ok(());
        }
        let mut completion = Completion::default();
        completion.observe(&self.worlds, self.player(entity), teleport);
        self.start_teleport(entity, teleport, completion, None)
    }

    /// Plans a teleport, then carries it out or lets it wait. An error has ended `completion` too.
    ///
    /// `waiting_since` is when its time began to run, if that was before now.
    #[inline(always)]
    pub(super) fn start_teleport(
        &mut self,
        entity: Ref,
        teleport: &Teleport,
        mut completion: Completion,
        waiting_since: Option<Instant>,
    ) -> Result<(), TeleportError> {
        completion.note_origin(self, entity);
        if self.is_waiting_for(entity, teleport) {
            self.take_over_waiting(entity, completion);
            return Ok(());
        }
        let plan = match self.plan(entity, teleport) {
            Ok(plan) => plan,
            Err(error) => {
                completion.fail(error.clone());
                return Err(error);
            }
        };
        if !self.waiting.is_empty() {
            self.fail_waiting(entity, TeleportError::Superseded);
        }
        let deadline = waiting_since.map(|since| self.deadline_of(teleport, since));
        match plan {
            Some(plan) if teleport.extras().warm_up.is_zero() => {
                self.carry_out(entity, teleport, plan, completion, deadline);
            }
            _ => {
                let deadline = deadline.unwrap_or_else(|| self.deadline_of(teleport, self.now));
                self.wait(entity, teleport.clone(), completion, deadline);
            }
        }
        Ok(())
    }

    /// Works out where a teleport leads, and whether it may. It changes nothing. `None` while the terrain is loading.
    #[inline(always)]
    pub(super) fn plan(&self, entity: Ref, teleport: &Teleport) -> Result<Option<Plan>, TeleportError> {
        let found = self.entity(entity).ok_or(TeleportError::EntityGone)?;
        let plan = match self.plan_destination(found, teleport) {
            Err(TeleportError::TerrainNotLoaded) => return Ok(None),
            other => other?,
        };
        if let Some(client) = &found.client {
            client.check_room(&found.holder)?;
        }
        if !self.worlds.rules().systems.vetoes.is_empty() {
            self.ask_for_vetoes(entity, teleport, &plan)?;
        }
        Ok(Some(plan))
    }

    #[inline(always)]
    fn plan_destination(&self, entity: &Entity, teleport: &Teleport) -> Result<Plan, TeleportError> {
        let planner = Planner { holder: &entity.holder, world: self.world.name(), atlas: &self.worlds, stored: None };
        let mut plan = planner.plan_from(Some(&self.config), teleport)?;
        match &mut plan {
            Plan::ThisServer(landing) => {
                // Only a stored player can leave the choice of a spawn to the game.
                let position = *landing.position.get_or_insert(FALLBACK_SPAWN.position);
                if let Some(terrain) = &landing.world.as_ref().unwrap_or(&self.config).terrain {
                    let block = block_of(position);
                    terrain.load_for_landing(block.x, block.z).require_ready()?;
                }
            }
            Plan::OtherServer { server, .. } => {
                if entity.client.is_none() || self.worlds.rules().systems.hand_over.is_none() {
                    return Err(TeleportError::Server { server: server.clone(), cause: HandOverError::NotEligible });
                }
            }
        }
        Ok(plan)
    }

    fn ask_for_vetoes(&self, entity: Ref, teleport: &Teleport, plan: &Plan) -> Result<(), TeleportError> {
        let to = match plan {
            Plan::ThisServer(landing) => Some(self.place_for(landing)),
            Plan::OtherServer { .. } => None,
        };
        let event = TeleportEvent { store: self, entity, teleport, to };
        for veto in &self.worlds.rules().systems.vetoes {
            catch_panic(|| veto(&event))?.map_err(TeleportError::Vetoed)?;
        }
        Ok(())
    }

    fn place_for(&self, landing: &Landing) -> Place {
        let world = match &landing.world {
            Some(world) => world.name.clone(),
            None => (&self.world).into(),
        };
        Place { world, transform: Transform::new(landing.position.unwrap_or_default(), landing.head) }
    }

    /// Moves the entity as planned. `deadline` is `None` if the teleport's time starts now.
    #[inline(always)]
    pub(super) fn carry_out(
        &mut self,
        entity: Ref,
        teleport: &Teleport,
        plan: Plan,
        completion: Completion,
        deadline: Option<Instant>,
    ) {
        // In the game a teleport is a component that is added and at once removed, and systems see both.
        let mut commands = CommandBuffer::new();
        self.notify_added(entity, teleport, &mut commands);
        self.notify_removed(entity, teleport, &mut commands);
        // Only a client can keep a teleport waiting from here on, so other entities need no deadline.
        let deadline = if self.player(entity).is_some() {
            Some(deadline.unwrap_or_else(|| self.deadline_of(teleport, self.now)))
        } else {
            None
        };
        match plan {
            Plan::ThisServer(landing) => match &landing.world {
                Some(world) if *world.name != *self.world.name() => match self.worlds.get(&world.name) {
                    Some(target) => self.send_to_world(entity, &target, |arrival| Arrival {
                        landing: Some(landing),
                        completion,
                        deadline,
                        ..arrival
                    }),
                    None => completion.fail(TeleportError::WorldStopped(world.name.to_string())),
                },
                _ => self.move_within_world(entity, &landing, completion, deadline),
            },
            Plan::OtherServer { server, world } => {
                let deadline = deadline.map_or(TICK, |deadline| deadline - self.now);
                if let Some(player) = self.player(entity)
                    && let Some(hand_over) = &self.worlds.rules().systems.hand_over
                {
                    hand_over(
                        player,
                        HandOverRequest { server, world, teleport: teleport.clone(), deadline, completion },
                    );
                }
            }
        }
        self.apply(commands);
    }

    #[inline(always)]
    fn move_within_world(
        &mut self,
        entity: Ref,
        landing: &Landing,
        mut completion: Completion,
        deadline: Option<Instant>,
    ) {
        landing.apply(&mut self.entities[entity.key].holder, self.world.name());
        completion.land(|| self.place_for(landing));
        match deadline {
            Some(deadline) => self.send_place(entity, completion, deadline, landing.reset_velocity),
            None => completion.arrive(None),
        }
    }

    /// Tells a player's client where they are now. `completion` ends when it confirms that, or at `deadline`.
    pub(super) fn send_place(&mut self, entity: Ref, completion: Completion, deadline: Instant, reset_velocity: bool) {
        if let Entity { holder, client: Some(client) } = &mut self.entities[entity.key] {
            client.send_place(holder, completion, deadline, reset_velocity);
            self.watch_deadline(Some(deadline));
        }
    }

    fn deadline_of(&self, teleport: &Teleport, start: Instant) -> Instant {
        after(start, self.worlds.rules().time_for(teleport))
    }
}
