//! What a stock server and its plugins do to players without taking them.

use std::collections::{BTreeSet, HashSet};

use uuid::Uuid;
use wayhold::storage::{Result, Revision, Save};
use wayhold::{Document, StorageError, change};

use super::Gateway;
use super::servers::StockServer;

impl Gateway {
    /// The last confirmed save, and the revision to base an edit on. No document is a new player.
    pub(super) async fn load(&self, player: Uuid) -> Result<(Option<Document>, Revision)> {
        Ok(match self.storage().load(player).await? {
            Some(loaded) => (Some(loaded.document), loaded.revision),
            None => {
                // Somebody may have created them since. An edit of the blank player must then be refused.
                let presence = self.presence(player).await?;
                (None, if presence.stored { Revision::NONE } else { presence.revision })
            }
        })
    }

    /// Saves a player whom no server has, unless they have changed since `based_on`. The `id` goes into history, where
    /// a repeat of the same request finds it.
    pub(super) async fn edit(&self, player: Uuid, save: Save, based_on: Revision, id: u32) -> Result<Revision> {
        let reason = format!("offline save {id:08x}");
        match self.storage().save(player, save.based_on(based_on).reason(&reason)).await {
            Err(refusal @ (StorageError::StaleRevision { .. } | StorageError::Owned { .. })) => {
                let history = self.storage().history_since(player, based_on).await?;
                let earlier = history.iter().rfind(|info| info.revision > based_on && info.reason == reason);
                earlier.map(|info| info.revision).ok_or(refusal)
            }
            result => result,
        }
    }

    /// Everybody who is stored, and those of a server's own players who have not been removed here.
    pub(super) async fn players(&self, mut own: HashSet<Uuid>) -> Result<BTreeSet<Uuid>> {
        for removed in self.storage().removed().await? {
            own.remove(&removed);
        }
        Ok(self.storage().players().await?.into_iter().chain(own).collect())
    }

    /// Applies the inbox of a player who has left `server`. If that fails, or somebody has taken them, their next login does.
    pub(super) async fn drain(&self, server: &StockServer, player: Uuid) {
        let drain = async {
            // Most inboxes are empty, and reading the worlds takes longer than finding that out.
            if self.storage().inbox(player).await?.is_empty() {
                return Ok(());
            }
            change::drain(self.storage(), player, &*self.worlds_of(server).await?).await
        };
        if let Err(error) = drain.await {
            tracing::warn!("the inbox of player {player} waits for their next login: {error}");
        }
    }
}
