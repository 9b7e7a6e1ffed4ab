//! Telling what came of a change.

use std::path::PathBuf;

use serde::Serialize;
use uuid::Uuid;
use wayhold_storage::ChangeStatus;

use crate::{Delivery, Operator, Result};
use wayhold::change::{Outcome, Status};

/// What came of a change.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Report {
    /// The player.
    pub uuid: Uuid,
    /// Their name.
    pub name: Option<String>,
    /// How far the change came, and what it changed.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The change's id, if it reached the inbox.
    pub id: Option<String>,
    /// The revision that it made.
    pub revision: Option<u64>,
    /// The one before that. Restoring it undoes the change.
    pub previous_revision: Option<u64>,
    /// The player's file, if the storage has files.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub file: Option<PathBuf>,
    /// The server that had the player.
    pub server: Option<String>,
    /// Whether this only tells what would happen.
    pub dry_run: bool,
    /// Whether the id had been sent before, so that this tells what happened then.
    pub repeated: bool,
}

impl Operator {
    /// A report that says that nothing changed.
    pub(crate) async fn blank_report(&self, player: Uuid, delivery: &Delivery) -> Result<Report> {
        let (name, server) = match self.storage.head(player).await? {
            Some(head) => (head.summary.name, head.server),
            None => (self.last_name(player).await?, None),
        };
        Ok(Report {
            uuid: player,
            name,
            outcome: Outcome::new(Status::Unchanged, "nothing to change"),
            id: None,
            revision: None,
            previous_revision: None,
            file: self.file_of(player),
            server,
            dry_run: delivery.dry_run,
            repeated: false,
        })
    }

    pub(crate) async fn concluded(&self, mut report: Report, status: ChangeStatus) -> Result<Report> {
        let notices = std::mem::replace(&mut report.outcome, Outcome::from(&status)).warnings;
        report.outcome.warnings.extend(notices);
        if let ChangeStatus::Done { revision: Some(revision), .. } = status {
            let earlier = self.storage.history(report.uuid, Some(revision), usize::MAX).await?.items;
            let previous = earlier.iter().find(|info| info.origin != wayhold_storage::Origin::Refused);
            (report.revision, report.previous_revision) = (Some(revision.0), previous.map(|info| info.revision.0));
        }
        Ok(report)
    }
}
