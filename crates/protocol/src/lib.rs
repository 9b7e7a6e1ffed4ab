//! Hytale's packets to and from bytes, and the order in which they are sent, for each [`Dialect`].
//!
//! This is the part of the protocol that keeps players, moves them and lets them go. It has no terrain, assets or
//! authentication, so it is not enough for the retail game. There is no I/O and no clock in here: `wayhold-server`
//! runs it on QUIC, and you can run it on anything else.
//!
//! - [`packets`] has the packets, and [`Frame`] cuts a stream into them.
//! - [`ServerSession`] and [`ClientSession`] are the two ends of a connection, from Connect to goodbye.
//!
//! ```
//! use bytes::BytesMut;
//! use wayhold_protocol::packets::ChatMessage;
//! use wayhold_protocol::{Dialect, Frame, Packet, SizeLimits};
//!
//! let sent = Packet::from(ChatMessage { message: Some("/tp 10 80 -5".into()) });
//! let mut stream = BytesMut::new();
//! sent.encode(&Dialect::B101, &mut stream)?;
//!
//! let limits = SizeLimits::FROM_CLIENT;
//! let frame = Frame::split_from(&mut stream, limits.frame)?.expect("the whole frame has arrived");
//! assert_eq!(frame.decode(&Dialect::B101, limits)?, sent);
//! # Ok::<(), wayhold_protocol::Error>(())
//! ```

mod codec;
mod dialect;
mod error;
mod frame;
pub mod packets;
mod session;

pub use codec::MAX_DEPTH;
pub use dialect::{Dialect, Identity, UnknownDialect};
pub use error::{Error, WireProblem};
pub use frame::{Frame, SizeLimits};
pub use packets::Packet;
pub use session::{
    Acknowledge, ClientPlace, ClientSession, CloseCode, FromClient, FromServer, Goodbye, Hello, Referral,
    ServerSession, SessionLimits,
};

/// The UDP port on which the game listens unless told otherwise.
pub const DEFAULT_PORT: u16 = 5520;
