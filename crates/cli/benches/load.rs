//! Holds thousands of QUIC clients on a `wayhold serve` in a process of its own, and checks that it keeps up.
//!
//! Run it with `cargo bench -p wayhold-cli --bench load`.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::mpsc;
use wayhold::document::Document;
use wayhold_server::bots::{self, Bots, Schedule, Travel};
use wayhold_testbed::{sample, usage};

const MAX_TICK_MS: f64 = 33.334;
const MAX_MEMORY_MIB: f64 = 400.0;

#[derive(Parser)]
struct Options {
    /// How many clients
    #[arg(long, default_value_t = 2000)]
    clients: u32,
    /// How long they play once all are in
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// Cargo passes this to a benchmark, but not when it runs every target as a test
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Options { clients, seconds, bench: true } = Options::parse() else { return Ok(()) };
    let folder = sample::server(0);
    std::fs::write(folder.path().join("permissions.json"), r#"{"groups": {"Default": ["hytale.*"]}}"#)?;
    for number in 1..=clients {
        let mut player = sample::player(number.into());
        player.set_at("Components.UUID.UUID", bots::uuid(number))?;
        player.set_at("Components.Player.UUID", bots::uuid(number))?;
        std::fs::write(file_of(folder.path(), number), player.to_json())?;
    }
    let mut server = Server::start(folder.path(), clients).await?;

    let started = Instant::now();
    let travel = Travel::Commands { worlds: sample::WORLDS.map(String::from).into() };
    let bots = Bots::start(server.address, 1..=clients, travel, Schedule::default())?;
    tokio::time::timeout(Duration::from_secs(300), bots.all_online()).await.context("not all clients got in")?;
    println!("{clients} clients logged in within {:.1?}", started.elapsed());

    let (before, cpu_before) = (bots.tally(), server.cpu_seconds());
    tokio::time::sleep(Duration::from_secs(seconds)).await;
    let (after, cpu_after) = (bots.tally(), server.cpu_seconds());
    let rate = |count: u64| count as f64 / seconds as f64;
    let (steps, teleports) = (rate(after.steps - before.steps), rate(after.teleports - before.teleports));
    println!("for {seconds} s: {steps:.0} moves and {teleports:.0} teleports a second, {} drops", after.drops);
    if let Some((before, after)) = cpu_before.zip(cpu_after) {
        println!("server CPU: {:.2} cores", (after - before) / seconds as f64);
    }
    let tick_ms = server.tick_ms().await?;
    println!("99% of ticks, logins included, ended within {tick_ms} ms of when they were due");

    // Only long enough for the last steps to arrive, so that most players still have something to save.
    bots.set_paused(true);
    tokio::time::sleep(Duration::from_millis(300)).await;
    let places: Vec<_> = (1..=clients).filter_map(|number| Some((number, bots.client(number)?.place()?))).collect();
    let stopping = Instant::now();
    let memory_mib = server.stop().await?;
    println!(
        "stopped in {:.1?}; peak memory {}",
        stopping.elapsed(),
        memory_mib.map_or("unknown".into(), |mib| format!("{mib:.0} MiB"))
    );

    let is_saved = |(number, place): &&(u32, wayhold_server::quic::ClientPlace)| {
        let stored = std::fs::read(file_of(folder.path(), *number)).ok().and_then(|text| Document::parse(text).ok());
        let holder = stored.and_then(|stored| wayhold::ComponentRegistry::new().deserialize(stored).ok());
        holder.is_some_and(|holder| {
            holder.position() == Some(place.position.into())
                && holder.world().map(sample::world_uuid) == Some(place.world)
        })
    };
    let saved = places.iter().filter(is_saved).count();
    println!("{saved} of {clients} players are stored where their client last stood");

    let asked = f64::from(clients);
    ensure!(after.drops == 0, "clients were dropped");
    ensure!(steps >= asked * 5.0 * 0.95 && teleports >= asked / 10.0 * 0.9, "the load fell short");
    ensure!(tick_ms <= MAX_TICK_MS, "ticks were late");
    ensure!(memory_mib.is_none_or(|mib| mib < MAX_MEMORY_MIB), "the server took too much memory");
    ensure!(saved == clients as usize, "not everyone was saved");
    Ok(())
}

fn file_of(folder: &Path, number: u32) -> std::path::PathBuf {
    folder.join(format!("universe/players/{}.json", bots::uuid(number)))
}

struct Server {
    process: Child,
    address: SocketAddr,
    log: mpsc::UnboundedReceiver<String>,
}

impl Server {
    async fn start(folder: &Path, clients: u32) -> Result<Self> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wayhold"));
        command.args(["serve", "--json", "--listen", "127.0.0.1:0", "--max-connections", &(2 * clients).to_string()]);
        command.arg("--dir").arg(folder).env_remove("WAYHOLD_STORAGE").kill_on_drop(true);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let mut lines = BufReader::new(process.stderr.take().context("no pipe")?).lines();
        let (sender, log) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                eprintln!("  server: {line}");
                _ = sender.send(line);
            }
        });
        let ready = BufReader::new(process.stdout.as_mut().context("no pipe")?).lines().next_line().await?;
        let ready: serde_json::Value = serde_json::from_str(&ready.context("the server did not start")?)?;
        Ok(Self { process, address: serde_json::from_value(ready["listen"].clone())?, log })
    }

    async fn type_in(&mut self, line: &str) -> Result<()> {
        Ok(self.process.stdin.as_mut().context("no pipe")?.write_all(format!("{line}\n").as_bytes()).await?)
    }

    async fn tick_ms(&mut self) -> Result<f64> {
        self.type_in("status").await?;
        loop {
            let line = self.log.recv().await.context("the server has ended")?;
            if line.starts_with("Since the start") {
                let bound = line.split_once("99% of ticks within ").and_then(|(_, rest)| rest.split_once(" ms"));
                return Ok(bound.map_or(Ok(f64::INFINITY), |(number, _)| number.parse())?);
            }
        }
    }

    /// Gives its peak memory, which is watched to the end since the last saves count too.
    async fn stop(mut self) -> Result<Option<f64>> {
        let mut peak_mib = self.peak_mib();
        self.type_in("stop").await?;
        loop {
            if let Some(status) = self.process.try_wait()? {
                ensure!(status.success(), "the server ended with {status}");
                return Ok(peak_mib);
            }
            peak_mib = self.peak_mib().or(peak_mib);
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    fn peak_mib(&self) -> Option<f64> {
        usage::peak_memory(self.process.id()?)
    }

    fn cpu_seconds(&self) -> Option<f64> {
        Some(usage::processor_time(self.process.id()?)?.as_secs_f64())
    }
}
