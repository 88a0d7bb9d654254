//! Whether a new test takes the place of an old one, or is about something else.
//!
//! This is a guess from their words. It takes a test of a new feature for a successor if it stands in the same
//! place, both try the same functions, and the feature has no name of its own. It misses a successor that goes through other functions with other values.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::asking::Asker;
use super::file_edits::{lines_of, lost_lines};
use super::successors::Counterpart;
use crate::ecosystem::outline::words;
use crate::ecosystem::patterns;
use crate::suite::{DeclaredTest, TestIndex};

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

    /// Those of the lines that `test` has and `other` lacks. Its title and its comments do not count, since people
    /// word those anew.
    pub fn only_in(test: &DeclaredTest, other: Option<&DeclaredTest>) -> Self {
        let code_of = |test: &DeclaredTest| {
            let prose = patterns::regex(r#"^\s*(?:(?s:""".*?""")|(?:\#\ |//).*)"#);
            prose.replace_all(&test.text().replacen(&test.title, "", 1), "").into_owned()
        };
        Self::of(&lost_lines(&code_of(test), &lines_of(&other.map(code_of).unwrap_or_default())))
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

/// A test that the change adds or edits.
pub struct Candidate {
    pub test: Rc<DeclaredTest>,
    /// What it has, and did not have before.
    gained: Words,
    is_added: bool,
    /// It has gained a name that the change adds to the code.
    pub is_about_something_new: bool,
}

impl Candidate {
    pub fn new(asker: &Asker, test: &Rc<DeclaredTest>) -> Self {
        let (earlier, added) = (asker.old.get(&test.key), &asker.names.added);
        let gained = Words::only_in(test, earlier.map(|test| &**test));
        let is_about_something_new =
            gained.0.iter().any(|word| added.defined.contains(word) || added.parameters.contains(word));
        Self { test: test.clone(), gained, is_added: earlier.is_none(), is_about_something_new }
    }
}

#[derive(Clone)]
pub struct Likeness<'c> {
    pub heir: &'c Candidate,
    pub score: f64,
    /// What the old test had, and has no longer.
    pub lost: Rc<Words>,
}

impl<'c> Likeness<'c> {
    /// The candidates that may be successors of `broken`. `left` is what the change has left of that test.
    pub fn all(
        asker: &Asker,
        broken: &DeclaredTest,
        left: &Counterpart,
        candidates: &'c [Candidate],
    ) -> Vec<Self> {
        let survivor = left.declared.as_deref();
        let mut lost = Words::only_in(broken, survivor);
        let case =
            survivor.filter(|_| left.id.is_none()).map(|own| &lost.0 - &Words::only_in(own, Some(broken)).0);
        // The line of a case that is dropped may hold other cases too.
        if let Some(case) = case.filter(|case| !case.is_empty()) {
            lost = Words(&case | &(&Words::only_in(broken, None).0 & &asker.names.defined_before));
        }
        let lost = Rc::new(lost);
        // A word that each of its neighbours has too says little about a test.
        let neighbours = Vec::from_iter(asker.old.in_file(&broken.path).iter().filter(|test| !test.is_group));
        let tests_with =
            |word: &String| neighbours.iter().filter(|it| it.text().contains(word)).count().max(1);
        let weights =
            HashMap::<_, _>::from_iter(lost.0.iter().map(|word| (word, 1.0 / tests_with(word) as f64)));
        let weight = |word: &String| weights[word];

        let mut subject = Words(&lost.0 & &asker.names.defined_before);
        if subject.0.is_empty() {
            subject
                .0
                .extend(lost.0.iter().filter(|word| broken.text().contains(&format!("{word}("))).cloned());
        }
        let likeness = |heir: &'c Candidate| {
            let score = lost.weighted_share_in(&heir.gained, weight);
            let has_its_place = || {
                predecessor(&asker.old, broken, &asker.new) == predecessor(&asker.new, &heir.test, &asker.old)
                    || (&lost.0 - &subject.0).intersection(&heir.gained.0).any(|word| weight(word) == 1.0)
            };
            let is_written_anew = heir.is_added
                && (heir.test.path == broken.path || !asker.new.declares_tests_in(&broken.path))
                && !heir.is_about_something_new
                && subject.weighted_share_in(&heir.gained, weight) >= SAME_SUBJECT
                && has_its_place();
            let is_successor = match survivor {
                Some(own) if own.key == heir.test.key => false,
                Some(_) => score >= CLOSE && (left.id.is_none() || !heir.is_about_something_new),
                None => score >= CLOSE || is_written_anew,
            };
            is_successor.then(|| Self { heir, score, lost: lost.clone() })
        };
        candidates.iter().filter_map(likeness).collect()
    }

    pub fn is_close(&self) -> bool {
        self.score >= CLOSE
    }

    /// Whether the new test has something of this one, beyond the words of those whose place it has taken already.
    pub fn holds_besides(&self, claimed: &Words) -> bool {
        let own = Words(&self.lost.0 - &claimed.0);
        own.0.is_empty() || own.share_in(&self.heir.gained) >= SAME_SUBJECT
    }
}

/// The title of the last test before this one that both sides have.
fn predecessor<'i>(own: &'i TestIndex, test: &DeclaredTest, other: &TestIndex) -> Option<&'i str> {
    let earlier =
        own.in_file(&test.path).iter().rev().filter(|it| !it.is_group && it.span.start < test.span.start);
    earlier.map(|it| &*it.title).find(|title| !other.titled(title).is_empty())
}
