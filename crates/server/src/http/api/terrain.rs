//! What the game has saved of its worlds: chests, and the map.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use wayhold_operator::{ChestList, ChestQuery, TerrainInfo};

use super::request::Answer;
use crate::http::{Console, HttpError};

pub(super) fn routes() -> OpenApiRouter<Console> {
    OpenApiRouter::new()
        .routes(routes!(list_chests))
        .routes(routes!(terrain))
        .routes(routes!(map))
        .routes(routes!(tile))
}

/// A picture.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub(super) struct Png(pub Vec<u8>);

impl IntoResponse for Png {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "image/png")], self.0).into_response()
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WhichChests {
    /// Only in this world.
    world: Option<String>,
    /// Only those with this item, inside bags too. A `*` at the end stands for any ending.
    item: Option<String>,
    /// Only those within 48 blocks of this player.
    near: Option<String>,
}

/// List the containers that hold something
#[utoipa::path(get, path = "/api/chests", tag = "Worlds", params(WhichChests), responses((status = OK, body = ChestList, description = "As the game last saved them.")))]
async fn list_chests(State(console): State<Console>, Query(asked): Query<WhichChests>) -> Answer<ChestList> {
    let mut query = ChestQuery { world: asked.world, item: asked.item, near: None };
    if let Some(player) = &asked.near {
        query.near = Some(console.operator.players().resolve(player).await?);
    }
    let _turn = console.sweeps.acquire().await;
    Ok(Json(console.operator.chests().list(&query).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct OfWorld {
    /// In any letter case.
    #[param(example = "default")]
    world: String,
}

/// Tell what there is to draw of a world
#[utoipa::path(get, path = "/api/worlds/{world}/terrain", tag = "Worlds", params(OfWorld), responses((status = OK, body = TerrainInfo, description = "As the game last saved it.")))]
async fn terrain(State(console): State<Console>, Path(OfWorld { world }): Path<OfWorld>) -> Answer<TerrainInfo> {
    Ok(Json(console.operator.maps().terrain(&world).await?))
}

/// Draw all of a world from above
#[utoipa::path(get, path = "/api/worlds/{world}/map", tag = "Worlds", params(OfWorld), responses((status = OK, body = Png, content_type = "image/png", description = "At most 4,096 pixels each way.")))]
async fn map(State(console): State<Console>, Path(OfWorld { world }): Path<OfWorld>) -> Result<Png, HttpError> {
    let _turn = console.sweeps.acquire().await;
    Ok(Png(console.operator.maps().draw(Some(&world), None).await?.png))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct WhichTile {
    /// In any letter case.
    #[param(example = "default")]
    world: String,
    /// A pixel is 2 to the power of this in blocks.
    #[param(maximum = 4)]
    level: u32,
    /// In tiles to the east of the origin.
    x: i32,
    /// In tiles to the south of the origin.
    z: i32,
}

/// Draw one tile of a world's map
#[utoipa::path(get, path = "/api/worlds/{world}/tiles/{level}/{x}/{z}", tag = "Worlds", params(WhichTile), responses(
    (status = OK, body = Png, content_type = "image/png", description = "256 pixels each way. It is transparent where nothing is saved, and magenta where that cannot be read."),
    (status = NOT_MODIFIED, description = "The game has saved none of it since the `ETag` in `If-None-Match`."),
))]
async fn tile(
    State(console): State<Console>,
    Path(asked): Path<WhichTile>,
    headers: HeaderMap,
) -> Result<Response, HttpError> {
    let tile = console.operator.maps().tile(&asked.world, asked.level, [asked.x, asked.z]).await?;
    let tag = format!("\"{}\"", tile.version);
    let is_known = headers.get(header::IF_NONE_MATCH).is_some_and(|known| known == &tag);
    let caching = [(header::ETAG, tag), (header::CACHE_CONTROL, "private, no-cache".to_owned())];
    if is_known {
        return Ok((StatusCode::NOT_MODIFIED, caching).into_response());
    }
    Ok((caching, Png(tile.draw().await)).into_response())
}
