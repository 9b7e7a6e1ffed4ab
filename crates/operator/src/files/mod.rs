//! Players' files outside any storage: in backups, in old folders, and on their own.

mod backup;
mod lone_file;
mod paths;
mod player_file;
mod tarball;

pub use self::backup::MAX_BACKUP_BYTES;
pub(crate) use self::backup::{Backup, BackupError, worlds_in_zip};
pub(crate) use self::lone_file::LoneFile;
pub use self::paths::ending_for;
pub(crate) use self::paths::{is_archive, is_same_path, resolve_location};
pub(crate) use self::player_file::{PlayerFile, parse_file_name, player_named_by, uuid_at_start};
