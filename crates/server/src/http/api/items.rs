//! The items that the server has.

use axum::Json;
use axum::extract::{Path, Query, State};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use wayhold_operator::{ItemInfo, OperatorError};

use super::request::Answer;
use super::terrain::Png;
use crate::http::{Console, HttpError};

pub(super) fn routes() -> OpenApiRouter<Console> {
    OpenApiRouter::new().routes(routes!(list_items)).routes(routes!(icon))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WhichItems {
    /// Only those whose id or name contains this, in any letter case.
    search: Option<String>,
}

/// List the items that the server has
#[utoipa::path(get, path = "/api/items", tag = "Items", params(WhichItems), responses((status = OK, body = Vec<ItemInfo>, description = "By id. Empty if there are no assets, and no plugin has listed them.")))]
async fn list_items(State(console): State<Console>, Query(asked): Query<WhichItems>) -> Answer<Vec<ItemInfo>> {
    Ok(Json(console.operator.items().list(&asked.search.unwrap_or_default()).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct OfItem {
    /// As the list of items spells it.
    #[param(example = "Ingredient_Bar_Iron")]
    id: String,
}

/// Get an item's icon
#[utoipa::path(get, path = "/api/items/{id}/icon", tag = "Items", params(OfItem), responses((status = OK, body = Png, content_type = "image/png", description = "From the server's own assets.")))]
async fn icon(State(console): State<Console>, Path(OfItem { id }): Path<OfItem>) -> Result<Png, HttpError> {
    match console.operator.items().icon(&id).await {
        Ok(Some(icon)) => Ok(Png(icon)),
        Ok(None) => Err(HttpError::not_found(format!("the assets have no icon for {id}"))),
        Err(error @ OperatorError::Io { .. }) => Err(HttpError::conflict("damaged", error)),
        Err(error) => Err(error.into()),
    }
}
