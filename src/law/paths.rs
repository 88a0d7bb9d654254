//! Roots and zones. A pattern covers a path if it matches the path or a folder above it.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::layout::is_under;
use crate::finding::{Code, Result, fail};

#[derive(Debug, Clone, Default)]
pub struct PathSet {
    /// As written, for messages.
    written: Vec<String>,
    /// Per pattern, the folders before its first wildcard, and whether that is all of it.
    stems: Vec<(String, bool)>,
    globs: GlobSet,
    /// Per glob, the index of its pattern.
    owners: Vec<usize>,
    ignore_case: bool,
}

impl PathSet {
    pub fn new(patterns: &[String]) -> Result<Self> {
        Self::build(patterns, false)
    }

    pub fn ignoring_case(patterns: &[String]) -> Result<Self> {
        Self::build(patterns, true)
    }

    fn build(patterns: &[String], ignore_case: bool) -> Result<Self> {
        let mut set = Self { ignore_case, ..Self::default() };
        let mut globs = GlobSetBuilder::new();
        let refuse = |cause: globset::Error| {
            fail(
                Code::ParseError,
                format!("a path pattern cannot be used: {cause}"),
                "write a path from the top of the repository; `*`, `?` and `**` are wildcards",
            )
        };
        for written in patterns.iter().filter(|pattern| !pattern.trim().is_empty()) {
            let pattern = set.fold(&clean(written)).into_owned();
            let wildcard = pattern.find(['*', '?']);
            if wildcard.is_some() {
                // Brackets and braces are ordinary in file names, such as `app/[id]/`.
                let glob: String = (pattern.chars())
                    .map(|c| if "[]{}".contains(c) { format!("\\{c}") } else { c.into() })
                    .collect();
                for glob in [format!("{glob}/**"), glob] {
                    let glob = GlobBuilder::new(&glob).literal_separator(true).build();
                    match glob {
                        Ok(glob) => globs.add(glob),
                        Err(cause) => return refuse(cause),
                    };
                    set.owners.push(set.written.len());
                }
            }
            let end = wildcard.map_or(pattern.len(), |at| pattern[..at].rfind('/').unwrap_or(0));
            set.stems.push((pattern[..end].to_owned(), wildcard.is_none()));
            set.written.push(written.trim().to_owned());
        }
        match globs.build() {
            Ok(globs) => Ok(Self { globs, ..set }),
            Err(cause) => refuse(cause),
        }
    }

    fn fold<'p>(&self, path: &'p str) -> std::borrow::Cow<'p, str> {
        if self.ignore_case { path.to_lowercase().into() } else { path.into() }
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    pub fn patterns(&self) -> &[String] {
        &self.written
    }

    /// The pattern that covers `path`.
    pub fn covering(&self, path: &str) -> Option<&str> {
        if self.is_empty() {
            return None;
        }
        let path = self.fold(path);
        let literal = (self.stems.iter())
            .position(|(stem, whole)| *whole && (stem.is_empty() || is_under(&path, stem)));
        let index = match literal {
            None if !self.owners.is_empty() => self.owners[*self.globs.matches(&*path).first()?],
            literal => literal?,
        };
        Some(&self.written[index])
    }

    pub fn covers(&self, path: &str) -> bool {
        self.covering(path).is_some()
    }

    /// Whether anything in `folder` could be covered.
    pub fn reaches_into(&self, folder: &str) -> bool {
        let folder = self.fold(folder);
        (self.stems.iter())
            .any(|(stem, _)| stem.is_empty() || is_under(&folder, stem) || is_under(stem, &folder))
    }
}

/// A pattern as a plain relative path, however it was typed. Empty means the whole repository.
pub fn clean(pattern: &str) -> String {
    let mut names = Vec::new();
    for name in pattern.trim().split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => drop(names.pop()),
            name => names.push(name),
        }
    }
    while names.last() == Some(&"**") {
        names.pop();
    }
    names.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn covers(pattern: &str, path: &str) -> bool {
        PathSet::new(&[pattern.to_owned()]).unwrap().covers(path)
    }

    #[test]
    fn patterns_cover_what_they_say() {
        for pattern in [
            "src/ui",
            "src/ui/",
            "./src//ui",
            "/src/ui",
            "src\\ui\\",
            "src/ui/**",
            "src/x/../ui",
            "*/ui",
            "**/ui",
            ".",
        ] {
            assert!(covers(pattern, "src/ui/a/b.ts"), "{pattern}");
        }
        for pattern in ["src/u", "ui", "src/ui/*.ts", "SRC/ui", "../src/ui", "../../src/ui", "*.ts"] {
            assert!(!covers(pattern, "src/ui/a/b.ts"), "{pattern}");
        }
        assert!(covers("Makefile/", "Makefile"));
        assert!(covers("app/[id]/*.tsx", "app/[id]/page.tsx"));
        assert!(!covers("app/[id]/*.tsx", "app/i/page.tsx"));
        assert!(covers("**/secret", "a\nb/secret/c\nd"));
        assert!(PathSet::ignoring_case(&["src/Été".into()]).unwrap().covers("SRC/éTÉ/x"));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn pruning_never_skips_a_covered_file(pattern in r"(([ab?]|\*|\*\*|a\*)/){0,2}[ab*]", path in "([ab]{1,2}/){1,3}[ab]") {
            let set = PathSet::new(&[pattern]).unwrap();
            for (end, _) in path.match_indices('/') {
                prop_assert!(!set.covers(&path) || set.reaches_into(&path[..end]));
                prop_assert!(!set.covers(&path[..end]) || set.covers(&path));
            }
        }
    }
}
