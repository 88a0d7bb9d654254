//! JUnit XML: one test case a check.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::finding::{Finding, Result};
use crate::verify::{CheckStatus, Outcome, Report};

pub fn document(verdict: &Result<Report>) -> String {
    let mut suite = TestSuite::new("gantry verify");
    match verdict {
        Ok(report) => suite.add_test_cases(report.outcomes(&report.missions).iter().map(case)),
        Err(error) => {
            suite.add_test_case(named("judge", failure(NonSuccessKind::Error, std::slice::from_ref(error))))
        }
    };
    let mut document = quick_junit::Report::new("gantry");
    document.add_test_suite(suite);
    document.to_string().expect("writing to memory cannot fail")
}

fn named(name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(name, status);
    case.set_classname("gantry");
    case
}

fn case(outcome: &Outcome) -> TestCase {
    let status = match outcome.status() {
        CheckStatus::Passed => TestCaseStatus::success(),
        CheckStatus::Failed => failure(NonSuccessKind::Failure, &outcome.findings),
        CheckStatus::Skipped => {
            let mut status = TestCaseStatus::skipped();
            status.set_description(outcome.skipped.unwrap_or_default());
            status
        }
    };
    let mut case = named(outcome.check.name(), status);
    if !outcome.failed() && !outcome.findings.is_empty() {
        case.set_system_out(text(&outcome.findings));
    }
    case
}

fn failure(kind: NonSuccessKind, findings: &[Finding]) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    if let Some(first) = findings.iter().find(|finding| finding.is_error()) {
        status.set_type(first.code.name()).set_message(safe(&crate::text::printable(&first.message)));
    }
    status.set_description(text(findings));
    status
}

fn text(findings: &[Finding]) -> String {
    safe(&super::text::findings(findings))
}

/// XML has no way to write the last two code points of a plane.
fn safe(text: &str) -> String {
    super::github::disarm(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
