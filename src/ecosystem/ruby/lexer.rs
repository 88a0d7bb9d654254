//! Ruby's comments and strings.

use crate::ecosystem::lexing::{Delimiters, Form, NonCode, here_document};

/// A guess, since only a parser can tell a regular expression from a division, or a string from the code inside it.
/// Quotes therefore end with their line, and the later lines of a longer string are taken for code.
pub fn pieces(text: &str) -> Vec<NonCode> {
    const DELIMITERS: Delimiters = Delimiters {
        forms: &[Form::comment("#", "\n"), Form::short_string("'"), Form::short_string("`")],
        special,
    };
    DELIMITERS.pieces(text)
}

fn special(text: &str, at: usize) -> Option<NonCode> {
    const LISTS: [Form; 4] = [
        Form::raw_string("(", ")"),
        Form::raw_string("[", "]"),
        Form::raw_string("{", "}"),
        Form::raw_string("|", "|"),
    ];
    let (bytes, before) = (text.as_bytes(), text[..at].trim_end_matches(' '));
    let end = match &bytes[at..] {
        [b'=', ..] if at == 0 || bytes[at - 1] == b'\n' => {
            return Some(NonCode::comment(at..Form::comment("=begin", "\n=end").end(bytes, at)?));
        }
        [b'<', b'<', b'~' | b'-', ..] => return here_document(text, at, at + 3),
        [b'<', b'<', ..] => return here_document(text, at, at + 2),
        [b'%', b'w' | b'W' | b'i' | b'q' | b'Q' | b'r', ..] => {
            LISTS.iter().find_map(|form| form.end(bytes, at + 2))?
        }
        [b'/', ..] if before.ends_with(['(', ',', '=', '~', '[', '|', '&']) => {
            Form::short_string("/").end(bytes, at)?
        }
        [b'"', ..] => interpolated_end(bytes, at)?,
        _ => return None,
    };
    Some(NonCode::quoted(at..end))
}

/// A quote inside `#{…}` does not end the string.
fn interpolated_end(bytes: &[u8], start: usize) -> Option<usize> {
    let (mut at, mut depth) = (start + 1, 0);
    while at < start + 4096 {
        match bytes.get(at..)? {
            [] | [b'\n', ..] => return None,
            [b'\\', ..] => at += 1,
            [b'#', b'{', ..] => depth += 1,
            [b'}', ..] if depth > 0 => depth -= 1,
            [b'"', ..] if depth == 0 => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
    None
}
