//! A change reaches a player exactly once, whether a server has them or not.

use std::time::Duration;

use jiff::Timestamp;
use wayhold::Teleport;
use wayhold::change::{Change, Status};
use wayhold::player::Part;
use wayhold::storage::{Options, StorageError};
use wayhold_operator::{Delivery, OperatorError, Target};
use wayhold_testbed::sample;

use crate::harness::{agreed, gems, gems_of, host, keyed, online, operator, send};

#[tokio::test]
async fn a_gift_to_an_offline_player_is_there_once_after_they_have_played() {
    let server = sample::server(1);
    let operator = operator(&server).await;
    send(&operator, 0, gems(1), keyed("order")).await;
    let universe = host(&server).await;
    online(&universe, 0).await;
    assert!(send(&operator, 0, gems(1), keyed("order")).await.repeated);
    universe.shutdown().await.unwrap();
    assert_eq!(gems_of(&operator, 0).await, 1);
}

#[tokio::test]
async fn changes_to_an_online_player_go_through_their_server_and_outlast_its_next_save() {
    let server = sample::server(2);
    let (operator, universe) = (operator(&server).await, host(&server).await);
    let (player, _removed) = (online(&universe, 0).await, online(&universe, 1).await);

    let first = send(&operator, 0, gems(5), Delivery::default()).await;
    assert!(first.server.is_some());
    send(&operator, 0, gems(95), Delivery::default()).await;
    let restored =
        operator.changes().restore(player.uuid(), first.revision.unwrap().into(), Part::Everything, &agreed()).await;
    assert_eq!(restored.unwrap().outcome.message, "lost 95 Gem");
    assert_eq!(send(&operator, 1, Change::Remove, Delivery::default()).await.outcome.status, Status::Removed);
    let erased = operator.identities().erase(player.uuid(), &Delivery::default()).await;
    assert!(matches!(erased, Err(OperatorError::Storage(StorageError::Owned { .. }))));

    player.teleport(Teleport::to([1.0, 70.0, 1.0])).await;
    universe.shutdown().await.unwrap();
    assert_eq!((gems_of(&operator, 0).await, operator.players().list().await.unwrap().len()), (5, 1));
}

#[tokio::test]
async fn an_edit_based_on_a_revision_that_the_player_has_saved_over_is_a_conflict() {
    let server = sample::server(1);
    let (operator, universe) = (operator(&server).await, host(&server).await);
    let player = online(&universe, 0).await;
    universe.save(&player).await.unwrap();
    let seen = Delivery {
        based_on: Some(operator.players().state(player.uuid(), None).await.unwrap().revision),
        ..Delivery::default()
    };
    player.teleport(Teleport::to([1.0, 70.0, 1.0])).await;
    universe.save(&player).await.unwrap();

    assert_eq!(send(&operator, 0, gems(1), seen).await.outcome.status, Status::Conflict);
    universe.shutdown().await.unwrap();
    assert_eq!(gems_of(&operator, 0).await, 0);
}

#[tokio::test]
async fn a_change_that_the_server_does_not_answer_is_queued_and_applied_once_later() {
    let server = sample::server(1);
    let operator = operator(&server).await;
    let storage = operator.folder().open_storage(Options::default()).await.unwrap();
    let run = storage.start_run("deaf").await.unwrap();
    let joined = run.join(sample::uuid(0), None).await.unwrap();

    let report = send(&operator, 0, gems(3), Delivery { timeout: Duration::from_millis(50), ..keyed("late") }).await;
    assert_eq!((report.outcome.status, report.id.as_deref()), (Status::Queued, Some("late")));
    joined.session.leave(joined.document).await.unwrap();
    assert_eq!(send(&operator, 0, gems(3), keyed("late")).await.outcome.status, Status::Changed);
    assert_eq!(gems_of(&operator, 0).await, 3);
}

#[tokio::test]
async fn a_hundred_players_some_online_are_rolled_back_to_their_last_state_by_a_time() {
    let server = sample::server(100);
    let (operator, universe) = (operator(&server).await, host(&server).await);
    let give_everybody = async |count| {
        let gifts = (0..100).map(|index| send(&operator, index, gems(count), Delivery::default()));
        futures_util::future::join_all(gifts).await;
    };
    for index in 0..20 {
        online(&universe, index).await;
    }
    give_everybody(1).await;
    let before_the_harm = Timestamp::now();
    tokio::time::sleep(Duration::from_millis(5)).await;
    give_everybody(50).await;
    universe.leave(&online(&universe, 100).await).await.unwrap();

    let reports = operator.changes().restore_all(before_the_harm, Part::Everything, &agreed(), || ()).await.unwrap();
    let untouched: Vec<_> =
        reports.iter().filter(|it| it.outcome.status != Status::Changed).map(|it| it.uuid).collect();
    assert_eq!(untouched, [sample::uuid(100)]);
    universe.shutdown().await.unwrap();
    for index in 0..100 {
        assert_eq!(gems_of(&operator, index).await, 1);
    }
}

#[tokio::test]
async fn an_operators_teleport_has_the_label_that_chat_gives_it() {
    let server = sample::server(2);
    let operator = operator(&server).await;
    let request = Target::Player(sample::name(1)).into();
    operator.changes().teleport(sample::uuid(0), &request, &Delivery::default()).await.unwrap();

    let state = operator.players().state(sample::uuid(0), None).await.unwrap();
    let label = state.value("Wayhold_TeleportHistory.Back.0.Message").unwrap();
    assert_eq!(label.as_str(), Some(&*format!("To {}", sample::name(1))));
}
