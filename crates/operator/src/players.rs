//! Finding players, listing them and showing one.

use std::cmp::Reverse;

use futures_util::TryStreamExt;
use jiff::Timestamp;
use serde::Serialize;
use uuid::Uuid;
use wayhold::change::problems;
use wayhold::player::{
    Inventory, PlayerQuery, PlayerSummary, Search, StoredPosition, find_stored, parse_uuid, server_of,
};
use wayhold_storage::{Head, Revision, Summary};
use wayhold_world::Name;

use crate::context::Context;
use crate::error::{OperatorError, Result};
use crate::foreign_servers::own_worlds;
use crate::history::History;
use crate::inbox::{Inbox, PendingChange};
use crate::report::Failure;
use crate::state::State;
use crate::when::When;

/// A search or a long list reads this many heads at a time.
const HEADS_AT_A_TIME: usize = 8192;

/// A player's line in a list.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(as = Entry))]
pub struct PlayerEntry {
    /// Who.
    pub uuid: Uuid,
    /// Their name. It need not be unique.
    pub name: Option<String>,
    /// Their world.
    pub world: Option<String>,
    /// `None` when the game is to choose the spawn.
    pub position: Option<StoredPosition>,
    /// The server that has them. `None` when they are offline.
    pub server: Option<String>,
    /// To base an edit on.
    #[cfg_attr(feature = "openapi", schema(value_type = u64))]
    pub revision: Revision,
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

impl From<Head> for PlayerEntry {
    fn from(head: Head) -> Self {
        Self {
            uuid: head.uuid,
            name: head.summary.name,
            world: head.summary.world,
            position: head.summary.position.map(Into::into),
            server: head.server,
            revision: head.revision,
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
    pub players: Vec<PlayerEntry>,
    /// Pass it back for the next part. `None` at the end.
    pub next: Option<Uuid>,
}

/// One player in full.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Profile {
    /// As in a list, but of the state that was asked for.
    #[serde(flatten)]
    pub entry: PlayerEntry,
    /// The server whose world their place is in, online or not. `None` until they have been on one that shares players.
    pub place_server: Option<String>,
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
    pub pending: Vec<PendingChange>,
}

/// A player who matches a [`PlayerQuery`].
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Match {
    /// As in a list.
    #[serde(flatten)]
    pub entry: PlayerEntry,
    /// How many of the item they own, if one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<i64>,
}

/// What [`Players::find`] found.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Found {
    /// Those who own the most come first.
    pub players: Vec<Match>,
    /// Those who could not be searched.
    pub unreadable: Vec<Failure>,
}

/// The stored players. [`Operator::players`](crate::Operator::players) gives it.
#[derive(Clone, Copy)]
pub struct Players<'a> {
    context: &'a Context,
}

impl<'a> Players<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context }
    }

    /// The one player whom `text` names, by the rule of [`find_stored`].
    ///
    /// A removed player is found too, so that they can be restored, but never in place of a present one.
    pub async fn resolve(self, text: &str) -> Result<Uuid> {
        if let Some(player) = self.context.only_player() {
            return self.resolve_only_player(player, text).await;
        }
        let mut players: Vec<_> =
            find_stored(&self.context.storage, text).await?.iter().map(|head| head.uuid).collect();
        if players.is_empty() {
            players = self.find_by_nameplate(text).await?;
        }
        if players.is_empty() {
            players = self.find_removed(text).await?;
        }
        let name = text.to_owned();
        match players[..] {
            [player] => Ok(player),
            // Suggestions mean reading everybody, and no name is near a UUID.
            [] if parse_uuid(text).is_some() => Err(OperatorError::UnknownPlayer { name, near: Vec::new() }),
            [] => Err(OperatorError::UnknownPlayer { name, near: suggestions(text, &self.list().await?) }),
            _ => Err(OperatorError::AmbiguousPlayer { name, players }),
        }
    }

    /// One file was opened, so the only question is whether `text` means somebody else.
    async fn resolve_only_player(self, player: Uuid, text: &str) -> Result<Uuid> {
        let file_stem = self.context.folder().player_file().and_then(|file| file.file_stem());
        let names_the_file = file_stem.is_some_and(|stem| stem.eq_ignore_ascii_case(text.trim_end_matches(".json")));
        if names_the_file || parse_uuid(text) == Some(player) {
            return Ok(player);
        }
        match self.context.storage.head(player).await?.and_then(|head| head.summary.name) {
            Some(name) if !Name::same(&name, text) => {
                Err(OperatorError::UnknownPlayer { name: text.to_owned(), near: vec![name] })
            }
            // A damaged file has no name to compare.
            _ => Ok(player),
        }
    }

    /// The players above whose heads is exactly `text`, which a mod has made of their name.
    async fn find_by_nameplate(self, text: &str) -> Result<Vec<Uuid>> {
        const MAX_WORDS: usize = 8;
        let storage = &self.context.storage;
        let mut found = Vec::new();
        if parse_uuid(text).is_some() {
            return Ok(found);
        }
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        for word in words.filter(|word| !word.is_empty() && *word != text).take(MAX_WORDS) {
            for head in storage.named(word).await? {
                if let Ok(Some(loaded)) = storage.load(head.uuid).await
                    && Summary::nameplate_in(&loaded.document).is_some_and(|shown| Name::same(shown, text))
                    && !found.contains(&head.uuid)
                {
                    found.push(head.uuid);
                }
            }
        }
        Ok(found)
    }

    /// The removed players with this UUID, or who last had this name.
    async fn find_removed(self, text: &str) -> Result<Vec<Uuid>> {
        if let Some(player) = parse_uuid(text) {
            let newest = History::new(self.context, player).newest().await?;
            return Ok(if newest.is_some() { vec![player] } else { Vec::new() });
        }
        let mut found = Vec::new();
        for player in self.context.storage.only_in_history().await? {
            let last_name = History::new(self.context, player).last_name().await?;
            if last_name.is_some_and(|name| Name::same(&name, text)) {
                found.push(player);
            }
        }
        Ok(found)
    }

    /// Every player, in the order of their UUIDs. Those who cannot be read are among them.
    pub async fn list(self) -> Result<Vec<PlayerEntry>> {
        Ok(self.page(None, usize::MAX, &Search::default()).await?.players)
    }

    /// Up to `limit` of the players who match `search`, from the one behind `after`.
    pub async fn page(self, mut after: Option<Uuid>, limit: usize, search: &Search) -> Result<PlayersPage> {
        let limit = limit.max(1);
        let batch = if search.is_empty() { limit.min(HEADS_AT_A_TIME) } else { HEADS_AT_A_TIME };
        let mut players = Vec::new();
        loop {
            let (heads, next) = self.heads(after, batch).await?;
            for head in heads {
                let name = head.summary.name.as_deref().unwrap_or_default();
                if search.is_empty() || search.matches(head.uuid, &Name::fold(name)) {
                    players.push(PlayerEntry::from(head));
                }
            }
            after = next;
            if after.is_none() || players.len() >= limit {
                break;
            }
        }
        let has_more = after.is_some() || players.len() > limit;
        players.truncate(limit);
        let next = if has_more { players.last().map(|last| last.uuid) } else { None };
        Ok(PlayersPage { players, next })
    }

    /// One batch of heads, and where the next one starts.
    async fn heads(self, after: Option<Uuid>, limit: usize) -> Result<(Vec<Head>, Option<Uuid>)> {
        if let Some(player) = self.context.only_player() {
            return Ok((self.context.storage.heads(&[player]).await?, None));
        }
        let page = self.context.storage.list(after, limit).await?;
        Ok((page.items, page.next))
    }

    /// The player's document now, or as it was. While they are online, now is their last save.
    pub async fn state(self, player: Uuid, at: Option<When>) -> Result<State> {
        if let Some(when) = at {
            return History::new(self.context, player).state_at(when).await;
        }
        match self.context.storage.load(player).await? {
            Some(loaded) => Ok(loaded.into()),
            None => Err(OperatorError::Removed { player }),
        }
    }

    /// The player in full, now or as they were.
    pub async fn show(self, player: Uuid, at: Option<When>) -> Result<Profile> {
        let State { document, revision, time, notices } = self.state(player, at).await?;
        let summary = PlayerSummary::of(&document);
        let head = self.context.storage.head(player).await?;
        // Only storage remembers a name that a mod has decorated since.
        let known_as =
            head.as_ref().filter(|head| head.revision == revision).and_then(|head| head.summary.name.clone());
        let entry = PlayerEntry {
            uuid: player,
            name: known_as.or(summary.name),
            world: summary.place.world,
            position: summary.place.position,
            server: head.and_then(|head| head.server),
            revision,
            time,
            unreadable: None,
            notices,
        };
        let problems = problems(&document, Some(player), &*own_worlds(self.context).await?);
        Ok(Profile {
            entry,
            place_server: server_of(&document).map(str::to_owned),
            health: summary.health,
            game_mode: summary.game_mode,
            dead: summary.dead,
            has_return_point: summary.has_return_point,
            inventory: Inventory::of(&document),
            problems: problems.iter().map(ToString::to_string).collect(),
            pending: Inbox::new(self.context, player).list().await?,
        })
    }

    /// The players who match. `progress` is called for each player, from any thread.
    pub async fn find(self, query: PlayerQuery, progress: impl Fn() + Send + Sync + 'static) -> Result<Found> {
        let mut results = self.context.scan(move |head, loaded| {
            progress();
            let count = match loaded {
                Ok(loaded) => query.count(&loaded.document)?,
                Err(error) => return Some(Err(Failure::of(head.uuid, error))),
            };
            let count = if query.item.is_some() { Some(count) } else { None };
            Some(Ok(Match { entry: head.into(), count }))
        });
        let mut found = Found::default();
        while let Some(result) = results.try_next().await? {
            match result {
                Ok(player) => found.players.push(player),
                Err(failure) => found.unreadable.push(failure),
            }
        }
        found.players.sort_by_key(|player| Reverse(player.count));
        Ok(found)
    }
}

/// The names that are most like `wanted`. A damaged file may hide the very name, so those are suggested too.
fn suggestions(wanted: &str, everybody: &[PlayerEntry]) -> Vec<String> {
    const MAX_SUGGESTED: usize = 3;
    const MIN_SIMILARITY: f64 = 0.8;
    // Comparing takes longer for a longer text, and is done once for each player.
    const MAX_COMPARED_CHARS: usize = 64;

    let wanted: String = Name::fold(wanted).chars().take(MAX_COMPARED_CHARS).collect();
    let mut similar = Vec::new();
    let mut unreadable = Vec::new();
    for player in everybody {
        if let Some(name) = &player.name {
            // A mod may have decorated a name that was never seen plain.
            let folded = Name::fold(name);
            let has_as_word =
                folded.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|it| it == wanted);
            let similarity = if has_as_word { 1.0 } else { strsim::jaro_winkler(&folded, &wanted) };
            if similarity >= MIN_SIMILARITY {
                similar.push((similarity, name));
            }
        } else if player.unreadable.is_some() && unreadable.len() < MAX_SUGGESTED {
            unreadable.push(format!("the unreadable {}", player.uuid));
        }
    }
    similar.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(b.1)));
    similar.dedup();
    similar.into_iter().take(MAX_SUGGESTED).map(|(_, name)| name.clone()).chain(unreadable).collect()
}
