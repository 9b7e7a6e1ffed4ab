//! Noticing that a database's files were deleted, replaced or cut short while they are open.
//!
//! SQLite goes on committing to a file that no longer has a name, and reports success. So the files are looked at before
//! and after each write. The usual look is three `stat`s and one read of 32 bytes.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rusqlite::Connection;

use crate::Result;
use crate::files::{failed, if_present, with_suffix};
use crate::os::{FileId, file_id};

const LOG_HEADER_BYTES: usize = 32;
const FRAME_HEADER_BYTES: u64 = 24;

/// How every log begins. The fourth byte tells the byte order.
const LOG_MAGIC: [u8; 3] = [0x37, 0x7f, 0x06];

/// What is wrong with the files.
pub(super) enum Finding {
    /// One of them is no longer under its name. What is open is still whole.
    Moved,
    /// Something that they held is gone.
    Damaged(String),
    /// The database has changed and no checkpoint explains it. Only reading all of it can tell whether it is sound.
    Rewritten,
}

/// The files of one connection, as they were at the last look.
pub(super) struct Guard {
    path: PathBuf,
    pub id: FileId,
    length: u64,
    modified: Option<SystemTime>,
    /// `None` on a file system where SQLite keeps none.
    log: Option<Log>,
}

struct Log {
    path: PathBuf,
    id: FileId,
    /// SQLite locks the database and the index, and closing either would drop those locks. It never locks the log.
    file: File,
    index_path: PathBuf,
    index_id: FileId,
    /// It changes each time that SQLite starts the log afresh, which is the only time that the log may shrink.
    header: Header,
    length: u64,
    /// The header, and how many frames were in the database, at the last checkpoint that was seen.
    checkpoint: (Header, u64),
}

/// `None` while the log is empty.
type Header = Option<[u8; LOG_HEADER_BYTES]>;

impl Guard {
    /// Starts from the files as they are, once a connection has read from them.
    pub fn new(path: &Path) -> Result<Self> {
        let database = fs::metadata(path).map_err(failed("read", path))?;
        Ok(Self {
            path: path.to_owned(),
            id: file_id(&database),
            length: database.len(),
            modified: database.modified().ok(),
            log: Log::open(path).map_err(failed("read the log of", path))?,
        })
    }

    /// Looks at the files, between two of `connection`'s transactions. A finding is repeated until it is put right.
    pub fn look(&mut self, connection: &Connection) -> Result<Option<Finding>> {
        let mut has_restarted = false;
        if let Some(log) = &mut self.log {
            let header = log.header()?;
            let (Some(found), Some(_)) = (at(&log.path, log.id)?, at(&log.index_path, log.index_id)?) else {
                return Ok(Some(Finding::Moved));
            };
            has_restarted = header != log.header;
            if (has_restarted || found.len() < log.length) && log.lacks_frames(connection, header)? {
                return Ok(Some(Finding::Damaged("its log was cut short or overwritten".into())));
            }
            log.header = header;
            log.length = found.len();
        }
        let Some(found) = at(&self.path, self.id)? else { return Ok(Some(Finding::Moved)) };
        if found.len() == 0 {
            return Ok(Some(Finding::Damaged("it was emptied".into())));
        }
        if (found.len(), found.modified().ok()) == (self.length, self.modified) {
            return Ok(None);
        }
        let is_cut_short = found.len() < self.length
            && found.len() < setting(connection, "page_count")? * setting(connection, "page_size")?;
        let is_explained = match &mut self.log {
            Some(log) => log.has_new_checkpoint(connection)? || has_restarted,
            None => true,
        };
        if is_cut_short || !is_explained {
            return Ok(Some(Finding::Rewritten));
        }
        self.length = found.len();
        self.modified = found.modified().ok();
        Ok(None)
    }
}

impl Log {
    fn open(database: &Path) -> io::Result<Option<Self>> {
        let path = with_suffix(database, "-wal");
        let index_path = with_suffix(database, "-shm");
        let Some(file) = if_present(File::open(&path))? else { return Ok(None) };
        let id = file_id(&file.metadata()?);
        let index_id = file_id(&fs::metadata(&index_path)?);
        Ok(Some(Self { path, id, file, index_path, index_id, header: None, length: 0, checkpoint: (None, 0) }))
    }

    fn header(&self) -> Result<Header> {
        let mut header = [0; LOG_HEADER_BYTES];
        let mut file = &self.file;
        match file.rewind().and_then(|()| file.read_exact(&mut header)) {
            Ok(()) => Ok(Some(header)),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
            Err(error) => Err(failed("read", &self.path)(error)),
        }
    }

    /// Whether the log, which began with `header` just now, has lost frames that SQLite counts on.
    fn lacks_frames(&self, connection: &Connection, header: Header) -> Result<bool> {
        let (frames, _) = count_frames(connection)?;
        let length = self.file.metadata().map_err(failed("read", &self.path))?.len();
        // A header that has changed meanwhile means that another process has started the log afresh.
        if frames == 0 || self.header()? != header {
            return Ok(false);
        }
        let needed = LOG_HEADER_BYTES as u64 + frames * (FRAME_HEADER_BYTES + setting(connection, "page_size")?);
        // A commit to a log that was cut makes it long enough again, and leaves a hole.
        let was_cut =
            header == self.header && length < self.length && length < setting(connection, "journal_size_limit")?;
        Ok(!header.is_some_and(|header| header.starts_with(&LOG_MAGIC)) || length < needed || was_cut)
    }

    /// Whether a checkpoint has been made since the last one that was seen, or may be under way in another process.
    fn has_new_checkpoint(&mut self, connection: &Connection) -> Result<bool> {
        let (frames, copied) = count_frames(connection)?;
        let is_new = copied > 0 && self.checkpoint != (self.header, copied);
        self.checkpoint = (self.header, copied);
        Ok(is_new || (copied < frames && frames >= setting(connection, "wal_autocheckpoint")?))
    }
}

/// The file at `path`, if that is still the one with this `id`.
fn at(path: &Path, id: FileId) -> Result<Option<Metadata>> {
    Ok(if_present(fs::metadata(path)).map_err(failed("read", path))?.filter(|found| file_id(found) == id))
}

/// How many frames the log has, and how many of those a checkpoint has copied into the database.
fn count_frames(connection: &Connection) -> Result<(u64, u64)> {
    let (_, frames, copied) =
        connection.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| <(bool, i64, i64)>::try_from(row))?;
    Ok((frames.max(0) as u64, copied.max(0) as u64))
}

fn setting(connection: &Connection, name: &str) -> Result<u64> {
    Ok(connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0))? as u64)
}
