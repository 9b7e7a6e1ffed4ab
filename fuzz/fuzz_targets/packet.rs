//! Any payload, as any packet of any dialect: whatever decodes must encode and decode to the same again.
//!
//! The input is a byte for the dialect, two for the packet's id, and the payload.

#![no_main]

use bytes::{Bytes, BytesMut};
use wayhold_protocol::{Dialect, Frame, SizeLimits, WireProblem};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [dialect, low, high, payload @ ..] = input else { return };
    let dialect = &Dialect::ALL[usize::from(*dialect) % Dialect::ALL.len()];
    let frame = Frame { id: u16::from_le_bytes([*low, *high & 1]).into(), payload: Bytes::copy_from_slice(payload) };
    let Ok(packet) = frame.decode(dialect, SizeLimits::FROM_CLIENT) else { return };

    let mut stream = BytesMut::new();
    if let Err(error) = packet.encode(dialect, &mut stream) {
        // A bad byte in text reads as U+FFFD, which is longer and is not ASCII.
        assert!(matches!(error.problem(), WireProblem::TooLarge { .. } | WireProblem::NotAscii), "{error}");
        assert!(format!("{packet:?}").contains('\u{fffd}'), "{error}");
        return;
    }
    let frame = Frame::split_from(&mut stream, usize::MAX).unwrap().unwrap();
    // Debug text, because NaN is not equal to itself.
    assert_eq!(format!("{:?}", frame.decode(dialect, SizeLimits::FROM_SERVER).unwrap()), format!("{packet:?}"));
});
