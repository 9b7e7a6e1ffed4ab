//! Writes to players whom no server has. Each is one compare-and-swap, so killing the writer is safe.

use uuid::Uuid;
use wayhold_document::Document;

use super::Storage;
use super::history::REKEY_FROM;
use crate::format::{Label, Text};
use crate::{ChangeStatus, Origin, Result, Revision, Save, StorageError};

/// Starts the reason of the removal that a rekey leaves under the old UUID. The new UUID follows.
const REKEYED_TO: &str = "rekey to ";

impl Storage {
    /// Stores a player who is offline, and gives their current revision. Resolves once that would survive a power cut.
    ///
    /// Refused with [`StorageError::Owned`] while a server has them, since it would overwrite the save; use
    /// [`deliver`](Self::deliver) for that.
    pub async fn save(&self, player: Uuid, save: impl Into<Save>) -> Result<Revision> {
        let save = save.into();
        loop {
            let opened = self.open_unowned(player).await?;
            let absent = matches!(opened.state, Ok(None));
            let mut draft = self.draft(opened.held);
            if absent && matches!(save.content, crate::save::Content::Removal) && save.marks.is_empty() {
                return Ok(draft.head.current);
            }
            save.write(&mut draft, save.label(self.now(), ""), false)?;
            let revision = draft.head.current;
            if self.commit([draft]).await? {
                return Ok(revision);
            }
        }
    }

    /// Removes a player who is offline, and keeps their history. Removing one who is not stored does nothing.
    pub async fn remove(&self, player: Uuid) -> Result<()> {
        self.save(player, Save::removal()).await.map(drop)
    }

    /// Removes a player who is offline, **with their history**, inbox, ticket and damaged copies. This cannot be undone.
    ///
    /// Only the UUID and the time remain, so that [`import`](Self::import) does not bring them back.
    pub async fn erase(&self, player: Uuid) -> Result<()> {
        loop {
            let mut draft = self.draft(self.open_unowned(player).await?.held);
            draft.head.erased = Some(self.now().max(draft.head.time));
            draft.purge();
            if self.commit([draft]).await? {
                return Ok(());
            }
        }
    }

    /// Moves a player, with their history and inbox, to another UUID, in one commit. Both must be offline.
    ///
    /// `rewrite` gives the document its new identity. Whatever was stored under `to` stays in history there, pinned.
    pub async fn rekey(
        &self,
        from: Uuid,
        to: Uuid,
        author: &str,
        rewrite: impl Fn(Document) -> Document,
    ) -> Result<Revision> {
        if from == to {
            return Err(StorageError::Invalid(format!("player {from} already has that UUID; nothing was changed")));
        }
        let reason = format!("{REKEY_FROM}{from}");
        loop {
            let old = self.open_unowned(from).await?;
            let new = self.open_unowned(to).await?;
            let loaded = old.state?.ok_or(StorageError::NotFound { player: from })?;
            let mut old = self.draft(old.held);
            let mut new = self.draft(new.held);
            if new.head.checksum.is_some() {
                new.pins.push((new.head.current, true));
            }
            let offset = new.head.last.0;
            let numbers: Vec<_> = self.timeline(from, Revision::NONE).await?.iter().map(|info| info.revision).collect();
            for (mut info, body) in self.bodies(from, &numbers).await? {
                (info.revision, info.base) = (Revision(info.revision.0 + offset), Revision(info.base.0 + offset));
                new.add_stored(&info, body);
            }
            for (change, mut status) in self.changes(from, None).await? {
                if let ChangeStatus::Done { revision: Some(revision), .. } = &mut status {
                    revision.0 += offset;
                }
                new.inbox.push(change.to_row(&status));
            }
            let label = Label { time: self.now().max(loaded.time), reason: &reason, author, origin: Origin::Change };
            new.head.era = new.head.era.max(old.head.era);
            new.head.summary = old.head.summary.clone();
            let revision = new.advance(Some(Text::of(to, &rewrite(loaded.document))?), label);
            old.purge();
            old.advance(None, Label { reason: &format!("{REKEYED_TO}{to}"), ..label });
            if self.commit([new, old]).await? {
                return Ok(revision);
            }
        }
    }

    /// Where a [`rekey`](Self::rekey) has moved this player, unless somebody has been stored under their UUID since.
    pub async fn rekeyed_to(&self, player: Uuid) -> Result<Option<Uuid>> {
        let head = self.head_state(player).await?;
        if head.checksum.is_some() {
            return Ok(None);
        }
        let newest = self.timeline(player, head.current).await?;
        let removal = newest.iter().find(|info| info.revision == head.current);
        Ok(removal.and_then(|removal| removal.reason.strip_prefix(REKEYED_TO)?.parse().ok()))
    }
}
