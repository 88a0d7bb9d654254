//! `cargo test`. Each test binary is a run of its own. Ids are Rust's paths, such as `cart::tests::adds`.

use std::borrow::Cow;

use crate::results::record::{Group, PrintedTest, RunnerLog, StartSign, Why};
use crate::results::syntax::{self, is_number};
use crate::results::{OutputReader, TestStatus};
use crate::results::{Promise, TestRunner};

pub const RUNNER: TestRunner = TestRunner {
    name: "cargo test",
    started_by: |command| {
        let runs_tests = command.operands().any(|word| matches!(word, "test" | "t" | "nextest"));
        (command.name() == "cargo" && runs_tests).then_some(Promise::Summary)
    },
    readers: || vec![Box::<Cargo>::default()],
    settle: drop_runs_of_children,
    ..TestRunner::PLAIN
};

/// A test may start its own binary and let it exit, which then announces as many tests as its parent did. The
/// output looks like that of a binary that ended early and one that followed it. Cargo tells them apart on standard
/// error, where it names each binary that it starts. With `-q` it does not, and only a lone test is taken to do this.
fn drop_runs_of_children(logs: &mut [&mut RunnerLog]) {
    let started: usize = logs.iter().map(|log| log.programs_started).sum();
    let finished = logs.iter().flat_map(|log| &log.runs).filter(|run| run.reached_summary).count();
    for log in logs.iter_mut().filter(|_| finished >= started) {
        for index in (1..log.runs.len()).rev() {
            let (first, next) = (&log.runs[index - 1], &log.runs[index]);
            let is_alike = first.announced == next.announced && (started > 0 || first.announced == Some(1));
            if !first.reached_summary && next.reached_summary && is_alike {
                let first = log.runs.remove(index - 1);
                log.runs[index - 1].cases.splice(..0, first.cases);
            }
        }
    }
}

#[derive(Default)]
struct Cargo {
    after_blank_line: bool,
    /// A test whose result comes on a later line, because it prints something first.
    running: Option<String>,
    failure: Option<PrintedTest>,
    in_successes: bool,
    panic: Panic,
    compiler: Compiler,
}

impl OutputReader for Cargo {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        let after_blank_line = std::mem::replace(&mut self.after_blank_line, line.is_empty());
        if let Some(tests) = announced(line).filter(|_| after_blank_line && self.failure.is_none()) {
            record.start(StartSign::Certain).announced = Some(tests);
        } else if let Some(counts) = line.strip_prefix("test result: ").and_then(syntax::counts) {
            // Inside a failure, it is the output of a test binary that the failing test started.
            if self.failure.is_none() {
                record.return_to_run_of(counts.passed + counts.failed + counts.skipped);
                record.run().start = StartSign::Certain;
                record.summary(Some(counts));
            }
        } else if line.starts_with("   Doc-tests ")
            || (line.starts_with("     Running ") && line.ends_with(')'))
        {
            record.programs_started += 1;
        } else if !record.is_open() {
            self.compiler.line(line, record);
        } else if let Some(title) =
            line.strip_prefix("---- ").and_then(|line| line.strip_suffix(" stdout ----"))
        {
            self.flush(record);
            self.failure = Some(case(title, TestStatus::Failed));
        } else if line == "failures:" || line == "successes:" {
            self.flush(record);
            self.in_successes = line == "successes:";
        } else if self.failure.is_some() {
            self.panic.line(line);
        } else {
            self.progress(line, record);
        }
    }
}

impl Cargo {
    fn progress(&mut self, line: &str, record: &mut RunnerLog) {
        if let Some(title) = line.strip_suffix(" --- FAILED") {
            return record.add(case(title, TestStatus::Failed));
        }
        let mut outcome = line;
        if let Some((title, rest)) = line.split_once("test ").and_then(|(_, line)| line.split_once(" ... ")) {
            self.running = Some(title.to_owned());
            outcome = rest;
        }
        let status = match outcome.split([',', ' ']).next() {
            Some("ok") => TestStatus::Passed,
            Some("FAILED") => TestStatus::Failed,
            Some("ignored") => TestStatus::Skipped,
            _ => return,
        };
        if let Some(title) = self.running.take() {
            record.add(case(&title, status));
        }
    }

    fn flush(&mut self, record: &mut RunnerLog) {
        let mut why = std::mem::take(&mut self.panic).why;
        let Some(mut case) = self.failure.take() else { return };
        // `--show-output` prints such a block for tests that passed too.
        if !self.in_successes {
            case.why.places.append(&mut why.places);
            case.why.lines = why.lines;
            record.explain(case);
        }
    }
}

/// Picks the panic out of what a failing test printed.
#[derive(Default)]
pub struct Panic {
    pub why: Why,
    is_over: bool,
}

impl Panic {
    pub fn line(&mut self, line: &str) {
        if let Some((_, place)) = line.split_once(" panicked at ").filter(|_| line.starts_with("thread '")) {
            *self = Self::default();
            self.why.at(syntax::place(place));
        } else if line.starts_with("stack backtrace:") || line.starts_with("note: run with") {
            self.is_over = true;
        } else if !self.is_over {
            self.why.say(line);
        }
    }
}

/// The first error of a crate that did not compile.
#[derive(Default)]
struct Compiler {
    error: Why,
    /// Only `cargo check` and Clippy say "Checking", and their errors are not those of a test.
    is_checking: bool,
}

impl Compiler {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        if line.starts_with("    Checking ") {
            self.is_checking = true;
        } else if line.starts_with("    Finished ") {
            *self = Self::default();
        } else if let Some(rest) = line.strip_prefix("error: could not compile `") {
            let why = std::mem::take(&mut self.error);
            if !self.is_checking && !why.lines.is_empty() {
                let package = Group::Package(rest.split('`').next().unwrap_or(rest).to_owned());
                // `cargo build` prints the same.
                record.start(StartSign::IfNamed);
                record.add(PrintedTest::new(package, "", TestStatus::NotLoaded).because(why));
                record.summary(None);
            }
        } else if self.error.lines.is_empty() {
            if line.starts_with("error[") || line.starts_with("error: ") {
                self.error.say(line);
            }
        } else if self.error.places.is_empty() {
            self.error.at(line.trim_start().strip_prefix("--> ").and_then(syntax::place));
        }
    }
}

/// `running 3 tests`.
fn announced(line: &str) -> Option<usize> {
    let (number, noun) = line.strip_prefix("running ")?.split_once(' ')?;
    number.parse().ok().filter(|_| matches!(noun, "test" | "tests"))
}

pub fn case(title: &str, status: TestStatus) -> PrintedTest {
    let title = [" - should panic", " - compile fail", " - compile"]
        .iter()
        .fold(title, |title, note| title.trim_end_matches(note));
    // A documentation test is `src/lib.rs - total (line 1)`. Its line changes with any edit above it.
    let documentation = title.strip_suffix(')').and_then(|title| title.rsplit_once("(line "));
    if let Some((before, line)) = documentation.filter(|(_, line)| is_number(line))
        && let Some((file, item)) = before.split_once(" - ")
    {
        let mut case =
            PrintedTest::new(Group::File(file.to_owned()), &format!("{item}(documentation)"), status);
        case.why.at(syntax::place(&format!("{file}:{line}")));
        return case;
    }
    let title = &*at_its_origin(title);
    match title.rsplit_once("::") {
        Some((module, name)) => PrintedTest::new(Group::Package(module.to_owned()), name, status),
        None => PrintedTest::new(Group::Unknown, title, status),
    }
}

const MOVED: &str = "gantry_moved_";
const BETWEEN_MODULES: &str = "_0_";

/// The name of a module whose tests are reported as if they stood in the module `origin`. `tag` makes the name
/// unique, and has only letters and digits.
pub fn module_for_tests_from(origin: &[&str], tag: &str) -> String {
    let name = [&[tag], origin].concat().join(BETWEEN_MODULES);
    format!("{MOVED}{}", name.replace(|c: char| !c.is_alphanumeric(), "_"))
}

fn at_its_origin(title: &str) -> Cow<'_, str> {
    let Some((origin, rest)) = title.split_once(MOVED).and_then(|(_, moved)| moved.split_once("::")) else {
        return title.into();
    };
    Vec::from_iter(origin.split(BETWEEN_MODULES).skip(1).chain([rest])).join("::").into()
}
