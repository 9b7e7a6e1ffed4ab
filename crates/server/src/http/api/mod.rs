//! The operators' routes. Each one reads its request, calls [`Operator`](wayhold_operator::Operator), and sends its
//! answer.

mod all_players;
mod changes;
mod events;
mod history;
mod import;
mod items;
mod listing;
mod messages;
mod occupants;
mod openapi;
mod places;
mod players;
mod request;
mod servers;
mod terrain;

use axum::Router;
use axum::body::Bytes;
use axum::extract::Request;
use axum::http::header;
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use axum::routing::get;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{Console, HttpError, metrics};

pub(super) struct Routes {
    /// Those that need no token.
    pub open: Router,
    pub guarded: Router,
}

pub(super) fn routes(console: Console) -> Routes {
    let (guarded, description) = OpenApiRouter::new()
        .routes(routes!(listing::list_players))
        .merge(players::routes())
        .merge(history::routes())
        .merge(changes::routes())
        .merge(messages::routes())
        .merge(places::routes())
        .merge(terrain::routes())
        .merge(items::routes())
        .routes(routes!(occupants::list_occupants))
        .merge(all_players::routes())
        .routes(routes!(import::import))
        .merge(servers::routes())
        .routes(routes!(metrics::metrics))
        .split_for_parts();
    let guarded = guarded.route_layer(from_fn(see_changes_through)).with_state(console.clone());
    let (events, events_description) = OpenApiRouter::new().routes(routes!(events::follow)).split_for_parts();
    let events = events.with_state(events::Readable::new(guarded.clone()));
    let (open, open_description) = OpenApiRouter::new().routes(routes!(metrics::health)).split_for_parts();
    let description = description.merge_from(events_description).merge_from(open_description);
    let document = Bytes::from(openapi::finish(description).to_string());
    let document = get(async || ([(header::CONTENT_TYPE, "application/json")], document));
    Routes { open: open.route("/openapi.json", document).with_state(console), guarded: guarded.merge(events) }
}

/// A caller who hangs up must not leave a change in the inbox, or half of the players rolled back.
async fn see_changes_through(request: Request, next: Next) -> Result<Response, HttpError> {
    let is_dry_run = request.uri().query().is_some_and(|query| query.split('&').any(|pair| pair == "dry_run=true"));
    if request.method().is_safe() || is_dry_run {
        return Ok(next.run(request).await);
    }
    // Hanging up drops this future, but not a task of its own.
    tokio::spawn(next.run(request)).await.map_err(HttpError::internal)
}
