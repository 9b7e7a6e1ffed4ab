//! An index of the players in memory, since storage can neither search nor sort them without reading them all.
//!
//! It only chooses whom to show: their entries are then read afresh. It is rebuilt when it is asked for and is old.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use jiff::Timestamp;
use serde::Deserialize;
use tokio::sync::{Notify, watch};
use tokio_util::task::AbortOnDropHandle;
use utoipa::ToSchema;
use uuid::Uuid;
use wayhold::player::Search;
use wayhold::storage::Head;
use wayhold::{Name, Storage, StorageError};

use super::paged_orders::{Cursor, PagedOrders};

/// An index is kept for this many times as long as it took to build, so building takes a small share of the time.
const LIFE_IN_BUILDS: u32 = 20;

/// A request waits for a new index if building takes no longer than this. Otherwise it gets the one there is.
const QUICK_BUILD: Duration = Duration::from_millis(100);

/// A search that finds nobody waits for a new index, unless building takes longer than this and the index is not old.
const SLOW_BUILD: Duration = Duration::from_secs(2);

const HEADS_AT_ONCE: usize = 1024;

/// The order of a list of players.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum SortOrder {
    Uuid,
    /// In a search, names that start with the text come first.
    Name,
    /// The last saved first.
    Recent,
    /// Those who are online by name, and then the others as in `recent`. Unlike that, it holds still while people play.
    OnlineFirst,
}

/// Which players are wanted. Letter case does not count.
#[derive(Default)]
pub(super) struct Filter {
    search: Search,
    world: Option<String>,
    is_offline: bool,
}

impl Filter {
    pub fn new(search: &str, world: Option<&str>) -> Self {
        Self {
            search: Search::new(search),
            world: world.map(|world| Name::fold(world).into_owned()),
            is_offline: false,
        }
    }

    /// The same, without those whom a server has.
    pub fn offline(self) -> Self {
        Self { is_offline: true, ..self }
    }

    /// Whether it goes by a name or a world, which only the index can look for.
    pub fn needs_the_index(&self) -> bool {
        !self.search.is_empty() || self.world.is_some()
    }

    pub fn keeps(&self, row: &Row) -> bool {
        !(self.is_offline && row.is_online)
            && self.world.as_ref().is_none_or(|world| **world == *row.world)
            && self.search.matches(row.uuid, &row.name)
    }
}

/// What the index knows of a player. Their name and world are folded, and empty if they have none.
pub(super) struct Row {
    uuid: Uuid,
    name: Box<str>,
    world: Box<str>,
    time: Timestamp,
    is_online: bool,
}

impl From<&Head> for Row {
    fn from(head: &Head) -> Self {
        let key = |text: &Option<String>| Name::fold(text.as_deref().unwrap_or_default()).into();
        Self {
            uuid: head.uuid,
            name: key(&head.summary.name),
            world: key(&head.summary.world),
            time: head.time,
            is_online: head.server.is_some(),
        }
    }
}

/// The players in one order.
struct Order {
    positions: Vec<u32>,
    /// The same for every index that has the same players in the same order.
    id: u64,
}

impl Order {
    fn new(positions: Vec<u32>, rows: &[Row]) -> Self {
        let mut hasher = DefaultHasher::new();
        for at in &positions {
            rows[*at as usize].uuid.hash(&mut hasher);
        }
        Self { positions, id: hasher.finish() }
    }
}

/// Some players of one order.
pub(super) struct Chosen {
    pub players: Vec<Uuid>,
    /// Where the next page starts, if there is one.
    pub next: Option<Cursor>,
}

pub(super) struct IndexSnapshot {
    /// By UUID.
    rows: Vec<Row>,
    /// Positions in `rows`, in each of the other orders.
    by_name: Order,
    by_time: Order,
    online_first: Order,
    worlds: HashSet<Box<str>>,
    /// How long building took, and when it ended.
    took: Duration,
    built: Instant,
}

impl IndexSnapshot {
    async fn build(storage: &Storage) -> Result<Self, StorageError> {
        let started = Instant::now();
        let mut rows = Vec::new();
        let mut after = None;
        loop {
            // On a folder each page lists all of it, so the pages grow, to keep their number small.
            let page = storage.list(after, HEADS_AT_ONCE.max(rows.len() / 4)).await?;
            rows.extend(page.items.iter().map(Row::from));
            after = page.next;
            if after.is_none() {
                break;
            }
        }
        let sorted = tokio::task::spawn_blocking(move || {
            let mut by_name: Vec<_> = (0..rows.len() as u32).collect();
            let mut by_time = by_name.clone();
            by_name.sort_by_key(|at| &rows[*at as usize].name);
            by_time.sort_by_key(|at| Reverse(rows[*at as usize].time));
            let online = by_name.iter().filter(|at| rows[**at as usize].is_online);
            let offline = by_time.iter().filter(|at| !rows[**at as usize].is_online);
            let online_first = online.chain(offline).copied().collect();
            let [by_name, by_time, online_first] = [by_name, by_time, online_first].map(|it| Order::new(it, &rows));
            let worlds: HashSet<_> = rows.iter().map(|row| &row.world).filter(|world| !world.is_empty()).collect();
            let worlds = worlds.into_iter().cloned().collect();
            let built = Instant::now();
            Self { rows, by_name, by_time, online_first, worlds, took: built - started, built }
        });
        sorted.await.map_err(StorageError::unavailable)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The worlds that players are in, in lower case.
    pub fn worlds(&self) -> impl Iterator<Item = &str> {
        self.worlds.iter().map(|world| &**world)
    }

    /// The player with this name, if there was just one.
    pub fn named(&self, name: &str) -> Option<Uuid> {
        let name = Name::fold(name);
        let row = |at: &u32| &self.rows[*at as usize];
        let first = self.by_name.positions.partition_point(|at| *row(at).name < *name);
        let mut named = self.by_name.positions[first..].iter().map(row).take_while(|row| *row.name == *name);
        match (named.next(), named.next()) {
            (Some(only), None) => Some(only.uuid),
            _ => None,
        }
    }

    /// `None` for the order of `rows` itself.
    fn order(&self, order: SortOrder) -> Option<&Order> {
        match order {
            SortOrder::Uuid => None,
            SortOrder::Name => Some(&self.by_name),
            SortOrder::Recent => Some(&self.by_time),
            SortOrder::OnlineFirst => Some(&self.online_first),
        }
    }

    fn select(&self, filter: &Filter, order: SortOrder, after: Option<Uuid>, limit: usize) -> Vec<Uuid> {
        if order == SortOrder::Name && !filter.search.is_empty() {
            return self.search(filter, after, limit);
        }
        let rows: Box<dyn Iterator<Item = &Row>> = match self.order(order) {
            None => Box::new(self.rows[self.rows.partition_point(|row| Some(row.uuid) <= after)..].iter()),
            Some(order) => {
                let mut rows = order.positions.iter().map(|at| &self.rows[*at as usize]);
                // In these orders, the only way to the end of the page before is to walk there.
                if let Some(after) = after {
                    rows.find(|row| row.uuid == after);
                }
                Box::new(rows)
            }
        };
        rows.filter(|row| filter.keeps(row)).take(limit).map(|row| row.uuid).collect()
    }

    /// Goes through the rows as they lie in memory and sorts only the page, which is faster than following `by_name`.
    fn search(&self, filter: &Filter, after: Option<Uuid>, limit: usize) -> Vec<Uuid> {
        // Names that start with the text come first, since false sorts before true.
        let rank = |at: usize| (!self.rows[at].name.starts_with(filter.search.folded()), &*self.rows[at].name, at);
        let mut last_shown = None;
        if let Some(after) = after {
            let Ok(at) = self.rows.binary_search_by_key(&after, |row| row.uuid) else { return Vec::new() };
            last_shown = Some(rank(at));
        }
        let kept = (0..self.rows.len()).filter(|at| filter.keeps(&self.rows[*at]));
        let mut found: Vec<_> = kept.map(rank).filter(|ranked| Some(*ranked) > last_shown).collect();
        if found.len() > limit {
            found.select_nth_unstable(limit);
            found.truncate(limit);
        }
        found.sort_unstable();
        found.iter().map(|(.., at)| self.rows[*at].uuid).collect()
    }

    fn is_old(&self) -> bool {
        self.built.elapsed() > self.took * LIFE_IN_BUILDS
    }

    /// A player may have come since the build began. Only a slow build is not repeated to rule that out.
    fn proves_absence_at(&self, asked: Instant) -> bool {
        self.built - self.took >= asked || (self.took > SLOW_BUILD && !self.is_old())
    }
}

/// `None` until the first build ends.
type Built = Option<Result<Arc<IndexSnapshot>, StorageError>>;

/// Keeps the newest index, and a task that builds another when one is wanted.
pub(super) struct PlayerIndex {
    built: watch::Receiver<Built>,
    wanted: Arc<Notify>,
    paged: PagedOrders,
    _builder: AbortOnDropHandle<()>,
}

impl PlayerIndex {
    pub fn start(storage: Storage) -> Arc<Self> {
        let (sender, built) = watch::channel(None);
        let wanted = Arc::new(Notify::new());
        let requests = wanted.clone();
        let builder = tokio::spawn(async move {
            loop {
                let index = IndexSnapshot::build(&storage).await.map(Arc::new);
                // Whoever asked during this build is served by it, so their request is cleared.
                requests.notified().now_or_never();
                sender.send_replace(Some(index));
                requests.notified().await;
            }
        });
        Arc::new(Self { built, wanted, paged: PagedOrders::default(), _builder: AbortOnDropHandle::new(builder) })
    }

    /// The index, rebuilt first if it is old and that is quick. It does not wait for the first one.
    pub async fn if_built(&self) -> Option<Arc<IndexSnapshot>> {
        let mut built = self.built.clone();
        let latest = built.borrow_and_update().clone()?.ok();
        if latest.as_ref().is_none_or(|index| index.is_old()) {
            self.wanted.notify_one();
            if latest.as_ref().is_none_or(|index| index.took < QUICK_BUILD) {
                _ = tokio::time::timeout(QUICK_BUILD, built.changed()).await;
            }
        }
        built.borrow().clone()?.ok()
    }

    /// One page of the players that `filter` keeps. A later page continues the order that the first was taken from.
    pub async fn page(
        &self,
        filter: &Filter,
        order: SortOrder,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<Chosen, StorageError> {
        let last_shown = after.map(|cursor| cursor.player);
        let (index, mut players) = match after.and_then(|cursor| self.paged.find(cursor.order?)) {
            Some(index) => {
                let players = index.select(filter, order, last_shown, limit + 1);
                (index, players)
            }
            None => self.select(filter, order, last_shown, limit + 1).await?,
        };
        if players.len() <= limit {
            return Ok(Chosen { players, next: None });
        }
        players.truncate(limit);
        let order = index.order(order).map(|order| order.id);
        if let Some(order) = order {
            self.paged.keep(order, index);
        }
        Ok(Chosen { next: players.last().map(|&player| Cursor { player, order }), players })
    }

    /// Up to `limit` of the players that `filter` keeps, from the one behind `after`, and the index that they are from.
    pub async fn select(
        &self,
        filter: &Filter,
        order: SortOrder,
        after: Option<Uuid>,
        limit: usize,
    ) -> Result<(Arc<IndexSnapshot>, Vec<Uuid>), StorageError> {
        let asked = Instant::now();
        let mut built = self.built.clone();
        built.mark_unchanged();
        let mut latest = self.if_built().await;
        // A search that finds nobody may have missed a new player, so it is repeated on a newer index.
        loop {
            if let Some(index) = latest {
                let found = index.select(filter, order, after, limit);
                if !found.is_empty() || filter.search.is_empty() || index.proves_absence_at(asked) {
                    return Ok((index, found));
                }
            }
            self.wanted.notify_one();
            built.changed().await.map_err(StorageError::unavailable)?;
            latest = built.borrow_and_update().clone().transpose()?;
        }
    }
}
