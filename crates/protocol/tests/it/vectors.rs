//! Frames that the game's own codec wrote, and for build 258 frames that another encoder made from its layouts.

use serde_json::{Value, json};
use wayhold_needs::needs;
use wayhold_protocol::{Dialect, Packet};

use crate::samples::packet_from_json;
use crate::{decode, encode, exactly};

fn vectors(file: &str) -> Vec<Value> {
    let folder = if file == "b258" { "current" } else { "wire" };
    let path = wayhold_testbed::locate::game_files().join(format!("{folder}/{file}.jsonl"));
    std::fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn frame(vector: &Value) -> Vec<u8> {
    hex::decode(vector["hex"].as_str().unwrap()).unwrap()
}

fn packet(vector: &Value) -> Packet {
    let mut fields = vector["fields"].clone();
    if let Some(status @ Value::String(_)) = fields.get_mut("status") {
        *status = json!({ "rawText": status.clone() });
    }
    packet_from_json(vector["packet"].as_str().unwrap(), &fields)
}

#[needs(game_files)]
#[test]
fn every_vector_decodes_to_its_fields_and_encodes_to_its_bytes() {
    for (file, dialect) in ["launch", "b51", "b101", "b101", "b258"].into_iter().zip(Dialect::ALL) {
        let vectors = vectors(file);
        assert!(vectors.len() >= 86);
        for vector in vectors {
            let (frame, packet) = (frame(&vector), packet(&vector));
            assert_eq!(exactly(&decode(&frame, &dialect).unwrap()), exactly(&packet), "{dialect}");
            let encoded = encode(packet, &dialect);
            let Some(plain) = vector["plain"].as_str() else {
                assert_eq!(hex::encode(encoded), hex::encode(frame), "{dialect} {vector}");
                continue;
            };
            let stated = zstd::zstd_safe::get_frame_content_size(&encoded[8..]).unwrap().expect("a stated size");
            assert_eq!(hex::encode(zstd::bulk::decompress(&encoded[8..], stated as usize).unwrap()), plain);
            assert_eq!(encoded[4..8], frame[4..8]);
        }
    }
}

#[needs(game_files)]
#[test]
fn every_connect_is_recognised_as_its_dialect() {
    for dialect in [Dialect::LAUNCH, Dialect::B51, Dialect::B101, Dialect::B258] {
        for vector in vectors(dialect.name).iter().filter(|vector| vector["packet"] == "Connect") {
            assert_eq!(Dialect::of_connect(&frame(vector)[8..]), Ok(dialect));
        }
    }
}

#[needs(game_files)]
#[test]
fn launch_movement_from_a_build_51_client_is_read_by_its_length() {
    for vector in vectors("launch").iter().filter(|vector| vector["packet"] == "ClientMovement") {
        assert_eq!(exactly(&decode(&frame(vector), &Dialect::B51).unwrap()), exactly(&packet(vector)));
    }
}
