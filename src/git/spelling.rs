//! How paths and ids are written, for git and for people.

use super::Oid;

/// A path for git's command line, in which `*`, `?`, `[` and a leading `:` mean only themselves.
pub fn literal_pathspec(path: &str) -> String {
    if path.contains(['*', '?', '[', '\\']) || path.starts_with(':') {
        format!(":(literal){path}")
    } else {
        path.to_owned()
    }
}

pub fn short(id: Oid) -> String {
    id.to_hex_with_len(10).to_string()
}

/// A path as text. Bytes that are not UTF-8 are escaped, so that two names never become one.
pub(super) fn path_text(path: &[u8]) -> String {
    let mut text = String::with_capacity(path.len());
    for chunk in path.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}
