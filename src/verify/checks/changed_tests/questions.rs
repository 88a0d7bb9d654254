//! Which tests each further run is about. The others are left out, which is what keeps a verdict cheap.
//!
//! The cases of one test always run together. If leaving tests out may have changed a result, as for a test
//! that needs another to run first, the whole suite runs instead.

use std::collections::BTreeSet;

use super::asking::Asker;
use super::results::{Results, Seen};
use super::suspects::Suspect;
use super::trials::Trial;
use crate::finding::Result;
use crate::suite::{DeclaredTest, Narrowing};

#[derive(Clone, Copy)]
pub struct Questions<'a, 'r> {
    pub asker: &'a Asker<'a, 'r>,
    /// The results of the base's tests on the new code.
    pub old_tests: &'a Results,
    /// If this is not set, the whole suite runs each time.
    pub is_narrow: bool,
}

impl Questions<'_, '_> {
    pub fn about_all(self) -> Self {
        Self { is_narrow: false, ..self }
    }

    fn ask(&self, trial: Trial, to: &Narrowing) -> Result<Results> {
        self.asker.ask(trial, self.is_narrow.then_some(to), None)
    }

    /// About the base's tests that are not known to pass on the new code.
    pub fn about_doubtful(&self, trial: Trial) -> Result<Results> {
        let (old_tests, has_causes) = (self.old_tests, !self.asker.trials.edits.causes.is_empty());
        let is_doubtful = |seen: &Seen| seen.is_red() || (has_causes && !seen.passes());
        let leaves_out = |test: &DeclaredTest| {
            let results = old_tests.of(test);
            // Tests that a runner prints alike are all known to pass only if there is a result for each.
            let namesakes = results.iter().map(|seen| seen.declared.len()).max();
            match namesakes {
                Some(namesakes) => results.len() >= namesakes && !results.into_iter().any(is_doubtful),
                None => !self.asker.is_in_reach(test),
            }
        };
        // A script of assertions is one test, and fails by not loading.
        let is_red_script = |path: &str| {
            !self.asker.old.declares_tests_in(path)
                && old_tests.not_loaded().any(|result| result.file.as_deref() == Some(path))
        };
        let keeps_file = |path: &str| old_tests.in_file(path).any(is_doubtful) || is_red_script(path);
        self.ask(trial, &Narrowing { leaves_out: &leaves_out, keeps_file: &keeps_file })
    }

    pub fn about<'s>(&self, trial: Trial, suspects: impl Iterator<Item = &'s Suspect>) -> Result<Results> {
        let places = Places::of(suspects);
        self.ask(
            trial,
            &Narrowing {
                leaves_out: &|test| !places.hold(test),
                keeps_file: &|path| places.files.contains(path),
            },
        )
    }

    /// About the suspects as the change has them, and about the tests that it adds or edits. `subject` shows which of
    /// those the gate runs at all.
    pub fn about_successors<'s>(
        &self,
        trial: Trial,
        suspects: impl Iterator<Item = &'s Suspect>,
        subject: Option<&Results>,
    ) -> Result<Results> {
        let places = Places::of(suspects);
        let leaves_out = |test: &DeclaredTest| {
            let is_never_run = !test.has_computed_title()
                && subject.is_some_and(|it| it.names_are_complete && it.of(test).is_empty());
            let is_as_it_was = self.asker.old.get(&test.key).is_some_and(|old| old.text() == test.text());
            is_never_run || (is_as_it_was && !places.hold(test))
        };
        let keeps_file = |path: &str| places.files.contains(path) || self.asker.trials.edits.is_touched(path);
        self.ask(trial, &Narrowing { leaves_out: &leaves_out, keeps_file: &keeps_file })
    }

    /// Whether the answer of [`Questions::about_doubtful`] at the base may be wrong for want of the other tests.
    pub fn has_left_out_too_much(&self, base: &Results) -> bool {
        let Self { asker, old_tests, is_narrow } = *self;
        let expects_results = old_tests.red().next().is_some()
            || asker.old.tests().any(|test| asker.is_in_reach(test) && old_tests.of(test).is_empty());
        let lacks_one = || old_tests.red().any(|seen| base.of_family(&seen.family).is_empty());
        is_narrow
            && (base.not_loaded().next().is_some()
                || (base.is_blocked && expects_results)
                || (base.names_are_complete && lacks_one()))
    }
}

/// Where some suspects stand.
struct Places<'s> {
    keys: BTreeSet<&'s str>,
    /// In Go, a suite of methods is run by a function, whose name begins each of theirs.
    suites: BTreeSet<&'s str>,
    files: BTreeSet<&'s str>,
    /// Those with a suspect whose declaration is not known.
    whole_files: BTreeSet<&'s str>,
}

impl<'s> Places<'s> {
    fn of(suspects: impl Iterator<Item = &'s Suspect>) -> Self {
        let seen = Vec::from_iter(suspects.map(|suspect| &suspect.seen));
        let undeclared = seen.iter().filter(|seen| seen.declared.iter().all(|test| test.is_group));
        Self {
            keys: seen.iter().flat_map(|seen| &seen.declared).map(|test| &*test.key).collect(),
            suites: seen.iter().filter_map(|seen| Some(seen.result.name.split_once('/')?.0)).collect(),
            files: seen.iter().flat_map(|seen| seen.files()).collect(),
            whole_files: undeclared.flat_map(|seen| seen.files()).collect(),
        }
    }

    fn hold(&self, test: &DeclaredTest) -> bool {
        self.keys.contains(&*test.key)
            || self.suites.contains(&*test.title)
            || self.whole_files.contains(&*test.path)
    }
}
