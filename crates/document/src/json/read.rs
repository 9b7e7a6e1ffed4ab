//! The one reader. It checks every byte and builds nothing: its result is the same text in the game's layout, which
//! for a file that the game wrote is the input itself.
//!
//! Each step first tries the game's own layout, which needs no copying. Where the text differs (other white space, a
//! missing comma, single quotes), a `respace` or `respell` step copies it up to there and writes the game's form in its
//! place. `open` relies on the result: one entry to a line, and a closing bracket at its container's indentation.

use bytes::Bytes;

use super::{line_start, open, scan};
use crate::{DocumentError, MAX_DEPTH, MAX_DOCUMENT_BYTES, Value};

/// Boxed, so that the result of each step fits a register.
type Step<T = usize> = Result<T, Box<DocumentError>>;

/// The first value in `text`, and where it ends.
pub(super) fn read(text: &Bytes, must_be_object: bool) -> Result<(Value, usize), DocumentError> {
    let mut reader = Reader { text, rewritten: Vec::new(), copied_to: 0 };
    let start = reader.skip_space(0);
    if must_be_object && byte(text, start) != b'{' {
        return Err(*reader.unexpected(start, "`{`"));
    }
    reader.copied_to = start;
    let end = reader.value(text, start, 0).map_err(|error| *error)?;
    let laid_out = if reader.rewritten.is_empty() {
        text.slice(reader.copied_to..end)
    } else {
        reader.replace(end, end, b"").map_err(|error| *error)?;
        reader.rewritten.into()
    };
    let invalid = |_| {
        let at = std::str::from_utf8(text).err().map_or(0, |invalid| invalid.valid_up_to());
        syntax_error(text, at, "the text is not valid UTF-8".to_owned())
    };
    Ok((open::whole(laid_out.try_into().map_err(invalid)?), end))
}

pub(super) fn syntax_error(text: &[u8], at: usize, problem: String) -> DocumentError {
    let before = &text[..at.min(text.len())];
    let line = 1 + memchr::memchr_iter(b'\n', before).count();
    let column = before.len() - memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1) + 1;
    DocumentError::Syntax { line, column, problem }
}

/// Each step takes the position that it starts at, and gives the position after what it read.
struct Reader<'a> {
    text: &'a [u8],
    /// The text up to `copied_to` in the game's layout. Empty while nothing had to change.
    rewritten: Vec<u8>,
    copied_to: usize,
}

/// The steps for the game's own layout are handed the text again, so that it stays in registers across the others.
impl Reader<'_> {
    #[inline(always)]
    fn value(&mut self, text: &[u8], at: usize, depth: usize) -> Step {
        match byte(text, at) {
            b'"' => self.string(text, at),
            b'{' => self.container::<true>(at, depth),
            b'[' => self.container::<false>(at, depth),
            b'0'..=b'9' | b'-' => self.number(text, at),
            b'f' if has(text, at, b"false") && ends_word(text, at + 5) => Ok(at + 5),
            b'\'' => self.respell_string(at),
            _ => self.word(at),
        }
    }

    fn container<const IS_OBJECT: bool>(&mut self, opening: usize, depth: usize) -> Step {
        if depth == MAX_DEPTH {
            return Err(DocumentError::TooDeep.into());
        }
        let (text, closing) = (self.text, if IS_OBJECT { b'}' } else { b']' });
        // Whether an entry starts with this byte. In an array, white space, `,` and `]` are all that could be in its way.
        let is_entry =
            |first: u8| if IS_OBJECT { first == b'"' } else { first > b',' && first != b']' || first == b'"' };
        let entry_on_line = |at: usize| start_of_line(text, at, depth + 1).filter(|&at| is_entry(byte(text, at)));
        let mut at = opening + 1;
        if byte(text, at) == closing {
            return Ok(at + 1);
        }
        at = match entry_on_line(at) {
            Some(entry) => entry,
            None => self.respace(at, depth, true, closing)?,
        };
        while byte(text, at) != closing {
            if IS_OBJECT {
                at = if byte(text, at) == b'"' { self.string(text, at)? } else { self.respell_key(at)? };
                at = match text.get(at..) {
                    Some([b':', b' ', b'!'..=u8::MAX, ..]) => at + 2,
                    _ => self.respace_colon(at)?,
                };
            }
            at = self.value(text, at, depth + 1)?;
            let laid_out = match byte(text, at) {
                b',' => entry_on_line(at + 1),
                _ => start_of_line(text, at, depth).filter(|&at| byte(text, at) == closing),
            };
            at = match laid_out {
                Some(next) => next,
                None => self.respace(at, depth, false, closing)?,
            };
        }
        Ok(at + 1)
    }

    #[inline(always)]
    fn string(&mut self, text: &[u8], opening: usize) -> Step {
        let at = scan::first(text, opening + 1, |window| window.any_of(*b"\"\\") | window.between(0, 0x1f));
        if byte(text, at) == b'"' { Ok(at + 1) } else { self.rest_of_string(at, b'"') }
    }

    #[cold]
    fn rest_of_string(&mut self, mut at: usize, quote: u8) -> Step {
        loop {
            match self.text.get(at) {
                None => return Err(self.unexpected(at, "the end of a string")),
                Some(&found) if found == quote => return Ok(at + 1),
                Some(b'"') => self.replace(at, at + 1, b"\\\"")?,
                Some(&control @ ..b' ') => self.replace(at, at + 1, format!("\\u{control:04x}").as_bytes())?,
                Some(b'\\') => {
                    at += 1;
                    match byte(self.text, at) {
                        b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => {}
                        b'\'' => self.replace(at - 1, at + 1, b"'")?,
                        b'u' if (1..=4).all(|digit| byte(self.text, at + digit).is_ascii_hexdigit()) => at += 4,
                        _ => return Err(self.unexpected(at, "an escape such as \\n or \\u00e9")),
                    }
                }
                Some(_) => {}
            }
            at += 1;
        }
    }

    #[inline(always)]
    fn number(&mut self, text: &[u8], start: usize) -> Step {
        let first_digit = start + usize::from(byte(text, start) == b'-');
        if !byte(text, first_digit).is_ascii_digit() {
            return self.word(start);
        }
        let integer_end = self.digits(text, first_digit)?;
        let mut at = integer_end;
        if byte(text, at) == b'.' {
            at = self.digits(text, at + 1)?;
        }
        if matches!(byte(text, at), b'e' | b'E') {
            at = self.digits(text, at + 1 + usize::from(matches!(byte(text, at + 1), b'+' | b'-')))?;
        }
        // Up to 18 digits always fit, so only longer integers are parsed.
        let fits = || str::from_utf8(&text[start..at]).is_ok_and(|integer| integer.parse::<i64>().is_ok());
        if at == integer_end && at - start > 18 && !fits() {
            return Err(syntax_error(text, start, "the integer does not fit 64 bits".to_owned()).into());
        }
        if ends_word(text, at) { Ok(at) } else { Err(self.unexpected(at, "the end of a number")) }
    }

    #[inline(always)]
    fn digits(&self, text: &[u8], start: usize) -> Step {
        let end = scan::first(text, start, |window| !window.between(b'0', b'9'));
        if end > start { Ok(end) } else { Err(self.unexpected(start, "a digit")) }
    }

    fn word(&mut self, at: usize) -> Step {
        const WORDS: [&[u8]; 5] = [b"null", b"true", b"NaN", b"Infinity", b"-Infinity"];
        if let Some(word) = WORDS.iter().find(|word| has(self.text, at, word) && ends_word(self.text, at + word.len()))
        {
            return Ok(at + word.len());
        }
        // Mongo's shell wraps integers, with or without quotes: NumberLong(5).
        let wrapper = [&b"NumberLong("[..], b"NumberInt("].into_iter().find(|wrapper| has(self.text, at, wrapper));
        let inside = at + wrapper.ok_or_else(|| self.unexpected(at, "a value"))?.len();
        let length = self.text[inside..].iter().take(32).position(|&byte| byte == b')');
        let end = inside + length.ok_or_else(|| self.unexpected(inside, "an integer and `)`"))?;
        let integer = String::from_utf8_lossy(&self.text[inside..end]).trim().trim_matches('"').parse::<i64>();
        let integer = integer.map_err(|_| self.unexpected(inside, "an integer"))?;
        self.replace(at, end + 1, integer.to_string().as_bytes())?;
        Ok(end + 1)
    }

    /// Passes over the space and the optional comma before an entry or a closing bracket.
    #[inline(never)]
    fn respace(&mut self, start: usize, depth: usize, is_first: bool, closing: u8) -> Step {
        let mut at = self.skip_space(start);
        if !is_first && byte(self.text, at) == b',' {
            at = self.skip_space(at + 1);
        }
        match (byte(self.text, at) == closing, is_first) {
            (true, true) => self.replace(start, at, b"")?,
            (true, false) => self.replace(start, at, line_start(depth))?,
            (false, _) => {
                self.replace(start, at, if is_first { b"" } else { b"," })?;
                self.replace(at, at, line_start(depth + 1))?;
            }
        }
        Ok(at)
    }

    #[inline(never)]
    fn respace_colon(&mut self, start: usize) -> Step {
        let colon = self.skip_space(start);
        if byte(self.text, colon) != b':' {
            return Err(self.unexpected(colon, "`:`"));
        }
        let at = self.skip_space(colon + 1);
        self.replace(start, at, b": ")?;
        Ok(at)
    }

    #[cold]
    fn respell_key(&mut self, start: usize) -> Step {
        if byte(self.text, start) == b'\'' {
            return self.respell_string(start);
        }
        let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
        let end = start + self.text[start..].iter().take_while(is_name).count();
        if end == start || byte(self.text, start).is_ascii_digit() {
            return Err(self.unexpected(start, "a key or `}`"));
        }
        self.replace(start, start, b"\"")?;
        self.replace(end, end, b"\"")?;
        Ok(end)
    }

    #[cold]
    fn respell_string(&mut self, opening: usize) -> Step {
        self.replace(opening, opening + 1, b"\"")?;
        let end = self.rest_of_string(opening + 1, b'\'')?;
        self.replace(end - 1, end, b"\"")?;
        Ok(end)
    }

    /// Copies the text up to `start`, and writes `with` in place of what lies from there to `end`.
    fn replace(&mut self, start: usize, end: usize, with: &[u8]) -> Step<()> {
        self.rewritten.extend_from_slice(&self.text[self.copied_to..start]);
        self.rewritten.extend_from_slice(with);
        self.copied_to = end;
        // Indentation can make a deep document on one line a hundred times longer.
        if self.rewritten.len() > MAX_DOCUMENT_BYTES { Err(DocumentError::TooLarge.into()) } else { Ok(()) }
    }

    fn skip_space(&self, mut at: usize) -> usize {
        while byte(self.text, at).is_ascii_whitespace() {
            at += 1;
        }
        at
    }

    #[cold]
    fn unexpected(&self, at: usize, wanted: &str) -> Box<DocumentError> {
        let problem = match self.text.get(at) {
            None if self.text.trim_ascii().is_empty() => "the file is empty".to_owned(),
            None => format!("the file is cut short: it ends where {wanted} should be"),
            Some(0) => format!("expected {wanted}, found a zero byte"),
            Some(b'/') => format!("expected {wanted}, found `/`: the game reads no comments"),
            Some(byte) => format!("expected {wanted}, found `{}`", byte.escape_ascii()),
        };
        syntax_error(self.text, at, problem).into()
    }
}

/// Where a line's content starts, if a line break and the indentation of `depth` are at `at`.
#[inline(always)]
fn start_of_line(text: &[u8], at: usize, depth: usize) -> Option<usize> {
    let start = at + 1 + 2 * depth;
    (byte(text, at) == b'\n' && scan::first(text, at + 1, |window| !window.any_of(*b" ")) >= start).then_some(start)
}

/// Zero past the end, which no rule accepts.
#[inline(always)]
fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

#[inline(always)]
fn has(text: &[u8], at: usize, bytes: &[u8]) -> bool {
    text.get(at..at + bytes.len()) == Some(bytes)
}

#[inline(always)]
fn ends_word(text: &[u8], at: usize) -> bool {
    matches!(text.get(at), None | Some(b',' | b'\n' | b'}' | b']' | b' ' | b'\r' | b'\t'))
}
