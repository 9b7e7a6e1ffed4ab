//! Recording what other programs write, for a process that runs beside a stock server.

use jiff::Timestamp;
use uuid::Uuid;

use super::Storage;
use crate::format::BACK_AFTER_ERASURE;
use crate::{Notice, Origin, Result, Revision, StorageError};

/// The state before a file is among this many revisions before it. Those between are imports and refused saves.
const LOOK_BACK: u64 = 8;

/// A file that [`Storage::take_in`] has put into history.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TakenIn {
    /// The revision that it became.
    pub revision: Revision,
    /// Whether both of the player's files were gone.
    pub removed: bool,
    /// What is odd about it.
    pub notices: Vec<Notice>,
    /// Whether the state that it replaced was a deliberate change, which it may have overwritten.
    pub follows_a_change: bool,
}

impl Storage {
    /// When the player was erased, if their present state is a file that has come back since, as with a backup.
    pub async fn back_after_erasure(&self, player: Uuid) -> Result<Option<Timestamp>> {
        let head = self.head_state(player).await?;
        if head.erased.is_none() {
            return Ok(None);
        }
        let recent = self.history_since(player, head.current).await?;
        let is_back = recent.iter().any(|info| info.revision == head.current && info.reason == BACK_AFTER_ERASURE);
        Ok(if is_back { head.erased } else { None })
    }

    /// If another program has changed the player's file, makes that a revision. This never writes the file.
    ///
    /// A file that is half-written is not recorded; call again when it changes.
    pub async fn take_in(&self, player: Uuid) -> Result<Option<TakenIn>> {
        loop {
            let opened = self.open_without_base(player).await;
            // A file that cannot be read is a save that is not recorded.
            if opened.as_ref().is_err_and(StorageError::is_transient) {
                self.0.health.note(&opened);
            }
            let opened = opened?;
            let state = opened.state?;
            if !opened.unrecorded {
                return Ok(None);
            }
            let revision = opened.held.head.current;
            if self.commit([self.draft(opened.held)]).await? {
                let replaced = self.history_since(player, Revision(revision.0.saturating_sub(LOOK_BACK))).await?;
                let replaced = replaced.iter().rfind(|info| info.origin != Origin::Refused && info.revision < revision);
                let follows_a_change = replaced.is_some_and(|info| info.origin == Origin::Change);
                let removed = state.is_none();
                let notices = state.map(|loaded| loaded.notices).unwrap_or_default();
                return Ok(Some(TakenIn { revision, removed, notices, follows_a_change }));
            }
        }
    }
}
