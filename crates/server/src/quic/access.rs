//! Who may log in.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use uuid::Uuid;
use wayhold_protocol::Hello;

/// Decides whether a client is who it says that it is.
#[async_trait]
pub trait Authenticator: Send + Sync + 'static {
    /// Called before anything is read from storage. An error is the reason that the client is shown.
    ///
    /// It is cancelled if the login runs out of time.
    async fn authenticate(&self, attempt: &Attempt) -> Result<(), String>;
}

/// A client that wants to log in.
#[derive(Debug)]
#[non_exhaustive]
pub struct Attempt {
    /// What it claims, with its identity token if it has one.
    pub hello: Hello,
    /// Where it connected from. It has shown that it receives packets there.
    pub address: SocketAddr,
    /// Its TLS certificate, in DER. It has shown that it holds the key, so a token can be tied to this.
    pub certificate: Vec<u8>,
}

/// Who may log in. The protocol's own login believes any UUID.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum Access {
    /// Any program on this machine, as any player. The address must be a loopback one.
    #[default]
    Loopback,
    /// Those whom the authenticator accepts, on any address.
    Authenticated(Arc<dyn Authenticator>),
    /// Anyone who can reach the address, as any player, with that player's items and permissions.
    TrustAnyUuid,
}

impl Access {
    /// Only those whom `authenticator` accepts.
    pub fn authenticated(authenticator: impl Authenticator) -> Self {
        Self::Authenticated(Arc::new(authenticator))
    }

    pub(super) fn authenticator(&self) -> Option<&dyn Authenticator> {
        if let Self::Authenticated(authenticator) = self { Some(&**authenticator) } else { None }
    }
}

impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Loopback => "Loopback",
            Self::Authenticated(_) => "Authenticated",
            Self::TrustAnyUuid => "TrustAnyUuid",
        })
    }
}

/// Where each player plays from, and on how many connections. As in the game, a second login replaces the first only
/// if it comes from the same machine.
#[derive(Default)]
pub(super) struct Origins(Mutex<HashMap<Uuid, (IpAddr, usize)>>);

/// One connection's share in [`Origins`].
pub(super) struct Origin<'a>(&'a Origins, Uuid);

impl Origins {
    /// `None` if the player is playing from another machine.
    pub fn claim(&self, player: Uuid, address: IpAddr) -> Option<Origin<'_>> {
        let address = address.to_canonical();
        let machine = if address.is_loopback() { Ipv4Addr::LOCALHOST.into() } else { address };
        let mut origins = self.0.lock();
        let (present, connections) = origins.entry(player).or_insert((machine, 0));
        (*present == machine).then(|| {
            *connections += 1;
            Origin(self, player)
        })
    }
}

impl Drop for Origin<'_> {
    fn drop(&mut self) {
        if let Entry::Occupied(mut entry) = self.0.0.lock().entry(self.1) {
            entry.get_mut().1 -= 1;
            if entry.get().1 == 0 {
                entry.remove();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_player_can_come_from_another_machine_only_after_leaving() {
        let origins = Origins::default();
        let claim = |address: &str| origins.claim(Uuid::nil(), address.parse().unwrap());
        let first = claim("127.0.0.1");
        let second = claim("::1");
        assert!(first.is_some() && second.is_some());
        drop(first);
        assert!(claim("192.0.2.1").is_none());
        drop(second);
        assert!(claim("192.0.2.1").is_some());
        assert!(origins.0.lock().is_empty());
    }
}
