//! Which object an unknown key stays with, and which key is taken for an old name.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wayhold_document::{StoredForm, Value};

#[track_caller]
fn assert_stores<T: Serialize + DeserializeOwned>(stored: &str, edit: impl FnOnce(&mut T), expected: &str) {
    let stored: Value = stored.parse().unwrap();
    let (mut typed, form) = StoredForm::read::<T>(&stored).unwrap();
    edit(&mut typed);
    assert_eq!(form.write(&typed).unwrap().unwrap_or(stored), expected.parse().unwrap());
}

#[derive(Serialize, Deserialize)]
struct Stack {
    id: String,
    n: u32,
}

#[derive(Serialize, Deserialize)]
struct Hands<T> {
    main: T,
    off: T,
}

fn swap<T>(hands: &mut Hands<T>) {
    std::mem::swap(&mut hands.main, &mut hands.off);
}

#[test]
fn unknown_keys_follow_an_item_to_another_slot() {
    let stored = r#"{"0": {"id": "sword", "n": 1, "Fire": 1}, "1": {"id": "dirt", "n": 9}}"#;
    let move_sword = |to: u8| {
        move |slots: &mut BTreeMap<u8, Stack>| {
            let sword = Stack { n: 2, ..slots.remove(&0).unwrap() };
            if let Some(other) = slots.insert(to, sword) {
                slots.insert(0, other);
            }
        }
    };
    assert_stores(stored, move_sword(1), r#"{"0": {"id": "dirt", "n": 9}, "1": {"id": "sword", "n": 2, "Fire": 1}}"#);
    assert_stores(stored, move_sword(5), r#"{"1": {"id": "dirt", "n": 9}, "5": {"id": "sword", "n": 2, "Fire": 1}}"#);
}

#[test]
fn unknown_keys_follow_an_item_to_another_field() {
    assert_stores(
        r#"{"main": {"id": "sword", "n": 1, "Fire": 1}, "off": {"id": "sword", "n": 2}}"#,
        swap::<Stack>,
        r#"{"main": {"id": "sword", "n": 2}, "off": {"id": "sword", "n": 1, "Fire": 1}}"#,
    );
    assert_stores(
        r#"{"main": {"id": "sword", "n": 1, "Fire": 1}}"#,
        swap::<Option<Stack>>,
        r#"{"main": null, "off": {"id": "sword", "n": 1, "Fire": 1}}"#,
    );
}

#[test]
fn an_item_with_another_id_or_uuid_inherits_nothing() {
    #[derive(Serialize, Deserialize)]
    struct Unique {
        id: String,
        uuid: u32,
    }
    assert_stores(
        r#"{"main": {"id": "sword", "n": 1, "Fire": 1}}"#,
        |hands: &mut Hands<Option<Stack>>| hands.main = Some(Stack { id: "dirt".into(), n: 1 }),
        r#"{"main": {"id": "dirt", "n": 1}}"#,
    );
    assert_stores(
        r#"[{"id": "sword", "uuid": 1, "Fire": 1}]"#,
        |items: &mut Vec<Unique>| items[0].uuid = 2,
        r#"[{"id": "sword", "uuid": 2}]"#,
    );
}

#[test]
fn siblings_that_are_edited_where_they_are_keep_their_unknown_keys() {
    #[derive(Serialize, Deserialize)]
    struct One<T> {
        it: T,
    }
    assert_stores(
        r#"{"main": {"it": 1, "A": 1}, "off": {"it": 2, "B": 1}}"#,
        |hands: &mut Hands<One<u32>>| (hands.main.it, hands.off.it) = (2, 3),
        r#"{"main": {"it": 2, "A": 1}, "off": {"it": 3, "B": 1}}"#,
    );
    assert_stores(
        r#"{"main": {"it": "a", "A": 1}, "off": {"it": "b", "B": 1}}"#,
        |hands: &mut Hands<One<String>>| (hands.main.it, hands.off.it) = ("c".into(), "d".into()),
        r#"{"main": {"it": "c", "A": 1}, "off": {"it": "d", "B": 1}}"#,
    );
}

#[test]
fn a_field_under_both_its_names_loses_the_old_name_and_no_other_key() {
    #[derive(Serialize, Deserialize)]
    struct Purse {
        #[serde(alias = "coins")]
        gold: u32,
        #[serde(alias = "jewels")]
        gems: u32,
    }
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Purse(Purse),
        Bag { purses: Vec<Purse> },
    }
    #[derive(Serialize, Deserialize)]
    struct Flattened {
        kind: String,
        #[serde(flatten)]
        purse: Purse,
    }
    let stored = r#"{"kind": "Purse", "Mod": 1, "jewels": 1, "coins": 5, "gold": 6, "gems": 2}"#;
    let expected = r#"{"kind": "Purse", "Mod": 1, "gold": 6, "gems": 2}"#;
    assert_stores::<Tagged>(stored, |_| (), expected);
    assert_stores::<Flattened>(stored, |_| (), expected);

    let bag = |purse| format!(r#"{{"kind": "Bag", "coins": 1, "purses": [{purse}, {purse}]}}"#);
    assert_stores::<Tagged>(&bag(stored), |_| (), &bag(expected));
}
