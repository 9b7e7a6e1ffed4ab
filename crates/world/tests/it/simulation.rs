//! Random teleports, answers, disconnects, removals from the world and stopping worlds, with the worlds running in a random order.
//!
//! `WAYHOLD_SEEDS=20000` runs more seeds, and `WAYHOLD_SEED=7` replays one.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use fastrand::Rng;
use wayhold_testbed::sample;
use wayhold_world::*;

use crate::stage::*;

const WORLDS: [&str; 4] = ["default", "hub", "mines", "nowhere"];
const PLAYERS: usize = 4;
const NPCS: usize = 3;

/// Which of the simulated entities this is.
#[derive(Debug, Clone, Default)]
struct Traveller(usize);

struct Simulation {
    rng: Rng,
    stage: Stage,
    actors: Vec<Actor>,
    /// With the traveller, and the unique X at which the teleport aims.
    trips: Vec<(usize, f64, TeleportHandle, Option<TeleportOutcome>)>,
    /// How many teleports `after_teleport` has heard of.
    heard: Arc<AtomicUsize>,
    removals: Vec<Reply<Vec<Holder>>>,
    /// The X of every place that each traveller ever had in a world.
    visited: Vec<Vec<f64>>,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let heard = Arc::new(AtomicUsize::new(0));
        let counter = heard.clone();
        let mut stage = Stage::with(|systems| _ = systems.after_teleport(move |_| _ = counter.fetch_add(1, Relaxed)));
        let small = |index| ComponentRegistry::new().deserialize(sample::sized_player(index as u64, 0)).unwrap();
        let actors =
            (0..PLAYERS).map(|index| stage.connect(index as u64, small(index).with(Traveller(index)))).collect();
        for index in PLAYERS..PLAYERS + NPCS {
            stage.store("default").add_entity(npc().with(Traveller(index)), AddReason::Spawn);
        }
        Self {
            rng: Rng::with_seed(seed),
            stage,
            actors,
            trips: Vec::new(),
            heard,
            removals: Vec::new(),
            visited: vec![Vec::new(); PLAYERS + NPCS],
        }
    }

    fn teleport(&mut self) -> (f64, Teleport) {
        let x = 10_000.0 + self.trips.len() as f64;
        let teleport =
            Teleport::to([x, 70.0, 0.0]).with_deadline(Duration::from_secs(self.rng.u64(1..8))).recorded_as("");
        let teleport = if self.rng.u8(..5) == 0 { teleport.with_warm_up(Duration::from_secs(1)) } else { teleport };
        (x, if self.rng.bool() { teleport.in_world(WORLDS[self.rng.usize(..4)]) } else { teleport })
    }

    fn step(&mut self) {
        let (index, world) = (self.rng.usize(..PLAYERS), WORLDS[self.rng.usize(..3)]);
        let (player, client) = (self.actors[index].player.clone(), self.actors[index].client.clone());
        match self.rng.u8(..100) {
            0..20 => {
                let (x, teleport) = self.teleport();
                self.trips.push((index, x, player.teleport(teleport), None));
            }
            20..28 => {
                let (x, teleport) = self.teleport();
                let store = self.stage.store(world);
                let npc = store
                    .query::<(Traveller,)>()
                    .map(|(entity, (who,))| (entity, who.0))
                    .find(|(_, who)| *who >= PLAYERS);
                self.trips.extend(npc.map(|(entity, who)| (who, x, store.teleport(entity, teleport), None)));
            }
            28..48 => drop(client.answer_one(&player)),
            48..52 => player.receive(Movement::to([self.rng.f64(), 70.0, 0.0])),
            52 => player.receive(Movement::acknowledging(TeleportId(self.rng.u8(..3)), [0.0; 3])),
            53 => player.disconnect("bye"),
            54..58 => self.rejoin(index),
            58..60 => self.removals.extend(self.stage.worlds.remove(world).ok()),
            60..64 if self.stage.store(world).has_stopped() => self.stage.add(WorldConfig::new(world)),
            64..68 => self.stage.now += Duration::from_millis(self.rng.u64(..3000)),
            68 => drop(player.remove_from_store()),
            69..71 => drop(player.enter()),
            71 => drop(player.cancel_warm_up()),
            _ => {
                let now = self.stage.now;
                self.stage.store(world).tick(now);
            }
        }
        self.check();
    }

    fn rejoin(&mut self, index: usize) {
        if let Some(last) = self.actors[index].departure.try_take() {
            let last = last.unwrap().expect("a player leaves with their state");
            note_visits(&mut self.visited[index], &last);
            self.actors[index] = self.stage.connect(index as u64, last);
        }
    }

    /// Nobody is in two worlds, and no outcome changes. Gives who is in a world.
    fn check(&mut self) -> Vec<usize> {
        let mut present = Vec::new();
        for store in self.stage.stores.values() {
            for (entity, (who,)) in store.query::<(Traveller,)>() {
                let holder = store.holder(entity).unwrap();
                assert!(!present.contains(&who.0), "{who:?} is in two places");
                assert!(who.0 >= PLAYERS || holder.world() == Some(store.world().name()));
                present.push(who.0);
            }
        }
        for (_, _, trip, seen) in self.trips.iter_mut().rev().take(20) {
            assert!(seen.is_none() || *seen == trip.outcome(), "a teleport ended twice");
            *seen = trip.outcome();
        }
        present
    }

    fn finish(mut self) {
        // Past every deadline, with nobody answering.
        (0..12).for_each(|_| self.stage.pass(1));
        assert!(self.trips.iter().all(|(_, _, trip, _)| trip.outcome().is_some()), "a teleport outlived its deadline");
        assert_eq!(self.heard.load(Relaxed), self.trips.len());
        for actor in &self.actors {
            actor.player.enter();
        }
        self.stage.run();
        (0..PLAYERS).for_each(|index| self.rejoin(index));
        let mut accounted = self.check();
        let removed: Vec<_> =
            self.removals.iter_mut().flat_map(|removal| removal.try_take().unwrap().unwrap()).collect();
        accounted.extend(removed.iter().map(|holder| holder.get_component::<Traveller>().unwrap().0));
        accounted.sort();
        assert!(accounted.iter().copied().eq(0..PLAYERS + NPCS), "these are left: {accounted:?}");

        let present = self
            .stage
            .stores
            .values()
            .flat_map(|store| store.query::<(Traveller,)>().filter_map(|(entity, _)| store.holder(entity)));
        for holder in present.chain(&removed) {
            let who = holder.get_component::<Traveller>().unwrap().0;
            note_visits(&mut self.visited[who], holder);
            let outcomes = self
                .trips
                .iter()
                .filter(|trip| trip.0 == who)
                .map(|(_, x, trip, _)| (x, trip.outcome().expect("it ended")));
            let (failed, landed): (Vec<_>, Vec<_>) = outcomes.partition(|(_, outcome)| outcome.error().is_some());
            assert!(failed.iter().all(|(x, _)| !self.visited[who].contains(x)), "a failed teleport moved {who}");
            assert!(landed.iter().all(|(x, outcome)| outcome.place().unwrap().transform.position.x == **x));
            let recorded = holder.get_component::<TeleportHistory>().map_or(0, TeleportHistory::back_size);
            assert_eq!(recorded, landed.len(), "each teleport that happened, and no other, is in the history");
        }
    }
}

fn note_visits(visited: &mut Vec<f64>, holder: &Holder) {
    let left = holder.get_component::<TeleportHistory>().into_iter().flat_map(|history| history.back_places());
    visited.extend(left.filter_map(|place| place.position).chain(holder.position()).map(|position| position.x));
}

#[test]
fn everybody_is_in_one_place_and_every_teleport_ends_once() {
    let number = |name| std::env::var(name).ok().map(|number| number.parse::<u64>().unwrap());
    let seeds = number("WAYHOLD_SEED").map_or(0..number("WAYHOLD_SEEDS").unwrap_or(150), |seed| seed..seed + 1);
    for seed in seeds {
        let run = std::panic::catch_unwind(|| {
            let mut simulation = Simulation::new(seed);
            (0..400).for_each(|_| simulation.step());
            simulation.finish();
        });
        assert!(run.is_ok(), "replay with WAYHOLD_SEED={seed}");
    }
}
