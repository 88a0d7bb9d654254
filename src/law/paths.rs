//! Roots and zones. A pattern covers a path if it matches the path or a folder above it.

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use super::braces;
use crate::file_path::{file_name, folder_of, is_under, is_within, normalise};
use crate::finding::{Code, Result, fail};

pub const TEST_PARTS: &str = "#tests";

#[derive(Clone, Default)]
pub struct PathSet {
    /// As written, for messages.
    written: Vec<String>,
    stems: Vec<Stem>,
    globs: GlobSet,
    /// Per glob, the index of its pattern.
    owners: Vec<usize>,
    ignore_case: bool,
}

/// The other fields follow from these. [`super::scope::Scope::identity`] rests on this text.
impl std::fmt::Debug for PathSet {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("PathSet").field(&self.written).field(&self.ignore_case).finish()
    }
}

/// The folders before the first wildcard, in one alternative of a pattern.
#[derive(Debug, Clone)]
struct Stem {
    folders: String,
    has_wildcard: bool,
    /// The index of its pattern.
    owner: usize,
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
        for written in patterns.iter().map(|pattern| pattern.trim()).filter(|pattern| !pattern.is_empty()) {
            let owner = set.written.len();
            let mut alternatives = braces::expand(written)?;
            // An empty alternative, as in `{a,}`, must not come to mean the whole repository.
            alternatives.retain(|alternative| !alternative.is_empty());
            // A folder may really be called `{a,b}`.
            if alternatives != [written] {
                alternatives.push(written.to_owned());
            }
            for alternative in alternatives {
                let pattern = set.fold(&clean(&alternative)).into_owned();
                let has_wildcard = pattern.contains(['*', '?']);
                if has_wildcard {
                    globs.add(glob(&pattern)?).add(glob(&format!("{pattern}/**"))?);
                    set.owners.extend([owner, owner]);
                }
                set.stems.push(Stem { folders: before_wildcards(&pattern).to_owned(), has_wildcard, owner });
            }
            set.written.push(written.to_owned());
        }
        Ok(Self { globs: globs.build().or_else(unusable)?, ..set })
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
        // This is asked of every import's targets, so the usual case makes no copy of the path.
        let is_ascii_as_far_as =
            |stem: &Stem| path.bytes().take(stem.folders.len()).all(|byte| byte.is_ascii());
        if self.ignore_case && self.owners.is_empty() && self.stems.iter().all(is_ascii_as_far_as) {
            let stem = self.stems.iter().find(|stem| stem.holds_in_any_case(path))?;
            return Some(&self.written[stem.owner]);
        }
        let path = self.fold(path);
        let literal = self.stems.iter().find(|stem| !stem.has_wildcard && stem.holds(&path));
        let index = match literal {
            Some(stem) => stem.owner,
            None if self.owners.is_empty() => return None,
            None => self.owners[*self.globs.matches(&*path).first()?],
        };
        Some(&self.written[index])
    }

    pub fn covers(&self, path: &str) -> bool {
        self.covering(path).is_some()
    }

    /// Whether every alternative of another pattern is covered.
    pub fn covers_pattern(&self, pattern: &str) -> bool {
        alternatives(pattern).iter().all(|path| self.covers(path))
    }

    /// Whether anything in `folder` could be covered.
    pub fn reaches_into(&self, folder: &str) -> bool {
        let folder = self.fold(folder);
        self.stems.iter().any(|stem| stem.holds(&folder) || is_under(&stem.folders, &folder))
    }
}

impl Stem {
    /// As much of `path` as this is long must be ASCII.
    fn holds_in_any_case(&self, path: &str) -> bool {
        let start = path.get(..self.folders.len());
        self.folders.is_empty()
            || start.is_some_and(|start| start.eq_ignore_ascii_case(&self.folders) && is_under(path, start))
    }

    fn holds(&self, path: &str) -> bool {
        is_within(path, &self.folders)
    }
}

/// Stands, among zones and allowed paths, for the parts of the manifest at `path` that decide what a gate checks.
pub fn test_parts_of(path: &str) -> String {
    format!("{path}{TEST_PARTS}")
}

/// The folders before the first wildcard, or the whole pattern if it has none.
pub fn before_wildcards(pattern: &str) -> &str {
    match pattern.find(['*', '?']) {
        Some(wildcard) => &pattern[..pattern[..wildcard].rfind('/').unwrap_or(0)],
        None => pattern,
    }
}

/// A glob whose only wildcards are `*`, `?` and `**`. Brackets and braces are ordinary in file names,
/// such as `app/[id]/`.
pub fn glob(pattern: &str) -> Result<Glob> {
    let escape = |c: char| if "[]{}\\".contains(c) { format!("\\{c}") } else { c.into() };
    let escaped: String = pattern.chars().map(escape).collect();
    GlobBuilder::new(&escaped).literal_separator(true).build().or_else(unusable)
}

fn unusable<T>(cause: globset::Error) -> Result<T> {
    fail(
        Code::ParseError,
        format!("a path pattern cannot be used: {cause}"),
        "write a path from the top of the repository; `*`, `?`, `**` and `{a,b}` are wildcards",
    )
}

/// The clean paths that a pattern's braces stand for. A pattern past the limit, which [`PathSet`]
/// refuses, is left as it is.
pub fn alternatives(pattern: &str) -> Vec<String> {
    let expanded = braces::expand(pattern).unwrap_or_else(|_| vec![pattern.to_owned()]);
    expanded.iter().map(|alternative| clean(alternative)).collect()
}

/// A pattern as a plain relative path, however it was typed. Empty means the whole repository.
pub fn clean(pattern: &str) -> String {
    let mut path = normalise(pattern.trim());
    while file_name(&path) == "**" {
        path.truncate(folder_of(&path).len());
    }
    path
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
            "src/{core, ui}/",
            "{lib,src}/u*",
            "src/**/*.{js,ts}",
            ".",
        ] {
            assert!(covers(pattern, "src/ui/a/b.ts"), "{pattern}");
        }
        for pattern in [
            "src/u",
            "ui",
            "src/ui/*.ts",
            "SRC/ui",
            "../src/ui",
            "../../src/ui",
            "*.ts",
            "{lib,}",
            "src/{ui}",
        ] {
            assert!(!covers(pattern, "src/ui/a/b.ts"), "{pattern}");
        }
        assert!(covers("t/{x}/*", "t/{x}/a") && covers("t/{a,b}", "t/{a,b}/c"));
        assert!(covers("Makefile/", "Makefile"));
        assert!(covers("app/[id]/*.tsx", "app/[id]/page.tsx"));
        assert!(!covers("app/[id]/*.tsx", "app/i/page.tsx"));
        assert!(covers("**/secret", "a\nb/secret/c\nd"));
        assert!(PathSet::ignoring_case(&["src/Été".into()]).unwrap().covers("SRC/éTÉ/x"));
        let zone = PathSet::ignoring_case(&["keys".into()]).unwrap();
        assert!(zone.covers("KEYS/é") && zone.covers("\u{212a}eys/a") && !zone.covers("keysé"));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn pruning_never_skips_a_covered_file(pattern in r"(([ab?]|\*|\*\*|a\*|\{a,b/a\})/){0,2}[ab*]", path in "([ab]{1,2}/){1,3}[ab]") {
            let set = PathSet::new(&[pattern]).unwrap();
            for (end, _) in path.match_indices('/') {
                prop_assert!(!set.covers(&path) || set.reaches_into(&path[..end]));
                prop_assert!(!set.covers(&path[..end]) || set.covers(&path));
            }
        }
    }
}
