//! Worlds, warps and homes.

use axum::Json;
use axum::extract::{Path, Query, State};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use wayhold::change::Change;
use wayhold::player::StoredPosition;
use wayhold::{Name, Rotation, Transform, Waypoint, WorldConfig};
use wayhold_operator::NamedPlace;

use super::changes::Point;
use super::request::{Answer, Author, DeliveryOptions, Object, Player, PlayerChange, Sent, WriteOptions};
use crate::gateway::Gateway;
use crate::http::{Console, HttpError};

pub(super) fn routes() -> OpenApiRouter<Console> {
    OpenApiRouter::new()
        .routes(routes!(list_worlds))
        .routes(routes!(list_warps))
        .routes(routes!(set_warp, remove_warp))
        .routes(routes!(list_homes))
        .routes(routes!(set_home, remove_home))
}

#[derive(Serialize, ToSchema)]
struct World {
    name: String,
    /// Whether players who have no other world go there.
    default: bool,
    /// False for one that is only known as some player's: deleted, or on a server that this process does not serve.
    here: bool,
    /// Empty where the game's generator chooses.
    spawns: Vec<StoredPosition>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct OfServer {
    /// One of the servers that share the storage. The default is this folder's.
    server: Option<String>,
}

/// List the worlds
#[utoipa::path(get, path = "/api/worlds", tag = "Places", params(OfServer), responses((status = OK, body = Vec<World>, description = "By name.")))]
async fn list_worlds(State(console): State<Console>, Query(asked): Query<OfServer>) -> Answer<Vec<World>> {
    if let Some(server) = asked.server
        && let Some(worlds) = worlds_of_another(&console, &server).await?
    {
        return Ok(Json(worlds));
    }
    let atlas = console.operator.atlas()?;
    let index = console.player_index.if_built().await;
    let world = |config: &WorldConfig| World {
        name: config.name.to_string(),
        default: Name::same(&config.name, atlas.default_world()),
        here: atlas.find(&config.name).is_some(),
        spawns: config.spawn.iter().flat_map(|spawn| spawn.points()).map(|at| at.position.to_array().into()).collect(),
    };
    let mut worlds: Vec<_> = atlas.all().iter().map(|config| world(config)).collect();
    for name in console.gateway.iter().flat_map(Gateway::world_names) {
        worlds.push(World { here: true, ..world(&WorldConfig::new(&name)) });
    }
    if let Some(index) = &index {
        worlds.extend(index.worlds().map(|name| world(&WorldConfig::new(name))));
    }
    worlds.push(world(&WorldConfig::new(atlas.default_world())));
    // The sort is stable, so of a world that is listed twice, the one with its settings stays.
    worlds.sort_by_cached_key(|world| Name::new(world.name.as_str()));
    worlds.dedup_by(|later, first| Name::same(&later.name, &first.name));
    Ok(Json(worlds))
}

/// The worlds that `server` says it has, unless it is this folder's. It does not tell their spawns.
async fn worlds_of_another(console: &Console, server: &str) -> Result<Option<Vec<World>>, HttpError> {
    let servers = console.operator.servers();
    if servers.own().await?.is_some_and(|own| Name::same(&own, server)) {
        return Ok(None);
    }
    let entry = servers.list().await?.into_iter().find(|entry| Name::same(&entry.name, server));
    let info = entry.map(|entry| entry.server_info()).unwrap_or_default();
    let Some(mut names) = info.worlds else {
        // It has stopped, or has very many. The index still knows where players are.
        let index = console.player_index.if_built().await;
        let mut names: Vec<_> = index.iter().flat_map(|index| index.worlds()).map(str::to_owned).collect();
        names.sort();
        return Ok(Some(
            names.into_iter().map(|name| World { name, default: false, here: false, spawns: Vec::new() }).collect(),
        ));
    };
    names.sort_by_cached_key(|name| Name::new(name.as_str()));
    let is_default = |name: &str| info.default_world.as_ref().is_some_and(|default| Name::same(default, name));
    let world = |name: String| World { default: is_default(&name), name, here: true, spawns: Vec::new() };
    Ok(Some(names.into_iter().map(world).collect()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct Named {
    /// In any letter case.
    #[param(example = "market")]
    name: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"world": "hub", "point": [20, 70, -8]})))]
struct Spot {
    world: String,
    point: Point,
    /// In degrees.
    yaw: Option<f32>,
    /// In degrees.
    pitch: Option<f32>,
    /// The server whose world it is, where several share players.
    server: Option<String>,
}

impl TryFrom<Spot> for Waypoint {
    type Error = HttpError;

    fn try_from(Spot { world, point, yaw, pitch, server }: Spot) -> Result<Self, HttpError> {
        let rotation = Rotation::from_degrees(pitch.unwrap_or(0.0), yaw.unwrap_or(0.0), 0.0);
        if !rotation.is_finite() {
            return Err(HttpError::conflict("refused", "an angle is too large; nothing was changed"));
        }
        Ok(Self { server, ..Self::new(world, Transform::new(<[f64; 3]>::from(point), rotation), "") })
    }
}

/// List the warps
#[utoipa::path(get, path = "/api/warps", tag = "Places", params(OfServer), responses((status = OK, body = Vec<NamedPlace>, description = "Newest first.")))]
async fn list_warps(State(console): State<Console>, Query(asked): Query<OfServer>) -> Answer<Vec<NamedPlace>> {
    let places = console.operator.places();
    Ok(Json(match asked.server {
        Some(server) => places.warps_of(&server).await?,
        None => places.warps().await?,
    }))
}

/// Set a warp
#[utoipa::path(put, path = "/api/warps/{name}", tag = "Places", params(Named, WriteOptions), request_body = Spot, responses((status = OK, body = NamedPlace, description = "The warp.")))]
async fn set_warp(
    Author(operator): Author,
    Path(warp): Path<Named>,
    Query(options): Query<WriteOptions>,
    Object(spot): Object<Spot>,
) -> Answer<NamedPlace> {
    Ok(Json(operator.places().set_warp(&warp.name, spot.try_into()?, &options.into()).await?))
}

/// Remove a warp
#[utoipa::path(delete, path = "/api/warps/{name}", tag = "Places", params(Named, WriteOptions), responses((status = OK, body = NamedPlace, description = "Where it led.")))]
async fn remove_warp(
    Author(operator): Author,
    Path(warp): Path<Named>,
    Query(options): Query<WriteOptions>,
) -> Answer<NamedPlace> {
    Ok(Json(operator.places().remove_warp(&warp.name, &options.into()).await?))
}

/// List a player's homes
#[utoipa::path(get, path = "/api/players/{player}/homes", tag = "Places", params(Player), responses((status = OK, body = Vec<NamedPlace>, description = "Oldest first.")))]
async fn list_homes(State(console): State<Console>, Player(player): Player) -> Answer<Vec<NamedPlace>> {
    Ok(Json(console.operator.places().homes(player).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Home {
    /// The default is where the player stands.
    place: Option<Spot>,
}

/// Set a player's home
#[utoipa::path(put, path = "/api/players/{player}/homes/{name}", tag = "Places", params(Player, Named, DeliveryOptions), request_body = Home, responses(Sent))]
async fn set_home(
    change: PlayerChange,
    Path(Named { name }): Path<Named>,
    Object(home): Object<Home>,
) -> Result<Sent, HttpError> {
    change.send(Change::SetHome { name, place: home.place.map(TryInto::try_into).transpose()? }).await
}

/// Remove a player's home
#[utoipa::path(
    delete,
    path = "/api/players/{player}/homes/{name}",
    tag = "Places",
    params(Player, Named, DeliveryOptions),
    responses(Sent)
)]
async fn remove_home(change: PlayerChange, Path(Named { name }): Path<Named>) -> Result<Sent, HttpError> {
    change.send(Change::RemoveHome { name }).await
}
