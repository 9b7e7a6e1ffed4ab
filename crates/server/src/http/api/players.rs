//! Looking at one player.

use axum::Json;
use axum::extract::{Query, State};
use axum::http::header;
use axum::response::IntoResponse;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use wayhold::Value;
use wayhold_operator::{PendingChange, Profile};

use super::request::{Answer, Player, optional_moment};
use crate::http::{Console, HttpError};

pub(super) fn routes() -> OpenApiRouter<Console> {
    OpenApiRouter::new()
        .routes(routes!(show_player))
        .routes(routes!(get_document))
        .routes(routes!(get_value))
        .routes(routes!(list_inbox))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct AsOf {
    /// A revision number or a time. The default is now.
    #[param(example = "1")]
    at: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct ValuePath {
    /// Dotted, below `Components`.
    #[param(example = "Transform.Position.Y")]
    pub path: String,
}

/// Show a player, with their inventory
#[utoipa::path(get, path = "/api/players/{player}", tag = "Players", params(Player, AsOf), responses((status = OK, body = Profile, description = "The player.")))]
async fn show_player(
    State(console): State<Console>,
    Query(query): Query<AsOf>,
    Player(player): Player,
) -> Answer<Profile> {
    // Until a file that the game wrote is in history, the next one would get the same number, and `based_on` would miss
    // it. If this fails, showing the player says why.
    if let Ok(Some(recorded)) = console.operator.storage().take_in(player).await
        && recorded.follows_a_change
    {
        // `watch` will not see this file as new.
        for change in console.operator.inbox(player).record_overwrites().await? {
            tracing::warn!(
                "{player}: the game overwrote our change in revision {}, so they were online",
                change.revision
            );
        }
    }
    let at = optional_moment(query.at)?;
    let mut profile = console.operator.players().show(player, at).await?;
    if at.is_none()
        && let Some(place) = console.live_places().get(&player)
    {
        profile.entry.world = Some(place.world.to_string());
        profile.entry.position = Some(place.transform.position.to_array().into());
    }
    Ok(Json(profile))
}

/// Get a player's file
#[utoipa::path(get, path = "/api/players/{player}/document", tag = "Players", params(Player, AsOf), responses(
    (status = OK, body = String, content_type = "text/plain", description = "In the game's format, which unlike JSON has NaN.")
))]
async fn get_document(
    State(console): State<Console>,
    Query(query): Query<AsOf>,
    Player(player): Player,
) -> Result<impl IntoResponse, HttpError> {
    let state = console.operator.players().state(player, optional_moment(query.at)?).await?;
    Ok(([(header::CONTENT_TYPE, "text/plain; charset=utf-8")], state.document.to_json()))
}

/// Get one value of a player
#[utoipa::path(get, path = "/api/players/{player}/value", tag = "Players", params(Player, ValuePath, AsOf), responses(
    (status = OK, body = serde_json::Value, description = "The value. A number that is not finite is a string.")
))]
async fn get_value(
    State(console): State<Console>,
    Query(ValuePath { path }): Query<ValuePath>,
    Query(query): Query<AsOf>,
    Player(player): Player,
) -> Answer<Value> {
    let state = console.operator.players().state(player, optional_moment(query.at)?).await?;
    Ok(Json(state.value(&path)?.clone()))
}

/// List the changes that wait for a player, or failed after they were accepted
#[utoipa::path(get, path = "/api/players/{player}/inbox", tag = "Players", params(Player), responses((status = OK, body = Vec<PendingChange>, description = "Oldest first.")))]
async fn list_inbox(State(console): State<Console>, Player(player): Player) -> Answer<Vec<PendingChange>> {
    Ok(Json(console.operator.inbox(player).list().await?))
}
