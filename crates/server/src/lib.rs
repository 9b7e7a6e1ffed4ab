//! Wayhold on the network: the QUIC listener and client, the HTTP API and the web console.
//!
//! | Feature | Modules |
//! |---|---|
//! | `quic` | `quic`, the game's listener and a headless client; `bots`, simulated players |
//! | `http` | `http`, the API and the console; `gateway`, storage for stock servers |
//!
//! Both are on by default. With `default-features = false, features = ["quic"]`, nothing of HTTP is compiled.

#[cfg(feature = "quic")]
pub mod bots;
#[cfg(any(feature = "http", feature = "quic"))]
mod crypto;
#[cfg(feature = "http")]
pub mod gateway;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "quic")]
pub mod quic;
