//! One run of a gate, reduced to what the decisions read.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use crate::ecosystem::ALL;
use crate::ecosystem::description::TaskOutput;
use crate::ecosystem::patterns::{self, RegexText};
use crate::gate::GateRun;
use crate::process::Ending;
use crate::results::{TestReport, TestResult, TestStatus};
use crate::text;

#[derive(Debug, Clone, Default)]
pub struct Observed {
    /// `None` if the gate was green.
    pub failure: Option<Failure>,
    pub report: TestReport,
    /// The files in which a linter, a formatter or a compiler found fault, as it named them.
    pub faulted_files: BTreeSet<String>,
    /// The end of the output.
    pub last_lines: Vec<String>,
    statuses: HashMap<String, TestStatus>,
}

/// What the output of a red gate says about how far it came.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// A script, a target or a test that the gate names is not there.
    NothingToRun,
    /// A program is not installed, or the set-up failed.
    DidNotStart,
    /// An import could not be resolved.
    DidNotLoad,
    /// Too little of the code was covered by tests.
    Coverage,
    /// It checked something, and found it wrong.
    Ran,
}

fn pattern(alternatives: &[&str]) -> Regex {
    Regex::new(&format!("(?m){}", alternatives.join("|"))).expect("the pattern is valid")
}

static NO_SUCH_FILE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&[r"No such file|ENOENT|(?i:can(no|')t (open|find))|not found|does not exist"]));

static COVERAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[r"(?i)coverage.*(not reached|not met|does not meet|is less than|is below|below the)"])
});

/// Each pattern's one group is the file. None matches the stack trace of a failed assertion.
static DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"(?:^|: )FILE:\d+:\d+:? +\S",
        r"(?:^|: ) *FILE:\d+(?::\d+)?(?::| -) (?:error|warning)",
        r"FILE\(\d+,\d+\): error",
        r"--> FILE:\d+",
        r"[-─]\[FILE:\d+:\d+\]",
        r"(?:^|: )FILE\n.*?\d+:\d+ +(?:error|warning) ",
        r"^(?:\[warn\]|[Ww]ould reformat:?|Diff in|ERROR:|In) FILE",
    ];
    let patterns = patterns.map(|pattern| pattern.replace("FILE", r"([^\s:()\[\]]+\.\w+)"));
    pattern(&patterns.each_ref().map(String::as_str))
});

impl Observed {
    pub fn new(failure: Option<Failure>, report: TestReport) -> Self {
        let statuses = report.tests.iter().map(|test| (test.id.clone(), test.status)).collect();
        Self { failure, report, statuses, ..Self::default() }
    }

    /// `added` are the test files that the change adds, and that this run may have lacked.
    pub fn of(run: &GateRun, command: &str, added: &[&str]) -> Self {
        const LINES_KEPT: usize = 8;
        let mut lines = Vec::from_iter(run.excerpt.iter().map(|line| text::without_colour(line)));
        let output = lines.join("\n");
        lines.retain(|line| !line.trim().is_empty());
        Self {
            faulted_files: if run.passed() { BTreeSet::new() } else { faulted_files(&output) },
            last_lines: lines.split_off(lines.len().saturating_sub(LINES_KEPT)),
            ..Self::new(failure_of(run, command, &output, added), run.tests.clone())
        }
    }

    pub fn is_green(&self) -> bool {
        self.failure.is_none()
    }

    pub fn status_of(&self, test: &TestResult) -> Option<TestStatus> {
        self.statuses.get(&test.id).copied()
    }

    /// The tests that failed, and the files that did not load.
    pub fn red_tests(&self) -> impl Iterator<Item = &TestResult> {
        self.report.tests.iter().filter(|test| test.status >= TestStatus::Failed)
    }

    pub fn has_red(&self, test: &TestResult) -> bool {
        self.status_of(test) >= Some(TestStatus::Failed)
    }

    pub fn finds_fault_in(&self, path: &str) -> bool {
        self.faulted_files.iter().any(|named| can_mean(named, path))
    }

    pub fn passed(&self) -> impl Iterator<Item = &TestResult> {
        self.report.with_status(TestStatus::Passed)
    }

    /// How many tests ran to a result.
    pub fn tests_run(&self) -> usize {
        let counts = self.report.counts();
        counts.passed + counts.failed
    }

    pub fn has_tests(&self) -> bool {
        self.tests_run() > 0 || self.report.counts().not_loaded > 0
    }

    /// Whether a known runner started, and is known to have run nothing.
    pub fn ran_no_tests(&self) -> bool {
        self.report.names_are_complete() && !self.has_tests()
    }
}

/// Whether a tool's name for a file, which may count from any folder, can mean the repository's `path`.
pub fn can_mean(named: &str, path: &str) -> bool {
    let ends_with = |long: &str, short| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'));
    named == path || ends_with(named, path) || ends_with(path, named)
}

fn failure_of(run: &GateRun, command: &str, output: &str, added: &[&str]) -> Option<Failure> {
    let report = &run.tests;
    // A success substring such as `12 passed` describes the change's own tests, and no others.
    let lacks_only_substring = run.tests_passed() && !report.runs.is_empty();
    let says = |sign: fn(&TaskOutput) -> RegexText| {
        ALL.iter().any(|it| patterns::regex(sign(&it.output)).is_match(output))
    };
    let is_set_up_failure = run.gate.command != command;
    let misses_added_file = |line: &str| {
        let name_of = |path| str::rsplit(path, '/').next().unwrap_or(path);
        NO_SUCH_FILE.is_match(line)
            && !added.is_empty()
            && (line.contains('*') || added.iter().any(|path| line.contains(name_of(path))))
    };
    if run.passed() || lacks_only_substring {
        return None;
    }
    let found_no_tests =
        report.names_are_complete() && report.gap.is_none() && report.counts() == Default::default();
    Some(if is_set_up_failure {
        Failure::DidNotStart
    } else if found_no_tests || says(|it| it.nothing_to_run) || output.lines().any(misses_added_file) {
        Failure::NothingToRun
    } else if matches!(run.ending, Ending::Exited(126 | 127)) {
        Failure::DidNotStart
    } else if COVERAGE.is_match(output) {
        Failure::Coverage
    } else if says(|it| it.did_not_load) {
        Failure::DidNotLoad
    } else {
        Failure::Ran
    })
}

fn faulted_files(output: &str) -> BTreeSet<String> {
    let files = DIAGNOSTIC.captures_iter(output).filter_map(|found| found.iter().skip(1).flatten().next());
    files.map(|file| file.as_str().trim_start_matches("./").to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn diagnostics_name_files_and_a_stack_trace_does_not() {
        for (output, file) in [
            ("test/a.ts(3,7): error TS2322: Type 'string' is not assignable", Some("test/a.ts")),
            ("test/a.ts:3:7 - error TS2322: Type 'string' is not assignable", Some("test/a.ts")),
            ("\n/w/test/a.js\n  1:7  error  'x' is never used  no-unused-vars", Some("/w/test/a.js")),
            ("web lint: /w/a.js\nweb lint:   1:7  error  'x' is never used", Some("/w/a.js")),
            ("   ,-[test/a.js:1:7]", Some("test/a.js")),
            ("tests/test_a.py:1:8: F401 `os` imported but unused", Some("tests/test_a.py")),
            ("tests/test_a.py:4: error: Incompatible types", Some("tests/test_a.py")),
            ("vet: ./a_test.go:6:2: undefined: x", Some("a_test.go")),
            ("error: unused variable\n --> src/lib.rs:9:13", Some("src/lib.rs")),
            ("[warn] test/a.js", Some("test/a.js")),
            ("Diff in /w/src/lib.rs:3:", Some("/w/src/lib.rs")),
            ("/w/test.js:3\nassert(false)\n    at Object.<anonymous> (/w/test.js:3:1)", None),
            ("    at /w/test.js:3:1 {", None),
            ("  File \"/w/test_a.py\", line 3, in test_a\ntest_a.py:3: AssertionError", None),
            ("thread 'a' panicked at src/lib.rs:9:5:\nassertion failed", None),
        ] {
            assert_eq!(Vec::from_iter(faulted_files(output)), Vec::from_iter(file), "{output}");
        }
    }
}
