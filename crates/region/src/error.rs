use std::io;

/// Why a region, or one chunk in it, was not read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RegionError {
    /// The bytes are not what the game writes.
    #[error("it is damaged: {0}")]
    Damaged(String),
    /// The bytes may well be sound, but are of an older or newer game, or of a mod.
    #[error("Wayhold does not know {0}")]
    Unknown(String),
    /// The game rewrote the chunk during each try to read it.
    #[error("the game keeps rewriting it")]
    Busy,
    /// The file could not be read.
    #[error(transparent)]
    Io(io::Error),
}

pub(crate) type Result<T> = std::result::Result<T, RegionError>;

pub(crate) fn damaged(problem: impl ToString) -> RegionError {
    RegionError::Damaged(problem.to_string())
}

impl From<io::Error> for RegionError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { damaged("the file ends too early") } else { Self::Io(error) }
    }
}

impl From<bson::error::Error> for RegionError {
    fn from(error: bson::error::Error) -> Self {
        damaged(error)
    }
}
