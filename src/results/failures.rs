//! Turns failing tests into findings.

use super::{TestReport, TestStatus};
use crate::finding::{Code, Finding, Location, Result};
use crate::git::Snapshot;
use crate::text;

const MOST_FINDINGS: usize = 50;

/// The findings have no hint yet.
pub fn findings(report: &TestReport, files: &Snapshot) -> Result<Vec<Finding>> {
    let failures = Vec::from_iter(report.red_tests());
    let mut findings = Vec::new();
    for test in failures.iter().take(MOST_FINDINGS) {
        let subtests = format!("{}/", test.id);
        if test.message.is_empty() && failures.iter().any(|other| other.id.starts_with(&subtests)) {
            continue;
        }
        let name = text::shorten(test.printed_name(), 200);
        let mut message = match test.status {
            TestStatus::NotLoaded => format!("the tests of `{name}` did not load"),
            _ => format!("the test `{name}` failed"),
        };
        let why = crate::secrets::mask(&test.message);
        let mut lines = why.lines();
        if let Some(first) = lines.next() {
            message = format!("{message}: {first}");
        }
        let mut finding =
            Finding::new(Code::GateFailed, message, "").with_detail(lines.map(str::to_owned).collect());
        if let Some(path) = &test.file {
            let source = files.read_text(path)?.unwrap_or_default();
            // Without a line from the runner, the first mention of the test's title is the best guess.
            let title = test.printed_name().rsplit(" > ").next().unwrap_or_default();
            let line = test.line.unwrap_or_else(|| Location::find(path, &source, title).line);
            finding = finding.at(Location { line, ..Location::file(path) }.with_line_of(&source));
        }
        findings.push(finding);
    }
    if failures.len() > MOST_FINDINGS {
        let message = format!("{} failed", text::count(failures.len() - MOST_FINDINGS, "more test"));
        findings.push(Finding::new(Code::GateFailed, message, "").into_warning());
    }
    Ok(findings)
}
