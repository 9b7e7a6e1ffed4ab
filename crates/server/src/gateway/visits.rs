//! The players of a stock server: taking them, finding their visit, and letting them go.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::time::sleep;
use uuid::Uuid;
use wayhold::online::{Admitted, Departure, Host, OnlinePlayer, TICKET_LIFETIME, admit};
use wayhold::player::server_of;
use wayhold::servers::refuse_if_drained;
use wayhold::storage::{Fence, Result, Revision, Save, Session};
use wayhold::{Atlas, Document, StorageError};

use super::places::Arrival;
use super::plugin::any_worlds;
use super::servers::StockServer;
use super::visit::{PluginSave, Visit};
use super::{Gateway, MAX_PLAYERS_PER_SERVER};

pub(super) enum Taken {
    Now {
        fence: Fence,
        document: Option<Document>,
        revision: Revision,
    },
    /// The same server has them, in this session, which it must end first.
    Already(Fence),
}

/// One server's visits. A player has two while the last save of a lost session is still on its way.
#[derive(Default)]
pub(super) struct Visits(HashMap<Uuid, Vec<Arc<Visit>>>);

impl Visits {
    fn of(&self, player: Uuid) -> impl Iterator<Item = &Arc<Visit>> {
        self.0.get(&player).into_iter().flatten()
    }

    fn insert(&mut self, visit: Arc<Visit>) {
        self.0.entry(visit.player()).or_default().push(visit);
    }

    fn remove(&mut self, visit: &Arc<Visit>) {
        if let Entry::Occupied(mut theirs) = self.0.entry(visit.player()) {
            theirs.get_mut().retain(|other| !Arc::ptr_eq(other, visit));
            if theirs.get().is_empty() {
                theirs.remove();
            }
        }
    }
}

/// The session that a request names.
enum Named {
    Online(Arc<Visit>),
    /// It has left or lost its player, and the request is a repeat or comes late. Nothing of it is kept afterwards.
    Ended(Session),
}

impl Gateway {
    /// Waits for the last save of whoever has the player, takes them, uses their ticket, and applies their inbox.
    pub(super) async fn join(&self, server: &StockServer, player: Uuid, ticket: Option<&[u8]>) -> Result<Taken> {
        if let Some(fence) = server.run.fence_of(player).await? {
            return Ok(Taken::Already(fence));
        }
        let size = server.visits.lock().0.len() + 1;
        if size > MAX_PLAYERS_PER_SERVER {
            return Err(StorageError::TooLarge { what: "the number of players", size, limit: MAX_PLAYERS_PER_SERVER });
        }
        if !server.run.holds_lease() {
            server.run.renew().await?;
        }
        refuse_if_drained(&server.run).await?;
        let (Admitted { machine, session, .. }, mut arrival) = self.take(server, player, ticket).await?;

        let mut latest = machine.document().cloned().unwrap_or_default();
        server.enter(player, &mut latest).await?;
        if let Some(arrival) = &mut arrival {
            arrival.prepare_ground(&mut latest, server).await;
        }
        let fence = session.fence();
        let document = machine.document().map(|_| latest.clone());
        let mut revision = machine.revision();
        // A player whose place names no server yet gets one with their first save.
        let has_changed_server = machine.document().and_then(server_of).is_some_and(|last| last != server.run.name());
        let notice = arrival.and_then(|arrival| arrival.notice);
        let visit = Visit::start(machine, session, server.plugin.clone(), latest, notice);
        server.visits.lock().insert(visit.clone());
        if has_changed_server {
            // The next gateway takes the own components from storage. If those still named the last server, it would
            // store this server's position as that one's.
            revision = visit.store_latest()?.first_attempt().await?;
        }
        Ok(Taken::Now { fence, document, revision })
    }

    async fn take(
        &self,
        server: &StockServer,
        player: Uuid,
        ticket: Option<&[u8]>,
    ) -> Result<(Admitted, Option<Arrival>)> {
        loop {
            let mut arrival = None;
            let place = |mut stored, destination: &[u8]| {
                arrival = Some(Arrival::place(&mut stored, destination, server));
                stored
            };
            let joined = server.run.join_placing(player, ticket, place).await?;
            // A join that lost a race may have placed them in vain.
            if joined.destination.is_none() {
                arrival = None;
            }
            let is_elsewhere =
                joined.document.as_ref().and_then(server_of).is_some_and(|name| name != server.run.name());
            let worlds =
                if joined.changes.is_empty() || is_elsewhere { any_worlds() } else { self.worlds_of(server).await? };
            // A change that removes the player also ends the session. They are then taken again, as a new player.
            if let Some(admitted) = admit(joined, Host::Pushing, worlds).await? {
                return Ok((admitted, arrival));
            }
        }
    }

    /// Releases the player after the saves already made, and applies the changes that have waited for that.
    pub(super) async fn leave(
        &self,
        server: &Arc<StockServer>,
        player: Uuid,
        fence: Fence,
        departure: Option<Departure>,
    ) -> Result<()> {
        let has_ticket = departure.is_some();
        if has_ticket {
            self.drain_when_ticket_expires(server, player);
        }
        match server.find(player, fence).await? {
            Named::Online(visit) => {
                server.visits.lock().remove(&visit);
                match visit.leave(departure).await {
                    // Whoever has taken the player, they are no longer this server's.
                    Ok(_) | Err(StorageError::Fenced { .. }) => {}
                    Err(error) => return Err(error),
                }
            }
            // Whatever comes of it, the player is not this server's. An earlier request may have released them, and
            // been cut off before it applied their inbox.
            Named::Ended(session) => _ = session.leave(None).first_attempt().await,
        }
        server.close_requests(player, has_ticket);
        self.drain(server, player).await;
        Ok(())
    }

    /// If the player arrives nowhere, no join applies their inbox.
    fn drain_when_ticket_expires(&self, server: &Arc<StockServer>, player: Uuid) {
        let gateway = self.clone();
        let server = server.clone();
        tokio::spawn(self.0.stopped.clone().run_until_cancelled_owned(async move {
            sleep(TICKET_LIFETIME * 11 / 10).await;
            gateway.drain(&server, player).await;
        }));
    }

    /// The worlds that a server has reported, or until then those in the gateway's folder.
    pub(super) async fn worlds_of(&self, server: &StockServer) -> Result<Arc<dyn Atlas>> {
        if server.plugin.has_reported_worlds() {
            return Ok(server.plugin.worlds());
        }
        let operator = self.0.operator.clone();
        wayhold::blocking(move || operator.atlas()).await.map_err(StorageError::rejected)
    }
}

impl StockServer {
    /// Gives the revision, and what was stored.
    pub async fn save(&self, player: Uuid, fence: Fence, save: PluginSave) -> Result<(Revision, Document)> {
        match self.find(player, fence).await? {
            Named::Online(visit) => visit.save(save).await,
            // Storage confirms the repeat of a save that it has, and keeps any other in history.
            Named::Ended(session) => {
                let last = Save::new(save.document.clone()).sequence(save.sequence);
                let revision = session.leave(last).first_attempt().await?;
                let stored = self.run.storage().revision(player, revision).await?;
                Ok((revision, stored.and_then(|stored| Document::parse(stored.bytes).ok()).unwrap_or(save.document)))
            }
        }
    }

    pub fn visits(&self) -> Vec<Arc<Visit>> {
        self.visits.lock().0.values().flatten().cloned().collect()
    }

    /// The visit of a player who has entered a world.
    pub fn playing(&self, player: Uuid) -> Option<Arc<Visit>> {
        let visits = self.visits.lock();
        visits.of(player).find(|visit| visit.presence.borrow().is_some() && !visit.session.is_lost()).cloned()
    }

    /// The visit that a report is about, unless it is over.
    pub async fn visit(&self, player: Uuid, fence: Fence) -> Option<Arc<Visit>> {
        match self.find(player, fence).await {
            Ok(Named::Online(visit)) => Some(visit),
            Ok(Named::Ended(_)) | Err(_) => None,
        }
    }

    /// Picks the session up from storage if this process does not have it, as after a restart.
    async fn find(&self, player: Uuid, fence: Fence) -> Result<Named> {
        let known = || self.visits.lock().of(player).find(|visit| visit.session.fence() == fence).cloned();
        if let Some(visit) = known() {
            return Ok(Named::Online(visit));
        }
        // This comes first, since a session that is dropped releases its player. Nobody else writes them meanwhile.
        let mut latest = match self.run.storage().load(player).await {
            Ok(loaded) => loaded.map(|loaded| loaded.document).unwrap_or_default(),
            // The game has a good state, and its next save repairs them.
            Err(StorageError::Damaged { .. }) => Document::new(),
            Err(error) => return Err(error),
        };
        // If they have not been saved since their join, storage does not know yet that their place is this server's.
        self.enter(player, &mut latest).await?;
        let session = match self.run.resume(player, fence).await {
            // Another request is picking it up, or is still leaving it. That passes.
            Err(busy @ StorageError::Invalid(_)) => {
                return known().map(Named::Online).ok_or(StorageError::unavailable(busy));
            }
            other => other?,
        };
        if session.is_lost() {
            return Ok(Named::Ended(session));
        }
        let machine = OnlinePlayer::resume(player, Host::Pushing, any_worlds(), session.revision());
        let visit = Visit::start(machine, session, self.plugin.clone(), latest, None);
        self.visits.lock().insert(visit.clone());
        if self.suspended.load(Ordering::SeqCst) {
            // It may have been resumed just too late to be suspended with the others.
            self.suspend().await;
        }
        Ok(Named::Online(visit))
    }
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
        let Taken::Now { fence, .. } = gateway.join(&server, ada, None).await.unwrap() else { panic!("she was free") };
        let save = |sequence| PluginSave {
            document: sample::player(sequence),
            sequence,
            based_on: None,
            receipts: Vec::new(),
        };
        let stored = server.save(ada, fence, save(1)).await.unwrap();
        gateway.leave(&server, ada, fence, None).await.unwrap();

        assert_eq!(server.save(ada, fence, save(1)).await.unwrap(), stored, "a repeat");
        let late = server.save(ada, fence, save(2)).await;
        assert!(matches!(late, Err(StorageError::Fenced { .. })), "{late:?}");
        assert!(server.visits().is_empty());
    }
}
