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

use super::allowance::Allowance;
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

/// How long a connection that is not needed stays open. Other servers and commands may share the account's limit.
const MAX_IDLE_TIME: Duration = Duration::from_mins(1);

/// How often a server that has no connection to spare is asked again.
const FULL_RETRY_INTERVAL: Duration = Duration::from_millis(200);

pub struct Pool<C: Connection> {
    address: Address,
    /// One for each host.
    memories: Vec<C::Memory>,
    /// The host that last took a connection.
    preferred: AtomicUsize,
    /// The last was used last.
    idle: Mutex<Vec<Checked<C>>>,
    allowance: Allowance,
    /// How many calls have been answered so far.
    answers: AtomicUsize,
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
pub struct Borrowed<'a, C: Connection> {
    pool: &'a Pool<C>,
    checked: Checked<C>,
    /// Whether it had been idle, and so may have been cut unnoticed.
    pub reused: bool,
    _permit: SemaphorePermit<'a>,
    _turn: SemaphorePermit<'a>,
}

impl<C: Connection> Pool<C> {
    pub fn new(address: Address) -> Self {
        Self {
            memories: address.hosts.iter().map(|_| C::Memory::default()).collect(),
            address,
            preferred: AtomicUsize::new(0),
            idle: Mutex::default(),
            allowance: Allowance::new(MAX_CONNECTIONS + HEARTBEAT_CONNECTIONS),
            answers: AtomicUsize::new(0),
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
        let started = Instant::now();
        let mut permit = self.allowance.acquire().await;
        loop {
            if let Some(checked) = self.reuse().await {
                return Ok(Borrowed { pool: self, checked, reused: true, _permit: permit, _turn: turn });
            }
            let answers_before = self.answers.load(Ordering::Relaxed);
            let failure = match self.connect().await {
                Ok(connection) => {
                    let checked = Checked { connection, at: Instant::now() };
                    return Ok(Borrowed { pool: self, checked, reused: false, _permit: permit, _turn: turn });
                }
                Err(failure) => failure,
            };
            // A pooler that is out of sessions does not say so. It keeps new connections waiting while the others work.
            let others_work = self.answers.load(Ordering::Relaxed) != answers_before;
            if !others_work && !matches!(failure, Failure::Full(_)) {
                return Err(failure.into());
            }
            permit = match self.allowance.lower(permit) {
                // Wait for one of the connections that other calls have.
                None => self.allowance.acquire().await,
                Some(last) if others_work => last,
                Some(_) if started.elapsed() >= self.address.connect_timeout => return Err(failure.into()),
                // Other programs have them all, or the server has yet to notice that ours were closed.
                Some(last) => {
                    sleep(FULL_RETRY_INTERVAL).await;
                    last
                }
            };
        }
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

    async fn connect(&self) -> Result<C, Failure> {
        let hosts = &self.address.hosts;
        let first = self.preferred.load(Ordering::Relaxed);
        let attempt = |turn: usize| async move {
            let index = (first + turn) % hosts.len();
            sleep(HEAD_START * turn as u32).await;
            (index, self.connect_to(&hosts[index], &self.memories[index]).await)
        };
        let mut attempts: FuturesUnordered<_> = (0..hosts.len()).map(attempt).collect();
        let mut problems = Vec::new();
        let mut is_full = false;
        while let Some((index, outcome)) = attempts.next().await {
            is_full |= matches!(outcome, Err(Failure::Full(_)));
            match outcome.map_err(StorageError::from) {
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
                Err(error) => return Err(Failure::Other(error)),
            }
        }
        // Even a refused password may pass, and until then a server must keep the saves that it has not stored.
        let error = StorageError::unavailable(format!("cannot use {}", problems.join("; nor ")));
        Err(if is_full { Failure::Full(error) } else { Failure::Other(error) })
    }

    async fn connect_to(&self, host: &Host, memory: &C::Memory) -> Result<C, Failure> {
        let limit = self.address.connect_timeout;
        let connecting = async {
            let mut connection = C::open(&self.address, host, memory).await?;
            connection.check().await?;
            Ok(connection)
        };
        let no_answer = |_| Err(Failure::unavailable(format!("no answer in {limit:?}")));
        timeout(limit, connecting).await.unwrap_or_else(no_answer)
    }
}

impl<C: Connection> Borrowed<'_, C> {
    /// Passes on the outcome of the last call. If that casts doubt on the server, all connections are made anew.
    pub fn give_back<T>(self, outcome: Result<T, Failure>) -> Result<T, Failure> {
        let mut idle = self.pool.idle.lock();
        match &outcome {
            Err(failure) if failure.is_unavailable() => idle.clear(),
            _ => {
                idle.retain(|unused| unused.at.elapsed() < MAX_IDLE_TIME);
                idle.push(self.checked);
                self.pool.answers.fetch_add(1, Ordering::Relaxed);
            }
        }
        outcome
    }
}

impl<C: Connection> Deref for Borrowed<'_, C> {
    type Target = C;

    fn deref(&self) -> &C {
        &self.checked.connection
    }
}

impl<C: Connection> DerefMut for Borrowed<'_, C> {
    fn deref_mut(&mut self) -> &mut C {
        &mut self.checked.connection
    }
}
