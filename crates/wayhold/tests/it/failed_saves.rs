//! States that cannot be encoded, or that storage refuses.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wayhold::storage::Options;
use wayhold::storage::backends::MemoryBackend;
use wayhold::*;

use crate::harness::*;
use crate::tap::{Fault, Tap};

/// JSON has no such keys, so this can be stored only while it is empty.
#[derive(Clone, Serialize, Deserialize)]
struct Claims {
    chunks: HashMap<(i32, i32), i32>,
}

/// A server with an arena that saves nobody, and a player on it who has been saved.
async fn playing() -> (Universe, Arc<Tap>, PlayerRef) {
    let tap = Tap::on(Arc::new(MemoryBackend::new()));
    let builder = server().component::<Claims>("Claims").world(arena());
    let universe = builder.storage(Storage::new(tap.clone(), Options::default())).open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    pass(1.5).await;
    (universe, tap, player)
}

async fn claim_a_chunk(player: &PlayerRef) {
    let claims = Claims { chunks: [((1, 1), 1)].into() };
    player.execute(|store, entity| store.put_component(entity, claims)).await.unwrap().unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_refused_autosave_is_made_again_though_the_player_has_not_changed() {
    let (universe, tap, player) = playing().await;
    tap.set(Fault::Reject(player.uuid()));
    set_gems(&player, 5).await;
    pass(1.5).await;
    tap.set(Fault::None);
    pass(1.5).await;
    assert_eq!(gems(&stored(&universe, 0).await), Some(5));
}

#[tokio::test(start_paused = true)]
async fn a_refused_state_from_before_an_unsaved_world_is_not_confirmed_until_it_is_stored() {
    let (universe, tap, player) = playing().await;
    tap.set(Fault::Reject(player.uuid()));
    enter_the_match(&player).await;
    for _ in 0..2 {
        universe.save(&player).await.unwrap_err();
    }
    tap.set(Fault::None);
    universe.leave(&player).await.unwrap();
    assert_eq!(gems(&stored(&universe, 0).await), Some(5));
}

#[tokio::test(start_paused = true)]
async fn a_state_from_before_an_unsaved_world_that_cannot_be_encoded_is_never_confirmed() {
    let (universe, _, player) = playing().await;
    claim_a_chunk(&player).await;
    enter_the_match(&player).await;
    pass(2.0).await;
    assert!(universe.save(&player).await.unwrap_err().to_string().contains("Claims"));
    universe.leave(&player).await.unwrap_err();
}

#[tokio::test(start_paused = true)]
async fn a_player_who_cannot_be_saved_does_not_play_on_for_long() {
    for is_refused in [false, true] {
        let (_universe, tap, player) = playing().await;
        if is_refused {
            tap.set(Fault::Reject(player.uuid()));
            set_gems(&player, 5).await;
        } else {
            claim_a_chunk(&player).await;
        }
        pass(25.0).await;
        assert!(player.is_connected());
        pass(10.0).await;
        assert!(!player.is_connected());
    }
}
