//! Sending a change to a player, wherever they are.

use std::time::Duration;

use futures_util::stream::{self, StreamExt};
use uuid::Uuid;
use wayhold_storage::{ChangeStatus, Revision, Save, StorageError};
use wayhold_world::Atlas;

use crate::{Operator, OperatorError, PARALLEL_PLAYERS, Report, Result};
use wayhold::change::{Change, Effect, Order, Outcome, Status, Subject, deliver};

/// How a change is sent.
#[derive(Debug, Clone)]
pub struct Delivery {
    /// A player gets the change with this id once, however often it is sent. The default is a random one.
    pub id: Option<String>,
    /// The revision that the caller looked at. If the player has been saved since, the outcome is a conflict.
    pub based_on: Option<u64>,
    /// Works out what would change, from the last save, and changes nothing.
    pub dry_run: bool,
    /// The operator's word that the player is not on a stock server that runs on this folder.
    pub assume_offline: bool,
    /// How long to wait for the server that has the player, before the answer is "queued". 15 seconds.
    pub patience: Duration,
}

impl Default for Delivery {
    fn default() -> Self {
        // It outlasts a dead server's lease, after which the caller applies the change itself.
        Self { id: None, based_on: None, dry_run: false, assume_offline: false, patience: Duration::from_secs(15) }
    }
}

impl Operator {
    /// Changes a player exactly once: here if they are offline, and otherwise through the server that has them.
    pub async fn submit(&self, player: Uuid, change: Change, delivery: &Delivery) -> Result<Report> {
        self.deliver(player, change, delivery, &*self.atlas()?).await
    }

    pub(crate) async fn deliver(
        &self,
        player: Uuid,
        change: Change,
        how: &Delivery,
        atlas: &dyn Atlas,
    ) -> Result<Report> {
        let order = Order { change, based_on: how.based_on };
        let mut report = self.blank_report(player, how).await?;
        let earlier = match &how.id {
            Some(id) => self.storage.change_status(player, id).await?,
            None => None,
        };
        (report.id, report.repeated) = (how.id.clone().filter(|_| earlier.is_some()), earlier.is_some());
        if let Some(status) = earlier.filter(|status| how.dry_run || matches!(status, ChangeStatus::Done { .. })) {
            return self.concluded(report, status).await;
        }

        let (loaded, damage) = match self.storage.load(player).await {
            Err(damage @ StorageError::Damaged { .. }) => (None, Some(damage)),
            loaded => (loaded?, None),
        };
        let revision = match &loaded {
            Some(loaded) => loaded.revision,
            None => self.storage.history(player, None, 1).await?.items.first().map_or(Revision::NONE, |it| it.revision),
        };
        let document = loaded.as_ref().map(|loaded| &loaded.document);
        let (effect, mut outcome) = order.apply(Subject { uuid: player, document, revision: revision.0 }, atlas);
        match (&effect, damage.clone()) {
            (Effect::Nothing, Some(damage)) if outcome.status == Status::Refused => return Err(damage.into()),
            (Effect::Remove, None) if loaded.is_none() => return Err(OperatorError::Removed { player }),
            _ => {}
        }
        // What is already known to change nothing leaves no trace. Only a server can judge for a player it has.
        let is_settled = effect == Effect::Nothing
            && report.server.is_none()
            && (outcome.status.is_failure() || how.id.is_none())
            && self.storage.inbox(player).await?.is_empty();
        let target = if let Change::Teleport(teleport) = &order.change { teleport.server() } else { None };
        if how.dry_run || is_settled {
            if let Some(target) = target.filter(|_| outcome.status == Status::Changed) {
                outcome.message = format!("{} on {target}", outcome.message);
            }
            return Ok(Report { outcome, ..report });
        }
        if report.server.is_none() {
            self.guard(how)?;
        }

        let id = how.id.clone().unwrap_or_else(|| Uuid::new_v4().to_string());
        let letter = order.entry(&id, &self.author);
        let on_stock = self.is_stock(report.server.as_deref()).await?;
        let patience = if on_stock { Duration::ZERO } else { how.patience };
        let status = match (damage, effect) {
            // An inbox cannot be drained into a player who cannot be read, but all of them can be replaced.
            (Some(_), Effect::Save(document)) => self.replace(player, Save::new(document), &letter, outcome).await?,
            (Some(_), Effect::Remove) => self.replace(player, Save::removal(), &letter, outcome).await?,
            _ => deliver(&self.storage, player, &letter, patience, atlas).await?,
        };
        self.write_back().await?;
        report.outcome.warnings = loaded.iter().flat_map(|loaded| &loaded.notices).map(ToString::to_string).collect();
        let mut report = self.concluded(Report { id: Some(id), ..report }, status).await?;
        if let (Some(server), true, Status::Queued) = (&report.server, on_stock, report.outcome.status) {
            report.outcome.message = format!("they are online on the stock server {server}; it waits until they leave");
        }
        if let (Some(target), Some(_), Status::Changed) = (target, &report.server, report.outcome.status) {
            self.await_arrival(&mut report, target).await?;
        }
        Ok(report)
    }

    async fn replace(
        &self,
        player: Uuid,
        save: Save,
        letter: &wayhold_storage::Change,
        outcome: Outcome,
    ) -> Result<ChangeStatus> {
        let outcome = outcome.encode();
        let revision = self.storage.save(player, save.settles(letter, outcome.clone())).await?;
        Ok(ChangeStatus::Done { outcome, revision: Some(revision) })
    }

    /// Runs `change` for each of `players`. An error that is one player's own becomes their refusal.
    pub(crate) async fn for_each<F: Future<Output = Result<Report>>>(
        &self,
        players: Vec<Uuid>,
        delivery: &Delivery,
        progress: impl Fn(),
        change: impl Fn(Uuid) -> F,
    ) -> Result<Vec<Report>> {
        let mut reports = Vec::with_capacity(players.len());
        let one = |player| futures_util::FutureExt::map(change(player), move |result| (player, result));
        let mut results = stream::iter(players).map(one).buffered(PARALLEL_PLAYERS);
        while let Some((player, result)) = results.next().await {
            reports.push(match result {
                Err(OperatorError::Storage(error)) if error.is_transient() => return Err(error.into()),
                Err(error) => Report { outcome: Outcome::refused(error), ..self.blank_report(player, delivery).await? },
                Ok(mut report) => {
                    // Everybody's plain values together would not fit in memory.
                    let differences = &mut report.outcome.differences;
                    differences.more_values += std::mem::take(&mut differences.values).len();
                    report
                }
            });
            progress();
        }
        Ok(reports)
    }
}
