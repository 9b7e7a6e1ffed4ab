//! Components of a user's own: saving them, loading them, and changing their types.

use serde::{Deserialize, Serialize};
use wayhold::change::{Change, Outcome, Status};
use wayhold::document::DocumentError;
use wayhold::player::Part;
use wayhold::storage::Revision;
use wayhold::{
    Document, HeadRotation, Storage, Teleport, TeleportOutcome, Universe, UniverseBuilder, Value, Versioned,
    WorldConfig,
};
use wayhold_testbed::sample;

use crate::harness::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Purse {
    #[serde(alias = "coins")]
    gold: u64,
}

/// Version 1 was `Purse`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct CopperPurse {
    copper: i64,
}

impl Versioned for CopperPurse {
    const VERSION: u32 = 2;

    fn migrate(_: u32, stored: &mut Document) -> Result<(), DocumentError> {
        let gold = stored.remove("gold").as_ref().and_then(Value::as_i64).unwrap_or(0);
        stored.insert("copper", gold * 100);
        Ok(())
    }
}

/// A storage whose first sample player has this purse.
async fn with_purse(purse: &str) -> Storage {
    let storage = Storage::in_memory();
    let mut player = sample::player(0);
    player.set_at("Components.Purse", Document::parse(purse.to_owned()).unwrap()).unwrap();
    storage.save(sample::uuid(0), player).await.unwrap();
    storage
}

async fn open(builder: UniverseBuilder, storage: &Storage) -> Universe {
    builder.storage(storage.clone()).open().await.unwrap()
}

async fn stored_purse(storage: &Storage) -> Value {
    let loaded = storage.load(sample::uuid(0)).await.unwrap().unwrap();
    loaded.document.at("Components.Purse").unwrap().clone()
}

#[tokio::test(start_paused = true)]
async fn a_renamed_field_and_a_huge_number_are_autosaved_and_the_player_gets_back_in() {
    let storage = with_purse("{coins: 5, FromAMod: true}").await;
    let universe = open(server().component::<Purse>("Purse"), &storage).await;
    let (player, _client) = join(&universe, 0).await;
    player.execute(|store, entity| store.put_component(entity, Purse { gold: u64::MAX })).await.unwrap().unwrap();
    pass(2.0).await;
    let expected = "{gold: {Wayhold_Integer: '18446744073709551615'}, FromAMod: true}";
    assert_eq!(stored_purse(&storage).await, expected.parse().unwrap());

    universe.leave(&player).await.unwrap();
    let (player, _client) = join(&universe, 0).await;
    assert_eq!(player.holder().await.unwrap().get_component(), Some(&Purse { gold: u64::MAX }));
}

#[tokio::test(start_paused = true)]
async fn a_versioned_component_is_migrated_once() {
    let storage = with_purse("{gold: 3}").await;
    let builder = server().rules(|rules| _ = rules.registry.register_versioned::<CopperPurse>("Purse").unwrap());
    let universe = open(builder, &storage).await;
    for _visit in 0..2 {
        let (player, _client) = join(&universe, 0).await;
        assert_eq!(player.holder().await.unwrap().get_component(), Some(&CopperPurse { copper: 300 }));
        universe.leave(&player).await.unwrap();
        assert_eq!(stored_purse(&storage).await, "{Version: 2, copper: 300}".parse().unwrap());
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_player_has_a_head_and_returns_from_a_match_that_ended_while_they_were_away() {
    let universe = server().world(WorldConfig::new("match").temporary()).open().await.unwrap();
    let (player, _client) = join(&universe, 0).await;
    assert!(player.holder().await.unwrap().get_component::<HeadRotation>().is_some());
    for teleport in [Teleport::to([7.0, 81.0, 7.0]).in_world("hub"), Teleport::to_spawn().in_world("match")] {
        assert!(matches!(player.teleport(teleport).await, TeleportOutcome::Arrived(_)));
    }
    universe.leave(&player).await.unwrap();
    universe.remove_world("match").await.unwrap();

    let (player, _client) = join(&universe, 0).await;
    assert_eq!(place_of(&player).await, at("hub", [7.0, 81.0, 7.0]));
}

fn without_count() -> Change {
    Change::Unset { path: "Gems.count".into() }
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_waited_for_the_logout_is_refused_if_the_server_could_not_load_it() {
    let universe = server().world(arena()).storage(stocked(1).await).open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    enter_the_match(&player).await;
    assert_eq!(deliver(&universe, "edit", without_count()).await.status, Status::Waiting);
    universe.leave(&player).await.unwrap();
    pass(1.0).await;

    let (player, _) = join(&universe, 0).await;
    assert_eq!(gems(&player.holder().await.unwrap()), Some(5));
}

#[tokio::test(start_paused = true)]
async fn a_change_at_the_join_is_refused_if_the_server_could_not_load_it() {
    let universe = server().storage(stocked(1).await).open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    set_gems(&player, 5).await;
    universe.leave(&player).await.unwrap();
    let mut state = stored_document(&universe, 0).await;
    state.remove_at("Components.Gems.count").unwrap();
    let restore = Change::Restore { part: Part::Everything, state: state.into(), revision: Revision(1) };
    let storage = universe.storage().unwrap();
    storage.submit(player.uuid(), &entry("edit", without_count())).await.unwrap();
    storage.submit(player.uuid(), &entry("restore", restore)).await.unwrap();

    let (player, _) = join(&universe, 0).await;
    assert_eq!(gems(&player.holder().await.unwrap()), Some(5));
    for id in ["edit", "restore"] {
        let outcome = Outcome::from(&storage.change_status(player.uuid(), id).await.unwrap().unwrap());
        assert_eq!(outcome.status, Status::Refused);
        assert!(outcome.message.contains("Gems"), "{}", outcome.message);
    }
}
