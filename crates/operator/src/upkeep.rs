//! History's upkeep, for a storage on which nothing runs.

use serde::Serialize;

use crate::context::Context;
use crate::error::Result;
use crate::report::Failure;

/// What one pass of upkeep did.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Thinned {
    /// How many players it went through, the removed included.
    pub players: usize,
    /// How many revisions it deleted.
    pub revisions: usize,
    /// How many finished messages, kicks and the like it dropped from inboxes.
    pub changes: usize,
    /// By how many bytes the database's file shrank. A database server keeps the space, and uses it again.
    pub bytes: u64,
    /// The players whose history could not be thinned.
    pub failed: Vec<Failure>,
}

pub(crate) async fn thin(context: &Context) -> Result<Thinned> {
    let report = context.storage.upkeep().await?;
    Ok(Thinned {
        players: report.players,
        revisions: report.revisions,
        changes: report.changes,
        bytes: report.bytes,
        failed: report.failed.into_iter().map(|(player, error)| Failure::of(player, error)).collect(),
    })
}
