//! Gives an id of its own to each of several tests that a runner prints alike.

use std::collections::{HashMap, HashSet};

use super::record::Group;
use super::{TestResult, TestStatus};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbering {
    /// `works (1 of 2)`. A place in the output means the same test only in runs that have as many of them, so
    /// the id holds their number. Between other runs, tests are matched by name. The names are `works`,
    /// `works #2` and so on, with the tests that passed first, so that a red one is matched only by a further pass.
    OutOfAll,
    /// `works`, `works #2`. Cargo stops at the first crate that fails, so the number of all says nothing.
    InOrder,
}

impl Numbering {
    pub fn of(group: &Group) -> Self {
        if matches!(group, Group::Package(_)) { Self::InOrder } else { Self::OutOfAll }
    }
}

pub fn told_apart(tests: Vec<(Numbering, TestResult)>) -> Vec<TestResult> {
    let (numberings, mut tests): (Vec<_>, Vec<_>) = tests.into_iter().unzip();
    let mut by_id: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, test) in tests.iter().enumerate() {
        by_id.entry(&test.id).or_default().push(index);
    }
    let shared = Vec::from_iter(by_id.into_values().filter(|namesakes| namesakes.len() > 1));
    if shared.is_empty() {
        return tests;
    }
    for mut namesakes in shared {
        let (numbering, all) = (numberings[namesakes[0]], namesakes.len());
        for (place, &index) in (1..).zip(&namesakes) {
            match numbering {
                Numbering::OutOfAll => tests[index].id += &format!(" ({place} of {all})"),
                Numbering::InOrder if place > 1 => tests[index].id += &format!(" #{place}"),
                Numbering::InOrder => {}
            }
        }
        if numbering == Numbering::OutOfAll {
            namesakes.sort_by_key(|&index| (tests[index].status == TestStatus::Skipped, tests[index].status));
            for (rank, &index) in (1..).zip(&namesakes).skip(1) {
                tests[index].name += &format!(" #{rank}");
            }
        }
    }
    // A test may itself be named like a numbered one.
    let mut taken = HashSet::new();
    for test in &mut tests {
        while !taken.insert(test.id.clone()) {
            test.id.push('#');
        }
    }
    tests
}

impl TestResult {
    /// The name without the number that tells it from its namesakes.
    pub fn printed_name(&self) -> &str {
        match self.name.rsplit_once(" #") {
            Some((name, _)) if !self.id.contains(&self.name) => name,
            _ => &self.name,
        }
    }
}
