//! The names under which players type the commands.

use std::collections::{BTreeMap, BTreeSet};

use wayhold_document::{Document, DocumentError, Value};
use wayhold_world::Name;

use super::built_in;
use super::form::Form;
use crate::folder::keys::spelling;

/// Every command is also below this word, under its own name.
pub const ROOT_COMMAND: &str = "wayhold";

/// The longest name of a command, in characters.
const MAX_NAME_LENGTH: usize = 32;

/// The commands that an operator has renamed, by their own names. `None` leaves one only below `/wayhold`.
///
/// A command that is renamed loses its other spellings too.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CommandNames(BTreeMap<String, Option<String>>);

impl CommandNames {
    /// Reads `{command: name}`, where a name can be `null` or empty. No two commands may end up with one name.
    pub fn from_document(block: &Document) -> Result<Self, DocumentError> {
        let forms: Vec<_> = built_in::all().into_iter().map(|command| command.form).collect();
        let mut names = Self::default();
        for (key, value) in block.iter() {
            spelling(block, key.trim())?;
            let typed = key.trim().trim_start_matches('/');
            let Some(form) = forms.iter().find(|form| form.is_named(typed)) else {
                let all: BTreeSet<_> = forms.iter().map(Form::name).collect();
                let all = Vec::from_iter(all).join(", ");
                return Err(DocumentError::field(key, format!("there is no such command; there are {all}")));
            };
            let name = match value {
                Value::Null => None,
                Value::String(name) if name.trim().is_empty() => None,
                Value::String(name) => Some(check_name(name).map_err(|problem| DocumentError::field(key, problem))?),
                _ => return Err(DocumentError::expected(key, "a name, or null", Some(value))),
            };
            if names.0.insert(form.name().to_owned(), name).is_some() {
                return Err(DocumentError::field(key, format!("{} is renamed twice; keep one of them", form.name())));
            }
        }
        for (command, name) in &names.0 {
            let Some(name) = name else { continue };
            let has_it = |form: &&Form| form.name() != command && names.spellings(form).contains(&name.as_str());
            if let Some(other) = forms.iter().find(has_it) {
                let problem = format!("{name} is the name of the command {} too; rename that as well", other.name());
                return Err(DocumentError::field(command, problem));
            }
        }
        Ok(names)
    }

    /// The first words that reach a command without `/wayhold`.
    pub(super) fn spellings<'a>(&'a self, form: &'a Form) -> Vec<&'a str> {
        match self.0.get(form.name()) {
            Some(name) => name.as_deref().into_iter().collect(),
            None => form.spellings().collect(),
        }
    }

    /// The name that reaches `command` without `/wayhold`, if there is one.
    pub fn name_of<'a>(&'a self, command: &'a str) -> Option<&'a str> {
        self.0.get(command).map_or(Some(command), Option::as_deref)
    }

    /// What players type for `command`, without the `/`.
    pub fn shown(&self, command: &str) -> String {
        self.name_of(command).map_or_else(|| format!("{ROOT_COMMAND} {command}"), str::to_owned)
    }

    /// The command that was given this name.
    pub(super) fn command_named(&self, typed: &str) -> Option<&str> {
        let has_it = |name: &Option<String>| name.as_deref().is_some_and(|name| Name::same(name, typed));
        self.0.iter().find(|(_, name)| has_it(name)).map(|(command, _)| command.as_str())
    }

    pub(super) fn is_renamed(&self, command: &str) -> bool {
        self.0.contains_key(command)
    }

    /// Leaves a command only below `/wayhold`.
    pub fn withdraw(&mut self, command: &str) {
        self.0.insert(command.to_owned(), None);
    }

    /// An English text, with each `/command` in it as players type it.
    pub(super) fn in_text(&self, english: &str) -> String {
        let mut parts = english.split('/');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let end = part.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(part.len());
            text += &format!("/{}{}", self.shown(&part[..end]), &part[end..]);
        }
        text
    }
}

/// A name as it is registered and compared: without its `/`, and in lower case.
pub(super) fn check_name(name: &str) -> Result<String, String> {
    let name = name.trim().trim_start_matches('/').to_lowercase();
    let is_word = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_' || letter == '-');
    if !is_word || !(1..=MAX_NAME_LENGTH).contains(&name.chars().count()) {
        return Err(format!("{name:?} is no name: one has 1 to {MAX_NAME_LENGTH} letters, digits, _ and -"));
    }
    if name == ROOT_COMMAND {
        return Err(format!("every command is below /{ROOT_COMMAND}, so that cannot be the name of one"));
    }
    Ok(name)
}
