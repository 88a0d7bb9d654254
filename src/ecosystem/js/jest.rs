//! Jest. It lists each test only for a single file, or with `--verbose`.

use super::stack;
use crate::results::record::{Group, PrintedTest, RunnerLog, StartSign};
use crate::results::syntax::{self, Suites, before_duration, indent};
use crate::results::{OutputReader, TestStatus};
use crate::results::{Promise, TestRunner};

pub const RUNNER: TestRunner = TestRunner {
    name: "Jest",
    started_by: |command| matches!(command.name(), "jest" | "jest.js").then_some(Promise::Summary),
    takes_test_files: true,
    has_one_summary: true,
    readers: || vec![Box::<Jest>::default()],
    ..TestRunner::PLAIN
};

#[derive(Default)]
struct Jest {
    file: String,
    section: Section,
    suites: Suites,
    failure: Option<PrintedTest>,
    /// The message has ended, and an excerpt of the source or the stack follows.
    past_message: bool,
    after_suite_counts: bool,
}

#[derive(Default, PartialEq)]
enum Section {
    #[default]
    Outside,
    List,
    Failures,
    /// Failures that are printed for the second time.
    Repeats,
}

impl OutputReader for Jest {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        let text = line.trim();
        if line.starts_with("Test Suites: ") {
            self.flush(record);
            *self = Self { after_suite_counts: true, ..Self::default() };
        } else if let Some(counts) = line.strip_prefix("Tests: ").filter(|_| self.after_suite_counts) {
            self.after_suite_counts = false;
            record.summary(syntax::counts(counts));
        } else if line == "Summary of all failing tests" {
            self.flush(record);
            self.section = Section::Repeats;
        } else if self.section == Section::Repeats {
        } else if let Some(file) = heading(line) {
            self.flush(record);
            record.run();
            *self = Self { file: file.to_owned(), section: Section::List, ..Self::default() };
        } else if text.starts_with("●  process.exit called with") {
            if record.runs.iter().all(|run| !run.reached_summary) {
                record.run().start = StartSign::Certain;
            }
        } else if self.section == Section::Outside {
        } else if let Some(title) = line.strip_prefix("  ● ") {
            self.start_failure(title, record);
        } else if self.section == Section::List {
            self.listed(line, record);
        } else if let Some(PrintedTest { why, .. }) = &mut self.failure {
            self.past_message |= text.starts_with("at ") || is_source_excerpt(text);
            why.at(stack::frame(text));
            if !self.past_message {
                why.say(text);
            }
        }
    }

    fn end(&mut self, _rest: &str, record: &mut RunnerLog) {
        self.flush(record);
    }
}

impl Jest {
    fn listed(&mut self, line: &str, record: &mut RunnerLog) {
        let Some(depth) = (indent(line) / 2).checked_sub(1) else {
            if line.is_empty() {
                self.section = Section::Failures;
            }
            return;
        };
        let (status, title) = match line.trim().split_once(' ') {
            Some(("✓" | "√", title)) => (TestStatus::Passed, title),
            Some(("✕" | "×", title)) => (TestStatus::Failed, title),
            Some(("○", title)) => (TestStatus::Skipped, title.strip_prefix("skipped ").unwrap_or(title)),
            Some(("✎", title)) => (TestStatus::Skipped, title.strip_prefix("todo ").unwrap_or(title)),
            _ => return self.suites.enter(depth, line.trim()),
        };
        let name = self.suites.name(depth, before_duration(title).unwrap_or(title));
        record.add(PrintedTest::new(Group::File(self.file.clone()), &name, status));
    }

    fn start_failure(&mut self, title: &str, record: &mut RunnerLog) {
        self.flush(record);
        self.section = Section::Failures;
        self.past_message = false;
        let file = Group::File(self.file.clone());
        self.failure = match title {
            "Console" => None,
            _ if title.starts_with(' ') || title.starts_with("Cannot log after tests are done") => None,
            "Test suite failed to run" => Some(PrintedTest::new(file, "", TestStatus::NotLoaded)),
            _ => Some(PrintedTest::new(file, &title.replace(" › ", " > "), TestStatus::Failed)),
        };
    }

    fn flush(&mut self, record: &mut RunnerLog) {
        match self.failure.take() {
            Some(case) if case.status == TestStatus::NotLoaded => record.add_once(case),
            Some(case) => record.explain(case),
            None => {}
        }
    }
}

/// The file in `PASS src/a.test.js (5.1 s)`. With colour, the word has a space on each side.
fn heading(line: &str) -> Option<&str> {
    let line = line.strip_prefix(' ').unwrap_or(line);
    let label = line.strip_prefix("PASS ").or_else(|| line.strip_prefix("FAIL "))?.trim();
    let file =
        label.strip_suffix(')').and_then(|label| label.rsplit_once(" (")).map_or(label, |(file, _)| file);
    let is_script =
        matches!(file.rsplit_once('.')?.1, "js" | "jsx" | "ts" | "tsx" | "mjs" | "cjs" | "mts" | "cts");
    (is_script && !file.contains(" > ")).then_some(file)
}

/// `> 7 |   code` or `6 |   code`.
fn is_source_excerpt(text: &str) -> bool {
    text.trim_start_matches(['>', ' ']).split_once(" |").is_some_and(|(number, _)| syntax::is_number(number))
}
