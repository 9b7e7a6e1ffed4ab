//! History stays bounded with nobody looking after it, and a wrong clock costs none of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::time::sleep;
use uuid::Uuid;
use wayhold_storage::{Answer, ChangeStatus, InboxEntry, Options, Revision, Save, Storage, WallClock};

use crate::gems::*;
use crate::store::Store;
use crate::tap::{Fault, Tap};

on_every_backend!(old_messages_are_dropped_and_every_other_id_is_kept);

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_mins(1);
const DAY: Duration = Duration::from_hours(24);

/// A midnight.
const START: Timestamp = Timestamp::constant(20_000 * 86_400, 0);

/// A wall clock that follows tokio's, and can be put forward or back.
#[derive(Clone)]
struct Clock {
    steady: WallClock,
    days_off: Arc<AtomicI64>,
}

impl Clock {
    fn new() -> Self {
        Self { steady: WallClock::starting_at(START), days_off: Arc::default() }
    }

    fn set_days_off(&self, days: i64) {
        self.days_off.store(days, Ordering::Relaxed);
    }

    fn options(&self) -> Options {
        let Self { steady, days_off } = self.clone();
        let now = move || steady.now() + SignedDuration::from_hours(24 * days_off.load(Ordering::Relaxed));
        Options { clock: WallClock::new(now), ..Options::default() }
    }
}

/// Thirty saves in five minutes. Each is a whole document, so that none stays as another's base.
async fn play(storage: &Storage, player: Uuid) {
    for count in 1..=30 {
        storage.save(player, wayhold_document::Document::new().with("Gems", count)).await.unwrap();
        sleep(10 * SECOND).await;
    }
}

async fn kept(storage: &Storage, player: Uuid) -> usize {
    storage.history_since(player, Revision::NONE).await.unwrap().len()
}

#[tokio::test(start_paused = true)]
async fn a_server_thins_those_who_have_stopped_playing_within_seconds_of_its_start() {
    let (store, clock) = (Store::memory(), Clock::new());
    play(&store.open_with(clock.options()).await, P).await;

    clock.set_days_off(60);
    let storage = store.open_with(clock.options()).await;
    let _run = storage.start_run("lobby").await.unwrap();
    sleep(3 * SECOND).await;
    assert_eq!(past_gems(&storage, P).await, [1, 30]);
    assert_eq!(storage.upkeep_counts().revisions, 28);
}

#[tokio::test(start_paused = true)]
async fn history_thins_as_it_ages_for_as_long_as_upkeep_is_held() {
    let storage = Store::memory().open_with(Clock::new().options()).await;
    let upkeep = storage.start_upkeep();
    drop(storage.start_upkeep());
    play(&storage, P).await;
    sleep(11 * MINUTE).await;
    assert_eq!(past_gems(&storage, P).await, [1, 6, 12, 18, 24, 30], "the first, and one a minute");
    sleep(2 * DAY).await;
    assert_eq!(past_gems(&storage, P).await, [1, 30]);

    drop(upkeep);
    play(&storage, Q).await;
    sleep(2 * DAY).await;
    assert_eq!(kept(&storage, Q).await, 30);
}

#[tokio::test(start_paused = true)]
async fn a_clock_that_jumps_ahead_makes_nothing_older() {
    let clock = Clock::new();
    let storage = Store::memory().open_with(clock.options()).await;
    let _upkeep = storage.start_upkeep();
    sleep(40 * DAY).await;
    play(&storage, P).await;
    let last_five_minutes = kept(&storage, P).await;

    clock.set_days_off(365);
    storage.upkeep().await.unwrap();
    assert_eq!(kept(&storage, P).await, last_five_minutes);
    sleep(DAY / 2).await;
    assert_eq!(past_gems(&storage, P).await, [1, 6, 12, 18, 24, 30], "as after half a day");
}

#[tokio::test(start_paused = true)]
async fn what_is_saved_after_a_clock_was_put_right_still_thins() {
    let clock = Clock::new();
    clock.set_days_off(-19_000);
    let storage = Store::memory().open_with(clock.options()).await;
    let _upkeep = storage.start_upkeep();
    clock.set_days_off(0);
    play(&storage, P).await;
    sleep(2 * DAY).await;
    assert_eq!(past_gems(&storage, P).await, [1, 30]);
}

#[tokio::test(start_paused = true)]
async fn revisions_from_the_future_make_no_others_old_and_are_not_thinned_themselves() {
    let (store, clock) = (Store::memory(), Clock::new());
    let storage = store.open_with(clock.options()).await;
    play(&storage, P).await;
    clock.set_days_off(365);
    play(&storage, P).await;

    clock.set_days_off(0);
    store.open_with(clock.options()).await.upkeep().await.unwrap();
    assert_eq!(kept(&storage, P).await, 6 + 30);
}

#[tokio::test(start_paused = true)]
async fn a_failure_is_counted_and_stops_nobody_else_and_an_outage_is_outlasted() {
    let (store, clock) = (Store::memory(), Clock::new());
    for player in [P, Q] {
        play(&store.open_with(clock.options()).await, player).await;
    }
    clock.set_days_off(60);
    let tap = Tap::on(store.backend(&clock.options()).await);
    let storage = Storage::new(tap.clone(), clock.options());
    tap.set(Fault::Outage);
    let _upkeep = storage.start_upkeep();
    sleep(MINUTE).await;
    assert_eq!((storage.upkeep_counts().passes, storage.upkeep_counts().failures), (0, 1));

    tap.set(Fault::Reject(P));
    sleep(5 * MINUTE).await;
    assert_eq!((storage.upkeep_counts().passes, storage.upkeep_counts().failures), (1, 2));
    assert_eq!((kept(&storage, P).await, kept(&storage, Q).await), (30, 2));
    assert_eq!(storage.upkeep().await.unwrap().failed[0].0, P);
    assert!(storage.thin().await.is_err());
}

#[tokio::test(start_paused = true)]
async fn a_pin_that_comes_while_upkeep_is_deleting_holds() {
    let (store, clock) = (Store::memory(), Clock::new());
    let other = store.open_with(clock.options()).await;
    play(&other, P).await;
    clock.set_days_off(60);
    let tap = Tap::on(store.backend(&clock.options()).await);
    tap.set(Fault::HoldCommits);
    let storage = Storage::new(tap.clone(), clock.options());
    let upkeep = tokio::spawn(async move { storage.upkeep().await });

    tap.until_a_commit_is_parked().await;
    other.pin(P, Revision(7), true).await.unwrap();
    tap.set(Fault::None);
    upkeep.await.unwrap().unwrap();
    assert_eq!(past_gems(&other, P).await, [1, 7, 30]);
}

#[tokio::test(start_paused = true)]
async fn a_backlog_goes_in_small_commits_and_what_is_left_can_be_read_after_each() {
    let (store, clock) = (Store::memory(), Clock::new());
    let reader = store.open_with(clock.options()).await;
    for count in 1..=1100 {
        reader.save(P, with_gems(count)).await.unwrap();
    }
    clock.set_days_off(60);
    let tap = Tap::on(store.backend(&clock.options()).await);
    tap.set(Fault::LoseAnswers);
    let storage = Storage::new(tap.clone(), clock.options());
    let upkeep = tokio::spawn(async move { storage.upkeep().await });

    tap.until_a_commit_is_parked().await;
    assert!((1100 - 1024..1100).contains(&past(&reader, P).await.len()));
    tap.set(Fault::None);
    upkeep.await.unwrap().unwrap();
    assert!(past(&reader, P).await.len() <= 3);
}

async fn old_messages_are_dropped_and_every_other_id_is_kept(store: &Store) {
    let clock = Clock::new();
    let storage = store.open_with(clock.options()).await;
    let message = |storage: &Storage| InboxEntry::new(storage.temporary_id(), "hello");
    let shown = |_: Option<&_>, _, _: &_| Answer::Unchanged { outcome: "shown".into() };
    let (old, waiting) = (message(&storage), message(&storage));
    storage.deliver(P, &gift("order 1"), PATIENCE, add_a_gem).await.unwrap();
    for change in [&old, &InboxEntry::new("greeting 1", "hello")] {
        storage.deliver(P, change, PATIENCE, shown).await.unwrap();
    }

    clock.set_days_off(2);
    let storage = store.open_with(clock.options()).await;
    let new = message(&storage);
    storage.deliver(P, &new, PATIENCE, shown).await.unwrap();
    storage.submit(P, &waiting).await.unwrap();
    assert_eq!(storage.upkeep().await.unwrap().changes, 1);

    let ids =
        |changes: Vec<(InboxEntry, ChangeStatus)>| Vec::from_iter(changes.into_iter().map(|(change, _)| change.id));
    assert_eq!(ids(storage.changes(P, None).await.unwrap()), ["order 1", "greeting 1", &new.id, &waiting.id]);
    assert_eq!(ids(storage.unsuccessful_changes(P).await.unwrap()), ["greeting 1", &new.id, &waiting.id]);
    assert_eq!(ids(storage.newest_changes(P, 2).await.unwrap()), [new.id, waiting.id]);

    // A success that turns out to be none is found again.
    let overwritten = ChangeStatus::Done { outcome: "overwritten".into(), revision: Some(Revision(1)) };
    storage.amend(P, &gift("order 1"), &overwritten, |_| true).await.unwrap();
    assert_eq!(ids(storage.unsuccessful_changes(P).await.unwrap())[0], "order 1");
}

#[cfg(feature = "sqlite")]
#[tokio::test]
async fn the_file_shrinks_while_a_server_goes_on_saving() {
    let (store, clock) = (Store::sqlite(), Clock::new());
    let storage = store.open_with(clock.options()).await;
    for count in 1..=40 {
        let noise: String = std::iter::repeat_with(fastrand::alphanumeric).take(20_000).collect();
        storage.save(P, Save::new(with_gems(count).with("Noise", noise.as_str()))).await.unwrap();
    }
    storage.close().await.unwrap();
    let size = || std::fs::metadata(store.location().trim_start_matches("sqlite:")).unwrap().len();
    assert!(size() > 500_000);

    clock.set_days_off(60);
    let session =
        store.open_with(clock.options()).await.start_run("lobby").await.unwrap().join(P, None).await.unwrap().session;
    let storage = store.open_with(clock.options()).await;
    assert!(storage.upkeep().await.unwrap().bytes > 400_000);
    assert!(size() < 100_000, "{} bytes", size());
    session.save(with_gems(41)).await.unwrap();
    assert_eq!(past_gems(&storage, P).await, [1, 40, 41]);
}
