//! Writes JSON as the game does: its layout, Java's doubles and its escapes.

use std::io::Write;

use bytes::Bytes;
use unicode_general_category::get_general_category;

use super::line_start;
use crate::lazy::{Entry, Lazy, Span};
use crate::{Document, MAX_DEPTH, Text, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spelling {
    /// Text that nobody changed is copied.
    Kept,
    /// Everything is spelled afresh.
    Game,
}

pub(super) struct Written {
    pub text: Bytes,
    pub too_deep: bool,
}

pub(super) fn write(value: &Value, spelling: Spelling) -> Written {
    let mut writer = Writer { text: Vec::new(), spelling, too_deep: false };
    if let Value::Document(document) = value
        && let Some(span) = writer.reusable(&document.0, 0)
    {
        return Written { text: span.text.as_bytes().clone(), too_deep: false };
    }
    writer.text.reserve(estimated_length(value));
    writer.value(value, 0);
    Written { text: writer.text.into(), too_deep: writer.too_deep }
}

pub(super) fn lay_out(document: &Document, depth: usize) -> Document {
    let mut writer = Writer { text: Vec::new(), spelling: Spelling::Kept, too_deep: false };
    writer.value(&document.clone().into(), depth);
    match Bytes::from(writer.text.into_boxed_slice()).try_into() {
        Ok(text) if !writer.too_deep => Document(Lazy::from_span(Span { text, depth })),
        _ => document.clone(),
    }
}

/// Saves growing the buffer, which would copy a player several times.
fn estimated_length(value: &Value) -> usize {
    const LINE: usize = 48;
    fn sum<T: Entry>(level: &Lazy<T>, value: impl Fn(&T) -> &Value) -> usize {
        let changed = || level.entries().iter().map(|entry| LINE + estimated_length(value(entry))).sum();
        level.span().map_or_else(changed, |span| span.text.len())
    }
    match value {
        Value::Document(document) => sum(&document.0, |(_, value)| value),
        Value::Array(array) => sum(&array.0, |value| value),
        _ => 0,
    }
}

struct Writer {
    text: Vec<u8>,
    spelling: Spelling,
    too_deep: bool,
}

impl Writer {
    fn value(&mut self, value: &Value, depth: usize) {
        match value {
            Value::Null => self.push("null"),
            Value::Bool(value) => self.push(if *value { "true" } else { "false" }),
            Value::Int(value) => self.push(itoa::Buffer::new().format(*value)),
            Value::Double(value) => self.double(*value),
            Value::String(text) => self.string(text),
            Value::Array(array) => self.container(&array.0, *b"[]", depth, |this, value| this.value(value, depth + 1)),
            Value::Document(document) => self.container(&document.0, *b"{}", depth, |this, (key, value)| {
                this.string(key);
                this.push(": ");
                this.value(value, depth + 1);
            }),
        }
    }

    /// A level's text, if it can be copied: it is unchanged, and is indented for this depth.
    fn reusable<'a, T: Entry>(&self, level: &'a Lazy<T>, depth: usize) -> Option<&'a Span> {
        level.span().filter(|span| self.spelling == Spelling::Kept && span.depth == depth)
    }

    fn container<T: Entry>(&mut self, level: &Lazy<T>, brackets: [u8; 2], depth: usize, entry: impl Fn(&mut Self, &T)) {
        if let Some(span) = self.reusable(level, depth) {
            return self.text.extend_from_slice(span.text.as_bytes());
        }
        self.too_deep |= depth >= MAX_DEPTH;
        self.text.push(brackets[0]);
        for (index, each) in level.entries().iter().enumerate() {
            if index > 0 {
                self.text.push(b',');
            }
            self.text.extend_from_slice(line_start(depth + 1));
            entry(self, each);
        }
        if !level.entries().is_empty() {
            self.text.extend_from_slice(line_start(depth));
        }
        self.text.push(brackets[1]);
    }

    /// Java's `Double.toString`. Ryu gives its digits, and rounds a tie to even as Java does.
    fn double(&mut self, value: f64) {
        if !value.is_finite() {
            return self.push(if value.is_nan() {
                "NaN"
            } else if value > 0.0 {
                "Infinity"
            } else {
                "-Infinity"
            });
        }
        let mut buffer = ryu::Buffer::new();
        if value == 0.0 || (1e-3..1e7).contains(&value.abs()) {
            return self.push(buffer.format_finite(value));
        }
        // Outside that range Java writes `1.25E7`. Ryu may or may not use an exponent there, so take its digits, and work
        // out the exponent of the first one that is not zero.
        let shortest = buffer.format_finite(value.abs());
        let (mantissa, exponent) = shortest.split_once('e').unwrap_or((shortest, "0"));
        let all_digits = mantissa.replace('.', "");
        let leading_zeros = all_digits.len() - all_digits.trim_start_matches('0').len();
        let point = mantissa.find('.').unwrap_or(mantissa.len());
        let exponent =
            exponent.parse::<isize>().expect("ryu writes an integer") + point as isize - leading_zeros as isize - 1;
        let sign = if value < 0.0 { "-" } else { "" };
        let written = match all_digits.trim_matches('0').split_at(1) {
            // Where one digit would do, Java takes the nearest two.
            (_, "") => write!(self.text, "{value:.1E}"),
            (first, rest) => write!(self.text, "{sign}{first}.{rest}E{exponent}"),
        };
        written.expect("a Vec takes every write");
    }

    fn string(&mut self, text: &Text) {
        self.text.push(b'"');
        if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\') {
            self.push(text);
        } else if let Some(units) = text.broken_units() {
            for &unit in units {
                self.unit(unit);
            }
        } else {
            for unit in text.encode_utf16() {
                self.unit(unit);
            }
        }
        self.text.push(b'"');
    }

    fn unit(&mut self, unit: u16) {
        match char::from_u32(unit.into()) {
            Some('"') => self.push("\\\""),
            Some('\\') => self.push("\\\\"),
            Some('\u{8}') => self.push("\\b"),
            Some('\u{c}') => self.push("\\f"),
            Some('\n') => self.push("\\n"),
            Some('\r') => self.push("\\r"),
            Some('\t') => self.push("\\t"),
            Some(character) if is_written_as_is(character) => self.push(character.encode_utf8(&mut [0; 4])),
            _ => self.push(&format!("\\u{unit:04x}")),
        }
    }

    fn push(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }
}

fn is_written_as_is(character: char) -> bool {
    let category = get_general_category(character).abbreviation();
    matches!(category, "Lu" | "Ll" | "Lt" | "Lo" | "Zs") || category.starts_with(['N', 'P', 'S'])
}
