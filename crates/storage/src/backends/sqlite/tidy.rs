//! Giving space back to the file system, and the indexes that an older database lacks.

use rusqlite::Connection;

use super::Database;
use super::schema::OPTIONAL_INDEXES;
use crate::Result;

/// SQLite fills free pages again by itself. The file is rewritten only once they are a third of it, and this many bytes.
const MIN_FREE_BYTES: u64 = 128 << 10;

/// Nobody can save while the file is rewritten. Up to this size, that is over long before a lease is in doubt.
const MAX_BYTES_REWRITTEN_UNDER_SERVERS: u64 = 32 << 20;

/// Gives the number of bytes by which the file shrank.
pub(super) fn tidy(database: &Database, may_pause: bool) -> Result<u64> {
    if !database.exists()? {
        return Ok(0);
    }
    let count_indexes = "SELECT count(*) FROM sqlite_schema WHERE name IN ('inbox_in_order', 'inbox_unsuccessful')";
    if database.read(|connection| Ok(connection.query_row(count_indexes, [], |row| row.get::<_, i64>(0))?))? < 2 {
        database.write(|connection| Ok(connection.execute_batch(OPTIONAL_INDEXES)?))?;
    }

    let (size, free) = database.read(size_and_free)?;
    if free < MIN_FREE_BYTES.max(size / 3) {
        return Ok(0);
    }
    if !may_pause && size - free > MAX_BYTES_REWRITTEN_UNDER_SERVERS {
        tracing::info!(
            "{} has {} MB free, which saves will fill; to shrink it, run `wayhold thin` while no server runs",
            database.path.display(),
            free / 1_000_000
        );
        return Ok(0);
    }
    let rewritten = database.writer()?.execute_batch("VACUUM");
    // The new file passes through the log, and so does as much of it as was written before a failure.
    let truncated = database.truncate_log();
    rewritten?;
    truncated?;
    Ok(size.saturating_sub(database.read(size_and_free)?.0))
}

fn size_and_free(connection: &Connection) -> Result<(u64, u64)> {
    let sql = "SELECT page_count * page_size, freelist_count * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    let (size, free) = connection.query_row(sql, [], |row| <(i64, i64)>::try_from(row))?;
    Ok((size as u64, free as u64))
}
