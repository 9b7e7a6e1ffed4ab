//! Single entries of a large zip, read in place and from any thread.
//!
//! The game's assets have tens of thousands of entries, of which a teleport needs a few dozen. So this lists a zip without
//! building anything for the entries that nobody wants.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, FileReader, RangeReader, ZipArchive, ZipArchiveEntryWayfinder};
use wayhold::terrain::RegionBytes;
use wayhold_region::ReadAt;

/// The most entries that a zip may have. The game's assets have about 60,000, and a backup two for each player.
pub(crate) const MAX_ZIP_ENTRIES: usize = 2_000_000;

/// An open zip.
#[derive(Clone)]
pub(crate) struct Zip(Arc<ZipArchive<FileReader>>);

/// Where a file is in its [`Zip`].
#[derive(Clone, Copy)]
pub(crate) struct ZipEntry {
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
}

impl Zip {
    /// Opens a zip, and calls `visit` with each entry and its name.
    pub fn open(path: &Path, mut visit: impl FnMut(&str, ZipEntry)) -> io::Result<Self> {
        let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
        let archive = ZipArchive::from_file(File::open(path)?, &mut buffer).map_err(no_sound_zip)?;
        let mut entries = archive.entries(&mut buffer);
        for _ in 0..=MAX_ZIP_ENTRIES {
            let Some(record) = entries.next_entry().map_err(no_sound_zip)? else { return Ok(Self(Arc::new(archive))) };
            let entry = ZipEntry { place: record.wayfinder(), method: record.compression_method() };
            // No name that the game looks for is anything but text. Some of Windows's programs write backslashes.
            match str::from_utf8(record.file_path().as_ref()) {
                Ok(name) if name.contains('\\') => visit(&name.replace('\\', "/"), entry),
                Ok(name) => visit(name, entry),
                Err(_) => {}
            }
        }
        Err(io::Error::other(format!("it has more than the limit of {MAX_ZIP_ENTRIES} entries")))
    }

    /// Unpacks an entry of up to `max_bytes`, and verifies its checksum.
    pub fn read(&self, entry: ZipEntry, max_bytes: u64) -> io::Result<Vec<u8>> {
        let size = entry.place.uncompressed_size_hint();
        if size > max_bytes {
            return Err(too_large(max_bytes));
        }
        let file = self.0.get_entry(entry.place).map_err(no_sound_zip)?;
        let unpacked: Box<dyn Read> = match entry.method {
            CompressionMethod::STORE => Box::new(file.reader()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(file.reader())),
            other => return Err(io::Error::other(format!("its compression, number {}, is not known", other.as_u16()))),
        };
        read_at_most(file.verifying_reader(unpacked), size, max_bytes)
    }

    /// An entry that can be read at any offset. One that is compressed is unpacked into memory, up to `max_bytes`.
    pub fn random_access(&self, entry: ZipEntry, max_bytes: u64) -> io::Result<RegionBytes> {
        if entry.method != CompressionMethod::STORE {
            return Ok(Arc::new(self.read(entry, max_bytes)?));
        }
        let (start, end) = self.0.get_entry(entry.place).map_err(no_sound_zip)?.compressed_data_range();
        Ok(Arc::new(StoredEntry { zip: self.clone(), range: start..end }))
    }
}

impl ZipEntry {
    pub fn is_empty(self) -> bool {
        self.place.uncompressed_size_hint() == 0
    }
}

struct StoredEntry {
    zip: Zip,
    range: Range<u64>,
}

impl ReadAt for StoredEntry {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let start = self.range.start.saturating_add(offset).min(self.range.end);
        RangeReader::new(self.zip.0.get_ref(), start..self.range.end).read_exact(buffer)
    }
}

/// Reads all of `source`, which claims to have `size` bytes, unless it has more than `max_bytes`.
pub(crate) fn read_at_most(source: impl Read, size: u64, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size.min(max_bytes) as usize + 1);
    source.take(max_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes { Err(too_large(max_bytes)) } else { Ok(bytes) }
}

fn too_large(max_bytes: u64) -> io::Error {
    io::Error::other(format!("it is larger than the limit of {} MiB", max_bytes >> 20))
}

fn no_sound_zip(error: rawzip::Error) -> io::Error {
    io::Error::other(format!("it is no sound zip: {error}"))
}
