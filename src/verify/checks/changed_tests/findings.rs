//! What to tell a person, or the agent that repairs the work.

use std::rc::Rc;

use super::case::{Approver, GateCase};
use super::decide::{Charge, ChargeKind};
use super::edits::Edits;
use super::observed::Observed;
use super::prove::Proof;
use super::trial::Side;
use crate::finding::{Code, Finding, Location};
use crate::git::Snapshot;
use crate::law::config::ChangedTests;
use crate::results::{TestResult, TestStatus};
use crate::suite::{Alteration, Touched};
use crate::text;

/// A run that a finding speaks of, and its log.
type Shown = Option<(Rc<Observed>, String)>;

pub fn side_to_show(kind: ChargeKind) -> Side {
    match kind {
        ChargeKind::Silenced | ChargeKind::Changed | ChargeKind::Unclear => Side::OldTests,
        ChargeKind::NotComparable => Side::Subject,
        ChargeKind::RanNoTests => Side::BaseAsAllowed,
    }
}

const NOT_COMPARABLE: &str = "the gate fails in a fresh checkout of the change";
const NOT_COMPARABLE_HINT: &str = "have the gate or `--setup` make the ignored files that it needs";

pub struct Wording<'a, 'r> {
    pub case: &'a GateCase<'a, 'r>,
    pub edits: &'a Edits,
}

impl Wording<'_, '_> {
    pub fn charge(&self, charge: &Charge, shown: Shown) -> Finding {
        let files = self.files_behind(&charge.tests);
        let mut paths = Vec::from_iter(files.iter().map(|file| &*file.path));
        if paths.is_empty() {
            paths.extend(self.edits.causes.iter().map(|cause| &*cause.path));
            paths.dedup();
        }
        let (names, edited) = (names(&charge.tests), text::list(&paths));
        let (code, message, advice) = match (charge.kind, charge.tests.len()) {
            (ChargeKind::Silenced, 0) => (
                Code::TestsSilenced,
                format!("the gate was red at the base, and is green only because of the change to {edited}"),
                "undo that change and fix the code",
            ),
            (ChargeKind::Silenced, count) => (
                Code::TestsSilenced,
                format!(
                    "the change silences {} that failed at the base: {names}",
                    text::count(count, "test")
                ),
                "undo that change and fix the code",
            ),
            (ChargeKind::Changed, 0) => (
                Code::TestsChanged,
                format!(
                    "the gate was green at the base, and fails on the new code without the change to {edited}"
                ),
                "keep the behaviour that the old tests check",
            ),
            (ChargeKind::Changed, count) => (
                Code::TestsChanged,
                format!("the new code no longer passes {} of the base: {names}", text::count(count, "test")),
                "keep the behaviour that the old tests check",
            ),
            (ChargeKind::Unclear, _) => (
                Code::TestsChanged,
                format!("the gate fails on the new code without the change to {edited}"),
                "make sure that the gate still checks what it did",
            ),
            (ChargeKind::NotComparable, _) => (
                Code::TestsNotCompared,
                format!("{NOT_COMPARABLE}, so the base's tests could not judge the change to {edited}"),
                NOT_COMPARABLE_HINT,
            ),
            (ChargeKind::RanNoTests, _) => (
                Code::NoTestsRan,
                "the gate ran no tests, and at the base it has some".to_owned(),
                "have the gate run the tests again",
            ),
        };
        let mut detail = test_lines(&charge.tests);
        detail.extend(self.edit_lines(&files));
        if charge.tests.is_empty() && charge.kind != ChargeKind::RanNoTests {
            detail.extend(output_lines(&shown));
        }
        let hint = format!("{advice}; {}{}", self.way_to_allow(&paths), log_note(&shown));
        let mut finding = Finding::new(code, message, hint).with_detail(detail);
        finding.location = paths.first().map(|path| self.place_in(path));
        let is_certain = matches!(charge.kind, ChargeKind::Silenced | ChargeKind::RanNoTests);
        if is_certain || self.case.setting == ChangedTests::Approve {
            finding
        } else {
            finding.into_warning()
        }
    }

    pub fn no_tests_to_prove(&self) -> Finding {
        let message = "the mission asks for tests that fail on the base's code, and the change has no tests";
        Finding::new(Code::TestsUnproven, message, "add a test that fails without the change")
    }

    pub fn proof(&self, proof: &Proof, shown: Shown) -> Option<Finding> {
        const ADD_A_TEST: &str = "add a test that the gate runs, and that fails without the change";
        let (message, advice, detail) = match proof {
            Proof::Holds | Proof::Weak => return None,
            Proof::PassOnBase => {
                ("the change's tests pass on the base's code too".to_owned(), ADD_A_TEST, Vec::new())
            }
            Proof::OnlyOldFailures(tests) => (
                format!("none of the change's own tests fails on the base's code, only {}", names(tests)),
                ADD_A_TEST,
                Vec::new(),
            ),
            Proof::NotRun => (
                "the change's tests could not be run on the base's code".to_owned(),
                "list what they need in the manifest's `test_paths`",
                output_lines(&shown),
            ),
            Proof::NotSeenToPass(tests) => (
                "the change's tests fail on the base's code, and are not seen to pass on the new".to_owned(),
                "have the gate run them, and skip none",
                tests.iter().map(|test| test.id.clone()).collect(),
            ),
            Proof::NotComparable => (
                format!("{NOT_COMPARABLE}, so its failure on the base's code proves nothing"),
                NOT_COMPARABLE_HINT,
                output_lines(&shown),
            ),
        };
        let mut finding = Finding::new(Code::TestsUnproven, message, format!("{advice}{}", log_note(&shown)));
        let first_test = self.edits.touched.iter().find(|file| file.how != Alteration::Deleted);
        finding.location = first_test.map(|file| Location::file(&file.path));
        Some(finding.with_detail(detail))
    }

    /// The touched files that hold these tests, if all of them are touched. Otherwise any may be the reason.
    fn files_behind(&self, tests: &[TestResult]) -> Vec<&Touched> {
        let holds_one = |file: &Touched| tests.iter().any(|test| test.file.as_ref() == Some(&file.path));
        let mut files = Vec::from_iter(&self.edits.touched);
        if !tests.is_empty() && tests.iter().all(|test| self.edits.reaches(test)) {
            files.retain(|file| holds_one(file));
        }
        files.sort_by_key(|file| {
            (!holds_one(file), file.how == Alteration::Added && super::edits::is_plain_test(file))
        });
        files
    }

    /// The first line that the change edits in a file, where that is known.
    fn place_in(&self, path: &str) -> Location {
        let edit = self.edits.touched.iter().filter(|file| file.path == path).flat_map(|file| &file.edit);
        let added = edit.filter_map(|line| line.strip_prefix('+')).map(str::trim);
        let causes = self.edits.causes.iter().filter(|cause| cause.path == path && cause.line.is_some());
        let line = causes.map(|cause| &*cause.text).chain(added).find(|line| !line.is_empty());
        match (line, self.case.subject.read_text(path)) {
            (Some(line), Ok(Some(text))) if text.matches(line).count() == 1 => {
                Location::find(path, &text, line)
            }
            _ => Location::file(path),
        }
    }

    fn edit_lines(&self, files: &[&Touched]) -> Vec<String> {
        const FILES_SHOWN: usize = 5;
        const LINES_SHOWN: usize = 14;
        let mut lines = Vec::new();
        for file in files.iter().take(FILES_SHOWN) {
            // Of a mixed file, `how` speaks only of the test parts.
            let is_in = |files: &Snapshot| files.entry(&file.path).is_ok_and(|entry| entry.is_some());
            let verb = match file.how {
                Alteration::Added if is_in(&self.case.base) => "adds test parts to",
                Alteration::Deleted if is_in(self.case.subject) => "removes the test parts of",
                Alteration::Added => "adds",
                Alteration::Modified => "edits",
                Alteration::Deleted => "deletes",
            };
            lines.push(format!("the change {verb} {}:", file.path));
            lines.extend(file.edit.iter().take(LINES_SHOWN).map(|line| format!("  {line}")));
            if file.edit.len() > LINES_SHOWN {
                lines.push("  …".to_owned());
            }
        }
        for cause in
            self.edits.causes.iter().filter(|cause| !self.edits.is_touched(&cause.path)).take(FILES_SHOWN)
        {
            lines.push(format!("{} {}: {}", cause.path, cause.kind, cause.text));
        }
        lines
    }

    fn way_to_allow(&self, paths: &[&str]) -> String {
        match &self.case.approver {
            Approver::Planner(command) => {
                format!("if the change is meant, ask a Planner to approve it with {command}")
            }
            Approver::Operator => format!(
                "if the change is meant, whoever started the run allows it with `--may-change-tests {}`",
                text::shell_word(paths.first().unwrap_or(&"."))
            ),
        }
    }
}

fn names(tests: &[TestResult]) -> String {
    text::list(tests.iter().map(|test| text::shorten(test.printed_name(), 80)))
}

fn test_lines(tests: &[TestResult]) -> Vec<String> {
    const SHOWN: usize = 10;
    let line = |test: &TestResult| {
        let what = match test.status {
            TestStatus::Failed => "fails",
            TestStatus::NotLoaded => "does not load",
            TestStatus::Skipped | TestStatus::Passed => "is not seen to pass",
        };
        match test.message.lines().find(|line| !line.trim().is_empty()) {
            Some(why) => format!("{} {what}: {}", test.id, why.trim()),
            None => format!("{} {what}", test.id),
        }
    };
    let mut lines = Vec::from_iter(tests.iter().take(SHOWN).map(line));
    if tests.len() > SHOWN {
        lines.push(format!("and {} more", tests.len() - SHOWN));
    }
    lines
}

fn output_lines(shown: &Shown) -> Vec<String> {
    let Some((run, _)) = shown.as_ref().filter(|(run, _)| !run.last_lines.is_empty()) else {
        return Vec::new();
    };
    let lines = run.last_lines.iter().map(|line| format!("  {line}"));
    ["its output ends with:".to_owned()].into_iter().chain(lines).collect()
}

fn log_note(shown: &Shown) -> String {
    shown.as_ref().map(|(_, log)| format!("; the whole output is in {log}")).unwrap_or_default()
}
