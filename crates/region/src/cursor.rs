use crate::error::{Result, damaged};

/// The game's longest have about 100.
const MAX_NAME_BYTES: u16 = 1024;

/// Reads a component's binary data from the front.
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| damaged("a component's data ends too early"))
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.bytes(N)?.try_into().expect("as many as were asked for"))
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    /// Big-endian, as all numbers in a section are.
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn name(&mut self) -> Result<Box<str>> {
        let length = self.u16()?;
        if length > MAX_NAME_BYTES {
            return Err(damaged(format_args!("a block's name has more than {MAX_NAME_BYTES} bytes")));
        }
        Ok(str::from_utf8(self.bytes(length.into())?).map_err(damaged)?.into())
    }
}
