//! A player's past: listing it and comparing it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use uuid::Uuid;
use wayhold_document::{Document, Value};
use wayhold_storage::{At, Origin, Revision, RevisionInfo, StorageError};

use crate::{Operator, OperatorError, Result, State, When};
use wayhold::player::{Differences, Inventory, ItemChange, Place, value_at};

/// Documents that a walk through history holds at a time.
const DOCUMENTS_AT_ONCE: usize = 64;

/// One revision.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HistoryEntry {
    /// Its number.
    pub revision: u64,
    /// When this was the player's state.
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub time: Timestamp,
    /// Why it was made.
    pub reason: String,
    /// The server or person who made it.
    pub by: String,
    /// Whether it removed the player.
    pub removed: bool,
    /// Whether it is exempt from thinning.
    pub pinned: bool,
    /// What changed since the revision before, in one line, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<String>,
}

impl From<&RevisionInfo> for HistoryEntry {
    fn from(info: &RevisionInfo) -> Self {
        Self {
            revision: info.revision.0,
            time: info.time,
            reason: info.reason.clone(),
            by: info.author.clone(),
            removed: info.is_removal(),
            pinned: info.pinned,
            changes: None,
        }
    }
}

/// Part of a player's history, newest first.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HistoryPage {
    /// This part.
    pub revisions: Vec<HistoryEntry>,
    /// Pass it back for the next part. `None` at the end.
    pub next: Option<u64>,
}

/// What changed between two revisions.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Diff {
    /// The one that is compared with.
    pub from: HistoryEntry,
    /// The one that is compared. It is `from` if history has no other.
    pub to: HistoryEntry,
    /// One line for people.
    pub message: String,
    /// The details.
    #[serde(flatten)]
    pub differences: Differences,
}

/// A revision in which one value changed.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Blame {
    /// When, why and by whom.
    #[serde(flatten)]
    pub entry: HistoryEntry,
    /// `None` if there was none, or history begins here.
    #[cfg_attr(feature = "openapi", schema(value_type = serde_json::Value))]
    pub before: Option<Value>,
    /// `None` if it was taken out.
    #[cfg_attr(feature = "openapi", schema(value_type = serde_json::Value))]
    pub after: Option<Value>,
}

/// A point on a chart of what a player owns, and on their trail.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Moment {
    /// Which revision.
    #[serde(flatten)]
    pub entry: HistoryEntry,
    /// Where they were.
    #[serde(flatten)]
    pub place: Place,
    /// How many items they owned.
    pub items: i64,
    /// How many slots those took.
    pub stacks: usize,
    /// How many items went since the moment before.
    pub lost: i64,
    /// How many came.
    pub gained: i64,
}

impl Operator {
    /// Up to `limit` revisions after the page that ended with `after`. `describe` reads them, to say what each changed.
    pub async fn history(&self, player: Uuid, after: Option<u64>, limit: usize, describe: bool) -> Result<HistoryPage> {
        let limit = limit.max(1);
        let infos = self.storage.history(player, after.map(Revision), limit.saturating_add(1)).await?.items;
        let mut revisions: Vec<_> = infos.iter().take(limit).map(HistoryEntry::from).collect();
        if describe {
            let (mut changes, mut before) = (BTreeMap::new(), None::<Document>);
            let oldest_first: Vec<_> = infos.iter().rev().cloned().collect();
            let describe = |info: &RevisionInfo, after: Document| {
                // A refused save was never the player's state, so nothing follows from it.
                let was = if info.origin == Origin::Refused { before.clone() } else { before.replace(after.clone()) };
                if let Some(before) = was {
                    let in_brief = || Differences::between(&before, &after).in_brief();
                    changes.insert(info.revision.0, coming_or_going(&before, &after).unwrap_or_else(in_brief));
                }
            };
            self.walk(player, &oldest_first, describe).await?;
            revisions.iter_mut().for_each(|entry| entry.changes = changes.remove(&entry.revision));
        }
        Ok(HistoryPage { next: revisions.last().filter(|_| infos.len() > limit).map(|last| last.revision), revisions })
    }

    /// What changed from `from` to `to`. The default of `to` is now, and that of `from` is the state before `to`.
    pub async fn diff(&self, player: Uuid, from: Option<When>, to: Option<When>) -> Result<Diff> {
        let states = self.states(player).await?;
        let now = self.storage.head(player).await?.map(|head| head.revision).filter(|it| *it != Revision::NONE);
        let now = now.or(states.last().map(|last| last.revision)).unwrap_or(Revision::NONE);
        let (to, after) = self.version(player, to.unwrap_or(When::Revision(now))).await?;
        let previous = states.iter().take_while(|info| info.revision != to.revision).last().unwrap_or(&to);
        let (from, before) = self.version(player, from.unwrap_or(When::Revision(previous.revision))).await?;
        let differences = Differences::between(&before, &after);
        Ok(Diff {
            from: (&from).into(),
            to: (&to).into(),
            message: coming_or_going(&before, &after).unwrap_or_else(|| differences.to_string()),
            differences,
        })
    }

    /// Each change of the value at `path`, newest first. An item's id in its place follows how many the player owns.
    pub async fn blame(&self, player: Uuid, path: &str) -> Result<Vec<Blame>> {
        let (mut values, mut counts) = (Vec::<Blame>::new(), Vec::<Blame>::new());
        let note = |changes: &mut Vec<Blame>, info: &RevisionInfo, after: Option<Value>| {
            let before = changes.last().and_then(|last| last.after.clone());
            if before != after {
                changes.push(Blame { entry: info.into(), before, after });
            }
        };
        let item = wayhold::player::Query { item: Some(path.to_owned()), ..Default::default() };
        let visit = |info: &RevisionInfo, document: Document| {
            // Copied, so that the change does not keep its whole document alive.
            note(&mut values, info, value_at(&document, path).and_then(|value| value.to_string().parse().ok()));
            if values.is_empty() {
                let count = item.count(&document).or((!counts.is_empty()).then_some(0));
                note(&mut counts, info, count.map(Value::Int));
            }
        };
        self.walk(player, &self.states(player).await?, visit).await?;
        let changes = if values.is_empty() { counts } else { values };
        if changes.is_empty() {
            return Err(OperatorError::NotFound(format!("no revision of the player has the path or item {path}")));
        }
        Ok(changes.into_iter().rev().collect())
    }

    /// Up to `limit` moments, oldest first. Of a longer history they are every so-manyth, and the newest.
    pub async fn timeline(&self, player: Uuid, limit: usize) -> Result<Vec<Moment>> {
        let states = self.states(player).await?;
        let step = states.len().div_ceil(limit.max(1)).max(1);
        let states: Vec<_> = states.into_iter().rev().step_by(step).rev().collect();
        let (mut moments, mut before) = (Vec::new(), None);
        let visit = |info: &RevisionInfo, document: Document| {
            let inventory = Inventory::of(&document);
            let changes = ItemChange::between(before.as_ref().unwrap_or(&inventory), &inventory);
            moments.push(Moment {
                entry: info.into(),
                place: Place::of(&document),
                items: inventory.totals().values().sum(),
                stacks: inventory.items.len(),
                lost: changes.iter().map(|change| (change.before - change.after).max(0)).sum(),
                gained: changes.iter().map(|change| (change.after - change.before).max(0)).sum(),
            });
            before = Some(inventory);
        };
        self.walk(player, &states, visit).await?;
        Ok(moments)
    }

    /// Exempts a state from thinning, or ends that, and gives its revision.
    pub async fn pin(&self, player: Uuid, at: When, pinned: bool) -> Result<u64> {
        let revision = self.state_at(player, at).await?.revision;
        self.storage.pin(player, Revision(revision), pinned).await?;
        self.write_back().await?;
        Ok(revision)
    }

    pub(crate) async fn state_at(&self, player: Uuid, when: When) -> Result<State> {
        let (info, document) = self.version(player, when).await?;
        if info.is_removal() {
            let cause = format!("revision {} removed them", info.revision);
            return Err(OperatorError::NoSuchState { player, when, cause });
        }
        Ok(State { document, revision: info.revision.0, time: info.time, notices: Vec::new() })
    }

    /// The document of a removal is empty.
    pub(crate) async fn version(&self, player: Uuid, when: When) -> Result<(RevisionInfo, Document)> {
        let at = match when {
            When::Revision(revision) => At::Revision(revision),
            When::Time(time) => At::Time(time),
        };
        if let Some(version) = self.storage.revision(player, at).await? {
            return Ok((version.info, version.document.unwrap_or_default()));
        }
        let cause = match self.states(player).await?.first() {
            Some(first) if matches!(when, When::Time(_)) => format!("their history begins {}", When::Time(first.time)),
            Some(_) => "their history has no such revision".to_owned(),
            None => "they have no history".to_owned(),
        };
        Err(OperatorError::NoSuchState { player, when, cause })
    }

    /// The revisions that were once the player's state, oldest first.
    pub(crate) async fn states(&self, player: Uuid) -> Result<Vec<RevisionInfo>> {
        let history = self.storage.history(player, None, usize::MAX).await?.items;
        Ok(history.into_iter().rev().filter(|info| info.origin != Origin::Refused).collect())
    }

    /// Calls `visit` with each of the revisions, in order. A damaged one is passed over, and hides no other.
    async fn walk(
        &self,
        player: Uuid,
        infos: &[RevisionInfo],
        mut visit: impl FnMut(&RevisionInfo, Document),
    ) -> Result<()> {
        let numbers: Vec<_> = infos.iter().map(|info| info.revision).collect();
        let mut batches: Vec<_> = numbers.chunks(DOCUMENTS_AT_ONCE).rev().collect();
        while let Some(batch) = batches.pop() {
            match self.storage.revisions(player, batch).await {
                Err(StorageError::Damaged { .. }) if batch.len() > 1 => batches.extend(batch.chunks(1).rev()),
                Err(damage @ StorageError::Damaged { .. }) => tracing::warn!("{damage}"),
                versions => versions?.into_iter().for_each(|it| visit(&it.info, it.document.unwrap_or_default())),
            }
        }
        Ok(())
    }
}

fn coming_or_going(before: &Document, after: &Document) -> Option<String> {
    match (before.is_empty(), after.is_empty()) {
        (false, true) => Some("removed".to_owned()),
        (true, false) => Some("brought back".to_owned()),
        _ => None,
    }
}
