//! Everything that an operator does to stored players. The command line, the HTTP API and the console are built on it.
//!
//! Each call answers with a value that serializes to what `wayhold --json` prints.
//!
//! ```
//! use wayhold::change::{Change, Status};
//! use wayhold_operator::{Access, Delivery, Operator};
//! use wayhold::player::Part;
//! use wayhold_world::Teleport;
//!
//! # #[tokio::main]
//! # async fn main() -> anyhow::Result<()> {
//! # let server = wayhold_testbed::sample::server(3);
//! let operator = Operator::open(server.path(), None, Access::Write).await?.by("support");
//! let player = operator.resolve("player2").await?;
//!
//! let to_the_hub = Change::Teleport(Teleport::to_spawn().in_world("hub"));
//! let report = operator.submit(player, to_the_hub, &Delivery::default()).await?;
//! assert_eq!(report.outcome.status, Status::Changed);
//!
//! let before = report.previous_revision.expect("the original is kept").into();
//! operator.restore(player, before, Part::Everything, &Delivery::default()).await?;
//! assert_eq!(operator.show(player, None).await?.entry.world.as_deref(), Some("default"));
//! operator.close().await?;
//! # Ok(()) }
//! ```

mod backups;
mod check;
mod copy;
mod error;
mod give;
mod guard;
mod history;
mod identity;
mod import;
mod inbox;
mod lone_file;
mod network;
mod orders;
mod places;
mod players;
mod report;
mod restore;
mod submit;
mod watch;
mod when;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wayhold_storage::folder::PlayersFolder;
use wayhold_storage::{Location, Options, Storage};
use wayhold_world::{Atlas, StoredWorlds};

pub use self::backups::MAX_BACKUP_BYTES;
pub use self::check::{Checkup, Problem};
pub use self::copy::{Exported, Failure, Migrated};
pub use self::error::OperatorError;
pub use self::give::Present;
pub use self::history::{Blame, Diff, HistoryEntry, HistoryPage, Moment};
pub use self::import::{Import, Imported};
pub use self::inbox::Pending;
use self::lone_file::LoneFile;
pub use self::network::ServerEntry;
pub use self::orders::{Target, Trip};
pub use self::places::NamedPlace;
pub use self::players::{Entry, Found, Match, PlayersPage, Profile, SHORTEST_UUID, State};
pub use self::report::Report;
pub use self::submit::Delivery;
pub use self::watch::{Sighting, Watch};
pub use self::when::{When, WhenError};
use wayhold::blocking;
use wayhold::folder::ServerFolder;

type Result<T, E = OperatorError> = std::result::Result<T, E>;

/// Players in flight at once in a call on many, so that their writes share commits.
const PARALLEL_PLAYERS: usize = 32;

/// Whether an [`Operator`] may change anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// It creates and changes nothing, so a read-only folder is enough. Dry runs work.
    Read,
    /// History's database is created by the first change.
    Write,
    /// As `Write`, and the folder need not be a server's yet, as for an import into a new one.
    Create,
}

/// A server's folder and its players. Clones share the storage.
#[derive(Clone)]
pub struct Operator {
    storage: Storage,
    source: Arc<Source>,
    atlas: Option<Arc<dyn Atlas>>,
    author: Arc<str>,
}

struct Source {
    folder: ServerFolder,
    /// `None` for a storage that has no address: one in memory, or an embedding program's own.
    location: Option<Location>,
    /// Present when one player's file was opened.
    only: Option<uuid::Uuid>,
    lone_file: Option<LoneFile>,
}

impl Operator {
    /// Opens a server's folder, its `universe/` or `players/`, one player's file, or a backup zip to read.
    ///
    /// `storage` takes the place of the configured one.
    pub async fn open(dir: impl AsRef<Path>, storage: Option<Location>, access: Access) -> Result<Self> {
        let options = Options { read_only: access == Access::Read, bare: true, ..Options::default() };
        Self::open_with(dir, storage, access, options).await
    }

    /// As [`open`](Self::open), with the storage's options spelled out.
    pub async fn open_with(
        dir: impl AsRef<Path>,
        storage: Option<Location>,
        access: Access,
        options: Options,
    ) -> Result<Self> {
        let dir = dir.as_ref();
        let require = |path: &Path| match access {
            Access::Create => Ok(()),
            _ => path.metadata().map(drop).map_err(OperatorError::io(path)),
        };
        require(dir)?;
        if let Some(Location::Disk(path) | Location::Sqlite(path)) = &storage {
            require(path)?;
        }
        if dir.is_file() && storage.is_some() {
            return Err(OperatorError::Invalid(format!("{} holds its own players: name no storage", dir.display())));
        }
        let folder = ServerFolder::open(dir)?;
        let only = folder.player_file().and_then(backups::named_by_the_game);
        match folder.player_file() {
            Some(zip) if backups::is_zip(zip) => return Self::open_backup(folder.clone(), zip, access).await,
            Some(file) if only.is_none() => return Self::open_lone_file(folder.clone(), file).await,
            _ => {}
        }
        let location = match storage {
            // A server's folder is as good a name for its players here as it is for `dir`.
            Some(Location::Disk(path)) => {
                ServerFolder::open(&path).map_err(Into::into).and_then(|it| on_disk(&it, path))?
            }
            Some(location) => location,
            None if folder.is_new() && access != Access::Create => {
                return Err(OperatorError::NoServer(folder.root().to_owned()));
            }
            None => folder.storage_location()?,
        };
        let storage = Storage::open(&location, options).await?;
        Ok(Self::with_source(storage, Source { folder, location: Some(location), only, lone_file: None }))
    }

    /// Works on a storage that is already open, such as a running server's. It is at `location`, if that is known.
    pub fn new(folder: ServerFolder, storage: Storage, location: Option<Location>) -> Self {
        Self::with_source(storage, Source { folder, location, only: None, lone_file: None })
    }

    fn with_source(storage: Storage, source: Source) -> Self {
        Self { storage, source: Arc::new(source), atlas: None, author: "operator".into() }
    }

    /// Names who makes the changes, for the history.
    #[must_use]
    pub fn by(self, author: &str) -> Self {
        Self { author: author.into(), ..self }
    }

    /// Takes the worlds from `atlas`, such as a running server's, and not from the folder.
    #[must_use]
    pub fn with_atlas(self, atlas: Arc<dyn Atlas>) -> Self {
        Self { atlas: Some(atlas), ..self }
    }

    /// The storage.
    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// The server's folder.
    pub fn folder(&self) -> &ServerFolder {
        &self.source.folder
    }

    /// The worlds as they are now.
    pub fn atlas(&self) -> Result<Arc<dyn Atlas>> {
        let stored = || Ok(Arc::<StoredWorlds>::new(self.folder().atlas()?) as _);
        self.atlas.clone().map_or_else(stored, Ok)
    }

    /// Finishes the storage's deferred work. Every clone is closed with it.
    pub async fn close(&self) -> Result<()> {
        Ok(self.storage.close().await?)
    }

    /// The folder of the game's own files, if the storage is one.
    fn players_path(&self) -> Option<&Path> {
        if let Some(Location::Disk(path)) = &self.source.location { Some(path) } else { None }
    }

    /// The file that holds a player, if one does.
    fn file_of(&self, player: uuid::Uuid) -> Option<PathBuf> {
        let lone = self.source.lone_file.as_ref().map(|file| file.path.clone());
        lone.or_else(|| self.players_path().map(|path| PlayersFolder::new(path).path_of(player)))
    }
}

/// Where the files are of `folder`, which was opened at `path`.
fn on_disk(folder: &ServerFolder, path: PathBuf) -> Result<Location> {
    match folder.is_new() || path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("players")) {
        true => Ok(Location::Disk(path)),
        false => Ok(folder.storage_location()?),
    }
}
