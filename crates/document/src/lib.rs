//! Hytale's JSON and BSON documents: read, write, look up a path, compare.
//!
//! A real player is 20 KB, of which a teleport touches 200 bytes. So a [`Document`] is checked once and then stays
//! text. Each level is opened only when somebody looks inside it, and written afresh only when somebody changes it.
//! Unknown keys and key order survive, and a file that the game wrote comes back byte for byte.
//!
//! This crate knows the format, not what a player is, and does no I/O.
//!
//! ```
//! use wayhold_document::Document;
//!
//! let mut player = Document::parse(r#"{"Position": {"X": 1.5, "Y": NaN,}, "FromAMod": []}"#)?;
//! player.set_at("Position.Y", 1e7)?;
//!
//! let text = "{\n  \"Position\": {\n    \"X\": 1.5,\n    \"Y\": 1.0E7\n  },\n  \"FromAMod\": []\n}";
//! assert_eq!(player.to_json(), text);
//! assert_eq!(Document::from_bson(&player.to_bson()?)?, player);
//! # Ok::<(), wayhold_document::DocumentError>(())
//! ```

mod bson;
mod compare;
mod document;
mod error;
mod json;
mod lazy;
mod path;
mod serde;
mod text;
mod value;

pub use bytes::Bytes;

pub use self::compare::Difference;
pub use self::document::{Array, Document};
pub use self::error::DocumentError;
pub use self::json::Oddities;
// Only the sweeps of Wayhold's other crates need these, so they are not in the reference.
#[doc(hidden)]
pub use self::json::{Glance, GlanceKind};
pub use self::path::{join_path, split_path};
pub use self::serde::StoredForm;
pub use self::text::Text;
pub use self::value::Value;

/// The largest document, as the game's JSON. It is BSON's own limit, and 400 times the largest real player seen.
pub const MAX_DOCUMENT_BYTES: usize = 16 * 1024 * 1024;

/// How deep objects and arrays may nest. Real players reach about 10; the limit keeps recursion off the stack's end.
pub const MAX_DEPTH: usize = 128;
