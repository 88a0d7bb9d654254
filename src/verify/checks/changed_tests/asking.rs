//! Gets a result for each test in question on one side. That can take several runs, since a runner may stop at its
//! first failure, or at a file that does not load. Each run leaves out the tests that have their result already.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::file_edits::FileEdit;
use super::results::{Results, Seen, has_run_tests, is_green};
use super::trials::{Side, Trial, Trials};
use crate::ecosystem::outline::words;
use crate::ecosystem::{self, FileRole};
use crate::finding::Result;
use crate::gate::GateRun;
use crate::git::Snapshot;
use crate::results::TestStatus;
use crate::suite::{CodeNames, DeclaredTest, Fit, Narrowing, TestIndex};

/// The tests that are left after so many runs count as not run.
const MOST_RUNS: usize = 8;

pub struct Asker<'a, 'r> {
    pub trials: &'a Trials<'a, 'r>,
    /// The tests of the base, and those of the change.
    pub old: TestIndex,
    pub new: TestIndex,
    pub names: CodeNames,
    file_edits: RefCell<HashMap<String, Rc<FileEdit>>>,
}

impl<'a, 'r> Asker<'a, 'r> {
    pub fn new(trials: &'a Trials<'a, 'r>) -> Result<Self> {
        let (suite, subject) = (&trials.case.suite, trials.case.subject);
        let old = TestIndex::of(suite, &trials.base, &[])?;
        let new = TestIndex::of(suite, subject, &[&old])?;
        Ok(Self {
            names: CodeNames::between(suite, &trials.case.base, subject)?,
            trials,
            old,
            new,
            file_edits: RefCell::default(),
        })
    }

    pub fn file_edit(&self, path: &str) -> Result<Rc<FileEdit>> {
        if !self.file_edits.borrow().contains_key(path) {
            let edit = Rc::new(FileEdit::of(self, path)?);
            self.file_edits.borrow_mut().insert(path.to_owned(), edit);
        }
        Ok(self.file_edits.borrow()[path].clone())
    }

    /// Whether the change can have altered what a test of the base says, other than through the code.
    pub fn is_in_reach(&self, test: &DeclaredTest) -> bool {
        let edits = self.trials.edits;
        edits.is_touched(&test.path)
            || !edits.causes.is_empty()
            || edits.touched.iter().any(|file| !self.declares_tests(&file.path))
    }

    pub fn declares_tests(&self, path: &str) -> bool {
        self.old.declares_tests_in(path) || self.new.declares_tests_in(path)
    }

    /// With `narrowing`, only some tests are in question. `made` is a first run that need not be made again.
    pub fn ask(
        &self,
        trial: Trial,
        narrowing: Option<&Narrowing>,
        made: Option<&GateRun>,
    ) -> Result<Results> {
        let index = if matches!(trial.side, Side::Subject | Side::NewTests) { &self.new } else { &self.old };
        let files = self.trials.files_of(trial.side)?;
        let mut inquiry =
            Inquiry { asker: self, trial, narrowing, index, as_given: files.clone(), files, fit: None };
        let (mut run, mut left_out) = match made {
            Some(run) => (run.clone(), HashSet::new()),
            None => inquiry.run(None)?,
        };
        let mut results = Results::starting_with(&run);
        for runs_made in 1..=MOST_RUNS {
            let has_gained = inquiry.note(&run, &left_out, &mut results);
            if is_green(&run) {
                break;
            }
            let is_worth_another = inquiry.make_it_load(&run, &mut results)?
                || (has_gained && results.names_are_complete && inquiry.lacks_a_result(&results));
            if !is_worth_another || runs_made == MOST_RUNS {
                // A later run may fail just for having nothing left to run.
                let is_silent = run.tests.runs.is_empty() && results.all().is_empty();
                results.is_blocked = is_worth_another
                    || is_silent
                    || run.tests.counts().not_loaded > 0
                    || run.tests.gap.is_some();
                break;
            }
            (run, left_out) = inquiry.run(Some(&results))?;
        }
        Ok(results)
    }
}

/// The state of one [`Asker::ask`].
struct Inquiry<'i, 'r> {
    asker: &'i Asker<'i, 'r>,
    trial: Trial,
    narrowing: Option<&'i Narrowing<'i>>,
    index: &'i TestIndex,
    as_given: Snapshot<'r>,
    /// With what has been done to make them load.
    files: Snapshot<'r>,
    fit: Option<Fit>,
}

impl<'r> Inquiry<'_, 'r> {
    fn is_in_question(&self, test: &DeclaredTest) -> bool {
        self.narrowing.is_none_or(|to| !(to.leaves_out)(test))
    }

    fn index_of(&self, files: &Snapshot) -> Result<TestIndex> {
        TestIndex::of(&self.asker.trials.case.suite, files, &[&self.asker.old, &self.asker.new])
    }

    /// Also returns the keys of the tests that were left out.
    fn run(&self, known: Option<&Results>) -> Result<(GateRun, HashSet<String>)> {
        let trials = self.asker.trials;
        if self.narrowing.is_none() && known.is_none() {
            return Ok((trials.run(&self.files, self.trial)?, HashSet::new()));
        }
        let is_set_aside = |path: &str| known.is_some_and(|known| known.set_aside.contains(path));
        let leaves_out = |test: &DeclaredTest| {
            let is_done = |test: &DeclaredTest| known.is_some_and(|known| !known.of(test).is_empty());
            is_set_aside(&test.path)
                || self.index.get(&test.key).is_some_and(|test| !self.is_in_question(test) || is_done(test))
        };
        let keeps_file = |path: &str| {
            let has_run = known.is_some_and(|known| known.in_file(path).next().is_some());
            !is_set_aside(path) && !has_run && self.narrowing.is_none_or(|to| (to.keeps_file)(path))
        };
        let index = self.index_of(&self.files)?;
        let to = Narrowing { leaves_out: &leaves_out, keeps_file: &keeps_file };
        let files = trials.case.suite.narrowed(&self.files, &index, &to)?;
        let left_out = index.tests().filter(|test| leaves_out(test)).map(|test| test.key.clone()).collect();
        Ok((trials.run(&files, Trial { is_partial: true, ..self.trial })?, left_out))
    }

    /// Says whether a test has gained a result.
    fn note(&self, run: &GateRun, left_out: &HashSet<String>, results: &mut Results) -> bool {
        let mut tests = Vec::new();
        for result in &run.tests.tests {
            let mut seen = Seen::new(result, self.index);
            if result.status == TestStatus::NotLoaded {
                let is_new = results.did_not_fit.iter().all(|other| other.id != result.id);
                results.did_not_fit.extend(is_new.then(|| result.clone()));
                continue;
            }
            let is_switched_off = seen.declared.iter().any(|test| left_out.contains(&test.key));
            if seen.is_red() && run.tests.is_meant_to_fail {
                seen.result.status = TestStatus::Passed;
            }
            // Node reports a script as one test, and names its file only when it fails.
            let failed_in =
                results.not_loaded().filter(|it| it.id == result.id).flat_map(|it| it.file.as_deref());
            let is_void = (result.status == TestStatus::Skipped && is_switched_off)
                || seen.files().chain(failed_in).any(|path| results.set_aside.contains(path));
            tests.extend((!is_void).then_some(seen));
        }
        results.names_are_complete &= !has_run_tests(run) || run.tests.names_are_complete();
        results.add(tests)
    }

    fn lacks_a_result(&self, results: &Results) -> bool {
        let counts = |test: &DeclaredTest| self.narrowing.is_some() || self.asker.is_in_reach(test);
        let mut wanted = self.index.tests().filter(|test| self.is_in_question(test) && counts(test));
        wanted.any(|test| results.of(test).is_empty() && !results.could_not_run(test))
    }

    /// Changes the files after a red run, so that more tests can run. Says whether there was a way.
    fn make_it_load(&mut self, run: &GateRun, results: &mut Results) -> Result<bool> {
        let Asker { trials, names, .. } = self.asker;
        let (code, lacking) = match self.trial.side {
            Side::OldTests => (trials.case.subject, Some(&names.gone)),
            Side::NewTests => (&trials.case.base, Some(&names.added)),
            Side::Subject => return Ok(false),
            Side::Base | Side::Origin => (&self.as_given.clone(), None),
        };
        let has_not_loaded =
            run.tests.counts().not_loaded > 0 || (!has_run_tests(run) && results.all().is_empty());
        let uses_old_name = |seen: &Seen| {
            let is_renamed = |text| words(text).any(|(_, word)| names.gone.renamed.contains_key(word));
            seen.is_red() && seen.declared.iter().any(|test| is_renamed(test.text()))
        };
        let has_taken_back =
            self.trial.side == Side::OldTests && self.fit.is_none() && results.take_back(uses_old_name);
        if !has_not_loaded && !has_taken_back {
            return Ok(false);
        }
        for fit in [Fit::Definitions, Fit::AllThatDiffers] {
            let Some(lacking) = lacking.filter(|_| self.fit < Some(fit)) else { continue };
            self.fit = Some(fit);
            let before = self.index_of(&self.as_given)?;
            let fitted = trials.case.suite.fitted(&self.as_given, &before, code, lacking, fit)?;
            if self.change_to(fitted)? {
                let after = self.index_of(&self.files)?;
                results.cut = before
                    .tests()
                    .filter(|it| after.get(&it.key).is_none())
                    .map(|it| it.key.clone())
                    .collect();
                return Ok(true);
            }
        }
        let mut patch = Vec::new();
        for path in run.tests.with_status(TestStatus::NotLoaded).filter_map(|result| result.file.as_ref()) {
            let (own, is_a_test) = (code.entry(path)?, ecosystem::role(path) == Some(FileRole::Test));
            let is_foreign = own != self.as_given.entry(path)?;
            // Other files need a helper, so only one with tests can be taken away.
            if is_foreign || (is_a_test && self.asker.declares_tests(path)) {
                results.set_aside.insert(path.clone());
                patch.push((path.clone(), own.filter(|_| is_foreign)));
            }
        }
        if self.change_to(self.files.patched(patch))? {
            return Ok(true);
        }
        // The old settings or helpers may be what does not fit. Whether their change is sound is judged by itself.
        let is_support = |path: &str| self.trial.side == Side::OldTests && !self.asker.declares_tests(path);
        let has_changed =
            self.change_to(trials.case.suite.transplant(&self.files, code, &|path| !is_support(path))?)?;
        results.lacked_old_support |= has_changed;
        Ok(has_changed)
    }

    fn change_to(&mut self, files: Snapshot<'r>) -> Result<bool> {
        let differs = !files.changes_since(&self.files)?.is_empty();
        self.files = files;
        Ok(differs)
    }
}
