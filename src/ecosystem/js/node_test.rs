//! `node --test`, which prints TAP up to Node 22 and its `spec` format since. Both list every test, and give
//! files only for failures.

use std::collections::{HashMap, VecDeque};

use super::stack;
use crate::results::record::{Group, Listing, PrintedTest, RunnerLog};
use crate::results::syntax::{self, Suites, before_duration, indent};
use crate::results::{Counts, OutputReader, TestStatus};
use crate::results::{Promise, TestRunner};

/// What the two formats share: nested results, and then lines such as `pass 3`.
#[derive(Default)]
struct Tree {
    suites: Suites,
    /// The depth and the worst status of the results since the last one that was less deep.
    inner: Vec<(usize, TestStatus)>,
    counts: Option<Counts>,
}

impl Tree {
    /// `None` for a suite, unless it failed for a reason of its own.
    fn result(&mut self, depth: usize, title: &str, status: TestStatus) -> Option<PrintedTest> {
        let name = self.suites.name(depth, title);
        self.suites.leave(depth);
        let mut worst_inside = None;
        while let Some((_, inside)) = self.inner.pop_if(|(inner, _)| *inner > depth) {
            worst_inside = worst_inside.max(Some(inside));
        }
        match self.inner.last_mut() {
            Some((last, worst)) if *last == depth => *worst = status.max(*worst),
            _ => self.inner.push((depth, status)),
        }
        if worst_inside.is_some_and(|worst| status != TestStatus::Failed || worst >= TestStatus::Failed) {
            return None;
        }
        // A file is reported as one test if it breaks outside its tests.
        let is_file = depth == 0
            && !title.contains(' ')
            && [".js", ".mjs", ".cjs", ".ts", ".mts"].iter().any(|end| title.ends_with(end));
        Some(PrintedTest::new(
            Group::Unknown,
            &name,
            if is_file && status == TestStatus::Failed { TestStatus::NotLoaded } else { status },
        ))
    }

    fn summary(&mut self, text: &str, record: &mut RunnerLog) {
        let Some((word, number)) = text.split_once(' ') else { return };
        let number = number.parse::<u32>().unwrap_or(0) as usize;
        match (word, &mut self.counts) {
            ("tests", counts) => *counts = Some(Counts::default()),
            ("pass", Some(counts)) => counts.passed = number,
            ("fail" | "cancelled", Some(counts)) => counts.failed += number,
            ("skipped" | "todo", Some(counts)) => counts.skipped += number,
            ("duration_ms", Some(counts)) => {
                let run = record.run();
                let not_loaded = run.cases.iter().filter(|case| case.status == TestStatus::NotLoaded).count();
                counts.failed = counts.failed.saturating_sub(not_loaded);
                // A test with subtests is counted but not named, so the numbers cannot be compared.
                if run.listing == Listing::ByCount && !run.cases.is_empty() {
                    run.listing = Listing::Complete;
                }
                record.summary(self.counts);
                *self = Self::default();
            }
            _ => {}
        }
    }
}

/// Puts the frames that are in the test's own file before the place where the test starts.
fn explain(mut case: PrintedTest, start: Option<syntax::FileAndLine>, record: &mut RunnerLog) {
    if let Some(start) = start {
        case.why.places.retain(|(path, _)| path.ends_with(&start.0));
        case.why.places.push(start);
    }
    record.explain(case);
}

pub const RUNNER: TestRunner = TestRunner {
    name: "node --test",
    started_by: |command| {
        let has_summary =
            command.value_of("--test-reporter").is_none_or(|name| matches!(name, "spec" | "tap"));
        (matches!(command.name(), "node" | "tsx" | "ts-node") && command.has_argument("--test"))
            .then_some(if has_summary { Promise::Summary } else { Promise::Nothing })
    },
    takes_test_files: true,
    has_one_summary: true,
    readers: || vec![Box::<Spec>::default(), Box::<Tap>::default()],
    // One script in every Node process asks Jest, Vitest and Mocha. Node's own runner needs no asking.
    ask_for_names: |request| {
        let script = request.write("gantry-names.cjs", include_str!("names.cjs"))?;
        request.add_options(
            "NODE_OPTIONS",
            &format!("--require {}", serde_json::Value::from(script.to_string_lossy())),
        );
        request.words.extend(["gantry-names.cjs", "--verbose=true", "--reporter=verbose"]);
        Ok(())
    },
    ..TestRunner::PLAIN
};

#[derive(Default)]
struct Spec {
    tree: Tree,
    /// The failures, by their own titles, which is all that the explanations repeat.
    failed: HashMap<String, VecDeque<PrintedTest>>,
    in_failures: bool,
    start: Option<syntax::FileAndLine>,
    failure: Option<PrintedTest>,
}

impl OutputReader for Spec {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        if line == "✖ failing tests:" {
            self.in_failures = true;
            return;
        }
        if self.in_failures && self.explanation(line, record) {
            return;
        }
        let text = line.trim_start();
        if text.starts_with(|c: char| c.is_ascii()) {
            return;
        }
        let Some((symbol, title)) = text.split_once(' ') else { return };
        let depth = indent(line) / 2;
        let marked = title.rsplit_once(") # ").map(|(before, _)| &title[..=before.len()]);
        let status = match (symbol, before_duration(marked.unwrap_or(title))) {
            ("ℹ", _) if depth == 0 => return self.tree.summary(title, record),
            ("▶", None) => return self.tree.suites.enter(depth, title),
            // An indented tick outside any suite is Mocha's.
            ("✔", _) if depth > self.tree.suites.depth() => return,
            ("✔" | "✖" | "⚠" | "﹣", Some(_)) if marked.is_some() => TestStatus::Skipped,
            ("﹣", _) => TestStatus::Skipped,
            ("✔" | "▶", Some(_)) => TestStatus::Passed,
            ("✖", _) if record.is_open() || title.ends_with("ms)") => TestStatus::Failed,
            _ => return,
        };
        let title = before_duration(marked.unwrap_or(title)).unwrap_or(title);
        let Some(case) = self.tree.result(depth, title, status) else { return };
        if status == TestStatus::Failed && record.budget.take(512 + 2 * case.name.len()) {
            self.failed.entry(title.to_owned()).or_default().push_back(case.clone());
        }
        record.add(case);
    }

    fn end(&mut self, _rest: &str, record: &mut RunnerLog) {
        self.flush(record);
    }
}

impl Spec {
    /// Says whether the line belonged to the explanations.
    fn explanation(&mut self, line: &str, record: &mut RunnerLog) -> bool {
        if let Some(place) = line.strip_prefix("test at ") {
            self.flush(record);
            self.start = syntax::place(place);
        } else if let Some(title) =
            line.strip_prefix("✖ ").filter(|_| self.start.is_some() && self.failure.is_none())
        {
            let title = before_duration(title).unwrap_or(title);
            self.failure = self.failed.get_mut(title).and_then(VecDeque::pop_front);
        } else if !line.is_empty() && !line.starts_with("  ") && !line.starts_with('⚠') {
            self.flush(record);
            *self = Self::default();
            return false;
        } else if let Some(PrintedTest { why, .. }) = &mut self.failure {
            if line.trim_start().starts_with("at ") {
                why.at(stack::frame(line));
            } else if why.places.is_empty() {
                why.say(line);
            }
        }
        true
    }

    fn flush(&mut self, record: &mut RunnerLog) {
        let start = self.start.take();
        if let Some(case) = self.failure.take() {
            explain(case, start, record);
        }
    }
}

#[derive(Default)]
struct Tap {
    tree: Tree,
    is_started: bool,
    /// The block of YAML below a result is being read, and this is its current key.
    key: Option<String>,
    key_indent: usize,
    start: Option<syntax::FileAndLine>,
    failure: Option<PrintedTest>,
}

impl OutputReader for Tap {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        self.is_started |= line == "TAP version 13";
        if !self.is_started {
            return;
        }
        let text = line.trim();
        let depth = indent(line) / 4;
        if self.key.is_some() {
            self.yaml(line, record);
        } else if text == "---" {
            self.key = Some(String::new());
            self.key_indent = indent(line);
        } else if let Some(title) = text.strip_prefix("# Subtest: ") {
            self.tree.suites.enter(depth, &unescape(title));
        } else if let Some(comment) = line.strip_prefix("# ") {
            self.tree.summary(comment, record);
        } else if let Some((title, status)) = tap_result(text) {
            let Some(case) = self.tree.result(depth, &unescape(title), status) else { return };
            self.failure = Some(case.clone()).filter(|_| status == TestStatus::Failed);
            record.add(case);
        }
    }
}

impl Tap {
    fn yaml(&mut self, line: &str, record: &mut RunnerLog) {
        let mut value = line.trim();
        if indent(line) <= self.key_indent && !value.is_empty() {
            let Some((key, rest)) = value.split_once(':') else {
                self.key = None;
                let start = self.start.take();
                if let Some(case) = self.failure.take() {
                    explain(case, start, record);
                }
                return;
            };
            self.key = Some(key.to_owned());
            value = rest.trim().trim_start_matches("|-").trim_matches('\'');
        }
        match (self.key.as_deref(), &mut self.failure) {
            (Some("location"), Some(_)) => self.start = syntax::place(value),
            (Some("error"), Some(case)) => case.why.say(value),
            (Some("stack"), Some(case)) => case.why.at(stack::frame(&format!("at {value}"))),
            _ => {}
        }
    }
}

/// `not ok 2 - title # SKIP`.
fn tap_result(text: &str) -> Option<(&str, TestStatus)> {
    let (outcome, title) = text.split_once(" - ")?;
    let status = match outcome.rsplit_once(' ')?.0 {
        "ok" => TestStatus::Passed,
        "not ok" => TestStatus::Failed,
        _ => return None,
    };
    Some(title.split_once(" # ").map_or((title, status), |(title, _)| (title, TestStatus::Skipped)))
}

fn unescape(title: &str) -> String {
    title.replace("\\#", "#").replace("\\\\", "\\")
}
