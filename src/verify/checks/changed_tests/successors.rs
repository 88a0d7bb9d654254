//! Finds what stands in the place of a broken test, and whether that fails on the old code.
//!
//! A deleted test's successor is a near copy of it. One that tries the same functions will do too, if it
//! stands in the same place or shares a value, and uses nothing that the change adds. Where only a test's
//! inputs have changed, its successor must use nothing new either, and must stand in the same file unless
//! only helpers in other files have changed.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::asking::Asker;
use super::charge::Fate;
use super::in_question::FourResults;
use super::likeness::{Candidate, Likeness, Words};
use super::results::{Results, Seen};
use super::suspects::Suspect;
use super::table::Colour;
use super::test_edits::{TestEdit, keeps_values};
use crate::ecosystem::patterns;
use crate::finding::Result;
use crate::results::TestStatus;
use crate::suite::DeclaredTest;

/// A suspect as the change has it.
pub struct Counterpart {
    /// In its place, or under its title in another.
    pub declared: Option<Rc<DeclaredTest>>,
    /// On the new code.
    pub outcome: Outcome,
    /// Another test that has taken its place.
    pub heir: Option<Rc<DeclaredTest>>,
    /// The title of the test that states the behaviour to which its set-up was adapted.
    witness: Option<String>,
    family: String,
    /// `None` if the change has no test with its id, or with its name in another file.
    pub id: Option<String>,
}

impl Counterpart {
    pub fn results_beside(&self, suspect: &Suspect) -> FourResults {
        let (mut row, mut now) = (suspect.row, self.outcome);
        if self.witness.is_some() {
            // It is the witness that fails on the old code.
            row.successor = Some(Colour::Green);
        } else if self.heir.is_some() {
            now = Outcome::Passes;
        }
        let is_skipped = row.on_new_code == Colour::Red && suspect.seen.result.status == TestStatus::Skipped;
        FourResults::of(row, is_skipped, now)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Outcome {
    Passes,
    Fails,
    Skipped,
    Absent,
}

pub struct Successors<'a, 'r> {
    asker: &'a Asker<'a, 'r>,
    old_tests: &'a Results,
    base: &'a Results,
    subject: &'a Results,
    /// Those that pass on the new code.
    candidates: Vec<Candidate>,
}

impl<'a, 'r> Successors<'a, 'r> {
    pub fn new(asker: &'a Asker<'a, 'r>, [old_tests, base, subject]: [&'a Results; 3]) -> Self {
        let is_candidate = |test: &&Rc<DeclaredTest>| {
            let passes = subject.of_family(&test.key).iter().any(|seen| seen.passes())
                || (!subject.names_are_complete && !test.is_group);
            passes && asker.old.get(&test.key).is_none_or(|old| old.text() != test.text())
        };
        let tests = asker.trials.edits.touched.iter().flat_map(|file| asker.new.in_file(&file.path));
        let candidates = tests.filter(is_candidate).map(|test| Candidate::new(asker, test)).collect();
        Self { asker, old_tests, base, subject, candidates }
    }

    pub fn counterpart(&self, suspect: &Suspect) -> Counterpart {
        let (Asker { old, new, .. }, subject, seen) = (self.asker, self.subject, &suspect.seen);
        let moved =
            |test: &DeclaredTest| new.titled(&test.title).iter().find(|it| old.get(&it.key).is_none());
        let is_inherited = suspect.declared().is_some_and(|test| test.key != seen.family);
        let is_still_inherited = seen.group.as_ref().is_some_and(|group| new.get(&group.key).is_some());
        let declared = match suspect.declared() {
            Some(test) if is_inherited => {
                new.get(&seen.family).or(new.get(&test.key).filter(|_| is_still_inherited))
            }
            Some(test) => new.get(&test.key).or_else(|| moved(test)),
            None => None,
        };
        let family = declared.filter(|_| !is_inherited).map_or(&seen.family, |test| &test.key).clone();
        let (declared, mut own) = (declared.cloned(), subject.of_family(&family));
        // The others are its siblings, which the base has too.
        own.retain(|it| [self.old_tests, self.base].iter().all(|side| side.get(&it.result.id).is_none()));
        let same = subject
            .get(&seen.result.id)
            .or_else(|| own.iter().copied().find(|it| it.result.name == seen.result.name));
        let own = same.map_or(own, |same| vec![same]);
        let is_newly_skipped = declared
            .as_ref()
            .zip(suspect.declared())
            .is_some_and(|(new, old)| new.has_skip_sign() && !old.has_skip_sign());
        // A test that is marked as meant to fail passes, and fails on the old code, without checking anything new.
        let is_only_marked = is_newly_skipped
            && declared
                .as_ref()
                .zip(suspect.declared())
                .is_some_and(|(new, old)| keeps_values(old.text(), new.text()));
        let is_still_there = match seen.result.status {
            TestStatus::NotLoaded => seen.files().all(|path| !self.asker.trials.edits.drops_tests_of(path)),
            _ => declared.is_some() || seen.declared.is_empty(),
        };
        let has_no_names = !subject.names_are_complete
            || (seen.result.status == TestStatus::NotLoaded && !subject.all().is_empty());
        let outcome =
            if own.iter().any(|it| it.is_red()) || subject.not_loaded().any(|it| it.id == seen.result.id) {
                Outcome::Fails
            } else if own.iter().any(|it| it.passes()) && !is_only_marked {
                Outcome::Passes
            } else if !own.is_empty() || is_newly_skipped {
                Outcome::Skipped
            } else if has_no_names && is_still_there {
                Outcome::Passes
            } else {
                Outcome::Absent
            };
        Counterpart {
            declared,
            outcome,
            heir: None,
            witness: None,
            family,
            id: same.map(|same| same.result.id.clone()),
        }
    }

    /// Whether running the change's tests on the old code can show anything.
    pub fn may_have_one(&self, suspect: &Suspect, counterpart: &Counterpart) -> bool {
        counterpart.outcome == Outcome::Passes || !self.heirs(suspect, counterpart).is_empty()
    }

    /// Sets each row's successor. `new_tests` are the results of the change's tests on the old code.
    pub fn find(&self, judged: &mut [(Suspect, Counterpart)], new_tests: &Results) {
        // Each failure on the old code answers for one broken test.
        let mut taken = HashSet::<String>::from_iter(judged.iter().map(|pair| pair.0.seen.result.id.clone()));
        let mut claims = HashMap::<String, Words>::new();
        for (suspect, counterpart) in judged.iter_mut() {
            if counterpart.outcome == Outcome::Passes {
                suspect.row.successor = Some(self.own_colour(suspect, counterpart, new_tests, &mut taken));
                let own = counterpart.declared.as_ref().zip(suspect.declared());
                claims.extend(own.map(|(new, old)| (new.key.clone(), Words::only_in(old, None))));
            }
        }
        let (mut offers, mut known) = (Vec::new(), HashMap::new());
        for (index, (suspect, counterpart)) in judged.iter().enumerate() {
            if !matches!(suspect.row.successor, Some(Colour::Red | Colour::Unknown)) {
                let heirs = known.entry((&suspect.seen.family, counterpart.outcome));
                let heirs = heirs.or_insert_with(|| self.heirs(suspect, counterpart));
                offers.extend(heirs.iter().map(|likeness| (likeness.clone(), index)));
            }
        }
        offers.sort_by(|one, other| other.0.score.total_cmp(&one.0.score));
        let mut claimants = HashMap::<String, HashSet<String>>::new();
        for (likeness, index) in offers {
            let heir = likeness.heir.test.clone();
            let (suspect, counterpart) = &mut judged[index];
            let failures = self.failures_of(&heir.key, new_tests).len();
            let colour = colour_of(&heir, failures > 0, new_tests);
            let others = claimants.entry(heir.key.clone()).or_default();
            let is_free = others.contains(&suspect.seen.family)
                || claims.get(&heir.key).is_none_or(|claimed| likeness.holds_besides(claimed))
                || (!others.is_empty() && failures > others.len());
            if is_free && colour != Colour::Green && !matches!(suspect.row.successor, Some(Colour::Red)) {
                others.insert(suspect.seen.family.clone());
                claims.entry(heir.key.clone()).or_default().add(&likeness.lost);
                (suspect.row.successor, counterpart.heir) = (Some(colour), Some(heir));
            } else if is_free
                && counterpart.declared.is_none()
                && counterpart.heir.is_none()
                && likeness.is_close()
            {
                counterpart.heir = Some(heir);
            }
        }
    }

    /// A change of behaviour can break the set-up of tests that are about something else. Such a test keeps its checks,
    /// and only its inputs have changed. Its successor is the test that states the new behaviour.
    pub fn find_for_bystanders(
        &self,
        judged: &mut [(Suspect, Counterpart)],
        new_tests: &Results,
    ) -> Result<()> {
        let mut witnesses = Vec::from_iter(self.candidates.iter().filter(|it| !it.is_about_something_new));
        witnesses.retain(|it| !self.failures_of(&it.test.key, new_tests).is_empty());
        for (suspect, counterpart) in judged.iter_mut().filter(|it| it.0.row.successor == Some(Colour::Green))
        {
            let path = suspect.seen.files().last().unwrap_or_default();
            let file = self.asker.file_edit(path)?;
            let edit = TestEdit::of(self.asker, &suspect.seen, counterpart)?;
            let is_edited_elsewhere =
                !file.edits_around.is_empty() && file.edits_around.iter().all(|it| it.path != path);
            let is_near = |witness: &&&Candidate| {
                witness.test.path == path || (is_edited_elsewhere && edit.keeps_its_words())
            };
            if counterpart.declared.is_some()
                && edit.only_changes_inputs()
                && file.only_changes_inputs
                && (!file.edits_around.is_empty() || !edit.keeps_its_words())
                && let Some(witness) = witnesses.iter().find(is_near)
            {
                (suspect.row.successor, counterpart.witness) =
                    (Some(Colour::Red), Some(witness.test.title.clone()));
            }
        }
        Ok(())
    }

    /// The cases of a test that fail on the old code, and pass on the new.
    fn failures_of<'n>(&self, family: &str, new_tests: &'n Results) -> Vec<&'n Seen> {
        let mut failures = new_tests.of_family(family);
        failures.retain(|seen| {
            let now = self.subject.matching(seen, new_tests);
            seen.is_red()
                && now.iter().all(|it| it.passes())
                && (!now.is_empty() || !self.subject.names_are_complete)
        });
        failures
    }

    fn own_colour(
        &self,
        suspect: &Suspect,
        counterpart: &Counterpart,
        new_tests: &Results,
        taken: &mut HashSet<String>,
    ) -> Colour {
        let (id, declared) =
            (counterpart.id.as_ref().unwrap_or(&suspect.seen.result.id), counterpart.declared.as_ref());
        let failures = self.failures_of(&counterpart.family, new_tests);
        // An id that ends in a number may be a place in a list, and another case may have that place now.
        let may_have_moved = counterpart.id.is_none() || patterns::regex(r"\d\W*\z").is_match(id);
        let fails = failures.iter().any(|seen| seen.result.id == *id)
            || (may_have_moved && failures.iter().any(|seen| taken.insert(seen.result.id.clone())))
            || new_tests.not_loaded().any(|file| file.id == *id);
        match declared {
            Some(test) => colour_of(test, fails, new_tests),
            None if fails => Colour::Red,
            None if new_tests.is_blocked
                || suspect.seen.files().any(|path| new_tests.set_aside.contains(path)) =>
            {
                Colour::Unknown
            }
            None => Colour::Green,
        }
    }

    /// The candidates that resemble what the suspect has lost. Nothing takes the place of a test that is skipped.
    fn heirs(&self, suspect: &Suspect, counterpart: &Counterpart) -> Vec<Likeness<'_>> {
        let broken = suspect.declared().filter(|_| counterpart.outcome != Outcome::Skipped);
        broken.map_or(Vec::new(), |broken| Likeness::all(self.asker, broken, counterpart, &self.candidates))
    }

    pub fn fate(&self, suspect: &Suspect, counterpart: &Counterpart) -> Fate {
        let (row, is_declared) =
            (suspect.row, counterpart.declared.is_some() || suspect.seen.declared.is_empty());
        let has_successor = matches!(row.successor, Some(Colour::Red | Colour::Unknown));
        let has_siblings =
            counterpart.declared.as_ref().is_some_and(|test| !self.subject.of(test).is_empty());
        match (counterpart.outcome, &counterpart.heir, &suspect.code_that_is_gone) {
            (Outcome::Skipped, ..) => Fate::Skipped,
            _ if let Some(title) = &counterpart.witness => Fate::SetUpAdapted(title.clone()),
            (_, Some(heir), _) if has_successor => Fate::Renamed(heir.title.clone()),
            (Outcome::Passes, ..) if has_successor => Fate::Updated,
            (Outcome::Passes, ..) if row.was_carried_over => Fate::Adapted,
            (.., Some(name)) if row.at_base == Some(Colour::Green) => Fate::WentWith(name.clone()),
            (Outcome::Passes, ..) if row.successor == Some(Colour::Green) => Fate::NoLongerChecks,
            (Outcome::Passes | Outcome::Fails, ..) => Fate::MadeToPass,
            (Outcome::Absent, heir, _) if heir.is_some() || has_siblings => Fate::NoLongerChecks,
            (Outcome::Absent, ..) if is_declared => Fate::NoLongerRuns,
            (Outcome::Absent, ..) => Fate::Deleted,
        }
    }
}

/// A test that names something which the old code lacks cannot pass there.
fn colour_of(test: &DeclaredTest, fails: bool, new_tests: &Results) -> Colour {
    if fails || new_tests.cut.contains(&test.key) {
        Colour::Red
    } else if new_tests.could_not_run(test) {
        Colour::Unknown
    } else {
        Colour::Green
    }
}
