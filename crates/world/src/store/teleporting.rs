//! Takes a teleport from the request to the move.

use std::time::Instant;

use super::{Arrival, Entity};
use crate::geography::require_loaded;
use crate::player::after;
use crate::reply::catch_panic;
use crate::teleport::{Landing, Plan, Surroundings, Trip};
use crate::*;

/// How far an entity may drift during a warm-up, in blocks.
const WARM_UP_DRIFT: f64 = 0.5;

pub(super) struct Waiting {
    teleport: Teleport,
    trip: Trip,
    /// When the warm-up ends, and where the entity has to stay until then.
    warm_up: Option<(Instant, Option<Vector3d>)>,
    deadline: Instant,
}

impl Waiting {
    pub fn fail(self, error: TeleportError) {
        self.trip.fail(error);
    }
}

impl Store {
    /// Teleports an entity, as adding the component does, and gives the outcome.
    ///
    /// Within a world the entity has moved when this returns, unless it has a warm-up or the terrain is loading.
    /// For another world it has left, and `entity` is no longer valid.
    #[doc(alias = "PlayerMoveSystem", alias = "MoveSystem")]
    pub fn teleport(&mut self, entity: Ref, teleport: Teleport) -> TeleportHandle {
        let (trip, handle) = Trip::watched();
        drop(self.start_teleport(entity, teleport, trip));
        handle
    }

    /// Lands a teleport that has nobody to ask, wait for or tell, and tells whether it was one.
    ///
    /// With so few instructions between two of them, the processor fetches the next entity while it waits for this one.
    #[inline(always)]
    pub(super) fn teleport_plainly(&mut self, entity: Ref, teleport: &Teleport) -> bool {
        let is_unwatched =
            self.terrain.is_none() && self.waiting.is_empty() && !self.worlds.rules().systems.hear_of_teleports;
        match (Landing::of_plain(teleport), self.entities.get_mut(entity.key)) {
            (Some(landing), Some(Entity { holder, link: None })) if is_unwatched && entity.store == self.id => {
                landing.apply(holder, self.world.name());
                true
            }
            _ => false,
        }
    }

    pub(super) fn start_teleport(
        &mut self,
        entity: Ref,
        teleport: Teleport,
        mut trip: Trip,
    ) -> Result<(), TeleportError> {
        if self.player(entity).is_some() {
            trip.count_in(self.worlds.tally());
        }
        let plan = match self.plan(entity, &teleport) {
            Ok(plan) => plan,
            Err(error) => return Err(trip.fail(error)),
        };
        if !self.waiting.is_empty()
            && let Some(earlier) = self.waiting.remove(&entity.key)
        {
            earlier.fail(TeleportError::Superseded);
        }
        let warm_up = teleport.extras().warm_up;
        match plan {
            Some(plan) if warm_up.is_zero() => self.carry_out(entity, teleport, plan, trip, None),
            _ => {
                let start = after(self.now, warm_up);
                let warm_up = (!warm_up.is_zero()).then(|| (start, self.entities[entity.key].holder.position()));
                let deadline = self.deadline_of(&teleport, start);
                self.waiting.insert(entity.key, Waiting { teleport, trip, warm_up, deadline });
            }
        }
        Ok(())
    }

    pub(super) fn retry_waiting_teleports(&mut self) {
        for key in self.waiting.keys().copied().collect::<Vec<_>>() {
            let Some(waiting) = self.waiting.remove(&key) else { continue };
            let (entity, position) = (self.reference(key), self.entities[key].holder.position());
            let plan = match waiting.warm_up {
                Some((_, Some(anchor))) if position.is_none_or(|at| at.distance(anchor) > WARM_UP_DRIFT) => {
                    Err(TeleportError::Moved)
                }
                Some((end, _)) if self.now < end => Ok(None),
                _ => catch_panic(|| self.plan(entity, &waiting.teleport)).unwrap_or_else(|panic| Err(panic.into())),
            };
            match plan {
                Ok(Some(plan)) => self.carry_out(entity, waiting.teleport, plan, waiting.trip, Some(waiting.deadline)),
                Ok(None) if self.now < waiting.deadline => drop(self.waiting.insert(key, waiting)),
                Ok(None) => waiting.fail(TeleportError::TimedOut),
                Err(error) => waiting.fail(error),
            }
        }
    }

    /// `None` while the terrain is loading.
    fn plan(&self, entity: Ref, teleport: &Teleport) -> Result<Option<Plan>, TeleportError> {
        let found = self.entity(entity).ok_or(TeleportError::EntityGone)?;
        let here = Surroundings { holder: &found.holder, world: self.world.name(), atlas: &self.worlds };
        let plan = here.plan(teleport).and_then(|mut plan| {
            match &mut plan {
                Plan::Here(landing) => self.check_ground(landing)?,
                Plan::Elsewhere { server, .. }
                    if found.link.is_none() || self.worlds.rules().systems.courier.is_none() =>
                {
                    let cause = "only players of servers that share a storage can change server".to_owned();
                    return Err(TeleportError::Server { server: server.clone(), cause });
                }
                Plan::Elsewhere { .. } => {}
            }
            Ok(plan)
        });
        let plan = match plan {
            Err(TeleportError::TerrainNotLoaded) => return Ok(None),
            other => other?,
        };
        if let Some(link) = &found.link {
            link.check_room(&found.holder)?;
        }
        if !self.worlds.rules().systems.vetoes.is_empty() {
            self.ask_listeners(entity, teleport, &plan)?;
        }
        Ok(Some(plan))
    }

    fn check_ground(&self, landing: &mut Landing) -> Result<(), TeleportError> {
        let position = *landing.position.get_or_insert(FALLBACK_SPAWN.position);
        match landing.world.as_ref().map_or(&self.terrain, |world| &world.terrain) {
            Some(terrain) => require_loaded(&**terrain, position),
            None => Ok(()),
        }
    }

    fn ask_listeners(&self, entity: Ref, teleport: &Teleport, plan: &Plan) -> Result<(), TeleportError> {
        let to = match plan {
            Plan::Here(landing) => Some(self.place_for(landing)),
            Plan::Elsewhere { .. } => None,
        };
        let event = TeleportEvent { store: self, entity, teleport, to };
        let mut vetoes = self.worlds.rules().systems.vetoes.iter();
        vetoes.try_for_each(|veto| catch_panic(|| veto(&event))?.map_err(TeleportError::Vetoed))
    }

    fn place_for(&self, landing: &Landing) -> Place {
        let world = landing.world.as_ref().map_or_else(|| (&self.world).into(), |world| world.name.clone());
        Place { world, transform: Transform::new(landing.position.unwrap_or_default(), landing.head) }
    }

    fn carry_out(&mut self, entity: Ref, teleport: Teleport, plan: Plan, trip: Trip, deadline: Option<Instant>) {
        let mut commands = CommandBuffer::new();
        self.tell_added(entity, &teleport, &mut commands);
        self.tell_removed(entity, &teleport, &mut commands);
        // Only a client can keep a teleport waiting from here on.
        let deadline = self.player(entity).map(|_| deadline.unwrap_or_else(|| self.deadline_of(&teleport, self.now)));
        match plan {
            Plan::Here(landing) => match landing.world.as_ref().filter(|world| *world.name != *self.world.name()) {
                None => self.move_within(entity, &landing, trip, deadline),
                Some(world) => match self.worlds.get(&world.name) {
                    Some(target) => self.send_away(entity, &target, |entity| Arrival {
                        landing: Some(landing),
                        trip,
                        deadline,
                        ..entity
                    }),
                    None => drop(trip.fail(TeleportError::WorldStopped(world.name.to_string()))),
                },
            },
            Plan::Elsewhere { server, world } => {
                let deadline = deadline.map_or(TICK, |deadline| deadline - self.now);
                if let (Some(player), Some(courier)) = (self.player(entity), &self.worlds.rules().systems.courier) {
                    courier(player, HandOver { server, world, teleport, deadline, trip });
                }
            }
        }
        self.apply(commands);
    }

    fn move_within(&mut self, entity: Ref, landing: &Landing, trip: Trip, deadline: Option<Instant>) {
        landing.apply(&mut self.entities[entity.key].holder, self.world.name());
        trip.land(|| self.place_for(landing));
        match deadline {
            Some(deadline) => self.tell_client(entity, trip, deadline, landing.reset_velocity),
            None => trip.arrive(None),
        }
    }

    pub(super) fn tell_client(&mut self, entity: Ref, trip: Trip, deadline: Instant, reset_velocity: bool) {
        let found = &mut self.entities[entity.key];
        if let Some(link) = &mut found.link {
            link.tell_place(&mut found.holder, trip, deadline, reset_velocity);
            self.watch_deadline(Some(deadline));
        }
    }

    fn deadline_of(&self, teleport: &Teleport, start: Instant) -> Instant {
        after(start, teleport.extras().deadline.unwrap_or(self.worlds.rules().teleport_deadline))
    }
}
