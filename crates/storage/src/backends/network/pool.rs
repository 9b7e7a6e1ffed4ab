//! Connections to whichever of the listed hosts is in charge.

use std::ops::{Deref, DerefMut};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep, timeout};

use super::tls::with_advice;
use super::{Address, Connection, Failure, Host};
use crate::{Result, StorageError};

/// Calls share commits and reads, so a few connections serve any number of players. Further calls wait their turn.
const MAX_CONNECTIONS: usize = 8;

/// Heartbeats have turns of their own, so that no queue of slow calls can cost a server its lease.
const HEARTBEAT_CONNECTIONS: usize = 2;

/// How long a connection is used before its server is asked again whether it is in charge.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Short enough that a heartbeat which finds its host frozen still has time for another.
const CHECK_TIMEOUT: Duration = Duration::from_secs(2);

/// How long each host has to itself before the next is tried beside it.
const HEAD_START: Duration = Duration::from_millis(250);

pub struct Pool<C> {
    address: Address,
    /// The host that last took a connection.
    preferred: AtomicUsize,
    idle: Mutex<Vec<Checked<C>>>,
    usual_turns: Semaphore,
    heartbeat_turns: Semaphore,
    durability_warning: Once,
}

/// Which queue a call waits in.
#[derive(Clone, Copy)]
pub enum Queue {
    Usual,
    Heartbeat,
}

struct Checked<C> {
    connection: C,
    at: Instant,
}

/// A connection that is closed unless it is [given back](Self::give_back), since a dropped call leaves it mid-sentence.
pub struct Borrowed<'a, C> {
    pool: &'a Pool<C>,
    checked: Checked<C>,
    /// Whether it had been idle, and so may have been cut unnoticed.
    pub reused: bool,
    _turn: SemaphorePermit<'a>,
}

impl<C: Connection> Pool<C> {
    pub fn new(address: Address) -> Self {
        Self {
            address,
            preferred: AtomicUsize::new(0),
            idle: Mutex::default(),
            usual_turns: Semaphore::new(MAX_CONNECTIONS),
            heartbeat_turns: Semaphore::new(HEARTBEAT_CONNECTIONS),
            durability_warning: Once::new(),
        }
    }

    pub async fn borrow(&self, queue: Queue) -> Result<Borrowed<'_, C>> {
        let turns = match queue {
            Queue::Usual => &self.usual_turns,
            Queue::Heartbeat => &self.heartbeat_turns,
        };
        let turn = turns.acquire().await.map_err(StorageError::unavailable)?;
        let (checked, reused) = match self.reuse().await {
            Some(checked) => (checked, true),
            None => (Checked { connection: self.connect().await?, at: Instant::now() }, false),
        };
        Ok(Borrowed { pool: self, checked, reused, _turn: turn })
    }

    pub async fn close(&self) {
        let idle = std::mem::take(&mut *self.idle.lock());
        let _ = timeout(CHECK_TIMEOUT, join_all(idle.into_iter().map(|idle| idle.connection.close()))).await;
    }

    async fn reuse(&self) -> Option<Checked<C>> {
        let mut idle = self.idle.lock().pop()?;
        if idle.at.elapsed() > CHECK_INTERVAL {
            idle.at = Instant::now();
            if !matches!(timeout(CHECK_TIMEOUT, idle.connection.check()).await, Ok(Ok(()))) {
                self.idle.lock().clear();
                return None;
            }
        }
        Some(idle)
    }

    async fn connect(&self) -> Result<C> {
        let hosts = &self.address.hosts;
        let first = self.preferred.load(Ordering::Relaxed);
        let attempt = |turn: usize| async move {
            let index = (first + turn) % hosts.len();
            sleep(HEAD_START * turn as u32).await;
            (index, self.connect_to(&hosts[index]).await)
        };
        let mut attempts: FuturesUnordered<_> = (0..hosts.len()).map(attempt).collect();
        let mut problems = Vec::new();
        while let Some((index, outcome)) = attempts.next().await {
            match outcome {
                Ok(connection) => {
                    if self.preferred.swap(index, Ordering::Relaxed) != index {
                        tracing::info!(host = %hosts[index], "using another database host");
                    }
                    if let Some(setting) = connection.unsafe_setting() {
                        self.durability_warning.call_once(|| {
                            tracing::warn!(host = %hosts[index], "{setting}, so a power cut can lose confirmed saves");
                        });
                    }
                    return Ok(connection);
                }
                Err(StorageError::Unavailable(cause) | StorageError::Rejected(cause)) => {
                    problems.push(with_advice(format!("{}: {cause}", hosts[index])));
                }
                Err(error) => return Err(error),
            }
        }
        // Even a refused password may pass, and until then a server must keep the saves that it has not stored.
        Err(StorageError::unavailable(format!("cannot use {}", problems.join("; nor "))))
    }

    async fn connect_to(&self, host: &Host) -> Result<C> {
        let limit = self.address.connect_timeout;
        let connecting = async {
            let mut connection = C::open(&self.address, host).await?;
            connection.check().await?;
            Ok(connection)
        };
        let no_answer = |_| Err(StorageError::unavailable(format!("no answer in {limit:?}")));
        timeout(limit, connecting).await.unwrap_or_else(no_answer)
    }
}

impl<C> Borrowed<'_, C> {
    /// Passes on the outcome of the last call. If that casts doubt on the server, all connections are made anew.
    pub fn give_back<T>(self, outcome: Result<T, Failure>) -> Result<T, Failure> {
        let mut idle = self.pool.idle.lock();
        match &outcome {
            Err(failure) if failure.is_unavailable() => idle.clear(),
            _ => idle.push(self.checked),
        }
        outcome
    }
}

impl<C> Deref for Borrowed<'_, C> {
    type Target = C;

    fn deref(&self) -> &C {
        &self.checked.connection
    }
}

impl<C> DerefMut for Borrowed<'_, C> {
    fn deref_mut(&mut self) -> &mut C {
        &mut self.checked.connection
    }
}
