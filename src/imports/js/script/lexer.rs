//! Tells code from comments and strings for as long as that takes no grammar, then gives up.

use std::ops::Range;

pub const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];

/// Drops the items whose offsets provably are not in code. They must be in order of offset. True if the rest
/// provably lie outside comments and strings that span lines.
pub fn retain_code<T>(
    source: &str,
    may_hold_jsx: bool,
    items: &mut Vec<T>,
    offset_of: impl Fn(&T) -> usize,
) -> bool {
    let mut lexer = Lexer { source, at: 0, may_hold_jsx, braces: Vec::new() };
    let mut text = Some(0..0);
    items.retain(|item| {
        let offset = offset_of(item);
        while text.as_ref().is_some_and(|text| text.end <= offset) {
            text = lexer.next_text(offset);
        }
        !text.as_ref().is_some_and(|text| text.contains(&offset))
    });
    text.is_some()
}

struct Lexer<'s> {
    source: &'s str,
    at: usize,
    may_hold_jsx: bool,
    /// The open braces inside templates. True for the `${` that a template resumes after.
    braces: Vec<bool>,
}

impl Lexer<'_> {
    /// The next stretch that is not code, an empty one once past `goal`, or `None` on giving up.
    fn next_text(&mut self, goal: usize) -> Option<Range<usize>> {
        let bytes = self.source.as_bytes();
        while self.at <= goal {
            let start = self.at;
            self.at += 1;
            self.at = match (bytes[start], bytes.get(start + 1)) {
                (b'/', Some(b'/')) => self.line_end(start),
                (b'#', Some(b'!')) if start == 0 => self.line_end(start),
                (b'/', Some(b'*')) => start + 4 + memchr::memmem::find(&bytes[start + 2..], b"*/")?,
                (b'/', _) => match self.after_slash(start)? {
                    (end, true) => end,
                    (end, false) => {
                        self.at = end;
                        continue;
                    }
                },
                (quote @ (b'"' | b'\''), _) => self.string_end(quote)?,
                (b'`', _) => self.template_end()?,
                (b'{', _) if !self.braces.is_empty() => {
                    self.braces.push(false);
                    continue;
                }
                (b'}', _) if self.braces.pop() == Some(true) => self.template_end()?,
                (b'<', _) if self.may_hold_jsx => return None,
                (b'<', Some(b'!')) => return None,
                (b'-', Some(b'-')) if bytes.get(start + 2) == Some(&b'>') => return None,
                _ => continue,
            };
            return Some(start..self.at);
        }
        Some(self.at..self.at)
    }

    fn line_end(&self, from: usize) -> usize {
        let rest = &self.source.as_bytes()[from..];
        // 0xE2 starts U+2028 and U+2029, which end a line too.
        let mut stops = memchr::memchr3_iter(b'\n', b'\r', 0xe2, rest).map(|at| from + at);
        (stops.find(|&at| self.source[at..].starts_with(LINE_ENDS))).unwrap_or(self.source.len())
    }

    fn string_end(&self, quote: u8) -> Option<usize> {
        let bytes = self.source.as_bytes();
        let mut at = self.at;
        loop {
            let rest = bytes.get(at..)?;
            let (plain, rest) = rest.split_at(memchr::memchr3(quote, b'\\', b'\n', rest)?);
            at += plain.len();
            at += match rest {
                _ if memchr::memchr(b'\r', plain).is_some() => return None,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'\\', ..] => 2,
                [b'\n', ..] => return None,
                _ => return Some(at + 1),
            };
        }
    }

    fn template_end(&mut self) -> Option<usize> {
        let bytes = self.source.as_bytes();
        let mut at = self.at;
        loop {
            at += memchr::memchr3(b'`', b'\\', b'$', bytes.get(at..)?)?;
            at += match &bytes[at..] {
                [b'\\', ..] => 2,
                [b'`', ..] => return Some(at + 1),
                [b'$', b'{', ..] => {
                    self.braces.push(true);
                    return Some(at + 2);
                }
                _ => 1,
            };
        }
    }

    /// Where to go on after a `/`, and whether what lies between is a regular expression.
    fn after_slash(&self, slash: usize) -> Option<(usize, bool)> {
        /// Minified code has a slash every few bytes of one endless line.
        const LONGEST_LINE: usize = 2000;
        let end = self.line_end(slash);
        let rest = &self.source[slash + 1..end];
        let before = self.source[..slash].trim_end_matches([' ', '\t']);
        if rest.len() > LONGEST_LINE {
            None
        } else if !rest.contains('/') {
            Some((slash + 1, false))
        } else if before.ends_with(['(', ',', '=', ':', '[', '&', '|', '?']) {
            Some((slash + 1 + regex_length(rest.as_bytes())?, true))
        } else {
            // Division or not, such a line ends in plain code.
            let harmless = !rest.contains(['"', '\'', '`', '{', '}', '<', '*']);
            harmless.then_some((end, false))
        }
    }
}

fn regex_length(body: &[u8]) -> Option<usize> {
    let (mut at, mut in_class) = (0, false);
    loop {
        match body.get(at)? {
            b'\\' => at += 1,
            b'[' => in_class = true,
            b']' => in_class = false,
            b'/' if !in_class => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
}
