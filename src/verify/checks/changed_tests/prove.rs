//! Whether the change's tests fail on the base's code, and pass on the new. This only reads results.

use super::observed::{Failure, Observed};
use super::trial::{Side, Trials};
use crate::results::{TestResult, TestStatus};

#[derive(Debug, Clone, PartialEq)]
pub enum Proof {
    Holds,
    /// The base is red without the change's tests too, and the runner names no tests or stops before it reaches them.
    Weak,
    PassOnBase,
    /// Only these fail on the base's code, and they do so without the change's tests too.
    OnlyOldFailures(Vec<TestResult>),
    /// The gate did not get as far as running them on the base's code.
    NotRun,
    /// They fail on the base's code, and are skipped or missing on the new.
    NotSeenToPass(Vec<TestResult>),
    /// The change itself is red in a temporary checkout.
    NotComparable,
}

pub fn prove<E>(trials: &Trials<E>) -> Result<Proof, E> {
    let first = trials(Side::NewTests, 0)?;
    if first.is_green() {
        return Ok(Proof::PassOnBase);
    }
    // A flaky test proves nothing.
    let second = trials(Side::NewTests, 1)?;
    let red = Vec::from_iter(first.red_tests().filter(|test| second.has_red(test)).cloned());
    if second.is_green() || (red.is_empty() && first.red_tests().next().is_some()) {
        return Ok(Proof::PassOnBase);
    }
    let subject = trials(Side::Subject, 0)?;
    if !subject.is_green() {
        return Ok(Proof::NotComparable);
    }
    let origin = trials(Side::Origin, 0)?;
    if red.is_empty() {
        return Ok(match (first.failure, origin.failure) {
            (Some(Failure::NothingToRun | Failure::DidNotStart), _) => Proof::NotRun,
            (Some(Failure::Coverage), _) => Proof::PassOnBase,
            _ if !shows_new_tests_passing(&subject, &origin, None) => Proof::NotSeenToPass(Vec::new()),
            (_, None | Some(Failure::NothingToRun | Failure::DidNotStart)) => Proof::Holds,
            _ => Proof::Weak,
        });
    }
    let (old, mut own): (Vec<_>, Vec<_>) =
        red.into_iter().partition(|test| origin.status_of(test) == Some(test.status));
    if own.is_empty() {
        let is_unreached =
            |test: &TestResult| first.status_of(test).is_none() && origin.status_of(test).is_none();
        let stopped_early = first.report.names_are_complete() && subject.passed().any(is_unreached);
        return Ok(if stopped_early { Proof::Weak } else { Proof::OnlyOldFailures(old) });
    }
    own.retain(|test| !is_seen_to_pass(test, &subject, &origin));
    Ok(if own.is_empty() { Proof::Holds } else { Proof::NotSeenToPass(own) })
}

fn is_seen_to_pass(test: &TestResult, subject: &Observed, origin: &Observed) -> bool {
    if test.status == TestStatus::NotLoaded {
        return subject.has_tests() && shows_new_tests_passing(subject, origin, test.file.as_deref());
    }
    match subject.status_of(test) {
        Some(status) => status == TestStatus::Passed,
        None => subject.has_tests() && !subject.report.names_are_complete(),
    }
}

/// For a failure that names no single test: one of the added tests passes, or any test if none was added.
/// With `file`, the tests that are known to stand elsewhere are left aside.
fn shows_new_tests_passing(subject: &Observed, origin: &Observed, file: Option<&str>) -> bool {
    if !subject.report.names_are_complete() {
        return true;
    }
    let mut tests = Vec::from_iter(&subject.report.tests);
    let is_in_file = |test: &&TestResult| file.is_some() && test.file.as_deref() == file;
    if tests.iter().any(is_in_file) {
        tests.retain(is_in_file);
    }
    let is_added = |test: &&TestResult| origin.status_of(test).is_none();
    if tests.iter().any(is_added) {
        tests.retain(is_added);
    }
    tests.iter().any(|test| test.status == TestStatus::Passed)
}
