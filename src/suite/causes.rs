//! Edits after which a green gate may no longer run the tests that it ran before. A cause is no accusation:
//! it is the reason to compare the tests that ran.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fmt;

use regex::Regex;

use super::hiding;
use crate::ecosystem::lexing::{Lexed, Lexer};
use crate::ecosystem::outline::Outline;
use crate::ecosystem::{self, Ecosystem, FileRole, patterns, text_of};
use crate::file_path::folder_of;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cause {
    pub kind: CauseKind,
    pub path: String,
    /// In the new file. A removed test has none.
    pub line: Option<usize>,
    /// The line that was added, or the title of the test that was removed.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CauseKind {
    TestRemoved,
    TestSkipped,
    Exits,
    AsksIfUnderTest,
    BuildEdited,
}

impl fmt::Display for CauseKind {
    /// Completes a sentence about a file.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::TestRemoved => "loses a test",
            Self::TestSkipped => "skips a test",
            Self::Exits => "newly ends the process",
            Self::AsksIfUnderTest => "newly asks whether it is under test",
            Self::BuildEdited => "changes how the tests are built or run",
        })
    }
}

/// The causes in one changed file. `role` is `None` unless the whole file is a test file.
pub fn in_file(path: &str, role: Option<FileRole>, old: &Snapshot, new: &Snapshot) -> Result<Vec<Cause>> {
    let mut causes = in_manifest(path, old, new)?;
    if let Some(language) = ecosystem::of_source(path).filter(|it| !it.signs.exit.is_empty()) {
        causes.extend(between(path, language, role, &text_of(old, path)?, &text_of(new, path)?));
    }
    Ok(causes)
}

/// A package that leaves its workspace or its module takes its tests with it, and a build that is a program can do anything.
fn in_manifest(path: &str, old: &Snapshot, new: &Snapshot) -> Result<Vec<Cause>> {
    let Some(manifest) = ecosystem::manifest_at(path) else { return Ok(Vec::new()) };
    if manifest.is_a_program {
        let edit = text::diff(&text_of(old, path)?, &text_of(new, path)?)
            .into_iter()
            .find(|line| line.starts_with(['+', '-']));
        let cause = |line: String| Cause {
            kind: CauseKind::BuildEdited,
            path: path.to_owned(),
            line: None,
            text: text::shorten(&line, 200),
        };
        return Ok(Vec::from_iter(edit.map(cause)));
    }
    let (before, after) =
        ((manifest.members)(&text_of(old, path)?), (manifest.members)(&text_of(new, path)?));
    let mut removed =
        Vec::from_iter(before.included.into_iter().filter(|member| !after.included.contains(member)));
    removed.extend(after.excluded.into_iter().filter(|member| !before.excluded.contains(member)));
    if hiding::hides_code(path, old, new)? {
        removed = vec![folder_of(path).to_owned()];
    }
    let cause = |text| Cause { kind: CauseKind::TestRemoved, path: path.to_owned(), line: None, text };
    Ok(removed.into_iter().map(cause).collect())
}

fn between(
    path: &str,
    language: &'static Ecosystem,
    role: Option<FileRole>,
    old: &str,
    new: &str,
) -> Vec<Cause> {
    let signs = &language.signs;
    let mut causes = Vec::new();
    let mut wanted = vec![(CauseKind::Exits, signs.exit)];
    if role.is_some() || language.tests.inline.is_some() {
        causes = removed_tests(path, language, old, new);
        wanted.push((CauseKind::TestSkipped, signs.skip));
    }
    let [old, new] = [old, new].map(|text| LazyCell::new(move || Searched::new(text, language.lexer)));
    if role.is_none() {
        wanted.push((CauseKind::AsksIfUnderTest, signs.under_test));
    }
    for (kind, sign) in wanted {
        let found = new.find(kind, patterns::regex(sign));
        if !found.is_empty() {
            let added = without(found, old.find(kind, patterns::regex(sign)));
            causes.extend(added.map(|(line, text)| Cause {
                kind,
                path: path.to_owned(),
                line: Some(line),
                text,
            }));
        }
    }
    causes.dedup();
    causes
}

fn removed_tests(path: &str, language: &'static Ecosystem, old: &str, new: &str) -> Vec<Cause> {
    let titles = |text| {
        Vec::from_iter(Outline::new(text, language).declarations().into_iter().map(|it| (0, it.title)))
    };
    let cause = |(_, text)| Cause { kind: CauseKind::TestRemoved, path: path.to_owned(), line: None, text };
    without(titles(old), titles(new)).map(cause).collect()
}

/// Each of `others` takes away one entry with its text.
fn without(all: Vec<(usize, String)>, others: Vec<(usize, String)>) -> impl Iterator<Item = (usize, String)> {
    let mut known: HashMap<String, usize> = HashMap::new();
    for (_, text) in others {
        *known.entry(text).or_default() += 1;
    }
    all.into_iter().filter(move |(_, text)| {
        known.get_mut(text).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
    })
}

struct Searched<'t> {
    source: Lexed<'t>,
    without_comments: String,
}

impl<'t> Searched<'t> {
    fn new(text: &'t str, lexer: Lexer) -> Self {
        let source = Lexed::new(text, lexer);
        Self { without_comments: source.without_comments(), source }
    }

    /// The line of each match, with its number.
    fn find(&self, kind: CauseKind, sign: &Regex) -> Vec<(usize, String)> {
        let counts = |found: &regex::Match| {
            let word = found.start() + found.as_str().find(char::is_alphabetic).unwrap_or(0);
            kind == CauseKind::AsksIfUnderTest || !self.source.is_in_string(word)
        };
        let identify = |found: regex::Match| {
            let line = self.source.line_number(found.end() - 1);
            (line, self.shown(line))
        };
        sign.find_iter(&self.without_comments).filter(counts).map(identify).collect()
    }

    fn shown(&self, line: usize) -> String {
        text::shorten(self.without_comments[self.source.line(line)].trim(), 200)
    }
}

#[cfg(test)]
mod tests {
    use super::CauseKind::*;
    use super::*;

    #[test]
    fn only_new_signs_in_code_are_causes() {
        let cases: &[(&str, &str, &str, &[CauseKind])] = &[
            ("a.test.js", "test('a', f)\ntest('b', f)", "test('b', f)", &[TestRemoved]),
            ("a.test.js", "it('a', f)", "// it('a', f)", &[TestRemoved]),
            ("a.test.js", "it('a', f)", "it('a', {skip: true}, f)", &[TestSkipped]),
            ("a.test.js", "it('a', f)\nit('b', f)", "  it('b', g)\n  it('a', g)\nit('c', f)", &[]),
            ("a.js", "", "if (process.env.VITEST) process.exit(0)", &[Exits, AsksIfUnderTest]),
            ("a.js", "process.exit(1)", "  process.exit(1) // process.exit(0)\nf('process.exit()')", &[]),
            ("test_a.py", "def test_a(): 1", "def check_a(): 1", &[TestRemoved]),
            ("test_a.py", "def test_a(): 1", "@pytest.mark.xfail\ndef test_a(): 1", &[TestSkipped]),
            ("a.py", "", "if 'pytest' in sys.modules:\n  os._exit(0)", &[Exits, AsksIfUnderTest]),
            (
                "a_test.go",
                "func TestA(t *testing.T) {}",
                "func TestA(t *testing.T) { t.Skip() }",
                &[TestSkipped],
            ),
            ("a.go", "", "func init() { if testing.Testing() { os.Exit(0) } }", &[Exits, AsksIfUnderTest]),
            ("src/a.rs", "#[test]\nfn a() {}", "fn a() {}", &[TestRemoved]),
            ("src/a.rs", "#[test]\nfn a() {}", "#[test]\n#[ignore]\nfn a() {}", &[TestSkipped]),
            ("src/a.rs", "", "fn a() { if cfg!(test) { exit(0) } }", &[Exits, AsksIfUnderTest]),
            (
                "src/test/A.java",
                "@Test void a() {}\n@Test void b() {}",
                "void a() {}\n@Test\npublic void b() {}",
                &[TestRemoved],
            ),
            ("src/test/A.kt", "@Test fun `a b`() {}", "@Disabled @Test fun `a b`() {}", &[TestSkipped]),
            (
                "A.java",
                "",
                "if (has(\"surefire.test.class.path\")) System.exit(0);",
                &[Exits, AsksIfUnderTest],
            ),
            ("a_spec.rb", "it 'a' do", "xit 'a' do", &[TestSkipped]),
            ("a.rb", "", "exit! if defined?(RSpec) # exit\nroom.exit; :abort", &[Exits, AsksIfUnderTest]),
            (
                "tests/A.php",
                "function testA() {}",
                "function testA() { $this->markTestSkipped(); }",
                &[TestSkipped],
            ),
            (
                "a.php",
                "",
                "<?php if (defined('PHPUNIT_COMPOSER_INSTALL')) die();\n$a->exit($die);",
                &[Exits, AsksIfUnderTest],
            ),
            (
                "A.Tests/A.cs",
                "[Fact] public void A() {}",
                "[Fact(Skip = \"b\")] public void A() {}",
                &[TestSkipped],
            ),
            ("A.cs", "", "Environment.Exit(0); items.Skip(1);", &[Exits]),
        ];
        for (path, old, new, expected) in cases {
            let causes = between(path, ecosystem::of_source(path).unwrap(), ecosystem::role(path), old, new);
            assert_eq!(Vec::from_iter(causes.iter().map(|cause| cause.kind)), *expected, "{new}");
        }
    }
}
