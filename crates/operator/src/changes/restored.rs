//! What restores, undos and imports have put right already, so that nothing is put right twice.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use wayhold::player::{Inventory, ItemChange};
use wayhold_document::Document;
use wayhold_storage::{Origin, Revision, RevisionInfo};

use super::log::UNDO;
use super::plan::Situation;
use super::reason::RestoreReason;
use super::supersede::Gains;
use crate::error::Result;
use crate::history::{History, once_current};

/// A revision's place in history. Its number alone does not tell, since an old backup can be imported late.
pub(super) type Moment = (u64, Timestamp, Revision);

pub(super) fn moment(info: &RevisionInfo) -> Moment {
    info.place()
}

/// The stretch of history in which the items that are in question came or went.
pub(super) struct Span {
    /// The last moment before it.
    pub after: Moment,
    pub until: Moment,
    /// Restoring all containers as they were at this moment, or before it, leaves nothing to put right.
    pub last_untouched: Moment,
    /// Of the changes within it whose undos count.
    pub reasons: BTreeSet<String>,
}

/// What was done about one [`Span`] since, to each item by its id without a state. What was undone or overwritten does
/// not count.
#[derive(Debug, Default)]
pub(super) struct Restored {
    /// With what is still to be given.
    pub gave: BTreeMap<String, i64>,
    pub took: BTreeMap<String, i64>,
    /// Whether all their containers were put back to before the span. Counts cannot show that, where the same restore
    /// took away what they had earned.
    pub is_rolled_back: bool,
}

/// What a change has to do with a span.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    PutsRight,
    RollsBack,
    /// It undoes one of the above.
    TakesBack,
}

impl Restored {
    /// `states` are consecutive, oldest first. Each is compared with the one before, unless it `is_own`.
    pub async fn among(
        states: &[RevisionInfo],
        span: &Span,
        is_own: impl Fn(&RevisionInfo) -> bool,
        situation: &Situation<'_>,
    ) -> Result<Self> {
        let mut restored = Self::default();
        let mut giving = BTreeSet::new();
        for (entry, _) in &situation.present.inbox.pending {
            if matches!(span.role_of(&entry.reason, situation).await?, Some(Role::PutsRight | Role::RollsBack)) {
                giving.insert(entry.reason.as_str());
            }
        }
        restored.gave = Gains::of_stacks(&situation.present.returning(|reason| giving.contains(reason))).0;

        let mut steps = Vec::new();
        for pair @ [_, info] in states.array_windows().filter(|[_, info]| !is_own(info)) {
            if info.origin == Origin::Import {
                steps.push((pair, Role::PutsRight));
            } else if let Some(role) = span.role_of(&info.reason, situation).await? {
                steps.push((pair, role));
            }
        }
        if steps.is_empty() {
            return Ok(restored);
        }

        let overwritten = situation.log.overwritten_revisions().await?;
        let history = History::new(situation.context, situation.present.uuid);
        let mut rollbacks = Vec::new();
        for (pair @ [_, info], role) in steps {
            if overwritten.contains_key(&info.revision) {
                continue;
            }
            if role == Role::RollsBack {
                rollbacks.push(info.reason.as_str());
            } else if let Some(undone) = rollbacks.iter().position(|it| info.reason.strip_prefix(UNDO) == Some(it)) {
                rollbacks.remove(undone);
            }
            let mut inventories = Vec::new();
            history.walk(pair, |_, state: Document| inventories.push(Inventory::of(&state))).await?;
            if let [before, after] = &inventories[..] {
                restored.add(before, after, role);
            }
        }
        restored.is_rolled_back = !rollbacks.is_empty();
        Ok(restored)
    }

    fn add(&mut self, before: &Inventory, after: &Inventory, role: Role) {
        for ItemChange { id, before, after } in ItemChange::between(before, after) {
            let is_of_giving = (after > before) != (role == Role::TakesBack);
            let (totals, change) =
                if is_of_giving { (&mut self.gave, after - before) } else { (&mut self.took, before - after) };
            let total = totals.entry(id).or_default();
            *total = (*total + change).max(0);
        }
    }
}

impl Span {
    /// With the states from the last one in it to the present.
    pub async fn between(after: Moment, until: Moment, situation: &Situation<'_>) -> Result<(Self, Vec<RevisionInfo>)> {
        let history = History::new(situation.context, situation.present.uuid);
        let reaches_back =
            |states: &[RevisionInfo]| states.first().is_some_and(|first| moment(first) <= after.min(until));
        let mut states = once_current(history.recent_states(reaches_back).await?);
        let first_after = |limit| states.partition_point(|info| moment(info) <= limit);
        let (start, end) = (first_after(after.min(until)), first_after(until));
        let changes = states[start..end].iter().filter(|info| info.origin == Origin::Change);
        let reasons = changes.map(|change| change.reason.clone()).collect();
        Ok((Self { after, until, last_untouched: after, reasons }, states.split_off(end.saturating_sub(1))))
    }

    /// Taking back the undo of a restore gives again what that was about, which others may have given meanwhile.
    pub async fn widened_to(self, restore: &RestoreReason, situation: &Situation<'_>) -> Result<Self> {
        let Some(from) = moment_of(Some(restore.from), situation).await? else { return Ok(self) };
        let (mut wider, _) = Self::between(from.min(self.after), self.after, situation).await?;
        wider.reasons.retain(|reason| RestoreReason::parse(reason.trim_start_matches(UNDO)).is_none());
        Ok(Self { after: wider.after, reasons: wider.reasons, ..self })
    }

    /// `None` if the change with this reason is about other items, such as those of another death.
    async fn role_of(&self, reason: &str, situation: &Situation<'_>) -> Result<Option<Role>> {
        let mut original = reason;
        let mut undos = 0;
        while let Some(undone) = original.strip_prefix(UNDO) {
            original = undone;
            undos += 1;
            if self.reasons.contains(original) {
                return Ok(Some(if undos % 2 == 1 { Role::PutsRight } else { Role::TakesBack }));
            }
        }
        let Some(restore) = RestoreReason::parse(original) else { return Ok(None) };

        // A revision that has been thinned may have been anywhere, so the restore then counts.
        let from = moment_of(Some(restore.from), situation).await?;
        let until = moment_of(restore.until, situation).await?;
        if from.is_some_and(|from| from >= self.until) || until.is_some_and(|until| until <= self.after) {
            return Ok(None);
        }
        let is_from_before = from.is_some_and(|from| from <= self.last_untouched);
        Ok(Some(match undos {
            0 if restore.replaces_containers() && is_from_before => Role::RollsBack,
            _ if undos % 2 == 1 => Role::TakesBack,
            _ => Role::PutsRight,
        }))
    }
}

async fn moment_of(revision: Option<Revision>, situation: &Situation<'_>) -> Result<Option<Moment>> {
    let Some(revision) = revision else { return Ok(None) };
    let version = situation.context.storage.revision(situation.present.uuid, revision).await?;
    Ok(version.map(|version| moment(&version.info)))
}
