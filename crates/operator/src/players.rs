//! Looking players up, listing them and showing one.

use futures_util::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use serde::Serialize;
use uuid::Uuid;
use wayhold_document::{Document, Value};
use wayhold_storage::{Head, Loaded, StorageError};

use crate::{Failure, Operator, OperatorError, Pending, Result, When};
use wayhold::change::ailments;
use wayhold::player::{self, Inventory, Position, Query, Summary};

/// A search or a long list reads this many heads at a time.
const HEADS_AT_A_TIME: usize = 8192;

/// This many characters at the start of a UUID name a player too, unless somebody has them as a name.
pub const SHORTEST_UUID: usize = 8;

/// A player's line in a list.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Entry {
    /// Who.
    pub uuid: Uuid,
    /// The name above their head. It need not be unique.
    pub name: Option<String>,
    /// Their world.
    pub world: Option<String>,
    /// `None` when the game is to choose the spawn.
    pub position: Option<Position>,
    /// The server that has them. `None` when they are offline.
    pub server: Option<String>,
    /// To base an edit on.
    pub revision: u64,
    /// When they were last saved.
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub time: Timestamp,
    /// Why they cannot be read, if they cannot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
    /// What is odd about their files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

impl From<Head> for Entry {
    fn from(head: Head) -> Self {
        Self {
            uuid: head.uuid,
            name: head.summary.name,
            world: head.summary.world,
            position: head.summary.position.map(Into::into),
            server: head.server,
            revision: head.revision.0,
            time: head.time,
            unreadable: head.problem.map(|problem| problem.to_string()),
            notices: head.notices.iter().map(ToString::to_string).collect(),
        }
    }
}

/// Part of the list of players, in the order of their UUIDs.
#[derive(Debug, Clone, Serialize)]
pub struct PlayersPage {
    /// This part. Those who cannot be read are among them.
    pub players: Vec<Entry>,
    /// Pass it back for the next part. `None` at the end.
    pub next: Option<Uuid>,
}

/// A player's document at one revision.
#[derive(Debug, Clone)]
pub struct State {
    /// The document.
    pub document: Document,
    /// Its number in history.
    pub revision: u64,
    /// When it was saved.
    pub time: Timestamp,
    /// What was odd about reading it.
    pub notices: Vec<String>,
}

impl From<Loaded> for State {
    fn from(Loaded { document, revision, time, notices, .. }: Loaded) -> Self {
        Self { document, revision: revision.0, time, notices: notices.iter().map(ToString::to_string).collect() }
    }
}

impl State {
    /// The value at a dotted path below `Components`. The error says what is there instead.
    pub fn value(&self, path: &str) -> Result<&Value> {
        player::value_at(&self.document, path).ok_or_else(|| {
            let parents = path.rmatch_indices('.').map(|(dot, _)| &path[..dot]);
            let mut found = parents.filter_map(|parent| Some((parent, player::value_at(&self.document, parent)?)));
            let nearest = found.next().or_else(|| Some(("Components", self.document.get("Components")?)));
            let keys = nearest.and_then(|(parent, value)| Some((parent, value.as_document()?.keys().take(40))));
            let hint = keys.map(|(parent, keys)| format!("; {parent} has {}", keys.collect::<Vec<_>>().join(", ")));
            OperatorError::NotFound(format!("the player has no {path}{}", hint.unwrap_or_default()))
        })
    }
}

/// One player in full.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Profile {
    /// As in a list, but of the state that was asked for.
    #[serde(flatten)]
    pub entry: Entry,
    /// 100 is the usual full value.
    pub health: Option<f64>,
    /// `Adventure` or `Creative`.
    pub game_mode: Option<String>,
    /// Whether they left while dead.
    pub dead: bool,
    /// Whether they carry a way out of an instance.
    pub has_return_point: bool,
    /// What they own.
    #[serde(flatten)]
    pub inventory: Inventory,
    /// What would keep them from playing.
    pub problems: Vec<String>,
    /// The changes in their inbox.
    pub pending: Vec<Pending>,
}

/// A player who matches a [`Query`].
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Match {
    /// As in a list.
    #[serde(flatten)]
    pub entry: Entry,
    /// How many of the item they own, if one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<i64>,
}

/// What [`Operator::find`] found.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Found {
    /// Those who own the most come first.
    pub players: Vec<Match>,
    /// Those who could not be searched.
    pub unreadable: Vec<Failure>,
}

impl Operator {
    /// The player with this UUID, with or without dashes, or this name, in any letter case.
    ///
    /// A removed player is found too, so that they can be restored, but never in place of a present one.
    pub async fn resolve(&self, player: &str) -> Result<Uuid> {
        let unknown = |near| OperatorError::UnknownPlayer { name: player.to_owned(), near };
        let uuid = Uuid::try_parse(player.trim().trim_end_matches(".json")).ok();
        if let Some(only) = self.source.only {
            let name = self.storage.head(only).await?.and_then(|head| head.summary.name);
            let file = self.folder().player_file().and_then(|file| file.file_stem());
            let is_meant = uuid == Some(only)
                || file.is_some_and(|file| file.eq_ignore_ascii_case(player.trim_end_matches(".json")))
                || name.as_ref().is_none_or(|name| name.to_lowercase() == player.to_lowercase());
            return if is_meant { Ok(only) } else { Err(unknown(name.into_iter().collect())) };
        }
        if let Some(uuid) = uuid {
            let is_known = self.storage.head(uuid).await?.is_some()
                || !self.storage.history(uuid, None, 1).await?.items.is_empty();
            return if is_known { Ok(uuid) } else { Err(unknown(Vec::new())) };
        }
        let mut players: Vec<_> = self.storage.named(player).await?.iter().map(|head| head.uuid).collect();
        if players.is_empty() {
            players = self.removed_named(player).await?;
        }
        match players[..] {
            [only] => Ok(only),
            [] => self.resolve_loosely(player).await,
            _ => Err(OperatorError::AmbiguousPlayer { name: player.to_owned(), players }),
        }
    }

    async fn removed_named(&self, name: &str) -> Result<Vec<Uuid>> {
        let mut found = Vec::new();
        for player in self.storage.removed().await? {
            let last = self.last_name(player).await?;
            found.extend(last.filter(|last| last.to_lowercase() == name.to_lowercase()).map(|_| player));
        }
        Ok(found)
    }

    /// The name in the newest revision that has a document.
    pub(crate) async fn last_name(&self, player: Uuid) -> Result<Option<String>> {
        const REMOVALS_IN_A_ROW: usize = 8;
        let history = self.storage.history(player, None, REMOVALS_IN_A_ROW).await?.items;
        let Some(last) = history.iter().find(|info| !info.is_removal()) else { return Ok(None) };
        let version = self.storage.revision(player, last.revision).await.ok().flatten();
        Ok(version.and_then(|version| Some(player::name(&version.document?)?.to_owned())))
    }

    /// Takes the start of a UUID, or else suggests near names. A damaged file may hide the very name, so that is said too.
    async fn resolve_loosely(&self, name: &str) -> Result<Uuid> {
        const MOST_SUGGESTED: usize = 3;
        const LEAST_SIMILARITY: f64 = 0.8;
        let everybody = self.list().await?;
        let wanted: String = name.to_lowercase().chars().take(64).collect();
        let starts_so = |uuid: &Uuid| wanted.len() >= SHORTEST_UUID && uuid.to_string().starts_with(&wanted);
        let players: Vec<_> = everybody.iter().map(|entry| entry.uuid).filter(starts_so).collect();
        match players[..] {
            [] => {}
            [only] => return Ok(only),
            _ => return Err(OperatorError::AmbiguousPlayer { name: name.to_owned(), players }),
        }
        let names = everybody.iter().filter_map(|entry| entry.name.clone());
        let mut near: Vec<_> = names.map(|name| (strsim::jaro_winkler(&name.to_lowercase(), &wanted), name)).collect();
        near.retain(|(similarity, _)| *similarity >= LEAST_SIMILARITY);
        near.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        near.dedup();
        let nameless = everybody.iter().filter(|entry| entry.unreadable.is_some() && entry.name.is_none());
        let near = near.into_iter().take(MOST_SUGGESTED).map(|(_, name)| name);
        let near = near.chain(nameless.take(MOST_SUGGESTED).map(|entry| format!("the unreadable {}", entry.uuid)));
        Err(OperatorError::UnknownPlayer { name: name.to_owned(), near: near.collect() })
    }

    /// Every player, in the order of their UUIDs. Those who cannot be read are among them.
    pub async fn list(&self) -> Result<Vec<Entry>> {
        Ok(self.page(None, usize::MAX, "").await?.players)
    }

    /// Up to `limit` players after `after`. A `search` keeps those whose name contains it or whose UUID starts with it.
    pub async fn page(&self, mut after: Option<Uuid>, limit: usize, search: &str) -> Result<PlayersPage> {
        let (search, limit) = (search.trim().to_lowercase(), limit.max(1));
        let matches = |head: &Head| {
            search.is_empty()
                || head.summary.name.as_ref().is_some_and(|name| name.to_lowercase().contains(&search))
                || head.uuid.to_string().starts_with(&search)
        };
        let mut players = Vec::new();
        loop {
            let (heads, next) = match self.source.only {
                Some(only) => (self.storage.heads(&[only]).await?, None),
                None => {
                    let step = if search.is_empty() { limit.min(HEADS_AT_A_TIME) } else { HEADS_AT_A_TIME };
                    self.storage.list(after, step).await.map(|page| (page.items, page.next))?
                }
            };
            players.extend(heads.into_iter().filter(matches).map(Entry::from));
            if players.len() >= limit || next.is_none() {
                let has_more = next.is_some() || players.len() > limit;
                players.truncate(limit);
                return Ok(PlayersPage { next: players.last().filter(|_| has_more).map(|last| last.uuid), players });
            }
            after = next;
        }
    }

    /// The player's document now, or as it was. While they are online, now is their last save.
    pub async fn state(&self, player: Uuid, at: Option<When>) -> Result<State> {
        match at {
            Some(when) => self.state_at(player, when).await,
            None => Ok(self.storage.load(player).await?.ok_or(OperatorError::Removed { player })?.into()),
        }
    }

    /// The player in full, now or as they were.
    pub async fn show(&self, player: Uuid, at: Option<When>) -> Result<Profile> {
        let State { document, revision, time, notices } = self.state(player, at).await?;
        let Summary { name, place, health, game_mode, dead, has_return_point } = Summary::of(&document);
        let server = self.storage.head(player).await?.and_then(|head| head.server);
        let (world, position) = (place.world, place.position);
        Ok(Profile {
            entry: Entry { uuid: player, name, world, position, server, revision, time, unreadable: None, notices },
            health,
            game_mode,
            dead,
            has_return_point,
            inventory: Inventory::of(&document),
            problems: ailments(&document, Some(player), &*self.atlas()?).iter().map(ToString::to_string).collect(),
            pending: self.pending(player).await?,
        })
    }

    /// The players who match. `progress` is called for each player, from any thread.
    pub async fn find(&self, query: Query, progress: impl Fn() + Send + Sync + 'static) -> Result<Found> {
        let results = self.sweep(move |head, loaded| {
            progress();
            let count = match loaded {
                Ok(loaded) => query.count(&loaded.document)?,
                Err(error) => return Some(Err(Failure::of(head.uuid, error))),
            };
            Some(Ok(Match { entry: head.into(), count: query.item.is_some().then_some(count) }))
        });
        let mut found = Found::default();
        for result in results.try_collect::<Vec<_>>().await? {
            result.map_or_else(|failure| found.unreadable.push(failure), |player| found.players.push(player));
        }
        found.players.sort_by_key(|player| std::cmp::Reverse(player.count));
        Ok(found)
    }

    /// [`Storage::scan`](wayhold_storage::Storage::scan), of the one player if one file was opened.
    pub(crate) fn sweep<T: Send + 'static>(
        &self,
        visit: impl Fn(Head, Result<Loaded, StorageError>) -> Option<T> + Send + Sync + 'static,
    ) -> futures_util::stream::BoxStream<'static, Result<T, StorageError>> {
        let Some(only) = self.source.only else { return self.storage.scan(visit) };
        let storage = self.storage.clone();
        let visited = async move {
            let Some(head) = storage.head(only).await? else { return Ok(None) };
            Ok(storage.load(only).await.transpose().and_then(|loaded| visit(head, loaded)))
        };
        futures_util::stream::once(visited).try_filter_map(async |found| Ok(found)).boxed()
    }
}
