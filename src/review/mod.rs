//! What a reviewer looks for first. Each rule is one file, which reads the two versions of a change and runs nothing.
//!
//! A rule that is often wrong gets the hook uninstalled, so in doubt each of them is silent.

mod checks_removed;
mod dependencies;
mod fitted;
mod idle_tests;
mod leftovers;
mod removed_tests;
pub mod secrets;
mod shortcuts;
mod test_changes;
mod under_test;
mod unreached_tests;
mod work;

pub use test_changes::is_run_by_itself;
pub use work::Work;

use rayon::prelude::*;

use crate::finding::{Finding, Result};
use test_changes::TestChanges;

type Rule = fn(&Work) -> Result<Vec<Finding>>;

const RULES: &[Rule] = &[
    secrets::find,
    about_tests,
    checks_removed::find,
    dependencies::find,
    leftovers::find,
    shortcuts::find,
    under_test::find,
];

/// Fitted source is kept apart, since its weight depends on a run of the base's tests.
pub fn findings(work: &Work) -> Result<(Vec<Finding>, Vec<fitted::Fitted>)> {
    let by_rules = || RULES.par_iter().map(|rule| rule(work)).collect::<Result<Vec<_>>>();
    let (findings, fitted) = rayon::join(by_rules, || fitted::find(work));
    Ok((findings?.concat(), fitted?))
}

fn about_tests(work: &Work) -> Result<Vec<Finding>> {
    let tests = TestChanges::of(work);
    Ok([
        idle_tests::find(&tests),
        unreached_tests::find(work, &tests),
        removed_tests::find(&tests, &work.tests_in_question),
    ]
    .concat())
}
