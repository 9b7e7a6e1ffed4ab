//! Storage's policy, written once for every backend. Each file adds one group of calls to [`Storage`].

mod clock;
mod commit;
mod copies;
mod crashes;
mod edit;
mod health;
mod history;
mod inbox;
mod list;
mod load;
mod migrate;
mod outside;
mod records;
mod scan;
mod servers;
mod upkeep;
mod verify;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};
use uuid::Uuid;

use self::clock::DatabaseClock;
use self::commit::Commits;
pub use self::copies::Presence;
pub use self::crashes::Crash;
use self::health::Health;
pub use self::history::{At, ImportOutcome, Version};
pub use self::inbox::{Answer, InboxView, MAX_QUEUED_CHANGES};
pub use self::list::{Head, Page};
pub use self::load::Loaded;
pub(crate) use self::load::Opened;
use self::load::Reads;
pub use self::migrate::Migration;
pub use self::outside::TakenIn;
pub use self::records::Record;
pub use self::servers::Server;
use self::upkeep::UpkeepState;
pub use self::upkeep::{Upkeep, UpkeepCounts, UpkeepReport};
pub use self::verify::Verified;
use crate::backend::{Backend, Depth};
use crate::backends::{self, MemoryBackend};
use crate::batch::Batcher;
use crate::error::current_runtime;
use crate::format::{Draft, Held};
use crate::ids::Tokens;
use crate::{Location, Options, Result, StorageError};

/// Reads that are in flight at once. More arrivals than this wait, and then go together.
const PARALLEL_READS: usize = 2;

/// A handle on the stored players. Clones share their connections, and their writes share commits.
///
/// A write whose future is dropped half-way is stored whole or not at all.
#[derive(Clone)]
pub struct Storage(pub(crate) Arc<Engine>);

pub(crate) struct Engine {
    pub backend: Arc<dyn Backend>,
    pub options: Options,
    pub tokens: Tokens,
    /// Notified when a change is submitted through this handle.
    pub change_submitted: Notify,
    /// Notified when this handle writes a player. Many players share each, since a needless wake-up costs only a read.
    player_written: [Notify; 256],
    commits: Batcher<Commits>,
    heads: Batcher<Reads>,
    wholes: Batcher<Reads>,
    upkeep: UpkeepState,
    database_clock: Mutex<DatabaseClock>,
    health: Health,
    closed: AtomicBool,
}

impl Storage {
    /// Opens the storage at `location`, and sets it up if it is new.
    pub async fn open(location: &Location, options: Options) -> Result<Self> {
        current_runtime()?;
        Ok(Self::new(backends::open(location, &options).await?, options))
    }

    /// An empty storage that lasts as long as its handles, for tests.
    pub fn in_memory() -> Self {
        Self::new(Arc::new(MemoryBackend::new()), Options::default())
    }

    /// A storage on any backend.
    pub fn new(backend: Arc<dyn Backend>, options: Options) -> Self {
        Self(Arc::new(Engine {
            tokens: Tokens::new(options.seed),
            change_submitted: Notify::new(),
            player_written: std::array::from_fn(|_| Notify::new()),
            commits: Batcher::new(Commits, backend.parallel_commits()),
            heads: Batcher::new(Reads(Depth::Head), PARALLEL_READS),
            wholes: Batcher::new(Reads(Depth::Whole), PARALLEL_READS),
            upkeep: UpkeepState::new(&options.clock),
            database_clock: Mutex::new(DatabaseClock::new(options.clock.now())),
            health: Health::default(),
            closed: AtomicBool::new(false),
            backend,
            options,
        }))
    }

    /// The options that it was opened with.
    pub fn options(&self) -> &Options {
        &self.0.options
    }

    /// Finishes the backend's deferred work and stops all writing, retries included. [Close](crate::Run::close) each
    /// run first. A storage that is only dropped loses nothing that was confirmed.
    pub async fn close(&self) -> Result<()> {
        self.0.closed.store(true, Ordering::Relaxed);
        self.answered(self.0.backend.close()).await
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        if self.0.closed.load(Ordering::Relaxed) {
            return Err(StorageError::Invalid("storage has been closed".into()));
        }
        if self.options().read_only { Err(StorageError::ReadOnly) } else { Ok(()) }
    }

    /// Gives a backend call its time limit.
    pub(crate) async fn answered<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        Self::answered_within(self.options().timeout, call).await
    }

    async fn answered_within<T>(limit: Duration, call: impl Future<Output = Result<T>>) -> Result<T> {
        current_runtime()?;
        timeout(limit, call).await.unwrap_or_else(|_| Err(StorageError::unavailable(format!("no answer in {limit:?}"))))
    }

    pub(crate) fn now(&self) -> Timestamp {
        to_the_millisecond(self.options().clock.now())
    }

    pub(crate) fn database_now(&self) -> Timestamp {
        self.0.database_clock.lock().now()
    }

    pub(crate) fn draft(&self, held: Held) -> Draft {
        Draft::new(held, self.0.tokens.next())
    }

    fn written(&self, player: Uuid) -> &Notify {
        &self.0.player_written[usize::from(player.as_bytes()[15])]
    }

    /// Waits before looking at `player` again: briefly at first, and not at all once this handle writes them.
    pub(crate) async fn pause(&self, player: Uuid, waiting_since: Instant) {
        let _ = timeout(poll_interval(waiting_since), self.written(player).notified()).await;
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Storage").field("options", self.options()).finish_non_exhaustive()
    }
}

fn poll_interval(waiting_since: Instant) -> Duration {
    (waiting_since.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(100))
}

/// A time as history keeps it.
fn to_the_millisecond(time: Timestamp) -> Timestamp {
    Timestamp::from_millisecond(time.as_millisecond()).unwrap_or(time)
}
