//! Changes to offline players.

use std::fs;
use std::process::Command;

use serde_json::json;
use wayhold::Document;
use wayhold::player::other_identity;
use wayhold_testbed::{files_in, sample};

use crate::binary::{At, list, word};

#[test]
fn what_is_refused_or_only_tried_leaves_no_trace() {
    let server = sample::server(2);
    let (at, before) = (At(server.path()), files_in(server.path()));
    for (command, cause) in [
        ("tp Player0 1 80 1 --world nowhere", "world not found"),
        ("tp Player0 NaN 80 1", "not finite"),
        ("tp Player0 1e999 80 1", "not finite"),
        ("tp Player0 1 -99 1", "out of bounds"),
        ("tp Player0 --back", "no place to go back"),
        ("tp Player0 --warp nowhere", "no warp"),
        ("tp Player0 --home cabin", "no home"),
        ("tp Player0 --server elsewhere", "no server"),
        ("tp Playr0 --spawn", "did you mean Player0"),
        ("set Player0 Transform.Position.Y high", "expected a number"),
        ("set Player0 Player.Inventory.HotBar.Items.0.Quantity 0", "would not load"),
        ("set Player0 Player.GameMode Creative --based-on 7", "conflict"),
        ("unset Player0 Nothing.Here", "has no"),
        ("give Player0 Gem 0", "at least one"),
        ("give Player0 Gem 4000000000", "slots"),
        ("restore Player0 --at 9", "no such revision"),
        ("restore Player0 --at 2001-01-01", "history begins"),
        ("erase Player0", "--yes"),
        ("warps set far 1 80 1 --world nowhere", "world not found"),
    ] {
        at.fails(command, cause);
    }
    let rekey = format!("rekey Player0 {}", sample::uuid(9));
    for command in
        ["tp Player0 --spawn", "give Player0 Gem", "remove Player0", "erase Player0", "warps remove market", &rekey]
    {
        assert!(at.ok(&format!("{command} --dry-run")).contains("dry run"), "{command}");
    }
    assert!(files_in(server.path()) == before);
}

#[test]
fn every_change_names_its_file_and_can_be_rolled_back_byte_for_byte() {
    let server = sample::server(2);
    let (at, player) = (At(server.path()), sample::uuid(0));
    let original = at.text(player);
    for command in [
        "tp Player0 ~ ~5 ~-2.5 --yaw -90",
        "tp Player0 --to player1",
        "tp Player0 --warp MARKET",
        "set Player0 Transform.Position.X -7",
        "unset Player0 Mod_Karma",
        "give Player0 Gem 3",
        "homes Player0 set base",
        "remove Player0",
    ] {
        let report = at.json(command);
        assert_eq!(report["file"], json!(at.file(player)));
        assert!(fs::read_to_string(at.file(player)).ok().as_ref() != Some(&original), "{command}");
        at.ok(&format!("restore Player0 --at {} --yes", report["previous_revision"]));
        assert!(at.text(player) == original, "{command}");
    }
    assert_eq!(at.json("history Player0")[0]["by"], "tester");
}

#[test]
fn a_gift_with_an_id_arrives_once_even_when_sent_at_once_from_several_processes() {
    let server = sample::server(1);
    let at = At(server.path());
    std::thread::scope(|scope| {
        for id in ["a", "a", "a", "b", "b", "c"] {
            scope.spawn(move || at.ok(&format!("give Player0 Gem 5 --id {id}")));
        }
    });
    assert_eq!(at.json("give Player0 Gem 5 --id a")["repeated"], true);
    assert_eq!(at.owned("Player0", "Gem"), 15);
}

#[test]
fn a_gift_copies_durability_from_anybodys_stack_and_says_when_it_saw_none() {
    let server = sample::server(2);
    let at = At(server.path());
    at.ok(r#"set Player1 Player.Inventory.Storage.Items.30 {"Id":"Rare_Axe","Quantity":1,"Durability":2.0,"MaxDurability":77.0}"#);
    assert_eq!(at.run("give Player0 rare_axe").err, "");
    let shown = at.json("show Player0");
    assert_eq!(list(&shown["items"]).iter().find(|stack| stack["id"] == "Rare_Axe").unwrap()["durability"], 77.0);
    assert!(at.run("give Player0 Unheard_Of").err.contains("no stored stack"));

    assert_eq!(at.run("give Player0 Mod_Lute 2 --durability 40").err, "");
    let shown = at.json("show Player0");
    let lutes = list(&shown["items"]).iter().filter(|stack| stack["id"] == "Mod_Lute");
    assert_eq!(lutes.map(|stack| stack["durability"].as_f64()).collect::<Vec<_>>(), [Some(40.0); 2]);
}

#[test]
fn equipment_that_one_of_very_many_owns_is_given_with_its_durability() {
    let server = sample::server(0);
    let at = At(server.path());
    (0..600).for_each(|index| fs::write(at.file(sample::uuid(index)), "{}").unwrap());
    let last = fs::read_dir(server.path().join("universe/players")).unwrap().last().unwrap().unwrap().path();
    let mut owner = sample::player(0);
    let stack = Document::new().with("Id", "Weapon_Rare").with("MaxDurability", 77.0);
    owner.set_at("Components.Player.Inventory.Storage.Items.30", stack).unwrap();
    fs::write(&last, owner.to_json()).unwrap();

    let player = [0, 1].map(sample::uuid).into_iter().find(|player| at.file(*player) != last).unwrap();
    at.ok(&format!("give {player} weapon_rare"));
    assert_eq!(at.json(&format!("show {player}"))["items"][0]["durability"], 77.0);
}

#[test]
fn the_printed_undo_works_as_it_stands_after_a_repair_and_on_a_storage_that_was_named() {
    let server = sample::server(1);
    let (at, sqlite) = (At(server.path()), format!("sqlite:{}", word(&server.path().join("players.db"))));
    fs::write(
        at.file(sample::uuid(0)),
        at.text(sample::uuid(0)).replace(r#""World": "default""#, r#""World": "gone""#),
    )
    .unwrap();
    at.ok(&format!("migrate --to {sqlite}"));
    let said = at.ok(&format!("check --repair --storage {sqlite}"));
    assert_eq!(at.json(&format!("show Player0 --storage {sqlite}"))["world"], "default");
    let undo = said.lines().find_map(|line| line.strip_prefix("undo: ")).unwrap();
    assert!(Command::new("sh").args(["-c", undo]).output().unwrap().status.success(), "{undo}");
    assert_eq!(at.json(&format!("show Player0 --storage {sqlite}"))["world"], "gone");
}

#[test]
fn a_gift_to_a_full_inventory_waits_blocks_nothing_and_arrives_when_there_is_room() {
    let server = sample::server(1);
    let at = At(server.path());
    at.ok("give Player0 Filler 1400");
    assert!(at.ok("give Player0 Gem --id kept").contains("waiting"));
    assert_eq!(at.json("give Player0 Gem 2 --id cancelled")["status"], "waiting");
    assert_eq!(at.json("tp Player0 1 80 1")["status"], "changed");
    assert_eq!(list(&at.json("inbox Player0 --cancel cancelled")).len(), 1);

    at.ok("unset Player0 Player.Inventory.Storage.Items.30");
    assert_eq!((at.owned("Player0", "Gem"), at.json("inbox Player0")), (1, json!([])));
}

#[test]
fn a_name_that_two_players_share_lists_both_and_changes_nothing() {
    let server = sample::server(2);
    let at = At(server.path());
    at.ok("set Player1 Nameplate.Text PLAYER0");
    let refused = at.fails("give player0 Gem", &sample::uuid(0).to_string());
    assert!(refused.err.contains(&sample::uuid(1).to_string()));
    assert_eq!(at.owned(&sample::uuid(0).simple().to_string().to_uppercase(), "Gem"), 0);
}

#[test]
fn rekey_takes_homes_and_history_along_and_the_replaced_player_can_be_restored() {
    let server = sample::server(2);
    let (at, old, new) = (At(server.path()), sample::uuid(0), sample::uuid(1));
    let replaced = at.text(new);
    at.ok("homes Player0 set base 1 70 -3 --world hub");
    at.ok(&format!("rekey Player0 {new}"));
    assert!(!at.file(old).exists());
    assert_eq!(at.json("show Player0")["uuid"], new.to_string());
    assert_eq!(other_identity(&at.document(new), new), None);
    at.ok("tp Player0 --home");
    assert_eq!(at.json("show Player0")["world"], "hub");

    at.ok("restore Player0 --at 2");
    assert_eq!((at.json("homes Player0"), other_identity(&at.document(new), new)), (json!([]), None));
    at.ok(&format!("restore {new} --at 1 --yes"));
    assert!(at.text(new) == replaced);
}

#[test]
fn erase_leaves_no_trace_of_the_player() {
    let server = sample::server(2);
    let at = At(server.path());
    at.ok("set Player1 Nameplate.Text Zanzibar");
    at.ok("give Zanzibar Gem");
    at.ok("erase Zanzibar --yes");
    at.fails(&format!("history {}", sample::uuid(1)), "no player");
    assert!(
        files_in(server.path()).values().all(|bytes| !bytes.windows(8).any(|it| it.eq_ignore_ascii_case(b"zanzibar")))
    );
}

#[test]
fn warps_are_set_listed_used_and_removed() {
    let server = sample::server(1);
    let at = At(server.path());
    at.ok("warps set Old§Mill -4 70 9 --world HUB --yaw 90");
    assert_eq!(list(&at.json("warps")).iter().map(|warp| &warp["name"]).collect::<Vec<_>>(), ["Old Mill", "market"]);
    at.ok("tp Player0 --warp old§mill");
    assert_eq!(at.json("show Player0 Transform.Rotation.Yaw"), f64::from(std::f32::consts::FRAC_PI_2));
    assert_eq!(at.json("show Player0")["world"], "hub");
    at.ok("warps remove market");
    assert_eq!(list(&at.json("warps list")).len(), 1);
}

#[test]
fn one_downloaded_file_is_changed_in_place_and_its_neighbours_are_not_seen() {
    for ending in [".json", " (1).json"] {
        let downloads = tempfile::tempdir().unwrap();
        let file = downloads.path().join(format!("{}{ending}", sample::uuid(0)));
        fs::write(&file, sample::player(0).to_json()).unwrap();
        fs::write(downloads.path().join(format!("{}.json", sample::uuid(1))), sample::player(1).to_json()).unwrap();
        let at = At(&file);
        assert_eq!(list(&at.json("list")).len(), 1);
        at.fails("tp Player1 --spawn", "did you mean Player0");
        assert_eq!(files_in(downloads.path()).len(), 2);

        at.ok("tp Player0 1 80 1 --world anywhere");
        assert!(fs::read_to_string(&file).unwrap().contains("anywhere"));
        at.ok("check");
        at.ok("restore Player0 --at 1");
        assert!(fs::read(&file).unwrap() == sample::player(0).to_json(), "{ending}");
    }
}
