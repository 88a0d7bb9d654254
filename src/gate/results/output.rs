//! Splits a gate's output into lines, and the lines by the process that printed them.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::command::Clues;
use super::record::{Listing, Memory, Record, Start};
use super::syntax::is_number;
use super::{Reader, TestRunner, go};
use crate::process::{Ending, Stream};
use crate::text;

/// The rest of a longer line is not read.
const LONGEST_LINE: usize = 4096;
const MOST_SOURCES: usize = 500;

pub struct Output {
    streams: [Lines; 2],
    /// By the label that a workspace tool puts before each line, so the order does not depend on timing.
    sources: BTreeMap<String, Source>,
    clues: Clues,
    memory: Memory,
    /// Set once a line has been left unread, after which a missing summary proves nothing.
    has_gaps: bool,
}

#[derive(Default)]
struct Lines {
    current: Vec<u8>,
    previous: Vec<u8>,
    repeats: usize,
}

struct Source {
    /// For standard output and standard error.
    readers: [Vec<(Box<dyn Reader>, Record)>; 2],
    /// The runners that its commands name.
    named: HashSet<TestRunner>,
}

impl Source {
    fn new(folder: &str, memory: &Memory) -> Self {
        let with_record = |(runner, reader)| (reader, Record::new(runner, memory));
        let mut source = Self {
            named: HashSet::new(),
            readers: [(); 2].map(|()| super::readers().into_iter().map(with_record).collect()),
        };
        source.move_to(folder);
        source
    }

    fn move_to(&mut self, folder: &str) {
        let folder: Rc<str> = text::shorten(folder, 300).into();
        for (_, record) in self.readers.iter_mut().flatten() {
            record.folder = folder.clone();
        }
    }
}

impl Output {
    pub fn new(clues: Clues) -> Self {
        let memory = Memory::default();
        let gate = Source { named: clues.named.clone(), ..Source::new(clues.folder(), &memory) };
        let sources = [(String::new(), gate)].into();
        Self { streams: Default::default(), sources, clues, memory, has_gaps: false }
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
        if let Some((package, output)) = go::json_event(line) {
            return self.deliver(stream, &package, output.trim_end_matches('\n'));
        }
        // pnpm announces a script as `packages/a test$ jest`, and then prints `packages/a test: …`.
        if let Some((label, command)) = line.split_once("$ ").filter(|(label, _)| is_pnpm_label(label)) {
            return self.deliver(stream, label, &format!("$ {command}"));
        }
        let (label, line) = self.split_label(line).unwrap_or(("", line));
        self.deliver(stream, label, line);
    }

    fn split_label<'l>(&self, line: &'l str) -> Option<(&'l str, &'l str)> {
        // concurrently prints `[0] …`.
        if let Some((label, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
            return (is_number(label) && label.len() < 3)
                .then(|| (label, rest.strip_prefix(' ').unwrap_or(rest)));
        }
        let (label, rest) = line.split_once(": ").or_else(|| Some((line.strip_suffix(':')?, "")))?;
        // Turborepo starts each task with `web:test: cache miss, executing …`.
        let is_new = rest.starts_with("cache ") && label.contains(':') && !label.contains(' ');
        (is_new || (!label.is_empty() && !is_number(label) && self.sources.contains_key(label)))
            .then_some((label, rest))
    }

    fn deliver(&mut self, stream: usize, label: &str, line: &str) {
        if !self.sources.contains_key(label) && self.sources.len() < MOST_SOURCES {
            let folder = label.split([' ', ':']).next().unwrap_or_default();
            self.sources.insert(label.to_owned(), Source::new(folder, &self.memory));
        }
        let Some(source) = self.sources.get_mut(label).filter(|_| !self.memory.is_full()) else {
            self.has_gaps = true;
            return;
        };
        source.named.extend(self.clues.hear(line));
        if let Some(folder) = folder_in(line).filter(|_| label.is_empty() && self.memory.take(line.len())) {
            source.move_to(folder);
        }
        for (reader, record) in &mut source.readers[stream] {
            reader.line(line, record);
        }
    }

    pub fn finish(mut self, ending: Ending) -> (Vec<Record>, Clues) {
        let rests = self.streams.each_ref().map(|lines| plain(&lines.current).into_owned());
        for (stream, rest) in rests.iter().enumerate().filter(|(_, rest)| !rest.is_empty()) {
            self.line(stream, rest);
        }
        let mut records = Vec::new();
        for source in self.sources.into_values() {
            let first = records.len();
            for (readers, rest) in source.readers.into_iter().zip(&rests) {
                for (mut reader, mut record) in readers {
                    reader.end(rest, &mut record);
                    records.push(record);
                }
            }
            self.clues.settle(&mut records[first..], &source.named);
        }
        records.retain(|record| !record.is_empty());
        // In a gate that failed, pytest may be silent because an earlier step kept it from starting.
        if ending == Ending::Exited(0)
            && self.clues.must_hear_from_pytest()
            && records.iter().all(|record| record.runner != TestRunner::Pytest)
        {
            records.push_mut(Record::new(TestRunner::Pytest, &self.memory)).start(Start::Certain);
        }
        for run in records.iter_mut().flat_map(|record| &mut record.runs) {
            if self.has_gaps || (!run.reached_summary && self.clues.may_lose_a_summary()) {
                run.reached_summary = true;
                run.listing = Listing::Partial;
            }
        }
        (records, self.clues)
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

fn is_pnpm_label(label: &str) -> bool {
    label.split_once(' ').is_some_and(|(folder, script)| {
        folder.starts_with(|c: char| c.is_alphanumeric() || c == '.')
            && !folder.ends_with(':')
            && !script.is_empty()
            && script.chars().all(|c| c.is_alphanumeric() || ":-_".contains(c))
    })
}

/// The folder or package that npm, make or Vitest says it works in.
fn folder_in(line: &str) -> Option<&str> {
    if let Some(banner) = line.strip_prefix("> ") {
        let (package, rest) = banner.split_once(' ')?;
        let name = package.rsplit_once('@')?.0;
        return Some(rest.find(" /").map_or(name, |at| &rest[at + 1..]));
    }
    if line.starts_with("make") {
        return line.split_once(": Entering directory '")?.1.strip_suffix('\'');
    }
    Some(line.strip_prefix(" RUN  v")?.split_once(' ')?.1.trim_end())
}
