//! Finds, by bytes alone, everything that may be an import site.
//!
//! Every site has `from`, `import` or `require` just before its specifier, or hides one of their
//! letters in a `\u` escape. What the filter cannot read plainly it calls unreadable, never absent.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{Site, Specifier};

pub struct Candidate<'s> {
    /// Where the word that gave it away starts.
    pub word: usize,
    pub site: Site<'s>,
}

/// How far past a word the filter looks, which keeps it linear on any input.
const REACH: usize = 1024;

pub fn candidates(source: &str) -> impl Iterator<Item = Candidate<'_>> {
    // One vectorised pass a word is several times quicker than one pass for them all.
    static WORDS: LazyLock<[Finder; 4]> =
        LazyLock::new(|| ["from", "import", "require", "\\u"].map(Finder::new));
    let mut found = Vec::new();
    for finder in WORDS.iter() {
        found.extend(finder.find_iter(source.as_bytes()).map(|start| (start, start + finder.needle().len())));
    }
    found.sort_unstable();
    found.into_iter().filter_map(move |(word, after)| {
        let end = source.floor_char_boundary(after + REACH);
        let mut cursor = Cursor { source: &source[..end], at: after };
        let site = match &source[word..after] {
            "\\u" => escapes_letter(cursor.rest()).then(|| unreadable(word, after)),
            _ if continues_name(&source.as_bytes()[..word]) => None,
            keyword => {
                let site = cursor.site_after(keyword);
                let ran_out = end < source.len() && cursor.at + 4 >= end;
                if ran_out { Some(unreadable(word, after)) } else { site }
            }
        };
        site.map(|site| Candidate { word, site })
    })
}

fn unreadable<'s>(start: usize, end: usize) -> Site<'s> {
    Site { span: start..end, specifier: Specifier::Unreadable }
}

/// Whether a word after `before` is part of a longer name, or a property.
fn continues_name(before: &[u8]) -> bool {
    match before {
        [.., b'.', b'.'] => false,
        [.., last] => last.is_ascii_alphanumeric() || b"_$.".contains(last),
        [] => false,
    }
}

/// Whether the digits after a `\u` may spell a lower-case ASCII letter.
fn escapes_letter(digits: &str) -> bool {
    let digits = match digits.strip_prefix('{') {
        Some(braced) => braced.trim_start_matches('0'),
        None => digits.strip_prefix("00").unwrap_or("no"),
    };
    match digits.get(..2) {
        Some(pair) => u8::from_str_radix(pair, 16).is_ok_and(|byte| byte.is_ascii_lowercase()),
        None => digits.len() < 2,
    }
}

struct Cursor<'s> {
    source: &'s str,
    at: usize,
}

impl<'s> Cursor<'s> {
    fn rest(&self) -> &'s str {
        &self.source[self.at..]
    }

    /// Moves past white space and comments, and returns the byte after them.
    fn peek(&mut self) -> Option<u8> {
        let is_space = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}');
        loop {
            let rest = self.rest().trim_start_matches(is_space);
            self.at = self.source.len() - rest.len();
            self.at += match rest.as_bytes() {
                [b'/', b'/', ..] => rest.find(super::lexer::LINE_ENDS).unwrap_or(rest.len()),
                [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
                other => return other.first().copied(),
            };
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.peek().is_some() && self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn site_after(&mut self, keyword: &str) -> Option<Site<'s>> {
        let start = self.at - keyword.len();
        match (keyword, self.peek()?) {
            ("from" | "import", b'"' | b'\'') => self.string(),
            ("import" | "require", b'(') => self.call(),
            ("import", b'.') => {
                self.at += 1;
                (self.eat("defer") || self.eat("source")).then(|| self.call())?
            }
            ("require", b'?') if self.eat("?.") && self.peek() != Some(b'<') => self.call(),
            // Type arguments, or one of HTML's comment marks, which old scripts may use.
            ("from" | "import", _) if !self.rest().starts_with("<!--") && !self.rest().starts_with("-->") => {
                None
            }
            (_, b'<' | b'-') => Some(unreadable(start, self.at)),
            (_, b'?') if self.peek() == Some(b'<') => Some(unreadable(start, self.at)),
            _ => None,
        }
    }

    fn call(&mut self) -> Option<Site<'s>> {
        if !self.eat("(") {
            return None;
        }
        let first = self.peek()?;
        let start = self.at;
        match first {
            b')' => return None,
            b'<' | b'-' => return Some(unreadable(start, start + 1)),
            b'"' | b'\'' | b'`' => {
                let site = self.string()?;
                match (&site.specifier, self.peek()) {
                    (Specifier::Literal(_), Some(b'<' | b'-')) => return Some(unreadable(start, self.at)),
                    (Specifier::Literal(_), next) if !matches!(next, Some(b')' | b',')) => {}
                    _ => return Some(site),
                }
            }
            _ => {}
        }
        let length = self.source[start..].find([')', '\n']).unwrap_or(0);
        Some(Site { span: start..start + length, specifier: Specifier::Computed })
    }

    fn string(&mut self) -> Option<Site<'s>> {
        let start = self.at;
        let (quote, body) = (self.rest().as_bytes()[0], &self.rest()[1..]);
        let stops = |byte: &u8| [quote, b'\\', b'\n', b'\r'].contains(byte) || (quote, *byte) == (b'`', b'$');
        let length = body.bytes().position(|byte| stops(&byte));
        self.at = length.map_or(self.source.len(), |length| start + length + 2);
        let (text, stop) = body.split_at(length?);
        let specifier = match stop.as_bytes() {
            [end, ..] if *end == quote => Specifier::Literal(text.into()),
            [b'$', b'{', ..] => Specifier::Computed,
            [b'\n' | b'\r', ..] if quote != b'`' => return None,
            _ => Specifier::Unreadable,
        };
        Some(Site { span: start..self.at, specifier })
    }
}
