//! Tests of the protocol through its public API.

mod bad_input;
mod build_258;
mod properties;
mod samples;
mod sessions;
mod vectors;

use bytes::BytesMut;
use wayhold_protocol::{Dialect, Error, Frame, Packet, SizeLimits};

fn encode(packet: impl Into<Packet>, dialect: &Dialect) -> BytesMut {
    let mut bytes = BytesMut::new();
    packet.into().encode(dialect, &mut bytes).unwrap();
    bytes
}

fn decode(bytes: &[u8], dialect: &Dialect) -> Result<Packet, Error> {
    let mut stream = BytesMut::from(bytes);
    let frame = Frame::split_from(&mut stream, SizeLimits::FROM_CLIENT.frame)?.expect("a whole frame");
    assert!(stream.is_empty(), "one frame");
    frame.decode(dialect, SizeLimits::FROM_CLIENT)
}

fn framed(id: i32, payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as i32).to_le_bytes(), &id.to_le_bytes(), payload].concat()
}

/// Unlike `==`, this tells -0.0 from 0.0 and takes NaN for itself.
fn exactly(packet: &Packet) -> String {
    format!("{packet:?}")
}
