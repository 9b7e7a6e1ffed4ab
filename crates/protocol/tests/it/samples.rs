//! Packets built from a test vector's fields, or at random, without going through the codec.

use fastrand::Rng;
use serde_json::Value;
use uuid::Uuid;
use wayhold_protocol::Packet;
use wayhold_protocol::packets::*;

pub trait Sample: Sized {
    fn from_json(json: &Value) -> Self;
    /// Collections are empty once `depth` has run out.
    fn random(rng: &mut Rng, depth: u8) -> Self;
}

macro_rules! leaves {
    ($($type:ty: |$json:ident| $from_json:expr, |$rng:ident| $random:expr;)*) => {$(
        impl Sample for $type {
            fn from_json($json: &Value) -> Self {
                $from_json
            }

            fn random($rng: &mut Rng, _: u8) -> Self {
                $random
            }
        }
    )*};
}

fn whole<T: TryFrom<i64>>(json: &Value) -> T {
    json.as_i64().and_then(|number| number.try_into().ok()).unwrap_or_else(|| panic!("{json} does not fit"))
}

leaves! {
    bool: |json| json.as_bool().unwrap_or_else(|| json == "True"), |rng| rng.bool();
    u8: |json| whole(json), |rng| rng.u8(..);
    i8: |json| whole(json.get("teleportId").unwrap_or(json)), |rng| rng.i8(..);
    u16: |json| whole(json), |rng| rng.u16(..);
    i16: |json| whole(json), |rng| rng.i16(..);
    i32: |json| whole(json), |rng| rng.i32(..);
    i64: |json| whole(json), |rng| rng.i64(..);
    f64: |json| json.as_f64().unwrap_or_else(|| json.as_str().unwrap().parse().unwrap()),
        |rng| f64::from_bits(rng.u64(..));
    f32: |json| f64::from_json(json) as f32, |rng| f32::from_bits(rng.u32(..));
    Uuid: |json| json.as_str().unwrap().parse().unwrap(), |rng| Uuid::from_u128(rng.u128(..));
    String: |json| json.as_str().unwrap().into(), |rng| (0..rng.usize(..=16)).map(|_| rng.alphanumeric()).collect();
    ComponentUpdate: |json| Self::Transform(Sample::from_json(&json["transform"])),
        |rng| Self::Transform(Sample::random(rng, 1));
    ParamValue: |json| param(json["kind"].as_str().unwrap(), &json["value"]), |rng| match rng.u8(..5) {
        0 => Self::String(Sample::random(rng, 0)),
        1 => Self::Bool(rng.bool()),
        2 => Self::Double(rng.f64()),
        3 => Self::Int(rng.i32(..)),
        _ => Self::Long(rng.i64(..)),
    };
}

fn param(kind: &str, value: &Value) -> ParamValue {
    match kind {
        "String" => ParamValue::String(value.as_str().map(String::from)),
        "Bool" => ParamValue::Bool(Sample::from_json(value)),
        "Double" => ParamValue::Double(Sample::from_json(value)),
        "Int" => ParamValue::Int(whole(value)),
        "Long" => ParamValue::Long(whole(value)),
        other => panic!("no parameter is a {other}"),
    }
}

macro_rules! enums {
    ($($type:ty),*) => {
        leaves! {$(
            $type: |json| *Self::ALL.iter().find(|value| *json == format!("{value:?}")).unwrap(),
                |rng| *rng.choice(Self::ALL).unwrap();
        )*}
    };
}

enums!(ClientType, DisconnectType, ClientDisconnectReason, PongType, ChatType);

impl<T: Sample> Sample for Option<T> {
    fn from_json(json: &Value) -> Self {
        (!json.is_null() && json != "Null").then(|| T::from_json(json))
    }

    fn random(rng: &mut Rng, depth: u8) -> Self {
        (rng.u8(..4) > 0).then(|| T::random(rng, depth))
    }
}

impl<T: Sample> Sample for Vec<T> {
    fn from_json(json: &Value) -> Self {
        match json.as_str() {
            Some(text) => hex::decode(text).unwrap().into_iter().map(|byte| T::from_json(&byte.into())).collect(),
            None => json.as_array().unwrap().iter().map(T::from_json).collect(),
        }
    }

    fn random(rng: &mut Rng, depth: u8) -> Self {
        (0..rng.u8(..=depth)).map(|_| T::random(rng, depth - 1)).collect()
    }
}

impl<T: Sample> Sample for (String, T) {
    fn from_json(json: &Value) -> Self {
        (Sample::from_json(&json[0]), T::from_json(&json[1]))
    }

    fn random(rng: &mut Rng, depth: u8) -> Self {
        (format!("ключ {}", rng.u64(..)), T::random(rng, depth))
    }
}

/// The Rust name of a vector's key.
fn field_name(key: &str) -> String {
    let snake =
        |letter: char| if letter.is_uppercase() { format!("_{}", letter.to_lowercase()) } else { letter.into() };
    if key == "type" { "kind".into() } else { key.chars().map(snake).collect() }
}

macro_rules! structs {
    ($($name:ident { $($field:ident)* })*) => {$(
        #[allow(unused_variables, unused_mut, unreachable_code, clippy::never_loop)]
        impl Sample for $name {
            fn from_json(json: &Value) -> Self {
                let mut sample = Self::default();
                for (key, value) in json.as_object().unwrap() {
                    match field_name(key).as_str() {
                        $(stringify!($field) => sample.$field = Sample::from_json(value),)*
                        other => panic!("{} has no field {other}", stringify!($name)),
                    }
                }
                sample
            }

            fn random(rng: &mut Rng, depth: u8) -> Self {
                Self { $($field: Sample::random(rng, depth)),* }
            }
        }
    )*};
}

structs! {
    HostAddress { port host }
    UnixTime { seconds nanos }
    Asset { hash name }
    Image { width height file_path }
    Position { x y z }
    RelativePosition { x y z }
    Direction { yaw pitch roll }
    ModelTransform { position body_orientation look_orientation }
    EntityUpdate { network_id removed updates }
    FormattedMessage {
        bold italic monospace underlined strikethrough markup_enabled raw_text message_id children params message_params
        color link image
    }
    MovementStates {
        idle horizontal_idle jumping flying walking running sprinting crouching forced_crouching falling falling_far
        climbing in_fluid swimming swim_jumping on_ground mantling sliding mounting rolling sitting gliding sleeping
        extra_jumps_used
    }
    PlayerSkin {
        body_characteristic underwear face eyes ears mouth facial_hair haircut eyebrows pants overpants undertop overtop
        shoes head_accessory face_accessory ear_accessory skin_feature gloves cape
    }
}

macro_rules! packets {
    ($($name:ident $fields:tt)*) => {
        structs!($($name $fields)*);

        pub fn packet_from_json(name: &str, fields: &Value) -> Packet {
            match name {
                $(stringify!($name) => $name::from_json(fields).into(),)*
                other => panic!("there is no packet {other}"),
            }
        }

        pub fn one_of_each_packet(rng: &mut Rng) -> Vec<Packet> {
            vec![$($name::random(rng, 3).into()),*]
        }
    };
}

packets! {
    Connect {
        protocol_hash protocol_crc protocol_build_number client_version client_type uuid username language
        identity_token referral_data referral_source
    }
    Disconnect { kind reason }
    ClientDisconnect { reason kind }
    ServerDisconnect { kind reason }
    Ping { id time last_ping_value_raw last_ping_value_direct last_ping_value_tick }
    Pong { id time kind packet_queue_size }
    ConnectAccept { password_challenge }
    ClientReferral { host_to data }
    WorldSettings { world_height required_assets }
    WorldLoadProgress { percent_complete percent_complete_subitem status }
    WorldLoadFinished {}
    RequestAssets { assets }
    SetUpdateRate { updates_per_second }
    ViewRadius { value }
    PlayerOptions { skin }
    SetupFinalize {}
    SetClientId { client_id }
    JoinWorld { clear_world fade_in_out world_uuid min_section_y max_section_y }
    ClientReady { ready_for_chunks ready_for_gameplay }
    ClientMovement {
        movement_states relative_position absolute_position body_orientation look_orientation teleport_ack
        wish_movement velocity mounted_to rider_movement_states
    }
    ClientTeleport { teleport_id ignored_transform_fields relative_transform_fields model_transform reset_velocity }
    EntityUpdates { removed updates }
    ServerMessage { kind message }
    ChatMessage { message }
    ServerInfo { max_players server_name motd fallback_server }
    InsecurePlayerOptions { uuid username skin }
    RequestInsecurePlayerOptions {}
}
