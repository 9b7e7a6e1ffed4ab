//! Nothing is overwritten for good.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;
use wayhold_document::Document;
use wayhold_storage::backend::Backend;
use wayhold_storage::backends::MemoryBackend;
use wayhold_storage::{ChangeStatus, ImportOutcome, Options, Revision, Save, Storage, StorageError, WallClock};
use wayhold_testbed::sample;

use crate::gems::*;
use crate::store::Store;
use crate::tap::Tap;

on_every_backend!(
    every_revision_comes_back_byte_for_byte,
    a_removal_and_a_restore_can_be_undone,
    history_is_paged_newest_first_and_found_by_time,
    importing_is_by_date_and_can_be_repeated,
    erasing_clears_everything_and_is_honoured_by_an_import,
    rekeying_moves_history_and_inbox_and_keeps_what_it_replaces,
    thinning_keeps_what_an_operator_will_want,
    the_end_of_a_long_history_is_read_without_the_rest,
);

const MINUTE: i64 = 60;
const DAY: i64 = 24 * 60 * MINUTE;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1000 * DAY + second).unwrap()
}

/// A storage, and a way to set its clock.
async fn with_clock(store: &Store) -> (Storage, impl Fn(i64)) {
    let second = Arc::new(AtomicI64::new(0));
    let hand = second.clone();
    let clock = WallClock::new(move || at(second.load(Ordering::Relaxed)));
    (store.open_with(Options { clock, ..Options::default() }).await, move |to| hand.store(to, Ordering::Relaxed))
}

async fn every_revision_comes_back_byte_for_byte(store: &Store) {
    let session = store.server("a").await.join(P, None).await.unwrap().session;
    let (mut player, mut texts) = (sample::player(0), Vec::new());
    for step in 0..40 {
        player.set_at("Components.Transform.Position.X", f64::from(step) / 7.0).unwrap();
        match step {
            10 => drop(player.set_at("Components.FromAMod", Document::new().with("Long", i64::MAX))),
            20 => player = sample::split_player(1),
            _ => {}
        }
        texts.push(player.to_json());
        session.save(player.clone()).await.unwrap();
    }
    assert_eq!(session.leave(player).await.unwrap(), Revision(40), "an unchanged player adds no revision");

    let versions = store.open().await.revisions(P, &(1..=40).map(Revision).collect::<Vec<_>>()).await.unwrap();
    assert!(versions.into_iter().map(|version| version.bytes).eq(texts));
}

async fn a_removal_and_a_restore_can_be_undone(store: &Store) {
    let storage = store.open().await;
    storage.remove(P).await.unwrap();
    for count in 1..=3 {
        storage.save(P, with_gems(count)).await.unwrap();
    }
    storage.remove(P).await.unwrap();
    assert_eq!((stored_gems(&storage, P).await, storage.removed().await.unwrap()), (None, vec![P]));
    assert!(storage.players().await.unwrap().is_empty());

    let second = storage.revision(P, Revision(2)).await.unwrap().unwrap().document.unwrap();
    storage.save(P, Save::new(second).deliberate()).await.unwrap();
    assert_eq!(gems(&store.server("a").await.join(P, None).await.unwrap().document.unwrap()), 2);
    assert_eq!(past_gems(&storage, P).await, [1, 2, 3, -1, 2]);
}

async fn history_is_paged_newest_first_and_found_by_time(store: &Store) {
    let (storage, set_clock) = with_clock(store).await;
    for count in 1..=5 {
        set_clock(count * 10);
        storage.save(P, with_gems(count)).await.unwrap();
    }
    let (mut pages, mut after) = (Vec::new(), None);
    for _ in 0..3 {
        let page = storage.history(P, after, 2).await.unwrap();
        pages.push(page.items.iter().map(|info| info.revision.0).collect::<Vec<_>>());
        after = page.next;
    }
    assert_eq!((pages, after), (vec![vec![5, 4], vec![3, 2], vec![1]], None));

    for (second, count) in [(9, None), (10, Some(1)), (39, Some(3)), (99, Some(5))] {
        let version = storage.revision(P, at(second)).await.unwrap();
        assert_eq!(version.map(|version| gems(&version.document.unwrap())), count);
    }
    assert!(storage.revision(P, Revision(u64::MAX)).await.unwrap().is_none());
    assert!(matches!(storage.pin(P, Revision(6), true).await, Err(StorageError::NoSuchRevision { .. })));
}

async fn importing_is_by_date_and_can_be_repeated(store: &Store) {
    let storage = store.open().await;
    let import =
        async |count, second| storage.import(P, with_gems(count).to_json(), at(second), "backup", "").await.unwrap();
    assert_eq!(import(2, 20).await, ImportOutcome::Current(Revision(1)));
    assert_eq!(import(1, 10).await, ImportOutcome::History(Revision(2)));
    assert_eq!(import(3, 30).await, ImportOutcome::Current(Revision(3)));
    assert_eq!(import(1, 10).await, ImportOutcome::Known(Revision(2)));
    assert_eq!(import(2, 25).await, ImportOutcome::Known(Revision(1)), "a later backup of the same state");

    assert!(matches!(storage.import(P, "{".into(), at(40), "", "").await, Err(StorageError::Damaged { .. })));
    assert_eq!((past_gems(&storage, P).await, stored_gems(&storage, P).await), (vec![1, 2, 3], Some(3)));
}

async fn erasing_clears_everything_and_is_honoured_by_an_import(store: &Store) {
    let (storage, set_clock) = with_clock(store).await;
    storage.deliver(P, &gift("done"), PATIENCE, add_a_gem).await.unwrap();
    storage.submit(P, &gift("queued")).await.unwrap();
    set_clock(10);
    storage.erase(P).await.unwrap();

    assert_eq!((past(&storage, P).await, stored_gems(&storage, P).await), (vec![], None));
    assert_eq!(storage.change_status(P, "done").await.unwrap(), None);
    assert!(storage.inbox(P).await.unwrap().is_empty() && storage.removed().await.unwrap().is_empty());
    let import = async |second| storage.import(P, with_gems(1).to_json(), at(second), "", "").await.unwrap();
    assert_eq!((import(5).await, import(15).await), (ImportOutcome::Erased, ImportOutcome::Erased));

    set_clock(20);
    storage.save(P, with_gems(0)).await.unwrap();
    assert_eq!(import(5).await, ImportOutcome::Erased, "coming back does not bring back the old life");
}

async fn rekeying_moves_history_and_inbox_and_keeps_what_it_replaces(store: &Store) {
    let (storage, set_clock) = with_clock(store).await;
    for (second, player, count) in [(1, P, 1), (2, P, 2), (3, Q, 70)] {
        set_clock(second);
        storage.save(player, with_gems(count)).await.unwrap();
    }
    storage.submit(P, &gift("follows")).await.unwrap();
    storage.rekey(P, Q, "operator", |document| document.with("Rekeyed", true)).await.unwrap();

    let fresh = store.open().await;
    assert_eq!(fresh.load(Q).await.unwrap().unwrap().document, with_gems(2).with("Rekeyed", true));
    assert_eq!((past_gems(&fresh, Q).await, past_gems(&fresh, P).await), (vec![1, 2, 70, 2], vec![-1]));
    assert!(fresh.revision(Q, Revision(1)).await.unwrap().unwrap().info.pinned);
    assert_eq!(fresh.change_status(Q, "follows").await.unwrap(), Some(ChangeStatus::Queued));
    assert!(matches!(storage.rekey(P, Q, "", |document| document).await, Err(StorageError::NotFound { .. })));
}

async fn thinning_keeps_what_an_operator_will_want(store: &Store) {
    let (storage, set_clock) = with_clock(store).await;
    let session = storage.start_run("a").await.unwrap().join(P, None).await.unwrap().session;
    // Yesterday: ten saves in a minute, of which one is a deliberate change and one is pinned.
    for count in 1..=10 {
        set_clock(count);
        let save = Save::new(with_gems(count));
        session.save(if count == 7 { save.deliberate() } else { save }).await.unwrap();
    }
    storage.pin(P, Revision(3), true).await.unwrap();
    // Today: an emptied player saves every five seconds.
    for count in 11..=256 {
        set_clock(DAY + (count - 11) * 5);
        session.save(with_gems(-count)).await.unwrap();
    }

    storage.thin().await.unwrap();
    let kept = past_gems(&store.open().await, P).await;
    assert_eq!(kept[..7], [1, 3, 6, 7, 10, -22, -34], "then the last of each minute");
    assert!(kept.ends_with(&(196..=256).map(|count| -count).collect::<Vec<_>>()), "and all of five minutes");
    assert!(kept.len() < 90);

    session.leave(None).await.unwrap();
    set_clock(100 * DAY);
    storage.thin().await.unwrap();
    assert_eq!(past_gems(&storage, P).await, [1, 3, 6, 7, 10, -256]);
}

async fn the_end_of_a_long_history_is_read_without_the_rest(store: &Store) {
    let (writer, set_clock) = with_clock(store).await;
    for count in 1..=150 {
        set_clock(count * 10);
        writer.save(P, with_gems(count)).await.unwrap();
    }
    // An old backup has the highest number, and one of the earliest places.
    writer.import(P, with_gems(-1).to_json(), at(15), "backup", "").await.unwrap();

    let tap = Tap::on(store.backend(&Options::default()).await);
    let storage = Storage::new(tap.clone(), Options::default());
    let page = storage.history(P, None, 3).await.unwrap();
    assert_eq!(Vec::from_iter(page.items.iter().map(|info| info.revision.0)), [150, 149, 148]);
    assert_eq!(storage.revision(P, at(1455)).await.unwrap().unwrap().info.revision, Revision(145));
    assert!(tap.rows_read() < 50, "{} rows", tap.rows_read());

    let mut paged = Vec::new();
    let mut after = None;
    while paged.is_empty() || after.is_some() {
        let page = storage.history(P, after, 20).await.unwrap();
        paged.extend(page.items.iter().map(|info| info.revision.0));
        after = page.next;
    }
    assert_eq!(paged, Vec::from_iter((2..=150).rev().chain([151, 1])));
    assert_eq!(storage.revision(P, at(17)).await.unwrap().unwrap().info.revision, Revision(151));
}

/// `watch` is such a writer. Each day that history keeps costs a delta and its base, so both must not be large.
#[tokio::test]
async fn a_writer_who_reads_before_each_save_leaves_a_base_that_no_longer_fits() {
    let backend = Arc::new(MemoryBackend::new());
    let storage = Storage::new(backend.clone(), Options::default());
    let mut player = sample::player(0);
    for step in 0..40 {
        if step == 20 {
            let storage_slots = "Components.Player.Inventory.Storage";
            player.set_at(storage_slots, sample::player(1).at(storage_slots).unwrap().clone()).unwrap();
        }
        player.set_at("Components.Transform.Position.X", f64::from(step) / 7.0).unwrap();
        storage.save(P, player.clone()).await.unwrap();
    }
    let last = backend.revisions(P, &[Revision(40)]).await.unwrap().remove(0);
    assert!(last.body.len() < 50, "a delta of {} bytes for one number", last.body.len());
}
