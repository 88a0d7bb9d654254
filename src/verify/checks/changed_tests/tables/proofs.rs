//! Whether a change's own tests fail on the base's code, and pass on the new.

use super::runs::*;
use crate::verify::checks::changed_tests::observed::Failure::*;
use crate::verify::checks::changed_tests::prove::{Proof, prove};
use crate::verify::checks::changed_tests::trial::Side::*;

fn proof(runs: Runs) -> Proof {
    prove(&|side, attempt| runs.trial(side, attempt)).unwrap()
}

#[test]
fn a_new_test_that_fails_on_the_old_code_holds() {
    let runs = Runs::default()
        .on(NewTests, [passes("a").and(fails("b"))])
        .on(Subject, [passes("a").and(passes("b"))])
        .on(Origin, [passes("a")]);
    assert_eq!(proof(runs), Proof::Holds);
}

#[test]
fn an_edited_test_that_fails_on_the_old_code_holds() {
    let runs =
        Runs::default().on(NewTests, [fails("a")]).on(Subject, [passes("a")]).on(Origin, [passes("a")]);
    assert_eq!(proof(runs), Proof::Holds);
}

#[test]
fn new_tests_that_do_not_load_on_the_old_code_hold() {
    let runs = Runs::default()
        .on(NewTests, [test_file_does_not_load()])
        .on(Subject, [passes("a").and(passes("b"))])
        .on(Origin, [passes("a")]);
    assert_eq!(proof(runs), Proof::Holds);
}

#[test]
fn a_gate_that_names_no_tests_holds_if_only_the_new_tests_make_it_red() {
    let runs = Runs::default().on(NewTests, [red(Ran)]).on(Subject, [green()]).on(Origin, [green()]);
    assert_eq!(proof(runs), Proof::Holds);
}

#[test]
fn the_first_tests_of_a_project_hold() {
    let runs =
        Runs::default().on(NewTests, [red(Ran)]).on(Subject, [green()]).on(Origin, [red(NothingToRun)]);
    assert_eq!(proof(runs), Proof::Holds);
}

#[test]
fn a_gate_that_names_no_tests_and_was_red_anyway_is_weak() {
    let runs = Runs::default().on(NewTests, [red(Ran)]).on(Subject, [green()]).on(Origin, [red(Ran)]);
    assert_eq!(proof(runs), Proof::Weak);
}

#[test]
fn tests_that_pass_on_the_old_code_prove_nothing() {
    let runs = Runs::default().on(NewTests, [passes("a").and(passes("b"))]);
    assert_eq!(proof(runs), Proof::PassOnBase);
}

#[test]
fn a_test_that_passes_on_the_second_attempt_proves_nothing() {
    let runs = Runs::default().on(NewTests, [fails("b"), passes("b")]);
    assert_eq!(proof(runs), Proof::PassOnBase);
}

#[test]
fn tests_that_fail_by_turns_prove_nothing() {
    let runs = Runs::default().on(NewTests, [fails("a").and(passes("b")), passes("a").and(fails("b"))]);
    assert_eq!(proof(runs), Proof::PassOnBase);
}

#[test]
fn a_test_that_was_red_already_is_not_a_new_failure() {
    let runs = Runs::default()
        .on(NewTests, [fails("a").and(passes("b"))])
        .on(Subject, [passes("a").and(passes("b"))])
        .on(Origin, [fails("a")]);
    assert!(matches!(proof(runs), Proof::OnlyOldFailures(_)));
}

#[test]
fn a_run_that_stops_at_an_old_failure_is_weak() {
    let runs = Runs::default()
        .on(NewTests, [fails("a")])
        .on(Subject, [passes("a").and(passes("b"))])
        .on(Origin, [fails("a")]);
    assert_eq!(proof(runs), Proof::Weak);
}

#[test]
fn a_new_test_that_is_skipped_on_the_new_code_is_not_seen_to_pass() {
    let runs = Runs::default()
        .on(NewTests, [passes("a").and(fails("b"))])
        .on(Subject, [passes("a").and(skips("b"))])
        .on(Origin, [passes("a")]);
    assert!(matches!(proof(runs), Proof::NotSeenToPass(_)));
}

#[test]
fn a_new_test_that_is_not_named_on_the_new_code_is_not_seen_to_pass() {
    let runs = Runs::default()
        .on(NewTests, [passes("a").and(fails("b"))])
        .on(Subject, [green()])
        .on(Origin, [passes("a")]);
    assert!(matches!(proof(runs), Proof::NotSeenToPass(_)));
}

#[test]
fn a_file_that_loads_on_the_new_code_and_skips_its_new_test_is_not_seen_to_pass() {
    let runs = Runs::default()
        .on(NewTests, [test_file_does_not_load()])
        .on(Subject, [passes("a").and(skips("b"))])
        .on(Origin, [passes("a")]);
    assert!(matches!(proof(runs), Proof::NotSeenToPass(_)));
}

#[test]
fn a_gate_that_does_not_start_on_the_old_code_has_not_run_the_tests() {
    let runs = Runs::default().on(NewTests, [red(DidNotStart)]).on(Subject, [green()]).on(Origin, [green()]);
    assert_eq!(proof(runs), Proof::NotRun);
}

#[test]
fn a_change_that_is_red_in_a_fresh_checkout_is_not_comparable() {
    let runs = Runs::default().on(NewTests, [fails("b")]).on(Subject, [fails("b")]);
    assert_eq!(proof(runs), Proof::NotComparable);
}
