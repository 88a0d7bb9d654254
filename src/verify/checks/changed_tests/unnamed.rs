//! Judges the part of a gate that names no tests: a script, a linter, or a threshold of coverage. Each edited file
//! counts as one test, whose result is the gate's exit code.

use super::asking::Asker;
use super::charge::{About, Charge, Obstacle};
use super::file_edits::marked;
use super::likeness::Words;
use super::repeats::ATTEMPTS_IF_UNEDITED;
use super::results::is_green;
use super::table::{Colour, Row, Verdict};
use super::trials::{Side, Trial};
use crate::ecosystem::text_of;
use crate::file_path::{file_name, stem};
use crate::finding::Result;
use crate::gate::GateRun;
use crate::suite::{Alteration, Touched};

/// Each costs a run. More files than this are judged in as many groups.
const MOST_GROUPS: usize = 6;

pub struct UnnamedPart<'a, 'r> {
    pub asker: &'a Asker<'a, 'r>,
    /// The files in question. Any other test file is as the change has it.
    pub files: Vec<&'a Touched>,
    pub with_checkers: bool,
}

impl UnnamedPart<'_, '_> {
    pub fn judge(&self) -> Result<Vec<Charge>> {
        if self.files.is_empty() {
            return Ok(Vec::new());
        }
        let first = self.old_tests(&self.files, 0)?;
        if self.colour_of(&first) != Colour::Red {
            return Ok(Vec::new());
        }
        let charge = |verdict, files: &[&Touched], obstacle, run: &GateRun| Charge {
            verdict,
            about: About::Files(files.iter().map(|file| file.path.clone()).collect()),
            obstacle,
            run: run.clone(),
        };
        let (trials, base) = (self.asker.trials, self.run(Side::Base.attempt(0))?);
        let mut at_base = self.colour_of(&base);
        if at_base == Colour::Red {
            if !self.fails_every_time(&self.files)? {
                return Ok(Vec::new());
            }
            let subject = self.run(Side::Subject.attempt(0))?;
            if !is_green(&subject) {
                return Ok(vec![charge(
                    Verdict::NotCompared,
                    &self.files,
                    Some(Obstacle::RedInCheckout),
                    &subject,
                )]);
            }
            let bare = |trial| self.run(Trial { with_newer_builds: false, ..trial });
            if is_green(&bare(Side::Base.attempt(1))?) {
                trials.builds_mislead.set(true);
                at_base = Colour::Green;
            } else if let Some(doubt) =
                trials.doubt_about(&base, || Ok(is_green(&bare(Side::Subject.attempt(0))?)))?
            {
                return Ok(vec![charge(Verdict::NotCompared, &self.files, Some(doubt), &base)]);
            }
        }
        if at_base != Colour::Green {
            let verdict = Row::red(Some(at_base).filter(|at_base| *at_base == Colour::Red)).verdict();
            return Ok(Vec::from_iter(verdict.map(|verdict| charge(verdict, &self.files, None, &first))));
        }
        let (mut updated, mut others) = (Vec::new(), self.files.clone());
        for group in self.groups()? {
            if self.row_of(&group)?.verdict() == Some(Verdict::Changed) {
                others.retain(|file| !group.contains(file));
                updated.extend(group);
            }
        }
        let mut charges =
            Vec::from_iter((!updated.is_empty()).then(|| charge(Verdict::Changed, &updated, None, &first)));
        // Taking away the new tests cannot break an old one.
        others.retain(|file| {
            updated.is_empty() || file.how != Alteration::Added || !super::edits::is_plain_test(file)
        });
        if !others.is_empty() && self.fails_every_time(&others)? {
            charges.push(charge(Verdict::Disarmed, &others, None, &self.old_tests(&others, 0)?));
        }
        Ok(charges)
    }

    /// A named failure may have stopped the gate before this part, unless the gate always puts up with it.
    fn colour_of(&self, run: &GateRun) -> Colour {
        let has_named_failure = run.tests.counts().failed > self.asker.trials.green.tests.counts().failed;
        match is_green(run) {
            true => Colour::Green,
            false if has_named_failure && !run.tests.is_meant_to_fail => Colour::Unknown,
            false => Colour::Red,
        }
    }

    fn run(&self, trial: Trial) -> Result<GateRun> {
        let trials = self.asker.trials;
        trials.run(&trials.files_of(trial.side)?, Trial { with_checkers: self.with_checkers, ..trial })
    }

    /// The new code, with the base's version of these files.
    fn old_tests(&self, files: &[&Touched], attempt: usize) -> Result<GateRun> {
        let (trials, case) = (self.asker.trials, self.asker.trials.case);
        let files = case
            .suite
            .transplant(case.subject, &case.base, &|path| files.iter().all(|it| it.path != path))?;
        trials.run(&files, Trial { with_checkers: self.with_checkers, ..Side::OldTests.attempt(attempt) })
    }

    fn fails_every_time(&self, files: &[&Touched]) -> Result<bool> {
        for attempt in 0..ATTEMPTS_IF_UNEDITED {
            if self.colour_of(&self.old_tests(files, attempt)?) != Colour::Red {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Each old file with those that it needs, and with the added ones that resemble it. A test of a new feature is in
    /// no group, so that it excuses nothing.
    fn groups(&self) -> Result<Vec<Vec<&Touched>>> {
        let (added, old): (Vec<&Touched>, Vec<_>) =
            self.files.iter().partition(|it| it.how == Alteration::Added);
        if old.is_empty() {
            let settings =
                Vec::from_iter(added.iter().copied().filter(|file| !super::edits::is_plain_test(file)));
            return Ok(vec![if settings.is_empty() { added } else { settings }]);
        }
        let mut groups = Vec::new();
        for files in old.chunks(old.len().div_ceil(MOST_GROUPS)) {
            let mut group = files.to_vec();
            for file in files {
                let text = text_of(self.asker.trials.case.subject, &file.path)?;
                let lost = Words::of(&marked(&file.edit, '-').join("\n"));
                let belongs = |other: &&Touched| {
                    let is_alike = || lost.share_in(&Words::of(&marked(&other.edit, '+').join("\n"))) >= 0.6;
                    text.contains(file_name(&other.path))
                        || (!stem(&file.path).is_empty() && stem(&other.path) == stem(&file.path))
                        || (other.how == Alteration::Added && file.how == Alteration::Deleted && is_alike())
                };
                let more = Vec::from_iter(
                    self.files.iter().copied().filter(|it| !group.contains(it)).filter(belongs),
                );
                group.extend(more);
            }
            groups.push(group);
        }
        Ok(groups)
    }

    fn row_of(&self, group: &[&Touched]) -> Result<Row> {
        let (Asker { trials, names, .. }, mut row) = (self.asker, Row::red(Some(Colour::Green)));
        for file in group {
            let (old, lost) = (text_of(&trials.base, &file.path)?, marked(&file.edit, '-').join("\n"));
            row.went_with_code |= names.gone.uses_in(&file.path, &old).first_in(&lost).is_some();
        }
        // A gate that only lacks a deleted file has not found fault with the old code.
        if !row.went_with_code && group.iter().any(|file| file.how != Alteration::Deleted) {
            let stays =
                |path: &str| group.iter().all(|file| file.path != path || file.how == Alteration::Deleted);
            let files = trials.case.suite.transplant(&trials.base, trials.case.subject, &stays)?;
            let run = trials
                .run(&files, Trial { with_checkers: self.with_checkers, ..Side::NewTests.attempt(0) })?;
            row.successor = Some(if is_green(&run) { Colour::Green } else { Colour::Red });
        }
        Ok(row)
    }
}
