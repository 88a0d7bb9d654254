//! Paths as git writes them: text with `/` between the names, from the top of the repository. The path of
//! the top itself is empty. Nothing here looks at a file.

pub fn file_name(path: &str) -> &str {
    last_slash(path).map_or(path, |slash| &path[slash + 1..])
}

pub fn folder_of(path: &str) -> &str {
    &path[..last_slash(path).unwrap_or(0)]
}

/// The file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

/// What follows the last dot of the file's name.
pub fn ending(path: &str) -> Option<&str> {
    file_name(path).rsplit_once('.').map(|(_, ending)| ending)
}

/// The name of a program without the version that may end it: `python` for `python3.12`.
pub fn without_version(program: &str) -> &str {
    program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

/// Names are short, so this is quicker than `rfind`, which prepares for a long search.
fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

/// `path` itself and then each folder above it, up to the top.
pub fn folders_from(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| folder_of(path)))
}

/// From the nearest up to the top.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    folders_from(folder_of(path))
}

/// Whether `path` is `folder` or lies below it. For a folder that may be the top, use [`is_within`].
pub fn is_under(path: &str, folder: &str) -> bool {
    (path.strip_prefix(folder)).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Like [`is_under`], and the top holds every path.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || is_under(path, folder)
}

/// The way from `folder` down to `path`, if `path` is within it.
pub fn below<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    is_within(path, folder).then(|| path[folder.len()..].trim_start_matches('/'))
}

/// Takes both parts as they are. For a path that a person wrote, use [`join_normalised`].
pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { [folder, "/", name].concat() }
}

pub fn join_normalised(folder: &str, written: &str) -> String {
    let mut path = String::with_capacity(folder.len() + written.len() + 2);
    for mut rest in [folder, written] {
        while !rest.is_empty() {
            let length = rest.bytes().position(|byte| byte == b'/' || byte == b'\\').unwrap_or(rest.len());
            match &rest[..length] {
                "" | "." => {}
                ".." if !matches!(file_name(&path), "" | "..") => path.truncate(folder_of(&path).len()),
                name if path.is_empty() => path.push_str(name),
                name => path.extend(["/", name]),
            }
            rest = rest.get(length + 1..).unwrap_or_default();
        }
    }
    path
}

/// Reads `\` as `/`, follows `.` and `..`, and drops a `/` at either end. A path that leaves the repository
/// starts with `..`.
pub fn normalise(written: &str) -> String {
    join_normalised("", written)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_is_the_empty_path() {
        assert_eq!(Vec::from_iter(folders_above("a/b/c")), ["a/b", "a", ""]);
        assert_eq!(Vec::from_iter(folders_from("")), [""]);
        assert_eq!((folder_of("a"), file_name("a")), ("", "a"));
        assert_eq!(join("", "a"), "a");
        assert_eq!(below("a/b", ""), Some("a/b"));
    }

    #[test]
    fn a_folder_holds_only_whole_names() {
        assert_eq!(below("a/b/c", "a"), Some("b/c"));
        assert_eq!(below("a", "a"), Some(""));
        assert_eq!(below("ab/c", "a"), None);
    }

    #[test]
    fn a_written_path_loses_its_detours_and_keeps_its_names() {
        for (folder, written, expected) in [
            ("a/b", "..\\c/./d/", "a/c/d"),
            ("a", "..", ""),
            ("a", "../../../b", "../../b"),
            (" a", "b/**", " a/b/**"),
        ] {
            assert_eq!(join_normalised(folder, written), expected);
        }
    }
}
