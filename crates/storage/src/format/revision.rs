//! What is known about a revision without reading its body.

use bytes::Bytes;
use jiff::Timestamp;
use uuid::Uuid;

use super::wire::{Reader, Writer};
use crate::backend::RevisionRow;
use crate::{Result, Revision};

/// Revisions that are read together are at most this many, and their documents add up to at most so many bytes.
const MAX_READ_AT_ONCE: usize = 256;
const MAX_BYTES_READ_AT_ONCE: usize = 4 << 20;

/// The reason of the first revision of an erased player whose file has come back.
pub(crate) const BACK_AFTER_ERASURE: &str = "file back after erasure";

/// The reason of a file whose date shows that it is no new save. The state that it displaced is never thinned.
pub(crate) const FILE_REPLACED: &str = "file replaced";

/// How a revision came to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// An ordinary save. These thin out with age.
    Save = 0,
    /// A deliberate change. It stays, and so does the state before it.
    Change = 1,
    /// A file that another program wrote. These thin out like saves, except around one that was replaced or deleted.
    File = 2,
    /// An imported backup, which stays. Also a save that was found only in the game's `.bak`, which thins out.
    Import = 3,
    /// A state that was never current: the last save of a session that had lost its player, or an import into
    /// history whose date cannot be right. It stays, and only its number finds it.
    Refused = 4,
}

/// One line of a player's history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RevisionInfo {
    /// Its number.
    pub revision: Revision,
    /// When this was the player's state, to the millisecond, by its writer's clock. Order revisions by
    /// [`place`](Self::place), since a clock can be set back.
    pub time: Timestamp,
    /// Why it was made.
    pub reason: String,
    /// The server or person who made it.
    pub author: String,
    /// How it came to be.
    pub origin: Origin,
    /// Whether it is exempt from thinning.
    pub pinned: bool,
    /// The length of the document in bytes.
    pub size: usize,
    /// The XXH3 of the document. `None` if this revision removed the player.
    pub checksum: Option<u64>,
    /// The whole revision that the body is a delta against; its own number if it is whole.
    pub(crate) base: Revision,
    /// Names the commit that made it, for a writer whose answer was lost.
    pub(crate) tag: u64,
    /// How often the clock had gone back in this player's history.
    pub(crate) era: u64,
}

/// The state at `time`. `history` is in order.
///
/// Where the clock has been wrong, several states can begin before that time and be replaced after it. The one that
/// begins nearest to it is taken, which leaves out a date that is far off in either direction.
pub(crate) fn state_at(history: &[RevisionInfo], time: Timestamp) -> Option<&RevisionInfo> {
    let mut nearest: Option<&RevisionInfo> = None;
    let mut replaced = Timestamp::MAX;
    for info in history.iter().rev().filter(|info| info.origin != Origin::Refused) {
        let lasts = replaced > time || replaced == Timestamp::MAX;
        if info.time <= time && lasts && nearest.is_none_or(|nearest| nearest.time < info.time) {
            nearest = Some(info);
        }
        replaced = info.time;
    }
    nearest
}

impl RevisionInfo {
    /// How the reason of a hand-over's first revision starts. The target's name follows.
    pub const LEAVE_FOR: &str = "leave for ";
    pub(crate) const ARRIVE: &str = "arrive";

    /// The server that this revision handed the player over to, if it did.
    pub fn left_for(&self) -> Option<&str> {
        self.reason.strip_prefix(Self::LEAVE_FOR)
    }

    /// Whether this revision used a hand-over's ticket, and stored the player at the destination.
    pub fn is_arrival(&self) -> bool {
        self.reason == Self::ARRIVE
    }

    /// Whether this revision removed the player, and so has no document.
    pub fn is_removal(&self) -> bool {
        self.checksum.is_none()
    }

    /// Cuts a list into parts that each fit in memory, for [`Storage::revisions`](crate::Storage::revisions): about 4 MiB
    /// of documents, or one that is larger.
    pub fn batches(infos: &[Self]) -> Vec<&[Self]> {
        batches(infos, MAX_READ_AT_ONCE, MAX_BYTES_READ_AT_ONCE)
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.base == self.revision
    }

    /// The order of history: by era, and within one by time. An era ends where a state is dated before the one that it
    /// replaces. Nothing tells which of the two clocks was right, so each revision keeps the date that it was given.
    pub fn place(&self) -> (u64, Timestamp, Revision) {
        (self.era, self.time, self.revision)
    }

    pub(crate) fn from_row(player: Uuid, row: &RevisionRow) -> Result<Self> {
        const ORIGINS: [Origin; 5] = [Origin::Save, Origin::Change, Origin::File, Origin::Import, Origin::Refused];
        Reader::versioned(player, "a revision", &row.info, |info| {
            Some(Self {
                revision: row.number,
                pinned: row.pinned,
                base: Revision(row.number.0.checked_sub(info.number()?)?),
                tag: info.bits()?,
                time: info.time()?,
                origin: *ORIGINS.get(info.size()?)?,
                size: info.size()?,
                checksum: info.optional(Reader::bits)?,
                reason: info.text()?,
                author: info.text()?,
                era: info.last_number()?,
            })
        })
    }

    pub(crate) fn to_row(&self, body: Bytes) -> RevisionRow {
        let info = Writer::versioned()
            .number(self.revision.0 - self.base.0)
            .bits(self.tag)
            .time(self.time)
            .number(self.origin as u64)
            .number(self.size as u64)
            .optional(self.checksum, Writer::bits)
            .bytes(&self.reason)
            .bytes(&self.author)
            .last_number(self.era)
            .finish();
        RevisionRow { number: self.revision, pinned: self.pinned, info, body }
    }
}

/// Cuts `infos` into runs within both limits. A revision that is larger than `max_bytes` is a run by itself.
pub(crate) fn batches(infos: &[RevisionInfo], max_count: usize, max_bytes: usize) -> Vec<&[RevisionInfo]> {
    let mut batches = Vec::new();
    let mut start = 0;
    let mut bytes = 0usize;
    for (index, info) in infos.iter().enumerate() {
        bytes = bytes.saturating_add(info.size);
        if index > start && (index - start == max_count || bytes > max_bytes) {
            batches.push(&infos[start..index]);
            start = index;
            bytes = info.size;
        }
    }
    if start < infos.len() {
        batches.push(&infos[start..]);
    }
    batches
}
