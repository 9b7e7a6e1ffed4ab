//! The game's files follow the database.

use std::fs;
use std::time::Duration;

use futures_util::TryStreamExt;
use futures_util::future::join_all;
use uuid::Uuid;
use wayhold_needs::needs;
use wayhold_storage::folder::PlayersFolder;
use wayhold_storage::{Location, Options, Revision, Save, Storage, StorageError};
use wayhold_testbed::{copy_of_game_files, files_in, sample};

use super::Server;
use crate::gems::*;
use crate::store::Store;

#[tokio::test]
async fn the_file_is_current_whenever_a_player_is_let_go() {
    let server = Server::new();
    let storage = server.open().await;
    storage.save(P, with_gems(1)).await.unwrap();
    assert_eq!(fs::read(server.file(P, "")).unwrap(), with_gems(1).to_json());

    let run = storage.start_run("a").await.unwrap();
    let session = playing(&run, P, 2).await;
    assert_eq!((server.gems_in(P, ""), stored_gems(&server.read().await, P).await), (Some(1), Some(2)));
    session.leave(None).await.unwrap();
    assert_eq!((server.gems_in(P, ""), server.gems_in(P, ".bak")), (Some(2), Some(1)));

    let _travelling = playing(&run, P, 3).await.hand_over(with_gems(4), "b", "", PATIENCE).await.unwrap();
    assert_eq!(server.gems_in(P, ""), Some(4));
    assert!(server.root().join(".wayhold/players.db").exists());
    assert_eq!(files_in(&server.root().join("universe")).len(), 2, "the game's backups get nothing of ours");
}

#[tokio::test]
async fn the_file_trails_an_online_player_by_less_than_a_minute() {
    let server = Server::new();
    let run = server.open().await.start_run("a").await.unwrap();
    let _session = playing(&run, P, 2).await;
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(55)).await;
    tokio::time::resume();
    run.renew().await.unwrap();
    for _ in 0..500 {
        if server.gems_in(P, "") == Some(2) {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("the file was not written");
}

#[tokio::test]
async fn after_a_crash_readers_see_every_save_and_the_next_writer_catches_up() {
    let server = Server::new();
    server.game_saves(P, 1);
    let _session = playing(&server.open().await.start_run("a").await.unwrap(), P, 2).await;

    for with_log_index in [true, false] {
        let crashed = server.crashed();
        if !with_log_index {
            fs::remove_file(crashed.root().join(".wayhold/players.db-shm")).unwrap();
        }
        let before = files_in(crashed.root());
        let reader = crashed.read().await;
        assert_eq!((stored_gems(&reader, P).await, reader.head(P).await.unwrap().unwrap().server), (Some(2), None));
        assert!(files_in(crashed.root()) == before, "reading changed a file");

        let options = Options { join_wait: Duration::ZERO, ..Options::default() };
        let restarted = Storage::open(&Location::Disk(crashed.players()), options).await.unwrap();
        assert_eq!(crashed.gems_in(P, ""), Some(2));
        restarted.start_run("a").await.unwrap().join(P, None).await.expect("a free lock proves the owner dead");
    }
}

#[tokio::test]
async fn a_stock_folder_is_read_without_creating_anything() {
    let folder = sample::server(30);
    let (players, before) = (Location::Disk(folder.path().join("universe/players")), files_in(folder.path()));
    for options in [Options::read_only(), Options::default()] {
        let storage = Storage::open(&players, options).await.unwrap();
        assert_eq!(storage.list(None, 100).await.unwrap().items.len(), 30);
        assert_eq!(storage.scan(|_, loaded| loaded.ok()).try_collect::<Vec<_>>().await.unwrap().len(), 30);
        assert_eq!(storage.named("PLAYER7").await.unwrap()[0].uuid, sample::uuid(7));
        assert_eq!(
            storage.revision(sample::uuid(7), Revision(1)).await.unwrap().unwrap().document,
            Some(sample::player(7))
        );
        storage.close().await.unwrap();
    }
    assert!(files_in(folder.path()) == before && !folder.path().join(".wayhold").exists());
}

#[tokio::test]
async fn a_missing_folder_is_created_on_opening_unless_that_is_bare() {
    let root = tempfile::tempdir().unwrap();
    let open = async |name, bare| {
        Storage::open(&Location::Disk(root.path().join(name)), Options { bare, ..Options::default() }).await
    };
    open("eager/saves", false).await.unwrap();
    let bare = open("bare/saves", true).await.unwrap();
    assert!(bare.players().await.unwrap().is_empty());
    assert!(root.path().join("eager/saves").is_dir() && !root.path().join("bare").exists());

    bare.save(P, with_gems(1)).await.unwrap();
    assert!(root.path().join("bare/saves/.wayhold/players.db").exists());
}

#[tokio::test]
async fn deleting_the_database_after_a_clean_stop_loses_only_history() {
    let server = Server::new();
    let run = server.open().await.start_run("a").await.unwrap();
    let session = playing(&run, P, 1).await;
    session.save(with_gems(2));
    run.close(PATIENCE).await.unwrap();
    run.storage().close().await.unwrap();

    let before = files_in(server.root());
    assert_eq!(past_gems(&server.read().await, P).await, [1, 2]);
    assert!(files_in(server.root()) == before, "reading changed a file");
    fs::remove_dir_all(server.root().join(".wayhold")).unwrap();
    assert_eq!(past_gems(&server.open().await, P).await, [2]);
}

#[tokio::test]
async fn removing_leaves_nothing_from_which_the_game_would_bring_the_player_back() {
    let server = Server::new();
    server.game_saves(P, 1);
    server.game_saves(P, 2);
    fs::write(server.file(P, ".tmp"), "{").unwrap();
    let storage = server.open().await;
    storage.remove(P).await.unwrap();
    assert!(files_in(&server.players()).is_empty());
    assert_eq!(past_gems(&storage, P).await, [2, -1]);
}

#[tokio::test]
async fn erasing_leaves_no_text_behind() {
    let server = Server::new();
    let storage = server.open().await;
    let run = storage.start_run("a").await.unwrap();
    let called = |name: &str, count| {
        let mut document = with_gems(count);
        document.set_at("Components.Nameplate.Text", name).unwrap();
        document
    };
    // The neighbours make pages split and merge around the one who is erased.
    for round in 0..4 {
        let players = (0..60 * (round + 1)).map(|index| (Uuid::from_u128(index * 7 % 241), index));
        let visits = players.map(async |(player, index)| {
            let session = run.join(player, None).await.unwrap().session;
            let name =
                if player.as_u128() % 20 == 0 { "Forgetmenot".to_owned() } else { "n".repeat(index as usize % 50) };
            session.leave(Save::new(called(&name, round as i64)).by(name)).await.unwrap();
        });
        join_all(visits).await;
    }
    fs::write(server.file(Uuid::nil(), ""), "{ Forgetmenot").unwrap();
    storage.save(Uuid::nil(), called("Forgetmenot", 9)).await.unwrap();
    storage.submit(Uuid::nil(), &gift("for Forgetmenot")).await.unwrap();

    for index in (0..241).step_by(20) {
        storage.erase(Uuid::from_u128(index)).await.unwrap();
    }
    for (path, bytes) in files_in(server.root()) {
        assert!(!bytes.windows(10).any(|window| window == b"orgetmenot"), "{} still has the name", path.display());
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_written_fails_only_its_own_player() {
    let server = Server::new();
    let run = server.open().await.start_run("a").await.unwrap();
    let (blocked, free) = (playing(&run, P, 1).await, playing(&run, Q, 1).await);
    fs::create_dir(server.file(P, ".tmp")).unwrap();

    let (stuck, left) = (blocked.leave(with_gems(2)), free.leave(with_gems(2)));
    left.await.unwrap();
    assert!(matches!(stuck.first_attempt().await, Err(StorageError::Unconfirmed { player: P, .. })));
    fs::remove_dir(server.file(P, ".tmp")).unwrap();
    stuck.await.unwrap();
    assert_eq!((server.gems_in(P, ""), server.gems_in(Q, "")), (Some(2), Some(2)));
}

#[cfg(unix)]
#[tokio::test]
async fn new_files_take_the_folders_owner_and_mode() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    let server = Server::new();
    fs::set_permissions(server.players(), fs::Permissions::from_mode(0o770)).unwrap();
    // Only root can give the folder away. Anybody else checks the mode.
    let _ = chown(server.players(), Some(4321), Some(4321));
    let run = server.open().await.start_run("a").await.unwrap();
    playing(&run, P, 1).await.leave(None).await.unwrap();

    let access =
        |path| fs::metadata(path).map(|metadata| (metadata.uid(), metadata.gid(), metadata.mode() & 0o777)).unwrap();
    let (user, group, _) = access(server.players());
    assert_eq!(access(server.root().join(".wayhold")), (user, group, 0o770));
    for path in files_in(server.root()).into_keys() {
        assert_eq!(access(server.root().join(&path)), (user, group, 0o660), "{}", path.display());
    }
}

#[needs(game_files)]
#[tokio::test]
async fn real_players_go_through_sqlite_and_come_back_byte_for_byte() {
    let (original, back, sqlite) = (copy_of_game_files("universe/universe/players"), Server::new(), Store::sqlite());
    let source = Storage::open(&Location::Disk(original.path().into()), Options::read_only()).await.unwrap();
    assert_eq!(source.migrate(&sqlite.open().await, |_| ()).await.unwrap().players, 40);
    assert_eq!(sqlite.open().await.migrate(&back.open().await, |_| ()).await.unwrap().players, 40);

    let folder = PlayersFolder::new(original.path());
    for player in folder.list().unwrap().players {
        assert!(fs::read(back.file(player, "")).unwrap() == fs::read(folder.path_of(player)).unwrap(), "{player}");
    }
}

#[tokio::test]
async fn a_scan_gives_what_a_load_gives_whatever_has_become_of_the_file() {
    let server = Server::new();
    let storage = server.open().await;
    let [mirrored, online, edited, damaged, put_back, deleted] = [1, 2, 3, 4, 5, 6].map(Uuid::from_u128);
    for count in [1, 2] {
        for player in [mirrored, online, edited, damaged, put_back, deleted] {
            storage.save(player, with_gems(count)).await.unwrap();
        }
    }
    let run = storage.start_run("a").await.unwrap();
    let _session = playing(&run, online, 3).await;
    server.game_saves(edited, 4);
    fs::write(server.file(damaged, ""), "{").unwrap();
    fs::remove_file(server.file(put_back, "")).unwrap();
    fs::remove_file(server.file(deleted, "")).unwrap();
    fs::remove_file(server.file(deleted, ".bak")).unwrap();

    let scanned: Vec<_> = storage.scan(|head, loaded| Some((head.uuid, loaded.unwrap()))).try_collect().await.unwrap();
    let counts: Vec<_> = scanned.iter().map(|(player, loaded)| (*player, gems(&loaded.document))).collect();
    assert_eq!(counts, [(mirrored, 2), (online, 3), (edited, 4), (damaged, 2), (put_back, 2)]);
    for (player, scanned) in scanned {
        let loaded = storage.load(player).await.unwrap().unwrap();
        assert_eq!((scanned.bytes, scanned.revision, scanned.notices), (loaded.bytes, loaded.revision, loaded.notices));
    }
}
