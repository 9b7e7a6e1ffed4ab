//! One level of a document, kept as text until somebody looks inside.

use std::sync::{Arc, OnceLock};

use bytestring::ByteString;

/// Checked text in the game's layout, from an opening bracket to its closing one.
#[derive(Clone)]
pub(crate) struct Span {
    pub text: ByteString,
    /// The indentation of the closing bracket, in levels.
    pub depth: usize,
}

/// What a container holds: members or elements.
pub(crate) trait Entry: Clone {
    fn open(span: &Span) -> Vec<Self>;
}

/// Shared until changed, so that a clone costs one reference count. An empty one, which is common, costs nothing.
#[derive(Clone)]
pub(crate) struct Lazy<T>(Option<Arc<Level<T>>>);

/// It has its text, its entries, or both. With both, they say the same.
#[derive(Clone)]
struct Level<T> {
    /// Dropped at the first change.
    span: Option<Span>,
    entries: OnceLock<Vec<T>>,
}

impl<T: Entry> Lazy<T> {
    pub const EMPTY: Self = Self(None);

    pub fn from_span(span: Span) -> Self {
        if span.text.len() <= "{}".len() {
            return Self::EMPTY;
        }
        Self(Some(Arc::new(Level { span: Some(span), entries: OnceLock::new() })))
    }

    pub fn from_entries(entries: Vec<T>) -> Self {
        if entries.is_empty() {
            return Self::EMPTY;
        }
        Self(Some(Arc::new(Level { span: None, entries: entries.into() })))
    }

    pub fn span(&self) -> Option<&Span> {
        self.0.as_ref()?.span.as_ref()
    }

    /// The text, unless the level has been opened, which makes its entries quicker to go through.
    pub fn unopened_span(&self) -> Option<&Span> {
        self.0.as_ref().filter(|level| level.entries.get().is_none())?.span.as_ref()
    }

    #[inline]
    pub fn entries(&self) -> &[T] {
        let Some(level) = &self.0 else { return &[] };
        level.entries.get_or_init(|| level.span.as_ref().map(T::open).unwrap_or_default())
    }

    /// Copies this level if a clone shares it, and discards its text, so that it is written afresh.
    pub fn entries_mut(&mut self) -> &mut Vec<T> {
        // Open it while the text is still there.
        self.entries();
        let level =
            Arc::make_mut(self.0.get_or_insert_with(|| Arc::new(Level { span: None, entries: Vec::new().into() })));
        level.span = None;
        level.entries.get_mut().expect("opened above")
    }

    /// Whether the two are known to be equal without opening them.
    pub fn is_same(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
            || matches!((self.span(), other.span()), (Some(a), Some(b)) if a.text == b.text)
    }
}
