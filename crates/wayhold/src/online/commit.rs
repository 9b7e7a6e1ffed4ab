//! What the machine asks storage to write, and what it remembers of that.

use wayhold_document::{Bytes, Document};
use wayhold_storage::{Answer, InboxEntry, Revision, Save};

use crate::change::Outcome;

/// Numbers one player's commits, in the order in which they were asked for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CommitId(u64);

/// One write, which is stored whole or not at all. It converts into a [`Save`].
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Commit {
    /// What the player becomes.
    pub content: Content,
    /// What it records in the inbox.
    pub marks: Vec<Mark>,
    /// For the history. The default is the first mark's reason, else `save`.
    pub reason: Option<String>,
    /// The host's number for a save that it pushed. Storage uses it to recognise a repeat, even after a restart.
    pub sequence: Option<u64>,
    /// The revision that a pushed save must follow.
    pub based_on: Option<Revision>,
    /// Whether it also gives the player up, so that any server can take them.
    pub releases: bool,
    /// For a release of a player who is on their way to another server.
    pub ticket: Option<Ticket>,
}

/// What lets a player who has left a pushing host arrive at a place on another server.
#[derive(Debug, Clone, PartialEq)]
pub struct Ticket {
    /// That server's name.
    pub server: String,
    /// What it is to do with them.
    pub destination: Bytes,
    /// What their client shows there.
    pub secret: Bytes,
}

/// What a [`Commit`] makes of the player.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Content {
    /// They stay as they were last saved.
    #[default]
    Unchanged,
    /// This is their state.
    Document(Document),
    /// They are removed.
    Removal,
}

/// What became of one change, to be recorded in the inbox.
#[derive(Debug, Clone, PartialEq)]
pub struct Mark {
    /// The change.
    pub entry: InboxEntry,
    /// An encoded [`Outcome`](crate::change::Outcome).
    pub outcome: Bytes,
    /// If not, the change stays in the inbox, and the outcome says why. With a state, that has part of the change, and the
    /// entry's body is the rest.
    pub is_done: bool,
}

impl Mark {
    pub(super) fn done(entry: InboxEntry, outcome: Bytes) -> Self {
        Self { entry, outcome, is_done: true }
    }
}

impl Commit {
    pub(super) fn of_state(state: Option<Document>) -> Self {
        Self { content: state.map_or(Content::Unchanged, Content::Document), ..Self::default() }
    }

    /// Stores the result of a change together with its mark.
    pub(super) fn of_answer(entry: InboxEntry, answer: Answer) -> Self {
        let (content, mark) = match answer {
            Answer::Changed { document, outcome } => (Content::Document(document), Mark::done(entry, outcome)),
            Answer::Partly { document, note, rest } => {
                let mark = Mark { entry: InboxEntry { body: rest, ..entry }, outcome: note, is_done: false };
                (Content::Document(document), mark)
            }
            Answer::Removed { outcome } => (Content::Removal, Mark::done(entry, outcome)),
            Answer::Unchanged { outcome } => (Content::Unchanged, Mark::done(entry, outcome)),
            Answer::Waiting { note } => (Content::Unchanged, Mark { entry, outcome: note, is_done: false }),
        };
        Self { releases: content == Content::Removal, content, marks: vec![mark], ..Self::default() }
    }

    /// One side of a trade, with the `marks` of [`Action::BeginTrade`](super::Action::BeginTrade).
    pub fn of_trade(document: Document, marks: Vec<Mark>) -> Self {
        Self { marks, reason: Some("trade".to_owned()), ..Self::of_state(Some(document)) }
    }
}

impl From<Commit> for Save {
    fn from(commit: Commit) -> Self {
        let has_state = matches!(commit.content, Content::Document(_));
        let mut save = match commit.content {
            Content::Unchanged => Save::nothing(),
            Content::Document(document) => Save::new(document),
            Content::Removal => Save::removal(),
        };
        if let Some(reason) = commit.reason {
            save = save.reason(reason);
        }
        if let Some(sequence) = commit.sequence {
            save = save.sequence(sequence);
        }
        if let Some(revision) = commit.based_on {
            save = save.based_on(revision);
        }
        for Mark { entry, outcome, is_done } in commit.marks {
            save = match (is_done, has_state) {
                (true, _) if is_success(&outcome) => save.fulfils(&entry, outcome),
                (true, _) => save.settles(&entry, outcome),
                (false, true) => save.advances(&entry, outcome),
                (false, false) => save.postpones(&entry, outcome),
            };
        }
        save
    }
}

fn is_success(outcome: &[u8]) -> bool {
    Outcome::decode(outcome).is_ok_and(|outcome| !outcome.status.is_failure())
}

/// What storage has of one player, and what is on its way there.
pub(super) struct Stored {
    /// The newest state that was sent to storage. `None` for a player who has none.
    pub document: Option<Document>,
    /// The newest revision that storage has confirmed.
    pub revision: Revision,
    /// Whether the last commit of a state that has ended was refused.
    pub is_refused: bool,
    newest: CommitId,
    /// The commit that has `document`.
    of_document: CommitId,
    /// Commits end in order, so all up to this one have ended.
    ended: CommitId,
}

impl Stored {
    pub fn new(document: Option<Document>, revision: Revision) -> Self {
        let none = CommitId(0);
        Self { document, revision, is_refused: false, newest: none, of_document: none, ended: none }
    }

    /// `document` is `None` for a commit that leaves the player as they are.
    pub fn begin_commit(&mut self, document: Option<Document>) -> CommitId {
        self.newest.0 += 1;
        if document.is_some() {
            self.document = document;
            self.of_document = self.newest;
        }
        self.newest
    }

    /// `revision` is `None` for a commit that failed.
    pub fn end_commit(&mut self, id: CommitId, revision: Option<Revision>) {
        if self.ended < self.of_document {
            self.is_refused = revision.is_none();
        }
        self.ended = self.ended.max(id);
        self.revision = self.revision.max(revision.unwrap_or_default());
    }

    /// `document`, unless storage has confirmed it.
    pub fn unconfirmed(&self) -> Option<Document> {
        if self.is_refused || self.ended < self.of_document { self.document.clone() } else { None }
    }

    pub fn end_every_commit(&mut self, revision: Revision) {
        self.end_commit(self.newest, Some(revision));
    }

    pub fn is_newest(&self, id: CommitId) -> bool {
        id == self.newest
    }

    pub fn has_commit_in_flight(&self) -> bool {
        self.ended < self.newest
    }
}
