use wayhold::Value;
use wayhold_sample_worlds::archive::CompressionMethod;

use super::{IRON, Meadow};
use crate::binary::list;

const HERE: [f64; 3] = [0.5, 64.0, 0.5];
const FAR_AWAY: [f64; 3] = [5000.5, 64.0, 0.5];

/// The player has 64 bars and 5 loaves, in revision 2.
fn carrying() -> Meadow {
    let mut meadow = Meadow::new();
    meadow.saves_player(0, HERE, &[(IRON, 64), ("Food_Bread", 5)]);
    meadow
}

/// How many bars a restore would give back, and what it says.
fn preview(meadow: &Meadow, options: &str) -> (i64, String) {
    let report = meadow.at().json(&format!("restore Player0 --at 2 --only lost-items -n {options}"));
    let bars = list(&report["differences"]["items"]).iter().find(|item| item["id"] == IRON);
    (
        bars.map_or(0, |it| it["after"].as_i64().unwrap() - it["before"].as_i64().unwrap()),
        report["warnings"].to_string(),
    )
}

#[test]
fn what_is_in_a_chest_on_their_way_is_held_back_and_named_unless_it_is_asked_for() {
    let mut meadow = carrying();
    meadow.chest([5, 64, 7], &[(IRON, 40)]);
    meadow.chest([-60, 64, -60], &[(IRON, 100)]);
    meadow.saves_player(0, HERE, &[(IRON, 24), ("Food_Bread", 5)]);
    meadow.saves_player(0, FAR_AWAY, &[]);
    let at = meadow.at();

    let hint = "40 Ingredient_Bar_Iron probably put into the chest at 5 64 7 in default";
    for command in ["diff Player0 2 3", "diff Player0 2", "history Player0"] {
        assert!(at.ok(command).contains(hint), "{command}: {}", at.ok(command));
    }
    assert_eq!(preview(&meadow, &format!("--item {IRON}")).0, 64);

    for _ in 0..2 {
        let ran = at.run("restore Player0 --at 2 --only lost-items");
        assert!(
            ran.err.contains("held back 40 Ingredient_Bar_Iron: probably put into the chest at 5 64 7"),
            "{}",
            ran.err
        );
        assert_eq!((at.owned("Player0", IRON), at.owned("Player0", "Food_Bread")), (24, 5));
    }
}

#[test]
fn the_chests_at_their_bed_count_though_no_save_shows_them_there() {
    let mut meadow = carrying();
    meadow.chest([-60, 64, -60], &[(IRON, 100)]);
    meadow.saves_changed_player(0, HERE, &[], |player| {
        let point = r#"{"X": -58, "Y": 64, "Z": -58}"#;
        let beds = format!(r#"[{{"BlockPosition": {point}, "RespawnPosition": {point}, "Name": "Hut"}}]"#);
        player
            .set_at("Components.Player.PlayerData.PerWorldData.default.RespawnPoints", beds.parse::<Value>().unwrap())
            .unwrap();
    });
    let (bars, said) = preview(&meadow, "");
    assert!(bars == 0 && said.contains("held back 64") && said.contains("-60 64 -60"), "{bars}: {said}");
}

#[test]
fn only_what_a_chest_has_gained_since_the_last_backup_before_the_loss_counts() {
    for method in [CompressionMethod::Stored, CompressionMethod::Deflated] {
        let mut meadow = carrying();
        meadow.chest([5, 64, 7], &[(IRON, 10)]);
        meadow.backs_up(method);
        meadow.chest([5, 64, 7], &[(IRON, 50)]);
        let before_the_loss = meadow.backs_up(method);
        meadow.chest([5, 64, 7], &[(IRON, 70)]);
        meadow.saves_player(0, HERE, &[]);
        meadow.backs_up(method);

        let (bars, said) = preview(&meadow, "");
        assert!(
            bars == 44 && said.contains("held back 20") && said.contains("2026-03-01_12-00-22.zip"),
            "{bars}: {said}"
        );
        std::fs::write(&before_the_loss, "no zip").unwrap();
        assert_eq!(preview(&meadow, "").0, 4, "by the backup before that");
    }
}

#[test]
fn what_a_player_beside_them_gained_at_that_time_is_held_back() {
    let mut meadow = carrying();
    for (index, position) in [(1, [3.5, 64.0, 0.5]), (2, FAR_AWAY), (3, HERE), (4, HERE)] {
        meadow.saves_player(index, position, &[(IRON, 1)]);
    }
    meadow.saves_player(0, HERE, &[]);
    meadow.saves_player(1, [3.5, 64.0, 0.5], &[(IRON, 31)]);
    meadow.saves_player(2, FAR_AWAY, &[(IRON, 65)]);
    meadow.waits(3600);
    meadow.saves_player(3, HERE, &[(IRON, 1), ("Ore_Iron", 1)]);
    meadow.saves_player(3, HERE, &[(IRON, 65)]);
    meadow.at().ok(&format!("give Player4 {IRON} 64"));

    let (bars, said) = preview(&meadow, "");
    assert!(
        bars == 34 && said.contains("held back 30 Ingredient_Bar_Iron: probably passed to Player1"),
        "{bars}: {said}"
    );
    let everybody = meadow.at().ok("restore --all --at 2026-03-01T12:00:25Z --only lost-items --json");
    assert!(everybody.contains("held back 30") && meadow.at().owned("Player0", IRON) == 34, "{everybody}");
}

#[test]
fn a_backup_from_after_the_loss_is_no_earlier_for_being_named_in_another_time_zone() {
    let mut meadow = carrying();
    meadow.chest([5, 64, 7], &[(IRON, 64)]);
    meadow.saves_player(0, HERE, &[]);
    let renamed = meadow.path("backups/2026-03-01_07-00-31.zip");
    std::fs::rename(meadow.backs_up(CompressionMethod::Stored), &renamed).unwrap();
    std::fs::File::open(renamed)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH + meadow.now.as_duration().unsigned_abs())
        .unwrap();
    assert_eq!(preview(&meadow, "").0, 0);
}

#[test]
fn what_they_took_from_a_chest_after_the_backup_and_put_back_is_held_back() {
    for (gained_at, given_back) in [(HERE, 0), (FAR_AWAY, 40)] {
        let mut meadow = Meadow::new();
        meadow.chest([5, 64, 7], &[(IRON, 100)]);
        meadow.saves_player(0, gained_at, &[]);
        meadow.backs_up(CompressionMethod::Stored);
        meadow.saves_player(0, gained_at, &[(IRON, 40)]);
        meadow.saves_player(0, HERE, &[]);
        meadow.at().ok("restore Player0 --at 3 --only lost-items");
        assert_eq!(meadow.at().owned("Player0", IRON), given_back);
    }
}

#[test]
fn what_a_player_beside_them_gained_counts_though_it_is_put_away_but_not_if_it_was_handed_back() {
    let mut meadow = carrying();
    meadow.saves_player(1, HERE, &[]);
    meadow.saves_player(0, HERE, &[]);
    meadow.saves_player(1, HERE, &[(IRON, 64)]);
    meadow.saves_player(1, HERE, &[(IRON, 50)]);
    meadow.saves_player(0, HERE, &[(IRON, 14)]);
    meadow.waits(3600);
    meadow.saves_player(1, FAR_AWAY, &[(IRON, 50), ("Ore_Iron", 1)]);
    meadow.saves_player(1, FAR_AWAY, &[]);
    meadow.waits(3600);
    meadow.saves_player(0, HERE, &[]);
    let (bars, said) = preview(&meadow, "");
    assert!(bars == 14 && said.contains("held back 50 Ingredient_Bar_Iron: probably passed to Player1"), "{said}");
}

#[test]
fn what_an_operator_took_went_into_no_chest() {
    let mut meadow = carrying();
    meadow.chest([5, 64, 7], &[(IRON, 64)]);
    meadow.at().ok(&format!("take Player0 {IRON}"));
    assert_eq!(preview(&meadow, ""), (64, "[]".to_owned()));
}

#[test]
fn where_the_chests_cannot_be_read_a_restore_goes_ahead_and_says_so() {
    let mut meadow = carrying();
    meadow.chest([5, 64, 7], &[(IRON, 64)]);
    meadow.saves_player(0, FAR_AWAY, &[]);
    meadow.damages_first_chunk();
    let (bars, said) = preview(&meadow, "");
    assert!(
        bars == 64
            && said.contains("could not check for chests")
            && said.contains("damaged")
            && said.contains("not saved"),
        "{said}"
    );

    meadow.keeps_chunks_in("RocksDb");
    let (bars, said) = preview(&meadow, "");
    assert!(bars == 64 && said.contains("its ChunkStorage is RocksDb"), "{said}");
}
