//! Names that ignore letter case.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The name of a world, server, player, warp or home. It keeps its spelling, and compares ignoring letter case.
///
/// Two names are equal when [`str::to_lowercase`] makes them the same. `Hash` and `Ord` agree with that. Cloning and
/// comparing allocate nothing. Serde sees a plain string.
///
/// ```
/// # use wayhold_world::Name;
/// let lobby = Name::new("Lobby");
///
/// assert_eq!(lobby, Name::new("LOBBY"));
/// assert!(lobby == "lobby" && Name::same("Ærø", "æRØ"));
/// assert_eq!(lobby.to_string(), "Lobby");
/// ```
#[derive(Clone, Default)]
pub struct Name {
    spelling: Arc<str>,
    lower_case: Arc<str>,
}

impl Name {
    /// A name with this spelling. Any text will do: what a name may contain is up to the thing that it names.
    pub fn new(spelling: impl Into<Arc<str>>) -> Self {
        let spelling = spelling.into();
        let lower_case = match Self::fold(&spelling) {
            Cow::Borrowed(_) => spelling.clone(),
            Cow::Owned(lower_case) => lower_case.into(),
        };
        Self { spelling, lower_case }
    }

    /// The name as it was spelled.
    pub fn as_str(&self) -> &str {
        &self.spelling
    }

    /// The name as it is compared. Search this for a prefix or a part of a name.
    pub fn folded(&self) -> &str {
        &self.lower_case
    }

    /// Whether two spellings are the same name, for callers that hold no `Name`.
    pub fn same(first: &str, second: &str) -> bool {
        if first.is_ascii() && second.is_ascii() {
            return first.eq_ignore_ascii_case(second);
        }
        Self::fold(first) == Self::fold(second)
    }

    /// What [`folded`](Self::folded) would give for this spelling. Lower-case ASCII is borrowed.
    pub fn fold(spelling: &str) -> Cow<'_, str> {
        if spelling.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
            Cow::Borrowed(spelling)
        } else {
            Cow::Owned(spelling.to_lowercase())
        }
    }

    /// The one of `spellings` that `wanted` names. Stored data can hold two that differ only in case, so an exact
    /// match wins, and otherwise the first.
    pub fn find<'a>(wanted: &str, spellings: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
        let mut first = None;
        for spelling in spellings {
            if spelling == wanted {
                return Some(spelling);
            }
            if first.is_none() && Self::same(spelling, wanted) {
                first = Some(spelling);
            }
        }
        first
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.lower_case == other.lower_case
    }
}

impl Eq for Name {}

impl PartialEq<str> for Name {
    fn eq(&self, other: &str) -> bool {
        Self::same(&self.spelling, other)
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        Self::same(&self.spelling, other)
    }
}

impl PartialEq<String> for Name {
    fn eq(&self, other: &String) -> bool {
        Self::same(&self.spelling, other)
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.lower_case.hash(state);
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        self.lower_case.cmp(&other.lower_case)
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<&str> for Name {
    fn from(spelling: &str) -> Self {
        Self::new(spelling)
    }
}

impl From<String> for Name {
    fn from(spelling: String) -> Self {
        Self::new(spelling)
    }
}

impl From<Arc<str>> for Name {
    fn from(spelling: Arc<str>) -> Self {
        Self::new(spelling)
    }
}

impl From<Name> for Arc<str> {
    fn from(name: Name) -> Self {
        name.spelling
    }
}

impl From<Name> for String {
    fn from(name: Name) -> Self {
        name.as_str().to_owned()
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.spelling
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.spelling)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.spelling, f)
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.spelling)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}
