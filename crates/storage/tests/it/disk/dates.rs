//! When a file that another program wrote became the player's state.

use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use jiff::{SignedDuration, Timestamp};
use wayhold_storage::{Location, Options, Retention, Storage, Tier, WallClock};

use super::Server;
use crate::gems::*;

/// Records a save whose file is dated `hours` from now, and gives how many hours from now its revision is.
async fn recorded(server: &Server, storage: &Storage, count: i64, hours: i64) -> i64 {
    server.game_saves(P, count);
    let date = UNIX_EPOCH + Duration::from_secs((Timestamp::now().as_second() + hours * 3600) as u64);
    File::options().write(true).open(server.file(P, "")).unwrap().set_modified(date).unwrap();
    storage.take_in(P).await.unwrap().unwrap();
    let time = storage.load(P).await.unwrap().unwrap().time;
    (time.duration_since(Timestamp::now()).as_secs_f64() / 3600.0).round() as i64
}

#[tokio::test]
async fn a_file_keeps_its_date_only_between_the_last_state_and_now() {
    let server = Server::new();
    let storage = server.open().await;
    for (count, (dated, expected)) in (1..).zip([(-90, -90), (-50, -50), (-90, 0), (70, 0)]) {
        assert_eq!(recorded(&server, &storage, count, dated).await, expected);
    }
}

#[tokio::test]
async fn a_file_saved_under_a_clock_that_was_ahead_does_not_date_the_next() {
    let server = Server::new();
    let clock = WallClock::new(|| Timestamp::now() + SignedDuration::from_hours(9000));
    let location = Location::Disk(server.players());
    let ahead = Storage::open(&location, Options { clock, ..Options::default() }).await.unwrap();
    ahead.save(P, with_gems(1)).await.unwrap();

    let storage = server.open().await;
    assert_eq!(recorded(&server, &storage, 2, 0).await, 0);
    assert_eq!(past_gems(&storage, P).await, [1, 2]);
}

#[tokio::test]
async fn an_erased_player_whose_file_comes_back_is_dated_then_and_told_of() {
    let server = Server::new();
    let storage = server.open().await;
    storage.save(P, with_gems(1)).await.unwrap();
    storage.erase(P).await.unwrap();
    assert_eq!(storage.back_after_erasure(P).await.unwrap(), None);
    assert_eq!(recorded(&server, &storage, 1, -90).await, 0);
    assert!(storage.back_after_erasure(P).await.unwrap().is_some());
}

#[tokio::test]
async fn thinning_keeps_the_state_that_a_backup_displaced() {
    // A backup of a state that history never saw, one that was copied without its dates, and one after a deletion.
    for (count, dated, is_deleted_first) in [(9, -90, false), (9, 70, false), (2, 0, false), (9, 0, true)] {
        let server = Server::new();
        let storage = server.open().await;
        for (count, dated) in [(1, -80), (2, -3), (3, -2), (4, -1)] {
            recorded(&server, &storage, count, dated).await;
        }
        if is_deleted_first {
            std::fs::remove_file(server.file(P, "")).unwrap();
            std::fs::remove_file(server.file(P, ".bak")).unwrap();
            storage.take_in(P).await.unwrap().unwrap();
        }
        recorded(&server, &storage, count, dated).await;
        recorded(&server, &storage, 10, 0).await;

        let tier = Tier { older_than: Duration::ZERO, one_every: Duration::from_hours(24 * 365 * 1000) };
        let clock = WallClock::new(|| Timestamp::now() + SignedDuration::from_hours(30));
        let options = Options { clock, retention: Retention { tiers: vec![tier] }, ..Options::default() };
        let later = Storage::open(&Location::Disk(server.players()), options).await.unwrap();
        // The second pass has only what the first has left to go by.
        for _ in 0..2 {
            later.thin().await.unwrap();
            let kept = past_gems(&later, P).await;
            assert!(kept.contains(&4) && !kept.contains(&3), "{count} gems, dated {dated}: {kept:?}");
        }
    }
}
