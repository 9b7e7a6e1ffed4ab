use async_trait::async_trait;
use uuid::Uuid;
use wayhold_storage::{Save, Storage, StorageError};
use wayhold_world::{ComponentRegistry, Holder};

use super::{PlayerStorage, decode_player, encode_player};

/// The storage engine, on any backend, as a [`PlayerStorage`].
#[derive(Debug, Clone)]
pub struct StoredPlayers {
    storage: Storage,
    registry: ComponentRegistry,
}

impl StoredPlayers {
    /// `registry` turns holders into documents and back.
    pub fn new(storage: Storage, registry: ComponentRegistry) -> Self {
        Self { storage, registry }
    }
}

#[async_trait]
impl PlayerStorage for StoredPlayers {
    async fn load(&self, player: Uuid) -> Result<Holder, StorageError> {
        let loaded = self.storage.load(player).await?;
        for notice in loaded.iter().flat_map(|loaded| &loaded.notices) {
            tracing::warn!("player {player}: {notice}");
        }
        decode_player(&self.registry, player, loaded.map(|loaded| loaded.document))
    }

    async fn save(&self, player: Uuid, holder: &Holder) -> Result<(), StorageError> {
        self.storage.save(player, Save::new(encode_player(&self.registry, player, holder)?)).await.map(drop)
    }

    async fn remove(&self, player: Uuid) -> Result<(), StorageError> {
        self.storage.remove(player).await.map(drop)
    }

    async fn players(&self) -> Result<Vec<Uuid>, StorageError> {
        self.storage.players().await
    }

    fn engine(&self) -> Option<&Storage> {
        Some(&self.storage)
    }
}
