//! Describes a universe, then opens it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use wayhold_storage::{Location, Options, Storage, StorageError};
use wayhold_world::{
    AlreadyRegistered, Component, Name, Rules, Systems, TICK, Terrain, Versioned, WorldConfig, Worlds,
};

use super::hooks::{Hooks, JoinEvent, LeaveEvent};
use super::requests::Request;
use super::roster::Roster;
use super::scheduler::{OwnLoop, Scheduler};
use super::{Shared, Universe};
use crate::admission::Admission;
use crate::commands::{Command, CommandSettings, Commands, Permissions};
use crate::folder::{FolderError, ServerFolder};
use crate::servers::{UNNAMED_SERVER, name_in_use};
use crate::terrain::BlockTable;
use crate::warps::Warps;
use crate::{Clock, PlayerStorage, PlayerStorageProvider, PlayerStorageProviders, StoredPlayers, TokioClock};

/// Why a [`Universe`] did not open.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The server's folder, or a settings file in it, cannot be used.
    #[error(transparent)]
    Folder(FolderError),
    /// The storage cannot be opened, or there is no Tokio runtime to run it on.
    #[error(transparent)]
    Storage(#[from] StorageError),
    /// Two servers of one name, in any letter case, would take each other's positions for their own.
    #[error("a server named {0} is already running on this storage; stop it, or give this one another name")]
    NameInUse(String),
    /// [`UniverseBuilder::component`] was given a name or a type twice.
    #[error(transparent)]
    Component(#[from] AlreadyRegistered),
    /// [`UniverseBuilder::terrain`] was given this name.
    #[error("a terrain is given for {0:?}, which is no world")]
    TerrainWithoutWorld(String),
    /// The system gave no threads for the worlds.
    #[error("the worlds' threads cannot be started: {0}")]
    Threads(#[source] std::io::Error),
}

impl From<FolderError> for OpenError {
    fn from(error: FolderError) -> Self {
        match error {
            // A provider reports its storage's errors in this form.
            FolderError::Storage(error) => Self::Storage(error),
            other => Self::Folder(other),
        }
    }
}

/// Describes a [`Universe`].
#[must_use]
pub struct UniverseBuilder {
    folder: Option<PathBuf>,
    storage: Option<Source>,
    providers: PlayerStorageProviders,
    worlds: Vec<WorldConfig>,
    terrains: Vec<(String, Arc<dyn Terrain>)>,
    blocks: Option<Arc<dyn BlockTable>>,
    default_world: Option<String>,
    rules: Rules,
    commands: Vec<Command>,
    command_settings: Option<CommandSettings>,
    permissions: Option<Permissions>,
    server_name: Option<String>,
    hooks: Hooks,
    scheduler: Option<Scheduler>,
    clock: Arc<dyn Clock>,
    save_interval: Duration,
    hand_over_deadline: Duration,
    /// The first component that could not be registered. `open` reports it.
    duplicate_component: Option<AlreadyRegistered>,
}

enum Source {
    Location(Location),
    Engine(Storage),
    Own(Arc<dyn PlayerStorage>),
}

impl Default for UniverseBuilder {
    fn default() -> Self {
        Self {
            folder: None,
            storage: None,
            providers: PlayerStorageProviders::default(),
            worlds: Vec::new(),
            terrains: Vec::new(),
            blocks: None,
            default_world: None,
            rules: Rules::default(),
            commands: Vec::new(),
            command_settings: None,
            permissions: None,
            server_name: None,
            hooks: Hooks::default(),
            scheduler: None,
            clock: Arc::new(TokioClock),
            save_interval: Duration::from_secs(1),
            hand_over_deadline: Duration::from_secs(10),
            duplicate_component: None,
        }
    }
}

impl UniverseBuilder {
    /// Takes settings, worlds with their saved terrain, warps, permissions and the storage from a server's folder. A new
    /// folder is set up.
    pub fn folder(self, path: impl Into<PathBuf>) -> Self {
        Self { folder: Some(path.into()), ..self }
    }

    /// Opens this storage, in place of the configured one.
    pub fn storage_at(self, location: Location) -> Self {
        Self { storage: Some(Source::Location(location)), ..self }
    }

    /// Uses a storage that is open already. It stays open after a shutdown.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage: Some(Source::Engine(storage)), ..self }
    }

    /// Uses a storage of your own.
    pub fn player_storage(self, storage: Arc<dyn PlayerStorage>) -> Self {
        Self { storage: Some(Source::Own(storage)), ..self }
    }

    /// How the built-in storages are opened: the lease, retention and so on.
    pub fn storage_options(mut self, options: Options) -> Self {
        self.providers.built_in.options = options;
        self
    }

    /// Adds a storage `Type` that `config.json` can name.
    pub fn provider(mut self, kind: &str, provider: impl PlayerStorageProvider + 'static) -> Self {
        self.providers.register(kind, provider);
        self
    }

    /// Adds a world, in place of the folder's world of that name.
    pub fn world(mut self, config: WorldConfig) -> Self {
        self.worlds.push(config);
        self
    }

    /// Says what the blocks in the folder's saved terrain are. Otherwise they are judged by their names.
    pub fn blocks(self, blocks: Arc<dyn BlockTable>) -> Self {
        Self { blocks: Some(blocks), ..self }
    }

    /// Gives a world your own terrain, in place of any that the folder has saved. Opening fails if there is no such world.
    pub fn terrain(mut self, world: &str, terrain: impl Terrain + 'static) -> Self {
        self.terrains.push((world.to_owned(), Arc::new(terrain)));
        self
    }

    /// Names the world for players who have no other, in place of the configured one. It is created if need be.
    pub fn default_world(self, name: &str) -> Self {
        Self { default_world: Some(name.to_owned()), ..self }
    }

    /// Saves components of type `T` under `name`. See [`ComponentRegistry::register`](crate::ComponentRegistry::register).
    pub fn component<T>(mut self, name: &'static str) -> Self
    where
        T: Component + serde::Serialize + serde::de::DeserializeOwned,
    {
        if let Err(error) = self.rules.registry.register::<T>(name) {
            self.duplicate_component.get_or_insert(error);
        }
        self
    }

    /// As [`component`](Self::component), and migrates what an older version of `T` stored. See [`Versioned`].
    pub fn versioned_component<T>(mut self, name: &'static str) -> Self
    where
        T: Component + Versioned + serde::Serialize + serde::de::DeserializeOwned,
    {
        if let Err(error) = self.rules.registry.register_versioned::<T>(name) {
            self.duplicate_component.get_or_insert(error);
        }
        self
    }

    /// Adds systems and listeners.
    pub fn systems(mut self, add: impl FnOnce(&mut Systems)) -> Self {
        add(&mut self.rules.systems);
        self
    }

    /// Runs `hook` in a player's world as soon as they have entered it, before any other task of theirs and before their
    /// first save. It must not block.
    pub fn on_join(mut self, hook: impl Fn(JoinEvent<'_>) + Send + Sync + 'static) -> Self {
        self.hooks.join.push(Arc::new(hook));
        self
    }

    /// Runs `hook` before a player's last save on this server, however they leave. What it changes is in that save. It
    /// must not block.
    ///
    /// If a hand-over fails and the player plays on, they do so without those changes, and it runs again when they leave.
    pub fn on_leave(mut self, hook: impl Fn(LeaveEvent<'_>) + Send + Sync + 'static) -> Self {
        self.hooks.leave.push(Box::new(hook));
        self
    }

    /// Changes the registry, the systems or the deadlines.
    pub fn rules(mut self, change: impl FnOnce(&mut Rules)) -> Self {
        change(&mut self.rules);
        self
    }

    /// Adds a chat and console command, in place of a built-in one of the same form. Once the universe is open, use
    /// [`Universe::commands`].
    pub fn command(mut self, command: Command) -> Self {
        self.commands.push(command);
        self
    }

    /// Sets up homes, warm-ups and the like, in place of the `Wayhold` block of `config.json`.
    pub fn command_settings(self, settings: CommandSettings) -> Self {
        Self { command_settings: Some(settings), ..self }
    }

    /// Says who may do what, in place of `permissions.json`.
    pub fn permissions(self, permissions: Permissions) -> Self {
        Self { permissions: Some(permissions), ..self }
    }

    /// Makes it one of several servers on one storage. Each player's position then belongs to the server that it is on.
    ///
    /// A server that opens PostgreSQL or MySQL itself, and is given no name, is called `main`. Opening fails while
    /// another server of that name, in any letter case, is running.
    pub fn server_name(self, name: &str) -> Self {
        Self { server_name: Some(name.to_owned()), ..self }
    }

    /// Leaves the worlds to your loop, which calls [`Universe::tick`]. Otherwise they run on threads of their own.
    ///
    /// The loop may block on the universe's methods between ticks. For other futures, see [`Universe::wait_for`].
    pub fn own_loop(self) -> Self {
        Self { scheduler: Some(Scheduler::OwnLoop(OwnLoop::default())), ..self }
    }

    /// Runs the worlds as tasks of this runtime, in place of threads of their own.
    pub fn worlds_on(self, runtime: Handle) -> Self {
        Self { scheduler: Some(Scheduler::On(runtime)), ..self }
    }

    /// The time that ticks, deadlines and autosaves go by.
    pub fn clock(self, clock: impl Clock) -> Self {
        Self { clock: Arc::new(clock), ..self }
    }

    /// How often changed players are saved, which is what a crash can cost. A second by default, and a tick at least.
    pub fn save_interval(self, interval: Duration) -> Self {
        Self { save_interval: interval.clamp(TICK, Duration::from_secs(365 * 24 * 3600)), ..self }
    }

    /// How long a player who was sent to another server has to arrive before this one takes them back. Ten seconds.
    pub fn hand_over_deadline(self, deadline: Duration) -> Self {
        Self { hand_over_deadline: deadline, ..self }
    }

    /// Opens the storage and starts the worlds. Saving runs on the Tokio runtime that this is called on.
    pub async fn open(mut self) -> Result<Universe, OpenError> {
        let runtime = Handle::try_current().map_err(|_| StorageError::NoRuntime)?;
        if let Some(error) = self.duplicate_component.take() {
            return Err(error.into());
        }
        let mut folder = self.folder.as_ref().map(|path| ServerFolder::open(path)?.set_up()).transpose()?;
        if let Some(blocks) = self.blocks.take() {
            folder = folder.map(|folder| folder.with_blocks(blocks));
        }
        let settings = folder.as_ref().map(|folder| folder.settings().clone()).unwrap_or_default();
        let stored_worlds = folder.as_ref().map(ServerFolder::worlds).transpose().map_err(FolderError::from)?;
        let trusts_world_names = matches!(stored_worlds, Some(None));
        let default_world = self.default_world.take().unwrap_or_else(|| settings.default_world.clone());
        let worlds = self.all_worlds(stored_worlds.flatten().unwrap_or_default(), &default_world)?;
        let commands = Commands::new(self.command_settings.take(), self.permissions.take(), folder.as_ref());
        let commands = commands.map_err(FolderError::from)?;
        commands.add_all(std::mem::take(&mut self.commands));
        let scheduler = match self.scheduler.take() {
            Some(scheduler) => scheduler,
            None => Scheduler::pool().map_err(OpenError::Threads)?,
        };

        let mut server_name = self.server_name.take();
        if server_name.is_none() && self.is_on_a_network(folder.as_ref()) {
            server_name = Some(UNNAMED_SERVER.to_owned());
        }
        let (storage, owns_storage) = self.open_storage(folder.as_ref()).await?;
        if let (Some(engine), Some(name)) = (storage.engine(), &server_name)
            && let Some(running) = name_in_use(engine, name).await?
        {
            return Err(OpenError::NameInUse(running));
        }
        let run = match storage.engine() {
            Some(engine) => Some(engine.start_run(server_name.as_deref().unwrap_or(UNNAMED_SERVER)).await?),
            None => None,
        };

        let shared_storage = if server_name.is_some() { storage.engine().cloned() } else { None };
        let roster = Arc::new(Roster::default());
        route_to_players(&mut self.rules.systems, &roster, shared_storage.is_some());
        let universe = Universe(Arc::new(Shared {
            worlds: Worlds::new(&default_world, self.rules),
            scheduler,
            opened: self.clock.now(),
            clock: self.clock,
            runtime,
            warps: Warps::new(folder.as_ref(), shared_storage),
            storage,
            owns_storage,
            run,
            server_name,
            address: Default::default(),
            admission: folder.as_ref().map(Admission::of),
            folder,
            trusts_world_names,
            settings,
            save_interval: self.save_interval,
            hand_over_deadline: self.hand_over_deadline,
            commands,
            setting_spawn: Default::default(),
            hooks: self.hooks,
            roster,
            tasks: Default::default(),
            stopping: Default::default(),
            worlds_in_use: Default::default(),
            counters: Default::default(),
        }));
        for config in worlds {
            // Of several worlds with one name, the first wins.
            _ = universe.add_world(config);
        }
        Ok(universe)
    }

    /// The worlds to start, each with its terrain.
    fn all_worlds(&mut self, stored: Vec<WorldConfig>, default_world: &str) -> Result<Vec<WorldConfig>, OpenError> {
        let mut worlds: Vec<_> = self.worlds.drain(..).chain(stored).chain([WorldConfig::new(default_world)]).collect();
        for (name, terrain) in self.terrains.drain(..) {
            match worlds.iter_mut().find(|world| Name::same(&world.name, &name)) {
                Some(world) => world.terrain = Some(terrain),
                None => return Err(OpenError::TerrainWithoutWorld(name)),
            }
        }
        Ok(worlds)
    }

    fn is_on_a_network(&self, folder: Option<&ServerFolder>) -> bool {
        let location = match &self.storage {
            Some(Source::Location(location)) => Some(location.clone()),
            Some(_) => None,
            None => folder.and_then(|folder| folder.storage_location().ok()),
        };
        matches!(location, Some(Location::Postgres(_) | Location::MySql(_)))
    }

    /// The storage, and whether it was opened here.
    async fn open_storage(
        &mut self,
        folder: Option<&ServerFolder>,
    ) -> Result<(Arc<dyn PlayerStorage>, bool), OpenError> {
        let registry = &self.rules.registry;
        let on_engine = |engine| Arc::new(StoredPlayers::new(engine, registry.clone())) as Arc<dyn PlayerStorage>;
        Ok(match (self.storage.take(), folder) {
            (Some(Source::Own(storage)), _) => (storage, false),
            (Some(Source::Engine(engine)), _) => (on_engine(engine), false),
            (Some(Source::Location(location)), _) => (self.providers.built_in.open(&location, registry).await?, true),
            (None, Some(folder)) => (self.providers.player_storage(&folder.settings().storage, registry).await?, true),
            (None, None) => (on_engine(Storage::in_memory()), false),
        })
    }
}

/// Passes typed commands, and teleports that lead to other servers, from the worlds to the players' tasks.
fn route_to_players(systems: &mut Systems, roster: &Arc<Roster>, hands_over: bool) {
    // The roster's players hold these systems, so a strong reference would keep both alive for ever.
    let for_chat = Arc::downgrade(roster);
    systems.on_chat(move |player, line| {
        let (Some(roster), Some(command)) = (for_chat.upgrade(), line.strip_prefix('/')) else { return };
        if let Some(Err(_)) = roster.with_handle(player, |handle| handle.commands.try_send(command.to_owned())) {
            player.send_message("Too many commands are waiting, so that one was not run.");
        }
    });
    if hands_over {
        let for_hand_overs = Arc::downgrade(roster);
        systems.on_hand_over(move |player, hand_over| {
            if let Some(roster) = for_hand_overs.upgrade() {
                roster.send(player, Request::HandOver(Box::new(hand_over)));
            }
        });
    }
}
