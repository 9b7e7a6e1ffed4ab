//! Changes from outside, applied exactly once whether the player is online or not.

use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;
use jiff::Timestamp;
use tokio::time::Instant;
use uuid::Uuid;
use wayhold_document::{Document, MAX_DOCUMENT_BYTES};

use super::{Loaded, Opened, Storage, poll_interval};
use crate::backend::{InboxPart, check_key};
use crate::error::within_limit;
use crate::format::TEMPORARY_ID;
use crate::save::Content;
use crate::{ChangeStatus, InboxEntry, Result, Revision, Save, StorageError};

/// How many changes can wait for one player. Every join reads them all. One more is refused.
pub const MAX_QUEUED_CHANGES: usize = 1000;

/// How often a caller who waits for a server's answer looks whether the player has become free. That reads all of the
/// player, where looking for the answer reads one row.
const DRAIN_INTERVAL: Duration = Duration::from_millis(100);

/// What came of applying one [`InboxEntry`]. Outcomes and notes are opaque, and reach the caller in a [`ChangeStatus`].
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the fields are explained by their variants")]
pub enum Answer {
    /// The player is now `document`.
    Changed { document: Document, outcome: Bytes },
    /// The player is now `document`, which has part of the change. It stays in the inbox, with `rest` as its body.
    Partly { document: Document, note: Bytes, rest: Bytes },
    /// The player is removed.
    Removed { outcome: Bytes },
    /// It was refused, or there was nothing to do. It is not tried again.
    Unchanged { outcome: Bytes },
    /// It cannot be applied yet. It stays in the inbox, and blocks nothing behind it.
    Waiting { note: Bytes },
}

impl Answer {
    pub(crate) fn into_save(self, change: &InboxEntry) -> Save {
        match self {
            Self::Changed { document, outcome } => Save::new(document).fulfils(change, outcome),
            Self::Partly { document, note, rest } => {
                Save::new(document).advances(&InboxEntry { body: rest, ..change.clone() }, note)
            }
            Self::Removed { outcome } => Save::removal().fulfils(change, outcome),
            Self::Unchanged { outcome } => Save::nothing().settles(change, outcome),
            Self::Waiting { note } => Save::nothing().postpones(change, note),
        }
    }
}

/// A player's revision and inbox at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct InboxView {
    /// Their current revision. For a removed player, that is the one that removed them.
    pub revision: Revision,
    /// The changes that are not done, oldest first.
    pub pending: Vec<(InboxEntry, ChangeStatus)>,
}

impl InboxView {
    fn of(player: Uuid, opened: &Opened) -> Result<Self> {
        let pending = opened.inbox.iter().map(|row| InboxEntry::from_row(player, row)).collect::<Result<_>>()?;
        Ok(Self { revision: opened.held.head.current, pending })
    }
}

impl Storage {
    /// Submits a change and sees it through: with `apply` if no server has the player, and otherwise by waiting up to
    /// `timeout` for the one that has. A status other than done means that it is still in the inbox.
    ///
    /// `apply` is as for [`drain`](Self::drain).
    pub async fn deliver(
        &self,
        player: Uuid,
        change: &InboxEntry,
        timeout: Duration,
        mut apply: impl FnMut(Option<&Document>, Revision, &InboxEntry) -> Answer,
    ) -> Result<ChangeStatus> {
        let started = Instant::now();
        self.submit(player, change).await?;
        let mut next_drain = started;
        loop {
            // This listens from now on, so an answer that is stored during the reads below still ends the wait.
            let written = self.written(player).notified();
            let is_last_look = started.elapsed() >= timeout;
            let mut drained = false;
            if is_last_look || Instant::now() >= next_drain {
                drained = match self.drain(player, &mut apply).await {
                    Err(StorageError::Owned { .. }) => false,
                    result => result.map(|()| true)?,
                };
                next_drain = Instant::now() + DRAIN_INTERVAL;
            }
            let status = self.change_status(player, &change.id).await?.ok_or(StorageError::NotFound { player })?;
            if drained || status != ChangeStatus::Queued || is_last_look {
                return Ok(status);
            }
            let _ = tokio::time::timeout(poll_interval(started), written).await;
        }
    }

    /// Puts a change into the player's inbox, unless its id has been there before. Answers whether it is new.
    pub async fn submit(&self, player: Uuid, change: &InboxEntry) -> Result<bool> {
        self.check_change(change)?;
        if self.change_status(player, &change.id).await?.is_some() {
            return Ok(false);
        }
        let opened = self.open_without_base(player).await?;
        opened.state?;
        check_room(opened.inbox.len())?;
        if opened.held.head.stamp.is_none() {
            // Only players with a head are migrated. If somebody else writes one first, that serves as well.
            self.commit([self.draft(opened.held)]).await?;
        }
        let row = change.to_row(&ChangeStatus::Queued);
        self.answered(self.0.backend.enqueue(player, &row)).await.map_err(|error| match error {
            StorageError::Unavailable(cause) => StorageError::Unconfirmed { player, cause },
            other => other,
        })?;
        self.0.change_submitted.notify_waiters();
        Ok(true)
    }

    /// As [`submit`](Self::submit), but only if `is_acceptable` says so of the player as they are at that very moment.
    ///
    /// It is asked again if somebody else writes first, and not at all for an id that has been there before.
    pub async fn submit_if(
        &self,
        player: Uuid,
        change: &InboxEntry,
        is_acceptable: impl FnMut(&InboxView) -> bool,
    ) -> Result<bool> {
        let is_accepted = self.add_if(player, change, &ChangeStatus::Queued, is_acceptable).await?;
        if is_accepted {
            self.0.change_submitted.notify_waiters();
        }
        Ok(is_accepted)
    }

    /// Adds a change that is done without anybody applying it, unless its id has been there before. Answers whether it is new.
    pub async fn submit_done(&self, player: Uuid, change: &InboxEntry, outcome: Bytes) -> Result<bool> {
        self.add_if(player, change, &ChangeStatus::Done { outcome, revision: None }, |_| true).await
    }

    async fn add_if(
        &self,
        player: Uuid,
        change: &InboxEntry,
        status: &ChangeStatus,
        mut is_acceptable: impl FnMut(&InboxView) -> bool,
    ) -> Result<bool> {
        self.check_change(change)?;
        loop {
            let opened = self.open_without_base(player).await?;
            if self.change_status(player, &change.id).await?.is_some() {
                return Ok(false);
            }
            let view = InboxView::of(player, &opened)?;
            opened.state?;
            check_room(view.pending.len())?;
            if !is_acceptable(&view) {
                return Ok(false);
            }
            let mut draft = self.draft(opened.held);
            draft.mark(change, status);
            if self.commit([draft]).await? {
                return Ok(true);
            }
        }
    }

    fn check_change(&self, change: &InboxEntry) -> Result<()> {
        self.check_writable()?;
        check_key(&change.id, "a change's id")?;
        within_limit(change.body.len() + change.author.len() + change.reason.len(), MAX_DOCUMENT_BYTES, "a change")
    }

    /// Rewrites what the inbox says of a change, if `is_acceptable` says so, and answers whether it did.
    ///
    /// A server that has the player does not hear of it. So amend a change that is not done only while they are offline.
    pub async fn amend(
        &self,
        player: Uuid,
        change: &InboxEntry,
        status: &ChangeStatus,
        mut is_acceptable: impl FnMut(&InboxView) -> bool,
    ) -> Result<bool> {
        loop {
            let opened = self.open_without_base(player).await?;
            // An id that is not there was never submitted, or the player has been erased.
            if self.change_status(player, &change.id).await?.is_none()
                || !is_acceptable(&InboxView::of(player, &opened)?)
            {
                return Ok(false);
            }
            let mut draft = self.draft(opened.held);
            draft.mark(change, status);
            if self.commit([draft]).await? {
                return Ok(true);
            }
        }
    }

    /// What [`load`](Self::load) gives, with the revision and inbox of the same moment. Those are there for a removed or
    /// damaged player too.
    pub async fn load_with_inbox(&self, player: Uuid) -> Result<(Result<Option<Loaded>>, InboxView)> {
        let opened = self.open_without_base(player).await?;
        let view = InboxView::of(player, &opened)?;
        Ok((opened.state, view))
    }

    /// The change with this id, or else all that the player was ever sent, oldest first. One that has changed them has
    /// its body only if that is small.
    pub async fn changes(&self, player: Uuid, id: Option<&str>) -> Result<Vec<(InboxEntry, ChangeStatus)>> {
        if let Some(id) = id {
            check_key(id, "a change's id")?;
        }
        let rows = self.answered(self.0.backend.inbox(player, id)).await?;
        rows.iter().map(|row| InboxEntry::from_row(player, row)).collect()
    }

    /// The last `count` of the player's [`changes`](Self::changes). It costs no more for a long past.
    pub async fn newest_changes(&self, player: Uuid, count: u32) -> Result<Vec<(InboxEntry, ChangeStatus)>> {
        self.some_changes(player, InboxPart::Newest(count)).await
    }

    /// Those of the player's [`changes`](Self::changes) that wait, or may have failed: all but the ones that were
    /// [fulfilled](Save::fulfils) and not [amended](Self::amend) since. It costs no more for many of those.
    pub async fn unsuccessful_changes(&self, player: Uuid) -> Result<Vec<(InboxEntry, ChangeStatus)>> {
        self.some_changes(player, InboxPart::Unsuccessful).await
    }

    async fn some_changes(&self, player: Uuid, part: InboxPart) -> Result<Vec<(InboxEntry, ChangeStatus)>> {
        let rows = self.answered(self.0.backend.inbox_part(player, part)).await?;
        rows.iter().map(|row| InboxEntry::from_row(player, row)).collect()
    }

    /// A new id for a change that nobody will send again or take back, such as a line of chat. A day after the id was
    /// made, [upkeep](Self::start_upkeep) drops the change if it is done. Every other id is kept for good.
    pub fn temporary_id(&self) -> String {
        format!("{}-{:016x}", temporary_ids_before(self.now()).end, self.0.tokens.next())
    }

    /// How far a change has come, or `None` if it was never submitted.
    pub async fn change_status(&self, player: Uuid, id: &str) -> Result<Option<ChangeStatus>> {
        Ok(self.changes(player, Some(id)).await?.pop().map(|(_, status)| status))
    }

    /// The player's changes that are not done, oldest first.
    pub async fn inbox(&self, player: Uuid) -> Result<Vec<(InboxEntry, ChangeStatus)>> {
        self.read_whole(player).await?.inbox.iter().map(|row| InboxEntry::from_row(player, row)).collect()
    }

    /// Applies the inbox of a player who is offline, in order and in one commit. It takes no lease.
    ///
    /// `apply` gets the document (`None` if the player is not stored), its revision, and one change. It is called again
    /// if somebody else writes first, so it should only compute. A change whose result is too large to store is left
    /// waiting, with the error's text as its note.
    pub async fn drain(
        &self,
        player: Uuid,
        mut apply: impl FnMut(Option<&Document>, Revision, &InboxEntry) -> Answer,
    ) -> Result<()> {
        loop {
            let opened = self.open_unowned(player).await?;
            let mut document = opened.state?.map(|loaded| loaded.document);
            let mut draft = self.draft(opened.held);
            for row in &opened.inbox {
                let (change, _) = InboxEntry::from_row(player, row)?;
                let save = apply(document.as_ref(), draft.head.current, &change).into_save(&change);
                match (save.write(&mut draft, save.label(self.now(), ""), false), save.content) {
                    (Err(error), _) => draft.mark(&change, &ChangeStatus::Waiting { note: error.to_string().into() }),
                    (Ok(()), Content::Document(changed)) => document = Some(changed),
                    (Ok(()), Content::Removal) => document = None,
                    (Ok(()), Content::Nothing) => {}
                }
            }
            draft.inbox.retain(|row| !opened.inbox.contains(row));
            if draft.inbox.is_empty() || self.commit([draft]).await? {
                return Ok(());
            }
        }
    }
}

/// Temporary ids begin with their time, so those up to a moment are one range of ids.
pub(super) fn temporary_ids_before(time: Timestamp) -> Range<String> {
    let start_at = |second: i64| format!("{TEMPORARY_ID}{:012}", second.max(0));
    start_at(0)..start_at(time.as_second())
}

fn check_room(pending: usize) -> Result<()> {
    within_limit(pending + 1, MAX_QUEUED_CHANGES, "the number of changes waiting for this player")
}
