//! The database's files are deleted, replaced or cut short while they are in use.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use uuid::Uuid;
use wayhold_storage::{Location, Options, Storage};

use super::Server;
use crate::gems::*;

fn beside(database: &Path, suffix: &str) -> PathBuf {
    format!("{}{suffix}", database.display()).into()
}

fn cut(file: &Path, to_percent: u64) {
    // Closing the file in this process would drop SQLite's locks on it.
    let length = fs::metadata(file).unwrap().len() * to_percent / 100;
    nix::unistd::truncate(file, length as _).unwrap();
}

/// Disk or plain SQLite, in the same file.
async fn open(server: &Server, is_disk: bool) -> Storage {
    let location = if is_disk { Location::Disk(server.players()) } else { Location::Sqlite(server.database()) };
    Storage::open(&location, Options::default()).await.unwrap()
}

/// A server whose database has 30 other players in its main file, and a copy of that file from before them.
async fn with_a_past(is_disk: bool) -> Server {
    let server = Server::new();
    for players in [100..101, 101..130] {
        let storage = open(&server, is_disk).await;
        futures_util::future::join_all(players.map(|index| storage.save(Uuid::from_u128(index), with_gems(7)))).await;
        storage.close().await.unwrap();
        if !server.root().join("backup.db").exists() {
            fs::copy(server.database(), server.root().join("backup.db")).unwrap();
        }
    }
    server
}

type Mishap = (&'static str, fn(&Server));

const MOVES: [Mishap; 5] = [
    ("the database is deleted", |server| fs::remove_file(server.database()).unwrap()),
    ("its log is deleted", |server| fs::remove_file(beside(&server.database(), "-wal")).unwrap()),
    ("its index is deleted", |server| fs::remove_file(beside(&server.database(), "-shm")).unwrap()),
    ("a backup takes its name", |server| fs::rename(server.root().join("backup.db"), server.database()).unwrap()),
    ("its folder is swapped for an empty one", |server| {
        fs::rename(server.root().join(".wayhold"), server.root().join("old")).unwrap();
        fs::create_dir(server.root().join(".wayhold")).unwrap();
    }),
];

const CUTS: [Mishap; 5] = [
    ("the database is emptied", |server| cut(&server.database(), 0)),
    ("the database is halved", |server| cut(&server.database(), 50)),
    ("its log is emptied", |server| cut(&beside(&server.database(), "-wal"), 0)),
    ("its log is halved", |server| cut(&beside(&server.database(), "-wal"), 50)),
    ("a backup is copied into it", |server| {
        let mut copy = std::process::Command::new("cp");
        assert!(copy.arg(server.root().join("backup.db")).arg(server.database()).status().unwrap().success());
    }),
];

#[tokio::test]
async fn a_database_that_is_deleted_or_replaced_is_put_back_with_every_save() {
    for is_disk in [true, false] {
        for (what, mishap) in MOVES {
            let server = with_a_past(is_disk).await;
            let session = playing(&open(&server, is_disk).await.start_run("a").await.unwrap(), P, 1).await;
            mishap(&server);
            session.save(with_gems(2)).await.unwrap();

            let after_a_crash = server.crashed();
            let storage = open(&after_a_crash, is_disk).await;
            assert_eq!(past_gems(&storage, P).await, [1, 2], "{what}");
            assert_eq!(past(&storage, Uuid::from_u128(129)).await.len(), 1, "{what}");
        }
    }
}

#[tokio::test]
async fn two_servers_go_on_sharing_a_database_whose_folder_is_deleted() {
    let server = Server::new();
    let p = playing(&server.open().await.start_run("a").await.unwrap(), P, 1).await;
    let q = playing(&server.open().await.start_run("b").await.unwrap(), Q, 1).await;
    for count in 2..=3 {
        fs::remove_dir_all(server.root().join(".wayhold")).unwrap();
        p.save(with_gems(count)).await.unwrap();
        q.save(with_gems(count)).await.unwrap();
    }
    let after_a_crash = server.crashed();
    for player in [P, Q] {
        assert_eq!(past_gems(&after_a_crash.read().await, player).await, [1, 2, 3]);
    }
    assert!(server.kept_databases().is_empty());
}

#[tokio::test]
async fn what_took_the_databases_place_is_kept_and_a_stop_puts_it_back_too() {
    let server = with_a_past(true).await;
    let backup = fs::read(server.root().join("backup.db")).unwrap();
    let storage = server.open().await;
    storage.save(P, with_gems(1)).await.unwrap();
    storage.save(P, with_gems(2)).await.unwrap();
    fs::rename(server.root().join("backup.db"), server.database()).unwrap();
    storage.close().await.unwrap();

    assert_eq!(past_gems(&server.read().await, P).await, [1, 2]);
    assert!(fs::read(&server.kept_databases()[0]).unwrap() == backup);
}

#[tokio::test]
async fn nothing_is_confirmed_or_made_while_the_whole_folder_is_away() {
    let (server, away) = (Server::new(), tempfile::tempdir().unwrap());
    let run = server.open().await.start_run("a").await.unwrap();
    let session = playing(&run, P, 1).await;
    fs::rename(server.root(), away.path().join("server")).unwrap();
    let saving = session.save(with_gems(2));
    saving.clone().first_attempt().await.unwrap_err();
    run.storage().health().await.unwrap_err();
    assert!(!server.root().exists());

    fs::rename(away.path().join("server"), server.root()).unwrap();
    saving.await.unwrap();
    assert_eq!(past_gems(&server.crashed().read().await, P).await, [1, 2]);
}

#[tokio::test]
async fn on_disk_a_save_that_is_confirmed_after_the_database_was_cut_survives_a_crash() {
    for (what, mishap) in CUTS {
        let server = with_a_past(true).await;
        let run = server.open().await.start_run("a").await.unwrap();
        let mut session = playing(&run, P, 1).await;
        mishap(&server);
        // Where the lease went with the damage, the player is refused and joins again.
        if session.save(with_gems(2)).await.is_err() {
            session = playing(&server.open().await.start_run("b").await.unwrap(), P, 2).await;
        }
        session.save(with_gems(3)).await.unwrap();

        let after_a_crash = server.crashed();
        let storage = after_a_crash.read().await;
        assert_eq!(storage.database_damage(true).await.unwrap(), None, "{what}");
        assert_eq!(stored_gems(&storage, P).await, Some(3), "{what}");
        assert_eq!(storage.players().await.unwrap().len(), 31, "{what}");
    }
}

#[tokio::test]
async fn plain_sqlite_confirms_nothing_after_it_was_cut() {
    for (what, mishap) in CUTS {
        let server = with_a_past(false).await;
        let run = open(&server, false).await.start_run("a").await.unwrap();
        let session = playing(&run, P, 1).await;
        mishap(&server);
        for count in 2..=3 {
            let error = session.save(with_gems(count)).first_attempt().await.expect_err(what);
            assert!(error.to_string().contains("damaged"), "{what}: {error}");
        }
        run.storage().health().await.unwrap_err();
    }
}

#[tokio::test]
async fn checkpoints_by_two_servers_are_no_mishap() {
    let server = Server::new();
    let (a, b) = (open(&server, false).await, open(&server, false).await);
    let held = File::open(beside(&server.database(), "-wal")).unwrap();
    let save = async |storage: &Storage, player| {
        for round in 0..12 {
            let value: Vec<_> = std::iter::repeat_n(round, 1 << 20).collect();
            let key = format!("{player}");
            assert!(storage.swap_record(&key, storage.record(&key).await.unwrap().as_ref(), value).await.unwrap());
            storage.save(player, with_gems(round.into())).await.unwrap();
        }
        storage.erase(player).await.unwrap();
    };
    tokio::join!(save(&a, P), save(&b, Q));
    assert_eq!(std::os::unix::fs::MetadataExt::nlink(&held.metadata().unwrap()), 1, "the files were replaced");
}

#[tokio::test]
async fn a_newcomer_waits_for_an_idle_holder_to_put_the_database_back() {
    let everything: Mishap =
        ("its folder is deleted", |server| fs::remove_dir_all(server.root().join(".wayhold")).unwrap());
    for (what, mishap) in [MOVES[0], MOVES[1], everything] {
        let server = Server::new();
        let holder = server.open().await;
        holder.save(P, with_gems(1)).await.unwrap();
        holder.save(P, with_gems(2)).await.unwrap();
        mishap(&server);

        let newcomer = server.open().await;
        newcomer.save(P, with_gems(3)).await.unwrap();
        assert_eq!(past_gems(&newcomer, P).await, [1, 2, 3], "{what}");
        holder.save(P, with_gems(4)).await.unwrap();
        assert_eq!(past_gems(&server.crashed().read().await, P).await, [1, 2, 3, 4], "{what}");
    }
}

#[tokio::test]
async fn a_newcomer_is_refused_while_the_holder_cannot_put_the_database_back() {
    let server = Server::new();
    let holder = server.open().await;
    holder.save(P, with_gems(1)).await.unwrap();
    fs::rename(server.players(), server.root().join("away")).unwrap();
    fs::remove_dir_all(server.root().join(".wayhold")).unwrap();

    let opened = Storage::open(&Location::Disk(server.players()), Options::read_only()).await;
    let error = opened.map(drop).unwrap_err();
    assert!(error.to_string().contains("another Wayhold process"), "{error}");
}

#[tokio::test]
async fn another_programs_lock_on_the_servers_folder_keeps_nobody_out() {
    let server = Server::new();
    let folder = File::open(server.root()).unwrap();
    folder.lock().unwrap();
    server.open().await.save(P, with_gems(1)).await.unwrap();
    assert_eq!(server.gems_in(P, ""), Some(1));
}
