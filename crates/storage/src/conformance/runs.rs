//! Checks of runs and the database's clock.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::time::sleep;

use super::every_byte;
use crate::RunId;
use crate::backend::{Backend, Depth, RunRow};

const LONG: Duration = Duration::from_secs(600);
const SHORT: Duration = Duration::from_millis(50);

async fn begin(backend: &Arc<dyn Backend>, id: u64, lease: Duration) -> RunId {
    let name = "lobby 🦀".to_owned();
    let info = Bytes::new();
    let run = RunRow { id: RunId(id), name, info, lease, silent_for: Duration::ZERO, ends_with_process: true };
    backend.begin_run(&run).await.unwrap();
    run.id
}

/// A heartbeat replaces the info, and succeeds also when it changes nothing.
pub async fn a_run_is_listed_with_its_latest_info(backend: Arc<dyn Backend>) {
    let id = begin(&backend, i64::MAX as u64, LONG).await;
    for _ in 0..3 {
        assert!(backend.renew_run(id, &every_byte()).await.unwrap());
    }
    let [run] = &backend.runs().await.unwrap()[..] else { panic!("there should be one run") };
    assert_eq!((run.id, run.name.as_str(), &run.info, run.lease), (id, "lobby 🦀", &every_byte(), LONG));
    assert!(run.silent_for < LONG);
}

/// Ending a run is final, and ends no other.
pub async fn a_dead_run_cannot_renew(backend: Arc<dyn Backend>) {
    let dead = begin(&backend, 1, LONG).await;
    let other = begin(&backend, 2, LONG).await;
    backend.end_run(dead, false).await.unwrap();
    backend.end_run(dead, false).await.unwrap();
    assert!(!backend.renew_run(dead, &Bytes::new()).await.unwrap());
    assert_eq!(backend.runs().await.unwrap().iter().map(|run| run.id).collect::<Vec<_>>(), [other]);
}

/// Silence is measured in milliseconds. A run that is late but not yet declared dead can still renew.
pub async fn a_run_expires_only_after_its_lease(backend: Arc<dyn Backend>) {
    let patient = begin(&backend, 1, LONG).await;
    let late = begin(&backend, 2, SHORT).await;
    let silent = begin(&backend, 3, SHORT).await;
    sleep(SHORT * 2).await;
    assert!(backend.runs().await.unwrap().iter().all(|run| run.silent_for > SHORT));

    backend.end_run(patient, true).await.unwrap();
    backend.end_run(silent, true).await.unwrap();
    for (run, alive) in [(patient, true), (late, true), (silent, false)] {
        assert_eq!(backend.renew_run(run, &Bytes::new()).await.unwrap(), alive, "run {run}");
    }
}

/// Tickets expire by this clock, so it must tell milliseconds.
pub async fn the_database_clock_moves_on(backend: Arc<dyn Backend>) {
    let now = async || backend.read(&[uuid::Uuid::nil()], Depth::Head).await.unwrap().now;
    for _ in 0..3 {
        let before = now().await;
        sleep(SHORT).await;
        assert!(now().await > before + SHORT / 2);
    }
}
