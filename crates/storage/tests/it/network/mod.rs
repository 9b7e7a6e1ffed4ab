//! What only a database server can do wrong, on real servers.
//!
//! The testbed's calls block, so these tests leave the runtime a thread of its own for heartbeats.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{sleep, timeout};
use uuid::Uuid;
use wayhold_storage::{Options, Result, Run, Storage};

use crate::gems::*;

/// Makes each of these functions of an engine a test on both.
macro_rules! on_both_engines {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use wayhold_testbed::services::Engine;

            #[wayhold_needs::needs(postgres)]
            #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
            async fn postgres() {
                super::$test(Engine::Postgres).await;
            }

            #[wayhold_needs::needs(mariadb)]
            #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
            async fn mysql() {
                super::$test(Engine::MySql).await;
            }
        }
    )*};
}

mod connections;
mod durability;
mod failover;
mod galera;
mod logins;
mod pooler;
mod round_trip;
mod schema;
mod sizes;
mod small_hosts;
mod tls;

async fn try_open(url: &str) -> Result<Storage> {
    Storage::open(&url.parse()?, Options::default()).await
}

async fn open(url: &str) -> Storage {
    try_open(url).await.unwrap()
}

async fn refusal(url: &str) -> String {
    try_open(url).await.expect_err("it should be refused").to_string()
}

async fn until(mut condition: impl FnMut() -> bool) {
    let wait = async {
        while !condition() {
            sleep(Duration::from_millis(20)).await;
        }
    };
    timeout(PATIENCE, wait).await.expect("it never came true");
}

/// Has eight players on each run gain gems without pause, from before `fault` until after it, and checks in `witness`
/// that history holds every save that was confirmed, once.
async fn play_through(runs: &[Run], fault: impl FnOnce(), witness: impl AsyncFnOnce() -> Storage) {
    let (stop, stopped) = tokio::sync::watch::channel(false);
    let sessions = runs.iter().flat_map(|run| [run; 8]).map(|run| playing(run, Uuid::new_v4(), 0));
    let play = |session: wayhold_storage::Session| {
        let stopped = stopped.clone();
        tokio::spawn(async move {
            let (mut count, mut last_round) = (0, false);
            while !last_round {
                (count, last_round) = (count + 1, *stopped.borrow());
                session.save(with_gems(count)).await.unwrap();
            }
            (session.player(), count)
        })
    };
    let players: Vec<_> = join_all(sessions).await.into_iter().map(play).collect();
    sleep(Duration::from_millis(200)).await;
    fault();
    stop.send_replace(true);
    let confirmed = timeout(PATIENCE, join_all(players)).await.expect("saving never resumed");
    let witness = witness().await;
    for (player, count) in confirmed.into_iter().map(Result::unwrap) {
        assert_eq!(past_gems(&witness, player).await, Vec::from_iter(0..=count));
    }
}
