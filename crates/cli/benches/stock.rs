//! Times an operator's gifts and teleports to players who are online on a stock server, and what a save costs its worlds.
//!
//! Run it with `cargo bench -p wayhold-cli --bench stock`. It needs a JDK and PostgreSQL. The server is the stand-in of
//! `plugin/host`, with the real plugin and gateway.

#[cfg(not(unix))]
fn main() {}

#[cfg(unix)]
fn main() -> anyhow::Result<()> {
    unix::main()
}

#[cfg(unix)]
mod unix {
    use std::fs;
    use std::io::{BufRead, BufReader};
    use std::path::Path;
    use std::process::{Child, Command, Stdio};
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::mpsc;
    use std::time::{Duration, Instant};

    use anyhow::{Context, Result, anyhow, ensure};
    use clap::{Parser, ValueEnum};
    use serde_json::{Value, json};
    use wayhold_testbed::standin::{self, DATA_FOLDER, Driver, JAR, LATER, free_port};
    use wayhold_testbed::{sample, services};

    const WAYHOLD: &str = env!("CARGO_BIN_EXE_wayhold");
    const GOAL: Duration = Duration::from_millis(50);
    const WORLDS: [&str; 2] = ["default", "hub"];
    const ITEM: &str = "Test_Gem";

    /// The game's own interval. Each world then saves all of its players in one tick.
    const TIMED_SAVES: Duration = Duration::from_secs(10);

    /// Requests before this are not timed, since Java is still compiling.
    const WARM_UP: Duration = Duration::from_secs(15);

    /// How many requests can be under way. One that waits for a turn is timed from when it was due.
    const CONNECTIONS: usize = 32;

    /// How often one player is saved each way, to time a save.
    const SAVES: usize = 500;

    #[derive(Parser)]
    struct Options {
        /// What to run on [default: both]
        storage: Vec<Backend>,
        /// How many are online
        #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..))]
        players: u64,
        /// Requests a second, on average. They come at random times
        #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
        rate: u32,
        /// For how long they are timed
        #[arg(long, default_value_t = 60)]
        seconds: u64,
        /// Cargo passes this to a benchmark, but not when it runs every target as a test
        #[arg(long, hide = true)]
        bench: bool,
    }

    #[derive(Debug, Clone, Copy, ValueEnum)]
    enum Backend {
        /// The jar alone, with its own gateway
        Disk,
        /// `wayhold gateway`
        Postgres,
    }

    #[derive(Clone, Copy, PartialEq)]
    enum Kind {
        Gift,
        Teleport,
        OtherWorld,
    }

    struct Request {
        due: Duration,
        kind: Kind,
        path: String,
        body: Value,
    }

    pub fn main() -> Result<()> {
        let mut options = Options::parse();
        if options.storage.is_empty() && options.bench {
            options.storage = vec![Backend::Disk, Backend::Postgres];
        }
        options.storage.iter().try_for_each(|backend| measure(*backend, &options))
    }

    fn measure(backend: Backend, options: &Options) -> Result<()> {
        let folder = sample::server(0);
        let server = Server::start(folder.path(), backend, options.players)?;
        for player in 0..options.players {
            let world = WORLDS[player as usize % WORLDS.len()];
            server.does(player, &format!("login go:{world} move:0,64,0 add:{ITEM},1 save confirm"))?;
        }
        server.does(0, &format!("keep-busy:{}", TIMED_SAVES.as_millis()))?;
        let times = server.send_all(&plan(options))?;

        println!("\n{backend:?}: {} players, {} requests a second\n", options.players, options.rate);
        println!("| Request | Count | Median | 99% within | Longest | Within {GOAL:?} |\n|---|---|---|---|---|---|");
        let of_kind = |kind| times.iter().filter(|it| it.0 == kind).map(|it| it.1).collect();
        print_row("A gift", of_kind(Kind::Gift));
        print_row("A teleport within a world", of_kind(Kind::Teleport));
        print_row("A teleport to another world", of_kind(Kind::OtherWorld));
        print_row("All", times.iter().map(|it| it.1).collect());

        let costs = server.does(0, &format!("time-saves:{SAVES}"))?;
        let (plugin, game) = costs.split_once(' ').context("two times")?;
        let micros = |nanos: &str| nanos.parse::<f64>().map(|nanos| nanos / 1e3);
        let (plugin, game) = (micros(plugin)?, micros(game)?);
        println!(
            "\nA save holds a world's thread for {plugin:.0} µs, and with the game's disk storage for {game:.0} µs."
        );
        server.does(0, "shutdown").map(drop)
    }

    /// Half are gifts, four in ten are teleports within a world, and one in ten leads to the other world.
    fn plan(options: &Options) -> Vec<Request> {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut worlds: Vec<_> = (0..options.players as usize).map(|player| player % WORLDS.len()).collect();
        let mut requests = Vec::new();
        let mut due = Duration::ZERO;
        // In turn, so that no request waits for an earlier one to the same player.
        for player in (0..options.players).cycle() {
            due += Duration::from_secs_f64(-(1.0 - rng.f64()).ln() / f64::from(options.rate));
            if due > WARM_UP + Duration::from_secs(options.seconds) {
                break;
            }
            let kind = match rng.u32(..10) {
                0..5 => Kind::Gift,
                5..9 => Kind::Teleport,
                _ => Kind::OtherWorld,
            };
            let world = &mut worlds[player as usize];
            if kind == Kind::OtherWorld {
                *world = (*world + 1) % WORLDS.len();
            }
            let (verb, body) = match kind {
                Kind::Gift => ("give", json!({"item": ITEM})),
                _ => ("teleport", json!({"to": {"point": [rng.i32(-900..0), 64, 0]}, "world": WORLDS[*world]})),
            };
            requests.push(Request { due, kind, path: format!("/api/players/{}/{verb}", sample::uuid(player)), body });
        }
        requests
    }

    fn print_row(name: &str, mut times: Vec<Duration>) {
        if times.is_empty() {
            return;
        }
        times.sort_unstable();
        let [median, most, all] = [50, 99, 100].map(|percent| times[(times.len() * percent).div_ceil(100) - 1]);
        let in_time = 100.0 * times.partition_point(|time| *time <= GOAL) as f64 / times.len() as f64;
        println!("| {name} | {} | {median:.1?} | {most:.1?} | {all:.1?} | {in_time:.1}% |", times.len());
    }

    /// Is killed when it is dropped.
    struct Process(Child);

    impl Drop for Process {
        fn drop(&mut self) {
            _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }

    struct Server {
        driver: Driver,
        /// The operator's API, and its token.
        url: String,
        token: String,
        _processes: Vec<Process>,
    }

    impl Server {
        /// The players are the server's own files, as on the day when the plugin is installed.
        fn start(folder: &Path, backend: Backend, players: u64) -> Result<Self> {
            for player in 0..players {
                let file = folder.join(format!("universe/players/{}.json", sample::uuid(player)));
                fs::write(file, sample::split_player(player).to_json())?;
            }
            standin::install(folder);
            let address = format!("127.0.0.1:{}", free_port());
            let mut processes = Vec::new();
            let mut token = None;
            match backend {
                Backend::Disk => {
                    standin::build_whole_jar(&folder.join(JAR), WAYHOLD);
                    standin::configure(folder, format!("console={address}\n"));
                }
                Backend::Postgres => {
                    let (gateway, ready) = start_gateway(&folder.join("gateway"), &address)?;
                    processes.push(gateway);
                    standin::configure(folder, format!("gateway={}\n", ready["gateway"].as_str().context("a link")?));
                    token = ready["token"].as_str().map(str::to_owned);
                }
            }
            // Java's defaults, as a real server has them.
            let (java, driver) = Driver::launch(standin::command_with(folder, LATER, &[]), |_| {});
            processes.push(Process(java));
            let url = format!("http://{address}");
            let mut server = Self { driver, url, token: String::new(), _processes: processes };
            server.does(0, "start")?;
            server.token = match token {
                Some(token) => token,
                None => {
                    let link = fs::read_to_string(folder.join(DATA_FOLDER).join("console-link.txt"))?;
                    link.trim().split_once("token=").context("a token")?.1.to_owned()
                }
            };
            Ok(server)
        }

        fn does(&self, player: u64, steps: &str) -> Result<String> {
            let (sender, answer) = mpsc::channel();
            self.driver.in_turn(&sample::uuid(player).to_string(), steps, move |answer| drop(sender.send(answer)));
            answer.recv().context("the stand-in has ended")?.map_err(|failure| anyhow!("`{steps}` {failure}"))
        }

        /// Gives the time of each request after the warm-up.
        fn send_all(&self, requests: &[Request]) -> Result<Vec<(Kind, Duration)>> {
            let started = Instant::now();
            let next = AtomicUsize::new(0);
            let keep_sending = || {
                let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
                let mut times = Vec::new();
                while let Some(request) = requests.get(next.fetch_add(1, Ordering::Relaxed)) {
                    std::thread::sleep(request.due.saturating_sub(started.elapsed()));
                    self.send(&agent, request)?;
                    if request.due >= WARM_UP {
                        times.push((request.kind, started.elapsed() - request.due));
                    }
                }
                anyhow::Ok(times)
            };
            std::thread::scope(|scope| {
                let senders: Vec<_> = (0..CONNECTIONS).map(|_| scope.spawn(keep_sending)).collect();
                let times = senders.into_iter().map(|sender| sender.join().expect("a sender does not panic"));
                Ok(times.collect::<Result<Vec<_>>>()?.concat())
            })
        }

        fn send(&self, agent: &ureq::Agent, Request { path, body, .. }: &Request) -> Result<()> {
            let post = agent.post(format!("{}{path}", self.url));
            let mut response = post.header("authorization", format!("Bearer {}", self.token)).send_json(body)?;
            let answer: Value = response.body_mut().read_json()?;
            // Any other status would mean that it is not applied and saved yet.
            ensure!(answer["status"] == "changed", "{path}: {answer}");
            Ok(())
        }
    }

    /// Gives its ready line too.
    fn start_gateway(folder: &Path, address: &str) -> Result<(Process, Value)> {
        fs::create_dir(folder)?;
        let mut command = Command::new(WAYHOLD);
        command.args(["gateway", "--json", "--http", address]).current_dir(folder);
        command.env("WAYHOLD_STORAGE", services::postgres_url()).env("WAYHOLD_LOG", "error");
        let mut gateway = Process(command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?);
        let ready = BufReader::new(gateway.0.stdout.as_mut().expect("piped")).lines().next();
        let ready = serde_json::from_str(&ready.context("the gateway did not start")??)?;
        Ok((gateway, ready))
    }
}
