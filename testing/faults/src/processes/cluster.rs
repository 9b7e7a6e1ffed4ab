//! Three server processes, their journals, and QUIC clients for them.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};
use wayhold::Storage;
use wayhold::storage::Options;
use wayhold_server::quic::protocol::packets::{ClientMovement, Position};
use wayhold_server::quic::{Client, Connector, Dialect, FromServer, Hello};
use wayhold_testbed::sample;

use super::Trap;
use super::server::microseconds;
use crate::workload::{self, Connection, Entry, Fact, Heard, Journal, Network, SERVERS};

/// Far longer than anything takes, so that a run fails in place of hanging.
const PATIENCE: Duration = Duration::from_secs(60);

/// The servers. Dropping it kills them.
pub struct Cluster {
    /// Takes facts from this process.
    pub journal: Journal,
    /// The database, as this process sees it.
    pub storage: Storage,
    program: PathBuf,
    urls: [String; SERVERS.len()],
    entries: Arc<Mutex<Vec<Entry>>>,
    processes: Mutex<[Option<Process>; SERVERS.len()]>,
    /// Where each server that is running listens. No client connects anywhere else.
    ports: Arc<Ports>,
    runs: AtomicU32,
    connector: Connector,
}

type Ports = Mutex<[Option<u16>; SERVERS.len()]>;

struct Process {
    run: u32,
    child: Child,
    reader: Option<JoinHandle<()>>,
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
        drop(self.reader.take().map(JoinHandle::join));
    }
}

impl Cluster {
    /// Starts each server from `program`, which is this crate's binary, on its own URL of one database.
    pub async fn start(program: &Path, urls: [String; SERVERS.len()], lease: Duration) -> Result<Self> {
        let cluster = Self::stopped(program, urls, lease).await?;
        futures_util::future::try_join_all((0..SERVERS.len()).map(|server| cluster.restart(server))).await?;
        Ok(cluster)
    }

    /// As [`start`](Self::start), with no server running yet.
    pub(crate) async fn stopped(program: &Path, urls: [String; SERVERS.len()], lease: Duration) -> Result<Self> {
        let entries = Arc::new(Mutex::new(Vec::new()));
        let kept = entries.clone();
        let options = Options { timeout: PATIENCE, ..workload::options(lease) };
        Ok(Self {
            journal: Journal::new(microseconds, move |entry| kept.lock().push(entry)),
            storage: Storage::open(&urls[0].parse()?, options).await?,
            program: program.to_owned(),
            urls,
            entries,
            processes: Mutex::default(),
            ports: Arc::default(),
            runs: 0.into(),
            connector: Connector::bind((Ipv4Addr::LOCALHOST, 0).into())?,
        })
    }

    /// Lets clients know a referral to a server that the caller runs. The caller also connects them there.
    pub(crate) fn know_by_port(&self, server: usize, port: u16) {
        self.ports.lock()[server] = Some(port);
    }

    /// Starts a server, after killing it if it runs, and waits until it listens.
    pub async fn restart(&self, server: usize) -> Result<()> {
        self.kill(server);
        let run = self.runs.fetch_add(1, Relaxed);
        let lease = self.storage.options().lease.as_millis();
        let mut command = Command::new(&self.program);
        command.arg("serve").args([server.to_string(), run.to_string(), lease.to_string()]);
        let mut child =
            command.env("WAYHOLD_STORAGE", &self.urls[server]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = child.stdout.take().expect("piped");
        let entries = self.entries.clone();
        let ports = self.ports.clone();
        let reader = std::thread::spawn(move || {
            // A kill can cut the last line short.
            for entry in
                BufReader::new(output).lines().map_while(|line| serde_json::from_str::<Entry>(&line.ok()?).ok())
            {
                if let (_, Fact::Listening { port, .. }) = entry {
                    ports.lock()[server] = Some(port);
                }
                entries.lock().push(entry);
            }
            ports.lock()[server] = None;
        });
        self.processes.lock()[server] = Some(Process { run, child, reader: Some(reader) });
        until("a server listens", || self.ports.lock()[server]).await.map(drop)
    }

    /// SIGKILL.
    pub fn kill(&self, server: usize) {
        let process = self.processes.lock()[server].take();
        if let Some(process) = process {
            self.journal.note(Fact::Killed { run: process.run });
        }
    }

    /// SIGSTOP, and SIGCONT after `time`.
    pub async fn pause(&self, server: usize, time: Duration) -> Result<()> {
        pause(self.process_id(server).context("the server is not running")?, time).await
    }

    /// Returns once the server has set the trap.
    pub async fn set(&self, server: usize, trap: Trap) -> Result<()> {
        let line = serde_json::to_string(&trap)?;
        let earlier = self.entries.lock().len();
        {
            let mut processes = self.processes.lock();
            let input = processes[server].as_mut().and_then(|process| process.child.stdin.as_mut());
            writeln!(input.context("the server is not running")?, "{line}")?;
        }
        let acknowledged = Fact::Fault(line);
        until("the trap is set", || {
            self.entries.lock()[earlier..].iter().find(|(_, fact)| *fact == acknowledged).map(drop)
        })
        .await
    }

    /// Waits until a server has ended by itself.
    pub async fn death_of(&self, server: usize) -> Result<()> {
        until("the server dies", || self.ports.lock()[server].is_none().then_some(())).await
    }

    /// Stops the servers in good order.
    pub async fn stop(&self) -> Result<()> {
        let mut processes: Vec<_> = self.processes.lock().iter_mut().filter_map(Option::take).collect();
        for process in processes.iter_mut() {
            process.child.stdin = None;
        }
        for process in &mut processes {
            let status = until("a server stops", || process.child.try_wait().transpose()).await??;
            ensure!(status.success(), "run {} ended with {status}", process.run);
        }
        Ok(())
    }

    /// Looks at all that has been noted so far.
    pub fn read_journal<T>(&self, read: impl FnOnce(&[Entry]) -> T) -> T {
        read(&self.entries.lock())
    }

    /// Waits for the outcome of a hop: `None` if it was handed over, and otherwise why not.
    pub async fn outcome_of(&self, wanted: i64) -> Result<Option<String>> {
        let outcome = |(_, fact): &Entry| match fact {
            Fact::Ended { hop, failure } if *hop == wanted => Some(failure.clone()),
            _ => None,
        };
        until("the hop ends", || self.entries.lock().iter().find_map(outcome)).await
    }

    pub(super) fn process_id(&self, server: usize) -> Option<u32> {
        self.processes.lock()[server].as_ref().map(|process| process.child.id())
    }
}

/// Sends a child process SIGSTOP, and SIGCONT after `time`.
pub(crate) async fn pause(process: u32, time: Duration) -> Result<()> {
    let process = Pid::from_raw(process.cast_signed());
    kill(process, Signal::SIGSTOP)?;
    sleep(time).await;
    Ok(kill(process, Signal::SIGCONT)?)
}

async fn until<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> Result<T> {
    let looking = async {
        loop {
            match found() {
                Some(found) => return found,
                None => sleep(Duration::from_millis(5)).await,
            }
        }
    };
    timeout(PATIENCE, looking).await.with_context(|| format!("gave up waiting until {what}"))
}

/// A client on QUIC.
pub struct QuicClient {
    client: Client,
    ports: Arc<Ports>,
}

impl Network for Cluster {
    type Connection = QuicClient;

    async fn connect(&self, server: usize, player: u64, ticket: Option<Vec<u8>>) -> Option<(QuicClient, [f64; 3])> {
        let dialect = Dialect::ALL[player as usize % Dialect::ALL.len()];
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, self.ports.lock()[server]?));
        let mut hello = Hello::new(dialect, sample::uuid(player), sample::name(player));
        // Some dialects want a source named with a ticket, and none looks at which.
        (hello.referral_source, hello.referral_data) = (ticket.as_ref().map(|_| address.into()), ticket);
        let client = self.connector.open(address, hello).await.ok()?;
        let Position { x, y, z } = client.entered().await.ok()?.position;
        Some((QuicClient { client, ports: self.ports.clone() }, [x, y, z]))
    }
}

impl Connection for QuicClient {
    fn chat(&self, line: String) {
        drop(self.client.chat(line));
    }

    fn walk(&self) {
        drop(self.client.walk(|place| {
            let absolute_position = Some(Position { z: place.position.z + 1.0, ..place.position });
            ClientMovement { absolute_position, ..ClientMovement::default() }
        }));
    }

    async fn hear(&mut self) -> Option<Heard> {
        loop {
            match self.client.next_event().await.ok()? {
                FromServer::Message(line) => return Some(Heard::Message(line)),
                // A referral to a run that has died leads nowhere, and the client stays.
                FromServer::Referred(referral) => {
                    if let Some(server) = self.ports.lock().iter().position(|port| *port == Some(referral.to.port)) {
                        return Some(Heard::Referral(server, referral.data.unwrap_or_default()));
                    }
                }
                _ => {}
            }
        }
    }
}
