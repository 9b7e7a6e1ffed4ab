//! Runs the workload while the gateway and the servers are killed and paused, and audits it.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use futures_util::future::join_all;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::task::block_in_place;
use tokio::time::{Instant, sleep, timeout};
use wayhold::Storage;
use wayhold::online::TICKET_LIFETIME;
use wayhold_testbed::standin::{self, EARLY, LATER};
use wayhold_testbed::{sample, services};

use super::gateway::Gateway;
use super::places::audit_places;
use super::server::{StandIn, StockClient};
use super::{RUST, kind_of};
use crate::processes::{Cluster, Goal, QuicClient, RECOVERY, pause};
use crate::workload::{self, Cast, Connection, Entry, Fact, Heard, Histories, Network, SERVERS, Tally};

/// The stand-ins, which are the other servers in order.
const BUILDS: [&str; 2] = [EARLY, LATER];

/// Small, since the audit reads every revision. Their teleport histories soon make them several times as large.
const PLAYER_BYTES: usize = 2_000;

/// So many that a kill of the gateway usually meets a change that is under way.
const PLAYERS_PER_OPERATOR: u64 = 8;

/// Well within the five minutes for which the gateway keeps every revision.
const READ_EVERY: Duration = Duration::from_secs(30);

/// The Rust server counts its runs from 0.
const FIRST_STAND_IN_RUN: u32 = 1_000_000;

/// The faults, which are repeated in this order.
const FAULTS: [Fault; 7] = [
    Fault::KillGateway,
    Fault::Kill(1),
    Fault::Pause,
    Fault::Kill(RUST),
    Fault::KillGateway,
    Fault::Kill(2),
    Fault::KillGateway,
];

#[derive(Clone, Copy)]
enum Fault {
    KillGateway,
    Kill(usize),
    Pause,
}

/// `program` is this crate's binary, and `wayhold` must be beside it. It needs a runtime with several threads.
pub async fn storm(program: &Path, goal: Goal) -> Result<Tally> {
    let lease = Duration::from_millis(goal.lease_ms);
    ensure!(lease.subsec_millis() == 0, "the gateway's lease is whole seconds");
    let url = block_in_place(services::postgres_url);
    let mut gateway = Gateway::start(&program.with_file_name("wayhold"), &url, lease)?;
    let servers = Arc::new(Servers::start(program, url, &gateway, lease).await?);
    let Cluster { storage, journal, .. } = &servers.cluster;
    workload::store_players(storage, goal.players, PLAYER_BYTES).await?;

    let cast = Arc::new(Cast::new(goal.players, lease, journal.clone()));
    let mut rng = Rng::new();
    for _ in 0..goal.players.div_ceil(PLAYERS_PER_OPERATOR) {
        tokio::spawn(workload::operate(cast.clone(), storage.clone(), rng.u64(..)));
    }
    let play = |index| tokio::spawn(workload::play(index, cast.clone(), servers.clone(), rng.u64(..)));
    let mut players: Vec<_> = (0..goal.players).map(play).collect();

    let mut histories = Histories::default();
    let struck = tokio::select! {
        struck = strike(&servers, &mut gateway, goal, rng) => struck,
        Err(error) = keep_reading(&mut histories, storage, goal.players) => Err(error),
    };
    cast.calm.cancel();
    // Whoever has not recovered by then is named by the audit.
    drop(timeout(RECOVERY, join_all(&mut players)).await);
    for player in players.iter() {
        player.abort();
    }
    let reached_the_goal = struck?;
    servers.stop().await?;
    drop(gateway);

    // Leases run out, and so does the ticket of a player who was referred just as they left for good.
    let deadline = Instant::now() + TICKET_LIFETIME + lease;
    for player in (0..goal.players).map(sample::uuid) {
        while storage.drain(player, workload::apply_offline(player)).await.is_err() && Instant::now() < deadline {
            sleep(lease / 10).await;
        }
    }
    let journal = servers.cluster.read_journal(<[_]>::to_vec);
    histories.read(storage, goal.players, |_| true).await?;
    let mut tally = workload::audit_with(storage, goal.players, &journal, &histories).await?;
    // That counts only those from the Rust server, which the next audit counts again.
    tally.0.retain(|what, _| !what.starts_with("hand-overs"));
    audit_places(&histories, &journal, &mut tally).context("one place on each server")?;
    ensure!(reached_the_goal, "nothing was lost or doubled, but time ran out after\n{tally}");
    Ok(tally)
}

/// Reads each revision before the gateway can thin it out.
async fn keep_reading(histories: &mut Histories, storage: &Storage, players: u64) -> Result<Infallible> {
    loop {
        sleep(READ_EVERY).await;
        histories.read(storage, players, |_| true).await?;
    }
}

/// Spreads the faults evenly over the hand-overs, so that each meets a busy network. False if time runs out.
async fn strike(servers: &Servers, gateway: &mut Gateway, goal: Goal, mut rng: Rng) -> Result<bool> {
    let cluster = &servers.cluster;
    let lease = cluster.storage.options().lease;
    let started = Instant::now();
    let is_hand_over = |(_, fact): &&Entry| match fact {
        Fact::Entered { hop: Some(hop), position: [x, ..], .. } => x.abs() == *hop as f64,
        _ => false,
    };
    let hand_overs = || cluster.read_journal(|all| all.iter().filter(is_hand_over).count());
    for fault in 0..=goal.faults {
        while hand_overs() < goal.hand_overs * (fault + 1) / (goal.faults + 1) {
            if started.elapsed() > Duration::from_mins(goal.minutes) {
                return Ok(false);
            }
            sleep(lease / 20).await;
        }
        if fault == goal.faults {
            break;
        }
        eprintln!("{:.0?}: {} hand-overs, {fault} faults", started.elapsed(), hand_overs());
        let what = match FAULTS[fault % FAULTS.len()] {
            // Now and then it stays away for so long that the stock servers must drop their players.
            Fault::KillGateway if rng.u32(..5) == 0 => {
                gateway.restart(lease * 5 / 4).await?;
                "gateway killed, and away past the lease".to_owned()
            }
            Fault::KillGateway => {
                gateway.restart(lease.mul_f64(rng.f64() / 5.0)).await?;
                "gateway killed".to_owned()
            }
            Fault::Kill(server) => {
                servers.restart(server).await?;
                format!("{} killed", kind_of(server))
            }
            Fault::Pause => {
                let time = lease.mul_f64(0.5 + rng.f64());
                let server = rng.usize(..=SERVERS.len());
                if server == SERVERS.len() {
                    pause(gateway.process.id(), time).await?;
                    "gateway paused".to_owned()
                } else {
                    servers.pause(server, time).await?;
                    format!("{} paused", kind_of(server))
                }
            }
        };
        cluster.journal.note(Fact::Fault(what));
    }
    Ok(true)
}

struct Servers {
    cluster: Cluster,
    /// The newest run of each, and how many there have been. They end before their folders do.
    stand_ins: Mutex<([Option<Arc<StandIn>>; BUILDS.len()], u32)>,
    folders: [TempDir; BUILDS.len()],
}

impl Servers {
    async fn start(program: &Path, url: String, gateway: &Gateway, lease: Duration) -> Result<Self> {
        let cluster = Cluster::stopped(program, std::array::from_fn(|_| url.clone()), lease).await?;
        let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
        for (server, folder) in (1..).zip(&folders) {
            // Nothing listens there: a stand-in's clients are inside it. The Rust server's clients go by the port.
            let name = SERVERS[server];
            cluster.know_by_port(server, server as u16);
            block_in_place(|| standin::install(folder.path()));
            let settings = format!("gateway={}\nname={name}\naddress={name}.example:{server}\n", gateway.link);
            standin::configure(folder.path(), settings);
        }
        let servers = Self { cluster, stand_ins: Mutex::new((Default::default(), FIRST_STAND_IN_RUN)), folders };
        futures_util::future::try_join_all((0..SERVERS.len()).map(|server| servers.restart(server))).await?;
        Ok(servers)
    }

    fn stand_in(&self, server: usize) -> Option<Arc<StandIn>> {
        self.stand_ins.lock().0[server - 1].clone()
    }

    /// Starts a server, after killing it if it runs.
    async fn restart(&self, server: usize) -> Result<()> {
        if server == RUST {
            return self.cluster.restart(server).await;
        }
        let run = {
            let (running, runs) = &mut *self.stand_ins.lock();
            if let Some(earlier) = running[server - 1].take() {
                earlier.kill();
            }
            *runs += 1;
            *runs
        };
        let Cluster { storage, journal, .. } = &self.cluster;
        let folder = self.folders[server - 1].path();
        let started = StandIn::start(folder, BUILDS[server - 1], server, run, journal.clone(), storage.clone()).await;
        let log = || std::fs::read_to_string(folder.join("log")).unwrap_or_default();
        self.stand_ins.lock().0[server - 1] = Some(started.with_context(log)?);
        Ok(())
    }

    async fn pause(&self, server: usize, time: Duration) -> Result<()> {
        if server == RUST {
            return self.cluster.pause(server, time).await;
        }
        let stand_in = self.stand_in(server).context("the server is not running")?;
        stand_in.look_away_for(time + self.cluster.storage.options().lease);
        pause(stand_in.process_id(), time).await
    }

    async fn stop(&self) -> Result<()> {
        for stand_in in (1..SERVERS.len()).filter_map(|server| self.stand_in(server)) {
            timeout(RECOVERY, stand_in.stop()).await.context("a stand-in did not stop")??;
            stand_in.kill();
        }
        self.cluster.stop().await
    }
}

enum Client {
    Quic(Box<QuicClient>),
    Stock(StockClient),
}

impl Network for Servers {
    type Connection = Client;

    async fn connect(&self, server: usize, player: u64, ticket: Option<Vec<u8>>) -> Option<(Client, [f64; 3])> {
        if server == RUST {
            let (client, position) = self.cluster.connect(server, player, ticket).await?;
            return Some((Client::Quic(Box::new(client)), position));
        }
        let (client, position) = self.stand_in(server)?.connect(sample::uuid(player), ticket).await?;
        Some((Client::Stock(client), position))
    }
}

impl Connection for Client {
    fn chat(&self, line: String) {
        match self {
            Self::Quic(client) => client.chat(line),
            Self::Stock(client) => client.chat(line),
        }
    }

    fn walk(&self) {
        match self {
            Self::Quic(client) => client.walk(),
            Self::Stock(client) => client.walk(),
        }
    }

    async fn hear(&mut self) -> Option<Heard> {
        match self {
            Self::Quic(client) => client.hear().await,
            Self::Stock(client) => client.hear().await,
        }
    }
}
