//! Taking a player.

use std::collections::btree_map::Entry;

use bytes::Bytes;
use tokio::time::{Instant, timeout};
use uuid::Uuid;
use wayhold_document::Document;

use super::queue::SessionState;
use super::{Event, Run, Session};
use crate::backend::InboxRow;
use crate::checksum::checksum_of;
use crate::engine::Opened;
use crate::format::{Draft, Held, Label, Text, Transfer};
use crate::ids::token_from;
use crate::{Fence, InboxEntry, Notice, Origin, Result, RevisionInfo, StorageError};

/// A player who has just been taken.
#[derive(Debug)]
#[non_exhaustive]
pub struct Joined {
    /// The right to write them.
    pub session: Session,
    /// Their last confirmed save. `None` for a new player.
    pub document: Option<Document>,
    /// Anything unusual about it.
    pub notices: Vec<Notice>,
    /// Their inbox, oldest first. [Answer](Session::answer) these before play starts.
    pub changes: Vec<InboxEntry>,
    /// Where the last server sent them, if they came here with its ticket in time. No other join gets it.
    pub destination: Option<Bytes>,
}

impl Run {
    /// Takes a player and loads them. If another session has them, on any server, this waits up to
    /// [`Options::join_wait`](crate::Options::join_wait) for its last save, then fails with [`StorageError::Owned`].
    ///
    /// A join that fails or is dropped stores nothing and leaves no claim behind.
    ///
    /// If this server dies after an arrival and before its first save, the player is where the last server saved them.
    /// [`join_placing`](Self::join_placing) closes that gap.
    pub async fn join(&self, player: Uuid, ticket: Option<&[u8]>) -> Result<Joined> {
        self.join_placing(player, ticket, |document, _| document).await
    }

    /// As [`join`](Self::join). For a player who arrives with a good ticket, `place` turns their document and the
    /// destination into the state that is stored in the very commit that uses the ticket up.
    pub async fn join_placing(
        &self,
        player: Uuid,
        ticket: Option<&[u8]>,
        mut place: impl FnMut(Document, &[u8]) -> Document,
    ) -> Result<Joined> {
        let storage = self.storage();
        let started = Instant::now();
        loop {
            self.check_open()?;
            let opened = storage.open_player(player).await?;
            if let Some(server) = storage.living_owner(&opened.held.head).await? {
                if started.elapsed() >= storage.options().join_wait {
                    return Err(StorageError::Owned { player, server });
                }
                storage.pause(player, started).await;
                continue;
            }
            let mut claim = Claim::new(self, opened)?;
            if let Some(ticket) = ticket {
                claim.present(ticket, &mut place)?;
            }
            let limit = storage.options().timeout;
            let no_answer = |_| StorageError::unavailable(format!("taking player {player} got no answer in {limit:?}"));
            // If somebody else has written the player since they were read, go round again.
            if let Some(joined) = timeout(limit, claim.commit()).await.map_err(no_answer)?? {
                return Ok(joined);
            }
        }
    }

    /// Picks up a session of a run that was [resumed](crate::Storage::resume_run), without writing anything.
    ///
    /// If the session has ended meanwhile, this one is [lost](Event::Lost). It still confirms the repeat of a
    /// [numbered](crate::Save::sequence) save that was stored, and keeps any other in history. Otherwise its first
    /// events are the changes in the player's inbox.
    pub async fn resume(&self, player: Uuid, fence: Fence) -> Result<Session> {
        let Opened { held, inbox, .. } = self.storage().open_player(player).await?;
        let changes = changes_in(player, &inbox)?;
        let session = self.register(fence, held, &changes).ok_or_else(|| {
            StorageError::Invalid(format!("the session of player {player} is already open in this process"))
        })?;
        session.status.update(|status| {
            for change in changes {
                status.push_event(Event::Change(change));
            }
        });
        Ok(session)
    }

    /// The token of the session in which this run has the player, even if an earlier process took them.
    pub async fn fence_of(&self, player: Uuid) -> Result<Option<Fence>> {
        let head = self.storage().head_state(player).await?;
        Ok(if head.owner == Some(self.id()) { head.fence } else { None })
    }

    /// Fails unless the run may take players.
    pub(super) fn check_open(&self) -> Result<()> {
        if self.shared.state.with(|state| state.closed) {
            return Err(StorageError::RunEnded { server: self.name().to_owned() });
        }
        if !self.holds_lease() {
            return Err(StorageError::LeaseInDoubt { server: self.name().to_owned() });
        }
        Ok(())
    }

    /// Opens a session in this process. `None` if it is open already.
    fn register(&self, fence: Fence, held: Held, changes: &[InboxEntry]) -> Option<Session> {
        let key = (held.head.player, fence);
        let owner = if held.head.fence == Some(fence) { held.head.owner } else { None };
        let resumed_after = held.head.sequence;
        let session = SessionState::new(fence, held, changes);
        let status = session.status.clone();
        let is_new = self.shared.state.with(|state| {
            let Entry::Vacant(entry) = state.sessions.by_key.entry(key) else { return false };
            // The other sessions have had this news already.
            if owner != Some(state.id) {
                session.notify(Event::Lost);
            } else if !self.shared.driven && Instant::now() >= state.trusted_until {
                session.notify(Event::LeaseInDoubt);
            }
            entry.insert(session);
            true
        });
        is_new.then(|| Session { run: self.clone(), key, status, resumed_after })
    }
}

fn changes_in(player: Uuid, inbox: &[InboxRow]) -> Result<Vec<InboxEntry>> {
    inbox.iter().map(|row| Ok(InboxEntry::from_row(player, row)?.0)).collect()
}

/// The write that takes a player, and what the taker gets if it stands.
pub(super) struct Claim {
    run: Run,
    fence: Fence,
    draft: Draft,
    /// The hand-over that the head recorded. Any claim takes it out, which makes its ticket void.
    transfer: Option<Transfer>,
    document: Option<Document>,
    notices: Vec<Notice>,
    changes: Vec<InboxEntry>,
    destination: Option<Bytes>,
}

impl Claim {
    /// Fails for a player who cannot be read, before anything is claimed.
    pub fn new(run: &Run, Opened { held, state, inbox, .. }: Opened) -> Result<Self> {
        let player = held.head.player;
        let (document, notices) = state?.map(|loaded| (loaded.document, loaded.notices)).unzip();
        let changes = changes_in(player, &inbox)?;
        let notices = notices.unwrap_or_default();
        let fence = Fence(run.storage().0.tokens.next());
        let mut draft = run.storage().draft(held);
        draft.head.owner = Some(run.id());
        draft.head.fence = Some(fence);
        draft.head.sequence = 0;
        let transfer = draft.head.transfer.take();
        Ok(Self { run: run.clone(), fence, draft, transfer, document, notices, changes, destination: None })
    }

    /// If the ticket is good, makes this the write that stores the player at its destination.
    fn present(&mut self, ticket: &[u8], place: impl FnOnce(Document, &[u8]) -> Document) -> Result<()> {
        let storage = self.run.storage();
        let good = self.transfer.take().filter(|transfer| {
            transfer.ticket == ticket && transfer.target == self.run.name() && storage.database_now() < transfer.expires
        });
        let Some(transfer) = good else {
            self.notices.push(Notice::TicketRefused);
            return Ok(());
        };
        self.document = self.document.take().map(|document| place(document, &transfer.destination));
        let text = self.document.as_ref().map(|document| Text::of(self.draft.head.player, document)).transpose()?;
        // This revision is how the sender learns of the arrival, however far the player has travelled since.
        self.draft.tag = arrival_tag(ticket);
        self.draft.advance(
            text,
            Label { time: storage.now(), reason: RevisionInfo::ARRIVE, author: self.run.name(), origin: Origin::Save },
        );
        self.destination = Some(transfer.destination);
        Ok(())
    }

    /// `None` if somebody else wrote first.
    ///
    /// The commit runs on a task of its own. If the caller gives up meanwhile, it may still take the player; the task
    /// then drops the session, which releases them.
    pub async fn commit(self) -> Result<Option<Joined>> {
        tokio::spawn(self.settle()).await.unwrap_or_else(|error| Err(StorageError::unavailable(error)))
    }

    async fn settle(self) -> Result<Option<Joined>> {
        let Self { run, fence, draft, document, notices, changes, destination, .. } = self;
        let storage = run.storage();
        let (write, mut held) = draft.finish();
        let player = held.head.player;
        if !storage.send(&write).await? {
            // The answer to an earlier attempt may have been lost. If that took the player, the head has our fence.
            held.head = storage.persist(|| storage.head_state(player), |_| ()).await?;
            if held.head.fence != Some(fence) {
                return Ok(None);
            }
        }
        let Some(session) = run.register(fence, held, &changes) else { return Ok(None) };
        if run.shared.state.with(|state| state.closed) {
            return Err(StorageError::RunEnded { server: run.name().to_owned() });
        }
        Ok(Some(Joined { session, document, notices, changes, destination }))
    }
}

/// Marks the revision that a ticket was used up in.
pub(super) fn arrival_tag(ticket: &[u8]) -> u64 {
    token_from(checksum_of(ticket))
}
