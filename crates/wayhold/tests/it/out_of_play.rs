//! Players who are in no world, or in a world that saves nobody.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use wayhold::change::{Change, Status};
use wayhold::storage::Options;
use wayhold::storage::backends::MemoryBackend;
use wayhold::*;

use crate::harness::*;

/// On a paused clock, only a call that never ends takes this long.
const FOR_EVER: Duration = Duration::from_secs(600);

fn set_gold(gold: i64) -> Change {
    Change::Set { path: "Mod.Gold".into(), value: gold.into() }
}

async fn stored_gold(universe: &Universe) -> Option<i64> {
    stored_document(universe, 0).await.at("Components.Mod.Gold").and_then(Value::as_i64)
}

#[tokio::test(start_paused = true)]
async fn a_change_that_waits_for_a_player_in_no_world_holds_up_no_save() {
    let universe = server().storage(stocked(1).await).open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    player.remove_from_store().await.unwrap();
    assert_eq!(deliver(&universe, "gold", set_gold(7)).await.status, Status::Waiting);

    timeout(FOR_EVER, universe.save(&player)).await.expect("the save hangs").unwrap();

    player.enter();
    pass(1.1).await;
    assert_eq!(deliver(&universe, "gold", set_gold(7)).await.status, Status::Changed);
    assert_eq!(stored_gold(&universe).await, Some(7));
}

#[tokio::test(start_paused = true)]
async fn a_trade_with_a_player_in_no_world_fails_and_holds_up_nobody() {
    // Whichever of the two has the lower UUID is asked first. An edit is put aside, and a teleport is waited for.
    let changes = [set_gold(7), Change::Teleport(Teleport::to_spawn())];
    for (partner_index, change) in (1..6).flat_map(|index| changes.clone().map(|change| (index, change))) {
        let universe = server().storage(stocked(6).await).open().await.unwrap();
        let (absent, _) = join(&universe, 0).await;
        let (partner, _) = join(&universe, partner_index).await;
        absent.remove_from_store().await.unwrap();
        universe.storage().unwrap().submit(absent.uuid(), &entry("change", change)).await.unwrap();
        pass(0.5).await;

        let trade = timeout(FOR_EVER, universe.trade(&partner, &absent, |_, _| Ok::<_, ()>(()))).await;
        assert!(matches!(trade.expect("the trade hangs"), Err(TradeError::NotTogether)));

        set_gems(&partner, 3).await;
        pass(1.1).await;
        assert_eq!(gems(&stored(&universe, partner_index).await), Some(3));
        timeout(FOR_EVER, universe.leave(&partner)).await.expect("leaving hangs").unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn an_operators_teleport_that_is_cut_short_is_refused_and_not_kept_for_the_next_login() {
    let universe = server().storage(stocked(1).await).open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    let start = place_of(&player).await;
    let slow = Change::Teleport(Teleport::to([1.0, 70.0, 1.0]).with_warm_up(Duration::from_secs(5)));
    let take_out = async {
        pass(1.0).await;
        player.remove_from_store().await.unwrap();
    };
    let (outcome, ()) = tokio::join!(deliver(&universe, "slow", slow), take_out);
    assert_eq!(outcome.status, Status::Refused);

    universe.leave(&player).await.unwrap();
    assert_eq!(place_of(&join(&universe, 0).await.0).await, start);
}

/// A server with an arena that saves nobody. The player came in with 5 gems, and holds the match's 1,000.
async fn in_a_match() -> (Universe, PlayerRef) {
    let universe = server().world(arena()).storage(stocked(2).await).open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    enter_the_match(&player).await;
    (universe, player)
}

#[tokio::test(start_paused = true)]
async fn saving_in_a_world_that_saves_nobody_stores_the_state_from_before_it() {
    let (universe, player) = in_a_match().await;
    for _ in 0..2 {
        universe.save(&player).await.unwrap();
        assert_eq!(gems(&stored(&universe, 0).await), Some(5));
    }
}

#[tokio::test(start_paused = true)]
async fn an_edit_waits_until_the_player_is_back_from_a_world_that_saves_nobody() {
    let (universe, player) = in_a_match().await;
    assert_eq!(deliver(&universe, "gold", set_gold(7)).await.status, Status::Waiting);
    pass(3.0).await;
    assert_eq!((gems(&stored(&universe, 0).await), stored_gold(&universe).await), (Some(5), None));

    set_gems(&player, 5).await;
    player.teleport(Teleport::to_spawn().in_world("hub")).await;
    pass(1.1).await;
    assert_eq!((gems(&stored(&universe, 0).await), stored_gold(&universe).await), (Some(5), Some(7)));
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_waited_is_applied_when_the_player_logs_out_of_the_match() {
    let (universe, player) = in_a_match().await;
    deliver(&universe, "gold", set_gold(7)).await;
    universe.leave(&player).await.unwrap();
    pass(0.1).await;
    assert_eq!((gems(&stored(&universe, 0).await), stored_gold(&universe).await), (Some(5), Some(7)));
}

#[tokio::test(start_paused = true)]
async fn an_operators_teleport_within_a_world_that_saves_nobody_stores_no_kit() {
    let (universe, player) = in_a_match().await;
    let outcome = deliver(&universe, "tp", Change::Teleport(Teleport::to([3.0, 70.0, 3.0]))).await;
    assert_eq!((outcome.status, place_of(&player).await), (Status::Changed, at("arena", [3.0, 70.0, 3.0])));
    assert_eq!(gems(&stored(&universe, 0).await), Some(5));
}

#[tokio::test(start_paused = true)]
async fn a_trade_is_refused_in_a_world_that_saves_nobody() {
    let (universe, player) = in_a_match().await;
    let (partner, _) = join(&universe, 1).await;
    enter_the_match(&partner).await;

    let refusal = universe.trade(&player, &partner, |_, _| Ok::<_, String>(())).await.unwrap_err();
    assert!(refusal.to_string().contains("saves nobody"), "{refusal}");
    universe.leave(&player).await.unwrap();
    assert_eq!(gems(&stored(&universe, 0).await), Some(5));
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_waits_is_not_overtaken_by_a_later_one() {
    let database = Arc::new(MemoryBackend::new());
    let universe = server().world(arena()).storage(Storage::new(database.clone(), Options::default()));
    let universe = universe.open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    enter_the_match(&player).await;
    pass(2.0).await;

    // The server hears of another process's changes all at once.
    let operator = Storage::new(database, Options::default());
    let to_the_hub = Change::Teleport(Teleport::to_spawn().in_world("hub"));
    for (id, change) in [("1", set_gold(1)), ("2", to_the_hub), ("3", set_gold(2))] {
        operator.submit(player.uuid(), &entry(id, change)).await.unwrap();
    }
    pass(3.0).await;
    assert_eq!(stored_gold(&universe).await, Some(2));
}
