//! Made-up runs of a gate, in a project with one file of tests.

use std::rc::Rc;

use crate::results::{Counts, RunnerRun, TestReport, TestResult, TestStatus};
use crate::verify::checks::changed_tests::observed::{Failure, Observed};
use crate::verify::checks::changed_tests::trial::Side;

pub const TEST_FILE: &str = "tests/test_a.py";

#[derive(Debug, Clone, Default)]
pub struct Run {
    /// The id of each test, and its result. `None` if the gate ran no runner that Gantry knows.
    tests: Option<Vec<(&'static str, TestStatus)>>,
    /// `None` if the gate was green.
    failure: Option<Failure>,
    finds_fault_in_test_file: bool,
}

/// A green gate that names no tests.
pub fn green() -> Run {
    Run::default()
}

/// A red gate that names no tests.
pub fn red(failure: Failure) -> Run {
    Run { failure: Some(failure), ..green() }
}

pub fn lint_error_in_test_file() -> Run {
    Run { finds_fault_in_test_file: true, ..red(Failure::Ran) }
}

/// A green gate whose runner says that it found no tests.
pub fn no_tests() -> Run {
    Run { tests: Some(Vec::new()), ..green() }
}

/// What follows `::` in an id is the test's name, so `other.py::a` is a namesake of `a`.
pub fn passes(id: &'static str) -> Run {
    Run { tests: Some(vec![(id, TestStatus::Passed)]), ..green() }
}

pub fn skips(id: &'static str) -> Run {
    Run { tests: Some(vec![(id, TestStatus::Skipped)]), ..green() }
}

pub fn fails(id: &'static str) -> Run {
    Run { tests: Some(vec![(id, TestStatus::Failed)]), ..red(Failure::Ran) }
}

pub fn test_file_does_not_load() -> Run {
    Run { tests: Some(vec![(TEST_FILE, TestStatus::NotLoaded)]), ..red(Failure::Ran) }
}

impl Run {
    /// One run in which both happen. If both are red, it ends as `later` does.
    pub fn and(self, later: Run) -> Run {
        Run {
            tests: self.tests.into_iter().chain(later.tests).reduce(|one, other| [one, other].concat()),
            failure: later.failure.or(self.failure),
            finds_fault_in_test_file: self.finds_fault_in_test_file || later.finds_fault_in_test_file,
        }
    }

    pub fn but_exits_with_0(self) -> Run {
        Run { failure: None, ..self }
    }

    pub fn observed(&self) -> Observed {
        let mut observed = Observed::new(self.failure, self.tests.as_deref().map(report).unwrap_or_default());
        observed.faulted_files.extend(self.finds_fault_in_test_file.then(|| TEST_FILE.to_owned()));
        observed
    }
}

/// The report of a runner that finished, and named each of its tests.
fn report(tests: &[(&str, TestStatus)]) -> TestReport {
    let result = |&(id, status): &(&str, TestStatus)| TestResult {
        id: id.to_owned(),
        name: id.rsplit("::").next().unwrap().to_owned(),
        file: Some(TEST_FILE.to_owned()),
        line: None,
        message: String::new(),
        status,
    };
    let count = |wanted| tests.iter().filter(|(_, status)| *status == wanted).count();
    let counts = Counts {
        passed: count(TestStatus::Passed),
        failed: count(TestStatus::Failed),
        skipped: count(TestStatus::Skipped),
        not_loaded: count(TestStatus::NotLoaded),
    };
    let run =
        RunnerRun { runner: "pytest".to_owned(), reached_summary: true, counts, names_are_complete: true };
    TestReport { runs: vec![run], tests: tests.iter().map(result).collect(), ..TestReport::default() }
}

/// What the gate does on each side. A side that is left out must not be run.
#[derive(Default)]
pub struct Runs(Vec<(Side, Vec<Run>)>);

impl Runs {
    /// The last of the `attempts` repeats.
    pub fn on(mut self, side: Side, attempts: impl Into<Vec<Run>>) -> Self {
        self.0.push((side, attempts.into()));
        self
    }

    /// The error is a side that was left out.
    pub fn trial(&self, side: Side, attempt: usize) -> Result<Rc<Observed>, Side> {
        let side = if side == Side::BaseAsAllowed { Side::Base } else { side };
        let (_, attempts) = self.0.iter().find(|(other, _)| *other == side).ok_or(side)?;
        Ok(Rc::new(attempts[attempt.min(attempts.len() - 1)].observed()))
    }
}
