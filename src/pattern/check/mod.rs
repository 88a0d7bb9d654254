//! The rules that span steps and files.

mod bindings;
mod branches;
mod names;
mod prompts;
mod recursion;

use std::collections::BTreeSet;

use super::problems::Problems;
use super::syntax::{Closure, Step};

pub fn all(closure: &Closure, problems: &Problems) {
    names::check(closure, problems);
    branches::check(closure, problems);
    recursion::check(closure, problems);
    bindings::check(closure, problems);
    prompts::check(closure, problems);
}

/// `from`, and every pattern that it can lead to.
pub fn reachable<'c>(closure: &'c Closure, from: &'c str) -> BTreeSet<&'c str> {
    let (mut reached, mut open) = (BTreeSet::from([from]), vec![from]);
    while let Some(pattern) = open.pop() {
        let targets =
            closure.steps(pattern).iter().flat_map(Step::edges).map(|(_, target)| target.text.as_str());
        open.extend(targets.filter(|target| reached.insert(target)));
    }
    reached
}
