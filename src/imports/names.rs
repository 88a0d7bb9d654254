//! A list of bans, or an allowlist. An entry names a module and everything below it.

use globset::GlobMatcher;

use super::Language;
use super::source::LANGUAGES;
use crate::file_path::is_under;
use crate::finding::Result;
use crate::law::{braces, module_entry, paths};

/// The entries that name one language, and those that name none.
pub struct NameSet<'a> {
    language: &'static dyn Language,
    /// Each alternative, with the entry that it came from. Those that name the language come first.
    patterns: Vec<(Pattern, &'a str)>,
    own_patterns: usize,
}

enum Pattern {
    Literal(String),
    /// `lodash*` is about packages, and must not match `./lodash.js`. `**/secret` may match a path.
    Wildcard {
        glob: GlobMatcher,
        matches_paths: bool,
    },
}

impl<'a> NameSet<'a> {
    pub fn new(entries: &'a [String], language: &'static dyn Language) -> Result<Self> {
        let (mut patterns, mut plain) = (Vec::new(), Vec::new());
        for entry in entries {
            let (list, module) = match module_entry::split(entry) {
                (None, module) => (&mut plain, module),
                (Some(named), module) if named == language.name() => (&mut patterns, module),
                _ => continue,
            };
            for name in braces::expand(module)? {
                for name in language.package_in_registry(&name).into_iter().chain([name]) {
                    list.push((Pattern::new(&name, language)?, entry.as_str()));
                }
            }
        }
        let own_patterns = patterns.len();
        patterns.extend(plain);
        Ok(Self { language, patterns, own_patterns })
    }

    pub fn has_own_entries(&self) -> bool {
        self.own_patterns > 0
    }

    pub fn has_plain_entries(&self) -> bool {
        self.patterns.len() > self.own_patterns
    }

    /// Whether an entry may name something below the top of the package that `specifier` is in.
    pub fn may_name_part_of(&self, specifier: &str) -> bool {
        let mut tops =
            self.patterns.iter().filter_map(|(pattern, _)| Some(pattern.text().split_once('/')?.0));
        tops.any(|top| {
            top.contains(['*', '?'])
                || self.language.is_relative(specifier)
                || is_under(&self.language.comparable(specifier), top)
        })
    }

    /// The entry that names `specifier`. It is a plain one only if there is no other.
    pub fn covering(&self, specifier: &str) -> Option<&'a str> {
        if self.patterns.is_empty() {
            return None;
        }
        let name = self.language.comparable(specifier);
        let covers = |pattern: &Pattern| match pattern {
            Pattern::Literal(entry) => is_in_module(self.language, &name, entry),
            Pattern::Wildcard { matches_paths: false, .. } if self.language.is_relative(specifier) => false,
            Pattern::Wildcard { glob, .. } => {
                let ends = name.match_indices('/').map(|(end, _)| end).chain([name.len()]);
                ends.map(|end| &name[..end]).any(|module| {
                    glob.is_match(module)
                        || self.language.other_spelling(module).is_some_and(|other| glob.is_match(other))
                })
            }
        };
        self.patterns.iter().find(|(pattern, _)| covers(pattern)).map(|(_, entry)| *entry)
    }
}

/// Whether `name` is `module` or lies below it. Both are in their [comparable](Language::comparable) form.
/// `std::mem` holds `core::mem`, and all of `std` does not.
pub fn is_in_module(language: &dyn Language, name: &str, module: &str) -> bool {
    is_under(name, module)
        || (module.contains('/')
            && language.other_spelling(name).is_some_and(|other| is_under(&other, module)))
}

/// The ban that covers the module of `entry`, in a language that the entry may bind.
pub fn ban_on<'a>(entry: &str, bans: &'a [String]) -> Result<Option<&'a str>> {
    let (named, module) = module_entry::split(entry.trim());
    for &language in LANGUAGES.iter().filter(|language| named.is_none_or(|named| named == language.name())) {
        if let Some(ban) = NameSet::new(bans, language)?.covering(module) {
            return Ok(Some(ban));
        }
    }
    Ok(None)
}

impl Pattern {
    fn text(&self) -> &str {
        match self {
            Self::Literal(name) => name,
            Self::Wildcard { glob, .. } => glob.glob().glob(),
        }
    }

    fn new(entry: &str, language: &dyn Language) -> Result<Self> {
        // In an entry `?` is a wildcard, and never starts a loader's query.
        let entry_parts = Vec::from_iter(entry.split('?').map(|part| language.comparable(part)));
        let comparable = entry_parts.join("?");
        // Go writes `net/...` for a package and all below it.
        let below = ["/**/*", "/**", "/*", "/..."].iter().find_map(|end| comparable.strip_suffix(end));
        let name = below.unwrap_or(&comparable).trim_end_matches('/');
        if !name.contains(['*', '?']) {
            return Ok(Self::Literal(language.comparable(name).into_owned()));
        }
        Ok(Self::Wildcard {
            glob: paths::glob(name)?.compile_matcher(),
            matches_paths: language.is_relative(entry) || name.starts_with("**/"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_cover_what_they_say() {
        for (entry, specifier, is_covered) in [
            ("lodash", "lodash/fp?raw", true),
            ("lodash", "lodash-es", false),
            ("lodash/**", "lodash", true),
            ("lodash/**/*", "lodash", true),
            ("lodash*", "lodash", true),
            ("lodash*", "lodash.get/x", true),
            ("lodash*", "my-lodash", false),
            ("@aws-sdk/client-*", "@aws-sdk/client-s3/x", true),
            ("@aws-sdk/client-*", "@aws-sdk/types", false),
            ("{moment,dayjs}", "dayjs", true),
            ("node:{fs,net}", "net", true),
            ("node:*", "fs/promises", true),
            ("node:*", "react", false),
            ("child_*", "node:child_process", true),
            ("*", "./view", false),
            ("js:os", "node:os", true),
            ("JS:node:{fs,net}", "net", true),
            ("python:os", "os", false),
            ("npm:lodash", "lodash/fp", true),
            ("js:npm:lodash*", "lodash-es", true),
            ("jsr:@std/*", "@std/fs", true),
            ("npm:lodash@3", "lodash", false),
            ("npm:buffer", "node:buffer", false),
            ("**/secret", "../secret/key", true),
        ] {
            let entries = [entry.to_owned()];
            let found = NameSet::new(&entries, &crate::imports::js::JavaScript).unwrap().covering(specifier);
            assert_eq!(found.is_some(), is_covered, "{entry} and {specifier}");
        }
    }
}
