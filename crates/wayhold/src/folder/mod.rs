//! A Hytale server's folder: where things are in it, and what its settings files say.

mod error;
pub(crate) mod keys;
mod layout;
mod server_folder;
mod settings;
mod settings_file;
mod storage_config;
mod worlds;

pub use self::error::FolderError;
pub use self::server_folder::ServerFolder;
pub use self::settings::Settings;
pub(crate) use self::settings_file::{
    LiveFile, parse_settings, read_newest_settings, read_settings, read_settings_value,
};
pub use self::storage_config::{STORAGE_TYPES, StorageConfig};
pub use crate::bson_util::FileError;
