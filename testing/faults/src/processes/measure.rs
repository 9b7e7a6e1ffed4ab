//! How long a hand-over takes while a crowd plays, and what each player costs.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use futures_util::future::try_join_all;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use wayhold::storage::Options;
use wayhold_testbed::services::Engine;

use super::storm::PLAYER_BYTES;
use super::{Cluster, Database, QuicClient};
use crate::workload::{self, Connection, Heard, Network, SERVERS};

/// Every player moves this often, so every autosave has something to store.
const STEP: Duration = Duration::from_millis(100);

/// Each player changes server this often, while hand-overs are timed.
const STAY: Duration = Duration::from_secs(5);

/// What was measured.
pub struct Measured {
    /// From typing the command until standing in the target's world, shortest first.
    pub hand_overs: Vec<Duration>,
    players: u64,
    /// What a player's second costs: of playing only, and of playing and changing server. `None` without `/proc`.
    costs: Option<[Cost; 2]>,
}

#[derive(Clone, Copy)]
struct Cost {
    server_seconds: f64,
    database_seconds: f64,
    /// Only on PostgreSQL.
    log_bytes: Option<f64>,
}

/// Has `players` walk for `time`, and then for as long again while they also change server.
pub async fn measure(program: &Path, database: &Database, players: u64, time: Duration) -> Result<Measured> {
    let cluster = Arc::new(Cluster::start(program, database.create(), Options::default().lease).await?);
    workload::store_players(&cluster.storage, players, PLAYER_BYTES).await?;
    let mut crowd = Vec::new();
    for player in 0..players {
        let server = player as usize % SERVERS.len();
        crowd.push((player, server, cluster.connect(server, player, None).await.context("a login failed")?.0));
    }
    let start = Instant::now() + Duration::from_secs(1);
    let numbers = Arc::new(AtomicI64::new(1));
    let play = |(player, mut server, mut client): (u64, usize, QuicClient)| {
        let cluster = cluster.clone();
        let numbers = numbers.clone();
        let mut rng = Rng::with_seed(player);
        tokio::spawn(async move {
            let mut next_hop = start + time + STAY.mul_f64(rng.f64());
            let mut times = Vec::new();
            sleep(STEP.mul_f64(rng.f64())).await;
            while Instant::now() < start + time * 2 {
                client.walk();
                if Instant::now() >= next_hop {
                    let asked = Instant::now();
                    let hop = numbers.fetch_add(1, Relaxed);
                    server = (server + rng.usize(1..SERVERS.len())) % SERVERS.len();
                    client.chat(format!("/hop {hop} {}", SERVERS[server]));
                    let heard = timeout(STAY * 4, client.hear()).await?;
                    let Some(Heard::Referral(_, ticket)) = heard else { anyhow::bail!("no referral, but {heard:?}") };
                    let (arrived, [x, ..]) =
                        cluster.connect(server, player, Some(ticket)).await.context("no arrival")?;
                    times.push(asked.elapsed());
                    ensure!(x == hop as f64, "hop {hop} ended elsewhere");
                    (client, next_hop) = (arrived, next_hop + STAY);
                }
                sleep(STEP).await;
            }
            Ok((times, client))
        })
    };
    let playing = try_join_all(crowd.into_iter().map(play));
    let mut spent = Vec::new();
    for moment in [start, start + time, start + time * 2] {
        sleep_until(moment).await;
        spent.push(Cost::so_far(&cluster, database));
    }
    let played = playing.await?.into_iter().collect::<Result<Vec<_>>>()?;
    let mut hand_overs: Vec<_> = played.iter().flat_map(|(times, _)| times).copied().collect();
    ensure!(!hand_overs.is_empty(), "nobody changed server in so short a time");
    hand_overs.sort_unstable();
    cluster.stop().await?;
    let cost = |phase: usize| Some(spent[phase + 1]?.since(spent[phase]?, players as f64 * time.as_secs_f64()));
    Ok(Measured { hand_overs, players, costs: cost(0).zip(cost(1)).map(Into::into) })
}

impl Cost {
    fn so_far(cluster: &Cluster, database: &Database) -> Option<Self> {
        let servers = (0..SERVERS.len())
            .map(|server| cpu_seconds(&Path::new("/proc").join(cluster.process_id(server)?.to_string())));
        // Every process of a database works in its data folder.
        let folders: Vec<_> = database.nodes().iter().map(|node| node.folder().join("data")).collect();
        let processes = std::fs::read_dir("/proc").ok()?.filter_map(|entry| Some(entry.ok()?.path()));
        let nodes = processes.filter(|process| process.join("cwd").read_link().is_ok_and(|cwd| folders.contains(&cwd)));
        let postgres = database.nodes().first().filter(|node| node.engine() == Engine::Postgres);
        Some(Self {
            server_seconds: servers.sum::<Option<f64>>()?,
            database_seconds: nodes.filter_map(|process| cpu_seconds(&process)).sum(),
            log_bytes: postgres.and_then(|node| node.sql("SELECT pg_current_wal_lsn() - '0/0'").parse().ok()),
        })
    }

    fn since(self, earlier: Self, player_seconds: f64) -> Self {
        Self {
            server_seconds: (self.server_seconds - earlier.server_seconds) / player_seconds,
            database_seconds: (self.database_seconds - earlier.database_seconds) / player_seconds,
            log_bytes: self.log_bytes.zip(earlier.log_bytes).map(|(now, then)| (now - then) / player_seconds),
        }
    }
}

fn cpu_seconds(process: &Path) -> Option<f64> {
    const TICKS_A_SECOND: f64 = 100.0;
    let status = std::fs::read_to_string(process.join("stat")).ok()?;
    let user_and_system = status.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    user_and_system.map(|ticks| Some(ticks.parse::<f64>().ok()? / TICKS_A_SECOND)).sum()
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.hand_overs.len();
        let players = self.players;
        let [median, p99, longest] = [50, 99, 100].map(|percent| self.hand_overs[(count * percent).div_ceil(100) - 1]);
        writeln!(f, "hand-over: median {median:.1?}, 99th percentile {p99:.1?}, longest {longest:.1?}")?;
        writeln!(f, "{count} hand-overs, with {players} players online")?;
        let phases = ["walking".to_owned(), format!("and changing server every {STAY:?}")];
        for (cost, phase) in self.costs.iter().flatten().zip(phases) {
            let [servers, database] = [cost.server_seconds, cost.database_seconds].map(|seconds| seconds * 1e6);
            let log = cost.log_bytes.map(|bytes| format!(", {bytes:.0} bytes of WAL")).unwrap_or_default();
            writeln!(
                f,
                "a player's second, {phase}: {servers:.0} µs of server CPU, {database:.0} µs of database CPU{log}"
            )?;
        }
        Ok(())
    }
}
