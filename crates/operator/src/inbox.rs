//! The changes that wait for a player, and those that failed later.

use futures_util::stream::{self, StreamExt, TryStreamExt};
use serde::Serialize;
use uuid::Uuid;
use wayhold::change::{Change, Status, Subject, answer};
use wayhold_storage::{InboxEntry, StorageError};

use crate::changes::{ChangeLog, Logged, retry_id, withdraw};
use crate::context::{Context, PARALLEL_PLAYERS};
use crate::delivery::Delivery;
use crate::error::{NotFound, Result};
use crate::history::HistoryEntry;
use crate::players::{PlayerEntry, Players};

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
    /// `queued` and `waiting` still happen. `refused`, `conflict` and `overwritten` stay until they are retried or discarded.
    pub status: Status,
    /// Why it is not done.
    pub message: String,
}

impl From<Logged> for PendingChange {
    fn from(Logged { entry, outcome, .. }: Logged) -> Self {
        Self { id: entry.id, reason: entry.reason, by: entry.author, status: outcome.status, message: outcome.message }
    }
}

/// A player, and the changes that wait for them or have failed.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct OpenInbox {
    /// As in a list.
    #[serde(flatten)]
    pub player: PlayerEntry,
    /// Oldest first.
    pub pending: Vec<PendingChange>,
}

/// What came of trying an inbox again.
#[derive(Debug, Clone, Default)]
pub struct Retried {
    /// The changes that got further, each with what arrived as its message.
    pub advanced: Vec<PendingChange>,
    /// The failed changes that have to be made anew, with a fresh preview, since they would take items away.
    pub passed_over: Vec<PendingChange>,
}

/// One player's inbox. [`Operator::inbox`](crate::Operator::inbox) gives it.
#[derive(Clone, Copy)]
pub struct Inbox<'a> {
    context: &'a Context,
    player: Uuid,
}

impl<'a> Inbox<'a> {
    pub(crate) fn new(context: &'a Context, player: Uuid) -> Self {
        Self { context, player }
    }

    /// The changes that wait, and those that failed or were overwritten after they were accepted. Oldest first.
    pub async fn list(self) -> Result<Vec<PendingChange>> {
        let open = ChangeLog::read(self.context, self.player).await?.open_changes().await?;
        Ok(open.into_iter().map(PendingChange::from).collect())
    }

    /// Records for good which of the player's latest changes the game has overwritten, and gives their revisions.
    pub async fn record_overwrites(self) -> Result<Vec<HistoryEntry>> {
        let log = ChangeLog::read(self.context, self.player).await?;
        log.record_overwrites().await?;
        Ok(log.overwrites().iter().map(|overwrite| HistoryEntry::from(&overwrite.change)).collect())
    }

    /// Tries the changes again. With `cancel`, it takes that one out first, and sends none again that has failed.
    ///
    /// A server tries what waits for its players by itself.
    pub async fn retry(self, cancel: Option<&str>, delivery: &Delivery) -> Result<Retried> {
        let Self { context, player } = self;
        let log = ChangeLog::read(context, player).await?;
        let mut open = log.open_changes().await?;
        let cancelled = match cancel {
            Some(id) => {
                let latest = log.find(id).await?;
                let index = latest.and_then(|latest| open.iter().position(|open| open.entry.id == latest.entry.id));
                Some(open.remove(index.ok_or_else(|| NotFound::PendingChange(id.to_owned()))?))
            }
            None => None,
        };
        let mut retried = Retried::default();
        if delivery.dry_run {
            return Ok(retried);
        }
        context.refuse_stock_server(delivery).await?;
        log.record_overwrites().await?;
        let atlas = context.atlas()?;

        if let Some(cancelled) = &cancelled {
            withdraw(std::slice::from_ref(cancelled), &log, delivery, &*atlas).await?;
        } else {
            for failed in open.iter().filter(|open| !open.is_pending()) {
                if is_safe_to_repeat(failed) {
                    let again = InboxEntry { id: retry_id(&failed.entry.id), ..failed.entry.clone() };
                    context.storage.submit(player, &again).await?;
                } else {
                    retried.passed_over.push(failed.clone().into());
                }
            }
        }
        let drained = context.storage.drain(player, |document, revision, entry| {
            answer(Subject { uuid: player, document, revision }, entry, &*atlas)
        });
        match drained.await {
            Ok(()) | Err(StorageError::Owned { .. }) => context.flush().await?,
            Err(error) => return Err(error.into()),
        }
        retried.advanced = advanced_since(&open, &log).await?.into_iter().map(PendingChange::from).collect();
        Ok(retried)
    }
}

pub(crate) async fn open_inboxes(context: &Context) -> Result<Vec<OpenInbox>> {
    let look = |player: PlayerEntry| async move {
        // Most players have never been sent a change, and this finds that out without reading them.
        if player.unreadable.is_some() || context.storage.newest_changes(player.uuid, 1).await?.is_empty() {
            return Ok(None);
        }
        let pending = Inbox::new(context, player.uuid).list().await?;
        Ok(if pending.is_empty() { None } else { Some(OpenInbox { player, pending }) })
    };
    let looks = stream::iter(Players::new(context).list().await?).map(look).buffered(PARALLEL_PLAYERS);
    looks.filter_map(|found| std::future::ready(found.transpose())).try_collect().await
}

/// Those of the changes that were `open` which have given the player something since.
pub(crate) async fn advanced_since(open: &[Logged], log: &ChangeLog<'_>) -> Result<Vec<Logged>> {
    let mut advanced = Vec::new();
    for was in open {
        let Some(is) = log.find(&was.entry.id).await? else { continue };
        let has_advanced =
            if is.is_pending() { is.entry.body != was.entry.body } else { !is.outcome.status.is_failure() };
        if has_advanced {
            advanced.push(is);
        }
    }
    Ok(advanced)
}

/// What a restore or an undo takes away was worked out for the player as they were then.
fn is_safe_to_repeat(failed: &Logged) -> bool {
    match failed.change() {
        None | Some(Change::Restore { .. } | Change::Remove) => false,
        Some(Change::Patch { patch, .. }) => patch.take.is_empty(),
        Some(_) => true,
    }
}
