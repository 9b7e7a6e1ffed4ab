//! A database that is found damaged, beside good files.

use std::fs;

use futures_util::future::join_all;
use wayhold_document::Document;
use wayhold_storage::{Revision, Storage};
use wayhold_testbed::{files_in, sample};

use super::Server;
use crate::gems::*;

const PLAYERS: u64 = 4;
const SAVES: i64 = 30;

/// What is done to the file, and how many revisions of each player are left at least.
type Harm = (&'static str, fn(&mut Vec<u8>), usize);

/// Different enough from the one before to take a page or so.
fn state(index: u64, count: i64) -> Document {
    let noise: String = (0..30).map(|step| sample::uuid(count as u64 * 100 + step).to_string()).collect();
    sample::player(index).with("Gems", count).with("Noise", noise.as_str())
}

async fn stopped_after_playing() -> Server {
    let server = Server::new();
    let storage = server.open().await;
    let run = storage.start_run("a").await.unwrap();
    let play = async |index| {
        let session = run.join(sample::uuid(index), None).await.unwrap().session;
        for count in 1..=SAVES {
            session.save(state(index, count)).await.unwrap();
        }
    };
    join_all((0..PLAYERS).map(play)).await;
    run.close(PATIENCE).await.unwrap();
    storage.close().await.unwrap();
    server
}

async fn assert_everybody_is_current(storage: &Storage, what: &str) {
    for index in 0..PLAYERS {
        assert_eq!(stored_gems(storage, sample::uuid(index)).await, Some(SAVES), "{what}");
    }
}

#[tokio::test]
async fn the_files_are_used_and_what_can_be_read_is_salvaged() {
    let original = stopped_after_playing().await;
    let harms: [Harm; 4] = [
        ("cut in half", |bytes| bytes.truncate(bytes.len() / 2), 5),
        ("a stretch zeroed", |bytes| bytes[60_000..64_000].fill(0), 10),
        ("its table of heads zeroed", |bytes| bytes[2048..3072].fill(0), SAVES as usize),
        ("its start overwritten", |bytes| bytes[..2000].fill(b'x'), 1),
    ];
    for (what, harm, at_least) in harms {
        let server = original.crashed();
        let mut bytes = fs::read(server.database()).unwrap();
        harm(&mut bytes);
        fs::write(server.database(), &bytes).unwrap();

        let before = files_in(server.root());
        let reader = server.read().await;
        assert_everybody_is_current(&reader, what).await;
        assert!(reader.database_damage(true).await.unwrap().is_some(), "{what}");
        assert!(files_in(server.root()) == before, "{what}: reading changed something");

        let storage = server.open().await;
        storage.salvage().await.unwrap();
        assert_eq!(storage.database_damage(true).await.unwrap(), None, "{what}");
        assert_everybody_is_current(&storage, what).await;
        for player in (0..PLAYERS).map(sample::uuid) {
            let past = past_gems(&storage, player).await;
            assert!(past.len() >= at_least && past.is_sorted() && past.last() == Some(&SAVES), "{what}: {past:?}");
            storage.save(player, with_gems(0)).await.unwrap();
            assert_eq!(server.gems_in(player, ""), Some(0));
        }
        assert!(fs::read(&server.kept_databases()[0]).unwrap() == bytes, "{what}: the damaged file was changed");
        assert!(server.kept().is_empty(), "{what}");
    }
}

#[tokio::test]
async fn verifying_finds_an_old_revision_that_no_load_would_read() {
    let server = Server::new();
    let storage = server.open().await;
    for count in 1..=3 {
        storage.save(P, with_gems(count)).await.unwrap();
    }
    storage.remove(P).await.unwrap();
    assert_eq!(storage.verify_history(P).await.unwrap().damaged, []);

    let database = rusqlite::Connection::open(server.database()).unwrap();
    database.execute_batch("UPDATE revisions SET body = x'00' WHERE number = 2").unwrap();
    let verified = storage.verify_history(P).await.unwrap();
    assert_eq!((verified.revisions, verified.damaged), (4, vec![Revision(2)]));
}
