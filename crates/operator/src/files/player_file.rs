//! One player's file: what its name says, and reading it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use jiff::Timestamp;
use uuid::Uuid;
use uuid::fmt::Hyphenated;
use wayhold::player::other_identity;
use wayhold_document::{Bytes, Document, DocumentError, MAX_DOCUMENT_BYTES};
use wayhold_storage::files::read_bounded;

use crate::error::UnreadableFile;

/// One player's file as it once was. Its bytes are known to parse.
pub(crate) struct PlayerFile {
    pub player: Uuid,
    pub bytes: Bytes,
    pub time: Timestamp,
}

/// Which of a player's two files. They are ordered as the game tries them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Extension {
    Json,
    Bak,
}

impl PlayerFile {
    /// Reads the file of `player`, or else of whomever its name or content says. The default of `date` is when the file
    /// was modified.
    pub fn read(path: &Path, player: Option<Uuid>, date: Option<Timestamp>) -> Result<Self, UnreadableFile> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let (bytes, document) = read_player(file, metadata.len())?;
        let player = player.or_else(|| stated_identity(path, &document)).ok_or(UnreadableFile::NoIdentity)?;
        let time = match date {
            Some(date) => date,
            None => modified(&metadata)?,
        };
        Ok(Self { player, bytes, time })
    }

    /// Reads a file that is worked on by itself. It may be empty, as a new player's is, and need not say whose it is: its
    /// name then makes a UUID.
    pub fn read_lone(path: &Path) -> Result<Self, UnreadableFile> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let (bytes, document) = read_document(file, metadata.len())?;
        if !document.is_empty() && !document.contains_key("Components") {
            return Err(UnreadableFile::NoPlayer);
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let made_up = || Uuid::new_v5(&Uuid::NAMESPACE_URL, name.as_bytes());
        Ok(Self { player: stated_identity(path, &document).unwrap_or_else(made_up), bytes, time: modified(&metadata)? })
    }
}

/// The UUID in a file's name, else the one inside it.
fn stated_identity(path: &Path, document: &Document) -> Option<Uuid> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    uuid_at_start(&name).or_else(|| other_identity(document, Uuid::nil()))
}

/// Plugins keep files named `players/{uuid}.json` too, so only the content shows that one is a player.
pub(super) fn read_player(file: impl Read, size: u64) -> Result<(Bytes, Document), UnreadableFile> {
    let (bytes, document) = read_document(file, size)?;
    if document.get_document("Components").is_none_or(Document::is_empty) {
        return Err(UnreadableFile::NoPlayer);
    }
    Ok((bytes, document))
}

/// A file that says it is too large is refused unread. A zip can lie about `size`, so the reading is bounded too.
fn read_document(file: impl Read, size: u64) -> Result<(Bytes, Document), UnreadableFile> {
    if size > MAX_DOCUMENT_BYTES as u64 {
        return Err(DocumentError::TooLarge.into());
    }
    let bytes = Bytes::from(read_bounded(file, size)?);
    let document = Document::parse(bytes.clone())?;
    Ok((bytes, document))
}

pub(super) fn modified(file: &std::fs::Metadata) -> io::Result<Timestamp> {
    Timestamp::try_from(file.modified()?).map_err(io::Error::other)
}

pub(crate) fn uuid_at_start(name: &str) -> Option<Uuid> {
    Uuid::try_parse(name.get(..Hyphenated::LENGTH)?).ok()
}

/// The player, if the game would take `path` for their file.
pub(crate) fn player_named_by(path: &Path) -> Option<Uuid> {
    let name = path.file_name()?.to_str()?;
    let (player, _) = parse_file_name(name)?;
    if name.ends_with(".json") { Some(player) } else { None }
}

/// Reads `{uuid}.json` or `{uuid}.json.bak`, in any letter case.
pub(crate) fn parse_file_name(name: &str) -> Option<(Uuid, Extension)> {
    let player = uuid_at_start(name)?;
    match name[Hyphenated::LENGTH..].to_ascii_lowercase().as_str() {
        ".json" => Some((player, Extension::Json)),
        ".json.bak" => Some((player, Extension::Bak)),
        _ => None,
    }
}
