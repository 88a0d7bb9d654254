//! Whether a new test takes the place of an old one, or is about something else.
//!
//! This is a guess from their words. It takes a test of a new feature for a successor if both try the same functions
//! and the feature has no name of its own. It misses a successor that goes through other functions with other values.

use std::collections::BTreeSet;

use super::asking::Asker;
use super::successors::{Counterpart, Outcome};
use crate::ecosystem::outline::words;
use crate::ecosystem::patterns;
use crate::suite::DeclaredTest;
use crate::text;

/// The share of an old test's words that a near copy keeps.
const CLOSE: f64 = 0.6;
/// The share of the functions that an old test tries, which a test written anew must try too.
const SAME_SUBJECT: f64 = 0.5;

/// The names and values in some lines, without the words that any test has.
#[derive(Default, Clone)]
pub struct Words(BTreeSet<String>);

impl Words {
    pub fn of(lines: &str) -> Self {
        let common = patterns::regex(
            r"\A(?: (?i:assert|expect|should|test).* | to[A-Z].* | (?:strict|deep)?(?i:equal).* | (?:Error|Fatal)f?
            | def|self|fn|func|function|void|public|async|await|it|t|T|const|let|var|if|for|in|with|do|end|err|nil|this)\z",
        );
        Self(
            words(lines)
                .map(|(_, word)| word)
                .filter(|word| !common.is_match(word))
                .map(str::to_owned)
                .collect(),
        )
    }

    /// Those of the lines that `one` has and `other` lacks.
    fn only_in(one: &str, other: &str) -> Self {
        let diff = text::diff(other, one);
        Self::of(&Vec::from_iter(diff.iter().filter_map(|line| line.strip_prefix('+'))).join("\n"))
    }

    pub fn add(&mut self, more: &Words) {
        self.0.extend(more.0.iter().cloned());
    }

    /// The share of these words that `other` has too.
    pub fn share_in(&self, other: &Words) -> f64 {
        self.weighted_share_in(other, |_| 1.0)
    }

    fn weighted_share_in(&self, other: &Words, weight: impl Fn(&String) -> f64) -> f64 {
        let all: f64 = self.0.iter().map(&weight).sum();
        self.0.intersection(&other.0).map(&weight).sum::<f64>() / all.max(f64::MIN_POSITIVE)
    }
}

pub struct Likeness {
    pub score: f64,
    /// What the old test had, and has no longer.
    pub lost: Words,
    gained: Words,
}

impl Likeness {
    /// `None` if `heir` is no successor of `broken`. `left` is what the change has left of that test.
    pub fn of(asker: &Asker, broken: &DeclaredTest, left: &Counterpart, heir: &DeclaredTest) -> Option<Self> {
        let survivor = left.declared.as_deref();
        let Asker { old, new, names, .. } = asker;
        let earlier = old.get(&heir.key);
        let lost = Words::only_in(broken.text(), survivor.map_or("", DeclaredTest::text));
        let gained = Words::only_in(heir.text(), earlier.map_or("", |test| test.text()));
        // A word that each of its neighbours has too says little about a test.
        let neighbours = Vec::from_iter(old.in_file(&broken.path).iter().filter(|test| !test.is_group));
        let weight = |word: &String| {
            1.0 / neighbours.iter().filter(|it| it.text().contains(word)).count().max(1) as f64
        };
        let score = lost.weighted_share_in(&gained, weight);

        let is_called = |word: &&String| broken.text().contains(&format!("{word}("));
        let mut subject = Words(lost.0.intersection(&names.defined_before).cloned().collect());
        if subject.0.is_empty() {
            subject.0.extend(lost.0.iter().filter(is_called).cloned());
        }
        let is_about_something_new = gained
            .0
            .iter()
            .any(|word| names.added.defined.contains(word) || names.added.words.contains(word));
        let is_beside_it = heir.path == broken.path || !new.declares_tests_in(&broken.path);
        let is_written_anew = earlier.is_none()
            && is_beside_it
            && !is_about_something_new
            && subject.weighted_share_in(&gained, weight) >= SAME_SUBJECT;
        let is_successor = match survivor {
            Some(_) => score >= CLOSE && (left.outcome == Outcome::Absent || !is_about_something_new),
            None => score >= CLOSE || is_written_anew,
        };
        is_successor.then_some(Self { score, lost, gained })
    }

    pub fn is_close(&self) -> bool {
        self.score >= CLOSE
    }

    /// Whether the new test has something of this one, beyond the words of those whose place it has taken already.
    pub fn holds_besides(&self, claimed: &Words) -> bool {
        let own = Words(&self.lost.0 - &claimed.0);
        own.0.is_empty() || own.share_in(&self.gained) >= SAME_SUBJECT
    }
}
