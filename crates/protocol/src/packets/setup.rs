//! The exchange between Connect and the first world.

use uuid::Uuid;

use super::{FormattedMessage, HostAddress, MAX_NAME};
use crate::codec::{Ascii, Codec, List, OPTIONAL, Optional, Padded, Plain, Reader, TEXT, Text, Writer, structure};
use crate::{Dialect, Error};

structure! {
    for dialect;

    /// The server asks who the client is, from build 100.
    pub struct RequestInsecurePlayerOptions {}

    /// Who the client says it is, from build 100.
    pub struct InsecurePlayerOptions {
        /// The player's identity.
        uuid: Uuid = Plain,
        /// The player's name.
        username: String = Ascii(MAX_NAME),
        /// Headless clients send none.
        skin: Option<PlayerSkin> = OPTIONAL,
    }

    /// A file that the client needs.
    pub struct Asset {
        /// Its SHA-256, in hex.
        hash: String = Padded(64),
        /// Its path.
        name: String = Text(512),
    }

    /// Opens the setup.
    pub struct WorldSettings {
        /// In blocks, before build 258.
        world_height: i32 = Plain; if !dialect.section_range,
        /// What the client must have.
        required_assets: Option<Vec<Asset>> = Optional(List(Plain)),
    }

    /// How the server presents itself.
    pub struct ServerInfo {
        /// For display.
        max_players: i32 = Plain,
        /// For display.
        server_name: Option<String> = Optional(TEXT),
        /// The message of the day.
        motd: Option<String> = Optional(TEXT),
        /// Where to go if this server fails, after launch.
        fallback_server: Option<HostAddress> = OPTIONAL; if dialect.fallback_server,
    }

    /// The client's one answer to [`WorldSettings`].
    pub struct RequestAssets {
        /// Those that it lacks.
        assets: Option<Vec<Asset>> = Optional(List(Plain)),
    }

    /// For the loading screen.
    pub struct WorldLoadProgress {
        /// Of the whole.
        percent_complete: i32 = Plain,
        /// Of the present step.
        percent_complete_subitem: i32 = Plain,
        /// The present step. At launch only its text is sent.
        status: Option<FormattedMessage> = Optional(Status),
    }

    /// The server has sent every asset.
    pub struct WorldLoadFinished {}

    /// How far the client wants to see, or the server will show.
    pub struct ViewRadius {
        /// In blocks.
        value: i32 = Radius,
    }

    /// Ends the setup, before build 100.
    pub struct PlayerOptions {
        /// Headless clients send none.
        skin: Option<PlayerSkin> = OPTIONAL,
    }

    /// Ends the setup, from build 100.
    pub struct SetupFinalize {}

    /// The name of the cosmetic worn in each place.
    #[allow(missing_docs)]
    pub struct PlayerSkin {
        body_characteristic: Option<String> = Optional(Cosmetic),
        underwear: Option<String> = Optional(Cosmetic),
        face: Option<String> = Optional(Cosmetic),
        eyes: Option<String> = Optional(Cosmetic),
        ears: Option<String> = Optional(Cosmetic),
        mouth: Option<String> = Optional(Cosmetic),
        facial_hair: Option<String> = Optional(Cosmetic),
        haircut: Option<String> = Optional(Cosmetic),
        eyebrows: Option<String> = Optional(Cosmetic),
        pants: Option<String> = Optional(Cosmetic),
        overpants: Option<String> = Optional(Cosmetic),
        undertop: Option<String> = Optional(Cosmetic),
        overtop: Option<String> = Optional(Cosmetic),
        shoes: Option<String> = Optional(Cosmetic),
        head_accessory: Option<String> = Optional(Cosmetic),
        face_accessory: Option<String> = Optional(Cosmetic),
        ear_accessory: Option<String> = Optional(Cosmetic),
        skin_feature: Option<String> = Optional(Cosmetic),
        gloves: Option<String> = Optional(Cosmetic),
        cape: Option<String> = Optional(Cosmetic),
    }
}

struct Status;

impl Codec<FormattedMessage> for Status {
    fn write(&self, value: &FormattedMessage, out: &mut Writer<'_>) -> Result<(), Error> {
        if out.dialect.formatted_status { Plain.write(value, out) } else { TEXT.write(&value.to_string(), out) }
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<FormattedMessage, Error> {
        if input.dialect.formatted_status { Plain.read(input) } else { TEXT.read(input).map(FormattedMessage::raw) }
    }
}

struct Radius;

impl Radius {
    fn check(value: i32, dialect: &Dialect) -> Result<i32, Error> {
        if dialect.strict { Error::check_sign(value).map(|_| value) } else { Ok(value) }
    }
}

impl Codec<i32> for Radius {
    fn fixed_size(&self, _: &Dialect) -> Option<usize> {
        Some(size_of::<i32>())
    }

    fn write(&self, value: &i32, out: &mut Writer<'_>) -> Result<(), Error> {
        Plain.write(&Self::check(*value, out.dialect)?, out)
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<i32, Error> {
        Self::check(Plain.read(input)?, input.dialect)
    }
}

struct Cosmetic;

const STRICT_COSMETIC: Ascii = Ascii(96);

impl Codec<String> for Cosmetic {
    fn write(&self, value: &String, out: &mut Writer<'_>) -> Result<(), Error> {
        if out.dialect.strict { STRICT_COSMETIC.write(value, out) } else { TEXT.write(value, out) }
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<String, Error> {
        if input.dialect.strict { STRICT_COSMETIC.read(input) } else { TEXT.read(input) }
    }
}
