//! Where a running server's permissions come from.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::RwLock;
use uuid::Uuid;

use super::file::with_operator;
use super::{PERMISSIONS_FILE, Permissions};
use crate::bson_util::LockedFile;
use crate::folder::{FileError, LiveFile, ServerFolder, read_newest_settings};

pub(in crate::commands) enum PermissionsSource {
    File {
        /// Nobody reads during a write, which on some file systems has a moment with no file.
        file: Arc<RwLock<LiveFile<Permissions>>>,
        /// What the log was last told, so that players' commands cannot flood it.
        problem: Mutex<Option<String>>,
    },
    Given(Mutex<Permissions>),
}

impl PermissionsSource {
    pub fn new(given: Option<Permissions>, folder: Option<&ServerFolder>) -> Result<Self, FileError> {
        let (None, Some(folder)) = (&given, folder) else { return Ok(Self::Given(given.unwrap_or_default().into())) };
        let file = LiveFile::new(folder.root().join(PERMISSIONS_FILE), read_newest_settings);
        file.get().map(|_| Self::File { file: Arc::new(file.into()), problem: Mutex::default() })
    }

    /// While the file cannot be read, everything is denied.
    pub async fn get(&self) -> Permissions {
        match self {
            Self::Given(permissions) => permissions.lock().clone(),
            Self::File { file, problem } => {
                let read = file.read().await.get();
                let now = read.as_ref().err().map(FileError::to_string);
                let before = std::mem::replace(&mut *problem.lock(), now.clone());
                if let Some(error) = now.filter(|now| before.as_ref() != Some(now)) {
                    tracing::error!("no player has any permission until this is mended: {error}");
                }
                read.unwrap_or_else(|_| Permissions::default().grant_default("-*"))
            }
        }
    }

    /// Puts a player into the operators' group, or takes them out.
    pub async fn set_operator(&self, player: Uuid, is_operator: bool) -> Result<(), FileError> {
        let file = match self {
            Self::File { file, .. } => file.clone().write_owned().await,
            Self::Given(permissions) => {
                permissions.lock().set_operator(player, is_operator);
                return Ok(());
            }
        };
        crate::blocking(move || {
            let locked = LockedFile::lock(file.path())?;
            let changed = with_operator(read_newest_settings(file.path())?, player, is_operator);
            file.forget();
            locked.write(&changed.map_err(FileError::invalid(file.path()))?)
        })
        .await
    }
}
