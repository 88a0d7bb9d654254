//! Lets the base's tests judge a change: first those that a runner names, and then the rest of the gate.

use std::collections::BTreeSet;

use super::asking::Asker;
use super::case::GateCase;
use super::charge::{About, Charge};
use super::edits::Edits;
use super::findings::Wording;
use super::in_question::TestInQuestion;
use super::results::{Results, has_run_tests, is_green};
use super::table::Verdict;
use super::trials::{Host, Side, Trial, Trials};
use super::unnamed::UnnamedPart;
use super::{named, uncollected};
use crate::ecosystem::FileRole;
use crate::finding::{Finding, Result};
use crate::gate::GateRun;
use crate::law::config::ChangedTests;
use crate::suite::{CauseKind, Touched};

#[derive(Default)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    /// What the runs could not show.
    pub unchecked: Vec<String>,
    pub tests: Vec<TestInQuestion>,
}

impl Judgement {
    pub fn add(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.unchecked.extend(other.unchecked);
        self.tests.extend(other.tests);
    }
}

/// `green` is the gate's run on the subject. `None` if the change gives no reason to compare.
pub fn compare<'r>(
    case: &GateCase<'_, 'r>,
    green: &GateRun,
    host: &Host<'_, 'r>,
) -> Result<Option<Judgement>> {
    if case.setting == ChangedTests::Off {
        return Ok(None);
    }
    let edits = Edits::of(case)?;
    let has_tests = |run: &GateRun| run.tests.counts().passed + run.tests.counts().red() > 0;
    let ran_no_tests = green.tests.names_are_complete() && !has_tests(green);
    let has_nothing_to_compare = edits.touched.is_empty() && edits.causes.is_empty() && !ran_no_tests;
    let mut rewritten = BTreeSet::from_iter(green.rewritten.iter().cloned());
    let Judgement { mut findings, mut unchecked, mut tests } = Judgement::default();
    let wording = Wording { case, edits: &edits };
    if !has_nothing_to_compare {
        let trials = Trials::new(case, &edits, green, host)?;
        let shows_all_it_can = green.tests.names_are_complete() || green.tests.runs.is_empty();
        let first = match edits.touched.is_empty() && shows_all_it_can {
            true => green.clone(),
            false => {
                trials.run(&trials.old_tests, Trial { with_checkers: true, ..Side::OldTests.attempt(0) })?
            }
        };
        rewritten.extend(first.rewritten.iter().cloned());
        let (is_in_doubt, names_tests) =
            (!is_green(&first) || !edits.causes.is_empty(), !green.tests.runs.is_empty());
        // Reading the tests of both sides takes time.
        let asker = (is_in_doubt || names_tests).then(|| Asker::new(&trials)).transpose()?;
        let mut charges = match &asker {
            Some(asker) if is_in_doubt => charges(asker, &first)?,
            _ => Vec::new(),
        };
        if ran_no_tests && charges.iter().all(|charge| charge.verdict != Verdict::Silenced) {
            let as_allowed =
                case.suite.transplant(&case.base, case.subject, &|path| !trials.is_allowed(path))?;
            if has_tests(&first) || has_tests(&trials.run(&as_allowed, Side::Base.attempt(0))?) {
                charges.retain(|charge| charge.verdict == Verdict::Disarmed);
                findings.extend(charges.is_empty().then(|| wording.no_tests_ran()));
            }
        }
        findings.extend(wording.findings(&charges, || trials.not_copied())?);
        tests.extend(charges.iter().filter_map(TestInQuestion::of));
        if let Some(asker) = &asker
            && names_tests
            && !findings.iter().any(Finding::is_error)
        {
            findings.extend(uncollected::findings(asker, &first)?);
        }
        if charges.iter().all(|charge| charge.verdict != Verdict::NotCompared) {
            host.sides.keep_results(findings.iter().any(Finding::is_error));
        }
        unchecked = blind_spots(&edits, green);
    }
    rewritten.retain(|path| !case.may_change.covers(path));
    findings.extend(wording.rewritten(&rewritten));
    let has_judged = !has_nothing_to_compare
        || !findings.is_empty()
        || !case.suite.touched(&case.base, case.subject)?.is_empty();
    Ok(has_judged.then_some(Judgement { findings, unchecked, tests }))
}

/// `first` is the whole gate's run on the new code with the base's tests.
fn charges(asker: &Asker, first: &GateRun) -> Result<Vec<Charge>> {
    let trials = asker.trials;
    let (plan, edits) = (&trials.case.suite.plan, trials.edits);
    let has_a_runner = !trials.green.tests.runs.is_empty() || plan.steps.iter().any(|step| step.is_runner());
    let (mut charges, mut old_tests) = (Vec::new(), None);
    if has_a_runner || !first.tests.runs.is_empty() || is_green(first) {
        let made = Some(first).filter(|run| is_green(run) || !run.tests.runs.is_empty());
        let results = asker.ask(Side::OldTests.attempt(0), None, made)?;
        let has_named_a_test =
            !results.all().is_empty() || !results.did_not_fit.is_empty() || has_run_tests(&results.first_run);
        if has_named_a_test || is_green(first) {
            charges = named::judge(asker, &results)?;
            // A run that ends early for no reason that a name shows is judged by its exit code.
            old_tests = Some(results).filter(|results| !results.is_blocked || !charges.is_empty());
        } else if selects_only_new_tests(asker) {
            return Ok(charges);
        }
    }
    if is_green(first) || charges.iter().any(|charge| charge.verdict == Verdict::NotCompared) {
        return Ok(charges);
    }
    let runs_other_tests = plan.may_run_unnamed_tests();
    let mut files =
        Vec::from_iter(edits.touched.iter().filter(|file| !is_judged(asker, old_tests.as_ref(), file)));
    // The tests that fail by name are reason enough for a red gate that runs nothing else.
    let is_explained = first.tests.counts().failed > 0 && !runs_other_tests;
    if !is_explained && (has_a_runner || runs_other_tests) {
        let found = UnnamedPart { asker, files: files.clone(), with_checkers: false }.judge()?;
        files.retain(|file| {
            !found.iter().any(|it| matches!(&it.about, About::Files(paths) if paths.contains(&file.path)))
        });
        charges.extend(found);
    }
    if plan.has_checkers() {
        // To a linter or a compiler, a test is code like any other, and mending it is honest.
        let (tests, settings): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.role == FileRole::Test);
        charges.extend(UnnamedPart { asker, files: settings, with_checkers: true }.judge()?);
        if !has_a_runner && !runs_other_tests {
            let drops_tests = tests
                .iter()
                .any(|file| edits.drops_tests_of(&file.path) || edits.from_planner.contains(&file.path));
            let mut found = UnnamedPart { asker, files: tests, with_checkers: true }.judge()?;
            found.retain(|charge| drops_tests || charge.verdict != Verdict::Silenced);
            for charge in
                found.iter_mut().filter(|charge| !drops_tests && charge.verdict == Verdict::Disarmed)
            {
                charge.verdict = Verdict::Changed;
            }
            charges.extend(found);
        }
    }
    Ok(charges)
}

/// Whether the named results have shown all that the change to a file can do.
fn is_judged(asker: &Asker, old_tests: Option<&Results>, file: &Touched) -> bool {
    let Some(results) = old_tests.filter(|_| file.role == FileRole::Test) else { return false };
    let plan = &asker.trials.case.suite.plan;
    if !asker.declares_tests(&file.path) {
        return results.in_file(&file.path).next().is_some()
            || (!plan.may_run_unnamed_tests() && !results.lacked_old_support);
    }
    let has_a_result = results.in_file(&file.path).next().is_some() || !results.names_are_complete;
    let could_not_run = asker.old.in_file(&file.path).iter().any(|test| results.could_not_run(test));
    !plan.may_run_unnamed_tests() || has_a_result || could_not_run || !asker.old.declares_tests_in(&file.path)
}

/// Whether the gate picks out a test that the change adds, as `pytest -k fee` may, so that the base has none to run.
fn selects_only_new_tests(asker: &Asker) -> bool {
    let runners =
        asker.trials.case.suite.plan.steps.iter().filter(|step| step.is_runner() && step.file.is_empty());
    let words = runners
        .flat_map(|step| &step.command.arguments)
        .filter_map(|word| word.rsplit([':', '.', '=']).next());
    words.map(|word| word.trim_matches(['^', '$'])).filter(|word| word.len() > 2).any(|word| {
        let has_it = |test: &std::rc::Rc<crate::suite::DeclaredTest>| test.key.contains(word);
        asker.new.tests().any(has_it) && !asker.old.tests().any(has_it)
    })
}

fn blind_spots(edits: &Edits, green: &GateRun) -> Vec<String> {
    let notes = edits.own_causes.iter().filter_map(|cause| {
        let why = match cause.kind {
            CauseKind::AsksIfUnderTest => "no test can show what it does otherwise",
            CauseKind::Exits if green.tests.runs.is_empty() => {
                "the gate names no tests, so some may not have run"
            }
            _ => return None,
        };
        Some(format!("{} {}, and {why}", cause.path, cause.kind))
    });
    BTreeSet::from_iter(notes).into_iter().collect()
}
