//! The servers that share a storage: what they know of each other, and how one is found by name.

use serde::{Deserialize, Serialize};
use wayhold_storage::{Server, Storage, StorageError};
use wayhold_world::Name;
pub use wayhold_world::{HandOverError, NoSuchServer, StorageFailure};

const INFO_VERSION: u32 = 1;

/// What a server tells the others that share its storage.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ServerInfo {
    version: u32,
    /// The host and port at which clients reach it.
    pub address: Option<(String, u16)>,
    /// Its worlds, unless there are very many.
    pub worlds: Option<Vec<String>>,
    /// Whether it is a stock server behind a gateway. Changes to its players wait until they leave.
    pub stock: bool,
    /// Whether it is a stock server whose own player files are this very storage. Its plugin then takes a lease on each
    /// of its players, so the files of all the others are safe to change.
    pub uses_these_files: bool,
}

impl ServerInfo {
    /// What a gateway says for a stock server.
    pub fn of_stock_server(uses_these_files: bool) -> Self {
        Self { version: INFO_VERSION, stock: true, uses_these_files, ..Self::default() }
    }

    pub(crate) fn new(address: (String, u16), worlds: Option<Vec<String>>) -> Self {
        Self { version: INFO_VERSION, address: Some(address), worlds, ..Self::default() }
    }

    /// The bytes for [`Run::set_info`](wayhold_storage::Run::set_info).
    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("every key is a string")
    }

    /// Reads [`Server::info`]. What is not understood says nothing.
    pub fn decode(info: &[u8]) -> Self {
        serde_json::from_slice(info).ok().filter(|info: &Self| info.version == INFO_VERSION).unwrap_or_default()
    }
}

/// The servers that were running on a storage when it was asked.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct RunningServers(Vec<Server>);

impl RunningServers {
    /// Asks `storage`.
    pub async fn read(storage: &Storage) -> Result<Self, StorageError> {
        let mut servers = storage.servers().await?;
        servers.retain(|server| server.alive);
        // Just after a crash, a name has two runs. Storage lists the one that was heard last first.
        servers.dedup_by(|later, first| later.name == first.name);
        Ok(Self(servers))
    }

    /// Their names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|server| server.name.as_str())
    }

    /// The server with this name, in any letter case. Use its own spelling from then on.
    pub fn find(&self, name: &str) -> Result<&Server, NoSuchServer> {
        let spelling = Name::find(name, self.names());
        let found = self.0.iter().find(|server| Some(server.name.as_str()) == spelling);
        found.ok_or_else(|| NoSuchServer { name: name.to_owned(), running: self.names().map(str::to_owned).collect() })
    }

    /// Where a player on the server `from` must connect to reach `server`, if it can take them into `world`.
    pub fn address_of(&self, server: &str, world: Option<&str>, from: &str) -> Result<ServerAddress, HandOverError> {
        let server = self.find(server)?;
        if server.name == from {
            return Err(HandOverError::SameServer);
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
