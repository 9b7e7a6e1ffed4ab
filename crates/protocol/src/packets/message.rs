//! Styled, translatable text.

use std::fmt;

use crate::codec::{Codec, List, Map, OPTIONAL, Optional, Plain, Reader, TEXT, Writer, layout, structure};
use crate::{Dialect, Error, WireProblem};

/// Text for a player. It displays as its raw text, or else its translation key, followed by its children.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct FormattedMessage {
    /// `None` inherits from the parent.
    pub bold: Option<bool>,
    /// `None` inherits from the parent.
    pub italic: Option<bool>,
    /// `None` inherits from the parent.
    pub monospace: Option<bool>,
    /// `None` inherits from the parent.
    pub underlined: Option<bool>,
    /// `None` inherits from the parent. From build 258.
    pub strikethrough: Option<bool>,
    /// Whether tags in the text are interpreted.
    pub markup_enabled: bool,
    /// The text itself. A server that sends no translations must use this.
    pub raw_text: Option<String>,
    /// A translation key.
    pub message_id: Option<String>,
    /// Shown after this one.
    pub children: Option<Vec<FormattedMessage>>,
    /// Values for the translation.
    pub params: Option<Vec<(String, ParamValue)>>,
    /// Messages for the translation.
    pub message_params: Option<Vec<(String, FormattedMessage)>>,
    /// Such as `#ff5555`.
    pub color: Option<String>,
    /// Where a click leads.
    pub link: Option<String>,
    /// Shown in the text, after launch.
    pub image: Option<Image>,
}

// Declared apart from the struct, because the styles are spelled in two ways.
layout!(FormattedMessage, dialect, {
    bold: ThreeWay; if !dialect.optional_styles,
    italic: ThreeWay; if !dialect.optional_styles,
    monospace: ThreeWay; if !dialect.optional_styles,
    underlined: ThreeWay; if !dialect.optional_styles,
    bold: OPTIONAL; if dialect.optional_styles,
    italic: OPTIONAL; if dialect.optional_styles,
    monospace: OPTIONAL; if dialect.optional_styles,
    underlined: OPTIONAL; if dialect.optional_styles,
    strikethrough: OPTIONAL; if dialect.strikethrough,
    markup_enabled: Plain,
    raw_text: Optional(TEXT),
    message_id: Optional(TEXT),
    children: Optional(List(Plain)),
    params: Optional(Map(Plain)),
    message_params: Optional(Map(Plain)),
    color: Optional(TEXT),
    link: Optional(TEXT),
    image: OPTIONAL; if dialect.message_images,
});

impl FormattedMessage {
    /// Plain text.
    pub fn raw(text: impl Into<String>) -> Self {
        Self { raw_text: Some(text.into()), ..Self::default() }
    }
}

impl fmt::Display for FormattedMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.raw_text.as_deref().or(self.message_id.as_deref()).unwrap_or_default())?;
        self.children.iter().flatten().try_for_each(|child| child.fmt(f))
    }
}

structure! {
    for dialect;

    /// A picture in a message.
    pub struct Image {
        /// In pixels.
        width: i32 = Plain,
        /// In pixels.
        height: i32 = Plain,
        /// The asset to show.
        file_path: String = TEXT,
    }
}

/// A value for a translation.
#[derive(Debug, Clone, PartialEq)]
pub enum ParamValue {
    /// Text.
    String(Option<String>),
    /// Yes or no.
    Bool(bool),
    /// A number with a fraction.
    Double(f64),
    /// A whole number.
    Int(i32),
    /// A large whole number.
    Long(i64),
}

#[derive(Default)]
struct StringParam {
    value: Option<String>,
}

layout!(StringParam, dialect, { value: Optional(TEXT) });

impl Codec<ParamValue> for Plain {
    fn write(&self, value: &ParamValue, out: &mut Writer<'_>) -> Result<(), Error> {
        fn tagged<T>(kind: u8, codec: impl Codec<T>, value: &T, out: &mut Writer<'_>) -> Result<(), Error> {
            out.bytes.extend_from_slice(&[kind]);
            codec.write(value, out)
        }
        match value {
            ParamValue::String(value) => tagged(0, Plain, &StringParam { value: value.clone() }, out),
            ParamValue::Bool(value) => tagged(1, Plain, value, out),
            ParamValue::Double(value) => tagged(2, Plain, value, out),
            ParamValue::Int(value) => tagged(3, Plain, value, out),
            ParamValue::Long(value) => tagged(4, Plain, value, out),
        }
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<ParamValue, Error> {
        match input.varint()? {
            0 => self.read(input).map(|param: StringParam| ParamValue::String(param.value)),
            1 => self.read(input).map(ParamValue::Bool),
            2 => self.read(input).map(ParamValue::Double),
            3 => self.read(input).map(ParamValue::Int),
            4 => self.read(input).map(ParamValue::Long),
            other => Err(WireProblem::UnknownValue(other).into()),
        }
    }
}

/// One byte: null, false or true.
struct ThreeWay;

impl Codec<Option<bool>> for ThreeWay {
    fn fixed_size(&self, _: &Dialect) -> Option<usize> {
        Some(1)
    }

    fn write(&self, value: &Option<bool>, out: &mut Writer<'_>) -> Result<(), Error> {
        Plain.write(&value.map_or(0, |value| 1 + u8::from(value)), out)
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<Option<bool>, Error> {
        let [number] = input.array()?.map(usize::from);
        Ok(*[None, Some(false), Some(true)].get(number).ok_or(WireProblem::UnknownValue(number))?)
    }
}
