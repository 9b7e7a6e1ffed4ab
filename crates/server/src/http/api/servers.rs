//! This server, and the others that share its storage.

use std::collections::BTreeMap;

use axum::extract::{Query, State};
use axum::{Extension, Json};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use wayhold::{Histogram, Universe};
use wayhold_operator::{CrashEntry, DrainState, Report, ServerEntry};

use super::request::{Answer, Author, Object, WriteOptions};
use crate::http::metrics::teleports_by_outcome;
use crate::http::{Console, Role};

pub(super) fn routes() -> OpenApiRouter<Console> {
    OpenApiRouter::new()
        .routes(routes!(get_status))
        .routes(routes!(list_servers))
        .routes(routes!(list_crashes))
        .routes(routes!(drain, set_drained))
}

#[derive(Serialize, ToSchema)]
struct ServerStatus {
    /// Wayhold's.
    version: &'static str,
    /// What the caller may do.
    role: Role,
    /// The name in `config.json`.
    name: String,
    /// Which of the servers that share the storage this folder belongs to. `null` if none runs, or it could be any of several.
    server: Option<String>,
    /// The zone in which a time without an offset is read, such as that in a backup's name.
    time_zone: String,
    /// How many players the index for searches has. `null` until it is first built.
    stored_players: Option<usize>,
    /// Whether a stock server runs on this folder without the plugin. `null` if it has left a lock that cannot be tested.
    stock_server: Option<bool>,
    /// `null` where this process hosts no worlds.
    counters: Option<Counters>,
}

/// Since the server started.
#[derive(Serialize, ToSchema)]
struct Counters {
    players: usize,
    worlds: usize,
    ticks: Times,
    saves: Times,
    save_failures: u64,
    leases_lost: u64,
    /// By outcome: `arrived`, `unconfirmed`, `handed_over` and `failed`.
    teleports: BTreeMap<&'static str, u64>,
}

#[derive(Serialize, ToSchema)]
struct Times {
    count: u64,
    /// Their total.
    seconds: f64,
    /// A bound that 99% of them stayed within.
    p99_seconds: Option<f64>,
}

impl From<&Histogram> for Times {
    fn from(times: &Histogram) -> Self {
        Self {
            count: times.count(),
            seconds: times.sum().as_secs_f64(),
            p99_seconds: times.quantile(0.99).map(|it| it.as_secs_f64()),
        }
    }
}

/// Tell how this server is doing
#[utoipa::path(get, path = "/api/status", tag = "Server", responses((status = OK, body = ServerStatus, description = "As of now.")))]
async fn get_status(State(console): State<Console>, Extension(role): Extension<Role>) -> Json<ServerStatus> {
    let folder = console.operator.folder();
    Json(ServerStatus {
        version: env!("CARGO_PKG_VERSION"),
        role,
        name: folder.settings().server_name.clone(),
        server: console.operator.servers().own().await.unwrap_or(None),
        time_zone: Timestamp::now().to_zoned_datetime(TimeZone::system()).strftime("%:Q").to_string(),
        stored_players: console.player_index.if_built().await.map(|index| index.len()),
        // Where storage cannot say whether the plugin is there, nothing is known.
        stock_server: console.operator.servers().has_stock_server_without_plugin().await.unwrap_or(None),
        counters: console.universe.as_ref().map(Universe::stats).map(|stats| Counters {
            players: stats.players,
            worlds: stats.worlds,
            ticks: (&stats.tick_time).into(),
            saves: (&stats.save_time).into(),
            save_failures: stats.save_failures,
            leases_lost: stats.leases_lost,
            teleports: teleports_by_outcome(&stats).into(),
        }),
    })
}

/// List the servers that share this storage
#[utoipa::path(get, path = "/api/servers", tag = "Server", responses((status = OK, body = Vec<ServerEntry>, description = "By name.")))]
async fn list_servers(State(console): State<Console>) -> Answer<Vec<ServerEntry>> {
    Ok(Json(console.operator.servers().list().await?))
}

/// List the servers that have gone silent in the last week
#[utoipa::path(get, path = "/api/crashes", tag = "Server", responses((status = OK, body = Vec<CrashEntry>, description = "Newest first.")))]
async fn list_crashes(State(console): State<Console>) -> Answer<Vec<CrashEntry>> {
    Ok(Json(console.operator.servers().crashes().await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Draining {
    from: String,
    to: String,
}

/// Move every player from one server to another
///
/// Newcomers are kept out of it until the drain is lifted, or it restarts.
#[utoipa::path(post, path = "/api/drain", tag = "Server", params(WriteOptions), request_body = Draining, responses((status = OK, body = Vec<Report>, description = "A report for each player.")))]
async fn drain(
    Author(operator): Author,
    Query(options): Query<WriteOptions>,
    Object(asked): Object<Draining>,
) -> Answer<Vec<Report>> {
    Ok(Json(operator.changes().drain(&asked.from, &asked.to, &options.into(), || ()).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"server": "lobby", "drained": false})))]
struct Admitting {
    server: String,
    /// `true` keeps newcomers out and moves nobody. `false` lifts a drain.
    drained: bool,
}

/// Lift a drain, or start one that moves nobody
#[utoipa::path(put, path = "/api/drain", tag = "Server", params(WriteOptions), request_body = Admitting, responses((status = OK, body = DrainState, description = "How it is now.")))]
async fn set_drained(
    Author(operator): Author,
    Query(options): Query<WriteOptions>,
    Object(asked): Object<Admitting>,
) -> Answer<DrainState> {
    Ok(Json(operator.servers().set_drained(&asked.server, asked.drained, &options.into()).await?))
}
