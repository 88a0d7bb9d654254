//! Gantry reads source as UTF-8. A file can tell Python to read it otherwise, as in `# coding: utf-7`, where
//! `+AAo-` ends a comment.

use std::ops::Range;

/// The starts of the names of encodings in which a byte below 128 always is that ASCII character.
const LIKE_ASCII: &str = "utf8 u8 ascii usascii latin l1 iso8859 isolatin 8859 cp125 windows125 cp437 cp85 cp86 \
    cp874 cp65001 koi8 mac euc ujis gb2312 tis620";
/// In these, the second byte of a character may look like a backslash or a brace.
const DOUBLE_BYTE: &str = "shiftjis sjis cp932 ms932 gbk cp936 gb18030 big5 cp950 cp949 uhc";

/// The place that may make Python see other code in `source` than Gantry does.
pub fn hides_text(source: &str) -> Option<Range<usize>> {
    // Before 3.12, Python drops the rest of such a line.
    if let Some(at) = memchr::memchr(0, source.as_bytes()) {
        return Some(at..at + 1);
    }
    let declared = declaration(source)?;
    let name = source[declared.clone()].to_ascii_lowercase().replace(['-', '_'], "");
    let is_among = |starts: &str| starts.split_whitespace().any(|start| name.starts_with(start));
    // The Arabic and Farsi encodings of the Mac have second copies of the quotes above 128.
    let is_like_ascii = is_among(LIKE_ASCII) && !is_among("macarabic macfarsi");
    let has_doubtful_byte =
        || source.as_bytes().windows(2).any(|pair| !pair[0].is_ascii() && b"\\{}".contains(&pair[1]));
    let is_safe = is_like_ascii || (is_among(DOUBLE_BYTE) && !has_doubtful_byte());
    (!is_safe).then_some(declared)
}

/// The name after `coding:` or `coding=`, in a comment on one of the first two lines with no code before it.
fn declaration(source: &str) -> Option<Range<usize>> {
    let mut start = 0;
    for _ in 0..2 {
        let rest = &source[start..];
        let end = start + memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        let line = source[start..end].trim_start_matches([' ', '\t', '\x0c']);
        if !line.is_empty() && !line.starts_with('#') {
            return None;
        }
        for (at, word) in line.match_indices("coding") {
            let Some(value) = line[at + word.len()..].strip_prefix([':', '=']) else { continue };
            let value = value.trim_start_matches([' ', '\t']);
            let length =
                value.bytes().take_while(|b| b.is_ascii_alphanumeric() || b"-_.".contains(b)).count();
            if length > 0 {
                return Some(end - value.len()..end - value.len() + length);
            }
        }
        start = source.len().min(end + if source[end..].starts_with("\r\n") { 2 } else { 1 });
    }
    None
}
