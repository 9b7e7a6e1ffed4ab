//! Statements on a database whose schema is known to be ours.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::pool::{Pool, Queue};
use super::{Address, Connection, Failure, Parameter, Row};
use crate::backend::Write;
use crate::{Options, Result, StorageError};

/// How often one statement is tried when it loses a deadlock, or a certification on Galera.
const MAX_ATTEMPTS: u32 = 8;

pub struct Database<C: Connection> {
    pool: Pool<C>,
    read_only: bool,
    /// Whether the tables have been seen, at our version.
    ready: AtomicBool,
}

impl<C: Connection> Database<C> {
    pub async fn open(address: Address, options: &Options) -> Result<Self> {
        let database = Self { pool: Pool::new(address), read_only: options.read_only, ready: AtomicBool::new(false) };
        if !database.has_tables().await? && !options.read_only && !options.bare {
            database.migrate().await?;
        }
        Ok(database)
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    /// Decodes each row. A database that nobody has set up has none; one that loses its tables later is an error.
    pub async fn select<T>(
        &self,
        sql: &'static str,
        parameters: &[Parameter<'_>],
        decode: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        if !self.has_tables().await? {
            return Ok(Vec::new());
        }
        self.query(sql, parameters).await?.iter_mut().map(decode).collect()
    }

    pub async fn query(&self, sql: &'static str, parameters: &[Parameter<'_>]) -> Result<Vec<Row>, Failure> {
        let mut attempts = 1..MAX_ATTEMPTS;
        loop {
            let mut connection = self.pool.borrow(Queue::Usual).await.map_err(Failure::Other)?;
            let outcome = connection.query(sql, parameters).await;
            let reused = connection.reused;
            match connection.give_back(outcome) {
                Err(Failure::Race) if attempts.next().is_some() => {}
                Err(failure) if failure.is_unavailable() && reused && attempts.next().is_some() => {}
                outcome => return outcome,
            }
        }
    }

    /// Commits one statement, and answers whether it matched a row.
    pub async fn change(&self, sql: &'static str, parameters: &[Parameter<'_>]) -> Result<bool> {
        self.change_in(Queue::Usual, sql, parameters).await
    }

    pub async fn change_in(&self, queue: Queue, sql: &'static str, parameters: &[Parameter<'_>]) -> Result<bool> {
        self.migrate().await?;
        let mut connection = self.pool.borrow(queue).await?;
        let outcome = match execute(&mut *connection, sql, parameters).await {
            Ok(0) => secure_earlier_commits(&mut *connection).await.map(|()| false),
            outcome => outcome.map(|_| true),
        };
        Ok(connection.give_back(outcome)?)
    }

    pub async fn commit(&self, writes: &[Arc<Write>]) -> Result<bool> {
        self.migrate().await?;
        let mut connection = self.pool.borrow(Queue::Usual).await?;
        let outcome = match connection.commit(writes).await {
            Err(Failure::Race) => secure_earlier_commits(&mut *connection).await.map(|()| false),
            outcome => outcome.map(|()| true),
        };
        Ok(connection.give_back(outcome)?)
    }

    pub async fn has_tables(&self) -> Result<bool> {
        if self.ready.load(Ordering::Relaxed) {
            return Ok(true);
        }
        let found = self.version().await?;
        if found > 0 {
            self.migrate_from(found).await?;
        }
        Ok(found > 0)
    }

    async fn version(&self) -> Result<usize> {
        let found = match self.query("SELECT max(version) FROM wayhold_schema", &[]).await {
            Err(Failure::NoTable(_)) => None,
            rows => rows?.first_mut().map(Row::optional_integer).transpose()?.flatten(),
        };
        let found = found.map_or(0, |found| found.try_into().unwrap_or(u32::MAX));
        let supported = C::MIGRATIONS.len();
        if found as usize > supported {
            return Err(StorageError::NewerFormat { found, supported: supported as u32 });
        }
        Ok(found as usize)
    }

    async fn migrate(&self) -> Result<()> {
        if self.read_only {
            return Err(StorageError::ReadOnly);
        }
        if self.has_tables().await? { Ok(()) } else { self.migrate_from(0).await }
    }

    async fn migrate_from(&self, mut version: usize) -> Result<()> {
        while let Some(script) = C::MIGRATIONS.get(version) {
            if self.read_only {
                return Err(StorageError::ReadOnly);
            }
            let mut connection = self.pool.borrow(Queue::Usual).await?;
            let outcome = connection.migrate(script).await;
            let outcome = connection.give_back(outcome);
            // Losing to another server shows as one of several errors. What counts is that the step has been made.
            let before = std::mem::replace(&mut version, self.version().await?);
            if version <= before {
                return Err(outcome.err().map_or_else(super::connection::altered, Into::into));
            }
        }
        self.ready.store(true, Ordering::Relaxed);
        Ok(())
    }
}

async fn execute<C: Connection>(
    connection: &mut C,
    sql: &'static str,
    parameters: &[Parameter<'_>],
) -> Result<u64, Failure> {
    let mut attempts = 1..MAX_ATTEMPTS;
    loop {
        match connection.execute(sql, parameters).await {
            Err(Failure::Race) if attempts.next().is_some() => {}
            outcome => return outcome,
        }
    }
}

/// A write that finds its row changed may be the repeat of one whose answer was lost, and the caller will then take the
/// first as confirmed. That one can be visible without being on disk or on the standby. The log is written in order, so
/// once a later commit is confirmed, it is safe too.
async fn secure_earlier_commits<C: Connection>(connection: &mut C) -> Result<(), Failure> {
    if connection.shows_unsafe_commits() {
        execute(connection, "UPDATE wayhold_schema SET flushes = flushes + 1 WHERE version = 1", &[]).await?;
    }
    Ok(())
}
