//! The components that Wayhold understands.

pub(crate) mod encoding;
pub(crate) mod motion;
pub(crate) mod places;
pub(crate) mod player;

use wayhold_document::{Document, DocumentError};

use crate::Component;

/// A built-in component, which writes itself into the object that it was read from.
pub(crate) trait Saved: Component {
    const NAME: &'static str;

    fn read(stored: &Document) -> Result<Self, DocumentError>;

    /// Must leave `stored` untouched where nothing changed.
    fn write(&self, stored: &mut Document);

    /// Fails if `read` would refuse what `write` gives. Only a component whose document is open to users can.
    fn check(&self) -> Result<(), DocumentError> {
        Ok(())
    }
}

/// The version of each component that is Wayhold's own. They are components because a stock server keeps those.
const FORMAT_VERSION: i64 = 1;

/// Declares one of Wayhold's own components. Each stays a document, so that only the entry in use is decoded.
macro_rules! own_component {
    ($(#[$doc:meta])* $kind:ident as $name:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq)]
        pub struct $kind(wayhold_document::Document);

        impl Default for $kind {
            fn default() -> Self {
                Self($crate::components::empty_own_component())
            }
        }

        impl $crate::components::Saved for $kind {
            const NAME: &'static str = $name;

            fn read(stored: &wayhold_document::Document) -> Result<Self, wayhold_document::DocumentError> {
                $crate::components::check_version(stored).map(|()| Self(stored.clone()))
            }

            fn write(&self, stored: &mut wayhold_document::Document) {
                stored.clone_from(&self.0);
            }
        }
    };
}
pub(crate) use own_component;

pub(crate) fn empty_own_component() -> Document {
    Document::new().with("Version", FORMAT_VERSION)
}

pub(crate) fn check_version(stored: &Document) -> Result<(), DocumentError> {
    match stored.get("Version").and_then(|version| version.as_i64()) {
        Some(newer) if newer > FORMAT_VERSION => Err(DocumentError::field(
            "Version",
            format!("{newer} is from a newer Wayhold; this one reads {FORMAT_VERSION}"),
        )),
        _ => Ok(()),
    }
}
