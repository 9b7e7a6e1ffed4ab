//! Compares a player's files with the database, and shows a file that another program wrote as their next revision.
//!
//! Reading stores nothing. That revision is worked out afresh each time, always with the same stamp, and only becomes
//! real in the commit that expects this stamp.

use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::Connection;
use uuid::Uuid;

use super::arrival;
use super::record::Record;
use crate::backend::{Depth, Outside, Stored, Write};
use crate::backends::sqlite::{Database, rows, runs};
use crate::checksum::{checksum_of, seeded_checksum_of};
use crate::folder::{PlayerFile, PlayersFolder};
use crate::format::{BACK_AFTER_ERASURE, Draft, FILE_REPLACED, HeadState, Held, Label, Text, current_text};
use crate::ids::token_from;
use crate::{Notice, Origin, Result, StorageError};

/// One player, as the database has them.
pub(super) struct Known {
    pub player: Uuid,
    pub stored: Stored,
    pub record: Record,
    /// While a living server has a player, their file is only a mirror.
    pub online: bool,
}

/// What a look at the files adds to that.
#[derive(Default)]
pub(super) struct Observed {
    pub outside: Outside,
    /// The write that puts a foreign file, or its removal, into history, and that file's checksum.
    pub foreign: Option<(Arc<Write>, Option<u64>)>,
}

/// Whose revisions to fetch from the database.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bodies {
    All,
    /// Not those of a player whose file should hold their current state. That spares a scan half of what it would read.
    UnlessMirrored,
}

impl Known {
    pub fn read(database: &Database, connection: &Connection, players: &[Uuid], bodies: Bodies) -> Result<Vec<Self>> {
        // Read when the first player needs them.
        let mut runs = None;
        let mut known = Vec::with_capacity(players.len());
        for &player in players {
            let depth = if bodies == Bodies::All { Depth::Whole } else { Depth::Head };
            let mut stored = rows::read(connection, player, depth)?;
            let mut online = false;
            let mut record = Record::default();
            if let Some(head) = &stored.head {
                if let Some(owner) = head.owner {
                    if runs.is_none() {
                        runs = Some(runs::all(database, connection)?);
                    }
                    online = runs.iter().flatten().any(|run| run.id == owner && run.silent_for <= run.lease);
                }
                record = Record::read(connection, player)?;
                let is_mirrored = !online && !record.unfinished && record.revision == head.current;
                if depth == Depth::Head && !is_mirrored {
                    stored = rows::read(connection, player, Depth::Whole)?;
                }
            }
            known.push(Self { player, stored, record, online });
        }
        Ok(known)
    }

    pub fn head(&self) -> Result<HeadState> {
        HeadState::from_row(self.player, self.stored.head.as_ref())
    }

    /// `for_storing` compresses a revision that would otherwise only be read again.
    pub fn observe(&self, folder: &PlayersFolder, for_storing: bool) -> Observed {
        let failed = |error| Observed { outside: Outside { error: Some(error), ..Outside::default() }, foreign: None };
        if self.online { Observed::default() } else { self.compare(folder, for_storing).unwrap_or_else(failed) }
    }

    fn compare(&self, folder: &PlayersFolder, for_storing: bool) -> Result<Observed> {
        let record = &self.record;
        let head = self.head()?;
        let same = |notices| Ok(Observed { outside: Outside { notices, ..Outside::default() }, foreign: None });
        let raw = folder.read_raw(self.player)?;
        // The usual case: the file is one that Wayhold wrote or has taken in, so it need not even be parsed.
        if let Some(raw) = &raw
            && head.stamp.is_some()
            && let checksum = checksum_of(&raw.bytes)
            && record.knows(checksum)
        {
            let notices = folder.misnamed(self.player, raw).into_iter().collect();
            let text = (head.checksum == Some(checksum)).then(|| raw.bytes.clone());
            return Ok(Observed { outside: Outside { notices, text, ..Outside::default() }, foreign: None });
        }
        // Half-way through a write of ours, the file is missing, and that is no news.
        let interrupted = record.unfinished && (raw.is_none() || head.checksum.is_none());
        let history_used = |problem| match head.checksum {
            _ if interrupted => same(Vec::new()),
            Some(_) => same(vec![Notice::HistoryUsed { problem, revision: head.current }]),
            None => Err(StorageError::damaged(self.player, problem)),
        };
        let file = match folder.interpret(self.player, raw) {
            Ok(Some(file)) => file,
            Ok(None) if record.checksum.is_some() && !record.unfinished && head.checksum.is_some() => {
                return Ok(self.foreign(folder, head, None, for_storing));
            }
            Ok(None) => return same(Vec::new()),
            Err(StorageError::Damaged { problem, .. }) => return history_used(problem),
            Err(error) => return Err(error),
        };
        let text = Text::exactly(file.bytes.clone(), &file.document);
        if head.checksum == Some(text.checksum) {
            return same(if interrupted { Vec::new() } else { file.notices });
        }
        if let Some(Notice::BackupUsed { problem }) = file.notices.first() {
            let ours = record.knows(text.checksum) || record.backup == Some(text.checksum);
            if ours || (head.checksum.is_some() && file.modified <= head.time) {
                return history_used(problem.clone());
            }
        }
        Ok(self.foreign(folder, head, Some((file, text)), for_storing))
    }

    fn foreign(
        &self,
        folder: &PlayersFolder,
        head: HeadState,
        file: Option<(PlayerFile, Text)>,
        for_storing: bool,
    ) -> Observed {
        let (file, text) = file.unzip();
        let checksum = text.as_ref().map(|text| text.checksum);
        let stamp = token_from(seeded_checksum_of(&checksum.unwrap_or(0).to_le_bytes(), head.stamp.unwrap_or(0)));
        let base = current_text(&head, &self.stored.revisions).map(|(_, base)| base);
        let mut draft = Draft::new(Held { head, base }, stamp);
        draft.compress = for_storing;
        let now = Timestamp::now();
        let time = file.as_ref().map_or(now, |file| arrival::date(folder, &draft.head, file.modified, now));
        let reason = match &file {
            None => "file deleted",
            Some(_) if draft.head.is_erased() => BACK_AFTER_ERASURE,
            Some(_) if draft.head.last == crate::Revision::NONE => "file found",
            Some(file) if arrival::is_from_elsewhere(folder, &draft.head, file.modified, now) => FILE_REPLACED,
            Some(_) => "file changed",
        };
        draft.advance(text, Label { time, reason, author: "", origin: Origin::File });
        let outside = Outside { unrecorded: true, ..Outside::default() };
        let outside = match file {
            Some(PlayerFile { document, bytes, notices, .. }) => {
                Outside { notices, text: Some(bytes), document: Some(document), ..outside }
            }
            None => outside,
        };
        Observed { outside, foreign: Some((draft.finish().0, checksum)) }
    }

    /// The player as a reader should see them.
    pub fn show(self, folder: &PlayersFolder, depth: Depth) -> Stored {
        let Observed { outside, foreign } = self.observe(folder, false);
        let mut stored = Stored { outside, ..self.stored };
        if let Some((write, _)) = foreign {
            stored.revisions.retain(|row| row.number == write.head.base);
            stored.revisions.extend_from_slice(&write.revisions);
            stored.head = Some(write.head.clone());
        }
        if depth == Depth::Head {
            stored.revisions.clear();
            stored.inbox.clear();
            stored.outside.text = None;
            stored.outside.document = None;
        }
        stored
    }
}
