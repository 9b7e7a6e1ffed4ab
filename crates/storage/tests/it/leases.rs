//! At most one server may write a player, and a stale save never wins.

use std::time::Duration;

use futures_util::future::join_all;
use jiff::{SignedDuration, Timestamp};
use tokio::time::timeout;
use wayhold_storage::{Event, Options, Origin, Revision, RunOptions, Save, StorageError, WallClock};

use crate::gems::*;
use crate::store::{SHORT_LEASE, Store, short_lease};
use crate::tap::Fault;

on_every_backend!(
    a_slow_periodic_save_cannot_overtake_the_last_one,
    a_server_that_wakes_after_its_lease_cannot_overwrite_a_newer_save,
    a_late_server_keeps_a_player_whom_nobody_took,
    nothing_is_saved_after_leaving,
    a_server_whose_clock_is_behind_still_comes_last_in_history,
    a_join_waits_for_the_last_save_and_gives_up_at_its_deadline,
    of_three_joins_at_once_exactly_one_gets_the_player,
    dropping_a_session_releases_the_player_without_writing,
    a_join_that_is_given_up_leaves_no_claim,
    an_online_player_cannot_be_written_from_outside,
    a_pin_from_outside_does_not_cost_the_owner_their_player,
    servers_are_listed_with_their_info_and_players_until_they_close,
    a_session_survives_the_restart_of_its_gateway,
    a_repeated_or_overtaken_save_changes_nothing,
);

fn impatient() -> Options {
    Options { join_wait: Duration::from_millis(100), ..Options::default() }
}

async fn a_slow_periodic_save_cannot_overtake_the_last_one(store: &Store) {
    let (a, tap) = store.tapped_server("a", Options::default()).await;
    let session = playing(&a, P, 4).await;
    tap.set(Fault::HoldCommits);
    session.save(with_gems(5));
    tap.until_a_commit_is_parked().await;
    let left = session.leave(with_gems(0));
    tap.set(Fault::None);
    left.await.unwrap();

    let joined = store.server("b").await.join(P, None).await.unwrap();
    assert_eq!(gems(&joined.document.unwrap()), 0);
}

async fn a_server_that_wakes_after_its_lease_cannot_overwrite_a_newer_save(store: &Store) {
    let (a, tap) = store.tapped_server("a", short_lease()).await;
    let (frozen, first_identity) = (playing(&a, P, 1).await, a.id());
    tap.set(Fault::Freeze);
    let b = store.server("b").await;
    let joined = b.join(P, None).await.unwrap();
    assert_eq!(gems(&joined.document.unwrap()), 1);
    assert!(!frozen.may_play(), "play must stop before anybody else can begin");
    joined.session.save(with_gems(9)).await.unwrap();

    tap.set(Fault::None);
    assert!(matches!(frozen.save(with_gems(4)).await, Err(StorageError::Fenced { .. })));
    hears(&frozen, |event| matches!(event, Event::Lost)).await;
    assert!(matches!(frozen.leave(with_gems(5)).await, Err(StorageError::Fenced { .. })));

    let crashes = b.storage().crashes().await.unwrap();
    assert!(crashes.iter().any(|crash| crash.server == "a" && crash.run == first_identity.to_string()), "{crashes:?}");
    assert_eq!(stored_gems(b.storage(), P).await, Some(9));
    assert_eq!(past(b.storage(), P).await, [(1, Origin::Save), (9, Origin::Save), (5, Origin::Refused)]);
    assert_eq!(gems(&b.storage().revision(P, Timestamp::MAX).await.unwrap().unwrap().document.unwrap()), 9);
    joined.session.save(with_gems(10)).await.unwrap();

    while a.id() == first_identity {
        tokio::time::sleep(SHORT_LEASE / 10).await;
    }
    playing(&a, Q, 1).await;
}

async fn a_late_server_keeps_a_player_whom_nobody_took(store: &Store) {
    let (a, tap) = store.tapped_server("a", short_lease()).await;
    let session = playing(&a, P, 1).await;
    tap.set(Fault::Outage);
    hears(&session, |event| matches!(event, Event::LeaseInDoubt)).await;
    assert!(matches!(a.join(Q, None).await, Err(StorageError::LeaseInDoubt { .. })));
    let saving = session.save(with_gems(2));
    tokio::time::sleep(SHORT_LEASE / 2).await;

    tap.set(Fault::None);
    hears(&session, |event| matches!(event, Event::LeaseRestored)).await;
    assert_eq!(saving.await.unwrap(), Revision(2));
}

async fn nothing_is_saved_after_leaving(store: &Store) {
    let session = playing(&store.server("a").await, P, 5).await;
    let left = session.leave(with_gems(6));
    assert!(!session.may_play());
    assert!(matches!(session.save(with_gems(0)).await, Err(StorageError::SessionEnded { .. })));
    left.await.unwrap();
    assert!(matches!(session.save(with_gems(0)).await, Err(StorageError::SessionEnded { .. })));
    assert!(session.event().await.is_none());
    assert_eq!(stored_gems(&store.open().await, P).await, Some(6));
}

async fn a_server_whose_clock_is_behind_still_comes_last_in_history(store: &Store) {
    playing(&store.server("a").await, P, 1).await.leave(None).await.unwrap();
    let clock = WallClock::new(|| Timestamp::now() - SignedDuration::from_hours(1));
    let b = store.open_with(Options { clock, ..Options::default() }).await.start_run("b").await.unwrap();
    playing(&b, P, 2).await.leave(None).await.unwrap();

    assert_eq!(past_gems(&store.open().await, P).await, [1, 2]);
    assert_eq!(stored_gems(&store.open().await, P).await, Some(2));
}

async fn a_join_waits_for_the_last_save_and_gives_up_at_its_deadline(store: &Store) {
    let (a, tap) = store.tapped_server("a", Options::default()).await;
    let session = playing(&a, P, 5).await;
    tap.set(Fault::HoldCommits);
    session.leave(with_gems(6));

    let hasty = store.open_with(impatient()).await.start_run("hasty").await.unwrap();
    let b = store.server("b").await;
    let (joined, ()) = tokio::join!(b.join(P, None), async {
        let refused = hasty.join(P, None).await.unwrap_err();
        assert!(matches!(refused, StorageError::Owned { server, .. } if server == "a"));
        tap.set(Fault::None);
    });
    assert_eq!(gems(&joined.unwrap().document.unwrap()), 6);
}

async fn of_three_joins_at_once_exactly_one_gets_the_player(store: &Store) {
    let a = store.open_with(impatient()).await.start_run("a").await.unwrap();
    let b = store.open_with(impatient()).await.start_run("b").await.unwrap();
    for player in (0..3).map(uuid::Uuid::from_u128) {
        let results = join_all([&a, &a, &b].map(|run| run.join(player, None))).await;
        assert_eq!(results.iter().filter(|result| result.is_ok()).count(), 1);
        assert_eq!(results.iter().filter(|result| matches!(result, Err(StorageError::Owned { .. }))).count(), 2);
    }
}

async fn dropping_a_session_releases_the_player_without_writing(store: &Store) {
    let a = store.server("a").await;
    drop(a.join(P, None).await.unwrap());
    let joined = store.server("b").await.join(P, None).await.unwrap();
    assert!(joined.document.is_none());
    assert_eq!(past(a.storage(), P).await, []);
    assert!(a.storage().players().await.unwrap().is_empty());
}

async fn a_join_that_is_given_up_leaves_no_claim(store: &Store) {
    let (a, tap) = store.tapped_server("a", Options::default()).await;
    tap.set(Fault::LoseAnswers);
    tokio::select! {
        _ = a.join(P, None) => panic!("the take has no answer yet"),
        () = tap.until_a_commit_is_parked() => {}
    }
    store.open().await.import(P, with_gems(1).to_json(), Timestamp::now(), "", "").await.unwrap_err();
    tap.set(Fault::None);
    timeout(PATIENCE, store.server("b").await.join(P, None)).await.unwrap().unwrap();
}

async fn an_online_player_cannot_be_written_from_outside(store: &Store) {
    let session = playing(&store.server("a").await, P, 5).await;
    let outside = store.open().await;
    outside.save(Q, with_gems(1)).await.unwrap();
    let results = [
        outside.save(P, with_gems(0)).await.map(drop),
        outside.remove(P).await,
        outside.erase(P).await,
        outside.rekey(Q, P, "", |document| document).await.map(drop),
        outside.drain(P, add_a_gem).await,
    ];
    for result in results {
        assert!(matches!(&result, Err(StorageError::Owned { server, .. }) if server == "a"), "{result:?}");
    }
    assert_eq!(session.save(with_gems(6)).await.unwrap(), Revision(2));
}

async fn a_pin_from_outside_does_not_cost_the_owner_their_player(store: &Store) {
    let session = playing(&store.server("a").await, P, 1).await;
    let outside = store.open().await;
    outside.pin(P, Revision(1), true).await.unwrap();
    outside.import(P, with_gems(0).to_json(), Timestamp::UNIX_EPOCH, "backup", "").await.unwrap();

    assert_eq!(session.leave(with_gems(2)).await.unwrap(), Revision(3));
    assert_eq!(past_gems(&outside, P).await, [0, 1, 2]);
}

async fn servers_are_listed_with_their_info_and_players_until_they_close(store: &Store) {
    let a = store.open().await.start_run(RunOptions::new("a").info("old address")).await.unwrap();
    let _session = playing(&a, P, 1).await;
    a.set_info("new address");
    a.renew().await.unwrap();

    let outside = store.open().await;
    let [server] = &outside.servers().await.unwrap()[..] else { panic!() };
    assert_eq!((server.name.as_str(), &server.info[..], server.alive), ("a", &b"new address"[..], true));
    assert_eq!(outside.players_of(server.run).await.unwrap(), [P]);
    assert_eq!(outside.head(P).await.unwrap().unwrap().server.as_deref(), Some("a"));

    a.close(PATIENCE).await.unwrap();
    assert!(outside.servers().await.unwrap().is_empty() && outside.crashes().await.unwrap().is_empty());
    assert_eq!(outside.head(P).await.unwrap().unwrap().server, None);
    assert!(matches!(a.join(Q, None).await, Err(StorageError::RunEnded { .. })));
}

async fn a_session_survives_the_restart_of_its_gateway(store: &Store) {
    let gateway = store.open().await;
    let stock = gateway.start_run(RunOptions::new("stock").driven_from_outside()).await.unwrap();
    let session = playing(&stock, P, 1).await;
    let (run, fence) = (stock.id(), session.fence());
    session.save(with_gems(2));
    stock.suspend(PATIENCE).await.unwrap();
    drop((session, stock, gateway));

    let gateway = store.open().await;
    assert!(matches!(gateway.save(P, with_gems(0)).await, Err(StorageError::Owned { .. })));
    let stock = gateway.resume_run(run, "stock").await.unwrap();
    stock.renew().await.unwrap();
    let session = stock.resume(P, fence).await.unwrap();
    assert!(session.may_play());
    session.leave(with_gems(3)).await.unwrap();
    assert_eq!(past_gems(&gateway, P).await, [1, 2, 3]);
}

async fn a_repeated_or_overtaken_save_changes_nothing(store: &Store) {
    let stock = store.open().await.start_run(RunOptions::new("stock").driven_from_outside()).await.unwrap();
    let session = stock.join(P, None).await.unwrap().session;
    let numbered = |number: u64| Save::new(with_gems(number as i64)).sequence(number);
    for number in [2, 2, 1] {
        session.save(numbered(number)).await.unwrap();
    }
    let last = session.leave(numbered(3)).await.unwrap();
    playing(&store.server("b").await, P, 7).await.leave(None).await.unwrap();

    let again = stock.resume(P, session.fence()).await.unwrap();
    assert_eq!(again.leave(numbered(3)).await.unwrap(), last);
    assert_eq!(past_gems(stock.storage(), P).await, [2, 3, 7]);
}
