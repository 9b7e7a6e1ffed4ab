//! Who is on this server, from the start of their join until their last save is confirmed, and how to reach them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Slot;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};
use uuid::Uuid;
use wayhold_storage::{Session, StorageError};
use wayhold_world::{Message, PlayerRef};

use super::requests::Request;

#[derive(Default)]
pub(super) struct Roster {
    entries: Mutex<BTreeMap<Uuid, Entry>>,
    /// Why a player's last save failed, until a later one succeeds. `leave` can be called after they have gone.
    failures: Mutex<BTreeMap<Uuid, StorageError>>,
}

struct Entry {
    /// `None` while the player is being loaded.
    handle: Option<Handle>,
    /// Why they must go, if that was said while they were being loaded.
    eviction: Option<Message>,
    last_save: LastSave,
}

/// The ways to reach a player who has been loaded.
pub(super) struct Handle {
    pub player: PlayerRef,
    pub requests: mpsc::UnboundedSender<Request>,
    pub commands: mpsc::Sender<String>,
    /// `None` on a storage that has no leases.
    pub session: Option<Weak<Session>>,
}

/// How a player's last save went, once it has.
#[derive(Clone)]
pub(super) struct LastSave(watch::Receiver<Option<Result<(), StorageError>>>);

impl LastSave {
    pub async fn ended(&mut self) -> Result<(), StorageError> {
        // The sender always sets a result before it is dropped.
        let result = self.0.wait_for(Option::is_some).await.expect("a registration ends with a result");
        result.clone().expect("it was waited for")
    }

    pub fn result(&self) -> Option<Result<(), StorageError>> {
        self.0.borrow().clone()
    }
}

impl Roster {
    /// Reserves the player's entry. `None` while an earlier login of theirs has it.
    pub fn register(self: &Arc<Self>, uuid: Uuid) -> Option<Registration> {
        let mut entries = self.entries.lock();
        let Slot::Vacant(slot) = entries.entry(uuid) else { return None };
        let (result, last_save) = watch::channel(None);
        slot.insert(Entry { handle: None, eviction: None, last_save: LastSave(last_save) });
        Some(Registration { roster: self.clone(), uuid, result: Some(result) })
    }

    /// Disconnects the player, now or as soon as they are loaded. Gives the player too, if they are loaded.
    pub fn evict(&self, uuid: Uuid, reason: &Message) -> Option<(Option<PlayerRef>, LastSave)> {
        let mut entries = self.entries.lock();
        let entry = entries.get_mut(&uuid)?;
        entry.eviction.get_or_insert_with(|| reason.clone());
        let player = entry.handle.as_ref().map(|handle| handle.player.clone());
        let last_save = entry.last_save.clone();
        // Disconnecting calls the user's client, which may ask the roster something.
        drop(entries);
        if let Some(player) = &player {
            player.disconnect(reason.clone());
        }
        Some((player, last_save))
    }

    /// Everybody who has an entry, whether they are joining, playing or leaving.
    pub fn uuids(&self) -> Vec<Uuid> {
        self.entries.lock().keys().copied().collect()
    }

    pub fn connected_player(&self, uuid: Uuid) -> Option<PlayerRef> {
        self.entries.lock().get(&uuid)?.connected_player()
    }

    pub fn connected_players(&self) -> Vec<PlayerRef> {
        self.entries.lock().values().filter_map(Entry::connected_player).collect()
    }

    /// Uses the handle of this very login of the player. `None` if that has ended.
    pub fn with_handle<T>(&self, player: &PlayerRef, read: impl FnOnce(&Handle) -> T) -> Option<T> {
        self.entries.lock().get(&player.uuid())?.handle_of(player).map(read)
    }

    /// Sends the player's task a request. If there is no such task, the request is dropped, which its sender notices.
    pub fn send(&self, player: &PlayerRef, request: Request) {
        if let Some(requests) = self.with_handle(player, |handle| handle.requests.clone()) {
            _ = requests.send(request);
        }
    }

    /// The last save of this very login of the player, unless it has ended already.
    pub fn last_save(&self, player: &PlayerRef) -> Option<LastSave> {
        let entries = self.entries.lock();
        let entry = entries.get(&player.uuid())?;
        entry.handle_of(player)?;
        Some(entry.last_save.clone())
    }

    /// How the last save of a player who has gone went.
    pub fn earlier_result(&self, uuid: Uuid) -> Result<(), StorageError> {
        self.failures.lock().get(&uuid).cloned().map_or(Ok(()), Err)
    }
}

impl Entry {
    fn handle_of(&self, player: &PlayerRef) -> Option<&Handle> {
        self.handle.as_ref().filter(|handle| handle.player == *player)
    }

    fn connected_player(&self) -> Option<PlayerRef> {
        let player = &self.handle.as_ref()?.player;
        player.is_connected().then(|| player.clone())
    }
}

/// Holds one player's entry in the roster, and removes it when it is dropped.
pub(super) struct Registration {
    roster: Arc<Roster>,
    uuid: Uuid,
    /// `None` once the entry is removed. A later login may have one by then, which must be left alone.
    result: Option<watch::Sender<Option<Result<(), StorageError>>>>,
}

impl Registration {
    /// Makes the loaded player reachable. If they were evicted while they were being loaded, this tells why.
    #[must_use]
    pub fn publish(&self, handle: Handle) -> Option<Message> {
        self.with_entry(|entry| {
            entry.handle = Some(handle);
            entry.eviction.clone()
        })?
    }

    /// For a player who was taken back from a hand-over.
    pub fn set_session(&self, session: &Arc<Session>) {
        self.with_entry(|entry| {
            if let Some(handle) = &mut entry.handle {
                handle.session = Some(Arc::downgrade(session));
            }
        });
    }

    /// Removes the entry, so that the player can log in again, and tells those who wait for their last save.
    pub fn end(&mut self, result: Result<(), StorageError>) {
        let Some(sender) = self.result.take() else { return };
        // Under the entries' lock, so that whoever finds no entry does find the failure.
        let mut entries = self.roster.entries.lock();
        let removed = entries.remove(&self.uuid);
        if removed.as_ref().is_some_and(|entry| entry.handle.is_some()) {
            let mut failures = self.roster.failures.lock();
            match &result {
                Ok(()) => failures.remove(&self.uuid),
                Err(error) => failures.insert(self.uuid, error.clone()),
            };
        }
        drop(entries);
        sender.send_replace(Some(result));
    }

    fn with_entry<T>(&self, change: impl FnOnce(&mut Entry) -> T) -> Option<T> {
        self.result.as_ref()?;
        self.roster.entries.lock().get_mut(&self.uuid).map(change)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        if self.result.is_some() {
            // The join was given up, or the player's task has died. Nobody saves them, so they must not play on.
            self.roster.evict(self.uuid, &"The server can no longer save you. Please reconnect.".into());
            self.end(Err(StorageError::SessionEnded { player: self.uuid }));
        }
    }
}
