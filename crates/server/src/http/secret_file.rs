//! A file that holds a token or a key, and is made at the first start.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// The file's content. A missing file is created with what `make` gives, readable by its owner alone.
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
    let folder = file.parent().unwrap_or(Path::new("."));
    if !folder.exists()
        && let Some(parent) = folder.parent()
    {
        fs::create_dir_all(folder)?;
        wayhold::storage::os::take_after(folder, &parent.metadata()?);
    }
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(content.as_bytes())?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        // If it exists by now, another server on the same folder was first.
        _ => Ok(()),
    }
}
