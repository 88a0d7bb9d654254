//! Which tests of the base are not seen to pass on the new code, and what they were at the base.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::asking::Asker;
use super::results::{Results, Seen};
use super::table::{Colour, Row};
use super::trials::Side;
use crate::finding::Result;
use crate::results::{TestResult, TestStatus};
use crate::suite::DeclaredTest;

/// A test of the base that is not seen to pass on the new code.
pub struct Suspect {
    pub seen: Seen,
    pub row: Row,
    /// Its file does not load at the base either.
    pub has_never_run: bool,
    pub code_that_is_gone: Option<String>,
}

impl Suspect {
    fn new(seen: Seen, on_new_code: Colour, at_base: Option<Colour>) -> Self {
        Self {
            seen,
            row: Row { on_new_code, ..Row::red(at_base) },
            has_never_run: false,
            code_that_is_gone: None,
        }
    }

    pub fn declared(&self) -> Option<&Rc<DeclaredTest>> {
        self.seen.declared.first()
    }
}

/// The results of the base's tests on both sides.
pub struct BothSides<'a, 'r> {
    pub asker: &'a Asker<'a, 'r>,
    pub old_tests: &'a Results,
    pub base: &'a Results,
}

impl BothSides<'_, '_> {
    pub fn suspects(&self) -> Result<Vec<Suspect>> {
        let (trials, mut all) = (self.asker.trials, Vec::new());
        for seen in self.old_tests.red() {
            all.push(Suspect::new(seen.clone(), Colour::Red, self.at_base(seen)?));
        }
        all.extend(self.base.all().iter().filter_map(|seen| self.if_missed(seen)));
        for test in self.asker.old.tests() {
            all.extend(self.if_without_results(test)?);
        }
        // A file that is a test as a whole, such as a script of assertions.
        for result in self.old_tests.not_loaded() {
            let has_no_tests =
                result.file.as_ref().is_none_or(|path| !self.asker.old.declares_tests_in(path));
            if has_no_tests && all.is_empty() && self.base.not_loaded().any(|other| other.id == result.id) {
                let suspect =
                    Suspect::new(Seen::new(result, &self.asker.old), Colour::Unknown, Some(Colour::Red));
                all.push(Suspect { has_never_run: true, ..suspect });
            }
        }
        // A test says nothing more than those inside it.
        let parents = all
            .iter()
            .flat_map(|it| it.seen.result.id.rsplit_once('/').filter(|_| it.seen.result.name.contains('/')));
        let parents = BTreeSet::from_iter(parents.map(|(parent, _)| parent.to_owned()));
        all.retain(|it| !parents.contains(&it.seen.result.id));
        let tolerated = BTreeSet::from_iter(trials.green.tests.red_tests().map(|result| &result.id));
        all.retain(|it| {
            !tolerated.contains(&it.seen.result.id)
                && !it.seen.files().next().is_some_and(|path| trials.is_allowed(path))
        });
        Ok(all)
    }

    /// For a result at the base: the test is skipped on the new code, or has no result there.
    fn if_missed(&self, seen: &Seen) -> Option<Suspect> {
        let Self { asker, old_tests, base } = self;
        let (now, has_causes) = (old_tests.matching(seen, base), !asker.trials.edits.causes.is_empty());
        let mut unmatched = base.of_family(&seen.family);
        unmatched.retain(|other| old_tests.get(&other.result.id).is_none());
        let passing = Vec::from_iter(now.iter().filter(|it| it.passes()));
        let passes =
            passing.iter().any(|it| it.result.id == seen.result.id || it.result.name == seen.result.name)
                || (old_tests.get(&seen.result.id).is_none() && passing.len() >= unmatched.len());
        let ran_as_many = old_tests.first_run.tests.counts().passed >= base.first_run.tests.counts().tests();
        let has_passed_unnamed = now.is_empty()
            && !old_tests.names_are_complete
            && (!has_causes || ran_as_many)
            && !seen.declared.iter().any(|test| old_tests.could_not_run(test));
        // Without a reason to doubt, a case that is skipped or missing follows from a list in the code.
        let is_left_to_the_code = !has_causes && !old_tests.of_family(&seen.family).is_empty();
        let is_in_reach =
            seen.declared.is_empty() || seen.declared.iter().any(|test| asker.is_in_reach(test));
        let is_tolerated = seen.is_red() && base.has_exited_with_0();
        // A script that fails counts as not loaded, and the results of other scripts say nothing about it.
        let failed_script =
            old_tests.not_loaded().find(|it| it.id == seen.result.id && old_tests.get(&it.id).is_none());
        let is_settled = failed_script.is_none()
            && (passes || has_passed_unnamed || is_left_to_the_code || now.iter().any(|it| it.is_red()));
        if is_settled || !is_in_reach || is_tolerated || seen.result.status == TestStatus::Skipped {
            return None;
        }
        let is_skipped = now.iter().any(|it| it.result.status == TestStatus::Skipped);
        // A runner may name the file of a script only when that fails.
        let file = seen.result.file.clone().or_else(|| failed_script?.file.clone());
        let result =
            TestResult { status: TestStatus::Skipped, message: String::new(), file, ..seen.result.clone() };
        Some(Suspect::new(
            Seen { result, ..seen.clone() },
            if is_skipped { Colour::Red } else { Colour::Unknown },
            Some(if seen.is_red() { Colour::Red } else { Colour::Green }),
        ))
    }

    /// For a test that could not be run on the new code: the base does not name it either.
    fn if_without_results(&self, test: &Rc<DeclaredTest>) -> Result<Option<Suspect>> {
        let Self { asker, old_tests, base } = self;
        if !old_tests.could_not_run(test) || !base.of(test).is_empty() {
            return Ok(None);
        }
        let (id, name, file) = (test.key.clone(), test.title.clone(), Some(test.path.clone()));
        let result =
            TestResult { id, name, file, line: None, message: String::new(), status: TestStatus::Skipped };
        let seen = Seen { result, declared: vec![test.clone()], group: None, family: test.key.clone() };
        let is_faulted = base.not_loaded().any(|it| it.file.as_ref() == Some(&test.path));
        let is_edited = asker.new.get(&test.key).is_none_or(|new| new.text() != test.text());
        Ok(if base.could_not_run(test) && (is_faulted || is_edited) {
            let at_base = self.at_base(&seen)?;
            Some(Suspect {
                has_never_run: at_base == Some(Colour::Red),
                ..Suspect::new(seen, Colour::Unknown, at_base)
            })
        } else {
            let may_have_passed = !base.names_are_complete && asker.is_in_reach(test);
            may_have_passed.then(|| Suspect::new(seen, Colour::Unknown, Some(Colour::Green)))
        })
    }

    fn at_base(&self, seen: &Seen) -> Result<Option<Colour>> {
        let base = self.base;
        let mut results = base.matching(seen, self.old_tests);
        if results.is_empty() {
            results = base.of_family(&seen.family);
            results.retain(|other| other.passes());
        }
        if results.iter().any(|other| other.is_red()) {
            return Ok(Some(Colour::Red));
        } else if !results.is_empty() {
            return Ok(results.iter().any(|other| other.passes()).then_some(Colour::Green));
        } else if !base.is_blocked && !seen.files().any(|path| base.set_aside.contains(path)) {
            return Ok((!base.names_are_complete).then_some(Colour::Green));
        }
        // A Planner's test that does not load yet takes its neighbours with it, which may have been green.
        if !self.asker.trials.edits.from_planner.is_empty() {
            let origin = self.asker.ask(Side::Origin.attempt(0), None, None)?;
            let results = origin.of_family(&seen.family);
            if !results.is_empty() && results.iter().all(|other| other.passes()) {
                return Ok(Some(Colour::Green));
            }
        }
        Ok(Some(Colour::Red))
    }
}
