//! Each stock server's run: its start, its heartbeat and its end.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use uuid::Uuid;
use wayhold::servers::{ServerInfo, name_in_use};
use wayhold::storage::{Fence, Result, Run, RunId, RunOptions};
use wayhold::warps::Warps;
use wayhold::{Printable, StorageError};

use super::commands::Chat;
use super::plugin::Plugin;
use super::visits::Visits;
use super::{Gateway, MAX_SERVERS};

/// A save that takes longer than this at a stop is not confirmed, so the plugin sends it again.
const GRACE: Duration = Duration::from_secs(2);

pub(super) struct StockServer {
    pub run: Run,
    pub visits: Mutex<Visits>,
    pub suspended: AtomicBool,
    /// Whether it shares its players with no other.
    pub is_alone: bool,
    pub plugin: Arc<Plugin>,
    pub chat: Chat,
    pub warps: Warps,
    /// What it said about itself when its run began, or was picked up.
    pub info: ServerInfo,
    heard: Mutex<Instant>,
}

impl StockServer {
    /// A session that is merely dropped would release its player.
    pub async fn suspend(&self) {
        self.suspended.store(true, Ordering::SeqCst);
        self.plugin.closed.cancel();
        if let Err(unsaved) = self.run.suspend(GRACE).await {
            tracing::warn!("{}: {unsaved}; its plugin keeps these saves", Printable(self.run.name()));
        }
    }

    /// One heartbeat. It gives the sessions that the server has without knowing: the answer to their join was lost.
    ///
    /// Only the plugin can let them go, since it may have begun that join after it listed `known`.
    pub async fn renew(&self, known: &HashSet<Uuid>) -> Result<Vec<(Uuid, Fence)>> {
        self.run.renew().await?;
        let mut strays = Vec::new();
        for player in self.run.storage().players_of(self.run.id()).await? {
            if !known.contains(&player) {
                strays.extend(self.run.fence_of(player).await?.map(|fence| (player, fence)));
            }
        }
        Ok(strays)
    }
}

impl Gateway {
    pub(super) async fn begin(&self, name: &str, uses_these_files: bool) -> Result<RunId> {
        self.check_room(&self.0.servers.lock())?;
        // Players would arrive on one at their coordinates on the other.
        if let Some(other) = name_in_use(self.storage(), name).await? {
            let other = Printable(&other);
            return Err(StorageError::Invalid(format!(
                "a server named {other} is running; give this one its own `name`"
            )));
        }
        let info = ServerInfo::of_stock_server(uses_these_files);
        let run = self.storage().start_run(run_options(name, &info)).await?;
        tracing::info!("{} has connected", Printable(name));
        Ok(self.keep(run, info)?.run.id())
    }

    /// The server behind a request, picked up from storage if this process has not heard from it yet.
    pub(super) async fn server(&self, name: &str, id: RunId) -> Result<Arc<StockServer>> {
        if let Some(server) = self.0.servers.lock().get(&id) {
            *server.heard.lock() = Instant::now();
            return Ok(server.clone());
        }
        // A run that has ended is picked up too: its last saves still count, unless somebody has taken the players.
        let servers = self.storage().servers().await?;
        let info = match servers.iter().find(|server| server.run == id) {
            Some(server) => ServerInfo::decode(&server.info),
            None => ServerInfo::of_stock_server(false),
        };
        if !info.stock {
            return Err(StorageError::Invalid(format!("run {id} is not a stock server's; nothing was changed")));
        }
        self.keep(self.storage().resume_run(id, run_options(name, &info)).await?, info)
    }

    pub(super) async fn end(&self, server: &StockServer) {
        self.0.servers.lock().remove(&server.run.id());
        server.plugin.closed.cancel();
        match server.run.close(GRACE).await {
            Ok(()) => tracing::info!("{} has stopped", Printable(server.run.name())),
            Err(unsaved) => tracing::warn!("{} has stopped; {unsaved}", Printable(server.run.name())),
        }
    }

    /// Frees the memory of servers that have crashed, and applies the changes that waited for their players to leave.
    pub(super) async fn forget_silent_servers(self) {
        let lease = self.storage().options().lease;
        loop {
            sleep(lease / 4).await;
            let is_silent = |_: &RunId, server: &mut Arc<StockServer>| server.heard.lock().elapsed() > lease * 11 / 10;
            let silent: Vec<_> = self.0.servers.lock().extract_if(is_silent).collect();
            for (id, server) in silent {
                tracing::warn!("{} has not been heard from for over {lease:?}", Printable(server.run.name()));
                server.suspend().await;
                let players = self.storage().players_of(id).await.unwrap_or_else(|error| {
                    tracing::warn!("the inboxes of its players wait for their next login: {error}");
                    Vec::new()
                });
                for player in players {
                    self.drain(&server, player).await;
                }
            }
        }
    }

    fn keep(&self, run: Run, info: ServerInfo) -> Result<Arc<StockServer>> {
        let mut servers = self.0.servers.lock();
        self.check_room(&servers)?;
        let id = run.id();
        let folder = if info.uses_these_files { Some(self.0.operator.clone()) } else { None };
        let server = || {
            Arc::new(StockServer {
                run,
                info,
                is_alone: self.0.serves_one_server,
                plugin: Arc::new(Plugin::new(folder)),
                chat: Chat::new(self),
                warps: Warps::of_stock_server(self.storage().clone()),
                visits: Mutex::default(),
                suspended: false.into(),
                heard: Mutex::new(Instant::now()),
            })
        };
        Ok(servers.entry(id).or_insert_with(server).clone())
    }

    fn check_room(&self, servers: &HashMap<RunId, Arc<StockServer>>) -> Result<()> {
        match servers.len() {
            _ if self.0.stopped.is_cancelled() => Err(StorageError::unavailable("the gateway is stopping")),
            MAX_SERVERS.. => Err(StorageError::unavailable(format!("a gateway serves {MAX_SERVERS} servers at most"))),
            _ => Ok(()),
        }
    }
}

fn run_options(name: &str, info: &ServerInfo) -> RunOptions {
    RunOptions::new(name).info(info.encode()).driven_from_outside()
}
