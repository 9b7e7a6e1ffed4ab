//! Copying one storage into another loses nothing.

use futures_util::future::{join_all, try_join_all};
use jiff::Timestamp;
use uuid::Uuid;
use wayhold_storage::{ChangeStatus, Options, Revision, Storage};

use crate::gems::*;
use crate::store::Store;
use crate::tap::{Fault, Tap};

on_every_backend!(
    history_inbox_and_records_go_there_and_back_unchanged,
    a_copy_that_was_interrupted_resumes,
    a_backup_taken_during_trades_has_the_right_total,
    a_newer_state_in_the_target_stays_current,
);

async fn history_inbox_and_records_go_there_and_back_unchanged(store: &Store) {
    let (source, target, back) = (Storage::in_memory(), store.open().await, Storage::in_memory());
    let (removed, erased) = (Uuid::from_u128(1), Uuid::from_u128(2));
    for player in [P, removed, erased] {
        source.save(player, with_gems(1)).await.unwrap();
        source.deliver(player, &gift("done"), PATIENCE, add_a_gem).await.unwrap();
    }
    source.import(P, "\u{feff}{'Gems': 0,}".into(), Timestamp::UNIX_EPOCH, "backup", "").await.unwrap();
    source.pin(P, Revision(1), true).await.unwrap();
    source.submit(Q, &gift("queued")).await.unwrap();
    source.swap_record("warps", None, "market").await.unwrap();
    source.remove(removed).await.unwrap();
    source.migrate(&target, |_| ()).await.unwrap();
    source.erase(erased).await.unwrap();

    let report = source.migrate(&target, |_| ()).await.unwrap();
    assert_eq!((report.done, report.players, report.revisions, report.failed.len()), (4, 1, 0, 0));
    assert!(store.open().await.migrate(&back, |_| ()).await.unwrap().failed.is_empty());

    for player in [P, Q, removed, erased] {
        assert_eq!(
            back.history(player, None, 99).await.unwrap().items,
            source.history(player, None, 99).await.unwrap().items
        );
        assert_eq!(back.inbox(player).await.unwrap(), source.inbox(player).await.unwrap());
        assert_eq!(stored_gems(&back, player).await, stored_gems(&source, player).await);
    }
    assert_eq!(back.revision(P, Revision(3)).await.unwrap().unwrap().bytes, "\u{feff}{'Gems': 0,}");
    assert!(matches!(back.change_status(P, "done").await.unwrap(), Some(ChangeStatus::Done { .. })));
    assert_eq!(back.record("warps").await.unwrap().unwrap().value, "market");
}

async fn a_copy_that_was_interrupted_resumes(store: &Store) {
    let source = Storage::in_memory();
    // More than are copied at once.
    try_join_all((0..200).map(|index| source.save(Uuid::from_u128(index), with_gems(1)))).await.unwrap();
    let tap = Tap::on(store.backend(&Options::default()).await);
    let cut = Storage::new(tap.clone(), Options::default());
    source.migrate(&cut, |_| tap.set(Fault::FailReads)).await.unwrap_err();
    source.save(Uuid::nil(), with_gems(2)).await.unwrap();

    let target = store.open().await;
    let report = source.migrate(&target, |_| ()).await.unwrap();
    assert!(report.players == 200 && report.revisions < 201, "{report:?}");
    assert_eq!(past_gems(&target, Uuid::nil()).await, [1, 2]);
}

async fn a_backup_taken_during_trades_has_the_right_total(store: &Store) {
    let a = store.server("a").await;
    let sessions = join_all((0..100).map(|index| playing(&a, Uuid::from_u128(index), 0))).await;
    let trade = async {
        for round in 1.. {
            let pairs =
                (0..50).map(|index| [(&sessions[index], with_gems(round)), (&sessions[99 - index], with_gems(-round))]);
            try_join_all(pairs.map(|pair| a.save_together(pair))).await.unwrap();
        }
    };
    let (source, backup) = (store.open().await, Storage::in_memory());
    let report = tokio::select! {
        () = trade => unreachable!(),
        report = source.migrate(&backup, |_| ()) => report.unwrap(),
    };
    assert_eq!((report.players, report.failed.len()), (100, 0));
    let counts = join_all((0..100).map(|index| stored_gems(&backup, Uuid::from_u128(index)))).await;
    assert_eq!(counts.into_iter().sum::<Option<i64>>(), Some(0));
}

async fn a_newer_state_in_the_target_stays_current(store: &Store) {
    let (source, target) = (Storage::in_memory(), store.open().await);
    source.import(P, with_gems(1).to_json(), Timestamp::UNIX_EPOCH, "", "").await.unwrap();
    target.import(Q, with_gems(1).to_json(), Timestamp::UNIX_EPOCH, "", "").await.unwrap();
    source.save(Q, with_gems(2)).await.unwrap();
    target.save(P, with_gems(2)).await.unwrap();

    for _ in 0..2 {
        assert_eq!(source.migrate(&target, |_| ()).await.unwrap().newer_in_target, [P]);
        for player in [P, Q] {
            assert_eq!((past_gems(&target, player).await, stored_gems(&target, player).await), (vec![1, 2], Some(2)));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_large_history_goes_over_in_several_commits() {
    let source = Storage::in_memory();
    let mut noise = vec![0; 1 << 20];
    for count in 1..=12 {
        noise.fill_with(|| fastrand::u8(b'#'..=b'['));
        // Too different from the one before to be stored as a delta.
        let file = [format!(r#"{{"Gems":{count},"Noise":""#).as_bytes(), &noise, br#""}"#].concat();
        source.import(P, file.into(), Timestamp::from_second(count).unwrap(), "backup", "").await.unwrap();
    }
    let tap = Tap::on(Store::memory().backend(&Options::default()).await);
    let target = Storage::new(tap.clone(), Options::default());
    let migration = source.migrate(&target, |_| ()).await.unwrap();
    assert_eq!((migration.players, migration.revisions, tap.commits()), (1, 12, 2));
    assert_eq!(past_gems(&target, P).await, Vec::from_iter(1..=12));
}
