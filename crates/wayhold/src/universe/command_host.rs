//! A universe as the host of [commands](crate::commands).

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use uuid::Uuid;
use wayhold_storage::Storage;
use wayhold_world::{
    Atlas, ClientSink, Message, PlayerRef, Ref, ServerEvent, SpawnProvider, Store, TaskError, Teleport, TeleportError,
    World,
};

use super::Universe;
use crate::change::{HomeChange, HomeError};
use crate::commands::{
    CommandContext, CommandError, CommandHost, CommandResult, Commands, Landing, PlayerInfo, PlayerState, Sender, texts,
};
use crate::warps::Warps;

/// How long a command waits for a player who is in no world, before it says so.
const PATIENCE: Duration = Duration::from_secs(5);

impl Universe {
    /// Its commands. More can be [added](Commands::add) while it runs.
    pub fn commands(&self) -> &Commands {
        &self.0.commands
    }

    /// Runs a command, with or without its `/`, and gives the replies once its teleports have happened. There is always
    /// at least one.
    pub async fn run_command(&self, sender: impl Into<Sender>, line: &str) -> Vec<Message> {
        self.wait_for(self.0.commands.run(self.command_host(), sender.into(), line)).await
    }

    /// A player's client, to which this server's own notices go in the operator's words.
    pub(super) fn translating(&self, client: impl ClientSink) -> impl ClientSink {
        let commands = self.0.commands.clone();
        move |event| {
            client.send(match event {
                ServerEvent::Message(message) => ServerEvent::Message(commands.settings().texts.apply(message)),
                ServerEvent::Disconnect(reason) => ServerEvent::Disconnect(commands.settings().texts.apply(reason)),
                other => other,
            });
        }
    }

    pub(super) fn command_host(&self) -> Arc<dyn CommandHost> {
        Arc::new(UniverseHost(self.clone()))
    }
}

impl From<&PlayerRef> for PlayerInfo {
    fn from(player: &PlayerRef) -> Self {
        Self::new(player.uuid(), player.name())
    }
}

impl From<&PlayerRef> for Sender {
    fn from(player: &PlayerRef) -> Self {
        Self::Player(player.into())
    }
}

impl From<PlayerRef> for Sender {
    fn from(player: PlayerRef) -> Self {
        Self::from(&player)
    }
}

/// For commands of your own that reach into the worlds. They fail on any host but a [`Universe`].
impl CommandContext {
    /// The universe that the command runs on.
    pub fn universe(&self) -> CommandResult<&Universe> {
        Ok(&self.universe_host()?.0)
    }

    /// The universe's handle of a player.
    pub fn player_ref(&self, player: &PlayerInfo) -> CommandResult<PlayerRef> {
        self.universe_host()?.player_ref(player)
    }

    /// Runs `task` with a player's entity, in their world.
    pub async fn with_player<T: Send + 'static>(
        &self,
        player: &PlayerInfo,
        task: impl FnOnce(&mut Store, Ref) -> T + Send + 'static,
    ) -> CommandResult<T> {
        self.universe_host()?.with_player(player, task).await
    }

    fn universe_host(&self) -> CommandResult<&UniverseHost> {
        let host: &dyn Any = self.host();
        host.downcast_ref().ok_or_else(|| texts::WRONG_KIND_OF_SERVER.into())
    }
}

struct UniverseHost(Universe);

impl UniverseHost {
    fn player_ref(&self, player: &PlayerInfo) -> CommandResult<PlayerRef> {
        Ok(self.0.player(player.uuid()).ok_or(TaskError::PlayerLeft)?)
    }

    fn world(&self, name: &str) -> CommandResult<World> {
        Ok(self.0.world(name).ok_or_else(|| self.0.atlas().not_found(name))?)
    }

    async fn with_player<T: Send + 'static>(
        &self,
        player: &PlayerInfo,
        task: impl FnOnce(&mut Store, Ref) -> T + Send + 'static,
    ) -> CommandResult<T> {
        // A task that the command has given up on must not run later, so it runs only while this is alive.
        let waiting = Arc::new(());
        let is_wanted = Arc::downgrade(&waiting);
        let result = self.player_ref(player)?.execute(move |store, entity| {
            is_wanted.upgrade()?;
            Some(task(store, entity))
        });
        match tokio::time::timeout(PATIENCE, result).await {
            Ok(Ok(Some(result))) => Ok(result),
            Ok(Err(error)) => Err(error.into()),
            Ok(Ok(None)) | Err(_) => Err(CommandError(texts::IN_NO_WORLD.param("player", player.name()))),
        }
    }
}

#[async_trait]
impl CommandHost for UniverseHost {
    fn now(&self) -> Instant {
        self.0.now()
    }

    fn players(&self) -> Vec<PlayerInfo> {
        self.0.players().iter().map(PlayerInfo::from).collect()
    }

    fn player(&self, uuid: Uuid) -> Option<PlayerInfo> {
        self.0.player(uuid).as_ref().map(PlayerInfo::from)
    }

    async fn players_in(&self, world: &str) -> CommandResult<Vec<PlayerInfo>> {
        let list = |store: &mut Store| store.players().map(|(_, player)| PlayerInfo::from(player)).collect();
        Ok(self.world(world)?.execute(list).await?)
    }

    async fn state_of(&self, player: &PlayerInfo) -> CommandResult<PlayerState> {
        let read = |store: &mut Store, entity| {
            let holder = store.holder(entity).expect("a player's task has their entity");
            PlayerState::of(holder, store.world().name())
        };
        self.with_player(player, read).await
    }

    fn atlas(&self) -> &dyn Atlas {
        self.0.atlas()
    }

    fn warps(&self) -> &Warps {
        self.0.warps()
    }

    fn storage(&self) -> Option<&Storage> {
        self.0.storage()
    }

    fn server_name(&self) -> Option<&str> {
        self.0.server_name()
    }

    fn tell(&self, player: &PlayerInfo, message: Message) {
        if let Some(player) = self.0.player(player.uuid()) {
            player.send_message(message);
        }
    }

    fn refer(&self, player: &PlayerInfo, host: &str, port: u16) {
        if let Some(player) = self.0.player(player.uuid()) {
            player.send(ServerEvent::Referral { host: host.to_owned(), port, ticket: Vec::new() });
        }
    }

    fn teleport(&self, player: &PlayerInfo, teleport: Teleport) -> Landing {
        let handle = self.0.player(player.uuid()).map(|player| player.teleport(teleport));
        Box::pin(async move { handle.ok_or(TeleportError::EntityGone)?.landed().await })
    }

    async fn change_homes(&self, player: &PlayerInfo, change: HomeChange) -> CommandResult<Result<(), HomeError>> {
        let apply = move |store: &mut Store, entity| {
            let holder = store.holder(entity).expect("a player's task has their entity");
            let homes = change.apply(holder, store.world().name(), store.worlds())?;
            store.put_component(entity, homes).expect("the entity was just read");
            Ok(())
        };
        self.with_player(player, apply).await
    }

    async fn set_spawn(&self, world: &str, spawn: Option<SpawnProvider>) -> CommandResult<bool> {
        let world = self.world(world)?;
        let universe = self.0.clone();
        // Both steps are one piece of work, which goes on if the sender leaves meanwhile. The file comes first, so that
        // a spawn that cannot be saved is not used either.
        crate::blocking(move || {
            let _alone = universe.0.setting_spawn.lock();
            let lasts = match universe.folder() {
                Some(folder) => folder.write_spawn(world.name(), spawn.as_ref())?,
                None => true,
            };
            world.set_spawn(spawn);
            Ok(lasts)
        })
        .await
    }
}
