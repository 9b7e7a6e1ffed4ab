//! What a driver tells the machine, and what the machine asks of it.

use std::fmt;

use wayhold_document::{Bytes, Document};
use wayhold_storage::{Answer, InboxEntry, Revision, StorageError};
use wayhold_world::{Message, Teleport, TeleportError};

use super::{Commit, CommitId, Mark};
use crate::change::NEEDS_OFFLINE;
use crate::player::StoredPlace;
use crate::servers::{HandOverError, ServerAddress};

/// A live player's state. It is `None` in a world that saves nobody, and an error if it cannot be encoded.
pub type SnapshotResult = Result<Option<Document>, StorageError>;

/// Something that has happened.
#[derive(Debug, Clone)]
pub enum Input {
    /// The time between two autosaves has passed.
    AutosaveDue,
    /// Answers [`Action::TakeSnapshot`]. If the player has left meanwhile, [`Left`](Self::Left) answers it.
    Snapshot(SnapshotResult),
    /// Answers [`Action::Commit`]. It also stands for every earlier commit that was not reported.
    Committed(CommitId, Result<Revision, StorageError>),
    /// A change has come into the inbox. Report each one once.
    ChangeArrived(InboxEntry),
    /// Answers [`Action::Edit`]. If the player left before it ran, `Left` answers it.
    Edited(Answer),
    /// Answers [`Action::Edit`]: nothing was done, and it is to be tried again later.
    EditDeferred(Deferral),
    /// Answers [`Action::Teleport`], as soon as the player has moved. If they left first, `Left` answers it.
    Teleported(Result<StoredPlace, TeleportError>),
    /// Answers [`Action::Edit`] or [`Action::Teleport`] for a pushing host: it is done, and a save brings its mark.
    Performed,
    /// The lease has changed.
    Lease(Lease),
    /// Answers [`Action::FindServer`].
    ServerFound(Result<ServerAddress, HandOverError>),
    /// Answers [`Action::CommitHandOver`]: the player is saved and released.
    HandOverCommitted {
        /// For the client to show to the other server.
        ticket: Vec<u8>,
        /// The revision that the commit made.
        revision: Revision,
    },
    /// Answers [`Action::CommitHandOver`]: there is no ticket.
    HandOverFailed {
        /// Why.
        error: StorageError,
        /// Whether the session still has the player.
        session_goes_on: bool,
    },
    /// Answers [`Action::Refer`].
    HandOverDecided(Result<Arrival, StorageError>),
    /// The player has left the host, with this last state. Nothing happens to them there after this.
    Left(SnapshotResult),
}

/// Why a host cannot edit a player now. The change waits in the inbox, with this as its note.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Deferral {
    /// The player is in no world.
    NotInWorld,
    /// Committing the result would store all else that they have there, such as a match's kit.
    UnsavedWorld,
    /// What it changes has changed again before the host could make it, time after time.
    Busy,
    /// The host cannot do this to a live player, so it is not tried again before they have left.
    NeedsOffline,
}

impl fmt::Display for Deferral {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotInWorld => f.write_str("they are in no world; it waits until they enter one or log out"),
            Self::UnsavedWorld => f.write_str("they are in a world that saves nobody; it waits until they leave it"),
            Self::Busy => f.write_str("their inventory keeps changing; it is tried again each second"),
            Self::NeedsOffline => write!(f, "their server cannot do that while they play; {NEEDS_OFFLINE}"),
        }
    }
}

/// Whether this server may write the player.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lease {
    /// It certainly may.
    Held,
    /// The lease could not be renewed, and may end at any moment.
    InDoubt,
    /// Another server may have the player by now.
    Lost,
}

/// Who took a player who was handed over.
#[derive(Debug, Clone)]
pub enum Arrival {
    /// The other server did, with the ticket.
    Arrived,
    /// Nobody did in time, so this server has them again. Send further commits to the new session.
    TakenBack {
        /// The revision that the new session found.
        revision: Revision,
        /// The inbox that it found.
        inbox: Vec<InboxEntry>,
    },
    /// They joined some server without the ticket.
    TakenElsewhere,
}

/// Something for the driver to do.
#[derive(Debug, Clone)]
pub enum Action {
    /// The inbox is applied. Let the player in, as [`OnlinePlayer::document`](super::OnlinePlayer::document).
    Admit,
    /// A change has removed the player, which ended the session. Take them again, and they will be new.
    JoinAgain,
    /// Get the player's state from the host, and answer with [`Input::Snapshot`]. One is asked for at a time.
    TakeSnapshot {
        /// The server that the player leaves for with this state, if it is for a hand-over.
        leaving_for: Option<String>,
    },
    /// [Send](Commit::send) this to storage now, so that it keeps its place in order. Answer with [`Input::Committed`].
    Commit {
        /// For the answer.
        id: CommitId,
        /// What to write.
        commit: Commit,
        /// How many [requested saves](super::OnlinePlayer::request_save), oldest first, get this commit's result.
        save_requests: usize,
    },
    /// Fail the oldest requested saves.
    FailSaves {
        /// How many.
        count: usize,
        /// With what.
        error: StorageError,
    },
    /// In one step of the player's world, work out [`change::answer`](crate::change::answer) for their present state,
    /// and make its document theirs. Answer with [`Input::Edited`] or [`Input::EditDeferred`].
    Edit {
        /// The change.
        entry: InboxEntry,
        /// For [`Subject::revision`](crate::change::Subject::revision).
        revision: Revision,
    },
    /// Teleport the player, and answer with [`Input::Teleported`]. If it leads to another server, instead pass it to
    /// [`request_hand_over`](super::OnlinePlayer::request_hand_over).
    Teleport(Teleport),
    /// The oldest requested trade may go ahead. Nothing is committed until [`end_trade`](super::OnlinePlayer::end_trade).
    BeginTrade {
        /// For [`Commit::of_trade`].
        marks: Vec<Mark>,
    },
    /// The oldest requested trade cannot go ahead now. It may be requested again.
    RefuseTrade,
    /// Look up the server of the requested hand-over, and answer with [`Input::ServerFound`].
    FindServer,
    /// Pass this to [`Session::hand_over`](crate::storage::Session::hand_over). Answer with
    /// [`Input::HandOverCommitted`] or [`Input::HandOverFailed`].
    CommitHandOver {
        /// The player's last state here.
        commit: Commit,
        /// The other server's name.
        server: String,
        /// What that server is to do with them.
        destination: Bytes,
    },
    /// Send the client to another server, and answer with [`Input::HandOverDecided`] once storage knows the outcome.
    Refer {
        /// Where.
        to: ServerAddress,
        /// What to show there.
        ticket: Vec<u8>,
    },
    /// The requested hand-over has ended. Forget any answer that it was still owed.
    HandOverEnded(Result<(), HandOverError>),
    /// Take the player out of play before the next action, keep them connected, and let nothing put them back.
    Pause(PauseReason),
    /// Put them back.
    Resume,
    /// Show the player a line of chat.
    Tell(Message),
    /// End the player's connection.
    Disconnect(DisconnectReason),
    /// This server has done with the player, and this is how their last save went. They may join again. It comes once.
    Finished(Result<(), StorageError>),
    /// Changes may be left in the inbox. Apply them with [`change::drain`](crate::change::drain).
    DrainInbox,
}

/// Why play stops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PauseReason {
    /// Another server may be about to take the player.
    LeaseInDoubt,
    /// Nothing may happen here that the other server would not know of.
    HandOver,
}

/// Why a connection ends. It converts into what the player is told.
#[derive(Debug, Clone)]
pub enum DisconnectReason {
    /// An operator removed the player.
    Removed,
    /// An operator wants them gone, for this reason.
    Kicked(String),
    /// Another server may have them.
    LeaseLost,
    /// Their state cannot be encoded, or storage refuses it, again and again.
    CannotBeSaved,
    /// They are on this other server.
    HandedOver(String),
    /// They have not arrived there, and cannot play on here.
    HandOverFailed(HandOverError),
}

impl From<DisconnectReason> for Message {
    fn from(reason: DisconnectReason) -> Self {
        match reason {
            DisconnectReason::Removed => {
                Message::translation("wayhold.disconnect.removed", "An operator removed your player.")
            }
            DisconnectReason::Kicked(reason) => Message::raw(reason),
            DisconnectReason::LeaseLost => Message::translation(
                "wayhold.disconnect.leaseLost",
                "This server lost touch with its storage. Please reconnect.",
            ),
            DisconnectReason::CannotBeSaved => Message::translation(
                "wayhold.disconnect.cannotBeSaved",
                "This server cannot save your player. Please tell the staff.",
            ),
            DisconnectReason::HandedOver(server) => {
                Message::translation("wayhold.disconnect.handedOver", "You are on {server} now.")
                    .param("server", server)
            }
            DisconnectReason::HandOverFailed(cause) => {
                Message::translation("wayhold.disconnect.handOverFailed", "The move to another server failed: {cause}")
                    .param("cause", cause.to_string())
            }
        }
    }
}
