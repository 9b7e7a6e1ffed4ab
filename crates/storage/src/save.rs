//! One state of a player on its way into storage.

use bytes::Bytes;
use jiff::Timestamp;
use wayhold_document::Document;

use crate::format::{Draft, Label, Text};
use crate::{ChangeStatus, InboxEntry, Origin, Result, Revision, StorageError};

/// What to store, and what history should say about it. A bare [`Document`] converts into one.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Save {
    pub(crate) content: Content,
    pub(crate) marks: Vec<(InboxEntry, Mark)>,
    pub(crate) sequence: Option<u64>,
    reason: Option<String>,
    author: Option<String>,
    deliberate: bool,
    based_on: Option<Revision>,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Content {
    #[default]
    Nothing,
    Document(Document),
    Removal,
}

#[derive(Clone, Debug)]
pub(crate) enum Mark {
    Done(Bytes),
    Succeeded(Bytes),
    Waiting(Bytes),
}

impl Save {
    /// Stores `document`. If it is what storage already has, no revision is added.
    pub fn new(document: Document) -> Self {
        Self { content: Content::Document(document), ..Self::default() }
    }

    /// Removes the player. Their history stays, so this can be undone.
    pub fn removal() -> Self {
        Self { content: Content::Removal, deliberate: true, ..Self::default() }
    }

    /// Leaves the player as they were last saved.
    pub fn nothing() -> Self {
        Self::default()
    }

    /// Says why, for the history.
    pub fn reason(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    /// Says who, for the history. In a session the default is the server's name.
    pub fn by(self, author: impl Into<String>) -> Self {
        Self { author: Some(author.into()), ..self }
    }

    /// Marks an operator's change: it always makes a revision, and retention keeps it and the state before it.
    pub fn deliberate(self) -> Self {
        Self { deliberate: true, ..self }
    }

    /// Makes the save fail with [`StorageError::StaleRevision`] unless `revision` is still the current one.
    pub fn based_on(self, revision: Revision) -> Self {
        Self { based_on: Some(revision), ..self }
    }

    /// Marks `change` as done, with `outcome`, in the commit that stores this state. The save becomes
    /// [`deliberate`](Self::deliberate), and takes the change's author and reason unless it has its own.
    pub fn settles(self, change: &InboxEntry, outcome: impl Into<Bytes>) -> Self {
        self.applies(change, Mark::Done(outcome.into()))
    }

    /// As [`settles`](Self::settles), for a change that has done what it was sent for.
    /// [`Storage::unsuccessful_changes`](crate::Storage::unsuccessful_changes) then leaves it out.
    pub fn fulfils(self, change: &InboxEntry, outcome: impl Into<Bytes>) -> Self {
        self.applies(change, Mark::Succeeded(outcome.into()))
    }

    /// As [`settles`](Self::settles), for a state that has only part of a change. The change stays in the inbox with
    /// `note`, and with the body of `rest`, which is what remains to be done.
    pub fn advances(self, rest: &InboxEntry, note: impl Into<Bytes>) -> Self {
        self.applies(rest, Mark::Waiting(note.into()))
    }

    fn applies(mut self, change: &InboxEntry, mark: Mark) -> Self {
        self.reason.get_or_insert_with(|| change.reason.clone());
        self.author.get_or_insert_with(|| change.author.clone());
        self.marks.push((change.clone(), mark));
        self.deliberate()
    }

    /// Numbers a session's saves, from 1, for a caller whose requests can be repeated or overtake each other. A save
    /// that is not numbered above the last one stored is confirmed without being written.
    pub fn sequence(self, sequence: u64) -> Self {
        Self { sequence: Some(sequence), ..self }
    }

    /// Records in the same commit that `change` cannot be applied yet, and why. It stays in the inbox.
    pub fn postpones(mut self, change: &InboxEntry, note: impl Into<Bytes>) -> Self {
        self.marks.push((change.clone(), Mark::Waiting(note.into())));
        self
    }

    pub(crate) fn has_state(&self) -> bool {
        !matches!(self.content, Content::Nothing)
    }

    /// Whether a newer state may simply take this one's place.
    pub(crate) fn is_routine(&self) -> bool {
        self.has_state() && !self.deliberate && self.marks.is_empty() && self.based_on.is_none()
    }

    /// Becomes `newer`, without forgetting which changes this state contains.
    pub(crate) fn absorb(&mut self, mut newer: Self) {
        let older_marks = self.marks.drain(..).filter(|(old, _)| newer.marks.iter().all(|(new, _)| new.id != old.id));
        let marks = older_marks.chain(newer.marks.iter().cloned()).collect();
        if newer.has_state() {
            newer.deliberate |= self.deliberate;
            newer.sequence = newer.sequence.or(self.sequence);
            *self = newer;
        }
        self.marks = marks;
    }

    pub(crate) fn label<'a>(&'a self, time: Timestamp, default_author: &'a str) -> Label<'a> {
        let default_reason = if matches!(self.content, Content::Removal) { "remove" } else { "save" };
        Label {
            time,
            reason: self.reason.as_deref().unwrap_or(default_reason),
            author: self.author.as_deref().unwrap_or(default_author),
            origin: if self.deliberate { Origin::Change } else { Origin::Save },
        }
    }

    /// Adds this save to `draft`, or fails without touching it. With `force`, even an unchanged state is a revision.
    pub(crate) fn write(&self, draft: &mut Draft, label: Label<'_>, force: bool) -> Result<()> {
        let player = draft.head.player;
        let found = draft.head.current;
        if let Some(expected) = self.based_on.filter(|expected| *expected != found) {
            return Err(StorageError::StaleRevision { player, expected, found });
        }
        let revision = match &self.content {
            Content::Nothing => None,
            Content::Removal => Some(draft.advance(None, label)),
            Content::Document(document) => {
                let text = Text::of(player, document)?;
                (force || self.deliberate || !draft.holds(&text)).then(|| draft.advance(Some(text), label))
            }
        };
        for (change, mark) in &self.marks {
            let status = match mark.clone() {
                Mark::Done(outcome) | Mark::Succeeded(outcome) => ChangeStatus::Done { outcome, revision },
                Mark::Waiting(note) => ChangeStatus::Waiting { note },
            };
            draft.put_in_inbox(change.to_row_of(&status, matches!(mark, Mark::Succeeded(_))));
        }
        Ok(())
    }
}

impl From<Document> for Save {
    fn from(document: Document) -> Self {
        Self::new(document)
    }
}

impl From<Option<Document>> for Save {
    fn from(document: Option<Document>) -> Self {
        document.map_or_else(Self::nothing, Self::new)
    }
}
