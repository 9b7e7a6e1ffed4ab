//! Health means that saves succeed.

use std::time::Duration;

use tokio::time::sleep;
use wayhold_storage::Options;

use crate::gems::*;
use crate::store::Store;
use crate::tap::Fault;

on_every_backend!(an_idle_storage_is_healthy_and_gains_no_player);

async fn an_idle_storage_is_healthy_and_gains_no_player(store: &Store) {
    let storage = store.open().await;
    storage.health().await.unwrap();
    store.open_with(Options::read_only()).await.health().await.unwrap();
    assert!(storage.players().await.unwrap().is_empty());
}

#[tokio::test(start_paused = true)]
async fn health_fails_for_as_long_as_commits_do_though_everything_else_answers() {
    let (a, tap) = Store::memory().tapped_server("a", Options::default()).await;
    let session = playing(&a, P, 1).await;
    a.storage().health().await.unwrap();

    tap.set(Fault::FailCommits);
    let saving = session.save(with_gems(2));
    for _ in 0..100 {
        sleep(Duration::from_millis(700)).await;
        a.storage().health().await.unwrap_err();
    }
    tap.set(Fault::None);
    saving.await.unwrap();
    sleep(Duration::from_secs(2)).await;
    a.storage().health().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_refused_save_counts_until_another_succeeds() {
    let (a, tap) = Store::memory().tapped_server("a", Options::default()).await;
    let session = playing(&a, P, 1).await;
    tap.set(Fault::Reject(P));
    sleep(Duration::from_secs(1)).await;
    session.save(with_gems(2)).await.unwrap_err();
    sleep(Duration::from_secs(30)).await;
    a.storage().health().await.unwrap_err();

    tap.set(Fault::None);
    session.save(with_gems(3)).await.unwrap();
    a.storage().health().await.unwrap();
}
