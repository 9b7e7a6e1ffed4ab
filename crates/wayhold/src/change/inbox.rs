//! A change request's way through a player's inbox: in as an entry, and out as an outcome.

use std::time::Duration;

use uuid::Uuid;
use wayhold_document::Document;
use wayhold_storage::{Answer, Change as InboxEntry, ChangeStatus, Revision, Storage, StorageError};
use wayhold_world::Atlas;

use super::{ChangeRequest, DecodeError, Effect, Outcome, Status, Subject};

impl ChangeRequest {
    /// The inbox entry by which `author` asks for this. A player gets the entry with one `id` once.
    pub fn inbox_entry(&self, id: &str, author: &str) -> InboxEntry {
        InboxEntry::new(id, self.encode()).by(author).reason(self.change.to_string())
    }
}

/// Puts an [entry](ChangeRequest::inbox_entry) into `player`'s inbox, and tells how far it came.
///
/// If they are offline, it is applied here, among the worlds of `atlas`. Their server has `timeout` to answer.
pub async fn deliver(
    storage: &Storage,
    player: Uuid,
    entry: &InboxEntry,
    timeout: Duration,
    atlas: &dyn Atlas,
) -> Result<ChangeStatus, StorageError> {
    let status = storage.deliver(player, entry, timeout, offline(player, atlas)).await?;
    // The change may have made room for a gift that waits in front of it.
    if matches!(status, ChangeStatus::Done { .. })
        && let Err(error) = drain(storage, player, atlas).await
    {
        tracing::warn!("the change is done, and the others for player {player} still wait: {error}");
    }
    Ok(status)
}

/// Applies the inbox of a player who is offline, among the worlds of `atlas`. If a server has the player, this does
/// nothing: that server applies it.
pub async fn drain(storage: &Storage, player: Uuid, atlas: &dyn Atlas) -> Result<(), StorageError> {
    if storage.inbox(player).await?.is_empty() {
        return Ok(());
    }
    match storage.drain(player, offline(player, atlas)).await {
        Err(StorageError::Owned { .. }) => Ok(()),
        result => result,
    }
}

/// [`answer`], in the form that storage asks for.
fn offline(uuid: Uuid, atlas: &dyn Atlas) -> impl Fn(Option<&Document>, Revision, &InboxEntry) -> Answer {
    move |document, revision, entry| answer(Subject { uuid, document, revision }, entry, atlas)
}

/// What to tell storage about one entry of `player`'s inbox.
pub fn answer(player: Subject<'_>, entry: &InboxEntry, atlas: &dyn Atlas) -> Answer {
    let (effect, outcome) = match ChangeRequest::decode(&entry.body) {
        Ok(request) => request.apply(player, atlas),
        Err(newer @ DecodeError::Newer(_)) => (Effect::Wait, newer.outcome()),
        Err(unreadable) => (Effect::Nothing, unreadable.outcome()),
    };
    let outcome = outcome.encode();
    match effect {
        Effect::Save(document) => Answer::Changed { document, outcome },
        Effect::Remove => Answer::Removed { outcome },
        Effect::Nothing => Answer::Unchanged { outcome },
        Effect::Wait => Answer::Waiting { note: outcome },
    }
}

impl From<&ChangeStatus> for Outcome {
    fn from(status: &ChangeStatus) -> Self {
        // Storage's own notes, and those of a server that embeds only sessions, are plain text.
        let read =
            |bytes, status| Self::decode(bytes).unwrap_or_else(|_| Self::new(status, String::from_utf8_lossy(bytes)));
        match status {
            ChangeStatus::Queued => Self::new(Status::Queued, "the server that has the player has not answered yet"),
            ChangeStatus::Waiting { note } => read(note, Status::Waiting),
            ChangeStatus::Done { outcome, revision } => {
                read(outcome, if revision.is_some() { Status::Changed } else { Status::Unchanged })
            }
        }
    }
}
