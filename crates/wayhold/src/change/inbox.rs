//! A change request's way through a player's inbox: in as an entry, and out as an outcome.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use uuid::Uuid;
use wayhold_document::{Bytes, Document};
use wayhold_storage::{Answer, ChangeStatus, InboxEntry, InboxView, Revision, Storage, StorageError};
use wayhold_world::{Atlas, TICK};

use super::outcome::CANCELLED_BY;
use super::{Change, ChangeRequest, DecodeError, Effect, Outcome, Status, Subject};

impl ChangeRequest {
    /// The inbox entry by which `author` asks for this. A player gets the entry with one `id` once.
    pub fn inbox_entry(&self, id: &str, author: &str) -> InboxEntry {
        InboxEntry::new(id, self.encode()).by(author).reason(self.change.to_string())
    }
}

/// Why a change that is `based_on` a revision cannot be accepted for a player whose inbox is as in `view`.
pub fn conflict(based_on: Option<Revision>, view: &InboxView) -> Option<Outcome> {
    let based_on = based_on?;
    let problem = if based_on != view.revision {
        format!("the player is at {}", view.revision)
    } else {
        let (other, _) = view.pending.iter().find(|(_, status)| *status == ChangeStatus::Queued)?;
        format!("another change is about to be applied: {}", other.reason)
    };
    Some(Outcome::new(Status::Conflict, format!("it is based on revision {based_on}, and {problem}")))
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
    if let Ok(request) = ChangeRequest::decode(&entry.body)
        && request.based_on.is_some()
    {
        let mut found = None;
        let is_acceptable = |view: &InboxView| {
            found = conflict(request.based_on, view);
            found.is_none()
        };
        storage.submit_if(player, entry, is_acceptable).await?;
        if let Some(conflict) = found {
            return Ok(ChangeStatus::Done { outcome: conflict.encode(), revision: None });
        }
    }
    see_through(storage, player, entry, timeout, atlas).await
}

/// As [`deliver`], for an entry that is accepted already, or needs no accepting.
pub async fn see_through(
    storage: &Storage,
    player: Uuid,
    entry: &InboxEntry,
    timeout: Duration,
    atlas: &dyn Atlas,
) -> Result<ChangeStatus, StorageError> {
    let started = Instant::now();
    let mut status = storage.deliver(player, entry, timeout, offline(player, atlas)).await?;
    // Whoever loads terrain does so between ticks, and tells nobody when it is there.
    while Outcome::from(&status).waits_for_terrain() && started.elapsed() < timeout {
        sleep(TICK).await;
        status = storage.deliver(player, entry, timeout, offline(player, atlas)).await?;
    }
    // A failure is listed in the inbox for as long as its entry has a body. The caller is about to hear of this one.
    if matches!(status, ChangeStatus::Done { .. }) && Outcome::from(&status).status.is_failure() {
        let heard_of = InboxEntry { body: Bytes::new(), ..entry.clone() };
        if let Err(error) = storage.amend(player, &heard_of, &status, |_| true).await {
            tracing::warn!("a failed change stays listed in the inbox of player {player}: {error}");
        }
    }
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
        Effect::SavePart { document, rest } => {
            Answer::Partly { document, note: outcome, rest: ChangeRequest::from(*rest).encode() }
        }
        Effect::Remove => Answer::Removed { outcome },
        Effect::Nothing => Answer::Unchanged { outcome },
        Effect::Wait => Answer::Waiting { note: outcome },
    }
}

/// What to tell storage about an entry that `author` takes out of the inbox. The part that has arrived can be undone.
pub fn cancellation(entry: &InboxEntry, author: &str) -> Answer {
    let mut outcome = Outcome::refused(format_args!("{CANCELLED_BY}{author}"));
    if let Ok(ChangeRequest { change: Change::Patch { inverse, .. }, .. }) = ChangeRequest::decode(&entry.body) {
        outcome.inverse = Some(inverse);
    }
    Answer::Unchanged { outcome: outcome.encode() }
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
