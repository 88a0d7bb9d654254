//! pytest, at any verbosity and with xdist.

use std::collections::HashMap;

use super::traceback::{frame, is_own};
use crate::results::record::{Group, Listing, PrintedTest, RunnerLog, StartSign, Why};
use crate::results::syntax;
use crate::results::{Counts, OutputReader, TestStatus};
use crate::results::{Promise, TestRunner};
use crate::shell::SimpleCommand;

pub const RUNNER: TestRunner = TestRunner {
    name: "pytest",
    started_by,
    takes_test_files: true,
    has_one_summary: true,
    readers: || vec![Box::<Pytest>::default()],
    ask_for_names: |request| {
        // A `-r` in the command replaces ours, and pytest before 8 ignores the `-o`, so both are given.
        request.add_options("PYTEST_ADDOPTS", "-rpfE -o verbosity_test_cases=1");
        request.words.extend(["-rpfE", "verbosity_test_cases"]);
        Ok(())
    },
    ..TestRunner::PLAIN
};

/// `pytest -q` prints nothing until its first test has ended, so only the command shows that it started.
fn started_by(command: &SimpleCommand) -> Option<Promise> {
    if !matches!(command.name(), "pytest" | "py.test") {
        return None;
    }
    let prints_no_results = |word: &String| {
        ["--co", "--tap", "--fixtures", "--markers", "--cache-show"].iter().any(|start| {
            word.starts_with(start) && !word.starts_with("--cov") && !word.starts_with("--color")
        }) || matches!(&**word, "--version" | "-V" | "--help" | "-h")
            || word.ends_with("no:terminal")
    };
    let is_quiet = command.has_argument("-q") || command.has_argument("--quiet");
    let may_be_silent = is_quiet || command.prefix.last().is_some_and(|word| word == "-m");
    Some(if may_be_silent && !command.arguments.iter().any(prints_no_results) {
        Promise::SummaryAtLeast
    } else {
        Promise::Summary
    })
}

#[derive(Default)]
struct Pytest {
    section: Section,
    /// The tracebacks, by their titles. Only the short summary below them gives the tests' ids.
    tracebacks: Vec<(String, Why)>,
    by_title: HashMap<String, Vec<Why>>,
    /// With `-qq` the dots are the only count.
    dots: Counts,
}

#[derive(Default, PartialEq)]
enum Section {
    #[default]
    Progress,
    Traceback,
    /// What a failing test printed.
    Captured,
    ShortSummary,
    Other,
}

impl OutputReader for Pytest {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        // `pytest -qq -s` prints nothing but dots.
        record.has_spoken |= line.ends_with('.') || line.split(' ').next().is_some_and(is_dots);
        let heading =
            line.strip_prefix('=').filter(|_| line.ends_with('=')).map(|line| line.trim_matches(['=', ' ']));
        if let Some(counts) = summary(heading.unwrap_or(line)) {
            return self.finish(counts, record);
        }
        if let Some(heading) = heading.filter(|heading| !heading.is_empty()) {
            return self.enter(heading, record);
        }
        // pytest then ends before it has begun a session.
        if let Some(path) =
            line.strip_prefix("ImportError while loading conftest '").filter(|_| !record.is_open())
        {
            record.add(PrintedTest::new(
                Group::File(path.trim_end_matches(['\'', '.']).to_owned()),
                "",
                TestStatus::NotLoaded,
            ));
            return record.summary(None);
        }
        // pytest-pretty and pytest-sugar have this in place of the last line.
        if line.starts_with("Results (") && record.is_open() {
            record.run().listing = Listing::Partial;
            return self.finish(self.dots, record);
        }
        match self.section {
            Section::Progress => self.progress(line, record),
            Section::Traceback | Section::Captured => self.traceback(line, record),
            Section::ShortSummary => self.short_summary(line, record),
            Section::Other => {}
        }
    }

    fn end(&mut self, rest: &str, record: &mut RunnerLog) {
        let is_cut_off =
            is_dots(rest) || (rest.ends_with(' ') && case(rest.trim_end(), TestStatus::Passed).is_some());
        if is_cut_off && self.section == Section::Progress {
            record.run().reached_summary = false;
        } else if record.is_open() && record.run().start == StartSign::Likely {
            // `-qq` prints no summary.
            let run = record.run();
            run.reached_summary = true;
            if self.dots == Counts::default()
                && run.cases.iter().all(|case| case.status != TestStatus::Passed)
            {
                run.listing = Listing::Partial;
            }
            run.counts = Some(self.dots).filter(|dots| *dots != Counts::default());
        }
    }
}

impl Pytest {
    fn enter(&mut self, heading: &str, record: &mut RunnerLog) {
        match heading {
            "test session starts" => {
                record.start(StartSign::Certain);
                self.section = Section::Progress;
            }
            "FAILURES" | "ERRORS" => self.section = Section::Traceback,
            "short test summary info" => {
                for (title, why) in self.tracebacks.drain(..).rev() {
                    self.by_title.entry(title).or_default().push(why);
                }
                self.section = Section::ShortSummary;
            }
            // Before the first result, a heading is something that a script or a test printed.
            _ if self.section == Section::Progress => {}
            _ => self.section = Section::Other,
        }
    }

    fn finish(&mut self, mut counts: Counts, record: &mut RunnerLog) {
        let not_loaded =
            record.run().cases.iter().filter(|case| case.status == TestStatus::NotLoaded).count();
        counts.failed = counts.failed.saturating_sub(not_loaded);
        record.summary(Some(counts));
        *self = Self::default();
    }

    fn progress(&mut self, line: &str, record: &mut RunnerLog) {
        if line.contains("::") {
            // xdist prints `[gw0] [ 20%] PASSED id`.
            let found = match line.strip_prefix("[gw").and_then(|line| line.split_once("] ")) {
                Some((_, rest)) => status_then_id(rest.split_once("%] ").map_or(rest, |(_, rest)| rest)),
                None => id_then_status(line),
            };
            if let Some(case) = found.and_then(|(id, status)| case(id.trim_end(), status)) {
                record.add_once(case);
            }
        } else if let Some((before, _)) = line.strip_suffix("%]").and_then(|line| line.rsplit_once('[')) {
            let Some(dots) = before.split_whitespace().last().filter(|dots| is_dots(dots)) else { return };
            record.run();
            self.dots.passed += dots.matches(['.', 'X']).count();
            self.dots.failed += dots.matches(['F', 'E']).count();
            self.dots.skipped += dots.matches(['s', 'x']).count();
        }
    }

    fn traceback(&mut self, line: &str, record: &mut RunnerLog) {
        if line.starts_with('_') && line.ends_with('_') && !line.starts_with("_ _") {
            let title = line.trim_matches('_').trim();
            let before = ["ERROR collecting ", "ERROR at setup of ", "ERROR at teardown of "];
            let title = before.iter().find_map(|words| title.strip_prefix(words)).unwrap_or(title);
            self.section = Section::Captured;
            if record.budget.take(2 * title.len() + 4096) {
                self.tracebacks.push((title.to_owned(), Why::default()));
                self.section = Section::Traceback;
            }
        } else if line.starts_with("--") && line.contains(" Captured ") {
            self.section = Section::Captured;
        } else if let (Section::Traceback, Some((_, why))) = (&self.section, self.tracebacks.last_mut()) {
            if let Some(message) = line.strip_prefix("E  ") {
                why.say(message);
            }
            why.at(syntax::place(line)
                .filter(|(path, _)| path.len() < 300)
                .or_else(|| frame(line))
                .filter(is_own));
        }
    }

    fn short_summary(&mut self, line: &str, record: &mut RunnerLog) {
        let Some((rest, status)) = status_then_id(line) else { return };
        let (id, message) = split_message(rest);
        let found = match status {
            TestStatus::Failed if !id.contains("::") => {
                Some(PrintedTest::new(Group::File(id.to_owned()), "", TestStatus::NotLoaded))
            }
            _ => case(id, status),
        };
        let Some(case) = found else { return };
        if case.status >= TestStatus::Failed {
            let title = if case.name.is_empty() { id.to_owned() } else { case.name.replace("::", ".") };
            let mut why = self.by_title.get_mut(&title).and_then(Vec::pop).unwrap_or_default();
            if why.lines.is_empty() {
                why.say(message);
            }
            record.explain(case.clone().because(why));
        }
        record.add_once(case);
    }
}

/// `1 failed, 3 passed in 0.07s`, perhaps followed by `(0:01:02)`. Old versions end in `0.07 seconds`.
fn summary(line: &str) -> Option<Counts> {
    if !line.starts_with(|c: char| c.is_ascii_digit() || c == 'n') {
        return None;
    }
    let (counts, time) = line.rsplit_once(" in ")?;
    if !time
        .split(' ')
        .next()
        .is_some_and(|time| time.contains('.') && time.trim_end_matches('s').parse::<f64>().is_ok())
    {
        return None;
    }
    if counts.starts_with("no tests ") || counts.contains(" collected") {
        return Some(Counts::default());
    }
    syntax::counts(counts).filter(|_| !counts.contains(" test"))
}

fn is_dots(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| ".FEsxXRu,".contains(c))
}

const WORDS: [(&str, TestStatus); 6] = [
    ("PASSED", TestStatus::Passed),
    ("FAILED", TestStatus::Failed),
    ("ERROR", TestStatus::Failed),
    ("SKIPPED", TestStatus::Skipped),
    ("XFAIL", TestStatus::Skipped),
    ("XPASS", TestStatus::Passed),
];

fn status_then_id(line: &str) -> Option<(&str, TestStatus)> {
    if line.starts_with("SUBFAILED") {
        let start = line[..line.find("::")?].rfind(' ')?;
        return Some((&line[start + 1..], TestStatus::Failed));
    }
    WORDS.iter().find_map(|&(word, status)| Some((line.strip_prefix(word)?.strip_prefix(' ')?, status)))
}

fn id_then_status(line: &str) -> Option<(&str, TestStatus)> {
    let (id, rest) = split_id(line, " ")?;
    // `-vv` adds `<- path` to a test that is defined in another file.
    let word = rest.split(' ').nth(if rest.starts_with("<- ") { 2 } else { 0 })?;
    WORDS.iter().find(|(known, _)| *known == word).map(|&(_, status)| (id, status))
}

fn split_message(text: &str) -> (&str, &str) {
    split_id(text, " - ").unwrap_or((text, ""))
}

/// Splits at the first `separator` after the id, whose parameters in brackets may hold any text.
fn split_id<'t>(text: &'t str, separator: &str) -> Option<(&'t str, &'t str)> {
    let name = text.find("::").filter(|&at| !text[..at].contains(" - ")).unwrap_or(0);
    let mut end = name + text[name..].find(separator)?;
    if text[name..end].contains('[') {
        end = name + text[name..].find(&format!("]{separator}"))? + 1;
    }
    Some((&text[..end], &text[end + separator.len()..]))
}

fn case(id: &str, status: TestStatus) -> Option<PrintedTest> {
    let (file, name) = id.split_once("::")?;
    (file.contains('.') && !file.starts_with(' '))
        .then(|| PrintedTest::new(Group::File(file.to_owned()), name, status))
}
