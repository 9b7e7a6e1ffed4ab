//! What a path that an operator gave stands for.

use std::path::Path;

use wayhold::folder::ServerFolder;
use wayhold_storage::Location;

use crate::error::Result;

pub(super) const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// Where `location` names a server's folder, that server's storage. Any other location is taken as it is.
pub(crate) fn resolve_location(location: Location) -> Result<Location> {
    let Location::Disk(path) = &location else { return Ok(location) };
    let folder = ServerFolder::open(path)?;
    // `players/` means its files, even where the server has since been configured for a database.
    let is_players_folder = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("players"));
    if folder.is_new() || is_players_folder { Ok(location) } else { Ok(folder.storage_location()?) }
}

pub(crate) fn is_same_path(first: &Path, second: &Path) -> bool {
    match (first.canonicalize(), second.canonicalize()) {
        (Ok(first), Ok(second)) => first == second,
        _ => false,
    }
}

pub(crate) fn is_archive(path: &Path) -> bool {
    is_zip(path) || is_tarball(path)
}

pub(super) fn is_zip(path: &Path) -> bool {
    has_ending(path, &[".zip"])
}

pub(super) fn is_tarball(path: &Path) -> bool {
    has_ending(path, &[".tar.gz", ".tgz", ".tar"])
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

/// The ending under which an import reads a file that starts with these bytes. 512 are enough.
pub fn ending_for(start: &[u8]) -> &'static str {
    const TAR_MAGIC_AT: usize = 257;
    if start.starts_with(b"PK") {
        "zip"
    } else if start.starts_with(GZIP_MAGIC) || start.get(TAR_MAGIC_AT..).is_some_and(|it| it.starts_with(b"ustar")) {
        "tar.gz"
    } else {
        "json"
    }
}
