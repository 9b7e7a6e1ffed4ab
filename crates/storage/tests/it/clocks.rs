//! Clocks that are wrong, and clocks that are stepped.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::time::{Instant, sleep};
use wayhold_storage::{Options, RunOptions, Storage, StorageError, WallClock};

use crate::gems::*;
use crate::store::Store;

on_every_backend!(a_wrong_clock_spoils_only_the_revisions_made_under_it);

const YEAR: i64 = 365 * 24;

fn at(hour: i64) -> Timestamp {
    Timestamp::from_second((10 * YEAR + hour) * 3600).unwrap()
}

async fn a_wrong_clock_spoils_only_the_revisions_made_under_it(store: &Store) {
    let hour = Arc::new(AtomicI64::new(0));
    let hand = hour.clone();
    let clock = WallClock::new(move || at(hand.load(Ordering::Relaxed)));
    let storage = store.open_with(Options { clock, ..Options::default() }).await;
    for (player, wrong) in [(P, YEAR), (Q, -YEAR)] {
        // Each save has as many gems as its clock reads hours.
        let mut saves: Vec<_> = [10, 20, wrong, wrong + 1].into_iter().chain((30..300).step_by(10)).collect();
        for &time in &saves {
            hour.store(time, Ordering::Relaxed);
            storage.save(player, with_gems(time)).await.unwrap();
        }
        storage.import(player, with_gems(45).to_json(), at(45), "backup", "").await.unwrap();
        saves.insert(6, 45);

        let history = storage.history(player, None, usize::MAX).await.unwrap().items;
        assert!(history.iter().rev().map(|info| info.time).eq(saves.iter().map(|&hour| at(hour))));
        assert_eq!(past_gems(&storage, player).await, saves);
        for (hour, count) in [(15, 10), (35, 30), (44, 40), (46, 45), (295, 290), (2 * YEAR, 290)] {
            let version = storage.revision(player, at(hour)).await.unwrap().unwrap();
            assert_eq!(gems(&version.document.unwrap()), count, "at hour {hour}, around a clock that read {wrong}");
        }
        let copy = Storage::in_memory();
        storage.migrate(&copy, |_| ()).await.unwrap();
        assert_eq!(past_gems(&copy, player).await, saves);
    }
}

#[tokio::test(start_paused = true)]
async fn a_step_forward_of_the_databases_clock_frees_no_living_servers_player() {
    let (a, tap) = Store::memory().tapped_server("a", Options::default()).await;
    let session = playing(&a, P, 1).await;
    let b = Storage::new(tap.clone(), Options::default()).start_run("b").await.unwrap();
    b.join(Q, None).await.unwrap();

    tap.step_clock(SignedDuration::from_hours(1)).await;
    assert!(matches!(b.join(P, None).await, Err(StorageError::Owned { .. })));
    session.save(with_gems(2)).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_dead_servers_player_is_free_within_a_lease_whichever_way_the_databases_clock_steps() {
    for hours in [-1, 1] {
        let (b, tap) = Store::memory().tapped_server("b", Options::default()).await;
        b.join(Q, None).await.unwrap();
        let dead = Storage::new(tap.clone(), Options::default());
        let dead = dead.start_run(RunOptions::new("a").driven_from_outside()).await.unwrap();
        let _session = playing(&dead, P, 1).await;
        sleep(Duration::from_secs(1)).await;

        tap.step_clock(SignedDuration::from_hours(hours)).await;
        let stepped = Instant::now();
        b.join(P, None).await.unwrap();
        assert!((8..=10).contains(&stepped.elapsed().as_secs()), "after {:?}", stepped.elapsed());
    }
}

/// To a process that starts after a step, every time of day that was written before it is off by that much.
#[cfg(all(feature = "sqlite", target_os = "linux"))]
#[tokio::test]
async fn on_sqlite_a_process_that_starts_after_a_step_judges_leases_rightly() {
    let store = Store::sqlite();
    let file = store.location().strip_prefix("sqlite:").unwrap();
    for hours in [-1, 1] {
        let run = store.open().await.start_run(RunOptions::new("a").driven_from_outside()).await.unwrap();
        sleep(Duration::from_millis(20)).await;
        let database = rusqlite::Connection::open(file).unwrap();
        let shift = "UPDATE runs SET heartbeat = heartbeat - ?1 WHERE id = ?2 RETURNING heartbeat + ?1, heartbeat";
        let values = [hours * 3_600_000, run.id().0 as i64];
        let (before, after) = database.query_row(shift, values, |row| <(i64, i64)>::try_from(row)).unwrap();
        let note = format!("{file}-heartbeat-{}", run.id());
        let text = std::fs::read_to_string(&note).unwrap().replace(&before.to_string(), &after.to_string());
        std::fs::write(&note, text).unwrap();

        let silent_for = store.open().await.servers().await.unwrap()[0].silent_for;
        assert!((Duration::from_millis(20)..Duration::from_mins(10)).contains(&silent_for), "{silent_for:?}");
        run.close(PATIENCE).await.unwrap();
        assert!(!std::fs::exists(note).unwrap());
    }
}
