//! The order of packets, as two state machines. They take bytes and the time, and give bytes and events.

mod client;
mod goodbye;
mod hello;
mod pings;
mod rate;
mod server;

pub use self::client::{Acknowledge, ClientPlace, ClientSession, FromServer};
pub use self::goodbye::{CloseCode, Goodbye};
pub use self::hello::{Hello, Referral};
pub use self::server::{FromClient, ServerSession, SessionLimits};
