//! Hooks for joining and leaving.

use wayhold::change::Change;
use wayhold::*;
use wayhold_testbed::sample;

use crate::harness::*;

#[tokio::test(start_paused = true)]
async fn a_join_hook_runs_before_the_first_save_and_knows_who_is_new() {
    let welcome = |event: JoinEvent<'_>| {
        if event.is_new {
            event.store.put_component(event.entity, Gems { count: 10 }).unwrap();
        }
        event.player.send_message(format!("Welcome to {}.", event.store.world().name()));
    };
    let builder = server().storage(stocked(1).await).on_join(|_| panic!("a faulty hook")).on_join(welcome);
    let universe = builder.open().await.unwrap();
    let ((known, _), (_, client)) = (join(&universe, 0).await, join(&universe, 1).await);
    pass(0.1).await;

    assert_eq!(client.messages()[0].to_string(), "Welcome to default.");
    assert_eq!((gems(&known.holder().await.unwrap()), gems(&stored(&universe, 1).await)), (None, Some(10)));
    assert_eq!(universe.storage().unwrap().history(sample::uuid(1), None, 10).await.unwrap().items.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_leave_hook_runs_once_however_the_player_goes_and_its_change_is_in_the_last_save() {
    let (calls, heard) = std::sync::mpsc::channel();
    let farewell = move |event: LeaveEvent<'_>| {
        event.holder.ensure_and_get_component::<Gems>().count += 1;
        calls.send(event.player.uuid()).unwrap();
    };
    let builder = server().world(arena()).storage(stocked(4).await);
    let universe = builder.on_leave(|_| panic!("a faulty hook")).on_leave(farewell).open().await.unwrap();
    let mut players = Vec::new();
    for index in 0..4 {
        players.push(join(&universe, index).await.0);
    }

    deliver(&universe, "remove", Change::Remove).await;
    universe.leave(&players[1]).await.unwrap();
    enter_the_match(&players[2]).await;
    pass(2.0).await;
    universe.leave(&players[2]).await.unwrap();
    universe.shutdown().await.unwrap();

    assert_eq!(heard.try_iter().collect::<Vec<_>>(), [0, 1, 2, 3].map(sample::uuid));
    for (index, expected) in [None, Some(1), Some(6), Some(1)].into_iter().enumerate() {
        assert_eq!(gems(&stored(&universe, index as u64).await), expected, "player {index}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_leave_hook_runs_before_a_hand_over_and_again_if_that_fails() {
    let storage = Storage::in_memory();
    let target = server().storage(storage.clone()).server_name("b").open().await.unwrap();
    target.advertise("b", 5520).await.unwrap();
    let farewell = |event: LeaveEvent<'_>| {
        event.holder.ensure_and_get_component::<Gems>().count += if event.next_server == Some("b") { 100 } else { 1 };
    };
    let universe = server().storage(storage).server_name("a").on_leave(farewell).open().await.unwrap();
    let (player, _) = join(&universe, 0).await;

    let trip = player.teleport(Teleport::to_spawn().on_server("B"));
    pass(1.0).await;
    assert_eq!(gems(&stored(&universe, 0).await), Some(100));
    trip.await.error().expect("the client never went");
    universe.leave(&player).await.unwrap();
    assert_eq!(gems(&stored(&universe, 0).await), Some(1));
}
