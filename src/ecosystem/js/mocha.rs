//! Mocha. Its default reporter lists every test, among whatever the tests print, and names no files.

use super::stack;
use crate::results::record::{Group, PrintedTest, RunnerLog};
use crate::results::syntax::{Suites, before_duration, indent, is_number};
use crate::results::{Counts, OutputReader, TestStatus};
use crate::results::{Promise, TestRunner};

pub const RUNNER: TestRunner = TestRunner {
    name: "Mocha",
    started_by: |command| {
        // Its other reporters may have no summary.
        let promise = match command.value_of("-R").or(command.value_of("--reporter")) {
            None | Some("spec") => Promise::Summary,
            Some(_) => Promise::Nothing,
        };
        matches!(command.name(), "mocha" | "_mocha" | "mocha.js").then_some(promise)
    },
    takes_test_files: true,
    has_one_summary: true,
    readers: || vec![Box::<Mocha>::default()],
    ..TestRunner::PLAIN
};

#[derive(Default)]
struct Mocha {
    blank_lines: usize,
    suites: Suites,
    /// Inside an object or array that a test printed over several lines.
    in_printed_value: bool,
    /// Set from the line `3 passing` until the last failure.
    counts: Option<Counts>,
    /// For each failure in the list, how many other tests stand before it. Its name is read from its explanation.
    failure_places: Vec<usize>,
    failures_read: usize,
    failure: Option<Failure>,
}

struct Failure {
    titles: Vec<String>,
    case: PrintedTest,
    has_title: bool,
}

impl OutputReader for Mocha {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        if line.is_empty() {
            self.blank_lines += 1;
            return;
        }
        let blank_lines = std::mem::take(&mut self.blank_lines);
        if self.counts.is_some() && self.after_summary(line, blank_lines, record) {
            return;
        }
        if let Some(passed) = count_of(line, "passing") {
            self.counts = Some(Counts { passed, ..Counts::default() });
        } else if let Some(error) = line.strip_prefix(" Exception during run: ") {
            self.counts = Some(Counts::default());
            let mut case = PrintedTest::new(Group::Unknown, "Mocha", TestStatus::NotLoaded);
            case.why.say(error);
            self.failure = Some(Failure { titles: Vec::new(), case, has_title: true });
        } else if record.is_open() || (indent(line) == 2 && blank_lines >= 2) {
            self.listed(line, blank_lines, record);
        }
    }

    fn end(&mut self, _rest: &str, record: &mut RunnerLog) {
        self.finish(record);
    }
}

impl Mocha {
    fn listed(&mut self, line: &str, blank_lines: usize, record: &mut RunnerLog) {
        let Some(depth) = (indent(line) / 2).checked_sub(1) else {
            self.in_printed_value = line.ends_with(['{', '[']);
            return;
        };
        record.run();
        let text = line.trim();
        if numbered(text).is_some_and(|(number, _)| number == self.failure_places.len() + 1)
            && record.budget.take(size_of::<usize>())
        {
            self.failure_places.push(record.run().cases.len());
        }
        let (status, title) = match text.split_once(' ') {
            Some(("✔" | "✓" | "√", title)) => {
                (TestStatus::Passed, before_duration(title).unwrap_or(title))
            }
            _ if self.in_printed_value || indent(line) % 2 == 1 => return,
            Some(("-", title)) => (TestStatus::Skipped, title),
            _ if numbered(text).is_some() || (text.starts_with("at ") && text.contains(':')) => return,
            // A blank line comes before each suite at the top, except the first.
            _ if depth == 0 && blank_lines == 0 && self.suites.depth() > 0 => return,
            _ => return self.suites.enter(depth, text),
        };
        self.in_printed_value = false;
        record.add(PrintedTest::new(Group::Unknown, &self.suites.name(depth, title), status));
    }

    /// Says whether the line belonged to the summary or to a failure.
    fn after_summary(&mut self, line: &str, blank_lines: usize, record: &mut RunnerLog) -> bool {
        let Some(counts) = &mut self.counts else { return false };
        let next = numbered(line.trim_start())
            .filter(|(number, _)| indent(line) == 2 && *number == self.failures_read + 1);
        let is_past_last = self.failures_read >= counts.failed && blank_lines >= 2;
        if let Some(skipped) = count_of(line, "pending") {
            counts.skipped = skipped;
        } else if let Some(failed) = count_of(line, "failing") {
            counts.failed = failed;
        } else if let Some((_, title)) = next.filter(|_| self.failures_read < counts.failed) {
            self.flush(record);
            self.failures_read += 1;
            let case = PrintedTest::new(Group::Unknown, "", TestStatus::Failed);
            self.failure = Some(Failure { titles: vec![title.to_owned()], case, has_title: false });
        } else if let Some(failure) =
            self.failure.as_mut().filter(|_| !is_past_last && count_of(line, "passing").is_none())
        {
            failure.line(line);
        } else {
            self.finish(record);
            return false;
        }
        true
    }

    fn flush(&mut self, record: &mut RunnerLog) {
        let Some(Failure { titles, mut case, .. }) = self.failure.take() else { return };
        // The outermost frame is the test's own.
        case.why.places.reverse();
        if case.status == TestStatus::Failed {
            let name = titles.join(" > ");
            case.name = name.strip_suffix(':').unwrap_or(&name).to_owned();
        }
        record.add(case);
    }

    fn finish(&mut self, record: &mut RunnerLog) {
        if self.counts.is_some() {
            self.flush(record);
            self.put_failures_in_place(&mut record.run().cases);
            record.summary(self.counts);
            *self = Self::default();
        }
    }

    /// Tests of one title are told apart by their order, which must not depend on which of them fail.
    fn put_failures_in_place(&self, cases: &mut Vec<PrintedTest>) {
        let mut places = self.failure_places.iter();
        let mut placed = Vec::from_iter(cases.drain(..).enumerate().map(|(index, case)| {
            let listed = if case.status == TestStatus::Failed { places.next() } else { None };
            (listed.map_or((index, true), |&place| (place, false)), case)
        }));
        placed.sort_by_key(|(place, _)| *place);
        cases.extend(placed.into_iter().map(|(_, case)| case));
    }
}

impl Failure {
    fn line(&mut self, line: &str) {
        if !self.has_title && indent(line) == 5 + 2 * self.titles.len() && self.titles.len() < 50 {
            return self.titles.push(line.trim().to_owned());
        }
        self.has_title = true;
        if line.trim_start().starts_with("at ") {
            self.case.why.at(stack::frame(line));
        } else if self.case.why.places.is_empty() {
            self.case.why.say(line);
        }
    }
}

/// `  3 passing (21ms)` or `  1 failing`.
fn count_of(line: &str, word: &str) -> Option<usize> {
    let (number, rest) = line.strip_prefix("  ")?.split_once(' ')?;
    let number: u32 = number.parse().ok()?;
    let is_match = if word == "passing" { before_duration(rest) == Some(word) } else { rest == word };
    is_match.then_some(number as usize)
}

/// `1) title`.
fn numbered(text: &str) -> Option<(usize, &str)> {
    let (number, title) = text.split_once(") ").filter(|(number, _)| is_number(number))?;
    Some((number.parse().ok()?, title))
}
