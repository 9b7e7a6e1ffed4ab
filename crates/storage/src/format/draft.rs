//! Builds the write that takes a player from one state to the next.

use std::sync::Arc;

use bytes::Bytes;
use jiff::{SignedDuration, Timestamp};

use super::{Base, ChangeStatus, HeadState, InboxEntry, Origin, RevisionInfo, Summary, Text, body};
use crate::Revision;
use crate::backend::{InboxRow, RevisionRow, Write};

/// A reason or an author is repeated in every revision, and cut to this many bytes.
const MAX_LABEL_BYTES: usize = 512;

/// Two servers' clocks can differ by this much with neither being wrong.
const MAX_CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(5);

/// All that a writer must know about a player to write them without reading first.
#[derive(Clone)]
pub(crate) struct Held {
    pub head: HeadState,
    pub base: Option<Base>,
}

/// What a new revision says about itself.
#[derive(Clone, Copy)]
pub(crate) struct Label<'a> {
    pub time: Timestamp,
    pub reason: &'a str,
    pub author: &'a str,
    pub origin: Origin,
}

pub(crate) struct Draft {
    pub head: HeadState,
    /// Marks the revisions that are added from now on. It starts as the new stamp.
    pub tag: u64,
    pub revisions: Vec<RevisionRow>,
    pub forget: Vec<Revision>,
    pub pins: Vec<(Revision, bool)>,
    pub inbox: Vec<InboxRow>,
    pub compress: bool,
    purge: bool,
    base: Option<Base>,
    stamp: u64,
}

impl Draft {
    pub fn new(Held { head, base }: Held, stamp: u64) -> Self {
        let (revisions, forget, pins, inbox) = Default::default();
        Self { head, tag: stamp, revisions, forget, pins, inbox, compress: true, purge: false, base, stamp }
    }

    /// Adds a revision and makes it current. `None` removes the player.
    pub fn advance(&mut self, text: Option<Text>, label: Label<'_>) -> Revision {
        // A state must come after the one that it replaces. Taking that one's date does it, but would carry a wrong date
        // on to every later save.
        let mut time = label.time;
        if self.head.time.duration_since(time) > MAX_CLOCK_SKEW {
            self.head.era += 1;
        } else {
            time = time.max(self.head.time);
        }
        let info = self.add(text.as_ref(), Label { time, ..label });
        if info.is_whole() {
            let stored_size = self.revisions.last().map_or(0, |row| row.body.len());
            self.base = text.as_ref().map(|text| Base::new(info.revision, text.bytes.clone(), stored_size));
        }
        let summary = text.map(|text| text.summary.following(&self.head.summary));
        self.point_at(&info, summary.unwrap_or_default());
        info.revision
    }

    /// Adds a revision to history only.
    pub fn add(&mut self, text: Option<&Text>, label: Label<'_>) -> RevisionInfo {
        self.add_in(self.head.era, text, label)
    }

    /// As [`add`](Self::add), for a revision that belongs in an earlier [era](RevisionInfo::place).
    pub fn add_in(&mut self, era: u64, text: Option<&Text>, label: Label<'_>) -> RevisionInfo {
        let revision = self.head.last.next();
        let delta = text.zip(self.base.as_mut()).and_then(|(text, base)| Some((base.number, base.delta(&text.bytes)?)));
        let (base, body) = delta.unwrap_or_else(|| (revision, text.map(|text| text.bytes.clone()).unwrap_or_default()));
        let cut = |text: &str| text[..text.floor_char_boundary(MAX_LABEL_BYTES)].to_owned();
        let info = RevisionInfo {
            revision,
            time: label.time,
            reason: cut(label.reason),
            author: cut(label.author),
            origin: label.origin,
            pinned: false,
            size: text.map_or(0, |text| text.bytes.len()),
            checksum: text.map(|text| text.checksum),
            base,
            tag: self.tag,
            era,
        };
        self.add_stored(&info, body);
        info
    }

    /// Adds a revision that already has its body, and a number above all others.
    pub fn add_stored(&mut self, info: &RevisionInfo, body: Bytes) {
        self.head.last = info.revision;
        self.revisions.push(info.to_row(if self.compress { body::for_storing(body) } else { body }));
    }

    /// Makes a stored revision current.
    pub fn point_at(&mut self, info: &RevisionInfo, summary: Summary) {
        let head = &mut self.head;
        (head.current, head.base, head.time) = (info.revision, info.base, info.time);
        (head.checksum, head.summary) = (info.checksum, summary);
        head.era = info.era;
    }

    /// Leaves the player with no state, and with no revision that says so.
    #[cfg(feature = "sqlite")]
    pub fn point_at_nothing(&mut self) {
        let HeadState { player, stamp, owner, fence, sequence, last, erased, .. } = self.head;
        self.head = HeadState { player, stamp, owner, fence, sequence, last, erased, ..HeadState::default() };
    }

    /// Whether the current revision holds exactly this text, and is known to be readable.
    pub fn holds(&self, text: &Text) -> bool {
        self.base.is_some() && self.head.checksum == Some(text.checksum)
    }

    pub fn mark(&mut self, change: &InboxEntry, status: &ChangeStatus) {
        self.put_in_inbox(change.to_row(status));
    }

    pub fn put_in_inbox(&mut self, row: InboxRow) {
        self.inbox.retain(|other| other.id != row.id);
        self.inbox.push(row);
    }

    /// Drops everything about the player except which numbers are used and when they were erased.
    pub fn purge(&mut self) {
        let HeadState { player, stamp, last, erased, .. } = self.head;
        self.head = HeadState { player, stamp, last, erased, ..HeadState::default() };
        (self.purge, self.base) = (true, None);
    }

    /// The write, and what its writer holds once it is committed.
    pub fn finish(self) -> (Arc<Write>, Held) {
        let Self { mut head, revisions, forget, pins, inbox, purge, base, stamp, .. } = self;
        let expected = head.stamp.replace(stamp);
        let write =
            Write { player: head.player, expected, purge, head: head.to_row(stamp), revisions, forget, pins, inbox };
        (Arc::new(write), Held { head, base })
    }
}
