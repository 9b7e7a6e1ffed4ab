//! Restores and undos of players who are online, and what version 0.1 has left in an inbox.

use std::time::Duration;

use wayhold::change::{Change, Status};
use wayhold::player::{ContainerKind, Gift, Inventory, ItemKind, Layout, Part, full_path, value_at};
use wayhold::storage::{InboxEntry, Save};
use wayhold::{Document, Teleport};
use wayhold_operator::{Consent, Delivery, Operator, Report};
use wayhold_testbed::sample;

use crate::harness::{gems, gems_of, host, keyed, online, operator, send};

/// A sample player has this many free slots that take anything.
const FREE_SLOTS: u32 = 14;

fn rocks(slots: u32) -> Change {
    Change::Give(Gift { item: ItemKind { stack_size: 1, ..ItemKind::unseen("Pebble") }, count: slots })
}

fn take(item: &str, count: i64) -> Change {
    Change::Take { item: item.to_owned(), count }
}

async fn undo(operator: &Operator, report: &Report) -> Report {
    operator.changes().undo(report.uuid, report.id.as_deref(), &Delivery::default()).await.unwrap()
}

async fn place(operator: &Operator) -> (String, [f64; 3]) {
    let entry = operator.players().show(sample::uuid(0), None).await.unwrap().entry;
    (entry.world.unwrap(), entry.position.unwrap().into())
}

#[tokio::test]
async fn lost_items_reach_an_online_player_as_they_make_room_and_an_undo_cancels_the_rest() {
    let server = sample::server(1);
    let (operator, universe) = (operator(&server).await, host(&server).await);
    let player = online(&universe, 0).await.uuid();
    let rich = send(&operator, 0, gems(400), Delivery::default()).await.revision.unwrap();
    send(&operator, 0, take("Gem", 400), Delivery::default()).await;
    send(&operator, 0, rocks(FREE_SLOTS - 1), Delivery::default()).await;

    let restored =
        operator.changes().restore(player, rich.into(), Part::LostItems, &Delivery::default()).await.unwrap();
    assert_eq!((restored.outcome.status, gems_of(&operator, 0).await), (Status::Waiting, 100));
    let again = operator.changes().restore(player, rich.into(), Part::LostItems, &Delivery::default()).await.unwrap();
    assert_eq!(again.outcome.status, Status::Unchanged);

    send(&operator, 0, take("Pebble", 2), Delivery::default()).await;
    while gems_of(&operator, 0).await < 300 {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    assert_eq!(undo(&operator, &restored).await.outcome.message, "lost 300 Gem");
    assert!(operator.inbox(player).list().await.unwrap().is_empty());
    universe.shutdown().await.unwrap();
    assert_eq!(gems_of(&operator, 0).await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_undo_and_a_restore_at_the_same_moment_give_a_loss_back_once() {
    const PLAYERS: u64 = 20;
    let server = sample::server(PLAYERS);
    let (first, second) = (operator(&server).await, operator(&server).await);
    for index in 0..PLAYERS {
        let rich = send(&first, index, gems(10), Delivery::default()).await.revision.unwrap();
        let taken = send(&first, index, take("Gem", 10), Delivery::default()).await;
        let delivery = Delivery::default();
        let restore = second.changes().restore(taken.uuid, rich.into(), Part::LostItems, &delivery);
        let (_, restored) = tokio::join!(undo(&first, &taken), restore);
        restored.unwrap();
        assert_eq!(gems_of(&first, index).await, 10, "player {index}");
    }
}

#[tokio::test]
async fn an_undo_of_a_restore_across_layouts_leaves_each_container_in_one_place() {
    for (earlier, later) in [(sample::player(0), sample::split_player(0)), (sample::split_player(0), sample::player(0))]
    {
        let server = sample::server(1);
        let operator = operator(&server).await;
        let (storage, player) = (operator.storage(), sample::uuid(0));
        let revision = storage.save(player, earlier).await.unwrap();
        storage.save(player, later.clone()).await.unwrap();

        let delivery = Delivery { consent: Consent::Given, ..Delivery::default() };
        let restored = operator.changes().restore(player, revision.into(), Part::Everything, &delivery).await.unwrap();
        // They play on, so the undo cannot simply go back to the state before the restore.
        let mut played = storage.load(player).await.unwrap().unwrap().document;
        played.set_at(&full_path("Mod_Walk.Steps"), 1).unwrap();
        storage.save(player, played).await.unwrap();
        undo(&operator, &restored).await;
        let now = storage.load(player).await.unwrap().unwrap().document;
        assert_eq!(Inventory::of(&now).items, Inventory::of(&later).items);
        for kind in ContainerKind::ALL {
            let copies = [Layout::Nested, Layout::Split].map(|layout| value_at(&now, kind.path(layout)));
            assert_eq!(copies.iter().flatten().count(), 1, "{kind}");
        }
    }
}

#[tokio::test]
async fn a_live_teleport_is_undone_by_a_live_teleport() {
    let server = sample::server(1);
    let (operator, universe) = (operator(&server).await, host(&server).await);
    let player = online(&universe, 0).await;
    let start = place(&operator).await;
    let moved = send(&operator, 0, Change::Teleport(Teleport::to_spawn().in_world("hub")), Delivery::default()).await;
    send(&operator, 0, gems(3), Delivery::default()).await;

    let undone = undo(&operator, &moved).await;
    assert_eq!((place(&operator).await, gems_of(&operator, 0).await), (start, 3));
    assert_eq!(player.world().unwrap().name(), "default");
    undo(&operator, &undone).await;
    assert_eq!(player.world().unwrap().name(), "hub");
}

#[tokio::test]
async fn an_undo_and_a_restore_of_the_location_lead_back_to_the_server_that_was_left() {
    let server = sample::server(0);
    let operator = operator(&server).await;
    let player = sample::uuid(0);
    let mut on_lobby = sample::player(0);
    on_lobby.set_at(&full_path("Wayhold_Servers.Current"), "lobby").unwrap();
    let revision = operator.storage().save(player, on_lobby).await.unwrap();
    let start = place(&operator).await;

    for by_undo in [true, false] {
        let away = Change::Teleport(Teleport::to([5.0, 70.0, 5.0]).on_server("arena"));
        let moved = send(&operator, 0, away, Delivery::default()).await;
        if by_undo {
            undo(&operator, &moved).await;
        } else {
            operator.changes().restore(player, revision.into(), Part::Location, &Delivery::default()).await.unwrap();
        }
        let state = operator.players().state(player, None).await.unwrap();
        assert_eq!(state.value("Wayhold_Servers.Current").unwrap().as_str(), Some("lobby"));
        assert_eq!(place(&operator).await, start);
    }
}

#[tokio::test]
async fn a_change_that_fails_later_is_listed_and_its_id_is_free() {
    let server = sample::server(1);
    let operator = operator(&server).await;
    let player = sample::uuid(0);
    let run = operator.storage().start_run("deaf").await.unwrap();
    let joined = run.join(player, None).await.unwrap();
    let unset = Change::Unset { path: "Mod_Karma".into() };
    let impatient = Delivery { timeout: Duration::ZERO, ..keyed("tidy") };
    assert_eq!(send(&operator, 0, unset.clone(), impatient).await.outcome.status, Status::Queued);

    let seen = operator.players().state(player, None).await.unwrap().revision;
    let behind_it = send(&operator, 0, gems(1), Delivery { based_on: Some(seen), ..Delivery::default() }).await;
    assert!(behind_it.outcome.message.contains("another change is about to be applied"), "{behind_it:?}");

    let mut without = sample::player(0);
    without.remove_at(&full_path("Mod_Karma"));
    joined.session.leave(without).await.unwrap();
    wayhold::change::drain(operator.storage(), player, &*operator.atlas().unwrap()).await.unwrap();
    let listed = operator.inbox(player).list().await.unwrap();
    assert_eq!(listed.iter().map(|it| (&*it.id, it.status)).collect::<Vec<_>>(), [("tidy", Status::Refused)]);

    operator.storage().save(player, Save::new(sample::player(0)).by("game")).await.unwrap();
    assert_eq!(send(&operator, 0, unset, keyed("tidy")).await.outcome.status, Status::Changed);
    assert!(operator.inbox(player).list().await.unwrap().is_empty());
}

/// The bytes are as version 0.1 wrote them.
#[tokio::test]
async fn what_the_first_version_left_in_an_inbox_is_applied_and_can_be_undone() {
    let server = sample::server(1);
    let operator = operator(&server).await;
    let (storage, player) = (operator.storage(), sample::uuid(0));

    let given = Gift { item: ItemKind::unseen("Gem"), count: 5 }.give_to(&sample::player(0)).unwrap();
    let outcome = r#"{"version":1,"body":{"status":"changed","message":"gained 5 Gem","differences":{"items":[{"id":"Gem","before":0,"after":5}],"moved":null,"events":[],"values":[],"more_values":0},"warnings":[]}}"#;
    let done = InboxEntry::new("done", "").reason("give 5 Gem");
    storage.save(player, Save::new(given).settles(&done, outcome)).await.unwrap();

    let gift = r#"{"version":1,"body":{"change":{"give":{"item":{"id":"Gem","max_durability":0.0,"stack_size":100},"count":2}},"based_on":1}}"#;
    let state = r#"{\"Components\": {\"StorageInventory\": {\"Inventory\": {\"Id\": \"Simple\", \"Capacity\": 36, \"Items\": {\"0\": {\"Id\": \"Ruby\", \"Quantity\": 4}}}}}}"#;
    let restore = format!(
        r#"{{"version":1,"body":{{"change":{{"restore":{{"part":"lost-items","state":"{state}","revision":1}}}},"based_on":null}}}}"#
    );
    for (id, body, reason) in [("gift", gift, "give 2 Gem"), ("lost", &restore, "restore lost-items from revision 1")] {
        let waiting = InboxEntry::new(id, body.to_owned()).reason(reason);
        storage.save(player, Save::nothing().postpones(&waiting, "the inventory is too full")).await.unwrap();
    }

    assert_eq!(operator.inbox(player).retry(None, &Delivery::default()).await.unwrap().advanced.len(), 2);
    assert!(send(&operator, 0, gems(5), keyed("done")).await.repeated);
    operator.changes().undo(player, Some("done"), &Delivery::default()).await.unwrap();
    let now: Document = operator.players().state(player, None).await.unwrap().document;
    let inventory = Inventory::of(&now);
    assert_eq!(["Gem", "Ruby"].map(|id| inventory.totals()[id]), [2, 4]);
}
