//! Reads the words and marks of one statement.

use std::ops::Range;

use super::words;

pub struct Cursor<'s> {
    source: &'s str,
    pub at: usize,
    /// In brackets, line ends and comments are blank too.
    is_in_brackets: bool,
}

impl<'s> Cursor<'s> {
    pub fn new(source: &'s str, at: usize) -> Self {
        Self { source, at, is_in_brackets: false }
    }

    pub fn in_brackets(source: &'s str, at: usize) -> Self {
        Self { source, at, is_in_brackets: true }
    }

    /// Moves to the next byte that is not blank, and gives it.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            let rest = &self.source.as_bytes()[self.at..];
            self.at += match rest {
                [b' ' | b'\t' | b'\x0c', ..] => 1,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'\\', b'\n' | b'\r', ..] => 2,
                [b'\n' | b'\r', ..] if self.is_in_brackets => 1,
                [b'#', ..] if self.is_in_brackets => {
                    memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
                }
                _ => return rest.first().copied(),
            };
        }
    }

    pub fn take(&mut self, mark: u8) -> bool {
        let is_next = self.peek() == Some(mark);
        if is_next {
            self.at += 1;
            self.is_in_brackets |= mark == b'(';
        }
        is_next
    }

    pub fn take_keyword(&mut self, keyword: &str) -> bool {
        let is_next = self.next_word() == keyword;
        if is_next {
            self.at += keyword.len();
        }
        is_next
    }

    /// It never takes `import` or `from`, so a broken statement does not swallow the next one.
    pub fn take_name(&mut self) -> Option<Range<usize>> {
        let word = self.next_word();
        if matches!(word, "" | "import" | "from") {
            return None;
        }
        self.at += word.len();
        Some(self.at - word.len()..self.at)
    }

    fn next_word(&mut self) -> &'s str {
        self.peek();
        words::first(&self.source[self.at..])
    }
}

/// `code` without the spaces and continued line ends at its end.
pub fn trim_blanks_end(mut code: &str) -> &str {
    loop {
        code = code.trim_end_matches([' ', '\t', '\x0c']);
        match ["\\\n", "\\\r\n", "\\\r"].iter().find_map(|end| code.strip_suffix(end)) {
            Some(shorter) => code = shorter,
            None => return code,
        }
    }
}
