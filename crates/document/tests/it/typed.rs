use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;
use wayhold_document::{Document, StoredForm, Value};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Rank {
    Guest,
    Member { since: u32 },
    Alias(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Guild {
    id: Uuid,
    ranks: Vec<Rank>,
    slots: BTreeMap<u8, f32>,
    motto: Option<String>,
}

#[test]
fn a_users_type_comes_back_equal() {
    let ranks = vec![Rank::Guest, Rank::Member { since: 3 }, Rank::Alias("x".into())];
    let guild = Guild { id: Uuid::from_u128(7), ranks, slots: [(4, f32::INFINITY)].into(), motto: None };
    let text = Value::from_typed(&guild).unwrap().to_string();
    assert_eq!(text.parse::<Value>().unwrap().to_typed(), Ok(guild));
}

#[test]
fn numbers_and_uuids_are_read_as_the_game_writes_and_accepts_them() {
    let id = Uuid::from_u128(7);
    let guild =
        Document::parse(r#"{"ranks": [{"Member": {"since": 3.0}}], "slots": {"1": 2}}"#).unwrap().with("id", id);
    let expected = Guild { id, ranks: vec![Rank::Member { since: 3 }], slots: [(1, 2.0)].into(), motto: None };
    assert_eq!(Value::from(guild).to_typed(), Ok(expected));
}

#[test]
fn an_error_names_the_path() {
    let value: Value = r#"{"ranks": ["Guest", {"Member": {"since": 3.5}}]}"#.parse().unwrap();
    assert!(value.to_typed::<Guild>().unwrap_err().to_string().starts_with("ranks.1.Member.since: invalid type"));
}

#[test]
fn a_typed_change_keeps_what_the_type_does_not_know() {
    #[derive(Serialize, Deserialize)]
    struct Known {
        n: f64,
        #[serde(skip_serializing_if = "Option::is_none")]
        gone: Option<u8>,
        list: Vec<Item>,
        #[serde(skip_serializing_if = "Option::is_none")]
        new: Option<u8>,
    }
    #[derive(Serialize, Deserialize)]
    struct Item {
        a: u8,
    }
    let value = |text: &str| text.parse::<Value>().unwrap();
    let stored = value(r#"{"z": 0, "list": [{"a": 1, "z": 1}, {"a": 2, "z": 2}], "gone": 1, "n": 1}"#);
    let (mut known, form) = StoredForm::read::<Known>(&stored).unwrap();
    assert_eq!(form.write(&known), Ok(None));

    known.list.remove(0);
    known.new = known.gone.take();
    let written = form.write(&known).unwrap().unwrap();
    assert_eq!(written.to_string(), value(r#"{"z": 0, "list": [{"a": 2, "z": 2}], "n": 1, "new": 1}"#).to_string());
}

#[test]
fn an_integer_that_the_game_could_not_parse_is_an_ordinary_object() {
    assert_eq!(Value::from_typed(&(i64::MAX as u64)), Ok(Value::Int(i64::MAX)));
    let wide = Value::from_typed(&u64::MAX).unwrap();
    assert_eq!(wide, r#"{"Wayhold_Integer": "18446744073709551615"}"#.parse().unwrap());
    assert_eq!(wide.to_typed(), Ok(u64::MAX));
    assert_eq!(wide.to_typed(), Ok(wide.clone()));
    assert!(wide.to_typed::<i64>().is_err());
}
