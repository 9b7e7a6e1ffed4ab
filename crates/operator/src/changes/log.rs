//! The changes that a player has been sent, and what became of each.
//!
//! Storage applies an id once. So another try of a change, and its undo, each have an id that follows from the change's
//! own. However many operators ask for either, there is one.

use std::collections::HashMap;

use uuid::Uuid;
use wayhold::change::{Change, ChangeRequest, Outcome, Patch, Status};
use wayhold::player::LooseStack;
use wayhold_storage::backend::MAX_KEY_BYTES;
use wayhold_storage::{ChangeStatus, InboxEntry, InboxView, Origin, Revision, RevisionInfo};

use super::overwrites::{self, Overwrite};
use crate::context::Context;
use crate::error::{InvalidRequest, Result};
use crate::history::History;

/// How the reason of an undo starts. The reason of what it takes back follows.
pub(super) const UNDO: &str = "undo ";

/// How the reason starts of the entry that keeps a caller's key for an undo. The id of what it undoes follows.
const UNDO_OF: &str = "undo the change ";

const RETRY_ENDING: &str = "+retry";
const UNDO_ENDING: &str = "+undo";

/// One player's changes.
pub(crate) struct ChangeLog<'a> {
    pub(super) context: &'a Context,
    pub(super) player: Uuid,
    /// Their latest changes, if the game has saved over them. The inbox may not say so yet.
    overwrites: Vec<Overwrite>,
}

/// One entry of the inbox, waiting or done.
#[derive(Debug, Clone)]
pub(crate) struct Logged {
    pub entry: InboxEntry,
    pub status: ChangeStatus,
    pub outcome: Outcome,
}

/// The changes in a state that the player never had, since the game saved over them.
pub(super) struct Overwritten {
    pub changes: Vec<Logged>,
    /// The state that they had instead. `None` if there are no such changes, or history no longer has it.
    pub before: Option<Revision>,
}

impl<'a> ChangeLog<'a> {
    /// `revision` is the player's current one.
    pub async fn open(context: &'a Context, player: Uuid, revision: Revision) -> Result<Self> {
        Ok(Self { context, player, overwrites: overwrites::find(context, player, revision).await? })
    }

    pub async fn read(context: &'a Context, player: Uuid) -> Result<Self> {
        let (_, view) = context.storage.load_with_inbox(player).await?;
        Self::open(context, player, view.revision).await
    }

    pub fn overwrites(&self) -> &[Overwrite] {
        &self.overwrites
    }

    /// Writes into the inbox which changes were overwritten, since the saves that show it will be thinned.
    pub async fn record_overwrites(&self) -> Result<()> {
        if self.overwrites.is_empty() {
            return Ok(());
        }
        let storage = &self.context.storage;
        for stored in storage.changes(self.player, None).await? {
            let logged = self.logged(stored.clone());
            if logged.entry != stored.0 || logged.status != stored.1 {
                let is_as_read = |view: &InboxView| !logged.is_pending() || view.pending.contains(&stored);
                storage.amend(self.player, &logged.entry, &logged.status, is_as_read).await?;
            }
        }
        Ok(())
    }

    /// The latest try of the change with this id.
    pub async fn find(&self, id: &str) -> Result<Option<Logged>> {
        let mut latest = None;
        let mut id = id.to_owned();
        while let Some(stored) = self.context.storage.changes(self.player, Some(&id)).await?.pop() {
            let logged = self.logged(stored);
            if !logged.may_be_sent_again() {
                return Ok(Some(logged));
            }
            id = retry_id(&id);
            latest = Some(logged);
        }
        Ok(latest)
    }

    /// The newest tries of changes, oldest first: so many that `is_enough` says so, or else all.
    async fn newest(&self, is_enough: impl Fn(&[Logged]) -> bool) -> Result<Vec<Logged>> {
        let mut count = 2;
        loop {
            let stored = self.context.storage.newest_changes(self.player, count).await?;
            let newest: Vec<_> = stored.into_iter().map(|stored| self.logged(stored)).collect();
            if newest.len() < count as usize || is_enough(&newest) {
                return Ok(newest);
            }
            count = count.saturating_mul(4);
        }
    }

    /// Every try that waits or has failed, among some others, oldest first.
    async fn unsuccessful(&self) -> Result<Vec<Logged>> {
        let storage = &self.context.storage;
        // Until an overwrite is recorded, storage takes that change for a success.
        let stored = if self.overwrites.is_empty() {
            storage.unsuccessful_changes(self.player).await?
        } else {
            storage.changes(self.player, None).await?
        };
        Ok(stored.into_iter().map(|stored| self.logged(stored)).collect())
    }

    /// What the inbox lists: the changes that wait, and those that failed with nobody there to hear of it.
    pub async fn open_changes(&self) -> Result<Vec<Logged>> {
        let mut open = Vec::new();
        for logged in self.unsuccessful().await? {
            let is_open = if logged.is_pending() {
                !matches!(logged.change(), Some(Change::SaveNow | Change::Cancel { .. }))
            } else {
                logged.has_failed_unseen() && !self.is_dealt_with(&logged.entry.id).await?
            };
            if is_open {
                open.push(logged);
            }
        }
        Ok(open)
    }

    /// Whether the change with this id has been tried again, or undone.
    async fn is_dealt_with(&self, id: &str) -> Result<bool> {
        for next in [retry_id(id), undo_id(id)] {
            if self.context.storage.change_status(self.player, &next).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The newest change that is no undo, and has not been undone. If its undo was undone, that stands for it.
    pub async fn last_to_undo(&self) -> Result<Option<Logged>> {
        let newest = self.newest(|newest| last_to_undo(newest).is_some()).await?;
        Ok(last_to_undo(&newest).cloned())
    }

    /// The id of the change that an undo with the caller's `key` is about. The first time that is the last change, and it
    /// is recorded, so that a repeat does not go on to the one before. A key that is a change's id means that change.
    pub async fn to_undo_for(&self, key: &str, dry_run: bool) -> Result<Option<String>> {
        loop {
            if let Some(known) = self.find(key).await? {
                return Ok(Some(known.entry.reason.strip_prefix(UNDO_OF).unwrap_or(key).to_owned()));
            }
            check_callers_id(key)?;
            let Some(Logged { entry: last, .. }) = self.last_to_undo().await? else { return Ok(None) };
            let entry = InboxEntry::new(key, "").by(&*self.context.author).reason(format!("{UNDO_OF}{}", last.id));
            let outcome = Outcome::new(Status::Unchanged, "it is the key of an undo").encode();
            if dry_run || self.context.storage.submit_done(self.player, &entry, outcome).await? {
                return Ok(Some(last.id));
            }
        }
    }

    /// For the revision of each undo that was sent after `change`, that of the change which it undid.
    pub async fn undone_since(&self, change: &Logged) -> Result<HashMap<Revision, Revision>> {
        let has_every_pair = |newest: &[Logged]| {
            let Some(start) = newest.iter().position(|logged| logged.entry.id == change.entry.id) else { return false };
            let undone = undone_revisions(newest);
            let undos = newest[start + 1..].iter().filter(|logged| logged.entry.reason.starts_with(UNDO));
            undos.filter_map(Logged::revision).all(|revision| undone.contains_key(&revision))
        };
        Ok(undone_revisions(&self.newest(has_every_pair).await?))
    }

    /// The changes that the game has saved over, by the revision that each had made.
    pub async fn overwritten_revisions(&self) -> Result<HashMap<Revision, Logged>> {
        let failed = self.unsuccessful().await?.into_iter().filter(Logged::may_be_sent_again);
        Ok(failed.filter_map(|failed| Some((failed.revision()?, failed))).collect())
    }

    pub(super) async fn overwritten_in(&self, state: &RevisionInfo) -> Result<Overwritten> {
        let mut overwritten = Overwritten { changes: Vec::new(), before: None };
        if state.origin != Origin::Change {
            return Ok(overwritten);
        }
        let mut by_revision = self.overwritten_revisions().await?;
        let mut revision = state.revision;
        while let Some(change) = by_revision.remove(&revision) {
            overwritten.changes.push(change);
            overwritten.before =
                History::new(self.context, self.player).replaced_by(revision).await?.map(|it| it.revision);
            revision = overwritten.before.unwrap_or(Revision::NONE);
        }
        Ok(overwritten)
    }

    /// Takes a failed change off the inbox's list. Its id still does not count as delivered.
    pub async fn discard(&self, failed: &Logged) -> Result<()> {
        let message = format!("{}; discarded by {}", failed.outcome.message, self.context.author);
        let outcome = Outcome::refused(message).encode();
        let status = ChangeStatus::Done { outcome, revision: failed.revision() };
        let without_body = InboxEntry { body: Default::default(), ..failed.entry.clone() };
        self.context.storage.amend(self.player, &without_body, &status, |_| true).await?;
        Ok(())
    }

    fn logged(&self, (entry, status): (InboxEntry, ChangeStatus)) -> Logged {
        let mut logged = Logged { outcome: Outcome::from(&status), entry, status };
        if !self.overwrites.is_empty() && !logged.outcome.status.is_failure() {
            logged.apply_overwrites(&self.overwrites);
        }
        logged
    }
}

impl Logged {
    /// `None` if its body was not kept, or is from a newer Wayhold.
    pub fn change(&self) -> Option<Change> {
        Some(ChangeRequest::decode(&self.entry.body).ok()?.change)
    }

    pub fn is_pending(&self) -> bool {
        !matches!(self.status, ChangeStatus::Done { .. })
    }

    /// The one that it made. For a change that arrived in parts, that of the last.
    pub fn revision(&self) -> Option<Revision> {
        match self.status {
            ChangeStatus::Done { revision, .. } => revision,
            _ => None,
        }
    }

    /// Whether its id does not count as delivered. An operator's cancelling is final.
    pub fn may_be_sent_again(&self) -> bool {
        self.outcome.status.is_failure() && !self.outcome.is_cancelled()
    }

    /// Whoever hears of a failure drops the entry's body, so one that has its body was not heard of.
    fn has_failed_unseen(&self) -> bool {
        let is_unseen = self.outcome.status == Status::Overwritten || !self.entry.body.is_empty();
        self.may_be_sent_again() && is_unseen && self.is_about_their_state()
    }

    fn is_about_their_state(&self) -> bool {
        !matches!(
            self.change(),
            Some(Change::Tell { .. } | Change::Kick { .. } | Change::SaveNow | Change::Cancel { .. })
        )
    }

    pub fn can_be_undone(&self) -> bool {
        match self.inverse() {
            _ if self.is_pending() => self.is_about_their_state(),
            _ if self.may_be_sent_again() => self.outcome.status == Status::Overwritten,
            _ if self.revision().is_some() => self.is_about_their_state(),
            // It was cancelled, perhaps after a part had arrived.
            inverse => inverse.is_some_and(|inverse| !inverse.is_empty()),
        }
    }

    pub fn is_a_gift(&self) -> bool {
        self.entry.reason.starts_with("give ")
    }

    pub fn is_a_teleport(&self) -> bool {
        let reason = self.entry.reason.trim_start_matches(UNDO);
        matches!(self.change(), Some(Change::Teleport(_)))
            || reason == "teleport"
            || reason.starts_with("restore location ")
    }

    /// What takes back as much of it as has been done.
    pub fn inverse(&self) -> Option<Patch> {
        match self.change() {
            Some(Change::Patch { inverse, .. }) if self.is_pending() => Some(*inverse),
            _ => self.outcome.inverse.as_deref().cloned(),
        }
    }

    /// The stacks that it would still give back. A gift gives nothing back.
    pub fn returning(&self) -> Vec<LooseStack> {
        match self.change() {
            Some(Change::Patch { patch, .. }) => patch.give,
            _ => Vec::new(),
        }
    }

    fn apply_overwrites(&mut self, overwrites: &[Overwrite]) {
        // What had arrived of a change that came in parts is to come again with the rest.
        if let Some(Change::Patch { mut patch, mut inverse }) = self.change() {
            let is_lost = |after| overwrites.iter().any(|overwrite| overwrite.before == after);
            let lost: Vec<_> = inverse.take.extract_if(.., |given| is_lost(given.after)).collect();
            if !lost.is_empty() {
                patch.give.extend(lost.into_iter().map(|given| given.stack));
                self.entry.body = ChangeRequest::from(Change::Patch { patch, inverse }).encode();
                if self.is_pending() {
                    self.outcome =
                        Outcome::new(Status::Waiting, "the game overwrote what had arrived, so that waits too");
                    self.status = ChangeStatus::Waiting { note: self.outcome.encode() };
                }
            }
        }
        if let Some(revision) = self.revision()
            && overwrites.iter().any(|overwrite| overwrite.change.revision == revision)
        {
            self.outcome = Outcome::new(Status::Overwritten, "the game overwrote it, so they were online");
            self.status = ChangeStatus::Done { outcome: self.outcome.encode(), revision: Some(revision) };
        }
    }
}

fn by_id(all: &[Logged]) -> HashMap<&str, &Logged> {
    all.iter().map(|logged| (logged.entry.id.as_str(), logged)).collect()
}

/// `newest` is the end of the log, so it has every undo and retry of each change in it.
fn last_to_undo(newest: &[Logged]) -> Option<&Logged> {
    let by_id = by_id(newest);
    for change in newest.iter().rev().filter(|change| !change.entry.reason.starts_with(UNDO)) {
        let mut last = change;
        let mut stands = true;
        while let Some(undo) = undo_of(last, &by_id) {
            last = undo;
            stands = !stands;
        }
        if stands && last.can_be_undone() && !by_id.contains_key(&*retry_id(&last.entry.id)) {
            return Some(last);
        }
    }
    None
}

fn undone_revisions(changes: &[Logged]) -> HashMap<Revision, Revision> {
    let by_id = by_id(changes);
    changes.iter().filter_map(|change| Some((undo_of(change, &by_id)?.revision()?, change.revision()?))).collect()
}

/// The try of `change`'s undo that has not failed.
fn undo_of<'a>(change: &Logged, by_id: &HashMap<&str, &'a Logged>) -> Option<&'a Logged> {
    let mut undo = *by_id.get(&*undo_id(&change.entry.id))?;
    while undo.may_be_sent_again() {
        undo = by_id.get(&*retry_id(&undo.entry.id))?;
    }
    Some(undo)
}

/// A caller's id must not be one that follows from another change's.
pub(super) fn check_callers_id(id: &str) -> Result<(), InvalidRequest> {
    if id.ends_with(RETRY_ENDING) || id.ends_with(UNDO_ENDING) { Err(InvalidRequest::ReservedId) } else { Ok(()) }
}

/// The id of the change that the undo with this id takes back.
pub(super) fn undone_by(id: &str) -> Option<&str> {
    first_try_of(id).strip_suffix(UNDO_ENDING)
}

/// The id that a change had before it was tried again.
pub(super) fn first_try_of(id: &str) -> &str {
    id.trim_end_matches(RETRY_ENDING)
}

/// The id of the next try of a change that has failed.
pub(crate) fn retry_id(id: &str) -> String {
    following_id(id, RETRY_ENDING)
}

pub(super) fn undo_id(id: &str) -> String {
    following_id(id, UNDO_ENDING)
}

fn following_id(id: &str, ending: &str) -> String {
    if id.len() + ending.len() <= MAX_KEY_BYTES {
        format!("{id}{ending}")
    } else {
        format!("{}{ending}", Uuid::new_v5(&Uuid::NAMESPACE_OID, id.as_bytes()))
    }
}
