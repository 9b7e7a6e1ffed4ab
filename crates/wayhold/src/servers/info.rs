//! What a server tells the others about itself.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A field that is added needs no new version: readers pass over those they do not know, and default those they miss.
const INFO_VERSION: u32 = 1;

/// Every heartbeat carries the list of worlds. Past this many, senders leave it to the target to know its own.
const MAX_LISTED_WORLDS: usize = 100;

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
    /// The world for its players who have no other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_world: Option<String>,
    /// Whether it is a stock server behind a gateway.
    pub stock: bool,
    /// Whether it is a stock server whose own player files are this very storage. Its plugin then takes a lease on each
    /// of its players, so the files of all the others are safe to change.
    pub uses_these_files: bool,
    /// The game's version, on a stock server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
    /// What the plugin can do on that build.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub abilities: Vec<String>,
    /// What it has turned off there, each with the reason.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub abilities_off: BTreeMap<String, String>,
}

impl ServerInfo {
    /// What a gateway says for a stock server.
    pub fn of_stock_server(uses_these_files: bool) -> Self {
        Self { version: INFO_VERSION, stock: true, uses_these_files, ..Self::default() }
    }

    pub(crate) fn new() -> Self {
        Self { version: INFO_VERSION, ..Self::default() }
    }

    /// Says where clients reach it. Without an address, nobody is sent there.
    #[must_use]
    pub fn with_address(self, address: impl Into<Option<(String, u16)>>) -> Self {
        Self { address: address.into(), ..self }
    }

    /// Says which worlds it has. More than 100 are not listed.
    #[must_use]
    pub fn with_worlds(self, default_world: &str, worlds: Vec<String>) -> Self {
        let worlds = if worlds.len() <= MAX_LISTED_WORLDS { Some(worlds) } else { None };
        Self { worlds, default_world: Some(default_world.to_owned()), ..self }
    }

    /// The bytes for [`Run::set_info`](wayhold_storage::Run::set_info).
    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("every key is a string")
    }

    /// Reads [`Server::info`](wayhold_storage::Server::info). What is not understood says nothing.
    pub fn decode(info: &[u8]) -> Self {
        serde_json::from_slice(info).ok().filter(|info: &Self| info.version == INFO_VERSION).unwrap_or_default()
    }
}
