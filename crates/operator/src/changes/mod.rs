//! Changing players, whether they are online or not.

mod destination;
mod drain;
mod item_kinds;
mod kick;
mod sender;

use std::num::NonZeroU32;

use jiff::Timestamp;
use uuid::Uuid;
use wayhold::change::{Change, Outcome, Status};
use wayhold::player::{Gift, ItemKind, Part};
use wayhold_storage::StorageError;

pub use self::destination::{Target, TeleportRequest};
pub(crate) use self::sender::Sender;
use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::{OperatorError, Result};
use crate::history::History;
use crate::players::Players;
use crate::report::Report;
use crate::when::When;

/// A gift as an operator asks for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GiveRequest {
    /// The item's id.
    pub item: String,
    /// How many.
    pub count: u32,
    /// The most to put into one slot. The default is 1 for equipment, and else 100.
    pub stack: Option<NonZeroU32>,
    /// That of a new one, and 0 if it does not wear. With this, the id is taken as it is spelled.
    pub durability: Option<u32>,
}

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
    /// Unless the request names a durability, that and the id's spelling are copied from a stored stack: the player's
    /// own, or one of 500 others'. For equipment, which would otherwise never wear, it goes on to search everybody.
    pub async fn give(self, player: Uuid, request: &GiveRequest, delivery: &Delivery) -> Result<Report> {
        let known = match request.durability {
            Some(durability) => Some(ItemKind::with_durability(&request.item, durability.into())),
            None => item_kinds::find(self.context, player, &request.item).await?,
        };
        let is_unseen = known.is_none();
        let mut item = known.unwrap_or_else(|| ItemKind::unseen(&request.item));
        if let Some(stack_size) = request.stack {
            item.stack_size = stack_size.get();
        }
        let mut report = self.submit(player, Change::Give(Gift { item, count: request.count }), delivery).await?;
        if is_unseen && !report.repeated && !report.outcome.status.is_failure() {
            let advice = "check its spelling, and name its durability if it has one";
            report.outcome.warnings.push(format!("no stored stack of {} was seen: {advice}", request.item));
        }
        Ok(report)
    }

    /// Brings back all or part of an earlier state, as a new revision.
    pub async fn restore(self, player: Uuid, at: When, part: Part, delivery: &Delivery) -> Result<Report> {
        // Only its number names a removal, so that a time that is a little off removes nobody.
        if matches!(at, When::Revision(_)) && part == Part::Everything {
            let (revision, _) = History::new(self.context, player).version(at).await?;
            if revision.is_removal() {
                return self.submit(player, Change::Remove, delivery).await;
            }
        }
        self.send_restore(&Sender::new(self.context, delivery)?, player, at, part).await
    }

    /// Rolls everybody back to `time`, those removed since included. Whoever has no state by then is left as they are.
    pub async fn restore_all(
        self,
        time: Timestamp,
        part: Part,
        delivery: &Delivery,
        progress: impl Fn(),
    ) -> Result<Vec<Report>> {
        let context = self.context;
        let sender = &Sender::for_many(context, delivery).await?;
        let mut players: Vec<_> = Players::new(context).list().await?.iter().map(|entry| entry.uuid).collect();
        if context.only_player().is_none() && part == Part::Everything {
            players.extend(context.storage.removed().await?);
        }
        let part = &part;
        let restore = |player| async move {
            match self.send_restore(sender, player, When::Time(time), part.clone()).await {
                Err(OperatorError::NoSuchState { cause, .. }) => {
                    let mut outcome = Outcome::new(Status::Unchanged, format!("no state at that time: {cause}"));
                    outcome.warnings.push("left as they are".to_owned());
                    Ok(Report { outcome, ..Report::unchanged(context, player, delivery).await? })
                }
                result => result,
            }
        };
        sender.for_each(players, progress, restore).await
    }

    async fn send_restore(self, sender: &Sender<'_>, player: Uuid, at: When, part: Part) -> Result<Report> {
        let then = History::new(self.context, player).state_at(at).await?;
        let unchanged = Report::unchanged(self.context, player, sender.delivery()).await?;
        // Most players of a rollback have not played since. Comparing their bytes spares working out a change for each.
        // A file with notices is odd in some way that the restore would put right.
        let is_as_then = match self.context.storage.load(player).await {
            Ok(Some(now)) => now.notices.is_empty() && now.bytes == then.document.to_json(),
            Ok(None) | Err(StorageError::Damaged { .. }) => false,
            Err(error) => return Err(error.into()),
        };
        if is_as_then && unchanged.server.is_none() && sender.delivery().based_on.is_none() {
            return Ok(unchanged);
        }
        sender.send(player, Change::restore(part, then.document, then.revision)).await
    }

    /// Moves every player who is on the server `from` to their last place on `to`.
    ///
    /// Newcomers are kept out of `from` until [that is lifted](crate::Servers::set_drained), or it restarts.
    pub async fn drain(self, from: &str, to: &str, delivery: &Delivery, progress: impl Fn()) -> Result<Vec<Report>> {
        drain::drain(self.context, from, to, delivery, progress).await
    }
}
