//! Sending a change to a player, wherever they are.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::stream::{self, StreamExt};
use tokio::sync::OnceCell;
use tokio::time::{Duration, Instant, sleep};
use uuid::Uuid;
use wayhold::change::{Change, ChangeRequest, Effect, Outcome, Status, Subject, deliver};
use wayhold_storage::{ChangeStatus, Revision, Save, StorageError};
use wayhold_world::Atlas;

use super::kick::{kick_and_wait, needs_offline};
use crate::context::{Context, PARALLEL_PLAYERS};
use crate::delivery::Delivery;
use crate::error::{OperatorError, Result};
use crate::foreign_servers::ForeignServers;
use crate::history::History;
use crate::messages;
use crate::report::Report;

/// A server takes a player back who has not arrived within ten seconds, so by now a hand-over has ended either way.
const HAND_OVER_TIMEOUT: Duration = Duration::from_secs(12);
const HAND_OVER_POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Sends changes in one way, among worlds that it reads once.
pub(crate) struct Sender<'a> {
    context: &'a Context,
    delivery: Delivery,
    atlas: Arc<dyn Atlas>,
    foreign_servers: OnceCell<ForeignServers>,
}

/// What a change would do to the player's last save.
struct Preview {
    effect: Effect,
    outcome: Outcome,
    /// Whether no good copy of the player can be loaded.
    is_damaged: bool,
    /// What was odd about reading the player.
    notices: Vec<String>,
}

impl<'a> Sender<'a> {
    pub fn new(context: &'a Context, delivery: &Delivery) -> Result<Self> {
        if let Some(reason) = &delivery.kick {
            messages::checked(reason)?;
        }
        Ok(Self { context, delivery: delivery.clone(), atlas: context.atlas()?, foreign_servers: OnceCell::new() })
    }

    /// Looks for a stock server now, and not for each player. One then stops the whole job before it has begun.
    pub async fn for_many(context: &'a Context, delivery: &Delivery) -> Result<Self> {
        context.refuse_stock_server(delivery).await?;
        Self::new(context, &Delivery { assume_offline: true, ..delivery.clone() })
    }

    pub fn delivery(&self) -> &Delivery {
        &self.delivery
    }

    pub fn atlas(&self) -> &dyn Atlas {
        &*self.atlas
    }

    /// Changes a player exactly once: here if they are offline, and otherwise through the server that has them.
    pub async fn send(&self, player: Uuid, change: Change) -> Result<Report> {
        let sender = self.among_the_worlds_of(player).await?;
        let mut report = sender.send_once(player, change).await?;
        sender.kick_if_needed(&mut report).await?;
        Ok(report)
    }

    /// A sender with the worlds of the server that the player's place is on.
    async fn among_the_worlds_of(&self, player: Uuid) -> Result<Self> {
        let context = self.context;
        let servers = self.foreign_servers.get_or_try_init(|| ForeignServers::read(context, self.atlas())).await?;
        let atlas = match servers.of_player(context, player).await? {
            Some(server) => server.atlas(self.atlas()),
            None => self.atlas.clone(),
        };
        Ok(Self { context, delivery: self.delivery.clone(), atlas, foreign_servers: OnceCell::new() })
    }

    async fn kick_if_needed(&self, report: &mut Report) -> Result<()> {
        let Self { context, delivery, .. } = self;
        let (Some(reason), Some(id)) = (&delivery.kick, &report.id) else { return Ok(()) };
        if delivery.dry_run || !needs_offline(&report.outcome) {
            return Ok(());
        }
        let mut warnings = std::mem::take(&mut report.outcome.warnings);
        match kick_and_wait(context, report.uuid, id, reason, delivery.timeout, self.atlas()).await? {
            Some(status) => {
                report.repeated = false;
                self.record_status(report, &status).await?;
                warnings.push("they were disconnected for this".to_owned());
            }
            None => {
                warnings.push("their server was asked to disconnect them, and has not let go of them yet".to_owned())
            }
        }
        report.outcome.warnings.extend(warnings);
        Ok(())
    }

    async fn send_once(&self, player: Uuid, change: Change) -> Result<Report> {
        let Self { context, delivery, .. } = self;
        let mut report = Report::unchanged(context, player, delivery).await?;

        // An id that was sent before is answered with what happened then. If that change still waits, it is tried again.
        if let Some(id) = &delivery.id
            && let Some(status) = context.storage.change_status(player, id).await?
        {
            report.id = Some(id.clone());
            report.repeated = true;
            if delivery.dry_run || matches!(status, ChangeStatus::Done { .. }) {
                self.record_status(&mut report, &status).await?;
                return Ok(report);
            }
        }

        let target_server = match &change {
            Change::Teleport(teleport) => teleport.server().map(str::to_owned),
            _ => None,
        };
        let request = ChangeRequest { change, based_on: delivery.based_on };
        let preview = self.preview(player, &request).await?;
        if delivery.dry_run || self.is_final(&preview, &report).await? {
            report.outcome = preview.outcome;
            if let Some(server) = target_server
                && report.outcome.status == Status::Changed
            {
                report.outcome.message = format!("{} on {server}", report.outcome.message);
            }
            return Ok(report);
        }

        self.commit(&request, preview, &mut report).await?;
        if let Some(server) = target_server
            && report.server.is_some()
            && report.outcome.status == Status::Changed
        {
            self.await_arrival(&mut report, &server).await?;
        }
        Ok(report)
    }

    /// Applies the change to a copy of the last save. It fails if the change needs a player who is not there.
    async fn preview(&self, player: Uuid, request: &ChangeRequest) -> Result<Preview> {
        let (loaded, damage) = match self.context.storage.load(player).await {
            Ok(loaded) => (loaded, None),
            Err(damage @ StorageError::Damaged { .. }) => (None, Some(damage)),
            Err(error) => return Err(error.into()),
        };
        let revision = match &loaded {
            Some(loaded) => loaded.revision,
            None => History::new(self.context, player).newest().await?.map_or(Revision::NONE, |info| info.revision),
        };
        let document = loaded.as_ref().map(|loaded| &loaded.document);
        let (effect, outcome) = request.apply(Subject { uuid: player, document, revision }, self.atlas());

        let is_damaged = damage.is_some();
        match damage {
            // The change only saw that nobody is there. The damage is the real cause.
            Some(damage) if effect == Effect::Nothing && outcome.status == Status::Refused => return Err(damage.into()),
            None if effect == Effect::Remove && loaded.is_none() => return Err(OperatorError::Removed { player }),
            _ => {}
        }
        let notices = loaded.iter().flat_map(|loaded| &loaded.notices).map(ToString::to_string).collect();
        Ok(Preview { effect, outcome, is_damaged, notices })
    }

    /// Whether the preview is the whole answer, so that the change need leave no trace in the inbox.
    async fn is_final(&self, preview: &Preview, report: &Report) -> Result<bool> {
        // An online player may have moved on from their last save, so only their server can judge.
        if preview.effect != Effect::Nothing || report.server.is_some() {
            return Ok(false);
        }
        // The caller's id must be recorded, or a repeat could change something later.
        if self.delivery.id.is_some() && !preview.outcome.status.is_failure() {
            return Ok(false);
        }
        // Changes that wait are applied first, and could give this one something to do.
        Ok(self.context.storage.inbox(report.uuid).await?.is_empty())
    }

    /// Puts the change into the inbox, waits for whoever applies it, and writes their answer into `report`.
    async fn commit(&self, request: &ChangeRequest, preview: Preview, report: &mut Report) -> Result<()> {
        let Self { context, delivery, .. } = self;
        let player = report.uuid;
        // A stock server without the plugin takes no lease, so its players look offline.
        if report.server.is_none() {
            context.refuse_stock_server(delivery).await?;
        }

        let id = delivery.id.clone().unwrap_or_else(|| Uuid::new_v4().to_string());
        let change = request.inbox_entry(&id, &context.author);
        // The inbox cannot be applied to a player who cannot be read, but all of the player can be replaced.
        let replacement = match preview.effect {
            Effect::Save(document) if preview.is_damaged => Some(Save::new(document)),
            Effect::Remove if preview.is_damaged => Some(Save::removal()),
            _ => None,
        };
        let status = if let Some(save) = replacement {
            let outcome = preview.outcome.encode();
            let revision = context.storage.save(player, save.settles(&change, outcome.clone())).await?;
            ChangeStatus::Done { outcome, revision: Some(revision) }
        } else {
            deliver(&context.storage, player, &change, delivery.timeout, self.atlas()).await?
        };
        context.flush().await?;

        report.id = Some(id);
        self.record_status(report, &status).await?;
        report.outcome.warnings.extend(preview.notices);
        Ok(())
    }

    async fn record_status(&self, report: &mut Report, status: &ChangeStatus) -> Result<()> {
        report.outcome = Outcome::from(status);
        if let ChangeStatus::Done { revision: Some(revision), .. } = *status {
            report.revision = Some(revision);
            report.previous_revision = History::new(self.context, report.uuid).state_before(revision).await?;
        }
        Ok(())
    }

    /// A move between servers is answered when the player sets out. Only their next owner shows how it ended.
    async fn await_arrival(&self, report: &mut Report, target: &str) -> Result<()> {
        let deadline = Instant::now() + HAND_OVER_TIMEOUT;
        let place = loop {
            match self.context.storage.head(report.uuid).await?.and_then(|head| head.server) {
                Some(server) if server == target => return Ok(()),
                Some(server) => break format!("on {server}"),
                None if Instant::now() >= deadline => break "offline".to_owned(),
                None => sleep(HAND_OVER_POLL_INTERVAL).await,
            }
        };
        report.outcome = Outcome::refused(format!("they did not arrive on {target}, and are {place}"));
        Ok(())
    }

    /// Runs `send` for each of `players`. An error that is one player's own becomes their refusal, and stops nobody else.
    pub async fn for_each<F: Future<Output = Result<Report>>>(
        &self,
        players: Vec<Uuid>,
        progress: impl Fn(),
        send: impl Fn(Uuid) -> F,
    ) -> Result<Vec<Report>> {
        let mut reports = Vec::with_capacity(players.len());
        let send_one = |player| send(player).map(move |result| (player, result));
        let mut results = stream::iter(players).map(send_one).buffered(PARALLEL_PLAYERS);
        while let Some((player, result)) = results.next().await {
            let mut report = match result {
                Ok(report) => report,
                Err(OperatorError::Storage(error)) if error.is_transient() => return Err(error.into()),
                Err(error) => {
                    let unchanged = Report::unchanged(self.context, player, &self.delivery).await?;
                    Report { outcome: Outcome::refused(error), ..unchanged }
                }
            };
            // Everybody's plain values together would not fit in memory, so only their number is kept.
            let differences = &mut report.outcome.differences;
            differences.more_values += differences.values.len();
            differences.values = Vec::new();
            reports.push(report);
            progress();
        }
        Ok(reports)
    }
}
