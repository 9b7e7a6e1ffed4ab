//! Several servers or commands that change one settings file at once. They share nothing but the folder.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use futures_util::future::join_all;
use wayhold::admission::Admission;
use wayhold::bson_util::{read_document, write_document};
use wayhold::commands::Sender::Console;
use wayhold::folder::ServerFolder;
use wayhold::warps::{Warp, Warps};
use wayhold::*;
use wayhold_testbed::sample;

use crate::harness::*;

#[tokio::test]
async fn warps_that_are_set_and_removed_at_once_all_count() {
    let server = sample::server(0);
    let folder = ServerFolder::open(server.path()).unwrap();
    let warps = || Warps::new(Some(&folder), None);
    let before = warps().list().await.unwrap().len();
    let set = async |name: String| warps().set(&Warp::new(&name, "hub", HUB_SPAWN, "Ada")).await.unwrap();
    let replace = async |index: usize| {
        set(format!("old{index}")).await;
        set(format!("new{index}")).await;
        warps().remove(&format!("old{index}")).await.unwrap();
    };
    join_all((0..12).map(replace)).await;

    let after = warps().list().await.unwrap();
    assert_eq!((after.len(), after.iter().filter(|warp| warp.name.starts_with("new")).count()), (before + 12, 12));
}

#[tokio::test]
async fn servers_that_make_operators_and_set_a_spawn_at_once_lose_nothing() {
    let server = sample::server(0);
    let open = async |_| Universe::builder().folder(server.path()).storage(Storage::in_memory()).open().await.unwrap();
    let universes = join_all((0..8).map(open)).await;
    let change = async |(index, universe): (usize, &Universe)| {
        say(universe, Console, &format!("op {}", Uuid::from_u128(index as u128 + 1))).await;
        say(universe, Console, "spawn set --position 7 70 7 --world hub").await
    };
    let answers = join_all(universes.iter().enumerate().map(change)).await;

    assert!(answers.iter().all(|answer| answer.contains("7 70 7")), "{answers:?}");
    let permissions = read_document(server.path().join("permissions.json")).unwrap().unwrap();
    let users = permissions.get("users").unwrap().as_document().unwrap();
    assert!((1..=8).all(|index| users.contains_key(&Uuid::from_u128(index).to_string())), "{users:?}");
}

#[test]
fn players_who_are_rekeyed_at_once_all_keep_their_place_on_the_whitelist() {
    let server = sample::server(0);
    let listed: Vec<_> = (0..8).map(|index| sample::uuid(index).to_string()).collect();
    std::fs::write(server.path().join("whitelist.json"), format!(r#"{{"enabled": true, "list": {listed:?}}}"#))
        .unwrap();
    let admission = || Admission::of(&ServerFolder::open(server.path()).unwrap());
    thread::scope(|scope| {
        for index in 0..8 {
            scope.spawn(move || admission().carry_over(sample::uuid(index), sample::uuid(index + 8), false).unwrap());
        }
    });
    for index in 8..16 {
        admission().admits(sample::uuid(index), jiff::Timestamp::now()).unwrap();
    }
}

#[test]
fn a_folder_that_two_servers_found_new_is_set_up_once() {
    let root = tempfile::tempdir().unwrap();
    let [first, second] = [(); 2].map(|()| ServerFolder::open(root.path()).unwrap());
    let world = |folder: ServerFolder| folder.set_up().unwrap().worlds().unwrap().unwrap()[0].uuid;
    assert_eq!(world(first), world(second));
}

#[test]
fn a_reader_always_finds_one_writers_whole_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("shop.json");
    let write = |price: i64| write_document(&path, &Document::new().with("Price", price)).unwrap();
    write(0);
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                assert!(read_document(&path).unwrap().unwrap().contains_key("Price"));
            }
        });
        let writers = [(); 4].map(|()| scope.spawn(|| (1..10).for_each(write)));
        let outcomes = writers.map(|writer| writer.join());
        is_done.store(true, Ordering::Relaxed);
        assert!(outcomes.iter().all(Result::is_ok));
    });
    #[cfg(unix)]
    assert_eq!(folder.path().read_dir().unwrap().count(), 2, "only the file and its .bak are left");
}
