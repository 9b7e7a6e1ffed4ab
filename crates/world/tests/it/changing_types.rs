//! A user's component whose type changes between the save and the load.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uuid::Uuid;
use wayhold_document::{Document, DocumentError, Value};
use wayhold_world::*;

trait Typed: Component + Serialize + DeserializeOwned + PartialEq + Debug {}
impl<T: Component + Serialize + DeserializeOwned + PartialEq + Debug> Typed for T {}

fn player(component: &str) -> Document {
    Document::parse(format!("{{Components: {{Mod: {component}}}}}")).unwrap()
}

fn registry_of<T: Typed>() -> ComponentRegistry {
    let mut registry = ComponentRegistry::new();
    registry.register::<T>("Mod").unwrap();
    registry
}

/// Loads, changes and saves. What was saved must load as the same component, from JSON and from BSON.
fn visit<T: Typed>(stored: &Document, change: impl FnOnce(&mut T)) -> Document {
    let registry = registry_of::<T>();
    let mut holder = registry.deserialize(stored.clone()).unwrap();
    change(holder.get_component_mut().unwrap());
    let saved = registry.serialize(&holder).unwrap();
    for read in [Document::parse(saved.to_json()), Document::from_bson(&saved.to_bson().unwrap())] {
        let loaded = registry.deserialize(read.unwrap()).unwrap();
        assert_eq!(loaded.get_component::<T>(), holder.get_component::<T>(), "{saved}");
    }
    saved
}

#[track_caller]
fn assert_saves<T: Typed>(stored: &str, change: impl FnOnce(&mut T), expected: &str) {
    assert_eq!(visit(&player(stored), change).to_string(), player(expected).to_string());
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Purse {
    #[serde(alias = "coins")]
    gold: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
struct Stack {
    id: String,
    #[serde(alias = "amount")]
    count: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Bag {
    #[serde(alias = "items")]
    stacks: Vec<Stack>,
}

#[test]
fn a_renamed_field_is_stored_under_its_new_name_in_its_old_place() {
    assert_saves("{a: 1, coins: 5, z: 2}", |purse: &mut Purse| purse.gold += 1, "{a: 1, gold: 6, z: 2}");
    assert_saves("{a: 1, coins: 5, z: 2}", |_: &mut Purse| {}, "{a: 1, gold: 5, z: 2}");
    assert_saves(
        "{items: [{id: 'axe', amount: 1, rune: 7}], amount: 'unknown here'}",
        |bag: &mut Bag| bag.stacks[0].count = 2,
        "{stacks: [{id: 'axe', count: 2, rune: 7}], amount: 'unknown here'}",
    );
}

#[test]
fn a_player_who_was_stored_under_both_names_gets_in_with_the_newer_value() {
    assert_saves("{coins: 5, z: 2, gold: 6}", |_: &mut Purse| {}, "{z: 2, gold: 6}");
    assert_saves(
        "{stacks: [{id: 'axe', amount: 1, count: 2}, {id: 'saw', amount: 3, count: 4}]}",
        |_: &mut Bag| {},
        "{stacks: [{id: 'axe', count: 2}, {id: 'saw', count: 4}]}",
    );
}

#[test]
fn unknown_keys_survive_a_rename_inside_a_tagged_enum() {
    #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Account {
        Personal(Purse),
    }
    assert_saves(
        "{kind: 'Personal', coins: 5, z: 2}",
        |Account::Personal(purse): &mut Account| purse.gold = 6,
        "{kind: 'Personal', gold: 6, z: 2}",
    );
}

#[test]
fn an_old_field_that_is_folded_into_a_new_one_is_folded_once() {
    #[derive(Deserialize)]
    struct AnyAge {
        #[serde(default)]
        copper: u64,
        #[serde(default)]
        silver: u64,
    }
    #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
    #[serde(from = "AnyAge")]
    struct Wallet {
        copper: u64,
    }
    impl From<AnyAge> for Wallet {
        fn from(stored: AnyAge) -> Self {
            Self { copper: stored.copper + 100 * stored.silver }
        }
    }
    assert_saves("{copper: 1, silver: 2, z: 0}", |wallet: &mut Wallet| wallet.copper += 1, "{copper: 202, z: 0}");
    assert_saves("{copper: 1, silver: 2, z: 0}", |_: &mut Wallet| {}, "{copper: 1, silver: 2, z: 0}");
    assert_saves("{silver: 2, z: 0}", |_: &mut Wallet| {}, "{z: 0, copper: 200}");
}

#[test]
fn a_generated_default_is_stored_though_nothing_changed() {
    #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
    struct Pet {
        #[serde(default = "Uuid::new_v4")]
        tag: Uuid,
        nickname: Option<String>,
    }
    let first = visit(&player("{z: 1}"), |_: &mut Pet| {});
    let keys: Vec<_> = first.at("Components.Mod").and_then(Value::as_document).unwrap().keys().collect();
    assert_eq!(keys, ["z", "tag"]);
    assert!(visit(&first, |_: &mut Pet| {}).is_same(&first));
    visit(&player("{pets: [{z: 1}, {}]}"), |_: &mut BTreeMap<String, Vec<Pet>>| {});
}

#[test]
fn an_unknown_key_stays_with_its_item() {
    const BAG: &str = "{stacks: [{id: 'axe', count: 1, rune: 7}, {id: 'saw', count: 1}]}";
    let pick = Stack { id: "pick".into(), count: 1 };
    assert_saves(
        BAG,
        |bag: &mut Bag| bag.stacks.swap(0, 1),
        "{stacks: [{id: 'saw', count: 1}, {id: 'axe', count: 1, rune: 7}]}",
    );
    assert_saves(
        BAG,
        |bag: &mut Bag| {
            bag.stacks[0].count = 9;
            bag.stacks.insert(0, pick.clone());
        },
        "{stacks: [{id: 'pick', count: 1}, {id: 'axe', count: 9, rune: 7}, {id: 'saw', count: 1}]}",
    );
    assert_saves(
        BAG,
        |bag: &mut Bag| bag.stacks[0] = pick.clone(),
        "{stacks: [{id: 'pick', count: 1}, {id: 'saw', count: 1}]}",
    );
}

#[test]
fn a_set_is_not_mixed_up_by_having_an_order_of_its_own() {
    let stored = "{set: [{id: 'saw', count: 1, z: 1}, {id: 'pick', count: 1}, {id: 'axe', count: 1, z: 3}]}";
    assert_saves(
        stored,
        |sets: &mut BTreeMap<String, BTreeSet<Stack>>| drop(sets.get_mut("set").unwrap().pop_first()),
        "{set: [{id: 'pick', count: 1}, {id: 'saw', count: 1, z: 1}]}",
    );
    for _ in 0..20 {
        assert_saves(stored, |_: &mut BTreeMap<String, HashSet<Stack>>| {}, stored);
        let saved = visit(&player(stored), |sets: &mut BTreeMap<String, HashSet<Stack>>| {
            sets.get_mut("set").unwrap().retain(|stack| stack.id != "pick");
        });
        assert_eq!(saved.to_string().matches("\"z\"").count(), 2);
    }
}

#[test]
fn an_untouched_component_keeps_its_spelling() {
    #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
    struct Claim {
        owners: Vec<Uuid>,
        size: f32,
        days: u32,
        note: Option<String>,
    }
    let owner = Value::from(Uuid::from_u128(7));
    let stored = player(&format!("{{days: 3.0, z: [], size: 0.1, owners: [{owner}]}}"));
    assert!(visit(&stored, |_: &mut Claim| {}).is_same(&stored));
    let changed = visit(&stored, |claim: &mut Claim| claim.days += 1);
    let paths: Vec<_> = stored.differences(&changed).into_iter().map(|difference| difference.path).collect();
    assert_eq!(paths, ["Components.Mod.days"]);
}

#[test]
fn integers_of_any_width_are_stored_and_read_back() {
    #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
    #[serde(default)]
    struct Wide {
        seeds: BTreeMap<u64, u64>,
        huge: (u128, i128),
        flags: BTreeMap<bool, u8>,
    }
    #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
    struct Flattened {
        #[serde(flatten)]
        purse: Purse,
    }
    for gold in [i64::MAX as u64 + 1, u64::MAX] {
        let rich = visit(&player("{gold: 1}"), |purse: &mut Purse| purse.gold = gold);
        assert_eq!(visit(&rich, |purse: &mut Purse| purse.gold = 1), player("{gold: 1}"));
        visit(&player("{gold: 1}"), |flat: &mut Flattened| flat.purse.gold = gold);
    }
    visit(&player("{}"), |wide: &mut Wide| {
        *wide = Wide { seeds: [(u64::MAX, u64::MAX)].into(), huge: (u128::MAX, i128::MIN), flags: [(true, 1)].into() };
    });
}

#[test]
fn what_could_not_be_loaded_is_not_saved() {
    #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
    struct Lopsided {
        #[serde(skip_serializing_if = "String::is_empty")]
        title: String,
    }
    let problem = |saved: Result<Document, DocumentError>| saved.unwrap_err().to_string();
    let registry = registry_of::<Lopsided>();
    for mut holder in [Holder::new(), registry.deserialize(player("{title: 'Sir'}")).unwrap()] {
        holder.put_component(Lopsided { title: String::new() });
        let expected = "Components.Mod: it could not be loaded again: missing field `title`";
        assert_eq!(problem(registry.serialize(&holder)), expected);
    }

    let mut holder = Holder::new().with(Player::default());
    holder.get_component_mut::<Player>().unwrap().document_mut().insert("GameMode", 1);
    assert_eq!(problem(registry.serialize(&holder)), "Components.Player.GameMode: expected a string, found 1");
}

#[test]
fn random_edits_of_a_list_never_move_or_lose_an_items_unknown_key() {
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        // Each stored item's unknown key repeats its id.
        let stored: Vec<_> = (0..rng.usize(..6))
            .map(|id| format!("{{id: 'old{id}', {}: 1, of: 'old{id}'}}", if rng.bool() { "count" } else { "amount" }))
            .collect();
        let saved = visit(&player(&format!("{{stacks: [{}]}}", stored.join(","))), |bag: &mut Bag| {
            for step in 0..rng.usize(..5) {
                let index = rng.usize(..=bag.stacks.len());
                match (rng.u8(..4), index < bag.stacks.len()) {
                    (0, true) => drop(bag.stacks.remove(index)),
                    (1, true) => bag.stacks[index].count = rng.u32(..3),
                    (2, _) => rng.shuffle(&mut bag.stacks),
                    _ => bag.stacks.insert(index, Stack { id: format!("new{step}"), count: 1 }),
                }
            }
        });
        for stack in saved.at("Components.Mod.stacks").and_then(Value::as_array).unwrap() {
            let expected = stack.get("id").filter(|id| id.as_str().unwrap().starts_with("old"));
            assert_eq!(stack.get("of"), expected, "seed {seed}: {saved}");
        }
    }
}

/// Version 1 had `gold`, version 2 `silver`, and version 3 has `copper`: ten of each to the one before.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Savings {
    copper: i64,
}

impl Versioned for Savings {
    const VERSION: u32 = 3;

    fn migrate(from: u32, stored: &mut Document) -> Result<(), DocumentError> {
        let (old, new) = if from == 1 { ("gold", "silver") } else { ("silver", "copper") };
        let amount = stored.remove(old).ok_or(DocumentError::field(old, "it is missing"))?;
        stored.insert(new, amount.as_i64().expect("not a number") * 10);
        Ok(())
    }
}

fn versioned_registry() -> ComponentRegistry {
    let mut registry = ComponentRegistry::new();
    registry.register_versioned::<Savings>("Mod").unwrap();
    registry
}

#[test]
fn a_versioned_component_takes_each_step_once() {
    let registry = versioned_registry();
    for (stored, expected) in [
        ("{gold: 2, z: 1}", "{Version: 3, z: 1, copper: 200}"),
        ("{z: 1, Version: 2, silver: 2}", "{z: 1, Version: 3, copper: 20}"),
        ("{copper: 2.0, Version: 3}", "{copper: 2.0, Version: 3}"),
    ] {
        let saved = registry.serialize(&registry.deserialize(player(stored)).unwrap()).unwrap();
        assert_eq!(saved.to_string(), player(expected).to_string());
        assert!(registry.serialize(&registry.deserialize(saved.clone()).unwrap()).unwrap().is_same(&saved));
    }
    let new = registry.serialize(&Holder::new().with(Savings { copper: 1 })).unwrap();
    assert_eq!(new.to_string(), player("{Version: 3, copper: 1}").to_string());
}

#[test]
fn a_version_that_cannot_be_migrated_refuses_the_player() {
    for (stored, error) in [
        ("{Version: 4, copper: 1}", "Components.Mod.Version: 4 is from a newer program; this one reads 3"),
        ("{Version: 'two'}", "Components.Mod.Version: expected a version number, found \"two\""),
        ("{Version: 2}", "Components.Mod.silver: it is missing"),
        ("{gold: 'much'}", "Components.Mod: the task panicked: not a number"),
    ] {
        assert_eq!(versioned_registry().deserialize(player(stored)).unwrap_err().to_string(), error);
    }
}
