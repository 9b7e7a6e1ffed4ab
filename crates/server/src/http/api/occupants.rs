//! Who is in one world of one server, for a map. Two servers' worlds of one name are different places.

use std::collections::BTreeSet;

use axum::Json;
use axum::extract::{Path, Query, State};
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use wayhold::Name;
use wayhold_operator::PlayerEntry;

use super::listing::online;
use super::request::Answer;
use crate::http::Console;
use crate::http::player_index::{Filter, SortOrder};

const MAX_ONLINE: usize = 500;
const MAX_OFFLINE: usize = 200;

/// How many of the world's last saved players are looked at, on whichever server, to find those of this one.
const MAX_OFFLINE_LOOKED_AT: usize = 2000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct OfServer {
    /// Whose world it is. The default is this folder's server.
    server: Option<String>,
}

#[derive(Default, Serialize, ToSchema)]
pub(super) struct Occupants {
    /// Up to 500, in the order of their UUIDs.
    online: Vec<PlayerEntry>,
    /// How many are online there in all.
    online_count: usize,
    /// The last saved first, up to 200.
    offline: Vec<PlayerEntry>,
    /// Whether more may have logged out there.
    more_offline: bool,
    /// The other servers on which somebody was seen in a world of this name.
    other_servers: BTreeSet<String>,
}

/// List who is in a world, or logged out there
#[utoipa::path(get, path = "/api/worlds/{world}/players", tag = "Places", params(("world" = String, Path, example = "default"), OfServer), responses((status = OK, body = Occupants, description = "As of now.")))]
pub(super) async fn list_occupants(
    State(console): State<Console>,
    Path(world): Path<String>,
    Query(asked): Query<OfServer>,
) -> Answer<Occupants> {
    let storage = console.operator.storage();
    let own = console.operator.servers().own().await?;
    let wanted = asked.server.or(own.clone());
    let mut occupants = Occupants::default();
    let mut is_there = |server: Option<&str>| {
        // A place that names no server is this folder's. Where it is not known whose that is, it could be anybody's.
        let Some(server) = server.or(own.as_deref()) else { return true };
        let is_wanted = wanted.as_ref().is_some_and(|wanted| Name::same(wanted, server));
        if !is_wanted {
            occupants.other_servers.insert(server.to_owned());
        }
        is_wanted
    };

    let filter = Filter::new("", Some(&world));
    for head in online(storage, &console.live_places(), &filter, None, usize::MAX).await? {
        if is_there(head.server.as_deref()) {
            occupants.online.push(head.into());
        }
    }
    occupants.online_count = occupants.online.len();
    occupants.online.truncate(MAX_ONLINE);

    let filter = filter.offline();
    let (_, recent) = console.player_index.select(&filter, SortOrder::Recent, None, MAX_OFFLINE_LOOKED_AT).await?;
    for players in recent.chunks(MAX_OFFLINE + 1) {
        // The index can be out of date, so each player must still match as they are now.
        let mut heads = storage.heads(players).await?;
        heads.retain(|head| filter.keeps(&head.into()));
        let servers = try_join_all(heads.iter().map(|head| console.place_servers.of(storage, head))).await?;
        for (head, server) in heads.into_iter().zip(servers) {
            if is_there(server.as_deref()) {
                occupants.offline.push(head.into());
            }
        }
        if occupants.offline.len() > MAX_OFFLINE {
            break;
        }
    }
    occupants.more_offline = occupants.offline.len() > MAX_OFFLINE || recent.len() == MAX_OFFLINE_LOOKED_AT;
    occupants.offline.truncate(MAX_OFFLINE);
    Ok(Json(occupants))
}
