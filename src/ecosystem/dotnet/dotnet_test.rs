//! `dotnet test`, with VSTest or with Microsoft.Testing.Platform. Both name only the failures, unless they are told
//! to say more.

use crate::results::record::{Group, PrintedTest, RunnerLog, StartSign};
use crate::results::syntax::{self, number_after};
use crate::results::{Counts, OutputReader, Promise, TestRunner, TestStatus};

pub const RUNNER: TestRunner = TestRunner {
    name: "dotnet test",
    started_by: |command| {
        (command.name() == "dotnet" && command.operands().next() == Some("test")).then_some(Promise::Nothing)
    },
    readers: || vec![Box::<DotnetTest>::default()],
    names_tests_in_reports: true,
    ..TestRunner::PLAIN
};

#[derive(Default)]
struct DotnetTest {
    failure: Option<PrintedTest>,
    /// A summary that has a line for each number, as far as it has come.
    long_summary: Option<String>,
}

impl OutputReader for DotnetTest {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        let text = line.trim();
        if let Some(summary) = &mut self.long_summary {
            *summary += &format!(" {}", text.to_lowercase());
            if text.starts_with("Total time:") || text.starts_with("duration:") || summary.len() > 1 << 16 {
                record.summary(Some(counts(summary)));
                self.long_summary = None;
            }
        } else if text.starts_with("Total tests: ") || text.starts_with("Test run summary: ") {
            self.flush(record);
            self.long_summary =
                Some(text.to_lowercase().replace("test run summary: ", "").replace("failed!", ""));
        } else if text.contains("! ") && text.contains("- Failed: ") && text.contains(", Total: ") {
            // `Passed!  - Failed:     0, Passed:     3, Skipped:     1, Total:     4, Duration: 5 ms - Shop.dll`
            self.flush(record);
            record.summary(Some(counts(&text.to_lowercase())));
        } else if text.starts_with("No test is available in ")
            || text.starts_with("No test matches the given testcase filter")
        {
            record.summary(Some(Counts::default()));
        } else if text.starts_with("The active test run was aborted") {
            record.start(StartSign::Certain);
            // A summary may follow for the tests that had ended.
            record.start(StartSign::Likely);
        } else if let Some(test) = result(line) {
            self.flush(record);
            match test.status {
                TestStatus::Failed => self.failure = Some(test),
                _ => record.add(test),
            }
        } else if let Some(PrintedTest { why, .. }) = &mut self.failure {
            match text.strip_prefix("at ") {
                // `at Shop.CartTests.Counts() in /shop/CartTests.cs:line 12`
                Some(frame) => why.at(frame
                    .rsplit_once(" in ")
                    .and_then(|(_, place)| syntax::place(&place.replace(":line ", ":")))),
                None if matches!(text, "Error Message:" | "Stack Trace:") => {}
                None => why.say(text),
            }
        }
    }
}

impl DotnetTest {
    fn flush(&mut self, record: &mut RunnerLog) {
        self.failure.take().into_iter().for_each(|test| record.add(test));
    }
}

/// From a summary in lower case.
fn counts(summary: &str) -> Counts {
    let number = |label| number_after(summary, label);
    Counts {
        passed: number("passed:") + number("succeeded:"),
        failed: number("failed:"),
        skipped: number("skipped:"),
        not_loaded: 0,
    }
}

/// `  Failed Shop.CartTests.Counts [3 ms]`, or `failed Counts (3ms)`.
fn result(line: &str) -> Option<PrintedTest> {
    let (word, rest) = line.strip_prefix("  ").unwrap_or(line).split_once(' ')?;
    let status = match word {
        "Passed" | "passed" => TestStatus::Passed,
        "Failed" | "failed" => TestStatus::Failed,
        "Skipped" | "skipped" => TestStatus::Skipped,
        _ => return None,
    };
    let (name, time) = rest
        .strip_suffix("s]")
        .and_then(|it| it.rsplit_once(" ["))
        .or(rest.strip_suffix("s)").and_then(|it| it.rsplit_once(" (")))?;
    time.starts_with(|c: char| c.is_ascii_digit() || c == '<')
        .then(|| PrintedTest::new(Group::Unknown, name, status))
}
