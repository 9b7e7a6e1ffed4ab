//! A change happens exactly once, wherever its player is.

use std::time::Duration;

use futures_util::future::join_all;
use wayhold_document::Document;
use wayhold_storage::{Answer, ChangeStatus, Event, InboxEntry, Options, Origin, Revision, Session, StorageError};

use crate::gems::*;
use crate::store::{Store, short_lease};
use crate::tap::Fault;

on_every_backend!(
    a_gift_that_many_deliver_at_once_arrives_once,
    a_gift_goes_through_the_server_that_has_the_player,
    a_gift_survives_a_server_that_dies_just_after_applying_it,
    a_caller_who_tires_of_waiting_leaves_the_change_queued,
    the_caller_applies_a_change_that_the_owner_left_unanswered,
    a_change_that_waits_blocks_nothing_behind_it,
    an_online_player_is_removed_by_their_server,
    a_change_whose_save_was_refused_is_settled_by_the_next,
    both_sides_of_a_change_are_stored_though_saves_pile_up,
    a_shared_record_is_swapped_only_from_what_was_read,
);

fn given(revision: u64) -> ChangeStatus {
    ChangeStatus::Done { outcome: "given".into(), revision: Some(Revision(revision)) }
}

async fn next_change(session: &Session) -> InboxEntry {
    let Event::Change(change) = hears(session, |event| matches!(event, Event::Change(_))).await else { unreachable!() };
    change
}

fn gives(count: i64) -> Answer {
    Answer::Changed { document: with_gems(count), outcome: "given".into() }
}

async fn a_gift_that_many_deliver_at_once_arrives_once(store: &Store) {
    let (operators, once) = ([store.open().await, store.open().await], gift("once"));
    operators[0].save(P, with_gems(5)).await.unwrap();
    let statuses = join_all((0..8).map(|index| operators[index % 2].deliver(P, &once, PATIENCE, add_a_gem))).await;
    assert!(statuses.into_iter().all(|status| status.unwrap() == given(2)));

    assert!(!operators[0].submit(P, &once).await.unwrap());
    let joined = store.server("a").await.join(P, None).await.unwrap();
    assert_eq!((gems(&joined.document.unwrap()), joined.changes), (6, vec![]));
    let newest = &operators[1].history(P, None, 1).await.unwrap().items[0];
    assert_eq!((&*newest.reason, &*newest.author, newest.origin), ("give", "operator", Origin::Change));
}

async fn a_gift_goes_through_the_server_that_has_the_player(store: &Store) {
    let (session, operator, gift) = (playing(&store.server("a").await, P, 5).await, store.open().await, gift("online"));
    let owner = async {
        let change = next_change(&session).await;
        // Several polls see it queued meanwhile.
        tokio::time::sleep(Duration::from_millis(300)).await;
        session.answer(&change, gives(6)).await.unwrap();
    };
    let (status, ()) =
        tokio::join!(operator.deliver(P, &gift, PATIENCE, |_, _, _| panic!("the player is online")), owner);
    assert_eq!(status.unwrap(), given(2));
    assert!(session.try_event().is_none(), "a session hears of a change once");
}

async fn a_gift_survives_a_server_that_dies_just_after_applying_it(store: &Store) {
    let operator = store.open().await;
    for (player, dies_at, left_to_do) in [(P, Fault::HoldCommits, 1), (Q, Fault::LoseAnswers, 0)] {
        operator.save(player, with_gems(5)).await.unwrap();
        operator.submit(player, &gift("fragile")).await.unwrap();
        let (a, tap) = store.tapped_server("a", short_lease()).await;
        let joined = a.join(player, None).await.unwrap();
        tap.set(dies_at);
        joined.session.answer(&joined.changes[0], gives(6));
        tap.until_a_commit_is_parked().await;
        tap.set(Fault::Freeze);

        let joined = store.server("b").await.join(player, None).await.unwrap();
        assert_eq!((gems(&joined.document.unwrap()), joined.changes.len() as i64), (6 - left_to_do, left_to_do));
    }
}

async fn a_caller_who_tires_of_waiting_leaves_the_change_queued(store: &Store) {
    let (a, operator) = (store.server("a").await, store.open().await);
    let session = playing(&a, P, 5).await;
    let status = operator.deliver(P, &gift("slow"), Duration::from_millis(50), add_a_gem).await;
    assert_eq!(status.unwrap(), ChangeStatus::Queued);
    session.leave(None).await.unwrap();
    assert_eq!(a.join(P, None).await.unwrap().changes, [gift("slow")]);
}

async fn the_caller_applies_a_change_that_the_owner_left_unanswered(store: &Store) {
    let (session, operator, gift) = (playing(&store.server("a").await, P, 5).await, store.open().await, gift("late"));
    let owner = async {
        next_change(&session).await;
        session.leave(with_gems(7)).await.unwrap();
    };
    let (status, ()) = tokio::join!(operator.deliver(P, &gift, PATIENCE, add_a_gem), owner);
    assert_eq!(status.unwrap(), given(3));
    assert_eq!(stored_gems(&operator, P).await, Some(8));
}

async fn a_change_that_waits_blocks_nothing_behind_it(store: &Store) {
    let storage = store.open().await;
    let apply = |document: Option<&Document>, revision, change: &InboxEntry| match change.id.as_str() {
        "bulky" => Answer::Waiting { note: "no room".into() },
        "silly" => Answer::Unchanged { outcome: "refused".into() },
        _ => add_a_gem(document, revision, change),
    };
    let waiting = ChangeStatus::Waiting { note: "no room".into() };
    let refused = ChangeStatus::Done { outcome: "refused".into(), revision: None };
    for (id, status) in [("bulky", waiting.clone()), ("silly", refused), ("small", given(1))] {
        assert_eq!(storage.deliver(P, &gift(id), PATIENCE, apply).await.unwrap(), status);
    }
    assert_eq!(storage.inbox(P).await.unwrap(), [(gift("bulky"), waiting)]);

    let joined = store.server("a").await.join(P, None).await.unwrap();
    joined.session.answer(&joined.changes[0], gives(2)).await.unwrap();
    assert_eq!(storage.change_status(P, "bulky").await.unwrap(), Some(given(2)));
}

async fn an_online_player_is_removed_by_their_server(store: &Store) {
    let a = store.server("a").await;
    let session = playing(&a, P, 5).await;
    a.storage().submit(P, &gift("remove")).await.unwrap();
    session.answer(&next_change(&session).await, Answer::Removed { outcome: "gone".into() }).await.unwrap();

    assert!(matches!(session.save(with_gems(5)).await, Err(StorageError::SessionEnded { .. })));
    assert_eq!(stored_gems(&store.open().await, P).await, None);
    assert_eq!(past_gems(a.storage(), P).await, [5, -1]);
}

async fn a_change_whose_save_was_refused_is_settled_by_the_next(store: &Store) {
    let (a, tap) = store.tapped_server("a", Options::default()).await;
    let session = playing(&a, P, 5).await;
    a.storage().submit(P, &gift("carried")).await.unwrap();
    tap.set(Fault::Reject(P));
    session.answer(&next_change(&session).await, gives(6)).await.unwrap_err();
    tap.set(Fault::None);

    session.leave(with_gems(6)).await.unwrap();
    assert_eq!(a.storage().change_status(P, "carried").await.unwrap(), Some(given(2)));
}

async fn both_sides_of_a_change_are_stored_though_saves_pile_up(store: &Store) {
    let (a, tap) = store.tapped_server("a", Options::default()).await;
    let session = playing(&a, P, 0).await;
    a.storage().submit(P, &gift("midway")).await.unwrap();
    let change = next_change(&session).await;
    tap.set(Fault::HoldCommits);
    (1..=5).for_each(|count| drop(session.save(with_gems(count))));
    session.answer(&change, gives(6));
    (7..=9).for_each(|count| drop(session.save(with_gems(count))));
    tap.set(Fault::None);

    session.leave(None).await.unwrap();
    assert_eq!(past_gems(a.storage(), P).await, [0, 1, 5, 6, 9]);
}

async fn a_shared_record_is_swapped_only_from_what_was_read(store: &Store) {
    let (a, b) = (store.open().await, store.open().await);
    assert!(a.swap_record("warps", None, "market").await.unwrap());
    let read = b.record("warps").await.unwrap();
    assert!(a.swap_record("warps", read.as_ref(), "market, mine").await.unwrap());
    assert!(!b.swap_record("warps", read.as_ref(), "market, farm").await.unwrap());
    assert_eq!(b.record("warps").await.unwrap().unwrap().value, "market, mine");
}

#[tokio::test(start_paused = true)]
async fn an_owner_hears_at_once_from_its_own_process_and_soon_from_another() {
    let store = Store::memory();
    let a = store.server("a").await;
    let session = playing(&a, P, 5).await;
    for (id, storage, within) in [("near", a.storage().clone(), 0), ("far", store.open().await, 100)] {
        let started = tokio::time::Instant::now();
        storage.submit(P, &gift(id)).await.unwrap();
        assert_eq!(next_change(&session).await.id, id);
        assert!(started.elapsed() <= Duration::from_millis(within));
    }
}

#[tokio::test]
async fn a_change_past_a_limit_is_refused_and_not_queued() {
    let storage = Store::memory().open().await;
    for id in ["", "a\0b", &"x".repeat(191)] {
        storage.submit(P, &gift(id)).await.unwrap_err();
    }
    for id in 0..wayhold_storage::MAX_QUEUED_CHANGES {
        storage.submit(P, &gift(&id.to_string())).await.unwrap();
    }
    assert!(matches!(storage.submit(P, &gift("one more")).await, Err(StorageError::TooLarge { .. })));
    assert_eq!(storage.change_status(P, "one more").await.unwrap(), None);
}
