//! The one way to change a player: a teleport, an edit, a gift and a restore are each a value.
//!
//! The command line, the console and HTTP only build a [`Change`] and show its [`Outcome`]. It travels through the
//! player's inbox as a [`ChangeRequest`], and whoever has the player, a server or the caller, runs
//! [`ChangeRequest::apply`].
//!
//! ```
//! use wayhold::change::{Change, ChangeRequest, Effect, Subject};
//! use wayhold_document::Document;
//! use wayhold_storage::Revision;
//! use wayhold_world::StoredWorlds;
//!
//! let request = ChangeRequest::from(Change::Set { path: "Transform.Position.Y".into(), value: 80.into() });
//! let stored = Document::parse(r#"{"Components": {"Transform": {"Position": {"Y": -40.0}}}}"#)?;
//! let player = Subject { uuid: uuid::Uuid::nil(), document: Some(&stored), revision: Revision(1) };
//!
//! let received = ChangeRequest::decode(&request.encode())?;
//! let (effect, outcome) = received.apply(player, &StoredWorlds::unchecked("default"));
//! assert!(matches!(effect, Effect::Save(_)));
//! assert_eq!(outcome.differences.values[0].to_string(), "Transform.Position.Y: -40.0 -> 80.0");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod apply;
mod edits;
mod homes;
mod inbox;
mod inverse;
mod outcome;
mod patch;
mod place;
mod repair;

use std::fmt;

use serde::{Deserialize, Serialize};
use wayhold_document::{Bytes, Document, Value};
use wayhold_storage::Revision;
use wayhold_world::{Teleport, Waypoint};

pub use self::apply::{Effect, Subject, homes_of};
pub use self::homes::{HomeChange, HomeError};
#[doc(hidden)]
pub use self::inbox::{answer, cancellation, conflict, see_through};
pub use self::inbox::{deliver, drain};
pub use self::inverse::Scope;
pub use self::outcome::{NEEDS_OFFLINE, Outcome, Status};
pub use self::patch::{Given, Patch, Replacement};
pub use self::place::Place;
#[doc(hidden)]
pub use self::place::with_its_server;
pub use self::repair::{PlayerProblem, problems};
use crate::player::{Gift, Part};

/// The newest version of a request, and of an outcome, in the inbox.
const FORMAT_VERSION: u32 = 2;

/// Something to do to one player. Paths are dotted, below `Components`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Change {
    /// Moves them.
    Teleport(Teleport),
    /// Sets one value. It is refused if the game would then not load the player.
    Set {
        /// Where. Objects on the way are added.
        path: String,
        /// What. A whole number that replaces a double becomes one.
        #[serde(with = "crate::game_json")]
        value: Value,
    },
    /// Takes one value out.
    Unset {
        /// Where.
        path: String,
    },
    /// Gives items, all at once. It waits while they do not fit.
    Give(Gift),
    /// Takes items away, from every container and bag. What a taken bag holds stays with the player.
    Take {
        /// The id, in any letter case. One without a state means every state.
        item: String,
        /// The most to take.
        count: i64,
    },
    /// Gives and takes fixed stacks, and puts values back.
    Patch {
        /// What is still to be done.
        patch: Box<Patch>,
        /// What takes back the part that was done while the rest had to wait. It starts empty.
        inverse: Box<Patch>,
    },
    /// Brings back all or part of an earlier state. Only the whole brings back a removed or damaged player.
    ///
    /// Lost items are worked out when the first of them fits. To fix them sooner, send a [`Patch`] of the
    /// [`Loss`](crate::player::Loss), as the operator does.
    Restore {
        /// What to bring back.
        part: Part,
        /// The earlier state itself, so that it does not matter what history has been thinned by then.
        #[serde(with = "crate::game_json")]
        state: Value,
        /// The number that it has in history.
        revision: Revision,
    },
    /// Removes the player. Their history stays.
    Remove,
    /// Sets a home, in place of any of that name.
    SetHome {
        /// Its name.
        name: String,
        /// `None` is where the player stands.
        place: Option<Waypoint>,
    },
    /// Removes a home.
    RemoveHome {
        /// Its name.
        name: String,
    },
    /// Mends each [`PlayerProblem`] that is safe to mend, and saves the player even if there is none, for a clean file.
    Repair,
    /// Shows a player who is online a line of chat.
    Tell {
        /// Plain text.
        text: String,
    },
    /// Disconnects a player who is online.
    Kick {
        /// What they are told.
        reason: String,
    },
    /// Changes nothing. A server saves a player before it answers, so their last save is then up to date.
    SaveNow,
    /// Takes another change out of the inbox of a player who is online, unless it is under way.
    Cancel {
        /// That change's id.
        id: String,
    },
}

impl From<Patch> for Change {
    fn from(patch: Patch) -> Self {
        Self::Patch { patch: Box::new(patch), inverse: Box::default() }
    }
}

impl Change {
    /// The oldest format that has this change. An older Wayhold leaves a newer one waiting, and does not refuse it.
    fn format_version(&self) -> u32 {
        match self {
            Self::Take { .. } | Self::Patch { .. } | Self::SaveNow | Self::Cancel { .. } => 2,
            _ => 1,
        }
    }

    /// Brings back `part` of `state`, which is `revision` in the player's history.
    pub fn restore(part: Part, state: Document, revision: Revision) -> Self {
        Self::Restore { part, state: state.into(), revision }
    }
}

/// A few words, for the reason of the revision.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Teleport(_) => f.write_str("teleport"),
            Self::Set { path, .. } => write!(f, "set {path}"),
            Self::Unset { path } => write!(f, "unset {path}"),
            Self::Give(gift) => write!(f, "give {} {}", gift.count, gift.item.id),
            Self::Take { item, count } => write!(f, "take {count} {item}"),
            Self::Patch { .. } => f.write_str("patch"),
            Self::SaveNow => f.write_str("save"),
            Self::Cancel { id } => write!(f, "cancel {id}"),
            Self::Restore { part, revision, .. } => write!(f, "restore {part} from revision {revision}"),
            Self::Remove => f.write_str("remove"),
            Self::SetHome { name, .. } => write!(f, "set home {name}"),
            Self::RemoveHome { name } => write!(f, "remove home {name}"),
            Self::Repair => f.write_str("repair"),
            Self::Tell { .. } => f.write_str("message"),
            Self::Kick { .. } => f.write_str("kick"),
        }
    }
}

/// A change as it waits in an inbox.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangeRequest {
    /// What to do.
    pub change: Change,
    /// The revision that the caller looked at. [`deliver`] answers with a conflict if the player has been saved since, or
    /// if another change is about to be applied. Once the change is in the inbox, this is not checked again.
    pub based_on: Option<Revision>,
}

impl From<Change> for ChangeRequest {
    fn from(change: Change) -> Self {
        Self { change, based_on: None }
    }
}

impl ChangeRequest {
    /// The body of an inbox entry.
    pub fn encode(&self) -> Bytes {
        encode(self.change.format_version(), self)
    }

    /// Reads the body of an inbox entry. [`DecodeError::outcome`] is what to answer if that fails.
    pub fn decode(body: &[u8]) -> Result<Self, DecodeError> {
        decode(body)
    }
}

/// Why bytes from an inbox were not understood.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// A later Wayhold wrote them.
    #[error("the change has format {0}, and this Wayhold reads up to {FORMAT_VERSION}")]
    Newer(u32),
    /// They are no change.
    #[error("the change cannot be read: {0}")]
    Unreadable(String),
}

impl DecodeError {
    /// A newer change waits, untouched, for a Wayhold that understands it. Any other is refused.
    pub fn outcome(&self) -> Outcome {
        Outcome::new(if matches!(self, Self::Newer(_)) { Status::Waiting } else { Status::Refused }, self)
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    body: T,
}

fn encode(version: u32, body: &impl Serialize) -> Bytes {
    serde_json::to_vec(&Versioned { version, body }).expect("every key is a string").into()
}

fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    let unreadable = |error: serde_json::Error| DecodeError::Unreadable(error.to_string());
    match serde_json::from_slice::<Versioned<serde::de::IgnoredAny>>(bytes).map_err(unreadable)?.version {
        newer if newer > FORMAT_VERSION => Err(DecodeError::Newer(newer)),
        _ => Ok(serde_json::from_slice::<Versioned<T>>(bytes).map_err(unreadable)?.body),
    }
}
