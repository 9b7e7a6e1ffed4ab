//! The list of players.

use std::collections::HashMap;

use axum::Json;
use axum::extract::{Query, State};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;
use wayhold::change::problems;
use wayhold::player::parse_uuid;
use wayhold::storage::Head;
use wayhold::{Atlas, Place, Storage, StorageError};
use wayhold_operator::PlayerEntry;

use super::request::{Answer, Limit};
use crate::http::Console;
use crate::http::paged_orders::Cursor;
use crate::http::player_index::{Chosen, Filter, SortOrder};

const ONLINE_HEADS_AT_ONCE: usize = 256;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Listing {
    /// Part of a name, or the start of a UUID.
    search: Option<String>,
    /// Only those in this world.
    world: Option<String>,
    /// Only those whom a server has, in the order of their UUIDs.
    online: Option<bool>,
    /// The default is `uuid`, and `name` in a search.
    #[param(inline)]
    order: Option<SortOrder>,
    /// Reads each player, to fill in `problems`.
    problems: Option<bool>,
    /// The `next` of the page before.
    #[serde(alias = "cursor")]
    #[param(value_type = Option<String>, pattern = "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(_[0-9a-f]{16})?$")]
    after: Option<Cursor>,
    /// The default is 100.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000)]
    limit: Option<Limit<1000>>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct PlayersPage {
    players: Vec<ListedPlayer>,
    /// Pass it as `after` for the next page. `null` at the end.
    #[schema(value_type = Option<String>)]
    next: Option<Cursor>,
}

#[derive(Serialize, ToSchema)]
struct ListedPlayer {
    #[serde(flatten)]
    entry: PlayerEntry,
    /// What would keep them from playing, if that was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<String>,
}

/// List the players
///
/// The plain list and `online` are exact. A search, a world and another order choose from an index, which with very
/// many players can trail by minutes. Unless that takes seconds, it is rebuilt before a search says that nobody matches.
/// Later pages keep the order of the first, so that each player is listed once however often they are saved.
#[utoipa::path(get, path = "/api/players", tag = "Players", params(Listing), responses((status = OK, body = PlayersPage, description = "One page.")))]
pub(super) async fn list_players(State(console): State<Console>, Query(asked): Query<Listing>) -> Answer<PlayersPage> {
    let storage = console.operator.storage();
    let (heads, next) = choose_page(&console, &asked).await?;
    let atlas = if asked.problems == Some(true) { Some(console.operator.atlas()?) } else { None };
    let players = join_all(heads.into_iter().map(|head| listed(storage, head, atlas.as_deref()))).await;
    Ok(Json(PlayersPage { players, next }))
}

/// The players of one page, and where the next one starts. Storage answers what it can, and the index the rest.
async fn choose_page(console: &Console, asked: &Listing) -> Result<(Vec<Head>, Option<Cursor>), StorageError> {
    let storage = console.operator.storage();
    let places = &console.live_places();
    let limit = Limit::or(asked.limit, 100);
    let search = asked.search.as_deref().unwrap_or_default();
    let mut filter = Filter::new(search, asked.world.as_deref());
    if asked.online == Some(false) {
        filter = filter.offline();
    }
    let order = asked.order.unwrap_or(if asked.search.is_some() { SortOrder::Name } else { SortOrder::Uuid });
    let last_shown = asked.after.map(|cursor| cursor.player);

    if asked.online == Some(true) {
        let mut heads = online(storage, places, &filter, last_shown, limit + 1).await?;
        let next = if heads.len() > limit { Some(heads[limit - 1].uuid.into()) } else { None };
        heads.truncate(limit);
        return Ok((heads, next));
    }
    if order == SortOrder::Uuid && !filter.needs_the_index() {
        let mut page = storage.list(last_shown, limit).await?;
        page.items.retain(|head| filter.keeps(&head.into()));
        return Ok((in_live_places(page.items, places), page.next.map(Cursor::from)));
    }
    let Chosen { players, next } = match parse_uuid(search) {
        Some(player) => Chosen { players: vec![player], next: None },
        None => console.player_index.page(&filter, order, asked.after, limit).await?,
    };
    // The index can be out of date, so each player must still match as they are now.
    let mut heads = in_live_places(storage.heads(&players).await?, places);
    heads.retain(|head| filter.keeps(&head.into()));
    Ok((heads, next))
}

fn in_live_places(mut heads: Vec<Head>, places: &HashMap<Uuid, Place>) -> Vec<Head> {
    for head in &mut heads {
        if let Some(place) = places.get(&head.uuid) {
            head.summary.world = Some(place.world.to_string());
            head.summary.position = Some(place.transform.position.to_array());
        }
    }
    heads
}

/// At least `limit` of those who are online, if there are so many, in the order of their UUIDs.
pub(super) async fn online(
    storage: &Storage,
    places: &HashMap<Uuid, Place>,
    filter: &Filter,
    after: Option<Uuid>,
    limit: usize,
) -> Result<Vec<Head>, StorageError> {
    let mut players = Vec::new();
    for server in storage.servers().await?.iter().filter(|server| server.alive) {
        players.extend(storage.players_of(server.run).await?.into_iter().filter(|player| Some(*player) > after));
    }
    players.sort_unstable();
    players.dedup();
    let mut found = Vec::new();
    for players in players.chunks(ONLINE_HEADS_AT_ONCE) {
        found.extend(
            in_live_places(storage.heads(players).await?, places).into_iter().filter(|head| filter.keeps(&head.into())),
        );
        if found.len() >= limit {
            break;
        }
    }
    Ok(found)
}

async fn listed(storage: &Storage, head: Head, atlas: Option<&dyn Atlas>) -> ListedPlayer {
    let mut player = ListedPlayer { entry: head.into(), problems: Vec::new() };
    let Some(atlas) = atlas else { return player };
    match storage.load(player.entry.uuid).await {
        Ok(Some(loaded)) => {
            let problems = problems(&loaded.document, Some(player.entry.uuid), atlas);
            player.problems = problems.iter().map(ToString::to_string).collect();
        }
        Ok(None) => {}
        Err(error) => {
            player.entry.unreadable.get_or_insert(error.to_string());
        }
    }
    player
}
