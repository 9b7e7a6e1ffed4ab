//! What every subject works on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::stream::{self, BoxStream, StreamExt, TryStreamExt};
use uuid::Uuid;
use wayhold::folder::ServerFolder;
use wayhold::servers::ServerInfo;
use wayhold::terrain::SavedWorld;
use wayhold::warps::Warps;
use wayhold_storage::folder::PlayersFolder;
use wayhold_storage::{Head, Loaded, Location, Storage, StorageError};
use wayhold_world::{Atlas, Name};

use crate::assets::Assets;
use crate::delivery::Delivery;
use crate::error::{NotFound, Result};
use crate::files::LoneFile;
use crate::worlds::{ChestCache, PieceCache};

/// Players in flight at once in a call on many, so that their writes share commits.
pub(crate) const PARALLEL_PLAYERS: usize = 128;

/// An open storage, where it came from, and who is working on it.
#[derive(Clone)]
pub(crate) struct Context {
    pub storage: Storage,
    /// Who the history names for a change.
    pub author: Arc<str>,
    /// Worlds to use in place of the folder's.
    pub given_atlas: Option<Arc<dyn Atlas>>,
    /// The server whose folder was opened, if that is known.
    pub own_server: Option<Arc<str>>,
    pub assets: Arc<Assets>,
    /// Those inside a backup that was opened, in place of the folder's.
    pub backed_up_worlds: Option<Arc<[SavedWorld]>>,
    pub chest_cache: Arc<ChestCache>,
    pub piece_cache: Arc<PieceCache>,
    source: Arc<Source>,
}

/// What was opened.
pub(crate) struct Source {
    pub folder: ServerFolder,
    /// `None` for a storage that has no address: one in memory, or an embedding program's own.
    pub location: Option<Location>,
    /// Present when one player's file was opened. The storage may hold their neighbours too, who must stay out of sight.
    pub only_player: Option<Uuid>,
    pub lone_file: Option<LoneFile>,
}

impl Context {
    pub fn new(storage: Storage, source: Source) -> Self {
        Self {
            storage,
            author: "operator".into(),
            given_atlas: None,
            own_server: None,
            assets: Arc::new(Assets::of_server(source.folder.root())),
            backed_up_worlds: None,
            chest_cache: Arc::default(),
            piece_cache: Arc::default(),
            source: Arc::new(source),
        }
    }

    pub fn folder(&self) -> &ServerFolder {
        &self.source.folder
    }

    pub fn location(&self) -> Option<&Location> {
        self.source.location.as_ref()
    }

    pub fn only_player(&self) -> Option<Uuid> {
        self.source.only_player
    }

    pub fn is_lone_file(&self) -> bool {
        self.source.lone_file.is_some()
    }

    pub fn atlas(&self) -> Result<Arc<dyn Atlas>> {
        match &self.given_atlas {
            Some(atlas) => Ok(atlas.clone()),
            None => Ok(Arc::new(self.folder_with_assets().atlas()?)),
        }
    }

    /// The folder, whose terrain then knows the blocks that the assets define.
    pub fn folder_with_assets(&self) -> ServerFolder {
        self.folder().clone().with_blocks(self.assets.clone())
    }

    /// What the game has saved of the world with this name, or of all.
    pub fn saved_worlds(&self, name: Option<&str>) -> Result<Vec<SavedWorld>> {
        let worlds = match &self.backed_up_worlds {
            Some(worlds) => worlds.to_vec(),
            None => self.folder().saved_worlds()?,
        };
        let Some(name) = name else { return Ok(worlds) };
        let spelling = Name::find(name, worlds.iter().map(SavedWorld::name));
        match worlds.iter().find(|world| Some(world.name()) == spelling) {
            Some(world) => Ok(vec![world.clone()]),
            // A world that the game has yet to create, or whose folder is not at hand.
            None if self.atlas()?.find(name).is_some() => {
                Ok(vec![SavedWorld::unreadable(name, "it has no folder here")])
            }
            None => Err(NotFound::World(self.atlas()?.not_found(name)).into()),
        }
    }

    /// Whether the folder is known to be that of a server with another name.
    pub fn is_another_server(&self, name: &str) -> bool {
        self.own_server.as_ref().is_some_and(|own| !Name::same(own, name))
    }

    pub fn warps(&self) -> Warps {
        Warps::new(Some(self.folder()), Some(self.storage.clone()))
    }

    /// The folder of the game's own files, if the storage is one.
    pub fn players_folder(&self) -> Option<&Path> {
        match self.location()? {
            Location::Disk(path) => Some(path),
            _ => None,
        }
    }

    /// The file that holds a player, if one does.
    pub fn file_of(&self, player: Uuid) -> Option<PathBuf> {
        match &self.source.lone_file {
            Some(file) => Some(file.path.clone()),
            None => Some(PlayersFolder::new(self.players_folder()?).path_of(player)),
        }
    }

    /// Fails if a stock server could overwrite the players' files, unless `delivery` says to go ahead.
    pub async fn refuse_stock_server(&self, delivery: &Delivery) -> Result<()> {
        let Some(players) = self.players_folder() else { return Ok(()) };
        // The files may be those of another server than this folder's.
        for folder in [self.folder(), &ServerFolder::open(players)?] {
            if let Err(refusal) = delivery.refuse_stock_server(folder)
                && !self.has_plugin().await?
            {
                return Err(refusal);
            }
        }
        Ok(())
    }

    /// Whether the stock server on these files has the plugin, and so tells who is online.
    pub async fn has_plugin(&self) -> Result<bool> {
        let servers = self.storage.servers().await?;
        Ok(servers.iter().any(|server| server.alive && ServerInfo::decode(&server.info).uses_these_files))
    }

    /// Call this after every write. A lone file is worked on in memory, so only this puts the change on disk.
    pub async fn flush(&self) -> Result<()> {
        match &self.source.lone_file {
            Some(file) => file.write_back(&self.storage).await,
            None => Ok(()),
        }
    }

    /// [`Storage::scan`], but of the one player if one file was opened.
    pub fn scan<T: Send + 'static>(
        &self,
        visit: impl Fn(Head, Result<Loaded, StorageError>) -> Option<T> + Send + Sync + 'static,
    ) -> BoxStream<'static, Result<T, StorageError>> {
        let Some(player) = self.only_player() else { return self.storage.scan(visit) };
        let storage = self.storage.clone();
        let visited = async move {
            let Some(head) = storage.head(player).await? else { return Ok(None) };
            let Some(loaded) = storage.load(player).await.transpose() else { return Ok(None) };
            Ok(visit(head, loaded))
        };
        stream::once(visited).try_filter_map(async |found| Ok(found)).boxed()
    }
}
