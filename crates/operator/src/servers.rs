//! The servers that share a storage.

use jiff::Timestamp;
use serde::Serialize;
use wayhold::ServerInfo;
use wayhold_storage::Server;
use wayhold_world::Name;

use crate::context::Context;
use crate::error::{NotFound, Result};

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

    /// The running server with this name. The error lists those that there are.
    pub(crate) async fn running(self, name: &str) -> Result<Server> {
        let mut running = self.context.storage.servers().await?;
        running.retain(|server| server.alive);
        let found = Name::find(name, running.iter().map(|server| server.name.as_str()));
        match running.iter().position(|server| Some(server.name.as_str()) == found) {
            Some(index) => Ok(running.swap_remove(index)),
            None => {
                let running = running.into_iter().map(|server| server.name).collect();
                Err(NotFound::Server { name: name.to_owned(), running }.into())
            }
        }
    }

    /// Whether the server with this name is a stock one, which hears of no change while it has the player.
    pub(crate) async fn is_stock(self, name: &str) -> Result<bool> {
        let servers = self.context.storage.servers().await?;
        Ok(servers.iter().any(|server| server.alive && server.name == name && ServerInfo::decode(&server.info).stock))
    }
}
