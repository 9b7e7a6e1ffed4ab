//! Small values that all servers share, such as warps.

use bytes::Bytes;
use wayhold_document::MAX_DOCUMENT_BYTES;

use super::Storage;
use crate::Result;
use crate::backend::{RecordRow, check_key};
use crate::error::within_limit;

/// A shared value, as it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The value.
    pub value: Bytes,
    stamp: u64,
}

impl Storage {
    /// The shared value under `key`.
    pub async fn record(&self, key: &str) -> Result<Option<Record>> {
        check_key(key, "a record's key")?;
        let row = self.answered(self.0.backend.records(Some(key))).await?.pop();
        Ok(row.map(|RecordRow { value, stamp, .. }| Record { value, stamp }))
    }

    /// Stores `value` if the record is still as it was `read`, and answers whether it did. On false, read it and try
    /// again. After [`Unavailable`](crate::StorageError::Unavailable) it may be either.
    pub async fn swap_record(&self, key: &str, read: Option<&Record>, value: impl Into<Bytes>) -> Result<bool> {
        self.check_writable()?;
        check_key(key, "a record's key")?;
        let row = RecordRow { key: key.to_owned(), stamp: self.0.tokens.next(), value: value.into() };
        within_limit(row.value.len(), MAX_DOCUMENT_BYTES, "a record")?;
        self.answered(self.0.backend.swap_record(&row, read.map(|record| record.stamp))).await
    }
}
