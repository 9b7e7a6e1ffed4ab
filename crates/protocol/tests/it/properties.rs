//! What holds for any packet and any bytes.

use bytes::BytesMut;
use fastrand::Rng;
use proptest::prelude::*;
use wayhold_protocol::packets::ClientTeleport;
use wayhold_protocol::{Dialect, Frame, Packet, SizeLimits, WireProblem};

use crate::samples::one_of_each_packet;
use crate::{decode, encode, exactly};

/// One random packet of each kind that the dialect has, with its frame.
fn frames(dialect: &Dialect, rng: &mut Rng) -> Vec<(Packet, BytesMut)> {
    let with_frame = |packet: Packet| {
        let mut bytes = BytesMut::new();
        let Err(error) = packet.encode(dialect, &mut bytes) else { return Some((packet, bytes)) };
        assert!(matches!(error.problem(), WireProblem::NotInDialect(_) | WireProblem::Negative(_)), "{error}");
        assert!(bytes.is_empty(), "a failed encoding leaves nothing behind");
        None
    };
    one_of_each_packet(rng).into_iter().filter_map(with_frame).collect()
}

fn any_dialect() -> impl Strategy<Value = Dialect> {
    proptest::sample::select(&Dialect::ALL[..])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn decoding_undoes_encoding(dialect in any_dialect(), seed: u64) {
        for (packet, bytes) in frames(&dialect, &mut Rng::with_seed(seed)) {
            let decoded = decode(&bytes, &dialect).unwrap();
            // Between them these two have every field, except those that left Connect.
            let is_as_in_b101 = matches!(packet, Packet::Ping(_) | Packet::Pong(_) | Packet::WorldSettings(_));
            let has_no_transform = matches!(packet, Packet::ClientTeleport(ClientTeleport { model_transform: None, .. }));
            let fullest = if is_as_in_b101 { Dialect::B101 } else { Dialect::B258 };
            if dialect == fullest && !has_no_transform && !matches!(packet, Packet::Connect(_)) {
                prop_assert_eq!(exactly(&decoded), exactly(&packet));
            }
            prop_assert_eq!(encode(decoded, &dialect), bytes);
        }
    }

    #[test]
    fn a_stream_gives_the_same_frames_however_it_is_cut(dialect in any_dialect(), seed: u64, step in 1..200_usize) {
        let sent: Vec<_> = frames(&dialect, &mut Rng::with_seed(seed)).into_iter().map(|(_, bytes)| bytes).collect();
        let (mut stream, mut received) = (BytesMut::new(), Vec::new());
        for piece in sent.concat().chunks(step) {
            stream.extend_from_slice(piece);
            while let Some(frame) = Frame::split_from(&mut stream, SizeLimits::FROM_CLIENT.frame).unwrap() {
                received.push(encode(Packet::Other(frame), &dialect));
            }
        }
        prop_assert_eq!(received, sent);
    }

    #[test]
    fn a_damaged_packet_is_refused_or_reads_as_a_valid_one(dialect in any_dialect(), seed: u64) {
        let mut rng = Rng::with_seed(seed);
        for (_, mut bytes) in frames(&dialect, &mut rng).into_iter().filter(|(_, bytes)| bytes.len() > 8) {
            for _ in 0..rng.u8(1..4) {
                let at = rng.usize(8..bytes.len());
                bytes[at] = rng.u8(..);
            }
            let mut again = BytesMut::new();
            if let Ok(packet) = decode(&bytes, &dialect) && packet.encode(&dialect, &mut again).is_ok() {
                prop_assert_eq!(exactly(&decode(&again, &dialect).unwrap()), exactly(&packet));
            }
        }
    }
}
