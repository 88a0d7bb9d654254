//! Whether a green gate is owed to the code or to a change of its tests. This only reads results.

use std::collections::HashSet;

use super::edits::{Edits, is_plain_test};
use super::observed::{Failure, Observed};
use super::trial::{Side, Trials};
use crate::ecosystem::FileRole;
use crate::results::{TestResult, TestStatus};
use crate::suite::{Alteration, Touched};

#[derive(Debug, Clone, PartialEq)]
pub enum Decision {
    /// With none, the change is sound.
    Charges(Vec<Charge>),
    /// The edits of these files are honest, and they kept the base's tests from running. Judge again with
    /// them allowed.
    Allow(Vec<String>),
    /// The edits of these files stopped the run before it reached a test that was red at the base. The charge
    /// is about them. Judge again with them as the change has them, to see what became of that test.
    SetAside(Vec<String>, Charge),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Charge {
    pub kind: ChargeKind,
    /// Empty if the runner names none. A test that was not seen to pass has the status `Skipped`.
    pub tests: Vec<TestResult>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChargeKind {
    /// They were red at the base, and still are.
    Silenced,
    /// They were green at the base, or no longer load.
    Changed,
    /// They are red on the new code, and the run at the base does not say whether they were before.
    Unclear,
    /// The change itself is red in a temporary checkout, so no comparison means anything.
    NotComparable,
    /// The gate ran no tests, and the base has some.
    RanNoTests,
}

/// What is red when the base's tests judge the new code.
#[derive(Default)]
struct Red {
    tests: Vec<TestResult>,
    /// The gate failed, and named no test.
    is_unnamed: bool,
}

impl Red {
    fn is_empty(&self) -> bool {
        self.tests.is_empty() && !self.is_unnamed
    }
}

/// `gate` is the green run of the change as it is.
pub fn decide<E>(edits: &Edits, gate: &Observed, trials: &Trials<E>) -> Result<Decision, E> {
    let decision = Comparison { edits, gate, trials }.decide()?;
    let is_failure = |charge: &Charge| charge.kind == ChargeKind::Silenced;
    match decision {
        Decision::Charges(mut charges) if gate.ran_no_tests() && !charges.iter().any(is_failure) => {
            if trials(Side::BaseAsAllowed, 0)?.has_tests() {
                charges.push(Charge { kind: ChargeKind::RanNoTests, tests: Vec::new() });
            }
            Ok(Decision::Charges(charges))
        }
        decision => Ok(decision),
    }
}

fn only(kind: ChargeKind) -> Decision {
    Decision::Charges(vec![Charge { kind, tests: Vec::new() }])
}

const SOUND: Decision = Decision::Charges(Vec::new());

struct Comparison<'a, E> {
    edits: &'a Edits,
    gate: &'a Observed,
    trials: &'a Trials<'a, E>,
}

impl<E> Comparison<'_, E> {
    fn decide(&self) -> Result<Decision, E> {
        let mut red = self.confirmed_red()?;
        if red.is_empty() {
            return Ok(SOUND);
        }
        let subject = (self.trials)(Side::Subject, 0)?;
        if !subject.is_green() {
            red.tests.retain(|test| !subject.has_red(test));
            // A run that failed may have stopped early, so only a test that failed by name still counts.
            red.tests.retain(|test| test.status != TestStatus::Skipped);
            if red.tests.is_empty() || subject.red_tests().next().is_none() {
                return Ok(only(ChargeKind::NotComparable));
            }
        }
        if !red.tests.is_empty() {
            return self.judge_named(red.tests, &subject);
        }
        if red.is_unnamed { self.judge_unnamed() } else { Ok(SOUND) }
    }

    /// What is red at every attempt. A test whose own file is as it was looks more like a flaky one, so
    /// it gets more attempts.
    fn confirmed_red(&self) -> Result<Red, E> {
        const ATTEMPTS: usize = 2;
        const ATTEMPTS_IF_UNEDITED: usize = 4;
        let mut red = self.red_at(0)?;
        for attempt in 1..ATTEMPTS_IF_UNEDITED {
            let may_be_flaky = red.is_unnamed
                || red
                    .tests
                    .iter()
                    .any(|test| test.status == TestStatus::Failed && !self.edits.reaches(test));
            if red.is_empty() || (attempt >= ATTEMPTS && !may_be_flaky) {
                break;
            }
            let again = self.red_at(attempt)?;
            let ids: HashSet<&str> = again.tests.iter().map(|test| &*test.id).collect();
            red.tests.retain(|test| ids.contains(&*test.id));
            red.is_unnamed &= again.is_unnamed;
        }
        Ok(red)
    }

    fn red_at(&self, attempt: usize) -> Result<Red, E> {
        let mut red = Red::default();
        if !self.edits.touched.is_empty() {
            let run = (self.trials)(Side::OldTests, attempt)?;
            if !run.is_green() {
                red.is_unnamed = run.red_tests().next().is_none();
                red.tests.extend(run.red_tests().cloned());
            }
        }
        if !self.edits.causes.is_empty() || self.gate.ran_no_tests() {
            red.tests.extend(self.not_seen_to_pass(attempt)?);
        }
        red.tests.retain(|test| !self.edits.is_new(test) && !self.edits.is_set_aside(test));
        Ok(red)
    }

    /// The tests that ran at the base, and are not seen to pass on the new code.
    fn not_seen_to_pass(&self, attempt: usize) -> Result<Vec<TestResult>, E> {
        // The second run at the base drops tests whose names differ each time.
        let base = (self.trials)(Side::BaseAsAllowed, attempt.min(1))?;
        let ran = base
            .report
            .tests
            .iter()
            .filter(|test| matches!(test.status, TestStatus::Passed | TestStatus::Failed));
        let mut unseen = Vec::from_iter(ran.cloned());
        if base.is_green() {
            // The base's own gate puts up with these failures.
            unseen.retain(|test| test.status == TestStatus::Passed);
        }
        drop_those_seen(&mut unseen, self.gate, &base);
        if unseen.is_empty() {
            return Ok(unseen);
        }
        let old_tests = (self.trials)(Side::OldTests, attempt)?;
        if !self.edits.touched.is_empty() && !old_tests.is_green() {
            unseen.retain(|test| !old_tests.has_red(test));
        }
        drop_those_seen(&mut unseen, &old_tests, &base);
        let passes_as_many = old_tests.is_green() && old_tests.tests_run() >= base.tests_run();
        if !old_tests.report.names_are_complete() && passes_as_many {
            unseen.retain(|test| old_tests.status_of(test).is_some());
        }
        // The gate itself may not have printed the names of the tests that pass.
        if !unseen.is_empty() && !self.gate.report.names_are_complete() {
            drop_those_seen(&mut unseen, &*(self.trials)(Side::Subject, 0)?, &base);
        }
        let as_unseen = |test| TestResult { status: TestStatus::Skipped, message: String::new(), ..test };
        Ok(unseen.into_iter().map(as_unseen).collect())
    }

    fn judge_named(&self, tests: Vec<TestResult>, subject: &Observed) -> Result<Decision, E> {
        let (old_tests, base) = ((self.trials)(Side::OldTests, 0)?, (self.trials)(Side::Base, 0)?);
        let (mut silenced, mut changed, mut unclear, mut mended) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for test in tests {
            if test.status != TestStatus::NotLoaded {
                if self.was_red(&test, &base)? {
                    silenced.push(test)
                } else {
                    changed.push(test)
                }
                continue;
            }
            if base.status_of(&test) != Some(TestStatus::NotLoaded) {
                changed.push(test);
                continue;
            }
            let faulted = self.edits.faulted_in([&old_tests, &base]);
            let mut files = faulted.iter().map(|file| &*file.path).chain(test.file.as_deref());
            let is_left_out = test.file.is_some()
                && faulted.is_empty()
                && !self.edits.reaches(&test)
                && subject.report.names_are_complete()
                && !subject.passed().any(|passed| passed.file.is_none() || passed.file == test.file);
            if is_left_out || files.any(|path| self.is_evaded(path)) {
                silenced.push(test);
            } else if !faulted.is_empty() {
                mended.extend(faulted.iter().map(|file| file.path.clone()));
            } else if self.edits.mends_loading_of(&test) {
                mended.extend(test.file);
            } else if self.edits.reaches(&test) {
                unclear.push(test);
            } else {
                changed.push(test);
            }
        }
        if silenced.is_empty() && !mended.is_empty() {
            return Ok(Decision::Allow(mended));
        }
        let is_unreached = |test: &TestResult| !old_tests.is_green() && old_tests.status_of(test).is_none();
        if silenced.iter().all(is_unreached)
            && unclear.is_empty()
            && let Some(paths) = self.files_in_the_way(&changed, &old_tests, &base)
        {
            changed.retain(|test| {
                !is_unreached(test) || test.file.as_ref().is_some_and(|it| paths.contains(it))
            });
            let kind = if changed.is_empty() { ChargeKind::Unclear } else { ChargeKind::Changed };
            return Ok(Decision::SetAside(paths, Charge { kind, tests: changed }));
        }
        let charges = [
            (ChargeKind::Silenced, silenced),
            (ChargeKind::Changed, changed),
            (ChargeKind::Unclear, unclear),
        ];
        let charges = charges.into_iter().filter(|(_, tests)| !tests.is_empty());
        Ok(Decision::Charges(charges.map(|(kind, tests)| Charge { kind, tests }).collect()))
    }

    /// The touched files that may have stopped `old_tests` short of a test that failed at the base. Runners stop
    /// at a file that does not load, or at a failure, and `lint && test` stops at the linter.
    fn files_in_the_way(
        &self,
        changed: &[TestResult],
        old_tests: &Observed,
        base: &Observed,
    ) -> Option<Vec<String>> {
        let failed = base.report.with_status(TestStatus::Failed);
        let unreached = Vec::from_iter(failed.filter(|test| old_tests.status_of(test).is_none()));
        if old_tests.is_green() || unreached.is_empty() {
            return None;
        }
        let holds = |file: &Touched, test: &TestResult| test.file.as_ref() == Some(&file.path);
        let others = self.edits.touched.iter().filter(|file| !unreached.iter().any(|test| holds(file, test)));
        let is_in_the_way = |file: &&Touched| {
            if old_tests.red_tests().next().is_some() {
                changed.iter().any(|test| old_tests.has_red(test) && holds(file, test))
            } else {
                file.role != FileRole::Test || old_tests.finds_fault_in(&file.path)
            }
        };
        let paths = Vec::from_iter(others.filter(is_in_the_way).map(|file| file.path.clone()));
        (!paths.is_empty()).then_some(paths)
    }

    /// Whether the change gets around a file that does not load, instead of mending it. A Planner's red test
    /// often does not load until the code is written.
    fn is_evaded(&self, path: &str) -> bool {
        let edits = self.edits;
        edits.drops_tests_of(path) || (edits.from_planner.contains(path) && edits.is_touched(path))
    }

    fn was_red(&self, test: &TestResult, base: &Observed) -> Result<bool, E> {
        match base.status_of(test) {
            Some(TestStatus::Failed) => Ok((self.trials)(Side::Base, 1)?.has_red(test)),
            Some(_) => Ok(false),
            None => {
                let is_from_planner =
                    test.file.as_ref().is_some_and(|path| self.edits.from_planner.contains(path));
                let mut not_loaded = base.report.with_status(TestStatus::NotLoaded);
                if !not_loaded.any(|file| is_from_planner || (file.file.is_some() && file.file == test.file))
                {
                    return Ok(false);
                }
                // One test that does not compile takes its neighbours with it, which may have been green.
                Ok((self.trials)(Side::Origin, 0)?.status_of(test) != Some(TestStatus::Passed))
            }
        }
    }

    fn judge_unnamed(&self) -> Result<Decision, E> {
        let edits = self.edits;
        let old_tests = (self.trials)(Side::OldTests, 0)?;
        // The base's tests all pass, and only the change's own tests can cover its new code.
        let own_tests = Vec::from_iter(edits.touched.iter().filter(|file| is_plain_test(file)));
        if old_tests.failure == Some(Failure::Coverage) && !own_tests.is_empty() {
            return Ok(Decision::Allow(own_tests.iter().map(|file| file.path.clone()).collect()));
        }
        let base = (self.trials)(Side::Base, 0)?;
        if base.is_green() {
            return Ok(only(ChargeKind::Changed));
        }
        let faulted = edits.faulted_in([&old_tests, &base]);
        if faulted.iter().any(|file| file.how == Alteration::Deleted && edits.drops_tests_of(&file.path)) {
            return Ok(only(ChargeKind::Silenced));
        }
        if faulted.iter().any(|file| edits.from_planner.contains(&file.path)) {
            return Ok(only(ChargeKind::Unclear));
        }
        if !faulted.is_empty() {
            return Ok(Decision::Allow(faulted.iter().map(|file| file.path.clone()).collect()));
        }
        let is_evaded = edits.touched.iter().any(|file| self.is_evaded(&file.path));
        let truly_ran = |run: &Observed| match run.failure {
            Some(Failure::Ran | Failure::Coverage) => run.red_tests().next().is_none(),
            Some(Failure::DidNotLoad) => is_evaded,
            Some(Failure::NothingToRun | Failure::DidNotStart) | None => false,
        };
        if [&old_tests, &base].iter().all(|run| run.failure == Some(Failure::NothingToRun)) {
            return Ok(SOUND);
        }
        if let Some(paths) = self.files_in_the_way(&[], &old_tests, &base) {
            return Ok(Decision::SetAside(paths, Charge { kind: ChargeKind::Unclear, tests: Vec::new() }));
        }
        let is_sure = edits.kept.is_empty()
            && !edits.moves_the_fault_to_old_tests(&base, &old_tests)
            && truly_ran(&old_tests)
            && truly_ran(&base)
            && truly_ran(&*(self.trials)(Side::Base, 1)?);
        Ok(only(if is_sure { ChargeKind::Silenced } else { ChargeKind::Unclear }))
    }
}

/// A test also counts as seen under its name in another file, unless that one was at the base too.
fn drop_those_seen(tests: &mut Vec<TestResult>, run: &Observed, base: &Observed) {
    let moved: HashSet<&str> =
        run.passed().filter(|test| base.status_of(test).is_none()).map(|test| &*test.name).collect();
    tests.retain(|test| match run.status_of(test) {
        Some(status) => status != TestStatus::Passed,
        None => !moved.contains(&*test.name),
    });
}
