//! Opening a connection, keeping it alive and ending it.

use std::fmt;
use std::net::{Ipv6Addr, SocketAddr};

use uuid::Uuid;

use super::FormattedMessage;
use crate::codec::{Ascii, Blob, OPTIONAL, Optional, Padded, Plain, Required, TEXT, Text};
use crate::codec::{enumeration, layout, structure};

/// The most bytes in a player's name.
pub const MAX_NAME: usize = 16;

/// The most bytes that a referral carries to the next server.
pub const MAX_REFERRAL_DATA: usize = 4096;

/// The client's first packet.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Connect {
    /// Names the build, at launch.
    pub protocol_hash: String,
    /// Names the build, after launch.
    pub protocol_crc: i32,
    /// Only decides which side a refusal calls too old.
    pub protocol_build_number: i32,
    /// Free text, after launch.
    pub client_version: String,
    /// Which program is connecting.
    pub client_type: ClientType,
    /// Who the client says it is. From build 100 this is in [`InsecurePlayerOptions`](super::InsecurePlayerOptions).
    pub uuid: Uuid,
    /// Travels with `uuid`.
    pub username: String,
    /// Such as `en-US`. Can be absent only at launch.
    pub language: Option<String>,
    /// A proof of identity, for servers that ask for one.
    pub identity_token: Option<String>,
    /// What the previous server put into its [`ClientReferral`]. The client could have changed it.
    pub referral_data: Option<Vec<u8>>,
    /// That server, according to the client.
    pub referral_source: Option<HostAddress>,
}

// Declared apart from the struct, because the order of the fields changed after launch.
layout!(Connect, dialect, {
    protocol_hash: Padded(64); if dialect.has_hash(),
    protocol_crc: Plain; if !dialect.has_hash(),
    protocol_build_number: Plain; if !dialect.has_hash(),
    client_version: Padded(20); if !dialect.has_hash(),
    client_type: Plain,
    uuid: Plain; if dialect.player_in_connect,
    language: Optional(Ascii(dialect.longest_language)); if dialect.has_hash(),
    username: Ascii(MAX_NAME); if !dialect.has_hash() && dialect.player_in_connect,
    identity_token: Optional(Text(8192)),
    username: Ascii(MAX_NAME); if dialect.has_hash(),
    language: Required(Ascii(dialect.longest_language)); if !dialect.has_hash(),
    referral_data: Optional(Blob(MAX_REFERRAL_DATA)),
    referral_source: OPTIONAL,
});

enumeration! {
    /// Which program is connecting.
    pub enum ClientType {
        /// The game.
        Game,
        /// The asset editor.
        Editor,
    }

    /// Whether a connection ends in good order.
    pub enum DisconnectType {
        /// It does.
        Disconnect,
        /// Something went wrong.
        Crash,
    }

    /// Why a client leaves.
    pub enum ClientDisconnectReason {
        /// The player left the server.
        PlayerLeave,
        /// The player gave up on joining.
        PlayerAbort,
        /// The user quit.
        UserLeave,
        /// The client failed.
        Crash,
    }

    /// How far into the client a [`Ping`] got before it was answered.
    pub enum PongType {
        /// The network thread.
        Raw,
        /// The packet handler.
        Direct,
        /// The game's tick.
        Tick,
    }
}

structure! {
    for dialect;

    /// A server, as a client is told to find it.
    #[derive(Eq)]
    pub struct HostAddress {
        /// The UDP port.
        port: u16 = Plain,
        /// A name or an IP address.
        host: String = Text(256),
    }

    /// A moment in Unix time.
    #[derive(Copy)]
    pub struct UnixTime {
        /// Whole seconds.
        seconds: i64 = Plain,
        /// The rest.
        nanos: i32 = Plain,
    }

    /// The server lets the login go on.
    pub struct ConnectAccept {
        /// Present if the server wants a password, which Wayhold neither asks for nor answers.
        password_challenge: Option<Vec<u8>> = Optional(Blob(64)),
    }

    /// Either side's goodbye, at launch.
    pub struct Disconnect {
        /// Whether it is orderly.
        kind: DisconnectType = Plain,
        /// For the other side to show.
        reason: Option<String> = Optional(TEXT),
    }

    /// The client's goodbye, after launch.
    pub struct ClientDisconnect {
        /// Why it leaves.
        reason: ClientDisconnectReason = Plain,
        /// Whether it is orderly.
        kind: DisconnectType = Plain,
    }

    /// The server's goodbye, after launch.
    pub struct ServerDisconnect {
        /// Whether it is orderly.
        kind: DisconnectType = Plain,
        /// For the client to show.
        reason: Option<FormattedMessage> = OPTIONAL,
    }

    /// The server sends the client to another server.
    pub struct ClientReferral {
        /// Where to.
        host_to: Option<HostAddress> = OPTIONAL,
        /// For the client to repeat in its [`Connect`] there.
        data: Option<Vec<u8>> = Optional(Blob(MAX_REFERRAL_DATA)),
    }
}

/// Sent by the server every second.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ping {
    /// Comes back in three [`Pong`]s.
    pub id: i32,
    /// When it was sent. From build 258 it is never absent.
    pub time: Option<UnixTime>,
    /// The last round trip of this [`PongType`], in microseconds.
    pub last_ping_value_raw: i32,
    /// The last round trip of this [`PongType`], in microseconds.
    pub last_ping_value_direct: i32,
    /// The last round trip of this [`PongType`], in microseconds.
    pub last_ping_value_tick: i32,
}

layout!(Ping, dialect, {
    id: Plain,
    time: OPTIONAL; if !dialect.required_ping_time,
    time: Required(Plain); if dialect.required_ping_time,
    last_ping_value_raw: Plain,
    last_ping_value_direct: Plain,
    last_ping_value_tick: Plain,
});

/// One of the client's three answers to a [`Ping`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pong {
    /// The ping's id.
    pub id: i32,
    /// When it was sent. From build 258 it is never absent.
    pub time: Option<UnixTime>,
    /// Which of the three it is.
    pub kind: PongType,
    /// How many packets the client has yet to handle.
    pub packet_queue_size: i16,
}

layout!(Pong, dialect, {
    id: Plain,
    time: OPTIONAL; if !dialect.required_ping_time,
    time: Required(Plain); if dialect.required_ping_time,
    kind: Plain,
    packet_queue_size: Plain,
});

impl From<SocketAddr> for HostAddress {
    fn from(address: SocketAddr) -> Self {
        Self { port: address.port(), host: address.ip().to_string() }
    }
}

impl fmt::Display for HostAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.parse::<Ipv6Addr>().is_ok() { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}
