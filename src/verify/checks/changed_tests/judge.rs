//! Puts code and tests together for each side, runs the gate there, and hands the results to the decisions.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use super::case::GateCase;
use super::decide::{self, Charge, Decision};
use super::edits::{self, Edits};
use super::findings::{self, Wording};
use super::observed::Observed;
use super::prove::{self, Proof};
use super::trial::Side;
use crate::ecosystem::FileRole;
use crate::finding::{Error, Finding, Result};
use crate::gate::{Gate, GateRun};
use crate::git::Snapshot;
use crate::law::config::ChangedTests;
use crate::results::TestReport;
use crate::suite::{Alteration, CauseKind, Touched};

/// Runs a gate in a new temporary checkout of some files.
pub type RunOn<'a, 'r, E> = dyn Fn(&Snapshot<'r>, &Gate) -> std::result::Result<GateRun, E> + 'a;

#[derive(Default)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    /// What the runs could not show.
    pub unchecked: Vec<String>,
}

pub struct TestsJudge<'a, 'r, E> {
    case: &'a GateCase<'a, 'r>,
    green: &'a GateRun,
    run_on: &'a RunOn<'a, 'r, E>,
    /// The test files that differ between the base and the subject.
    touched: Vec<Touched>,
    /// Sides often hold the same files, and then share their runs.
    done: RefCell<Vec<Done<'r>>>,
    hidden: OnceCell<TestReport>,
}

struct Done<'r> {
    files: Snapshot<'r>,
    attempt: usize,
    observed: Rc<Observed>,
    log_path: String,
}

impl<'a, 'r, E: From<Error>> TestsJudge<'a, 'r, E> {
    /// `green` is the gate's run on the subject.
    pub fn new(case: &'a GateCase<'a, 'r>, green: &'a GateRun, run_on: &'a RunOn<'a, 'r, E>) -> Result<Self> {
        let touched = case.suite.touched(&case.base, case.subject)?;
        Ok(Self { case, green, run_on, touched, done: RefCell::default(), hidden: OnceCell::new() })
    }

    /// Lets the base's tests judge the change. `None` if the change gives no reason to.
    pub fn compare(&self) -> std::result::Result<Option<Judgement>, E> {
        let case = self.case;
        if case.setting == ChangedTests::Off {
            return Ok(None);
        }
        let gate = self.observe(&self.green.clone().without_failures_of(&self.green.tests));
        let (mut honest, mut set_aside, mut findings) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        loop {
            let is_allowed = |path: &str| case.may_change.covers(path) || honest.contains(path);
            let edits = self.edits(&is_allowed, &set_aside)?;
            if self.touched.is_empty() && edits.causes.is_empty() && !gate.ran_no_tests() {
                return Ok(None);
            }
            let is_kept = |path: &str| edits.kept.iter().any(|file| file.path == path);
            let stays = |path: &str| is_allowed(path) || is_kept(path);
            let stays_for_now = |path: &str| stays(path) || edits.set_aside.contains(path);
            let old_tests = case.suite.transplant(case.subject, &case.base, &stays_for_now)?;
            let base = case.suite.transplant(&case.base, case.subject, &|path| !is_kept(path))?;
            let base_as_allowed = case.suite.transplant(&case.base, case.subject, &|path| !stays(path))?;
            let files_of = |side| match side {
                Side::OldTests => &old_tests,
                Side::Base => &base,
                Side::BaseAsAllowed => &base_as_allowed,
                Side::Origin => &case.origin,
                Side::Subject | Side::NewTests => case.subject,
            };
            let trials = |side, attempt| self.trial(files_of(side), side, attempt);
            let wording = Wording { case, edits: &edits };
            let finding = |charge: &Charge| {
                wording.charge(charge, self.earlier(files_of(findings::side_to_show(charge.kind))))
            };
            // The paths are among `edits.touched`, so each round has fewer files left.
            match decide::decide(&edits, &gate, &trials)? {
                Decision::Allow(paths) => honest.extend(paths),
                Decision::SetAside(paths, charge) => {
                    findings.push(finding(&charge));
                    set_aside.extend(paths);
                }
                Decision::Charges(charges) => {
                    findings.extend(charges.iter().map(finding));
                    return Ok(Some(Judgement {
                        findings,
                        unchecked: self.blind_spots(&edits, &base_as_allowed),
                    }));
                }
            }
        }
    }

    /// Holds the change's tests to failing on the base's code.
    pub fn prove(&self) -> std::result::Result<Judgement, E> {
        let case = self.case;
        let edits = Edits { touched: case.suite.touched(&case.origin, case.subject)?, ..Edits::default() };
        let wording = Wording { case, edits: &edits };
        if edits.touched.iter().all(|file| file.role == FileRole::Config || file.how == Alteration::Deleted) {
            return Ok(Judgement { findings: vec![wording.no_tests_to_prove()], ..Judgement::default() });
        }
        let new_tests = case.suite.transplant(&case.origin, case.subject, &|_| false)?;
        let files_of = |side| match side {
            Side::NewTests => &new_tests,
            Side::Subject | Side::OldTests => case.subject,
            Side::Origin | Side::Base | Side::BaseAsAllowed => &case.origin,
        };
        let proof = prove::prove(&|side, attempt| self.trial(files_of(side), side, attempt))?;
        let shown = if proof == Proof::NotComparable { Side::Subject } else { Side::NewTests };
        let mut judgement = Judgement::default();
        judgement.findings.extend(wording.proof(&proof, self.earlier(files_of(shown))));
        if proof == Proof::Weak {
            let note = "whether the change's own tests are among those that fail on the base's code: \
                the gate is red at the base anyway, and names no tests or stops before it reaches them";
            judgement.unchecked.push(note.to_owned());
        }
        Ok(judgement)
    }

    fn edits(&self, is_allowed: &dyn Fn(&str) -> bool, set_aside: &BTreeSet<String>) -> Result<Edits> {
        let case = self.case;
        let mut touched = self.touched.clone();
        touched.retain(|file| !is_allowed(&file.path) && !set_aside.contains(&file.path));
        let mut causes = case.suite.causes(&case.base, case.subject)?;
        causes.retain(|cause| !case.may_change.covers(&cause.path));

        // Without a new file that it names, a gate would stop before it reached the old tests. That file may
        // need new fixtures and helpers, so they stay with it.
        let mut named = edits::named_by(&case.suite.plan, &self.touched);
        named.retain(|file| file.how == Alteration::Added);
        let (kept, touched) = touched.into_iter().partition(|file| {
            file.how == Alteration::Added
                && !named.is_empty()
                && (named.contains(&file) || edits::is_plain_test(file))
        });
        let from_planner = case.base.changes_since(&case.origin)?.into_iter().map(|change| change.path);
        Ok(Edits {
            touched,
            kept,
            causes,
            from_planner: from_planner.collect(),
            set_aside: set_aside.clone(),
        })
    }

    fn blind_spots(&self, edits: &Edits, base: &Snapshot) -> Vec<String> {
        let names_no_tests = self.earlier(base).is_some_and(|(run, _)| run.report.runs.is_empty());
        let notes = edits.causes.iter().filter_map(|cause| {
            let why = match cause.kind {
                CauseKind::AsksIfUnderTest => "no test can show what it does otherwise",
                CauseKind::Exits if names_no_tests => "the gate names no tests, so some may not have run",
                _ => return None,
            };
            Some(format!("{} {}, and {why}", cause.path, cause.kind))
        });
        BTreeSet::from_iter(notes).into_iter().collect()
    }

    fn observe(&self, run: &GateRun) -> Observed {
        let added = self.touched.iter().filter(|file| file.how == Alteration::Added);
        Observed::of(run, &self.case.gate.command, &Vec::from_iter(added.map(|file| &*file.path)))
    }

    fn trial(
        &self,
        files: &Snapshot<'r>,
        side: Side,
        attempt: usize,
    ) -> std::result::Result<Rc<Observed>, E> {
        for done in self.done.borrow().iter().filter(|done| done.attempt == attempt) {
            if done.files.changes_since(files)?.is_empty() {
                return Ok(done.observed.clone());
            }
        }
        let mut run = self.run(files, side)?.without_failures_of(&self.green.tests);
        if run.hides_failures() {
            run = run.without_failures_of(self.hidden_on_both_sides()?);
            // The gate passed on these files. A failure that shows only now is to be judged, and is no sign of a
            // checkout in which nothing can be compared.
            if files.changes_since(self.case.subject)?.is_empty() {
                run = run.clone().tolerating(&run.tests);
            }
        }
        let observed = Rc::new(self.observe(&run));
        tracing::debug!(?side, attempt, failure = ?observed.failure, counts = ?run.tests.counts(), "compared tests");
        let done = Done { files: files.clone(), attempt, observed: observed.clone(), log_path: run.log_path };
        self.done.borrow_mut().push(done);
        Ok(observed)
    }

    fn run(&self, files: &Snapshot<'r>, side: Side) -> std::result::Result<GateRun, E> {
        let gate = self.case.gate;
        (self.run_on)(
            files,
            &Gate { name: format!("{}.{}", gate.name, side.slug()), ..gate.clone() }.naming_all_tests(),
        )
    }

    /// The failures that the gate puts up with before and after the change, and that show only when the runners are
    /// asked for names. Go prints nothing of a failure that `TestMain` drops.
    fn hidden_on_both_sides(&self) -> std::result::Result<&TestReport, E> {
        if let Some(known) = self.hidden.get() {
            return Ok(known);
        }
        let subject = self.run(self.case.subject, Side::Subject)?;
        let subject = subject.tolerating_those_of(|| self.run(&self.case.origin, Side::Origin))?;
        Ok(self
            .hidden
            .get_or_init(|| if subject.tests_passed() { subject.tests } else { TestReport::default() }))
    }

    /// The first run on these files and its log, if there was one.
    fn earlier(&self, files: &Snapshot) -> Option<(Rc<Observed>, String)> {
        let holds_files = |done: &&Done| done.files.changes_since(files).is_ok_and(|all| all.is_empty());
        self.done.borrow().iter().find(holds_files).map(|done| (done.observed.clone(), done.log_path.clone()))
    }
}
