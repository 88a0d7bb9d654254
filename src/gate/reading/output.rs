//! Splits a gate's output into lines, and the lines by the process that printed them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::expectations::{Expectations, RunnerNames, drop_look_alikes};
use crate::ecosystem::{self, ALL};
use crate::gate::plan::is_named_like_a_check;
use crate::process::{Ending, Stream};
use crate::results::record::{Listing, MemoryBudget, RunnerLog, StartSign};
use crate::results::syntax::is_number;
use crate::results::{OutputReader, TestRunner, retries};
use crate::text;

/// The rest of a longer line is not read.
const LONGEST_LINE: usize = 4096;
const MOST_SPEAKERS: usize = 500;

pub struct SplitOutput<'p> {
    streams: [Lines; 2],
    /// By the label that a task runner puts before each line, so the order does not depend on timing.
    speakers: BTreeMap<String, Speaker>,
    expected: Expectations<'p>,
    budget: MemoryBudget,
    /// Set once a line has been left unread, after which a missing summary proves nothing.
    has_gaps: bool,
    replayed: Option<String>,
}

pub struct Heard<'p> {
    pub logs: Vec<RunnerLog>,
    pub expected: Expectations<'p>,
    /// The first line that announced an old log of a task that checks something.
    pub replayed: Option<String>,
}

#[derive(Default)]
struct Lines {
    current: Vec<u8>,
    previous: Vec<u8>,
    repeats: usize,
}

/// One process of a gate.
struct Speaker {
    /// For standard output and standard error.
    readers: [Vec<(Box<dyn OutputReader>, RunnerLog)>; 2],
    /// The runners that its commands name.
    named: RunnerNames,
    /// The runners whose folder the plan knows, so that no guess from the output replaces it.
    placed: RunnerNames,
}

impl Speaker {
    fn new(folder: &str, budget: &MemoryBudget) -> Self {
        let readers_of = |runner: &TestRunner| {
            let name = runner.name;
            (runner.readers)().into_iter().map(move |reader| (reader, RunnerLog::new(name, budget)))
        };
        let readers = [(); 2].map(|()| ecosystem::runners().flat_map(readers_of).collect());
        let mut speaker = Self { named: RunnerNames::new(), placed: RunnerNames::new(), readers };
        speaker.move_to(folder);
        speaker
    }

    fn move_to(&mut self, folder: &str) {
        let folder: Rc<str> = text::shorten(folder, 300).into();
        for (_, record) in
            self.readers.iter_mut().flatten().filter(|(_, log)| !self.placed.contains(log.runner))
        {
            record.folder = folder.clone();
        }
    }
}

impl<'p> SplitOutput<'p> {
    pub fn new(expected: Expectations<'p>) -> Self {
        let budget = MemoryBudget::default();
        let mut gate =
            Speaker { named: expected.named.clone(), ..Speaker::new(expected.first_folder(), &budget) };
        for (runner, folder) in
            ecosystem::runners().filter_map(|runner| Some((runner.name, expected.folder_of(runner)?)))
        {
            gate.placed.insert(runner);
            let own = gate.readers.iter_mut().flatten().filter(|(_, log)| log.runner == runner);
            own.for_each(|(_, log)| log.folder = folder.into());
        }
        let speakers = [(String::new(), gate)].into();
        Self { streams: Default::default(), speakers, expected, budget, has_gaps: false, replayed: None }
    }

    pub fn push(&mut self, stream: Stream, chunk: &[u8]) {
        let mut lines = std::mem::take(&mut self.streams[stream as usize]);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            lines.extend(&chunk[start..end]);
            start = end + 1;
            lines.repeats = if lines.current == lines.previous { lines.repeats + 1 } else { 0 };
            // A flood of one word says nothing about tests, and is passed over quickly.
            if lines.repeats < 3 || lines.current.contains(&b' ') {
                self.line(stream as usize, &plain(&lines.current));
            }
            std::mem::swap(&mut lines.current, &mut lines.previous);
            lines.current.clear();
        }
        lines.extend(&chunk[start..]);
        self.streams[stream as usize] = lines;
    }

    fn line(&mut self, stream: usize, line: &str) {
        let plan = self.expected.plan;
        if let Some((label, line)) =
            ALL.iter().find_map(|it| (it.output.labelled)(line, &|names| plan.runs_any(names)))
        {
            return self.deliver(stream, &label, &line);
        }
        // Once a process has been announced, its lines start with `label: `.
        let is_known = |(label, _): &(&str, &str)| {
            !label.is_empty() && !is_number(label) && self.speakers.contains_key(*label)
        };
        let labelled = line.split_once(": ").or_else(|| Some((line.strip_suffix(':')?, ""))).filter(is_known);
        let (label, line) = labelled.unwrap_or(("", line));
        self.deliver(stream, label, line);
    }

    fn deliver(&mut self, stream: usize, label: &str, line: &str) {
        if let Some(task) = ALL.iter().find_map(|it| (it.output.replayed)(line)) {
            let task = if task.is_empty() { label } else { task };
            if task.is_empty() || is_named_like_a_check(task.split_once(':').map_or(task, |(_, name)| name)) {
                self.replayed.get_or_insert_with(|| text::shorten(format!("{label} {line}").trim(), 120));
            }
        }
        if !self.speakers.contains_key(label) && self.speakers.len() < MOST_SPEAKERS {
            let folder = label.split([' ', ':']).next().unwrap_or_default();
            self.speakers.insert(label.to_owned(), Speaker::new(folder, &self.budget));
        }
        let Some(speaker) = self.speakers.get_mut(label).filter(|_| !self.budget.is_full()) else {
            self.has_gaps = true;
            return;
        };
        speaker.named.extend(self.expected.hear(line));
        let folder = ALL.iter().find_map(|it| (it.output.folder_in)(line));
        if let Some(folder) = folder.filter(|_| label.is_empty() && self.budget.take(line.len())) {
            speaker.move_to(folder);
        }
        for (reader, log) in &mut speaker.readers[stream] {
            reader.line(line, log);
        }
    }

    pub fn finish(mut self, ending: Ending) -> Heard<'p> {
        let rests = self.streams.each_ref().map(|lines| plain(&lines.current).into_owned());
        for (stream, rest) in rests.iter().enumerate().filter(|(_, rest)| !rest.is_empty()) {
            self.line(stream, rest);
        }
        let is_green = ending == Ending::Exited(0);
        let mut logs = Vec::new();
        for speaker in self.speakers.into_values() {
            let first = logs.len();
            for (readers, rest) in speaker.readers.into_iter().zip(&rests) {
                for (mut reader, mut log) in readers {
                    reader.end(rest, &mut log);
                    logs.push(log);
                }
            }
            for runner in ecosystem::runners() {
                let mut own =
                    Vec::from_iter(logs[first..].iter_mut().filter(|log| log.runner == runner.name));
                (runner.settle)(&mut own);
                drop_look_alikes(&mut own, speaker.named.contains(runner.name));
                for log in own.into_iter().filter(|log| is_green && log.runs.len() > 1) {
                    if self.expected.retries(runner) {
                        retries::between_runs(log);
                    } else if runner.has_one_summary && self.expected.starts_once(runner) {
                        log.keep_last_run();
                    }
                }
            }
        }
        // In a gate that failed, a runner may be silent because an earlier step kept it from starting.
        if let Some(runner) = self.expected.must_speak().filter(|_| is_green)
            && logs.iter().all(|log| log.runner != runner || (log.is_empty() && !log.has_spoken))
        {
            logs.push_mut(RunnerLog::new(runner, &self.budget)).start(StartSign::Certain);
        }
        logs.retain(|log| !log.is_empty() || !log.standing_reports.is_empty());
        for run in logs.iter_mut().flat_map(|log| &mut log.runs) {
            if self.has_gaps || (!run.reached_summary && self.expected.may_lose_a_summary) {
                run.reached_summary = true;
                run.listing = Listing::Partial;
            }
        }
        Heard { logs, expected: self.expected, replayed: self.replayed }
    }
}

impl Lines {
    fn extend(&mut self, bytes: &[u8]) {
        let room = LONGEST_LINE - self.current.len();
        self.current.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }
}

/// The line as a terminal would leave it: without colour, and without what a carriage return overwrites.
fn plain(bytes: &[u8]) -> Cow<'_, str> {
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    let line = String::from_utf8_lossy(&bytes[memchr::memrchr(b'\r', bytes).map_or(0, |at| at + 1)..]);
    if bytes.contains(&0x1b) { text::without_colour(&line).into() } else { line }
}
