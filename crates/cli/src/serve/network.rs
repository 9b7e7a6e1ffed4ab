//! Where the server listens, and where other servers send players.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Result, anyhow};
use clap::Args;
use wayhold::Universe;
use wayhold_server::quic::protocol::DEFAULT_PORT;
use wayhold_server::quic::{Access, ListenError, ListenOptions, Listener};

use super::output::Output;
use crate::options::socket_address;

#[derive(Args)]
pub struct Network {
    /// Where game clients connect, over UDP [default: 127.0.0.1:5520, or a free port if that is taken]
    #[arg(long, value_name = "ADDR", value_parser = socket_address)]
    listen: Option<SocketAddr>,
    /// Allow an address other than loopback. ANYONE who reaches it can then play as ANY player, operators included
    #[arg(long)]
    trust_any_uuid: bool,
    /// Where other servers send players to reach this one [default: the address that it listens on]
    #[arg(long, value_name = "HOST:PORT", value_parser = host_and_port)]
    advertise: Option<(String, u16)>,
    /// The most connections at once
    #[arg(long, value_name = "N", default_value_t = ListenOptions::default().max_connections)]
    max_connections: usize,
    /// The most connections from one public address; raise it behind a proxy
    #[arg(long, value_name = "N", default_value_t = ListenOptions::default().max_connections_per_address)]
    max_connections_per_address: usize,
}

impl Network {
    pub fn bind(&self, output: Output) -> Result<Listener> {
        let mut options =
            ListenOptions::from(if self.trust_any_uuid { Access::TrustAnyUuid } else { Access::Loopback });
        options.max_connections = self.max_connections;
        options.max_connections_per_address = self.max_connections_per_address;
        let on_loopback = |port| SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        match Listener::bind(self.listen.unwrap_or(on_loopback(DEFAULT_PORT)), options.clone()) {
            Err(ListenError::Bind { source, .. }) if self.listen.is_none() && source.kind() == ErrorKind::AddrInUse => {
                let listener = Listener::bind(on_loopback(0), options)?;
                output
                    .say(format_args!("Port {DEFAULT_PORT} is taken, so this uses {}.", listener.local_addr().port()));
                Ok(listener)
            }
            Err(error @ ListenError::NotLoopback(_)) => {
                Err(anyhow!("{error}. Listen on 127.0.0.1, or add --trust-any-uuid if you trust that whole network"))
            }
            bound => Ok(bound?),
        }
    }

    pub async fn advertise(&self, universe: &Universe, bound: SocketAddr) -> Result<()> {
        if !bound.ip().is_loopback() {
            tracing::warn!("anyone who can reach {bound} can play as any player");
        }
        let reachable = from_here(bound);
        let (host, port) = self.advertise.clone().unwrap_or((reachable.ip().to_string(), reachable.port()));
        if self.advertise.is_none() && bound.ip().is_unspecified() && universe.server_name().is_some() {
            tracing::warn!("other servers will send players to {reachable}; give --advertise if they are elsewhere");
        }
        Ok(universe.advertise(&host, port).await?)
    }
}

/// The address at which this machine reaches a socket of its own.
pub fn from_here(bound: SocketAddr) -> SocketAddr {
    match bound.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, bound.port()).into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, bound.port()).into(),
        _ => bound,
    }
}

fn host_and_port(text: &str) -> Result<(String, u16), String> {
    let parts =
        text.rsplit_once(':').and_then(|(host, port)| Some((host.trim_matches(['[', ']']), port.parse().ok()?)));
    match parts {
        Some((host, port @ 1..)) if (1..=255).contains(&host.len()) => Ok((host.into(), port)),
        _ => Err(format!("write it like play.example.org:{DEFAULT_PORT}")),
    }
}
