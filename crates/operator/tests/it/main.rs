//! An operator's changes reach a player exactly once, whether a server has them or not.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use tempfile::TempDir;
use wayhold::change::{Change, Status};
use wayhold::player::{Gift, Inventory, ItemKind, Part};
use wayhold::storage::{Options, StorageError};
use wayhold::testing::join;
use wayhold::{PlayerRef, Teleport, Universe};
use wayhold_operator::{Access, Delivery, Operator, OperatorError, Report, When, WhenError};
use wayhold_testbed::sample;

async fn operator(server: &TempDir) -> Operator {
    Operator::open(server.path(), None, Access::Write).await.unwrap()
}

async fn host(server: &TempDir) -> Universe {
    Universe::builder().folder(server.path()).open().await.unwrap()
}

async fn online(universe: &Universe, index: u64) -> PlayerRef {
    join(universe, sample::uuid(index), &sample::name(index)).await.unwrap().0
}

fn gems(count: u32) -> Change {
    Change::Give(Gift { item: ItemKind::unseen("Gem"), count })
}

/// On a task of its own, as an HTTP handler would be.
async fn send(operator: &Operator, index: u64, change: Change, delivery: Delivery) -> Report {
    let operator = operator.clone();
    tokio::spawn(async move { operator.submit(sample::uuid(index), change, &delivery).await }).await.unwrap().unwrap()
}

async fn gems_of(operator: &Operator, index: u64) -> i64 {
    let state = operator.state(sample::uuid(index), None).await.unwrap();
    Inventory::of(&state.document).totals().get("Gem").copied().unwrap_or(0)
}

fn keyed(id: &str) -> Delivery {
    Delivery { id: Some(id.to_owned()), ..Delivery::default() }
}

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
        operator.restore(player.uuid(), first.revision.unwrap().into(), Part::Everything, &Delivery::default()).await;
    assert_eq!(restored.unwrap().outcome.message, "lost 95 Gem");
    assert_eq!(send(&operator, 1, Change::Remove, Delivery::default()).await.outcome.status, Status::Removed);
    let erased = operator.erase(player.uuid(), &Delivery::default()).await;
    assert!(matches!(erased, Err(OperatorError::Storage(StorageError::Owned { .. }))));

    player.teleport(Teleport::to([1.0, 70.0, 1.0])).await;
    universe.shutdown().await.unwrap();
    assert_eq!((gems_of(&operator, 0).await, operator.list().await.unwrap().len()), (5, 1));
}

#[tokio::test]
async fn an_edit_based_on_a_revision_that_the_player_has_saved_over_is_a_conflict() {
    let server = sample::server(1);
    let (operator, universe) = (operator(&server).await, host(&server).await);
    let player = online(&universe, 0).await;
    universe.save(&player).await.unwrap();
    let seen =
        Delivery { based_on: Some(operator.state(player.uuid(), None).await.unwrap().revision), ..Delivery::default() };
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

    let report = send(&operator, 0, gems(3), Delivery { patience: Duration::from_millis(50), ..keyed("late") }).await;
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

    let reports = operator.restore_all(before_the_harm, Part::Everything, &Delivery::default(), || ()).await.unwrap();
    let untouched: Vec<_> =
        reports.iter().filter(|it| it.outcome.status != Status::Changed).map(|it| it.uuid).collect();
    assert_eq!(untouched, [sample::uuid(100)]);
    universe.shutdown().await.unwrap();
    for index in 0..100 {
        assert_eq!(gems_of(&operator, index).await, 1);
    }
}

#[tokio::test]
async fn a_new_name_finds_the_player_and_a_newcomer_with_the_old_one_is_never_taken_for_them() {
    let server = sample::server(1);
    let (operator, universe) = (operator(&server).await, host(&server).await);
    let visit = async |index, name| {
        let (player, _client) = join(&universe, sample::uuid(index), name).await.unwrap();
        universe.leave(&player).await.unwrap();
    };
    send(&operator, 0, gems(5), Delivery::default()).await;
    visit(1, "Player0").await;
    assert!(matches!(operator.resolve("player0").await, Err(OperatorError::AmbiguousPlayer { .. })));
    visit(0, "Renamed").await;
    assert_eq!(operator.resolve("renamed").await.unwrap(), sample::uuid(0));
    assert_eq!(operator.resolve("player0").await.unwrap(), sample::uuid(1));
    assert_eq!((gems_of(&operator, 0).await, gems_of(&operator, 1).await), (5, 0));
}

#[tokio::test]
async fn pages_of_a_search_hold_every_match_once() {
    let server = sample::server(25);
    let (operator, mut after, mut names) = (operator(&server).await, None, Vec::new());
    loop {
        let page = operator.page(after, 4, "YER1").await.unwrap();
        names.extend(page.players.into_iter().filter_map(|entry| entry.name));
        let Some(next) = page.next else { break };
        after = Some(next);
    }
    names.sort();
    assert_eq!(names, [1].into_iter().chain(10..20).map(sample::name).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_timeline_shows_a_loss_and_ends_at_the_newest_state() {
    let server = sample::server(1);
    let operator = operator(&server).await;
    send(&operator, 0, gems(64), Delivery::default()).await;
    operator.restore(sample::uuid(0), 1.into(), Part::Inventory, &Delivery::default()).await.unwrap();
    let moments = operator.timeline(sample::uuid(0), 10).await.unwrap();
    assert_eq!(moments.iter().map(|it| (it.gained, it.lost)).collect::<Vec<_>>(), [(0, 0), (64, 0), (0, 64)]);
    let thinned = operator.timeline(sample::uuid(0), 2).await.unwrap();
    assert_eq!(thinned.iter().map(|it| it.entry.revision).collect::<Vec<_>>(), [1, 3]);
}

#[tokio::test]
async fn a_watch_that_sees_two_saves_at_once_records_both_in_order() {
    let server = sample::server(1);
    let (operator, player) = (operator(&server).await, sample::uuid(0));
    let mut watch = operator.watch().unwrap();
    watch.next(|| ()).await.unwrap();
    let file = server.path().join(format!("universe/players/{player}.json"));
    for index in [1, 2] {
        tokio::time::sleep(Duration::from_millis(20)).await;
        std::fs::rename(&file, file.with_added_extension("bak")).unwrap();
        std::fs::write(&file, sample::player(index).to_json()).unwrap();
    }
    while watch.next(|| ()).await.unwrap().is_empty() {}

    let names = operator.blame(player, "Nameplate.Text").await.unwrap().into_iter().map(|change| change.after);
    assert_eq!(names.collect::<Vec<_>>(), [2, 1, 0].map(|index| Some(sample::name(index).into())));
}

#[tokio::test]
async fn the_start_of_a_uuid_names_a_player_unless_it_is_too_short() {
    let server = sample::server(2);
    let (operator, uuid) = (operator(&server).await, sample::uuid(1).to_string().to_uppercase());
    assert_eq!(operator.resolve(&uuid[..8]).await.unwrap(), sample::uuid(1));
    assert!(matches!(operator.resolve(&uuid[..7]).await, Err(OperatorError::UnknownPlayer { .. })));
}

#[test]
fn times_are_read_as_people_write_them() {
    let now: ZonedDateTime = "2026-03-02T09:00+01:00[+01:00]".parse().unwrap();
    let meant: Timestamp = "2026-03-01T13:30Z".parse().unwrap();
    for text in [
        "2026-03-01 14:30",
        "2026-03-01T14:30:00",
        "2026-03-01T13:30:00.000Z",
        "2026-03-01T08:30:00-05:00",
        "2026-03-01 15:30 +0200",
        "2026-03-01 13:30 UTC",
        "2026-03-01_14-30-00",
        "2026/3/1 14:30",
        "01.03.2026 14:30",
        "1 March 2026, 2:30 PM",
        "Mar 1, 2026 at 2:30pm",
        "Yesterday 14:30",
        "14:30",
        "18h30m ago",
        "18 hours 30 minutes ago",
        "1110 min ago",
    ] {
        let Ok(When::Time(time)) = When::parse_at(text, &now) else { panic!("{text}") };
        assert!((meant..meant + SignedDuration::from_secs(1)).contains(&time), "{text}: {time}");
    }
    assert_eq!(When::parse_at("12", &now), Ok(12.into()));
    assert_eq!(When::parse_at("28/02/2026", &now), When::parse_at("02/28/2026", &now));
    assert!(matches!(When::parse_at("01/02/2026 10:00", &now), Err(WhenError::Ambiguous(..))));
    for text in ["", "ago", "01/02/03", "2026-02-30", "25:00", "99999 years ago", "é_t é"] {
        assert!(matches!(When::parse_at(text, &now), Err(WhenError::Unknown(_))), "{text}");
    }
}

#[tokio::test]
async fn a_check_names_a_world_or_the_warps_that_cannot_be_read() {
    for file in ["universe/worlds/hub/config.json", "universe/warps.json"] {
        let server = sample::server(1);
        std::fs::write(server.path().join(file), "{\"UUID\": ").unwrap();
        let problems = operator(&server).await.check(|| ()).await.unwrap().problems;
        let name = file.rsplit('/').next().unwrap();
        assert!(matches!(&problems[..], [only] if only.problem.contains(name)), "{problems:?}");
    }
}
