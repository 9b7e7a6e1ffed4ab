//! Teleport requests, within a server and between servers.
//!
//! `list` has the rules. On a network the list is in storage, and each step is taken by the server that has the player
//! whom it is about. So a traveller's own server applies their warm-up, and nobody travels who has logged out.
//!
//! 1. The asker's server opens the request, and the question reaches the other player through their inbox.
//! 2. The server of the player who answers notes the answer in the list.
//! 3. The `watcher` of the other party's server finds it there, and goes on.

mod list;
mod watcher;

use std::sync::atomic::AtomicUsize;

use uuid::Uuid;
use wayhold_storage::StorageError;
use wayhold_world::Waypoint;

pub(super) use self::list::{NotOpened, Party, Request, RequestList, Stage};
pub(super) use self::watcher::watch;
use super::shared_state::{Moment, SharedState, network_of};
use super::{CommandContext, CommandHost, CommandResult, PlayerInfo, texts};
use crate::destinations;

/// The requests that one server can see.
pub(super) struct Requests {
    list: SharedState<RequestList>,
    /// How often the watcher has been asked for since it started. It runs while this is not 0.
    calls_to_watch: AtomicUsize,
}

impl Requests {
    pub fn new() -> Self {
        Self { list: SharedState::new("requests"), calls_to_watch: AtomicUsize::new(0) }
    }

    /// Reads and changes the requests that have not expired, in one step. `change` may run more than once.
    pub async fn update<R>(
        &self,
        host: &dyn CommandHost,
        mut change: impl FnMut(&mut RequestList, Moment) -> R,
    ) -> Result<R, StorageError> {
        let change = |list: &mut RequestList, now| {
            list.drop_expired(now);
            change(list, now)
        };
        self.list.update(host, change).await
    }

    /// Closes the requests of a player who has left this server, unless they play on elsewhere.
    pub async fn close_if_offline(&self, host: &dyn CommandHost, player: Uuid) -> Result<(), StorageError> {
        if self.update(host, |list, _| list.involves(player)).await? && !is_online(host, player).await? {
            self.update(host, |list, _| list.close_all_of(player)).await?;
        }
        Ok(())
    }
}

/// Whether a player is on this server, or on another of its network.
pub(super) async fn is_online(host: &dyn CommandHost, player: Uuid) -> Result<bool, StorageError> {
    match network_of(host) {
        _ if host.player(player).is_some() => Ok(true),
        Some(storage) => Ok(storage.head(player).await?.is_some_and(|head| head.server.is_some())),
        None => Ok(false),
    }
}

/// Sends the traveller of an accepted request, who is on this server, to where the other player stands.
pub(super) async fn travel(
    context: &CommandContext,
    request: &Request,
    traveller: &PlayerInfo,
    place: Waypoint,
) -> CommandResult {
    let teleport = context.landing_safely(destinations::to_player(&request.target().name, place));
    context.travel(traveller, teleport, texts::REQUEST_TELEPORTED.into(), true).await
}
