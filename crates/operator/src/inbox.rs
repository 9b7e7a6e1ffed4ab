//! The changes that wait for a player.

use serde::Serialize;
use uuid::Uuid;
use wayhold_storage::{Answer, Revision};

use crate::{Delivery, Operator, OperatorError, Result};
use wayhold::change::{Outcome, Subject, answer};

/// A change in a player's inbox.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Pending {
    /// Its id.
    pub id: String,
    /// What it is.
    pub reason: String,
    /// Who asked.
    pub by: String,
    /// Why it is not done.
    pub message: String,
}

impl Operator {
    /// The changes in the player's inbox, oldest first.
    pub async fn pending(&self, player: Uuid) -> Result<Vec<Pending>> {
        let pending = |(letter, status): (wayhold_storage::Change, _)| Pending {
            id: letter.id,
            reason: letter.reason,
            by: letter.author,
            message: Outcome::from(&status).message,
        };
        Ok(self.storage.inbox(player).await?.into_iter().map(pending).collect())
    }

    /// Tries the inbox of a player who is offline again, after cancelling the change with the id `cancel`.
    pub async fn retry(&self, player: Uuid, cancel: Option<&str>, delivery: &Delivery) -> Result<()> {
        let pending = self.pending(player).await?;
        if let Some(id) = cancel.filter(|id| pending.iter().all(|change| change.id != *id)) {
            return Err(OperatorError::NotFound(format!("the player's inbox has no change {id}")));
        }
        if delivery.dry_run {
            return Ok(());
        }
        self.guard(delivery)?;
        let atlas = self.atlas()?;
        let drained =
            self.storage.drain(player, |document, Revision(revision), letter| match cancel == Some(&letter.id) {
                true => {
                    Answer::Unchanged { outcome: Outcome::refused(format!("cancelled by {}", self.author)).encode() }
                }
                false => answer(Subject { uuid: player, document, revision }, letter, &*atlas),
            });
        drained.await?;
        self.write_back().await
    }
}
