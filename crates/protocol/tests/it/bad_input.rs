//! What is refused, with which words, and what is odd but accepted.

use bytes::BytesMut;
use wayhold_protocol::packets::*;
use wayhold_protocol::{Dialect, Frame, MAX_DEPTH, Packet, WireProblem};

use crate::{decode, encode, framed};

fn refusal(id: i32, payload: &[u8], dialect: &Dialect) -> String {
    decode(&framed(id, payload), dialect).unwrap_err().to_string()
}

/// A launch ServerMessage of `depth` messages, each the only child of the one before. With `shared`, each also names
/// that child as a message parameter.
fn nested_message(depth: usize, shared: bool) -> Vec<u8> {
    let header =
        |bits: u8, slots: [i32; 7]| [&[bits, 0, 0, 0, 0, 0], slots.map(i32::to_le_bytes).as_flattened()].concat();
    // Read from 0 it is a map of one pair with the key "\x01"; read from 2, a list of one.
    let counts = [1, 1, 1];
    let parent = [&header(if shared { 0b10100 } else { 0b100 }, [-1, -1, 2, -1, 0, -1, -1])[..], &counts].concat();
    [vec![1, 0], parent.repeat(depth - 1), header(0, [-1; 7])].concat()
}

#[test]
fn a_frame_is_refused_by_its_header_alone() {
    let split = |length: i32, id: i32| {
        let mut header = BytesMut::from([length, id].map(i32::to_le_bytes).as_flattened());
        Frame::split_from(&mut header, 1000).map_err(|error| error.to_string())
    };
    assert_eq!(split(1000, 211), Ok(None));
    assert_eq!(split(1001, 211), Err("frame length: a size of 1001 is above the limit of 1000".into()));
    assert_eq!(split(-1, 211), Err("frame length: -1 is negative".into()));
    assert_eq!(split(0, -7), Err("packet id: -7 is negative".into()));
}

#[test]
fn a_compressed_packet_cannot_grow_past_the_limit_or_hide_its_size() {
    let bomb = zstd::bulk::compress(&vec![0; 2 << 20], 1).unwrap();
    assert!(
        refusal(23, &bomb, &Dialect::B51).ends_with("decompressed: a size of 2097152 is above the limit of 1048576")
    );

    let behind_a_small_frame = [zstd::bulk::compress(&[0], 1).unwrap(), bomb].concat();
    assert!(refusal(23, &behind_a_small_frame, &Dialect::B51).contains("bad Zstandard frame"));

    let mut compressor = zstd::bulk::Compressor::new(1).unwrap();
    compressor.include_contentsize(false).unwrap();
    let streamed = compressor.compress(&[0]).unwrap();
    assert!(refusal(23, &streamed, &Dialect::B51).contains("does not state its content size"));
}

#[test]
fn messages_nest_only_to_the_limit() {
    let nested = |depth| decode(&framed(210, &nested_message(depth, false)), &Dialect::LAUNCH);
    assert!(nested(MAX_DEPTH - 1).is_ok());
    assert_eq!(nested(MAX_DEPTH).unwrap_err().problem(), &WireProblem::TooDeep);
    assert_eq!(nested(5000).unwrap_err().problem(), &WireProblem::TooDeep);
}

#[test]
fn offsets_that_share_data_cannot_double_the_work_at_each_level() {
    let error = decode(&framed(210, &nested_message(MAX_DEPTH - 1, true)), &Dialect::LAUNCH).unwrap_err();
    assert_eq!(error.problem(), &WireProblem::Overlapping);
}

#[test]
fn an_error_names_the_field() {
    assert_eq!(refusal(1, &[0, 2], &Dialect::B51), "ClientDisconnect.kind: 2 is not one of the known values");
    assert_eq!(refusal(211, &[1, 5, b'a'], &Dialect::B51), "ChatMessage.message: the packet ends too early");
    assert_eq!(
        refusal(211, &[1, 0xff, 0xff, 0xff, 0xff, 8], &Dialect::B51),
        "ChatMessage.message: the varint is too long"
    );
    assert_eq!(refusal(105, &[1, 0, 0], &Dialect::B51), "ClientReady: a size of 3 is above the limit of 2");
    assert_eq!(refusal(32, &[0xff; 4], &Dialect::B101), "ViewRadius.value: -1 is negative");
}

#[test]
fn a_chat_line_is_as_long_as_its_dialect_allows() {
    let long = encode(ChatMessage { message: Some("a".repeat(256)) }, &Dialect::LAUNCH);
    assert!(decode(&long, &Dialect::LAUNCH).is_ok());
    assert_eq!(refusal(211, &long[8..], &Dialect::B51), "ChatMessage.message: a size of 256 is above the limit of 255");
}

#[test]
fn a_repeated_key_is_refused() {
    let params = Some(vec![("a".into(), ParamValue::Int(1)), ("b".into(), ParamValue::Int(2))]);
    let message = Some(FormattedMessage { params, ..FormattedMessage::default() });
    let mut bytes = encode(ServerMessage { kind: ChatType::Chat, message }, &Dialect::B51);
    *bytes.iter_mut().rfind(|byte| **byte == b'b').unwrap() = b'a';
    assert_eq!(decode(&bytes, &Dialect::B51).unwrap_err().problem(), &WireProblem::RepeatedKey);
}

#[test]
fn spare_bytes_unused_bits_padded_varints_and_bad_utf8_are_accepted_as_in_the_game() {
    for dialect in Dialect::ALL {
        let odd = framed(211, &[0xff, 0x82, 0x80, 0x00, b'a', 0xff, 1, 2, 3]);
        assert_eq!(decode(&odd, &dialect), Ok(ChatMessage { message: Some("a\u{fffd}".into()) }.into()));
        let ready = ClientReady { ready_for_chunks: true, ready_for_gameplay: false };
        let flags: &[u8] = if dialect == Dialect::B258 { &[0b1111_1101] } else { &[7, 0] };
        assert_eq!(decode(&framed(105, flags), &dialect), Ok(ready.into()));
    }
}

#[test]
fn a_missing_tail_of_absent_fields_is_noticed_only_from_build_100() {
    let movement = ClientMovement { absolute_position: Some(Position::new(1.0, 2.0, 3.0)), ..Default::default() };
    let short = |dialect| decode(&framed(108, &encode(movement, dialect)[8..148]), dialect);
    assert_eq!(short(&Dialect::LAUNCH), Ok(movement.into()));
    assert_eq!(short(&Dialect::B51), Ok(movement.into()));
    assert_eq!(short(&Dialect::B100).unwrap_err().problem(), &WireProblem::Truncated);
}

#[test]
fn an_unknown_packet_is_kept_as_it_came() {
    let packet = decode(&framed(106, &[0]), &Dialect::B51).unwrap();
    assert_eq!(packet, Packet::Other(Frame { id: 106, payload: vec![0].into() }));
    assert_eq!(encode(packet, &Dialect::B51), framed(106, &[0]));
}
