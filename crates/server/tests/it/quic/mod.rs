//! Real QUIC clients against a real listener and universe.

mod access;
mod bad_input;
mod bots;
mod playing;
mod raw;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;
use wayhold::{PlayerRef, Universe, Vector3d};
use wayhold_server::quic::protocol::packets::Position;
use wayhold_server::quic::{Client, Dialect, Hello, ListenOptions, Listener};
use wayhold_testbed::sample;

const ANY_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// Far longer than anything takes, so that a test fails instead of hanging.
async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), future).await.expect("it never happened")
}

async fn until(mut condition: impl AsyncFnMut() -> bool) {
    soon(async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}

struct Server {
    universe: Universe,
    listener: Listener,
    folder: TempDir,
}

impl Server {
    /// With a sample player for each dialect, and every permission for everyone.
    async fn start() -> Self {
        Self::with(ListenOptions::default()).await
    }

    async fn with(options: impl Into<ListenOptions>) -> Self {
        Self::on(sample::server(Dialect::ALL.len() as u64), options).await
    }

    async fn on(folder: TempDir, options: impl Into<ListenOptions>) -> Self {
        allow_everything(folder.path());
        let universe = Universe::builder().folder(folder.path()).open().await.unwrap();
        let listener = Listener::bind(ANY_PORT, options).unwrap().serve(&universe).unwrap();
        Self { universe, listener, folder }
    }

    fn address(&self) -> SocketAddr {
        self.listener.local_addr()
    }

    async fn join(&self, index: u64, dialect: Dialect) -> Client {
        soon(Client::connect(self.address(), hello(index, dialect))).await.unwrap()
    }

    fn player(&self, index: u64) -> PlayerRef {
        self.universe.player(sample::uuid(index)).expect("the player is online")
    }

    async fn until_at(&self, index: u64, position: impl Into<Vector3d>) {
        let (player, position) = (self.player(index), Some(position.into()));
        until(async || player.holder().await.unwrap().position() == position).await;
    }

    async fn until_stored_at(&self, index: u64, position: impl Into<Vector3d>) {
        let (storage, position) = (self.universe.player_storage(), Some(position.into()));
        until(async || storage.load(sample::uuid(index)).await.unwrap().position() == position).await;
    }

    async fn stop(self) -> TempDir {
        self.listener.shutdown("Back soon").await;
        self.universe.shutdown().await.unwrap();
        self.folder
    }
}

fn allow_everything(folder: &Path) {
    std::fs::write(folder.join("permissions.json"), r#"{"groups": {"Default": ["*"]}}"#).unwrap();
}

fn hello(index: u64, dialect: Dialect) -> Hello {
    Hello::new(dialect, sample::uuid(index), sample::name(index))
}

/// Runs a command that teleports within the world, and gives the destination.
async fn teleport(client: &Client, command: &str) -> Position {
    client.chat(command).unwrap();
    soon(client.teleported()).await.unwrap().model_transform.unwrap().position.unwrap()
}
