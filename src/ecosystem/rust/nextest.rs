//! `cargo nextest run`, which gives its tests the ids that `cargo test` would.

use super::cargo_test::{self, Panic};
use crate::results::record::{PrintedTest, RunnerLog, StartSign};
use crate::results::{OutputReader, TestRunner, TestStatus, syntax};

pub const RUNNER: TestRunner =
    TestRunner { name: "cargo nextest", readers: || vec![Box::<Nextest>::default()], ..TestRunner::PLAIN };

#[derive(Default)]
struct Nextest {
    failure: Option<PrintedTest>,
    panic: Panic,
}

impl OutputReader for Nextest {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        if line.starts_with("    Starting ") && line.contains(" across ") && line.contains(" binar") {
            record.start(StartSign::Certain);
        }
        if !record.is_open() {
            return;
        }
        let text = line.trim();
        let Some((word, rest)) = event(text) else {
            if self.failure.is_some() && !text.starts_with('─') {
                self.panic.line(text);
            }
            return;
        };
        let why = std::mem::take(&mut self.panic).why;
        if let Some(case) = self.failure.take() {
            record.add(case.because(why));
        }
        // The name follows a counter, as in `(1/3)`, and the name of the binary.
        let title = rest.rsplit(' ').next().unwrap_or(rest);
        if word.starts_with("TRY ") && !word.starts_with("TRY 1 ") && !rest.starts_with('(') {
            let (tried, cases) = (cargo_test::case(title, TestStatus::Failed).key(), &mut record.run().cases);
            if let Some(earlier) =
                cases.iter().rposition(|case| case.status == TestStatus::Failed && case.key() == tried)
            {
                cases.remove(earlier);
            }
        }
        match word.rsplit(' ').next().unwrap_or(word) {
            "Summary" => record.summary(syntax::counts(rest)),
            "PASS" | "LEAK" => record.add(cargo_test::case(title, TestStatus::Passed)),
            "SKIP" => record.add(cargo_test::case(title, TestStatus::Skipped)),
            // With retries, only the last try has a number in its counter. Older versions have no counter, and
            // there the last try is the one that no other follows.
            _ if word.starts_with("TRY ") && rest.starts_with("(─") => {}
            "FAIL" | "TIMEOUT" | "TMT" | "ABORT" | "ABRT" | "SEGV" | "LEAK-FAIL" | "LKFAIL" | "FL+LK"
            | "FLKY-FL" => {
                self.failure = Some(cargo_test::case(title, TestStatus::Failed));
            }
            signal if signal.starts_with("SIG") => {
                self.failure = Some(cargo_test::case(title, TestStatus::Failed))
            }
            _ => {}
        }
    }
}

/// `PASS [   0.009s] rest`.
fn event(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = text.split_once(" [")?;
    let (time, rest) = rest.split_once("] ")?;
    (time.trim().is_empty() || syntax::is_duration(time.trim())).then_some((word, rest))
}
