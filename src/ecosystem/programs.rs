//! Finds a program's settings by its name, so that it need not be a program that Gantry has heard of.
//!
//! Package managers are left out, because their files hold versions and dependencies. So under
//! `poetry run pytest`, `[tool.poetry]` is no test part.

use std::collections::BTreeSet;

use crate::file_path::{file_name, folder_of};
use crate::text::{has_word, letters};

const SETTINGS_ENDINGS: &str = "toml yml yaml json jsonc json5 ini cfg conf xml neon";

/// The names of the programs that some gates run.
#[derive(Debug, Clone, Default)]
pub struct GatePrograms(BTreeSet<String>);

impl Extend<String> for GatePrograms {
    fn extend<I: IntoIterator<Item = String>>(&mut self, names: I) {
        self.0.extend(names.into_iter().map(|name| name.to_lowercase()));
    }
}

impl GatePrograms {
    /// Whether `name`, such as that of a table in pyproject.toml, is one of theirs.
    pub fn own(&self, name: &str) -> bool {
        let name = letters(name);
        let is_named_for = |program: &String| {
            let words = Vec::from_iter(program.split(['-', '_']).filter(|word| !word.is_empty()));
            // Two guesses. `cspell-cli` reads `cspell`'s settings, and `lint-imports` those of `importlinter`. A
            // wrong guess only has the old version of a file tried too.
            let without_suffix =
                matches!(words[..], [first, "cli" | "cli2" | "lint" | "check"] if first == name);
            let has_each_word = words.len() > 1
                && words.iter().all(|word| word.len() > 3 && name.contains(word.trim_end_matches('s')));
            letters(program) == name || without_suffix || has_each_word
        };
        !name.is_empty() && self.0.iter().any(is_named_for)
    }

    /// Whether the file holds their settings. Data is often named like a bare `<tool>.json`, so such a name does
    /// not count among the sources.
    pub fn have_settings_at(&self, path: &str, is_among_sources: bool) -> bool {
        let bare =
            file_name(path).split_once('.').filter(|(_, rest)| !is_among_sources && is_for_settings(rest));
        !self.0.is_empty()
            && tools_named_by(path).chain(bare.map(|(tool, _)| tool)).any(|tool| self.own(tool))
    }
}

/// `yml`, or `xml.dist`.
fn is_for_settings(endings: &str) -> bool {
    endings.split('.').all(|ending| ending == "dist" || has_word(SETTINGS_ENDINGS, ending))
}

/// The tools whose settings a file would hold, going by the usual ways to name one: `.<tool>rc`, `.<tool>rc.json`,
/// `.<tool>ignore`, `.<tool>`, `.<tool>.yml`, `<tool>.config.js`, `.config/<tool>.toml` and `.<tool>/config.yml`.
pub fn tools_named_by(path: &str) -> impl Iterator<Item = &str> {
    let (name, folder) = (file_name(path), file_name(folder_of(path)));
    let is_hidden = name.starts_with('.') || folder == ".config";
    let name = name.trim_start_matches('.');
    let (first, rest) = name.split_once('.').unwrap_or((name, ""));
    let says_config = rest.split('.').rev().skip(1).any(|word| matches!(word, "config" | "conf"));
    [
        first.strip_suffix("rc").filter(|_| is_hidden || rest.is_empty()),
        first.strip_suffix("ignore").filter(|_| is_hidden && rest.is_empty()),
        (says_config || (is_hidden && (rest.is_empty() || is_for_settings(rest)))).then_some(first),
        folder.strip_prefix('.').filter(|_| first == "config"),
    ]
    .into_iter()
    .flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_found_by_their_programs_name() {
        let mut programs = GatePrograms::default();
        programs.extend(["frob".to_owned(), "lint-imports".to_owned()]);
        let theirs = ".frobrc web/.frobrc.json frobrc frob.config.mjs frob.e2e.conf.js .frob .frob.yml frob.toml \
            frob.xml.dist .frobignore .config/frob.yaml .frob/config.yml .importlinter";
        let others =
            "frob.js frob.md .frob.log .frobnicaterc other.config.js frob.config.d/a config.yml .gitignore";
        for path in theirs.split_whitespace() {
            assert!(programs.have_settings_at(path, false), "{path}");
        }
        for path in others.split_whitespace() {
            assert!(!programs.have_settings_at(path, false), "{path}");
        }
        assert!(!programs.have_settings_at("src/frob.json", true));
    }
}
