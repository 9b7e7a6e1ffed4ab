//! Disconnecting a player for a change that cannot be done while they play.

use tokio::time::{Duration, Instant, sleep};
use uuid::Uuid;
use wayhold::change::{self, Change, ChangeRequest, NEEDS_OFFLINE, Outcome, Status};
use wayhold_storage::ChangeStatus;
use wayhold_world::Atlas;

use crate::context::Context;
use crate::error::Result;

const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Whether only the player's leaving stands in a change's way. A gift that waits for room is not helped by that.
pub(super) fn needs_offline(outcome: &Outcome) -> bool {
    outcome.status == Status::Waiting && outcome.message.ends_with(NEEDS_OFFLINE)
}

/// Disconnects `player`, and tells how far their change `id` has come after their last save. `None` if they have not
/// left within `timeout`.
pub(super) async fn kick_and_wait(
    context: &Context,
    player: Uuid,
    id: &str,
    reason: &str,
    timeout: Duration,
    atlas: &dyn Atlas,
) -> Result<Option<ChangeStatus>> {
    let storage = &context.storage;
    let deadline = Instant::now() + timeout;
    let kick = ChangeRequest::from(Change::Kick { reason: reason.to_owned() });
    storage.submit(player, &kick.inbox_entry(&storage.temporary_id(), &context.author)).await?;
    loop {
        // Their server applies the inbox once they have left. This is for when it has died instead.
        change::drain(storage, player, atlas).await?;
        if let Some(status) = storage.change_status(player, id).await?
            && status != ChangeStatus::Queued
            && !needs_offline(&Outcome::from(&status))
        {
            return Ok(Some(status));
        }
        if Instant::now() >= deadline {
            return Ok(None);
        }
        sleep(POLL_INTERVAL).await;
    }
}
