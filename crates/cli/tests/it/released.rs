//! What version 0.1.0 stored opens whole. `tests/released` has the fixture, and says how it was made.

use std::fs;

use flate2::read::GzDecoder;
use serde_json::{Map, Value as Json};
use tempfile::TempDir;
#[cfg(unix)]
use wayhold_testbed::services::{Engine, Server, USER};

use crate::binary::{At, list};

const CYD: &str = "00000000-0000-4000-8000-000000000003";

#[test]
fn on_disk() {
    opens_whole(&unpacked(), "server");
}

#[test]
fn on_sqlite() {
    opens_whole_in(&unpacked(), Json::from_iter([("Type", "Sqlite"), ("ConnectionString", "sqlite:../players.db")]));
}

#[cfg(unix)]
#[wayhold_needs::needs(postgres)]
#[test]
fn on_postgres() {
    opens_whole_from_dump(Engine::Postgres, "Postgres", &format!("SET ROLE {USER};"));
}

#[cfg(unix)]
#[wayhold_needs::needs(mariadb)]
#[test]
fn on_mysql() {
    opens_whole_from_dump(Engine::MySql, "MySql", "");
}

fn unpacked() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let archive = include_bytes!("../released/stored.tar.gz");
    tar::Archive::new(GzDecoder::new(&archive[..])).unpack(folder.path()).unwrap();
    folder
}

#[cfg(unix)]
fn opens_whole_from_dump(engine: Engine, storage_type: &str, preamble: &str) {
    let fixture = unpacked();
    let dump = fs::read_to_string(fixture.path().join(engine.scheme()).with_extension("sql")).unwrap();
    let database = Server::shared(engine).new_database();
    database.sql(&format!("{preamble}{dump}"));
    opens_whole_in(&fixture, Json::from_iter([("Type", storage_type), ("ConnectionString", &database.url())]));
}

/// From a server that has nothing but this storage.
fn opens_whole_in(fixture: &TempDir, storage: Json) {
    let server = fixture.path().join("other");
    fs::create_dir_all(server.join("universe")).unwrap();
    fs::write(server.join("config.json"), Json::from_iter([("PlayerStorage", storage)]).to_string()).unwrap();
    opens_whole(fixture, "other");
}

fn opens_whole(fixture: &TempDir, server: &str) {
    let server = fixture.path().join(server);
    let at = At(&server);
    let answers = fs::read(fixture.path().join("answers.json")).unwrap();
    let answers: Map<_, _> = serde_json::from_slice(&answers).unwrap();
    assert_eq!(answers.len(), 15);
    for (line, then) in &answers {
        let now = at.json(line);
        let is_same = if line.contains("--raw") { now == *then } else { has_all_of(&now, then) };
        assert!(is_same, "{line}\nthen: {then}\nnow: {now}");
    }

    // A finished change is not made again, and can be taken back.
    at.ok("give Ada Ore_Gold 5 --id order-1");
    assert_eq!(at.owned("Ada", "Ore_Gold"), 5);
    at.ok("undo Ada order-1 --yes");
    assert_eq!(at.owned("Ada", "Ore_Gold"), 0);

    // Those that wait arrive, once.
    at.ok("set Bea Player.Inventory.Storage.Capacity 9");
    at.ok("inbox Bea --retry");
    assert_eq!(["Ore_Cobalt", "Ore_Gold", "Wood_Oak"].map(|item| at.owned("Bea", item)), [7, 3, 1]);
    assert!(list(&at.json("inbox Bea")).is_empty());

    at.ok(&format!("restore {CYD} --at 1 --yes"));
    assert_eq!(at.owned("Cyd", "Ore_Iron"), 4);
}

/// Whether `now` is `then`, apart from keys that later versions have added.
fn has_all_of(now: &Json, then: &Json) -> bool {
    match (now, then) {
        (Json::Object(now), Json::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| has_all_of(now, then)))
        }
        (Json::Array(now), Json::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| has_all_of(now, then))
        }
        _ => now == then,
    }
}
