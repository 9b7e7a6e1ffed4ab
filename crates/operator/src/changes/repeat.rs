//! Making a change again that has failed, or that the game has overwritten.
//!
//! It is sent under the id of its first try. The sender takes that for one more try of the same change, so however often
//! this is asked for, the player gets it once.

use uuid::Uuid;

use super::log::{ChangeLog, first_try_of, undone_by};
use super::reason::RestoreReason;
use super::{Changes, Selection};
use crate::delivery::Delivery;
use crate::error::{InvalidRequest, NotFound, Result};
use crate::report::Report;
use crate::when::When;

pub(super) async fn repeat(changes: Changes<'_>, player: Uuid, id: &str, delivery: &Delivery) -> Result<Report> {
    let log = ChangeLog::read(changes.context, player).await?;
    let failed = log.find(id).await?.ok_or_else(|| NotFound::Change(id.to_owned()))?;
    let cannot = || InvalidRequest::CannotBeRepeated(failed.entry.reason.clone());
    // The next try of a very long id has a hash in its place, which does not lead back to the first.
    let first_try = first_try_of(id);
    if log.find(first_try).await?.is_none() {
        return Err(cannot().into());
    }
    if let Some(undone) = undone_by(id) {
        return changes.undo(player, Some(undone), delivery).await;
    }
    let delivery = &Delivery { id: Some(first_try.to_owned()), ..delivery.clone() };
    if let Some(RestoreReason { part, from, until, items }) = RestoreReason::parse(&failed.entry.reason) {
        let selection = Selection {
            part: part.into(),
            until: until.map(When::Revision),
            items: items.split_whitespace().map(str::parse).collect::<Result<_, _>>()?,
        };
        return changes.restore(player, When::Revision(from), selection, delivery).await;
    }
    changes.submit(player, failed.change().ok_or_else(cannot)?, delivery).await
}
