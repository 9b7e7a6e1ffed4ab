//! The line that history shows for a restore. It is also the only record of what the restore asked for.

use std::fmt;

use wayhold_storage::Revision;

/// Such as "restore lost-items from revision 7 until revision 8, only Ore_Iron=20".
#[derive(Debug, PartialEq, Eq)]
pub(super) struct RestoreReason {
    pub part: String,
    pub from: Revision,
    pub until: Option<Revision>,
    /// The items that were named, or nothing.
    pub items: String,
}

const START: &str = "restore ";
const FROM: &str = " from revision ";
const UNTIL: &str = " until revision ";
const ONLY: &str = ", only ";

impl RestoreReason {
    /// `None` for the reason of any other change.
    pub fn parse(reason: &str) -> Option<Self> {
        let (part, rest) = reason.strip_prefix(START)?.rsplit_once(FROM)?;
        let (revisions, items) = rest.split_once(ONLY).unwrap_or((rest, ""));
        let (from, until) = match revisions.split_once(UNTIL) {
            Some((from, until)) => (from, Some(Revision(until.parse().ok()?))),
            None => (revisions, None),
        };
        Some(Self { part: part.to_owned(), from: Revision(from.parse().ok()?), until, items: items.to_owned() })
    }

    pub fn replaces_containers(&self) -> bool {
        ["everything", "inventory"].contains(&self.part.as_str())
    }
}

impl fmt::Display for RestoreReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{START}{}{FROM}{}", self.part, self.from)?;
        if let Some(until) = self.until {
            write!(f, "{UNTIL}{until}")?;
        }
        if !self.items.is_empty() {
            write!(f, "{ONLY}{}", self.items)?;
        }
        Ok(())
    }
}
