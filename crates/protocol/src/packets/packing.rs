//! Between a frame's payload and a packet's fields: size limits and compression.

use bytes::BytesMut;

use super::movement::ClientMovement;
use crate::codec::{Codec, Plain, Reader, Structure, Writer};
use crate::{Dialect, Error, Frame, SizeLimits, WireProblem};

/// What is done to a kind of packet between its frame and its fields.
#[derive(Clone, Copy)]
pub(super) enum Packing {
    /// Nothing.
    Bare,
    /// The game has a limit of its own for it.
    AtMost(usize),
    /// One Zstandard frame that states its content size.
    Compressed,
    /// Its length may choose the layout: see the dialect's `takes_launch_movement`.
    Movement,
}

impl Packing {
    pub fn read<S: Structure>(self, frame: &Frame, dialect: &Dialect, limits: SizeLimits) -> Result<S, Error> {
        let mut dialect = dialect;
        let mut payload = &frame.payload[..];
        let decompressed;
        match self {
            Self::Bare => {}
            Self::AtMost(limit) => _ = Error::check_size(payload.len(), limit)?,
            Self::Compressed => {
                decompressed = decompress(payload, limits.decompressed)?;
                payload = &decompressed;
            }
            Self::Movement => {
                let launch_size = Codec::<ClientMovement>::fixed_size(&Plain, &Dialect::LAUNCH);
                if dialect.takes_launch_movement && launch_size == Some(payload.len()) {
                    dialect = &Dialect::LAUNCH;
                }
            }
        }
        Error::check_size(payload.len(), Codec::<S>::fixed_size(&Plain, dialect).unwrap_or(usize::MAX))?;
        Plain.read(&mut Reader::new(dialect, payload))
    }

    pub fn write(self, packet: &impl Structure, dialect: &Dialect, out: &mut BytesMut) -> Result<(), Error> {
        let start = out.len();
        Plain.write(packet, &mut Writer::new(dialect, out))?;
        if matches!(self, Self::Compressed) {
            let compressed = zstd::bulk::compress(&out[start..], 1).map_err(compression)?;
            out.truncate(start);
            out.extend_from_slice(&compressed);
        }
        Ok(())
    }
}

fn decompress(payload: &[u8], limit: usize) -> Result<Vec<u8>, Error> {
    let size = zstd::zstd_safe::get_frame_content_size(payload).map_err(compression)?;
    let size = size.ok_or_else(|| compression("it does not state its content size"))?;
    if size > limit as u64 {
        return Err(Error::from(WireProblem::TooLarge { size, limit }).within("decompressed"));
    }
    // Into a buffer of the stated size, so a frame that lies about it fails instead of growing.
    let mut content = Vec::with_capacity(size as usize);
    let mut decompressor = zstd::bulk::Decompressor::new().map_err(compression)?;
    decompressor.decompress_to_buffer(payload, &mut content).map_err(compression)?;
    Ok(content)
}

fn compression(cause: impl ToString) -> Error {
    WireProblem::Compression(cause.to_string()).into()
}
