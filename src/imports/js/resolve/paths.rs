//! Paths and patterns as specifiers and settings write them.

use crate::file_path::{file_name, join_normalised};

pub fn is_path(specifier: &str) -> bool {
    let after_dots = specifier.strip_prefix("..").or(specifier.strip_prefix('.'));
    specifier.starts_with('/')
        || after_dots.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
}

/// Keeps a final `/`, which says that only a folder will do.
pub fn join(folder: &str, path: &str) -> String {
    let folder = if path.starts_with('/') { "" } else { folder };
    let joined = join_normalised(folder, path);
    let names_folder = matches!(file_name(path), "" | "." | "..");
    if names_folder && !joined.is_empty() { joined + "/" } else { joined }
}

/// The folder that a setting names, without a final `/`.
pub fn join_folder(folder: &str, path: &str) -> String {
    join(folder, path).trim_end_matches('/').to_owned()
}

/// Loaders take a query, as in `module?raw`.
pub fn without_query(specifier: &str) -> &str {
    &specifier[..memchr::memchr(b'?', specifier.as_bytes()).unwrap_or(specifier.len())]
}

/// What the `*` in a key of `paths`, `imports` or `exports` stands for, if the key matches `name`, and how
/// closely it matches.
pub fn match_key<'n>(key: &str, name: &'n str) -> Option<(usize, &'n str)> {
    match key.split_once('*') {
        None => (key == name).then_some((usize::MAX, "")),
        Some((start, end)) => Some((start.len(), name.strip_prefix(start)?.strip_suffix(end)?)),
    }
}
