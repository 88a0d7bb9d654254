//! What Gantry must know of a test runner.

use std::io;

use super::name_request::NameRequest;
use super::record::RunnerLog;
use crate::shell::SimpleCommand;

pub struct TestRunner {
    /// As messages call it.
    pub name: &'static str,
    /// `None` if the command does not start this runner.
    pub started_by: fn(&SimpleCommand) -> Option<Promise>,
    /// Whether the files that follow its name are tests. Those of `go test` are packages of code.
    pub takes_test_files: bool,
    /// One for each form that its output can have.
    pub readers: fn() -> Vec<Box<dyn OutputReader>>,
    /// Gets what was read of both streams of one process, for what neither shows alone.
    pub settle: fn(&mut [&mut RunnerLog]),
    /// Each start ends with one summary, and not with one for each package.
    pub has_one_summary: bool,
    /// Has it name the tests that pass too.
    pub ask_for_names: fn(&mut NameRequest) -> io::Result<()>,
    /// The variable through which it is asked, if its output cannot show that the request arrived. It has
    /// arrived unless the gate sets that variable itself.
    pub is_asked_through: Option<&'static str>,
    /// Its output leaves tests out, and its JUnit files have them all.
    pub names_tests_in_reports: bool,
}

impl TestRunner {
    pub const PLAIN: Self = Self {
        name: "",
        started_by: |_| None,
        takes_test_files: false,
        readers: Vec::new,
        settle: |_| {},
        has_one_summary: false,
        ask_for_names: |_| Ok(()),
        is_asked_through: None,
        names_tests_in_reports: false,
    };
}

/// What a runner prints when a certain command has started it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Promise {
    /// Nothing can be expected, as with a reporter that Gantry does not read.
    Nothing,
    /// If it prints anything, it ends with a summary.
    Summary,
    /// It ends with a summary, so silence too means that it ended early.
    SummaryAtLeast,
}

/// Follows one stream of one process, and writes what its runner says into a log. Every reader sees every line
/// of every gate, so it must not take another program's output for its own.
pub trait OutputReader {
    /// `line` has no colour codes and no line ending.
    fn line(&mut self, line: &str, record: &mut RunnerLog);

    /// `rest` is what followed the last line ending. It has been given to `line` too.
    fn end(&mut self, _rest: &str, _record: &mut RunnerLog) {}
}
