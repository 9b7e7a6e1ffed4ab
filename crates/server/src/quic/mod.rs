//! The game's protocol over QUIC: a [`Listener`] that joins players to a universe, and a headless [`Client`].
//!
//! The retail game cannot play here: it needs terrain, assets and the publisher's authentication.
//!
//! ```
//! use wayhold::Universe;
//! use wayhold_server::quic::{Access, Client, Dialect, Hello, Listener};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let universe = Universe::builder().open().await?;
//! let listener = Listener::bind("127.0.0.1:0".parse()?, Access::Loopback)?.serve(&universe)?;
//!
//! let uuid = uuid::Uuid::new_v4();
//! let client = Client::connect(listener.local_addr(), Hello::new(Dialect::B101, uuid, "Wren")).await?;
//! let player = universe.player(uuid).expect("the client has logged in");
//! player.teleport(wayhold::Teleport::to([10.0, 80.0, -5.0])).await;
//! assert_eq!(client.place().map(|place| place.position.x), Some(10.0));
//!
//! listener.shutdown("Back soon").await;
//! universe.shutdown().await?;
//! assert_eq!(client.disconnected().await.reason, "Back soon");
//! # Ok(())
//! # }
//! ```

mod access;
mod client;
mod connection;
mod connector;
mod limits;
mod link;
mod listener;
mod options;
mod shared;
mod transport;

pub use wayhold_protocol as protocol;
pub use wayhold_protocol::{Acknowledge, ClientPlace, Dialect, FromServer, Hello, Referral};

pub use self::access::{Access, Attempt, Authenticator};
pub use self::client::{Client, ClientError, Disconnected};
pub use self::connector::Connector;
pub use self::listener::{ListenError, Listener};
pub use self::options::ListenOptions;
