//! The servers that share a storage.

use jiff::Timestamp;
use serde::Serialize;
use tokio::time::{Duration, Instant, sleep};
use wayhold_storage::Server;
use wayhold_world::{Destination, Teleport};

use crate::{Delivery, Operator, OperatorError, Report, Result};
use wayhold::ServerInfo;
use wayhold::change::{Change, Outcome};

/// A server takes a player back who has not arrived within ten seconds.
const LONGEST_HAND_OVER: Duration = Duration::from_secs(12);

/// One run of a server.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ServerEntry {
    /// Its name. After a crash, a dead run and its successor share one for a while.
    pub name: String,
    /// Whether its lease still runs.
    pub alive: bool,
    /// How many players it has.
    pub players: usize,
    /// When it was last heard from.
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub last_heartbeat: Timestamp,
    /// What it says about itself, if that is JSON.
    pub info: Option<serde_json::Value>,
}

impl Operator {
    /// The servers that share this storage, by name.
    pub async fn servers(&self) -> Result<Vec<ServerEntry>> {
        let mut entries = Vec::new();
        for Server { run, name, info, silent_for, alive, .. } in self.storage.servers().await? {
            entries.push(ServerEntry {
                name,
                alive,
                players: self.storage.players_of(run).await?.len(),
                last_heartbeat: self.storage.options().clock.now().checked_sub(silent_for).unwrap_or_default(),
                info: serde_json::from_slice(&info).ok(),
            });
        }
        Ok(entries)
    }

    /// Moves every player who is on the server `from` to their last place on `to`.
    pub async fn drain(&self, from: &str, to: &str, delivery: &Delivery, progress: impl Fn()) -> Result<Vec<Report>> {
        let (from, to) = (self.running_server(from).await?, self.running_server(to).await?);
        if from.run == to.run {
            return Err(OperatorError::Invalid(format!("the players are on {} already", to.name)));
        }
        if let Some(stock) = [&from, &to].into_iter().find(|server| ServerInfo::decode(&server.info).stock) {
            return Err(OperatorError::Invalid(format!(
                "{} is a stock server, and cannot be part of a drain",
                stock.name
            )));
        }
        let (players, atlas) = (self.storage.players_of(from.run).await?, &*self.atlas()?);
        let change = Change::Teleport(Teleport::to(Destination::LastPlace).on_server(to.name));
        self.for_each(players, delivery, progress, |player| self.deliver(player, change.clone(), delivery, atlas)).await
    }

    /// A move between servers is answered when the player sets out. Only their next owner shows how it ended.
    pub(crate) async fn await_arrival(&self, report: &mut Report, target: &str) -> Result<()> {
        let deadline = Instant::now() + LONGEST_HAND_OVER;
        let server = loop {
            match self.storage.head(report.uuid).await?.and_then(|head| head.server) {
                None if Instant::now() < deadline => sleep(Duration::from_millis(25)).await,
                server => break server,
            }
        };
        if server.as_deref() != Some(target) {
            let place = server.map_or_else(|| "offline".to_owned(), |server| format!("on {server}"));
            report.outcome = Outcome::refused(format!("they did not arrive on {target}, and are {place}"));
        }
        Ok(())
    }

    /// Whether `server` is a stock one, which hears of no change while it has the player.
    pub(crate) async fn is_stock(&self, server: Option<&str>) -> Result<bool> {
        let Some(name) = server else { return Ok(false) };
        let servers = self.storage.servers().await?;
        Ok(servers.iter().any(|it| it.alive && it.name == name && ServerInfo::decode(&it.info).stock))
    }

    pub(crate) async fn running_server(&self, name: &str) -> Result<Server> {
        let mut running = self.storage.servers().await?;
        running.retain(|server| server.alive);
        let names: Vec<_> = running.iter().map(|server| server.name.as_str()).collect();
        let exact = names.iter().position(|each| *each == name);
        match exact.or_else(|| names.iter().position(|each| each.eq_ignore_ascii_case(name))) {
            Some(index) => Ok(running.swap_remove(index)),
            None if names.is_empty() => Err(OperatorError::NotFound(format!("no server is running, {name} included"))),
            None => {
                Err(OperatorError::NotFound(format!("no server {name} is running; these are: {}", names.join(", "))))
            }
        }
    }
}
