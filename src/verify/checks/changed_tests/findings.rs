//! What to tell a person, or the agent that repairs the work.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::case::{Approver, GateCase};
use super::charge::{About, Charge, ChargedTest, Fate, Obstacle};
use super::edits::{Edits, is_plain_test};
use super::prove::Proof;
use super::table::Verdict;
use crate::finding::{Code, Finding, Location, Result};
use crate::gate::GateRun;
use crate::git::Snapshot;
use crate::law::config::ChangedTests;
use crate::results::{TestResult, TestStatus};
use crate::suite::{Alteration, Touched};
use crate::text;

const RED_IN_CHECKOUT: &str = "the gate fails in a fresh checkout of the change";
const MAKE_IT_GREEN: &str = "mend what it reports there, or have the gate or `--setup` make what it lacks";

pub struct Wording<'a, 'r> {
    pub case: &'a GateCase<'a, 'r>,
    pub edits: &'a Edits,
}

impl Wording<'_, '_> {
    /// One finding for each verdict. `not_copied` gives the ignored files that the checkout lacked.
    pub fn findings<'p>(
        &self,
        charges: &[Charge],
        not_copied: impl Fn() -> Result<&'p [PathBuf]>,
    ) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for verdict in BTreeSet::from_iter(charges.iter().map(|charge| charge.verdict)) {
            let alike = Vec::from_iter(charges.iter().filter(|charge| charge.verdict == verdict));
            findings.push(self.finding(&alike, not_copied()?));
        }
        Ok(findings)
    }

    fn finding(&self, charges: &[&Charge], not_copied: &[PathBuf]) -> Finding {
        let (first, mut tests, mut files) = (charges[0], Vec::new(), Vec::new());
        for charge in charges {
            match &charge.about {
                About::Test(test) => tests.push(&**test),
                About::Files(paths) => {
                    files.extend(self.edits.touched.iter().filter(|it| paths.contains(&it.path)))
                }
            }
        }
        let has_unnamed_part = !files.is_empty();
        for file in self.files_behind(&tests) {
            files.extend(files.iter().all(|other| other.path != file.path).then_some(file));
        }
        let edited_tests = tests.iter().filter(|test| !own_edit(test).is_empty());
        let mut paths = Vec::from_iter(
            edited_tests.filter_map(|test| test.new.as_ref().or(test.old.as_ref())).map(|it| &*it.path),
        );
        paths.extend(files.iter().map(|file| &*file.path));
        if paths.is_empty() {
            paths.extend(self.edits.own_causes.iter().map(|cause| &*cause.path));
        }
        let mut known = BTreeSet::new();
        paths.retain(|path| known.insert(*path));

        let (code, message, advice) = headline(first, &tests, &text::list(&paths), not_copied);
        let mut detail = test_lines(&tests);
        if !files.is_empty() || tests.iter().any(|test| own_edit(test).is_empty()) {
            detail.extend(self.edit_lines(&files));
        }
        if has_unnamed_part || first.obstacle.is_some() {
            detail.extend(output_lines(&first.run));
        }
        let hint = format!("{advice}; {}{}", self.way_to_allow(&paths), log_note(&first.run));
        let mut finding = Finding::new(code, message, hint).with_detail(detail);
        finding.location =
            tests.iter().find_map(|test| place_of(test)).or_else(|| Some(self.place_in(paths.first()?)));
        match first.verdict {
            Verdict::Changed => self.unless_approval_is_needed(finding),
            // Source that could end the tests early is only a reason to look.
            Verdict::NotCompared if self.edits.touched.is_empty() => self.unless_approval_is_needed(finding),
            _ => finding,
        }
    }

    fn unless_approval_is_needed(&self, finding: Finding) -> Finding {
        if self.case.setting == ChangedTests::Approve { finding } else { finding.into_warning() }
    }

    pub fn no_tests_ran(&self) -> Finding {
        let paths = Vec::from_iter(self.edits.touched.iter().map(|file| &*file.path));
        let hint = format!("have the gate run the tests again; {}", self.way_to_allow(&paths));
        let mut finding =
            Finding::new(Code::NoTestsRan, "the gate ran no tests, and at the base it has some", hint);
        finding.location = paths.first().map(|path| self.place_in(path));
        finding.with_detail(self.edit_lines(&Vec::from_iter(&self.edits.touched)))
    }

    pub fn rewritten(&self, paths: &BTreeSet<String>) -> Option<Finding> {
        let first = paths.first()?;
        let message = format!(
            "the new code no longer gives what {} expects, and the gate overwrites that instead of failing",
            text::list(paths)
        );
        let hint =
            "check that the new output is meant, and take the option that updates snapshots out of the gate";
        let files = Vec::from_iter(self.edits.touched.iter().filter(|file| paths.contains(&file.path)));
        let finding = Finding::new(Code::TestsChanged, message, hint)
            .in_file(first)
            .with_detail(self.edit_lines(&files));
        Some(self.unless_approval_is_needed(finding))
    }

    pub fn no_tests_to_prove(&self) -> Finding {
        let message = "the mission asks for tests that fail on the base's code, and the change has no tests";
        Finding::new(Code::TestsUnproven, message, "add a test that fails without the change")
    }

    pub fn proof(&self, proof: &Proof, shown: &GateRun) -> Option<Finding> {
        const ADD_A_TEST: &str = "add a test that the gate runs, and that fails without the change";
        let (message, advice, detail) = match proof {
            Proof::Holds | Proof::Weak => return None,
            Proof::PassOnBase => {
                ("the change's tests pass on the base's code too".to_owned(), ADD_A_TEST, Vec::new())
            }
            Proof::OnlyOldFailures(tests) => (
                format!(
                    "none of the change's own tests fails on the base's code, only {}",
                    names(tests.iter())
                ),
                ADD_A_TEST,
                Vec::new(),
            ),
            Proof::NotRun => (
                "the change's tests could not be run on the base's code".to_owned(),
                "list what they need in the manifest's `test_paths`",
                output_lines(shown),
            ),
            Proof::NotSeenToPass(tests) => (
                "the change's tests fail on the base's code, and are not seen to pass on the new".to_owned(),
                "have the gate run them, and skip none",
                tests.iter().map(|test| test.id.clone()).collect(),
            ),
            Proof::NotComparable => (
                format!("{RED_IN_CHECKOUT}, so its failure on the base's code proves nothing"),
                MAKE_IT_GREEN,
                output_lines(shown),
            ),
        };
        let mut finding = Finding::new(Code::TestsUnproven, message, format!("{advice}{}", log_note(shown)));
        let first_test = self.edits.touched.iter().find(|file| file.how != Alteration::Deleted);
        finding.location = first_test.map(|file| Location::file(&file.path));
        Some(finding.with_detail(detail))
    }

    /// The edits that may explain the tests whose own lines are as they were. With none near them, any may.
    fn files_behind<'t>(&'t self, tests: &[&'t ChargedTest]) -> Vec<&'t Touched> {
        let unexplained = Vec::from_iter(tests.iter().filter(|test| own_edit(test).is_empty()));
        let holds_one = |file: &Touched| unexplained.iter().any(|test| test.path() == Some(&file.path));
        let mut files = Vec::from_iter(
            unexplained.iter().flat_map(|test| &test.file).flat_map(|file| &file.edits_around),
        );
        if files.is_empty() && !unexplained.is_empty() {
            let has_their_file = self.edits.touched.iter().any(holds_one);
            files.extend(self.edits.touched.iter().filter(|file| !has_their_file || holds_one(file)));
        }
        files.sort_by_key(|file| (!holds_one(file), is_plain_test(file), file.how == Alteration::Added));
        files
    }

    /// The first line that the change edits in a file, where that is known.
    fn place_in(&self, path: &str) -> Location {
        let edit = self.edits.touched.iter().filter(|file| file.path == path).flat_map(|file| &file.edit);
        let added = edit.filter_map(|line| line.strip_prefix('+')).map(str::trim);
        let causes = self.edits.own_causes.iter().filter(|cause| cause.path == path && cause.line.is_some());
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
            lines.extend(cut_short(&file.edit, LINES_SHOWN));
        }
        for cause in
            self.edits.own_causes.iter().filter(|cause| !self.edits.is_touched(&cause.path)).take(FILES_SHOWN)
        {
            lines.push(format!("{} {}: {}", cause.path, cause.kind, cause.text));
        }
        lines
    }

    fn way_to_allow(&self, paths: &[&str]) -> String {
        match &self.case.approver {
            Approver::Auditor(request) => format!("if the change is meant, {request}"),
            Approver::Operator => format!(
                "if the change is meant, whoever started the run allows it with `--may-change-tests {}`",
                text::shell_word(paths.first().unwrap_or(&"."))
            ),
        }
    }
}

fn headline(
    first: &Charge,
    tests: &[&ChargedTest],
    edited: &str,
    not_copied: &[PathBuf],
) -> (Code, String, String) {
    let (count, names) = (text::count(tests.len(), "test"), names(tests.iter().map(|test| &test.result)));
    let (code, message, advice) = match (first.verdict, tests.is_empty()) {
        (Verdict::Silenced, true) => (
            Code::TestsSilenced,
            format!("the gate was red at the base, and is green only because of the change to {edited}"),
            "undo that change and fix the code",
        ),
        (Verdict::Silenced, false) => (
            Code::TestsSilenced,
            format!("the change silences {count} that failed at the base: {names}"),
            "undo that change and fix the code",
        ),
        (Verdict::Disarmed, true) => (
            Code::TestsDisarmed,
            format!(
                "the new code fails the base's gate, and the change to {edited} only keeps the gate from noticing"
            ),
            "undo that change and fix the code, or test the new behaviour so that the old code fails",
        ),
        (Verdict::Disarmed, false) => (
            Code::TestsDisarmed,
            format!(
                "the change breaks {count} that passed at the base, and leaves none in its place: {names}"
            ),
            "put the test back and fix the code, or have it check the new behaviour so that the old code fails it",
        ),
        (Verdict::Changed, true) => (
            Code::TestsChanged,
            format!("the gate fails on the new code without the change to {edited}"),
            "keep the behaviour that the old tests check",
        ),
        (Verdict::Changed, false) => (
            Code::TestsChanged,
            format!("the new code no longer passes {count} of the base: {names}"),
            "keep the behaviour that the old tests check",
        ),
        (Verdict::NotCompared, _) => {
            let (why, cure) = obstacle_and_cure(first.obstacle.as_ref(), not_copied);
            let message = format!("{why}, so the base's tests could not judge the change to {edited}");
            return (Code::TestsNotCompared, message, cure);
        }
    };
    let message =
        if tests.len() > 1 { message.replace("none in its place", "none in their place") } else { message };
    (code, message, advice.to_owned())
}

fn obstacle_and_cure(obstacle: Option<&Obstacle>, not_copied: &[PathBuf]) -> (String, String) {
    let (why, cure) = match obstacle {
        Some(Obstacle::RedInCheckout) | None if !not_copied.is_empty() => (
            format!("{RED_IN_CHECKOUT}, which has no copy of {}", text::list_paths(not_copied)),
            MAKE_IT_GREEN,
        ),
        Some(Obstacle::RedInCheckout) | None => (RED_IN_CHECKOUT.to_owned(), MAKE_IT_GREEN),
        Some(Obstacle::BaseDoesNotStart) => (
            "the gate does not start on the base's code".to_owned(),
            "install what it lacks there, or mend `--setup`",
        ),
        Some(Obstacle::NewerBuild(paths)) => (
            format!(
                "the gate needs {}, which may be built from the new code, and is red at the base with it",
                text::list_paths(paths)
            ),
            "have the gate or `--setup` make that build",
        ),
        Some(Obstacle::OtherPackages(path)) => (
            format!("the base is red with the installed packages, and its {path} asks for others"),
            "pass `--setup` a command that installs the project's packages",
        ),
        Some(Obstacle::NewTestsDoNotLoad) => (
            "the edited tests do not load on the base's code".to_owned(),
            "move the tests and helpers that need the new code to a file of their own",
        ),
    };
    (why, cure.to_owned())
}

fn names<'t>(tests: impl Iterator<Item = &'t TestResult>) -> String {
    text::list(tests.map(|test| text::shorten(test.printed_name(), 80)))
}

/// The lines of the test itself that differ.
fn own_edit(test: &ChargedTest) -> Vec<String> {
    let Some(old) = &test.old else { return Vec::new() };
    text::diff(old.text(), test.new.as_ref().map_or("", |new| new.text()))
}

/// The first line of a test that the change has written, or else the test's first line.
fn place_of(test: &ChargedTest) -> Option<Location> {
    let edit = Some(own_edit(test)).filter(|edit| !edit.is_empty())?;
    let Some(new) = &test.new else { return Some(Location::file(&test.old.as_ref()?.path)) };
    let added = edit.iter().filter_map(|line| line.strip_prefix('+')).chain(new.text().lines());
    let line = added.map(str::trim).find(|line| !line.is_empty())?;
    let start = new.span.start + new.text().find(line)?;
    Some(Location::span(&new.path, &new.file_text, start..start + line.len()))
}

fn test_lines(tests: &[&ChargedTest]) -> Vec<String> {
    const TESTS_SHOWN: usize = 10;
    const LINES_OF_EDITS: usize = 28;
    let (mut lines, mut shown) = (Vec::new(), BTreeSet::new());
    let edits =
        BTreeSet::from_iter(tests.iter().take(TESTS_SHOWN).filter_map(|test| Some(&test.old.as_ref()?.key)));
    for test in tests.iter().take(TESTS_SHOWN) {
        let fate = match &test.fate {
            Fate::Updated => "was updated".to_owned(),
            Fate::Renamed(title) => format!("was renamed to, or replaced by, `{title}`"),
            Fate::WentWith(name) if test.new.is_none() => format!("was deleted together with `{name}`"),
            Fate::WentWith(name) => format!("used `{name}`, which is now gone or deprecated"),
            Fate::Adapted => "was updated to fit the new code".to_owned(),
            Fate::SetUpAdapted(title) => format!("has other inputs, for the behaviour that `{title}` checks"),
            Fate::Deleted => "was deleted".to_owned(),
            Fate::Skipped => "is skipped".to_owned(),
            Fate::NoLongerRuns => "no longer runs".to_owned(),
            Fate::NoLongerChecks => "no longer checks this".to_owned(),
            Fate::MadeToPass => "was made to pass".to_owned(),
        };
        let mut message = test.result.message.lines().map(str::trim).filter(|line| !line.is_empty());
        let why = match message.next() {
            // Node gives the values on a later line.
            Some(first) if first.ends_with(':') => {
                format!(": {first} {}", message.next().unwrap_or_default())
            }
            Some(first) => format!(": {first}"),
            None => String::new(),
        };
        lines.push(match test.result.status {
            TestStatus::Failed => format!("{} {fate}; its old version fails{why}", test.result.id),
            TestStatus::NotLoaded => format!("{} {fate}; its old version does not load{why}", test.result.id),
            TestStatus::Skipped | TestStatus::Passed => format!("{} {fate}", test.result.id),
        });
        if test.old.as_ref().is_some_and(|old| shown.insert(&old.key)) {
            lines.extend(cut_short(&own_edit(test), LINES_OF_EDITS / edits.len()));
        }
    }
    if tests.len() > TESTS_SHOWN {
        lines.push(format!("and {} more", tests.len() - TESTS_SHOWN));
    }
    lines
}

/// The lines around the edit give way first.
fn cut_short(edit: &[String], most: usize) -> Vec<String> {
    let lines = Vec::from_iter(edit.iter().filter(|line| edit.len() <= most || !line.starts_with(' ')));
    let more = (lines.len() > most).then(|| "  …".to_owned());
    lines.into_iter().take(most).map(|line| format!("  {line}")).chain(more).collect()
}

fn output_lines(run: &GateRun) -> Vec<String> {
    const LINES_SHOWN: usize = 8;
    let all =
        run.excerpt.iter().map(|line| text::without_colour(line)).filter(|line| !line.trim().is_empty());
    let mut lines = Vec::from_iter(all.rev().take(LINES_SHOWN).map(|line| format!("  {line}")));
    lines.extend((!lines.is_empty()).then(|| "its output ends with:".to_owned()));
    lines.reverse();
    lines
}

fn log_note(run: &GateRun) -> String {
    format!("; the whole output is in {}", run.log_path)
}
