//! A player's revisions: listing them and comparing them.

use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;
use serde::Serialize;
use uuid::Uuid;
use wayhold::player::{
    self, Differences, Inventory, ItemChange, PlayerQuery, StoredPlace, is_named, server_of, value_at,
};
use wayhold_document::{Document, Value};
use wayhold_storage::{At, Origin, Revision, RevisionInfo, StorageError};

use crate::context::Context;
use crate::error::{NotFound, OperatorError, Result};
use crate::state::State;
use crate::when::When;
use crate::worlds::Hints;

/// A blame holds the newest values up to this many bytes. Of each older one it tells only the size.
const MAX_BLAMED_BYTES: usize = 16 << 20;

/// One revision.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HistoryEntry {
    /// Its number.
    #[cfg_attr(feature = "openapi", schema(value_type = u64))]
    pub revision: Revision,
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
            revision: info.revision,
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
    #[cfg_attr(feature = "openapi", schema(value_type = Option<u64>))]
    pub next: Option<Revision>,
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
    /// Which chests the lost items are probably in. The message ends with these too.
    pub hints: Vec<String>,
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
#[cfg_attr(feature = "openapi", schema(as = Moment))]
pub struct TimelinePoint {
    /// Which revision.
    #[serde(flatten)]
    pub entry: HistoryEntry,
    /// Where they were.
    #[serde(flatten)]
    pub place: StoredPlace,
    /// The server whose world that is. `None` until they have been on one that shares players.
    pub place_server: Option<String>,
    /// How many items they owned.
    pub items: i64,
    /// How many slots those took.
    pub stacks: usize,
    /// How many items went since the moment before.
    pub lost: i64,
    /// How many came.
    pub gained: i64,
    /// Which chests those that went are probably in.
    pub hints: Vec<String>,
}

/// Which points of a timeline are wanted.
#[derive(Debug, Clone, Default)]
pub struct TimelineQuery {
    /// Of a longer history, so many evenly spaced revisions are taken, ending with the newest.
    pub limit: usize,
    /// Counts only this item, in any letter case.
    pub item: Option<String>,
    /// Leaves out the revisions with a lower number.
    pub since: Option<Revision>,
}

/// One player's revisions. [`Operator::history`](crate::Operator::history) gives it.
///
/// Besides the states that the player was in, history keeps saves that were refused, such as a server's that had lost
/// its lease. [`page`](Self::page) lists those too. Everything else here follows only the states.
#[derive(Clone, Copy)]
pub struct History<'a> {
    context: &'a Context,
    player: Uuid,
}

impl<'a> History<'a> {
    pub(crate) fn new(context: &'a Context, player: Uuid) -> Self {
        Self { context, player }
    }

    /// Up to `limit` revisions after the page that ended with `after`. `describe` reads them, to say what each changed.
    pub async fn page(self, after: Option<Revision>, limit: usize, describe: bool) -> Result<HistoryPage> {
        let limit = limit.max(1);
        // One more shows whether there is another page, and is what the last of this page is compared with.
        let infos = self.context.storage.history(self.player, after, limit.saturating_add(1)).await?.items;
        let mut revisions: Vec<_> = infos.iter().take(limit).map(HistoryEntry::from).collect();
        if describe {
            let mut descriptions = self.describe(&infos).await?;
            for entry in &mut revisions {
                entry.changes = descriptions.remove(&entry.revision);
            }
        }
        let next = if infos.len() > limit { revisions.last().map(|last| last.revision) } else { None };
        Ok(HistoryPage { revisions, next })
    }

    /// A line for each of the revisions but the oldest, about what it changed.
    async fn describe(self, newest_first: &[RevisionInfo]) -> Result<BTreeMap<Revision, String>> {
        let oldest_first: Vec<_> = newest_first.iter().rev().cloned().collect();
        let mut descriptions = BTreeMap::new();
        let mut previous_state: Option<Document> = None;
        let mut hints = Hints::new(self.context, self.player).await;
        let visit = |info: &RevisionInfo, after: Document| {
            hints.visit(info, &after);
            if let Some(before) = &previous_state {
                let description = match removal_or_return(before, &after) {
                    Some(event) => event.to_owned(),
                    None => Differences::between(before, &after).in_brief(),
                };
                descriptions.insert(info.revision, description);
            }
            // A refused save was never the player's state, so the next revision does not follow from it.
            if info.origin != Origin::Refused {
                previous_state = Some(after);
            }
        };
        self.walk(&oldest_first, visit).await?;
        for (revision, hints) in hints.for_each_step().await? {
            descriptions.entry(revision).and_modify(|description| append(description, &hints));
        }
        Ok(descriptions)
    }

    /// What changed from `from` to `to`. The default of `to` is now, and that of `from` is the state before `to`.
    pub async fn diff(self, from: Option<When>, to: Option<When>) -> Result<Diff> {
        let now = match self.context.storage.head(self.player).await? {
            Some(head) if head.revision != Revision::NONE => head.revision,
            // The player was removed, or their file is damaged.
            _ => self.last_state().await?.map_or(Revision::NONE, |last| last.revision),
        };
        let (to, after) = self.version(to.unwrap_or(now.into())).await?;
        let from = match from {
            Some(from) => from,
            None => {
                let is_earlier = |info: &RevisionInfo| info.revision != to.revision;
                let reaches_back = |states: &[RevisionInfo]| !states.iter().skip(1).all(is_earlier);
                let states = self.recent_states(reaches_back).await?;
                states.into_iter().take_while(is_earlier).last().map_or(to.revision, |info| info.revision).into()
            }
        };
        let from = self.version(from).await?;
        let to = (to, after);

        let differences = Differences::between(&from.1, &to.1);
        let mut message = match removal_or_return(&from.1, &to.1) {
            Some(event) => event.to_owned(),
            None => differences.to_string(),
        };
        let hints = Hints::new(self.context, self.player).await.between(&from, &to).await?;
        append(&mut message, &hints);
        Ok(Diff { from: (&from.0).into(), to: (&to.0).into(), message, hints, differences })
    }

    /// Each change of the value at `path`, newest first. An item's id in its place follows how many the player owns.
    ///
    /// Once the values add up to 16 MiB, each older one is a text that says that it was left out.
    pub async fn blame(self, path: &str) -> Result<Vec<Blame>> {
        // Only the documents can tell whether `path` is a path or an item, so one walk follows both.
        let item = PlayerQuery { item: Some(path.to_owned()), ..PlayerQuery::default() };
        let mut value_changes = ValueChanges::default();
        let mut count_changes = ValueChanges::default();
        let visit = |info: &RevisionInfo, document: Document| {
            value_changes.record(info, value_at(&document, path));
            if !value_changes.list.is_empty() {
                return;
            }
            // The count starts with the first revision that has the item. From then on, having none is 0.
            let count = item.count(&document);
            if count.is_some() || !count_changes.list.is_empty() {
                count_changes.record(info, Some(&Value::Int(count.unwrap_or(0))));
            }
        };
        self.walk(&self.states().await?, visit).await?;

        let mut changes = if value_changes.list.is_empty() { count_changes.list } else { value_changes.list };
        if changes.is_empty() {
            return Err(NotFound::ValueInHistory(path.to_owned()).into());
        }
        changes.reverse();
        Ok(changes)
    }

    /// Up to `limit` points, oldest first. Of a longer history they are evenly spaced revisions, ending with the newest.
    pub async fn timeline(self, limit: usize) -> Result<Vec<TimelinePoint>> {
        self.timeline_of(&TimelineQuery { limit, ..TimelineQuery::default() }).await
    }

    /// As [`timeline`](Self::timeline), of one item or of the newest revisions. Pinned ones are never sampled out.
    pub async fn timeline_of(self, query: &TimelineQuery) -> Result<Vec<TimelinePoint>> {
        let states = self.states_since(query.since.unwrap_or(Revision::NONE)).await?;
        let step = states.len().div_ceil(query.limit.max(1)).max(1);
        let mut sampled = Vec::new();
        for (age, info) in states.into_iter().rev().enumerate() {
            if age % step == 0 || info.pinned {
                sampled.push(info);
            }
        }
        sampled.reverse();

        let counts = |id: &str| query.item.as_ref().is_none_or(|item| is_named(id, item));
        let mut points = Vec::new();
        let mut before = None;
        let mut hints = Hints::new(self.context, self.player).await;
        let visit = |info: &RevisionInfo, document: Document| {
            hints.visit(info, &document);
            let inventory = Inventory::of(&document);
            let mut changes = ItemChange::between(before.as_ref().unwrap_or(&inventory), &inventory);
            changes.retain(|change| counts(&change.id));
            points.push(TimelinePoint {
                entry: info.into(),
                place: StoredPlace::of(&document),
                place_server: server_of(&document).map(str::to_owned),
                items: inventory.totals().iter().filter(|(id, _)| counts(id)).map(|(_, count)| count).sum(),
                stacks: inventory.items.iter().filter(|stack| counts(&stack.id)).count(),
                lost: changes.iter().map(|change| (change.before - change.after).max(0)).sum(),
                gained: changes.iter().map(|change| (change.after - change.before).max(0)).sum(),
                hints: Vec::new(),
            });
            before = Some(inventory);
        };
        self.walk(&sampled, visit).await?;
        let mut hints = hints.for_each_step().await?;
        for point in &mut points {
            point.hints = hints.remove(&point.entry.revision).unwrap_or_default();
        }
        Ok(points)
    }

    /// Exempts a state from thinning, or ends that, and gives its revision.
    pub async fn pin(self, at: When, pinned: bool) -> Result<Revision> {
        let revision = self.state_at(at).await?.revision;
        self.context.storage.pin(self.player, revision, pinned).await?;
        self.context.flush().await?;
        Ok(revision)
    }

    /// The player as they were. A time at which they were removed is an error.
    pub(crate) async fn state_at(self, when: When) -> Result<State> {
        let (info, document) = self.version_with_state(when).await?;
        Ok(State { document, revision: info.revision, time: info.time, notices: Vec::new() })
    }

    /// As [`version`](Self::version), but a removal is an error.
    pub(crate) async fn version_with_state(self, when: When) -> Result<(RevisionInfo, Document)> {
        let (info, document) = self.version(when).await?;
        if info.is_removal() {
            let cause = format!("revision {} removed them", info.revision);
            return Err(OperatorError::NoSuchState { player: self.player, when, cause });
        }
        Ok((info, document))
    }

    /// The revision that `when` names, and its document. That of a removal is empty.
    pub(crate) async fn version(self, when: When) -> Result<(RevisionInfo, Document)> {
        let at = match when {
            When::Revision(revision) => At::Revision(revision),
            When::Time(time) => At::Time(time),
        };
        if let Some(version) = self.context.storage.revision(self.player, at).await? {
            return Ok((version.info, version.document.unwrap_or_default()));
        }
        let cause = match (self.states().await?.first(), when) {
            (Some(first), When::Time(_)) => format!("their history begins {}", When::Time(first.time)),
            (Some(_), When::Revision(_)) => "their history has no such revision".to_owned(),
            (None, _) => "they have no history".to_owned(),
        };
        Err(OperatorError::NoSuchState { player: self.player, when, cause })
    }

    /// The revisions that were once the player's state, oldest first.
    pub(crate) async fn states(self) -> Result<Vec<RevisionInfo>> {
        self.states_since(Revision::NONE).await
    }

    async fn states_since(self, first: Revision) -> Result<Vec<RevisionInfo>> {
        let mut history = self.context.storage.history_since(self.player, first).await?;
        history.retain(|info| info.origin != Origin::Refused);
        Ok(history)
    }

    /// The last of the [`states`](Self::states): so many that `is_enough` says so, or else all.
    pub(crate) async fn recent_states(self, is_enough: impl Fn(&[RevisionInfo]) -> bool) -> Result<Vec<RevisionInfo>> {
        let states_among = |history: &[RevisionInfo]| -> Vec<_> {
            history.iter().filter(|info| info.origin != Origin::Refused).cloned().collect()
        };
        let recent =
            self.context.storage.recent_history(self.player, |recent| is_enough(&states_among(recent))).await?;
        Ok(states_among(&recent))
    }

    pub(crate) async fn last_state(self) -> Result<Option<RevisionInfo>> {
        Ok(self.recent_states(|states| !states.is_empty()).await?.pop())
    }

    /// The state that `revision` replaced.
    pub(crate) async fn replaced_by(self, revision: Revision) -> Result<Option<RevisionInfo>> {
        let replaced =
            |states: Vec<RevisionInfo>| once_current(states).into_iter().rfind(|info| info.revision < revision);
        Ok(replaced(self.recent_states(|states| replaced(states.to_vec()).is_some()).await?))
    }

    pub(crate) async fn newest(self) -> Result<Option<RevisionInfo>> {
        Ok(self.context.storage.history(self.player, None, 1).await?.items.pop())
    }

    /// The name in the newest revision that has a document, for a player who was removed.
    pub(crate) async fn last_name(self) -> Result<Option<String>> {
        const MAX_REMOVALS_IN_A_ROW: usize = 8;
        let storage = &self.context.storage;
        let history = storage.history(self.player, None, MAX_REMOVALS_IN_A_ROW).await?.items;
        let Some(last) = history.iter().find(|info| !info.is_removal()) else { return Ok(None) };
        // One damaged revision must not keep every other removed player from being found.
        let Ok(Some(version)) = storage.revision(self.player, last.revision).await else { return Ok(None) };
        Ok(version.document.as_ref().and_then(player::name).map(str::to_owned))
    }

    /// Calls `visit` with each of the revisions, in order. A damaged one is passed over, and hides no other.
    pub(crate) async fn walk(
        self,
        infos: &[RevisionInfo],
        mut visit: impl FnMut(&RevisionInfo, Document),
    ) -> Result<()> {
        // A stack, with the next batch on top.
        let mut batches: Vec<_> = RevisionInfo::batches(infos).into_iter().rev().collect();
        while let Some(batch) = batches.pop() {
            let numbers: Vec<_> = batch.iter().map(|info| info.revision).collect();
            match self.context.storage.revisions(self.player, &numbers).await {
                Ok(versions) => {
                    for version in versions {
                        visit(&version.info, version.document.unwrap_or_default());
                    }
                }
                // One damaged revision fails its whole batch, so read that batch again one at a time.
                Err(StorageError::Damaged { .. }) if batch.len() > 1 => batches.extend(batch.chunks(1).rev()),
                Err(damage @ StorageError::Damaged { .. }) => tracing::warn!("{damage}"),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}

/// Those of `history`, which is oldest first, that were the player's state when they were made. A refused save never was,
/// and neither was an import that is dated before a revision with a lower number.
pub(crate) fn once_current(history: Vec<RevisionInfo>) -> Vec<RevisionInfo> {
    let mut states: Vec<RevisionInfo> = Vec::new();
    for info in history.into_iter().rev() {
        if info.origin != Origin::Refused && states.last().is_none_or(|next| info.revision < next.revision) {
            states.push(info);
        }
    }
    states.reverse();
    states
}

/// The changes of one value, oldest first.
#[derive(Default)]
struct ValueChanges {
    list: Vec<Blame>,
    /// The size of each value that is still held, which are those at the end of the list, and the sum of these.
    sizes: VecDeque<usize>,
    bytes: usize,
}

impl ValueChanges {
    /// Adds a change, if `value` is one.
    fn record(&mut self, info: &RevisionInfo, value: Option<&Value>) {
        // The value is copied through its text, since a clone would keep its whole document in memory.
        let text = value.map(Value::to_string);
        let after = text.as_ref().and_then(|text| text.parse().ok());
        let before = self.list.last().and_then(|last| last.after.clone());
        if before == after {
            return;
        }
        self.list.push(Blame { entry: info.into(), before, after });
        let size = text.map_or(0, |text| text.len());
        self.sizes.push_back(size);
        self.bytes += size;

        while self.bytes > MAX_BLAMED_BYTES && self.sizes.len() > 1 {
            let oldest = self.list.len() - self.sizes.len();
            let size = self.sizes.pop_front().unwrap_or_default();
            self.bytes -= size;
            if let Some(value) = &mut self.list[oldest].after {
                *value = format!("({size} bytes, left out)").into();
                self.list[oldest + 1].before = self.list[oldest].after.clone();
            }
        }
    }
}

fn append(description: &mut String, hints: &[String]) {
    for hint in hints {
        description.push_str("; ");
        description.push_str(hint);
    }
}

/// What to say in place of "lost everything" or "gained everything".
fn removal_or_return(before: &Document, after: &Document) -> Option<&'static str> {
    match (before.is_empty(), after.is_empty()) {
        (false, true) => Some("removed"),
        (true, false) => Some("brought back"),
        _ => None,
    }
}
