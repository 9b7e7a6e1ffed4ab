//! The servers that share a storage: what they know of each other, and how one is found by name.

mod drains;
mod info;
mod items;

use wayhold_storage::{Server, Storage, StorageError};
use wayhold_world::Name;
pub use wayhold_world::{HandOverError, NoSuchServer, StorageFailure};

pub use self::drains::{Drains, drained_notice, refuse_if_drained};
pub use self::info::ServerInfo;
#[doc(hidden)]
pub use self::items::{ListedItem, publish_items, published_items};

/// The name under which a server that was given none holds its leases.
#[doc(hidden)]
pub const UNNAMED_SERVER: &str = "main";

/// The servers that were running on a storage when it was asked.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct RunningServers {
    servers: Vec<Server>,
    drains: Drains,
}

impl RunningServers {
    /// Asks `storage`.
    pub async fn read(storage: &Storage) -> Result<Self, StorageError> {
        let mut servers = storage.servers().await?;
        servers.retain(|server| server.alive);
        // Just after a crash, a name has two runs. Storage lists the one that was heard last first.
        servers.dedup_by(|later, first| later.name == first.name);
        Ok(Self { servers, drains: Drains::read(storage).await? })
    }

    /// Each of them, by name.
    pub fn iter(&self) -> impl Iterator<Item = &Server> {
        self.servers.iter()
    }

    /// Whether an operator keeps newcomers out of it.
    pub fn is_drained(&self, server: &Server) -> bool {
        self.drains.contains(server.run)
    }

    /// Their names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|server| server.name.as_str())
    }

    /// The server with this name, in any letter case. Use its own spelling from then on.
    pub fn find(&self, name: &str) -> Result<&Server, NoSuchServer> {
        let spelling = Name::find(name, self.names());
        let found = self.iter().find(|server| Some(server.name.as_str()) == spelling);
        found.ok_or_else(|| NoSuchServer { name: name.to_owned(), running: self.names().map(str::to_owned).collect() })
    }

    /// Where a player on the server `from` must connect to reach `server`, if it can take them into `world`.
    pub fn address_of(&self, server: &str, world: Option<&str>, from: &str) -> Result<ServerAddress, HandOverError> {
        let server = self.find(server)?;
        if server.name == from {
            return Err(HandOverError::SameServer);
        }
        if self.is_drained(server) {
            return Err(HandOverError::Drained);
        }
        let info = ServerInfo::decode(&server.info);
        if let (Some(wanted), Some(worlds)) = (world, &info.worlds)
            && !worlds.iter().any(|world| Name::same(world, wanted))
        {
            return Err(HandOverError::WorldNotFound(wanted.to_owned()));
        }
        let (host, port) = info.address.ok_or(HandOverError::NoAddress)?;
        Ok(ServerAddress { name: server.name.clone(), host, port })
    }
}

/// The spelling under which a server of this name is running, if one is. A new server must not take that name in any
/// letter case. As with [`Storage::is_running`], the answer can take a third of a lease.
#[doc(hidden)]
pub async fn name_in_use(storage: &Storage, name: &str) -> Result<Option<String>, StorageError> {
    for spelling in RunningServers::read(storage).await?.names() {
        if Name::same(spelling, name) && storage.is_running(spelling).await? {
            return Ok(Some(spelling.to_owned()));
        }
    }
    Ok(None)
}

/// A server, and where clients reach it.
#[doc(hidden)]
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ServerAddress {
    /// Its name, as it spells it.
    pub name: String,
    /// A host name or an IP address.
    pub host: String,
    /// Its UDP port.
    pub port: u16,
}
