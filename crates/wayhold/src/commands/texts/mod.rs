//! What players read, and an operator's own words for it.

mod catalog;
mod causes;
mod notices;

use std::collections::BTreeMap;

use wayhold_document::{Document, DocumentError};
use wayhold_world::{Message, Printable};

pub(crate) use self::catalog::*;
use super::built_in;
use crate::folder::keys::spelling;

/// The longest template, in bytes.
const MAX_TEMPLATE_LENGTH: usize = 1024;

/// An operator's own words for what players read, by translation key. In a template, `{name}` stands for a parameter.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Texts(BTreeMap<String, String>);

/// A text that can be changed.
struct Known {
    key: String,
    english: String,
    unused_params: &'static [&'static str],
}

fn known() -> Vec<Known> {
    let plain = |key: &str, english: &str| Known { key: key.into(), english: english.into(), unused_params: &[] };
    let mut known = Vec::new();
    for text in catalog::ALL {
        known.push(Known { unused_params: text.unused_params, ..plain(text.key, text.english) });
    }
    for (key, english) in causes::ALL.iter().chain(notices::ALL) {
        known.push(plain(key, english));
    }
    for command in built_in::all() {
        known.push(plain(&command.form.help_key(), &command.summary));
    }
    known
}

/// The names in braces. A brace that opens no name is text.
fn params_of(template: &str) -> impl Iterator<Item = &str> {
    template.split('{').skip(1).filter_map(|part| Some(part.split_once('}')?.0))
}

impl Texts {
    /// Every key, with its English.
    pub fn english() -> Vec<(String, String)> {
        known().into_iter().map(|text| (text.key, text.english)).collect()
    }

    /// Reads `{key: template}`. A key or a parameter that does not exist is an error, and a `null` keeps the English.
    pub fn from_document(block: &Document) -> Result<Self, DocumentError> {
        let known = known();
        let mut texts = BTreeMap::new();
        for (key, value) in block.iter() {
            spelling(block, key.trim())?;
            let Some(text) = known.iter().find(|text| text.key.eq_ignore_ascii_case(key.trim())) else {
                let distance =
                    |text: &&Known| strsim::damerau_levenshtein(&text.key.to_lowercase(), &key.to_lowercase());
                let nearest = &known.iter().min_by_key(distance).expect("there are texts").key;
                return Err(DocumentError::field(key, format!("there is no such text; the nearest is {nearest}")));
            };
            if value.is_null() {
                continue;
            }
            let template = value.as_str().ok_or_else(|| DocumentError::expected(key, "a string", Some(value)))?;
            let template = text.check(template).map_err(|problem| DocumentError::field(key, problem))?;
            texts.insert(text.key.clone(), template);
        }
        Ok(Self(texts))
    }

    /// The message in the operator's words, if there are any for its key.
    pub fn apply(&self, message: Message) -> Message {
        match message.key().and_then(|key| self.get(key)) {
            Some(template) => message.reworded(template.to_owned()),
            None => message,
        }
    }

    /// The operator's template for a key, if there is one.
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }
}

impl Known {
    /// Gives the template with its parameters spelled as messages have them.
    fn check(&self, template: &str) -> Result<String, String> {
        if template.trim().is_empty() || template.len() > MAX_TEMPLATE_LENGTH {
            return Err(format!("a text has 1 to {MAX_TEMPLATE_LENGTH} bytes; use null for the English"));
        }
        if Printable(template).to_string() != template {
            return Err("a text is one line, with no control characters".to_owned());
        }
        let params: Vec<_> = params_of(&self.english).chain(self.unused_params.iter().copied()).collect();
        let mut checked = template.to_owned();
        for typed in params_of(template) {
            let Some(param) = params.iter().find(|param| param.eq_ignore_ascii_case(typed.trim())) else {
                let known = if params.is_empty() { "none".to_owned() } else { format!("{{{}}}", params.join("}, {")) };
                return Err(format!("there is no parameter {{{typed}}}; this text has {known}"));
            };
            checked = checked.replace(&format!("{{{typed}}}"), &format!("{{{param}}}"));
        }
        Ok(checked)
    }
}
