//! Looking through a document once, without opening it.

use std::borrow::Cow;

use bytestring::ByteString;

use super::open::Token;
use crate::Value;

/// A value seen in passing. It borrows the text, so a sweep that looks once allocates nothing.
#[derive(Clone, Copy)]
pub struct Glance<'a>(Seen<'a>);

#[derive(Clone, Copy)]
enum Seen<'a> {
    Opened(&'a Value),
    Spelled(Token<'a>, &'a ByteString),
}

/// What a [`Glance`] can tell without decoding anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlanceKind {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool,
    /// An integer or a double.
    Number,
    /// A string.
    String,
    /// An array.
    Array,
    /// An object.
    Document,
}

impl Value {
    /// A view of this value that opens nothing below it.
    #[inline]
    #[doc(hidden)]
    pub fn glance(&self) -> Glance<'_> {
        let span = match self {
            Self::Document(document) => document.0.unopened_span(),
            Self::Array(array) => array.0.unopened_span(),
            _ => None,
        };
        Glance(span.map_or(Seen::Opened(self), |span| Seen::Spelled(Token::of(span), &span.text)))
    }
}

impl<'a> Glance<'a> {
    /// Which kind of value this is.
    #[inline]
    pub fn kind(self) -> GlanceKind {
        match self.0 {
            Seen::Opened(Value::Null) => GlanceKind::Null,
            Seen::Opened(Value::Bool(_)) => GlanceKind::Bool,
            Seen::Opened(Value::Int(_) | Value::Double(_)) => GlanceKind::Number,
            Seen::Opened(Value::String(_)) => GlanceKind::String,
            Seen::Opened(Value::Array(_)) => GlanceKind::Array,
            Seen::Opened(Value::Document(_)) => GlanceKind::Document,
            Seen::Spelled(token, _) => match token.text.as_bytes()[0] {
                b'n' => GlanceKind::Null,
                b't' | b'f' => GlanceKind::Bool,
                b'"' => GlanceKind::String,
                b'[' => GlanceKind::Array,
                b'{' => GlanceKind::Document,
                _ => GlanceKind::Number,
            },
        }
    }

    /// The value itself.
    #[inline]
    pub fn value(self) -> Cow<'a, Value> {
        match self.0 {
            Seen::Opened(value) => Cow::Borrowed(value),
            Seen::Spelled(token, whole) => Cow::Owned(token.value(whole)),
        }
    }

    /// The string, if this is one.
    #[inline]
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        match self.0 {
            Seen::Opened(value) => value.as_str().map(Cow::Borrowed),
            Seen::Spelled(token, _) => (self.kind() == GlanceKind::String).then(|| text_of(token)),
        }
    }

    /// Shows each member, if this is an object. Unlike [`Document::iter`](crate::Document::iter), it may show every
    /// value of a key that the text repeats.
    #[inline]
    pub fn for_each_member(self, mut visit: impl FnMut(&str, Self)) {
        match self.0 {
            Seen::Opened(Value::Document(members)) => {
                for (key, member) in members.iter() {
                    visit(key, member.glance());
                }
            }
            Seen::Spelled(token, whole) if self.kind() == GlanceKind::Document => token.for_each(|key, member| {
                let member = Self(Seen::Spelled(member, whole));
                let Some(key) = key else { return };
                match key.plain_string() {
                    Some(plain) => visit(plain, member),
                    None => visit(&key.string(), member),
                }
            }),
            _ => {}
        }
    }

    /// Shows each element, if this is an array.
    #[inline]
    pub fn for_each_element(self, mut visit: impl FnMut(Self)) {
        match self.0 {
            Seen::Opened(Value::Array(elements)) => {
                for element in elements.iter() {
                    visit(element.glance());
                }
            }
            Seen::Spelled(token, whole) if self.kind() == GlanceKind::Array => {
                token.for_each(|_, element| visit(Self(Seen::Spelled(element, whole))));
            }
            _ => {}
        }
    }
}

#[inline(always)]
fn text_of(token: Token<'_>) -> Cow<'_, str> {
    token.plain_string().map_or_else(|| token.string().to_string().into(), Cow::Borrowed)
}
