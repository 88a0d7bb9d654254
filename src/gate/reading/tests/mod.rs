mod real_runners;
mod text;

use crate::results::{TestReport, TestResult};

/// One line for each test, in order of id: its status, its id, and where it failed.
fn listing(report: &TestReport) -> Vec<String> {
    let mut tests: Vec<_> = report.tests.iter().collect();
    tests.sort_by_key(|test| &test.id);
    let line = |test: &&TestResult| match (&test.file, test.line) {
        (Some(file), Some(line)) => format!("{:?} {} at {file}:{line}", test.status, test.id),
        _ => format!("{:?} {}", test.status, test.id),
    };
    tests.iter().map(line).collect()
}

/// Passed, failed, skipped, and not loaded.
fn counts(report: &TestReport) -> [usize; 4] {
    let counts = report.counts();
    [counts.passed, counts.failed, counts.skipped, counts.not_loaded]
}
