//! A change is a value, and one function applies it.

use wayhold::change::{Change, ChangeRequest, DecodeError, Effect, Outcome, Status, Subject, homes_of, problems};
use wayhold::player::{Gift, ItemKind, Part, StoredPlace, full_path};
use wayhold::storage::Revision;
use wayhold_document::{Document, Value};
use wayhold_testbed::sample;
use wayhold_world::{StoredWorlds, Teleport, WorldConfig};

fn atlas() -> StoredWorlds {
    StoredWorlds::new("default", sample::WORLDS.map(WorldConfig::new))
}

/// Through the inbox's encoding and back, as every change goes.
fn apply(request: impl Into<ChangeRequest>, player: Option<&Document>) -> (Effect, Outcome) {
    let request = ChangeRequest::decode(&request.into().encode()).unwrap();
    let (effect, outcome) =
        request.apply(Subject { uuid: sample::uuid(1), document: player, revision: Revision(8) }, &atlas());
    (effect, Outcome::decode(&outcome.encode()).unwrap())
}

fn saved(change: Change, player: &Document) -> Document {
    match apply(change, Some(player)) {
        (Effect::Save(player), _) => player,
        (_, outcome) => panic!("not saved: {outcome:?}"),
    }
}

fn set(path: &str, value: &str) -> Change {
    Change::Set { path: path.to_owned(), value: value.parse().unwrap() }
}

fn with(mut player: Document, path: &str, value: impl Into<Value>) -> Document {
    player.set_at(&full_path(path), value).unwrap();
    player
}

#[test]
fn a_restored_state_comes_through_the_inbox_byte_for_byte() {
    let text = "{\n  \"Components\": {\n    \"Mod\": {\n      \"A\": NaN,\n      \"B\": 1e3,\n      \"C\": \"\\ud800\"\n    }\n  }\n}";
    let restore = Change::restore(Part::Everything, Document::parse(text).unwrap(), Revision(2));
    assert_eq!(saved(restore, &sample::player(1)).to_json(), text);
}

#[test]
fn a_change_from_a_newer_wayhold_waits_and_nonsense_is_refused() {
    let newer = ChangeRequest::decode(br#"{"version": 3, "body": {"change": "transmogrify"}}"#).unwrap_err();
    assert_eq!((newer.outcome().status, newer), (Status::Waiting, DecodeError::Newer(3)));
    assert_eq!(ChangeRequest::decode(b"\xff").unwrap_err().outcome().status, Status::Refused);
}

#[test]
fn an_edit_that_would_lock_the_player_out_is_refused() {
    for (change, cause) in [
        (set("Transform.Position.Y", "NaN"), "finite"),
        (set("Transform.Position.Y", "-100"), "out of bounds"),
        (set("Player.PlayerData.World", "'nowhere'"), "world not found"),
        (set("Player.Inventory.Storage.Items.0.Quantity", "0"), "would not load"),
        (set("Transform..Y", "1"), "no path"),
        (Change::Unset { path: "Transform.Position.X".into() }, "not finite"),
        (Change::Unset { path: "Nothing".into() }, "has no Nothing"),
        (Change::Give(Gift { item: ItemKind::unseen(""), count: 1 }), "the item's id"),
        (Change::Teleport(Teleport::to_spawn().in_world("nowhere")), "world not found"),
    ] {
        let (effect, outcome) = apply(change, Some(&sample::player(1)));
        assert_eq!((effect, outcome.status), (Effect::Nothing, Status::Refused));
        assert!(outcome.message.contains(cause), "{}", outcome.message);
    }
}

#[test]
fn a_player_who_cannot_be_read_is_never_edited_into_a_new_one() {
    assert_eq!(apply(set("Mod.A", "1"), None).1.status, Status::Refused);
    assert_eq!(apply(Change::restore(Part::Inventory, sample::player(1), Revision(1)), None).1.status, Status::Refused);
    assert_eq!(
        apply(Change::restore(Part::Everything, sample::player(1), Revision(1)), None).0,
        Effect::Save(sample::player(1))
    );
}

#[test]
fn a_place_in_a_world_that_is_gone_is_not_restored() {
    let then = with(sample::player(1), "Player.PlayerData.World", "gone");
    let (_, outcome) = apply(Change::restore(Part::Location, then, Revision(1)), Some(&sample::player(2)));
    assert!(outcome.message.starts_with("world not found"), "{outcome:?}");
}

#[test]
fn setting_a_home_again_leaves_one() {
    let home = |name: &str| Change::SetHome { name: name.to_owned(), place: None };
    let player = saved(Change::Teleport(Teleport::to([1.0, 70.0, 3.0])), &saved(home("Base"), &sample::player(1)));
    let player = saved(home("base"), &player);
    let homes = homes_of(&player).unwrap();
    assert_eq!((homes.len(), homes[0].1.position), (1, Some([1.0, 70.0, 3.0].into())));
    assert_eq!(homes_of(&saved(Change::RemoveHome { name: "BASE".into() }, &player)).unwrap(), []);
}

#[test]
fn a_repair_mends_what_is_safe_and_leaves_the_rest() {
    let player = with(sample::player(2), "Player.Inventory.Storage.Items.0.Quantity", 0);
    let player = with(with(player, "Transform.Position.Y", f64::NAN), "EntityStats.Stats.Health.Value", "full");
    assert_eq!(problems(&player, Some(sample::uuid(1)), &atlas()).len(), 4);

    let mended = saved(Change::Repair, &player);
    let left = problems(&mended, Some(sample::uuid(1)), &atlas());
    assert!(matches!(&left[..], [only] if only.to_string().contains("Health.Value")), "{left:?}");
    assert_eq!(StoredPlace::of(&mended).to_string(), "the spawn of default");
}

#[test]
fn taking_a_stack_out_names_what_was_lost() {
    let (player, path) = (sample::player(1), "Player.Inventory.Storage.Items.0");
    let item = player.at(&full_path(&format!("{path}.Id"))).unwrap().as_str().unwrap();
    let message = apply(Change::Unset { path: path.into() }, Some(&player)).1.message;
    assert!(message.starts_with("lost ") && message.ends_with(item), "{message}");
}

#[test]
fn revisions_are_plain_numbers_in_the_inbox() {
    let stored =
        br#"{"version":1,"body":{"change":{"restore":{"part":"everything","state":"1","revision":3}},"based_on":7}}"#;
    let change = Change::Restore { part: Part::Everything, state: 1.into(), revision: Revision(3) };
    let request = ChangeRequest { change, based_on: Some(Revision(7)) };
    assert_eq!(request.encode(), &stored[..]);
    assert_eq!(ChangeRequest::decode(stored), Ok(request));
}

#[test]
fn a_world_that_is_set_is_stored_as_the_world_spells_it() {
    let player = saved(set("Player.PlayerData.World", r#""default""#), &Document::new());
    let shouted = set("Player.PlayerData.World", r#""DEFAULT""#);
    assert_eq!(saved(shouted.clone(), &Document::new()), player);
    assert_eq!(apply(shouted, Some(&player)).1.status, Status::Unchanged);
}
