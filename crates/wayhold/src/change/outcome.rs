//! What became of a change.

use std::fmt;

use serde::{Deserialize, Serialize};
use wayhold_document::Bytes;

use super::DecodeError;
use crate::player::{Differences, StoredPlace};

/// How the note of a waiting change ends, if it cannot be done to a player who is online.
pub const NEEDS_OFFLINE: &str = "it waits until they leave";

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
}

impl Status {
    /// Whether the change will never be done.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Refused | Self::Conflict)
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
}

impl Outcome {
    /// An outcome with no differences.
    pub fn new(status: Status, message: impl fmt::Display) -> Self {
        Self { status, message: message.to_string(), differences: Differences::default(), warnings: Vec::new() }
    }

    /// The change will not be done.
    pub fn refused(cause: impl fmt::Display) -> Self {
        Self::new(Status::Refused, cause)
    }

    /// The change is done.
    pub fn changed(differences: Differences) -> Self {
        Self { status: Status::Changed, message: differences.to_string(), differences, warnings: Vec::new() }
    }

    /// A live teleport is done.
    pub fn moved(from: StoredPlace, to: StoredPlace) -> Self {
        Self::changed(Differences::of_move(from, to))
    }

    /// The outcome, or the note of a waiting change, for the inbox.
    pub fn encode(&self) -> Bytes {
        super::encode(self)
    }

    /// Reads what [`encode`](Self::encode) wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        super::decode(bytes)
    }
}
