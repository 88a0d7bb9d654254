//! Steps through a few tokens of a script, from a place that is taken to be code.

use crate::ecosystem::js::lexer::LINE_ENDS;

pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

pub struct Cursor<'s> {
    pub source: &'s str,
    pub at: usize,
}

impl<'s> Cursor<'s> {
    pub fn rest(&self) -> &'s str {
        &self.source[self.at..]
    }

    /// Moves past white space and comments, and returns the byte after them.
    pub fn peek(&mut self) -> Option<u8> {
        let is_space = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}');
        loop {
            let rest = self.rest().trim_start_matches(is_space);
            self.at = self.source.len() - rest.len();
            self.at += match rest.as_bytes() {
                [b'/', b'/', ..] => rest.find(LINE_ENDS).unwrap_or(rest.len()),
                [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
                other => return other.first().copied(),
            };
        }
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.peek().is_some() && self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    /// Old scripts may use HTML's comment marks.
    pub fn is_at_html_comment(&self) -> bool {
        self.rest().starts_with("<!--") || self.rest().starts_with("-->")
    }
}
