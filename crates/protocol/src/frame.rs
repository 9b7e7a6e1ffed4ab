//! Packets on a stream: a length, an id and a payload.

use bytes::{Buf, BufMut, Bytes, BytesMut};

use crate::Error;

const HEADER_SIZE: usize = 8;

/// The largest payload that the game reads.
const GAME_MAX_PAYLOAD: usize = 1_677_721_600;

/// How much a peer can make us hold for one packet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SizeLimits {
    /// The most bytes in a payload as it is sent.
    pub frame: usize,
    /// The most bytes in a payload once it is decompressed.
    pub decompressed: usize,
}

impl SizeLimits {
    /// For a server. A client's largest packet, a Connect with every field full, has 38 KB.
    pub const FROM_CLIENT: Self = Self { frame: 256 << 10, decompressed: 1 << 20 };
    /// For a client, which has one peer and may be sent lists of assets.
    pub const FROM_SERVER: Self = Self { frame: 16 << 20, decompressed: 16 << 20 };
}

/// One packet, not yet decoded.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Frame {
    /// Which packet it is, in the connection's dialect.
    pub id: i32,
    /// Everything after the header.
    pub payload: Bytes,
}

impl Frame {
    /// Takes the first frame off `stream`, if all of it is there.
    ///
    /// A length above `limit` is refused as soon as the header has arrived. After an error the stream is of no use.
    pub fn split_from(stream: &mut BytesMut, limit: usize) -> Result<Option<Self>, Error> {
        let Some(mut header) = stream.get(..HEADER_SIZE) else { return Ok(None) };
        let length = Error::check_sign(header.get_i32_le()).and_then(|length| Error::check_size(length, limit));
        let length = length.map_err(|error| error.within("frame length"))?;
        let id = header.get_i32_le();
        Error::check_sign(id).map_err(|error| error.within("packet id"))?;
        if stream.len() < HEADER_SIZE + length {
            return Ok(None);
        }
        stream.advance(HEADER_SIZE);
        Ok(Some(Self { id, payload: stream.split_to(length).freeze() }))
    }
}

/// Appends a frame around what `payload` appends. On an error `out` is left as it was.
pub(crate) fn write_frame(
    id: i32,
    out: &mut BytesMut,
    payload: impl FnOnce(&mut BytesMut) -> Result<(), Error>,
) -> Result<(), Error> {
    let start = out.len();
    // The length is filled in once it is known.
    out.put_i32_le(0);
    out.put_i32_le(id);
    let length = payload(out).and_then(|()| Error::check_size(out.len() - start - HEADER_SIZE, GAME_MAX_PAYLOAD));
    match length {
        Ok(length) => {
            (&mut out[start..]).put_i32_le(length as i32);
            Ok(())
        }
        Err(error) => {
            out.truncate(start);
            Err(error)
        }
    }
}
