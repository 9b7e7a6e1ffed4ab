//! How a move between servers ended.
//!
//! The inbox has it as done when the player sets out. The target stores the arrival in the commit that takes them, so the
//! next revision tells the rest, however far they have travelled since.

use tokio::time::{Duration, Instant, sleep};
use wayhold::change::{Outcome, Status};
use wayhold_storage::{ChangeStatus, InboxEntry, Origin, RevisionInfo};

use crate::context::Context;
use crate::error::Result;
use crate::report::Report;

/// A server takes a player back who has not arrived within ten seconds.
const HAND_OVER_TIMEOUT: Duration = Duration::from_secs(12);
const HAND_OVER_POLL_INTERVAL: Duration = Duration::from_millis(25);

/// If `entry` has sent the player to another server and they do not arrive, turns `report` into a refusal.
pub(super) async fn await_arrival(context: &Context, entry: &InboxEntry, report: &mut Report) -> Result<()> {
    let (Status::Changed, Some(left)) = (report.outcome.status, report.revision) else { return Ok(()) };
    let storage = &context.storage;
    let deadline = Instant::now() + HAND_OVER_TIMEOUT;
    loop {
        // Read first, so that an owner who came by an arrival is never seen without it.
        let owner = storage.head(report.uuid).await?.and_then(|head| head.server);
        let mut history = storage.history_since(report.uuid, left).await?;
        history.sort_by_key(|info| info.revision);
        let departure = history.first().filter(|info| info.revision == left);
        let Some(target) = departure.and_then(RevisionInfo::left_for) else { return Ok(()) };

        let next = history.iter().enumerate().skip(1).find(|(_, info)| was_ever_current(info));
        if let Some((steps, next)) = next {
            // Where history has been thinned, the inbox has the last word.
            let follows_at_once = next.revision.0 == left.0 + steps as u64;
            if next.is_arrival() || !follows_at_once {
                return Ok(());
            }
        }
        let is_ticket_void = owner.is_some() || next.is_some();
        if !is_ticket_void && Instant::now() < deadline {
            sleep(HAND_OVER_POLL_INTERVAL).await;
            continue;
        }

        report.repeated = false;
        report.undoable = false;
        report.outcome = Outcome::refused(match owner {
            Some(owner) if owner == target => {
                format!("they came to {target} without their ticket, and were given their last place there")
            }
            Some(owner) => format!("they did not arrive on {target}, and are on {owner}"),
            None => format!("they did not arrive on {target}, and are offline"),
        });
        if is_ticket_void {
            // This frees the id for another try. With no body, the entry counts as a failure that was heard of.
            let status = ChangeStatus::Done { outcome: report.outcome.encode(), revision: Some(left) };
            let without_body = InboxEntry { body: Default::default(), ..entry.clone() };
            storage.amend(report.uuid, &without_body, &status, |_| true).await?;
        }
        return Ok(());
    }
}

fn was_ever_current(info: &RevisionInfo) -> bool {
    !matches!(info.origin, Origin::Refused | Origin::Import)
}
