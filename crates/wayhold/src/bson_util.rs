//! The game's `BsonUtil`: documents to and from JSON files and BSON bytes.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use wayhold_document::{Document, DocumentError};
use wayhold_storage::files::{WriteLock, read_bounded, write_whole};

/// Why a file could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The system refused. A file that was being replaced is as it was.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file was left untouched.
    #[error("{}: {cause}", path.display())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// What is wrong with it, and where.
        cause: DocumentError,
    },
}

impl FileError {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn invalid(path: &Path) -> impl FnOnce(DocumentError) -> Self {
        move |cause| Self::Invalid { path: path.to_owned(), cause }
    }
}

/// Reads a JSON file. `None` means that there is no such file, and nothing else does.
#[doc(alias = "readDocument")]
pub fn read_document(path: impl AsRef<Path>) -> Result<Option<Document>, FileError> {
    let path = path.as_ref();
    read_file(path)?.map(Document::parse).transpose().map_err(FileError::invalid(path))
}

/// A file's bytes, up to one more than a document can have. `None` if there is no such file.
pub(crate) fn read_file(path: &Path) -> Result<Option<Vec<u8>>, FileError> {
    if_present(path, File::open(path).and_then(|file| read_bounded(file, 0)))
}

/// What the system said about `path`, or `None` if nothing is there. A link to a disk that is not mounted is an error.
pub(crate) fn if_present<T>(path: &Path, answer: io::Result<T>) -> Result<Option<T>, FileError> {
    match answer {
        Err(error) if error.kind() == io::ErrorKind::NotFound => match path.read_link() {
            Ok(target) => {
                let cause = format!("it is a link to {}, which is not there", target.display());
                Err(FileError::io(path)(io::Error::other(cause)))
            }
            Err(_) => Ok(None),
        },
        answer => answer.map(Some).map_err(FileError::io(path)),
    }
}

/// Writes a JSON file whole and synced, with its folders. The file that was there becomes the `.bak`.
///
/// Writers of one file take turns, in whichever thread or process.
#[doc(alias = "writeDocument")]
pub fn write_document(path: impl AsRef<Path>, document: &Document) -> Result<(), FileError> {
    LockedFile::lock(path.as_ref())?.write(document)
}

/// A file that no other Wayhold can write meanwhile. To change a file, lock it first and then read it.
pub(crate) struct LockedFile<'a> {
    path: &'a Path,
    _lock: WriteLock,
}

impl<'a> LockedFile<'a> {
    /// Blocks until it is this caller's turn.
    pub fn lock(path: &'a Path) -> Result<Self, FileError> {
        Ok(Self { path, _lock: WriteLock::take(path).map_err(FileError::io(path))? })
    }

    /// As [`write_document`]. It ends the turn.
    pub fn write(self, document: &Document) -> Result<(), FileError> {
        let text = document.to_json_checked().map_err(FileError::invalid(self.path))?;
        write_whole(self.path, &text).map_err(FileError::io(self.path))
    }
}

/// Reads BSON. No bytes are no document.
#[doc(alias = "readFromBytes")]
pub fn read_from_bytes(bytes: &[u8]) -> Result<Option<Document>, DocumentError> {
    if bytes.is_empty() {
        return Ok(None);
    }
    Document::from_bson(bytes).map(Some)
}

/// Writes BSON. No document is no bytes.
#[doc(alias = "writeToBytes")]
pub fn write_to_bytes<'a>(document: impl Into<Option<&'a Document>>) -> Result<Vec<u8>, DocumentError> {
    document.into().map_or(Ok(Vec::new()), Document::to_bson)
}
