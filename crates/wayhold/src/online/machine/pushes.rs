//! A host that pushes its own saves.

use wayhold_document::Document;
use wayhold_storage::{InboxEntry, Revision, StorageError};
use wayhold_world::Teleport;

use super::{HandOver, Host, OnlinePlayer, State};
use crate::online::{Commit, CommitId, Mark, Ticket};

/// A save that the host made by itself.
#[derive(Debug, Clone, Default)]
pub struct PushedSave {
    /// The player's state.
    pub document: Document,
    /// The host's number for it. Saves may be repeated or overtake each other, and storage keeps the highest number.
    pub sequence: Option<u64>,
    /// The revision that it must follow.
    pub based_on: Option<Revision>,
    /// The changes that it contains, and that no confirmed save did.
    pub marks: Vec<Mark>,
}

/// Where a pushing host had referred a player who has now left it.
#[derive(Debug, Clone)]
pub struct Departure {
    /// The other server's name, as it spells it.
    pub server: String,
    /// What that server is to do with them.
    pub teleport: Teleport,
    /// What their client was given to show there.
    pub ticket: Vec<u8>,
    /// The operator's change that asked for it, if one did.
    pub entry: Option<InboxEntry>,
}

impl OnlinePlayer {
    /// Takes a save that the host made by itself, and gives the id of its [`Action::Commit`](crate::online::Action::Commit).
    pub fn push_save(&mut self, save: PushedSave) -> Result<CommitId, StorageError> {
        self.check_can_push()?;
        let PushedSave { document, sequence, based_on, mut marks } = save;
        marks.retain(|mark| self.inbox.note_performed(mark));
        let requests = self.snapshots.take_all_requests();
        let id = self.commit(Commit { sequence, based_on, marks, ..Commit::of_state(Some(document)) }, requests);
        self.retry_waiting_changes();
        self.advance();
        Ok(id)
    }

    /// Takes the place of [`Input::Left`](crate::online::Input::Left) for a player who left because they were referred.
    ///
    /// A pushing host cannot stop play, so only the last save is sure to have all that the player did there. Their
    /// ticket is therefore recorded with that state, after the client has gone, while the other server's join waits.
    pub fn leave_for(&mut self, last_state: Document, departure: Departure) -> Result<(), StorageError> {
        self.check_can_push()?;
        let Departure { server, teleport, ticket, entry } = departure;
        let (commit, destination) = self.hand_over_commit(Some(last_state), &HandOver { teleport, entry }, &server);
        self.has_left = true;
        self.release(Commit { ticket: Some(Ticket { server, destination, secret: ticket.into() }), ..commit }, 0, None);
        self.advance();
        Ok(())
    }

    fn check_can_push(&self) -> Result<(), StorageError> {
        if self.host != Host::Pushing {
            return Err(StorageError::Invalid(format!("player {} is saved by snapshots, not by pushes", self.uuid)));
        }
        match self.state {
            State::Playing | State::Preparing { .. } | State::Applying(_) => Ok(()),
            _ => Err(self.session_ended()),
        }
    }

    pub(super) fn on_performed(&mut self) {
        // The save that contains it brings its mark.
        self.take_live_change();
        // They may now be where a deferred edit can be made.
        self.inbox.is_retry_due = true;
    }
}
