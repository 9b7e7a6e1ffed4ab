//! How a connection ends.

use crate::Error;

/// The application code with which a QUIC connection is closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum CloseCode {
    /// Anything that has no code of its own.
    Normal = 0,
    /// The client sent too many packets.
    RateLimited = 1,
    /// The client could not prove who it is.
    AuthFailed = 2,
    /// The client took too long, after launch.
    Timeout = 4,
    /// The client's build is unknown, and older than the newest known.
    ClientTooOld = 5,
    /// The client's build is unknown, and not older than the newest known.
    ServerTooOld = 6,
}

/// Why a connection ends.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Goodbye {
    /// For the player to read.
    pub reason: String,
    /// For the transport's close.
    pub code: CloseCode,
    /// Whether the goodbye packet calls it a crash.
    pub crash: bool,
}

impl Goodbye {
    /// An orderly end.
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), code: CloseCode::Normal, crash: false }
    }

    /// The same with another close code.
    pub fn with_code(self, code: CloseCode) -> Self {
        Self { code, ..self }
    }
}

impl From<Error> for Goodbye {
    fn from(error: Error) -> Self {
        Self::new(format!("Bad packet: {error}"))
    }
}
