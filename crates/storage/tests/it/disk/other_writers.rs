//! Files that a person or a stock server changes.

use std::fs;

use wayhold_storage::{Notice, Origin, Revision, Save, StorageError};
use wayhold_testbed::files_in;

use super::Server;
use crate::gems::*;

#[tokio::test]
async fn a_file_changed_between_two_runs_wins_and_both_are_in_history() {
    let server = Server::new();
    server.game_saves(P, 1);
    let first = server.open().await.start_run("a").await.unwrap();
    playing(&first, P, 2).await;
    first.close(PATIENCE).await.unwrap();
    server.game_saves(P, 3);

    let expected = [(1, Origin::File), (2, Origin::Save), (3, Origin::File)];
    assert_eq!(past(&server.read().await, P).await, expected);
    let joined = server.open().await.start_run("a").await.unwrap().join(P, None).await.unwrap();
    assert_eq!(gems(&joined.document.unwrap()), 3);
    assert_eq!(past(&server.read().await, P).await, expected);
}

#[tokio::test]
async fn a_stock_server_that_ran_after_a_crash_wins_over_the_unwritten_save() {
    let server = Server::new();
    server.game_saves(P, 1);
    let _session = playing(&server.open().await.start_run("a").await.unwrap(), P, 2).await;
    let crashed = server.crashed();
    crashed.game_saves(P, 3);

    let joined = crashed.open().await.start_run("a").await.unwrap().join(P, None).await.unwrap();
    assert_eq!((gems(&joined.document.unwrap()), crashed.gems_in(P, "")), (3, Some(3)));
    assert_eq!(past_gems(&crashed.read().await, P).await, [1, 2, 3]);
}

#[tokio::test]
async fn a_file_changed_under_an_online_player_is_kept_but_does_not_win() {
    let server = Server::new();
    let session = playing(&server.open().await.start_run("a").await.unwrap(), P, 1).await;
    server.game_saves(P, 99);
    assert_eq!(stored_gems(&server.read().await, P).await, Some(1));

    session.leave(with_gems(2)).await.unwrap();
    assert_eq!((server.gems_in(P, ""), server.kept()), (Some(2), vec![with_gems(99).to_json().into()]));
}

#[tokio::test]
async fn an_edit_based_on_a_file_that_has_changed_since_is_a_conflict() {
    let server = Server::new();
    let storage = server.open().await;
    let read = storage.save(P, with_gems(1)).await.unwrap();
    server.game_saves(P, 2);
    let stale = storage.save(P, Save::new(with_gems(7)).based_on(read)).await;
    assert!(matches!(stale, Err(StorageError::StaleRevision { .. })));
    assert_eq!(server.gems_in(P, ""), Some(2));
}

#[tokio::test]
async fn both_files_gone_means_removed_by_hand_and_one_does_not() {
    let server = Server::new();
    let storage = server.open().await;
    storage.save(P, with_gems(1)).await.unwrap();
    storage.save(P, with_gems(2)).await.unwrap();

    fs::remove_file(server.file(P, "")).unwrap();
    let loaded = storage.load(P).await.unwrap().unwrap();
    assert!(gems(&loaded.document) == 2 && matches!(loaded.notices[..], [Notice::HistoryUsed { .. }]));

    fs::remove_file(server.file(P, ".bak")).unwrap();
    assert_eq!((stored_gems(&storage, P).await, storage.players().await.unwrap()), (None, vec![]));
    assert_eq!(past_gems(&storage, P).await, [1, 2, -1]);
}

#[tokio::test]
async fn a_damaged_file_falls_back_to_the_newer_of_history_and_its_backup() {
    let server = Server::new();
    let storage = server.open().await;
    for player in [P, Q] {
        storage.import(player, with_gems(1).to_json(), jiff::Timestamp::UNIX_EPOCH, "", "").await.unwrap();
        storage.import(player, with_gems(2).to_json(), jiff::Timestamp::UNIX_EPOCH, "", "").await.unwrap();
    }
    server.game_saves(Q, 3);
    server.game_saves(Q, 4);
    for player in [P, Q] {
        fs::write(server.file(player, ""), "{\"Gem").unwrap();
    }

    let run = storage.start_run("a").await.unwrap();
    let (p, q) = (run.join(P, None).await.unwrap(), run.join(Q, None).await.unwrap());
    assert!(matches!(
        (gems(&p.document.unwrap()), &p.notices[..]),
        (2, [Notice::HistoryUsed { revision: Revision(2), .. }])
    ));
    assert!(matches!((gems(&q.document.unwrap()), &q.notices[..]), (3, [Notice::BackupUsed { .. }])));

    p.session.leave(with_gems(5)).await.unwrap();
    storage.save(P, with_gems(6)).await.unwrap();
    assert_eq!(server.kept(), [b"{\"Gem"]);
}

#[tokio::test]
async fn watching_records_each_save_and_writes_no_file() {
    let server = Server::new();
    let storage = server.open().await;
    for count in 1..=3 {
        // Older builds rename, and then write in place.
        let _ = fs::rename(server.file(P, ""), server.file(P, ".bak"));
        assert!(storage.take_in(P).await.unwrap().is_none());
        fs::write(server.file(P, ""), &with_gems(count).to_json()[..50]).unwrap();
        assert!(matches!(storage.take_in(P).await, Ok(None) | Err(StorageError::Damaged { .. })));
        fs::write(server.file(P, ""), format!("\u{feff}{}", with_gems(count))).unwrap();

        let before = files_in(&server.players());
        let taken = storage.take_in(P).await.unwrap().unwrap();
        assert_eq!((taken.revision, taken.notices), (Revision(count as u64), vec![Notice::ByteOrderMark]));
        assert!(storage.take_in(P).await.unwrap().is_none());
        storage.pin(P, taken.revision, true).await.unwrap();
        storage.start_run("a").await.unwrap().close(PATIENCE).await.unwrap();
        assert!(files_in(&server.players()) == before);
    }
    assert_eq!(past_gems(&storage, P).await, [1, 2, 3]);
}

#[tokio::test]
async fn watching_tells_which_file_replaced_a_change() {
    let server = Server::new();
    let storage = server.open().await;
    server.game_saves(P, 1);
    storage.deliver(P, &gift("gem"), PATIENCE, add_a_gem).await.unwrap();
    for (gems, follows_a_change) in [(5, true), (6, false)] {
        fs::write(server.file(P, ""), with_gems(gems).to_json()).unwrap();
        assert_eq!(storage.take_in(P).await.unwrap().unwrap().follows_a_change, follows_a_change);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_stock_server_is_known_by_its_lock_and_not_by_its_lock_file() {
    use nix::fcntl::{FcntlArg, fcntl};
    use nix::libc;
    use wayhold_storage::stock_server::{self, StockServer};

    let server = Server::new();
    assert_eq!(stock_server::detect(server.root()), StockServer::NotFound);
    fs::create_dir(server.root().join("logs")).unwrap();
    let lock = server.root().join("logs/new_server.log.lck");
    let (_stale, held) =
        (fs::File::create(server.root().join("logs/old_server.log.lck")), fs::File::create(&lock).unwrap());
    assert_eq!(stock_server::detect(server.root()), StockServer::NotFound);

    // A process does not see its own record locks, but it does see this kind, which conflicts with them.
    let whole = libc::flock { l_type: libc::F_WRLCK as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
    fcntl(&held, FcntlArg::F_OFD_SETLK(&whole)).unwrap();
    assert_eq!(stock_server::detect(server.root()), StockServer::Running { lock, pid: None });
}
