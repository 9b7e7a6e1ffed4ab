//! One run of a server: its identity, its sessions, and its end.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::time::{Instant, timeout_at};
use tokio_util::context::TokioContext;
use tokio_util::sync::{CancellationToken, DropGuard};
use uuid::Uuid;

use super::heartbeat;
use super::queue::{Ending, Key, Sessions};
use super::shared::{Shared, State};
use super::signal::Signal;
use super::{Saving, Session};
use crate::backend::check_key;
use crate::error::current_runtime;
use crate::{Result, RunId, Save, Storage, StorageError, Upkeep};

/// How to start a [`Run`]. A bare name converts into one.
#[derive(Clone, Debug)]
#[must_use]
pub struct RunOptions {
    name: String,
    info: Bytes,
    driven: bool,
}

impl RunOptions {
    /// A run of the server called `name`.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), info: Bytes::new(), driven: false }
    }

    /// What other servers see in [`Server::info`](crate::Server::info), such as an address.
    pub fn info(self, info: impl Into<Bytes>) -> Self {
        Self { info: info.into(), ..self }
    }

    /// For a run that stands for another process. Its heartbeat is [`Run::renew`] instead of a timer, and it outlives
    /// this process (see [`Storage::resume_run`]).
    pub fn driven_from_outside(self) -> Self {
        Self { driven: true, ..self }
    }
}

impl From<&str> for RunOptions {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

/// One run of a server, from start to stop. It renews one lease for all of its sessions. Clones are the same run.
///
/// If it is silent for so long that others declare it dead, its sessions are lost and it goes on under a new identity.
#[derive(Clone)]
pub struct Run {
    pub(super) shared: Arc<Shared>,
    /// Cancels `abandoned` when the last handle is dropped. Commits and the heartbeat hold only `shared`.
    _alive: Arc<DropGuard>,
    _upkeep: Upkeep,
}

/// The players whose last save was not confirmed when a run was closed.
#[derive(Clone, Debug)]
pub struct Unsaved {
    /// In UUID order. Each is stored as of their last confirmed save.
    pub players: Vec<Uuid>,
    /// Why, for one of them, unless storage simply did not answer.
    pub cause: Option<StorageError>,
}

impl fmt::Display for Unsaved {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let players: Vec<_> = self.players.iter().map(Uuid::to_string).collect();
        write!(formatter, "not saved: {}", players.join(", "))?;
        if let Some(cause) = &self.cause {
            write!(formatter, " ({cause})")?;
        }
        Ok(())
    }
}

impl std::error::Error for Unsaved {}

impl Storage {
    /// Announces a server, and starts its heartbeat and the storage's [upkeep](Self::start_upkeep).
    pub async fn start_run(&self, options: impl Into<RunOptions>) -> Result<Run> {
        let run = self.new_run(RunId(0), options.into())?;
        run.shared.begin().await?;
        tokio::spawn(heartbeat::run(run.shared.clone()));
        Ok(run)
    }

    /// Picks up a run that is [driven from outside](RunOptions::driven_from_outside), after this process restarted.
    /// It can [`resume`](Run::resume) sessions at once, and take players after its first [`renew`](Run::renew).
    pub async fn resume_run(&self, id: RunId, options: impl Into<RunOptions>) -> Result<Run> {
        let run = self.new_run(id, options.into().driven_from_outside())?;
        tokio::spawn(heartbeat::run(run.shared.clone()));
        Ok(run)
    }

    fn new_run(&self, id: RunId, RunOptions { name, info, driven }: RunOptions) -> Result<Run> {
        self.check_writable()?;
        check_key(&name, "a server's name")?;
        let state = State { id, info, trusted_until: Instant::now(), closed: false, sessions: Sessions::default() };
        let shared = Shared {
            storage: self.clone(),
            name,
            driven,
            state: Signal::new(state),
            abandoned: CancellationToken::new(),
            stopped: CancellationToken::new(),
            runtime: current_runtime()?,
        };
        let alive = Arc::new(shared.abandoned.clone().drop_guard());
        Ok(Run { shared: Arc::new(shared), _alive: alive, _upkeep: self.start_upkeep() })
    }
}

impl Run {
    /// Its present identity.
    pub fn id(&self) -> RunId {
        self.shared.state.with(|state| state.id)
    }

    /// The server's name.
    pub fn name(&self) -> &str {
        &self.shared.name
    }

    /// The storage that it runs on.
    pub fn storage(&self) -> &Storage {
        &self.shared.storage
    }

    /// Whether its lease is certainly still good.
    pub fn holds_lease(&self) -> bool {
        self.shared.state.with(|state| Instant::now() < state.trusted_until)
    }

    /// Changes what it says about itself, from the next heartbeat on. [`renew`](Self::renew) publishes it at once.
    pub fn set_info(&self, info: impl Into<Bytes>) {
        self.shared.state.with(|state| state.info = info.into());
    }

    /// One heartbeat, now. [`StorageError::RunEnded`] means that the run was declared dead and its sessions are lost.
    pub async fn renew(&self) -> Result<()> {
        self.shared.renew().await
    }

    /// Saves several of this run's players in one commit, as after a trade, and gives the first one's revision. Each
    /// player's own comes from [`Session::newest_save`].
    ///
    /// Until that is confirmed, later saves of any of them commit only together with it. If one of the sessions has
    /// lost its player, or one of the states cannot be stored, none is and all the sessions are lost.
    pub fn save_together<'a, S: Into<Save>>(&self, saves: impl IntoIterator<Item = (&'a Session, S)>) -> Saving {
        let saves: Vec<_> = saves.into_iter().map(|(session, save)| (session.key, save.into())).collect();
        self.shared.enqueue(saves, None)
    }

    /// Takes no more players, releases every session after the saves already made, and ends the run.
    ///
    /// [`Session::leave`] with each player's last state first. Saves that are not confirmed `within` this time are
    /// named, and are still retried until the storage is closed.
    pub async fn close(&self, within: Duration) -> Result<(), Unsaved> {
        let deadline = Instant::now() + within;
        let saves = self.shared.close_sessions(Some(&Ending::Release));
        let closing = async {
            let result = confirmed_by(deadline, saves).await;
            self.shared.stopped.cancel();
            if result.is_ok() {
                // It owns nobody by now, so a row that is left behind harms nothing.
                let _ = timeout_at(deadline, self.storage().0.backend.end_run(self.id(), false)).await;
            }
            result
        };
        self.on_a_runtime(closing).await
    }

    /// Waits for the saves already made, then forgets the sessions without releasing them, so that another process can
    /// [resume](Storage::resume_run) them within the lease.
    pub async fn suspend(&self, within: Duration) -> Result<(), Unsaved> {
        let result = self.on_a_runtime(confirmed_by(Instant::now() + within, self.shared.close_sessions(None))).await;
        self.shared.state.update(|state| state.sessions.by_key.retain(|_, session| !session.is_idle()));
        self.shared.stopped.cancel();
        result
    }

    /// Lends the run's timers to a caller who has no runtime. Stopping must work wherever saving does.
    fn on_a_runtime<F: Future>(&self, work: F) -> TokioContext<F> {
        TokioContext::new(work, current_runtime().unwrap_or_else(|_| self.shared.runtime.clone()))
    }
}

/// Waits for the saves until the deadline, and names the players whose saves are not confirmed by then.
async fn confirmed_by(deadline: Instant, saves: BTreeMap<Key, Saving>) -> Result<(), Unsaved> {
    let mut unsaved = Unsaved { players: Vec::new(), cause: None };
    for ((player, _), saving) in saves {
        let _ = timeout_at(deadline, saving.clone()).await;
        let cause = match saving.result() {
            Some(Ok(_)) => continue,
            Some(Err(error)) => Some(error),
            None => saving.0.with(|progress| progress.failure.clone()),
        };
        unsaved.players.push(player);
        unsaved.cause = unsaved.cause.or(cause);
    }
    if unsaved.players.is_empty() { Ok(()) } else { Err(unsaved) }
}

impl Shared {
    /// Refuses further joins and saves, and with an `ending` queues that for every session. Gives the last commit of each
    /// session that has one.
    fn close_sessions(self: &Arc<Self>, ending: Option<&Ending>) -> BTreeMap<Key, Saving> {
        let time = self.storage.now();
        let mut last_commits = BTreeMap::new();
        let mut ready = Vec::new();
        self.state.with(|State { closed, sessions, .. }| {
            *closed = true;
            let keys: Vec<_> = sessions.by_key.keys().copied().collect();
            for &key in &keys {
                if ending.is_some() {
                    sessions.enqueue(vec![(key, Save::nothing())], ending, time);
                }
                let session = &sessions.by_key[&key];
                session.status.update(|status| status.leaving = true);
                if let Some(newest) = &session.newest {
                    last_commits.insert(key, newest.clone());
                }
            }
            // Only now, so that sessions which are tied together each take their ending along.
            for key in keys {
                ready.extend(sessions.take_ready(key));
            }
        });
        self.start_commits(ready);
        last_commits
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Run").field("name", &self.name()).field("id", &self.id()).finish()
    }
}
