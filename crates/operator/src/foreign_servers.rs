//! The worlds and warps of servers other than the one whose folder was opened.
//!
//! A player's place belongs to one server. A name that an operator gives for it means that server's world or warp, and
//! the folder of a shared gateway knows neither.

use std::sync::Arc;

use uuid::Uuid;
use wayhold::servers::{RunningServers, ServerInfo};
use wayhold::warps::Warps;
use wayhold_document::Value;
use wayhold_storage::StorageError;
use wayhold_world::{Atlas, Name, StoredWorlds, WorldConfig};

use crate::context::Context;
use crate::error::Result;

/// The running servers that the opened folder says nothing about.
pub(crate) struct ForeignServers(Vec<ForeignServer>);

/// What one of them says about itself.
pub(crate) struct ForeignServer {
    name: String,
    info: ServerInfo,
}

impl ForeignServers {
    /// `own` is the worlds of the opened folder.
    pub async fn read(context: &Context, own: &dyn Atlas) -> Result<Self> {
        let mut servers = Vec::new();
        for server in RunningServers::read(&context.storage).await?.iter() {
            let info = ServerInfo::decode(&server.info);
            if is_foreign(&info, own) {
                servers.push(ForeignServer { name: server.name.clone(), info });
            }
        }
        Ok(Self(servers))
    }

    pub fn named(&self, name: &str) -> Option<&ForeignServer> {
        self.0.iter().find(|server| Name::same(&server.name, name))
    }

    /// The one that the player's place is on, whether or not they are online.
    pub async fn of_player(&self, context: &Context, player: Uuid) -> Result<Option<&ForeignServer>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        if let Some(server) = context.storage.head(player).await?.and_then(|head| head.server) {
            return Ok(self.named(&server));
        }
        let document = match context.storage.load(player).await {
            Ok(Some(loaded)) => loaded.document,
            Ok(None) | Err(StorageError::Damaged { .. }) => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        let current = document.at("Components.Wayhold_Servers.Current").and_then(Value::as_str);
        Ok(current.and_then(|server| self.named(server)))
    }
}

/// A server does not say where its folder is. One that is no stock server counts as this folder's while it runs all of
/// the folder's worlds, since the folder also knows their spawns.
fn is_foreign(info: &ServerInfo, own: &dyn Atlas) -> bool {
    if info.stock {
        return !info.uses_these_files;
    }
    let Some(running) = &info.worlds else { return false };
    let own = own.all();
    own.is_empty() || own.iter().any(|world| !running.iter().any(|name| Name::same(name, &world.name)))
}

impl ForeignServer {
    /// Its worlds, by name alone: where their spawns are is for it to say. If it lists none, every name is taken on trust.
    pub fn atlas(&self, own: &dyn Atlas) -> Arc<dyn Atlas> {
        let worlds = self.info.worlds.as_deref().unwrap_or_default();
        let default_world = self.info.default_world.as_ref().or(worlds.first());
        let default_world = default_world.map_or(own.default_world(), String::as_str);
        if worlds.is_empty() {
            return Arc::new(StoredWorlds::unchecked(default_world));
        }
        Arc::new(StoredWorlds::new(default_world, worlds.iter().map(|name| WorldConfig::new(name.as_str()))))
    }
}

/// The warps that a teleport of `player` can name: those of `target_server` if it has one, else of their own.
pub(crate) async fn warps_for(context: &Context, player: Uuid, target_server: Option<&str>) -> Result<Warps> {
    let servers = ForeignServers::read(context, &*context.atlas()?).await?;
    let server = match target_server {
        Some(name) => servers.named(name),
        None => servers.of_player(context, player).await?,
    };
    match server {
        Some(server) => Ok(Warps::published_by(&context.storage, &server.name).await?),
        None => Ok(context.warps()),
    }
}
