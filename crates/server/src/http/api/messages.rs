//! Telling and kicking a player who is online.

use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::request::{DeliveryOptions, Object, Player, PlayerChange, Sent};
use crate::http::{Console, HttpError};

pub(super) fn routes() -> OpenApiRouter<Console> {
    OpenApiRouter::new().routes(routes!(tell)).routes(routes!(kick))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"text": "Your items are back."})))]
struct Telling {
    /// Plain text, of 1 to 1,024 bytes.
    text: String,
}

/// Show a player who is online a line of chat
#[utoipa::path(post, path = "/api/players/{player}/tell", tag = "Changes", params(Player, DeliveryOptions), request_body = Telling, responses(Sent))]
async fn tell(change: PlayerChange, Object(asked): Object<Telling>) -> Result<Sent, HttpError> {
    change.operator.messages().tell(change.player, &asked.text, &change.delivery).await?.try_into()
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"reason": "Back in five minutes."})))]
struct Kicking {
    /// What they are told, in 1 to 1,024 bytes.
    reason: Option<String>,
}

/// Disconnect a player who is online
#[utoipa::path(post, path = "/api/players/{player}/kick", tag = "Changes", params(Player, DeliveryOptions), request_body = Kicking, responses(Sent))]
async fn kick(change: PlayerChange, Object(asked): Object<Kicking>) -> Result<Sent, HttpError> {
    change.operator.messages().kick(change.player, asked.reason.as_deref(), &change.delivery).await?.try_into()
}
