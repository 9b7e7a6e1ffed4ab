//! What a player's document means.

use wayhold::player::{
    Condition, ContainerKind, Differences, Gift, Inventory, ItemKind, Layout, NoRoom, Part, PlayerQuery, PlayerSummary,
    faults, faults_of_edit, full_path, other_identity, set_identity, value_at,
};
use wayhold_document::{Document, Value};
use wayhold_testbed::sample;

const STORAGE: &str = "Player.Inventory.Storage.Items";
const BAG: &str = r#"{"Id": "Bag", "Quantity": 1, "Metadata": {"Container": {"Capacity": 2,
    "Items": [{"Id": "Gem", "Quantity": 7}, {"Id": "Coin", "Quantity": 3}]}}}"#;

fn with(player: &Document, path: &str, value: &str) -> Document {
    let mut player = player.clone();
    player.set_at(&full_path(path), value.parse::<Value>().unwrap()).unwrap();
    player
}

fn in_slot(player: &Document, slot: u32, stack: &str) -> Document {
    with(player, &format!("{STORAGE}.{slot}"), stack)
}

fn owned(player: &Document, id: &str) -> i64 {
    Inventory::of(player).totals().get(id).copied().unwrap_or(0)
}

fn gift(id: &str, count: u32) -> Gift {
    Gift { item: ItemKind::unseen(id), count }
}

#[test]
fn both_layouts_hold_the_same_items_and_a_nested_container_wins() {
    let (nested, split) = (Inventory::of(&sample::player(1)), Inventory::of(&sample::split_player(1)));
    assert_eq!((nested.layout, split.layout), (Some(Layout::Nested), Some(Layout::Split)));
    assert_eq!((nested.items.len(), &nested.items), (38, &split.items));

    let both = with(&sample::split_player(1), "Player.Inventory.Storage", r#"{"Id": "Empty"}"#);
    assert!(Inventory::of(&both).items.iter().all(|stack| stack.container != ContainerKind::Storage));
}

#[test]
fn a_document_with_nothing_in_it_is_a_sound_new_player_who_can_take_a_gift() {
    assert_eq!(PlayerSummary::of(&Document::new()), PlayerSummary::default());
    assert_eq!(faults(&Document::new()), []);

    let given = gift("Gem", 1).give_to(&Document::new()).unwrap();
    let slots: i64 = Inventory::of(&given).containers.iter().map(|size| size.capacity).sum();
    assert_eq!((owned(&given, "Gem"), slots, faults(&given)), (1, 76, vec![]));
}

#[test]
fn a_gift_fills_started_stacks_and_makes_none_oversized() {
    for player in [sample::player(2), sample::split_player(2)] {
        let player = gift("Gem", 250).give_to(&gift("Gem", 30).give_to(&player).unwrap()).unwrap();
        let stacks = Inventory::of(&player).items.into_iter().filter(|stack| stack.id == "Gem");
        assert_eq!(stacks.map(|stack| stack.quantity).collect::<Vec<_>>(), [100, 100, 80]);
        assert_eq!(faults(&player), []);
    }
}

#[test]
fn a_given_tool_is_as_good_as_new_and_takes_a_slot_each() {
    let worn = r#"{"Id": "Axe", "Quantity": 1, "Durability": 3.0, "MaxDurability": 120.0}"#;
    let player = in_slot(&sample::player(2), 30, worn);
    let given = Gift { item: ItemKind::seen_in(&player, "axe").unwrap(), count: 2 }.give_to(&player).unwrap();
    let axes = Inventory::of(&given).items.into_iter().filter(|stack| stack.id == "Axe");
    assert_eq!(axes.map(|axe| (axe.quantity, axe.durability)).collect::<Vec<_>>(), [(1, 120.0), (1, 120.0), (1, 3.0)]);
}

#[test]
fn a_gift_that_does_not_fit_whole_is_not_given_at_all() {
    let player = sample::player(2);
    assert!(gift("Gem", 1400).give_to(&player).is_ok());
    assert_eq!(gift("Gem", 1401).give_to(&player), Err(NoRoom::Full));
    assert_eq!(gift("Gem", 4501).give_to(&player), Err(NoRoom::Never { needed: 46, capacity: 45 }));
}

#[test]
fn an_item_that_changed_slots_or_went_into_a_bag_is_no_loss() {
    let before = in_slot(&sample::player(3), 30, r#"{"Id": "Gem", "Quantity": 10}"#);
    let after = in_slot(&in_slot(&sample::player(3), 31, BAG), 32, r#"{"Id": "Gem", "Quantity": 1}"#);
    assert_eq!(Differences::between(&before, &after).to_string(), "lost 2 Gem, gained 1 Bag, gained 3 Coin");
}

#[test]
fn lost_items_come_back_and_what_was_earned_since_stays() {
    let then = in_slot(&in_slot(&sample::player(3), 30, BAG), 31, r#"{"Id": "Ruby", "Quantity": 40}"#);
    let now = in_slot(&sample::player(3), 31, r#"{"Id": "Gem", "Quantity": 5}"#);
    let now = in_slot(&now, 32, r#"{"Id": "Earned", "Quantity": 9}"#);
    let restored = Part::LostItems.restore(&now, &then).unwrap();
    assert_eq!(["Bag", "Gem", "Coin", "Ruby", "Earned"].map(|id| owned(&restored, id)), [1, 7, 3, 40, 9]);
    assert_eq!(Part::LostItems.restore(&restored, &then).unwrap(), restored);
}

#[test]
fn of_two_swords_the_lost_one_comes_back() {
    let now = in_slot(&sample::player(3), 30, r#"{"Id": "Sword", "Quantity": 1, "Durability": 1.0}"#);
    let then = in_slot(&now, 31, r#"{"Id": "Sword", "Quantity": 1, "Durability": 99.0}"#);
    assert_eq!(Part::LostItems.restore(&now, &then).unwrap(), then);
}

#[test]
fn restoring_lost_items_gives_each_item_the_larger_of_its_two_totals() {
    let mut restored_some = 0;
    for seed in 0..100 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let [then, now] = [(); 2].map(|()| {
            (24..30).fold(sample::player(1), |player, slot| match rng.u8(..4) {
                0 => player,
                1 => in_slot(&player, slot, BAG),
                _ => {
                    let id = ["Gem", "Coin", "Ruby"][rng.usize(..3)];
                    in_slot(&player, slot, &format!(r#"{{"Id": "{id}", "Quantity": {}}}"#, rng.u8(1..20)))
                }
            })
        });
        let restored = Part::LostItems.restore(&now, &then).unwrap();
        for id in ["Bag", "Gem", "Coin", "Ruby"] {
            assert_eq!(owned(&restored, id), owned(&then, id).max(owned(&now, id)), "{id}, seed {seed}");
        }
        restored_some += usize::from(restored != now);
    }
    assert!(restored_some > 50);
}

#[test]
fn an_inventory_is_restored_into_the_layout_that_the_player_has_now() {
    for (now, then) in [(sample::split_player(1), sample::player(2)), (sample::player(1), sample::split_player(2))] {
        let restored = Part::Inventory.restore(&now, &then).unwrap();
        assert_eq!(Inventory::of(&restored).items, Inventory::of(&then).items);
        assert_eq!((Layout::of(&restored), PlayerSummary::of(&restored)), (Layout::of(&now), PlayerSummary::of(&now)));
    }
}

#[test]
fn an_edit_that_the_game_would_refuse_is_a_fault_that_names_its_path() {
    let player = sample::player(4);
    for (path, value, problem) in [
        ("Transform.Position.Y", r#""high""#, r#"Transform.Position.Y: expected a number, found "high""#),
        ("Player.Inventory.Storage.Items.0.Quantity", "0", "Items.0.Quantity: expected a whole number from 1"),
        ("Player.Inventory.Storage.Items.0.Quantity", "3.5", "found 3.5"),
        ("Player.Inventory.Storage.Items.0.Durability", "-1", "at least 0"),
        ("Player.Inventory.Storage.Items.36", r#"{"Id": "Gem"}"#, "has 36 slots"),
        ("Player.Inventory.Storage.Items.30", r#"{"Quantity": 1}"#, "Items.30.Id: expected the item's id"),
        ("Player.GameMode", r#""Survival""#, "expected Adventure or Creative"),
        ("Player.Version", "6", "at most 5"),
        ("UUID.UUID", r#""me""#, "a binary UUID"),
        ("Mod_Karma.Points", r#""many""#, "expected a number"),
        ("Mod_New", "5", "Mod_New: expected an object"),
        ("Transform", "null", "Transform: expected an object"),
    ] {
        let found = faults_of_edit(&player, &with(&player, path, value), Some(path));
        assert!(found.first().is_some_and(|fault| fault.to_string().contains(problem)), "{path}: {found:?}");
    }
}

#[test]
fn of_a_repeated_key_only_the_last_value_is_judged() {
    let faults_of =
        |modes: &str| faults(&Document::parse(format!("{{Components: {{Player: {{{modes}}}}}}}")).unwrap()).len();
    assert_eq!(["GameMode: 3, GameMode: 'Creative'", "GameMode: 'Creative', GameMode: 3"].map(faults_of), [0, 1]);
}

#[test]
fn a_player_with_two_faults_can_be_mended_one_at_a_time() {
    let broken = with(&with(&sample::player(4), "Player.GameMode", "3"), "Transform.Position.X", "true");
    let half_mended = with(&broken, "Transform.Position.X", "3");
    assert_eq!((faults(&broken).len(), faults(&half_mended).len()), (2, 1));
    assert_eq!(faults_of_edit(&broken, &half_mended, Some("Transform.Position.X")), []);
}

#[test]
fn a_query_counts_inside_bags_and_compares_values() {
    let player = in_slot(&in_slot(&sample::player(5), 30, BAG), 31, r#"{"Id": "Gem", "Quantity": 2}"#);
    let count = |item: &str| PlayerQuery { item: Some(item.to_owned()), ..PlayerQuery::default() }.count(&player);
    assert_eq!(["gem", "Ge*", "Ge"].map(count), [Some(9), Some(9), None]);

    let holds = |text: &str| text.parse::<Condition>().unwrap().holds(&player);
    let true_ones = ["Transform.Position.Y > 0", "Player.GameMode=adventure", "Mod_Karma", "Nameplate.Text~yer5"];
    assert_eq!(true_ones.map(holds), [true; 4]);
    assert!(holds("EntityStats.Stats.*.Value=100") && holds("Components.Player.Version>=5"));
    assert_eq!(["Transform.Position.Y<-1", "Player.GameMode!=Adventure", "Missing!=1"].map(holds), [false; 3]);
    assert!(["=5", "A>", "A=>5", "A>high"].iter().all(|text| text.parse::<Condition>().is_err()));
}

#[test]
fn a_new_identity_reaches_every_mention_of_the_old_one() {
    let (old, new) = (sample::uuid(6), sample::uuid(7));
    let mut player = with(&sample::player(6), "Mod_Karma.Markers", &format!(r#"[{{"By": "{old}"}}]"#));
    assert_eq!(other_identity(&player, new), Some(old));
    set_identity(&mut player, new, Some(old));
    assert_eq!(other_identity(&player, new), None);
    assert_eq!(value_at(&player, "Mod_Karma.Markers.0.By"), Some(&new.to_string().into()));
}
