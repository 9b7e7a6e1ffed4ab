//! What a path that an operator gave stands for.

use std::path::Path;

use wayhold::folder::ServerFolder;
use wayhold_storage::Location;

use crate::error::Result;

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

pub(crate) fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}
