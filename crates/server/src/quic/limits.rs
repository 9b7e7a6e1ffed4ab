//! How many connections there may be: in all, and from one address.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;

use parking_lot::Mutex;

use super::ListenOptions;

/// How many clients at a time are told that there is no room. Beyond these a connection is refused without a reason,
/// which costs no handshake.
const MAX_BEING_REFUSED: usize = 64;

/// One IPv6 subscriber has at least a /64, and can use any address in it.
const IPV6_NETWORK_MASK: u128 = u128::MAX << 64;

pub(super) struct ConnectionLimits {
    options: ListenOptions,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    admitted: usize,
    by_source: HashMap<IpAddr, usize>,
    being_refused: usize,
}

/// One connection's share in [`ConnectionLimits`], which lasts until it is dropped.
pub(super) struct Permit {
    limits: Arc<ConnectionLimits>,
    kind: Kind,
}

enum Kind {
    Admitted { source: Option<IpAddr> },
    Refused { reason: String },
}

impl ConnectionLimits {
    pub fn new(options: ListenOptions) -> Arc<Self> {
        Arc::new(Self { options, counts: Mutex::default() })
    }

    /// For a client that has reached this server at `server`. `None` if there is no room even to tell it so.
    pub fn take(self: &Arc<Self>, client: IpAddr, server: Option<IpAddr>) -> Option<Permit> {
        let ListenOptions { max_connections, max_connections_per_address: per_address, .. } = self.options;
        let source = self.source(client, server);
        let mut counts = self.counts.lock();
        let reason = if counts.admitted >= max_connections {
            format!("The server is full: it takes {max_connections} connections")
        } else if source.is_some_and(|source| *counts.by_source.get(&source).unwrap_or(&0) >= per_address) {
            format!("Too many connections from one address: the limit is {per_address}")
        } else {
            counts.admitted += 1;
            if let Some(source) = source {
                *counts.by_source.entry(source).or_default() += 1;
            }
            return Some(Permit { limits: Arc::clone(self), kind: Kind::Admitted { source } });
        };
        (counts.being_refused < MAX_BEING_REFUSED).then(|| {
            counts.being_refused += 1;
            Permit { limits: Arc::clone(self), kind: Kind::Refused { reason } }
        })
    }

    /// What a client's connections are counted under, if they are.
    fn source(&self, client: IpAddr, server: Option<IpAddr>) -> Option<IpAddr> {
        let client = client.to_canonical();
        let is_this_machine = client.is_loopback() || server.is_some_and(|server| server.to_canonical() == client);
        let (is_private, source) = match client {
            IpAddr::V4(address) => (address.is_private() || address.is_link_local(), client),
            IpAddr::V6(address) => (
                address.is_unique_local() || address.is_unicast_link_local(),
                Ipv6Addr::from_bits(address.to_bits() & IPV6_NETWORK_MASK).into(),
            ),
        };
        (self.options.limit_local_addresses || !(is_this_machine || is_private)).then_some(source)
    }
}

impl Permit {
    /// Why the client cannot stay, if it was let in only to hear that.
    pub fn refusal(&self) -> Option<&str> {
        if let Kind::Refused { reason } = &self.kind { Some(reason) } else { None }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut counts = self.limits.counts.lock();
        let Kind::Admitted { source } = self.kind else { return counts.being_refused -= 1 };
        counts.admitted -= 1;
        if let Some(Entry::Occupied(mut count)) = source.map(|source| counts.by_source.entry(source)) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one_for_each_address() -> Arc<ConnectionLimits> {
        ConnectionLimits::new(ListenOptions { max_connections_per_address: 1, ..ListenOptions::default() })
    }

    fn take(limits: &Arc<ConnectionLimits>, client: &str) -> Option<Permit> {
        limits.take(client.parse().unwrap(), "203.0.113.9".parse().ok())
    }

    #[test]
    fn a_public_address_or_ipv6_network_is_limited_and_a_local_one_is_not() {
        for (first, second, is_limited) in [
            ("192.0.2.1", "192.0.2.1", true),
            ("192.0.2.1", "::ffff:192.0.2.1", true),
            ("::ffff:192.0.2.1", "::ffff:192.0.2.2", false),
            ("2001:db8::1", "2001:db8::2:2", true),
            ("2001:db8::1", "2001:db8:0:1::1", false),
            ("127.0.0.1", "127.0.0.1", false),
            ("::1", "::1", false),
            ("172.17.0.1", "172.17.0.1", false),
            ("fd00::1", "fd00::1", false),
            ("203.0.113.9", "203.0.113.9", false),
        ] {
            let limits = one_for_each_address();
            let both = [first, second].map(|client| take(&limits, client).unwrap());
            assert_eq!(
                both.each_ref().map(|permit| permit.refusal().is_some()),
                [false, is_limited],
                "{first}, {second}"
            );
        }
    }

    #[test]
    fn an_address_that_keeps_trying_shuts_nobody_else_out_and_leaves_nothing_behind() {
        let limits = one_for_each_address();
        let crowd: Vec<_> = (0..1000).filter_map(|_| take(&limits, "192.0.2.1")).collect();
        assert_eq!(crowd.len(), 1 + MAX_BEING_REFUSED);
        assert_eq!(take(&limits, "192.0.2.2").unwrap().refusal(), None);
        drop(crowd);
        let counts = limits.counts.lock();
        assert_eq!((counts.admitted, counts.by_source.len(), counts.being_refused), (0, 0, 0));
    }
}
