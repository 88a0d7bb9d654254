//! Reads each test's result from the test runners that a gate starts.
//!
//! A gate is any command, so nothing here can be sure beforehand which runners will speak. The output is split into
//! lines, every reader of every ecosystem sees every line, and each picks out what its own runner prints.

mod declared;
mod expectations;
mod output;
mod reports;
#[cfg(test)]
mod tests;

use std::process::Command;
use std::time::SystemTime;

use tempfile::TempDir;

pub use declared::Declared;

use super::checkout::Checkout;
use super::plan::GatePlan;
use crate::ecosystem::{self, text_of};
use crate::finding::{Context, Result};
use crate::process::{Ending, Stream};
use crate::results::files::TrackedFiles;
use crate::results::record::Listing;
use crate::results::{NameRequest, Names, ResultGap, TestReport, assemble, retries};
use expectations::Expectations;
use output::SplitOutput;

/// Follows one gate from its start to its report.
pub struct Reading<'p> {
    output: SplitOutput<'p>,
    pub started: SystemTime,
    /// Set if the runners were asked to name every test.
    request_folder: Option<TempDir>,
    /// The words by which a runner would refuse that request.
    pub request_words: Vec<&'static str>,
}

impl<'p> Reading<'p> {
    /// `shell` is about to start the gate.
    pub fn start(plan: &'p GatePlan, names: Names, shell: &mut Command) -> Result<Self> {
        let expected = Expectations::of(plan);
        let (mut request_folder, mut request_words) = (None, Vec::new());
        if names == Names::All {
            let folder = request_folder.insert(tempfile::tempdir().trying_to("create a temporary folder")?);
            let mut request =
                NameRequest { shell, folder: folder.path(), is_in_plan: false, words: Vec::new() };
            for runner in ecosystem::runners() {
                request.is_in_plan = expected.starts(runner);
                (runner.ask_for_names)(&mut request).trying_to("write a temporary file")?;
            }
            request_words = request.words;
        }
        // Files are dated by a coarser clock than `SystemTime::now`, so the start is read from a new file.
        let stamp = tempfile::tempfile().and_then(|file| file.metadata()?.modified());
        let started = stamp.trying_to("create a temporary file")?;
        Ok(Self { output: SplitOutput::new(expected), started, request_folder, request_words })
    }

    /// Where the runners write their reports, if they were asked to.
    pub fn folder(&self) -> Option<&std::path::Path> {
        self.request_folder.as_ref().map(TempDir::path)
    }

    pub fn push(&mut self, stream: Stream, chunk: &[u8]) {
        self.output.push(stream, chunk);
    }

    pub fn finish(self, ending: Ending, checkout: &Checkout) -> Result<TestReport> {
        let output::Heard { mut logs, expected, replayed } = self.output.finish(ending);
        for log in
            logs.iter_mut().filter(|log| self.request_folder.is_some() && log.budget.has_room_for_names())
        {
            let variable =
                ecosystem::runners().find(|it| it.name == log.runner).and_then(|it| it.is_asked_through);
            if let Some(variable) = variable
                && !mentions(expected.plan, variable, checkout)?
            {
                log.runs.iter_mut().for_each(|run| run.listing = Listing::Complete);
            }
        }
        let own_folder = self.request_folder.as_ref().map(TempDir::path);
        let mut written =
            reports::ReportSearch { start: self.started, checkout, expected: &expected, own_folder }
                .run(&logs)?;
        let is_green = ending == Ending::Exited(0);
        if is_green {
            let across_files = ecosystem::runners().any(|runner| expected.retries(runner));
            written
                .logs
                .chunks_mut(if across_files { usize::MAX } else { 1 })
                .for_each(retries::within_reports);
        }
        let logs = reports::without_repeats(logs, written.logs);
        let mut paths = Vec::new();
        if logs.iter().any(|log| !log.is_empty()) {
            paths.extend(checkout.files().files(|_| true, |_| true)?.into_iter().map(|file| file.path));
        }
        let mut report = assemble::report(logs, &TrackedFiles::new(checkout.directory(), paths));
        // In a gate that failed, an earlier step may have kept the report from being written.
        report.gap = report
            .gap
            .or(written.missing.filter(|_| is_green).map(ResultGap::NoReport))
            .or(replayed.map(ResultGap::Replayed));
        report.is_meant_to_fail =
            expected.wants_failures(report.runs.iter().filter(|run| run.counts.red() > 0).count());
        Ok(report)
    }
}

/// Whether the gate, or a file that says what it runs, has the word.
fn mentions(plan: &GatePlan, word: &str, checkout: &Checkout) -> Result<bool> {
    let mut is_mentioned =
        plan.steps.iter().flat_map(|step| step.command.words()).any(|own| own.contains(word));
    for path in &plan.own_files {
        is_mentioned = is_mentioned || text_of(checkout.files(), path)?.contains(word);
    }
    Ok(is_mentioned)
}

/// The report for output that is already at hand, in a checkout at `/repo` that holds `paths`.
#[cfg(any(test, fuzzing))]
pub fn read(command: &str, output: &[u8], chunk_size: usize, paths: &[&str]) -> TestReport {
    let plan = GatePlan::without_files(command);
    let mut lines = SplitOutput::new(Expectations::of(&plan));
    output.chunks(chunk_size).for_each(|chunk| lines.push(Stream::Out, chunk));
    let output::Heard { mut logs, replayed, .. } = lines.finish(Ending::Exited(0));
    logs.extend(crate::results::junit::read(output, "", &Default::default()));
    let paths = paths.iter().map(|&path| path.to_owned()).collect();
    let report = assemble::report(logs, &TrackedFiles::new(std::path::Path::new("/repo"), paths));
    TestReport { gap: report.gap.clone().or(replayed.map(ResultGap::Replayed)), ..report }
}
