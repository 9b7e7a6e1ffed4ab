//! Opening a server's folder, and reaching each subject.

use std::path::Path;
use std::sync::Arc;

use uuid::Uuid;
use wayhold::folder::ServerFolder;
use wayhold::servers::UNNAMED_SERVER;
use wayhold::terrain::{SavedTerrains, SavedWorld};
use wayhold_storage::{Location, Options, Storage};
use wayhold_world::{Atlas, Printable, StoredWorlds, WorldConfig};

use crate::assets::Assets;
use crate::changes::Changes;
use crate::checks::Checks;
use crate::consent::Consent;
use crate::context::{Context, Source};
use crate::delivery::Delivery;
use crate::error::{InvalidRequest, OperatorError, Result};
use crate::files::{self, LoneFile};
use crate::history::History;
use crate::identities::Identities;
use crate::inbox::{self, Inbox, OpenInbox};
use crate::items::Items;
use crate::messages::Messages;
use crate::places::Places;
use crate::players::Players;
use crate::servers::Servers;
use crate::transfers::{ImportRequest, Transfers};
use crate::upkeep::{self, Thinned};
use crate::watch::Watch;
use crate::worlds::{BackedUpWorlds, Chests, Maps};

/// Whether an [`Operator`] may change anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OpenMode {
    /// It creates and changes nothing, so a read-only folder is enough. Dry runs work.
    Read,
    /// History's database is created by the first change.
    Write,
    /// As `Write`, and the folder need not be a server's yet, as for an import into a new one.
    Create,
}

/// A server's folder and its players. Clones share the storage.
///
/// [Open](Self::open) it, and name the author of its changes with [`by`](Self::by). Turn what somebody typed into a UUID
/// with [`Players::resolve`], since every other call takes that. [Close](Self::close) it at the end.
#[derive(Clone)]
pub struct Operator(Context);

impl Operator {
    /// Opens a server's folder, its `universe/` or `players/`, one player's file, or a backup archive to read.
    ///
    /// `storage` takes the place of the configured one.
    pub async fn open(dir: impl AsRef<Path>, storage: Option<Location>, mode: OpenMode) -> Result<Self> {
        let options = Options { read_only: mode == OpenMode::Read, bare: true, ..Options::default() };
        Self::open_with(dir, storage, mode, options).await
    }

    /// As [`open`](Self::open), with the storage's options spelled out.
    pub async fn open_with(
        dir: impl AsRef<Path>,
        storage: Option<Location>,
        mode: OpenMode,
        options: Options,
    ) -> Result<Self> {
        let dir = dir.as_ref();
        // A mistyped path would otherwise look like a server without players.
        if mode != OpenMode::Create {
            dir.metadata().map_err(OperatorError::io(dir))?;
            if let Some(Location::Disk(path) | Location::Sqlite(path)) = &storage {
                path.metadata().map_err(OperatorError::io(path))?;
            }
        }
        if dir.is_file() && storage.is_some() {
            return Err(InvalidRequest::StorageForFile(dir.to_owned()).into());
        }

        let folder = ServerFolder::open(dir)?;
        let mut only_player = None;
        if let Some(file) = folder.player_file() {
            if files::is_archive(file) {
                return Self::open_backup(folder.clone(), file, mode).await;
            }
            only_player = files::player_named_by(file);
            if only_player.is_none() {
                return Self::open_lone_file(folder.clone(), file).await;
            }
        }

        let location = match storage {
            Some(location) => files::resolve_location(location)?,
            None if folder.is_new() && mode != OpenMode::Create => {
                return Err(OperatorError::NoServer(folder.root().to_owned()));
            }
            None => folder.storage_location()?,
        };
        let storage = Storage::open(&location, options).await?;
        Ok(Self(Context::new(storage, Source { folder, location: Some(location), only_player, lone_file: None })))
    }

    /// Works on a storage that is already open, such as a running server's. It is at `location`, if that is known.
    pub fn new(folder: ServerFolder, storage: Storage, location: Option<Location>) -> Self {
        Self(Context::new(storage, Source { folder, location, only_player: None, lone_file: None }))
    }

    async fn open_lone_file(folder: ServerFolder, path: &Path) -> Result<Self> {
        let (file, storage) = LoneFile::open(path).await?;
        let source = Source { folder, location: None, only_player: Some(file.player), lone_file: Some(file) };
        Ok(Self(Context::new(storage, source)))
    }

    /// Reads a backup by importing its players into a storage in memory.
    async fn open_backup(folder: ServerFolder, zip: &Path, mode: OpenMode) -> Result<Self> {
        if mode != OpenMode::Read {
            return Err(InvalidRequest::BackupIsReadOnly(zip.to_owned()).into());
        }
        // A tarball's players can be read, but not its worlds. Of a damaged zip, reading the players says what is wrong.
        let opened = BackedUpWorlds::open(zip).map(|backup| backup.worlds).ok();
        let saved = opened.as_deref().unwrap_or_default();
        let terrains = SavedTerrains::new(None);
        let worlds = saved.iter().map(|world| WorldConfig::new(world.name()).with_terrain(terrains.of(world.clone())));
        let default_world = &folder.settings().default_world;
        let atlas = if saved.is_empty() {
            StoredWorlds::unchecked(default_world)
        } else {
            StoredWorlds::new(default_world, worlds).on_server(UNNAMED_SERVER)
        };
        let not_zipped =
            || vec![SavedWorld::unreadable(default_world, "only a zip's worlds are read: unpack this backup")];
        let saved = opened.unwrap_or_else(not_zipped);
        let mut operator = Self::new(folder, Storage::in_memory(), None).with_atlas(Arc::new(atlas));
        operator.0.backed_up_worlds = Some(saved.into());

        let request = ImportRequest { sources: vec![zip.to_owned()], ..ImportRequest::default() };
        let delivery = Delivery { consent: Consent::Given, ..Delivery::default() };
        let imported = operator.transfers().import(&request, &delivery, || ()).await?;
        for failure in imported.failed {
            if imported.added == 0 {
                return Err(InvalidRequest::UnreadableBackup { problem: failure.problem }.into());
            }
            tracing::warn!("{}", Printable(&failure.problem));
        }
        Ok(operator)
    }

    /// Names who makes the changes, for the history.
    #[must_use]
    pub fn by(mut self, author: &str) -> Self {
        self.0.author = author.into();
        self
    }

    /// Takes the worlds from `atlas`, such as a running server's, and not from the folder.
    #[must_use]
    pub fn with_atlas(mut self, atlas: Arc<dyn Atlas>) -> Self {
        self.0.given_atlas = Some(atlas);
        self
    }

    /// Says which of the servers that share the storage the folder belongs to. Its warps then lead to that server.
    #[must_use]
    pub fn on_server(mut self, name: &str) -> Self {
        self.0.own_server = Some(name.into());
        self
    }

    /// Uses these assets, in place of those in the [usual places](Assets::of_server).
    #[must_use]
    pub fn with_assets(mut self, assets: Arc<Assets>) -> Self {
        self.0.assets = assets;
        self
    }

    /// The storage.
    pub fn storage(&self) -> &Storage {
        &self.0.storage
    }

    /// The server's folder.
    pub fn folder(&self) -> &ServerFolder {
        self.0.folder()
    }

    /// The folder of the game's own files, if the storage is one.
    pub fn players_folder(&self) -> Option<&Path> {
        self.0.players_folder()
    }

    /// The worlds as they are now.
    pub fn atlas(&self) -> Result<Arc<dyn Atlas>> {
        self.0.atlas()
    }

    /// Finding, listing and showing players.
    pub fn players(&self) -> Players<'_> {
        Players::new(&self.0)
    }

    /// One player's revisions.
    pub fn history(&self, player: Uuid) -> History<'_> {
        History::new(&self.0, player)
    }

    /// Teleports, edits, gifts and restores.
    pub fn changes(&self) -> Changes<'_> {
        Changes::new(&self.0)
    }

    /// The changes that wait for one player.
    pub fn inbox(&self, player: Uuid) -> Inbox<'_> {
        Inbox::new(&self.0, player)
    }

    /// Every inbox that lists a change, in the order of the players' UUIDs. It looks at each player.
    pub async fn open_inboxes(&self) -> Result<Vec<OpenInbox>> {
        inbox::open_inboxes(&self.0).await
    }

    /// Telling and kicking players who are online.
    pub fn messages(&self) -> Messages<'_> {
        Messages::new(&self.0)
    }

    /// Moving a player to another UUID, and erasing them.
    pub fn identities(&self) -> Identities<'_> {
        Identities::new(&self.0)
    }

    /// Warps and homes.
    pub fn places(&self) -> Places<'_> {
        Places::new(&self.0)
    }

    /// The chests in the saved worlds.
    pub fn chests(&self) -> Chests<'_> {
        Chests::new(&self.0)
    }

    /// Pictures of the saved worlds.
    pub fn maps(&self) -> Maps<'_> {
        Maps::new(&self.0)
    }

    /// The items that the server has, with their names and icons.
    pub fn items(&self) -> Items<'_> {
        Items::new(&self.0)
    }

    /// The servers that share the storage.
    pub fn servers(&self) -> Servers<'_> {
        Servers::new(&self.0)
    }

    /// Finding and repairing what would keep players from playing.
    pub fn checks(&self) -> Checks<'_> {
        Checks::new(&self.0)
    }

    /// Importing, exporting and migrating.
    pub fn transfers(&self) -> Transfers<'_> {
        Transfers::new(&self.0)
    }

    /// Does the storage's [upkeep](Storage::upkeep) now, for every player in it. What it thins out is gone for good.
    pub async fn thin(&self) -> Result<Thinned> {
        upkeep::thin(&self.0).await
    }

    /// Starts to follow the players' files. The first [`Watch::next`] records those that are there already.
    ///
    /// The storage's [upkeep](Storage::start_upkeep) runs for as long as the watch lives.
    pub fn watch(&self) -> Result<Watch> {
        Watch::start(&self.0)
    }

    /// Finishes the storage's deferred work. Every clone is closed with it.
    pub async fn close(&self) -> Result<()> {
        Ok(self.0.storage.close().await?)
    }
}
