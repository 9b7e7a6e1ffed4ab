//! What a client brings to a login.

use std::fmt;

use uuid::Uuid;

use crate::Dialect;
use crate::packets::HostAddress;

/// What a client says about itself when it logs in. Nothing here is proven.
#[derive(Clone, PartialEq)]
pub struct Hello {
    /// The build that it speaks.
    pub dialect: Dialect,
    /// The player's identity.
    pub uuid: Uuid,
    /// The player's name: 1 to 16 printable ASCII characters.
    pub name: String,
    /// A proof of identity, for servers that ask for one.
    pub identity_token: Option<String>,
    /// What a referral told the client to bring.
    pub referral_data: Option<Vec<u8>>,
    /// The server that referred it.
    pub referral_source: Option<HostAddress>,
}

impl Hello {
    /// A plain login, with no token and no referral.
    pub fn new(dialect: Dialect, uuid: Uuid, name: impl Into<String>) -> Self {
        Self { dialect, uuid, name: name.into(), identity_token: None, referral_data: None, referral_source: None }
    }
}

/// Leaves out the token and the referral data, which are secrets.
impl fmt::Debug for Hello {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { dialect, uuid, name, .. } = self;
        f.debug_struct("Hello")
            .field("dialect", dialect)
            .field("uuid", uuid)
            .field("name", name)
            .finish_non_exhaustive()
    }
}

/// A server's request that the client go to another one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Referral {
    /// Where to.
    pub to: HostAddress,
    /// What to bring, as [`Hello::referral_data`].
    pub data: Option<Vec<u8>>,
}
