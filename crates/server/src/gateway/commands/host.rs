//! A stock server as the host of chat commands.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use uuid::Uuid;
use wayhold::change::{HomeChange, HomeError};
use wayhold::commands::{CommandContext, CommandError, CommandHost, CommandResult, Landing, PlayerInfo, PlayerState};
use wayhold::warps::Warps;
use wayhold::{Atlas, Message, SpawnProvider, Storage, Teleport, TeleportError, WorldConfig};

use crate::gateway::link::Reply;
use crate::gateway::plugin::Plugin;
use crate::gateway::servers::StockServer;
use crate::gateway::visit::Visit;

pub(super) struct StockHost {
    server: Arc<StockServer>,
    worlds: PresentWorlds,
}

/// A host lasts for a player's whole visit, and worlds come and go meanwhile.
struct PresentWorlds {
    plugin: Arc<Plugin>,
    default_world: String,
}

impl Atlas for PresentWorlds {
    fn find(&self, name: &str) -> Option<Arc<WorldConfig>> {
        self.plugin.worlds().find(name)
    }

    fn all(&self) -> Vec<Arc<WorldConfig>> {
        self.plugin.worlds().all()
    }

    fn default_world(&self) -> &str {
        &self.default_world
    }
}

impl StockHost {
    pub fn of(server: &Arc<StockServer>) -> Arc<Self> {
        let default_world = server.plugin.worlds().default_world().to_owned();
        let worlds = PresentWorlds { plugin: server.plugin.clone(), default_world };
        Arc::new(Self { server: server.clone(), worlds })
    }

    /// The stock server that a command runs on.
    pub fn server_of(context: &CommandContext) -> &StockServer {
        let host: &dyn Any = context.host();
        &host.downcast_ref::<Self>().expect("only a stock server has this command").server
    }

    fn visit(&self, player: &PlayerInfo) -> Result<Arc<Visit>, TeleportError> {
        self.server.playing(player.uuid()).ok_or(TeleportError::EntityGone)
    }

    /// The visit, once the player's teleports have ended and they have been saved.
    async fn fresh_visit(&self, player: &PlayerInfo) -> CommandResult<Arc<Visit>> {
        let visit = self.visit(player)?;
        drop(visit.moving.lock().await);
        match visit.refresh().await {
            reply @ (Reply::Away | Reply::Gone | Reply::NoAnswer) => {
                Err(TeleportError::Vetoed(reply.to_string()).into())
            }
            _ => Ok(visit),
        }
    }
}

pub(super) fn info_of(visit: &Visit) -> Option<PlayerInfo> {
    Some(PlayerInfo::new(visit.player(), &visit.presence.borrow().as_ref()?.name))
}

#[async_trait]
impl CommandHost for StockHost {
    fn now(&self) -> Instant {
        Instant::now()
    }

    fn players(&self) -> Vec<PlayerInfo> {
        self.server.visits().iter().filter_map(|visit| info_of(visit)).collect()
    }

    fn player(&self, uuid: Uuid) -> Option<PlayerInfo> {
        info_of(&*self.server.playing(uuid)?)
    }

    async fn players_in(&self, world: &str) -> CommandResult<Vec<PlayerInfo>> {
        let mut visits = self.server.visits();
        visits.retain(|visit| visit.presence.borrow().as_ref().is_some_and(|seen| *seen.place.world == *world));
        Ok(visits.iter().filter_map(|visit| info_of(visit)).collect())
    }

    async fn state_of(&self, player: &PlayerInfo) -> CommandResult<PlayerState> {
        let (holder, world) = self.fresh_visit(player).await?.present_holder()?;
        Ok(PlayerState::of(&holder, &world))
    }

    fn atlas(&self) -> &dyn Atlas {
        &self.worlds
    }

    fn warps(&self) -> &Warps {
        &self.server.warps
    }

    fn storage(&self) -> Option<&Storage> {
        Some(self.server.run.storage())
    }

    fn server_name(&self) -> Option<&str> {
        if self.server.is_alone { None } else { Some(self.server.run.name()) }
    }

    async fn has_permission(&self, player: &PlayerInfo, node: &str) -> CommandResult<Option<bool>> {
        match self.server.plugin.link.call(self.visit(player)?.action("may").with(node)).await {
            Reply::Done(answer) => Ok(Some(answer == ["true"])),
            reply => Err(TeleportError::Vetoed(reply.to_string()).into()),
        }
    }

    fn tell(&self, player: &PlayerInfo, message: Message) {
        if let Ok(visit) = self.visit(player) {
            visit.tell(&message);
        }
    }

    /// The game has its own `/refer`, so no command here asks for this.
    fn refer(&self, _: &PlayerInfo, _: &str, _: u16) {}

    fn teleport(&self, player: &PlayerInfo, teleport: Teleport) -> Landing {
        let task = self.visit(player).map(|visit| tokio::spawn(visit.teleport(teleport)));
        Box::pin(async move { task?.await.unwrap_or(Err(TeleportError::EntityGone)) })
    }

    async fn change_homes(&self, player: &PlayerInfo, change: HomeChange) -> CommandResult<Result<(), HomeError>> {
        let changed = self.fresh_visit(player).await?.change_own(|player, world| {
            let homes = change.apply(player, world, &self.worlds)?;
            player.put_component(homes);
            Ok(())
        })?;
        match changed {
            Ok(saving) => Ok(saving.first_attempt().await.map(|_| Ok(()))?),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    async fn set_spawn(&self, _: &str, _: Option<SpawnProvider>) -> CommandResult<bool> {
        Err(CommandError::new("Use the game's own /spawn set."))
    }
}
