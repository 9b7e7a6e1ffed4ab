//! A position and beds belong to one server. This gives a player who joins a server their own there.

use std::time::Duration;

use tokio::time::timeout;
use uuid::Uuid;
use wayhold::online::{arrive, astray, teleport_of_ticket};
use wayhold::storage::{Origin, Result};
use wayhold::{ComponentRegistry, Coordinate, Document, Message, Name, Teleport, TeleportError};

use super::Gateway;
use super::link::Action;
use super::own_components::change_typed;
use super::own_files::ADOPTED;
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

impl Gateway {
    /// Makes the world, position and beds of `player` those that they have on `server`.
    pub(super) async fn enter_server(&self, uuid: Uuid, player: &mut Document, server: &StockServer) -> Result<()> {
        let name = server.run.name();
        let mut previous = None;
        match server_of(player) {
            Some(current) if current == name => return Ok(()),
            Some(_) => {}
            // A server that shares no players can be renamed, or join a network, and nobody loses their place.
            None if self.0.serves_one_server => return Ok(()),
            None => previous = self.last_server_of(uuid).await?,
        }
        let worlds = server.plugin.worlds();
        // A player whose place cannot be read is left for the game to make the best of.
        _ = change_typed(player, |holder| {
            if let Some(previous) = &previous {
                _ = holder.enter_server(previous, None, &*any_worlds());
            }
            holder.enter_server(name, None, &*worlds)
        });
        Ok(())
    }

    /// Whose place a player has who was stored before places had a server. `None` leaves it to the first that they join.
    async fn last_server_of(&self, player: Uuid) -> Result<Option<String>> {
        let history = self.storage().history(player, None, RECENT_REVISIONS).await?.items;
        let Some(save) = history.into_iter().find(|info| info.origin == Origin::Save || info.reason == ADOPTED) else {
            return Ok(None);
        };
        // Any other name may be what a server was called before it joined the network.
        let servers = self.storage().servers().await?;
        let is_known = servers.iter().any(|server| Name::same(&server.name, &save.author));
        Ok(is_known.then_some(save.author))
    }
}

/// The server that a stored player's place belongs to.
pub(super) fn server_of(player: &Document) -> Option<&str> {
    player.at("Components.Wayhold_Servers.Current")?.as_str()
}
