//! The servers that share a storage.

use jiff::Timestamp;
use serde::Serialize;
use wayhold_storage::stock_server::{self, StockServer};

use crate::context::Context;
use crate::error::Result;

/// One run of a server.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ServerEntry {
    /// Its name. After a crash, a dead run and its successor share one for a while.
    pub name: String,
    /// Whether its lease still runs.
    pub alive: bool,
    /// How many players it has.
    pub players: usize,
    /// When it was last heard from.
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub last_heartbeat: Timestamp,
    /// What it says about itself, if that is JSON.
    pub info: Option<serde_json::Value>,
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
        let mut entries = Vec::new();
        for server in storage.servers().await? {
            entries.push(ServerEntry {
                name: server.name,
                alive: server.alive,
                players: storage.players_of(server.run).await?.len(),
                last_heartbeat: storage.options().clock.now().checked_sub(server.silent_for).unwrap_or_default(),
                info: serde_json::from_slice(&server.info).ok(),
            });
        }
        Ok(entries)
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
