//! A mission's own limits, and their digest.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{digest, document};
use crate::file_path::file_name;

/// Tightens what the skill and the org policy allow.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Contract {
    /// The paths that may be edited. Each must lie under one of the skill's roots, or under the mission's
    /// `allow_paths`. An empty list means all of the skill's roots.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub tmvc_roots: Vec<String>,
    /// Paths that may be neither edited nor imported. `package.json#tests` stands for only the test parts of that file.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub forbidden_zones: Vec<String>,
    /// The only packages that may be imported. An empty list allows every package.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub allowed_imports: Vec<String>,
    /// Modules that may not be imported, built-in ones included.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub banned_imports: Vec<String>,
    /// Whether a module's name may be computed, as in `import(name)`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allow_dynamic_specifiers: bool,
    /// Whether to refuse an import of the project's own code that leads outside the roots.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub strict_relative_imports: bool,
}

impl Contract {
    /// The form that is hashed, in which spelling and order no longer matter.
    pub fn normalised(&self) -> Self {
        Self {
            tmvc_roots: normalise_paths(&self.tmvc_roots),
            forbidden_zones: normalise_paths(&self.forbidden_zones),
            allowed_imports: normalise_names(&self.allowed_imports),
            banned_imports: normalise_names(&self.banned_imports),
            ..*self
        }
    }

    pub fn digest(&self) -> String {
        digest::of(&self.normalised())
    }
}

pub fn normalise_names<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    sorted_set(names.into_iter().map(|name| name.trim().to_owned()))
}

pub fn normalise_paths<'a>(paths: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    sorted_set(paths.into_iter().map(|path| normalise_path(path)))
}

fn sorted_set(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut items: Vec<String> = items.filter(|item| !item.is_empty()).collect();
    items.sort_by(|a, b| digest::utf16_order(a, b));
    items.dedup();
    items
}

/// OpenGantry's spelling, which digests depend on: a final `/` unless the last name has a dot.
fn normalise_path(path: &str) -> String {
    let mut path = path.trim().replace('\\', "/");
    while path.contains("//") {
        path = path.replace("//", "/");
    }
    let path = path.trim_start_matches("./");
    if matches!(path, "" | "/") {
        return path.to_owned();
    }
    let path = path.trim_end_matches('/');
    let last = file_name(path);
    if last.contains('.') && !matches!(last, "." | "..") { path.to_owned() } else { format!("{path}/") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn digests_match_opengantry() {
        let contract = Contract {
            tmvc_roots: vec![" ./src\\features//auth".into()],
            forbidden_zones: vec!["src/core".into(), "src/core/".into(), "./".into()],
            banned_imports: vec!["node:child_process ".into()],
            ..Contract::default()
        };
        let expected = "3e83e149aef27319c7000298454e74aa9442f5ad6a167a463adf48b7606b2441";
        assert_eq!(contract.digest(), expected);
        assert_eq!(Contract::default().digest(), crate::text::sha256("{}"));
        let spelt = ["Makefile", ".github/", "src/**", "a/..", "/"].map(normalise_path);
        assert_eq!(spelt, ["Makefile/", ".github", "src/**/", "a/../", "/"]);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn order_and_repetition_do_not_change_a_digest(roots in prop::collection::vec(r"[aB./\\*]{0,6}", 0..5)) {
            let twice: Vec<String> = roots.iter().rev().chain(&roots).cloned().collect();
            let of = |tmvc_roots| Contract { tmvc_roots, ..Contract::default() }.digest();
            prop_assert_eq!(of(roots), of(twice));
        }
    }
}
