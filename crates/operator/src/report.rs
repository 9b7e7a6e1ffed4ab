//! Telling what came of a request.

use std::fmt::Display;
use std::path::PathBuf;

use serde::Serialize;
use uuid::Uuid;
use wayhold::change::{Outcome, Status};
use wayhold_storage::Revision;

use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::Result;
use crate::history::History;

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
    #[cfg_attr(feature = "openapi", schema(value_type = Option<u64>))]
    pub revision: Option<Revision>,
    /// The one before that.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<u64>))]
    pub previous_revision: Option<Revision>,
    /// The revision that it was worked out from. Send that as `based_on` to have a dry run's change or none.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<u64>))]
    pub based_on: Option<Revision>,
    /// Whether an undo of `id` has something to take back or to cancel.
    pub undoable: bool,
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

impl Report {
    /// A report that names the player and their server, and says that nothing changed.
    pub(crate) async fn unchanged(context: &Context, player: Uuid, delivery: &Delivery) -> Result<Self> {
        let (name, server) = match context.storage.head(player).await? {
            Some(head) => (head.summary.name, head.server),
            None => (History::new(context, player).last_name().await?, None),
        };
        Ok(Self {
            uuid: player,
            name,
            outcome: Outcome::new(Status::Unchanged, "nothing to change"),
            id: None,
            revision: None,
            previous_revision: None,
            based_on: None,
            undoable: false,
            file: context.file_of(player),
            server,
            dry_run: delivery.dry_run,
            repeated: false,
        })
    }
}

/// A player or file that was passed over. It stopped nobody else.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Failure {
    /// The player, if it is known who that is.
    pub uuid: Option<Uuid>,
    /// What went wrong, and with what.
    pub problem: String,
}

impl Failure {
    pub(crate) fn of(uuid: impl Into<Option<Uuid>>, problem: impl Display) -> Self {
        Self { uuid: uuid.into(), problem: problem.to_string() }
    }
}
