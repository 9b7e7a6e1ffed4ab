//! Changing players, whether they are online or not.

mod accept;
mod arrival;
mod cancel;
mod crossing;
mod destination;
mod drain;
mod gifts;
mod held;
mod item_kinds;
mod kick;
mod log;
mod overwrites;
mod plan;
mod reason;
mod repeat;
mod restore;
mod restored;
mod sender;
mod supersede;
mod undo;

use std::num::NonZeroU32;

use futures_util::stream::{self, StreamExt};
use jiff::Timestamp;
use uuid::Uuid;
use wayhold::change::{Change, Outcome, Status, conflict};
use wayhold::player::{InvalidItemId, Part, check_item_id};
use wayhold_storage::StorageError;

pub(crate) use self::cancel::withdraw;
pub use self::destination::{Aim, Target, TeleportRequest};
pub use self::gifts::GiveRequest;
pub(crate) use self::log::{ChangeLog, Logged, retry_id};
use self::plan::Intent;
pub(crate) use self::restore::spend;
pub use self::restore::{ItemChoice, Selection};
use self::restore::{Restore, TAKES_ITEMS, taken_items};
use self::restored::moment;
pub(crate) use self::sender::Sender;
pub(crate) use self::supersede::Gains;
use crate::consent::{Affected, Consent};
use crate::context::{Context, PARALLEL_PLAYERS};
use crate::delivery::Delivery;
use crate::error::{InvalidRequest, NotFound, OperatorError, Result};
use crate::history::History;
use crate::players::Players;
use crate::report::Report;
use crate::when::When;

/// Changes to players. [`Operator::changes`](crate::Operator::changes) gives it.
///
/// Each call builds a [`Change`] and puts it into the player's inbox. Whoever has the player applies it, exactly once:
/// their server, or this process if they are offline. A change that is refused is no error: its [`Report`] says so.
#[derive(Clone, Copy)]
pub struct Changes<'a> {
    context: &'a Context,
}

impl<'a> Changes<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context }
    }

    /// Sends any change.
    pub async fn submit(self, player: Uuid, change: Change, delivery: &Delivery) -> Result<Report> {
        Sender::new(self.context, delivery)?.send(player, change).await
    }

    /// Teleports a player, and records the move so that they can be sent back.
    pub async fn teleport(self, player: Uuid, request: &TeleportRequest, delivery: &Delivery) -> Result<Report> {
        let teleport = request.resolve(self.context, player).await?;
        self.submit(player, Change::Teleport(teleport), delivery).await
    }

    /// Gives all of the items at once, or leaves them waiting for room.
    ///
    /// The item's id, stack size and durability come from the server's [table](crate::Items), and one that the table lacks
    /// is refused. With no table they are copied from a stored stack, and a near miss of a stored id needs [`Consent`].
    pub async fn give(self, player: Uuid, request: &GiveRequest, delivery: &Delivery) -> Result<Report> {
        let (gift, warnings) = request.resolve(self.context, player, delivery).await?;
        let mut report = self.submit(player, Change::Give(gift), delivery).await?;
        if !report.repeated && !report.outcome.status.is_failure() {
            report.outcome.warnings.extend(warnings);
        }
        Ok(report)
    }

    /// Takes up to `count` of an item away, or all that the player has now, from every container and bag.
    pub async fn take(
        self,
        player: Uuid,
        item: &str,
        count: Option<NonZeroU32>,
        delivery: &Delivery,
    ) -> Result<Report> {
        // A broken stack may have an id that no item can have, and must be removable.
        if let Err(invalid @ InvalidItemId::Length) = check_item_id(item) {
            return Err(InvalidRequest::from(invalid).into());
        }
        let intent = Intent::Take { item: item.to_owned(), count: count.map(NonZeroU32::get) };
        Sender::new(self.context, delivery)?.carry_out(player, &intent).await
    }

    /// Takes back the change with this id, or else the last that still stands, and keeps what has happened since.
    ///
    /// It happens once. What still waits of the change is cancelled. Without `id`, a repeat goes on to the change before,
    /// unless the delivery has an id.
    pub async fn undo(self, player: Uuid, id: Option<&str>, delivery: &Delivery) -> Result<Report> {
        let log = ChangeLog::read(self.context, player).await?;
        let id = match (id, &delivery.id) {
            (Some(id), _) => Some(id.to_owned()),
            (None, Some(key)) => log.to_undo_for(key, delivery.dry_run).await?,
            (None, None) => log.last_to_undo().await?.map(|last| last.entry.id),
        };
        let id = id.ok_or(NotFound::ChangeToUndo)?;
        let change = log.find(&id).await?.ok_or(NotFound::Change(id))?;
        self.send_undo(&Sender::new(self.context, delivery)?, player, change, &log).await
    }

    /// Makes a change again that has failed, or that the game has overwritten. It then leaves the inbox's list.
    ///
    /// A restore and an undo are worked out anew, for the player as they are now.
    pub async fn repeat(self, player: Uuid, id: &str, delivery: &Delivery) -> Result<Report> {
        repeat::repeat(self, player, id, delivery).await
    }

    /// Takes back the change with this id from everybody who got it, such as one [`restore_all`](Self::restore_all).
    pub async fn undo_all(self, id: &str, delivery: &Delivery, progress: impl Fn()) -> Result<Vec<Report>> {
        let context = self.context;
        let sender = &Sender::for_many(context, delivery).await?;
        let mut players = Vec::new();
        let status_of = |player| async move { (player, context.storage.change_status(player, id).await) };
        let mut statuses = stream::iter(self.everybody(true).await?).map(status_of).buffered(PARALLEL_PLAYERS);
        while let Some((player, status)) = statuses.next().await {
            if status?.is_some() {
                players.push(player);
            }
        }
        if players.is_empty() {
            return Err(NotFound::Change(id.to_owned()).into());
        }
        let undo = |player| async move {
            let log = ChangeLog::read(context, player).await?;
            match log.find(id).await? {
                Some(change) if change.can_be_undone() => self.send_undo(sender, player, change, &log).await,
                _ => Report::unchanged(context, player, delivery).await,
            }
        };
        sender.for_each(players, progress, undo).await
    }

    async fn send_undo(self, sender: &Sender<'_>, player: Uuid, change: Logged, log: &ChangeLog<'_>) -> Result<Report> {
        let context = self.context;
        let delivery = sender.delivery();
        // What the game overwrote is in the inbox to be tried again, and so waits in its way.
        let is_overwritten = change.outcome.status == Status::Overwritten && !change.is_a_teleport();
        if !change.is_pending() && !is_overwritten {
            return sender.carry_out(player, &Intent::Undo(Box::new(change))).await;
        }

        let mut report = Report::unchanged(context, player, delivery).await?;
        let (_, inbox) = context.storage.load_with_inbox(player).await?;
        report.based_on = Some(inbox.revision);
        if let Some(conflict) = conflict(delivery.based_on, &inbox) {
            return Ok(Report { outcome: conflict, ..report });
        }
        let mut change = change;
        if !delivery.dry_run {
            context.refuse_stock_server(delivery).await?;
            log.record_overwrites().await?;
            withdraw(std::slice::from_ref(&change), log, delivery, sender.atlas()).await?;
            context.flush().await?;
            change = log.find(&change.entry.id).await?.unwrap_or(change);
        }
        let was_applied_first = !change.is_pending() && !change.outcome.status.is_failure();
        let cancelled = format!("cancelled what waited of \"{}\"", change.entry.reason);
        if !was_applied_first && change.inverse().is_none_or(|inverse| inverse.is_empty()) {
            return Ok(Report { outcome: Outcome::new(Status::Changed, cancelled), ..report });
        }
        let mut report = sender.carry_out(player, &Intent::Undo(Box::new(change))).await?;
        if !was_applied_first {
            report.outcome.warnings.push(cancelled);
        }
        Ok(report)
    }

    /// Brings back all or part of an earlier state, as a new revision. `what` is a [`Part`], or a [`Selection`].
    ///
    /// Lost items are worked out now. Those that a nearby chest or player probably has are held back, and named among the
    /// warnings. What fits of the others arrives, and the rest waits. A restore that takes items away needs the delivery's
    /// [`Consent`].
    pub async fn restore(
        self,
        player: Uuid,
        at: When,
        what: impl Into<Selection>,
        delivery: &Delivery,
    ) -> Result<Report> {
        let selection = what.into();
        selection.validate()?;
        self.send_restore(&Sender::new(self.context, delivery)?, player, at, &selection).await
    }

    /// Rolls everybody back to `time`, those removed since included. Whoever has no state by then is left as they are.
    ///
    /// Everybody's change has the same id, for [`undo_all`](Self::undo_all).
    pub async fn restore_all(
        self,
        time: Timestamp,
        what: impl Into<Selection>,
        delivery: &Delivery,
        progress: impl Fn(),
    ) -> Result<Vec<Report>> {
        let selection = what.into();
        selection.validate()?;
        let sender = Sender::for_many(self.context, delivery).await?.with_shared_id();
        if selection.can_take_items() && !delivery.dry_run && !matches!(delivery.consent, Consent::Given) {
            let dry_run = Sender::new(self.context, &Delivery { dry_run: true, ..delivery.clone() })?;
            let mut affected = Vec::new();
            for report in self.restore_each(&dry_run, time, &selection, || ()).await? {
                if let Some(taken) = taken_items(&report.outcome.differences)
                    && !report.repeated
                {
                    affected.push(Affected::of(&report, taken));
                }
            }
            delivery.consent.require(TAKES_ITEMS, affected)?;
        }
        self.restore_each(&sender, time, &selection, progress).await
    }

    async fn restore_each(
        self,
        sender: &Sender<'_>,
        time: Timestamp,
        selection: &Selection,
        progress: impl Fn(),
    ) -> Result<Vec<Report>> {
        let restore = |player| async move {
            match self.send_restore(sender, player, When::Time(time), selection).await {
                Err(OperatorError::NoSuchState { cause, .. }) => {
                    let mut outcome = Outcome::new(Status::Unchanged, format!("no state at that time: {cause}"));
                    outcome.warnings.push("left as they are".to_owned());
                    if self.context.storage.back_after_erasure(player).await?.is_some() {
                        outcome
                            .warnings
                            .push("they were erased, and their file is back; `erase` them again".to_owned());
                    }
                    Ok(Report { outcome, ..Report::unchanged(self.context, player, sender.delivery()).await? })
                }
                result => result,
            }
        };
        sender.for_each(self.everybody(selection.part == Part::Everything).await?, progress, restore).await
    }

    async fn everybody(self, with_removed: bool) -> Result<Vec<Uuid>> {
        let mut players: Vec<_> = Players::new(self.context).list().await?.iter().map(|entry| entry.uuid).collect();
        if with_removed && self.context.only_player().is_none() {
            players.extend(self.context.storage.removed().await?);
        }
        Ok(players)
    }

    async fn send_restore(self, sender: &Sender<'_>, player: Uuid, at: When, selection: &Selection) -> Result<Report> {
        let history = History::new(self.context, player);
        // Only its number names a removal, so that a time that is a little off removes nobody.
        let may_remove = matches!(at, When::Revision(_)) && selection.part == Part::Everything;
        let then = if may_remove { history.version(at).await? } else { history.version_with_state(at).await? };
        let until = match selection.until {
            Some(until) => Some(history.version_with_state(until).await?),
            None => None,
        };
        if until.as_ref().is_some_and(|until| moment(&until.0) < moment(&then.0)) {
            return Err(InvalidRequest::UntilIsEarlier.into());
        }

        let unchanged = Report::unchanged(self.context, player, sender.delivery()).await?;
        // Most players of a rollback have not played since. Comparing their bytes spares working out a change for each.
        // A file with notices is odd in some way that the restore would put right.
        let is_as_then = match self.context.storage.load(player).await {
            Ok(Some(now)) => now.notices.is_empty() && now.bytes == then.1.to_json() && !then.0.is_removal(),
            Ok(None) | Err(StorageError::Damaged { .. }) => false,
            Err(error) => return Err(error.into()),
        };
        // A caller's id must be recorded, or a repeat could change something later.
        let Delivery { id, based_on, .. } = sender.delivery();
        if is_as_then && unchanged.server.is_none() && based_on.is_none() && id.is_none() {
            return Ok(unchanged);
        }
        let restore = Restore { selection: selection.clone(), at, then, until };
        sender.carry_out(player, &Intent::Restore(Box::new(restore))).await
    }

    /// Moves every player who is on the server `from` to their last place on `to`.
    ///
    /// Newcomers are kept out of `from` until [that is lifted](crate::Servers::set_drained), or it restarts.
    pub async fn drain(self, from: &str, to: &str, delivery: &Delivery, progress: impl Fn()) -> Result<Vec<Report>> {
        drain::drain(self.context, from, to, delivery, progress).await
    }
}
