use std::fs;

use wayhold_sample_worlds::assets::Pack;

use super::{IRON, Meadow};
use crate::binary::{list, word};

/// The stacks that `give` with these words adds, as `QUANTITY ID DURABILITY`.
fn given(meadow: &Meadow, words: &str) -> Vec<String> {
    meadow.at().ok(&format!("give Player0 {words}"));
    let shown = meadow.at().json("show Player0");
    meadow.at().ok("undo Player0");
    list(&shown["items"])
        .iter()
        .map(|it| format!("{} {} {}", it["quantity"], it["id"].as_str().unwrap(), it["max_durability"]))
        .collect()
}

#[test]
fn a_gift_has_the_games_own_id_stack_size_and_durability() {
    let meadow = Meadow::new();
    Pack::game().write_zip(meadow.path("Assets.zip"));
    assert_eq!(
        given(&meadow, "Potion_Health 12"),
        ["5 Potion_Health 0.0", "5 Potion_Health 0.0", "2 Potion_Health 0.0"]
    );
    assert_eq!(given(&meadow, "iron§sword 2"), ["1 Weapon_Sword_Iron 120.0"; 2]);
    assert_eq!(given(&meadow, "INGREDIENT_BAR_IRON 101"), ["100 Ingredient_Bar_Iron 0.0", "1 Ingredient_Bar_Iron 0.0"]);
    assert_eq!(given(&meadow, "Health§Potion"), ["1 Potion_Health 0.0"]);
    assert_eq!(given(&meadow, "Bread"), ["1 Food_Bread 0.0"]);
    assert_eq!(given(&meadow, "Water§Bucket"), ["1 *Container_Bucket_State_Filled_Water 1.0"]);
}

#[test]
fn an_item_that_the_server_lacks_is_refused_with_near_ones() {
    let meadow = Meadow::new();
    let at = meadow.at();
    Pack::game().write_folder(meadow.path("unpacked"));
    let assets = format!("--assets {}", word(&meadow.path("unpacked")));
    for typed in ["Ingredient_Bar_Irn --yes", "Ingredient_Bar_Irn --durability 0", "Iron§Ingots", "iron_bar"] {
        at.fails(&format!("give Player0 {typed} {assets}"), "did you mean Ingredient_Bar_Iron");
    }
    assert_eq!(at.revisions("Player0").len(), 1);
    assert_eq!(given(&meadow, &format!("Mod_Ruby --unlisted {assets}")), ["1 Mod_Ruby 0.0"]);
    at.fails("give Player0 Bread --assets Asets.zip", "Asets.zip");
}

#[test]
fn the_other_commands_take_an_items_name_too_and_warn_of_one_that_the_server_lacks() {
    let mut meadow = Meadow::new();
    Pack::game().write_zip(meadow.path("Assets.zip"));
    meadow.chest([5, 64, 7], &[("Weapon_Sword_Iron", 1), ("Mod_Ruby", 3)]);
    let at = meadow.at();
    assert!(at.ok("find --item Iron§Sword").contains("1 in the world"));
    assert!(at.ok("chests --item iron§sword").contains("5 64 7"));
    assert!(at.run("find --item Ingredient_Bar_Irn").err.contains("did you mean Ingredient_Bar_Iron"));
    let removed = at.run("chests --item Mod_Ruby");
    assert!(removed.out.contains("5 64 7") && removed.err.contains("the server has no item Mod_Ruby"));

    at.ok("give Player0 Bread 3");
    at.ok("take Player0 Bread");
    at.ok("restore Player0 --at 2 --only lost-items --item bread=2");
    assert_eq!(at.owned("Player0", "Food_Bread"), 2);
}

#[test]
fn mods_add_and_replace_items_unless_the_game_would_not_load_them() {
    let meadow = Meadow::new();
    let potions = Pack::named("Potions").item("Potion_Health", r#"{"Parent": "super", "MaxDurability": 3}"#);
    potions.write_zip(meadow.path("mods/potions.jar"));
    let gems = Pack::named("Gems").item("Mod_Ruby", "\u{feff}{\"MaxStack\": 2,}").item("Mod_Bun", "{}");
    gems.file("Server/Languages/en-US/server.lang", "\u{feff}items.Mod_Bun.name=Bread")
        .write_folder(meadow.path("mods/gems"));
    Pack::named("Old").item("Mod_Old", "{}").write_zip(meadow.path("mods/old.zip"));
    fs::write(meadow.path("config.json"), r#"{"Mods": {"Sample:Old": {"Enabled": false}}}"#).unwrap();
    assert_eq!(given(&meadow, "Mod_Ruby 3"), ["2 Mod_Ruby 0.0", "1 Mod_Ruby 0.0"]);
    assert_eq!(given(&meadow, "Food_Pie"), ["1 Food_Pie 0.0"], "mods alone do not say what the game has");

    Pack::game().write_zip(meadow.path("Assets.zip"));
    assert_eq!(given(&meadow, "Potion_Health 6"), ["5 Potion_Health 3.0", "1 Potion_Health 3.0"]);
    meadow.at().fails("give Player0 Mod_Old", "the server has no item Mod_Old");
    meadow.at().fails("give Player0 Bread", "several items are named Bread; use an id: Food_Bread, Mod_Bun");
}

#[test]
fn damaged_and_hostile_packs_are_named_and_stop_nothing() {
    let meadow = Meadow::new();
    let at = meadow.at();
    let circle = Pack::game().item("Hen", r#"{"Parent": "Egg"}"#).item("Egg", r#"{"Parent": "Hen", "MaxStack": 2}"#);
    circle.item("Tool_Bomb", &" ".repeat(9 << 20)).write_zip(meadow.path("Assets.zip"));
    assert_eq!(given(&meadow, "Hen 3"), ["2 Hen 0.0", "1 Hen 0.0"]);
    assert_eq!(given(&meadow, "Tool_Bomb 2"), ["1 Tool_Bomb 0.0"; 2]);

    let bytes = fs::read(meadow.path("Assets.zip")).unwrap();
    fs::write(meadow.path("Assets.zip"), &bytes[..bytes.len() / 2]).unwrap();
    for command in ["give Player0 Mod_Ruby", "tp Player0 1 64 1"] {
        let ran = at.run(command);
        assert!(ran.code == Some(0) && ran.err.contains("Assets.zip: it is no sound zip"), "{command}: {}", ran.err);
    }
}

#[test]
fn with_no_table_a_near_miss_of_a_stored_id_is_asked_about() {
    let mut meadow = Meadow::new();
    meadow.saves_player(1, [0.5, 64.0, 0.5], &[(IRON, 1), ("Plant_Cactus_1", 1)]);
    let at = meadow.at();
    assert!(at.fails("give Player0 Ingredient_Bar_Irn", "did you mean Ingredient_Bar_Iron?").err.contains("--yes"));
    assert_eq!(at.revisions("Player0").len(), 1);
    for words in ["Ingredient_Bar_Irn --yes", "Ingredient_Bar_Gold", "Plant_Cactus_2"] {
        assert_eq!(given(&meadow, words).len(), 1, "{words}");
    }
}
