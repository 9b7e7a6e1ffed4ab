//! Finding the files of mods that know a player by their UUID.

use std::fs::File;
use std::path::PathBuf;

use uuid::Uuid;
use walkdir::{DirEntry, WalkDir};
use wayhold::folder::ServerFolder;
use wayhold_document::{MAX_DOCUMENT_BYTES, Value};
use wayhold_storage::files::read_bounded;

/// The search ends after this many files, and says so.
const MAX_FILES: usize = 200_000;

/// What a search found.
#[derive(Default)]
pub(crate) struct Mentions {
    /// From the server's folder.
    pub files: Vec<PathBuf>,
    /// How many files were too large or could not be read. One more if the search was cut short.
    pub unsearched: usize,
}

/// The files in `mods/` and the universe that have `player` in their name or content. Programs, terrain and the players'
/// own files are passed over.
pub(crate) fn find(folder: &ServerFolder, player: Uuid) -> Mentions {
    let in_games_json = Value::from(player).to_string();
    let in_base64 = in_games_json.split('"').find(|part| part.ends_with("==")).unwrap_or(&in_games_json);
    let as_text = [player.hyphenated().to_string(), player.simple().to_string()];
    let mentions = |bytes: &[u8]| {
        let has = |bytes: &[u8], spelling: &[u8]| memchr::memmem::find(bytes, spelling).is_some();
        let lower_case = bytes.to_ascii_lowercase();
        as_text.iter().any(|text| has(&lower_case, text.as_bytes()))
            || has(bytes, in_base64.as_bytes())
            || has(bytes, player.as_bytes())
    };
    let players = folder.universe().join("players");
    let is_searched = |entry: &DirEntry| {
        let is_program = entry.path().extension().is_some_and(|it| it == "jar" || it == "zip");
        let is_ours_or_terrain =
            [".wayhold", "Wayhold_Storage", "chunks", "db"].iter().any(|it| entry.file_name() == *it);
        !is_program && !is_ours_or_terrain && entry.path() != players
    };

    let mut found = Mentions::default();
    // A universe that is its own root is a loose folder of players.
    let roots = [folder.root().join("mods"), folder.root().join("universe")];
    let entries = roots.iter().filter(|root| root.is_dir());
    let mut entries =
        entries.flat_map(|root| WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_searched));
    for entry in entries.by_ref().take(MAX_FILES) {
        let Ok(entry) = entry else {
            found.unsearched += 1;
            continue;
        };
        let path = entry.path();
        let mut is_mentioned = mentions(entry.file_name().as_encoded_bytes());
        if !is_mentioned && entry.file_type().is_file() {
            match File::open(path).and_then(|file| read_bounded(file, 0)) {
                Ok(bytes) if mentions(&bytes) => is_mentioned = true,
                Ok(bytes) if bytes.len() <= MAX_DOCUMENT_BYTES => {}
                _ => found.unsearched += 1,
            }
        }
        if is_mentioned {
            found.files.push(path.strip_prefix(folder.root()).unwrap_or(path).to_owned());
        }
    }
    found.unsearched += usize::from(entries.next().is_some());
    found
}
