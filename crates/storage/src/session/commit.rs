//! Carries one commit, of one or more sessions, to its end.
//!
//! A commit is a compare-and-swap on each player's head. If that fails, somebody else has written the head, so it is read
//! again. Only a different fence in it refuses the save: after any other write, such as a pin, the commit is retried.

use std::sync::Arc;

use super::Saving;
use super::queue::{Ending, Key, Participant, Writer};
use super::shared::Shared;
use crate::checksum::seeded_checksum_of;
use crate::format::{Draft, HeadState, Held, Label, Text};
use crate::ids::token_from;
use crate::save::Content;
use crate::{Fence, Origin, Result, Revision, Save, StorageError};

/// A commit that is in flight. It has several participants only after [`Run::save_together`](super::Run::save_together).
struct CommitTask {
    run: Arc<Shared>,
    participants: Vec<Participant>,
}

/// One participant's write, before it is known to be stored.
struct Prepared {
    draft: Draft,
    /// What [`Writer::unstored`] becomes.
    unstored: Option<(Save, StorageError)>,
    /// Why the newest state is not in the draft.
    error: Option<StorageError>,
}

/// What becomes true of a participant if the write is stored.
struct IfStored {
    held: Held,
    unstored: Option<(Save, StorageError)>,
    error: Option<StorageError>,
}

impl Shared {
    /// Queues saves that must commit together, and starts their commit unless they have to wait for an earlier one.
    pub fn enqueue(self: &Arc<Self>, saves: Vec<(Key, Save)>, ending: Option<Ending>) -> Saving {
        let first = saves.first().map(|(key, _)| *key);
        let time = self.storage.now();
        let mut ready = None;
        let saving = self.state.with(|state| {
            let saving = state.sessions.enqueue(saves, ending.as_ref(), time);
            ready = first.and_then(|key| state.sessions.take_ready(key));
            saving
        });
        self.start_commits(ready);
        saving
    }

    /// Records how a commit has ended, and starts those that were waiting for it.
    fn finish_commit(self: &Arc<Self>, participants: Vec<Participant>, results: Vec<Result<Revision>>) {
        let keys: Vec<_> = participants.iter().map(Participant::key).collect();
        let mut ready = Vec::new();
        let has_no_sessions = self.state.with(|state| {
            for (participant, result) in participants.into_iter().zip(results) {
                state.sessions.finish(participant, result);
            }
            for key in keys {
                ready.extend(state.sessions.take_ready(key));
            }
            state.sessions.by_key.is_empty()
        });
        self.start_commits(ready);
        if has_no_sessions {
            // The heartbeat of an abandoned run waits for this.
            self.state.update(|_| ());
        }
    }

    pub fn start_commits(self: &Arc<Self>, commits: impl IntoIterator<Item = Vec<Participant>>) {
        for participants in commits {
            self.runtime.spawn(CommitTask { run: self.clone(), participants }.run());
        }
    }
}

impl CommitTask {
    async fn run(mut self) {
        let results = match self.commit().await {
            Ok(results) => results,
            Err(error) => self.fail(error).await,
        };
        // Freeing documents takes too long to do under the run's lock.
        for participant in &mut self.participants {
            participant.pending.saves.clear();
        }
        self.run.finish_commit(self.participants, results);
    }

    /// Each participant's result, or an error if none of them was stored.
    async fn commit(&mut self) -> Result<Vec<Result<Revision>>> {
        let storage = self.run.storage.clone();
        let is_joint = self.participants.len() > 1;
        loop {
            if let Some(fenced) = self.participants.iter().find(|participant| participant.writer.is_fenced()) {
                return Err(StorageError::Fenced { player: fenced.key().0 });
            }
            let mut writes = Vec::new();
            let mut if_stored = Vec::new();
            for participant in &self.participants {
                let Prepared { draft, unstored, error } = prepare(&self.run, participant);
                // A session that goes on can store its other saves, and report this one. A trade or a last save cannot.
                if let Some(error) = &error
                    && (is_joint || participant.pending.ending.is_some())
                {
                    return Err(error.clone());
                }
                let (write, held) = draft.finish();
                writes.push(write);
                if_stored.push(IfStored { held, unstored, error });
            }
            if storage.settle(&writes, |error| self.report(error)).await? {
                return Ok(self.confirm(if_stored));
            }

            for index in 0..self.participants.len() {
                let head = self.read_head(index).await?;
                self.participants[index].writer.adopt(head);
            }
            // This commit only gave up the lease, and the lease is gone. Either an earlier attempt got through or another
            // server took over. No save is at stake, so report success.
            if let [Participant { writer, pending }] = &self.participants[..]
                && writer.is_fenced()
                && pending.ending.is_some()
                && writes[0].revisions.is_empty()
            {
                return Ok(vec![Ok(if_stored[0].held.head.current)]);
            }
        }
    }

    fn confirm(&mut self, stored: Vec<IfStored>) -> Vec<Result<Revision>> {
        let mut results = Vec::with_capacity(stored.len());
        for (Participant { writer, .. }, IfStored { held, unstored, error }) in self.participants.iter_mut().zip(stored)
        {
            results.push(error.map_or(Ok(held.head.current), Err));
            writer.held = held;
            writer.unstored = unstored;
        }
        results
    }

    /// Deals with a commit that will never be stored, and gives each participant's result.
    async fn fail(&mut self, error: StorageError) -> Vec<Result<Revision>> {
        // A session that still has its player goes on. Its next save may succeed, and then takes these saves' marks along.
        if let [Participant { writer, pending }] = &mut self.participants[..]
            && pending.ending.is_none()
            && !writer.is_fenced()
        {
            let mut unstored = writer.unstored.take().map(|(save, _)| save).unwrap_or_default();
            for (save, _) in pending.saves.drain(..) {
                unstored.absorb(save);
            }
            writer.unstored = unstored.has_state().then(|| (unstored, error.clone()));
            return vec![Err(error)];
        }
        // Any other session ends. That includes every session of a joint save: half of a trade must never become current.
        let mut results = Vec::new();
        for index in 0..self.participants.len() {
            self.participants[index].writer.refused = true;
            let mut released = self.release_refused(index, true).await;
            if released.is_err() {
                // The state itself may be what storage refuses, and the player must be released all the same.
                released = self.release_refused(index, false).await;
            }
            results.push(match released {
                Ok(Some(stored_earlier)) => Ok(stored_earlier),
                Ok(None) | Err(_) => Err(error.clone()),
            });
        }
        results
    }

    /// Releases the player if they are still ours and, with `keep_state`, keeps the refused state in history. If that state
    /// turns out to be the repeat of a numbered save that was stored, this gives its revision instead.
    async fn release_refused(&mut self, index: usize, keep_state: bool) -> Result<Option<Revision>> {
        let storage = self.run.storage.clone();
        let (player, fence) = self.participants[index].key();
        let last = self.participants[index].pending.saves.iter().rfind(|(save, _)| save.has_state()).cloned();
        if let Some((Save { sequence: Some(sequence), .. }, _)) = &last {
            let find = || storage.tagged(player, Revision::NONE, sequence_tag(fence, *sequence));
            if let Some(revision) = storage.persist(find, |error| self.report(error)).await? {
                return Ok(Some(revision));
            }
        }
        loop {
            let head = self.read_head(index).await?;
            let is_ours = head.fence == Some(fence);
            // Erasing promises that nothing of the player is kept.
            let is_erased = head.erased.is_some() && head.checksum.is_none();
            let mut draft = storage.draft(Held { head, base: None });
            if is_ours {
                draft.head.release();
            }
            if let Some((save @ Save { content: Content::Document(document), .. }, time)) = &last
                && keep_state
                && !is_erased
            {
                let label =
                    Label { origin: Origin::Refused, reason: "refused save", ..save.label(*time, &self.run.name) };
                draft.add(Some(&Text::of(player, document)?), label);
                // History keeps only the newest refused state of each session.
                draft.forget.extend(self.participants[index].writer.refused_revision);
            }
            let kept = draft.revisions.last().map(|row| row.number);
            let has_nothing_to_write = !is_ours && kept.is_none();
            if has_nothing_to_write || storage.settle(&[draft.finish().0], |error| self.report(error)).await? {
                let writer = &mut self.participants[index].writer;
                writer.refused_revision = kept.or(writer.refused_revision);
                return Ok(None);
            }
        }
    }

    async fn read_head(&self, index: usize) -> Result<HeadState> {
        let storage = &self.run.storage;
        let (player, _) = self.participants[index].key();
        storage.persist(|| storage.head_state(player), |error| self.report(error)).await
    }

    /// Tells those who wait that an attempt has failed, and that there will be another.
    fn report(&self, error: &StorageError) {
        self.run.state.with(|state| {
            for participant in &self.participants {
                state.sessions.report_failure(participant, error);
            }
        });
    }
}

impl Writer {
    fn is_fenced(&self) -> bool {
        self.refused || self.held.head.fence != Some(self.fence)
    }

    /// Goes on from a head that somebody else has written.
    fn adopt(&mut self, head: HeadState) {
        // Saves are stored as differences from the base, so a copy of another base is of no use.
        self.held.base.take_if(|base| base.number != head.base);
        self.held.head = head;
    }
}

/// Writes a participant's pending saves into one draft, oldest first.
///
/// A save that cannot be written, such as one that is too large, is remembered as unstored. The next save with a state
/// absorbs it, so that the changes which it settled are still marked as done.
fn prepare(run: &Shared, Participant { writer, pending }: &Participant) -> Prepared {
    let mut draft = run.storage.draft(writer.held.clone());
    let mut unstored = writer.unstored.clone();
    let mut error = None;
    for (save, time) in &pending.saves {
        let is_repeat = save.sequence.is_some_and(|sequence| sequence <= draft.head.sequence);
        if is_repeat {
            continue;
        }
        let mut merged = None;
        if save.has_state()
            && let Some((mut earlier, _)) = unstored.take()
        {
            earlier.absorb(save.clone());
            merged = Some(earlier);
        }
        let save = merged.as_ref().unwrap_or(save);
        if let Some(sequence) = save.sequence {
            draft.tag = sequence_tag(writer.fence, sequence);
        }
        // Once the player has moved on, only a revision can show that a hand-over or a numbered last save went through.
        // So these make one even if the state is unchanged.
        let needs_revision = match pending.ending {
            Some(Ending::Transfer(_)) => true,
            Some(Ending::Release) => save.sequence.is_some(),
            None => false,
        };
        match save.write(&mut draft, save.label(*time, &run.name), needs_revision) {
            Ok(()) if save.has_state() => {
                draft.head.sequence = save.sequence.unwrap_or(draft.head.sequence);
                error = None;
            }
            Ok(()) => {}
            Err(cause) => {
                unstored = Some((save.clone(), cause.clone()));
                error = Some(cause);
            }
        }
    }
    if let Some(ending) = &pending.ending {
        // No later save can make up for a state that is unstored now, however long ago it failed.
        error = unstored.as_ref().map(|(_, cause)| cause.clone());
        draft.head.release();
        if let Ending::Transfer(transfer) = ending {
            draft.head.transfer = Some(transfer.clone());
        }
    }
    Prepared { draft, unstored, error }
}

/// Marks the revision of a numbered save, so that a repeat of it is recognised even after the session has ended.
fn sequence_tag(fence: Fence, sequence: u64) -> u64 {
    token_from(seeded_checksum_of(&sequence.to_le_bytes(), fence.0))
}
