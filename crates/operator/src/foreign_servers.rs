//! The worlds and warps of servers other than the one whose folder was opened.
//!
//! A player's place belongs to one server. A name that an operator gives for it means that server's world or warp, and
//! the folder of a shared gateway knows neither.

use std::sync::Arc;

use uuid::Uuid;
use wayhold::player::server_of;
use wayhold::servers::{RunningServers, ServerInfo};
use wayhold::warps::{Warp, WarpError, Warps};
use wayhold_storage::StorageError;
use wayhold_world::{Atlas, ComponentRegistry, Name, StoredWorlds, WorldConfig};

use crate::context::Context;
use crate::error::Result;

/// The running servers that the opened folder says nothing about.
pub(crate) struct ForeignServers {
    servers: Vec<ForeignServer>,
    /// The name of the server that the folder does belong to, if that is known.
    own: Option<String>,
}

/// What one of them says about itself.
pub(crate) struct ForeignServer {
    name: String,
    info: ServerInfo,
}

impl ForeignServers {
    /// `own` is the worlds of the opened folder.
    pub async fn read(context: &Context, own: &dyn Atlas) -> Result<Self> {
        let mut servers = Vec::new();
        let mut others = Vec::new();
        for server in RunningServers::read(&context.storage).await?.iter() {
            let info = ServerInfo::decode(&server.info);
            if is_foreign(&info, own) {
                servers.push(ForeignServer { name: server.name.clone(), info });
            } else {
                others.push(server.name.clone());
            }
        }
        let own = match (&context.own_server, &others[..]) {
            (Some(own), _) => Some(own.to_string()),
            (None, [only]) => Some(only.clone()),
            (None, _) => None,
        };
        Ok(Self { servers, own })
    }

    /// The folder's `worlds`, whose terrain then counts for the players whose place is on the folder's own server.
    pub fn own_worlds(&self, worlds: Arc<dyn Atlas>) -> Arc<dyn Atlas> {
        match self.own.clone() {
            Some(server) => Arc::new(WorldsOfServer { worlds, server }),
            None => worlds,
        }
    }

    pub fn named(&self, name: &str) -> Option<&ForeignServer> {
        self.servers.iter().find(|server| Name::same(&server.name, name))
    }

    /// The one that the player's place is on, whether or not they are online.
    pub async fn of_player(&self, context: &Context, player: Uuid) -> Result<Option<&ForeignServer>> {
        if self.servers.is_empty() {
            return Ok(None);
        }
        Ok(server_of_player(context, player).await?.and_then(|server| self.named(&server)))
    }
}

struct WorldsOfServer {
    worlds: Arc<dyn Atlas>,
    server: String,
}

impl Atlas for WorldsOfServer {
    fn find(&self, name: &str) -> Option<Arc<WorldConfig>> {
        self.worlds.find(name)
    }

    fn all(&self) -> Vec<Arc<WorldConfig>> {
        self.worlds.all()
    }

    fn default_world(&self) -> &str {
        self.worlds.default_world()
    }

    fn registry(&self) -> Option<&ComponentRegistry> {
        self.worlds.registry()
    }

    fn belongs_to(&self, server: &str) -> bool {
        Name::same(&self.server, server)
    }
}

/// See [`ForeignServers::own_worlds`].
pub(crate) async fn own_worlds(context: &Context) -> Result<Arc<dyn Atlas>> {
    let worlds = context.atlas()?;
    Ok(ForeignServers::read(context, &*worlds).await?.own_worlds(worlds))
}

/// The name of the server that the player's place is on, whether or not they are online.
pub(crate) async fn server_of_player(context: &Context, player: Uuid) -> Result<Option<String>> {
    if let Some(server) = context.storage.head(player).await?.and_then(|head| head.server) {
        return Ok(Some(server));
    }
    match context.storage.load(player).await {
        Ok(Some(loaded)) => Ok(server_of(&loaded.document).map(str::to_owned)),
        Ok(None) | Err(StorageError::Damaged { .. }) => Ok(None),
        Err(error) => Err(error.into()),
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

/// The warps that players of `server` can name.
pub(crate) async fn warps_of(context: &Context, server: &str) -> Result<Warps> {
    let foreign = ForeignServers::read(context, &*context.atlas()?).await?;
    if context.is_another_server(server) || foreign.named(server).is_some() {
        return Ok(Warps::published_by(&context.storage, server).await?);
    }
    Ok(context.warps())
}

/// The warp that a teleport of `player` means by `name`: one of `target_server` if it has one, else of their own.
pub(crate) async fn find_warp(
    context: &Context,
    player: Uuid,
    target_server: Option<&str>,
    name: &str,
) -> Result<Warp> {
    let server = match target_server {
        Some(server) => Some(server.to_owned()),
        None => server_of_player(context, player).await?,
    };
    let Some(server) = server else { return Ok(context.warps().get(name).await?) };
    match warps_of(context, &server).await?.get(name).await {
        // A warp of this folder is a place on its own server. Its coordinates mean nothing on the player's.
        Err(WarpError::NotFound(_)) if context.is_another_server(&server) => {
            let warp = context.warps().get(name).await?;
            Ok(Warp { server: context.own_server.as_deref().map(str::to_owned), ..warp })
        }
        found => Ok(found?),
    }
}
