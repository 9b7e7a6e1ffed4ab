//! Which server an offline player's place is on. Only their document says, so the answers are remembered.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use uuid::Uuid;
use wayhold::player::server_of;
use wayhold::storage::{Head, Revision};
use wayhold::{Storage, StorageError};

/// At this many players, all are forgotten. A map shows far fewer, and reads them again.
const MAX_REMEMBERED: usize = 20_000;

/// For each player, the server that one of their revisions names.
#[derive(Default)]
pub(super) struct PlaceServers(Mutex<HashMap<Uuid, Known>>);

struct Known {
    revision: Revision,
    server: Option<Arc<str>>,
}

impl PlaceServers {
    /// `None` if their place names no server, or they cannot be read.
    pub async fn of(&self, storage: &Storage, head: &Head) -> Result<Option<Arc<str>>, StorageError> {
        if let Some(known) = self.0.lock().get(&head.uuid)
            && known.revision == head.revision
        {
            return Ok(known.server.clone());
        }
        let server = match storage.load(head.uuid).await {
            Ok(loaded) => loaded.and_then(|loaded| server_of(&loaded.document).map(Arc::from)),
            Err(error) if error.is_transient() => return Err(error),
            Err(_) => None,
        };
        let mut all = self.0.lock();
        if all.len() >= MAX_REMEMBERED {
            all.clear();
        }
        all.insert(head.uuid, Known { revision: head.revision, server: server.clone() });
        Ok(server)
    }
}
