//! A file that holds a token or a key, and is made at the first start.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use tempfile::NamedTempFile;
use wayhold::storage::files::create_folder;
use wayhold::storage::os;

/// The file's content. A missing file is created with what `make` gives, readable by its owner alone. That is
/// the folder's owner, so that a start as root does not keep the secret from the game's user.
pub(super) fn read_or_create(file: &Path, make: impl FnOnce() -> io::Result<String>) -> io::Result<Vec<u8>> {
    match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            create(file, &make()?)?;
            fs::read(file)
        }
        other => other,
    }
}

fn create(file: &Path, content: &str) -> io::Result<()> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let model = create_folder(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    os::take_owner(draft.path(), &model);
    draft.write_all(content.as_bytes())?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        // If it exists by now, another server on the same folder was first.
        _ => Ok(()),
    }
}
