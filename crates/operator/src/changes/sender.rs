//! Sending a change to a player, wherever they are.
//!
//! 1. An id that was sent before is answered with what happened then.
//! 2. The change is worked out from the player's last save, and tried on a copy of that.
//! 3. It is accepted into the inbox, in one step with a check that what it was worked out from still holds. If not, it is
//!    worked out again.
//! 4. Whoever has the player applies it.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::stream::{self, StreamExt};
use tokio::sync::OnceCell;
use uuid::Uuid;
use wayhold::change::{Change, ChangeRequest, Effect, Outcome, Status, Subject, conflict, drain, see_through};
use wayhold::player::{Differences, Part};
use wayhold_document::Document;
use wayhold_storage::{ChangeStatus, InboxEntry, Revision, Save};
use wayhold_world::Atlas;

use super::accept::accept;
use super::arrival::await_arrival;
use super::cancel::withdraw;
use super::crossing::check_crossing;
use super::kick::{kick_and_wait, needs_offline};
use super::log::{ChangeLog, Logged, check_callers_id, retry_id};
use super::plan::{Intent, Plan, Planned, Present, Situation};
use super::restore::{TAKES_ITEMS, taken_items};
use super::supersede::{Gains, settle_gifts_in};
use crate::consent::Affected;
use crate::context::{Context, PARALLEL_PLAYERS};
use crate::delivery::Delivery;
use crate::error::{OperatorError, Result};
use crate::foreign_servers::ForeignServers;
use crate::history::History;
use crate::identities::Identities;
use crate::inbox::advanced_since;
use crate::messages;
use crate::report::Report;
use crate::worlds::Whereabouts;

/// An online player is saved each second, and working a change out takes milliseconds. After this many tries that were
/// each overtaken, the change is a conflict.
const MAX_PLANS: usize = 10;

/// Sends changes in one way, among worlds that it reads once.
#[derive(Clone)]
pub(crate) struct Sender<'a> {
    context: &'a Context,
    delivery: Delivery,
    /// The id of each change, if the caller has given none.
    shared_id: Option<String>,
    atlas: Arc<dyn Atlas>,
    foreign_servers: Arc<OnceCell<ForeignServers>>,
    whereabouts: Arc<Whereabouts>,
}

/// What a change would do to the player's last save.
struct Preview {
    effect: Effect,
    outcome: Outcome,
}

/// What the tries of one change gather.
#[derive(Default)]
struct Progress {
    warnings: Vec<String>,
    /// The changes that were taken out of the inbox, since a restore gives back the same.
    withdrawn: Vec<Logged>,
    /// What that restore gives, once it is accepted.
    gains: Gains,
}

impl<'a> Sender<'a> {
    pub fn new(context: &'a Context, delivery: &Delivery) -> Result<Self> {
        if let Some(reason) = &delivery.kick {
            messages::checked(reason)?;
        }
        Ok(Self {
            context,
            delivery: delivery.clone(),
            shared_id: None,
            atlas: context.atlas()?,
            foreign_servers: Arc::default(),
            whereabouts: Arc::default(),
        })
    }

    /// Looks for a stock server now, and not for each player. One then stops the whole job before it has begun.
    pub async fn for_many(context: &'a Context, delivery: &Delivery) -> Result<Self> {
        context.refuse_stock_server(delivery).await?;
        Self::new(context, &Delivery { assume_offline: true, ..delivery.clone() })
    }

    /// The same, for a change that is based on `revision`.
    pub fn based_on(&self, revision: Option<Revision>) -> Self {
        Self { delivery: Delivery { based_on: revision, ..self.delivery.clone() }, ..self.clone() }
    }

    /// The same, with one id for every player's change, so that they can be undone together.
    pub fn with_shared_id(self) -> Self {
        Self { shared_id: Some(Uuid::new_v4().to_string()), ..self }
    }

    pub fn delivery(&self) -> &Delivery {
        &self.delivery
    }

    pub fn atlas(&self) -> &dyn Atlas {
        &*self.atlas
    }

    /// Changes a player exactly once: here if they are offline, and otherwise through the server that has them.
    pub async fn send(&self, player: Uuid, change: Change) -> Result<Report> {
        self.carry_out(player, &Intent::Change(change)).await
    }

    /// As [`send`](Self::send), for a change that has to be worked out first.
    pub(super) async fn carry_out(&self, player: Uuid, intent: &Intent) -> Result<Report> {
        let sender = self.among_the_worlds_of(player).await?;
        let mut report = sender.send_once(player, intent).await?;
        sender.kick_if_needed(&mut report).await?;
        Ok(report)
    }

    /// A sender with the worlds of the server that the player's place is on.
    async fn among_the_worlds_of(&self, player: Uuid) -> Result<Self> {
        let context = self.context;
        let servers = self.foreign_servers.get_or_try_init(|| ForeignServers::read(context, self.atlas())).await?;
        let atlas = match servers.of_player(context, player).await? {
            Some(server) => server.atlas(self.atlas()),
            None => servers.own_worlds(self.atlas.clone()),
        };
        Ok(Self { atlas, ..self.clone() })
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

    async fn send_once(&self, player: Uuid, intent: &Intent) -> Result<Report> {
        let Self { context, delivery, .. } = self;
        let mut report = Report::unchanged(context, player, delivery).await?;
        let mut present = Present::read(context, player).await?;
        let log = ChangeLog::open(context, player, present.inbox.revision).await?;
        if !delivery.dry_run && !log.overwrites().is_empty() {
            log.record_overwrites().await?;
            present = Present::read(context, player).await?;
        }

        let mut warnings = Vec::new();
        let mut id = intent.own_id().or_else(|| delivery.id.clone());
        if let Some(given) = &id
            && let Some(earlier) = log.find(given).await?
        {
            if !earlier.may_be_sent_again() {
                self.answer_repeat(intent, &earlier, &mut report).await?;
                return Ok(report);
            }
            warnings.push(format!("this is another try of {given}: {}", earlier.outcome.message));
            id = Some(retry_id(&earlier.entry.id));
        }
        if intent.own_id().is_none()
            && let Some(given) = &delivery.id
        {
            check_callers_id(given)?;
        }
        if intent.depends_on_the_present() && !delivery.dry_run {
            self.bring_up_to_date(&present, &log, &report, &mut warnings).await?;
            present = Present::read(context, player).await?;
        }

        let mut progress = Progress { warnings, ..Progress::default() };
        let sent = self.keep_trying(intent, id.as_deref(), present, &log, &mut report, &mut progress).await;
        // Also after an error, what was withdrawn goes back.
        let notes = progress.gains.resume(&progress.withdrawn, &log, self.atlas()).await;
        sent?;
        report.outcome.warnings.extend(progress.warnings.into_iter().chain(notes?));
        Ok(report)
    }

    async fn keep_trying(
        &self,
        intent: &Intent,
        id: Option<&str>,
        mut present: Present,
        log: &ChangeLog<'_>,
        report: &mut Report,
        progress: &mut Progress,
    ) -> Result<()> {
        let context = self.context;
        for _ in 0..MAX_PLANS {
            let is_online = report.server.is_some();
            let situation = Situation {
                context,
                log,
                present: &present,
                is_online,
                atlas: self.atlas(),
                whereabouts: &self.whereabouts,
            };
            if self.try_to_send(intent, id, &situation, report, progress).await? {
                return Ok(());
            }
            // Somebody else may have sent the same id meanwhile.
            if let Some(id) = id
                && let Some(earlier) = log.find(id).await?
            {
                return self.answer_repeat(intent, &earlier, report).await;
            }
            present = Present::read(context, present.uuid).await?;
        }
        report.outcome = Outcome::new(Status::Conflict, "the player changed each time that this was worked out");
        Ok(())
    }

    /// Tells what happened to the change that had this id first. If that still waits, it is tried again.
    async fn answer_repeat(&self, intent: &Intent, earlier: &Logged, report: &mut Report) -> Result<()> {
        let Logged { entry, status, .. } = earlier;
        report.id = Some(entry.id.clone());
        if !intent.repeats(earlier) {
            let problem = format!("the id {} belongs to another change: {}", entry.id, entry.reason);
            report.outcome = Outcome::refused(problem);
            return Ok(());
        }
        report.repeated = true;
        if self.delivery.dry_run || !earlier.is_pending() {
            self.record_status(report, status).await?;
        } else {
            self.refuse_stock_server(report).await?;
            self.see_through(entry, report).await?;
        }
        if earlier.is_a_teleport() && !self.delivery.dry_run {
            await_arrival(self.context, entry, report).await?;
        }
        Ok(())
    }

    /// Makes the last save what a change will find: a server saves the player, or what waits and fits now is applied.
    async fn bring_up_to_date(
        &self,
        present: &Present,
        log: &ChangeLog<'_>,
        report: &Report,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let Self { context, delivery, .. } = self;
        // Whoever names a revision has looked at that one, and a save would only make it stale.
        if report.server.is_some() && delivery.based_on.is_none() {
            let save =
                ChangeRequest::from(Change::SaveNow).inbox_entry(&context.storage.temporary_id(), &context.author);
            let status = see_through(&context.storage, present.uuid, &save, delivery.timeout, self.atlas()).await?;
            if !matches!(status, ChangeStatus::Done { .. }) {
                warnings.push("their server did not save them first, so this goes by their last save".to_owned());
            }
        } else if report.server.is_none() && present.loaded.is_some() && !present.inbox.pending.is_empty() {
            context.refuse_stock_server(delivery).await?;
            let open = log.open_changes().await?;
            drain(&context.storage, present.uuid, self.atlas()).await?;
            context.flush().await?;
            for Logged { entry, outcome, .. } in advanced_since(&open, log).await? {
                warnings.push(format!("\"{}\" had waited, and went first: {}", entry.reason, outcome.message));
            }
        }
        Ok(())
    }

    /// Works the change out, sends it, and writes what came of it into `report`. Answers false if it must be worked out again.
    async fn try_to_send(
        &self,
        intent: &Intent,
        id: Option<&str>,
        situation: &Situation<'_>,
        report: &mut Report,
        progress: &mut Progress,
    ) -> Result<bool> {
        let Self { context, delivery, .. } = self;
        let Progress { warnings, withdrawn, gains } = progress;
        let present = situation.present;
        report.based_on = Some(present.inbox.revision);
        let planned = match conflict(delivery.based_on, &present.inbox) {
            Some(conflict) => Planned::Answer(conflict),
            None => intent.plan(situation).await?,
        };
        let mut plan = match planned {
            Planned::Send(plan) => plan,
            Planned::Answer(outcome) => {
                report.outcome = outcome;
                return Ok(true);
            }
        };
        let names_a_server = matches!(&plan.change, Change::Teleport(teleport) if teleport.server().is_some());
        let request = ChangeRequest::from(plan.change.clone());
        let preview = self.preview(present, &request)?;
        if delivery.dry_run || is_final(&preview, id, situation) {
            report.outcome = preview.outcome;
            warnings.extend(plan.warnings);
            if let (Change::Teleport(_), Some(before), Effect::Save(after)) =
                (&plan.change, present.document(), &preview.effect)
            {
                check_crossing(context, report.server.as_deref(), [before, after], &mut report.outcome).await?;
            }
            return Ok(true);
        }

        // A server's answer says only where they have landed. It looks for safe ground itself, and so may know better.
        if situation.is_online && matches!(&plan.change, Change::Teleport(teleport) if !teleport.lands_safely()) {
            plan.warnings.extend(preview.outcome.warnings.iter().cloned());
        }
        self.refuse_stock_server(report).await?;
        let mut restored = Gains::default();
        if matches!(intent, Intent::Restore(_)) {
            let superseded;
            (restored, superseded) = self.prepare_restore(&plan, &preview, situation, report).await?;
            if !superseded.is_empty() {
                withdrawn.extend(superseded.iter().cloned());
                withdraw(&superseded, situation.log, delivery, self.atlas()).await?;
                return Ok(false);
            }
        }
        let id = match id.or(self.shared_id.as_deref()) {
            Some(id) => id.to_owned(),
            None if matches!(plan.change, Change::Tell { .. } | Change::Kick { .. }) => context.storage.temporary_id(),
            None => Uuid::new_v4().to_string(),
        };
        let entry = request.inbox_entry(&id, &context.author).reason(plan.reason);
        if present.damage.is_none()
            && !accept(&context.storage, delivery.based_on, intent, &plan.change, &entry, present).await?
        {
            return Ok(false);
        }
        // From here on it may happen, even if an error hides that.
        *gains = restored;
        if present.damage.is_some() {
            self.replace_damaged(&entry, preview, report).await?;
        } else {
            self.see_through(&entry, report).await?;
        }
        if report.outcome.status.is_failure() {
            *gains = Gains::default();
        } else if let Intent::Restore(restore) = intent
            && matches!(restore.selection.part, Part::Everything | Part::Inventory)
        {
            settle_gifts_in(&restore.then.0, situation.log, delivery, self.atlas()).await?;
        }
        report.id = Some(id);
        warnings.extend(plan.warnings);
        warnings.extend(present.loaded.iter().flat_map(|loaded| &loaded.notices).map(ToString::to_string));
        if matches!(plan.change, Change::Restore { .. }) && needs_offline(&report.outcome) && delivery.kick.is_none() {
            warnings.push("it will also replace what they do until then".to_owned());
        }
        if names_a_server {
            await_arrival(context, &entry, report).await?;
        }
        Ok(true)
    }

    /// Applies the change to a copy of the last save. It fails if the change needs a player who is not there.
    fn preview(&self, present: &Present, request: &ChangeRequest) -> Result<Preview> {
        let player = Subject { uuid: present.uuid, document: present.document(), revision: present.inbox.revision };
        let (effect, outcome) = request.apply(player, self.atlas());
        match &present.damage {
            // The change only saw that nobody is there. The damage is the real cause.
            Some(damage) if !matches!(effect, Effect::Save(_) | Effect::Remove) => Err(damage.clone().into()),
            None if effect == Effect::Remove && present.loaded.is_none() => {
                Err(OperatorError::Removed { player: present.uuid })
            }
            _ => Ok(Preview { effect, outcome }),
        }
    }

    /// A stock server without the plugin takes no lease, so its players look offline.
    async fn refuse_stock_server(&self, report: &Report) -> Result<()> {
        if report.server.is_none() { self.context.refuse_stock_server(&self.delivery).await } else { Ok(()) }
    }

    /// Asks before a restore takes items away. Answers what it gives, and the changes that would give the same.
    async fn prepare_restore(
        &self,
        plan: &Plan,
        preview: &Preview,
        situation: &Situation<'_>,
        report: &Report,
    ) -> Result<(Gains, Vec<Logged>)> {
        if let Change::Patch { patch, .. } = &plan.change {
            // The stacks that wait were left out of the plan. Those of a failed change were not.
            let gains = Gains::of_stacks(&patch.give);
            let mut superseded = gains.overlapping(situation.log).await?;
            superseded.retain(|open| !open.is_pending());
            return Ok((gains, superseded));
        }
        let differences = match (&preview.effect, situation.present.document()) {
            (Effect::Remove, Some(now)) => &Differences::between(now, &Document::new()),
            _ => &preview.outcome.differences,
        };
        let affected = taken_items(differences).map(|message| Affected::of(report, message));
        self.delivery.consent.require(TAKES_ITEMS, Vec::from_iter(affected))?;
        let gains = Gains::of(differences);
        let superseded = gains.overlapping(situation.log).await?;
        Ok((gains, superseded))
    }

    /// The inbox cannot be applied to a player who cannot be read, but all of the player can be replaced.
    async fn replace_damaged(&self, entry: &InboxEntry, preview: Preview, report: &mut Report) -> Result<()> {
        let mut save = match preview.effect {
            Effect::Save(document) => Save::new(document),
            _ => Save::removal(),
        };
        if let Some(revision) = report.based_on {
            save = save.based_on(revision);
        }
        let outcome = preview.outcome.encode();
        let revision = self.context.storage.save(report.uuid, save.settles(entry, outcome.clone())).await?;
        self.context.flush().await?;
        self.record_status(report, &ChangeStatus::Done { outcome, revision: Some(revision) }).await
    }

    /// Waits for whoever applies an accepted change, and writes their answer into `report`.
    ///
    /// A rekey takes the inbox along. The change then seems to fail under the old UUID, and arrives under the new one.
    async fn see_through(&self, entry: &InboxEntry, report: &mut Report) -> Result<()> {
        loop {
            let result = self.see_through_here(entry, report).await;
            if result.is_ok() && !report.outcome.status.is_failure() {
                return result;
            }
            let holder = Identities::new(self.context).new_holder_of(report.uuid, &entry.id).await;
            match holder {
                Ok(Some(holder)) => {
                    report.uuid = holder;
                    report.file = self.context.file_of(holder);
                }
                Ok(None) => return result,
                // An earlier failure of storage says more, such as that the change may be stored.
                Err(_) if matches!(&result, Err(OperatorError::Storage(error)) if error.is_transient()) => {
                    return result;
                }
                Err(error) => return Err(error),
            }
        }
    }

    async fn see_through_here(&self, entry: &InboxEntry, report: &mut Report) -> Result<()> {
        let Self { context, delivery, .. } = self;
        let status = see_through(&context.storage, report.uuid, entry, delivery.timeout, self.atlas()).await?;
        context.flush().await?;
        self.record_status(report, &status).await
    }

    async fn record_status(&self, report: &mut Report, status: &ChangeStatus) -> Result<()> {
        report.outcome = Outcome::from(status);
        report.undoable = matches!(report.outcome.status, Status::Waiting | Status::Queued);
        if let ChangeStatus::Done { revision: Some(revision), .. } = *status {
            report.undoable = true;
            report.revision = Some(revision);
            report.previous_revision =
                History::new(self.context, report.uuid).replaced_by(revision).await?.map(|it| it.revision);
        }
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
            report.outcome.inverse = None;
            reports.push(report);
            progress();
        }
        Ok(reports)
    }
}

/// Whether the preview is the whole answer, so that the change need leave no trace in the inbox.
fn is_final(preview: &Preview, id: Option<&str>, situation: &Situation<'_>) -> bool {
    // An online player may have moved on from their last save, so only their server can judge.
    if preview.effect != Effect::Nothing || situation.is_online {
        return false;
    }
    // The caller's id must be recorded, or a repeat could change something later.
    if id.is_some() && !preview.outcome.status.is_failure() {
        return false;
    }
    // Changes that wait are applied first, and could give this one something to do.
    situation.present.inbox.pending.is_empty()
}
