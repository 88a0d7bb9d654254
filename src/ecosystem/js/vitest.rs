//! Vitest. It lists tests on standard output, and explains failures on standard error.

use crate::results::record::{Group, PrintedTest, RunnerLog, StartSign, Why};
use crate::results::syntax::{self, is_duration, is_number};
use crate::results::{Counts, OutputReader, TestStatus};
use crate::results::{Promise, TestRunner};

pub const RUNNER: TestRunner = TestRunner {
    name: "Vitest",
    started_by: |command| matches!(command.name(), "vitest" | "vitest.mjs").then_some(Promise::Nothing),
    takes_test_files: true,
    has_one_summary: true,
    readers: || vec![Box::<Vitest>::default()],
    ..TestRunner::PLAIN
};

#[derive(Default)]
struct Vitest {
    in_failures: bool,
    /// Tests that failed for the same reason are named together, above that reason.
    failing: Vec<PrintedTest>,
    why: Why,
    after_file_counts: bool,
}

impl OutputReader for Vitest {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        let text = line.trim();
        if line.starts_with(" RUN  v") {
            record.start(StartSign::Certain);
        } else if text.starts_with('⎯') {
            self.rule(text, record);
        } else if text.starts_with("Test Files  ") {
            self.flush(record);
            self.in_failures = false;
            self.after_file_counts = true;
        } else if let Some(counts) = text.strip_prefix("Tests  ").filter(|_| self.after_file_counts) {
            self.after_file_counts = false;
            record.summary(Some(syntax::counts(counts).unwrap_or_default()));
        } else if let Some(errors) =
            text.strip_prefix("Errors  ").and_then(syntax::counts).filter(|_| !record.is_open())
        {
            // Errors outside any test, which follow the summary.
            if let Some(counts) = record.runs.last_mut().and_then(|run| run.counts.as_mut()) {
                counts.not_loaded += errors.failed;
            }
        } else if self.in_failures {
            self.failure(text, record);
        } else if record.is_open() {
            progress(text, record);
        }
    }

    fn end(&mut self, _rest: &str, record: &mut RunnerLog) {
        self.flush(record);
    }
}

impl Vitest {
    fn rule(&mut self, text: &str, record: &mut RunnerLog) {
        let title = text.trim_matches('⎯').trim();
        if title.is_empty() {
            return;
        }
        self.flush(record);
        self.in_failures = title.starts_with("Failed ") || (self.in_failures && !is_last(title));
    }

    fn failure(&mut self, text: &str, record: &mut RunnerLog) {
        if let Some(title) = text.strip_prefix("FAIL  ") {
            let title = title.trim_start();
            let case = match title.strip_suffix(" ]").and_then(|title| title.split_once(" [ ")) {
                Some((file, _)) => {
                    Some(PrintedTest::new(Group::File(file.to_owned()), "", TestStatus::NotLoaded))
                }
                None => case(title, TestStatus::Failed),
            };
            if record.budget.take(2 * title.len() + size_of::<PrintedTest>()) {
                self.failing.extend(case);
            }
        } else if let Some(frame) = text.strip_prefix("❯ ") {
            self.why.at(syntax::place(frame.rsplit(' ').next().unwrap_or(frame)));
        } else if self.why.places.is_empty() {
            self.why.say(text);
        }
    }

    fn flush(&mut self, record: &mut RunnerLog) {
        let why = std::mem::take(&mut self.why);
        for case in self.failing.drain(..) {
            record.explain(case.because(why.clone()));
        }
    }
}

/// Whether a rule's title, such as `[2/2]`, ends the failures.
fn is_last(title: &str) -> bool {
    title.trim_matches(['[', ']']).split_once('/').is_none_or(|(number, total)| number == total)
}

fn progress(text: &str, record: &mut RunnerLog) {
    // `No test files found, exiting with code 0`, which has other words with `--changed`.
    if text.starts_with("No ") && text.contains(" found, exiting with code ") {
        return record.summary(Some(Counts::default()));
    }
    // Benchmarks have no summary.
    if text.starts_with("· ") && text.contains('±') {
        return record.abandon();
    }
    let (status, title) = match text.split_once(' ') {
        Some(("✓", title)) => (TestStatus::Passed, title),
        Some(("×", title)) => (TestStatus::Failed, title),
        Some(("↓" | "□", title)) => (TestStatus::Skipped, title),
        _ => return,
    };
    if let Some(case) = case(without_measures(title.trim_start()), status) {
        record.add(case);
    }
}

/// Takes off `5ms`, `(retry x1)`, `(repeat x2)` and `12 MB heap used`.
fn without_measures(mut title: &str) -> &str {
    if let Some((before, _)) = title.strip_suffix(" MB heap used").and_then(|title| title.rsplit_once(' ')) {
        title = before;
    }
    for note in [" (repeat x", " (retry x"] {
        let split = title.strip_suffix(')').and_then(|title| title.rsplit_once(note));
        title = split.filter(|(_, times)| is_number(times)).map_or(title, |(before, _)| before);
    }
    title.rsplit_once(' ').filter(|(_, last)| is_duration(last)).map_or(title, |(before, _)| before)
}

/// `file > suite > test`. The default reporter prints bare titles too, which do not identify a test.
fn case(title: &str, status: TestStatus) -> Option<PrintedTest> {
    let (file, name) = title.split_once(" > ")?;
    let extension = file.rsplit_once('.')?.1;
    let is_file = !extension.is_empty() && extension.chars().all(|c| c.is_ascii_lowercase());
    is_file.then(|| PrintedTest::new(Group::File(file.to_owned()), name, status))
}
