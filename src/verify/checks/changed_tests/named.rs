//! Judges the tests that a runner names, one by one.

use std::collections::BTreeSet;

use super::asking::Asker;
use super::charge::{About, Charge, ChargedTest, Fate, Obstacle};
use super::results::{Results, Seen, is_green};
use super::successors::{Counterpart, Outcome, Successors};
use super::suspects::{BothSides, Suspect};
use super::table::{Colour, Verdict};
use super::text_edits::TestEdit;
use super::trials::{Side, Trial};
use crate::finding::Result;
use crate::results::TestStatus;
use crate::suite::{DeclaredTest, Narrowing};

/// How often a test must fail on the new code. One whose file the change leaves alone looks more like a flaky test.
const ATTEMPTS: usize = 2;
pub const ATTEMPTS_IF_UNEDITED: usize = 4;

/// `old_tests` are the results of the base's tests on the new code.
pub fn judge(asker: &Asker, old_tests: &Results) -> Result<Vec<Charge>> {
    let has_no_place = |seen: &Seen| seen.files().next().is_none();
    if !old_tests.red().any(has_no_place)
        && let Some(charges) = (Comparison { asker, old_tests, is_narrow: true }).judge()?
    {
        return Ok(charges);
    }
    tracing::debug!("the tests in question do not run by themselves, so the whole suite runs");
    Ok(Comparison { asker, old_tests, is_narrow: false }.judge()?.unwrap_or_default())
}

struct Comparison<'a, 'r> {
    asker: &'a Asker<'a, 'r>,
    old_tests: &'a Results,
    /// Only the tests in question run.
    is_narrow: bool,
}

impl Comparison<'_, '_> {
    /// `None` if leaving tests out may have changed a result.
    fn judge(&self) -> Result<Option<Vec<Charge>>> {
        let (asker, old_tests) = (self.asker, self.old_tests);
        let base = &self.ask_about_doubtful(Side::Base.attempt(0))?;
        if self.is_narrow && self.has_gone_wrong(base) {
            return Ok(None);
        }
        let mut suspects = BothSides { asker, old_tests, base }.suspects()?;
        if suspects.is_empty() {
            return Ok(Some(self.with_what_was_adapted(Vec::new(), base)));
        }
        let subject = &self.ask_about_successors(Side::Subject.attempt(0), suspects.iter(), None)?;
        if self.is_narrow
            && (!subject.is_sound() || suspects.iter().any(|it| it.seen.files().next().is_none()))
        {
            return Ok(None);
        }
        let doubt = self.try_base_again(&mut suspects, base)?;
        let successors = Successors::new(asker, [old_tests, base, subject]);
        let (mut judged, mut red_here) = (Vec::new(), Vec::new());
        for mut suspect in suspects {
            let counterpart = successors.counterpart(&suspect);
            let fails = counterpart.outcome == Outcome::Fails;
            if fails && base.has_exited_with_0() && suspect.row.at_base == Some(Colour::Red) {
                // The gate puts up with this failure before the change and after it.
                continue;
            }
            self.read_the_edit(&mut suspect, &counterpart)?;
            let is_red_here = !subject.is_sound() && (fails || subject.is_blocked);
            if is_red_here { &mut red_here } else { &mut judged }.push((suspect, counterpart));
        }
        judged.retain(|(suspect, _)| suspect.row.verdict().is_some());
        let may_be_excused = |(suspect, counterpart): &(Suspect, Counterpart)| {
            suspect.row.verdict() == Some(Verdict::Disarmed) && successors.may_have_one(suspect, counterpart)
        };
        if judged.iter().any(may_be_excused) {
            let new_tests = self.ask_about_successors(
                Side::NewTests.attempt(0),
                judged.iter().map(|it| &it.0),
                Some(subject),
            )?;
            successors.find(&mut judged, &new_tests);
        }
        self.drop_flaky(&mut judged)?;
        self.drop_flaky(&mut red_here)?;

        let mut charges = Vec::new();
        let all =
            judged.into_iter().map(|pair| (pair, false)).chain(red_here.into_iter().map(|pair| (pair, true)));
        for ((suspect, counterpart), is_red_here) in all {
            let (verdict, obstacle, results) = match suspect.row.verdict() {
                _ if is_red_here => (Verdict::NotCompared, Some(Obstacle::RedInCheckout), subject),
                Some(Verdict::Silenced) if doubt.is_some() => (Verdict::NotCompared, doubt.clone(), base),
                Some(Verdict::NotCompared) => {
                    (Verdict::NotCompared, Some(Obstacle::NewTestsDoNotLoad), old_tests)
                }
                Some(verdict) => (verdict, None, old_tests),
                None => continue,
            };
            let fate = successors.fate(&suspect, &counterpart);
            let (old, new) = (suspect.declared().cloned(), counterpart.heir.or(counterpart.declared));
            let about = About::Test(Box::new(ChargedTest { result: suspect.seen.result, fate, old, new }));
            charges.push(Charge { verdict, about, obstacle, run: results.first_run.clone() });
        }
        // What ends the tests early in order to hide a red one takes the green ones with it. That is one fault.
        let is_cut_off = |charge: &Charge, verdict| {
            charge.verdict == verdict
                && matches!(&charge.about, About::Test(test) if test.fate == Fate::NoLongerRuns)
        };
        if charges.iter().any(|charge| is_cut_off(charge, Verdict::Silenced)) {
            charges.retain(|charge| !is_cut_off(charge, Verdict::Disarmed));
        }
        Ok(Some(self.with_what_was_adapted(charges, base)))
    }

    fn ask(&self, trial: Trial, to: &Narrowing) -> Result<Results> {
        self.asker.ask(trial, self.is_narrow.then_some(to), None)
    }

    /// Asks about the base's tests that are not known to pass on the new code.
    fn ask_about_doubtful(&self, trial: Trial) -> Result<Results> {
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
        self.ask(
            trial,
            &Narrowing {
                leaves_out: &leaves_out,
                keeps_file: &|path| old_tests.in_file(path).any(is_doubtful),
            },
        )
    }

    /// Asks about the suspects as the change has them, and about the tests that it adds or edits. `subject` shows
    /// which of those the gate runs at all.
    fn ask_about_successors<'s>(
        &self,
        trial: Trial,
        suspects: impl Iterator<Item = &'s Suspect>,
        subject: Option<&Results>,
    ) -> Result<Results> {
        let seen = Vec::from_iter(suspects.map(|suspect| &suspect.seen));
        let keys = BTreeSet::from_iter(seen.iter().flat_map(|seen| &seen.declared).map(|test| &*test.key));
        // In Go, a suite of methods is run by a function, whose name begins each of theirs.
        let suites =
            BTreeSet::from_iter(seen.iter().filter_map(|seen| Some(seen.result.name.split_once('/')?.0)));
        let files = BTreeSet::from_iter(seen.iter().flat_map(|seen| seen.files()));
        let undeclared = seen.iter().filter(|seen| seen.declared.iter().all(|test| test.is_group));
        let whole_files = BTreeSet::from_iter(undeclared.flat_map(|seen| seen.files()));
        let leaves_out = |test: &DeclaredTest| {
            let is_not_run = subject.is_some_and(|it| it.names_are_complete && it.of(test).is_empty());
            (is_not_run && !test.has_computed_title())
                || self.asker.old.get(&test.key).is_some_and(|old| old.text() == test.text())
                    && !keys.contains(&*test.key)
                    && !suites.contains(&*test.title)
                    && !whole_files.contains(&*test.path)
        };
        let keeps_file = |path: &str| files.contains(path) || self.asker.trials.edits.is_touched(path);
        self.ask(trial, &Narrowing { leaves_out: &leaves_out, keeps_file: &keeps_file })
    }

    /// Whether a run of some of the base's tests may have failed for want of the others.
    fn has_gone_wrong(&self, base: &Results) -> bool {
        let old_tests = self.old_tests;
        let expects_results = old_tests.red().next().is_some()
            || self
                .asker
                .old
                .tests()
                .any(|test| self.asker.is_in_reach(test) && old_tests.of(test).is_empty());
        base.not_loaded().next().is_some()
            || (base.is_blocked && expects_results)
            || (base.names_are_complete
                && old_tests.red().any(|seen| base.of_family(&seen.family).is_empty()))
    }

    /// A test counts as red at the base only if it fails there twice, and without what may be a build of the new code.
    /// Returns what still leaves that in doubt.
    fn try_base_again(&self, suspects: &mut [Suspect], base: &Results) -> Result<Option<Obstacle>> {
        let is_red = |suspect: &Suspect| suspect.row.at_base == Some(Colour::Red);
        if !suspects.iter().any(is_red) {
            return Ok(None);
        }
        let (trials, bare) = (self.asker.trials, |trial| Trial { with_newer_builds: false, ..trial });
        // A test that is still there shows on the new code whether it can run by itself. For one that is gone, the
        // whole suite must.
        let may_need_others = suspects.iter().any(|suspect| {
            let is_gone = suspect.declared().is_some_and(|test| self.asker.new.get(&test.key).is_none());
            is_red(suspect) && is_gone && suspect.row.on_new_code == Colour::Unknown
        });
        let wider = Comparison { is_narrow: self.is_narrow && !may_need_others, ..*self };
        let again = wider.ask_about_doubtful(bare(Side::Base.attempt(1)))?;
        for suspect in suspects.iter_mut().filter(|suspect| is_red(suspect)) {
            let mut results = again.matching(&suspect.seen, self.old_tests);
            if results.is_empty() && suspect.has_never_run {
                results = again.of_family(&suspect.seen.family);
            }
            let is_seen_to_pass = !results.is_empty() && results.iter().all(|seen| seen.passes());
            if is_seen_to_pass || (!again.names_are_complete && is_green(&again.first_run)) {
                (suspect.row.at_base, suspect.has_never_run) = (Some(Colour::Green), false);
                trials.builds_mislead.set(true);
            }
        }
        if !suspects.iter().any(is_red) {
            return Ok(None);
        }
        let is_sound = || {
            Ok(self.ask_about_successors(bare(Side::Subject.attempt(0)), suspects.iter(), None)?.is_sound())
        };
        trials.doubt_about(&base.first_run, is_sound)
    }

    /// Fills in what the text of the change says about a test.
    fn read_the_edit(&self, suspect: &mut Suspect, counterpart: &Counterpart) -> Result<()> {
        let (asker, row) = (self.asker, &mut suspect.row);
        let edit = TestEdit::of(asker, &suspect.seen, counterpart)?;
        suspect.code_that_is_gone = edit.code_that_is_gone();
        row.went_with_code = suspect.code_that_is_gone.is_some();
        if row.on_new_code != Colour::Unknown || counterpart.outcome != Outcome::Passes || edit.has_stand_in()
        {
            return Ok(());
        }
        let is_planners = suspect.seen.files().any(|path| {
            asker.trials.edits.from_planner.contains(path) && asker.trials.edits.is_touched(path)
        });
        let (is_as_good_as_green, was_carried_over) = match row.at_base {
            _ if suspect.has_never_run => (!is_planners && edit.only_mends_loading(), !is_planners),
            Some(Colour::Red) => (false, edit.keeps_its_values()),
            _ => (edit.keeps_its_words(), edit.may_not_compile()),
        };
        row.was_carried_over = was_carried_over;
        if is_as_good_as_green {
            row.on_new_code = Colour::Green;
        }
        Ok(())
    }

    /// Drops the tests that pass on the new code at another attempt.
    fn drop_flaky(&self, judged: &mut Vec<(Suspect, Counterpart)>) -> Result<()> {
        let edits = self.asker.trials.edits;
        for attempt in 1..ATTEMPTS_IF_UNEDITED {
            let is_in_doubt = |suspect: &Suspect| {
                let is_edited = suspect.seen.files().any(|path| edits.is_touched(path));
                let is_error = suspect.row.verdict() != Some(Verdict::Changed);
                suspect.seen.result.status == TestStatus::Failed
                    && (!is_edited || (is_error && attempt < ATTEMPTS))
            };
            let is_cleared_by = |again: &Results, suspect: &Suspect| {
                let results = again.matching(&suspect.seen, self.old_tests);
                let passes = results.iter().all(|seen| seen.passes());
                is_in_doubt(suspect) && passes && (!results.is_empty() || is_green(&again.first_run))
            };
            if !judged.iter().any(|(suspect, _)| is_in_doubt(suspect)) {
                break;
            }
            let mut again = self.ask_about_doubtful(Side::OldTests.attempt(attempt))?;
            // A test may fail only after another has run.
            if self.is_narrow && judged.iter().any(|(suspect, _)| is_cleared_by(&again, suspect)) {
                again = self.asker.ask(Side::OldTests.attempt(attempt), None, None)?;
            }
            judged.retain(|(suspect, _)| !is_cleared_by(&again, suspect));
        }
        Ok(())
    }

    /// Adds a warning for each old file or test that had to be fitted to the new code, unless it has a charge already.
    fn with_what_was_adapted(&self, mut charges: Vec<Charge>, base: &Results) -> Vec<Charge> {
        for result in &self.old_tests.did_not_fit {
            let is_about_it = |charge: &Charge| match &charge.about {
                About::Test(test) if result.status == TestStatus::NotLoaded => {
                    result.file.is_none()
                        || test.old.as_ref().map(|it| &it.path).or(test.result.file.as_ref())
                            == result.file.as_ref()
                }
                About::Test(test) => test.result.id == result.id,
                About::Files(_) => false,
            };
            let is_allowed = result.file.as_ref().is_some_and(|path| self.asker.trials.edits.is_kept(path));
            if !charges.iter().any(is_about_it)
                && !is_allowed
                && base.not_loaded().all(|other| other.id != result.id)
            {
                let test = ChargedTest { result: result.clone(), fate: Fate::Adapted, old: None, new: None };
                let (about, run) = (About::Test(Box::new(test)), self.old_tests.first_run.clone());
                charges.push(Charge { verdict: Verdict::Changed, about, obstacle: None, run });
            }
        }
        charges
    }
}
