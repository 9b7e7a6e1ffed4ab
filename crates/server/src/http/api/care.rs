//! Work on every player: finding, checking, repairing, rolling back and importing.

use axum::Json;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;
use wayhold::player;
use wayhold_operator::{Checkup, Failure, Import, Imported, Match, Problem, Report, When};

use super::Answer;
use super::history::Restoring;
use super::request::{Author, Changing, Limit, Object, optional_moment};
use crate::http::{Console, HttpError};

/// A backup holds terrain too. A larger one is imported with the command line.
const MAX_UPLOAD_BYTES: usize = 1 << 30;

pub(super) fn routes() -> OpenApiRouter<Console> {
    OpenApiRouter::new()
        .routes(routes!(find))
        .routes(routes!(check))
        .routes(routes!(repair_all))
        .routes(routes!(restore_all))
        .routes(routes!(import))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Paging {
    /// The `next` of the page before.
    after: Option<u32>,
    /// The default is 100. Each page reads every player.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 10000)]
    limit: Option<Limit<10_000>>,
}

impl Paging {
    fn cut<T>(&self, all: Vec<T>) -> (Vec<T>, Option<usize>) {
        let (start, limit) = (self.after.unwrap_or(0) as usize, Limit::or(self.limit, 100));
        let next = Some(start.saturating_add(limit)).filter(|next| *next < all.len());
        (all.into_iter().skip(start).take(limit).collect(), next)
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Finding {
    /// An item that they own, inside other items too. A `*` at the end stands for any ending.
    #[param(example = "Tool_*")]
    item: Option<String>,
    /// The world that they are in.
    world: Option<String>,
    /// A path, or a path with one of `=`, `!=`, `<`, `<=`, `>`, `>=` and `~` (contains) and a value.
    #[serde(rename = "where")]
    #[param(example = "Transform.Position.Y>0")]
    condition: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Matches {
    /// Those who own the most come first.
    players: Vec<Match>,
    /// How many match, on all pages.
    total: usize,
    /// Those who could not be searched.
    unreadable: Vec<Failure>,
    /// Pass it as `after` for the next page. `null` at the end.
    next: Option<usize>,
}

/// Find players by an item, their world or any value
#[utoipa::path(get, path = "/api/find", tag = "All players", params(Finding, Paging), responses((status = OK, body = Matches, description = "One page.")))]
async fn find(
    State(console): State<Console>,
    Query(asked): Query<Finding>,
    Query(page): Query<Paging>,
) -> Answer<Matches> {
    let conditions = asked.condition.iter().map(|text| text.parse()).collect::<Result<_, _>>();
    let conditions = conditions.map_err(|error| HttpError::conflict("refused", error))?;
    let _turn = console.sweeps.acquire().await;
    let found =
        console.operator.find(player::Query { item: asked.item, world: asked.world, conditions }, || ()).await?;
    let total = found.players.len();
    let (players, next) = page.cut(found.players);
    Ok(Json(Matches { players, total, unreadable: found.unreadable, next }))
}

#[derive(Serialize, ToSchema)]
struct Problems {
    /// How many players were looked at.
    checked: usize,
    problems: Vec<Problem>,
    /// How many problems there are, on all pages.
    total: usize,
    /// Pass it as `after` for the next page. `null` at the end.
    next: Option<usize>,
}

/// Find what would stop players from playing
#[utoipa::path(get, path = "/api/check", tag = "All players", params(Paging), responses((status = OK, body = Problems, description = "One page.")))]
async fn check(State(console): State<Console>, Query(page): Query<Paging>) -> Answer<Problems> {
    let _turn = console.sweeps.acquire().await;
    let Checkup { checked, problems, .. } = console.operator.check(|| ()).await?;
    let total = problems.len();
    let (problems, next) = page.cut(problems);
    Ok(Json(Problems { checked, problems, total, next }))
}

/// Mend what is safe to mend in every player
#[utoipa::path(post, path = "/api/repair", tag = "All players", params(Changing), responses((status = OK, body = Checkup, description = "What was found and done.")))]
async fn repair_all(
    State(console): State<Console>,
    Author(operator): Author,
    Query(how): Query<Changing>,
) -> Answer<Checkup> {
    let _turn = console.sweeps.acquire().await;
    Ok(Json(operator.repair(&operator.check(|| ()).await?, &how.into(), || ()).await?))
}

/// Roll every player back to a time
#[utoipa::path(post, path = "/api/restore", tag = "All players", params(Changing), request_body = Restoring, responses(
    (status = OK, body = Vec<Report>, description = "A report for each player, without the plain values that differ.")
))]
async fn restore_all(
    State(console): State<Console>,
    Author(operator): Author,
    Query(how): Query<Changing>,
    Object(asked): Object<Restoring>,
) -> Answer<Vec<Report>> {
    let time = time_of(asked.at.when()?)?;
    let _turn = console.sweeps.acquire().await;
    Ok(Json(operator.restore_all(time, asked.only.unwrap_or_default(), &how.into(), || ()).await?))
}

fn time_of(when: When) -> Result<jiff::Timestamp, HttpError> {
    match when {
        When::Time(time) => Ok(time),
        When::Revision(_) => {
            Err(HttpError::conflict("refused", "this needs a time: each player has their own revisions"))
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Importing {
    /// With this, the body is that player's file. Without, it is a backup zip.
    player: Option<Uuid>,
    /// When it was made. The default is now for a player's file, and the date of each file in a zip.
    date: Option<String>,
    /// Leaves every stored player as they are, even where the upload is newer.
    history_only: Option<bool>,
    /// Tells what would change, and changes nothing.
    dry_run: Option<bool>,
    /// The answer to 409 `stock_server`: nobody is on the stock server that runs on this folder.
    assume_offline: Option<bool>,
}

/// Take an uploaded backup, of up to 1 GiB, into history
#[utoipa::path(post, path = "/api/import", tag = "All players", params(Importing), request_body(content(("application/octet-stream"))), responses(
    (status = OK, body = Imported, description = "What was added, and what was passed over.")
))]
async fn import(
    State(console): State<Console>,
    Author(operator): Author,
    Query(asked): Query<Importing>,
    body: Body,
) -> Answer<Imported> {
    let date = optional_moment(asked.date)?.map(time_of).transpose()?;
    // A zip is read from its end, and can be larger than memory should hold.
    let folder = tempfile::tempdir().map_err(HttpError::internal)?;
    let path = folder.path().join(asked.player.map_or("upload.zip".to_owned(), |player| format!("{player}.json")));
    let mut file = tokio::fs::File::create(&path).await.map_err(HttpError::internal)?;
    let (mut chunks, mut size) = (body.into_data_stream(), 0);
    while let Some(chunk) = chunks.next().await.transpose().map_err(HttpError::invalid)? {
        size += chunk.len();
        if size > MAX_UPLOAD_BYTES {
            let advice = "an upload has at most 1 GiB; use `wayhold import` on the server";
            return Err(HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", advice));
        }
        file.write_all(&chunk).await.map_err(HttpError::internal)?;
    }
    file.flush().await.map_err(HttpError::internal)?;
    let import = Import { sources: vec![path], date, history_only: asked.history_only == Some(true) };
    let how = Changing { dry_run: asked.dry_run, assume_offline: asked.assume_offline };
    let _turn = console.sweeps.acquire().await;
    let mut imported = operator.import(&import, &how.into(), || ()).await?;
    let kept_in = folder.path().join("").display().to_string();
    imported.failed.iter_mut().for_each(|failure| failure.problem = failure.problem.replace(&kept_in, ""));
    Ok(Json(imported))
}
