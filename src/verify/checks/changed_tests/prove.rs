//! Whether the change's tests fail on the base's code, and pass on the new.

use std::collections::HashMap;

use super::case::GateCase;
use super::edits::Edits;
use super::findings::Wording;
use super::judge::Judgement;
use super::results::{has_run_tests, is_green};
use super::trials::{Host, Side, Trial, Trials};
use crate::ecosystem::FileRole;
use crate::finding::{Finding, Result};
use crate::gate::GateRun;
use crate::results::{TestResult, TestStatus};
use crate::suite::{Alteration, Narrowing, TestIndex};

#[derive(Debug, Clone, PartialEq)]
pub enum Proof {
    Holds,
    /// The base is red without the change's tests too, and the runner names no tests or stops before it reaches them.
    Weak,
    PassOnBase,
    /// Only these fail on the base's code, and they do so without the change's tests too.
    OnlyOldFailures(Vec<TestResult>),
    /// The gate did not get as far as running them on the base's code.
    NotRun,
    /// They fail on the base's code, and are skipped or missing on the new.
    NotSeenToPass(Vec<TestResult>),
    /// The change itself is red in a temporary checkout.
    NotComparable,
}

/// Holds the change's tests to failing on the code of `case.origin`.
pub fn prove<'r>(case: &GateCase<'_, 'r>, green: &GateRun, host: &Host<'_, 'r>) -> Result<Judgement> {
    let case = &GateCase { base: case.origin.clone(), ..case.clone() };
    let edits = Edits { touched: case.suite.touched(&case.origin, case.subject)?, ..Edits::default() };
    let wording = Wording { case, edits: &edits };
    if edits.touched.iter().all(|file| file.role == FileRole::Config || file.how == Alteration::Deleted) {
        return Ok(Judgement { findings: vec![wording.no_tests_to_prove()], ..Judgement::default() });
    }
    let trials = Trials::new(case, &edits, green, host)?;
    let new = TestIndex::of(&case.suite, case.subject, &[])?;
    let whole = |side: Side, attempt| {
        trials.run(&trials.files_of(side)?, Trial { with_checkers: true, ..side.attempt(attempt) })
    };
    let in_part = |side: Side, attempt| {
        let (files, keeps_file) = (trials.files_of(side)?, |path: &str| edits.is_touched(path));
        let to = Narrowing { leaves_out: &|test| !keeps_file(&test.path), keeps_file: &keeps_file };
        let files = case.suite.narrowed(&files, &TestIndex::of(&case.suite, &files, &[&new])?, &to)?;
        trials.run(&files, Trial { is_partial: true, ..side.attempt(attempt) })
    };
    // Any test may depend on a fixture or a helper. A run of some tests may be red for that alone, so it takes names.
    let is_enough = edits.touched.iter().all(|file| new.declares_tests_in(&file.path))
        && in_part(Side::NewTests, 0)?.tests.red_tests().next().is_some()
        && is_green(&in_part(Side::Subject, 0)?);
    let run: &dyn Fn(Side, usize) -> Result<GateRun> = if is_enough { &in_part } else { &whole };
    let has_no_old_tests = !Edits::of(case)?.kept.is_empty();
    let proof = proof(
        run,
        has_no_old_tests,
        case.suite.plan.may_run_unnamed_tests() || case.suite.plan.has_checkers(),
    )?;
    let shown = run(if proof == Proof::NotComparable { Side::Subject } else { Side::NewTests }, 0)?;
    let mut judgement =
        Judgement { findings: Vec::from_iter(wording.proof(&proof, &shown)), ..Judgement::default() };
    if proof == Proof::Weak {
        let note = "whether the change's own tests are among those that fail on the base's code: \
            the gate is red at the base anyway, and names no tests or stops before it reaches them";
        judgement.unchecked.push(note.to_owned());
    }
    if proof != Proof::NotComparable {
        host.sides.keep_results(judgement.findings.iter().any(Finding::is_error));
    }
    Ok(judgement)
}

struct Observed {
    run: GateRun,
    statuses: HashMap<String, TestStatus>,
}

impl Observed {
    fn of(run: GateRun) -> Self {
        Self { statuses: run.tests.tests.iter().map(|test| (test.id.clone(), test.status)).collect(), run }
    }

    fn status_of(&self, test: &TestResult) -> Option<TestStatus> {
        self.statuses.get(&test.id).copied()
    }
}

/// `needs_new_files` is set if the gate cannot start without the change's tests, and `has_other_steps` if it can fail
/// for something other than named tests and their coverage.
fn proof(
    run: &dyn Fn(Side, usize) -> Result<GateRun>,
    needs_new_files: bool,
    has_other_steps: bool,
) -> Result<Proof> {
    let observe = |side, attempt| run(side, attempt).map(Observed::of);
    let first = observe(Side::NewTests, 0)?;
    if is_green(&first.run) {
        return Ok(Proof::PassOnBase);
    }
    // A flaky test proves nothing.
    let second = observe(Side::NewTests, 1)?;
    let mut red = Vec::from_iter(first.run.tests.red_tests().cloned());
    let has_names = !red.is_empty();
    red.retain(|test| second.status_of(test) >= Some(TestStatus::Failed));
    if is_green(&second.run) || (has_names && red.is_empty()) {
        return Ok(Proof::PassOnBase);
    }
    let subject = observe(Side::Subject, 0)?;
    if !is_green(&subject.run) {
        return Ok(Proof::NotComparable);
    }
    let origin = observe(Side::Origin, 0)?;
    if red.is_empty() {
        return Ok(match () {
            _ if first.run.ending.is_failure_to_start() => Proof::NotRun,
            _ if has_run_tests(&first.run) && first.run.tests.gap.is_none() && !has_other_steps => {
                Proof::PassOnBase
            }
            _ if !shows_new_tests_passing(&subject, &origin, None) => Proof::NotSeenToPass(Vec::new()),
            _ if is_green(&origin.run) || origin.run.ending.is_failure_to_start() || needs_new_files => {
                Proof::Holds
            }
            _ => Proof::Weak,
        });
    }
    let (old, mut own): (Vec<_>, Vec<_>) =
        red.into_iter().partition(|test| origin.status_of(test) == Some(test.status));
    if own.is_empty() {
        let is_unreached =
            |test: &TestResult| first.status_of(test).is_none() && origin.status_of(test).is_none();
        let mut passed = subject.run.tests.with_status(TestStatus::Passed);
        let stopped_early = first.run.tests.names_are_complete() && passed.any(is_unreached);
        return Ok(if stopped_early { Proof::Weak } else { Proof::OnlyOldFailures(old) });
    }
    own.retain(|test| !is_seen_to_pass(test, &subject, &origin));
    Ok(if own.is_empty() { Proof::Holds } else { Proof::NotSeenToPass(own) })
}

fn is_seen_to_pass(test: &TestResult, subject: &Observed, origin: &Observed) -> bool {
    let has_tests = subject.run.tests.counts().passed > 0;
    if test.status == TestStatus::NotLoaded {
        return has_tests && shows_new_tests_passing(subject, origin, test.file.as_deref());
    }
    match subject.status_of(test) {
        Some(status) => status == TestStatus::Passed,
        None => has_tests && !subject.run.tests.names_are_complete(),
    }
}

/// For a failure that names no single test: one of the added tests passes, or any test if none was added.
/// With `file`, the tests that are known to stand elsewhere are left aside.
fn shows_new_tests_passing(subject: &Observed, origin: &Observed, file: Option<&str>) -> bool {
    if !subject.run.tests.names_are_complete() {
        return true;
    }
    let mut tests = Vec::from_iter(&subject.run.tests.tests);
    let is_in_file = |test: &&TestResult| file.is_some() && test.file.as_deref() == file;
    if tests.iter().any(is_in_file) {
        tests.retain(is_in_file);
    }
    let is_added = |test: &&TestResult| origin.status_of(test).is_none();
    if tests.iter().any(is_added) {
        tests.retain(is_added);
    }
    tests.iter().any(|test| test.status == TestStatus::Passed)
}
