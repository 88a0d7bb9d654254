//! What one reader has found so far, in bounded memory.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use super::syntax::Place;
use super::{Counts, Status, TestRunner};
use crate::text;

/// Roughly how many bytes all records of a gate hold.
#[derive(Clone, Default)]
pub struct Memory(Rc<Cell<usize>>);

impl Memory {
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
pub struct Case {
    pub group: Group,
    pub name: String,
    pub status: Status,
    pub why: Why,
    /// A guess at where relative paths start.
    pub folder: Rc<str>,
}

impl Case {
    pub fn new(group: Group, name: &str, status: Status) -> Self {
        Self { group, name: name.to_owned(), status, why: Why::default(), folder: Rc::default() }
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
    pub places: Vec<Place>,
}

impl Why {
    pub fn say(&mut self, line: &str) {
        if self.lines.len() < 12 && !line.trim().is_empty() {
            self.lines.push(text::shorten(line.trim(), 300));
        }
    }

    pub fn at(&mut self, place: Option<Place>) {
        let is_ours = |(path, _): &Place| !path.contains("node_modules/") && !path.contains("site-packages/");
        if self.places.len() < 20 {
            self.places.extend(place.filter(is_ours));
        }
    }

    pub fn size(&self) -> usize {
        let texts = self.lines.iter().chain(self.places.iter().map(|(path, _)| path));
        texts.map(|text| text.len() + size_of::<Place>()).sum()
    }
}

/// How sure it is that a runner has started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Certain,
    /// Other programs print such lines too. It counts only with a summary, or if the gate names the runner.
    Likely,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// The names are complete if there are as many as the summary counts.
    ByCount,
    Complete,
    Partial,
}

pub struct Run {
    pub start: Start,
    pub reached_summary: bool,
    /// If there are none, the cases are counted.
    pub counts: Option<Counts>,
    pub listing: Listing,
    pub cases: Vec<Case>,
    /// How many tests the runner said that it would run.
    pub announced: Option<usize>,
    positions: HashMap<(Group, String), usize>,
}

pub struct Record {
    pub runner: TestRunner,
    pub runs: Vec<Run>,
    /// Failures as runners describe them after the list of tests, or on the other stream.
    pub explanations: Vec<Case>,
    pub folder: Rc<str>,
    pub memory: Memory,
    /// The runs without a summary so far. There are several if a test starts the runner again.
    open: Vec<usize>,
}

impl Record {
    pub fn new(runner: TestRunner, memory: &Memory) -> Self {
        let (runs, explanations, open) = Default::default();
        Self { runner, runs, explanations, open, folder: Rc::default(), memory: memory.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.explanations.is_empty()
    }

    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn start(&mut self, start: Start) -> &mut Run {
        self.memory.0.set(self.memory.0.get() + 2 * size_of::<Run>());
        self.open.push(self.runs.len());
        self.runs.push_mut(Run {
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
    pub fn run(&mut self) -> &mut Run {
        match self.open.last() {
            Some(&index) => &mut self.runs[index],
            None => self.start(Start::Likely),
        }
    }

    pub fn add(&mut self, case: Case) {
        if self.memory.take(case.size()) {
            let case = Case { folder: self.folder.clone(), ..case };
            self.run().cases.push(case);
        } else {
            self.run().listing = Listing::Partial;
        }
    }

    /// For a runner that may name one test several times. The worst status stays.
    pub fn add_once(&mut self, case: Case) {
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

    pub fn explain(&mut self, case: Case) {
        if self.memory.take(case.size()) {
            self.explanations.push(Case { folder: self.folder.clone(), ..case });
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

    /// Forgets the innermost open run, which turned out not to be one.
    pub fn abandon(&mut self) {
        if let Some(index) = self.open.pop() {
            self.runs.truncate(index);
        }
    }
}
