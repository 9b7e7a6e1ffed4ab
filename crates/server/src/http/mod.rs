//! The HTTP API and the web console.
//!
//! ```
//! use axum::{Router, routing::get};
//! use wayhold_server::http::{Audience, HttpServer, Tokens};
//!
//! # #[tokio::main]
//! # async fn main() -> std::io::Result<()> {
//! let own = Router::new().route("/api/motd", get(async || "Welcome"));
//! let http = HttpServer::new(Tokens::random()).mount(Audience::Operators, own).listen("127.0.0.1:0".parse().ok()).await?;
//! println!("log in at {}", http.login_link());
//! http.stop().await;
//! # Ok(()) }
//! ```

mod api;
mod certificate;
mod connection;
mod console;
mod error;
mod gate;
mod metrics;
mod paged_orders;
mod pages;
mod place_servers;
mod player_index;
mod secret_file;
mod server;
mod session;
mod slots;
mod tls;
mod tokens;

pub use self::certificate::Certificate;
pub use self::console::Console;
pub use self::error::HttpError;
pub use self::gate::Audience;
pub use self::server::{DEFAULT_ADDRESS, HttpServer, Listening};
pub use self::tokens::{InvalidToken, Role, Token, Tokens};

/// A longer body is refused with 413. Mounted routes can set their own limit, with axum's
/// [`DefaultBodyLimit`](axum::extract::DefaultBodyLimit).
pub const MAX_BODY_BYTES: usize = 1 << 20;
