//! What one reader has found so far, in bounded memory.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use super::syntax::FileAndLine;
use super::{Counts, TestStatus};
use crate::text;

/// Roughly how many bytes all records of a gate hold.
#[derive(Clone, Default)]
pub struct MemoryBudget(Rc<Cell<usize>>);

impl MemoryBudget {
    /// Past this, tests are counted but not named.
    const FOR_NAMES: usize = 32 << 20;
    /// Past this, the output is no longer read.
    const FOR_ALL: usize = 40 << 20;

    /// Says whether there was room.
    pub fn take(&self, bytes: usize) -> bool {
        let has_room = self.has_room_for_names();
        if has_room {
            self.0.set(self.0.get() + bytes);
        }
        has_room
    }

    pub fn has_room_for_names(&self) -> bool {
        self.0.get() < Self::FOR_NAMES
    }

    pub fn is_full(&self) -> bool {
        self.0.get() >= Self::FOR_ALL
    }
}

/// What stands before a test's name in its id.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Group {
    /// The runner does not say where a passing test is.
    Unknown,
    File(String),
    Package(String),
}

/// A test as its runner printed it.
#[derive(Debug, Clone)]
pub struct PrintedTest {
    pub group: Group,
    pub name: String,
    pub status: TestStatus,
    pub why: Why,
    /// A guess at where relative paths start.
    pub folder: Rc<str>,
}

impl PrintedTest {
    /// A runner may print a space at the end of a title in one place, and drop it in another.
    pub fn new(group: Group, name: &str, status: TestStatus) -> Self {
        Self { group, name: name.trim_end().to_owned(), status, why: Why::default(), folder: Rc::default() }
    }

    pub fn because(self, why: Why) -> Self {
        Self { why, ..self }
    }

    pub fn key(&self) -> (Group, String) {
        (self.group.clone(), self.name.clone())
    }

    fn size(&self) -> usize {
        let group = match &self.group {
            Group::Unknown => 0,
            Group::File(text) | Group::Package(text) => text.len(),
        };
        size_of::<Self>() + 2 * (group + self.name.len()) + self.why.size()
    }
}

/// The start of a failure's message, and the places that it names.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Why {
    pub lines: Vec<String>,
    /// The best comes first.
    pub places: Vec<FileAndLine>,
}

impl Why {
    pub fn say(&mut self, line: &str) {
        if self.lines.len() < 12 && !line.trim().is_empty() {
            self.lines.push(text::shorten(line.trim(), 300));
        }
    }

    pub fn at(&mut self, place: Option<FileAndLine>) {
        if self.places.len() < 20 {
            self.places.extend(place);
        }
    }

    pub fn size(&self) -> usize {
        let texts = self.lines.iter().chain(self.places.iter().map(|(path, _)| path));
        texts.map(|text| text.len() + size_of::<FileAndLine>()).sum()
    }
}

/// How sure it is that a runner has started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StartSign {
    Certain,
    /// Other programs print such lines too. It counts only with a summary, or if the gate names the runner.
    Likely,
    /// Other programs print all that it has printed. It counts only if the gate names the runner.
    IfNamed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// The names are complete if there are as many as the summary counts.
    ByCount,
    Complete,
    Partial,
}

pub struct TestRun {
    pub start: StartSign,
    pub reached_summary: bool,
    /// If there are none, the cases are counted.
    pub counts: Option<Counts>,
    pub listing: Listing,
    pub cases: Vec<PrintedTest>,
    /// How many tests the runner said that it would run.
    pub announced: Option<usize>,
    positions: HashMap<(Group, String), usize>,
}

pub fn count<'t>(tests: impl Iterator<Item = &'t PrintedTest>) -> Counts {
    let mut counts = Counts::default();
    for test in tests {
        match test.status {
            TestStatus::Passed => counts.passed += 1,
            TestStatus::Failed => counts.failed += 1,
            TestStatus::Skipped => counts.skipped += 1,
            TestStatus::NotLoaded => counts.not_loaded += 1,
        }
    }
    counts
}

impl TestRun {
    /// The summary's counts, or else those of the tests that are named.
    pub fn tally(&self) -> Counts {
        let named = count(self.cases.iter());
        let counts = self.counts.unwrap_or(named);
        Counts { not_loaded: counts.not_loaded.max(named.not_loaded), ..counts }
    }
}

pub struct RunnerLog {
    pub runner: &'static str,
    pub runs: Vec<TestRun>,
    /// Failures as runners describe them after the list of tests, or on the other stream.
    pub explanations: Vec<PrintedTest>,
    /// An explanation without a listed failure is then another program's.
    pub lists_every_failure: bool,
    /// The runner has printed something, even if that made no run.
    pub has_spoken: bool,
    /// How many programs the runner has said that it starts, each of which is a run.
    pub programs_started: usize,
    /// Folders with JUnit files of an earlier run, which the runner has found to be still valid.
    pub standing_reports: Vec<String>,
    pub folder: Rc<str>,
    pub budget: MemoryBudget,
    /// The runs without a summary so far. There are several if a test starts the runner again.
    open: Vec<usize>,
}

impl RunnerLog {
    pub fn new(runner: &'static str, budget: &MemoryBudget) -> Self {
        let (runs, explanations, open, programs_started, standing_reports, folder) = Default::default();
        let (lists_every_failure, has_spoken, budget) = (false, false, budget.clone());
        Self {
            runner,
            runs,
            explanations,
            lists_every_failure,
            has_spoken,
            programs_started,
            standing_reports,
            folder,
            budget,
            open,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.explanations.is_empty()
    }

    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn start(&mut self, start: StartSign) -> &mut TestRun {
        self.budget.0.set(self.budget.0.get() + 2 * size_of::<TestRun>());
        self.open.push(self.runs.len());
        self.runs.push_mut(TestRun {
            start,
            reached_summary: false,
            counts: None,
            listing: Listing::ByCount,
            cases: Vec::new(),
            announced: None,
            positions: HashMap::new(),
        })
    }

    /// The innermost open run. One is started if there is none.
    pub fn run(&mut self) -> &mut TestRun {
        match self.open.last() {
            Some(&index) => &mut self.runs[index],
            None => self.start(StartSign::Likely),
        }
    }

    pub fn add(&mut self, case: PrintedTest) {
        if self.budget.take(case.size()) {
            let case = PrintedTest { folder: self.folder.clone(), ..case };
            self.run().cases.push(case);
        } else {
            self.run().listing = Listing::Partial;
        }
    }

    /// For a runner that may name one test several times. The worst status stays.
    pub fn add_once(&mut self, case: PrintedTest) {
        let run = self.run();
        let (key, position) = (case.key(), run.cases.len());
        if let Some(&known) = run.positions.get(&key) {
            if run.cases[known].status < case.status {
                run.cases[known].status = case.status;
            }
            return;
        }
        self.add(case);
        if self.run().cases.len() > position {
            self.run().positions.insert(key, position);
        }
    }

    pub fn explain(&mut self, case: PrintedTest) {
        if self.budget.take(case.size()) {
            self.explanations.push(PrintedTest { folder: self.folder.clone(), ..case });
        }
    }

    /// Ends the innermost open run. Runs that began after it were started by its tests, and are dropped.
    pub fn summary(&mut self, counts: Option<Counts>) {
        let run = self.run();
        run.reached_summary = true;
        run.counts = counts;
        if let Some(index) = self.open.pop() {
            self.runs.truncate(index + 1);
        }
    }

    /// Goes back to the open run that announced `tests`, past any that its tests started and left unfinished.
    pub fn return_to_run_of(&mut self, tests: usize) {
        let from_last =
            self.open.iter().rev().take(1000).position(|&at| self.runs[at].announced == Some(tests));
        let inner = self.open.split_off(self.open.len() - from_last.unwrap_or(0));
        // What was listed since they started belongs to the outer run.
        for index in inner {
            let mut cases = std::mem::take(&mut self.runs[index].cases);
            self.run().cases.append(&mut cases);
        }
    }

    /// Forgets the finished runs before the last, if that one is finished and green.
    pub fn keep_last_run(&mut self) {
        if let Some(last) = self.runs.pop_if(|last| last.reached_summary && last.tally().red() == 0) {
            self.runs.retain(|run| !run.reached_summary);
            self.runs.push(last);
            self.explanations.clear();
        }
    }

    /// Forgets the innermost open run, which turned out not to be one.
    pub fn abandon(&mut self) {
        if let Some(index) = self.open.pop() {
            self.runs.truncate(index);
        }
    }
}
