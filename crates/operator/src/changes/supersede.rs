//! Keeping a restore or an import from giving what another change in the inbox would give too.
//!
//! Such a change is taken out of the inbox first, since the restore may make room for it. Afterwards whatever it would
//! have given beyond the restore goes back in, as its next try.

use std::collections::BTreeMap;

use wayhold::change::{Change, ChangeRequest, Outcome, Patch, Status, drain};
use wayhold::player::{Differences, Inventory, LooseStack, Loss, Part, stateless_id};
use wayhold_storage::{ChangeStatus, InboxEntry, RevisionInfo};
use wayhold_world::Atlas;

use super::cancel::withdraw;
use super::log::{ChangeLog, Logged, retry_id};
use super::restore::spend;
use crate::delivery::Delivery;
use crate::error::Result;

/// How many of each item a change gives, by its id without a state.
#[derive(Debug, Default)]
pub(crate) struct Gains(pub(super) BTreeMap<String, i64>);

impl Gains {
    /// An item that comes in place of one with other metadata counts.
    pub fn of(differences: &Differences) -> Self {
        let mut gains = BTreeMap::<String, i64>::new();
        for item in differences.items.iter().filter(|item| item.after > item.before) {
            gains.insert(item.id.clone(), item.after - item.before);
        }
        for (count, id) in differences.changed_items().filter_map(|changed| changed.split_once(' ')) {
            *gains.entry(id.to_owned()).or_default() += count.parse().unwrap_or(0);
        }
        Self(gains)
    }

    pub fn of_stacks(stacks: &[LooseStack]) -> Self {
        let inventory = Inventory::default().with(stacks);
        Self(inventory.totals().into_iter().map(|(id, count)| (id.to_owned(), count)).collect())
    }

    /// The open changes that would give back one of these items.
    pub async fn overlapping(&self, log: &ChangeLog<'_>) -> Result<Vec<Logged>> {
        if self.0.is_empty() {
            return Ok(Vec::new());
        }
        let mut open = log.open_changes().await?;
        open.retain(|logged| {
            let is_unfixed = matches!(logged.change(), Some(Change::Restore { part: Part::LostItems, .. }));
            let returning = Self::of_stacks(&logged.returning());
            returning.0.keys().any(|id| self.0.contains_key(id)) || (is_unfixed && !logged.is_pending())
        });
        Ok(open)
    }

    /// Puts back into the inbox what the `withdrawn` changes were to give beyond these gains, and says what became of each.
    pub async fn resume(mut self, withdrawn: &[Logged], log: &ChangeLog<'_>, atlas: &dyn Atlas) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for was in withdrawn {
            let reason = &was.entry.reason;
            let Some(is) = log.find(&was.entry.id).await? else { continue };
            if is.outcome.is_cancelled() && self.resume_one(&is, log).await? {
                notes.push(format!("\"{reason}\" goes on, without the items that this gave back"));
            } else if is.outcome.status.is_failure() {
                notes.push(format!("\"{reason}\" is out of their inbox, as it gave back the same items"));
            }
        }
        if !withdrawn.is_empty() {
            drain(&log.context.storage, log.player, atlas).await?;
            log.context.flush().await?;
        }
        Ok(notes)
    }

    /// Answers whether anything was left of it.
    async fn resume_one(&mut self, cancelled: &Logged, log: &ChangeLog<'_>) -> Result<bool> {
        let Some(Change::Patch { mut patch, inverse }) = cancelled.change() else { return Ok(false) };
        let mut rest = Loss::of(&patch.give);
        rest.limit(|stack, count| count - self.0.get_mut(stateless_id(&stack.id)).map_or(0, |gain| spend(gain, count)));
        let rest = rest.stacks();
        let left_out = Loss::between(&Inventory::default().with(&patch.give), &Inventory::default().with(&rest));
        patch.give = rest;
        if patch.is_empty() {
            return Ok(false);
        }

        let storage = &log.context.storage;
        let body = ChangeRequest::from(Change::Patch { patch, inverse }).encode();
        storage
            .submit(log.player, &InboxEntry { id: retry_id(&cancelled.entry.id), body, ..cancelled.entry.clone() })
            .await?;
        // A cancelled change is final. As a failed one, its id leads on to the next try.
        let outcome = Outcome::refused("a restore or an import gave back these stacks of it").encode();
        let body = ChangeRequest::from(Change::from(Patch::giving(left_out.stacks()))).encode();
        let ended = ChangeStatus::Done { outcome, revision: None };
        storage.amend(log.player, &InboxEntry { body, ..cancelled.entry.clone() }, &ended, |_| true).await?;
        Ok(true)
    }
}

/// A state that the game overwrote has the gifts that it overwrote. Once it is restored they have arrived, and a shop's
/// repeat must give nothing.
pub(super) async fn settle_gifts_in(
    restored: &RevisionInfo,
    log: &ChangeLog<'_>,
    delivery: &Delivery,
    atlas: &dyn Atlas,
) -> Result<()> {
    for overwritten in log.overwritten_in(restored).await?.changes {
        let Some(gift) = log.find(&overwritten.entry.id).await?.filter(Logged::is_a_gift) else { continue };
        if gift.is_pending() {
            withdraw(&[gift], log, delivery, atlas).await?;
        } else if gift.may_be_sent_again() {
            let outcome = Outcome::new(Status::Changed, "it arrived with a restore").encode();
            let arrived = ChangeStatus::Done { outcome, revision: None };
            log.context.storage.amend(log.player, &gift.entry, &arrived, |_| true).await?;
        }
    }
    Ok(())
}
