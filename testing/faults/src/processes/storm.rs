//! Runs the workload while servers and database nodes are killed and paused, and audits it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use fastrand::Rng;
use futures_util::future::join_all;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};
use wayhold::Storage;

use super::{Cluster, Database};
use crate::workload::{self, Cast, Entry, Fact, SERVERS, Tally};

/// A database node takes far longer to come back than a server, so only one fault in this many strikes one.
const FAULTS_PER_NODE_FAULT: usize = 12;

/// A usual player's size.
pub(super) const PLAYER_BYTES: usize = 20_000;

/// How long the players have to show that they can play once the faults are over.
pub(crate) const RECOVERY: Duration = Duration::from_secs(60);

/// How much a run is to do before it stops.
#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Goal {
    /// Completed hand-overs, at least
    #[arg(long, default_value_t = 10_000)]
    pub hand_overs: usize,
    /// Kills and pauses, at least
    #[arg(long, default_value_t = 50)]
    pub faults: usize,
    /// How many play. More than the machine can serve makes tickets expire, and the run slow
    #[arg(long, default_value_t = 40)]
    pub players: u64,
    /// The servers' lease, in milliseconds
    #[arg(long, default_value_t = 2000)]
    pub lease_ms: u64,
    /// Fail if it takes longer than this many minutes
    #[arg(long, default_value_t = 20)]
    pub minutes: u64,
}

/// `program` is this crate's binary.
pub async fn storm(program: &Path, database: Arc<Database>, goal: Goal) -> Result<Tally> {
    let urls = database.create();
    let lease = Duration::from_millis(goal.lease_ms);
    let cluster = Arc::new(Cluster::start(program, urls.clone(), lease).await?);
    workload::store_players(&cluster.storage, goal.players, PLAYER_BYTES).await?;
    let cast = Arc::new(Cast::new(goal.players, lease, cluster.journal.clone()));
    let mut rng = Rng::new();
    let operators_storage = Storage::open(&urls[1].parse()?, workload::options(lease)).await?;
    tokio::spawn(workload::operate(cast.clone(), operators_storage, rng.u64(..)));
    let play = |index| tokio::spawn(workload::play(index, cast.clone(), cluster.clone(), rng.u64(..)));
    let mut players: Vec<_> = (0..goal.players).map(play).collect();

    let struck = strike(&cluster, &database, goal, rng).await;
    cast.calm.cancel();
    // Whoever has not recovered by then is named by the audit.
    drop(timeout(RECOVERY, join_all(&mut players)).await);
    for player in players.iter() {
        player.abort();
    }
    let reached_the_goal = struck?;
    cluster.stop().await?;

    // The leases and tickets of the dead run out.
    sleep(lease).await;
    let auditor = Storage::open(&urls[2].parse()?, cluster.storage.options().clone()).await?;
    let tally = workload::audit(&auditor, goal.players, &cluster.read_journal(<[_]>::to_vec)).await?;
    ensure!(reached_the_goal, "nothing was lost or doubled, but time ran out after\n{tally}");
    Ok(tally)
}

/// Spreads the faults evenly over the hand-overs, so that each meets a busy network. False if time runs out.
async fn strike(cluster: &Cluster, database: &Arc<Database>, goal: Goal, mut rng: Rng) -> Result<bool> {
    let lease = cluster.storage.options().lease;
    let started = Instant::now();
    let is_hand_over = |(_, fact): &&Entry| matches!(fact, Fact::Ended { failure: None, .. });
    let hand_overs = || cluster.read_journal(|all| all.iter().filter(is_hand_over).count());
    let mut node_fault: Option<JoinHandle<&str>> = None;
    for fault in 0..=goal.faults {
        while hand_overs() < goal.hand_overs * (fault + 1) / (goal.faults + 1) {
            if started.elapsed() > Duration::from_mins(goal.minutes) {
                return Ok(false);
            }
            sleep(lease / 20).await;
        }
        // Servers are struck while a node is away, but only one node at a time.
        let is_nodes_turn = fault % FAULTS_PER_NODE_FAULT == 0;
        if let Some(earlier) = node_fault.take_if(|_| is_nodes_turn || fault == goal.faults) {
            cluster.journal.note(Fact::Fault(earlier.await?.to_owned()));
        }
        if fault == goal.faults {
            break;
        }
        eprintln!("{:.0?}: {} hand-overs, {fault} faults", started.elapsed(), hand_overs());
        let server = rng.usize(..SERVERS.len());
        let time = lease.mul_f64(0.5 + rng.f64());
        let what = match fault % 2 {
            _ if is_nodes_turn => {
                let database = database.clone();
                let mut rng = rng.fork();
                node_fault = Some(tokio::task::spawn_blocking(move || match fault / FAULTS_PER_NODE_FAULT % 3 {
                    2 => database.pause_a_node(&mut rng, time),
                    _ => database.lose_a_node(&mut rng, time),
                }));
                continue;
            }
            1 => cluster.restart(server).await.map(|()| "server killed"),
            _ if time > lease => cluster.pause(server, time).await.map(|()| "server paused past the lease"),
            _ => cluster.pause(server, time).await.map(|()| "server paused within the lease"),
        };
        cluster.journal.note(Fact::Fault(what?.to_owned()));
    }
    Ok(true)
}
