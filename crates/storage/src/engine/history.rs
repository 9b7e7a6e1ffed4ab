//! A player's past: reading it, and adding to it.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use jiff::{SignedDuration, Timestamp};
use uuid::Uuid;
use wayhold_document::Document;

use super::{Page, Storage, to_the_millisecond};
use crate::backend::MAX_BATCH;
use crate::format::{HeadState, Held, Label, Text, expand, state_at};
use crate::{Origin, Result, Revision, RevisionInfo, StorageError};

/// How many revision numbers a look at the end of history covers at first. Each further try covers four times as many.
const FIRST_LOOK_BACK: u64 = 16;

/// How the reason of a rekey starts.
pub(super) const REKEY_FROM: &str = "rekey from ";

/// A point in a player's history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum At {
    /// That revision.
    Revision(Revision),
    /// The last state at or before that time.
    Time(Timestamp),
}

impl From<Revision> for At {
    fn from(revision: Revision) -> Self {
        Self::Revision(revision)
    }
}

impl From<Timestamp> for At {
    fn from(time: Timestamp) -> Self {
        Self::Time(time)
    }
}

/// One revision, with its document.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Version {
    /// Its line in the history.
    pub info: RevisionInfo,
    /// `None` if this revision removed the player.
    pub document: Option<Document>,
    /// Exactly what was stored.
    pub bytes: Bytes,
}

/// What [`Storage::import`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportOutcome {
    /// It is the newest known, and is now the player's state.
    Current(Revision),
    /// It went into history.
    History(Revision),
    /// History already had this state at that time.
    Known(Revision),
    /// The player was erased, so it was passed over.
    Erased,
}

impl Storage {
    /// Up to `limit` revisions, newest first, beginning after the page that ended with `after`.
    pub async fn history(
        &self,
        player: Uuid,
        after: Option<Revision>,
        limit: usize,
    ) -> Result<Page<RevisionInfo, Revision>> {
        let fills_the_page = |recent: &[RevisionInfo]| match after {
            Some(after) => {
                recent.iter().position(|info| info.revision == after).is_some_and(|older| older > limit.max(1))
            }
            None => recent.len() > limit.max(1),
        };
        let mut items = self.look_back(player, limit as u64, fills_the_page).await?;
        if let Some(after) = after {
            // If that revision has been thinned out since, the nearest older one stands in for it.
            let nearest = items
                .iter()
                .enumerate()
                .filter(|(_, info)| info.revision <= after)
                .max_by_key(|(_, info)| info.revision);
            items.truncate(nearest.map_or(0, |(index, info)| index + usize::from(info.revision != after)));
        }
        let more = items.len() > limit.max(1);
        let items: Vec<_> = items.into_iter().rev().take(limit.max(1)).collect();
        let next = if more { items.last().map(|info| info.revision) } else { None };
        Ok(Page { next, items })
    }

    /// The revisions numbered `from` or higher, oldest first. It costs no more for a long past.
    pub async fn history_since(&self, player: Uuid, from: Revision) -> Result<Vec<RevisionInfo>> {
        self.timeline(player, from).await
    }

    /// The end of the player's history, oldest first: so much that `is_enough` says so, or else all of it.
    ///
    /// It costs about what it gives, however long the past before that is.
    pub async fn recent_history(
        &self,
        player: Uuid,
        is_enough: impl Fn(&[RevisionInfo]) -> bool,
    ) -> Result<Vec<RevisionInfo>> {
        self.look_back(player, 0, is_enough).await
    }

    async fn look_back(
        &self,
        player: Uuid,
        at_least: u64,
        is_enough: impl Fn(&[RevisionInfo]) -> bool,
    ) -> Result<Vec<RevisionInfo>> {
        // History can be read even where the head cannot.
        let Ok(head) = HeadState::from_row(player, self.read_head(player).await?.head.as_ref()) else {
            return self.timeline(player, Revision::NONE).await;
        };
        self.look_back_from(&head, at_least, is_enough).await
    }

    /// As [`look_back`](Self::look_back), for a caller who has just read the player's head.
    async fn look_back_from(
        &self,
        head: &HeadState,
        at_least: u64,
        is_enough: impl Fn(&[RevisionInfo]) -> bool,
    ) -> Result<Vec<RevisionInfo>> {
        let player = head.player;
        if head.last == Revision::NONE {
            return Ok(Vec::new());
        }
        let mut span = at_least.saturating_add(FIRST_LOOK_BACK);
        while span < head.last.0 {
            let mut recent = self.timeline(player, Revision(head.last.0 - span)).await?;
            recent.drain(..complete_from(&recent, head.current));
            if is_enough(&recent) {
                return Ok(recent);
            }
            span = span.saturating_mul(4);
        }
        self.timeline(player, Revision::NONE).await
    }

    /// The player as they were, or `None` if history has no such revision or does not reach that far back.
    pub async fn revision(&self, player: Uuid, at: impl Into<At>) -> Result<Option<Version>> {
        let number = match at.into() {
            At::Revision(number) => Some(number),
            At::Time(time) => {
                let recent = self.recent_history(player, |recent| reaches(recent, time)).await?;
                state_at(&recent, time).map(|info| info.revision)
            }
        };
        Ok(self.revisions(player, number.as_slice()).await?.pop())
    }

    /// Those of the revisions that exist, in the order asked for. Far quicker than one call each.
    ///
    /// All of them are in memory at once. Read a long list in [batches](RevisionInfo::batches).
    pub async fn revisions(&self, player: Uuid, numbers: &[Revision]) -> Result<Vec<Version>> {
        let version = |(info, text): (RevisionInfo, Option<Bytes>)| {
            if info.is_removal() {
                return Ok(Version { info, document: None, bytes: Bytes::new() });
            }
            let damaged = |problem: &dyn ToString| {
                StorageError::damaged(player, format!("revision {} {}", info.revision, problem.to_string()))
            };
            let bytes = text.ok_or_else(|| damaged(&"fails its checksum"))?;
            let document = Document::parse(bytes.clone()).map_err(|error| damaged(&error))?;
            Ok(Version { info, document: Some(document), bytes })
        };
        self.texts(player, numbers).await?.into_iter().map(version).collect()
    }

    /// Exempts a revision from thinning, or ends that. The player may be online.
    pub async fn pin(&self, player: Uuid, revision: Revision, pinned: bool) -> Result<()> {
        loop {
            let mut draft = self.draft(Held { head: self.head_state(player).await?, base: None });
            if self.bodies(player, &[revision]).await?.is_empty() {
                return Err(StorageError::NoSuchRevision { player, revision });
            }
            draft.pins.push((revision, pinned));
            if self.commit([draft]).await? {
                return Ok(());
            }
        }
    }

    /// Takes a player's file, as it was at `time`, into history, byte for byte. Doing it again changes nothing.
    ///
    /// It becomes their state only if it is the newest known, which is refused while they are online.
    pub async fn import(
        &self,
        player: Uuid,
        file: Bytes,
        time: Timestamp,
        reason: &str,
        author: &str,
    ) -> Result<ImportOutcome> {
        let label = Label { time: to_the_millisecond(time), reason, author, origin: Origin::Import };
        self.import_as(player, file, label, true).await
    }

    /// As [`import`](Self::import), but it never becomes the player's state, even if they have none.
    ///
    /// History ends with the present, so a file that is no older than their state is dated just before that. It is
    /// kept as [never having been current](Origin::Refused), since the present did not follow from it.
    pub async fn import_into_history(
        &self,
        player: Uuid,
        file: Bytes,
        time: Timestamp,
        reason: &str,
        author: &str,
    ) -> Result<ImportOutcome> {
        let label = Label { time: to_the_millisecond(time), reason, author, origin: Origin::Import };
        self.import_as(player, file, label, false).await
    }

    async fn import_as(
        &self,
        player: Uuid,
        file: Bytes,
        mut label: Label<'_>,
        may_become_current: bool,
    ) -> Result<ImportOutcome> {
        let document = Document::parse(file.clone()).map_err(|error| StorageError::damaged(player, error))?;
        let text = Text::exactly(file, &document);
        loop {
            let mut held = self.open_player(player).await?.held;
            if held.head.erased.is_some_and(|erased| label.time <= erased || held.head.current == Revision::NONE) {
                return Ok(ImportOutcome::Erased);
            }
            let has_state = held.head.current != Revision::NONE;
            let is_newest = !has_state || label.time >= held.head.time;
            if is_newest && held.head.checksum == Some(text.checksum) {
                return Ok(ImportOutcome::Known(held.head.current));
            }
            if has_state && !may_become_current && label.time >= held.head.time {
                label.time = held.head.time - SignedDuration::from_millis(1);
                label.origin = Origin::Refused;
            }
            let mut era = held.head.era;
            let becomes_current = is_newest && may_become_current;
            // What only history has, and is later than the player's state, is still to become their state.
            if !becomes_current || (has_state && label.time == held.head.time) {
                let just_before = label.time - SignedDuration::from_millis(1);
                // One state more, since what an earlier import has set aside lies just before the state of that time.
                let is_enough = |recent: &[RevisionInfo]| reaches(recent.get(1..).unwrap_or_default(), just_before);
                let history = self.look_back_from(&held.head, 0, is_enough).await?;
                let at_that_time = history.iter().filter(|info| info.time == label.time);
                // One that was newer than the present at an earlier import is no more of a past state now.
                let set_aside =
                    history.iter().filter(|info| info.origin == Origin::Refused && info.reason == label.reason);
                let mut then = at_that_time.chain(state_at(&history, label.time)).chain(set_aside);
                if label.origin == Origin::Import {
                    era = state_at(&history, label.time).map_or(0, |state| state.era);
                }
                if let Some(known) = then.find(|info| info.checksum == Some(text.checksum)) {
                    return Ok(ImportOutcome::Known(known.revision));
                }
            }
            if becomes_current {
                self.check_writable()?;
                self.require_unowned(&mut held.head).await?;
            }
            let mut draft = self.draft(held);
            let imported = if becomes_current {
                ImportOutcome::Current(draft.advance(Some(text.clone()), label))
            } else {
                draft.head.summary = draft.head.summary.clone().following(&text.summary);
                ImportOutcome::History(draft.add_in(era, Some(&text), label).revision)
            };
            if self.commit([draft]).await? {
                return Ok(imported);
            }
        }
    }

    /// The revisions numbered `from` or higher, oldest first.
    pub(crate) async fn timeline(&self, player: Uuid, from: Revision) -> Result<Vec<RevisionInfo>> {
        let rows = self.answered(self.0.backend.history(player, from)).await?;
        let mut history = rows.iter().map(|row| RevisionInfo::from_row(player, row)).collect::<Result<Vec<_>>>()?;
        history.sort_unstable_by_key(RevisionInfo::place);
        Ok(history)
    }

    /// Those of the revisions that exist, as they are stored, by ascending number.
    pub(super) async fn bodies(&self, player: Uuid, numbers: &[Revision]) -> Result<Vec<(RevisionInfo, Bytes)>> {
        let numbers: BTreeSet<_> = numbers.iter().copied().filter(|number| i64::try_from(number.0).is_ok()).collect();
        let mut bodies = Vec::with_capacity(numbers.len());
        for numbers in Vec::from_iter(numbers).chunks(MAX_BATCH) {
            for row in self.answered(self.0.backend.revisions(player, numbers)).await? {
                bodies.push((RevisionInfo::from_row(player, &row)?, row.body));
            }
        }
        bodies.sort_unstable_by_key(|(info, _)| info.revision);
        Ok(bodies)
    }

    /// Those of the revisions that exist, in the order asked for, each with its text if that is intact.
    pub(super) async fn texts(&self, player: Uuid, numbers: &[Revision]) -> Result<Vec<(RevisionInfo, Option<Bytes>)>> {
        let bodies = self.bodies(player, numbers).await?;
        let bases: Vec<_> = bodies.iter().filter(|(info, _)| !info.is_whole()).map(|(info, _)| info.base).collect();
        let bases = self.bodies(player, &bases).await?;
        let bases: BTreeMap<_, _> =
            bases.iter().filter_map(|(info, body)| Some((info.revision, expand(info, body, None)?))).collect();
        let text = |number: &Revision| {
            let (info, body) = &bodies[bodies.binary_search_by_key(number, |(info, _)| info.revision).ok()?];
            Some((info.clone(), expand(info, body, bases.get(&info.base).map(|base| &base[..]))))
        };
        Ok(numbers.iter().filter_map(text).collect())
    }
}

/// Where `recent`, which is all revisions from some number on, begins to be exactly the end of the whole history.
///
/// History is in the order of time. An import or a refused save can have a high number and an early time, and then belongs
/// among revisions that were not read. Every other revision follows all that have lower numbers, except for those that a
/// rekey has brought from another player's history.
fn complete_from(recent: &[RevisionInfo], current: Revision) -> usize {
    let rekeys = recent.iter().filter(|info| info.reason.starts_with(REKEY_FROM));
    let in_order = rekeys.map(|info| info.revision).max().unwrap_or(Revision::NONE)..=current;
    let follows_all_before = |info: &RevisionInfo| {
        in_order.contains(&info.revision) && !matches!(info.origin, Origin::Import | Origin::Refused)
    };
    recent.iter().position(follows_all_before).unwrap_or(recent.len())
}

/// Whether no earlier part of history can have the state at `time`. Once a clock has gone back, any part can.
fn reaches(recent: &[RevisionInfo], time: Timestamp) -> bool {
    recent.first().is_some_and(|first| first.era == 0) && state_at(recent, time).is_some()
}
