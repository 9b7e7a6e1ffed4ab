//! What the tests of a running universe share.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use wayhold::change::{Change, ChangeRequest, Outcome};
use wayhold::testing::MockClient;
use wayhold::*;
use wayhold_testbed::sample;

pub const HUB_SPAWN: Transform = Transform::at(0.5, 80.0, 0.5);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Gems {
    pub count: i64,
}

/// Two worlds on the test's own runtime, so that a paused clock drives everything.
pub fn server() -> UniverseBuilder {
    let hub = WorldConfig::new("hub").with_spawn(HUB_SPAWN);
    Universe::builder().world(hub).component::<Gems>("Gems").worlds_on(tokio::runtime::Handle::current())
}

/// A storage in memory that has the first sample players.
pub async fn stocked(players: u64) -> Storage {
    let storage = Storage::in_memory();
    for index in 0..players {
        storage.save(sample::uuid(index), sample::player(index)).await.unwrap();
    }
    storage
}

pub async fn join(universe: &Universe, index: u64) -> (PlayerRef, MockClient) {
    join_as(universe, index, &sample::name(index)).await
}

/// Joins a player, and waits until they play.
pub async fn join_as(universe: &Universe, index: u64, name: &str) -> (PlayerRef, MockClient) {
    let (player, client) = testing::join(universe, sample::uuid(index), name).await.unwrap();
    for _answer in 0..3 {
        player.execute(|_, _| ()).await.unwrap();
    }
    (player, client)
}

pub async fn set_gems(player: &PlayerRef, count: i64) {
    player.execute(move |store, entity| store.put_component(entity, Gems { count })).await.unwrap().unwrap();
}

pub fn gems(holder: &Holder) -> Option<i64> {
    holder.get_component::<Gems>().map(|gems| gems.count)
}

pub fn place(holder: &Holder) -> (String, [f64; 3]) {
    (holder.world().unwrap().to_owned(), holder.position().unwrap().into())
}

pub async fn place_of(player: &PlayerRef) -> (String, [f64; 3]) {
    place(&player.holder().await.unwrap())
}

pub fn at(world: &str, position: [f64; 3]) -> (String, [f64; 3]) {
    (world.to_owned(), position)
}

pub async fn stored(universe: &Universe, index: u64) -> Holder {
    universe.player_storage().load(sample::uuid(index)).await.unwrap()
}

pub async fn pass(seconds: f64) {
    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
}

/// Runs a command, and gives its replies as one text.
pub async fn say(universe: &Universe, sender: impl Into<commands::Sender>, line: &str) -> String {
    let replies: Vec<_> = universe.run_command(sender, line).await.iter().map(Message::to_string).collect();
    assert!(!replies.is_empty(), "{line:?} got no reply");
    replies.join("\n")
}

pub fn entry(id: &str, change: Change) -> storage::InboxEntry {
    ChangeRequest::from(change).inbox_entry(id, "operator")
}

/// Sends a change to the first sample player, as an operator would.
pub async fn deliver(universe: &Universe, id: &str, change: Change) -> Outcome {
    let (storage, entry, timeout) = (universe.storage().unwrap(), entry(id, change), Duration::from_secs(60));
    Outcome::from(&change::deliver(storage, sample::uuid(0), &entry, timeout, universe.atlas()).await.unwrap())
}

pub async fn stored_document(universe: &Universe, index: u64) -> Document {
    universe.storage().unwrap().load(sample::uuid(index)).await.unwrap().unwrap().document
}

/// A world that saves nobody.
pub fn arena() -> WorldConfig {
    let mut arena = WorldConfig::new("arena");
    arena.is_saving_players = false;
    arena
}

/// Takes a player into the arena with 5 gems, and gives them the match's 1,000.
pub async fn enter_the_match(player: &PlayerRef) {
    set_gems(player, 5).await;
    player.teleport(Teleport::to_spawn().in_world("arena")).await.place().unwrap();
    set_gems(player, 1000).await;
}
