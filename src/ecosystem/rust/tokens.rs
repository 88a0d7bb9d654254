//! Rust's tokens. Unlike JavaScript's, they do not depend on the grammar, so this is exact on valid source.

use std::ops::Range;

use crate::ecosystem::lexing::NonCode;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Comment,
    /// A string or a character, with its prefix.
    Quoted,
    /// An identifier or a keyword. A raw identifier includes its `r#`.
    Word,
    /// `::`
    Separator,
    /// One character of punctuation.
    Mark(u8),
    /// A number, a lifetime, `->`, `=>` or `..`.
    Other,
}

#[derive(Debug, Clone)]
pub struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
}

pub fn tokens(source: &str) -> impl Iterator<Item = Token> {
    let mut at = shebang_length(source);
    std::iter::from_fn(move || {
        at += white_space_length(&source[at..]);
        let (start, rest) = (at, &source[at..]);
        if rest.is_empty() {
            return None;
        }
        let (kind, length) = first_token(rest);
        at += length;
        Some(Token { kind, span: start..at })
    })
}

pub fn pieces(source: &str) -> Vec<NonCode> {
    let piece = |token: Token| match token.kind {
        Kind::Comment => Some(NonCode::comment(token.span)),
        Kind::Quoted => Some(NonCode::quoted(token.span)),
        _ => None,
    };
    tokens(source).filter_map(piece).collect()
}

/// `#![` begins an attribute, also with white space or a comment before the bracket.
fn shebang_length(source: &str) -> usize {
    let Some(mut rest) = source.strip_prefix("#!") else { return 0 };
    loop {
        rest = &rest[white_space_length(rest)..];
        match rest.as_bytes() {
            [b'[', ..] => return 0,
            [b'/', b'/' | b'*', ..] => rest = &rest[first_token(rest).1..],
            _ => return line_length(source),
        }
    }
}

fn first_token(text: &str) -> (Kind, usize) {
    match text.as_bytes() {
        [b'/', b'/', ..] => (Kind::Comment, line_length(text)),
        [b'/', b'*', ..] => (Kind::Comment, block_comment_length(text.as_bytes())),
        [b'"', ..] => (Kind::Quoted, escaped_length(text.as_bytes())),
        [b'\'', ..] => character_or_lifetime(text),
        [b':', b':', ..] => (Kind::Separator, 2),
        [b'-' | b'=', b'>', ..] | [b'.', b'.', ..] => (Kind::Other, 2),
        [b'0'..=b'9', ..] => (Kind::Other, word_length(text)),
        [mark, ..] if mark.is_ascii() && !mark.is_ascii_alphabetic() && *mark != b'_' => {
            (Kind::Mark(*mark), 1)
        }
        _ => word_or_prefixed_string(text),
    }
}

fn word_or_prefixed_string(text: &str) -> (Kind, usize) {
    let (word, rest) = text.split_at(word_length(text));
    match (word, rest.as_bytes().first()) {
        ("b" | "c", Some(b'"')) => (Kind::Quoted, 1 + escaped_length(rest.as_bytes())),
        ("b", Some(b'\'')) => (Kind::Quoted, 1 + character_or_lifetime(rest).1),
        ("r" | "br" | "cr", Some(b'"' | b'#')) => {
            let (hashes, after) = rest.split_at(rest.len() - rest.trim_start_matches('#').len());
            if let Some(content) = after.strip_prefix('"') {
                let closing = ["\"", hashes].concat();
                let end = content.find(&closing).map_or(content.len(), |length| length + closing.len());
                (Kind::Quoted, text.len() - content.len() + end)
            } else if word == "r" && hashes == "#" {
                (Kind::Word, 2 + word_length(after))
            } else {
                (Kind::Word, word.len())
            }
        }
        _ => (Kind::Word, word.len()),
    }
}

fn character_or_lifetime(text: &str) -> (Kind, usize) {
    let mut characters = text[1..].chars();
    match (characters.next(), characters.next()) {
        (Some('\\'), Some(escaped)) => {
            let start = 2 + escaped.len_utf8();
            let end = text[start..].find(['\'', '\n']).map_or(text.len(), |length| start + length + 1);
            (Kind::Quoted, end)
        }
        (Some(character), Some('\'')) => (Kind::Quoted, character.len_utf8() + 2),
        _ => {
            let start = if text.starts_with("'r#") { 3 } else { 1 };
            (Kind::Other, start + word_length(&text[start..]))
        }
    }
}

/// Rust's own list, which differs from Unicode's.
fn is_white_space(character: char) -> bool {
    matches!(character, ' ' | '\t'..='\r' | '\u{85}' | '\u{200e}' | '\u{200f}' | '\u{2028}' | '\u{2029}')
}

fn white_space_length(text: &str) -> usize {
    text.find(|character| !is_white_space(character)).unwrap_or(text.len())
}

fn word_length(text: &str) -> usize {
    let ends_word =
        |c: char| if c.is_ascii() { !c.is_ascii_alphanumeric() && c != '_' } else { is_white_space(c) };
    text.find(ends_word).unwrap_or(text.len())
}

fn line_length(text: &str) -> usize {
    memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())
}

fn block_comment_length(bytes: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1_usize);
    while depth > 0 && at < bytes.len() {
        match bytes[at..] {
            [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
            [b'/', b'*', ..] => (at, depth) = (at + 2, depth + 1),
            _ => at += 1,
        }
    }
    at
}

fn escaped_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while let Some(length) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + length] == b'"' {
            return at + length + 1;
        }
        at += length + 2;
    }
    bytes.len()
}

/// The text that a string literal stands for.
pub fn string_value(literal: &str) -> Option<String> {
    if let Some(raw) = literal.strip_prefix('r') {
        return Some(raw.trim_matches('#').strip_prefix('"')?.strip_suffix('"')?.to_owned());
    }
    let (mut rest, mut value) = (literal.strip_prefix('"')?.strip_suffix('"')?, String::new());
    let character = |digits: &str| char::from_u32(u32::from_str_radix(&digits.replace('_', ""), 16).ok()?);
    while let Some((before, escape)) = rest.split_once('\\') {
        value += before;
        let (letter, after) = escape.split_at_checked(1)?;
        let (escaped, after) = match letter {
            "\n" | "\r" => (None, after.trim_start()),
            "x" => (Some(character(after.get(..2)?)?), &after[2..]),
            "u" => {
                let (digits, after) = after.strip_prefix('{')?.split_once('}')?;
                (Some(character(digits)?), after)
            }
            "n" => (Some('\n'), after),
            "r" => (Some('\r'), after),
            "t" => (Some('\t'), after),
            "0" => (Some('\0'), after),
            _ => (letter.chars().next(), after),
        };
        value.extend(escaped);
        rest = after;
    }
    Some(value + rest)
}
