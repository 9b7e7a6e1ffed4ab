//! Drains, messages, and players whose place is on another server.

use std::time::Duration;

use tempfile::TempDir;
use wayhold::change::{Change, NEEDS_OFFLINE, Outcome, Status};
use wayhold::folder::ServerFolder;
use wayhold::servers::ServerInfo;
use wayhold::storage::{Run, RunOptions};
use wayhold::testing::join;
use wayhold::warps::Warps;
use wayhold::{Destination, Message, ServerEvent, Storage, StorageError, Teleport, Universe};
use wayhold_operator::{Delivery, Operator, Target, TeleportRequest};
use wayhold_testbed::sample;

use crate::harness::*;

/// An operator whose folder has the sample worlds, on a storage with one player.
async fn network() -> (TempDir, Operator) {
    let folder = sample::server(0);
    let storage = Storage::in_memory();
    storage.save(sample::uuid(0), sample::player(0)).await.unwrap();
    let operator = Operator::new(ServerFolder::open(folder.path()).unwrap(), storage, None);
    (folder, operator)
}

async fn start(operator: &Operator, name: &str) -> Universe {
    let builder = Universe::builder().storage(operator.storage().clone()).server_name(name);
    let universe = builder.open().await.unwrap();
    universe.advertise(name, 5520).await.unwrap();
    universe
}

async fn start_stock(operator: &Operator, name: &str) -> Run {
    let info = ServerInfo::of_stock_server(false).with_worlds("isles", vec!["isles".into(), "Mine".into()]);
    operator.storage().start_run(RunOptions::new(name).info(info.encode())).await.unwrap()
}

async fn refusal_at(universe: &Universe) -> Option<StorageError> {
    join(universe, sample::uuid(7), "Newcomer").await.err()
}

#[tokio::test]
async fn a_drained_server_keeps_newcomers_out_until_that_is_lifted_or_it_restarts() {
    let (_folder, operator) = network().await;
    let (a, b) = (start(&operator, "a").await, start(&operator, "b").await);
    let how = Delivery::default();
    let dry_run = Delivery { dry_run: true, ..Delivery::default() };

    operator.changes().drain("A", "b", &dry_run, || ()).await.unwrap();
    assert!(!operator.servers().list().await.unwrap()[0].drained);
    operator.changes().drain("A", "b", &how, || ()).await.unwrap();
    assert!(operator.servers().list().await.unwrap()[0].drained);
    assert!(matches!(refusal_at(&a).await, Some(StorageError::Drained { .. })));

    let traveller = online(&b, 0).await;
    let trip = traveller.teleport(Teleport::to_spawn().on_server("a")).await;
    assert!(trip.error().unwrap().to_string().ends_with("takes no players for now"));
    let error = operator.changes().drain("b", "a", &how, || ()).await.unwrap_err();
    assert_eq!(error.to_string(), "a is drained, and takes no players until that is lifted");

    assert!(operator.servers().set_drained("a", false, &how).await.unwrap().was_drained);
    assert!(refusal_at(&a).await.is_none());
    operator.servers().set_drained("a", true, &how).await.unwrap();
    a.shutdown().await.unwrap();
    assert!(refusal_at(&start(&operator, "a").await).await.is_none());
}

#[tokio::test]
async fn a_message_and_a_kick_reach_only_a_player_who_is_online() {
    let (_folder, operator) = network().await;
    let (player, how) = (sample::uuid(0), Delivery::default());
    let report = operator.messages().tell(player, "Hello", &how).await.unwrap();
    assert_eq!((report.outcome.status, &*report.outcome.message), (Status::Refused, "they are not online"));

    let universe = start(&operator, "a").await;
    let (_, client) = join(&universe, player, "Ada").await.unwrap();
    let dry_run = Delivery { dry_run: true, ..Delivery::default() };
    assert_eq!(operator.messages().kick(player, None, &dry_run).await.unwrap().outcome.status, Status::Changed);
    assert!(operator.messages().tell(player, " ", &how).await.is_err());
    operator.messages().tell(player, "Hello {x}", &how).await.unwrap();
    assert_eq!(client.messages().last().unwrap().to_string(), "Hello {x}");

    assert_eq!(operator.messages().kick(player, Some("Bye"), &how).await.unwrap().outcome.status, Status::Changed);
    while !client.events().contains(&ServerEvent::Disconnect(Message::raw("Bye"))) {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

#[tokio::test]
async fn only_a_change_that_needs_the_player_offline_kicks_them() {
    let (_folder, operator) = network().await;
    let storage = operator.storage();
    let player = sample::uuid(0);
    let run = start_stock(&operator, "stock").await;
    let session = run.join(player, None).await.unwrap().session;
    let next_entry = async |position: usize| loop {
        match storage.inbox(player).await.unwrap().into_iter().nth(position) {
            Some((entry, _)) => return entry,
            None => tokio::time::sleep(Duration::from_millis(5)).await,
        }
    };
    let postpone = async |position, note: &str| {
        let note = Outcome::new(Status::Waiting, note).encode();
        let save = wayhold::storage::Save::nothing().postpones(&next_entry(position).await, note);
        session.save(save).await.unwrap();
    };
    let kick = Delivery { kick: Some("Repairs".into()), ..Delivery::default() };

    let (gift, ()) = tokio::join!(send(&operator, 0, gems(100_000), kick.clone()), postpone(0, "there is no room"));
    assert_eq!((gift.outcome.status, storage.inbox(player).await.unwrap().len()), (Status::Waiting, 1));

    let server = async {
        postpone(1, &format!("it is a raw edit, so {NEEDS_OFFLINE}")).await;
        assert_eq!(next_entry(2).await.reason, "kick");
        session.leave(sample::player(0)).await.unwrap();
    };
    let edit = Change::Set { path: "Mod.Level".into(), value: 3.into() };
    let (edited, ()) = tokio::join!(send(&operator, 0, edit, kick), server);
    assert_eq!(edited.outcome.status, Status::Changed);
    assert_eq!(edited.outcome.warnings.last().unwrap(), "they were disconnected for this");
}

#[tokio::test]
async fn names_of_worlds_and_warps_mean_those_of_the_server_that_the_player_is_on() {
    let (_folder, operator) = network().await;
    let (player, how) = (sample::uuid(0), Delivery::default());
    let _run = start_stock(&operator, "Stock").await;
    let warps = Warps::of_stock_server(operator.storage().clone());
    warps.report(Ok(
        b"\xef\xbb\xbf{\"warps\": [{\"Id\": \"Pit\", \"World\": \"mine\", \"X\": 1, \"Y\": 9, \"Z\": 1}]}\r\n",
    ));
    warps.publish("Stock").await.unwrap();
    let to_spawn = |world: &str| TeleportRequest {
        aim: Default::default(),
        world: Some(world.to_owned()),
        ..Target::Destination(Destination::Spawn(None)).into()
    };
    let to_warp = TeleportRequest::from(Target::Warp("pit".into()));
    let teleport = async |request| operator.changes().teleport(player, &request, &how).await;
    assert_eq!(teleport(to_spawn("mine")).await.unwrap().outcome.status, Status::Refused);
    assert!(teleport(to_warp.clone()).await.is_err());

    let belongs = Change::Set { path: "Wayhold_Servers.Current".into(), value: "stock".into() };
    operator.changes().submit(player, belongs, &how).await.unwrap();
    let refusal = teleport(to_spawn("hub")).await.unwrap().outcome.message;
    assert_eq!(refusal, "world not found: hub (the worlds are isles, Mine)");
    assert_eq!(teleport(to_warp).await.unwrap().outcome.status, Status::Changed);
    assert_eq!(operator.players().show(player, None).await.unwrap().entry.world.as_deref(), Some("Mine"));
}

#[tokio::test]
async fn a_folders_warp_leads_to_its_own_server_and_the_preview_knows_whether_that_takes_the_player() {
    let (_folder, operator) = network().await;
    let operator = operator.on_server("lobby");
    let arena = start(&operator, "arena").await;
    let player = online(&arena, 0).await;
    arena.save(&player).await.unwrap();
    let dry_run = Delivery { dry_run: true, ..Delivery::default() };
    let to_market = TeleportRequest::from(Target::Warp("market".into()));
    let preview = async || operator.changes().teleport(sample::uuid(0), &to_market, &dry_run).await.unwrap().outcome;
    assert!(operator.places().warps_of("arena").await.unwrap().is_empty());

    let while_stopped = preview().await;
    assert!(while_stopped.status == Status::Refused && while_stopped.message.contains("lobby"), "{while_stopped:?}");
    let lobby = ServerInfo::of_stock_server(false).with_address(("lobby".to_owned(), 5520));
    let _run = operator.storage().start_run(RunOptions::new("lobby").info(lobby.encode())).await.unwrap();
    let message = preview().await.message;
    assert!(message.ends_with("to hub (20.5, 70.0, -8.5), went from the server arena to lobby"), "{message}");
}

#[test]
fn what_a_server_says_of_its_build_is_optional_for_writers_and_readers() {
    let released = br#"{"version":1,"address":null,"worlds":null,"stock":true,"uses_these_files":false}"#;
    let mut info = ServerInfo::decode(released);
    assert_eq!(info.encode(), released);
    info.build = Some("0.7.2".into());
    info.abilities_off.insert("give".into(), "no such method".into());
    assert!(info.encode().starts_with(br#"{"version":1,"#));
    assert_eq!(ServerInfo::decode(&info.encode()), info);
}
