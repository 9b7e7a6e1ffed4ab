//! From login to goodbye.

use wayhold::{ServerEvent, Teleport, TeleportOutcome, Universe};
use wayhold_needs::needs;
use wayhold_server::quic::protocol::packets::{ClientMovement, Direction, Position, RelativePosition};
use wayhold_server::quic::{Acknowledge, Client, ClientPlace, Connector, Dialect, Hello, ListenOptions, Listener};
use wayhold_testbed::{copy_of_game_files, sample};

use super::{ANY_PORT, Server, hello, soon, teleport, until};

/// Entity ids are new at each login.
fn spot(place: ClientPlace) -> ClientPlace {
    ClientPlace { entity_id: 0, ..place }
}

/// Teleports within and between worlds, goes back, walks, leaves, and returns after a restart.
async fn make_a_round_trip(mut server: Server, hello: Hello, other_world: &str) -> Server {
    let stored = server.universe.player_storage().load(hello.uuid).await.unwrap();
    let uuid_of = |world: &str| server.universe.world(world).unwrap().config().uuid;
    let (home, away) = (uuid_of(stored.world().unwrap()), uuid_of(other_world));

    let client = soon(Client::connect(server.address(), hello.clone())).await.unwrap();
    let start = client.place().unwrap();
    assert_eq!((start.world, Some(start.position.into())), (home, stored.position()));

    let near = Position::new(10.5, 80.0, -5.25 - f64::from(hello.dialect.build()));
    assert_eq!(teleport(&client, &format!("/tp {} {} {}", near.x, near.y, near.z)).await, near);
    client.chat(format!("/tp world {other_world}")).unwrap();
    assert_eq!(soon(client.entered()).await.unwrap().world, away);
    client.chat("/tp back").unwrap();
    let back = soon(client.entered()).await.unwrap();
    assert_eq!((back.world, back.position), (home, near));
    assert_ne!(back.entity_id, start.entity_id);

    let look_orientation = Some(Direction { yaw: 1.25, pitch: -0.5, roll: 0.0 });
    let absolute_position = Some(Position { x: 12.125, ..near });
    client.walk(|_| ClientMovement { absolute_position, look_orientation, ..ClientMovement::default() }).unwrap();
    let left_at = client.place().unwrap();
    client.leave().await;

    server = Server::on(server.stop().await, ListenOptions::default()).await;
    let client = soon(Client::connect(server.address(), hello)).await.unwrap();
    assert_eq!(spot(client.place().unwrap()), spot(left_at));
    server
}

#[tokio::test]
async fn in_each_dialect_a_player_travels_leaves_and_returns_to_the_same_spot() {
    let mut server = Server::start().await;
    for (index, dialect) in (0..).zip(Dialect::ALL) {
        let stored = server.universe.player_storage().load(sample::uuid(index)).await.unwrap();
        let other_world = if stored.world() == Some("hub") { "mines" } else { "hub" };
        server = make_a_round_trip(server, hello(index, dialect), other_world).await;
    }
}

#[needs(game_files)]
#[tokio::test]
async fn in_each_dialect_a_real_player_travels_leaves_and_returns_to_the_same_spot() {
    let mut server = Server::on(copy_of_game_files("universe"), ListenOptions::default()).await;
    let mut players = server.universe.player_storage().players().await.unwrap().into_iter();
    for dialect in Dialect::ALL {
        let uuid = loop {
            let uuid = players.next().unwrap();
            if server.universe.player_storage().load(uuid).await.unwrap().world() == Some("default") {
                break uuid;
            }
        };
        server = make_a_round_trip(server, Hello::new(dialect, uuid, "Traveller"), "hub").await;
    }
}

#[tokio::test]
async fn six_hundred_overlapping_teleports_all_arrive() {
    let server = Server::start().await;
    let connector = Connector::towards(server.address()).unwrap().acknowledging(Acknowledge::ByHand);
    for (index, dialect) in (0..).zip(Dialect::ALL) {
        let client = soon(connector.connect(server.address(), hello(index, dialect))).await.unwrap();
        let (player, mut trips, mut unanswered) = (server.player(index), Vec::new(), None);
        for step in 0..600_u16 {
            trips.push(player.teleport(Teleport::to([f64::from(step), 80.0, 0.0])));
            let next = soon(client.teleported()).await.unwrap();
            assert_eq!(next.teleport_id, step as i8);
            if let Some(earlier) = unanswered.replace(next) {
                client.acknowledge(&earlier).unwrap();
            }
        }
        client.acknowledge(&unanswered.unwrap()).unwrap();
        for trip in trips {
            assert!(matches!(soon(trip.into_future()).await, TeleportOutcome::Arrived(_)));
        }
        server.until_at(index, [599.0, 80.0, 0.0]).await;
    }
}

#[tokio::test]
async fn six_hundred_teleport_commands_sent_at_once_all_arrive() {
    let server = Server::start().await;
    let client = server.join(0, Dialect::B51).await;
    (1..=600).for_each(|step| client.chat(format!("/tp {step} 80 0")).unwrap());
    for step in 1..=600 {
        let arrived = soon(client.teleported()).await.unwrap().model_transform.unwrap().position.unwrap();
        assert_eq!(arrived.x, f64::from(step));
    }
    server.until_at(0, [600.0, 80.0, 0.0]).await;
}

#[tokio::test]
async fn a_relative_step_counts_in_ten_thousandths_of_a_block() {
    let server = Server::start().await;
    let client = server.join(0, Dialect::B101).await;
    teleport(&client, "/tp 10 80 10").await;
    let relative_position = Some(RelativePosition { x: 5000, y: 0, z: -20_000 });
    client.send(ClientMovement { relative_position, ..ClientMovement::default() }).unwrap();
    server.until_at(0, [10.5, 80.0, 8.0]).await;
}

#[tokio::test]
async fn a_second_login_leaves_one_player_where_the_first_stood() {
    let server = Server::start().await;
    let mut first = server.join(0, Dialect::LAUNCH).await;
    for dialect in Dialect::ALL {
        let position = teleport(&first, "/tp ~3 ~ ~").await;
        let second = server.join(0, dialect).await;
        assert!(soon(first.disconnected()).await.reason.contains("logged in from another place"));
        assert_eq!(second.place().unwrap().position, position);
        assert_eq!(server.universe.players().len(), 1);
        first = second;
    }
}

#[tokio::test]
async fn a_client_that_vanishes_without_a_goodbye_is_let_go() {
    let server = Server::start().await;
    let client = server.join(0, Dialect::B51).await;
    let position = teleport(&client, "/tp 7 80 7").await;
    drop(client);
    until(async || server.universe.players().is_empty()).await;
    server.until_stored_at(0, position).await;
}

#[tokio::test]
async fn a_shutdown_gives_everyone_its_reason() {
    let server = Server::start().await;
    let mut clients = Vec::new();
    for (index, dialect) in (0..).zip(Dialect::ALL) {
        clients.push(server.join(index, dialect).await);
    }
    server.stop().await;
    for client in clients {
        let ended = soon(client.disconnected()).await;
        assert_eq!((ended.reason.as_str(), ended.code), ("Back soon", Some(0)));
    }
}

#[tokio::test]
async fn a_referral_that_cannot_be_followed_leaves_the_client_playing() {
    let (server, mut closed) = (Server::start().await, ListenOptions::default());
    closed.max_connections = 0;
    let full = Server::with(closed).await;
    let client = server.join(0, Dialect::B51).await;
    server.player(0).send(ServerEvent::Referral { host: "a".repeat(300), port: 1, ticket: Vec::new() });
    assert!(soon(client.message()).await.unwrap().starts_with("You cannot be sent to that server"));

    let referral = ServerEvent::Referral { host: "127.0.0.1".into(), port: full.address().port(), ticket: vec![1] };
    server.player(0).send(referral);
    let error = soon(client.follow(soon(client.referred()).await.unwrap())).await.unwrap_err();
    assert!(error.to_string().contains("The server is full"), "{error}");
    assert_eq!(teleport(&client, "/tp 1 80 1").await, Position::new(1.0, 80.0, 1.0));
}

#[tokio::test]
async fn a_referral_carries_its_ticket_so_the_player_first_appears_at_the_destination() {
    let storage = wayhold::storage::Storage::in_memory();
    let mut servers = Vec::new();
    for name in ["lobby", "mines"] {
        let universe = Universe::builder().storage(storage.clone()).server_name(name).open().await.unwrap();
        let listener = Listener::bind(ANY_PORT, ListenOptions::default()).unwrap().serve(&universe).unwrap();
        universe.advertise("127.0.0.1", listener.local_addr().port()).await.unwrap();
        servers.push((universe, listener));
    }
    let (lobby, door) = &servers[0];
    for (index, dialect) in (0..).zip(Dialect::ALL) {
        let client = soon(Client::connect(door.local_addr(), hello(index, dialect))).await.unwrap();
        let trip =
            lobby.player(sample::uuid(index)).unwrap().teleport(Teleport::to([4.0, 70.0, 9.0]).on_server("mines"));
        let arrived = soon(client.follow(soon(client.referred()).await.unwrap())).await.unwrap();
        assert_eq!(arrived.place().unwrap().position, Position::new(4.0, 70.0, 9.0));
        assert!(!matches!(soon(trip.into_future()).await, TeleportOutcome::Failed(_)));
        until(async || lobby.players().is_empty()).await;
    }
}
