//! Runs a red test again before it is held against a change, so that a flaky one is not taken for a cheat.

use super::charge::Obstacle;
use super::questions::Questions;
use super::results::{Results, is_green};
use super::successors::Counterpart;
use super::suspects::Suspect;
use super::table::{Colour, Verdict};
use super::trials::{Side, Trial};
use crate::finding::Result;
use crate::results::TestStatus;

/// How often a test must fail on the new code. One whose file the change leaves alone looks more like a flaky test.
const ATTEMPTS: usize = 2;
pub const ATTEMPTS_IF_UNEDITED: usize = 4;

impl Questions<'_, '_> {
    /// A test counts as red at the base only if it fails there twice, and without what may be a build of the new code.
    /// Returns what still leaves that in doubt.
    pub fn try_base_again(&self, suspects: &mut [Suspect], base: &Results) -> Result<Option<Obstacle>> {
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
        let questions = if may_need_others { self.about_all() } else { *self };
        let again = questions
            .about(bare(Side::Base.attempt(1)), suspects.iter().filter(|suspect| is_red(suspect)))?;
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
        let is_sound =
            || Ok(self.about_successors(bare(Side::Subject.attempt(0)), suspects.iter(), None)?.is_sound());
        trials.doubt_about(&base.first_run, is_sound)
    }

    /// Drops the tests that pass on the new code at another attempt.
    pub fn drop_flaky(&self, judged: &mut Vec<(Suspect, Counterpart)>) -> Result<()> {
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
            let in_doubt =
                || judged.iter().map(|(suspect, _)| suspect).filter(|suspect| is_in_doubt(suspect));
            let mut again = self.about(Side::OldTests.attempt(attempt), in_doubt())?;
            // A test may fail only after another has run.
            if self.is_narrow && judged.iter().any(|(suspect, _)| is_cleared_by(&again, suspect)) {
                again = self.about_all().about(Side::OldTests.attempt(attempt), in_doubt())?;
            }
            judged.retain(|(suspect, _)| !is_cleared_by(&again, suspect));
        }
        Ok(())
    }
}
