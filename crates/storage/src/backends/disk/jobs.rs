//! Writes and deletes players' files, many at a time.

use bytes::Bytes;
use jiff::Timestamp;
use rayon::prelude::*;
use uuid::Uuid;

use super::record::Record;
use crate::checksum::checksum_of;
use crate::files::{Replacement, failed};
use crate::folder::PlayersFolder;
use crate::{Result, Revision};

/// How many files are written before the first of them is synced. Each stays open until then.
const MAX_OPEN_FILES: usize = 64;

/// One file to write or delete, announced in the database.
pub(super) struct Job {
    pub player: Uuid,
    pub record: Record,
    pub revision: Revision,
    /// The revision's. The file gets it as its date, by which a search for a name knows that history has the file.
    pub time: Timestamp,
    /// `None` deletes the file.
    pub text: Option<Bytes>,
    pub erase: bool,
}

/// Each job's result, in order. The caller syncs the folder.
pub(super) fn write_files(folder: &PlayersFolder, jobs: &[Job]) -> Vec<Result<()>> {
    let mut results = Vec::with_capacity(jobs.len());
    for jobs in jobs.chunks(MAX_OPEN_FILES) {
        let begun: Vec<_> = jobs.par_iter().map(|job| job.begin(folder)).collect();
        results.par_extend(jobs.par_iter().zip(begun).map(|(job, begun)| job.finish(folder, begun?)));
    }
    results
}

impl Job {
    fn begin(&self, folder: &PlayersFolder) -> Result<Option<Replacement>> {
        let Some(text) = &self.text else { return Ok(None) };
        let path = folder.path_of(self.player);
        Replacement::write(&path, text, self.time.try_into().ok()).map(Some).map_err(failed("write", &path))
    }

    fn finish(&self, folder: &PlayersFolder, replacement: Option<Replacement>) -> Result<()> {
        let in_history = |bytes: &Bytes| self.erase || self.record.knows(checksum_of(bytes));
        if let Some(replacement) = replacement {
            let synced = replacement.sync().map_err(failed("write", &folder.path_of(self.player)))?;
            return folder.put_in_place(self.player, synced, in_history);
        }
        folder.delete(self.player, in_history)?;
        if self.erase {
            folder.delete_kept(self.player)?;
        }
        Ok(())
    }
}
