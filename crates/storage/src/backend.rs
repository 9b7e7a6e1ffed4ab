//! What a database must do to hold Wayhold's players.
//!
//! A backend stores rows and compares one number. Leases, history, retention, retries and batching are decided above
//! it, and the `data`, `info` and `body` fields are opaque to it. Every `u64` here is below 2^63.
//!
//! Its errors are [`unavailable`](crate::StorageError::unavailable) if they may pass or leave a write's outcome
//! unknown, and [`rejected`](crate::StorageError::rejected) otherwise. It need not retry. Any call may be dropped
//! half-way, when it times out. Every read must see every commit that was confirmed before it began.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;
use uuid::Uuid;
use wayhold_document::Document;

use crate::error::within_limit;
use crate::{Notice, Result, Revision, RunId, StorageError};

/// The most players in one [`Backend::read`], and the most writes that are gathered into one [`Backend::commit`].
/// A joint save is never split, and neither is a read of the players who are online when a migration begins.
pub const MAX_BATCH: usize = 512;

/// Writes are gathered into one commit up to this many bytes. One write, or one joint save, may be larger.
pub const MAX_BATCH_BYTES: usize = 2 << 20;

/// The longest change id, record key, server name or name key, in bytes of UTF-8. None holds a NUL.
/// Compare them byte for byte.
pub const MAX_KEY_BYTES: usize = 190;

pub(crate) fn check_key(key: &str, what: &'static str) -> Result<()> {
    if key.is_empty() || key.contains('\0') {
        return Err(StorageError::Invalid(format!("{what} must not be empty or hold a NUL character")));
    }
    within_limit(key.len(), MAX_KEY_BYTES, what)
}

/// Rows in a database. Implement it, pass it to [`Storage::new`](crate::Storage::new), and check it with
/// [`conformance`](crate::conformance).
#[async_trait]
pub trait Backend: Send + Sync + 'static {
    /// One entry for each of `players`, in the same order, all from one snapshot. A player may be named twice.
    async fn read(&self, players: &[Uuid], depth: Depth) -> Result<Snapshot>;

    /// Applies every write, durably, if each head has the stamp that its write expects, and answers true. Otherwise
    /// it applies none and answers false, which is also the answer to losing a race, a deadlock or a certification.
    ///
    /// The writes are sorted by player, and name each player once.
    async fn commit(&self, writes: &[Arc<Write>]) -> Result<bool>;

    /// Up to `limit` players who have a head that matches, above `after`, in the order of their UUIDs' bytes.
    async fn players(&self, filter: Filter<'_>, after: Option<Uuid>, limit: u32) -> Result<Vec<Uuid>>;

    /// The player's revisions numbered `from` or higher, in any order, with empty bodies.
    async fn history(&self, player: Uuid, from: Revision) -> Result<Vec<RevisionRow>>;

    /// Those of the named revisions that exist, in any order, with their bodies.
    async fn revisions(&self, player: Uuid, numbers: &[Revision]) -> Result<Vec<RevisionRow>>;

    /// Adds a row to the player's inbox, durably, unless it has one with that id.
    async fn enqueue(&self, player: Uuid, row: &InboxRow) -> Result<()>;

    /// The player's inbox row with that id, or else all of them, in any state, in the order they were added.
    async fn inbox(&self, player: Uuid, id: Option<&str>) -> Result<Vec<InboxRow>>;

    /// The player and id of each [`InboxState::Queued`] row whose player's head is owned by `run`.
    /// Every run asks several times a second, so this must cost little when there are none.
    async fn queued(&self, run: RunId) -> Result<Vec<(Uuid, String)>>;

    /// Adds a run, with a heartbeat of now. Its `silent_for` is ignored.
    async fn begin_run(&self, run: &RunRow) -> Result<()>;

    /// Sets the run's heartbeat to now, and its info. Answers false if it has no row: it is dead, for good.
    async fn renew_run(&self, run: RunId, info: &Bytes) -> Result<bool>;

    /// Deletes the run's row. With `only_if_expired`, only if its heartbeat is then older than its lease.
    async fn end_run(&self, run: RunId, only_if_expired: bool) -> Result<()>;

    /// Every run that has a row.
    async fn runs(&self) -> Result<Vec<RunRow>>;

    /// The shared record with that key, or else all of them.
    async fn records(&self, key: Option<&str>) -> Result<Vec<RecordRow>>;

    /// Stores `record`, durably, if the one under its key has the `expected` stamp, or there is none and none is
    /// expected. Answers whether it did.
    async fn swap_record(&self, record: &RecordRow, expected: Option<u64>) -> Result<bool>;

    /// Some of the player's inbox rows, in the order they were added. The default reads all of them, and so costs more
    /// with every change that the player has had.
    async fn inbox_part(&self, player: Uuid, part: InboxPart) -> Result<Vec<InboxRow>> {
        let mut rows = self.inbox(player, None).await?;
        match part {
            InboxPart::Newest(count) => drop(rows.drain(..rows.len().saturating_sub(count as usize))),
            InboxPart::Unsuccessful => rows.retain(|row| row.code() != InboxRow::SUCCEEDED),
        }
        Ok(rows)
    }

    /// Deletes the player's inbox rows that are done and whose id is in the range, and answers whether there were any. The
    /// default keeps them, which costs only space.
    async fn forget_changes(&self, _player: Uuid, _ids: &Range<String>) -> Result<bool> {
        Ok(false)
    }

    /// Gives the space of deleted rows back to the file system, if that is worth it, and answers how many bytes it was.
    /// Only with `may_pause` may it hold up commits for more than a moment.
    async fn tidy(&self, _may_pause: bool) -> Result<u64> {
        Ok(0)
    }

    /// How many commits are worth having in flight at once.
    fn parallel_commits(&self) -> usize {
        1
    }

    /// An embedded backend's [`read`](Self::read) for a scan, on a thread that may block. The scan then looks at each
    /// document on the thread that read it, which is a fifth faster.
    fn blocking_read(&self) -> Option<BlockingRead> {
        None
    }

    /// What is wrong with an embedded backend's own files: what reads have met so far, or with `thorough` whatever a read
    /// of all of them finds.
    async fn damage(&self, _thorough: bool) -> Result<Option<String>> {
        Ok(None)
    }

    /// Mends what [`damage`](Self::damage) tells of, or fails.
    async fn salvage(&self) -> Result<()> {
        Ok(())
    }

    /// Finishes deferred work and lets go of connections.
    async fn close(&self) -> Result<()> {
        Ok(())
    }
}

/// Gives [`Snapshot::players`], for a caller who only wants their current states. So it may leave out the inbox, and the
/// revisions of a player whose [`Outside::text`] is set. See [`Backend::blocking_read`].
pub type BlockingRead = Box<dyn Fn(&[Uuid]) -> Result<Vec<Stored>> + Send + Sync>;

/// How much of a player to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Only the head.
    Head,
    /// The head, the revisions that it names as `current` and `base`, and the inbox rows that are not done.
    Whole,
}

/// Which heads to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter<'a> {
    /// All.
    All,
    /// Those with this [`HeadRow::name_key`].
    Named(&'a str),
    /// Those with this [`HeadRow::owner`]. Only status pages ask, so an index must not slow saves.
    OwnedBy(RunId),
}

/// The answer to [`Backend::read`].
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The database's clock.
    pub now: Timestamp,
    /// One entry for each player asked for.
    pub players: Vec<Stored>,
}

/// What is stored about one player. The default is a player who was never seen.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    /// The head, if there is one.
    pub head: Option<HeadRow>,
    /// The head's `current` and `base` revisions, in any order, with their bodies.
    pub revisions: Vec<RevisionRow>,
    /// The inbox rows that are not done, in the order they were added.
    pub inbox: Vec<InboxRow>,
    /// Left at its default by any backend that only Wayhold writes to.
    pub outside: Outside,
}

/// What a backend found in files that other programs write too.
#[derive(Clone, Debug, Default)]
pub struct Outside {
    /// The head describes a file that is not in history yet. The next write on that head puts it there.
    pub unrecorded: bool,
    /// What is odd about the files.
    pub notices: Vec<Notice>,
    /// Why this player cannot be read, though the others can.
    pub error: Option<StorageError>,
    /// The current revision's text, if a file holds exactly that.
    pub text: Option<Bytes>,
    /// That text's document, if the backend has had to parse it anyway.
    pub document: Option<Document>,
}

/// One row a player. It is never deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeadRow {
    /// Changes with every write.
    pub stamp: u64,
    /// The run that has the player.
    pub owner: Option<RunId>,
    /// The player's name in lower case, or empty. It seldom changes.
    pub name_key: String,
    /// The revision that holds the player's state, or [`Revision::NONE`].
    pub current: Revision,
    /// The revision that `current` is a delta against. It may equal `current`.
    pub base: Revision,
    /// The rest, usually about 100 bytes.
    pub data: Bytes,
}

/// One state of one player. Only `pinned` ever changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RevisionRow {
    /// Its number.
    pub number: Revision,
    /// Whether an operator has exempted it from thinning.
    pub pinned: bool,
    /// Its time, reason, author and checksum, usually about 50 bytes.
    pub info: Bytes,
    /// The document, compressed or as a delta. From nothing to a little over 16 MiB.
    pub body: Bytes,
}

/// One change, sent to one player.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InboxRow {
    /// Unique among that player's rows.
    pub id: String,
    /// How far it has come.
    pub state: InboxState,
    /// The change or its outcome. Up to a little over 16 MiB.
    pub data: Bytes,
}

/// Which of a player's inbox rows to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InboxPart {
    /// So many of those that were added last.
    Newest(u32),
    /// Those whose [`code`](InboxRow::code) is not [`InboxRow::SUCCEEDED`].
    Unsuccessful,
}

/// How far a change has come. Store it as `state as u8`, or as [`InboxRow::code`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InboxState {
    /// Nobody has looked at it.
    Queued = 0,
    /// It could not be applied yet.
    Waiting = 1,
    /// It has its outcome.
    Done = 2,
}

impl InboxState {
    /// The reverse of `state as u8`, and of [`InboxRow::code`].
    pub fn from_code(code: i64) -> Self {
        match code {
            0 => Self::Queued,
            1 => Self::Waiting,
            _ => Self::Done,
        }
    }
}

/// Everything that one commit does to one player, in the order of the fields. A usual save sets only `expected`,
/// `head` and one of `revisions`.
#[derive(Clone, Debug)]
pub struct Write {
    /// Whose rows these are.
    pub player: Uuid,
    /// The stamp that the head must have, or `None` if there must be no head.
    pub expected: Option<u64>,
    /// Delete all of the player's revisions and inbox rows, leaving as little of them on disk as the database allows.
    pub purge: bool,
    /// The new head.
    pub head: HeadRow,
    /// Revisions to add, ascending, each numbered above all that the player has.
    pub revisions: Vec<RevisionRow>,
    /// Revisions to delete. Never the head's `current` or `base`.
    pub forget: Vec<Revision>,
    /// Revisions whose `pinned` is to be set.
    pub pins: Vec<(Revision, bool)>,
    /// Inbox rows to add, or to replace by id without changing their place in the order. No id comes twice.
    pub inbox: Vec<InboxRow>,
}

impl Write {
    /// Roughly the bytes that it sends.
    pub fn size(&self) -> usize {
        let revisions = self.revisions.iter().map(|row| row.info.len() + row.body.len());
        self.head.data.len() + revisions.chain(self.inbox.iter().map(|row| row.data.len())).sum::<usize>()
    }
}

/// One run of a server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunRow {
    /// Its identity.
    pub id: RunId,
    /// The server's name. Several runs may have the same.
    pub name: String,
    /// What the server says about itself.
    pub info: Bytes,
    /// How long it may be silent. Milliseconds are precise enough.
    pub lease: Duration,
    /// The time since its last heartbeat, by the database's clock.
    pub silent_for: Duration,
    /// Whether it ends with the process that began it. An embedded backend may then use a lock to prove it dead early;
    /// the others need not store this.
    pub ends_with_process: bool,
}

/// A value that all servers share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordRow {
    /// Its name.
    pub key: String,
    /// Changes with every write.
    pub stamp: u64,
    /// Up to 16 MiB.
    pub value: Bytes,
}
