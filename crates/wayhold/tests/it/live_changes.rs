//! Changes from outside, to players who are online.

use std::time::Duration;

use wayhold::change::{Change, ChangeRequest, Outcome, Status};
use wayhold::player::{Gift, Inventory, ItemKind, Part};
use wayhold::storage::Revision;
use wayhold::*;
use wayhold_testbed::sample;

use crate::harness::*;

fn gift(id: &str, count: u32) -> Change {
    Change::Give(Gift { item: ItemKind { stack_size: 1, ..ItemKind::unseen(id) }, count })
}

async fn owned(universe: &Universe, id: &str) -> Option<i64> {
    Inventory::of(&stored_document(universe, 0).await).totals().get(id).copied()
}

#[tokio::test(start_paused = true)]
async fn each_change_leaves_the_same_document_online_and_offline() {
    let (online, offline) = (
        server().storage(stocked(1).await).open().await.unwrap(),
        server().storage(stocked(1).await).open().await.unwrap(),
    );
    let (player, client) = join(&online, 0).await;
    for (id, change) in [
        ("tp", Change::Teleport(Teleport::to([1.0, 70.0, 2.0]).in_world("hub").recorded_as("Rescue"))),
        ("lift", Change::Set { path: "Transform.Position.Y".into(), value: 99.into() }),
        ("give", gift("Gem", 2)),
        ("give", gift("Gem", 2)),
        ("unset", Change::Unset { path: "Mod_Karma".into() }),
        ("nowhere", Change::Teleport(Teleport::to_spawn().in_world("nowhere"))),
        ("back", Change::restore(Part::Location, sample::player(0), Revision(1))),
    ] {
        let outcomes = [deliver(&online, id, change.clone()).await, deliver(&offline, id, change).await];
        assert_eq!(outcomes[0].status, outcomes[1].status, "{outcomes:?}");
        pass(2.0).await;
        assert_eq!(stored_document(&online, 0).await.differences(&stored_document(&offline, 0).await), [], "{id}");
        assert_eq!(
            (client.world().unwrap().to_string(), client.pose().unwrap().position.into()),
            place_of(&player).await
        );
    }
    assert_eq!(owned(&online, "Gem").await, Some(2));
}

#[tokio::test(start_paused = true)]
async fn a_gift_waits_for_room_and_blocks_nothing_behind_it() {
    let universe = server().storage(stocked(1).await).open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    assert_eq!(deliver(&universe, "big", gift("Gem", 30)).await.status, Status::Waiting);
    assert_eq!(deliver(&universe, "small", gift("Pebble", 1)).await.status, Status::Changed);

    player.execute(|store, entity| {
        store
            .get_component_mut::<Player>(entity)
            .unwrap()
            .document_mut()
            .set_at("Inventory.Storage.Items", Document::new())
            .unwrap()
    });
    pass(5.0).await;
    assert_eq!(owned(&universe, "Gem").await, Some(30));
    assert_eq!(deliver(&universe, "big", gift("Gem", 30)).await.status, Status::Changed);
}

#[tokio::test(start_paused = true)]
async fn what_was_queued_for_an_offline_player_comes_before_play() {
    let storage = stocked(1).await;
    storage
        .submit(sample::uuid(0), &entry("rescue", Change::Teleport(Teleport::to_spawn().in_world("hub"))))
        .await
        .unwrap();
    let universe = server().storage(storage.clone()).open().await.unwrap();
    let (_, client) = join(&universe, 0).await;

    assert!(matches!(&client.events()[0], ServerEvent::JoinWorld { name, .. } if &**name == "hub"));
    assert_eq!(storage.inbox(sample::uuid(0)).await.unwrap(), []);
}

#[tokio::test(start_paused = true)]
async fn a_teleport_is_applied_once_even_if_the_player_leaves_at_that_moment() {
    for yields in 0..12 {
        let universe = server().storage(stocked(1).await).open().await.unwrap();
        let (player, _) = join(&universe, 0).await;
        let start = place_of(&player).await.1;
        let up = Change::Teleport(Teleport::to([
            Coordinate::Relative(0.0),
            Coordinate::Relative(10.0),
            Coordinate::Relative(0.0),
        ]));
        let leaving = async {
            for _ in 0..yields {
                tokio::task::yield_now().await;
            }
            universe.leave(&player).await.unwrap();
        };
        tokio::join!(deliver(&universe, "up", up), leaving);
        assert_eq!(place(&stored(&universe, 0).await).1[1], start[1] + 10.0);
    }
}

#[tokio::test(start_paused = true)]
async fn removing_an_online_player_disconnects_them_and_no_save_brings_them_back() {
    let universe = server().storage(stocked(1).await).open().await.unwrap();
    let (_, client) = join(&universe, 0).await;
    assert_eq!(deliver(&universe, "remove", Change::Remove).await.status, Status::Removed);
    pass(5.0).await;

    assert!(stored(&universe, 0).await.is_empty() && universe.players().is_empty());
    assert_eq!(client.disconnect_reason().unwrap().key(), Some("wayhold.disconnect.removed"));
    universe.shutdown().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_the_servers_own_component_cannot_read_is_refused() {
    let universe = server().storage(stocked(1).await).open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    set_gems(&player, 5).await;
    let outcome = deliver(&universe, "unset", Change::Unset { path: "Gems.count".into() }).await;
    assert_eq!((outcome.status, gems(&player.holder().await.unwrap())), (Status::Refused, Some(5)));
}

#[tokio::test(start_paused = true)]
async fn of_two_edits_based_on_one_revision_one_is_applied() {
    let storage = Storage::in_memory();
    storage.save(sample::uuid(0), sample::player(0)).await.unwrap();
    let universe = server().storage(storage.clone()).save_interval(Duration::from_secs(60)).open().await.unwrap();
    let (player, _) = join(&universe, 0).await;
    let revision = storage.load(player.uuid()).await.unwrap().unwrap().revision;
    // A player who has changed since their last save is no conflict: the caller saw all that was stored.
    set_gems(&player, 1).await;
    let set = async |gold: i32| {
        let change = Change::Set { path: "Mod.Gold".into(), value: gold.into() };
        let entry = ChangeRequest { change, based_on: Some(revision) }.inbox_entry(&gold.to_string(), "operator");
        let status = change::deliver(&storage, player.uuid(), &entry, Duration::from_secs(9), universe.atlas()).await;
        Outcome::from(&status.unwrap()).status
    };
    let (first, second) = tokio::join!(set(1), set(2));
    assert!(matches!((first, second), (Status::Changed, Status::Conflict) | (Status::Conflict, Status::Changed)));
}

#[tokio::test(start_paused = true)]
async fn a_trade_leaves_each_player_at_their_own_revision() {
    let universe = server().storage(stocked(2).await).open().await.unwrap();
    let ((player, _), (partner, _)) = (join(&universe, 0).await, join(&universe, 1).await);
    for count in 0..5 {
        set_gems(&partner, count).await;
        universe.save(&partner).await.unwrap();
    }
    universe.trade(&partner, &player, |_, _| Ok::<_, ()>(())).await.unwrap();

    let storage = universe.storage().unwrap();
    let revision = storage.load(player.uuid()).await.unwrap().unwrap().revision;
    let request = ChangeRequest { change: gift("Gem", 1), based_on: Some(revision) };
    let entry = request.inbox_entry("gift", "operator");
    let status = change::deliver(storage, player.uuid(), &entry, Duration::from_secs(9), universe.atlas()).await;
    assert_eq!(Outcome::from(&status.unwrap()).status, Status::Changed);
}
