//! What players are told.

use std::borrow::Cow;
use std::fmt::{self, Write};

use wayhold_document::Value;

/// A translation key with named parameters, and the English for it.
///
/// `Display` gives the English, with any control character in a parameter made harmless.
///
/// ```
/// # use wayhold_world::Message;
/// let reply = Message::translation("server.commands.spawn.teleported", "Teleported to {x}.").param("x", 0.5);
/// assert_eq!(reply.to_string(), "Teleported to 0.5.");
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    key: Option<Cow<'static, str>>,
    template: Cow<'static, str>,
    params: Vec<(&'static str, Value)>,
}

impl Message {
    /// A message that clients can translate. In `english`, `{name}` stands for a parameter.
    pub fn translation(key: impl Into<Cow<'static, str>>, english: impl Into<Cow<'static, str>>) -> Self {
        Self { key: Some(key.into()), template: english.into(), params: Vec::new() }
    }

    /// Plain text, with no key.
    pub fn raw(text: impl fmt::Display) -> Self {
        Self { key: None, template: "{text}".into(), params: vec![("text", text.to_string().into())] }
    }

    /// Adds a parameter.
    #[must_use]
    pub fn param(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.params.push((name, value.into()));
        self
    }

    /// The same key and parameters in other words, such as an operator's translation.
    #[must_use]
    pub fn reworded(self, template: impl Into<Cow<'static, str>>) -> Self {
        Self { template: template.into(), ..self }
    }

    /// Its words, in which `{name}` stands for a parameter.
    pub fn template(&self) -> &str {
        &self.template
    }

    /// The translation key.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// The parameter with this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.params().find(|(each, _)| *each == name).map(|(_, value)| value)
    }

    /// Every parameter.
    pub fn params(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.params.iter().map(|(name, value)| (*name, value))
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        Self::raw(text)
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self::raw(text)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = self.template.split('{');
        f.write_str(parts.next().unwrap_or_default())?;
        for part in parts {
            match part.split_once('}').and_then(|(name, rest)| Some((self.get(name)?, rest))) {
                Some((Value::String(text), rest)) => write!(f, "{}{rest}", Printable(text))?,
                Some((Value::Double(number), rest)) => write!(f, "{}{rest}", (number * 100.0).round() / 100.0)?,
                Some((value, rest)) => write!(f, "{value}{rest}")?,
                None => write!(f, "{{{part}")?,
            }
        }
        Ok(())
    }
}

/// Shows somebody's text with its control characters as escapes, so that it cannot drive a terminal or forge a log line.
#[derive(Debug, Clone, Copy)]
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reorders_text = |c: char| matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        for c in self.0.chars() {
            if c.is_control() || reorders_text(c) {
                write!(f, "{}", c.escape_default())?;
            } else {
                f.write_char(c)?;
            }
        }
        Ok(())
    }
}
