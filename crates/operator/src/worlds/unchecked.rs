//! What a search could not look at, in a few lines however much that is.

use std::collections::{BTreeMap, BTreeSet};

use wayhold::terrain::Unreadable;
use wayhold_region::ChunkPosition;

/// A damaged world can have another cause for each chunk.
const MAX_CAUSES: usize = 20;

#[derive(Debug, Clone, Default)]
pub(super) struct Unchecked {
    /// By world and cause: the first part that it was met in, and how many more there were.
    unreadable: BTreeMap<(String, String), (Unreadable, usize)>,
    /// How many parts had causes beyond those.
    for_other_causes: usize,
    unsaved: BTreeMap<String, BTreeSet<ChunkPosition>>,
    notes: BTreeSet<String>,
}

impl Unchecked {
    pub fn unreadable(&mut self, part: Unreadable) {
        let key = (part.world.clone(), part.cause.clone());
        if let Some((first, more)) = self.unreadable.get_mut(&key) {
            // Each chunk of a region that cannot be opened gives that region's error.
            *more += usize::from(first.part != part.part);
        } else if self.unreadable.len() < MAX_CAUSES {
            self.unreadable.insert(key, (part, 0));
        } else {
            self.for_other_causes += 1;
        }
    }

    pub fn unsaved(&mut self, world: &str, chunk: ChunkPosition) {
        self.unsaved.entry(world.to_owned()).or_default().insert(chunk);
    }

    pub fn note(&mut self, note: impl ToString) {
        self.notes.insert(note.to_string());
    }

    /// Whether something that is saved could not be read.
    pub fn has_failures(&self) -> bool {
        !self.unreadable.is_empty()
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (first, more) in self.unreadable.values() {
            lines.push(if *more == 0 { first.to_string() } else { format!("{first} (and so with {more} more)") });
        }
        if self.for_other_causes > 0 {
            lines.push(format!("{} more chunks cannot be read, for other causes", self.for_other_causes));
        }
        for (world, chunks) in &self.unsaved {
            let first = chunks.first().expect("a world is listed with its first chunk");
            let more =
                if chunks.len() > 1 { format!(" (and so with {} more)", chunks.len() - 1) } else { String::new() };
            lines.push(format!("{first} of world {world} is not saved{more}"));
        }
        lines.extend(self.notes.iter().cloned());
        lines
    }
}
