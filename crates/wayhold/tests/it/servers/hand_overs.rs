//! Tickets, and every way in which a hand-over can end.

use std::sync::mpsc;

use parking_lot::Mutex;
use wayhold::servers::HandOverError;

use super::*;

#[tokio::test(start_paused = true)]
async fn a_player_first_appears_at_the_destination_with_what_they_left_with() {
    let (a, b, _) = network().await;
    let (player, client) = a.host(0, 1.0).await;
    set_gems(&player, 9).await;
    let trip = player.teleport(to_b());
    let (arrived, new_client) = b.receive(0, &client).await;

    let places = new_client.events().into_iter().filter_map(|event| match event {
        ServerEvent::Entered { pose, .. } | ServerEvent::Teleport { pose, .. } => Some(pose.position.to_array()),
        _ => None,
    });
    assert_eq!(places.collect::<Vec<_>>(), [THERE]);
    assert_eq!((gems_of(&arrived).await, trip.await), (Some(9), TeleportOutcome::HandedOver("b".into())));
    assert!(a.universe.players().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_ticket_that_is_used_again_or_by_another_moves_nobody() {
    let (a, b, _) = network().await;
    let ((player, client), (other, other_client)) = (a.host(0, 1.0).await, a.host(1, 2.0).await);
    let (_, other_trip) = (player.teleport(to_b()), other.teleport(to_b()));
    let ((_, ticket), _) = (referral(&client).await, referral(&other_client).await);

    assert_ne!(place_of(&b.admit(1, ticket.clone()).await.0).await, at("hub", THERE));
    assert!(failure(other_trip).await.contains("without the ticket"));
    let (arrived, _) = b.admit(0, ticket.clone()).await;
    assert_eq!(place_of(&arrived).await, at("hub", THERE));
    arrived.receive(Movement::to([3.0, 70.0, 0.0]));
    assert_eq!(place_of(&b.admit(0, ticket).await.0).await, in_hub(3.0));
}

#[tokio::test(start_paused = true)]
async fn a_ticket_expires_even_if_the_sender_has_died() {
    let (a, b, _) = network().await;
    let (player, client) = a.host(0, 1.0).await;
    player.teleport(to_b());
    let (_, ticket) = referral(&client).await;
    a.cable.set(Fault::Outage);
    pass(LEASE).await;

    let (late, _) = b.admit(0, ticket).await;
    assert_eq!((place_of(&late).await.0, gems_of(&late).await), ("default".into(), Some(5)));
}

#[tokio::test(start_paused = true)]
async fn a_server_or_world_that_is_unknown_fails_at_once_and_play_goes_on() {
    let (a, _b, _) = network().await;
    let ((player, _), started) = (a.host(0, 1.0).await, Instant::now());
    assert!(failure(player.teleport(to_b().on_server("c"))).await.contains("the servers are a, b"));
    assert!(failure(player.teleport(to_b().in_world("moon"))).await.contains("world not found: moon"));
    assert!(started.elapsed() < Duration::from_secs(1) && a.universe.may_play(&player));
}

#[tokio::test(start_paused = true)]
async fn a_caller_can_match_on_why_a_hand_over_failed() {
    let (a, _b, _) = network().await;
    let (player, _client) = a.host(0, 1.0).await;
    let cause_of = async |teleport| match player.teleport(teleport).await {
        TeleportOutcome::Failed(TeleportError::Server { cause, .. }) => cause,
        other => panic!("it ended as {other:?}"),
    };

    let unknown = cause_of(to_b().on_server("c")).await;
    assert!(matches!(unknown, HandOverError::NoSuchServer(missing) if missing.running == ["a", "b"]));
    assert_eq!(cause_of(to_b().in_world("moon")).await, HandOverError::WorldNotFound("moon".into()));
    assert_eq!(cause_of(to_b().with_deadline(Duration::from_secs(3))).await, HandOverError::DidNotArrive);

    a.cable.set(Fault::Outage);
    let HandOverError::Storage(failure) = cause_of(to_b()).await else { panic!("storage is not the cause") };
    assert!(matches!(failure.downcast_ref(), Some(StorageError::Unavailable(_))));
}

#[tokio::test(start_paused = true)]
async fn a_player_who_never_arrives_plays_on_where_they_left() {
    let (a, b, _) = network().await;
    let (player, client) = a.host(0, 1.0).await;
    let trip = player.teleport(to_b().with_deadline(Duration::from_secs(3)));
    let (_, ticket) = referral(&client).await;
    assert!(!a.universe.may_play(&player), "any server can take them now");

    assert!(failure(trip).await.contains("did not arrive in time"));
    set_gems(&player, 6).await;
    assert_eq!((place_of(&player).await, a.universe.may_play(&player)), (in_hub(1.0), true));
    a.universe.leave(&player).await.unwrap();
    let (late, _) = b.admit(0, ticket).await;
    assert_eq!((place_of(&late).await.0, gems_of(&late).await), ("default".into(), Some(6)));
}

#[tokio::test(start_paused = true)]
async fn a_player_who_comes_back_is_let_in_at_once_and_the_ticket_is_void() {
    let (a, b, _) = network().await;
    let (player, client) = a.host(0, 1.0).await;
    let trip = player.teleport(to_b());
    let ((_, ticket), started) = (referral(&client).await, Instant::now());

    let (back, _) = join(&a.universe, 0).await;
    assert!(started.elapsed() < Duration::from_millis(100));
    assert_eq!((place_of(&back).await, gems_of(&back).await), (in_hub(1.0), Some(5)));
    assert!(failure(trip).await.contains("without the ticket"));
    a.universe.leave(&back).await.unwrap();
    assert_ne!(place_of(&b.admit(0, ticket).await.0).await, at("hub", THERE));
}

#[tokio::test(start_paused = true)]
async fn a_change_made_after_the_ticket_expired_survives_the_taking_back() {
    let (a, _b, storage) = network().await;
    let (player, client) = a.host(0, 1.0).await;
    let trip = player.teleport(to_b().with_deadline(Duration::from_secs(1)));
    referral(&client).await;
    a.cable.set(Fault::FailReads);
    pass(2.0).await;
    let mut edited = storage.load(player.uuid()).await.unwrap().unwrap().document;
    edited.set_at("Components.Gems.count", 50).unwrap();
    storage.save(player.uuid(), edited).await.unwrap();
    a.cable.set(Fault::None);

    assert!(failure(trip).await.contains("did not arrive in time"));
    assert_eq!(gems_of(&join(&a.universe, 0).await.0).await, Some(50));
}

#[tokio::test(start_paused = true)]
async fn a_server_that_stops_leaves_no_hand_over_open() {
    let (a, b, _) = network().await;
    let (player, client) = a.host(0, 1.0).await;
    let trip = player.teleport(to_b());
    let (_, ticket) = referral(&client).await;
    a.universe.shutdown().await.unwrap();

    assert!(matches!(trip.outcome(), Some(TeleportOutcome::Failed(_))));
    assert_ne!(place_of(&b.admit(0, ticket).await.0).await, at("hub", THERE));
}

#[tokio::test(start_paused = true)]
async fn an_operator_sends_a_player_to_another_server_once() {
    let (a, b, storage) = network().await;
    let (_, client) = a.host(0, 1.0).await;
    submit(&storage, Change::Teleport(to_b())).await;
    let (arrived, _) = b.receive(0, &client).await;
    assert_eq!((place_of(&arrived).await, outcome(&storage).await.status), (at("hub", THERE), Status::Changed));

    arrived.receive(Movement::to([3.0, 70.0, 0.0]));
    assert_eq!(place_of(&join(&b.universe, 0).await.0).await, in_hub(3.0));
}

#[tokio::test(start_paused = true)]
async fn an_operator_is_told_of_a_server_that_is_not_running() {
    let (a, _b, storage) = network().await;
    let (player, _) = a.host(0, 1.0).await;
    submit(&storage, Change::Teleport(to_b().on_server("c"))).await;
    pass(1.0).await;
    assert_eq!((place_of(&player).await, outcome(&storage).await.status), (in_hub(1.0), Status::Refused));
}

#[tokio::test(start_paused = true)]
async fn a_gift_behind_a_hand_over_that_fails_twice_is_given_once() {
    let (a, _b, storage) = network().await;
    storage.save(sample::uuid(0), sample::player(0)).await.unwrap();
    let (player, client) = a.host(0, 1.0).await;
    player.teleport(to_b());
    referral(&client).await;
    let gift = Change::Give(player::Gift { item: player::ItemKind::unseen("Gem"), count: 1 });
    for (id, change) in [("1", Change::Teleport(to_b())), ("2", gift)] {
        storage
            .submit(player.uuid(), &storage::InboxEntry::new(id, ChangeRequest::from(change).encode()))
            .await
            .unwrap();
    }
    pass(30.0).await;

    let stored = storage.load(player.uuid()).await.unwrap().unwrap().document;
    assert_eq!(player::Inventory::of(&stored).totals()["Gem"], 1);
}

#[tokio::test(start_paused = true)]
async fn a_target_that_stops_during_the_arrival_leaves_the_ticket_unused() {
    let (a, b, _) = network().await;
    let (player, client) = a.host(0, 1.0).await;
    let trip = player.teleport(to_b());
    let login = Login::new(player.uuid(), "Ada").with_ticket(referral(&client).await.1);
    let mut joining = std::pin::pin!(b.universe.join(login, MockClient::new()));
    // The player has been read, and the join goes on only once the worlds have stopped.
    assert!(futures_util::poll!(&mut joining).is_pending());
    pass(0.1).await;
    let (_, joined) = tokio::join!(biased; b.universe.shutdown(), joining);

    assert!(joined.is_err() && failure(trip).await.contains("did not arrive in time"));
    assert_eq!(place_of(&player).await, in_hub(1.0));
}

/// Holds up whoever next reads a player: it says so, and then waits for the word or for half a second.
#[derive(Clone, serde::Serialize)]
struct Obstacle {}

static OBSTACLE: Mutex<Option<(mpsc::Sender<()>, mpsc::Receiver<()>)>> = Mutex::new(None);

impl<'de> serde::Deserialize<'de> for Obstacle {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let armed = OBSTACLE.lock().take();
        if let Some((reached, go_on)) = armed {
            reached.send(()).unwrap();
            _ = go_on.recv_timeout(Duration::from_millis(500));
        }
        serde::de::IgnoredAny::deserialize(deserializer).map(|_| Self {})
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn worlds_do_not_stop_while_an_arriving_player_is_being_placed() {
    let storage = Storage::in_memory();
    let open = async |name| {
        let builder = server().storage(storage.clone()).server_name(name).component::<Obstacle>("Obstacle");
        let universe = builder.open().await.unwrap();
        universe.advertise(name, 5520).await.unwrap();
        universe
    };
    let (a, b) = (open("a").await, open("b").await);
    let (player, client) = join(&a, 0).await;
    player.execute(|store, entity| store.put_component(entity, Obstacle {})).await.unwrap().unwrap();
    player.teleport(to_b());
    let login = Login::new(player.uuid(), "Ada").with_ticket(referral(&client).await.1);

    let ((reached, is_reached), (go_on, word)) = (mpsc::channel(), mpsc::channel());
    *OBSTACLE.lock() = Some((reached, word));
    let (stopping, runtime) = (b.clone(), tokio::runtime::Handle::current());
    let stopper = std::thread::spawn(move || {
        is_reached.recv().unwrap();
        // The first poll of a shutdown stops the worlds, unless it has to wait.
        runtime.block_on(async { tokio::join!(biased; stopping.shutdown(), async { _ = go_on.send(()) }).0 })
    });
    _ = b.join(login, MockClient::new()).await;
    stopper.join().unwrap().unwrap();

    // Either the ticket is unused, or they are where it leads. Placed among no worlds, they would be neither.
    let holder = stored(&a, 0).await;
    assert!(holder.server() == Some("a") || place(&holder) == at("hub", THERE), "{:?}", holder.world());
}

#[tokio::test(start_paused = true)]
async fn a_match_kit_does_not_follow_a_player_to_another_server() {
    let (a, b, _) = network().await;
    a.universe.add_world(arena()).unwrap();
    let (player, client) = a.host(0, 1.0).await;
    enter_the_match(&player).await;
    pass(2.0).await;
    player.teleport(to_b());
    assert_eq!(gems_of(&b.receive(0, &client).await.0).await, Some(5));
}

/// A third server, with an arena that saves nobody. Whoever leaves it gets 100 gems.
fn with_a_leave_hook(storage: Storage) -> UniverseBuilder {
    let builder = server().world(arena()).storage(storage).server_name("c");
    builder.on_leave(|event| event.holder.ensure_and_get_component::<Gems>().count += 100)
}

#[tokio::test(start_paused = true)]
async fn what_a_leave_hook_gives_is_stored_once_however_many_hand_overs_fail() {
    let (_a, _b, storage) = network().await;
    let universe = with_a_leave_hook(storage).open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    enter_the_match(&player).await;
    for _ in 0..3 {
        failure(player.teleport(to_b())).await;
        pass(2.0).await;
        assert_eq!(gems(&stored(&universe, 0).await), Some(5));
    }
    universe.leave(&player).await.unwrap();
    assert_eq!(gems(&stored(&universe, 0).await), Some(105));
}

#[tokio::test(start_paused = true)]
async fn a_leave_hook_gets_the_state_from_before_an_unsaved_world_though_no_commit_has_it_yet() {
    let database = Arc::new(MemoryBackend::new());
    let target = server().storage(Storage::new(database.clone(), Options::default())).server_name("b");
    let target = target.open().await.unwrap();
    target.advertise("b", 5520).await.unwrap();
    let cable = Tap::on(database);
    let builder = with_a_leave_hook(Storage::new(cable.clone(), Options::default()));
    let universe = builder.own_loop().open().await.unwrap();
    let (player, client) = testing::join(&universe, sample::uuid(0), "Ada").await.unwrap();
    let tick = async |times| {
        for _ in 0..times {
            universe.tick(universe.now());
            pass(0.001).await;
        }
    };
    tick(10).await;

    // The search for the server hangs, so an autosave is under way when play stops.
    cable.set(Fault::Freeze);
    player.execute(|store, entity| store.put_component(entity, Gems { count: 5 }));
    player.teleport(Teleport::to_spawn().in_world("arena"));
    let _trip = player.teleport(to_b());
    tick(3).await;
    pass(1.1).await;
    cable.set(Fault::None);
    pass(0.01).await;
    tick(20).await;
    referral(&client).await;
    assert_eq!(gems(&stored(&universe, 0).await), Some(105));
}
