//! Who may join, and who may do what, by the game's files in their early and later forms.

use std::fs;

use tempfile::TempDir;
use wayhold::commands::Permissions;
use wayhold::commands::Sender::Console;
use wayhold::{Document, Universe, bson_util};
use wayhold_testbed::sample;

use crate::harness::{join, say};

/// `@0` stands for the first sample player's UUID, and so on.
fn with_uuids(text: &str) -> String {
    (0..4).fold(text.to_owned(), |text, index| text.replace(&format!("@{index}"), &sample::uuid(index).to_string()))
}

async fn server(files: &[(&str, &str)], save: impl Fn(String) -> Vec<u8>) -> (TempDir, Universe) {
    let folder = sample::server(0);
    for (name, text) in files {
        fs::write(folder.path().join(name), save(with_uuids(text))).unwrap();
    }
    let universe = Universe::builder().folder(folder.path()).open().await.unwrap();
    (folder, universe)
}

fn answers(universe: &Universe) -> [String; 4] {
    [0, 1, 2, 3].map(|index| universe.admits(sample::uuid(index)).err().map(|it| it.to_string()).unwrap_or_default())
}

fn permissions(text: &str) -> Permissions {
    Permissions::try_from(&Document::parse(with_uuids(text)).unwrap()).unwrap()
}

#[tokio::test]
async fn bans_and_the_whitelist_hold_in_both_forms_however_they_are_saved() {
    let early = [
        (
            "bans.json",
            r#"[{"type": "infinite", "target": "@0", "reason": "Lava"},
            {"type": "timed", "target": "@1", "expiresOn": 4102444800000}, {"target": "@2", "expiresOn": 1000}]"#,
        ),
        ("whitelist.json", r#"{"enabled": true, "list": ["@0", "@1", "@2"]}"#),
    ];
    let later = [
        ("config.json", r#"{"RequireJoinPermission": true, "BanStorage": {"Type": "Disk", "Path": "kept-out.json"}}"#),
        (
            "kept-out.json",
            r#"{"Version": 1, "Bans": [{"Target": "@0", "Reason": "Lava", "ExpiresOn": "soon"},
            {"Target": "@1", "Expires": "2100-01-01T00:00:00Z"}, {"Target": "@2", "ExpiresOn": 1000}]}"#,
        ),
        (
            "permissions.json",
            r#"{"users": {"@0": {"groups": ["hytale:Admin"]}, "@2": {"permissions": ["hytale.server.join"]}}}"#,
        ),
        ("whitelist.json.migrated", r#"{"enabled": true, "list": []}"#),
    ];
    let ways: [fn(String) -> Vec<u8>; 3] = [
        String::into_bytes,
        |text| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")).into_bytes(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    let expected = [
        "You are banned: Lava",
        "You are banned until 2100-01-01T00:00:00Z",
        "",
        "You are not on this server's whitelist",
    ];
    for files in [&early[..], &later[..]] {
        for save in ways {
            assert_eq!(answers(&server(files, save).await.1), expected);
        }
    }
}

#[tokio::test]
async fn the_end_of_a_ban_is_the_same_in_each_spelling() {
    for end in ["4102444800000", "4102444800", "'4102444800000'", "'2100-01-01T01:00:00+01:00'"] {
        let bans = format!("{{Bans: [{{Target: '@0', Expires: {end}}}]}}");
        let (_folder, universe) = server(&[("bans.json", &bans)], String::into_bytes).await;
        assert_eq!(answers(&universe)[0], "You are banned until 2100-01-01T00:00:00Z", "{end}");
    }
}

#[tokio::test]
async fn nobody_joins_while_it_is_in_doubt_who_may() {
    for file in [
        ("bans.json", "[{target: 'Ada'}]"),
        ("bans.json", "{Ban: [{Target: '@0'}]}"),
        ("bans.json", "[]]"),
        ("whitelist.json", "{list: ['@0']}"),
        ("whitelist.json", "['@0']"),
        ("config.json", "{BanStorage: {Type: 'MongoDb'}}"),
    ] {
        let (folder, universe) = server(&[file], String::into_bytes).await;
        assert!(answers(&universe).iter().all(|answer| answer.contains("cannot tell who may join")), "{file:?}");
        fs::remove_file(folder.path().join(file.0)).unwrap();
        assert_eq!(universe.admits(sample::uuid(0)).is_ok(), file.0 != "config.json");
    }
}

#[test]
fn the_nearest_group_that_names_a_node_decides_and_the_built_in_ones_inherit() {
    let permissions = permissions(
        r#"{"users": {"@0": {"groups": ["op"]}, "@1": {"groups": ["my:Staff"]}, "@2": {"groups": []}},
            "groups": {"hytale:Adventurer": {"permissions": ["a", "-b", "c"]}, "hytale:Admin": {"permissions": ["x"]},
                "my:Staff": {"parent": "my:Helper", "permissions": ["b", "-c"]}, "my:Helper": {"parent": "Creative"},
                "my:Loop": {"parent": "my:Loop"}}}"#,
    );
    let nodes = ["a", "b", "c", "hytale.command.teleport.self", "other"];
    let (yes, no) = (Some(true), Some(false));
    let decisions = |index| nodes.map(|node| permissions.decide(sample::uuid(index), node));
    assert_eq!(
        [0, 1, 2, 3].map(decisions),
        [[yes; 5], [yes, yes, no, yes, None], [None; 5], [yes, no, yes, None, None]]
    );
}

#[test]
fn a_file_of_the_early_game_keeps_its_meaning() {
    let permissions = permissions(
        r#"{"users": {"@0": {"groups": ["OP"]}, "@1": {"groups": []}}, "groups": {"OP": ["a"], "Default": ["b"], "Adventure": ["c"]}}"#,
    );
    let decisions = |index| ["a", "b", "c"].map(|node| permissions.decide(sample::uuid(index), node).is_some());
    assert_eq!([0, 1].map(decisions), [[true, false, false], [false, true, false]]);
}

#[tokio::test]
async fn op_and_deop_write_the_form_that_the_file_has() {
    for (file, operators) in
        [("{}", "hytale:Admin"), ("{groups: {Staff: {}}}", "hytale:Admin"), ("{groups: {Default: []}}", "OP")]
    {
        let (folder, universe) = server(&[("permissions.json", file)], String::into_bytes).await;
        let (player, _client) = join(&universe, 0).await;
        let groups = || {
            let file = bson_util::read_document(folder.path().join("permissions.json")).unwrap().unwrap();
            file.at(&with_uuids("users.@0.groups")).map(|groups| groups.at("0").unwrap().as_str().unwrap().to_owned())
        };
        say(&universe, Console, "op Player0").await;
        assert_eq!(
            (groups().as_deref(), &*say(&universe, &player, "/who").await),
            (Some(operators), "Online (1): Player0")
        );
        say(&universe, Console, "deop Player0").await;
        assert!(groups().is_none() && say(&universe, &player, "/who").await.starts_with("You lack"));
    }
}

#[tokio::test]
async fn deop_says_so_if_another_group_still_grants_everything() {
    let file = "{users: {'@0': {groups: ['hytale:Admin', 'OP', 'Owner']}}, groups: {Owner: {parent: 'hytale:Admin'}}}";
    let (_folder, universe) = server(&[("permissions.json", file)], String::into_bytes).await;
    assert!(say(&universe, Console, &with_uuids("deop @0")).await.contains("still has *"));
}

#[tokio::test]
async fn a_teleporters_warp_is_deleted_only_when_that_is_confirmed() {
    let warps = "{Warps: [{Id: 'Tower', World: 'hub', X: 0, Y: 9, Z: 0, Creator: '*Teleporter'}]}";
    let (_folder, universe) = server(&[("universe/warps.json", warps)], String::into_bytes).await;
    assert!(say(&universe, Console, "warp remove Tower").await.contains("--confirm"));
    assert_eq!(say(&universe, Console, "warp remove Tower --confirm").await, "Warp Tower is deleted.");
}
