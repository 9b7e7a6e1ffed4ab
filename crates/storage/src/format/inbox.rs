//! A change in a player's inbox.

use bytes::Bytes;
use uuid::Uuid;

use super::wire::{Reader, Writer};
use crate::backend::{InboxRow, InboxState};
use crate::{Result, Revision};

/// A change that is done keeps its body, so that it can be sent again if it failed or is overwritten. One that has changed
/// the player keeps no more than this, which leaves out a whole state.
const MAX_KEPT_BODY_BYTES: usize = 16 << 10;

/// How a [temporary id](crate::Storage::temporary_id) starts.
pub(crate) const TEMPORARY_ID: &str = "wayhold-temporary-";

/// Something to be done to a player exactly once, by whoever has them. Storage does not look inside `body`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InboxEntry {
    /// Made by the caller. Submitting the same id for the same player again does nothing.
    pub id: String,
    /// What to do.
    pub body: Bytes,
    /// Who asked, for the history.
    pub author: String,
    /// What it is, in a few words, for the history.
    pub reason: String,
}

/// How far an [`InboxEntry`] has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangeStatus {
    /// Whoever has the player has not dealt with it yet.
    Queued,
    /// It could not be applied yet, and stays in the inbox.
    Waiting {
        /// Why, in the words of whoever tried.
        note: Bytes,
    },
    /// It was applied or refused, for good.
    Done {
        /// The result, in the words of whoever applied it.
        outcome: Bytes,
        /// The revision that it made, if it changed the player.
        revision: Option<Revision>,
    },
}

impl InboxEntry {
    /// An entry with an empty author and reason.
    pub fn new(id: impl Into<String>, body: impl Into<Bytes>) -> Self {
        Self { id: id.into(), body: body.into(), author: String::new(), reason: String::new() }
    }

    /// Says who asked.
    pub fn by(self, author: impl Into<String>) -> Self {
        Self { author: author.into(), ..self }
    }

    /// Says what it is.
    pub fn reason(self, reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), ..self }
    }

    pub(crate) fn from_row(player: Uuid, row: &InboxRow) -> Result<(Self, ChangeStatus)> {
        Reader::versioned(player, "a queued change", &row.data, |data| {
            let body = row.data.slice_ref(data.bytes()?);
            let change = Self { id: row.id.clone(), body, author: data.text()?, reason: data.text()? };
            let answer = row.data.slice_ref(data.bytes()?);
            let revision = data.optional(Reader::number)?.map(Revision);
            let status = match row.state {
                InboxState::Queued => ChangeStatus::Queued,
                InboxState::Waiting => ChangeStatus::Waiting { note: answer },
                InboxState::Done => ChangeStatus::Done { outcome: answer, revision },
            };
            Some((change, status))
        })
    }

    /// Unless its id is temporary, a row that is done stays for good, so that the id is never applied again.
    pub(crate) fn to_row(&self, status: &ChangeStatus) -> InboxRow {
        self.to_row_of(status, false)
    }

    /// With `succeeded`, the row ends in a mark that takes it out of every search for failures. A reader that does not
    /// know the mark passes over it. A row with a temporary id has none, so that upkeep finds it.
    pub(crate) fn to_row_of(&self, status: &ChangeStatus, succeeded: bool) -> InboxRow {
        let (state, body, answer, revision): (_, &[u8], &[u8], _) = match status {
            ChangeStatus::Queued => (InboxState::Queued, &self.body, &[], None),
            ChangeStatus::Waiting { note } => (InboxState::Waiting, &self.body, note, None),
            ChangeStatus::Done { outcome, revision: Some(revision) } if self.body.len() > MAX_KEPT_BODY_BYTES => {
                (InboxState::Done, &[], outcome, Some(*revision))
            }
            ChangeStatus::Done { outcome, revision } => (InboxState::Done, &self.body, outcome, *revision),
        };
        let mut data = Writer::versioned();
        data.bytes(body)
            .bytes(&self.author)
            .bytes(&self.reason)
            .bytes(answer)
            .optional(revision.map(|revision| revision.0), Writer::number);
        if succeeded && !self.id.starts_with(TEMPORARY_ID) {
            data.number(1);
        }
        InboxRow { id: self.id.clone(), state, data: data.finish() }
    }
}

impl InboxRow {
    /// The [`code`](Self::code) of a change that is done, and is known to have succeeded.
    pub const SUCCEEDED: u8 = 3;

    /// `state as u8`, or [`SUCCEEDED`](Self::SUCCEEDED). A backend that stores this can find
    /// `InboxPart::Unsuccessful` by an index.
    pub fn code(&self) -> u8 {
        if self.state == InboxState::Done && is_success(&self.data) { Self::SUCCEEDED } else { self.state as u8 }
    }
}

/// Whether a row's data ends in the mark of [`InboxEntry::to_row_of`].
fn is_success(data: &[u8]) -> bool {
    let mark = Reader::versioned(Uuid::nil(), "a change", data, |data| {
        // The body, the author, the reason and the answer.
        for _ in 0..4 {
            data.bytes()?;
        }
        data.optional(Reader::number)?;
        data.number()
    });
    matches!(mark, Ok(1))
}
