//! Copying one storage into another.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use futures_util::stream::{self, StreamExt};
use uuid::Uuid;

use super::Storage;
use crate::backend::{Depth, Filter, InboxState, Stored};
use crate::format::{Draft, HeadState, Held};
use crate::{Result, Revision, RevisionInfo, StorageError};

/// Players in flight at once, so that their writes share commits.
const PARALLEL_PLAYERS: usize = 128;

/// A player's history goes to the target in commits of about this many stored bytes. The last also moves their head.
const MAX_COMMIT_BYTES: usize = 4 << 20;

/// How far [`Storage::migrate`] has come.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Migration {
    /// How many players the source knows, the removed included.
    pub total: usize,
    /// How many have been dealt with.
    pub done: usize,
    /// How many stored players the target is verified to have, with their history.
    pub players: usize,
    /// How many revisions were copied in this run.
    pub revisions: usize,
    /// Players of whom the target has a newer state. It stays current, and the source's went into history.
    pub newer_in_target: Vec<Uuid>,
    /// Players who were not copied, or whose copy does not match.
    pub failed: Vec<(Uuid, StorageError)>,
}

#[derive(Default)]
struct Copied {
    stored: bool,
    revisions: usize,
    newer_in_target: bool,
}

/// What came of copying one player's revisions.
enum Copies {
    /// Each as the target has it, by its number in the source, and how many of them are new there.
    Made(BTreeMap<Revision, RevisionInfo>, usize),
    /// One that another rests on is not in the source.
    BaseMissing,
    /// Somebody else has written the player in the target.
    Overtaken,
}

impl Storage {
    /// Copies every player with their history and inbox, and the shared records, into `target`, and reads the copy back
    /// to verify it. Running it again copies only what is missing and verifies everything.
    ///
    /// Servers may go on saving. Everybody who is online is copied as of one instant, so no trade is cut in half.
    /// A player who cannot be copied stops nobody else: see [`Migration::failed`].
    pub async fn migrate(&self, target: &Storage, mut progress: impl FnMut(&Migration)) -> Result<Migration> {
        target.check_writable()?;
        let mut online = Vec::new();
        for run in self.runs().await? {
            online.extend(self.players_of(run.id).await?);
        }
        let online: BTreeMap<_, _> = online.iter().copied().zip(self.read_many(&online, Depth::Head).await?).collect();
        let mut offline = self.known(Filter::All).await?;
        offline.retain(|player| !online.contains_key(player));

        let mut migration = Migration { total: online.len() + offline.len(), ..Migration::default() };
        // The online go first, before thinning takes the revisions of that instant.
        let players = online.into_iter().map(|(player, stored)| (player, Some(stored)));
        let players: Vec<_> = players.chain(offline.into_iter().map(|player| (player, None))).collect();
        let mut copies = stream::iter(players)
            .map(|(player, stored)| async move { (player, self.copy(target, player, stored).await) })
            .buffered(PARALLEL_PLAYERS);
        while let Some((player, result)) = copies.next().await {
            match result {
                Ok(copied) => {
                    migration.players += usize::from(copied.stored);
                    migration.revisions += copied.revisions;
                    migration.newer_in_target.extend(copied.newer_in_target.then_some(player));
                }
                Err(error) if error.is_transient() => return Err(error),
                Err(error) => migration.failed.push((player, error)),
            }
            migration.done += 1;
            progress(&migration);
        }
        for record in self.answered(self.0.backend.records(None)).await? {
            let there = target.record(&record.key).await?;
            if there.as_ref().is_none_or(|there| there.value != record.value) {
                target.swap_record(&record.key, there.as_ref(), record.value).await?;
            }
        }
        Ok(migration)
    }

    async fn copy(&self, target: &Storage, player: Uuid, mut stored: Option<Stored>) -> Result<Copied> {
        loop {
            let stored = match stored.take() {
                Some(stored) => stored,
                None => self.read_head(player).await?,
            };
            stored.outside.error.map_or(Ok(()), |error| Err(StorageError::damaged(player, error)))?;
            if let Some(copied) = self.try_copy(target, HeadState::from_row(player, stored.head.as_ref())?).await? {
                return Ok(copied);
            }
        }
    }

    /// `None` if either side changed meanwhile in a way that matters.
    async fn try_copy(&self, target: &Storage, head: HeadState) -> Result<Option<Copied>> {
        let player = head.player;
        let mut ours = self.timeline(player, Revision::NONE).await?;
        ours.retain(|info| info.revision <= head.last);
        let mut draft = target.draft(target.open_unowned(player).await?.held);
        let is_new_there = draft.head.last == Revision::NONE;
        let mut theirs = if is_new_there { Vec::new() } else { target.timeline(player, Revision::NONE).await? };
        if draft.head.erased >= Some(head.time) && head.current != Revision::NONE {
            return Ok(Some(Copied { newer_in_target: true, ..Copied::default() }));
        }
        let erasing = head.erased > draft.head.erased && head.erased >= Some(draft.head.time);
        if erasing {
            draft.head.erased = head.erased;
            draft.purge();
            theirs.clear();
        }
        let their_current = theirs.iter().find(|info| info.revision == draft.head.current);
        let descends = their_current.is_none_or(|current| ours.iter().any(|info| info.checksum == current.checksum));

        let (copies, added) = match self.copy_revisions(target, &ours, &theirs, &mut draft).await? {
            Copies::Made(copies, added) => (copies, added),
            Copies::BaseMissing => return self.changed_since(&head).await,
            Copies::Overtaken => return Ok(None),
        };
        let before = draft.head.current;
        let mut newer_in_target = false;
        if head.current != Revision::NONE {
            let Some(current) = copies.get(&head.current) else { return self.changed_since(&head).await };
            newer_in_target = !descends && draft.head.time > head.time;
            if !newer_in_target {
                draft.point_at(current, head.summary.clone());
            }
        }
        self.copy_inbox(target, &head, &mut draft).await?;

        let copied = Copied { stored: head.checksum.is_some(), revisions: added, newer_in_target };
        let differs =
            erasing || draft.head.current != before || copied.revisions + draft.inbox.len() + draft.pins.len() > 0;
        if differs && !target.commit([draft]).await? {
            return Ok(None);
        }
        target.verify(player, &copies, (!newer_in_target).then_some(head.checksum)).await?;
        Ok(Some(copied))
    }

    /// Adds what `theirs` lacks to `draft`. Numbers stay where they can. A draft that grows large is committed, and the next
    /// takes its place.
    async fn copy_revisions(
        &self,
        target: &Storage,
        ours: &[RevisionInfo],
        theirs: &[RevisionInfo],
        draft: &mut Draft,
    ) -> Result<Copies> {
        let identity = |info: &RevisionInfo| (info.tag, info.time, info.checksum, info.is_whole());
        let mut there = BTreeMap::<_, Vec<_>>::new();
        for info in theirs.iter().rev() {
            there.entry(identity(info)).or_default().push(info);
        }
        let mut copies = BTreeMap::new();
        let mut missing = Vec::new();
        for info in ours {
            match there.get_mut(&identity(info)).and_then(Vec::pop) {
                Some(copy) => {
                    draft.pins.extend((info.pinned && !copy.pinned).then_some((copy.revision, true)));
                    copies.insert(info.revision, copy.clone());
                }
                None => missing.push(info.clone()),
            }
        }
        // A base has a lower number than its deltas, and must be there before them.
        missing.sort_unstable_by_key(|info| info.revision);
        let mut added = 0;
        for batch in RevisionInfo::batches(&missing) {
            if draft.revisions.iter().map(|row| row.info.len() + row.body.len()).sum::<usize>() > MAX_COMMIT_BYTES {
                let placeholder = target.draft(Held { head: HeadState::default(), base: None });
                let (write, held) = mem::replace(draft, placeholder).finish();
                if !target.commit_writes(&[write]).await? {
                    return Ok(Copies::Overtaken);
                }
                *draft = target.draft(held);
            }
            let numbers: Vec<_> = batch.iter().map(|info| info.revision).collect();
            for (info, body) in self.bodies(draft.head.player, &numbers).await? {
                let revision = info.revision.max(draft.head.last.next());
                let base =
                    if info.is_whole() { Some(revision) } else { copies.get(&info.base).map(|base| base.revision) };
                let Some(base) = base else { return Ok(Copies::BaseMissing) };
                let number = info.revision;
                let copy = RevisionInfo { revision, base, ..info };
                draft.add_stored(&copy, body);
                copies.insert(number, copy);
                added += 1;
            }
        }
        Ok(Copies::Made(copies, added))
    }

    async fn copy_inbox(&self, target: &Storage, head: &HeadState, draft: &mut Draft) -> Result<()> {
        let theirs = target.answered(target.0.backend.inbox(head.player, None)).await?;
        let settled: BTreeSet<_> =
            theirs.iter().filter(|row| row.state == InboxState::Done).map(|row| &row.id).collect();
        for row in self.answered(self.0.backend.inbox(head.player, None)).await? {
            let (_, status) = crate::InboxEntry::from_row(head.player, &row)?;
            // The result of a change that was applied after `head` is not in this copy. The next run brings both.
            let too_new = matches!(status, crate::ChangeStatus::Done { revision, .. } if revision > Some(head.last));
            if !too_new && !settled.contains(&row.id) && !theirs.contains(&row) {
                draft.inbox.push(row);
            }
        }
        Ok(())
    }

    /// A revision that is needed has gone: thinned out or erased if the player was written since, and lost if not.
    async fn changed_since(&self, head: &HeadState) -> Result<Option<Copied>> {
        if self.head_state(head.player).await?.stamp == head.stamp {
            Err(StorageError::damaged(head.player, "a revision is missing from their history"))
        } else {
            Ok(None)
        }
    }

    async fn verify(
        &self,
        player: Uuid,
        copies: &BTreeMap<Revision, RevisionInfo>,
        current: Option<Option<u64>>,
    ) -> Result<()> {
        let with_documents: Vec<_> = copies.values().filter(|copy| !copy.is_removal()).cloned().collect();
        for batch in RevisionInfo::batches(&with_documents) {
            let numbers: Vec<_> = batch.iter().map(|copy| copy.revision).collect();
            let texts = self.texts(player, &numbers).await?;
            let intact = texts.iter().filter(|(_, text)| text.is_some());
            let intact: BTreeMap<_, _> = intact.map(|(info, _)| (info.revision, info.checksum)).collect();
            if let Some(copy) = batch.iter().find(|copy| intact.get(&copy.revision) != Some(&copy.checksum)) {
                let problem = format!("revision {} of the copy fails its checksum", copy.revision);
                return Err(StorageError::damaged(player, problem));
            }
        }
        let found = self.head_state(player).await?.checksum;
        if current.is_none_or(|checksum| checksum.is_none() || checksum == found) {
            Ok(())
        } else {
            Err(StorageError::damaged(player, "the copy's current state is not the source's"))
        }
    }
}
