//! `cargo nextest run`, which gives its tests the ids that `cargo test` would.

use super::cargo::{self, Panic};
use super::record::{Case, Record, Start};
use super::{Reader, Status, syntax};

#[derive(Default)]
pub struct Nextest {
    failure: Option<Case>,
    panic: Panic,
}

impl Reader for Nextest {
    fn line(&mut self, line: &str, record: &mut Record) {
        if line.starts_with("    Starting ") && line.contains(" across ") && line.contains(" binar") {
            record.start(Start::Certain);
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
        match word.rsplit(' ').next().unwrap_or(word) {
            "Summary" => record.summary(syntax::counts(rest)),
            "PASS" | "LEAK" => record.add(cargo::case(title, Status::Passed)),
            "SKIP" => record.add(cargo::case(title, Status::Skipped)),
            // A try that fails may be followed by one that passes.
            _ if word.starts_with("TRY ") => {}
            "FAIL" | "TIMEOUT" | "ABORT" | "SIGSEGV" | "SIGABRT" => {
                self.failure = Some(cargo::case(title, Status::Failed))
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
