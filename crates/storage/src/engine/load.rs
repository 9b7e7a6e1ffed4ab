//! Reading a player's current state.

use bytes::Bytes;
use jiff::Timestamp;
use tokio::time::Instant;
use uuid::Uuid;
use wayhold_document::Document;

use super::Storage;
use crate::backend::{Depth, InboxRow, Stored};
use crate::batch::{Job, Work, answer_all};
use crate::format::{HeadState, Held, current_text};
use crate::{Notice, Origin, Result, Revision, RevisionInfo, StorageError};

/// A player's current state.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The document.
    pub document: Document,
    /// Exactly what is stored, a byte order mark included.
    pub bytes: Bytes,
    /// The current revision, to base an edit on.
    pub revision: Revision,
    /// When it was saved.
    pub time: Timestamp,
    /// Anything unusual about it.
    pub notices: Vec<Notice>,
}

/// A player as a writer needs them. Even one whose state is damaged can be written.
pub(crate) struct Opened {
    pub held: Held,
    pub state: Result<Option<Loaded>>,
    pub inbox: Vec<InboxRow>,
    pub unrecorded: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Reads(pub Depth);

impl Work for Reads {
    type Context = Storage;
    type Request = Uuid;
    type Answer = Stored;

    async fn perform(&self, storage: &Storage, jobs: Vec<Job<Self>>) {
        let (players, senders): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
        answer_all(senders, storage.read_many(&players, self.0).await);
    }
}

impl Storage {
    /// The player's last confirmed save, whether or not a server has them.
    ///
    /// `None` means never saved, or removed. A player who cannot be read is always an error.
    pub async fn load(&self, player: Uuid) -> Result<Option<Loaded>> {
        self.open_without_base(player).await?.state
    }

    pub(super) async fn read_many(&self, players: &[Uuid], depth: Depth) -> Result<Vec<Stored>> {
        let asked = Instant::now();
        let snapshot = self.answered(self.0.backend.read(players, depth)).await?;
        if snapshot.players.len() != players.len() {
            return Err(StorageError::rejected("the backend did not answer for every player"));
        }
        self.0.database_clock.lock().read(snapshot.now, asked);
        Ok(snapshot.players)
    }

    pub(super) async fn read_head(&self, player: Uuid) -> Result<Stored> {
        self.0.heads.call(self, player).await
    }

    pub(crate) async fn head_state(&self, player: Uuid) -> Result<HeadState> {
        let stored = self.read_head(player).await?;
        match stored.outside.error {
            Some(error) if error.is_transient() => Err(error),
            _ => HeadState::from_row(player, stored.head.as_ref()),
        }
    }

    pub(crate) async fn open_player(&self, player: Uuid) -> Result<Opened> {
        self.open_stored(player, self.read_whole(player).await?).await
    }

    /// As [`open_player`](Self::open_player), for a caller who adds no revision. If a file has the player's text, nothing
    /// is decompressed.
    pub(super) async fn open_without_base(&self, player: Uuid) -> Result<Opened> {
        let mut stored = self.read_whole(player).await?;
        if stored.outside.text.is_some() {
            stored.revisions.clear();
        }
        self.open_stored(player, stored).await
    }

    pub(crate) async fn read_whole(&self, player: Uuid) -> Result<Stored> {
        self.0.wholes.call(self, player).await
    }

    pub(super) async fn open_stored(&self, player: Uuid, stored: Stored) -> Result<Opened> {
        let Stored { head, revisions, inbox, outside } = stored;
        let head = HeadState::from_row(player, head.as_ref())?;
        let mut base = None;
        let mut notices = outside.notices;
        let bytes = match outside.error {
            Some(error @ StorageError::Damaged { .. }) => Err(error),
            Some(error) => return Err(error),
            None if head.checksum.is_none() => Ok(None),
            None => match (current_text(&head, &revisions), outside.text) {
                (Some((text, whole)), _) => {
                    base = Some(whole);
                    Ok(Some(text))
                }
                (None, Some(text)) => Ok(Some(text)),
                (None, None) => {
                    let problem = format!("revision {} fails its checksum", head.current);
                    match self.newest_intact(&head).await? {
                        Some((revision, text)) => {
                            notices.push(Notice::HistoryUsed { problem, revision });
                            Ok(Some(text))
                        }
                        None => Err(StorageError::damaged(player, problem)),
                    }
                }
            },
        };
        let parse = |bytes: Bytes| {
            let document = match outside.document {
                Some(document) => document,
                None => {
                    let (document, oddities) =
                        Document::read(bytes.clone()).map_err(|error| StorageError::damaged(player, error))?;
                    let unreported: Vec<_> = Notice::of(&oddities).filter(|notice| !notices.contains(notice)).collect();
                    notices.extend(unreported);
                    document
                }
            };
            Ok(Loaded { document, bytes, revision: head.current, time: head.time, notices })
        };
        let state = bytes.and_then(|bytes| bytes.map(parse).transpose());
        Ok(Opened { held: Held { head, base }, state, inbox, unrecorded: outside.unrecorded })
    }

    async fn newest_intact(&self, head: &HeadState) -> Result<Option<(Revision, Bytes)>> {
        let history = self.timeline(head.player, Revision::NONE).await?;
        let candidates = history.iter().rev().filter(|info| info.origin != Origin::Refused);
        let candidates: Vec<_> = candidates.take_while(|info| !info.is_removal()).cloned().collect();
        for batch in RevisionInfo::batches(&candidates) {
            let numbers: Vec<_> = batch.iter().map(|info| info.revision).collect();
            let mut texts = self.texts(head.player, &numbers).await?.into_iter();
            if let Some(found) = texts.find_map(|(info, text)| Some((info.revision, text?))) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
