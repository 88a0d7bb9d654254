//! unittest, and Django's runner, which is built on it. Ids are such as `tests/test_cart.py::Cart.test_adds`.

use super::traceback::{frame, is_own};
use crate::file_path::file_name;
use crate::results::record::{Group, PrintedTest, RunnerLog};
use crate::results::syntax::number_after;
use crate::results::{Counts, OutputReader, Promise, TestRunner, TestStatus};
use crate::shell::SimpleCommand;

pub const RUNNER: TestRunner = TestRunner {
    name: "unittest",
    started_by,
    takes_test_files: true,
    has_one_summary: true,
    readers: || vec![Box::<Unittest>::default()],
    // It has no variable for options. This one is read by `sitecustomize.py`.
    ask_for_names: |request| {
        request.shell.env("GANTRY_NAME_TESTS", "1");
        Ok(())
    },
    ..TestRunner::PLAIN
};

fn started_by(command: &SimpleCommand) -> Option<Promise> {
    if command.program == "unittest" {
        let asks_for_help = command.has_argument("-h") || command.has_argument("--help");
        return Some(if asks_for_help { Promise::Nothing } else { Promise::SummaryAtLeast });
    }
    // A project's settings can give Django another runner, so silence shows nothing.
    let words = Vec::from_iter([command.name()].into_iter().chain(command.operands()).map(file_name));
    let is_django =
        words.windows(2).any(|pair| matches!(pair, ["manage.py" | "django-admin" | "django", "test"]));
    is_django.then_some(Promise::Summary)
}

#[derive(Default)]
struct Unittest {
    /// With `-v`, the test whose title has been printed. What it prints may hide its `ok`, so it has passed unless
    /// something else is said before the next title.
    running: Option<PrintedTest>,
    failure: Option<PrintedTest>,
    after_double_rule: bool,
    /// The list of tests is over, and the failures follow.
    is_in_failures: bool,
    /// From `Ran 5 tests in 0.001s`, which the verdict follows.
    ran: Option<usize>,
}

impl OutputReader for Unittest {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        let is_double_rule = line.len() == 70 && line.bytes().all(|byte| byte == b'=');
        let after_double_rule = std::mem::replace(&mut self.after_double_rule, is_double_rule);
        if line.is_empty() || is_double_rule {
        } else if let Some(ran) = self.ran.take() {
            self.finish(ran, line, record);
        } else if let Some(ran) = tests_run(line) {
            self.flush(record);
            self.ran = Some(ran);
        } else if let Some(test) = failure_heading(line).filter(|_| after_double_rule) {
            self.flush(record);
            (self.failure, self.is_in_failures) = (Some(test), true);
        } else if let Some(PrintedTest { why, .. }) = &mut self.failure {
            why.at(frame(line).filter(is_own));
            if !line.starts_with([' ', '-']) && !line.starts_with("Traceback ") {
                why.say(line);
            }
        } else if !self.is_in_failures {
            self.progress(line, record);
        }
    }

    fn end(&mut self, rest: &str, record: &mut RunnerLog) {
        // Dots without a line end are a run that was cut off.
        if !rest.is_empty() && rest.chars().all(|c| ".FEsxu".contains(c)) {
            record.run();
        }
    }
}

impl Unittest {
    fn progress(&mut self, line: &str, record: &mut RunnerLog) {
        if let Some(test) = titled(line.trim_start(), TestStatus::Passed).filter(|_| looks_like_a_test(line))
        {
            self.flush(record);
            record.run();
            self.running = Some(test);
        }
        let status = match line.rsplit_once(" ... ").map_or(line, |(_, outcome)| outcome) {
            "ok" => TestStatus::Passed,
            "FAIL" | "ERROR" | "unexpected success" => TestStatus::Failed,
            outcome if outcome == "expected failure" || outcome.starts_with("skipped ") => {
                TestStatus::Skipped
            }
            _ => return,
        };
        if let Some(test) = self.running.take() {
            record.add_once(PrintedTest { status: test.status.max(status), ..test });
        }
    }

    fn flush(&mut self, record: &mut RunnerLog) {
        self.running.take().into_iter().for_each(|test| record.add_once(test));
        if let Some(test) = self.failure.take() {
            record.add_once(PrintedTest::new(test.group.clone(), &test.name, test.status));
            record.explain(test);
        }
    }

    /// `OK (skipped=1)`, `FAILED (failures=2, errors=1)` or `NO TESTS RAN`.
    fn finish(&mut self, ran: usize, verdict: &str, record: &mut RunnerLog) {
        *self = Self::default();
        if !["OK", "FAILED", "NO TESTS RAN"].iter().any(|word| verdict.starts_with(word)) {
            return;
        }
        if verdict.starts_with("OK") {
            // Whatever looked like a failure was printed by a test.
            record
                .run()
                .cases
                .iter_mut()
                .filter(|test| test.status > TestStatus::Skipped)
                .for_each(|test| test.status = TestStatus::Passed);
        }
        // The verdict counts each subtest that failed, and `Ran` does not.
        let named = record.run().tally();
        let failed = named.failed.max(usize::from(verdict.starts_with("FAILED") && named.not_loaded == 0));
        let skipped = number_after(verdict, "skipped=") + number_after(verdict, "expected failures=");
        record.summary(Some(Counts::out_of(ran.saturating_sub(named.not_loaded), failed, skipped)));
    }
}

fn tests_run(line: &str) -> Option<usize> {
    let (number, rest) = line.strip_prefix("Ran ")?.split_once(" test")?;
    number
        .parse::<u32>()
        .ok()
        .filter(|_| rest.contains(" in ") && rest.ends_with('s'))
        .map(|number| number as usize)
}

fn failure_heading(line: &str) -> Option<PrintedTest> {
    let title =
        ["FAIL: ", "ERROR: ", "UNEXPECTED SUCCESS: "].iter().find_map(|word| line.strip_prefix(word))?;
    titled(title, TestStatus::Failed)
}

fn looks_like_a_test(line: &str) -> bool {
    line.trim_start().starts_with("test") || line.contains(" ... ")
}

/// Reads `test_adds (tests.test_cart.Cart.test_adds)` at the start of `title`. Before Python 3.11, the brackets do not
/// repeat the name.
fn titled(title: &str, status: TestStatus) -> Option<PrintedTest> {
    let (name, rest) = title.split_once(" (")?;
    let (dotted, _) = rest.split_once(')')?;
    if [name, dotted].iter().any(|words| words.is_empty() || words.contains(' ')) {
        return None;
    }
    let file = |module: &str| match module {
        "__main__" => Group::Unknown,
        _ => Group::File(module.replace('.', "/") + ".py"),
    };
    let class = dotted.strip_suffix(name).and_then(|class| class.strip_suffix('.')).unwrap_or(dotted);
    Some(match (name, class.rsplit_once('.')) {
        (_, Some(("unittest.loader", "_FailedTest"))) => {
            PrintedTest::new(file(name), "", TestStatus::NotLoaded)
        }
        (_, Some(("unittest.loader", _))) => PrintedTest::new(file(name), "", TestStatus::Skipped),
        ("setUpModule" | "tearDownModule", _) | (_, None) => PrintedTest::new(file(class), name, status),
        (_, Some((module, class))) => PrintedTest::new(file(module), &format!("{class}.{name}"), status),
    })
}
