//! Metrics for Prometheus, and the health check.

use std::fmt;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet, text};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::{Registry, Unit};
use serde::Serialize;
use utoipa::ToSchema;
use wayhold::storage::UpkeepCounts;
use wayhold::{Histogram, Stats, Universe};
use wayhold_operator::ServerEntry;

use super::{Console, HttpError};

/// Storage that takes longer counts as down, so that a probe gets an answer before its own timeout.
const STORAGE_TIMEOUT: Duration = Duration::from_secs(2);

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

#[derive(Serialize, ToSchema)]
pub(super) struct Health {
    /// Always `ok`.
    status: &'static str,
}

/// Whether saves succeed
#[utoipa::path(get, path = "/healthz", tag = "Server", security(()), responses((status = OK, body = Health, description = "They do.")))]
pub(super) async fn health(State(console): State<Console>) -> Result<Json<Health>, HttpError> {
    match tokio::time::timeout(STORAGE_TIMEOUT, console.operator.storage().health()).await {
        Ok(Ok(())) => Ok(Json(Health { status: "ok" })),
        // Anybody may ask, so the cause is told only in the log.
        _ => Err(HttpError::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", "saves do not succeed")),
    }
}

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "Server", responses(
    (status = OK, body = String, content_type = "application/openmetrics-text", description = "In the OpenMetrics format.")
))]
pub(super) async fn metrics(State(console): State<Console>) -> Result<impl IntoResponse, HttpError> {
    let servers = match tokio::time::timeout(STORAGE_TIMEOUT, console.operator.servers().list()).await {
        Ok(Ok(servers)) => Some(servers),
        _ => None,
    };
    let stats = console.universe.as_ref().map(Universe::stats);
    let hosted = match (&stats, &console.gateway) {
        (Some(stats), _) => Some(Hosted { players: stats.players, worlds: stats.worlds }),
        (None, Some(gateway)) => Some(Hosted { players: gateway.places().len(), worlds: gateway.world_names().len() }),
        (None, None) => None,
    };
    let upkeep = console.operator.storage().upkeep_counts();
    let mut registry = Registry::with_prefix("wayhold");
    registry.register_collector(Box::new(Reading { servers, hosted, stats, upkeep }));
    let mut body = String::new();
    text::encode(&mut body, &registry).map_err(HttpError::internal)?;
    Ok(([(header::CONTENT_TYPE, OPEN_METRICS)], body))
}

#[derive(Debug)]
struct Reading {
    /// `None` if storage did not answer.
    servers: Option<Vec<ServerEntry>>,
    hosted: Option<Hosted>,
    stats: Option<Stats>,
    upkeep: UpkeepCounts,
}

/// What is on this server, or on this gateway's stock servers.
#[derive(Debug)]
struct Hosted {
    players: usize,
    worlds: usize,
}

impl Collector for Reading {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let out = &mut encoder;
        gauge(out, "storage_up", "Whether storage answered.", self.servers.is_some().into())?;
        if let Some(servers) = &self.servers {
            let alive = servers.iter().filter(|server| server.alive);
            gauge(out, "servers", "Living servers that share the storage.", alive.clone().count())?;
            gauge(
                out,
                "network_players",
                "Players on those servers.",
                alive.clone().map(|server| server.players).sum(),
            )?;
            // Just after a crash, a name has two runs. The one that was heard last is listed first.
            let mut alive: Vec<_> = alive.collect();
            alive.dedup_by_key(|server| &server.name);
            gauge_by_server(out, "server_players", "Players on each server.", &alive, |server| server.players)?;
            let help = "Whether newcomers are kept out of a server.";
            gauge_by_server(out, "server_drained", help, &alive, |server| server.drained.into())?;
            let help = "How many of the plugin's abilities are off on a server's build of the game.";
            let count_off = |server: &ServerEntry| server.server_info().abilities_off.len();
            gauge_by_server(out, "server_abilities_off", help, &alive, count_off)?;
        }
        counter(out, "upkeep_passes", "Passes of history's upkeep that came to their end.", self.upkeep.passes)?;
        counter(out, "upkeep_revisions", "Revisions that upkeep has thinned out.", self.upkeep.revisions)?;
        counter(out, "upkeep_failures", "How often upkeep failed, on one player or as a whole.", self.upkeep.failures)?;
        if let Some(hosted) = &self.hosted {
            gauge(out, "players", "Players connected to this server, or to this gateway's servers.", hosted.players)?;
            gauge(out, "worlds", "Worlds that run there.", hosted.worlds)?;
        }
        let Some(stats) = &self.stats else { return Ok(()) };
        histogram(out, "tick", "From when a world's tick was due until it was done.", &stats.tick_time)?;
        histogram(out, "save", "From taking a player's state until its save was confirmed.", &stats.save_time)?;
        counter(out, "save_failures", "How often a player's saving began to fail.", stats.save_failures)?;
        counter(
            out,
            "leases_lost",
            "Players dropped because another server could have taken them.",
            stats.leases_lost,
        )?;
        let mut teleports = out.encode_descriptor("teleports", "Teleports by outcome.", None, MetricType::Counter)?;
        for (outcome, count) in teleports_by_outcome(stats) {
            teleports.encode_family(&[("outcome", outcome)])?.encode_counter::<NoLabelSet, _, u64>(&count, None)?;
        }
        Ok(())
    }
}

pub(super) fn teleports_by_outcome(stats: &Stats) -> [(&'static str, u64); 4] {
    let wayhold::TeleportCounts { arrived, unconfirmed, handed_over, failed } = stats.teleports;
    [("arrived", arrived), ("unconfirmed", unconfirmed), ("handed_over", handed_over), ("failed", failed)]
}

fn gauge(out: &mut DescriptorEncoder, name: &str, help: &str, value: usize) -> fmt::Result {
    out.encode_descriptor(name, help, None, MetricType::Gauge)?.encode_gauge(&(value as i64))
}

fn gauge_by_server(
    out: &mut DescriptorEncoder,
    name: &str,
    help: &str,
    servers: &[&ServerEntry],
    value: impl Fn(&ServerEntry) -> usize,
) -> fmt::Result {
    let mut metric = out.encode_descriptor(name, help, None, MetricType::Gauge)?;
    for server in servers {
        // The encoder writes a label as it is given.
        let label = server.name.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        metric.encode_family(&[("server", label)])?.encode_gauge(&(value(server) as i64))?;
    }
    Ok(())
}

fn counter(out: &mut DescriptorEncoder, name: &str, help: &str, value: u64) -> fmt::Result {
    out.encode_descriptor(name, help, None, MetricType::Counter)?.encode_counter::<NoLabelSet, _, u64>(&value, None)
}

fn histogram(out: &mut DescriptorEncoder, name: &str, help: &str, times: &Histogram) -> fmt::Result {
    // The encoder wants each bucket's own count, and writes the largest bound as +Inf.
    let mut buckets = Vec::new();
    let mut below = 0;
    for (bound, total) in times.buckets() {
        buckets.push((bound.as_secs_f64(), total - below));
        below = total;
    }
    buckets.push((f64::MAX, times.count() - below));
    let mut metric = out.encode_descriptor(name, help, Some(&Unit::Seconds), MetricType::Histogram)?;
    metric.encode_histogram::<NoLabelSet>(times.sum().as_secs_f64(), times.count(), &buckets, None)
}
