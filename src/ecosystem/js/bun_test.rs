//! `bun test`. It prints a failure's message before the test's name.

use super::stack;
use crate::results::record::{Group, PrintedTest, RunnerLog, Why};
use crate::results::syntax::{is_duration, is_number};
use crate::results::{Counts, OutputReader, Promise, TestRunner, TestStatus};

pub const RUNNER: TestRunner = TestRunner {
    name: "bun test",
    started_by: |command| {
        (command.name() == "bun" && command.operands().next() == Some("test")).then_some(Promise::Summary)
    },
    takes_test_files: true,
    has_one_summary: true,
    readers: || vec![Box::<BunTest>::default()],
    ask_for_names: |request| {
        // With any of these set, Bun takes itself to be run by an agent and prints only failures.
        for name in ["CLAUDECODE", "REPL_ID", "AGENT"].into_iter().filter(|_| request.is_in_plan) {
            request.shell.env_remove(name);
        }
        Ok(())
    },
    ..TestRunner::PLAIN
};

#[derive(Default)]
struct BunTest {
    /// Empty outside the list of tests.
    file: String,
    file_has_results: bool,
    why: Why,
    is_in_message: bool,
    /// How many rules of dashes are still to come around an error that belongs to no test.
    rules_to_come: usize,
    counts: Option<Counts>,
}

impl OutputReader for BunTest {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        if let Some(file) = heading(line) {
            record.run();
            *self = Self { file: file.to_owned(), ..Self::default() };
        } else if let Some((number, word)) =
            line.trim_start().split_once(' ').filter(|(number, _)| is_number(number) && !line.contains('|'))
        {
            self.count(number.parse::<u32>().unwrap_or(0) as usize, word);
        } else if line.starts_with("Ran ") && line.contains(" across ") {
            let Some(mut counts) = self.counts.take() else { return };
            counts.failed = counts.failed.saturating_sub(record.run().tally().not_loaded);
            record.summary(Some(counts));
            *self = Self::default();
        } else if !self.file.is_empty() {
            self.listed(line, record);
        }
    }
}

impl BunTest {
    fn count(&mut self, number: usize, word: &str) {
        match (word, &mut self.counts) {
            ("pass", counts) => *counts = Some(Counts { passed: number, ..Counts::default() }),
            ("fail", Some(counts)) => counts.failed = number,
            ("skip" | "todo", Some(counts)) => counts.skipped += number,
            // After many tests, these are listed a second time.
            ("tests failed:" | "tests skipped:" | "tests todo:", _) => self.file.clear(),
            _ => {}
        }
    }

    fn listed(&mut self, line: &str, record: &mut RunnerLog) {
        let file = Group::File(self.file.clone());
        if let Some((status, name)) = result(line) {
            let why = Some(std::mem::take(&mut self.why)).filter(|_| status == TestStatus::Failed);
            record.add(PrintedTest::new(file, name, status).because(why.unwrap_or_default()));
            (self.file_has_results, self.is_in_message) = (true, false);
        } else if line == "# Unhandled error between tests" && !self.file_has_results {
            self.rules_to_come = 2;
        } else if self.rules_to_come > 0 && line.starts_with("-----") {
            self.rules_to_come -= 1;
            if self.rules_to_come == 0 {
                record.add_once(
                    PrintedTest::new(file, "", TestStatus::NotLoaded).because(std::mem::take(&mut self.why)),
                );
            }
        } else if line.trim_start().starts_with("at ") {
            self.is_in_message = false;
            self.why.at(stack::frame(line));
        } else if let Some(message) =
            line.strip_prefix("error: ").or(line.contains("Error: ").then_some(line))
        {
            (self.why, self.is_in_message) = (Why::default(), true);
            self.why.say(message);
        } else if self.is_in_message {
            self.why.say(line);
        }
    }
}

/// The file in `src/cart.test.js:`. On GitHub the line opens a group.
fn heading(line: &str) -> Option<&str> {
    let file = line.strip_suffix(':')?.trim_start_matches("::group::");
    let (stem, ending) = file.rsplit_once('.')?;
    let is_script = matches!(ending, "js" | "jsx" | "ts" | "tsx" | "mjs" | "cjs" | "mts" | "cts");
    (is_script && (stem.ends_with("test") || stem.ends_with("spec") || !file.contains(' '))).then_some(file)
}

/// `(pass) cart > adds (attempt 2) [0.2ms]`. With colour, a sign stands for the first word.
fn result(line: &str) -> Option<(TestStatus, &str)> {
    let (word, mut name) = line.split_once(' ')?;
    let status = match word {
        "(pass)" | "✓" => TestStatus::Passed,
        "(fail)" | "✗" => TestStatus::Failed,
        "(skip)" | "(todo)" | "»" | "✎" => TestStatus::Skipped,
        _ => return None,
    };
    if let Some((before, _)) =
        name.strip_suffix(']').and_then(|it| it.rsplit_once(" [")).filter(|(_, time)| is_duration(time))
    {
        name = before;
    }
    let attempt = name
        .strip_suffix(')')
        .and_then(|it| it.rsplit_once(" (attempt "))
        .filter(|(_, number)| is_number(number));
    Some((status, attempt.map_or(name, |(before, _)| before)))
}
