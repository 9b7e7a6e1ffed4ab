//! The packets, under the game's names.
//!
//! One struct serves every dialect. A field that a dialect lacks is left out when encoding, and has its default value
//! after decoding.

mod connection;
mod entities;
mod message;
mod movement;
mod packing;
mod play;
mod setup;

use bytes::BytesMut;

pub use self::connection::{
    ClientDisconnect, ClientDisconnectReason, ClientReferral, ClientType, Connect, ConnectAccept, Disconnect,
    DisconnectType, HostAddress, MAX_NAME, MAX_REFERRAL_DATA, Ping, Pong, PongType, ServerDisconnect, UnixTime,
};
pub use self::entities::{ComponentUpdate, EntityUpdate, EntityUpdates};
pub use self::message::{FormattedMessage, Image, ParamValue};
pub use self::movement::{
    ClientMovement, ClientTeleport, Direction, ModelTransform, MovementStates, Position, RelativePosition,
};
use self::packing::Packing::{AtMost, Bare, Compressed, Movement};
pub use self::play::{ChatMessage, ChatType, ClientReady, JoinWorld, ServerMessage, SetClientId, SetUpdateRate};
pub use self::setup::{
    Asset, InsecurePlayerOptions, PlayerOptions, PlayerSkin, RequestAssets, RequestInsecurePlayerOptions, ServerInfo,
    SetupFinalize, ViewRadius, WorldLoadFinished, WorldLoadProgress, WorldSettings,
};
use crate::frame::write_frame;
use crate::{Dialect, Error, Frame, SizeLimits, WireProblem};

/// Declares the packets: `Name = id, packing`, and `; if condition` for one that only some dialects have.
macro_rules! packets {
    (for $dialect:ident; $($name:ident = $id:expr, $packing:expr $(; if $when:expr)?),* $(,)?) => {
        /// Any packet, in either direction.
        #[derive(Debug, Clone, PartialEq)]
        #[non_exhaustive]
        #[allow(clippy::large_enum_variant, reason = "packets are handled one at a time, not stored")]
        pub enum Packet {
            $(#[doc = concat!("See [`", stringify!($name), "`].")] $name($name),)*
            /// A packet that Wayhold has no use for, as it was sent.
            Other(Frame),
        }

        $(impl From<$name> for Packet {
            fn from(packet: $name) -> Self {
                Self::$name(packet)
            }
        })*

        impl Packet {
            /// The game's name for it.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name),)*
                    Self::Other(_) => "an unknown packet",
                }
            }

            /// Appends it to `out` as a whole frame. On an error `out` is left as it was.
            pub fn encode(&self, $dialect: &Dialect, out: &mut BytesMut) -> Result<(), Error> {
                let written = match self {
                    $(Self::$name(packet) $(if $when)? => {
                        write_frame($id, out, |out| $packing.write(packet, $dialect, out))
                    })*
                    Self::Other(frame) => write_frame(frame.id, out, |out| {
                        out.extend_from_slice(&frame.payload);
                        Ok(())
                    }),
                    _ => Err(WireProblem::NotInDialect($dialect.name).into()),
                };
                written.map_err(|error| error.within(self.name()))
            }

            fn from_frame(frame: Frame, $dialect: &Dialect, limits: SizeLimits) -> Result<Self, Error> {
                $(if frame.id == $id $(&& $when)? {
                    let packet = $packing.read(&frame, $dialect, limits);
                    return packet.map(Self::$name).map_err(|error| error.within(stringify!($name)));
                })*
                Ok(Self::Other(frame))
            }
        }
    };
}

impl Frame {
    /// The packet in this frame. An id that Wayhold has no use for gives [`Packet::Other`].
    pub fn decode(self, dialect: &Dialect, limits: SizeLimits) -> Result<Packet, Error> {
        Packet::from_frame(self, dialect, limits)
    }
}

/// The same in every dialect, since it is read before the dialect is known.
pub(crate) const CONNECT_ID: i32 = 0;

packets! {
    for dialect;
    Connect = CONNECT_ID, AtMost(dialect.largest_connect),
    Disconnect = 1, Bare; if !dialect.separate_goodbyes,
    ClientDisconnect = 1, Bare; if dialect.separate_goodbyes,
    ServerDisconnect = 2, Bare; if dialect.separate_goodbyes,
    Ping = dialect.ping_id, Bare,
    Pong = dialect.pong_id, Bare,
    ConnectAccept = 14, Bare,
    ClientReferral = 18, Bare,
    WorldSettings = 20, Compressed,
    WorldLoadProgress = 21, Bare,
    WorldLoadFinished = 22, Bare,
    RequestAssets = 23, Compressed,
    SetUpdateRate = 29, Bare,
    ViewRadius = 32, Bare,
    PlayerOptions = 33, Bare; if dialect.player_in_connect,
    SetupFinalize = 33, Bare; if !dialect.player_in_connect,
    SetClientId = 100, Bare,
    JoinWorld = 104, Bare,
    ClientReady = 105, Bare,
    ClientMovement = 108, Movement,
    ClientTeleport = 109, Bare,
    EntityUpdates = 161, Compressed,
    ServerMessage = 210, Bare,
    ChatMessage = 211, Bare,
    ServerInfo = 223, Bare,
    InsecurePlayerOptions = 363, Bare; if !dialect.player_in_connect,
    RequestInsecurePlayerOptions = 364, Bare; if !dialect.player_in_connect,
}
