//! The English texts of the packs, which have the items' names.

use std::collections::HashMap;

use super::pack::{ENGLISH, Packs};

/// By key. The key's first part is the name of its file, so `items.A.name` in `server.lang` is `server.items.A.name`.
pub(super) fn english_texts(packs: &Packs) -> HashMap<String, String> {
    let mut texts = HashMap::new();
    for (path, files) in &packs.others {
        let Some(prefix) = path.strip_prefix(ENGLISH).and_then(|name| name.strip_suffix(".lang")) else { continue };
        let prefix = prefix.replace('/', ".");
        // Without its texts, an item is called by its id.
        for bytes in files.iter().filter_map(|file| file.read().ok()) {
            let (content, ..) = encoding_rs::UTF_8.decode(&bytes);
            texts.extend(entries_in(&content).into_iter().map(|(key, text)| (format!("{prefix}.{key}"), text)));
        }
    }
    texts
}

/// Lines of `KEY = TEXT`. A `#` starts a comment line, and a `\` at the end continues a line.
fn entries_in(content: &str) -> Vec<(&str, String)> {
    let mut entries = Vec::new();
    let mut lines = content.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    while let Some(line) = lines.next() {
        let Some((key, text)) = line.split_once('=') else { continue };
        let text = text.trim();
        let mut text = text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text).to_owned();
        while text.ends_with('\\') {
            text.pop();
            text.push_str(lines.next().unwrap_or_default());
        }
        entries.push((key.trim(), text));
    }
    entries
}
