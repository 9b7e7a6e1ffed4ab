//! The socket on which players arrive.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use quinn::Endpoint;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;
use wayhold::Universe;

use super::access::{Access, Origins};
use super::limits::ConnectionLimits;
use super::shared::{Shared, Stop};
use super::{ListenOptions, connection, transport};

/// How long the closes get to go out at shutdown, after the goodbyes.
const CLOSING_TIME: Duration = Duration::from_millis(500);

/// Why players cannot be served. Nobody has been let in.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ListenError {
    /// Other machines could reach the address, and nothing says who may log in.
    #[error("not listening on {0}: this login believes any UUID, so anyone who reaches it could play as any player")]
    NotLoopback(SocketAddr),
    /// The folder asks for a password, and there is no authenticator to take its place.
    #[error(
        "not serving: config.json has a Password, which this login cannot ask for, so anyone could join without it"
    )]
    PasswordNotChecked,
    /// The socket cannot be opened.
    #[error("cannot listen on {address}: {source}")]
    Bind {
        /// The address that was asked for.
        address: SocketAddr,
        /// What the system said.
        source: io::Error,
    },
}

/// Accepts the game's protocol over QUIC, in every dialect, and joins the players to a [`Universe`].
///
/// Binding and serving are two steps, so that a bad address is found before any storage is opened. Dropping the
/// listener disconnects its players; [`shutdown`](Self::shutdown) also waits until they have been told why.
#[derive(Debug)]
pub struct Listener {
    endpoint: Endpoint,
    address: SocketAddr,
    options: ListenOptions,
    stop: Arc<Stop>,
    tasks: TaskTracker,
}

impl Listener {
    /// Opens the socket. Clients wait until [`serve`](Self::serve). It must be called on a Tokio runtime.
    pub fn bind(address: SocketAddr, options: impl Into<ListenOptions>) -> Result<Self, ListenError> {
        let options = options.into();
        if matches!(options.access, Access::Loopback) && !address.ip().to_canonical().is_loopback() {
            return Err(ListenError::NotLoopback(address));
        }
        let failed = |source| ListenError::Bind { address, source };
        let config = transport::server_config(options.access.authenticator().is_some()).map_err(failed)?;
        let endpoint = transport::bind(address, Some(config)).map_err(failed)?;
        let address = endpoint.local_addr().map_err(failed)?;
        Ok(Self { endpoint, address, options, stop: Arc::default(), tasks: TaskTracker::new() })
    }

    /// Starts to let players into `universe`, in the background.
    pub fn serve(self, universe: &Universe) -> Result<Self, ListenError> {
        if universe.settings().has_password && self.options.access.authenticator().is_none() {
            return Err(ListenError::PasswordNotChecked);
        }
        let universe = universe.clone();
        let options = self.options.clone();
        let stop = Arc::clone(&self.stop);
        let shared = Arc::new(Shared { universe, options, origins: Origins::default(), stop });
        self.tasks.spawn(accept(self.endpoint.clone(), shared, self.tasks.clone()));
        Ok(self)
    }

    /// The address that it is bound to, with the real port if 0 was asked for.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// Disconnects everyone with this reason, and waits a few seconds at most for it to reach them.
    ///
    /// Their last saves are the universe's business: [shut it down](Universe::shutdown) too, at the same time or after.
    pub async fn shutdown(self, reason: &str) {
        self.stop.announce(reason);
        self.tasks.close();
        self.tasks.wait().await;
        self.endpoint.close(0_u8.into(), reason.as_bytes());
        _ = timeout(CLOSING_TIME, self.endpoint.wait_idle()).await;
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stop.announce("The server has stopped.");
    }
}

async fn accept(endpoint: Endpoint, shared: Arc<Shared>, tasks: TaskTracker) {
    let limits = ConnectionLimits::new(shared.options.clone());
    while let Some(Some(incoming)) = shared.stop.signal.run_until_cancelled(endpoint.accept()).await {
        if !incoming.remote_address_validated() {
            // So a forged sender's address takes no permit. It cannot fail for an address that is not validated.
            _ = incoming.retry();
            continue;
        }
        // Dropping it refuses it.
        let Some(permit) = limits.take(incoming.remote_address().ip(), incoming.local_ip()) else { continue };
        let shared = Arc::clone(&shared);
        tasks.spawn(async move { connection::run(incoming, &shared, permit.refusal()).await });
    }
}
