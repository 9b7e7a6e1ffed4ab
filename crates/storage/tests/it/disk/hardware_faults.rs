//! Power cuts, full disks and failed renames.

use std::fs;

use futures_util::future::join_all;
use uuid::Uuid;
use wayhold_storage::folder::PlayersFolder;

use super::Server;
use super::drive::{Drive, Image};
use crate::gems::*;

fn rebooted(image: &Image) -> Server {
    let server = Server::new();
    for (path, content) in image {
        let path = server.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    server
}

#[tokio::test]
async fn a_power_cut_at_any_step_leaves_the_confirmed_state_or_the_next() {
    let server = Server::new();
    let drive = Drive::under(server.root());
    // What each step leaves of the player, and whether the file alone must then have it.
    let states = [
        (None, true),
        (Some(1), true),
        (Some(2), true),
        (Some(3), false),
        (Some(4), true),
        (None, true),
        (Some(6), true),
    ];
    let confirmed = || {
        drive.state().progress += 1;
        drive.cut_power();
    };
    let storage = server.open().await;
    storage.save(P, with_gems(1)).await.unwrap();
    confirmed();
    storage.deliver(P, &gift("gem"), PATIENCE, add_a_gem).await.unwrap();
    confirmed();
    let session = playing(&storage.start_run("a").await.unwrap(), P, 3).await;
    confirmed();
    session.leave(with_gems(4)).await.unwrap();
    confirmed();
    storage.remove(P).await.unwrap();
    confirmed();
    storage.save(P, with_gems(6)).await.unwrap();
    confirmed();
    storage.close().await.unwrap();

    let cuts = std::mem::take(&mut drive.state().cuts);
    assert!(cuts.len() > 30, "the drive saw only {} moments", cuts.len());
    for (progress, image) in cuts {
        let (server, files) = (rebooted(&image), image.keys().collect::<Vec<_>>());
        let allowed: Vec<_> = states[progress..].iter().take(2).map(|(state, _)| *state).collect();
        if states[progress].1 {
            let plain = PlayersFolder::new(server.players()).read(P).unwrap().map(|file| gems(&file.document));
            assert!(allowed.contains(&plain), "after step {progress} the game would load {plain:?} from {files:?}");
        }
        let read = stored_gems(&server.read().await, P).await;
        assert!(allowed.contains(&read), "after step {progress} a reader sees {read:?} in {files:?}");

        let storage = server.open().await;
        assert_eq!((stored_gems(&storage, P).await, server.gems_in(P, "")), (read, read), "after step {progress}");
        assert!(past(&storage, P).await.iter().all(|(_, origin)| *origin != wayhold_storage::Origin::File));
        storage.save(P, with_gems(9)).await.unwrap();
        assert!(server.kept().is_empty(), "a file of ours was taken for somebody else's");
    }
}

#[tokio::test]
async fn on_a_full_disk_saves_fail_aloud_and_are_stored_when_space_returns() {
    let server = Server::new();
    let run = server.open().await.start_run("a").await.unwrap();
    run.storage().save(Uuid::nil(), with_gems(0)).await.unwrap();
    let sessions = join_all((0..50).map(|index| playing(&run, Uuid::from_u128(index), 1))).await;
    let drive = Drive::under(server.root());
    drive.state().full = true;

    for session in &sessions {
        let error = session.save(with_gems(2)).first_attempt().await.unwrap_err();
        assert!(error.to_string().contains("full"), "{error}");
        assert_eq!(stored_gems(run.storage(), session.player()).await, Some(1));
    }
    assert!(run.storage().health().await.unwrap_err().to_string().contains("full"));
    let left: Vec<_> = sessions.iter().map(|session| session.leave(with_gems(3))).collect();
    PlayersFolder::new(server.players()).write(Uuid::nil(), b"{}").unwrap_err();
    assert_eq!(server.gems_in(Uuid::nil(), ""), Some(0));

    drop(drive);
    assert!(join_all(left).await.iter().all(Result::is_ok));
    assert!(sessions.iter().all(|session| server.gems_in(session.player(), "") == Some(3)));
}

#[tokio::test]
async fn a_full_disk_is_unhealthy_before_anybody_saves() {
    let server = Server::new();
    server.open().await.save(P, with_gems(1)).await.unwrap();
    let storage = server.open().await;
    let drive = Drive::under(server.root());
    drive.state().full = true;
    assert_eq!(stored_gems(&storage, P).await, Some(1));
    assert!(storage.health().await.unwrap_err().to_string().contains("full"));
}

#[tokio::test]
async fn a_rename_that_fails_is_retried_and_the_player_is_never_absent() {
    let server = Server::new();
    let storage = server.open().await;
    storage.save(P, with_gems(1)).await.unwrap();
    let (drive, plain) = (Drive::under(server.root()), PlayersFolder::new(server.players()));

    drive.state().failing_renames = 1;
    plain.write(P, &with_gems(7).to_json()).unwrap_err();
    assert_eq!(server.gems_in(P, ""), Some(1), "the old file is put back");

    drive.state().failing_renames = 3;
    storage.save(P, with_gems(2)).await.unwrap();
    assert_eq!((server.gems_in(P, ""), past_gems(&storage, P).await), (Some(2), vec![1, 2]));
}
