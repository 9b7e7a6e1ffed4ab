//! What became of a change.

use std::fmt;

use serde::{Deserialize, Serialize};
use wayhold_document::Bytes;
use wayhold_world::TeleportError;

use super::{DecodeError, Patch};
use crate::player::{Differences, StoredPlace};

/// How the note of a waiting change ends, if it cannot be done to a player who is online.
pub const NEEDS_OFFLINE: &str = "it waits until they leave";

/// How the message of a cancelled change starts, here and in what version 0.1 stored.
pub(super) const CANCELLED_BY: &str = "cancelled by ";

/// How far a change came.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Status {
    /// It is done, and saved.
    Changed,
    /// The player already was as it asks.
    Unchanged,
    /// The player is removed.
    Removed,
    /// It will not be done, and nothing changed.
    Refused,
    /// The player was saved after the revision that it is based on, and nothing changed.
    Conflict,
    /// It cannot be done yet, and stays in the inbox. It blocks nothing behind it.
    Waiting,
    /// It is in the inbox, and the server that has the player has not answered yet.
    Queued,
    /// It was saved, and a stock server that had the player all along has saved over it.
    Overwritten,
}

impl Status {
    /// Whether the player does not have the change, and will not get it unless it is sent again.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Refused | Self::Conflict | Self::Overwritten)
    }
}

/// What became of a change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Outcome {
    /// How far it came.
    pub status: Status,
    /// One line for people: what changed, or why nothing did.
    pub message: String,
    /// What changed.
    #[serde(default)]
    pub differences: Differences,
    /// What the operator may not have meant.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// What takes the change back. The inbox keeps it, and reports leave it out. A removal, a return and a live teleport
    /// have none: the revision before theirs has all that an undo needs.
    #[serde(skip)]
    pub inverse: Option<Box<Patch>>,
}

/// An outcome as the inbox keeps it. Version 0.1 reads it too, and passes over the inverse.
#[derive(Serialize, Deserialize)]
struct Stored<O, P> {
    #[serde(flatten)]
    outcome: O,
    #[serde(skip_serializing_if = "Option::is_none")]
    inverse: Option<P>,
}

impl Outcome {
    /// An outcome with no differences.
    pub fn new(status: Status, message: impl fmt::Display) -> Self {
        let differences = Differences::default();
        Self { status, message: message.to_string(), differences, warnings: Vec::new(), inverse: None }
    }

    /// The change will not be done.
    pub fn refused(cause: impl fmt::Display) -> Self {
        Self::new(Status::Refused, cause)
    }

    /// Whether an operator took the change out of the inbox.
    pub fn is_cancelled(&self) -> bool {
        self.status == Status::Refused && self.message.starts_with(CANCELLED_BY)
    }

    /// Whether it is a teleport that waits for its terrain to load, which takes moments.
    pub fn waits_for_terrain(&self) -> bool {
        self.status == Status::Waiting && self.message == TeleportError::TerrainNotLoaded.to_string()
    }

    /// Whether it is a teleport that was refused, since its destination is in rock or lava.
    pub fn is_blocked(&self) -> bool {
        self.status == Status::Refused && self.message.starts_with("the destination is in ")
    }

    /// The change is done.
    pub fn changed(differences: Differences) -> Self {
        let outcome = Self::new(Status::Changed, &differences);
        Self { differences, ..outcome }
    }

    /// A live teleport is done.
    pub fn moved(from: StoredPlace, to: StoredPlace) -> Self {
        Self::changed(Differences::of_move(from, to))
    }

    /// The outcome, or the note of a waiting change, for the inbox.
    pub fn encode(&self) -> Bytes {
        super::encode(1, &Stored { outcome: self, inverse: self.inverse.as_ref() })
    }

    /// Reads what [`encode`](Self::encode) wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let Stored::<Self, _> { outcome, inverse } = super::decode(bytes)?;
        Ok(Self { inverse, ..outcome })
    }
}
