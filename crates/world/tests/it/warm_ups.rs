use std::time::Duration;

use wayhold_world::*;

use crate::stage::*;

const X: [f64; 3] = [10.0, 70.0, 10.0];

fn slow() -> Teleport {
    Teleport::to(X).in_world("hub").with_warm_up(Duration::from_secs(3))
}

#[test]
fn a_portal_that_asks_again_each_tick_fires_on_time() {
    let asks: [fn(&mut Store, Ref); 2] = [
        |store, entity| store.add_component(entity, slow()).unwrap(),
        |store, entity| _ = store.teleport(entity, slow()),
    ];
    for ask in asks {
        let mut stage = Stage::with(|systems| {
            systems.on_tick(move |store, _, _| {
                let standing = store.players().map(|(entity, _)| entity).next();
                if let Some(entity) = standing
                    && store.world().name() == "default"
                {
                    ask(store, entity);
                }
            });
        });
        let actor = stage.join();
        stage.pass(2);
        assert_eq!(stage.place(&actor).0, "default");
        stage.pass(1);
        assert_eq!(stage.place(&actor), at("hub", X));
    }
}

#[test]
fn a_warm_up_can_be_seen_and_cancelled() {
    let mut stage = Stage::new();
    let actor = stage.join();
    let before = stage.document(&actor);
    let trip = actor.player.teleport(slow());
    stage.pass(1);
    let mut seen = actor.player.warm_up();
    let mut cancelled = [actor.player.cancel_warm_up(), actor.player.cancel_warm_up()];
    let mut seen_after = actor.player.warm_up();
    stage.pass(5);

    let seen = seen.try_take().unwrap().unwrap().unwrap();
    assert_eq!((seen.teleport, seen.remaining), (slow(), Duration::from_secs(2)));
    assert_eq!(cancelled.each_mut().map(Reply::try_take), [Some(Ok(true)), Some(Ok(false))]);
    assert_eq!(seen_after.try_take(), Some(Ok(None)));
    assert_eq!(trip.outcome(), Some(TeleportOutcome::Failed(TeleportError::Cancelled)));
    assert_eq!(stage.document(&actor), before);
}

#[test]
fn another_destination_or_another_world_does_not_share_a_warm_up() {
    let mut stage = Stage::new();
    let [goat, sheep] = ["default", "mines"].map(|world| stage.store(world).add_entity(npc(), AddReason::Spawn));
    stage.store("default").teleport(goat, slow());
    assert!(!stage.store("default").cancel_warm_up(sheep));
    stage.pass(2);
    stage.store("default").teleport(goat, slow().in_world("mines"));
    assert_eq!(stage.store("default").warm_up(goat).unwrap().remaining, Duration::from_secs(3));
}
