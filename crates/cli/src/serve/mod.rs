//! `serve`: hosts the worlds until it is told to stop, and then saves everyone.

mod checks;
mod console;
mod network;
mod output;
mod status;

use std::convert::Infallible;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use serde_json::json;
use tokio::sync::Notify;
use wayhold::Universe;
use wayhold::folder::ServerFolder;
use wayhold_operator::{Assets, Operator};
use wayhold_server::bots::{Bots, Schedule, Travel};
use wayhold_server::http::{Console, Listening};
use wayhold_server::quic::Listener;

use self::network::Network;
use self::output::Output;
use crate::context::CommandResult;
use crate::http::{self, HttpOptions};
use crate::options::Global;
use crate::terminal;
use crate::text::counted;

const STOPPING: &str = "The server is stopping.";

/// The server counts as ready when its bots are in, or after this long. They go on trying.
const BOTS_LOGIN_TIME: Duration = Duration::from_secs(20);

/// Host the worlds for headless clients and bots; an empty or missing folder is set up as a new server
#[derive(Args)]
#[command(after_help = "Console commands are read from standard input; `help` lists them. `stop`, Ctrl-C and SIGTERM \
                        save everyone.\n\nExample:\n  wayhold serve --dir demo --bots 20")]
pub struct Serve {
    #[command(flatten)]
    network: Network,
    #[command(flatten)]
    http: HttpOptions,
    /// This server's name, when several share one storage
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// Add simulated players. Refused on a storage that has real ones
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=100_000))]
    bots: u32,
    /// The number of the first bot, so that servers that share a storage can each have their own
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(..=1_000_000_000))]
    first_bot: u32,
    /// How long the last saves may take, before it names whoever is not saved and exits with 1
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    stop_timeout: u16,
}

/// What runs beside the universe, and is stopped with it.
#[derive(Default)]
struct Running {
    listener: Option<Listener>,
    bots: Option<Bots>,
    http: Option<Listening>,
}

impl Serve {
    pub async fn run(&self, global: &Global) -> CommandResult {
        let mut signal = Box::pin(terminal::stop_requested()?);
        let output = Output::new(global);
        let folder = ServerFolder::open(&global.dir)?;
        checks::before_opening(&folder, global.storage()?, self.bots > 0, global.yes)?;
        let assets = global.assets(&folder)?;
        let listener = self.network.bind(output)?;

        let is_new = folder.is_new();
        let stop = Arc::new(Notify::new());
        let universe = tokio::select! {
            () = &mut signal => return Ok(ExitCode::SUCCESS),
            opened = self.open(global, &assets, &stop) => opened?,
        };
        if is_new {
            output.say(format_args!("Set up a new server in {}", folder.root().display()));
        }
        let mut running = Running::default();
        let hosted = tokio::select! {
            () = signal => Ok(()),
            () = stop.notified() => Ok(()),
            Err(error) = self.host(global, &universe, &assets, listener, &mut running) => Err(error),
        };
        let online = universe.players().len();
        self.shut_down(&universe, running).await?;
        hosted?;
        output.say(format_args!("Stopped, with {} saved.", counted(online, "player")));
        Ok(ExitCode::SUCCESS)
    }

    async fn open(&self, global: &Global, assets: &Arc<Assets>, stop: &Arc<Notify>) -> anyhow::Result<Universe> {
        let mut builder = Universe::builder()
            .folder(&global.dir)
            .blocks(assets.clone())
            .command(console::stop(stop))
            .command(status::command());
        if let Some(location) = global.storage()? {
            builder = builder.storage_at(location);
        }
        if let Some(name) = &self.name {
            builder = builder.server_name(name);
        }
        Ok(builder.open().await?)
    }

    async fn host(
        &self,
        global: &Global,
        universe: &Universe,
        assets: &Arc<Assets>,
        listener: Listener,
        running: &mut Running,
    ) -> anyhow::Result<Infallible> {
        let output = Output::new(global);
        if self.bots > 0 {
            checks::only_bots(&universe.player_storage().players().await?)?;
        }
        let http = running.http.insert(self.serve_console(global, universe, assets).await?);
        let address = running.listener.insert(listener.serve(universe)?).local_addr();
        self.network.advertise(universe, address).await?;
        if self.bots > 0 {
            let numbers = self.first_bot..=self.first_bot + self.bots - 1;
            let travel = Travel::Universe(universe.clone());
            let bots = Bots::start(network::from_here(address), numbers, travel, Schedule::default());
            let bots = running.bots.insert(bots.context("cannot start the bots")?);
            if tokio::time::timeout(BOTS_LOGIN_TIME, bots.all_online()).await.is_err() {
                tracing::warn!("only {} of {} bots have logged in so far", bots.tally().online, self.bots);
            }
        }

        if global.json {
            terminal::json(
                &json!({"listen": address, "http": http.address(), "token": http.tokens().operator.expose()}),
            )?;
        } else {
            output.welcome(global, universe, address, (self.bots > 0).then_some((self.first_bot, self.bots)));
        }
        let ((), never) = tokio::join!(console::run(universe, output), status::keep_telling(universe, output));
        Ok(never)
    }

    async fn serve_console(
        &self,
        global: &Global,
        universe: &Universe,
        assets: &Arc<Assets>,
    ) -> anyhow::Result<Listening> {
        let folder = universe.folder().expect("it was opened on one");
        let storage = universe.storage().cloned().expect("every built-in storage has the engine");
        let location = global.storage()?.or_else(|| folder.storage_location().ok());
        let console = Console::new(Operator::new(folder.clone(), storage, location).with_assets(assets.clone()));
        let console = console.with_universe(universe.clone());
        self.http.start(folder, http::tokens(folder)?, global.json, |http| http.console(console)).await
    }

    async fn shut_down(&self, universe: &Universe, running: Running) -> anyhow::Result<()> {
        let Running { listener, bots, http } = running;
        drop(http);
        // The universe goes first, so that it answers for everyone who was online.
        let (saved, ()) = tokio::join!(
            biased;
            universe.shutdown_with(STOPPING, Duration::from_secs(self.stop_timeout.into())),
            async {
                drop(bots);
                if let Some(listener) = listener {
                    listener.shutdown(STOPPING).await;
                }
            },
        );
        saved.context("stopped, but some players are stored as of an earlier save")
    }
}
