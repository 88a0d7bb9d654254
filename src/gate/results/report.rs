//! What the test runners in a gate said about each test.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Empty if the gate ran no runner that Gantry knows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestReport {
    /// One for each time that a runner was started, such as once for each package of a workspace.
    pub runs: Vec<RunnerRun>,
    /// No two have the same id.
    pub tests: Vec<TestResult>,
}

impl TestReport {
    pub fn counts(&self) -> Counts {
        let mut total = Counts::default();
        for Counts { passed, failed, skipped, not_loaded } in self.runs.iter().map(|run| run.counts) {
            total.passed += passed;
            total.failed += failed;
            total.skipped += skipped;
            total.not_loaded += not_loaded;
        }
        total
    }

    /// Whether a test that is missing from `tests` can be taken not to have passed.
    pub fn names_are_complete(&self) -> bool {
        !self.runs.is_empty() && self.runs.iter().all(|run| run.names_are_complete)
    }

    /// The first runner that started and did not reach its summary.
    pub fn unfinished(&self) -> Option<TestRunner> {
        self.runs.iter().find(|run| !run.reached_summary).map(|run| run.runner)
    }

    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().filter(move |test| test.status == status)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunnerRun {
    pub runner: TestRunner,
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
    pub status: Status,
}

/// In the order of how bad they are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Status {
    Passed,
    /// Also a test that is marked as to do, or as expected to fail.
    Skipped,
    Failed,
    /// Stands for a whole file or package that did not load or compile. Its name is that of the file or package.
    NotLoaded,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TestRunner {
    Pytest,
    Vitest,
    Jest,
    Mocha,
    Node,
    Cargo,
    Nextest,
    Go,
    Junit,
}

impl fmt::Display for TestRunner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Pytest => "pytest",
            Self::Vitest => "Vitest",
            Self::Jest => "Jest",
            Self::Mocha => "Mocha",
            Self::Node => "node --test",
            Self::Cargo => "cargo test",
            Self::Nextest => "cargo nextest",
            Self::Go => "go test",
            Self::Junit => "JUnit",
        })
    }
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
