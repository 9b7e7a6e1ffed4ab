//! A stock server as the host of chat commands.

use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use uuid::Uuid;
use wayhold::change::{HomeChange, HomeError};
use wayhold::commands::{CommandError, CommandHost, CommandResult, Landing, PlayerInfo, PlayerState, Sender};
use wayhold::warps::Warps;
use wayhold::{Atlas, Message, SpawnProvider, Storage, StoredWorlds, Teleport, TeleportError};

use super::Gateway;
use super::link::{Action, Reply};
use super::servers::StockServer;
use super::visit::Visit;

impl Gateway {
    /// `content` is the file in Base64, empty if there is none, and `!` if it cannot be read.
    pub(super) async fn take_file(&self, _server: &Arc<StockServer>, _name: &str, _content: &str) {}

    /// `taken` are the names of the game's and other plugins' commands.
    pub(super) fn take_command_names(&self, server: &Arc<StockServer>, taken: &[String]) {
        let mut action = Action::new("register");
        for name in ["home", "sethome", "back", "tpa", "tpaccept", "rtp"] {
            if !taken.iter().any(|other| other == name) {
                action = action.with(name);
            }
        }
        server.plugin.link.send(&action);
    }

    /// `sender` is `None` for the server's console.
    pub(super) fn run_command(&self, server: &Arc<StockServer>, sender: Option<Uuid>, line: &str) {
        let host = StockHost::of(server);
        let line = line.strip_prefix("wayhold ").unwrap_or(line).to_owned();
        tokio::spawn(async move {
            let sender = match sender.map(|uuid| host.player(uuid)) {
                None => Sender::Console,
                Some(Some(player)) => Sender::Player(player),
                Some(None) => return,
            };
            for reply in host.server.commands.run(host.clone(), sender.clone(), &line).await {
                match &sender {
                    Sender::Player(player) => host.tell(player, reply),
                    Sender::Console => host.server.plugin.log(reply),
                }
            }
        });
    }
}

/// For one command, with the worlds as they were when it began.
pub(super) struct StockHost {
    server: Arc<StockServer>,
    worlds: Arc<StoredWorlds>,
}

impl StockHost {
    pub fn of(server: &Arc<StockServer>) -> Arc<Self> {
        Arc::new(Self { server: server.clone(), worlds: server.plugin.worlds() })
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

fn info_of(visit: &Visit) -> Option<PlayerInfo> {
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
        &*self.worlds
    }

    fn warps(&self) -> &Warps {
        &self.server.warps
    }

    fn storage(&self) -> Option<&Storage> {
        Some(self.server.run.storage())
    }

    fn server_name(&self) -> Option<&str> {
        Some(self.server.run.name())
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
            let homes = change.apply(player, world, &*self.worlds)?;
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
