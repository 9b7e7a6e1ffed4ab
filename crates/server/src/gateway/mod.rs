//! Serves a storage to stock Hytale servers, whose plugin speaks HTTP.
//!
//! Each stock server is a [`Run`](wayhold::storage::Run) whose heartbeat the plugin sends. All that matters is in the
//! storage or in the plugin's requests, so a gateway can be killed and started again without dropping a player.
//!
//! The plugin knows no rule. It sends saves and reports, and performs the actions that the gateway has for it.
//!
//! ```
//! use wayhold_operator::{OpenMode, Operator};
//! use wayhold_server::gateway::{self, Gateway};
//! use wayhold_server::http::{Audience, HttpServer, Tokens};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = wayhold_testbed::sample::server(1);
//! let options = gateway::storage_options(gateway::DEFAULT_LEASE);
//! let gateway = Gateway::new(Operator::open_with(folder.path(), None, OpenMode::Write, options).await?);
//! let server = HttpServer::new(Tokens::random()).mount(Audience::Plugins, gateway.routes());
//! let http = server.listen("127.0.0.1:0".parse().ok()).await?;
//!
//! gateway.stop().await;
//! http.stop().await;
//! # Ok(()) }
//! ```

mod commands;
mod edits;
mod link;
mod live_view;
mod offline;
mod own_components;
mod own_files;
mod places;
mod plugin;
mod receipt;
mod reports;
mod routes;
mod servers;
mod teleports;
mod terrain;
mod visit;
mod visits;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use wayhold::Storage;
use wayhold::storage::{Options, RunId, Upkeep};
use wayhold_operator::Operator;

pub use self::commands::{AdminCommand, AdminCommands, AdminRequest};
use self::servers::StockServer;

/// The version of the requests in [`Gateway::routes`]. A plugin that speaks another is turned away.
pub const PROTOCOL: u32 = 1;

/// Long enough to restart a gateway under its players, and short enough to wait for after a server has crashed.
pub const DEFAULT_LEASE: Duration = Duration::from_secs(20);

/// A login must be able to wait out a dead server's lease, and the game gives it a minute.
pub const MAX_LEASE: Duration = Duration::from_secs(45);

/// How many stock servers one gateway serves at once. One more is refused.
pub const MAX_SERVERS: usize = 1_000;

/// How many players one stock server can have at once. One more login is refused.
pub const MAX_PLAYERS_PER_SERVER: usize = 10_000;

/// How to open a gateway's storage, so that each stock server keeps its players for `lease` after its last heartbeat.
pub fn storage_options(lease: Duration) -> Options {
    Options { lease, join_wait: lease + Duration::from_secs(5), ..Options::default() }
}

/// The stock servers that this process has heard from, and their sessions. Clones are the same gateway.
#[derive(Clone)]
pub struct Gateway(Arc<Shared>);

struct Shared {
    operator: Operator,
    serves_one_server: bool,
    /// Set once the shared warps that named no server have been given to one.
    warps_claimed: OnceCell<()>,
    admin_commands: OnceLock<Arc<dyn AdminCommands>>,
    servers: Mutex<HashMap<RunId, Arc<StockServer>>>,
    stopped: CancellationToken,
    _upkeep: Upkeep,
}

impl Gateway {
    /// A gateway to the operator's storage, for servers that share their players.
    ///
    /// Call [`stop`](Self::stop) before the runtime ends, or the players are released while they play.
    pub fn new(operator: Operator) -> Self {
        Self::start(operator, false)
    }

    /// As [`new`](Self::new), for a single server. Its players' places are not tied to its name.
    pub fn for_one_server(operator: Operator) -> Self {
        Self::start(operator, true)
    }

    fn start(operator: Operator, serves_one_server: bool) -> Self {
        let stopped = CancellationToken::new();
        let gateway = Self(Arc::new(Shared {
            _upkeep: operator.storage().start_upkeep(),
            operator,
            serves_one_server,
            warps_claimed: OnceCell::new(),
            admin_commands: OnceLock::new(),
            servers: Mutex::default(),
            stopped,
        }));
        tokio::spawn(gateway.0.stopped.clone().run_until_cancelled_owned(gateway.clone().forget_silent_servers()));
        gateway
    }

    /// Offers these commands below `/wayhold`. Call it once, before any server connects.
    #[must_use]
    pub fn with_admin_commands(self, commands: impl AdminCommands) -> Self {
        _ = self.0.admin_commands.set(Arc::new(commands));
        self
    }

    /// Finishes the saves under way and takes no more. Every player stays with their server, for the next gateway.
    pub async fn stop(&self) {
        self.0.stopped.cancel();
        let servers = std::mem::take(&mut *self.0.servers.lock());
        futures_util::future::join_all(servers.values().map(|server| server.suspend())).await;
    }

    /// Ends the run of every server that this process has heard from, so that their players need not wait for a lease.
    ///
    /// Only for when those servers are known to be gone: one that still runs would lose its players.
    pub async fn release_everybody(&self) {
        let servers: Vec<_> = self.0.servers.lock().values().cloned().collect();
        for server in servers {
            self.end(&server).await;
        }
    }

    fn storage(&self) -> &Storage {
        self.0.operator.storage()
    }
}
