//! Builds the storage that `config.json` names.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use wayhold_storage::{Location, Options, Storage, StorageError};
use wayhold_world::ComponentRegistry;

use super::{FilePlayerStorage, PlayerStorage, StoredPlayers};
use crate::folder::{FileError, FolderError, STORAGE_TYPES, StorageConfig};

/// Builds a [`PlayerStorage`] from its block of `config.json`.
#[async_trait]
pub trait PlayerStorageProvider: Send + Sync {
    /// `registry` turns holders into documents and back.
    #[doc(alias = "getPlayerStorage")]
    async fn player_storage(
        &self,
        config: &StorageConfig,
        registry: &ComponentRegistry,
    ) -> Result<Arc<dyn PlayerStorage>, FolderError>;
}

/// Provides `Hytale`, `Disk`, and the databases that were compiled in.
///
/// Without the `sqlite` feature, the first two are the game's files alone, with no history.
#[derive(Debug, Clone, Default)]
#[doc(alias = "DefaultPlayerStorageProvider", alias = "DiskPlayerStorageProvider")]
pub struct BuiltInProvider {
    /// How storages are opened. With `bare`, opening creates nothing.
    pub options: Options,
}

impl BuiltInProvider {
    /// Opens the storage at `location`.
    pub async fn open(
        &self,
        location: &Location,
        registry: &ComponentRegistry,
    ) -> Result<Arc<dyn PlayerStorage>, StorageError> {
        match location {
            Location::Disk(folder) if cfg!(not(feature = "sqlite")) => {
                if !self.options.bare {
                    wayhold_storage::files::create_folder(folder)
                        .map_err(FileError::io(folder))
                        .map_err(StorageError::unavailable)?;
                }
                Ok(Arc::new(FilePlayerStorage::new(folder, registry.clone())))
            }
            _ => {
                Ok(Arc::new(StoredPlayers::new(Storage::open(location, self.options.clone()).await?, registry.clone())))
            }
        }
    }
}

#[async_trait]
impl PlayerStorageProvider for BuiltInProvider {
    async fn player_storage(
        &self,
        config: &StorageConfig,
        registry: &ComponentRegistry,
    ) -> Result<Arc<dyn PlayerStorage>, FolderError> {
        Ok(self.open(&config.location()?, registry).await?)
    }
}

/// Chooses a provider by the block's `Type`, in any letter case.
#[derive(Clone, Default)]
pub struct PlayerStorageProviders {
    /// For the types that nobody registered.
    pub built_in: BuiltInProvider,
    registered: BTreeMap<String, Arc<dyn PlayerStorageProvider>>,
}

impl PlayerStorageProviders {
    /// Adds a `Type`, or replaces one.
    pub fn register(&mut self, kind: &str, provider: impl PlayerStorageProvider + 'static) -> &mut Self {
        self.registered.retain(|known, _| !known.eq_ignore_ascii_case(kind));
        self.registered.insert(kind.to_owned(), Arc::new(provider));
        self
    }
}

#[async_trait]
impl PlayerStorageProvider for PlayerStorageProviders {
    async fn player_storage(
        &self,
        config: &StorageConfig,
        registry: &ComponentRegistry,
    ) -> Result<Arc<dyn PlayerStorage>, FolderError> {
        if let Some((_, provider)) = self.registered.iter().find(|(kind, _)| kind.eq_ignore_ascii_case(config.kind())) {
            return provider.player_storage(config, registry).await;
        }
        self.built_in.player_storage(config, registry).await.map_err(|error| match error {
            FolderError::UnknownStorage { kind, .. } => {
                let known = STORAGE_TYPES.into_iter().map(str::to_owned).chain(self.registered.keys().cloned());
                FolderError::UnknownStorage { kind, known: known.collect() }
            }
            other => other,
        })
    }
}
