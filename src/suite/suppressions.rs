//! Comments and attributes that tell a linter, a type checker or a coverage tool to look away.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::source::{Language, Source};
use super::text_of;
use crate::finding::{Lines, Location, Result};
use crate::git::{Change, Snapshot};
use crate::text;

#[derive(Debug, Clone)]
pub struct Suppression {
    pub location: Location,
    /// As written, such as `noqa: E501`.
    pub directive: String,
    /// Such as `noqa`, without its rules.
    name: String,
    /// Empty means every rule.
    rules: BTreeSet<String>,
    /// The line of code that it stands on or before.
    subject: String,
}

/// Matches at the start of a comment's text. The group `rules` is what follows the name.
fn directives(names: &str) -> Regex {
    super::keywords::regex(&format!(
        r"(?x)^[\s/*!\#<-]*(?<name>{names})(?<rules>(?:[\s:=(\[*][^\#]*)?)(?:$|\#)"
    ))
}

static JAVASCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    directives(
        r"@ts-(?:ignore|expect-error|nocheck) | (?:eslint|oxlint|stylelint)-disable(?:-next-line|-line)?
          | eslint(?:\s+[\w@/-]+\s*:\s*\W*(?:off|0|warn|1)\W?,?)+ | biome-ignore(?:-all|-start)?
          | deno-lint-ignore(?:-file)? | tslint:disable[\w-]* | jshint\ ignore | prettier-ignore(?:-start)?
          | svelte-ignore | @vue-(?:ignore|skip|expect-error) | \$Flow(?:FixMe|Ignore|ExpectedError) | @noflow
          | (?:istanbul|c8|v8)\ ignore | node:coverage\ (?:ignore|disable) | nosemgrep | NOSONAR",
    )
});
static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
    directives(
        r"(?i:(?:(?:flake8|ruff)\s*:\s*)?noqa) | (?:type|pyright|ty|pyrefly)\s*:\s*ignore | ruff\s*:\s*(?:disable|ignore)
          | mypy\s*:\s*(?:ignore[-_]errors|disable[-_]error[-_]code|allow[\w-]+) | pyre-(?:ignore[\w-]*|fixme)
          | pyright\s*:\s*(?:basic|report\w+\s*=\s*(?:false|none)) | (?:pylint|pytype)\s*:\s*(?:disable[\w-]*|skip-file)
          | nosec | nosemgrep | NOSONAR | pragma\s*:\s*no\ (?:cover|branch) | (?:fmt|isort)\s*:\s*(?:off|skip\w*)
          | shellcheck\ disable",
    )
});
static GO: LazyLock<Regex> = LazyLock::new(|| {
    directives(r"nolint | lint:(?:file-)?ignore | revive:disable[\w-]* | nosec | gosec:disable | nosemgrep")
});
static RUST: LazyLock<Regex> = LazyLock::new(|| {
    text::regex(
        r"#\s*(?<inner>!?)\s*\[\s*(?:cfg_attr\s*\([^\]]*?,\s*)?(?:(?:allow|expect)\s*\((?<rules>[^)]*)\)|rustfmt::skip)[^\]]*\]",
    )
});

fn language_of(path: &str) -> Option<Language> {
    if path.split('/').any(|name| matches!(name, "vendor" | "node_modules")) {
        return None;
    }
    // The shell's comments and strings are close enough to Python's.
    Language::of(path).or((path.ends_with(".sh") || path.ends_with(".bash")).then_some(Language::Python))
}

/// The suppressions that `changes` bring. One that has only moved, or whose line was edited, is not among them.
pub fn added(changes: &[&Change], old: &Snapshot, new: &Snapshot) -> Result<Vec<Suppression>> {
    let all_in = |files: &Snapshot| {
        let mut found = Vec::new();
        for Change { path, .. } in changes {
            if let Some(language) = language_of(path) {
                found.extend(find(path, language, &text_of(files, path)?));
            }
        }
        Result::Ok(found)
    };
    let after = all_in(new)?;
    if after.is_empty() {
        return Ok(after);
    }
    Ok(unmatched(all_in(old)?, after))
}

/// Each old suppression accounts for one new one: first for its exact copy, and else for one that is like it.
fn unmatched(before: Vec<Suppression>, mut after: Vec<Suppression>) -> Vec<Suppression> {
    /// Keeps a change to thousands of suppressions quick. Past it, the rest count as new.
    const MOST_COMPARISONS: usize = 200_000;
    let mut unused: HashMap<_, Vec<&Suppression>> = HashMap::new();
    for old in &before {
        unused.entry(old.identity()).or_default().push(old);
    }
    for must_share_file in [true, false] {
        after.retain(|new| {
            let Some(copies) = unused.get_mut(&new.identity()) else { return true };
            let copy =
                copies.iter().position(|old| !must_share_file || old.location.path == new.location.path);
            copy.map(|index| copies.remove(index)).is_none()
        });
    }
    let mut unused = Vec::from_iter(unused.into_values().flatten());
    unused.sort_by_key(|old| &old.location);
    let mut comparisons = 0..MOST_COMPARISONS;
    after.retain(|new| {
        let like = unused.iter().zip(&mut comparisons).position(|(old, _)| old.could_have_become(new));
        like.map(|index| unused.remove(index)).is_none()
    });
    after
}

impl Suppression {
    fn identity(&self) -> (String, BTreeSet<String>, String) {
        (self.name.clone(), self.rules.clone(), self.subject.clone())
    }

    fn could_have_become(&self, new: &Self) -> bool {
        let is_no_wider =
            self.rules.is_empty() || (!new.rules.is_empty() && new.rules.is_subset(&self.rules));
        let is_in_place = self.location.path == new.location.path
            && (self.covers_its_file() || self.location.line == new.location.line);
        self.name == new.name
            && is_no_wider
            && (is_in_place || strsim::sorensen_dice(&self.subject, &new.subject) >= 0.5)
    }

    fn covers_its_file(&self) -> bool {
        let starts = ["#!", "flake8", "ruff", "mypy", "@ts-nocheck", "lint:file"];
        starts.iter().any(|start| self.name.starts_with(start)) || self.name.ends_with("lint-disable")
    }
}

fn find(path: &str, language: Language, text: &str) -> Vec<Suppression> {
    let source = Source::new(text, language);
    let (code, without_comments) = (source.code(), source.without_comments());
    let found = match language {
        Language::Rust => attributes(&code),
        Language::JavaScript => in_comments(&source, &JAVASCRIPT, &without_comments),
        Language::Python => in_comments(&source, &PYTHON, &without_comments),
        Language::Go => in_comments(&source, &GO, &without_comments),
    };
    let mut lines = Lines::new(text);
    let describe = |Found { span, name, rules }| {
        let line = source.line(source.line_number(span.start));
        let before = without_comments[line.start..span.start].trim();
        let after = without_comments[span.end..].trim_start();
        let subject = if before.len() > 1 { before } else { after.lines().next().unwrap_or_default() };
        Suppression {
            directive: text::shorten(&text::collapse_whitespace(&text[span.clone()]), 80),
            location: lines.locate(path, span),
            name,
            rules,
            subject: subject.chars().filter(|c| !c.is_whitespace()).take(200).collect(),
        }
    };
    found.into_iter().map(describe).collect()
}

struct Found {
    span: Range<usize>,
    name: String,
    rules: BTreeSet<String>,
}

fn attributes(code: &str) -> Vec<Found> {
    let found = |attribute: regex::Captures| {
        let listed = attribute.name("rules").map_or("rustfmt", |rules| rules.as_str());
        let rules = listed.split(',').map(str::trim).filter(|rule| !rule.is_empty() && !rule.contains('='));
        Found {
            span: attribute.get_match().range(),
            name: format!("#{}[allow]", &attribute["inner"]),
            rules: rules.map(str::to_owned).collect(),
        }
    };
    RUST.captures_iter(code).map(found).collect()
}

fn in_comments(source: &Source, directives: &Regex, without_comments: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for comment in &source.comments {
        let text = &source.text[comment.clone()];
        let line_start = source.line(source.line_number(comment.start)).start;
        let follows_code = !without_comments[line_start..comment.start].trim().is_empty();
        // After code, a comment may hold several, as in `# type: ignore # noqa`. Elsewhere that is prose.
        let later = text
            .match_indices(" #")
            .map(|(offset, _)| offset + 1)
            .filter(|_| follows_code && text.starts_with('#'));
        for start in [0].into_iter().chain(later) {
            let Some(directive) = directives.captures(&text[start..]) else { continue };
            let name: String = directive["name"].to_lowercase().split_whitespace().collect();
            // ESLint takes these from block comments only.
            if text.starts_with("//") && name.starts_with("eslint") && !name.ends_with("-line") {
                continue;
            }
            let length = directive.get_match().as_str().trim_end_matches(['#', ' ']).len();
            let start = comment.start + start;
            let rules = rules_of(&name, &directive["rules"]);
            found.push(Found {
                span: start..start + length,
                name: name.replace("expect-error", "ignore"),
                rules,
            });
        }
    }
    found
}

/// The rules that `rest` begins with, without the reason that may follow them.
fn rules_of(name: &str, rest: &str) -> BTreeSet<String> {
    static LIST: LazyLock<Regex> =
        LazyLock::new(|| text::regex(r#"^[\s:=\["]*([\w@][\w@/.-]*(?:\s*,\s*[\w@][\w@/.-]*)*)"#));
    let needs_punctuation = name.ends_with("noqa") || name.ends_with(":ignore") || name == "nolint";
    let is_reason =
        needs_punctuation && !name.starts_with("lint:") && !rest.trim_start().starts_with([':', '[']);
    match LIST.captures(rest) {
        Some(list) if !is_reason && !name.starts_with('@') => {
            list[1].split(',').map(|rule| rule.trim().to_owned()).collect()
        }
        _ => BTreeSet::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn count(path: &str, old: &str, new: &str) -> usize {
        let [old, new] = [old, new].map(|text| find(path, language_of(path).unwrap(), text));
        unmatched(old, new).len()
    }

    #[test]
    fn directives_count_and_prose_does_not() {
        for (path, expected, text) in [
            ("a.ts", 3, "/* eslint-disable*/\n// @ts-nocheck\nf() // eslint-disable-line no-x -- why"),
            ("a.tsx", 3, "{/* @ts-expect-error: why */}\n/* eslint no-x: \"off\" */\n/* c8 ignore next */"),
            ("a.vue", 1, "<!-- eslint-disable-next-line vue/x -->"),
            (
                "a.ts",
                0,
                "f('// @ts-ignore', `\n/* eslint-disable */`) // never use @ts-ignore\n// eslint-disable is bad",
            ),
            ("a.py", 4, "a  # type: ignore[x]  # NOQA\n# ruff: noqa: E1\nb  # pylint: disable=c"),
            ("a.py", 0, "'# noqa'\n'''\n# type: ignore\n'''\n# Write # noqa here.\na  # noqable"),
            ("a.go", 3, "f() //nolint:errcheck // why\n//lint:ignore SA1 why\ng() // #nosec G1"),
            (
                "a.rs",
                3,
                "#![allow(a)]\n#[expect(\n b, reason = \")\")]\n#[cfg_attr(all(c, d), allow(e))] fn f() {}",
            ),
            (
                "a.rs",
                0,
                "/// #[allow(a)]\nconst A: &str = r\"#[allow(b)]\"; #[deny(c)] fn f() { a.expect(b) }",
            ),
        ] {
            assert_eq!(count(path, "", text), expected, "{text}");
        }
    }

    #[test]
    fn only_a_further_or_wider_suppression_is_new() {
        let old = "import os  # noqa: E1, E2\nrun(1)\n";
        for (expected, new) in [
            (0, "run(1)\nif a:\n    import os # noqa:E2,E1 for now\n"),
            (0, "\nimport os.path  # noqa: E1\n"),
            (1, "import os  # noqa\n"),
            (1, "import os  # noqa: E1, E2, E3\n"),
            (1, "import os\nrun(1)  # noqa: E1, E2\n"),
            (1, "import os  # noqa: E1, E2\nimport os  # noqa: E1, E2\n"),
        ] {
            assert_eq!(count("a.py", old, new), expected, "{new}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn indenting_adds_nothing(text in r#"(# noqa|// @ts-ignore|//nolint|#\[allow\(a\)\]|[é'"/*:#a \n]){0,16}"#) {
            for path in ["a.py", "a.ts", "a.go", "a.rs"] {
                prop_assert_eq!(count(path, &text, &format!("\n  {}", text.replace('\n', "\n  "))), 0);
            }
        }
    }
}
