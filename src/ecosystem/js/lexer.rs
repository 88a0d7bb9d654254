//! Tells code from comments and strings. Some JavaScript takes a grammar for that, such as JSX and a `/` that may
//! begin a regular expression. There the lexer either stops or guesses, as its caller wishes.

use crate::ecosystem::lexing::{Form, NonCode};

pub const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];
/// Minified code has a slash every few bytes of one endless line.
const LONGEST_LINE: usize = 2000;

/// All comments and strings, with guesses where there is doubt. A wrong guess ends with its line, unless it meets a
/// backtick or `/*` there.
pub fn pieces(source: &str) -> Vec<NonCode> {
    let mut lexer = ScriptLexer { guesses: true, ..ScriptLexer::new(source, true) };
    std::iter::from_fn(|| lexer.next_piece(source.len().checked_sub(1)?)).collect()
}

pub struct ScriptLexer<'s> {
    source: &'s str,
    at: usize,
    may_hold_jsx: bool,
    guesses: bool,
    /// It has met something that takes a grammar.
    pub is_in_doubt: bool,
    /// The open braces inside templates. True for the `${` that a template resumes after.
    braces: Vec<bool>,
}

/// What starts at one byte.
enum Reading {
    NonCode(NonCode),
    /// Code, up to this place.
    Code(usize),
}

impl<'s> ScriptLexer<'s> {
    /// One that never guesses.
    pub fn new(source: &'s str, may_hold_jsx: bool) -> Self {
        Self { source, at: 0, may_hold_jsx, guesses: false, is_in_doubt: false, braces: Vec::new() }
    }

    /// The next comment or string, unless it starts after `goal`, or doubt has stopped the lexer.
    pub fn next_piece(&mut self, goal: usize) -> Option<NonCode> {
        let bytes = self.source.as_bytes();
        while self.at <= goal && (self.guesses || !self.is_in_doubt) {
            let start = self.at;
            self.at += 1;
            if !matches!(bytes[start], b'/' | b'#' | b'"' | b'\'' | b'`' | b'{' | b'}' | b'<' | b'-') {
                continue;
            }
            let reading = self.read(start).or_else(|| {
                self.is_in_doubt = true;
                self.guesses.then(|| self.guess(start))
            });
            match reading? {
                Reading::Code(end) => self.at = end,
                Reading::NonCode(piece) => {
                    self.at = piece.span.end;
                    return Some(piece);
                }
            }
        }
        None
    }

    /// `None` if there is doubt.
    fn read(&mut self, start: usize) -> Option<Reading> {
        let bytes = self.source.as_bytes();
        let piece = match (bytes[start], bytes.get(start + 1)) {
            // In markup, `https://` begins no comment.
            (b'/', Some(b'/')) if self.is_in_doubt && bytes[..start].ends_with(b"https:") => {
                return Some(Reading::Code(start + 2));
            }
            (b'/', Some(b'/')) => NonCode::comment(start..self.line_end(start, bytes.len())),
            (b'#', Some(b'!')) if start == 0 => NonCode::comment(start..self.line_end(start, bytes.len())),
            (b'/', Some(b'*')) => {
                NonCode::comment(start..start + 4 + memchr::memmem::find(&bytes[start + 2..], b"*/")?)
            }
            (b'/', _) => return self.after_slash(start),
            (quote @ (b'"' | b'\''), _) => NonCode::quoted(start..self.string_end(quote)?),
            (b'`', _) => NonCode::quoted(start..self.template_end()?),
            (b'{', _) if !self.braces.is_empty() => {
                self.braces.push(false);
                return Some(Reading::Code(start + 1));
            }
            (b'}', _) if self.braces.pop() == Some(true) => NonCode::quoted(start..self.template_end()?),
            (b'<', next) if self.may_hold_jsx || next == Some(&b'!') => return None,
            (b'-', Some(b'-')) if bytes.get(start + 2) == Some(&b'>') => return None,
            _ => return Some(Reading::Code(start + 1)),
        };
        Some(Reading::NonCode(piece))
    }

    fn guess(&self, start: usize) -> Reading {
        let bytes = self.source.as_bytes();
        let before = self.source[..start].trim_end();
        let expects_a_value = before.ends_with(['(', ',', '=', ':', '[', '!', '&', '|', '?', '{', ';'])
            || before.ends_with("=>")
            || before.ends_with("return");
        let piece = match &bytes[start..] {
            [b'/', b'*', ..] => Some(NonCode::comment(start..bytes.len())),
            [b'`' | b'}', ..] => Some(NonCode::quoted(start..bytes.len())),
            [b'/', ..] if expects_a_value => {
                let rest = &bytes[start + 1..self.line_end(start, start + LONGEST_LINE)];
                regex_length(rest).map(|length| NonCode::quoted(start..start + 1 + length))
            }
            _ => Form::comment("<!--", "-->").end(bytes, start).map(|end| NonCode::comment(start..end)),
        };
        piece.map_or(Reading::Code(start + 1), Reading::NonCode)
    }

    /// The search goes no further than `limit`.
    fn line_end(&self, from: usize, limit: usize) -> usize {
        let limit = self.source.ceil_char_boundary(limit);
        // 0xE2 starts U+2028 and U+2029, which end a line too.
        let mut stops = memchr::memchr3_iter(b'\n', b'\r', 0xe2, &self.source.as_bytes()[from..limit])
            .map(|at| from + at);
        stops.find(|&at| self.source[at..].starts_with(LINE_ENDS)).unwrap_or(limit)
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

    fn after_slash(&self, slash: usize) -> Option<Reading> {
        let end = self.line_end(slash, slash + 2 + LONGEST_LINE);
        let rest = &self.source[slash + 1..end];
        let before = self.source[..slash].trim_end_matches([' ', '\t']);
        if rest.len() > LONGEST_LINE {
            None
        } else if !rest.contains('/') {
            Some(Reading::Code(slash + 1))
        } else if before.ends_with(['(', ',', '=', ':', '[', '&', '|', '?']) {
            Some(Reading::NonCode(NonCode::quoted(slash..slash + 1 + regex_length(rest.as_bytes())?)))
        } else {
            // Division or not, such a line ends in plain code. A comment on it is then passed over, which a caller
            // that takes guesses does not want.
            let harmless = !self.guesses && !rest.contains(['"', '\'', '`', '{', '}', '<', '*']);
            harmless.then_some(Reading::Code(end))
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
