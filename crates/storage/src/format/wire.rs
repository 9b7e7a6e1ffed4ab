//! The fields of a stored record: a format version, variable-length integers, and counted bytes.

use bytes::Bytes;
use jiff::Timestamp;
use uuid::Uuid;

use crate::{Result, StorageError};

const VERSION: u8 = 1;

pub(super) struct Writer(pub Vec<u8>);

impl Writer {
    pub fn versioned() -> Self {
        let mut bytes = Vec::with_capacity(128);
        bytes.push(VERSION);
        Self(bytes)
    }

    pub fn number(&mut self, mut number: u64) -> &mut Self {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
        self
    }

    /// Ends a record with a number that is usually 0, and is then left out. Readers from before that field pass over it.
    pub fn last_number(&mut self, number: u64) -> &mut Self {
        if number == 0 { self } else { self.number(number) }
    }

    pub fn bits(&mut self, bits: u64) -> &mut Self {
        self.0.extend(bits.to_le_bytes());
        self
    }

    pub fn time(&mut self, time: Timestamp) -> &mut Self {
        self.number(time.as_millisecond() as u64)
    }

    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.number(bytes.as_ref().len() as u64).0.extend(bytes.as_ref());
        self
    }

    pub fn optional<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T) -> &mut Self) -> &mut Self {
        self.number(value.is_some().into());
        match value {
            Some(value) => write(self, value),
            None => self,
        }
    }

    pub fn finish(&mut self) -> Bytes {
        std::mem::take(&mut self.0).into()
    }
}

/// Each call gives `None` where the record is cut short or malformed.
pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// Reads one of `player`'s records, called `what` if it turns out to be damaged.
    pub fn versioned<T>(
        player: Uuid,
        what: &str,
        bytes: &'a [u8],
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Result<T> {
        let value = match bytes.split_first() {
            Some((&VERSION, fields)) => read(&mut Self(fields)),
            Some((&found, _)) if found > VERSION => {
                return Err(StorageError::NewerFormat { found: found.into(), supported: VERSION.into() });
            }
            _ => None,
        };
        value.ok_or_else(|| StorageError::damaged(player, format_args!("{what} in storage is malformed")))
    }

    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    pub fn last_number(&mut self) -> Option<u64> {
        if self.0.is_empty() { Some(0) } else { self.number() }
    }

    pub fn size(&mut self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    pub fn bits(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.0.split_off(..8)?.try_into().ok()?))
    }

    pub fn time(&mut self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.number()? as i64).ok()
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let size = self.size()?;
        self.0.split_off(..size)
    }

    pub fn text(&mut self) -> Option<String> {
        str::from_utf8(self.bytes()?).ok().map(String::from)
    }

    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        if self.number()? == 0 { Some(None) } else { read(self).map(Some) }
    }
}
