//! The secrets that open the API, and what each one allows.

use std::path::Path;
use std::str::FromStr;
use std::{fmt, io};

use serde::Serialize;
use subtle::ConstantTimeEq;
use utoipa::ToSchema;
use uuid::Uuid;

use super::secret_file;

/// Nothing limits guessing, so a token has to be too long to guess.
const MIN_TOKEN_LENGTH: usize = 16;

/// What a caller may do. The handlers of mounted routes find it among the request's extensions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Everything.
    Operator,
    /// `GET` on the operators' routes.
    ReadOnly,
    /// The routes for the Java plugin, and nothing else.
    Plugin,
}

/// A secret. `Debug` does not show it.
#[derive(Clone)]
pub struct Token(String);

/// The text is too short for a token, or would need escaping in a link or a header.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("a token is at least {MIN_TOKEN_LENGTH} letters, digits, dots, dashes or underscores")]
pub struct InvalidToken;

impl Token {
    /// A new one, from the operating system's random numbers.
    pub fn random() -> Self {
        Self(Uuid::new_v4().simple().to_string())
    }

    /// The one in this file, so that it outlasts a restart. A missing file is created, readable by its owner alone.
    pub fn kept_in(file: &Path) -> io::Result<Self> {
        let bytes = secret_file::read_or_create(file, || Ok(format!("{}\n", Self::random().expose())));
        let parse = |bytes: Vec<u8>| {
            // A token is ASCII, so this reads UTF-16 and drops any byte order mark.
            let text = bytes.into_iter().skip_while(|byte| !byte.is_ascii()).filter(|byte| *byte != 0);
            text.map(char::from).collect::<String>().parse().map_err(io::Error::other)
        };
        bytes.and_then(parse).map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", file.display())))
    }

    /// The secret itself.
    pub fn expose(&self) -> &str {
        &self.0
    }

    pub(super) fn is(&self, offered: &str) -> bool {
        self.0.as_bytes().ct_eq(offered.as_bytes()).into()
    }
}

impl FromStr for Token {
    type Err = InvalidToken;

    fn from_str(text: &str) -> Result<Self, InvalidToken> {
        let text = text.trim();
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
        if is_plain && text.len() >= MIN_TOKEN_LENGTH { Ok(Self(text.to_owned())) } else { Err(InvalidToken) }
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

/// A token for each [`Role`].
#[derive(Debug, Clone)]
pub struct Tokens {
    /// The login link carries it.
    pub operator: Token,
    /// For dashboards.
    pub read_only: Token,
    /// For stock servers that use a gateway.
    pub plugin: Token,
}

impl Tokens {
    /// New ones. A role stays closed for as long as nobody is told its token.
    pub fn random() -> Self {
        Self { operator: Token::random(), read_only: Token::random(), plugin: Token::random() }
    }

    /// The token for `role`.
    pub fn of(&self, role: Role) -> &Token {
        match role {
            Role::Operator => &self.operator,
            Role::ReadOnly => &self.read_only,
            Role::Plugin => &self.plugin,
        }
    }

    /// Where two roles were given the same token, it counts as the lesser.
    pub(super) fn role_of(&self, offered: &str) -> Option<Role> {
        [Role::Plugin, Role::ReadOnly, Role::Operator].into_iter().find(|role| self.of(*role).is(offered))
    }
}
