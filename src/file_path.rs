//! Paths as git writes them: text with `/` between the names, from the top of the repository. The path of
//! the top itself is empty. Nothing here looks at a file.

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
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
    normalise(&join(folder, written))
}

/// Reads `\` as `/`, follows `.` and `..`, and drops a `/` at either end. A path that leaves the repository
/// starts with `..`.
pub fn normalise(written: &str) -> String {
    let mut names = Vec::new();
    for name in written.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => drop(names.pop()),
            name => names.push(name),
        }
    }
    names.join("/")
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
