//! The servers that share a storage.

use jiff::Timestamp;
use serde::Serialize;
use wayhold::servers::{Drains, RunningServers, ServerInfo};
use wayhold_storage::Crash;
use wayhold_storage::stock_server::{self, StockServer};

use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::Result;

/// One run of a server.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ServerEntry {
    /// Its name. After a crash, a dead run and its successor share one for a while.
    pub name: String,
    /// Whether its lease still runs.
    pub alive: bool,
    /// Whether an operator keeps newcomers out of it.
    pub drained: bool,
    /// How many players it has.
    pub players: usize,
    /// When it was last heard from.
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub last_heartbeat: Timestamp,
    /// What it says about itself, if that is JSON: its `address` and `worlds`, and for a stock server also the game's
    /// `build`, the plugin's `abilities`, and the `abilities_off` with their reasons.
    pub info: Option<serde_json::Value>,
}

impl ServerEntry {
    /// As much of [`info`](Self::info) as this Wayhold understands.
    pub fn server_info(&self) -> ServerInfo {
        self.info.as_ref().map(|info| ServerInfo::decode(info.to_string().as_bytes())).unwrap_or_default()
    }
}

/// A run of a server that went silent without closing: it crashed, hung, or lost the storage.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(as = Crash))]
pub struct CrashEntry {
    /// Tells it from the same server's other runs.
    pub run: String,
    /// The server's name.
    pub name: String,
    /// When it was last heard from.
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub last_heartbeat: Timestamp,
}

/// What came of starting or lifting a drain.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct DrainState {
    /// The server, as it spells its name.
    pub server: String,
    /// Whether it keeps newcomers out now, or would after a dry run.
    pub drained: bool,
    /// Whether it did before.
    pub was_drained: bool,
}

/// The servers that share the storage. [`Operator::servers`](crate::Operator::servers) gives it.
#[derive(Clone, Copy)]
pub struct Servers<'a> {
    context: &'a Context,
}

impl<'a> Servers<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context }
    }

    /// Every run that storage knows of, by name.
    pub async fn list(self) -> Result<Vec<ServerEntry>> {
        let storage = &self.context.storage;
        let drains = Drains::read(storage).await?;
        let mut entries = Vec::new();
        for server in storage.servers().await? {
            entries.push(ServerEntry {
                name: server.name,
                alive: server.alive,
                drained: drains.contains(server.run),
                players: storage.players_of(server.run).await?.len(),
                last_heartbeat: storage.options().clock.now().checked_sub(server.silent_for).unwrap_or_default(),
                info: serde_json::from_slice(&server.info).ok(),
            });
        }
        Ok(entries)
    }

    /// The crashes of the last week, newest first. They stay listed when their runs are gone from the [list](Self::list).
    pub async fn crashes(self) -> Result<Vec<CrashEntry>> {
        let entry = |Crash { run, server, last_heartbeat, .. }| CrashEntry { run, name: server, last_heartbeat };
        Ok(self.context.storage.crashes().await?.into_iter().map(entry).collect())
    }

    /// The name of the server that the opened folder belongs to. `None` if none runs, or it could be any of several.
    pub async fn own(self) -> Result<Option<String>> {
        if let Some(own) = &self.context.own_server {
            return Ok(Some(own.to_string()));
        }
        let running = RunningServers::read(&self.context.storage).await?;
        let has_these_files = running.iter().find(|server| ServerInfo::decode(&server.info).uses_these_files);
        Ok(match (has_these_files, &running.iter().collect::<Vec<_>>()[..]) {
            (Some(server), _) | (None, &[server]) => Some(server.name.clone()),
            (None, _) => None,
        })
    }

    /// Keeps newcomers out of a running server until it restarts, or lets them in again. It moves nobody:
    /// [`Changes::drain`](crate::Changes::drain) does that too.
    pub async fn set_drained(self, name: &str, drained: bool, delivery: &Delivery) -> Result<DrainState> {
        let storage = &self.context.storage;
        let running = RunningServers::read(storage).await?;
        let server = running.find(name)?;
        if !delivery.dry_run {
            Drains::set(storage, server.run, drained).await?;
        }
        Ok(DrainState { server: server.name.clone(), drained, was_drained: running.is_drained(server) })
    }

    /// Whether a stock server runs on this folder without the plugin, and so could overwrite a change. `None` if it has
    /// left a lock that cannot be tested.
    pub async fn has_stock_server_without_plugin(self) -> Result<Option<bool>> {
        Ok(match stock_server::detect(self.context.folder().root()) {
            StockServer::NotFound => Some(false),
            _ if self.context.has_plugin().await? => Some(false),
            StockServer::Running { .. } => Some(true),
            StockServer::CannotBeTested { .. } => None,
        })
    }
}
