//! Tells code from comments and strings. What stands between the braces of an f-string or t-string is code.

use std::ops::Range;

use memchr::{memchr, memchr2, memchr3};

use crate::ecosystem::lexing::NonCode;

/// What lies between the stretches of code.
pub fn pieces(source: &str) -> Vec<NonCode> {
    let (mut pieces, mut at) = (Vec::new(), 0);
    for code in CodeRanges::new(source).chain(std::iter::once(source.len()..source.len())) {
        let between = at..code.start;
        match source.as_bytes()[between.clone()].first() {
            Some(b'#') => pieces.push(NonCode::comment(between)),
            Some(_) => pieces.push(NonCode::quoted(between)),
            None => {}
        }
        at = code.end;
    }
    pieces
}

/// Python's tokenizer also takes all that is not ASCII into a word, and refuses the wrong ones afterwards.
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The stretches of code, in order. A string that is never closed ends with its line, or with the file if it
/// has three quotes.
pub struct CodeRanges<'s> {
    bytes: &'s [u8],
    at: usize,
    /// The parts of f-strings that are open here, innermost last.
    open: Vec<Part>,
    /// The first `{{` so far in a format, as in `f"{a:{b}{{}"`. Versions of Python differ on whether code follows.
    pub ambiguous: Option<Range<usize>>,
}

#[derive(Clone, Copy)]
enum Part {
    Text(Quotes),
    /// The code between braces, and how many brackets are open in it.
    Field(Quotes, usize),
    /// What follows the `:` of a field. It is text, and may hold further fields.
    Format(Quotes),
}

#[derive(Clone, Copy)]
struct Quotes {
    mark: u8,
    count: usize,
    is_raw: bool,
}

impl Iterator for CodeRanges<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        while self.at < self.bytes.len() {
            let start = self.at;
            match self.open.last().copied() {
                None => {
                    let end = self.place_of(memchr3(b'"', b'\'', b'#', self.rest()));
                    self.leave_code(end);
                    return Some(start..end);
                }
                Some(Part::Field(quotes, depth)) => return Some(start..self.read_field(quotes, depth)),
                Some(part @ (Part::Text(quotes) | Part::Format(quotes))) => self.step_in_text(part, quotes),
            }
        }
        None
    }
}

impl<'s> CodeRanges<'s> {
    pub fn new(source: &'s str) -> Self {
        Self { bytes: source.as_bytes(), at: 0, open: Vec::new(), ambiguous: None }
    }

    fn rest(&self) -> &'s [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    /// The place of what a search in the rest has found, or else the end.
    fn place_of(&self, found: Option<usize>) -> usize {
        found.map_or(self.bytes.len(), |distance| self.at + distance)
    }

    /// Skips the comment or plain string at `at`, or opens the f-string there.
    fn leave_code(&mut self, at: usize) {
        self.at = at;
        let Some(&mark) = self.rest().first() else { return };
        if mark == b'#' {
            self.at = self.place_of(memchr2(b'\n', b'\r', self.rest()));
            return;
        }
        let count = if self.rest().starts_with(&[mark; 3]) { 3 } else { 1 };
        self.at += count;
        let length = self.bytes[..at].iter().rev().take(3).take_while(|byte| is_word_byte(**byte)).count();
        let has_fields = |letter: &u8| matches!(letter, b'f' | b'F' | b't' | b'T');
        match &self.bytes[at - length..at] {
            [letter] if has_fields(letter) => {
                self.open.push(Part::Text(Quotes { mark, count, is_raw: false }))
            }
            [b'r' | b'R', letter] | [letter, b'r' | b'R'] if has_fields(letter) => {
                self.open.push(Part::Text(Quotes { mark, count, is_raw: true }));
            }
            _ => self.skip_plain_string(Quotes { mark, count, is_raw: false }),
        }
    }

    /// A backslash keeps the next quote from ending the string, in a raw string too.
    fn skip_plain_string(&mut self, quotes: Quotes) {
        let line_end = if quotes.count == 1 { b'\n' } else { quotes.mark };
        loop {
            self.at = self.place_of(memchr3(quotes.mark, b'\\', line_end, self.rest()));
            match self.rest() {
                [] | [b'\n', ..] => return,
                [b'\\', ..] => self.skip_escape(),
                _ if self.take_closing(quotes) => return,
                _ => self.at += 1,
            }
        }
    }

    fn skip_escape(&mut self) {
        self.at += if self.rest().starts_with(b"\\\r\n") { 3 } else { 2 };
    }

    fn take_closing(&mut self, quotes: Quotes) -> bool {
        let is_closing = self.rest().iter().take(quotes.count).filter(|byte| **byte == quotes.mark).count()
            == quotes.count;
        if is_closing {
            self.at += quotes.count;
        }
        is_closing
    }

    /// Moves past the next character that means something in the text of an f-string.
    fn step_in_text(&mut self, part: Part, quotes: Quotes) {
        let is_special =
            |byte: &u8| matches!(byte, b'{' | b'}' | b'\\' | b'\n' | b'\r') || *byte == quotes.mark;
        self.at = self.place_of(self.rest().iter().position(is_special));
        match (self.rest(), part) {
            ([b'\\', b'{' | b'}', ..], _) => self.at += 1,
            ([b'\\', b'N', b'{', ..], _) if !quotes.is_raw => {
                self.at = self.place_of(memchr(b'}', self.rest())) + 1
            }
            ([b'\\', ..], _) => self.skip_escape(),
            ([b'{', b'{', ..], Part::Text(_)) => self.at += 2,
            ([b'{', after @ ..], _) => {
                if after.starts_with(b"{") {
                    self.ambiguous.get_or_insert(self.at..self.at + 2);
                }
                self.at += 1;
                self.open.push(Part::Field(quotes, 0));
            }
            // The field takes its own closing brace.
            ([b'}', ..], Part::Format(_)) => drop(self.open.pop()),
            ([b'\n' | b'\r', ..], _) if quotes.count == 1 => drop(self.open.pop()),
            _ if self.take_closing(quotes) => {
                // In a format it is an error, and the whole string is over.
                while matches!(self.open.pop(), Some(Part::Format(_) | Part::Field(..))) {}
            }
            _ => self.at += 1,
        }
    }

    /// Reads code up to the end of the field, or to a comment, a string or a format in it. Says where that is.
    fn read_field(&mut self, quotes: Quotes, mut depth: usize) -> usize {
        let is_end = |byte: &u8| {
            match byte {
                b'"' | b'\'' | b'#' => return true,
                b'}' | b':' if depth == 0 => return true,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            false
        };
        let end = self.place_of(self.rest().iter().position(is_end));
        self.at = end + 1;
        self.open.pop();
        match self.bytes.get(end) {
            None | Some(b'}') => {}
            Some(b':') => self.open.extend([Part::Field(quotes, 0), Part::Format(quotes)]),
            Some(_) => {
                self.open.push(Part::Field(quotes, depth));
                self.leave_code(end);
            }
        }
        end
    }
}
