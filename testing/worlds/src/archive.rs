//! Zips, such as the game's backups.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

pub use zip::CompressionMethod;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// Writes a zip of these names and contents.
pub fn write_zip(path: &Path, files: impl IntoIterator<Item = (String, Vec<u8>)>, method: CompressionMethod) {
    fs::create_dir_all(path.parent().expect("a file has a folder")).expect("a writable folder");
    let mut zip = ZipWriter::new(BufWriter::new(File::create(path).expect("a writable folder")));
    for (name, bytes) in files {
        zip.start_file(name, SimpleFileOptions::default().compression_method(method)).expect("a new name");
        zip.write_all(&bytes).expect("room on the disk");
    }
    zip.finish().expect("room on the disk").flush().expect("room on the disk");
}

/// Zips what is in a universe's folder, but for Wayhold's own files. The game stores its backups uncompressed.
pub fn back_up(universe: &Path, zip: &Path, method: CompressionMethod) {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(universe).into_iter().filter_entry(|entry| entry.file_name() != ".wayhold") {
        let path = entry.expect("a readable folder").into_path();
        if path.is_file() {
            let name =
                path.strip_prefix(universe).expect("a file below the folder").to_string_lossy().replace('\\', "/");
            files.push((name, fs::read(&path).expect("a readable file")));
        }
    }
    write_zip(zip, files, method);
}
