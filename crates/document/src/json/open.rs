//! Takes one level of checked text apart. The layout says where a nested container ends, so it is passed over unread.

use std::sync::OnceLock;

use bytestring::ByteString;
use memchr::memmem::Finder;

use super::{line_start, scan};
use crate::document::{Member, without_repeated_keys};
use crate::lazy::{Entry, Lazy, Span};
use crate::{Array, Document, MAX_DEPTH, Text, Value};

const CHECKED: &str = "the reader checked this text";

/// The text of one key or value, quotes and brackets included.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    /// The indentation of its line, in levels.
    pub depth: usize,
    has_escapes: bool,
}

impl<'a> Token<'a> {
    #[inline]
    pub fn of(span: &'a Span) -> Self {
        Self { text: &span.text, depth: span.depth, has_escapes: false }
    }

    /// The token that `text` starts with.
    #[inline(always)]
    pub fn first_in(text: &'a str, depth: usize) -> Self {
        let bytes = text.as_bytes();
        let mut has_escapes = false;
        let length = match bytes {
            [b'"', ..] => {
                let next = |at| scan::first(bytes, at, |window| window.any_of(*b"\"\\"));
                let mut at = next(1);
                while bytes[at] == b'\\' {
                    has_escapes = true;
                    at = next(at + 2);
                }
                at + 1
            }
            [b'{', b'}', ..] | [b'[', b']', ..] => 2,
            [opening @ (b'{' | b'['), ..] => length_of_container(bytes, *opening, depth),
            _ => scan::first(bytes, 0, |window| window.any_of(*b",\n")),
        };
        Self { text: &text[..length], depth, has_escapes }
    }

    /// Shows each entry of this container: its key if it is an object, and its value.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(Option<Self>, Self)) {
        let depth = self.depth + 1;
        let is_object = self.text.starts_with('{');
        let mut rest = self.text;
        // What is left starts with the opening bracket or a comma, until the closing line.
        while rest.len() > "{}".len() && !rest.starts_with('\n') {
            rest = &rest[1 + line_start(depth).len()..];
            let key = if is_object { Some(Self::first_in(rest, depth)) } else { None };
            if let Some(key) = key {
                rest = &rest[key.text.len() + ": ".len()..];
            }
            let value = Self::first_in(rest, depth);
            rest = &rest[value.text.len()..];
            visit(key, value);
        }
    }

    /// What this string says, unless it needs unescaping.
    #[inline(always)]
    pub fn plain_string(self) -> Option<&'a str> {
        (!self.has_escapes).then(|| &self.text[1..self.text.len() - 1])
    }

    #[inline(always)]
    pub fn string(self) -> Text {
        self.plain_string().map_or_else(|| unescape(&self.text[1..self.text.len() - 1]), Text::from)
    }

    /// `whole` is the text that this is part of.
    #[inline(always)]
    pub fn value(self, whole: &ByteString) -> Value {
        let span = || Span { text: whole.slice_ref(self.text), depth: self.depth };
        match self.text.as_bytes() {
            [b'"', ..] => self.string().into(),
            b"{}" => Document::new().into(),
            b"[]" => Array::default().into(),
            [b'{', ..] => Document(Lazy::from_span(span())).into(),
            [b'[', ..] => Array(Lazy::from_span(span())).into(),
            b"null" => Value::Null,
            b"true" => true.into(),
            b"false" => false.into(),
            _ => match self.text.parse() {
                Ok(integer) => Value::Int(integer),
                Err(_) => Value::Double(self.text.parse().expect(CHECKED)),
            },
        }
    }
}

pub(super) fn whole(text: ByteString) -> Value {
    match text.as_bytes()[0] {
        b'{' => Document(Lazy::from_span(Span { text, depth: 0 })).into(),
        b'[' => Array(Lazy::from_span(Span { text, depth: 0 })).into(),
        _ => Token::first_in(&text, 0).value(&text),
    }
}

impl Entry for Value {
    fn open(span: &Span) -> Vec<Self> {
        entries(span, |_, value| value.value(&span.text))
    }
}

impl Entry for Member {
    fn open(span: &Span) -> Vec<Self> {
        without_repeated_keys(entries(span, |key, value| (key.expect(CHECKED).string(), value.value(&span.text))))
    }
}

fn entries<T>(span: &Span, entry: impl Fn(Option<Token<'_>>, Token<'_>) -> T) -> Vec<T> {
    const USUAL_ENTRIES: usize = 4;
    let mut entries = Vec::with_capacity(USUAL_ENTRIES);
    Token::of(span).for_each(|key, value| entries.push(entry(key, value)));
    entries
}

/// The closing bracket is the first one at the container's own indentation, since strings hold no line breaks.
fn length_of_container(text: &[u8], opening: u8, depth: usize) -> usize {
    static CLOSING_LINES: [[OnceLock<Finder<'static>>; 2]; MAX_DEPTH] =
        [const { [const { OnceLock::new() }; 2] }; MAX_DEPTH];
    let kind = usize::from(opening == b'[');
    let closing_line = CLOSING_LINES[depth][kind]
        .get_or_init(|| Finder::new(&[line_start(depth), &b"}]"[kind..=kind]].concat()).into_owned());
    closing_line.find(text).expect(CHECKED) + closing_line.needle().len()
}

#[cold]
fn unescape(mut spelled: &str) -> Text {
    let mut units = Vec::with_capacity(spelled.len());
    while let Some((plain, escape)) = spelled.split_once('\\') {
        units.extend(plain.encode_utf16());
        let (unit, length) = match escape.as_bytes()[0] {
            b'u' => (u16::from_str_radix(&escape[1..5], 16).expect(CHECKED), 5),
            b'b' => (0x08, 1),
            b'f' => (0x0c, 1),
            b'n' => (0x0a, 1),
            b'r' => (0x0d, 1),
            b't' => (0x09, 1),
            itself => (itself.into(), 1),
        };
        units.push(unit);
        spelled = &escape[length..];
    }
    units.extend(spelled.encode_utf16());
    Text::from_utf16(units)
}
