//! Reads each test's result from the test runners that a gate starts.
//!
//! A gate is any command, so nothing here knows beforehand which runners will speak. The output is split into
//! lines, every [`Reader`] sees every line, and each picks out what its own runner prints.

mod assemble;
mod cargo;
mod command;
mod declared;
mod failures;
mod files;
mod go;
mod jest;
mod junit;
mod mocha;
mod names;
mod namesakes;
mod nextest;
mod node;
mod output;
mod pytest;
mod record;
mod report;
mod syntax;
#[cfg(test)]
mod tests;
mod vitest;

use std::time::SystemTime;

pub use cargo::module_for_tests_from;
pub use declared::Declared;
pub use failures::findings;
pub use names::ask_for_names;
pub use report::{Counts, Names, RunnerRun, Status, TestReport, TestResult, TestRunner};

use super::{Checkout, Gate};
use crate::finding::{Context, Result};
use crate::process::{Ending, Stream};
use command::Clues;
use files::Files;
use output::Output;
use record::Record;

/// Follows one stream of one process, and writes what its runner says into a record.
trait Reader {
    /// `line` has no colour codes and no line ending.
    fn line(&mut self, line: &str, record: &mut Record);

    /// `rest` is what followed the last line ending. It has been given to `line` too.
    fn end(&mut self, _rest: &str, _record: &mut Record) {}
}

fn readers() -> Vec<(TestRunner, Box<dyn Reader>)> {
    vec![
        (TestRunner::Pytest, Box::<pytest::Pytest>::default()),
        (TestRunner::Vitest, Box::<vitest::Vitest>::default()),
        (TestRunner::Jest, Box::<jest::Jest>::default()),
        (TestRunner::Mocha, Box::<mocha::Mocha>::default()),
        (TestRunner::Node, Box::<node::Spec>::default()),
        (TestRunner::Node, Box::<node::Tap>::default()),
        (TestRunner::Cargo, Box::<cargo::Cargo>::default()),
        (TestRunner::Nextest, Box::<nextest::Nextest>::default()),
        (TestRunner::Go, Box::<go::Go>::default()),
    ]
}

/// Follows one gate from its start to its report.
pub struct Reading {
    output: Output,
    started: SystemTime,
}

impl Reading {
    pub fn start(gate: &Gate, checkout: &Checkout) -> Result<Self> {
        let clues = Clues::of(gate, checkout.files())?;
        // Files are dated by a coarser clock than `SystemTime::now`, so the start is read from a new file.
        let stamp = tempfile::tempfile().and_then(|file| file.metadata()?.modified());
        Ok(Self { output: Output::new(clues), started: stamp.trying_to("create a temporary file")? })
    }

    pub fn push(&mut self, stream: Stream, chunk: &[u8]) {
        self.output.push(stream, chunk);
    }

    pub fn finish(self, ending: Ending, checkout: &Checkout) -> Result<TestReport> {
        let (mut records, clues) = self.output.finish(ending);
        let from_files = junit::written_since(self.started, checkout, &clues, &records)?;
        records.extend(from_files);
        let mut paths = Vec::new();
        if records.iter().any(|record| !record.is_empty()) {
            paths.extend(checkout.files().files(|_| true, |_| true)?.into_iter().map(|file| file.path));
        }
        Ok(assemble::report(records, &Files::new(checkout.directory(), paths)))
    }
}

/// The report for output that is already at hand, in a checkout at `/repo` that holds `paths`.
#[cfg(any(test, fuzzing))]
pub fn read(command: &str, output: &[u8], chunk_size: usize, paths: &[&str]) -> TestReport {
    let mut lines = Output::new(Clues::of_command(command));
    output.chunks(chunk_size).for_each(|chunk| lines.push(Stream::Out, chunk));
    let (mut records, _) = lines.finish(Ending::Exited(0));
    records.extend(junit::read(output, "", &record::Memory::default()));
    let paths = paths.iter().map(|&path| path.to_owned()).collect();
    assemble::report(records, &Files::new(std::path::Path::new("/repo"), paths))
}
