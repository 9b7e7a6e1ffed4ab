//! The steps between the machine and a storage session that every driver takes alike. Only this file does I/O.

use std::sync::Arc;
use std::time::Duration;

use wayhold_storage::{Joined, Saving, Session, StorageError};
use wayhold_world::Atlas;

use super::{Action, Commit, Host, Input, OnlinePlayer, Ticket};

/// How long a player who has left a pushing host has to arrive. A real client may download the other server's assets
/// first. Until then, or until they join anywhere, nobody can change them offline.
pub const TICKET_LIFETIME: Duration = Duration::from_secs(60);

/// A player whose inbox has been applied, and who can start to play.
#[derive(Debug)]
#[non_exhaustive]
pub struct Admitted {
    /// Their owner from now on. Its [`document`](OnlinePlayer::document) is what they start with.
    pub machine: OnlinePlayer,
    /// Where its commits go.
    pub session: Session,
}

/// Applies the inbox of a player who has just been taken. That comes before decoding them, since a change may be the
/// repair that lets them be decoded.
///
/// `None` means that a change removed the player, which ends a session: take them again. After an error, the player is
/// released.
pub async fn admit(joined: Joined, host: Host, worlds: Arc<dyn Atlas>) -> Result<Option<Admitted>, StorageError> {
    let Joined { session, document, notices, changes, .. } = joined;
    for notice in notices {
        tracing::warn!("player {}: {notice}", session.player());
    }
    let mut machine = OnlinePlayer::join(session.player(), host, worlds, document, session.revision(), changes);
    loop {
        match machine.poll_action() {
            Some(Action::Commit { id, commit, .. }) => {
                // A login does not wait out an outage.
                let result = commit.send(&session).first_attempt().await;
                machine.handle(Input::Committed(id, result));
            }
            Some(Action::Admit) => return Ok(Some(Admitted { machine, session })),
            Some(Action::JoinAgain) => return Ok(None),
            Some(Action::Finished(Err(error))) => return Err(error),
            other => unreachable!("a joining player asked for {other:?}"),
        }
    }
}

impl Commit {
    /// Gives this to the session. It takes its place in order now, and goes ahead whether or not the result is awaited.
    pub fn send(mut self, session: &Session) -> Saving {
        match self.ticket.take() {
            Some(Ticket { server, destination, secret }) => {
                session.leave_for(self, &server, destination, TICKET_LIFETIME, secret)
            }
            None if self.releases => session.leave(self),
            None => session.save(self),
        }
    }
}
