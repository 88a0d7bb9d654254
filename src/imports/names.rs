//! A list of bans, or an allowlist. An entry names a module and everything below it.

use globset::GlobMatcher;

use super::{builtins, resolve};
use crate::finding::Result;
use crate::law::layout::is_under;
use crate::law::{braces, paths};

pub struct NameSet<'a> {
    /// Each alternative, with the entry that it came from.
    patterns: Vec<(Pattern, &'a str)>,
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
    pub fn new(entries: &'a [String]) -> Result<Self> {
        let mut patterns = Vec::new();
        for entry in entries {
            for name in braces::expand(entry)? {
                patterns.push((Pattern::new(&name)?, entry.as_str()));
            }
        }
        Ok(Self { patterns })
    }

    /// The entry that names `specifier`.
    pub fn covering(&self, specifier: &str) -> Option<&'a str> {
        // Loaders take a query, as in `module?raw`.
        let name = builtins::canonical(specifier.split('?').next().unwrap_or(specifier));
        self.patterns.iter().find(|(pattern, _)| pattern.covers(name)).map(|(_, entry)| *entry)
    }
}

impl Pattern {
    fn new(entry: &str) -> Result<Self> {
        let below = ["/**/*", "/**", "/*"].iter().find_map(|end| entry.strip_suffix(end));
        let name = below.unwrap_or(entry).trim_end_matches('/');
        if !name.contains(['*', '?']) {
            return Ok(Self::Literal(builtins::canonical(name).to_owned()));
        }
        Ok(Self::Wildcard {
            glob: paths::glob(name)?.compile_matcher(),
            matches_paths: resolve::is_path(name) || name.starts_with("**/"),
        })
    }

    fn covers(&self, name: &str) -> bool {
        match self {
            Self::Literal(entry) => is_under(name, entry),
            Self::Wildcard { matches_paths: false, .. } if resolve::is_path(name) => false,
            Self::Wildcard { glob, .. } => {
                let ends = name.match_indices('/').map(|(end, _)| end).chain([name.len()]);
                ends.map(|end| &name[..end]).any(|module| {
                    glob.is_match(module)
                        || (builtins::is_builtin(module) && glob.is_match(format!("node:{module}")))
                })
            }
        }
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
            ("**/secret", "../secret/key", true),
        ] {
            let entries = [entry.to_owned()];
            let found = NameSet::new(&entries).unwrap().covering(specifier);
            assert_eq!(found.is_some(), is_covered, "{entry} and {specifier}");
        }
    }
}
