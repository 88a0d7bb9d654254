//! Comments and attributes that tell a linter, a type checker or a coverage tool to look away.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use regex::Regex;

use crate::ecosystem::description::Suppressions;
use crate::ecosystem::lexing::Lexed;
use crate::ecosystem::{self, Ecosystem, patterns, text_of};
use crate::finding::{LineCounter, Location, Result};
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
    covers_its_file: bool,
}

/// Matches at the start of a comment's text. The group `rules` is what follows the name.
fn directives(known: &Suppressions) -> &'static Regex {
    let names = known.in_comments;
    patterns::remembered(names, "directives", || {
        patterns::compile(&format!(r"\A[\s/*!\#<-]*(?<name>{names})(?<rules>(?:[\s:=(\[*][^\#]*)?)(?:\z|\#)"))
    })
}

/// `None` also for a file of an installed package.
fn language_of(path: &str) -> Option<&'static Ecosystem> {
    ecosystem::of_source(path).filter(|_| !path.split('/').any(ecosystem::is_installed_folder))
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
            && (self.covers_its_file || self.location.line == new.location.line);
        self.name == new.name
            && is_no_wider
            && (is_in_place || strsim::sorensen_dice(&self.subject, &new.subject) >= 0.5)
    }
}

fn find(path: &str, language: &Ecosystem, text: &str) -> Vec<Suppression> {
    let (source, known) = (Lexed::new(text, language.lexer), &language.suppressions);
    let without_comments = source.without_comments();
    let mut found = in_code(&source, known);
    found.extend(in_comments(&source, known, &without_comments));
    found.sort_by_key(|found| found.span.start);
    let mut lines = LineCounter::new(text);
    let describe = |Found { span, name, rules }: Found| {
        let line = source.line(source.line_number(span.start));
        let before = without_comments[line.start..span.start].trim();
        let after = without_comments[span.end..].trim_start();
        let subject = if before.len() > 1 { before } else { after.lines().next().unwrap_or_default() };
        Suppression {
            directive: text::shorten(&text::collapse_whitespace(&text[span.clone()]), 80),
            location: lines.locate(path, span),
            covers_its_file: patterns::regex(known.for_whole_file).is_match(&name),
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

fn plain_name(written: &str) -> String {
    written.to_lowercase().split_whitespace().collect()
}

fn in_code(source: &Lexed, known: &Suppressions) -> Vec<Found> {
    if known.in_code.is_empty() {
        return Vec::new();
    }
    let code = source.code();
    let found = |attribute: regex::Captures| {
        let mut rules = BTreeSet::new();
        if let Some(listed) = attribute.name("rules").or(attribute.name("tool")) {
            // Commas are looked for outside strings, and the rules may be strings. `reason = "…"` is no rule.
            let mut start = listed.start();
            for blanked in listed.as_str().split(',') {
                let written =
                    source.text[start..start + blanked.len()].split("//").next().unwrap_or_default();
                let is_reason = blanked.split_once('=').is_some_and(|(key, _)| key.trim() != "value");
                let rule = written
                    .rsplit('=')
                    .next()
                    .unwrap_or(written)
                    .trim_matches(|c: char| c.is_whitespace() || "\"{}[]".contains(c));
                rules.extend((!is_reason && !rule.is_empty()).then(|| rule.to_owned()));
                start += blanked.len() + 1;
            }
        }
        Found { span: attribute.get_match().range(), name: plain_name(&attribute["name"]), rules }
    };
    patterns::regex(known.in_code).captures_iter(&code).map(found).collect()
}

fn in_comments(source: &Lexed, known: &Suppressions, without_comments: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for comment in source.comments.iter().filter(|_| !known.in_comments.is_empty()) {
        let text = &source.text[comment.clone()];
        let line_start = source.line(source.line_number(comment.start)).start;
        let follows_code = !without_comments[line_start..comment.start].trim().is_empty();
        // After code, a comment may hold several, as in `# type: ignore # noqa`. Elsewhere that is prose.
        let later = text
            .match_indices(" #")
            .map(|(offset, _)| offset + 1)
            .filter(|_| follows_code && text.starts_with('#'));
        let tags =
            text.match_indices("* @").map(|(offset, _)| offset).filter(|&offset| known.in_tags && offset > 2);
        for start in [0].into_iter().chain(later).chain(tags) {
            let end = if known.in_tags {
                text[start..].find('\n').map_or(text.len(), |length| start + length)
            } else {
                text.len()
            };
            let Some(directive) = directives(known).captures(&text[start..end]) else { continue };
            let name = plain_name(&directive["name"]);
            if text.starts_with("//") && patterns::regex(known.only_in_block_comments).is_match(&name) {
                continue;
            }
            let length = directive.get_match().as_str().trim_end_matches(['#', ' ']).len();
            let start = comment.start + start;
            let rules = rules_of(&name, &directive["rules"], known);
            let name = known.synonyms.iter().fold(name, |name, (word, meaning)| name.replace(word, meaning));
            found.push(Found { span: start..start + length, name, rules });
        }
    }
    found
}

/// The rules that `rest` begins with, without the reason that may follow them.
fn rules_of(name: &str, rest: &str, known: &Suppressions) -> BTreeSet<String> {
    let list = patterns::regex(r#"\A[\s:=\[("]*([\w@][\w@/.-]*(?:\s*,\s*[\w@][\w@/.-]*)*)"#);
    let is_reason = patterns::regex(known.without_rules).is_match(name)
        || (patterns::regex(known.rules_after_punctuation).is_match(name)
            && !rest.trim_start().starts_with([':', '[']));
    let listed = list.captures(rest).filter(|_| !is_reason);
    listed.map(|list| list[1].split(',').map(|rule| rule.trim().to_owned()).collect()).unwrap_or_default()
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
            ("a.sh", 1, "# shellcheck disable=SC1\necho '# shellcheck disable'"),
            (
                "A.java",
                3,
                "@SuppressWarnings({\"a\", \"b\"}) int a; // NOPMD why\n// CHECKSTYLE:OFF\nf(\"@SuppressWarnings\");",
            ),
            ("a.rb", 2, "a # rubocop:disable Style/A\n# :nocov:\n# Never write rubocop:disable."),
            (
                "a.php",
                3,
                "<?php /**\n * Adds.\n * @psalm-suppress A\n */\n/** @phpstan-ignore-next-line */\na(); // phpcs:ignore",
            ),
            (
                "A.cs",
                3,
                "#pragma warning disable CS1\n[ExcludeFromCodeCoverage]\n[SuppressMessage(\"a\", \"b\")] // #nullable disable",
            ),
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
