//! A player's past, and bringing it back.

use axum::Json;
use axum::extract::{Query, State};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use wayhold::player::Part;
use wayhold::storage::Revision;
use wayhold_operator::{Blame, Diff, HistoryPage, Selection, TimelinePoint, TimelineQuery};

use super::players::ValuePath;
use super::request::{Answer, At, DeliveryOptions, Limit, Object, Player, PlayerChange, Sent, optional_moment};
use crate::http::{Console, HttpError};

pub(super) fn routes() -> OpenApiRouter<Console> {
    OpenApiRouter::new()
        .routes(routes!(list_history))
        .routes(routes!(get_timeline))
        .routes(routes!(diff))
        .routes(routes!(blame))
        .routes(routes!(restore))
        .routes(routes!(pin))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Paging {
    /// The `next` of the page before.
    after: Option<u64>,
    /// The default is 100.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000)]
    limit: Option<Limit<1000>>,
    /// Reads each revision, to fill in `changes`.
    describe: Option<bool>,
}

/// List a player's revisions
#[utoipa::path(get, path = "/api/players/{player}/history", tag = "History", params(Player, Paging), responses((status = OK, body = HistoryPage, description = "Newest first.")))]
async fn list_history(
    State(console): State<Console>,
    Query(page): Query<Paging>,
    Player(player): Player,
) -> Answer<HistoryPage> {
    let after = page.after.map(Revision);
    let limit = Limit::or(page.limit, 100);
    Ok(Json(console.operator.history(player).page(after, limit, page.describe == Some(true)).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Sampling {
    /// Of a longer history, every so-manyth revision is taken. The default is 500.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 5000)]
    limit: Option<Limit<5000>>,
    /// Counts only this item.
    item: Option<String>,
    /// Leaves out the revisions with a lower number.
    since: Option<u64>,
}

/// Chart what a player owned, and where they were
#[utoipa::path(get, path = "/api/players/{player}/timeline", tag = "History", params(Player, Sampling), responses((status = OK, body = Vec<TimelinePoint>, description = "Oldest first.")))]
async fn get_timeline(
    State(console): State<Console>,
    Query(query): Query<Sampling>,
    Player(player): Player,
) -> Answer<Vec<TimelinePoint>> {
    let query =
        TimelineQuery { limit: Limit::or(query.limit, 500), item: query.item, since: query.since.map(Revision) };
    Ok(Json(console.operator.history(player).timeline_of(&query).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Between {
    /// A revision number or a time. The default is the state before `to`.
    from: Option<String>,
    /// The default is now.
    to: Option<String>,
}

/// Compare two states of a player
#[utoipa::path(get, path = "/api/players/{player}/diff", tag = "History", params(Player, Between), responses((status = OK, body = Diff, description = "What changed.")))]
async fn diff(State(console): State<Console>, Query(query): Query<Between>, Player(player): Player) -> Answer<Diff> {
    Ok(Json(console.operator.history(player).diff(optional_moment(query.from)?, optional_moment(query.to)?).await?))
}

/// Tell when a value, or the count of an item, changed
#[utoipa::path(get, path = "/api/players/{player}/blame", tag = "History", params(Player, ValuePath), responses((status = OK, body = Vec<Blame>, description = "Newest first.")))]
async fn blame(
    State(console): State<Console>,
    Query(query): Query<ValuePath>,
    Player(player): Player,
) -> Answer<Vec<Blame>> {
    Ok(Json(console.operator.history(player).blame(&query.path).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"at": 1, "only": "lost-items"}), json!({"at": "5s ago"})))]
pub(super) struct Restoring {
    pub at: At,
    /// `inventory`, `lost-items`, `location` or a path. The default is everything.
    #[schema(value_type = Option<String>)]
    only: Option<Part>,
    /// With `lost-items`: only what was lost by then.
    until: Option<At>,
    /// With `lost-items`: only these, each as `ID` or `ID=COUNT`.
    items: Option<Vec<String>>,
}

impl Restoring {
    pub fn selection(&self) -> Result<Selection, HttpError> {
        let mut items = Vec::new();
        for item in self.items.iter().flatten() {
            items.push(item.parse().map_err(|error| HttpError::conflict("refused", error))?);
        }
        let until = self.until.as_ref().map(At::when).transpose()?;
        Ok(Selection { part: self.only.clone().unwrap_or_default(), until, items })
    }
}

/// Bring back all or part of an earlier state
#[utoipa::path(post, path = "/api/players/{player}/restore", tag = "History", params(Player, DeliveryOptions), request_body = Restoring, responses(Sent))]
async fn restore(change: PlayerChange, Object(asked): Object<Restoring>) -> Result<Sent, HttpError> {
    let changes = change.operator.changes();
    changes.restore(change.player, asked.at.when()?, asked.selection()?, &change.delivery).await?.try_into()
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Pinning {
    at: At,
    /// Whether to exempt that state from thinning.
    pinned: bool,
}

#[derive(Serialize, ToSchema)]
struct Pinned {
    #[schema(value_type = u64)]
    revision: Revision,
    pinned: bool,
}

/// Keep a state for good, or stop doing so
#[utoipa::path(post, path = "/api/players/{player}/pin", tag = "History", params(Player), request_body = Pinning, responses((status = OK, body = Pinned, description = "The revision.")))]
async fn pin(
    State(console): State<Console>,
    Player(player): Player,
    Object(Pinning { at, pinned }): Object<Pinning>,
) -> Answer<Pinned> {
    let revision = console.operator.history(player).pin(at.when()?, pinned).await?;
    Ok(Json(Pinned { revision, pinned }))
}
