//! Looking back, and bringing back.

use std::fs;

use serde_json::json;
use wayhold_testbed::sample;

use crate::binary::{At, list};

#[test]
fn a_file_changed_by_hand_is_what_is_read_and_both_versions_are_in_history() {
    let server = sample::server(1);
    let (at, player) = (At(server.path()), sample::uuid(0));
    at.ok("give Player0 Gem 5");
    let ours = at.text(player);
    fs::write(at.file(player), ours.replace("\"Gem\"", "\"Ruby\"")).unwrap();
    assert_eq!(at.json("diff Player0")["message"], "lost 5 Gem, gained 5 Ruby");

    at.ok("tp Player0 --spawn --world hub");
    assert_eq!((at.owned("Player0", "Ruby"), at.revisions("Player0")), (5, vec![4, 3, 2, 1]));
    assert!(at.ok("show Player0 --at 2 --raw") == ours);
}

#[test]
fn diff_blame_and_find_speak_of_items() {
    let server = sample::server(3);
    let at = At(server.path());
    at.ok("give Player0 Gem 64");
    at.ok(r#"set Player1 Player.Inventory.Storage.Items.30 {"Id":"Bag","Metadata":{"Items":[{"Id":"Gem","Quantity":99}]}}"#);
    let found = at.json("find --item gem --where Transform.Position.Y>0");
    let counts: Vec<_> = list(&found).iter().map(|it| (it["name"].as_str().unwrap(), it["count"].as_i64())).collect();
    assert_eq!(counts, [("Player1", Some(99)), ("Player0", Some(64))]);

    at.ok("unset Player0 Player.Inventory.HotBar.Items.7");
    at.ok("tp Player0 --spawn --world hub");
    let diff = at.ok("diff Player0 2");
    assert!(diff.contains("lost 64 Gem") && diff.contains("to hub (0.5, 80.0, 0.5)"), "{diff}");
    let changes = |path: &str| -> Vec<_> {
        list(&at.json(&format!("blame Player0 {path}"))).iter().map(|it| json!([it["revision"], it["after"]])).collect()
    };
    assert_eq!(changes("Gem"), [json!([3, 0]), json!([2, 64])]);
    assert_eq!(changes("Player.PlayerData.World"), [json!([4, "hub"]), json!([1, "default"])]);
}

#[test]
fn a_restore_brings_back_only_the_part_that_was_asked_for() {
    let server = sample::server(1);
    let at = At(server.path());
    for command in ["give Player0 Gem 5", "unset Player0 Player.Inventory.HotBar.Items.7", "give Player0 Ruby"] {
        at.ok(command);
    }
    at.ok("tp Player0 --spawn --world hub");
    at.ok("set Player0 Player.GameMode Creative");
    let state = || {
        let shown = at.json("show Player0");
        json!([at.owned("Player0", "Gem"), at.owned("Player0", "Ruby"), shown["world"], shown["game_mode"]])
    };
    for (part, expected) in [
        ("lost-items", json!([5, 1, "hub", "Creative"])),
        ("inventory", json!([5, 0, "hub", "Creative"])),
        ("location", json!([5, 0, "default", "Creative"])),
        ("Player.GameMode", json!([5, 0, "default", "Adventure"])),
    ] {
        at.ok(&format!("restore Player0 --at 2 --only {part} --yes"));
        assert_eq!(state(), expected, "{part}");
    }
    at.fails("restore Player0 --at 2 --only inventry", "has no inventry");
}

#[test]
fn restoring_everybody_gives_each_their_last_state_by_then_and_lists_those_with_none() {
    let server = sample::server(3);
    let at = At(server.path());
    at.ok("give Player0 Gem 5");
    let time = at.json("history Player0")[0]["time"].as_str().unwrap().to_owned();
    at.ok("give Player0 Gem 95");
    at.ok("remove Player1");
    fs::write(at.file(sample::uuid(3)), sample::player(3).to_json()).unwrap();

    let said = at.ok(&format!("restore --all --at {time} --yes"));
    assert!(said.contains("Player3: no state at that time") && said.contains("2 changed"), "{said}");
    assert_eq!((at.owned("Player0", "Gem"), list(&at.json("list")).len()), (5, 4));
    assert_eq!(at.revisions("Player2"), [1]);
    at.fails("restore --all --at 1", "needs a time");
}

#[test]
fn a_time_as_history_prints_it_names_that_revision() {
    let server = sample::server(1);
    let at = At(server.path());
    at.ok("give Player0 Gem");
    let table = at.ok("history Player0");
    let newest: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(at.json(&format!("show Player0 --at {}§{}", newest[1], newest[2]))["revision"], 2);
    assert_eq!(at.json("pin Player0")["revision"], 2);
    assert_eq!(at.json("history Player0")[0]["pinned"], true);
}

#[test]
fn history_sums_up_a_loss_of_many_kinds() {
    let server = sample::server(1);
    let at = At(server.path());
    for gift in ["Gem 3", "Ruby 70", "Opal 9"] {
        at.ok(&format!("give Player0 {gift}"));
    }
    at.ok("restore Player0 --at 1 --yes");
    let history = at.ok("history Player0");
    assert!(history.contains("lost 82 items (70 Ruby and 2 other kinds)\n") && history.contains("gained 9 Opal\n"));
}
