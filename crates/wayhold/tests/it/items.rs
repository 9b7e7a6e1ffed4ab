//! What counts as owned, as lost, and as the same item.

use wayhold::player::{Differences, Inventory, Part, RestoreError, containers, faults};
use wayhold_document::Document;

/// A player with these components, and with these slots of their storage filled.
fn player(storage: &str, components: &str) -> Document {
    let storage = format!("{{Inventory: {{Id: 'Simple', Capacity: 9, Items: {{{storage}}}}}}}");
    Document::parse(format!("{{Components: {{StorageInventory: {storage}, {components}}}}}")).unwrap()
}

fn runes(equipped: &str, in_the_bag: &str) -> Document {
    let container = |slots, items| format!("{{Inventory: {{Id: 'Simple', Capacity: {slots}, Items: {{{items}}}}}}}");
    let (equipped, in_the_bag) = (container(6, equipped), container(50, in_the_bag));
    player("", &format!("AbilitySlotsInventory: {equipped}, RuneBagInventory: {in_the_bag}"))
}

fn one(slot: u8, id: &str, more: &str) -> String {
    format!("'{slot}': {{Id: '{id}', Quantity: 1, {more}}},")
}

fn places(player: &Document) -> Vec<String> {
    Inventory::of(player).items.iter().map(|it| format!("{} {} {}", it.container, it.slot, it.id)).collect()
}

#[test]
fn a_container_is_found_by_its_shape_and_a_template_or_a_record_is_not() {
    let gem = "{Id: 'Gem', Quantity: 2}";
    let components = format!(
        "Mod_Bank: {{Tabs: [{{Capacity: 2, Items: {{'1': {gem}}}}}, {{Items: [null, {gem}]}}], Presets: {{Items: [{gem}]}}}},
         Mod_Quests: {{Items: [{{Id: 'Tutorial'}}]}}, Death: {{ItemsLostOnDeath: [{gem}]}},
         Player: {{HotbarManager: {{SavedHotbars: [{{Id: 'Simple', Capacity: 9, Items: {{'0': {gem}}}}}]}}}}"
    );
    let player = player("", &components);
    let paths: Vec<_> = containers(&player).into_iter().map(|container| container.path).collect();
    assert_eq!(paths, ["StorageInventory.Inventory", "Mod_Bank.Tabs.0", "Mod_Bank.Tabs.1"]);
    assert_eq!(Inventory::of(&player).totals()["Gem"], 4);
}

#[test]
fn a_mods_container_of_the_games_kind_is_checked_as_the_games_are() {
    let player = player("", "Mod_Bank: {Safe: {Id: 'Simple', Capacity: 1, Items: {'0': {Id: 'Gem', Quantity: 0}}}}");
    assert_eq!(faults(&player)[0].path, "Mod_Bank.Safe.Items.0.Quantity");
}

#[test]
fn a_change_of_state_or_the_opening_of_a_bag_is_no_loss() {
    let then = player(&(one(0, "Pail", "") + &one(1, "Sack", "")), "");
    let opened = "Metadata: {Container: {Capacity: 2, Items: [null, null]}}";
    let now = player(&(one(4, "*Pail_State_Filled_Milk", "") + &one(5, "Sack", opened)), "");
    assert_eq!(Differences::between(&then, &now).phrases(), [""; 0]);
    assert_eq!(Part::LostItems.restore(&now, &then).unwrap(), now);
}

#[test]
fn a_lost_item_comes_back_with_its_metadata_beside_a_plain_one() {
    let named = one(0, "Sword", "Metadata: {Name: 'Sting'}");
    let then = player(&(named.clone() + &one(1, "Sword", "")), "");
    let restored = Part::LostItems.restore(&player(&one(0, "Sword", ""), ""), &then).unwrap();
    assert_eq!(Inventory::of(&restored).totals_by_item(), Inventory::of(&then).totals_by_item());
}

#[test]
fn of_two_like_tools_the_nearest_in_wear_has_survived_whichever_slot_it_is_in() {
    let then = player(&(one(0, "Axe", "Durability: 95.0") + &one(1, "Axe", "Durability: 20.0")), "");
    let restored = Part::LostItems.restore(&player(&one(0, "Axe", "Durability: 14.0"), ""), &then).unwrap();
    assert_eq!(Inventory::of(&restored).items.iter().map(|axe| axe.durability).collect::<Vec<_>>(), [14.0, 95.0]);
}

#[test]
fn a_rune_returns_to_its_slot_only_with_its_row_and_otherwise_to_the_bag() {
    let then = runes(&[one(0, "Core", ""), one(1, "Aid", ""), one(3, "Other", ""), one(4, "Help", "")].concat(), "");
    let restored = Part::LostItems.restore(&runes(&one(3, "Other", ""), ""), &then).unwrap();
    assert_eq!(places(&restored), ["abilities 0 Core", "abilities 1 Aid", "abilities 3 Other", "runes 0 Help"]);

    let before_the_update = Part::LostItems.restore(&player("", ""), &runes("", &one(0, "Core", ""))).unwrap();
    assert_eq!(places(&before_the_update), ["storage 0 Core"]);
}

#[test]
fn no_part_of_a_restore_doubles_an_item_that_has_moved_to_another_container() {
    let then = player(&one(0, "Core", ""), "");
    let now = runes(&one(0, "Core", ""), "");
    assert_eq!(places(&Part::Inventory.restore(&now, &then).unwrap()), ["storage 0 Core"]);
    assert_eq!(places(&Part::Inventory.restore(&then, &now).unwrap()), ["abilities 0 Core"]);
    let one_container = Part::Path("StorageInventory".into()).restore(&now, &then);
    assert_eq!(one_container, Err(RestoreError::WouldDouble("Core".into())));
}
