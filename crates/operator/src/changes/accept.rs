//! Putting a change into the inbox, in one step with a check that what it was worked out from still holds.

use wayhold::change::{Change, conflict};
use wayhold_storage::{InboxEntry, Origin, Revision, Storage};

use super::plan::{Intent, Present};
use crate::error::Result;

/// An undo that is overtaken by more saves than this, one after another, is worked out again.
const MAX_SAVES_PASSED: usize = 10;

/// Puts the change into the inbox, unless the player is no longer as it needs them to be.
pub(super) async fn accept(
    storage: &Storage,
    based_on: Option<Revision>,
    intent: &Intent,
    change: &Change,
    entry: &InboxEntry,
    present: &Present,
) -> Result<bool> {
    let accepted = match (intent, change) {
        (Intent::Undo(_), Change::Patch { .. }) if based_on.is_none() => {
            return accept_unless_changed(storage, entry, present).await;
        }
        (Intent::Change(_), _) | (Intent::Undo(_), Change::Teleport(_)) if based_on.is_none() => {
            storage.submit(present.uuid, entry).await
        }
        (Intent::Change(_), _) => {
            storage.submit_if(present.uuid, entry, |inbox| conflict(based_on, inbox).is_none()).await
        }
        _ => storage.submit_if(present.uuid, entry, |inbox| *inbox == present.inbox).await,
    };
    Ok(accepted?)
}

/// Working out an undo may take longer than from one save to the next, and it is safe after a save. After another
/// change it is not, since that may have put the same thing right.
async fn accept_unless_changed(storage: &Storage, entry: &InboxEntry, present: &Present) -> Result<bool> {
    let mut checked = present.inbox.clone();
    for _ in 0..MAX_SAVES_PASSED {
        if storage.submit_if(present.uuid, entry, |inbox| *inbox == checked).await? {
            return Ok(true);
        }
        let (_, now) = storage.load_with_inbox(present.uuid).await?;
        let since = storage.history_since(present.uuid, Revision(checked.revision.0 + 1)).await?;
        let is_changed = since.iter().any(|info| matches!(info.origin, Origin::Change | Origin::Import));
        if is_changed || now.pending != checked.pending || now == checked {
            break;
        }
        checked = now;
    }
    Ok(false)
}
