//! Files outside any storage: backups, old folders, a player's file on its own, and single entries of zips.

mod backup;
mod lone_file;
mod paths;
mod player_file;
mod tarball;
mod zip_index;

pub use self::backup::MAX_BACKUP_BYTES;
pub(crate) use self::backup::{Backup, BackupError, Rank, player_entry};
pub(crate) use self::lone_file::LoneFile;
pub use self::paths::ending_for;
pub(crate) use self::paths::{is_archive, is_same_path, resolve_location};
pub(crate) use self::player_file::{PlayerFile, parse_file_name, player_named_by, uuid_at_start};
pub(crate) use self::zip_index::{Zip, ZipEntry, read_at_most};
