//! What differs between builds of the game. To add a build, add a constant here and list it in [`Dialect::ALL`].

use std::fmt;
use std::str::FromStr;

/// How a client names its build in Connect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Identity {
    /// 64 characters, as at launch.
    Hash(&'static str),
    /// A checksum of the protocol. Only `crc` is compared.
    Crc {
        /// The checksum.
        crc: i32,
        /// The build that has it.
        build: i32,
    },
}

/// The protocol as one build of the game speaks it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dialect {
    /// Its name in Wayhold: `launch`, `b51`, `b100`, `b101` or `b258`.
    pub name: &'static str,
    /// The TLS application protocol. Several builds share one, so it does not identify a dialect.
    pub alpn: &'static str,
    /// What does identify it.
    pub identity: Identity,
    /// The most bytes in a chat line.
    pub longest_chat: usize,
    pub(crate) largest_connect: usize,
    pub(crate) longest_language: usize,
    pub(crate) ping_id: i32,
    pub(crate) pong_id: i32,
    /// ClientDisconnect and ServerDisconnect in place of Disconnect.
    pub(crate) separate_goodbyes: bool,
    /// Otherwise the UUID and name follow in InsecurePlayerOptions, and SetupFinalize ends the setup.
    pub(crate) player_in_connect: bool,
    /// A Connect with referral data must name the server that referred it.
    pub(crate) referral_needs_source: bool,
    /// A timeout closes the connection with a code of its own.
    pub(crate) timeout_close_code: bool,
    /// The movement states include `falling_far`.
    pub(crate) falling_far: bool,
    /// ServerInfo can name a fallback server.
    pub(crate) fallback_server: bool,
    /// The status in WorldLoadProgress is a formatted message, not plain text.
    pub(crate) formatted_status: bool,
    /// A formatted message can hold an image.
    pub(crate) message_images: bool,
    /// Bold and its like are optional booleans, not three-way enums.
    pub(crate) optional_styles: bool,
    /// A component is a tag and its own fields, not a union of every kind's fields.
    pub(crate) tagged_components: bool,
    /// Checks fixed sizes, the view radius and skin names.
    pub(crate) strict: bool,
    /// The independent bot client claims this dialect but moves in the launch layout.
    pub(crate) takes_launch_movement: bool,
    /// A structure's plain booleans share bytes.
    pub(crate) packed_flags: bool,
    /// Variable data must follow in the order of its fields, with no gaps.
    pub(crate) ordered_data: bool,
    /// Ping and Pong always have a time.
    pub(crate) required_ping_time: bool,
    /// JoinWorld tells each world's lowest and highest section, in place of one height in WorldSettings.
    pub(crate) section_range: bool,
    /// ClientTeleport always has a transform, and masks that say how its parts count.
    pub(crate) teleport_masks: bool,
    /// The movement states count jumps in the air.
    pub(crate) extra_jumps: bool,
    /// A formatted message can be struck through.
    pub(crate) strikethrough: bool,
}

impl Dialect {
    /// Game versions 2026.01.15 and 2026.01.17.
    pub const LAUNCH: Self = Self {
        name: "launch",
        alpn: "hytale/1",
        identity: Identity::Hash("6708f121966c1c443f4b0eb525b2f81d0a8dc61f5003a692a8fa157e5e02cea9"),
        longest_chat: 4_096_000,
        largest_connect: 38_161,
        longest_language: 128,
        ping_id: 2,
        pong_id: 3,
        separate_goodbyes: false,
        player_in_connect: true,
        referral_needs_source: false,
        timeout_close_code: false,
        falling_far: false,
        fallback_server: false,
        formatted_status: false,
        message_images: false,
        optional_styles: false,
        tagged_components: false,
        strict: false,
        takes_launch_movement: false,
        packed_flags: false,
        ordered_data: false,
        required_ping_time: false,
        section_range: false,
        teleport_masks: false,
        extra_jumps: false,
        strikethrough: false,
    };

    /// Build 51, of April 2026.
    pub const B51: Self = Self {
        name: "b51",
        alpn: "hytale/2",
        identity: Identity::Crc { crc: 1_080_406_952, build: 51 },
        longest_chat: 255,
        largest_connect: 38_013,
        longest_language: 16,
        ping_id: 3,
        pong_id: 4,
        separate_goodbyes: true,
        referral_needs_source: true,
        timeout_close_code: true,
        falling_far: true,
        fallback_server: true,
        formatted_status: true,
        message_images: true,
        tagged_components: true,
        takes_launch_movement: true,
        ..Self::LAUNCH
    };

    /// Build 100, game version 0.5.
    pub const B100: Self = Self {
        name: "b100",
        identity: Identity::Crc { crc: 1_316_766_548, build: 100 },
        largest_connect: 37_972,
        player_in_connect: false,
        optional_styles: true,
        strict: true,
        takes_launch_movement: false,
        ..Self::B51
    };

    /// Build 101, game version 0.6.0-pre.1.
    pub const B101: Self = Self {
        name: "b101",
        alpn: "hytale/3",
        identity: Identity::Crc { crc: -2_125_278_700, build: 101 },
        ..Self::B100
    };

    /// Build 258, the releases of game version 0.7.
    pub const B258: Self = Self {
        name: "b258",
        identity: Identity::Crc { crc: -386_561_135, build: 258 },
        largest_connect: 38_056,
        longest_language: 100,
        packed_flags: true,
        ordered_data: true,
        required_ping_time: true,
        section_range: true,
        teleport_masks: true,
        extra_jumps: true,
        strikethrough: true,
        ..Self::B101
    };

    /// Every known dialect, oldest first.
    pub const ALL: [Self; 5] = [Self::LAUNCH, Self::B51, Self::B100, Self::B101, Self::B258];

    /// The newest known dialect.
    pub const NEWEST: Self = Self::ALL[Self::ALL.len() - 1];

    /// The dialect in which the payload of a Connect is written.
    pub fn of_connect(payload: &[u8]) -> Result<Self, UnknownDialect> {
        let number = |at: usize| Some(i32::from_le_bytes(*payload.get(at..)?.first_chunk()?));
        let hash = payload.get(1..65);
        let known = Self::ALL.into_iter().find(|dialect| match dialect.identity {
            Identity::Hash(known) => hash == Some(known.as_bytes()),
            Identity::Crc { crc, .. } => number(1) == Some(crc),
        });
        known.ok_or_else(|| match (hash, number(1), number(5)) {
            // Where the launch layout has its hash, the later ones have offsets, which are not text.
            (Some(hash), ..) if hash.iter().all(|byte| byte.is_ascii_graphic() || *byte == 0) => UnknownDialect::Hash,
            (_, Some(crc), Some(build)) => UnknownDialect::Crc { crc, build },
            _ => UnknownDialect::Unnamed,
        })
    }

    /// The build number, or 0 for a dialect from before there were any.
    pub fn build(&self) -> i32 {
        match self.identity {
            Identity::Hash(_) => 0,
            Identity::Crc { build, .. } => build,
        }
    }

    pub(crate) fn has_hash(&self) -> bool {
        matches!(self.identity, Identity::Hash(_))
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dialect({})", self.name)
    }
}

impl FromStr for Dialect {
    type Err = UnknownDialect;

    fn from_str(name: &str) -> Result<Self, UnknownDialect> {
        Self::ALL.into_iter().find(|known| known.name.eq_ignore_ascii_case(name)).ok_or(UnknownDialect::Unnamed)
    }
}

/// A build that Wayhold does not speak. Its message lists those that it does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnknownDialect {
    /// The launch layout, with another hash.
    Hash,
    /// A later layout, with another checksum.
    Crc {
        /// The client's checksum.
        crc: i32,
        /// The build that it claims.
        build: i32,
    },
    /// Nothing that names a build.
    Unnamed,
}

impl fmt::Display for UnknownDialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hash => write!(f, "Unknown protocol hash")?,
            Self::Crc { crc, build } => write!(f, "Unknown build {build} (CRC {crc})")?,
            Self::Unnamed => write!(f, "Unknown build")?,
        }
        let known = Dialect::ALL.map(|dialect| match dialect.identity {
            Identity::Hash(hash) => format!("{dialect} (hash {})", &hash[..8]),
            Identity::Crc { crc, build } => format!("{dialect} (build {build}, CRC {crc})"),
        });
        write!(f, ". Wayhold speaks {}.", known.join(", "))
    }
}

impl std::error::Error for UnknownDialect {}
