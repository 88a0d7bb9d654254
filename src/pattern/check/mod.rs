//! The rules that span steps and files.

mod bindings;
mod branches;
mod names;
mod prompts;
mod recursion;

use std::collections::BTreeSet;

use super::problems::Problems;
use super::syntax::{Program, Step};

pub fn all(program: &Program, problems: &Problems) {
    names::check(program, problems);
    branches::check(program, problems);
    recursion::check(program, problems);
    bindings::check(program, problems);
    prompts::check(program, problems);
}

/// `from`, and every pattern that it can lead to.
pub fn reachable<'c>(program: &'c Program, from: &'c str) -> BTreeSet<&'c str> {
    let (mut reached, mut open) = (BTreeSet::from([from]), vec![from]);
    while let Some(pattern) = open.pop() {
        let targets =
            program.steps(pattern).iter().flat_map(Step::edges).map(|(_, target)| target.text.as_str());
        open.extend(targets.filter(|target| reached.insert(target)));
    }
    reached
}
