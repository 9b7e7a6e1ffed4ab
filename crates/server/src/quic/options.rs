//! The settings of a listener.

use std::time::Duration;

use wayhold_protocol::SessionLimits;

use super::access::Access;

/// How a [`Listener`](super::Listener) treats its clients.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ListenOptions {
    /// Who may log in.
    pub access: Access,
    /// The most connections at once, logged in or not: 10,000. The folder's `MaxPlayers` is only shown to clients.
    pub max_connections: usize,
    /// The most of those from one IPv4 address or one IPv6 /64: 500. Raise it for a proxy on a public address.
    pub max_connections_per_address: usize,
    /// Whether that limit also holds for this machine and private networks, where bots and proxies run: no.
    pub limit_local_addresses: bool,
    /// What one client may send, and how long it may take.
    pub limits: SessionLimits,
    /// A client is dropped when this much is waiting for it, on top of what QUIC holds: 1 MiB.
    pub max_unsent_bytes: usize,
    /// A client is dropped when it has read nothing of what is waiting for this long: 10 seconds.
    pub max_stall: Duration,
}

impl Default for ListenOptions {
    fn default() -> Self {
        Self {
            access: Access::default(),
            max_connections: 10_000,
            max_connections_per_address: 500,
            limit_local_addresses: false,
            limits: SessionLimits::default(),
            max_unsent_bytes: 1 << 20,
            max_stall: Duration::from_secs(10),
        }
    }
}

impl From<Access> for ListenOptions {
    fn from(access: Access) -> Self {
        Self { access, ..Self::default() }
    }
}
