//! Restores, undos and imports that must neither double an item nor destroy one.

mod combined;

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::json;
use tempfile::TempDir;
use wayhold::player::full_path;
use wayhold::{Document, Value};
use wayhold_testbed::{files_in, sample};

use crate::binary::{At, list, word};

const STORAGE: &str = "StorageInventory.Inventory.Items";

/// A server with one player, whose inventory is empty and has 45 slots.
struct Game {
    server: TempDir,
    player: Document,
}

impl Game {
    fn new() -> Self {
        let mut game = Self { server: sample::server(0), player: sample::split_player(0) };
        for container in ["Storage", "Hotbar", "Armor", "Utility", "Tool"] {
            game.set(&format!("{container}Inventory.Inventory.Items"), "{}");
        }
        game.saves();
        game
    }

    fn at(&self) -> At<'_> {
        At(self.server.path())
    }

    fn set(&mut self, path: &str, value: &str) -> &mut Self {
        self.player.set_at(&full_path(path), value.parse::<Value>().unwrap()).unwrap();
        self
    }

    fn holds(&mut self, slot: u32, id: &str, quantity: u32) -> &mut Self {
        self.set(&format!("{STORAGE}.{slot}"), &format!(r#"{{"Id": "{id}", "Quantity": {quantity}}}"#))
    }

    fn drops(&mut self, slot: u32) -> &mut Self {
        self.player.remove_at(&full_path(&format!("{STORAGE}.{slot}")));
        self
    }

    /// Puts a different item into every slot that is free.
    fn fills_up(&mut self) -> &mut Self {
        for (container, slots) in [(STORAGE, 36), ("HotbarInventory.Inventory.Items", 9)] {
            for path in (0..slots).map(|slot| format!("{container}.{slot}")) {
                if self.player.at(&full_path(&path)).is_none() {
                    self.set(&path, &format!(r#"{{"Id": "Junk_{}", "Quantity": 1}}"#, path.replace('.', "_")));
                }
            }
        }
        self
    }

    /// The game reads the file, with whatever an operator has done to it.
    fn logs_in(&mut self) -> &mut Self {
        self.player = self.at().document(sample::uuid(0));
        self
    }

    /// Saves what the game has in memory, and gives the revision.
    fn saves(&mut self) -> u64 {
        fs::write(self.at().file(sample::uuid(0)), self.player.to_json()).unwrap();
        self.at().json("pin Player0")["revision"].as_u64().unwrap()
    }

    fn owned(&self, item: &str) -> i64 {
        let found = self.at().json(&format!("find --item {item}"));
        list(&found).first().map_or(0, |player| player["count"].as_i64().unwrap())
    }
}

fn run_printed_undo(said: &str) {
    let undo = said.lines().find_map(|line| line.strip_prefix("undo: ")).unwrap();
    assert!(Command::new("sh").args(["-c", undo]).stdin(Stdio::null()).output().unwrap().status.success(), "{undo}");
}

#[test]
fn take_reaches_every_container_and_bag_and_its_undo_gives_the_same_back() {
    let mut game = Game::new();
    let bag =
        r#"{"Id": "Sack", "Quantity": 1, "Metadata": {"Container": {"Items": [{"Id": "Coal", "Quantity": 50}]}}}"#;
    game.holds(0, "Coal", 100).holds(1, "Coal", 100).set(&format!("{STORAGE}.2"), bag);
    game.set("Mod_Bank", r#"{"Capacity": 1, "Items": {"0": {"Id": "Coal", "Quantity": 50}}}"#).saves();
    game.at().ok("take Player0 coal 200");
    assert_eq!(game.owned("Coal"), 100);
    game.at().ok("take Player0 Coal");
    assert_eq!((game.owned("Coal"), game.owned("Sack")), (0, 1));

    for expected in [100, 300] {
        game.at().ok("undo Player0");
        assert_eq!(game.owned("Coal"), expected);
    }
    game.at().fails("undo Player0", "no change to undo");
}

#[test]
fn an_equipped_rune_is_owned_and_is_not_given_again() {
    let mut game = Game::new();
    let then = game.holds(0, "Rune_Frost", 1).saves();
    let equipped = r#"{"Id": "Simple", "Capacity": 6, "Items": {"0": {"Id": "Rune_Frost", "Quantity": 1}}}"#;
    game.drops(0).set("AbilitySlotsInventory.Inventory", equipped).saves();

    assert_eq!(game.at().json("show Player0")["items"][0]["container"], "abilities");
    assert_eq!(list(&game.at().json("blame Player0 Rune_Frost")).len(), 1);
    game.at().fails("set Player0 AbilitySlotsInventory.Inventory.Items.0.Quantity 0", "would not load");
    for part in ["lost-items", "inventory"] {
        game.at().ok(&format!("restore Player0 --at {then} --only {part}"));
        assert_eq!(game.owned("Rune_Frost"), 1, "{part}");
    }
}

#[test]
fn an_item_with_other_metadata_is_shown_as_changed_and_comes_back_only_by_name() {
    let mut game = Game::new();
    let then = game.holds(0, "Cage", 1).set(&format!("{STORAGE}.0.Metadata.Animal"), "'Fox'").saves();
    game.holds(0, "Cage", 1).saves();
    assert!(game.at().ok("diff Player0").contains("changed 1 Cage"));

    let restore = format!("restore Player0 --at {then} --only lost-items");
    assert!(game.at().run(&restore).err.contains("1 Cage changed"));
    assert_eq!(game.owned("Cage"), 1);
    for _ in 0..2 {
        game.at().ok(&format!("{restore} --item cage"));
        assert!(game.owned("Cage") == 2 && game.at().text(sample::uuid(0)).contains("Fox"));
    }
}

#[test]
fn a_restore_can_be_limited_to_some_items_and_to_a_span_and_gives_that_once() {
    let mut game = Game::new();
    let then = game.holds(0, "Coal", 60).holds(1, "Bread", 9).saves();
    let death = game.holds(0, "Coal", 40).saves();
    game.drops(0).drops(1).saves();

    let restore = format!("restore Player0 --at {then} --only lost-items");
    for _ in 0..2 {
        game.at().ok(&format!("{restore} --until {death}"));
        assert_eq!((game.owned("Coal"), game.owned("Bread")), (20, 0));
    }
    game.at().ok(&format!("{restore} --item Bread=4"));
    assert_eq!((game.owned("Coal"), game.owned("Bread")), (20, 4));
    game.at().fails(&format!("restore Player0 --at {death} --only lost-items --until {then}"), "earlier");
    game.at()
        .fails(&format!("restore Player0 --at {then} --only inventory --item Coal"), "only a restore of lost-items");
}

#[test]
fn a_previewed_gift_that_waits_outlasts_the_next_save() {
    let mut game = Game::new();
    let seen = game.fills_up().saves();
    assert_eq!(game.at().json(&format!("give Player0 Lantern --based-on {seen}"))["status"], "waiting");
    game.drops(0).saves();
    assert!(game.at().ok("inbox Player0 --retry").contains("arrived: give 1 Lantern: gained 1 Lantern"));
}

#[test]
fn what_fits_of_a_restore_arrives_and_the_rest_is_not_worked_out_again() {
    let mut game = Game::new();
    let then = game.holds(0, "Sword", 1).holds(1, "Shield", 1).holds(2, "Silver", 100).fills_up().saves();
    game.drops(0).holds(1, "Dirt", 3).saves();
    let restore = format!("restore Player0 --at {then} --only lost-items");
    assert!(game.at().ok(&restore).contains("gained 1 Sword; there is no room for 1 Shield"));
    assert_eq!(game.at().json(&restore)["status"], "unchanged");

    // The silver goes into a chest, to make room.
    game.logs_in().drops(1).drops(2).saves();
    assert!(game.at().ok("inbox Player0 --retry").contains("gained 1 Shield"));
    assert_eq!(["Sword", "Shield", "Silver"].map(|item| game.owned(item)), [1, 1, 0]);
}

#[test]
fn a_whole_restore_asks_before_it_takes_items_and_cancels_what_would_double_its_own() {
    let mut game = Game::new();
    let then = game.holds(0, "Sword", 1).saves();
    game.drops(0).fills_up().saves();
    assert_eq!(game.at().json(&format!("restore Player0 --at {then} --only lost-items"))["status"], "waiting");

    let restore = format!("restore Player0 --at {then}");
    assert!(game.at().fails(&restore, "add --yes").err.contains("1 Junk_"));
    let said = game.at().ok(&format!("{restore} --yes"));
    assert_eq!((game.owned("Sword"), game.owned("Junk*"), game.at().json("inbox Player0")), (1, 0, json!([])));
    run_printed_undo(&said);
    assert_eq!((game.owned("Sword"), game.owned("Junk*")), (0, 45));
}

#[test]
fn a_restore_that_nothing_has_followed_is_undone_with_every_slot() {
    let mut game = Game::new();
    let then = game.holds(0, "Coal", 5).saves();
    game.drops(0).holds(7, "Coal", 5).saves();
    run_printed_undo(&game.at().ok(&format!("restore Player0 --at {then} --only inventory")));
    assert!(game.at().document(sample::uuid(0)) == game.player);
}

#[test]
fn a_rollback_of_everybody_asks_and_its_undo_keeps_what_was_earned_since() {
    let game = Game::new();
    game.at().ok("give Player0 Coal 1");
    let time = game.at().json("history Player0")[0]["time"].as_str().unwrap().to_owned();
    game.at().ok("give Player0 Bread 7");
    game.at().fails(&format!("restore --all --at {time}"), "Player0: 7 Bread");
    let said = game.at().ok(&format!("restore --all --at {time} --yes"));
    game.at().ok("give Player0 Gold 2");
    run_printed_undo(&said);
    assert_eq!(["Coal", "Bread", "Gold"].map(|item| game.owned(item)), [1, 7, 2]);
}

#[test]
fn gifts_that_the_game_overwrote_are_listed_and_arrive_when_they_are_repeated() {
    let mut game = Game::new();
    game.at().ok("give Player0 Gold 5 --id first");
    game.at().ok("give Player0 Gold 2 --id second");
    game.set("Transform.Position.X", "7.0").saves();
    let inbox = game.at().json("inbox Player0");
    assert_eq!(list(&inbox).iter().map(|it| &it["status"]).collect::<Vec<_>>(), ["overwritten"; 2]);

    for _ in 0..2 {
        game.at().ok("give Player0 Gold 5 --id first");
        assert_eq!(game.owned("Gold"), 5);
    }
    game.at().ok("inbox Player0 --retry");
    game.at().ok("give Player0 Gold 2 --id second");
    assert_eq!((game.owned("Gold"), game.at().json("inbox Player0")), (7, json!([])));
    game.at().fails("give Player0 Silver 5 --id first", "belongs to another change: give 5 Gold");
}

#[test]
fn the_printed_undo_of_a_teleport_moves_them_back_and_keeps_what_they_earned() {
    for was_online in [false, true] {
        let mut game = Game::new();
        let start = game.at().json("show Player0")["position"].take();
        let said = game.at().ok("tp Player0 1 80 1 --id=-moved");
        if !was_online {
            game.logs_in();
        }
        game.holds(0, "Gold", 40).set("Transform.Position.X", "3.0").saves();
        run_printed_undo(&said);
        assert_eq!((game.at().json("show Player0")["position"].take(), game.owned("Gold")), (start, 40));
        assert_eq!(game.at().json("inbox Player0"), json!([]));
    }
}

#[test]
fn the_undo_of_a_gift_takes_no_more_than_they_have_held_ever_since_and_happens_once() {
    let mut game = Game::new();
    game.at().ok("give Player0 Gold 50 --id prize");
    game.logs_in().set("HotbarInventory.Inventory.Items.0.Quantity", "20").saves();
    game.holds(0, "Gold", 70).saves();
    assert!(game.at().run("undo Player0 prize").err.contains("not taken back: 30 Gold"));
    assert!(game.at().ok("undo Player0 prize").contains("already undone"));
    assert_eq!(game.owned("Gold"), 70);
}

#[test]
fn an_undo_does_not_give_back_what_a_restore_has_given_back() {
    let mut game = Game::new();
    let then = game.holds(0, "Gold", 9).saves();
    game.at().ok("take Player0 Gold --id fine");
    game.at().ok(&format!("restore Player0 --at {then} --only lost-items"));
    assert!(game.at().run("undo Player0 fine").err.contains("not given back: 9 Gold"));
    assert_eq!(game.owned("Gold"), 9);
}

#[test]
fn an_undo_puts_back_one_value_or_home_or_player_unless_that_has_changed_since() {
    let game = Game::new();
    let at = game.at();
    for command in ["set Player0 Mod_Karma.Points 1 --id a", "set Player0 Mod_Karma.Points 2 --id b"] {
        at.ok(command);
    }
    at.fails("undo Player0 a", "Mod_Karma.Points has changed since");
    at.ok("undo Player0 b");
    at.ok("undo Player0 a");
    assert!(at.document(sample::uuid(0)) == game.player);

    at.ok("homes Player0 set hut --id c");
    at.ok("homes Player0 set fort");
    at.ok("undo Player0 c");
    assert_eq!(list(&at.json("homes Player0")).iter().map(|home| &home["name"]).collect::<Vec<_>>(), ["fort"]);

    run_printed_undo(&at.ok("remove Player0"));
    at.ok("remove Player0 --id d");
    fs::write(at.file(sample::uuid(0)), "{Components: {Nameplate: {Text: 'Player0'}}}").unwrap();
    at.fails("undo Player0 d", "saved since");
}

#[test]
fn a_folder_that_was_copied_today_replaces_nobody_unasked() {
    let game = Game::new();
    game.at().ok("give Player0 Gold 5");
    let copy = sample::server(0);
    fs::write(At(copy.path()).file(sample::uuid(0)), game.player.to_json()).unwrap();
    let tomorrow = SystemTime::now() + Duration::from_secs(86_400);
    File::open(At(copy.path()).file(sample::uuid(0))).unwrap().set_modified(tomorrow).unwrap();

    let import = format!("import {}", word(copy.path()));
    game.at().fails(&import, "Player0: lost 5 Gold");
    assert_eq!(game.owned("Gold"), 5);
    assert_eq!(game.at().json(&format!("{import} --yes"))["replaced"][0]["message"], "lost 5 Gold");
}

#[test]
fn a_plugins_file_is_never_taken_for_the_player() {
    let game = Game::new();
    let folder = game.server.path().join("mods/Homes/players");
    fs::create_dir_all(&folder).unwrap();
    let before = game.at().text(sample::uuid(0));
    for content in [r#"{"homes": []}"#, "{}"] {
        fs::write(folder.join(format!("{}.json", sample::uuid(0))), content).unwrap();
        game.at().fails(&format!("import {} --yes", word(&folder)), "no player's file");
        assert!(game.at().text(sample::uuid(0)) == before);
    }
    fs::write(game.at().file(sample::uuid(0)), r#"{"homes": []}"#).unwrap();
    assert!(game.at().run("check").out.contains("expected a player"));
}

fn write_tarball(path: &std::path::Path, entries: &[(String, Vec<u8>)]) {
    let gzip = flate2::write::GzEncoder::new(File::create(path).unwrap(), flate2::Compression::fast());
    let mut archive = tar::Builder::new(gzip);
    for (name, bytes) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap();
}

#[test]
fn a_hosts_archives_go_into_history_under_their_own_dates_and_write_no_file() {
    let server = sample::server(1);
    let (at, backups) = (At(server.path()), tempfile::tempdir().unwrap());
    let [damaged, absent] = [0, 1].map(sample::uuid);
    fs::write(at.file(damaged), "torn").unwrap();
    for day in 1..=3 {
        let save = |index| sample::player(index).with("Day", day).to_json().to_vec();
        let entries = [
            (format!("srv/plugin/players/{damaged}.json"), b"{'coins': 3}".to_vec()),
            (format!("srv/universe/players/{damaged}.json"), save(0)),
            (format!("srv/universe/players/{absent}.json"), b"{'Comp".to_vec()),
            (format!("srv/universe/players/{absent}.json.bak"), save(1)),
        ];
        write_tarball(&backups.path().join(format!("2026-03-0{day}_10-00-00.tar.gz")), &entries);
    }

    let players = || files_in(&server.path().join("universe/players"));
    let (before, import) = (players(), format!("import {} --json", word(backups.path())));
    let imported = at.fails(&format!("{import} --history-only"), "passed over").json();
    assert_eq!((&imported["added"], list(&imported["failed"]).len()), (&json!(6), 3));
    assert!(players() == before);
    for player in [damaged, absent] {
        assert_eq!(at.json(&format!("history {player}"))[0]["time"], "2026-03-03T10:00:00Z");
    }

    at.run(&format!("{import} --yes"));
    assert_eq!([damaged, absent].map(|it| at.document(it).get("Day").unwrap().as_i64()), [Some(3); 2]);
}

#[test]
fn a_preview_of_a_removed_player_does_not_replace_a_later_save() {
    let mut game = Game::new();
    game.at().ok("remove Player0");
    let seen = game.at().json("restore Player0 --at 1 --dry-run")["based_on"].take();
    game.holds(0, "Gold", 1).saves();
    game.at().fails(&format!("restore Player0 --at 1 --based-on {seen} --yes"), "conflict");
}

#[test]
fn what_no_player_can_have_is_refused() {
    let game = Game::new();
    let long_id = format!("give Player0 {}", "A".repeat(100_000));
    for (command, cause) in [
        ("set Player0 Transform.Position.Y§ 80", "stray space"),
        ("set Player0 §Player.GameMode Creative", "stray space"),
        ("set Player0 EntityStats.Stats.Health.Value -1", "below 0"),
        (r#"set Player0 StorageInventory.Inventory.Items.0 {"Id":"Empty"}"#, "must not be Empty"),
        ("give Player0 Empty", "must not be Empty"),
        ("give Player0 Gold§Bar", "no spaces"),
        (&long_id, "1 to 256 bytes"),
    ] {
        assert!(game.at().fails(command, cause).err.len() < 200);
    }
    assert_eq!(game.at().command("give Player0").arg("Gold\n").output().unwrap().status.code(), Some(1));
}
