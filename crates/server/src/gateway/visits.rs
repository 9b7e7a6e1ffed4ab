//! Players who are online on a stock server: taking them, saving them, and letting them go.
//!
//! The gateway is a driver of [`OnlinePlayer`], for a host that only pushes its own saves. Each request carries out the
//! actions that it causes, so a player needs no task.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use uuid::Uuid;
use wayhold::online::{Action, Admitted, CommitId, Host, Input, OnlinePlayer, admit};
use wayhold::storage::{Event, Fence, Result, Revision, Save, Saving, Session};
use wayhold::{Atlas, Document, StorageError, StoredWorlds};

use super::servers::StockServer;
use super::{Gateway, MAX_PLAYERS_PER_SERVER};

/// A player whom a stock server has.
pub(super) struct Visit {
    machine: Mutex<OnlinePlayer>,
    session: Session,
}

pub(super) enum Taken {
    Now {
        fence: Fence,
        document: Option<Document>,
        revision: Revision,
    },
    /// The same server has them, in this session, which it must end first.
    Already(Fence),
}

/// The session that a request names.
enum Named {
    Online(Arc<Visit>),
    /// It has left or lost its player, and the request is a repeat or comes late. Nothing of it is kept afterwards.
    Ended(Session),
}

impl Gateway {
    /// Waits for the last save of whoever has the player, takes them, and applies their inbox.
    pub(super) async fn join(&self, server: &StockServer, player: Uuid) -> Result<Taken> {
        if let Some(fence) = server.run.fence_of(player).await? {
            return Ok(Taken::Already(fence));
        }
        let size = server.visits.lock().len() + 1;
        if size > MAX_PLAYERS_PER_SERVER {
            return Err(StorageError::TooLarge { what: "the number of players", size, limit: MAX_PLAYERS_PER_SERVER });
        }
        if !server.run.holds_lease() {
            server.run.renew().await?;
        }
        loop {
            let joined = server.run.join(player, None).await?;
            let worlds = if joined.changes.is_empty() { no_worlds() } else { self.atlas().await? };
            // A change that removes the player also ends the session. They are then taken again, as a new player.
            let Some(Admitted { machine, session, .. }) = admit(joined, Host::SavesOnly, worlds).await? else {
                continue;
            };
            let fence = session.fence();
            let taken = Taken::Now { fence, document: machine.document().cloned(), revision: machine.revision() };
            server.visits.lock().insert((player, fence), Arc::new(Visit { machine: Mutex::new(machine), session }));
            return Ok(taken);
        }
    }

    /// Releases the player after the saves already made, and applies the changes that have waited for that.
    pub(super) async fn leave(&self, server: &StockServer, player: Uuid, fence: Fence) -> Result<()> {
        let visit = match server.find(player, fence).await? {
            Named::Online(visit) => visit,
            Named::Ended(session) => {
                // Whatever comes of it, the player is not this server's.
                let _ = session.leave(None).first_attempt().await;
                // An earlier request may have released them, and been cut off before this.
                self.drain(player).await;
                return Ok(());
            }
        };
        server.visits.lock().remove(&(player, fence));
        let commit = visit.send(|machine| {
            machine.handle(Input::Left(Ok(None)));
            Ok(())
        })?;
        match visit.settle(commit).await {
            // Whoever has taken the player, they are no longer this server's.
            Ok(_) | Err(StorageError::Fenced { .. }) => {}
            Err(error) => return Err(error),
        }
        while let Some(action) = visit.next_action() {
            if matches!(action, Action::DrainInbox) {
                self.drain(player).await;
            }
        }
        Ok(())
    }
}

impl StockServer {
    /// After an error that may pass, the plugin sends the same save again, and its `sequence` makes that harmless.
    pub async fn save(
        &self,
        player: Uuid,
        fence: Fence,
        document: Document,
        sequence: u64,
        based_on: Option<Revision>,
    ) -> Result<Revision> {
        match self.find(player, fence).await? {
            Named::Online(visit) => {
                let commit = visit.send(|machine| machine.push_save(document, sequence, based_on))?;
                visit.settle(commit).await
            }
            // Storage confirms the repeat of a save that it has, and keeps any other in history.
            Named::Ended(session) => session.leave(Save::new(document).sequence(sequence)).first_attempt().await,
        }
    }

    /// Picks the session up from storage if this process does not have it, as after a restart.
    async fn find(&self, player: Uuid, fence: Fence) -> Result<Named> {
        if let Some(visit) = self.visits.lock().get(&(player, fence)) {
            return Ok(Named::Online(visit.clone()));
        }
        let session = match self.run.resume(player, fence).await {
            // Another request is picking it up, or is still leaving it. That passes.
            Err(busy @ StorageError::Invalid(_)) => return Err(StorageError::unavailable(busy)),
            other => other?,
        };
        if matches!(session.try_event(), Some(Event::Lost)) {
            return Ok(Named::Ended(session));
        }
        let machine = OnlinePlayer::resume(player, Host::SavesOnly, no_worlds(), session.revision());
        let visit = Arc::new(Visit { machine: Mutex::new(machine), session });
        self.visits.lock().insert((player, fence), visit.clone());
        if self.suspended.load(Ordering::SeqCst) {
            // It may have been resumed just too late to be suspended with the others.
            self.suspend().await;
        }
        Ok(Named::Online(visit))
    }
}

impl Visit {
    /// Tells the machine something that makes it commit, and gives that commit to the session. One lock covers both, so
    /// commits reach storage in the machine's order.
    fn send(&self, tell: impl FnOnce(&mut OnlinePlayer) -> Result<()>) -> Result<(CommitId, Saving)> {
        let mut machine = self.machine.lock();
        tell(&mut machine)?;
        match machine.poll_action() {
            Some(Action::Commit { id, commit, .. }) => Ok((id, commit.send(&self.session))),
            // Two requests have left at once, and the other made the commit.
            _ => Err(StorageError::SessionEnded { player: self.session.player() }),
        }
    }

    /// Waits for one attempt only. Storage goes on trying after an error that may pass, and so does the plugin.
    async fn settle(&self, (id, saving): (CommitId, Saving)) -> Result<Revision> {
        let attempt = saving.first_attempt().await;
        if let Some(result) = saving.result() {
            self.machine.lock().handle(Input::Committed(id, result));
        }
        attempt
    }

    fn next_action(&self) -> Option<Action> {
        self.machine.lock().poll_action()
    }
}

/// Only the inbox is applied among worlds, and reading them from the folder takes longer than a join.
fn no_worlds() -> Arc<dyn Atlas> {
    Arc::new(StoredWorlds::unchecked("default"))
}

#[cfg(test)]
mod tests {
    use wayhold::Storage;
    use wayhold::folder::ServerFolder;
    use wayhold_operator::Operator;
    use wayhold_testbed::sample;

    use super::*;

    #[tokio::test]
    async fn a_save_that_comes_after_its_session_leaves_nothing_in_memory() {
        let folder = sample::server(0);
        let gateway =
            Gateway::new(Operator::new(ServerFolder::open(folder.path()).unwrap(), Storage::in_memory(), None));
        let run = gateway.begin("lobby", false).await.unwrap();
        let server = gateway.server("lobby", run).await.unwrap();
        let ada = sample::uuid(0);
        let Taken::Now { fence, .. } = gateway.join(&server, ada).await.unwrap() else { panic!("she was free") };
        let revision = server.save(ada, fence, sample::player(0), 1, None).await.unwrap();
        gateway.leave(&server, ada, fence).await.unwrap();

        assert_eq!(server.save(ada, fence, sample::player(0), 1, None).await.unwrap(), revision, "a repeat");
        let late = server.save(ada, fence, sample::player(1), 2, None).await;
        assert!(matches!(late, Err(StorageError::Fenced { .. })), "{late:?}");
        assert!(server.visits.lock().is_empty());
    }
}
