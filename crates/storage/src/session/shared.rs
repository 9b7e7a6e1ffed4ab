//! What a run's handles, its commits and its heartbeat all work on.

use bytes::Bytes;
use tokio::runtime::Handle;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::queue::Sessions;
use super::signal::Signal;
use crate::{RunId, Storage};

pub(super) struct Shared {
    pub storage: Storage,
    pub name: String,
    /// See [`RunOptions::driven_from_outside`](crate::RunOptions::driven_from_outside).
    pub driven: bool,
    pub state: Signal<State>,
    /// Cancelled when the last handle is dropped.
    pub abandoned: CancellationToken,
    /// Cancelled when there is nothing left to keep a lease for.
    pub stopped: CancellationToken,
    /// Sessions are used from threads that have no runtime.
    pub runtime: Handle,
}

pub(super) struct State {
    pub id: RunId,
    pub info: Bytes,
    /// Until when nobody can have declared this run dead.
    pub trusted_until: Instant,
    pub closed: bool,
    pub sessions: Sessions,
}
