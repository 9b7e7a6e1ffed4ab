//! A place in a payload, and the limits that hold across it.

use bytes::{BufMut, BytesMut};

use crate::{Dialect, Error, WireProblem};

/// How deep structures may nest, the packet included. Only messages nest freely, and real ones have a few levels.
pub const MAX_DEPTH: usize = 32;

pub(crate) struct Reader<'a> {
    pub dialect: &'a Dialect,
    /// May lie past the end, which is an error only once something is read there.
    pub at: usize,
    pub depth: usize,
    payload: &'a [u8],
    /// Offsets can point at the same bytes, so the payload's size alone does not bound the work.
    bytes_allowed: usize,
}

impl<'a> Reader<'a> {
    pub fn new(dialect: &'a Dialect, payload: &'a [u8]) -> Self {
        Self { dialect, at: 0, depth: 0, payload, bytes_allowed: payload.len().saturating_mul(4) }
    }

    pub fn remaining(&self) -> usize {
        self.payload.len().saturating_sub(self.at)
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Error> {
        let bytes = self.payload.get(self.at..).and_then(|rest| rest.get(..count)).ok_or(WireProblem::Truncated)?;
        self.bytes_allowed = self.bytes_allowed.checked_sub(count).ok_or(WireProblem::Overlapping)?;
        self.at += count;
        Ok(bytes)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        Ok(self.take(N)?.try_into().expect("N bytes were taken"))
    }

    /// Seven bits to a byte, lowest first. The top bit says that another byte follows.
    pub fn varint(&mut self) -> Result<usize, Error> {
        let mut value = 0_u64;
        for shift in [0, 7, 14, 21, 28] {
            let [byte] = self.array()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 && value <= i32::MAX as u64 {
                return Ok(value as usize);
            }
        }
        Err(WireProblem::BadVarint.into())
    }

    /// A count of bytes or items. Each takes at least a byte, so a count that cannot fit fails before any work.
    pub fn count(&mut self, limit: usize) -> Result<usize, Error> {
        let count = Error::check_size(self.varint()?, limit)?;
        if count > self.remaining() { Err(WireProblem::Truncated.into()) } else { Ok(count) }
    }
}

pub(crate) struct Writer<'a> {
    pub dialect: &'a Dialect,
    pub bytes: &'a mut BytesMut,
    pub depth: usize,
}

impl<'a> Writer<'a> {
    pub fn new(dialect: &'a Dialect, bytes: &'a mut BytesMut) -> Self {
        Self { dialect, bytes, depth: 0 }
    }

    pub fn count(&mut self, count: usize, limit: usize) -> Result<(), Error> {
        let mut rest = Error::check_size(count, limit)?;
        while rest >= 0x80 {
            self.bytes.put_u8(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.bytes.put_u8(rest as u8);
        Ok(())
    }
}
