use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use uuid::Uuid;
use wayhold_storage::StorageError;
use wayhold_storage::folder::PlayersFolder;
use wayhold_world::{ComponentRegistry, Holder};

use super::{PlayerStorage, decode_player, encode_player};

/// How many players' files can be in use at once.
const LOCKS: usize = 64;

/// The game's own files and nothing else: whole, synced writes, with no database, history or leases.
///
/// It suits one process. The default `Disk` storage keeps the same files, and adds the rest.
#[derive(Debug, Clone)]
pub struct FilePlayerStorage {
    folder: PlayersFolder,
    registry: ComponentRegistry,
    /// A save is several renames, which another save or a load of that player must not come between.
    locks: Arc<[Mutex<()>; LOCKS]>,
}

impl FilePlayerStorage {
    /// The players in `folder`, which is created at the first save.
    pub fn new(folder: impl Into<PathBuf>, registry: ComponentRegistry) -> Self {
        Self { folder: PlayersFolder::new(folder), registry, locks: Arc::new([const { Mutex::new(()) }; LOCKS]) }
    }

    async fn with_file<T: Send + 'static>(
        &self,
        player: Uuid,
        work: impl FnOnce(&PlayersFolder) -> T + Send + 'static,
    ) -> T {
        let folder = self.folder.clone();
        let locks = self.locks.clone();
        crate::blocking(move || {
            let _alone = locks[player.as_u128() as usize % LOCKS].lock();
            work(&folder)
        })
        .await
    }
}

#[async_trait]
impl PlayerStorage for FilePlayerStorage {
    async fn load(&self, player: Uuid) -> Result<Holder, StorageError> {
        let file = self.with_file(player, move |folder| folder.read(player)).await?;
        for notice in file.iter().flat_map(|file| &file.notices) {
            tracing::warn!("player {player}: {notice}");
        }
        decode_player(&self.registry, player, file.map(|file| file.document))
    }

    async fn save(&self, player: Uuid, holder: &Holder) -> Result<(), StorageError> {
        let text = encode_player(&self.registry, player, holder)?.to_json_checked().map_err(StorageError::rejected)?;
        self.with_file(player, move |folder| folder.write(player, &text)).await
    }

    async fn remove(&self, player: Uuid) -> Result<(), StorageError> {
        self.with_file(player, move |folder| folder.remove(player)).await
    }

    async fn players(&self) -> Result<Vec<Uuid>, StorageError> {
        let folder = self.folder.clone();
        Ok(crate::blocking(move || folder.list()).await?.players)
    }
}
