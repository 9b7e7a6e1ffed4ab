//! The changes that wait for a player.

use serde::Serialize;
use uuid::Uuid;
use wayhold::change::{Outcome, Subject, answer};
use wayhold_storage::Answer;

use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::{NotFound, Result};

/// A change in a player's inbox.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(as = Pending))]
pub struct PendingChange {
    /// Its id.
    pub id: String,
    /// What it is.
    pub reason: String,
    /// Who asked.
    pub by: String,
    /// Why it is not done.
    pub message: String,
}

/// The changes that wait for one player. [`Operator::inbox`](crate::Operator::inbox) gives it.
#[derive(Clone, Copy)]
pub struct Inbox<'a> {
    context: &'a Context,
    player: Uuid,
}

impl<'a> Inbox<'a> {
    pub(crate) fn new(context: &'a Context, player: Uuid) -> Self {
        Self { context, player }
    }

    /// The changes, oldest first.
    pub async fn list(self) -> Result<Vec<PendingChange>> {
        let mut pending = Vec::new();
        for (change, status) in self.context.storage.inbox(self.player).await? {
            let message = Outcome::from(&status).message;
            pending.push(PendingChange { id: change.id, reason: change.reason, by: change.author, message });
        }
        Ok(pending)
    }

    /// Tries the changes again, after cancelling the one with the id `cancel`. The player must be offline.
    pub async fn retry(self, cancel: Option<&str>, delivery: &Delivery) -> Result<()> {
        let Self { context, player } = self;
        if let Some(id) = cancel
            && !self.list().await?.iter().any(|change| change.id == id)
        {
            return Err(NotFound::PendingChange(id.to_owned()).into());
        }
        if delivery.dry_run {
            return Ok(());
        }
        context.refuse_stock_server(delivery).await?;
        let atlas = context.atlas()?;
        let drained = context.storage.drain(player, |document, revision, change| {
            if cancel == Some(&change.id) {
                let outcome = Outcome::refused(format!("cancelled by {}", context.author));
                return Answer::Unchanged { outcome: outcome.encode() };
            }
            answer(Subject { uuid: player, document, revision }, change, &*atlas)
        });
        drained.await?;
        context.flush().await
    }
}
