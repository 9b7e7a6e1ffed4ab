//! Paths into a player's document, as operators write them.

use wayhold_document::{Document, Value};

/// The one key at the top of a player's document. Operators' paths start below it.
pub(super) const COMPONENTS: &str = "Components";

/// The value at a dotted path below `Components`, such as `Transform.Position.Y`.
pub fn value_at<'a>(player: &'a Document, path: &str) -> Option<&'a Value> {
    player.get_document(COMPONENTS)?.at(below_components(path))
}

/// The path from the top of the document, for one that starts below `Components`.
pub fn full_path(path: &str) -> String {
    format!("{COMPONENTS}.{}", below_components(path))
}

/// People copy paths from the file, where they start with `Components`.
pub(crate) fn below_components(path: &str) -> &str {
    path.strip_prefix("Components.").unwrap_or(path)
}
