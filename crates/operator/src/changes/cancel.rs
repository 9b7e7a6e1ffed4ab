//! Taking a change that waits out of the inbox, wherever the player is.

use wayhold::change::{Change, ChangeRequest, Subject, answer, cancellation, see_through};
use wayhold_storage::{ChangeStatus, StorageError};
use wayhold_world::Atlas;

use super::log::{ChangeLog, Logged};
use crate::delivery::Delivery;
use crate::error::{InvalidRequest, Result};

/// A player who comes or goes at that very moment needs a second try.
const MAX_TRIES: usize = 2;

/// Cancels those of the `open` changes that wait, and discards those that have failed.
///
/// One that a server is applying at that moment is applied.
pub(crate) async fn withdraw(
    open: &[Logged],
    log: &ChangeLog<'_>,
    delivery: &Delivery,
    atlas: &dyn Atlas,
) -> Result<()> {
    let ChangeLog { context, player, .. } = *log;
    let (mut waiting, failed): (Vec<_>, Vec<_>) = open.iter().partition(|open| open.is_pending());
    for failed in failed {
        log.discard(failed).await?;
    }
    for _ in 0..MAX_TRIES {
        if waiting.is_empty() {
            return Ok(());
        }
        let drained = context.storage.drain(player, |document, revision, entry| {
            if waiting.iter().any(|waiting| waiting.entry.id == entry.id) {
                return cancellation(entry, &context.author);
            }
            answer(Subject { uuid: player, document, revision }, entry, atlas)
        });
        match drained.await {
            Err(StorageError::Owned { .. }) => {}
            result => return Ok(result?),
        }
        // Their server has the changes in its memory, so only it can be sure that it will not apply them.
        for change in std::mem::take(&mut waiting) {
            let id = &change.entry.id;
            let request = ChangeRequest::from(Change::Cancel { id: id.clone() });
            let entry = request.inbox_entry(&context.storage.temporary_id(), &context.author);
            let answered = see_through(&context.storage, player, &entry, delivery.timeout, atlas).await?;
            if answered == ChangeStatus::Queued {
                return Err(InvalidRequest::NotCancelled(id.clone()).into());
            }
            if !matches!(context.storage.change_status(player, id).await?, Some(ChangeStatus::Done { .. })) {
                waiting.push(change);
            }
        }
    }
    match waiting.first() {
        Some(change) => Err(InvalidRequest::NotCancelled(change.entry.id.clone()).into()),
        None => Ok(()),
    }
}
