//! Tells code from comments and strings, without parsing it.

use std::ops::Range;

/// The comments and strings of a text, in order.
pub type Lexer = fn(&str) -> Vec<NonCode>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NonCode {
    pub kind: NonCodeKind,
    pub span: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NonCodeKind {
    Comment,
    /// A string, a character or a regular expression.
    Quoted,
}

impl NonCode {
    pub fn comment(span: Range<usize>) -> Self {
        Self { kind: NonCodeKind::Comment, span }
    }

    pub fn quoted(span: Range<usize>) -> Self {
        Self { kind: NonCodeKind::Quoted, span }
    }
}

/// A file's text, with the places of its comments and strings.
pub struct Lexed<'t> {
    pub text: &'t str,
    pub comments: Vec<Range<usize>>,
    pub strings: Vec<Range<usize>>,
    line_ends: Vec<usize>,
}

impl<'t> Lexed<'t> {
    pub fn new(text: &'t str, lexer: Lexer) -> Self {
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let mut lexed = Self { text, comments: Vec::new(), strings: Vec::new(), line_ends };
        for NonCode { kind, span } in lexer(text) {
            match kind {
                NonCodeKind::Comment => lexed.comments.push(span),
                NonCodeKind::Quoted => lexed.strings.push(span),
            }
        }
        lexed
    }

    /// The text with spaces in place of comments. Everything keeps its offset.
    pub fn without_comments(&self) -> String {
        blanked(self.text, self.comments.iter())
    }

    /// The text with spaces in place of comments and strings. Everything keeps its offset.
    pub fn code(&self) -> String {
        blanked(self.text, self.comments.iter().chain(&self.strings))
    }

    pub fn is_in_string(&self, offset: usize) -> bool {
        let index = self.strings.partition_point(|string| string.end <= offset);
        self.strings.get(index).is_some_and(|string| string.start <= offset)
    }

    /// Counted from 1.
    pub fn line_number(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    /// Where the line with this number lies, without its line end.
    pub fn line(&self, number: usize) -> Range<usize> {
        let end_of = |index: usize| self.line_ends.get(index).copied().unwrap_or(self.text.len());
        let start = if number > 1 { end_of(number - 2) + 1 } else { 0 };
        start.min(self.text.len())..end_of(number - 1)
    }
}

fn blanked<'a>(text: &str, ranges: impl Iterator<Item = &'a Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for range in ranges {
        bytes[range.clone()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    String::from_utf8(bytes).expect("ranges hold whole characters")
}

/// How a language marks its comments and strings, if that depends on nothing before them.
pub struct Delimiters {
    /// Tried in order, so a longer opening comes before one that begins it.
    pub forms: &'static [Form],
    /// For what no [`Form`] can say. It gets the text and a place in it, and gives what starts there.
    pub special: fn(&str, usize) -> Option<NonCode>,
}

pub struct Form {
    kind: NonCodeKind,
    opening: &'static str,
    closing: &'static str,
    /// A backslash keeps the next character from closing it.
    has_escapes: bool,
    /// If it is not closed on its line, its opening is taken for an ordinary character.
    is_on_one_line: bool,
}

impl Form {
    pub const fn comment(opening: &'static str, closing: &'static str) -> Self {
        Self { kind: NonCodeKind::Comment, opening, closing, has_escapes: false, is_on_one_line: false }
    }

    pub const fn raw_string(opening: &'static str, closing: &'static str) -> Self {
        Self { kind: NonCodeKind::Quoted, ..Self::comment(opening, closing) }
    }

    pub const fn long_string(quote: &'static str) -> Self {
        Self { has_escapes: true, ..Self::raw_string(quote, quote) }
    }

    pub const fn short_string(quote: &'static str) -> Self {
        Self::long_string(quote).on_one_line()
    }

    pub const fn on_one_line(self) -> Self {
        Self { is_on_one_line: true, ..self }
    }

    /// Where it ends, if it starts at `start`. A comment does not hold the line end that closes it.
    pub fn end(&self, text: &[u8], start: usize) -> Option<usize> {
        /// Keeps a line of unmatched quotes quick.
        const LONGEST_ON_ONE_LINE: usize = 4096;
        if !text[start..].starts_with(self.opening.as_bytes()) {
            return None;
        }
        let mut at = start + self.opening.len();
        while at < text.len() {
            if text[at..].starts_with(self.closing.as_bytes()) {
                return Some(if self.closing == "\n" { at } else { at + self.closing.len() });
            }
            if self.is_on_one_line && (text[at] == b'\n' || at > start + LONGEST_ON_ONE_LINE) {
                return None;
            }
            at += if self.has_escapes && text[at] == b'\\' { 2 } else { 1 };
        }
        (!self.is_on_one_line).then_some(text.len())
    }
}

impl Delimiters {
    pub const fn new(forms: &'static [Form]) -> Self {
        Self { forms, special: |_, _| None }
    }

    /// The comment or string that starts at `at`.
    pub fn piece_at(&self, text: &str, at: usize) -> Option<NonCode> {
        let of_form =
            |form: &Form| Some(NonCode { kind: form.kind, span: at..form.end(text.as_bytes(), at)? });
        (self.special)(text, at).or_else(|| self.forms.iter().find_map(of_form))
    }

    pub fn pieces(&self, text: &str) -> Vec<NonCode> {
        let (mut pieces, mut at) = (Vec::new(), 0);
        while let Some(skipped) = text.as_bytes()[at..].iter().position(u8::is_ascii_punctuation) {
            at += skipped;
            match self.piece_at(text, at) {
                Some(piece) => at = pieces.push_mut(piece).span.end,
                None => at += 1,
            }
        }
        pieces
    }
}

/// A here-document whose opening, such as `<<~`, ends at `at`. The rest of its first line counts as part of it.
pub fn here_document(text: &str, start: usize, at: usize) -> Option<NonCode> {
    let rest = text[at..].trim_start_matches(['\'', '"']);
    let tag = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    if !tag.starts_with(|c: char| c.is_ascii_uppercase() || c == '_') {
        return None;
    }
    let closes = |line_start: &usize| {
        let after = text[*line_start..].trim_start_matches([' ', '\t']).strip_prefix(tag);
        after.is_some_and(|after| !after.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
    };
    // A shift by a constant looks the same, and is never closed. The limit keeps many of those quick.
    let mut line_starts = text[at..].match_indices('\n').take(2000).map(|(offset, _)| at + offset + 1);
    let last_line = line_starts.find(closes)?;
    Some(NonCode::quoted(start..last_line + text[last_line..].find(tag)? + tag.len()))
}
