//! What the test runners in a gate said about each test.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Empty if the gate ran no runner that Gantry knows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestReport {
    /// One for each time that a runner was started, such as once for each package of a workspace.
    pub runs: Vec<RunnerRun>,
    /// No two have the same id.
    pub tests: Vec<TestResult>,
    /// Set if the tests may not have run, whatever the gate's exit code.
    pub gap: Option<ResultGap>,
    /// The gate asks for a failure, as `! pytest` does.
    pub is_meant_to_fail: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ResultGap {
    /// This runner started, and did not reach its summary.
    NoSummary(String),
    /// The gate names this JUnit file, and did not write it whole.
    NoReport(String),
    /// A task runner printed an old log, with this line.
    Replayed(String),
}

impl fmt::Display for ResultGap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoSummary(runner) => write!(f, "{runner} ended before its summary"),
            Self::NoReport(path) => write!(f, "its report {path} is missing, empty or cut off"),
            Self::Replayed(line) => write!(f, "it replayed a log from a cache (`{line}`)"),
        }
    }
}

impl TestReport {
    pub fn counts(&self) -> Counts {
        self.runs.iter().map(|run| run.counts).sum()
    }

    /// Whether a test that is missing from `tests` can be taken not to have passed.
    pub fn names_are_complete(&self) -> bool {
        !self.runs.is_empty() && self.runs.iter().all(|run| run.names_are_complete)
    }

    pub fn has_unwanted_failures(&self) -> bool {
        self.counts().red() > 0 && !self.is_meant_to_fail
    }

    /// The tests that failed, and the files that did not load.
    pub fn red_tests(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().filter(|test| test.status >= TestStatus::Failed)
    }

    /// Whether `other` has each failure of this report. Failures without a name can only be counted.
    pub fn fails_only_as(&self, other: &TestReport) -> bool {
        let theirs: HashSet<&str> = other.red_tests().map(|test| &*test.id).collect();
        self.red_tests().all(|test| theirs.contains(&*test.id)) && self.counts().red() <= other.counts().red()
    }

    pub fn with_status(&self, status: TestStatus) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().filter(move |test| test.status == status)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunnerRun {
    pub runner: String,
    pub reached_summary: bool,
    /// From the summary where it has them, so they may count tests that have no name in the report.
    pub counts: Counts,
    /// Whether every test that passed or failed is named.
    pub names_are_complete: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// Files or packages, since nobody knows how many tests they hold.
    pub not_loaded: usize,
}

impl Counts {
    pub fn tests(self) -> usize {
        self.passed + self.failed + self.skipped
    }

    pub fn red(self) -> usize {
        self.failed + self.not_loaded
    }

    /// For a summary that gives the number of all tests, and not of those that passed.
    pub fn out_of(all: usize, failed: usize, skipped: usize) -> Self {
        Self { passed: all.saturating_sub(failed + skipped), failed, skipped, not_loaded: 0 }
    }
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |total, more| Self {
            passed: total.passed + more.passed,
            failed: total.failed + more.failed,
            skipped: total.skipped + more.skipped,
            not_loaded: total.not_loaded + more.not_loaded,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    /// The same in two checkouts in different folders, such as `tests/test_cart.py::TestCart::test_sum[2]`.
    pub id: String,
    /// The id without the file, module or package, such as `TestCart::test_sum[2]`. It stays when the test
    /// moves to another file, and two tests may share it. Those that would share an id too have a number in it.
    pub name: String,
    /// The file that holds the test, from the top of the repository.
    pub file: Option<String>,
    /// Where in that file the test failed, or else where it starts.
    pub line: Option<usize>,
    /// Why it failed. Empty if the runner did not say.
    pub message: String,
    pub status: TestStatus,
}

/// In the order of how bad they are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TestStatus {
    Passed,
    /// Also a test that is marked as to do, or as expected to fail.
    Skipped,
    Failed,
    /// Stands for a whole file or package that did not load or compile. Its name is that of the file or package.
    NotLoaded,
}

/// Which tests a gate's report should name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Names {
    /// Those that the gate prints anyway, which always include the failing ones.
    #[default]
    AsPrinted,
    /// Every test. Runners are asked for this through the environment, and the command stays as it is.
    All,
}
