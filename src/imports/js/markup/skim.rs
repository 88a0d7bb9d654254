//! Finds where a script ends that has no closing tag, as an expression in braces has none.
//!
//! Such a script may hold JSX, in whose text a quote or a slash means nothing. So this guesses where the
//! lexer would give up. Only the bounds come from here: the parser still says what is an import.

use memchr::memmem;

/// The places and bytes of a script that lie outside its comments, strings, templates and regular
/// expressions. Of a string or template it gives the last byte.
pub struct Code<'s> {
    bytes: &'s [u8],
    at: usize,
    /// The last byte of code that is not white space.
    previous: u8,
    /// The open braces inside templates. True for the `${` that a template resumes after.
    braces: Vec<bool>,
}

impl<'s> Code<'s> {
    pub fn new(source: &'s str, start: usize) -> Self {
        Self { bytes: source.as_bytes(), at: start, previous: b';', braces: Vec::new() }
    }

    /// Where the string or regular expression ends whose `mark` was just read, if it does on this line.
    fn end_on_line(&self, mark: u8) -> Option<usize> {
        /// Keeps the work linear on a line full of slashes.
        const LONGEST_REGEX: usize = 500;
        let is_regex = mark == b'/';
        let (mut at, mut in_class) = (self.at, false);
        while !is_regex || at < self.at + LONGEST_REGEX {
            match *self.bytes.get(at)? {
                b'\\' => at += 1,
                b'\n' => break,
                bracket @ (b'[' | b']') if is_regex => in_class = bracket == b'[',
                byte if byte == mark && !in_class => return Some(at + 1),
                _ => {}
            }
            at += 1;
        }
        None
    }

    /// Moves past the text of a template, to its end or into its next `${`.
    fn skip_template_text(&mut self) {
        while let Some(&byte) = self.bytes.get(self.at) {
            self.at += 1;
            match (byte, self.bytes.get(self.at)) {
                (b'\\', Some(_)) => self.at += 1,
                (b'`', _) => return,
                (b'$', Some(b'{')) => {
                    self.at += 1;
                    self.braces.push(true);
                    return;
                }
                _ => {}
            }
        }
    }

    fn skip_to(&mut self, end: &[u8]) {
        self.at = memmem::find(&self.bytes[self.at..], end).map_or(self.bytes.len(), |found| self.at + found);
    }
}

impl Iterator for Code<'_> {
    type Item = (usize, u8);

    fn next(&mut self) -> Option<(usize, u8)> {
        loop {
            let (byte, before) = (*self.bytes.get(self.at)?, &self.bytes[..self.at]);
            self.at += 1;
            match (byte, self.bytes.get(self.at)) {
                (b'/', Some(b'/')) if before.ends_with(b"http:") || before.ends_with(b"https:") => {
                    self.at += 1
                }
                (b'/', Some(b'/')) => {
                    self.skip_to(b"\n");
                    continue;
                }
                (b'/', Some(b'*')) => {
                    self.at += 1;
                    self.skip_to(b"*/");
                    self.at = self.bytes.len().min(self.at + 2);
                    continue;
                }
                (b'/', next)
                    if next != Some(&b'>')
                        && (b"(,=:[!&|?{;".contains(&self.previous)
                            || before.ends_with(b"=> ")
                            || before.ends_with(b"return ")) =>
                {
                    self.at = self.end_on_line(byte).unwrap_or(self.at);
                }
                // An apostrophe in text.
                (b'\'', _) if before.last().is_some_and(u8::is_ascii_alphanumeric) => {}
                (b'"' | b'\'', _) => self.at = self.end_on_line(byte).unwrap_or(self.at),
                (b'\\', Some(b'"' | b'\'')) => self.at += 1,
                (b'`', _) => self.skip_template_text(),
                (b'{', _) if !self.braces.is_empty() => self.braces.push(false),
                (b'}', _) if !self.braces.is_empty() => {
                    if self.braces.pop() == Some(true) {
                        self.skip_template_text();
                    }
                    if self.braces.is_empty() {
                        self.previous = b'`';
                        return Some((self.at - 1, b'`'));
                    }
                }
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                self.previous = byte;
            }
            if self.braces.is_empty() {
                return Some((self.at - 1, byte));
            }
        }
    }
}

/// Reads on from `start`, where `open` braces are open, to just after the last of them closes or to the
/// first `<` at which `stop` holds. `open` is kept up to date.
pub fn through_braces(source: &str, start: usize, open: &mut usize, stop: impl Fn(usize) -> bool) -> usize {
    for (at, byte) in Code::new(source, start) {
        match byte {
            b'{' => *open += 1,
            b'}' => *open -= 1,
            b'<' if stop(at) => return at,
            _ => {}
        }
        if *open == 0 {
            return at + 1;
        }
    }
    source.len()
}
