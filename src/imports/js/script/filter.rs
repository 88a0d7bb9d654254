//! Finds, by bytes alone, everything that may be an import site.
//!
//! A site has `from`, `import` or `require` just before its specifier. Otherwise the file mentions a loader
//! in some other way, or hides one of those letters in a `\u` escape. What the filter cannot read plainly it
//! calls unreadable, never absent.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::cursor::{Cursor, is_in_name};
use super::{Site, Specifier, argument, mentions};

pub struct Suspect<'s> {
    /// A place that lies in code if the site is real. Mostly it is the start of the word that gave it away.
    pub word: usize,
    pub site: Site<'s>,
}

/// How far past a word the filter looks, which keeps it linear on any input.
const REACH: usize = 1024;
const QUOTES: [char; 3] = ['"', '\'', '`'];

pub fn candidates(source: &str) -> impl Iterator<Item = Suspect<'_>> {
    // One vectorised pass a word is several times quicker than one pass for them all. `equire` finds both
    // `require` and `createRequire`.
    static WORDS: LazyLock<[Finder; 5]> =
        LazyLock::new(|| ["from", "import", "equire", "getBuiltinModule", "\\u"].map(Finder::new));
    let mut found = Vec::new();
    for finder in WORDS.iter() {
        found.extend(finder.find_iter(source.as_bytes()).map(|start| (start, start + finder.needle().len())));
    }
    found.sort_unstable();
    found.into_iter().filter_map(move |(start, after)| candidate_at(source, start, after))
}

fn candidate_at(source: &str, found: usize, after: usize) -> Option<Suspect<'_>> {
    let word = match &source[found..after] {
        "equire" => source[..found].strip_suffix('r').or(source[..found].strip_suffix("createR"))?.len(),
        _ => found,
    };
    let before = &source[..word];
    let end = source.floor_char_boundary(after + REACH);
    let mut cursor = Cursor { source: &source[..end], at: after };
    let mut in_code = word;
    let site = match &source[word..after] {
        "\\u" => {
            return escapes_letter(cursor.rest()).then(|| Suspect { word, site: unreadable(word, after) });
        }
        "from" | "import" if continues_name(before) || is_property(before) => return None,
        keyword @ ("from" | "import") => cursor.site_after(keyword),
        _ if continues_name(before) => return None,
        "require" if is_property(before) && !mentions::may_be_on_holder(before) => return None,
        "getBuiltinModule" if cursor.rest().starts_with('(') || cursor.rest().starts_with("?.(") => {
            cursor.eat("?.");
            cursor.call()
        }
        name => {
            // In `module["require"]` the word lies in a string, and what follows it lies in code.
            let is_quoted = before.ends_with(QUOTES) && cursor.rest().starts_with(&before[word - 1..]);
            cursor.at += usize::from(is_quoted);
            in_code = if is_quoted { cursor.at } else { word };
            let may_load = match (name, is_quoted) {
                ("require", true) => cursor.peek() == Some(b']'),
                ("require", false) => mentions::may_hand_on_require(before, &mut cursor),
                _ => mentions::may_hand_on_function(before, name, &mut cursor),
            };
            if may_load {
                Some(unreadable(word, after))
            } else if name == "require" && !is_quoted {
                cursor.call()
            } else {
                None
            }
        }
    };
    let ran_out = end < source.len() && cursor.at + "satisfies".len() >= end;
    let site = if ran_out { unreadable(word, after) } else { site? };
    Some(Suspect { word: in_code, site })
}

/// Whether `site` stands for all the arguments of a call, of which the first may be a wrapped literal.
pub fn is_argument_list(source: &str, site: &Site) -> bool {
    site.specifier == Specifier::Unreadable && source[site.span.clone()].starts_with('(')
}

fn unreadable<'s>(start: usize, end: usize) -> Site<'s> {
    Site { span: start..end, specifier: Specifier::Unreadable }
}

/// Whether a word after `before` is part of a longer name.
fn continues_name(before: &str) -> bool {
    before.as_bytes().last().is_some_and(|&last| is_in_name(last))
}

fn is_property(before: &str) -> bool {
    before.ends_with('.') && !before.ends_with("..")
}

/// Whether the digits after a `\u` may spell a letter of one of the words.
fn escapes_letter(digits: &str) -> bool {
    let digits = match digits.strip_prefix('{') {
        Some(braced) => braced.trim_start_matches('0'),
        None => digits.strip_prefix("00").unwrap_or("no"),
    };
    match digits.get(..2) {
        Some(pair) => {
            u8::from_str_radix(pair, 16).is_ok_and(|byte| byte.is_ascii_lowercase() || b"BMR".contains(&byte))
        }
        None => digits.len() < 2,
    }
}

impl<'s> Cursor<'s> {
    /// `keyword` is `from` or `import`.
    fn site_after(&mut self, keyword: &str) -> Option<Site<'s>> {
        let start = self.at - keyword.len();
        match (keyword, self.peek()?) {
            (_, b'"' | b'\'') => self.string(),
            ("import", b'(') => self.call(),
            ("import", b'.') => {
                self.at += 1;
                (self.eat("defer") || self.eat("source")).then(|| self.call())?
            }
            _ => self.is_at_html_comment().then(|| unreadable(start, self.at)),
        }
    }

    fn call(&mut self) -> Option<Site<'s>> {
        if !self.eat("(") {
            return None;
        }
        let open = self.at - 1;
        let first = self.peek()?;
        let start = self.at;
        match first {
            b')' => return None,
            b'"' | b'\'' | b'`' => {
                let site = self.string()?;
                match site.specifier {
                    Specifier::Literal(_) if matches!(self.peek(), Some(b')' | b',')) => return Some(site),
                    Specifier::Unreadable => return Some(site),
                    _ => self.at = start,
                }
            }
            _ => {}
        }
        if argument::may_hold_literal(self) {
            return Some(unreadable(open, self.at));
        }
        let length = self.source[start..].find([')', '\n']).unwrap_or(0);
        Some(Site { span: start..start + length, specifier: Specifier::Computed })
    }

    fn string(&mut self) -> Option<Site<'s>> {
        let start = self.at;
        let (quote, body) = (self.rest().as_bytes()[0], &self.rest()[1..]);
        let stops = |byte: u8| {
            byte == quote || matches!(byte, b'\\' | b'\n' | b'\r') || (quote, byte) == (b'`', b'$')
        };
        let length = body.bytes().position(stops);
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
