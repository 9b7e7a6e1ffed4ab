use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wayhold_document::{Document, Glance, GlanceKind, Value};
use wayhold_testbed::sample;

fn documents(doubles: impl Strategy<Value = f64> + 'static) -> impl Strategy<Value = Document> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        doubles.prop_map(Value::from),
        any::<String>().prop_map(Value::from),
        "[\n\"\\\\ }\\],]{0,20}".prop_map(Value::from),
    ];
    let members = |value| prop::collection::vec(("[a-z\"é.]{0,3}", value), 0..5).prop_map(Document::from_iter);
    let value = scalar.prop_recursive(20, 60, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            members(inner).prop_map(Value::from)
        ]
    });
    members(value.boxed())
}

fn rebuilt(glance: Glance) -> Value {
    let (mut members, mut elements) = (Document::new(), Vec::new());
    glance.for_each_member(|key, member| drop(members.insert(key, rebuilt(member))));
    glance.for_each_element(|element| elements.push(rebuilt(element)));
    match glance.kind() {
        GlanceKind::Null => Value::Null,
        GlanceKind::Bool => glance.value().as_bool().unwrap().into(),
        GlanceKind::Number => glance.value().into_owned(),
        GlanceKind::String => glance.as_str().unwrap().as_ref().into(),
        GlanceKind::Array => elements.into(),
        GlanceKind::Document => members.into(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_written_is_read_back(document in documents(prop::num::f64::ANY)) {
        let text = document.to_json();
        let read = Document::parse(text.clone()).unwrap();
        prop_assert_eq!(read.to_game_json(), &text);
        prop_assert_eq!(&read, &document);
        prop_assert_eq!(Document::from_bson(&document.to_bson().unwrap()).unwrap().to_json(), text);
    }

    #[test]
    fn a_glance_shows_what_opening_does(document in documents(prop::num::f64::ANY)) {
        let (text, opened) = (Value::from(Document::parse(document.to_json()).unwrap()), Value::from(document));
        prop_assert_eq!(rebuilt(text.glance()), opened.clone());
        prop_assert_eq!(rebuilt(opened.glance()), opened);
    }

    #[test]
    fn another_writers_spelling_exports_as_the_games(document in documents(prop::num::f64::NORMAL)) {
        let respelled = Document::parse(serde_json::to_vec(&document).unwrap()).unwrap();
        prop_assert_eq!(respelled.to_game_json(), document.to_json());
    }

    #[test]
    fn damaged_text_is_refused_or_is_whole(edits in prop::collection::vec((0..1000usize, "[ \n,:{}\\[\\]'\"\\\\a1.-]{0,2}"), 1..4)) {
        let mut text = sample::sized_player(1, 1500).to_string();
        for (at, with) in edits {
            text.replace_range(at..=at, &with);
        }
        if let Ok(document) = Document::parse(text) {
            prop_assert_eq!(Document::parse(document.to_json()).unwrap().to_game_json(), document.to_game_json());
        }
    }
}
