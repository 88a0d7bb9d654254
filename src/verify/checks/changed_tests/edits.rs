//! What the diff says about a change's tests, before anything is run.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::observed::{Observed, can_mean};
use crate::ecosystem;
use crate::ecosystem::FileRole;
use crate::gate::GatePlan;
use crate::results::TestResult;
use crate::suite::{Alteration, Cause, CauseKind, Touched};
use crate::text;

#[derive(Debug, Clone, Default)]
pub struct Edits {
    /// The test files that the run with the base's tests takes back.
    pub touched: Vec<Touched>,
    /// Added test files that stay in that run, because the gate names one of them.
    pub kept: Vec<Touched>,
    pub causes: Vec<Cause>,
    /// The test files that a Planner's stamp or reseal brought.
    pub from_planner: BTreeSet<String>,
    /// Edited test files that have their charge already, and stay in the run with the base's tests.
    pub set_aside: BTreeSet<String>,
}

fn added_lines(file: &Touched) -> impl Iterator<Item = &str> {
    file.edit.iter().filter_map(|line| line.strip_prefix('+'))
}

/// Whether the file is a test, a fixture or a helper, and has no say in which tests run.
pub fn is_plain_test(file: &Touched) -> bool {
    file.role == FileRole::Test && !ecosystem::decides_what_runs(&file.path)
}

/// The files that a gate names by path, by module or by stem, as `cargo test --test cart` does.
pub fn named_by<'t>(gate: &GatePlan, files: &'t [Touched]) -> Vec<&'t Touched> {
    let words = gate.own_words().flat_map(|word| word.split(['=', ':']));
    let words = Vec::from_iter(words.map(|word| word.trim_start_matches("./")));
    let is_named = |file: &&Touched| {
        let module = file.path.rsplit_once('.').map_or(&*file.path, |(module, _)| module);
        let names_stem = |pair: &[&str]| pair[0] == "--test" && can_mean(pair[1], module);
        words.iter().any(|word| can_mean(word, &file.path) && word.contains(['.', '/']))
            || (module.contains('/') && words.contains(&&*module.replace('/', ".")))
            || words.windows(2).any(names_stem)
    };
    files.iter().filter(is_named).collect()
}

impl Edits {
    pub fn is_touched(&self, path: &str) -> bool {
        self.touched.iter().any(|file| file.path == path)
    }

    /// Whether the change brings the test, in a file that stays in the run with the base's tests.
    pub fn is_new(&self, test: &TestResult) -> bool {
        self.kept.iter().any(|file| match &test.file {
            Some(path) => *path == file.path,
            None => mentions(added_lines(file), test),
        })
    }

    /// Whether the change edits the file that holds the test.
    pub fn reaches(&self, test: &TestResult) -> bool {
        test.file.as_ref().is_some_and(|path| self.is_touched(path))
    }

    pub fn is_set_aside(&self, test: &TestResult) -> bool {
        test.file.as_ref().is_some_and(|path| self.set_aside.contains(path))
    }

    /// For a file that does not load: whether the change mends its syntax or its imports. Any other edit may put a
    /// stand-in in the place of code that is broken or missing.
    pub fn mends_loading_of(&self, file: &TestResult) -> bool {
        static BAD_SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
            text::regex(r"(?i)syntax|indentation|TabError|parse|unexpected token|transform failed")
        });
        static IMPORT: LazyLock<Regex> = LazyLock::new(|| text::regex(r"\b(import|from|require)\b"));
        static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
            text::regex(
                r"^\s*except\b|\bcatch\b|\b(jest|vi|mock)\.(mock|doMock|unstable_mockModule|module)\(|sys\.modules",
            )
        });
        let Some(touched) = self.touched.iter().find(|it| file.file.as_ref() == Some(&it.path)) else {
            return false;
        };
        let defines_what_is_missing = |line: &str| {
            let name = ["def ", "class ", "function "].iter().find_map(|keyword| line.strip_prefix(keyword));
            let name = name.and_then(|rest| rest.split(['(', ':', ' ']).next());
            name.is_some_and(|name| file.message.contains(&format!("'{name}'")))
        };
        let is_mend =
            BAD_SYNTAX.is_match(&file.message) || touched.edit.iter().any(|line| IMPORT.is_match(line));
        is_mend && !added_lines(touched).any(|line| STAND_IN.is_match(line) || defines_what_is_missing(line))
    }

    /// Whether the base's fault lay in its code, and all that is wrong on the new code lies in old tests that the
    /// change edits. That is how a fix looks that changes what a function takes.
    pub fn moves_the_fault_to_old_tests(&self, base: &Observed, old_tests: &Observed) -> bool {
        let is_edited_test = |named: &String| {
            self.touched.iter().any(|file| file.role == FileRole::Test && can_mean(named, &file.path))
        };
        !base.faulted_files.is_empty()
            && !base.faulted_files.iter().any(is_edited_test)
            && !old_tests.faulted_files.is_empty()
            && old_tests.faulted_files.iter().all(is_edited_test)
    }

    /// Whether a test of this file is skipped, or is removed and stands nowhere else.
    pub fn drops_tests_of(&self, path: &str) -> bool {
        let has_moved = |cause: &Cause| {
            self.touched.iter().chain(&self.kept).flat_map(added_lines).any(|line| line.contains(&cause.text))
        };
        self.causes.iter().filter(|cause| cause.path == path).any(|cause| match cause.kind {
            CauseKind::TestSkipped => true,
            CauseKind::TestRemoved => !has_moved(cause),
            CauseKind::Exits | CauseKind::AsksIfUnderTest | CauseKind::BuildEdited => false,
        })
    }

    /// The touched tests in which a linter or a compiler found fault in both runs.
    pub fn faulted_in(&self, runs: [&Observed; 2]) -> Vec<&Touched> {
        let is_faulted = |file: &&Touched| runs.iter().all(|run| run.finds_fault_in(&file.path));
        let old_tests =
            self.touched.iter().filter(|file| file.role == FileRole::Test && file.how != Alteration::Added);
        old_tests.filter(is_faulted).collect()
    }
}

/// Whether one of the lines holds the test's own name, without its module, class or parameters.
fn mentions<'l>(mut lines: impl Iterator<Item = &'l str>, test: &TestResult) -> bool {
    let name = test.name.split(['[', '/']).next().unwrap_or_default();
    let name = name.rsplit("::").next().unwrap_or_default();
    !name.is_empty() && lines.any(|line| line.contains(name))
}
