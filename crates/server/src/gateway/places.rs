//! A position and beds belong to one server. This gives a player who joins a server their own there.

use std::time::Duration;

use tokio::time::timeout;
use uuid::Uuid;
use wayhold::online::{arrive, astray, teleport_of_ticket};
use wayhold::player::server_of;
use wayhold::servers::ServerInfo;
use wayhold::storage::{Loaded, Origin, Result, Revision, RevisionInfo, Save};
use wayhold::warps::Warps;
use wayhold::{
    Atlas, ComponentRegistry, Coordinate, Destination, Document, Message, Name, Printable, Storage, StorageError,
    Teleport, TeleportError, Value,
};

use super::Gateway;
use super::link::Action;
use super::own_components::change_typed;
use super::own_files::{ADOPTED, PLAYED_WITHOUT_PLUGIN};
use super::plugin::any_worlds;
use super::servers::StockServer;
use super::terrain::{load_chunk, with_terrain};

/// How long a login waits for the ground at its destination.
const GROUND_TIME: Duration = Duration::from_secs(10);

/// How far back history is searched for the server that last saved a player.
const RECENT_REVISIONS: usize = 100;

/// What is left to do for a player who has come with a good ticket.
#[derive(Default)]
pub(super) struct Arrival {
    /// What to tell them, if they are not where they were going.
    pub notice: Option<Message>,
    lands_safely: bool,
}

impl Arrival {
    /// Puts `player` where their ticket leads. This runs within the join, where no terrain can be fetched.
    pub fn place(player: &mut Document, destination: &[u8], server: &StockServer) -> Self {
        let teleport = teleport_of_ticket(destination);
        let lands_safely = teleport.as_ref().is_some_and(Teleport::lands_safely);
        let teleport = teleport.map(Teleport::without_safe_landing);
        let worlds = server.plugin.worlds();
        let placed = change_typed(player, |holder| arrive(holder, server.run.name(), teleport.as_ref(), &*worlds));
        Self { notice: placed.unwrap_or_default(), lands_safely }
    }

    /// Finds safe ground if that was asked for, and loads the chunk there. A client that drops while its chunk loads
    /// leaves a ghost in the game.
    pub async fn prepare_ground(&mut self, player: &mut Document, server: &StockServer) {
        let plugin = &server.plugin;
        let Ok(holder) = ComponentRegistry::new().deserialize(player.clone()) else { return };
        // With no position, the game chooses its spawn.
        let (Some(world), Some(position)) = (holder.world(), holder.position()) else { return };
        if !self.lands_safely {
            _ = timeout(GROUND_TIME, load_chunk(plugin, world, position.floor().as_ivec3())).await;
            return;
        }
        let step_aside = Teleport::to([Coordinate::Relative(0.0); 3]).with_safe_landing();
        let landing = with_terrain(plugin, Action::new("spawn"), |atlas| {
            let mut moved = player.clone();
            step_aside.apply_offline(&mut moved, atlas).map(|_| moved)
        });
        match timeout(GROUND_TIME, landing).await.unwrap_or(Err(TeleportError::TimedOut)) {
            Ok(moved) => *player = moved,
            // It is too late to stay away, and the spawn is safe.
            Err(cause) => {
                _ = Teleport::to_spawn().apply_offline(player, &*plugin.worlds());
                self.notice = Some(astray(&cause));
            }
        }
    }
}

impl StockServer {
    /// Makes the world, position and beds of `player` those that they have on this server.
    pub async fn enter(&self, uuid: Uuid, player: &mut Document) -> Result<()> {
        let name = self.run.name();
        let mut previous = None;
        match server_of(player) {
            Some(current) if current == name => return Ok(()),
            // A server that shares no players can be renamed, and can join or leave a network, and nobody loses their place.
            _ if self.is_alone && !has_other_place_on(player, name) => return Ok(()),
            Some(_) => {}
            None => previous = last_server_of(self.run.storage(), uuid).await?,
        }
        let worlds = self.plugin.worlds();
        // A player whose place cannot be read is left for the game to make the best of.
        _ = change_typed(player, |holder| {
            if let Some(previous) = &previous {
                _ = holder.enter_server(previous, None, &*any_worlds());
            }
            // If the world that they left is gone, the game would put them at its coordinates in another.
            let is_back = holder.server().is_some_and(|current| !Name::same(current, name));
            _ = holder.enter_server(name, None, &*worlds);
            if is_back && holder.world().is_some_and(|world| worlds.find(world).is_none()) {
                _ = holder.enter_server(name, Some(&Teleport::to(Destination::LastPlace)), &*worlds);
            }
        });
        Ok(())
    }
}

impl Gateway {
    /// If a server's own `file` is the state of a player whose place has no server, stores that it has this one, and gives
    /// the revision. So a server that brings its history into a network, under whatever name, keeps its players' places.
    pub(super) async fn claim_place(&self, player: Uuid, server: &str, file: &Document) -> Result<Option<Revision>> {
        if self.0.serves_one_server || server_of(file).is_some() {
            return Ok(None);
        }
        let storage = self.storage();
        let Some(Loaded { mut document, revision, .. }) = storage.load(player).await? else { return Ok(None) };
        if document != *file
            || last_server_of(storage, player).await?.is_some()
            || change_typed(&mut document, |holder| holder.enter_server(server, None, &*any_worlds())).is_err()
        {
            return Ok(None);
        }
        let save = Save::new(document).reason(format!("their place is on {server}")).by(server).based_on(revision);
        let claimed = match storage.save(player, save).await {
            Ok(revision) => revision,
            Err(StorageError::StaleRevision { .. } | StorageError::Owned { .. }) => return Ok(None),
            Err(error) => return Err(error),
        };
        // The warps that it set while it was alone name no server either.
        let claim_warps = || async { Warps::new(None, Some(storage.clone())).assign_shared_to(server).await };
        if let Err(error) = self.0.warps_claimed.get_or_try_init(claim_warps).await {
            tracing::warn!("shared warps that name no server were not given to {}: {error}", Printable(server));
        }
        Ok(Some(claimed))
    }
}

/// Whose place a player has who was stored before places had a server. `None` leaves it to the first that they join.
async fn last_server_of(storage: &Storage, player: Uuid) -> Result<Option<String>> {
    let history = storage.history(player, None, RECENT_REVISIONS).await?.items;
    if history.is_empty() {
        return Ok(None);
    }
    let is_own_file = |info: &RevisionInfo| [ADOPTED, PLAYED_WITHOUT_PLUGIN].contains(&info.reason.as_str());
    let servers = storage.servers().await?;
    if let Some(save) = history.into_iter().find(|info| info.origin == Origin::Save || is_own_file(info)) {
        // A save's author may be what a server was called before it joined the network.
        if is_own_file(&save) || servers.iter().any(|server| Name::same(&server.name, &save.author)) {
            return Ok(Some(save.author));
        }
    }
    let has_these_files = servers.into_iter().find(|server| ServerInfo::decode(&server.info).uses_these_files);
    Ok(has_these_files.map(|server| server.name))
}

fn has_other_place_on(player: &Document, server: &str) -> bool {
    let places = player.at("Components.Wayhold_Servers.Places").and_then(Value::as_document);
    places.is_some_and(|places| Name::find(server, places.keys()).is_some())
}
