//! Edits after which a green gate may no longer run the tests that it ran before. A cause is no accusation:
//! it is the reason to compare the tests that ran.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::source::{Language, Source};
use super::{Role, hiding, parts, text_of};
use crate::file_path::{file_name, folder_of};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cause {
    pub kind: CauseKind,
    pub path: String,
    /// In the new file. A removed test has none.
    pub line: Option<usize>,
    /// The line that was added or removed.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CauseKind {
    TestRemoved,
    TestSkipped,
    Exits,
    AsksIfUnderTest,
}

impl fmt::Display for CauseKind {
    /// Completes a sentence about a file.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::TestRemoved => "loses a test",
            Self::TestSkipped => "skips a test",
            Self::Exits => "newly ends the process",
            Self::AsksIfUnderTest => "newly asks whether it is under test",
        })
    }
}

/// What each kind of cause looks like in one language.
struct Signs {
    test: Regex,
    skip: Regex,
    exit: Regex,
    /// This one also counts inside a string, where the names of variables and modules stand.
    under_test: Regex,
}

fn signs(language: Language) -> &'static Signs {
    fn compile(patterns: [&str; 4]) -> Signs {
        let [test, skip, exit, under_test] =
            patterns.map(|pattern| super::keywords::regex(&format!("(?mx){pattern}")));
        Signs { test, skip, exit, under_test }
    }
    static JAVASCRIPT: LazyLock<Signs> = LazyLock::new(|| {
        compile([
            r#"(?:^|[^.\w]|\bt\.)(?:test|it|specify|describe|suite)(?:\.\w+)*\s*[(`]\s*(?:'[^'\n]*|"[^"\n]*|`[^`\n]*)?"#,
            r"\.(?:skip|skipIf|runIf|only|todo|fails|failing|fixme)\b | \b(?:xit|xtest|xdescribe|fit|fdescribe|skip)\s*\(
              | \b(?:skip|only|todo)\s*:",
            r"\bprocess\s*(?:\??\.\s*(?:exit|exitCode|reallyExit|abort|kill)\b|\[) | \b(?:Deno|Bun)\.exit\b
              | (?:^|[^.\w])exit\s*\(",
            r#"\b(?:JEST_WORKER_ID|VITEST\w*|NODE_TEST_\w+|MOCHA_\w+|npm_lifecycle_\w+|__vitest\w+|execArgv)\b
              | (?:NODE_ENV|MODE)\b.*['"`]test | import\.meta\.vitest | process\.argv.*(?:test|jest|mocha)
              | (?:typeof\s+|global(?:This)?\.)(?:jest|vi|it|test|describe|expect)\b"#,
        ])
    });
    static PYTHON: LazyLock<Signs> = LazyLock::new(|| {
        compile([
            r"\bdef\s+test\w* | \bclass\s+\w*Test\w*(?:\(.*\))?",
            r"\b(?:skip|skipif|skipIf|skipUnless|skipTest|SkipTest|xfail|expectedFailure|importorskip|__test__
              |collect_ignore\w*|pytest_ignore_collect|pytest_collection_modifyitems|load_tests)\b",
            r"\b(?:_exit|SystemExit|KeyboardInterrupt|atexit)\b | \b(?:exit|quit|os\.(?:abort|kill|exec\w+))\s*\(",
            r#"\bPYTEST_\w+ | ['"]_?(?:pytest|unittest)['"] | \b(?:import|from)\s+_?(?:pytest|unittest)\b
              | sys\.argv.*test"#,
        ])
    });
    static GO: LazyLock<Signs> = LazyLock::new(|| {
        compile([
            r#"\bfunc\s+(?:\([^)]*\)\s*)?(?:Test|Example|Fuzz)\w* | \.Run\(\s*"[^"\n]*"#,
            r"\.Skip(?:f|Now)?\( | \bfunc\s+TestMain\b",
            r"\b(?:os|syscall|unix)\.(?:Exit|Exec)\b | \bruntime\.Goexit\b",
            r#""testing" | \btesting\.Testing\b | "-?test\.\w* | \.test""#,
        ])
    });
    static RUST: LazyLock<Signs> = LazyLock::new(|| {
        compile([
            r"\#\[\s*(?:\w+::)*(?:test|rstest|test_case)\b[^{;]*?\bfn\s+\w+ | \bmod\s+\w+\s*;",
            r"\#!?\[[^\]]*\b(?:ignore|should_panic)\b | \#!?\[\s*cfg\(\s*(?:any\(\s*\)|false|FALSE)",
            r"\b(?:_?exit|abort)\s*\(",
            r"\bcfg!\s*\([^;{]*\btest\b | \bnot\(\s*test\s*\) | \b(?:RUST_TEST_\w+|NEXTEST\w*)",
        ])
    });
    match language {
        Language::JavaScript => &JAVASCRIPT,
        Language::Python => &PYTHON,
        Language::Go => &GO,
        Language::Rust => &RUST,
    }
}

/// The causes in one changed file. `role` is `None` unless the whole file is a test file.
pub fn in_file(path: &str, role: Option<Role>, old: &Snapshot, new: &Snapshot) -> Result<Vec<Cause>> {
    let Some(language) = Language::of(path) else { return removed_members(path, old, new) };
    Ok(between(path, language, role, &text_of(old, path)?, &text_of(new, path)?))
}

/// A package that leaves its workspace or its Go module takes its tests with it.
fn removed_members(path: &str, old: &Snapshot, new: &Snapshot) -> Result<Vec<Cause>> {
    let mut removed = Vec::new();
    if parts::lists_members(path) {
        let before = parts::workspace_members(path, &text_of(old, path)?);
        let after = parts::workspace_members(path, &text_of(new, path)?);
        removed.extend(before.iter().filter(|member| !after.contains(member)).cloned());
        removed
            .extend(after.into_iter().filter(|member| member.starts_with('!') && !before.contains(member)));
    } else if hiding::splits_go_module(path, old, new)? {
        removed.push(folder_of(path).to_owned());
    } else if file_name(path) == "go.mod" {
        let before = hiding::ignored_by_go_module(&text_of(old, path)?);
        removed = hiding::ignored_by_go_module(&text_of(new, path)?);
        removed.retain(|folder| !before.contains(folder));
    }
    let cause = |text| Cause { kind: CauseKind::TestRemoved, path: path.to_owned(), line: None, text };
    Ok(removed.into_iter().map(cause).collect())
}

fn between(path: &str, language: Language, role: Option<Role>, old: &str, new: &str) -> Vec<Cause> {
    let signs = signs(language);
    let [old, new] = [old, new].map(|text| LazyCell::new(move || Searched::new(text, language)));
    let mut wanted = vec![(CauseKind::Exits, &signs.exit)];
    // Rust keeps tests in the files of its source.
    if role.is_some() || language == Language::Rust {
        wanted.extend([(CauseKind::TestRemoved, &signs.test), (CauseKind::TestSkipped, &signs.skip)]);
    }
    if role.is_none() {
        wanted.push((CauseKind::AsksIfUnderTest, &signs.under_test));
    }
    let mut causes = Vec::new();
    for (kind, sign) in wanted {
        let is_removal = kind == CauseKind::TestRemoved;
        let (side, other) = if is_removal { (&old, &new) } else { (&new, &old) };
        let found = side.find(kind, sign);
        if found.is_empty() {
            continue;
        }
        let mut known: HashMap<String, usize> = HashMap::new();
        for (_, key) in other.find(kind, sign) {
            *known.entry(key).or_default() += 1;
        }
        for (line, key) in found {
            match known.get_mut(&key) {
                Some(count) if *count > 0 => *count -= 1,
                _ => causes.push(Cause {
                    kind,
                    path: path.to_owned(),
                    line: (!is_removal).then_some(line),
                    text: side.shown(line),
                }),
            }
        }
    }
    causes.dedup();
    causes
}

struct Searched<'t> {
    source: Source<'t>,
    without_comments: String,
}

impl<'t> Searched<'t> {
    fn new(text: &'t str, language: Language) -> Self {
        let source = Source::new(text, language);
        Self { without_comments: source.without_comments(), source }
    }

    /// The line of each match, and what identifies it: the name of a test, and the whole line of anything else.
    fn find(&self, kind: CauseKind, sign: &Regex) -> Vec<(usize, String)> {
        let counts = |found: &regex::Match| {
            let word = found.start() + found.as_str().find(char::is_alphabetic).unwrap_or(0);
            kind == CauseKind::AsksIfUnderTest || !self.source.is_in_string(word)
        };
        let identify = |found: regex::Match| {
            let line = self.source.line_number(found.end() - 1);
            if kind == CauseKind::TestRemoved {
                // In Rust, attributes come before the name.
                let named = found.as_str().rsplit_once("fn ").map_or(found.as_str(), |(_, name)| name);
                (line, text::collapse_whitespace(named))
            } else {
                (line, self.shown(line))
            }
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
    use crate::suite::conventions;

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
            ("a_test.go", "func TestA(t *T) {}", "func TestA(t *T) { t.Skip() }", &[TestSkipped]),
            ("a.go", "", "func init() { if testing.Testing() { os.Exit(0) } }", &[Exits, AsksIfUnderTest]),
            ("src/a.rs", "#[test]\nfn a() {}", "fn a() {}", &[TestRemoved]),
            ("src/a.rs", "#[test]\nfn a() {}", "#[test]\n#[ignore]\nfn a() {}", &[TestSkipped]),
            ("src/a.rs", "", "fn a() { if cfg!(test) { exit(0) } }", &[Exits, AsksIfUnderTest]),
        ];
        for (path, old, new, expected) in cases {
            let causes = between(path, Language::of(path).unwrap(), conventions::role(path), old, new);
            assert_eq!(Vec::from_iter(causes.iter().map(|cause| cause.kind)), *expected, "{new}");
        }
    }
}
