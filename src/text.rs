//! Small conversions between bytes, text, and text that is safe to show.

use std::borrow::Cow;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use sha2::{Digest, Sha256};

use crate::secrets;

/// Ends each line with LF alone, whether it ended with CRLF or with CR.
pub fn with_unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The line end for lines that are added to `text`.
pub fn line_end_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// UTF-8, or whatever a byte order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A path or a branch's name as it stands in a URL. Slashes stay.
pub fn url_path(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(path, ESCAPED).to_string()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// For a pattern that is written in Gantry's source, and never for a user's.
pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// One word for `sh`.
pub fn shell_word(word: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-./:@+,".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Whether a terminal would obey the character, or start a line or change direction at it.
pub fn steers_a_terminal(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{2028}'..='\u{202e}')
}

/// One line that holds no secret, and cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in secrets::mask(text).chars() {
        if steers_a_terminal(c) {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// Like [`printable`], but the text keeps its lines.
pub fn printable_lines(text: &str) -> String {
    Vec::from_iter(secrets::mask(text).lines().map(printable)).join("\n")
}

pub fn without_colour(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// A program's output without its colour codes, a line at a time.
pub fn plain_lines(output: &str) -> impl DoubleEndedIterator<Item = String> {
    output.lines().map(without_colour)
}

pub fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A text that is cut is masked first, since half of a secret would not be recognised later.
pub fn shorten(text: &str, max_chars: usize) -> String {
    let Some((cut, _)) = text.char_indices().nth(max_chars) else { return text.to_owned() };
    let text = secrets::mask(&text[..text.floor_char_boundary(cut + secrets::MARGIN)]);
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into_owned(),
    }
}

/// "1 path", "2 paths".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few items, and how many were left out.
pub fn list<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter();
    let shown: Vec<S> = items.by_ref().take(SHOWN).collect();
    let shown: Vec<&str> = shown.iter().map(AsRef::as_ref).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn list_paths(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
    list(paths.into_iter().map(|path| path.as_ref().to_string_lossy().into_owned()))
}

pub fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

/// The lines that differ, marked `-` and `+`, with a little context.
pub fn diff(old: &str, new: &str) -> Vec<String> {
    let diff = similar::TextDiff::from_lines(old, new);
    let groups = diff.grouped_ops(1);
    let changes = groups.iter().flatten().flat_map(|op| diff.iter_changes(op));
    changes.map(|change| format!("{} {}", change.tag(), change.value().trim_end())).collect()
}

/// The text with something else in each of these places. Of edits that overlap, the one that begins first counts.
pub fn replaced(text: &str, mut edits: Vec<(std::ops::Range<usize>, String)>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    let (mut result, mut done) = (String::new(), 0);
    for (span, new) in edits {
        if span.start >= done {
            result.extend([&text[done..span.start], &new]);
            done = span.end;
        }
    }
    result + &text[done..]
}

/// Longer than this, a piece of Markdown is cut.
const LONGEST_IN_MARKDOWN: usize = 500;

/// One line that Markdown shows as it is.
pub fn markdown_text(text: &str) -> String {
    let escape = |c: char| if "\\`*_[]<>&|#~$@!".contains(c) { format!("\\{c}") } else { c.into() };
    shorten(&printable(text), LONGEST_IN_MARKDOWN).chars().map(escape).collect()
}

pub fn markdown_code(text: &str) -> String {
    let text = shorten(&printable(text), LONGEST_IN_MARKDOWN);
    match fence(&text, 1) {
        fence if fence == "`" => format!("`{text}`"),
        fence => format!("{fence} {text} {fence}"),
    }
}

/// A fenced block, or nothing if there are no lines.
pub fn markdown_block(lines: &[String]) -> String {
    let body: String =
        lines.iter().map(|line| shorten(&printable(line), LONGEST_IN_MARKDOWN) + "\n").collect();
    if body.is_empty() { body } else { format!("{0}text\n{body}{0}\n", fence(&body, 3)) }
}

/// More backticks than `text` has in a row.
pub fn fence(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

/// ASCII letters and digits in lower case, with one hyphen for each run of anything else.
pub fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

/// In lower case, and with names such as `toEqual` and `assert_eq` taken apart.
pub fn plain_words(text: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for c in text.chars() {
        spaced.extend((c.is_uppercase() && last.is_lowercase()).then_some(' '));
        spaced.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        last = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Only the letters and digits, in lower case, so that `Banned-Imports` equals `banned_imports`.
pub fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether `wanted` stands somewhere in `text` without being part of a longer name.
pub fn contains_whole(text: &str, wanted: &str, is_in_name: fn(char) -> bool) -> bool {
    text.match_indices(wanted).any(|(at, _)| {
        !text[..at].ends_with(is_in_name) && !text[at + wanted.len()..].starts_with(is_in_name)
    })
}

/// A list of names, separated by white space.
pub type Words = &'static str;

pub fn has_word(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}
