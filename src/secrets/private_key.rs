//! Where the body of a private key lies.
//!
//! A log may put a prefix before each line, a shell may join the lines, and the `END` line may be cut off. So the
//! body is taken to be the words of base64 that closely follow the `BEGIN` line. Code that only mentions that line
//! has no such words after it.

use std::ops::Range;

use memchr::memmem;

/// Room for a prefix, or for the headers of an encrypted key.
const WIDEST_GAP: usize = 200;
const SHORTEST_WORD: usize = 16;
/// Only after a word of this length may the next line be the key's short last one.
const FULL_LINE: usize = 60;

/// `start` is the end of the `BEGIN` line's dashes.
pub fn body(text: &[u8], start: usize) -> Vec<Range<usize>> {
    let text = &text[..text.len().min(start + super::MARGIN)];
    let closing = memmem::find(&text[start..], b"-----").map(|at| start + at);
    let text = &text[..closing.unwrap_or(text.len())];
    let (mut body, mut end) = (Vec::<Range<usize>>::new(), start);
    for word in base64_words(text, start).filter(|word| word.len() >= SHORTEST_WORD) {
        if word.start > end + WIDEST_GAP {
            break;
        }
        end = word.end;
        body.push(word);
    }
    if body.last().is_some_and(|last| last.len() >= FULL_LINE) {
        if closing.is_some_and(|closing| closing <= end + WIDEST_GAP) {
            body.extend(base64_words(text, end));
        } else {
            let next_line_end =
                memchr::memchr_iter(b'\n', &text[end..]).nth(1).map_or(text.len(), |at| end + at);
            body.extend(base64_words(&text[..next_line_end.min(end + WIDEST_GAP)], end).last());
        }
    }
    body
}

fn base64_words(text: &[u8], start: usize) -> impl Iterator<Item = Range<usize>> {
    let mut next = start;
    let words = text[start..].split(|byte| byte.is_ascii_whitespace() || b"\"'`".contains(byte));
    words.filter_map(move |word| {
        let span = next..next + word.len();
        next = span.end + 1;
        let is_base64 = word.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte));
        (is_base64 && word.iter().any(u8::is_ascii_alphanumeric)).then_some(span)
    })
}
