//! What a gate's command, its shell scripts and the commands that it echoes say about its runners.

use std::collections::HashSet;

use super::record::{Listing, Record, Start};
use super::{Names, TestRunner, pytest};
use crate::finding::Result;
use crate::gate::{Gate, scripts_of};
use crate::git::Snapshot;

const LARGEST_SCRIPT: u64 = 1 << 20;

#[derive(Default)]
pub struct Clues {
    command: String,
    /// The runners in the command and its scripts.
    pub named: HashSet<TestRunner>,
    /// The paths ending in `.xml` that the commands name.
    pub xml_files: Vec<String>,
    is_filtered: bool,
    go_is_verbose: bool,
    uses_make: bool,
    /// `pytest -qq -s` prints nothing else.
    has_heard_dots: bool,
}

impl Clues {
    pub fn of(gate: &Gate, files: &Snapshot) -> Result<Self> {
        let mut clues = Self::of_command(&gate.command);
        let mut sets_go_flags = gate.command.contains("GOFLAGS");
        for path in scripts_of(&gate.command) {
            if files.size_of(&path)?.is_none_or(|size| size > LARGEST_SCRIPT) {
                continue;
            }
            let script = files.read_text(&path)?.unwrap_or_default();
            sets_go_flags |= script.contains("GOFLAGS");
            // npm and make echo the commands that they run, and their files hold many that they do not run.
            if path != "package.json" && path != "Makefile" {
                clues.read_script(script.lines());
            }
        }
        clues.go_is_verbose = gate.names == Names::All && !sets_go_flags;
        Ok(clues)
    }

    pub fn of_command(command: &str) -> Self {
        let uses_make = command.split_whitespace().any(|word| word == "make");
        let mut clues = Self { command: command.trim().to_owned(), uses_make, ..Self::default() };
        clues.read_script(command.lines());
        clues
    }

    /// The runners that a line of output names, if it is a command that npm, pnpm, Yarn or make echoes.
    pub fn hear(&mut self, line: &str) -> Vec<TestRunner> {
        self.has_heard_dots |= line.ends_with('.') || line.split(' ').next().is_some_and(pytest::is_dots);
        if let Some(command) = line.strip_prefix("> ").or_else(|| line.strip_prefix("$ ")) {
            self.read(command)
        } else if self.uses_make && line.split(' ').take(4).any(|word| runner_named(word).is_some()) {
            self.read(line)
        } else {
            Vec::new()
        }
    }

    fn read_script<'s>(&mut self, lines: impl Iterator<Item = &'s str>) {
        for line in lines.filter(|line| !line.trim_start().starts_with('#')) {
            let runners = self.read(line);
            self.named.extend(runners);
        }
    }

    fn read(&mut self, command: &str) -> Vec<TestRunner> {
        let words: Vec<&str> = command.split([' ', '\t', '=', '"', '\'', ';', '&', '(', ')']).collect();
        let mut runners: Vec<TestRunner> = words.iter().filter_map(|word| runner_named(word)).collect();
        if words.contains(&"cargo") && (words.contains(&"test") || words.contains(&"nextest")) {
            runners.push(TestRunner::Cargo);
        }
        if words.contains(&"--test") && !words.contains(&"cargo") {
            runners.push(TestRunner::Node);
        }
        let is_piped = command.split('|').skip(1).any(|after| !after.trim_start().starts_with("tee "));
        self.is_filtered |=
            is_piped && (!runners.is_empty() || command.contains("test") || self.command.contains(command));
        // Mocha's other reporters may have no summary.
        let has_reporter = words.contains(&"-R") || words.contains(&"--reporter");
        if has_reporter && !words.contains(&"spec") {
            runners.retain(|&runner| runner != TestRunner::Mocha);
        }
        for path in words.into_iter().filter(|word| word.ends_with(".xml")) {
            if self.xml_files.len() < 100 {
                self.xml_files.push(path.to_owned());
            }
        }
        runners
    }

    /// Where the command changes to before it does anything else.
    pub fn folder(&self) -> &str {
        let after_cd = self.command.strip_prefix("cd ").unwrap_or_default();
        after_cd.split([' ', ';', '&', '\n']).next().unwrap_or_default()
    }

    /// A pipe may cut a summary off, and `||` says that the gate expects a runner to break.
    pub fn may_lose_a_summary(&self) -> bool {
        self.is_filtered
    }

    /// `pytest -q` prints nothing until its first test has ended, so only the command shows that it started.
    pub fn must_hear_from_pytest(&self) -> bool {
        const WITHOUT_TESTS: [&str; 8] =
            ["--version", "-V", "--help", "-h", "--co", "--markers", "no:terminal", "--tap"];
        if self.command.contains(['|', ';', '>', '\n', '`', '(', '#']) || self.command.contains("exit") {
            return false;
        }
        let last_step = self.command.rsplit("&&").next().unwrap_or_default();
        let words: Vec<&str> = last_step.split_whitespace().skip_while(|word| word.contains('=')).collect();
        let Some(at) = words.iter().position(|word| runner_named(word) == Some(TestRunner::Pytest)) else {
            return false;
        };
        let is_started = match words[..at] {
            [] | [_, "run"] => words.contains(&"-q") || words.contains(&"--quiet"),
            [.., "-m"] => true,
            _ => false,
        };
        let runs_no_tests = |word: &&str| word.starts_with("--collect") || WITHOUT_TESTS.contains(word);
        is_started && !self.has_heard_dots && !words.iter().any(runs_no_tests)
    }

    /// Drops the runs in one process's output that were probably some other program's.
    pub fn settle(&self, records: &mut [Record], named: &HashSet<TestRunner>) {
        let has_summary = |record: &&Record| record.runs.iter().any(|run| run.reached_summary);
        let finished: Vec<TestRunner> =
            records.iter().filter(has_summary).map(|record| record.runner).collect();
        for record in records {
            let is_named = named.contains(&record.runner);
            record.runs.retain(|run| match run.start {
                Start::Certain => true,
                Start::Likely if record.runner == TestRunner::Cargo => is_named,
                Start::Likely => run.reached_summary || (is_named && !finished.contains(&record.runner)),
            });
            if record.runner == TestRunner::Go && self.go_is_verbose && record.memory.has_room_for_names() {
                record.runs.iter_mut().for_each(|run| run.listing = Listing::Complete);
            }
        }
    }
}

fn runner_named(word: &str) -> Option<TestRunner> {
    match word.rsplit('/').next()? {
        "pytest" | "py.test" => Some(TestRunner::Pytest),
        "jest" | "jest.js" => Some(TestRunner::Jest),
        "mocha" | "_mocha" | "mocha.js" => Some(TestRunner::Mocha),
        _ => None,
    }
}
