//! Work on every player: finding, checking, repairing, rolling back and thinning.

use std::collections::HashSet;

use axum::Json;
use axum::extract::{Query, State};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use wayhold::player;
use wayhold_operator::{CheckReport, Failure, ItemsInWorlds, Match, OpenInbox, Problem, Report, Thinned};

use super::history::Restoring;
use super::request::{Answer, Author, Limit, Object, WriteOptions, time_of};
use crate::http::{Console, HttpError};

pub(super) fn routes() -> OpenApiRouter<Console> {
    OpenApiRouter::new()
        .routes(routes!(find))
        .routes(routes!(check))
        .routes(routes!(list_inboxes))
        .routes(routes!(repair_all))
        .routes(routes!(restore_all))
        .routes(routes!(undo_all))
        .routes(routes!(thin))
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
    /// The page that was asked for, and where the next one starts.
    fn cut<T>(&self, all: Vec<T>) -> (Vec<T>, Option<usize>) {
        let start = self.after.unwrap_or(0) as usize;
        let limit = Limit::or(self.limit, 100);
        let end = start.saturating_add(limit);
        let next = if end < all.len() { Some(end) } else { None };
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
    /// Also counts the `item` in the worlds, which reads every saved chunk.
    in_worlds: Option<bool>,
}

#[derive(Serialize, ToSchema)]
struct Matches {
    /// Those who own the most come first.
    players: Vec<Match>,
    /// How many match, on all pages.
    total: usize,
    /// Those who could not be searched.
    unreadable: Vec<Failure>,
    /// With `item` and `in_worlds`: how many lie in chests and on the ground.
    #[serde(skip_serializing_if = "Option::is_none")]
    in_worlds: Option<ItemsInWorlds>,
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
    let mut query = player::PlayerQuery { item: asked.item, world: asked.world, conditions: Vec::new() };
    if let Some(condition) = asked.condition {
        query.conditions.push(condition.parse().map_err(|error| HttpError::conflict("refused", error))?);
    }
    let _turn = console.sweeps.acquire().await;
    let mut in_worlds = None;
    if let (Some(item), Some(true)) = (&query.item, asked.in_worlds) {
        in_worlds = Some(console.operator.chests().count(item, query.world.as_deref()).await?);
    }
    let found = console.operator.players().find(query, || ()).await?;
    let total = found.players.len();
    let (players, next) = page.cut(found.players);
    Ok(Json(Matches { players, total, unreadable: found.unreadable, in_worlds, next }))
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

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Checking {
    /// Also verify every revision.
    #[serde(default)]
    history: bool,
}

/// Find what would stop players from playing
#[utoipa::path(get, path = "/api/check", tag = "All players", params(Checking, Paging), responses((status = OK, body = Problems, description = "One page.")))]
async fn check(
    State(console): State<Console>,
    Query(asked): Query<Checking>,
    Query(page): Query<Paging>,
) -> Answer<Problems> {
    let _turn = console.sweeps.acquire().await;
    let CheckReport { checked, problems, .. } =
        console.operator.checks().with_history(asked.history).run(|| ()).await?;
    let total = problems.len();
    let (problems, next) = page.cut(problems);
    Ok(Json(Problems { checked, problems, total, next }))
}

#[derive(Serialize, ToSchema)]
struct Inboxes {
    /// Those with a change that has failed come first.
    players: Vec<OpenInbox>,
    /// How many such players there are, on all pages.
    total: usize,
    /// Pass it as `after` for the next page. `null` at the end.
    next: Option<usize>,
}

/// List the players for whom a change waits or has failed
#[utoipa::path(get, path = "/api/inboxes", tag = "All players", params(Paging), responses((status = OK, body = Inboxes, description = "One page.")))]
async fn list_inboxes(State(console): State<Console>, Query(page): Query<Paging>) -> Answer<Inboxes> {
    let _turn = console.sweeps.acquire().await;
    let mut inboxes = console.operator.open_inboxes().await?;
    inboxes.sort_by_key(|inbox| !inbox.pending.iter().any(|change| change.status.is_failure()));
    let total = inboxes.len();
    let (players, next) = page.cut(inboxes);
    Ok(Json(Inboxes { players, total, next }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Repairing {
    /// What a check or a dry run listed. Nothing else is repaired.
    problems: Vec<Listed>,
}

#[derive(Deserialize, ToSchema, PartialEq, Eq, Hash)]
struct Listed {
    /// As it was listed. One that names nobody repairs nobody.
    uuid: Option<String>,
    problem: String,
}

/// Mend what is safe to mend in every player
#[utoipa::path(post, path = "/api/repair", tag = "All players", params(WriteOptions), request_body = Option<Repairing>, responses((status = OK, body = CheckReport, description = "What was found and done.")))]
async fn repair_all(
    State(console): State<Console>,
    Author(operator): Author,
    Query(options): Query<WriteOptions>,
    asked: Option<Object<Repairing>>,
) -> Answer<CheckReport> {
    let _turn = console.sweeps.acquire().await;
    let mut found = operator.checks().run(|| ()).await?;
    if let Some(Object(Repairing { problems })) = asked {
        let listed: HashSet<_> = problems.into_iter().collect();
        found.problems.retain(|found| {
            let uuid = found.uuid.map(|uuid| uuid.to_string());
            listed.contains(&Listed { uuid, problem: found.problem.clone() })
        });
    }
    Ok(Json(operator.checks().repair(&found, &options.into(), || ()).await?))
}

/// Roll every player back to a time
#[utoipa::path(post, path = "/api/restore", tag = "All players", params(WriteOptions), request_body = Restoring, responses(
    (status = OK, body = Vec<Report>, description = "A report for each player, without the plain values that differ.")
))]
async fn restore_all(
    State(console): State<Console>,
    Author(operator): Author,
    Query(options): Query<WriteOptions>,
    Object(asked): Object<Restoring>,
) -> Answer<Vec<Report>> {
    let time = time_of(asked.at.when()?)?;
    let _turn = console.sweeps.acquire().await;
    Ok(Json(operator.changes().restore_all(time, asked.selection()?, &options.into(), || ()).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct UndoingAll {
    /// The id that the players' changes share, as those of one rollback do.
    id: String,
}

/// Take one change back from every player who got it
#[utoipa::path(post, path = "/api/undo", tag = "All players", params(WriteOptions), request_body = UndoingAll, responses(
    (status = OK, body = Vec<Report>, description = "A report for each player, without the plain values that differ.")
))]
async fn undo_all(
    State(console): State<Console>,
    Author(operator): Author,
    Query(options): Query<WriteOptions>,
    Object(asked): Object<UndoingAll>,
) -> Answer<Vec<Report>> {
    let _turn = console.sweeps.acquire().await;
    Ok(Json(operator.changes().undo_all(&asked.id, &options.into(), || ()).await?))
}

/// Thin every player's history by its age now, as upkeep does in the background
#[utoipa::path(post, path = "/api/thin", tag = "All players", responses((status = OK, body = Thinned, description = "What was deleted.")))]
async fn thin(State(console): State<Console>, Author(operator): Author) -> Answer<Thinned> {
    let _turn = console.sweeps.acquire().await;
    Ok(Json(operator.thin().await?))
}
