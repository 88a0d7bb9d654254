//! `go test`. Each package is a run of its own. It lists the tests that pass only with `-v` or `-json`.

use std::collections::HashMap;
use std::path::Path;
use std::process::Stdio;

use serde::Deserialize;

use crate::process;
use crate::results::record::{Group, Listing, PrintedTest, RunnerLog, StartSign, Why};
use crate::results::syntax::{self, before_duration, indent};
use crate::results::{NameRequest, Promise, TestRunner};
use crate::results::{OutputReader, TestStatus};

pub const RUNNER: TestRunner = TestRunner {
    name: "go test",
    started_by: |command| {
        (command.name() == "go" && command.has_argument("test")).then_some(Promise::Nothing)
    },
    readers: || vec![Box::<GoTest>::default()],
    ask_for_names,
    is_asked_through: Some("GOFLAGS"),
    ..TestRunner::PLAIN
};

fn ask_for_names(request: &mut NameRequest) -> std::io::Result<()> {
    // Setting the variable would hide what `go env -w` has stored.
    if request.variable("GOFLAGS").is_none()
        && let Ok(stored) =
            process::command("go", Path::new("/")).args(["env", "GOFLAGS"]).stdin(Stdio::null()).output()
    {
        request.shell.env("GOFLAGS", String::from_utf8_lossy(&stored.stdout).trim());
    }
    // Unlike `-v`, this flag means nothing to `go build` and `go vet`.
    request.add_options("GOFLAGS", "-test.v=true");
    request.words.push("-test.v");
    Ok(())
}

#[derive(Default)]
struct GoTest {
    /// What the tests that have started and not ended have logged.
    running: HashMap<String, Why>,
    /// Whose lines these are, with `-v`.
    speaker: String,
    /// Without `-v`, a failure's lines follow its result.
    failure: Option<PrintedTest>,
    panic: Option<Why>,
    is_verbose: bool,
    /// The test binary has printed its closing `PASS`.
    has_verdict: bool,
    /// The last verdict on a line of its own is `PASS`.
    ended_green: bool,
    /// A package that did not compile, and the compiler's errors.
    build: Option<PrintedTest>,
}

impl OutputReader for GoTest {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        if self.compiler(line, record) {
            return;
        }
        if let Some((word, name)) = line.strip_prefix("=== ").and_then(|line| line.split_once(' ')) {
            if matches!(word, "RUN" | "CONT" | "NAME") {
                self.speaker = name.trim().to_owned();
            }
            if word == "RUN" && record.budget.take(name.len() + 64) {
                self.is_verbose = true;
                self.running.insert(self.speaker.clone(), Why::default());
            }
        } else if let Some((name, status)) = result(line) {
            self.flush(record);
            let why = self.running.remove(name).filter(|_| status == TestStatus::Failed).unwrap_or_default();
            let case = PrintedTest::new(Group::Unknown, name, status).because(why);
            if status == TestStatus::Failed {
                self.failure = Some(case);
            } else {
                record.add(case);
            }
        } else if let Some((word, package, note)) = package_result(line) {
            self.finish(word, package, note, record);
        } else if line.ends_with("PASS") {
            self.has_verdict = true;
            self.ended_green = line == "PASS";
        } else if line == "FAIL" {
            self.ended_green = false;
        } else if line.starts_with("panic: ") {
            self.panic.get_or_insert_default().say(line);
        } else if let Some(why) = &mut self.panic {
            why.at(line
                .strip_prefix('\t')
                .and_then(syntax::place)
                .filter(|(path, _)| path.ends_with("_test.go")));
        } else if indent(line) >= 4 {
            self.logged(line.trim(), record);
        }
    }

    fn end(&mut self, _rest: &str, record: &mut RunnerLog) {
        self.compiler("", record);
        // `go vet` prints its errors as the compiler does.
        record.lists_every_failure = true;
    }
}

impl GoTest {
    /// Says whether the line was the compiler's.
    fn compiler(&mut self, line: &str, record: &mut RunnerLog) -> bool {
        if let Some(case) = &mut self.build {
            let place =
                syntax::place(line.trim_start_matches("vet: ")).filter(|(path, _)| path.ends_with(".go"));
            if place.is_some() || line.starts_with('\t') || line.starts_with("# [") {
                if place.is_some() {
                    case.why.say(line.split_once(": ").map_or(line, |(_, message)| message));
                }
                case.why.at(place);
                return true;
            }
        }
        if let Some(case) = self.build.take().filter(|case| !case.why.lines.is_empty()) {
            record.explain(case);
        }
        let Some(heading) = line.strip_prefix("# ") else { return false };
        // `# shop/cart_test [shop/cart.test]` is about the tests of `shop/cart`.
        let tested = heading.strip_suffix(".test]").and_then(|heading| heading.split_once(" ["));
        let package = tested.map_or(heading, |(_, package)| package);
        self.build = Some(PrintedTest::new(Group::Package(package.to_owned()), "", TestStatus::NotLoaded));
        true
    }

    fn logged(&mut self, text: &str, record: &RunnerLog) {
        let failure = self.failure.as_mut().map(|case| &mut case.why);
        let Some(why) = self.running.get_mut(&self.speaker).or(failure) else { return };
        if why.lines.len() < 12 && record.budget.take(2 * text.len().min(1200)) {
            let place = syntax::place(text).filter(|(path, _)| path.ends_with(".go"));
            why.say(text.split_once(": ").filter(|_| place.is_some()).map_or(text, |(_, message)| message));
            why.at(place);
        }
    }

    fn flush(&mut self, record: &mut RunnerLog) {
        if let Some(case) = self.failure.take() {
            record.add(case);
        }
    }

    fn finish(&mut self, word: &str, package: &str, note: &str, record: &mut RunnerLog) {
        let panic = self.panic.take();
        if let (Some(case), Some(panic)) = (&mut self.failure, &panic) {
            case.why = panic.clone();
        }
        self.flush(record);
        let mut unfinished: Vec<String> = self.running.drain().map(|(name, _)| name).collect();
        unfinished.sort();
        if word == "ok" && self.ended_green {
            // Those are lines that a test logged.
            record.run().cases.retain(|case| case.status != TestStatus::Failed);
        }
        let has_failure = record.run().cases.iter().any(|case| case.status == TestStatus::Failed);
        if word == "FAIL" && !has_failure {
            let why = panic.unwrap_or_default();
            for name in &unfinished {
                record.add(PrintedTest::new(Group::Unknown, name, TestStatus::Failed).because(why.clone()));
            }
            if unfinished.is_empty() && (note.ends_with("failed]") || !why.lines.is_empty()) {
                record.add(PrintedTest::new(Group::Unknown, "", TestStatus::NotLoaded).because(why));
            }
        }
        let has_room = record.budget.has_room_for_names();
        let run = record.run();
        run.start = StartSign::Certain;
        run.cases.iter_mut().for_each(|case| case.group = Group::Package(package.to_owned()));
        let is_listed = self.is_verbose || note.ends_with(']');
        run.listing = if is_listed && has_room { Listing::Complete } else { Listing::Partial };
        record.budget.take(package.len() * record.runs.last().map_or(0, |run| run.cases.len()));
        record.summary(None);
        // A test binary that exits with 0 in the middle of a test is reported as `ok`.
        if let Some(run) = record.runs.last_mut().filter(|_| word != "FAIL" && !self.has_verdict) {
            run.reached_summary = unfinished.is_empty();
        }
        *self = Self::default();
    }
}

/// `--- FAIL: TestTotal/counts (0.00s)`, perhaps after output that lacked a line ending.
fn result(line: &str) -> Option<(&str, TestStatus)> {
    if !line.ends_with("s)") {
        return None;
    }
    let (word, rest) = line.rsplit_once("--- ")?.1.split_once(": ")?;
    let status = match word {
        "PASS" => TestStatus::Passed,
        "FAIL" => TestStatus::Failed,
        "SKIP" => TestStatus::Skipped,
        _ => return None,
    };
    Some((before_duration(rest)?, status))
}

/// `ok  \tshop/tax\t0.005s` or `FAIL\tshop/bad [build failed]`.
fn package_result(line: &str) -> Option<(&str, &str, &str)> {
    let word = ["ok  \t", "FAIL\t"].into_iter().find(|word| line.starts_with(word))?;
    let (package, note) = line[word.len()..].split_once(['\t', ' '])?;
    Some((word.trim_end(), package, note))
}

/// The package and the text of a line of `go test -json`.
pub fn json_event(line: &str) -> Option<(String, String)> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Event {
        #[serde(alias = "ImportPath")]
        package: String,
        output: String,
    }
    if !line.starts_with("{\"Time\":") && !line.starts_with("{\"ImportPath\":") {
        return None;
    }
    serde_json::from_str(line).ok().map(|event: Event| (event.package, event.output))
}
