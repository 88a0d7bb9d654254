//! New tests that the gate never runs, as when a file, a class or a function has a name that the runner passes over.

use std::collections::HashSet;
use std::rc::Rc;

use super::asking::Asker;
use super::results::Results;
use super::trials::Side;
use crate::ecosystem;
use crate::file_path::folder_of;
use crate::finding::{Code, Finding, Location, Result};
use crate::gate::GateRun;
use crate::review::is_run_by_itself;
use crate::suite::{DeclaredTest, Narrowing};
use crate::text;

/// `old_tests` is the gate's run with the base's tests.
pub fn findings(asker: &Asker, old_tests: &GateRun) -> Result<Vec<Finding>> {
    let (trials, green) = (asker.trials, &asker.trials.green.tests);
    let is_new = |test: &DeclaredTest| asker.old.get(&test.key).is_none();
    let mut added = Vec::new();
    for file in trials.edits.touched.iter().filter(|file| !ecosystem::is_test_data(&file.path)) {
        let all = asker.new.in_file(&file.path);
        let is_plain =
            |test: &DeclaredTest| is_new(test) && !test.has_computed_title() && !test.has_skip_sign();
        added.extend(
            all.iter()
                .enumerate()
                .filter(|&(index, test)| is_plain(test) && is_run_by_itself(all, index))
                .map(|it| it.1),
        );
    }
    // If the number of tests has grown as it should, the names are not worth a run.
    let gone = asker.old.tests().filter(|test| asker.new.get(&test.key).is_none()).count();
    let has_grown = green.counts().tests() + gone >= old_tests.tests.counts().tests() + added.len();
    if added.is_empty() || (!green.names_are_complete() && green.counts().tests() > 0 && has_grown) {
        return Ok(Vec::new());
    }
    let narrowing =
        Narrowing { leaves_out: &|test| !is_new(test), keeps_file: &|path| trials.edits.is_touched(path) };
    let made = Some(trials.green).filter(|_| green.names_are_complete());
    let results = asker.ask(Side::Subject.attempt(0), made.is_none().then_some(&narrowing), made)?;
    if !results.names_are_complete || results.is_blocked {
        return Ok(Vec::new());
    }
    let at_base = Results::of_run(old_tests, &asker.old);
    // A gate may leave out a whole kind of tests on purpose, such as those that need a browser.
    let (ran, did_not): (Vec<_>, Vec<_>) = asker.old.tests().partition(|test| !at_base.of(test).is_empty());
    let places = |tests: &[&'_ Rc<DeclaredTest>]| {
        HashSet::<String>::from_iter(
            tests.iter().flat_map(|test| [&*test.path, folder_of(&test.path)]).map(str::to_owned),
        )
    };
    let (reached, passed_over) = (places(&ran), places(&did_not));
    let is_left_out_on_purpose = |test: &DeclaredTest| {
        let folder = folder_of(&test.path);
        passed_over.contains(&test.path) || (passed_over.contains(folder) && !reached.contains(folder))
    };
    let has_a_namesake = |test: &DeclaredTest| {
        results.all().iter().any(|seen| seen.declared.is_empty() && seen.result.id.contains(&test.title))
    };
    added
        .retain(|test| results.of(test).is_empty() && !is_left_out_on_purpose(test) && !has_a_namesake(test));
    Ok(added.chunk_by(|a, b| a.path == b.path).map(finding).collect())
}

fn finding(tests: &[&Rc<DeclaredTest>]) -> Finding {
    let (first, titles) =
        (tests[0], tests.iter().map(|test| format!("`{}`", text::shorten(&test.title, 100))));
    let message = format!(
        "the gate never runs {} in {}: {}",
        text::count(tests.len(), "new test"),
        first.path,
        text::list(titles)
    );
    let hint =
        "give the file, the class and the test names that the runner looks for, or have the gate run them";
    let place = Location::span(&first.path, &first.file_text, first.head.clone());
    Finding::new(Code::TestCannotFail, message, hint).at(place).into_warning()
}
