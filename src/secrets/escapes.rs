//! A text without its colour codes and escapes, and the way back to the text as it was written.

use std::ops::Range;

pub struct Unescaped {
    pub bytes: Vec<u8>,
    /// For each escape, in order: where its meaning lies in `bytes`, and where it was written.
    escapes: Vec<(Range<usize>, Range<usize>)>,
}

impl Unescaped {
    /// Undoes one level of the escapes of JSON, the shell, Markdown, XML and URLs. `None` if `text` has none.
    pub fn of(text: &[u8]) -> Option<Self> {
        let (mut bytes, mut escapes, mut copied) = (Vec::new(), Vec::new(), 0);
        for at in (0..text.len()).filter(|&at| matches!(text[at], 0x1b | b'\\' | b'%' | b'&')) {
            let Some((meaning, length)) = (at >= copied).then(|| escape(&text[at..])).flatten() else {
                continue;
            };
            bytes.extend_from_slice(&text[copied..at]);
            let start = bytes.len();
            match meaning {
                Meaning::Colour => {}
                Meaning::Byte(byte) => bytes.push(byte),
                Meaning::Character(c) => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
            }
            copied = at + length;
            escapes.push((start..bytes.len(), at..copied));
        }
        (copied > 0).then(|| {
            bytes.extend_from_slice(&text[copied..]);
            Self { bytes, escapes }
        })
    }

    /// Where a part of `bytes` was written. Colour codes at its ends are left outside.
    pub fn origin(&self, part: Range<usize>) -> Range<usize> {
        let of_byte = |at: usize| {
            let before = self.escapes.partition_point(|(meaning, _)| meaning.start <= at);
            match self.escapes[..before].last() {
                None => at..at + 1,
                Some((meaning, written)) if at < meaning.end => written.clone(),
                Some((meaning, written)) => {
                    written.end + at - meaning.end..written.end + at - meaning.end + 1
                }
            }
        };
        of_byte(part.start).start..of_byte(part.end - 1).end
    }
}

enum Meaning {
    Colour,
    Byte(u8),
    Character(char),
}

/// What the escape at the start of `text` means, and its length.
fn escape(text: &[u8]) -> Option<(Meaning, usize)> {
    const LONGEST: usize = 64;
    let text = &text[..text.len().min(LONGEST)];
    let number = |digits: &[u8], radix| {
        let digits = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?;
        u32::from_str_radix(digits, radix).ok()
    };
    let character =
        |digits: &[u8], radix| number(digits, radix).and_then(char::from_u32).map(Meaning::Character);
    let byte = |digits: &[u8]| Some(Meaning::Byte(number(digits, 16)? as u8));
    let find = |wanted: u8| text.iter().position(|&byte| byte == wanted);
    Some(match text {
        [0x1b, b'[', rest @ ..] => {
            (Meaning::Colour, 3 + rest.iter().position(|byte| (b'@'..=b'~').contains(byte))?)
        }
        // `tput sgr0` starts with this.
        [0x1b, b'(', _, ..] => (Meaning::Colour, 3),
        [b'%', ..] => (byte(text.get(1..3)?)?, 3),
        [b'\\', b'x', ..] => (byte(text.get(2..4)?)?, 4),
        [b'\\', b'u', b'{', ..] => (character(&text[3..find(b'}')?], 16)?, find(b'}')? + 1),
        [b'\\', b'u', ..] => (character(text.get(2..6)?, 16)?, 6),
        [b'\\', b'n', ..] => (Meaning::Byte(b'\n'), 2),
        [b'\\', b'r', ..] => (Meaning::Byte(b'\r'), 2),
        [b'\\', b't', ..] => (Meaning::Byte(b'\t'), 2),
        [b'\\', sign, ..] if sign.is_ascii_punctuation() || *sign == b' ' => (Meaning::Byte(*sign), 2),
        [b'&', ..] => {
            let end = find(b';')?;
            let meaning = match &text[1..end] {
                b"amp" => Meaning::Byte(b'&'),
                b"lt" => Meaning::Byte(b'<'),
                b"gt" => Meaning::Byte(b'>'),
                b"quot" => Meaning::Byte(b'"'),
                b"apos" => Meaning::Byte(b'\''),
                [b'#', b'x', digits @ ..] => character(digits, 16)?,
                [b'#', digits @ ..] => character(digits, 10)?,
                _ => return None,
            };
            (meaning, end + 1)
        }
        _ => return None,
    })
}
