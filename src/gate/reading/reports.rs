//! Finds the JUnit files that a gate wrote, and sets them beside what its runners printed.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;

use super::expectations::Expectations;
use crate::ecosystem::{self, ALL};
use crate::file_path::{file_name, normalise};
use crate::finding::Result;
use crate::gate::checkout::Checkout;
use crate::loan::copy::names_in;
use crate::results::record::{MemoryBudget, RunnerLog, TestRun};
use crate::results::{Counts, junit};
use crate::text::has_word;

const LARGEST_FILE: u64 = 32 << 20;
const MOST_ENTRIES_SEARCHED: usize = 20_000;
const FOLDERS_AT_ONCE: usize = 256;

pub struct FoundReports {
    pub logs: Vec<RunnerLog>,
    /// A report that the gate names, and did not write whole.
    pub missing: Option<String>,
}

pub struct ReportSearch<'a> {
    pub start: SystemTime,
    pub checkout: &'a Checkout<'a>,
    pub expected: &'a Expectations<'a>,
    /// Where runners that were asked for names write them.
    pub own_folder: Option<&'a Path>,
}

impl ReportSearch<'_> {
    /// The files that the commands name are always read. The checkout is searched if no runner was recognised, or
    /// if one names its tests only in such files.
    pub fn run(&self, printed: &[RunnerLog]) -> Result<FoundReports> {
        let top = self.checkout.directory();
        let in_folder = |folder: PathBuf| {
            names_in(&folder).into_iter().map(move |name| folder.join(name)).filter(|path| is_xml(path))
        };
        let mut paths = BTreeSet::from_iter(self.expected.xml_files().iter().map(|path| top.join(path)));
        paths.extend(self.own_folder.into_iter().flat_map(|folder| in_folder(folder.to_owned())));
        paths.retain(|path| self.is_new(path));

        // A command may count a path from another folder than its own.
        let mut promised = self.expected.promised_reports();
        let is_searched = printed.iter().all(|log| log.runs.is_empty())
            || promised.iter().any(|path| !paths.contains(&top.join(path)))
            || ecosystem::runners().any(|runner| {
                runner.names_tests_in_reports
                    && (self.expected.starts(runner) || printed.iter().any(|log| log.runner == runner.name))
            });
        if is_searched && self.expected.plan.may_write_files() {
            for path in xml_files(top).into_iter().filter(|path| self.is_new(path)) {
                // A committed file is a fixture. In a temporary checkout it is as new as a report.
                let inside = path.strip_prefix(top).unwrap_or(&path).to_string_lossy();
                if self.checkout.files().stored(&inside)?.is_none()
                    && (may_be_a_report(&inside) || promised.iter().any(|it| path.ends_with(file_name(it))))
                {
                    paths.insert(path);
                }
            }
        }
        let standing = printed.iter().flat_map(|log| &log.standing_reports);
        paths.extend(standing.flat_map(|folder| in_folder(top.join(normalise(folder)))));

        let (budget, mut logs) = (MemoryBudget::default(), Vec::new());
        let mut paths = Vec::from_iter(paths);
        paths.sort_by_cached_key(|path| fs::metadata(path).and_then(|file| file.modified()).ok());
        for path in paths {
            let Ok(file) = fs::File::open(&path) else { continue };
            let is_too_large = file.metadata().is_ok_and(|file| file.len() > LARGEST_FILE);
            let folder = path.parent().unwrap_or(top).to_string_lossy();
            let log = junit::read(BufReader::new(file.take(LARGEST_FILE)), &folder, &budget);
            if log.is_some() || is_too_large {
                promised.retain(|promised| !path.ends_with(file_name(promised)));
            }
            logs.extend(log.filter(|log| !self.is_from_a_linter(log)));
        }
        Ok(FoundReports { logs, missing: promised.into_iter().next() })
    }

    /// ESLint and Ruff write each warning as a failed test, which they call `org.<linter>.<rule>`.
    fn is_from_a_linter(&self, log: &RunnerLog) -> bool {
        let mut tests = log.runs.iter().flat_map(|run| &run.cases);
        tests.any(|test| {
            test.name
                .strip_prefix("org.")
                .and_then(|rest| rest.split('.').next())
                .is_some_and(|name| self.expected.plan.programs.own(name))
        })
    }

    fn is_new(&self, path: &Path) -> bool {
        fs::metadata(path)
            .is_ok_and(|file| file.is_file() && file.modified().is_ok_and(|time| time >= self.start))
    }
}

/// A guess, which keeps a file that the product writes from being taken for the results of its tests.
fn may_be_a_report(path: &str) -> bool {
    ["report", "result", "unit", "test", "spec"].iter().any(|word| path.to_lowercase().contains(word))
}

fn is_xml(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "xml")
}

/// The folders nearest to the top come first, since the search is limited.
fn xml_files(top: &Path) -> Vec<PathBuf> {
    let holds_no_reports = |name: &str| {
        matches!(name, ".git" | ".gitagent" | ".gantry")
            || ecosystem::is_installed_folder(name)
            || ALL.iter().any(|it| has_word(it.installed.build_output, name))
    };
    let entries_of = |folder: &PathBuf| {
        Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten().take(MOST_ENTRIES_SEARCHED).map(
            |entry| {
                let is_entered = entry.file_type().is_ok_and(|kind| kind.is_dir())
                    && !holds_no_reports(&entry.file_name().to_string_lossy());
                (entry.path(), is_entered)
            },
        ))
    };
    let (mut found, mut folders, mut searched) = (Vec::new(), VecDeque::from([top.to_owned()]), 0);
    while !folders.is_empty() && searched < MOST_ENTRIES_SEARCHED {
        let next = Vec::from_iter(folders.drain(..folders.len().min(FOLDERS_AT_ONCE)));
        for (path, is_entered) in next.par_iter().flat_map_iter(entries_of).collect::<Vec<_>>() {
            searched += 1;
            if is_xml(&path) {
                found.push(path);
            } else if is_entered {
                folders.push_back(path);
            }
        }
    }
    found
}

/// A runner that printed its results and wrote them too must not count twice. Of the two, the one stays that says
/// more. Whichever that is, it has at least the failures of the other.
pub fn without_repeats(mut printed: Vec<RunnerLog>, mut written: Vec<RunnerLog>) -> Vec<RunnerLog> {
    let total = |logs: &mut dyn Iterator<Item = &RunnerLog>| {
        logs.flat_map(|log| &log.runs).map(TestRun::tally).sum::<Counts>()
    };
    let says_less =
        |log: &RunnerLog| ecosystem::runners().any(|it| it.name == log.runner && it.names_tests_in_reports);
    let summaries = Vec::from_iter(
        printed.iter().filter(|log| !says_less(log)).flat_map(|log| &log.runs).filter_map(|run| run.counts),
    );
    written.retain(|log| {
        let own = total(&mut [log].into_iter());
        !summaries.iter().any(|summary| summary.tests() == own.tests() && summary.red() >= own.red())
    });
    let (in_files, in_output) =
        (total(&mut written.iter()), total(&mut printed.iter().filter(|log| says_less(log))));
    if !written.is_empty() && in_files.tests() >= in_output.tests() && in_files.failed >= in_output.failed {
        for log in printed.iter_mut().filter(|log| says_less(log)) {
            log.runs.retain(|run| !run.reached_summary || run.tally().not_loaded > 0);
            log.explanations.clear();
        }
    }
    printed.into_iter().chain(written).collect()
}
