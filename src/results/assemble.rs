//! Puts the readers' records together: one entry for each test, with its id and its place.

use std::collections::{HashMap, VecDeque};

use super::files::TrackedFiles;
use super::namesakes::{self, Numbering};
use super::record::{Group, Listing, PrintedTest, RunnerLog, TestRun, Why, count};
use super::{Counts, ResultGap, RunnerRun, TestReport, TestResult, TestStatus};

pub fn report(mut records: Vec<RunnerLog>, files: &TrackedFiles) -> TestReport {
    let unlisted = attach_explanations(&mut records);
    let mut report = TestReport::default();
    for record in &records {
        let failures_elsewhere =
            count(unlisted.iter().filter(|(of, _)| *of == record.runner).map(|(_, case)| case));
        report.runs.extend(record.runs.iter().map(|run| summarise(record.runner, run, failures_elsewhere)));
    }
    let unfinished = report.runs.iter().find(|run| !run.reached_summary);
    report.gap = unfinished.map(|run| ResultGap::NoSummary(run.runner.clone()));
    let listed = records.into_iter().flat_map(|record| record.runs).flat_map(|run| run.cases);
    let cases = listed.chain(unlisted.into_iter().map(|(_, case)| case));
    let with_numbering = |case: PrintedTest| (Numbering::of(&case.group), result(case, files));
    report.tests = namesakes::told_apart(cases.map(with_numbering).collect());
    report
}

/// Gives each listed failure its explanation, and returns the failures that were explained but not listed.
fn attach_explanations(records: &mut [RunnerLog]) -> Vec<(&'static str, PrintedTest)> {
    let mut explanations = Vec::new();
    for record in records.iter_mut() {
        explanations.extend(record.explanations.drain(..).map(|case| (record.runner, case)));
    }
    let may_leave_out = |record: &&RunnerLog| !record.runs.is_empty() && !record.lists_every_failure;
    let runners = Vec::from_iter(records.iter().filter(may_leave_out).map(|record| record.runner));
    let mut waiting: HashMap<_, VecDeque<&mut Why>> = HashMap::new();
    for record in records {
        let cases = record.runs.iter_mut().flat_map(|run| &mut run.cases);
        for case in cases.filter(|case| case.status >= TestStatus::Failed) {
            waiting.entry((record.runner, case.key())).or_default().push_back(&mut case.why);
        }
    }
    let mut unlisted = Vec::new();
    for (runner, case) in explanations {
        if let Some(listed) = waiting.get_mut(&(runner, case.key())) {
            if let Some(why) = listed.pop_front() {
                *why = case.why;
            }
        } else if runners.contains(&runner) {
            waiting.insert((runner, case.key()), VecDeque::new());
            unlisted.push((runner, case));
        }
    }
    unlisted
}

fn summarise(runner: &str, run: &TestRun, failures_elsewhere: Counts) -> RunnerRun {
    let named = count(run.cases.iter());
    let counts = run.tally();
    let names_are_complete = match run.listing {
        Listing::Complete => true,
        Listing::Partial => false,
        Listing::ByCount if !run.reached_summary && run.cases.is_empty() => false,
        Listing::ByCount => {
            named.passed >= counts.passed && named.failed + failures_elsewhere.failed >= counts.failed.min(1)
        }
    };
    RunnerRun { runner: runner.to_owned(), reached_summary: run.reached_summary, counts, names_are_complete }
}

fn result(case: PrintedTest, files: &TrackedFiles) -> TestResult {
    let folder = match &case.group {
        Group::Package(package) => package.as_str(),
        _ => &case.folder,
    };
    let mut places =
        case.why.places.iter().filter_map(|(path, line)| Some((files.find(path, folder)?, *line)));
    let (group, file, line) = match &case.group {
        Group::File(label) => {
            let file = files.find_labelled(label, folder);
            let line = places.find(|(path, _)| Some(*path) == file).map(|(_, line)| line);
            (file.unwrap_or(label), file, line)
        }
        Group::Package(package) => {
            let (file, line) = places.next().unzip();
            (package.as_str(), file, line)
        }
        Group::Unknown => {
            let (file, line) = places.next().unzip();
            ("", file, line)
        }
    };
    // A file or package that did not load has no name of its own.
    let (id, name) = match (group, case.name.as_str()) {
        (only, "") | ("", only) => (only.to_owned(), only),
        (group, name) => (format!("{group}::{name}"), name),
    };
    TestResult {
        id: files.portable(&id),
        name: files.portable(name),
        file: file.map(str::to_owned),
        line: line.filter(|&line| line > 0),
        message: files.portable(&case.why.lines.join("\n")),
        status: case.status,
    }
}
