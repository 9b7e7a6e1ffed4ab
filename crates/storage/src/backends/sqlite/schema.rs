//! The tables, their version, and bringing a database up to it.

use rusqlite::Connection;

use super::rows::transact;
use crate::{Result, StorageError};

/// "WYHD".
const APPLICATION_ID: i32 = 0x5759_4844;

/// Each entry takes the schema one version further.
pub(super) const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];

/// Reading is right without these, only slower, and every version keeps them up to date. So they are no new schema.
pub(super) const OPTIONAL_INDEXES: &str = "
    CREATE INDEX IF NOT EXISTS inbox_in_order ON inbox (player);
    CREATE INDEX IF NOT EXISTS inbox_unsuccessful ON inbox (player) WHERE state < 3;";

/// Refuses a newer schema, and another program's database.
pub(super) fn version(connection: &Connection) -> Result<usize> {
    let sql = "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    let supported = MIGRATIONS.len() as u32;
    match connection.query_row(sql, [], |row| <(i32, u32, bool)>::try_from(row))? {
        (APPLICATION_ID, found, _) if found > supported => Err(StorageError::NewerFormat { found, supported }),
        (APPLICATION_ID, found, _) => Ok(found as usize),
        (0, 0, false) => Ok(0),
        _ => Err(StorageError::rejected("this is another program's database; give Wayhold a file of its own")),
    }
}

pub(super) fn migrate(connection: &Connection) -> Result<()> {
    transact(connection, "BEGIN IMMEDIATE", || {
        for step in &MIGRATIONS[version(connection)?..] {
            connection.execute_batch(step)?;
        }
        connection.execute_batch(OPTIONAL_INDEXES)?;
        connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        connection.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
        Ok(((), true))
    })
}
