//! How a command fails.

use std::fmt::Display;

use wayhold_world::Message;

use super::texts::{self, Text};

/// The reply of a command that failed. `?` makes one of any error.
#[derive(Debug, Clone, PartialEq)]
pub struct CommandError(pub Message);

impl CommandError {
    /// Replies with this text.
    pub fn new(text: impl Display) -> Self {
        Self(Message::raw(text))
    }
}

impl<E: std::error::Error> From<E> for CommandError {
    fn from(error: E) -> Self {
        Self(texts::FAILED.param("cause", error.to_string()))
    }
}

impl From<Text> for CommandError {
    fn from(text: Text) -> Self {
        Self(text.into())
    }
}

/// How a command ends.
pub type CommandResult<T = ()> = Result<T, CommandError>;
