//! Joining, autosaving, leaving and stopping, on the storage engine.

use std::time::Duration;

use wayhold::testing::{MockClient, TestClock};
use wayhold::*;
use wayhold_testbed::{files_in, sample};

use crate::harness::*;

async fn revisions(storage: &Storage, index: u64) -> usize {
    storage.history(sample::uuid(index), None, 1000).await.unwrap().items.len()
}

#[tokio::test(start_paused = true)]
async fn a_changed_player_is_stored_within_a_second_and_an_idle_one_never() {
    let storage = stocked(2).await;
    let universe = server().storage(storage.clone()).open().await.unwrap();
    let ((busy, _), _idle) = (join(&universe, 0).await, join(&universe, 1).await);
    pass(5.0).await;
    set_gems(&busy, 1).await;
    busy.teleport(Teleport::to([1.0, 70.0, 2.0]).in_world("hub")).await;
    pass(1.01).await;

    let saved = stored(&universe, 0).await;
    assert_eq!((gems(&saved), place(&saved)), (Some(1), at("hub", [1.0, 70.0, 2.0])));
    universe.shutdown().await.unwrap();
    assert_eq!((revisions(&storage, 0).await, revisions(&storage, 1).await), (2, 1));
}

#[tokio::test(start_paused = true)]
async fn a_second_login_leaves_one_player_with_the_latest_state() {
    let universe = server().open().await.unwrap();
    let (first, first_client) = join(&universe, 0).await;
    set_gems(&first, 5).await;
    let login = || testing::join(&universe, sample::uuid(0), "Renamed");
    let (second, third) = tokio::join!(login(), login());
    pass(0.1).await;

    let players = universe.players();
    assert!(players.len() == 1 && [second, third].iter().flatten().any(|(player, _)| *player == players[0]));
    assert_eq!(gems(&players[0].holder().await.unwrap()), Some(5));
    assert_eq!(first_client.disconnect_reason().unwrap().key(), Some("wayhold.disconnect.secondLogin"));
    assert_eq!(first.execute(|_, _| "drop a gem").await, Err(TaskError::PlayerLeft));
    universe.save(&players[0]).await.unwrap();
    assert_eq!(universe.storage().unwrap().named("renamed").await.unwrap().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_plain_save_or_removal_of_an_online_player_is_refused() {
    let universe = server().open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    let (storage, mut holder) = (universe.player_storage(), player.holder().await.unwrap());
    assert!(matches!(storage.save(player.uuid(), &holder).await, Err(StorageError::Owned { .. })));
    assert!(matches!(storage.remove(player.uuid()).await, Err(StorageError::Owned { .. })));

    universe.leave(&player).await.unwrap();
    holder.put_component(MovementStatesComponent { states: MovementStates { flying: true, ..Default::default() } });
    Player::save_config(&**storage, &universe.world("hub").unwrap(), &mut holder).await.unwrap();
    let saved = stored(&universe, 0).await.remove_component::<Player>().unwrap();
    assert!(saved.per_world_data("hub").last_movement_states().flying);
}

#[tokio::test(start_paused = true)]
async fn a_player_who_does_not_decode_is_refused_and_can_be_repaired_at_once() {
    let storage = stocked(2).await;
    let mut broken = sample::player(0);
    broken.set_at("Components.Gems.count", "many").unwrap();
    storage.save(sample::uuid(0), broken).await.unwrap();
    let universe = server().storage(storage.clone()).open().await.unwrap();

    let refusal = testing::join(&universe, sample::uuid(0), "Player0").await.unwrap_err();
    assert!(matches!(&refusal, StorageError::Damaged { problem, .. } if problem.starts_with("Components.Gems.count")));
    join(&universe, 1).await;
    storage.save(sample::uuid(0), sample::player(0)).await.unwrap();
    join(&universe, 0).await;
}

#[tokio::test]
async fn a_damaged_file_refuses_its_own_player_only_and_stays_as_it_is() {
    let folder = sample::server(3);
    let file = |index| folder.path().join(format!("universe/players/{}.json", sample::uuid(index)));
    let cut_short = sample::player(0).to_json().slice(..4096);
    for index in [0, 1] {
        std::fs::write(file(index), &cut_short).unwrap();
    }
    std::fs::write(file(1).with_added_extension("bak"), sample::player(1).to_json()).unwrap();
    let universe = server().folder(folder.path()).open().await.unwrap();

    assert!(matches!(testing::join(&universe, sample::uuid(0), "Player0").await, Err(StorageError::Damaged { .. })));
    let (from_backup, client) = join(&universe, 1).await;
    for count in [1, 2] {
        set_gems(&from_backup, count).await;
        universe.save(&from_backup).await.unwrap();
    }
    join(&universe, 2).await;
    universe.shutdown().await.unwrap();

    assert_eq!(client.messages()[0].key(), Some("wayhold.login.olderSave"));
    assert_eq!(std::fs::read(file(0)).unwrap(), cut_short);
    assert_eq!(files_in(folder.path()).values().filter(|bytes| **bytes == cut_short).count(), 2);
    assert_eq!(std::fs::read(file(2)).unwrap(), sample::player(2).to_json());
}

#[tokio::test(start_paused = true)]
async fn a_player_whose_world_was_removed_while_they_were_away_is_told_and_keeps_everything() {
    let universe = server().open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    set_gems(&player, 5).await;
    player.teleport(Teleport::to([900.0, 12.0, 900.0]).in_world("hub")).await;
    universe.leave(&player).await.unwrap();
    universe.remove_world("hub").await.unwrap();

    let (player, client) = join(&universe, 0).await;
    let holder = player.holder().await.unwrap();
    assert_eq!((gems(&holder), place(&holder)), (Some(5), at("default", [0.0, 81.0, 0.0])));
    assert_eq!(client.messages()[0].to_string(), "World hub is gone, so you are at the spawn.");
}

#[tokio::test(start_paused = true)]
async fn leaving_in_any_phase_of_a_teleport_ends_it_once_and_saves_a_real_place() {
    let universe = server().own_loop().open().await.unwrap();
    for (index, ticks, warm_up) in [(0, 0, 0), (1, 1, 0), (2, 2, 0), (3, 2, 60)] {
        let player = universe.join(Login::new(sample::uuid(index), "Ada"), MockClient::new()).await.unwrap();
        let trip =
            player.teleport(Teleport::to([7.0, 70.0, 7.0]).in_world("hub").with_warm_up(Duration::from_secs(warm_up)));
        (0..ticks).for_each(|_| universe.tick(universe.now()));
        let (left, ()) =
            tokio::join!(universe.leave(&player), async { (0..2).for_each(|_| universe.tick(universe.now())) });
        left.unwrap();

        let expected = match trip.await {
            TeleportOutcome::Unconfirmed(_, Silence::Disconnected) if warm_up == 0 => at("hub", [7.0, 70.0, 7.0]),
            TeleportOutcome::Failed(TeleportError::EntityGone) if warm_up > 0 => at("default", [0.0, 81.0, 0.0]),
            other => panic!("{other:?}"),
        };
        assert_eq!(place(&stored(&universe, index).await), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn stopping_from_your_own_loop_needs_no_further_tick() {
    let storage = Storage::in_memory();
    let universe = server().storage(storage.clone()).own_loop().open().await.unwrap();
    let (player, client) = testing::join(&universe, sample::uuid(0), "Ada").await.unwrap();
    player.execute(|store, entity| store.put_component(entity, Gems { count: 3 }));
    universe.tick(universe.now());
    universe.shutdown().await.unwrap();

    assert_eq!(gems(&stored(&universe, 0).await), Some(3));
    assert_eq!(storage.head(player.uuid()).await.unwrap().unwrap().server, None);
    assert_eq!(client.disconnect_reason().unwrap().to_string(), "The server is stopping.");
    assert!(matches!(testing::join(&universe, sample::uuid(1), "Bo").await, Err(StorageError::RunEnded { .. })));
}

#[tokio::test]
async fn autosaves_follow_the_clock_that_was_passed_in() {
    let clock = TestClock::new();
    let universe = server().clock(clock.clone()).storage(stocked(1).await).open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    set_gems(&player, 1).await;
    pass(0.05).await;
    assert_eq!(gems(&stored(&universe, 0).await), None);

    clock.advance(Duration::from_secs(1));
    while gems(&stored(&universe, 0).await).is_none() {
        pass(0.001).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_trade_changes_both_players_or_neither() {
    let universe = server().open().await.unwrap();
    let ((ada, _), (bo, _)) = (join(&universe, 0).await, join(&universe, 1).await);
    set_gems(&ada, 500).await;
    let give = |from: &mut Holder, to: &mut Holder| {
        to.ensure_and_get_component::<Gems>().count += 1;
        from.ensure_and_get_component::<Gems>().count -= 1;
        if gems(from) < Some(0) { Err("no gem") } else { Ok(()) }
    };
    assert!(matches!(universe.trade(&bo, &ada, give).await, Err(TradeError::Declined("no gem"))));
    assert!(matches!(universe.trade(&ada, &ada, give).await, Err(TradeError::NotTogether)));

    let trades = (0..1000)
        .map(|turn| if turn % 4 < 3 { universe.trade(&ada, &bo, give) } else { universe.trade(&bo, &ada, give) });
    futures_util::future::join_all(trades).await;
    let (ada, bo) = (gems(&stored(&universe, 0).await).unwrap(), gems(&stored(&universe, 1).await).unwrap());
    assert!(ada + bo == 500 && bo > 400, "{ada} and {bo}");
}

#[tokio::test(start_paused = true)]
async fn idle_worlds_do_not_tick() {
    let universe = server().open().await.unwrap();
    (0..1000).for_each(|index| drop(universe.add_world(WorldConfig::new(&format!("world {index}"))).unwrap()));
    let (player, _) = join(&universe, 0).await;
    pass(10.0).await;
    universe.leave(&player).await.unwrap();
    pass(100.0).await;
    assert!((295..=305).contains(&universe.stats().tick_time.count()), "{:?}", universe.stats());
}

#[test]
fn leaving_reports_a_last_save_that_was_never_made() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let (universe, (player, _)) = runtime().block_on(async {
        let universe = Universe::builder().open().await.unwrap();
        (universe.clone(), join(&universe, 0).await)
    });
    // The runtime that saved them is gone, and their world runs on.
    assert!(!player.is_connected());
    assert!(runtime().block_on(universe.leave(&player)).is_err());
}

#[tokio::test(start_paused = true)]
async fn a_terrain_that_panics_locks_nobody_out_and_one_for_no_world_is_refused() {
    struct Faulty;
    impl Terrain for Faulty {
        fn height(&self, _: i32, _: i32) -> Option<i32> {
            None
        }
        fn is_safe(&self, _: Vector3i) -> bool {
            false
        }
        fn spawn(&self, _: Uuid) -> Option<Transform> {
            panic!("a faulty generator")
        }
    }
    let universe = server().terrain("default", Faulty).open().await.unwrap();
    assert_eq!(place_of(&join(&universe, 0).await.0).await, at("default", FALLBACK_SPAWN.position.into()));
    assert!(
        server().terrain("hbu", Faulty).open().await.unwrap_err().to_string().contains("\"hbu\", which is no world")
    );
}

#[tokio::test]
async fn a_world_that_is_added_later_has_the_default_game_mode() {
    let folder = sample::server(0);
    let universe = server().folder(folder.path()).open().await.unwrap();
    assert_eq!(universe.add_world(WorldConfig::new("new")).unwrap().config().game_mode.as_deref(), Some("Adventure"));
}

#[tokio::test(start_paused = true)]
async fn opening_says_which_kind_of_mistake_stopped_it() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Purse {}
    impl Versioned for Purse {
        const VERSION: u32 = 1;
        fn migrate(_: u32, _: &mut Document) -> Result<(), document::DocumentError> {
            Ok(())
        }
    }
    let universe = server().versioned_component::<Purse>("Purse").open().await.unwrap();
    assert_eq!(universe.registry().name_of::<Purse>(), Some("Purse"));
    assert!(matches!(server().versioned_component::<Purse>("Gems").open().await, Err(OpenError::Component(_))));

    let no_world = server().terrain("hbu", FlatTerrain { height: 60 }).open().await;
    assert!(matches!(no_world, Err(OpenError::TerrainWithoutWorld(name)) if name == "hbu"));

    let closed = Storage::in_memory();
    closed.close().await.unwrap();
    assert!(matches!(server().storage(closed).open().await, Err(OpenError::Storage(_))));
}
