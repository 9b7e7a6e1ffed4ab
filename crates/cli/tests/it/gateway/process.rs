//! The gateway as a process, and a look at its database from the side.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::Runtime;
use uuid::Uuid;
use wayhold::player::Inventory;
use wayhold::servers::ServerInfo;
use wayhold::storage::{Options, Origin, RevisionInfo};
use wayhold::{Document, Storage};
pub use wayhold_testbed::standin::free_port;
use wayhold_testbed::{sample, services};

use crate::binary::wait_until;

/// No test outlasts it by accident.
const LONG_LEASE: u64 = 45;

pub struct Gateway {
    pub folder: TempDir,
    pub address: String,
    pub operator_token: String,
    /// What a server's `gateway` setting is to be.
    pub plugin_link: String,
    /// For the next start.
    pub options: String,
    url: String,
    process: Option<Child>,
    storage: Storage,
    runtime: Runtime,
}

pub fn signal(process: &Child, signal: Signal) {
    kill(Pid::from_raw(process.id() as i32), signal).unwrap();
}

pub fn with_coins(mut player: Document, coins: i32) -> Document {
    player.set_at("Components.Purse.Coins", coins).unwrap();
    player
}

pub fn coins_in(player: &Document) -> i64 {
    player.at("Components.Purse.Coins").unwrap().as_i64().unwrap()
}

impl Gateway {
    pub fn start() -> Self {
        Self::with_lease(LONG_LEASE)
    }

    pub fn with_lease(seconds: u64) -> Self {
        Self::on(services::postgres_url(), seconds)
    }

    pub fn on(url: String, lease: u64) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let storage = runtime.block_on(Storage::open(&url.parse().unwrap(), Options::default())).unwrap();
        let address = format!("127.0.0.1:{}", free_port());
        let mut gateway = Self {
            folder: tempfile::tempdir().unwrap(),
            options: format!("--http {address} --lease {lease}"),
            address,
            operator_token: String::new(),
            plugin_link: String::new(),
            url,
            process: None,
            storage,
            runtime,
        };
        gateway.revive();
        gateway
    }

    pub fn revive(&mut self) {
        self.revive_with(&[]);
    }

    pub fn revive_with(&mut self, environment: &[(&str, &str)]) {
        let mut command = self.command(format!("gateway --json {}", self.options).trim());
        command.env("WAYHOLD_LOG", "error").envs(environment.iter().copied());
        let process = self.process.insert(command.stdout(Stdio::piped()).spawn().unwrap());
        let ready = BufReader::new(process.stdout.as_mut().unwrap()).lines().next().expect("a ready line").unwrap();
        let ready: Value = serde_json::from_str(&ready).unwrap();
        assert!(self.options.contains(ready["http"].as_str().unwrap()));
        self.plugin_link = ready["gateway"].as_str().unwrap().to_owned();
        self.operator_token = ready["token"].as_str().unwrap().to_owned();
    }

    /// Gives whether it exited with 0.
    pub fn end_with(&mut self, ending: Signal) -> bool {
        self.process.take().is_some_and(|mut process| {
            signal(&process, ending);
            process.wait().unwrap().success()
        })
    }

    pub fn kill(&mut self) {
        self.end_with(Signal::SIGKILL);
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wayhold"));
        command.current_dir(&self.folder).args(arguments.split(' ')).env("WAYHOLD_STORAGE", &self.url);
        command.env_remove("WAYHOLD_PLUGIN_TOKEN").stdin(Stdio::null());
        command
    }

    /// What an operator's command prints.
    pub fn wayhold(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Starts an operator's command whose answer needs the test to go on.
    pub fn begins(&self, arguments: &str) -> Child {
        self.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Waits until the server's plugin has reported its worlds.
    pub fn await_description(&self, name: &str) {
        wait_until("the server has described itself", || {
            let servers = self.with_storage(async |it| it.servers().await);
            servers.iter().any(|it| it.name == name && it.alive && ServerInfo::decode(&it.info).worlds.is_some())
        });
    }

    pub fn stored_count(&self, player: Uuid, item: &str) -> i64 {
        Inventory::of(&self.stored(player).unwrap()).totals().get(item).copied().unwrap_or(0)
    }

    pub fn pending_changes(&self, player: Uuid) -> usize {
        self.with_storage(async |it| it.inbox(player).await).len()
    }

    pub fn plugin_token(&self) -> String {
        fs::read_to_string(self.folder.path().join(".wayhold/plugin.token")).unwrap().trim().to_owned()
    }

    pub fn with_storage<T>(&self, call: impl AsyncFnOnce(&Storage) -> wayhold::storage::Result<T>) -> T {
        self.runtime.block_on(call(&self.storage)).unwrap()
    }

    /// Stores a sample player who has no coins.
    pub fn add_player(&self, index: u64) -> Uuid {
        self.with_storage(async |it| it.save(sample::uuid(index), with_coins(sample::player(index), 0)).await);
        sample::uuid(index)
    }

    pub fn stored(&self, player: Uuid) -> Option<Document> {
        self.with_storage(async |it| it.load(player).await).map(|loaded| loaded.document)
    }

    pub fn coins(&self, player: Uuid) -> i64 {
        coins_in(&self.stored(player).unwrap())
    }

    pub fn history(&self, player: Uuid) -> Vec<RevisionInfo> {
        self.with_storage(async |it| it.history(player, None, usize::MAX).await).items
    }

    /// The coins in each state that is in history without having been current.
    pub fn refused(&self, player: Uuid) -> Vec<i64> {
        let refused = self.history(player).into_iter().filter(|info| info.origin == Origin::Refused);
        let numbers: Vec<_> = refused.map(|info| info.revision).collect();
        let versions = self.with_storage(async |it| it.revisions(player, &numbers).await);
        versions.iter().map(|version| coins_in(version.document.as_ref().unwrap())).collect()
    }

    pub fn owner(&self, player: Uuid) -> Option<String> {
        self.with_storage(async |it| it.head(player).await)?.server
    }

    #[track_caller]
    pub fn await_release(&self, player: Uuid) {
        wait_until("the player is let go", || self.owner(player).is_none());
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.kill();
    }
}
