//! Who has a player when servers stall, lose their storage, or are both asked.

use super::*;

#[tokio::test(start_paused = true)]
async fn a_join_waits_for_the_last_servers_leaving_save() {
    let (a, b, _) = network().await;
    let (player, _) = a.host(0, 1.0).await;
    set_gems(&player, 0).await;
    a.cable.set(Fault::HoldCommits);
    player.disconnect("Left.");
    let let_go = async {
        pass(LEASE + 2.0).await;
        assert!(b.universe.players().is_empty());
        a.cable.set(Fault::None);
    };
    let ((joined, _), ()) = tokio::join!(join(&b.universe, 0), let_go);
    assert_eq!(gems_of(&joined).await, Some(0));
}

#[tokio::test(start_paused = true)]
async fn of_two_logins_at_once_one_plays() {
    let (a, b, _) = network().await;
    a.universe.leave(&a.host(0, 1.0).await.0).await.unwrap();
    let log_in = async |server: &Server| testing::join(&server.universe, sample::uuid(0), "Ada").await;
    let (Ok((player, _)), Err(refusal)) = tokio::join!(biased; log_in(&a), log_in(&b)) else {
        panic!("not exactly one")
    };
    assert_eq!(gems_of(&player).await, Some(5));
    assert!(matches!(refusal, StorageError::Owned { server, .. } if server == "a"));
}

#[tokio::test(start_paused = true)]
async fn a_player_who_cannot_be_decoded_is_not_kept_claimed() {
    let (a, _b, storage) = network().await;
    let mut broken = sample::player(0);
    broken.set_at("Components.Transform.Position.Y", "high").unwrap();
    storage.save(sample::uuid(0), broken).await.unwrap();
    testing::join(&a.universe, sample::uuid(0), "Ada").await.unwrap_err();
    pass(0.01).await;
    storage.save(sample::uuid(0), sample::player(0)).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_server_that_is_cut_off_stops_play_before_another_takes_over_and_cannot_overwrite() {
    let (a, b, _) = network().await;
    let (player, client) = a.host(0, 1.0).await;
    a.cable.set(Fault::Freeze);
    set_gems(&player, 99).await;
    let started = Instant::now();

    let (taken, _) = join(&b.universe, 0).await;
    assert!(started.elapsed().as_secs_f64() < LEASE + 0.5);
    assert_eq!((player.world(), a.universe.may_play(&player), gems_of(&taken).await), (None, false, Some(5)));
    set_gems(&taken, 9).await;
    b.universe.leave(&taken).await.unwrap();
    a.cable.set(Fault::None);
    pass(5.0).await;
    assert!(client.disconnect_reason().is_some());
    assert_eq!(gems(&stored(&b.universe, 0).await), Some(9));
}

#[tokio::test(start_paused = true)]
async fn play_resumes_after_an_outage_if_nobody_took_the_player() {
    let (a, _b, _) = network().await;
    let (player, _) = a.host(0, 1.0).await;
    a.cable.set(Fault::Outage);
    set_gems(&player, 6).await;
    pass(LEASE * 2.0).await;
    assert_eq!(player.world(), None);
    a.cable.set(Fault::None);
    pass(2.0).await;
    assert!(player.world().is_some() && a.universe.may_play(&player));
    assert_eq!((place_of(&player).await, gems(&stored(&a.universe, 0).await)), (in_hub(1.0), Some(6)));
}

#[tokio::test(start_paused = true)]
async fn looking_for_a_server_does_not_keep_play_going_past_the_lease() {
    let (a, _b, _) = network().await;
    let (player, _) = a.host(0, 1.0).await;
    a.cable.set(Fault::Freeze);
    pass(LEASE / 2.0).await;
    let trip = player.teleport(to_b());
    pass(LEASE * 0.4).await;
    assert_eq!(player.world(), None);
    assert!(failure(trip).await.contains("storage cannot be reached"));
}

#[tokio::test(start_paused = true)]
async fn an_operators_slow_teleport_does_not_keep_play_going_past_the_lease() {
    let (a, _b, storage) = network().await;
    let (player, _) = a.host(0, 1.0).await;
    submit(&storage, Change::Teleport(Teleport::to(THERE).with_warm_up(Duration::from_secs(20)))).await;
    pass(0.5).await;
    a.cable.set(Fault::Outage);
    pass(LEASE * 0.9).await;
    assert_eq!(player.world(), None);

    a.cable.set(Fault::None);
    pass(25.0).await;
    assert_eq!((place_of(&player).await, outcome(&storage).await.status), (at("hub", THERE), Status::Changed));
}

#[tokio::test(start_paused = true)]
async fn a_trade_of_a_server_that_dies_is_stored_on_both_sides_or_neither() {
    for (fault, expected) in [(Fault::HoldCommits, [5, 5]), (Fault::LoseAnswers, [4, 6])] {
        let (a, b, _) = network().await;
        let ((giver, _), (taker, _)) = (a.host(0, 1.0).await, a.host(1, 2.0).await);
        a.cable.set(fault);
        tokio::select! {
            _ = a.universe.trade(&giver, &taker, give_a_gem) => panic!("nothing has confirmed it"),
            () = a.cable.until_a_commit_is_parked() => a.cable.set(Fault::Outage),
        }
        // One side moves on while the other is still the old server's, which then comes back.
        let (moved, _) = join(&b.universe, 0).await;
        a.cable.set(Fault::None);
        pass(5.0).await;
        assert_eq!([gems_of(&moved).await, gems(&stored(&b.universe, 1).await)], expected.map(Some));
    }
}

#[tokio::test(start_paused = true)]
async fn a_thousand_trades_in_both_directions_end_and_keep_the_total() {
    let (a, _b, _) = network().await;
    let players = [a.host(0, 1.0).await.0, a.host(1, 2.0).await.0];
    let trades = (0..1001).map(|turn| a.universe.trade(&players[turn % 2], &players[1 - turn % 2], give_a_gem));
    futures_util::future::try_join_all(trades).await.unwrap();
    assert_eq!([gems(&stored(&a.universe, 0).await), gems(&stored(&a.universe, 1).await)], [Some(4), Some(6)]);
}

#[tokio::test(start_paused = true)]
async fn a_name_is_refused_while_its_server_runs_and_free_soon_after_it_dies() {
    let (a, _b, storage) = network().await;
    let twin = || server().storage(storage.clone()).server_name("a").open();
    assert!(matches!(twin().await, Err(OpenError::NameInUse(name)) if name == "a"));

    a.cable.set(Fault::Outage);
    let died = Instant::now();
    twin().await.unwrap();
    assert!(died.elapsed() < Duration::from_secs(4));
}

#[tokio::test(start_paused = true)]
async fn a_name_is_in_use_in_every_letter_case() {
    let (_a, _b, storage) = network().await;
    let refusal = server().storage(storage).server_name("A").open().await.unwrap_err();
    assert!(refusal.to_string().starts_with("a server named a is already running"), "{refusal}");
}

#[tokio::test(start_paused = true)]
async fn the_game_cannot_put_a_player_into_a_world_while_another_server_may_have_them() {
    let (a, b, _) = network().await;
    let (player, _) = a.host(0, 1.0).await;
    player.remove_from_store().await.unwrap();
    a.cable.set(Fault::Outage);
    pass(LEASE + 5.0).await;
    let (on_b, client) = join(&b.universe, 0).await;
    assert!(failure(player.enter()).await.contains("paused"));
    assert!(player.world().is_none());

    a.cable.set(Fault::None);
    pass(LEASE).await;
    let _trip = on_b.teleport(Teleport::to_spawn().on_server("a"));
    referral(&client).await;
    assert!(failure(on_b.enter()).await.contains("paused"));
}
