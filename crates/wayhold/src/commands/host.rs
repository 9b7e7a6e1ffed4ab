//! What commands need of the server that they run on.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use uuid::Uuid;
use wayhold_storage::Storage;
use wayhold_world::{
    Atlas, Holder, Homes, Message, Place, Player, SpawnProvider, Teleport, TeleportError, TeleportHistory, Waypoint,
    WorldConfig,
};

use super::CommandResult;
use crate::change::{HomeChange, HomeError};
use crate::warps::Warps;

/// The server that commands run on. It tells of its players and worlds, and carries out what a command decides.
///
/// All that crosses this trait is plain data, so a host can be at the other end of a wire. Calls about one player take
/// effect in the order in which they are made. A [`Universe`](crate::Universe) is a host already.
#[async_trait]
pub trait CommandHost: Any + Send + Sync {
    /// The time that cool-downs and requests go by. Servers that share players go by their storage's clock instead.
    fn now(&self) -> Instant;

    /// The players who are online here.
    fn players(&self) -> Vec<PlayerInfo>;

    /// The player with this UUID, if they are online here.
    fn player(&self, uuid: Uuid) -> Option<PlayerInfo>;

    /// The players in one of its worlds.
    async fn players_in(&self, world: &str) -> CommandResult<Vec<PlayerInfo>>;

    /// How a player is now.
    async fn state_of(&self, player: &PlayerInfo) -> CommandResult<PlayerState>;

    /// Its worlds.
    fn atlas(&self) -> &dyn Atlas;

    /// Its warps.
    fn warps(&self) -> &Warps;

    /// Where the players who are not here can be found, if anywhere.
    fn storage(&self) -> Option<&Storage>;

    /// Its name, if it shares that storage with other servers.
    fn server_name(&self) -> Option<&str>;

    /// Whether a player has a permission, for a host that keeps permissions itself. With `None`, which is the default,
    /// the commands' own [`Permissions`](super::Permissions) decide.
    async fn has_permission(&self, _player: &PlayerInfo, _node: &str) -> CommandResult<Option<bool>> {
        Ok(None)
    }

    /// Shows a player a line of chat, if they are still here.
    fn tell(&self, player: &PlayerInfo, message: Message);

    /// Tells a player's client to connect elsewhere, with no ticket.
    fn refer(&self, player: &PlayerInfo, host: &str, port: u16);

    /// Starts a teleport now, whether or not the result is awaited.
    fn teleport(&self, player: &PlayerInfo, teleport: Teleport) -> Landing;

    /// [Applies](HomeChange::apply) a change to a player's homes. The outer error means that they could not be reached.
    async fn change_homes(&self, player: &PlayerInfo, change: HomeChange) -> CommandResult<Result<(), HomeError>>;

    /// Sets a world's spawn, or leaves it to the generator. False means that the world has no folder to keep that in,
    /// on a server that does keep its worlds in folders.
    async fn set_spawn(&self, world: &str, spawn: Option<SpawnProvider>) -> CommandResult<bool>;
}

/// A teleport under way. It tells where the player has landed, or `None` for another server.
pub type Landing = BoxFuture<'static, Result<Option<Place>, TeleportError>>;

/// A player who is online, as commands know them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlayerInfo {
    uuid: Uuid,
    name: Arc<str>,
}

impl PlayerInfo {
    /// For a host to tell of one of its players.
    pub fn new(uuid: Uuid, name: &str) -> Self {
        Self { uuid, name: name.into() }
    }

    /// Their account's identity.
    pub fn uuid(&self) -> Uuid {
        self.uuid
    }

    /// Their account's name.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// What commands read of a player.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PlayerState {
    /// Where they stand and look.
    pub place: Waypoint,
    /// Whether they are in creative mode, which grants most forms of `/tp`.
    pub is_creative: bool,
    /// Their named homes.
    pub homes: Homes,
    /// Where they can go back and forward to.
    pub history: TeleportHistory,
}

impl PlayerState {
    /// Reads a player who is in `world`.
    pub fn of(player: &Holder, world: &str) -> Self {
        Self {
            place: Waypoint::of(player, world),
            is_creative: player.get_component::<Player>().and_then(Player::game_mode) == Some("Creative"),
            homes: player.get_component().cloned().unwrap_or_default(),
            history: player.get_component().cloned().unwrap_or_default(),
        }
    }
}

/// One of the host's worlds, as it was when a command looked.
#[derive(Debug, Clone)]
pub struct WorldInfo(pub(super) Arc<WorldConfig>);

impl WorldInfo {
    /// Its name, as it spells it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its settings, such as its spawn.
    pub fn config(&self) -> &WorldConfig {
        &self.0
    }
}
