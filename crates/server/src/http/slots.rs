//! How many connections can be open, and which one is closed to make room for another.
//!
//! Refusing newcomers would let anybody who reaches the port lock the operator out. So a full server closes its oldest
//! *anonymous* connection, which is one that has shown no token, or else the one that has been idle longest.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use wayhold::storage::os::max_open_files;

/// Bounds the memory that can be taken without a token.
const MAX_ANONYMOUS: usize = 2048;

/// Storage, with all of its readers busy, and the rest of the process have about 40 files open.
const MIN_SPARE_FILES: usize = 64;

/// How long a client has for its next request before its connection can be closed for another's sake.
const GRACE: Duration = Duration::from_millis(250);

/// How soon a full server looks again for a connection to close.
const RETRY_INTERVAL: Duration = Duration::from_millis(10);

/// The open connections of one listener.
pub(super) struct Slots {
    limit: usize,
    state: Mutex<State>,
    freed: Notify,
    stopping: CancellationToken,
}

/// Since when a connection can be closed, and its number.
type Key = (Instant, u64);

#[derive(Default)]
struct State {
    open: usize,
    next_number: u64,
    /// By when each was opened, so that asking for a public page again and again does not keep a slot.
    anonymous: BTreeMap<Key, CancellationToken>,
    /// The others that have no request under way, by when their last was answered.
    idle: BTreeMap<Key, CancellationToken>,
}

/// One connection's right to be open.
pub(super) struct Slot {
    slots: Arc<Slots>,
    opened: Key,
    activity: Mutex<Activity>,
    /// Cancelled when the connection should end, to make room or because the server stops.
    pub closing: CancellationToken,
}

#[derive(Clone, Copy)]
pub(super) struct Activity {
    pub has_shown_token: bool,
    /// `None` while a request is under way.
    pub idle_since: Option<Instant>,
}

impl Slots {
    /// At most `limit` connections, and fewer if they would leave storage too few files to open.
    pub fn new(limit: usize, stopping: CancellationToken) -> Arc<Self> {
        let mut limit = limit;
        if let Some(files) = max_open_files() {
            let spare = (files / 4).max(MIN_SPARE_FILES).min(files / 2);
            limit = limit.min(files - spare);
        }
        Arc::new(Self { limit, state: Mutex::default(), freed: Notify::new(), stopping })
    }

    /// Makes room for one more connection, or waits until there is some.
    pub async fn take(self: &Arc<Self>) -> Slot {
        loop {
            let freed = self.freed.notified();
            if let Some(slot) = self.try_take() {
                return slot;
            }
            self.close_one();
            _ = timeout(RETRY_INTERVAL, freed).await;
        }
    }

    fn try_take(self: &Arc<Self>) -> Option<Slot> {
        let mut state = self.state.lock();
        if state.open >= self.limit || state.anonymous.len() >= MAX_ANONYMOUS {
            return None;
        }
        let now = Instant::now();
        let opened = (now, state.next_number);
        let closing = self.stopping.child_token();
        state.open += 1;
        state.next_number += 1;
        state.anonymous.insert(opened, closing.clone());
        let activity = Mutex::new(Activity { has_shown_token: false, idle_since: Some(now) });
        Some(Slot { slots: self.clone(), opened, activity, closing })
    }

    fn close_one(&self) {
        let state = &mut *self.state.lock();
        if let Some(oldest) = state.anonymous.first_entry().or(state.idle.first_entry())
            && oldest.key().0.elapsed() >= GRACE
        {
            oldest.remove().cancel();
        }
    }
}

impl Slot {
    pub fn activity(&self) -> Activity {
        *self.activity.lock()
    }

    pub fn begin_request(&self, has_token: bool) {
        let mut activity = self.activity.lock();
        activity.has_shown_token |= has_token;
        if activity.has_shown_token {
            self.unlist(&mut self.slots.state.lock(), *activity);
        }
        activity.idle_since = None;
    }

    pub fn end_request(&self) {
        let now = Instant::now();
        let mut activity = self.activity.lock();
        activity.idle_since = Some(now);
        if activity.has_shown_token {
            self.slots.state.lock().idle.insert((now, self.opened.1), self.closing.clone());
        }
    }

    /// Takes it off the lists of connections that can be closed.
    fn unlist(&self, state: &mut State, activity: Activity) {
        state.anonymous.remove(&self.opened);
        if let Some(since) = activity.idle_since {
            state.idle.remove(&(since, self.opened.1));
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let activity = self.activity();
        let mut state = self.slots.state.lock();
        self.unlist(&mut state, activity);
        state.open -= 1;
        self.slots.freed.notify_waiters();
    }
}
