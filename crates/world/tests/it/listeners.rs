//! `Systems::after_teleport`.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use wayhold_world::*;

use crate::stage::*;

const X: [f64; 3] = [10.0, 70.0, 10.0];

#[test]
fn each_outcome_is_heard_once() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let mut stage = Stage::with(|systems| {
        let heard = heard.clone();
        systems.on_hand_over(|_, hand_over| hand_over.end(Ok(())));
        systems.after_teleport(|_| panic!("a faulty listener"));
        systems.after_teleport(move |ended| {
            // No lock of the player's may be held here.
            ended.player.unwrap().world();
            heard.lock().push(ended.outcome.clone());
        });
    });
    let actor = stage.join();
    let mut outcomes = Vec::new();
    for teleport in [
        Teleport::to(X),
        Teleport::to(X).in_world("hub"),
        Teleport::to(X).in_world("nowhere"),
        Teleport::to(X).on_server("games"),
    ] {
        outcomes.push(stage.teleport(&actor, teleport));
    }
    let unconfirmed = actor.player.teleport(Teleport::to(X));
    stage.pass(30);
    let warming_up = actor.player.teleport(Teleport::to(X).with_warm_up(Duration::from_secs(5)));
    actor.player.remove_from_store();
    let overdue = actor.player.teleport(Teleport::to(X));
    stage.pass(30);
    let waiting = actor.player.teleport(Teleport::to(X));
    actor.player.disconnect("bye");
    let too_late = actor.player.teleport(Teleport::to(X));
    outcomes.extend([unconfirmed, warming_up, overdue, waiting, too_late].map(|trip| trip.outcome().unwrap()));

    assert_eq!(*heard.lock(), outcomes);
    let counts = TeleportCounts { arrived: 2, unconfirmed: 1, handed_over: 1, failed: 5 };
    assert_eq!(stage.worlds.teleport_counts(), counts);
}

#[test]
fn a_listener_can_follow_an_npc_to_where_it_landed() {
    let mut stage = Stage::with(|systems| {
        systems.after_teleport(|ended| {
            let (world, entity) = ended.entity.unwrap();
            let from = ended.from.unwrap().to_string();
            world.execute(move |store| store.put_component(entity, from));
        });
    });
    for teleport in [Teleport::new(X, Rotation::ZERO), Teleport::to(X).in_world("hub")] {
        let world = teleport.world().unwrap_or("default").to_owned();
        let goat = stage.store("default").add_entity(npc(), AddReason::Spawn);
        stage.store("default").add_component(goat, teleport).unwrap();
        stage.run();
        let (_, (from,)) = stage.stores[&world].query::<(String,)>().next().unwrap();
        assert_eq!(from, "1.0 2.0 3.0 in default");
    }
}

#[test]
fn a_listener_that_always_retries_is_stopped() {
    let mut stage = Stage::with(|systems| {
        systems.after_teleport(|ended| drop(ended.player.unwrap().teleport(ended.teleport.clone())));
    });
    let actor = stage.join();
    actor.player.disconnect("bye");
    actor.player.teleport(Teleport::to(X));
    assert_eq!(stage.worlds.teleport_counts().failed, 1 + MAX_REACTION_DEPTH as u64);
}
