//! What commands remember between lines, in a place where every server that shares the players sees it.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use wayhold_storage::{Storage, StorageError};

use super::CommandHost;
use crate::records;

/// A time in milliseconds. Between servers it goes by their wall clocks, so it is only as good as those agree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Moment(u64);

impl Moment {
    pub fn after(self, time: Duration) -> Self {
        Self(self.0.saturating_add(time.as_millis() as u64))
    }

    pub fn until(self, later: Self) -> Duration {
        Duration::from_millis(later.0.saturating_sub(self.0))
    }
}

/// The storage through which a host shares players with other servers, if it does.
pub(super) fn network_of(host: &dyn CommandHost) -> Option<&Storage> {
    host.server_name()?;
    host.storage()
}

/// A value that is in a shared record on a network, and in memory on a server that is alone.
pub(super) struct SharedState<T> {
    record: &'static str,
    /// On a network, its lock only keeps this server's own writes from racing each other.
    local: Mutex<T>,
    /// What local times are counted from.
    origin: OnceLock<Instant>,
}

impl<T: Serialize + DeserializeOwned + Default + Clone + PartialEq> SharedState<T> {
    pub fn new(record: &'static str) -> Self {
        Self { record, local: Mutex::default(), origin: OnceLock::new() }
    }

    /// Reads and changes the value in one step. `change` is given the time, and may run more than once.
    pub async fn update<R>(
        &self,
        host: &dyn CommandHost,
        mut change: impl FnMut(&mut T, Moment) -> R,
    ) -> Result<R, StorageError> {
        let mut local = self.local.lock().await;
        let Some(storage) = network_of(host) else {
            let origin = *self.origin.get_or_init(|| host.now());
            return Ok(change(&mut local, Moment(0).after(host.now() - origin)));
        };
        let now = || Moment(storage.options().clock.now().as_millisecond().max(0) as u64);
        records::update(storage, self.record, |value| change(value, now())).await
    }
}
