//! Times every command of the binary that ends by itself, and every HTTP route, among few players and among many.
//!
//! Run it with `cargo bench -p wayhold-cli --bench interfaces -- [PLAYERS…]`. The default is 100 and 100,000, which
//! takes about 6 GB in the temporary folder.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde_json::Value;
use wayhold_server::bots::{self, Bots, Schedule, Travel};
use wayhold_testbed::sample;

/// How often a quick row is repeated. Each round has a player of its own, whom the rows take from first look to erasure.
const ROUNDS: u64 = 5;
/// One stays, and each round kicks two.
const BOTS: u32 = 1 + 2 * ROUNDS as u32;

const COMMANDS: &[&str] = &[
    "show {player}",
    "show {nickname}",
    "tp {player} 10 80 -5 --world hub",
    "set {player} Player.GameMode Creative",
    "unset {player} Mod_Karma",
    "give {player} Item_That_Nobody_Has",
    "give {player} Tool_New --durability 100",
    "take {player} Tool_New",
    "undo {player}",
    "homes {player} set base",
    "homes {player}",
    "inbox {player}",
    "history {player}",
    "diff {player} 1",
    "blame {player} Transform.Position.X",
    "pin {player}",
    "export {scratch}/one {player}",
    "remove {player}",
    "restore {player} --at 1 --yes",
    "import {scratch}/one/{player}.json --history-only",
    "rekey {player} {new}",
    "erase {new} --yes",
    "warps set stall 1 80 1",
    "warps",
    "warps remove stall",
    "completions bash",
];

const SWEEPING_COMMANDS: &[&str] = &[
    "list",
    "list --json",
    "find --item Tool_*",
    "check",
    "check --repair",
    "give {player} Tool_That_Nobody_Has",
    "restore --all --at now",
    "export {scratch}/all",
    "import {scratch}/all --history-only",
    "migrate --to sqlite:{scratch}/copy.db",
    "thin",
];

/// With two servers running, and the bots on the first.
const LIVE_COMMANDS: &[&str] =
    &["servers", "tp {bot} 10 80 -5", "tell {bot} Hello", "kick {other_bot}", "drain one --to two", "drain one --lift"];

/// The method, the path as the OpenAPI document has it, any body, and after a `#` any other name for the row.
const ROUTES: &[&str] = &[
    r#"POST /api/drain {"from": "two", "to": "one"}"#,
    r#"PUT /api/drain {"server": "two", "drained": false}"#,
    r#"POST /api/players/{bot}/tell {"text": "Hello"}"#,
    "POST /api/players/{other_bot}/kick {}",
    "GET /healthz",
    "GET /metrics",
    "GET /api/status",
    "GET /api/servers",
    "GET /api/crashes",
    "GET /api/inboxes",
    "GET /api/items",
    "GET /api/worlds",
    "GET /api/worlds/{world}/players",
    "GET /api/players",
    "GET /api/players?order=recent&limit=30&problems=true # console: first page",
    "GET /api/players?search=yer1&order=name&limit=30&problems=true # console: a search",
    "GET /api/players/{player}",
    "GET /api/players/{nickname}",
    r#"POST /api/players/{player}/teleport {"to": {"point": [10, 80, -5]}, "world": "hub"}"#,
    r#"POST /api/players/{player}/set {"path": "Player.GameMode", "value": "Creative"}"#,
    r#"POST /api/players/{player}/unset {"path": "Mod_Karma"}"#,
    r#"POST /api/players/{player}/give?id=gift {"item": "Item_That_Nobody_Has"}"#,
    r#"POST /api/players/{player}/repeat {"id": "gift"}"#,
    r#"POST /api/players/{player}/take {"item": "Item_That_Nobody_Has"}"#,
    "POST /api/players/{player}/undo {}",
    "PUT /api/players/{player}/homes/{name} {}",
    "GET /api/players/{player}/homes",
    "DELETE /api/players/{player}/homes/{name}",
    "GET /api/players/{player}/document",
    "GET /api/players/{player}/value?path=Transform",
    "GET /api/players/{player}/inbox",
    "GET /api/players/{player}/history",
    "GET /api/players/{player}/timeline",
    "GET /api/players/{player}/diff?from=1",
    "GET /api/players/{player}/blame?path=Transform",
    r#"POST /api/players/{player}/pin {"at": 1, "pinned": true}"#,
    "POST /api/players/{player}/retry {}",
    "POST /api/players/{player}/repair",
    "POST /api/players/{player}/remove",
    r#"POST /api/players/{player}/restore?confirm=true {"at": 1}"#,
    r#"POST /api/import?player={player}&history_only=true {"Components": {}}"#,
    r#"POST /api/players/{player}/rekey {"to": "{new}"}"#,
    r#"POST /api/players/{new}/rekey {"to": "{player}"}"#,
    "POST /api/players/{player}/erase",
    r#"PUT /api/warps/{name} {"world": "hub", "point": [1, 80, 1]}"#,
    "GET /api/warps",
    "DELETE /api/warps/{name}",
];

const SWEEPING_ROUTES: &[&str] = &[
    "GET /api/find?item=Tool_*",
    "GET /api/check",
    "POST /api/repair",
    r#"POST /api/restore {"at": "now"}"#,
    r#"POST /api/players/{player}/give?id=last {"item": "Tool_New", "durability": 100}"#,
    r#"POST /api/undo {"id": "last"}"#,
    "POST /api/thin",
];

/// These never end by themselves, or grow with the world and not with the players. The benchmark `worlds` has a world.
const NOT_TIMED: &[&str] = &[
    "help",
    "serve",
    "watch",
    "gateway",
    "chests",
    "map",
    "GET /api/events",
    "GET /api/chests",
    "GET /api/items/{id}/icon",
    "GET /api/worlds/{world}/map",
    "GET /api/worlds/{world}/terrain",
    "GET /api/worlds/{world}/tiles/{level}/{x}/{z}",
];

const FIRST_PAGE: &str = "GET /api/players?order=uuid&limit=30&problems=true # console: first page, while indexing";

#[derive(Parser)]
struct Options {
    /// How many players are stored
    #[arg(value_parser = clap::value_parser!(u64).range(2 * ROUNDS + 1..))]
    players: Vec<u64>,
    /// Cargo passes this to a benchmark, but not when it runs every target as a test
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let Options { players, bench } = Options::parse();
    let counts = if players.is_empty() && bench { vec![100, 100_000] } else { players };
    let columns = counts.iter().map(|players| measure(*players)).collect::<Result<Vec<_>>>()?;
    let Some(first) = columns.first() else { return Ok(()) };
    println!(
        "{:<72}{}",
        "Median, with this many players",
        counts.iter().map(|it| format!("{it:>14}")).collect::<String>()
    );
    for (row, (name, _)) in first.iter().enumerate() {
        let cell = |column: &Times| format!("{:>11.1} ms", column[row].1[column[row].1.len() / 2].as_secs_f64() * 1e3);
        println!("{name:<72}{}", columns.iter().map(cell).collect::<String>());
    }
    Ok(())
}

/// Each row's name and its times, shortest first.
type Times = Vec<(String, Vec<Duration>)>;

fn measure(players: u64) -> Result<Times> {
    let (folder, scratch) = (sample::server(players), tempfile::tempdir()?);
    let mut bench =
        Bench { folder: folder.path(), scratch: scratch.path(), player: 0, other_bot: 1, times: Vec::new() };
    for round in 0..ROUNDS {
        bench.player = round;
        COMMANDS.iter().try_for_each(|words| bench.command(words))?;
    }
    bench.player = 2 * ROUNDS;
    SWEEPING_COMMANDS.iter().try_for_each(|words| bench.command(words))?;

    let one = bench.time("serve, until it is ready", |bench| Server::start(bench.wayhold(), "one"))?;
    bench.route(&one, FIRST_PAGE)?;
    bench.time("serve, from then until it can search", |_| one.await_index())?;
    let two = Server::start(bench.wayhold(), "two")?;
    two.await_index()?;
    ensure_all_are_timed(&bench, &one)?;
    let runtime = tokio::runtime::Runtime::new()?;
    let _bots = runtime.block_on(connect_bots(&one))?;
    for round in 0..ROUNDS {
        bench.player = ROUNDS + round;
        bench.other_bot += 1;
        LIVE_COMMANDS.iter().try_for_each(|words| bench.command(words))?;
        bench.other_bot += 1;
        ROUTES.iter().try_for_each(|request| bench.route(&one, request))?;
    }
    bench.player = 2 * ROUNDS;
    SWEEPING_ROUTES.iter().try_for_each(|request| bench.route(&one, request))?;
    Ok(bench.times)
}

fn ensure_all_are_timed(bench: &Bench<'_>, server: &Server) -> Result<()> {
    let starts = |row: &&str, name: &str| {
        let row = row.replace("{bot}", "{player}").replace("{other_bot}", "{player}");
        row.strip_prefix(name).is_some_and(|rest| matches!(rest.chars().next(), None | Some(' ' | '?')))
    };
    let help = String::from_utf8(bench.wayhold().arg("--help").output()?.stdout)?;
    let listed = help.lines().skip_while(|line| *line != "Commands:").take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !name.is_empty()) {
        let rows = [COMMANDS, SWEEPING_COMMANDS, LIVE_COMMANDS, NOT_TIMED].concat();
        ensure!(rows.iter().any(|row| starts(row, name)), "the command {name} is not timed");
    }
    let document: Value = serde_json::from_slice(&server.send("GET /openapi.json")?)?;
    for (path, methods) in document["paths"].as_object().context("no paths")? {
        for method in methods.as_object().context("no methods")?.keys() {
            let route = format!("{} {path}", method.to_uppercase());
            let rows = [ROUTES, SWEEPING_ROUTES, NOT_TIMED].concat();
            ensure!(rows.iter().any(|row| starts(row, &route)), "{route} is not timed");
        }
    }
    Ok(())
}

async fn connect_bots(server: &Server) -> Result<Bots> {
    let mut schedule = Schedule::default();
    schedule.teleport_every = Duration::from_secs(1 << 24);
    let travel = Travel::Commands { worlds: sample::WORLDS.map(String::from).into() };
    let bots = Bots::start(server.said("listen")?.parse()?, 1..=BOTS, travel, schedule)?;
    tokio::time::timeout(Duration::from_secs(60), bots.all_online()).await.context("the bots did not get in")?;
    Ok(bots)
}

struct Bench<'a> {
    folder: &'a Path,
    scratch: &'a Path,
    player: u64,
    other_bot: u32,
    times: Times,
}

impl Bench<'_> {
    fn time<T>(&mut self, name: &str, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let started = Instant::now();
        let result = work(self).with_context(|| name.to_owned())?;
        let took = started.elapsed();
        match self.times.iter_mut().find(|(known, _)| known == name) {
            Some((_, times)) => times.insert(times.partition_point(|time| *time < took), took),
            None => self.times.push((name.to_owned(), vec![took])),
        }
        Ok(result)
    }

    fn command(&mut self, words: &str) -> Result<()> {
        let mut command = self.wayhold();
        command.args(words.split(' ').map(|word| self.filled_in(word))).stdout(Stdio::null());
        let output = self.time(words, |_| Ok(command.output()?))?;
        ensure!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }

    fn route(&mut self, server: &Server, request: &str) -> Result<()> {
        let without_body = request.split(" {").next().unwrap_or(request);
        let (request, name) = request.split_once(" # ").unwrap_or((request, without_body));
        let request = self.filled_in(request);
        self.time(name, |_| server.send(&request).map(drop))
    }

    fn filled_in(&self, text: &str) -> String {
        text.replace("{player}", &sample::uuid(self.player).to_string())
            .replace("{nickname}", &sample::name(self.player))
            .replace("{new}", &sample::uuid(u64::from(u32::MAX) + self.player).to_string())
            .replace("{bot}", &bots::uuid(1).to_string())
            .replace("{other_bot}", &bots::uuid(self.other_bot).to_string())
            .replace("{world}", sample::WORLDS[0])
            .replace("{name}", "stall")
            .replace("{scratch}", &self.scratch.to_string_lossy())
    }

    fn wayhold(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wayhold"));
        command.arg("--dir").arg(self.folder).env_remove("WAYHOLD_STORAGE").stdin(Stdio::null());
        command
    }
}

struct Server {
    process: Child,
    ready: Value,
    agent: ureq::Agent,
}

impl Server {
    fn start(mut wayhold: Command, name: &str) -> Result<Self> {
        wayhold.args(["serve", "--json", "--listen", "0", "--http", "0", "--name", name]);
        let process = wayhold.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        let mut server = Self { process, ready: Value::Null, agent };
        let ready = BufReader::new(server.process.stdout.take().context("no pipe")?).lines().next();
        server.ready = serde_json::from_str(&ready.context("the server did not start")??)?;
        Ok(server)
    }

    fn said(&self, key: &str) -> Result<&str> {
        self.ready[key].as_str().with_context(|| format!("the ready line has no {key}"))
    }

    fn send(&self, request: &str) -> Result<Vec<u8>> {
        let (method, rest) = request.split_once(' ').context("no path")?;
        let (path, body) = rest.split_once(' ').unwrap_or((rest, ""));
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("http://{}{path}", self.said("http")?))
            .header("authorization", format!("Bearer {}", self.said("token")?))
            .header("content-type", "application/json");
        let mut response = self.agent.run(request.body(body)?)?;
        let answer = response.body_mut().with_config().read_to_vec()?;
        ensure!(response.status() == 200, "{}: {}", response.status(), String::from_utf8_lossy(&answer));
        Ok(answer)
    }

    fn await_index(&self) -> Result<()> {
        self.send("GET /api/players?order=name&limit=1").map(drop)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
