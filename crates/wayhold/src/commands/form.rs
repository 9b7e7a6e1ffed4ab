//! A command's usage line is also its parser.

use std::collections::BTreeMap;

use wayhold_world::Message;

use super::{CommandNames, texts};

/// One form of a command, such as `tp <x> <y> <z> [--yaw D]`.
#[derive(Debug, Clone, Default)]
pub(super) struct Form {
    pub usage: String,
    /// The words that it starts with, each with its spellings.
    words: Vec<Vec<String>>,
    /// The names of the arguments that go by position, of which the first `required` must be given.
    positions: Vec<String>,
    required: usize,
    /// Whether the last of them takes the rest of the line.
    takes_rest: bool,
    /// Each option's name, and how many values it takes.
    options: Vec<(String, usize)>,
}

/// By name. An option has as many values as its form says.
pub(super) type Arguments = BTreeMap<String, Vec<String>>;

/// Why words do not fit a form.
#[derive(Debug)]
pub(super) enum Mismatch {
    Count,
    Option(Message),
}

impl Form {
    pub fn new(usage: &str) -> Self {
        let mut form = Self::default();
        let mut shown = Vec::new();
        for part in usage.trim_start_matches('/').split_whitespace() {
            let name = part.trim_matches(['<', '>', '[', ']']).to_owned();
            match (name.strip_prefix("--"), form.options.last_mut()) {
                (Some(option), _) => form.options.push((option.to_owned(), 0)),
                (None, Some((_, values))) => *values += 1,
                (None, None) if name == part => form.words.push(part.split('|').map(str::to_owned).collect()),
                (None, None) => {
                    form.required += usize::from(part.starts_with('<'));
                    form.takes_rest = name.ends_with("...");
                    form.positions.push(name.trim_end_matches("...").to_owned());
                }
            }
            shown.push(part.split('|').next().unwrap_or(part));
        }
        Self { usage: format!("/{}", shown.join(" ")), ..form }
    }

    /// The first word, in its usual spelling.
    pub fn name(&self) -> &str {
        self.words.first().map_or("", |spellings| &spellings[0])
    }

    /// Every spelling of the first word.
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.words.first().into_iter().flatten().map(String::as_str)
    }

    /// The usage line, with the name that players type.
    pub fn usage_as_named(&self, names: &CommandNames) -> String {
        format!("/{}{}", names.shown(self.name()), &self.usage[1 + self.name().len()..])
    }

    /// The translation key of its summary, such as `wayhold.help.tp.player.target`.
    pub fn help_key(&self) -> String {
        let words = self.words.iter().map(|spellings| &spellings[0]);
        let parts: Vec<_> = words.chain(&self.positions[..self.required]).map(String::as_str).collect();
        format!("wayhold.help.{}", parts.join("."))
    }

    pub fn replaces(&self, other: &Self) -> bool {
        self.words.iter().map(|word| &word[0]).eq(other.words.iter().map(|word| &word[0]))
            && self.required == other.required
    }

    /// How many words this form starts with, if the line starts with them too.
    pub fn matched_words(&self, line: &TypedLine<'_>) -> Option<usize> {
        let typed = line.words.get(..self.words.len())?;
        for (spellings, word) in self.words.iter().zip(typed) {
            if !spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(&word.text)) {
                return None;
            }
        }
        Some(typed.len())
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.words.first().is_some_and(|spellings| spellings.iter().any(|word| word.eq_ignore_ascii_case(name)))
    }

    /// The arguments of a line that starts with this form's words.
    pub fn read(&self, line: &TypedLine<'_>) -> Result<Arguments, Mismatch> {
        let mut arguments = Arguments::new();
        let mut positions = Vec::new();
        let mut words = line.words[self.words.len()..].iter();
        while let Some(word) = words.next() {
            let option = word.text.strip_prefix("--");
            // The rest of the line begins at the first word that is not one of this form's options.
            let is_at_rest = self.takes_rest && positions.len() + 1 == self.positions.len();
            match option.map(|option| self.read_option(option, &mut words)) {
                Some(Ok(Some((name, values)))) => _ = arguments.insert(name, values),
                Some(Err(mismatch)) => return Err(mismatch),
                _ if is_at_rest => {
                    positions.push(line.text[word.start..].to_owned());
                    break;
                }
                Some(Ok(None)) => {
                    let name = word.text.split('=').next().unwrap_or_default();
                    return Err(Mismatch::Option(texts::NO_SUCH_OPTION.param("option", name)));
                }
                None => positions.push(word.text.clone()),
            }
        }
        if !(self.required..=self.positions.len()).contains(&positions.len()) {
            return Err(Mismatch::Count);
        }
        for (name, value) in self.positions.iter().zip(positions) {
            arguments.insert(name.clone(), vec![value]);
        }
        Ok(arguments)
    }

    /// Reads `name` or `name=value`, and takes its other values from `words`. `None` if the form has no such option.
    fn read_option<'a>(
        &self,
        option: &str,
        words: &mut impl Iterator<Item = &'a Word>,
    ) -> Result<Option<(String, Vec<String>)>, Mismatch> {
        let (typed, mut values) = match option.split_once('=') {
            Some((typed, first)) => (typed, vec![first.to_owned()]),
            None => (option, Vec::new()),
        };
        let Some((name, count)) = self.options.iter().find(|(name, _)| name.eq_ignore_ascii_case(typed)) else {
            return Ok(None);
        };
        let missing = count.saturating_sub(values.len());
        values.extend(words.take(missing).map(|word| word.text.clone()));
        if values.len() != *count {
            let text = if *count == 1 { texts::OPTION_TAKES_ONE } else { texts::OPTION_TAKES };
            return Err(Mismatch::Option(text.param("option", format!("--{name}")).param("count", *count as i64)));
        }
        Ok(Some((name.clone(), values)))
    }
}

/// A line that somebody typed, without its `/`, and split into words.
pub(super) struct TypedLine<'a> {
    text: &'a str,
    words: Vec<Word>,
}

struct Word {
    /// Without its quotes.
    text: String,
    /// Where it begins in the line, in bytes.
    start: usize,
}

impl<'a> TypedLine<'a> {
    pub fn new(line: &'a str) -> Self {
        let line = line.trim();
        Self::split(line.strip_prefix('/').unwrap_or(line))
    }

    pub fn into_words(self) -> Vec<String> {
        self.words.into_iter().map(|word| word.text).collect()
    }

    /// Splits at white space, except inside double quotes. An apostrophe is a letter: people name places "Ada's".
    pub fn split(text: &'a str) -> Self {
        let mut words = Vec::new();
        let mut word = None;
        let mut is_quoted = false;
        for (start, letter) in text.char_indices() {
            if letter.is_whitespace() && !is_quoted {
                words.extend(word.take());
                continue;
            }
            let word = word.get_or_insert(Word { text: String::new(), start });
            if letter == '"' {
                is_quoted = !is_quoted;
            } else {
                word.text.push(letter);
            }
        }
        words.extend(word);
        Self { text, words }
    }

    /// Drops the first word.
    pub fn skip_name(&mut self) {
        self.words.drain(..self.words.len().min(1));
    }

    /// Puts another word in place of the first, or adds one to an empty line.
    pub fn set_name(&mut self, name: &str) {
        self.skip_name();
        self.words.insert(0, Word { text: name.to_owned(), start: 0 });
    }

    /// The first word.
    pub fn name(&self) -> &str {
        self.words.first().map_or("", |word| &word.text)
    }
}
