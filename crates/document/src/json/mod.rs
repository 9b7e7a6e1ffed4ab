//! The game's JSON. `read` checks text and puts it in the game's layout, `open` takes one level of such text apart,
//! and `write` puts a document together again.

mod glance;
mod open;
mod read;
mod scan;
mod write;

use std::fmt;
use std::str::FromStr;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};

pub use self::glance::{Glance, GlanceKind};
use crate::{Document, DocumentError, MAX_DEPTH, MAX_DOCUMENT_BYTES, Value};

/// A line break and the deepest indentation. A prefix of it starts every line.
const LINE_START: [u8; 1 + 2 * MAX_DEPTH] = {
    let mut line = [b' '; 1 + 2 * MAX_DEPTH];
    line[0] = b'\n';
    line
};

#[inline]
fn line_start(depth: usize) -> &'static [u8] {
    &LINE_START[..=2 * depth.min(MAX_DEPTH)]
}

/// What was unusual about a file that was read all the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Oddities {
    /// It starts with a byte order mark. The game cannot parse such a file, and starts the player afresh.
    pub byte_order_mark: bool,
    /// It is UTF-16, as Windows tools save it. The game cannot parse that either.
    pub utf16: bool,
    /// How many bytes follow the last brace, not counting white space at the end. The game ignores them.
    pub extra_bytes: usize,
}

impl Document {
    /// Reads what the game reads (trailing or missing commas, single quotes, bare keys, `NaN`), and also text that
    /// starts with a byte order mark.
    pub fn parse(text: impl Into<Bytes>) -> Result<Self, DocumentError> {
        Self::read(text).map(|(document, _)| document)
    }

    /// As [`parse`](Self::parse), and tells what was odd about the text.
    pub fn read(text: impl Into<Bytes>) -> Result<(Self, Oddities), DocumentError> {
        match read_file(text.into(), true)? {
            (Value::Document(document), oddities) => Ok((document, oddities)),
            _ => unreachable!("the reader was asked for an object"),
        }
    }

    /// The document in the game's layout. What nobody changed is copied, so it is as quick as copying.
    pub fn to_json(&self) -> Bytes {
        write::write(&self.clone().into(), write::Spelling::Kept).text
    }

    /// As [`to_json`](Self::to_json), but refuses a document that would be too large or deep to read back.
    pub fn to_json_checked(&self) -> Result<Bytes, DocumentError> {
        let written = write::write(&self.clone().into(), write::Spelling::Kept);
        if written.too_deep {
            return Err(DocumentError::TooDeep);
        }
        if written.text.len() > MAX_DOCUMENT_BYTES {
            return Err(DocumentError::TooLarge);
        }
        Ok(written.text)
    }

    /// The bytes that the game would write, with every number and escape spelled afresh.
    pub fn to_game_json(&self) -> Bytes {
        write::write(&self.clone().into(), write::Spelling::Game).text
    }

    /// False only if no key or string at any depth contains `word`, ignoring ASCII case. It opens nothing.
    #[doc(hidden)]
    pub fn may_mention(&self, word: &str) -> bool {
        let Some(span) = self.0.span() else { return true };
        // An escape can spell the word another way.
        if memchr::memchr(b'\\', span.text.as_bytes()).is_some() {
            return true;
        }
        let text = span.text.to_ascii_lowercase();
        memchr::memmem::find(text.as_bytes(), word.to_ascii_lowercase().as_bytes()).is_some()
    }

    /// An equal document that is text again, and so is quick to write `depth` levels down in another.
    #[must_use]
    #[doc(hidden)]
    pub fn laid_out_at(&self, depth: usize) -> Self {
        write::lay_out(self, depth)
    }
}

impl Value {
    /// As [`Document::read`], for a file that may hold any value, such as a list.
    pub fn read(text: impl Into<Bytes>) -> Result<(Self, Oddities), DocumentError> {
        read_file(text.into(), false)
    }
}

fn read_file(mut text: Bytes, must_be_object: bool) -> Result<(Value, Oddities), DocumentError> {
    if text.len() > MAX_DOCUMENT_BYTES {
        return Err(DocumentError::TooLarge);
    }
    let mut oddities = Oddities::default();
    if let Some((encoding, mark)) = Encoding::for_bom(&text) {
        oddities.byte_order_mark = true;
        oddities.utf16 = encoding != UTF_8;
        let decoded = encoding.decode_without_bom_handling_and_without_replacement(&text[mark..]);
        let invalid = || read::syntax_error(&text, 0, format!("the text is not valid {}", encoding.name()));
        text = decoded.ok_or_else(invalid)?.into_owned().into();
    }
    let (value, end) = read::read(&text, must_be_object)?;
    oddities.extra_bytes = text[end..].trim_ascii_end().len();
    Ok((value, oddities))
}

/// Any one value in the game's JSON, with nothing after it.
impl FromStr for Value {
    type Err = DocumentError;

    fn from_str(text: &str) -> Result<Self, DocumentError> {
        let text = Bytes::copy_from_slice(text.trim_end().as_bytes());
        match read::read(&text, false)? {
            (value, end) if end == text.len() => Ok(value),
            (_, end) => Err(read::syntax_error(&text, end, "more follows the value".to_owned())),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&write::write(self, write::Spelling::Game).text))
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Value::from(self.clone()).fmt(f)
    }
}
