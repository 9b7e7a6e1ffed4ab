//! What is new in build 258, against bytes that are written out by hand.

use uuid::Uuid;
use wayhold_protocol::packets::*;
use wayhold_protocol::{Dialect, Packet, WireProblem};

use crate::{decode, encode};

fn payload(packet: impl Into<Packet>) -> Vec<u8> {
    let packet = packet.into();
    let frame = encode(packet.clone(), &Dialect::B258);
    assert_eq!(decode(&frame, &Dialect::B258), Ok(packet));
    frame[8..].to_vec()
}

#[test]
fn flags_share_bytes_from_the_lowest_bit_up() {
    assert_eq!(payload(ClientReady { ready_for_chunks: false, ready_for_gameplay: true }), [2]);

    let join = JoinWorld { fade_in_out: true, world_uuid: Uuid::max(), max_section_y: Some(9), ..JoinWorld::default() };
    assert_eq!(payload(join), [&[2, 2][..], &[0xff; 16], &[0; 4], &[9, 0, 0, 0]].concat());

    let states =
        MovementStates { idle: true, falling: true, sleeping: true, extra_jumps_used: 3, ..MovementStates::default() };
    let movement = payload(ClientMovement { movement_states: Some(states), ..ClientMovement::default() });
    assert_eq!((movement.len(), &movement[..6]), (117, &[1, 0, 0b1, 0b10, 0b100_0000, 3][..]));
}

#[test]
fn a_teleport_keeps_what_its_masks_ignore_and_adds_what_is_relative() {
    let given = Direction { yaw: 1.0, pitch: 1.0, roll: 1.0 };
    let transform = |position, body, look| {
        Some(ModelTransform { position: Some(position), body_orientation: Some(body), look_orientation: Some(look) })
    };
    let teleport = ClientTeleport {
        ignored_transform_fields: 0b100_000_001,
        relative_transform_fields: 0b000_001_010,
        model_transform: transform(Position::new(1.0, 2.0, 3.0), given, given),
        ..ClientTeleport::default()
    };
    let bytes = payload(teleport);
    assert_eq!((bytes.len(), &bytes[..6]), (55, &[0, 1, 1, 10, 0, 7][..]));

    let own = Direction { yaw: 2.0, pitch: 2.0, roll: 2.0 };
    let expected =
        transform(Position::new(10.0, 22.0, 3.0), Direction { yaw: 3.0, ..given }, Direction { roll: 2.0, ..given });
    assert_eq!(teleport.resolved(Position::new(10.0, 20.0, 30.0), own, own).model_transform, expected);
}

#[test]
fn data_after_a_gap_is_refused_from_this_build_on() {
    let read_with_gap = |dialect| {
        let options = InsecurePlayerOptions { username: "Wren".into(), ..InsecurePlayerOptions::default() };
        let mut frame = encode(options, dialect).to_vec();
        frame.insert(8 + 25, 0);
        frame[0] += 1;
        frame[8 + 17] = 1;
        decode(&frame, dialect)
    };
    assert!(read_with_gap(&Dialect::B101).is_ok());
    assert_eq!(read_with_gap(&Dialect::B258).unwrap_err().problem(), &WireProblem::OutOfOrder);
}
