//! Two repairs of one loss, and one repair that is repeated.

use std::fs;

use serde_json::json;
use wayhold_testbed::sample;

use super::Game;
use crate::binary::word;

#[test]
fn a_gift_that_the_game_overwrote_arrives_once_also_if_its_revision_is_restored() {
    for part in ["--only lost-items", "--only inventory", ""] {
        let mut game = Game::new();
        let given = game.at().json("give Player0 Gold 5 --id order")["revision"].take();
        game.set("Transform.Position.X", "7.0").saves();

        game.at().ok(&format!("restore Player0 --at {given} {part}"));
        game.at().ok("inbox Player0 --retry");
        game.at().ok("give Player0 Gold 5 --id order");
        assert_eq!((game.owned("Gold"), game.at().json("inbox Player0")), (5, json!([])), "{part}");
    }
}

#[test]
fn an_item_that_they_picked_up_meanwhile_does_not_hide_that_a_gift_was_overwritten() {
    let mut game = Game::new();
    game.at().ok("give Player0 Gold 64 --id order");
    game.holds(0, "Gold", 1).saves();
    game.at().ok("give Player0 Gold 64 --id order");
    assert_eq!(game.owned("Gold"), 65);
}

#[test]
fn a_span_gives_nothing_that_an_undo_or_an_import_has_given_back() {
    for by_undo in [true, false] {
        let mut game = Game::new();
        let then = game.holds(0, "Gold", 10).saves();
        let backup = game.server.path().join(format!("{}.json", sample::uuid(0)));
        let taken = game.at().json("take Player0 Gold")["revision"].take();
        if by_undo {
            game.at().ok("undo Player0");
        } else {
            fs::write(&backup, game.player.to_json()).unwrap();
            game.at().ok(&format!("import {} --date now --yes", word(&backup)));
        }
        assert_eq!(game.owned("Gold"), 10);
        game.logs_in().holds(1, "Bread", 1).saves();
        game.drops(0).saves();

        game.at().ok(&format!("restore Player0 --at {then} --until {taken} --only lost-items"));
        assert_eq!(game.owned("Gold"), 0, "they spent it");
    }
}

#[test]
fn the_restore_of_one_loss_does_not_count_for_another() {
    let mut game = Game::new();
    let before_first = game.holds(0, "Gold", 10).saves();
    let first = game.drops(0).saves();
    let before_second = game.holds(0, "Gold", 7).saves();
    let second = game.drops(0).saves();
    game.holds(0, "Gold", 3).saves();
    game.at().ok("take Player0 Gold --id fine");

    game.at().ok(&format!("restore Player0 --at {before_first} --until {first} --only lost-items"));
    game.logs_in().holds(1, "Bread", 1).saves();
    game.drops(0).saves();
    game.at().ok(&format!("restore Player0 --at {before_second} --until {second} --only lost-items"));
    assert_eq!(game.owned("Gold"), 7);
    game.at().ok("undo Player0 fine");
    assert_eq!(game.owned("Gold"), 10);
}

#[test]
fn an_undo_gives_nothing_after_a_rollback_that_also_took_their_earnings() {
    let mut game = Game::new();
    let then = game.holds(0, "Gold", 10).saves();
    game.at().ok("take Player0 Gold 5 --id fine");
    game.logs_in().holds(1, "Gold", 50).saves();
    game.at().ok(&format!("restore Player0 --at {then} --yes"));
    game.at().ok("undo Player0 fine");
    assert_eq!(game.owned("Gold"), 10);
}

#[test]
fn redoing_a_restore_gives_nothing_that_has_come_back_in_another_way() {
    for (first, other_way) in [("--only lost-items", true), ("--only lost-items", false), ("--yes", false)] {
        let mut game = Game::new();
        let then = game.holds(0, "Gold", 50).saves();
        let taken = game.at().json("take Player0 Gold --id fine")["revision"].take();
        game.at().ok(&format!("restore Player0 --at {then} {first} --id first"));
        game.at().ok("undo Player0 first");
        let restore = format!("restore Player0 --at {then} --until {taken} --only lost-items");
        game.at().ok(if other_way { "undo Player0 fine" } else { &restore });
        game.at().ok("undo Player0 first+undo");
        assert_eq!(game.owned("Gold"), 50, "{first} {other_way}");
    }
}

#[test]
fn an_undo_that_can_put_nothing_back_is_refused() {
    let mut game = Game::new();
    game.set("Mod_Diary", &format!(r#"{{"Text": "{}"}}"#, "a".repeat(300_000))).saves();
    game.at().ok("unset Player0 Mod_Diary");
    game.at().fails("undo Player0", "too large to keep");
}

#[test]
fn undoing_each_change_in_turn_leads_back_to_the_start() {
    let game = Game::new();
    for words in ["give Player0 Gold 5", "take Player0 Gold", "undo Player0", "undo Player0"] {
        game.at().ok(words);
    }
    assert_eq!(game.owned("Gold"), 0);
}

#[test]
fn an_undo_with_a_key_happens_once_and_a_changes_id_as_its_key_means_that_change() {
    let game = Game::new();
    for item in ["Gold", "Bread", "Coal"] {
        game.at().ok(&format!("give Player0 {item} 1 --id {item}"));
    }
    let owned = || ["Gold", "Bread", "Coal"].map(|item| game.owned(item));
    for _ in 0..2 {
        game.at().ok("undo Player0 --id ticket-7");
        assert_eq!(owned(), [1, 1, 0]);
    }
    game.at().ok("undo Player0 --id Gold");
    assert_eq!(owned(), [0, 1, 0]);
    game.at().fails("give Player0 Gold 1 --id Bread+undo", "must not end in");
}

#[test]
fn the_key_of_a_restore_holds_even_if_that_found_nothing_and_fits_no_other_restore() {
    let mut game = Game::new();
    let then = game.holds(0, "Gold", 10).holds(1, "Bread", 2).saves();
    let restore = format!("restore Player0 --at {then} --only lost-items");
    game.at().ok(&format!("{restore} --id early"));
    let later = game.drops(0).drops(1).saves();
    game.at().ok(&format!("{restore} --id early"));
    assert_eq!(game.owned("Gold"), 0);

    game.at().ok(&format!("{restore} --item Gold --id ticket"));
    game.at().ok(&format!("{restore} --item gold --id ticket"));
    game.at().fails(&format!("{restore} --item Bread --id ticket"), "belongs to another change");
    let other_state = format!("restore Player0 --at {later} --only lost-items --item Gold --id ticket");
    game.at().fails(&other_state, "belongs to another change");
}

#[test]
fn a_restore_or_an_import_takes_only_its_own_items_out_of_a_change_that_waits() {
    for by_import in [false, true] {
        let mut game = Game::new();
        let rich = game.holds(0, "Gold", 100).holds(1, "Sword", 1).saves();
        let poorer = game.holds(0, "Gold", 30).drops(1).saves();
        let backup = game.server.path().join(format!("{}.json", sample::uuid(0)));
        let poorer_file = game.player.to_json();
        game.drops(0).fills_up().saves();
        let waiting = game.at().json(&format!("restore Player0 --at {rich} --only lost-items --id loss"));
        assert_eq!(waiting["status"], "waiting");

        fs::write(&backup, poorer_file).unwrap();
        let words = match by_import {
            true => format!("import {} --date now --yes", word(&backup)),
            false => format!("restore Player0 --at {poorer} --yes"),
        };
        let ran = game.at().run(&words);
        assert!(format!("{}{}", ran.out, ran.err).contains("goes on, without"), "{}{}", ran.out, ran.err);
        assert_eq!((game.owned("Gold"), game.owned("Sword"), game.at().json("inbox Player0")), (100, 1, json!([])));
        game.at().ok("undo Player0 loss");
        assert_eq!((game.owned("Gold"), game.owned("Sword")), (30, 0));
    }
}

#[test]
fn a_file_with_no_component_is_no_player_to_import() {
    let game = Game::new();
    let file = game.server.path().join(format!("{}.json", sample::uuid(0)));
    fs::write(&file, r#"{"Components": {}}"#).unwrap();
    assert_ne!(game.at().run(&format!("import {} --yes", word(&file))).code, Some(0));
    assert!(game.at().document(sample::uuid(0)) == game.player);
}
