//! The worlds, the connected players and their storage, as one server.
//!
//! `builder` opens it, and `scheduler` runs its worlds. `join` enters a player in the `roster` and starts their
//! `player_task`, which drives their [state machine](crate::online) until their last save. That task commits through a
//! `writer`, and has `live_change` and `hand_over` do the longer steps. `save`, `trade` and teleports to other servers
//! send it `requests`. `command_host` lets the commands see the players and worlds.

mod builder;
mod command_host;
mod hand_over;
mod hooks;
mod join;
mod leave_hooks;
mod live_change;
mod player_task;
mod requests;
mod roster;
mod scheduler;
mod shutdown;
mod stats;
mod trade;
mod writer;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio_util::context::TokioContext;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use uuid::Uuid;
use wayhold_storage::{Run, Storage, StorageError};
use wayhold_world::{Atlas, ComponentRegistry, Holder, PlayerRef, World, WorldConfig, WorldError, Worlds};

pub use self::builder::{OpenError, UniverseBuilder};
use self::hooks::Hooks;
pub use self::hooks::{JoinEvent, LeaveEvent};
pub use self::join::{Login, MAX_PLAYER_NAME_LENGTH};
use self::requests::Request;
use self::roster::Roster;
use self::scheduler::Scheduler;
pub use self::shutdown::NotSaved;
use self::stats::Counters;
pub use self::stats::{Histogram, Stats};
pub use self::trade::TradeError;
use crate::admission::Admission;
use crate::commands::Commands;
use crate::folder::{ServerFolder, Settings};
use crate::warps::Warps;
use crate::{Clock, PlayerStorage};

/// One server: its worlds, its connected players, and their storage. A clone is another handle to the same.
///
/// End it with [`shutdown`](Self::shutdown). If the process ends without that, each player is as of their last
/// autosave.
#[derive(Clone)]
pub struct Universe(Arc<Shared>);

struct Shared {
    worlds: Worlds,
    scheduler: Scheduler,
    clock: Arc<dyn Clock>,
    opened: Instant,
    runtime: Handle,
    storage: Arc<dyn PlayerStorage>,
    /// Whether it opened the storage, and so closes it.
    owns_storage: bool,
    /// `None` on a storage that has no leases.
    run: Option<Run>,
    /// Set where servers share players.
    server_name: Option<String>,
    address: Mutex<Option<(String, u16)>>,
    folder: Option<ServerFolder>,
    admission: Option<Admission>,
    /// The folder has no `worlds/`, so a player's world is taken to exist.
    trusts_world_names: bool,
    settings: Settings,
    save_interval: Duration,
    hand_over_deadline: Duration,
    commands: Commands,
    /// Held while a world's spawn is changed, in its file and in memory.
    setting_spawn: Mutex<()>,
    warps: Warps,
    hooks: Hooks,
    roster: Arc<Roster>,
    /// The players' tasks and the trades, which a shutdown waits for.
    tasks: TaskTracker,
    stopping: CancellationToken,
    /// Read during each step of work that places a stored player among the worlds, and written while `stopping` is set.
    worlds_in_use: parking_lot::RwLock<()>,
    counters: Arc<Counters>,
}

impl Universe {
    /// Starts describing one. With nothing else said, it has one world and keeps players in memory.
    pub fn builder() -> UniverseBuilder {
        UniverseBuilder::default()
    }

    /// The world with this name, in any letter case.
    #[doc(alias = "getWorld")]
    pub fn world(&self, name: &str) -> Option<World> {
        self.0.worlds.get(name)
    }

    /// The world for players who have no other. `None` only after a shutdown.
    #[doc(alias = "getDefaultWorld")]
    pub fn default_world(&self) -> Option<World> {
        self.world(self.0.worlds.default_world())
    }

    /// Every world, by name.
    #[doc(alias = "getWorlds")]
    pub fn worlds(&self) -> Vec<World> {
        self.0.worlds.list()
    }

    /// The running worlds, as places that a teleport can lead to.
    pub fn atlas(&self) -> &dyn Atlas {
        &self.0.worlds
    }

    /// Starts a world. Nothing is written to the server's folder.
    #[doc(alias = "addWorld")]
    pub fn add_world(&self, mut config: WorldConfig) -> Result<World, WorldError> {
        config.game_mode = config.game_mode.or_else(|| self.0.settings.default_game_mode.clone());
        let store = self.0.worlds.add(config, self.0.clock.now())?;
        let world = store.world().clone();
        self.0.scheduler.start(store, &self.0.clock, &self.0.counters);
        self.publish_info();
        Ok(world)
    }

    /// Stops a world, and gives its entities other than players. Its folder stays.
    ///
    /// Players go to their return point or the default world's spawn, and whoever is on the way there goes back. The
    /// world stops whether or not the result is awaited.
    #[doc(alias = "removeWorld")]
    pub fn remove_world(&self, name: &str) -> impl Future<Output = Result<Vec<Holder>, WorldError>> + use<> {
        let removal = self.0.worlds.remove(name);
        self.publish_info();
        let universe = self.clone();
        async move { universe.wait_for(removal?).await.map_err(|_| WorldError::Stopping) }
    }

    /// Ticks every world once, for a universe that runs in [your own loop](UniverseBuilder::own_loop). Call it every
    /// [`TICK`](wayhold_world::TICK). It never waits for storage.
    pub fn tick(&self, now: Instant) {
        self.0.scheduler.tick(now, &self.0.counters);
    }

    /// Awaits something that needs a world or storage, such as [`PlayerRef::execute`], from anywhere: from an executor
    /// that is not Tokio, or from [your own loop](UniverseBuilder::own_loop) between two ticks. The universe's own
    /// methods do this themselves.
    ///
    /// While your loop waits here, the worlds' tasks run on its thread. Nothing ticks, so what needs ticks or an answer
    /// from a client, such as a warm-up, does not end.
    pub async fn wait_for<T>(&self, work: impl Future<Output = T>) -> T {
        let work = async {
            match &self.0.scheduler {
                Scheduler::OwnLoop(own_loop) => tokio::select! {
                    biased;
                    result = work => result,
                    never = own_loop.stand_in(&*self.0.clock) => never,
                },
                _ => work.await,
            }
        };
        TokioContext::new(work, Handle::try_current().unwrap_or_else(|_| self.0.runtime.clone())).await
    }

    /// The connected player with this UUID.
    #[doc(alias = "getPlayer")]
    pub fn player(&self, uuid: Uuid) -> Option<PlayerRef> {
        self.0.roster.connected_player(uuid)
    }

    /// The connected players, by UUID.
    #[doc(alias = "getPlayers")]
    pub fn players(&self) -> Vec<PlayerRef> {
        self.0.roster.connected_players()
    }

    /// Saves a connected player now, as the autosave would within a second, and resolves once that is confirmed.
    ///
    /// It waits out an outage. Dropping the future cancels nothing that has begun. In a world that saves nobody, what is
    /// confirmed is their state from before they entered it.
    pub async fn save(&self, player: &PlayerRef) -> Result<(), StorageError> {
        let (answer, saving) = oneshot::channel();
        self.0.roster.send(player, Request::Save(answer));
        let saved = async {
            let mut saving = saving.await.unwrap_or(Err(StorageError::SessionEnded { player: player.uuid() }))?;
            saving.result().await.map(drop)
        };
        self.wait_for(saved).await
    }

    /// Disconnects a player, and resolves once their last save is confirmed and any server can have them.
    ///
    /// For a player who has gone already, it tells how their last save went.
    pub async fn leave(&self, player: &PlayerRef) -> Result<(), StorageError> {
        let last_save = self.0.roster.last_save(player);
        player.disconnect("You left the server.");
        match last_save {
            Some(mut last_save) => self.wait_for(last_save.ended()).await,
            None => self.0.roster.earlier_result(player.uuid()),
        }
    }

    /// Whether this server certainly still has the player. Ask before doing what cannot be taken back: it is right at
    /// once even after the process was frozen for longer than its lease.
    pub fn may_play(&self, player: &PlayerRef) -> bool {
        let is_ours = match self.0.roster.with_handle(player, |handle| handle.session.clone()) {
            Some(Some(session)) => session.upgrade().is_some_and(|session| session.may_play()),
            // A user's own storage has no lease to lose.
            Some(None) => true,
            None => false,
        };
        is_ours && player.is_connected()
    }

    /// Where players are kept.
    #[doc(alias = "getPlayerStorage")]
    pub fn player_storage(&self) -> &Arc<dyn PlayerStorage> {
        &self.0.storage
    }

    /// The storage engine, with history and the inbox, unless the storage is a user's own [`PlayerStorage`].
    pub fn storage(&self) -> Option<&Storage> {
        self.0.storage.engine()
    }

    /// The component types that are saved.
    pub fn registry(&self) -> &ComponentRegistry {
        &self.0.worlds.rules().registry
    }

    /// The warps.
    pub fn warps(&self) -> &Warps {
        &self.0.warps
    }

    /// The server's folder, if it has one.
    pub fn folder(&self) -> Option<&ServerFolder> {
        self.0.folder.as_ref()
    }

    /// What `config.json` says, or the defaults.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// Its name among the servers that share its storage, if it [was given one](UniverseBuilder::server_name).
    pub fn server_name(&self) -> Option<&str> {
        self.0.server_name.as_deref()
    }

    /// Its counters, as of now.
    pub fn stats(&self) -> Stats {
        self.0.counters.stats(self.players().len(), &self.0.worlds)
    }

    /// The time by its clock.
    pub fn now(&self) -> Instant {
        self.0.clock.now()
    }

    /// A player's next autosave. Each has their own moment in the interval, so that a crowd is not saved in one burst.
    fn next_autosave(&self, player: Uuid) -> Instant {
        let now = self.now();
        let interval = self.0.save_interval.as_nanos();
        let (high, low) = player.as_u64_pair();
        let offset = u128::from(fastrand::Rng::with_seed(high ^ low).u64(..));
        let since_last = ((now - self.0.opened).as_nanos() + offset) % interval;
        now + Duration::from_nanos_u128(interval - since_last)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        drop(self.worlds.stop("The server stopped.".into()));
    }
}

impl fmt::Debug for Universe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Universe").field("worlds", &self.worlds()).finish_non_exhaustive()
    }
}
