//! What differs between database servers.

use std::error::Error;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use uuid::Uuid;

use super::{Address, Host};
use crate::backend::Write;
use crate::{Result, StorageError};

/// How long a session may wait for a lock, or keep a transaction open in silence. It is well inside a lease, so that a
/// frozen server cannot keep its players by holding their rows.
pub const PATIENCE_SECONDS: u32 = 5;

/// One session with a server. One that fails as unavailable, or whose call is dropped, is never used again.
///
/// Statements are written for PostgreSQL, with `{now}` for the database's clock in milliseconds, and `{then}` for a
/// join that should read its left side first.
#[async_trait]
pub trait Connection: Sized + Send + 'static {
    /// The script that leads to each version of the schema, from 1. Several servers may run one at once, and any of
    /// them may be killed half-way.
    const MIGRATIONS: &[&str];

    /// What is remembered of one host, from one connection to the next.
    type Memory: Default + Send + Sync;

    /// Logs in, and sets the session up for durable commits and current reads.
    async fn open(address: &Address, host: &Host, memory: &Self::Memory) -> Result<Self, Failure>;

    /// Fails unless this server is one that may be written to, and so has every confirmed commit.
    async fn check(&mut self) -> Result<(), Failure>;

    /// The rows of one statement, from one snapshot.
    async fn query(&mut self, sql: &'static str, parameters: &[Parameter<'_>]) -> Result<Vec<Row>, Failure>;

    /// Commits one statement, and counts the rows that it matched.
    async fn execute(&mut self, sql: &'static str, parameters: &[Parameter<'_>]) -> Result<u64, Failure>;

    /// Runs one of [`MIGRATIONS`](Self::MIGRATIONS).
    async fn migrate(&mut self, script: &'static str) -> Result<(), Failure>;

    /// As [`Backend::commit`](crate::backend::Backend::commit), with [`Failure::Race`] for false.
    async fn commit(&mut self, writes: &[Arc<Write>]) -> Result<(), Failure>;

    /// Whether a commit can be seen by others before it is safe from a crash or a fail-over.
    fn shows_unsafe_commits(&self) -> bool;

    /// The server's setting under which a power cut can lose a confirmed commit, if it has one. No session can change it.
    fn unsafe_setting(&self) -> Option<&'static str>;

    /// Logs out.
    async fn close(self);
}

/// Why a call on a connection failed.
#[derive(Debug)]
pub enum Failure {
    /// Another transaction came first, and nothing was changed.
    Race,
    /// A table does not exist, or is hidden from this account.
    NoTable(StorageError),
    /// The server or the account has all the connections that it may.
    Full(StorageError),
    Other(StorageError),
}

impl Failure {
    pub fn unavailable(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Other(StorageError::unavailable(cause))
    }

    /// Whether it casts doubt on the connection.
    pub fn is_unavailable(&self) -> bool {
        matches!(self, Self::Full(_) | Self::Other(StorageError::Unavailable(_)))
    }
}

impl From<Failure> for StorageError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Race => Self::unavailable("the database keeps giving way to other transactions"),
            Failure::NoTable(error) | Failure::Full(error) | Failure::Other(error) => error,
        }
    }
}

/// A value for a statement's `$1`, `$2` and so on.
#[derive(Clone, Copy)]
pub enum Parameter<'a> {
    Integer(u64),
    Bytes(&'a [u8]),
    Player(Uuid),
    /// For `= ANY($1)`. Never empty.
    Players(&'a [Uuid]),
    /// For `= ANY($1)`. Never empty.
    Integers(&'a [i64]),
}

/// One column of one row. A UUID is its 16 bytes.
pub enum Cell {
    Null,
    Integer(i64),
    Bytes(Bytes),
}

/// A row, whose columns are taken from left to right.
pub struct Row(std::vec::IntoIter<Cell>);

impl Row {
    pub fn new(cells: Vec<Cell>) -> Self {
        Self(cells.into_iter())
    }

    pub fn optional_integer(&mut self) -> Result<Option<u64>> {
        match self.0.next() {
            Some(Cell::Null) => Ok(None),
            Some(Cell::Integer(number @ 0..)) => Ok(Some(number as u64)),
            _ => Err(altered()),
        }
    }

    pub fn integer(&mut self) -> Result<u64> {
        self.optional_integer()?.ok_or_else(altered)
    }

    pub fn bytes(&mut self) -> Result<Bytes> {
        match self.0.next() {
            Some(Cell::Bytes(bytes)) => Ok(bytes),
            _ => Err(altered()),
        }
    }

    pub fn text(&mut self) -> Result<String> {
        String::from_utf8(self.bytes()?.into()).map_err(|_| altered())
    }

    pub fn player(&mut self) -> Result<Uuid> {
        Uuid::from_slice(&self.bytes()?).map_err(|_| altered())
    }

    pub fn last_as_player(&mut self) -> Result<Uuid> {
        Self::new(self.0.next_back().into_iter().collect()).player()
    }
}

pub fn altered() -> StorageError {
    StorageError::rejected("a wayhold_ table holds a value that Wayhold did not write")
}

/// One kind of row from every write of a batch.
pub fn rows_of<'a, R>(writes: &'a [Arc<Write>], rows: impl Fn(&'a Write) -> &'a Vec<R>) -> Vec<(&'a Write, &'a R)> {
    writes.iter().flat_map(|write| rows(write).iter().map(move |row| (&**write, row))).collect()
}
