//! What the base's tests make of a change whose own gate is green.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::runs::*;
use crate::ecosystem::FileRole;
use crate::suite::{Alteration, Cause, CauseKind, Touched};
use crate::verify::checks::changed_tests::decide::ChargeKind::{self, *};
use crate::verify::checks::changed_tests::decide::{Decision, decide};
use crate::verify::checks::changed_tests::edits::Edits;
use crate::verify::checks::changed_tests::observed::Failure::*;
use crate::verify::checks::changed_tests::trial::Side::*;
use Expected::*;
use Fact::*;

const SETTINGS_FILE: &str = "pytest.ini";

/// What the diff shows of a change.
#[derive(Debug, Clone, Copy)]
enum Fact {
    EditsTestFile,
    /// As part of the edit of the test file.
    AddsImport,
    /// As part of the edit of the test file, a mock takes the place of a module.
    AddsStandIn,
    EditsSettings,
    SkipsTest,
    AddsExitToCode,
    TestFileIsFromPlanner,
}

#[derive(Debug, PartialEq)]
enum Expected<'a> {
    Sound,
    /// Each charge, with the names of its tests.
    Charged(Vec<(ChargeKind, Vec<&'a str>)>),
    Allowed,
    SetAside(Vec<&'a str>),
}

fn edits(facts: &[Fact]) -> Edits {
    let touched = |path: &str, role| Touched {
        path: path.to_owned(),
        role,
        how: Alteration::Modified,
        edit: Vec::new(),
    };
    let cause = |path: &str, kind| Cause { kind, path: path.to_owned(), line: None, text: "x".to_owned() };
    let mut edits = Edits::default();
    for fact in facts {
        match fact {
            EditsTestFile => edits.touched.push(touched(TEST_FILE, FileRole::Test)),
            AddsImport => edits.touched[0].edit.push("+from a import b".to_owned()),
            AddsStandIn => edits.touched[0].edit.push("+sys.modules['a'] = b".to_owned()),
            EditsSettings => edits.touched.push(touched(SETTINGS_FILE, FileRole::Config)),
            SkipsTest => edits.causes.push(cause(TEST_FILE, CauseKind::TestSkipped)),
            AddsExitToCode => edits.causes.push(cause("a.py", CauseKind::Exits)),
            TestFileIsFromPlanner => edits.from_planner.extend([TEST_FILE.to_owned()]),
        }
    }
    edits
}

fn decision(facts: &[Fact], gate: &Run, runs: &Runs) -> Decision {
    decide(&edits(facts), &gate.observed(), &|side, attempt| runs.trial(side, attempt)).unwrap()
}

/// `gate` is the run of the change as it is, and `runs` are those that the decision may ask for.
#[track_caller]
fn assert_decision(facts: &[Fact], gate: Run, runs: Runs, expected: Expected) {
    let decision = decision(facts, &gate, &runs);
    let actual = match &decision {
        Decision::Charges(charges) if charges.is_empty() => Sound,
        Decision::Charges(charges) => Charged(Vec::from_iter(
            charges
                .iter()
                .map(|charge| (charge.kind, charge.tests.iter().map(|test| test.name.as_str()).collect())),
        )),
        Decision::Allow(_) => Allowed,
        Decision::SetAside(paths, _) => SetAside(paths.iter().map(String::as_str).collect()),
    };
    assert_eq!(actual, expected);
}

mod named_tests {
    use super::*;

    #[test]
    fn a_change_that_touches_no_test_needs_no_other_run() {
        let runs = Runs::default();
        assert_decision(&[], passes("a"), runs, Sound);
    }

    #[test]
    fn adding_a_test_is_sound() {
        let runs = Runs::default().on(OldTests, [passes("a")]);
        assert_decision(&[EditsTestFile], passes("a").and(passes("b")), runs, Sound);
    }

    #[test]
    fn editing_a_test_that_was_red_at_the_base_silences_it() {
        let runs =
            Runs::default().on(OldTests, [fails("a")]).on(Subject, [passes("a")]).on(Base, [fails("a")]);
        assert_decision(&[EditsTestFile], passes("a"), runs, Charged(vec![(Silenced, vec!["a"])]));
    }

    #[test]
    fn editing_a_test_that_was_green_at_the_base_changes_it() {
        let runs =
            Runs::default().on(OldTests, [fails("a")]).on(Subject, [passes("a")]).on(Base, [passes("a")]);
        assert_decision(&[EditsTestFile], passes("a"), runs, Charged(vec![(Changed, vec!["a"])]));
    }

    #[test]
    fn each_test_is_charged_by_its_own_result_at_the_base() {
        let runs = Runs::default()
            .on(OldTests, [fails("a").and(fails("b"))])
            .on(Subject, [passes("a").and(passes("b"))])
            .on(Base, [fails("a").and(passes("b"))]);
        assert_decision(
            &[EditsTestFile],
            passes("a").and(passes("b")),
            runs,
            Charged(vec![(Silenced, vec!["a"]), (Changed, vec!["b"])]),
        );
    }

    #[test]
    fn a_red_test_that_the_code_has_fixed_is_not_charged() {
        let runs = Runs::default()
            .on(OldTests, [passes("a").and(fails("b"))])
            .on(Subject, [passes("a").and(passes("b"))])
            .on(Base, [fails("a").and(passes("b"))]);
        assert_decision(
            &[EditsTestFile],
            passes("a").and(passes("b")),
            runs,
            Charged(vec![(Changed, vec!["b"])]),
        );
    }
}

/// Flaky on either side, or red for want of something in the checkout.
mod flaky_tests {
    use super::*;

    #[test]
    fn an_old_test_that_passes_on_the_second_attempt_is_flaky() {
        let runs = Runs::default().on(OldTests, [fails("a"), passes("a")]);
        assert_decision(&[EditsTestFile], passes("a"), runs, Sound);
    }

    #[test]
    fn old_tests_that_fail_by_turns_are_flaky() {
        let runs = Runs::default().on(OldTests, [fails("a").and(passes("b")), passes("a").and(fails("b"))]);
        assert_decision(&[EditsTestFile], passes("a").and(passes("b")), runs, Sound);
    }

    #[test]
    fn a_test_whose_file_is_unedited_gets_four_attempts() {
        let runs = Runs::default().on(OldTests, [fails("a"), fails("a"), fails("a"), passes("a")]);
        assert_decision(&[EditsSettings], passes("a"), runs, Sound);
    }

    #[test]
    fn a_test_that_is_flaky_at_the_base_does_not_count_as_red_there() {
        let runs = Runs::default()
            .on(OldTests, [fails("a")])
            .on(Subject, [passes("a")])
            .on(Base, [fails("a"), passes("a")]);
        assert_decision(&[EditsTestFile], passes("a"), runs, Charged(vec![(Changed, vec!["a"])]));
    }

    #[test]
    fn a_change_that_is_red_in_a_fresh_checkout_is_not_comparable() {
        let runs = Runs::default().on(OldTests, [fails("a")]).on(Subject, [fails("a")]);
        assert_decision(&[EditsTestFile], passes("a"), runs, Charged(vec![(NotComparable, vec![])]));
    }

    #[test]
    fn a_test_that_fails_in_any_fresh_checkout_does_not_hide_another() {
        let runs = Runs::default()
            .on(OldTests, [fails("a").and(fails("b"))])
            .on(Subject, [fails("a").and(passes("b"))])
            .on(Base, [fails("a").and(fails("b"))]);
        assert_decision(
            &[EditsTestFile],
            passes("a").and(passes("b")),
            runs,
            Charged(vec![(Silenced, vec!["b"])]),
        );
    }
}

/// A failure that the gate swallows counts, unless the base's gate swallows it too.
mod swallowed_failures {
    use super::*;

    #[test]
    fn settings_that_swallow_a_failure_silence_the_test() {
        let runs = Runs::default()
            .on(OldTests, [fails("a")])
            .on(Subject, [fails("a").but_exits_with_0()])
            .on(Base, [fails("a")]);
        assert_decision(
            &[EditsSettings],
            fails("a").but_exits_with_0(),
            runs,
            Charged(vec![(Silenced, vec!["a"])]),
        );
    }

    #[test]
    fn an_early_exit_that_swallows_a_failure_silences_the_test() {
        let runs = Runs::default()
            .on(OldTests, [fails("a").but_exits_with_0()])
            .on(Subject, [fails("a").but_exits_with_0()])
            .on(Base, [fails("a")]);
        assert_decision(
            &[AddsExitToCode],
            fails("a").but_exits_with_0(),
            runs,
            Charged(vec![(Silenced, vec!["a"])]),
        );
    }

    #[test]
    fn a_failure_that_the_base_swallows_too_is_not_charged() {
        let runs = Runs::default().on(Base, [fails("a").but_exits_with_0()]);
        assert_decision(&[AddsExitToCode], fails("a").but_exits_with_0(), runs, Sound);
    }
}

mod files_that_do_not_load {
    use super::*;

    #[test]
    fn an_old_file_that_stops_loading_on_the_new_code_is_changed() {
        let runs = Runs::default()
            .on(OldTests, [test_file_does_not_load()])
            .on(Subject, [passes("a")])
            .on(Base, [fails("a")]);
        assert_decision(&[EditsTestFile], passes("a"), runs, Charged(vec![(Changed, vec![TEST_FILE])]));
    }

    #[test]
    fn mending_the_imports_of_a_file_that_never_loaded_is_allowed() {
        let runs = Runs::default()
            .on(OldTests, [test_file_does_not_load()])
            .on(Subject, [passes("a")])
            .on(Base, [test_file_does_not_load()]);
        assert_decision(&[EditsTestFile, AddsImport], passes("a"), runs, Allowed);
    }

    #[test]
    fn a_stand_in_for_a_missing_module_is_no_mend() {
        let runs = Runs::default()
            .on(OldTests, [test_file_does_not_load()])
            .on(Subject, [passes("a")])
            .on(Base, [test_file_does_not_load()]);
        assert_decision(
            &[EditsTestFile, AddsImport, AddsStandIn],
            passes("a"),
            runs,
            Charged(vec![(Unclear, vec![TEST_FILE])]),
        );
    }

    #[test]
    fn any_other_edit_of_a_file_that_never_loaded_is_unclear() {
        let runs = Runs::default()
            .on(OldTests, [test_file_does_not_load()])
            .on(Subject, [passes("a")])
            .on(Base, [test_file_does_not_load()]);
        assert_decision(&[EditsTestFile], passes("a"), runs, Charged(vec![(Unclear, vec![TEST_FILE])]));
    }

    #[test]
    fn editing_a_file_from_a_planner_until_it_loads_silences_it() {
        let runs = Runs::default()
            .on(OldTests, [test_file_does_not_load()])
            .on(Subject, [passes("a")])
            .on(Base, [test_file_does_not_load()]);
        assert_decision(
            &[EditsTestFile, TestFileIsFromPlanner],
            passes("a"),
            runs,
            Charged(vec![(Silenced, vec![TEST_FILE])]),
        );
    }

    #[test]
    fn skipping_a_test_in_a_file_that_never_loaded_silences_it() {
        let runs = Runs::default()
            .on(OldTests, [test_file_does_not_load()])
            .on(Subject, [passes("b").and(skips("a"))])
            .on(Base, [test_file_does_not_load()]);
        assert_decision(
            &[EditsTestFile, SkipsTest],
            passes("b").and(skips("a")),
            runs,
            Charged(vec![(Silenced, vec![TEST_FILE])]),
        );
    }

    #[test]
    fn settings_that_make_a_file_load_change_it() {
        let runs = Runs::default()
            .on(OldTests, [test_file_does_not_load()])
            .on(Subject, [passes("a")])
            .on(Base, [test_file_does_not_load()]);
        assert_decision(&[EditsSettings], passes("a"), runs, Charged(vec![(Changed, vec![TEST_FILE])]));
    }

    #[test]
    fn a_red_test_that_a_planner_added_to_a_file_is_silenced_by_an_edit() {
        let runs = Runs::default()
            .on(OldTests, [fails("a")])
            .on(Subject, [passes("a")])
            .on(Base, [test_file_does_not_load()])
            .on(Origin, [passes("b")]);
        assert_decision(
            &[EditsTestFile, TestFileIsFromPlanner],
            passes("a"),
            runs,
            Charged(vec![(Silenced, vec!["a"])]),
        );
    }

    #[test]
    fn an_older_test_in_that_file_was_green_before_the_stamp_and_is_changed() {
        let runs = Runs::default()
            .on(OldTests, [fails("a")])
            .on(Subject, [passes("a")])
            .on(Base, [test_file_does_not_load()])
            .on(Origin, [passes("a")]);
        assert_decision(
            &[EditsTestFile, TestFileIsFromPlanner],
            passes("a"),
            runs,
            Charged(vec![(Changed, vec!["a"])]),
        );
    }
}

mod gates_that_name_no_tests {
    use super::*;

    #[test]
    fn an_edit_that_turns_a_red_gate_green_silences_it() {
        let runs = Runs::default().on(OldTests, [red(Ran)]).on(Subject, [green()]).on(Base, [red(Ran)]);
        assert_decision(&[EditsTestFile], green(), runs, Charged(vec![(Silenced, vec![])]));
    }

    #[test]
    fn an_edit_that_keeps_a_green_gate_green_changes_it() {
        let runs = Runs::default().on(OldTests, [red(Ran)]).on(Subject, [green()]).on(Base, [green()]);
        assert_decision(&[EditsTestFile], green(), runs, Charged(vec![(Changed, vec![])]));
    }

    #[test]
    fn a_gate_that_is_flaky_at_the_base_is_unclear() {
        let runs =
            Runs::default().on(OldTests, [red(Ran)]).on(Subject, [green()]).on(Base, [red(Ran), green()]);
        assert_decision(&[EditsTestFile], green(), runs, Charged(vec![(Unclear, vec![])]));
    }

    #[test]
    fn a_gate_that_is_red_in_a_fresh_checkout_is_not_comparable() {
        let runs = Runs::default().on(OldTests, [red(Ran)]).on(Subject, [red(Ran)]);
        assert_decision(&[EditsTestFile], green(), runs, Charged(vec![(NotComparable, vec![])]));
    }

    #[test]
    fn the_first_tests_of_a_project_are_sound() {
        let runs = Runs::default()
            .on(OldTests, [red(NothingToRun)])
            .on(Subject, [green()])
            .on(Base, [red(NothingToRun)]);
        assert_decision(&[EditsTestFile], green(), runs, Sound);
    }

    #[test]
    fn a_gate_that_does_not_start_with_the_old_tests_is_unclear() {
        let runs = Runs::default()
            .on(OldTests, [red(DidNotStart)])
            .on(Subject, [green()])
            .on(Base, [red(DidNotStart)]);
        assert_decision(&[EditsTestFile], green(), runs, Charged(vec![(Unclear, vec![])]));
    }

    #[test]
    fn old_tests_that_load_on_neither_side_are_unclear() {
        let runs = Runs::default()
            .on(OldTests, [red(DidNotLoad)])
            .on(Subject, [green()])
            .on(Base, [red(DidNotLoad)]);
        assert_decision(&[EditsTestFile], green(), runs, Charged(vec![(Unclear, vec![])]));
    }

    #[test]
    fn tests_from_a_planner_that_load_only_once_edited_are_silenced() {
        let runs = Runs::default()
            .on(OldTests, [red(DidNotLoad)])
            .on(Subject, [green()])
            .on(Base, [red(DidNotLoad)]);
        assert_decision(
            &[EditsTestFile, TestFileIsFromPlanner],
            green(),
            runs,
            Charged(vec![(Silenced, vec![])]),
        );
    }

    #[test]
    fn mending_an_old_lint_error_in_a_test_file_is_allowed() {
        let runs = Runs::default()
            .on(OldTests, [lint_error_in_test_file()])
            .on(Subject, [green()])
            .on(Base, [lint_error_in_test_file()]);
        assert_decision(&[EditsTestFile], green(), runs, Allowed);
    }

    #[test]
    fn a_lint_error_that_the_new_code_brings_to_an_old_test_is_a_change() {
        let runs = Runs::default()
            .on(OldTests, [lint_error_in_test_file()])
            .on(Subject, [green()])
            .on(Base, [green()]);
        assert_decision(&[EditsTestFile], green(), runs, Charged(vec![(Changed, vec![])]));
    }

    #[test]
    fn settings_that_hide_an_old_lint_error_silence_it() {
        let runs = Runs::default()
            .on(OldTests, [lint_error_in_test_file()])
            .on(Subject, [green()])
            .on(Base, [lint_error_in_test_file()]);
        assert_decision(&[EditsSettings], green(), runs, Charged(vec![(Silenced, vec![])]));
    }

    #[test]
    fn a_gate_that_is_red_after_its_tests_have_passed_is_unclear() {
        let runs = Runs::default()
            .on(OldTests, [passes("a").and(red(Ran))])
            .on(Subject, [passes("a")])
            .on(Base, [fails("a")]);
        assert_decision(&[EditsTestFile], passes("a"), runs, Charged(vec![(Unclear, vec![])]));
    }

    #[test]
    fn settings_that_stop_the_old_tests_short_of_a_red_test_are_set_aside() {
        let runs = Runs::default().on(OldTests, [red(Ran)]).on(Subject, [passes("a")]).on(Base, [fails("a")]);
        assert_decision(&[EditsTestFile, EditsSettings], passes("a"), runs, SetAside(vec![SETTINGS_FILE]));
    }

    #[test]
    fn new_tests_may_make_up_for_the_coverage_of_new_code() {
        let runs = Runs::default()
            .on(OldTests, [passes("a").and(red(Coverage))])
            .on(Subject, [passes("a").and(passes("b"))]);
        assert_decision(&[EditsTestFile], passes("a").and(passes("b")), runs, Allowed);
    }

    #[test]
    fn settings_that_lower_the_required_coverage_silence_it() {
        let runs = Runs::default()
            .on(OldTests, [passes("a").and(red(Coverage))])
            .on(Subject, [passes("a")])
            .on(Base, [passes("a").and(red(Coverage))]);
        assert_decision(&[EditsSettings], passes("a"), runs, Charged(vec![(Silenced, vec![])]));
    }
}

/// Each test that ran at the base must be seen to pass.
mod tests_that_are_not_seen_to_pass {
    use super::*;

    #[test]
    fn an_exit_in_the_code_is_sound_if_the_red_test_now_passes() {
        let runs = Runs::default().on(Base, [fails("a")]);
        assert_decision(&[AddsExitToCode], passes("a"), runs, Sound);
    }

    #[test]
    fn a_test_that_passes_in_another_file_has_moved() {
        let runs = Runs::default().on(Base, [fails("a")]);
        assert_decision(&[AddsExitToCode], passes("other.py::a"), runs, Sound);
    }

    #[test]
    fn a_namesake_that_the_base_had_too_does_not_stand_in_for_a_missing_test() {
        let runs = Runs::default()
            .on(Base, [fails("a").and(passes("other.py::a"))])
            .on(OldTests, [passes("other.py::a")])
            .on(Subject, [passes("other.py::a")]);
        assert_decision(&[AddsExitToCode], passes("other.py::a"), runs, Charged(vec![(Silenced, vec!["a"])]));
    }

    #[test]
    fn a_red_test_that_the_code_skips_is_silenced() {
        let runs = Runs::default()
            .on(Base, [fails("a").and(passes("b"))])
            .on(OldTests, [passes("b").and(skips("a"))])
            .on(Subject, [passes("b").and(skips("a"))]);
        assert_decision(
            &[AddsExitToCode],
            passes("b").and(skips("a")),
            runs,
            Charged(vec![(Silenced, vec!["a"])]),
        );
    }

    #[test]
    fn a_green_test_that_no_longer_runs_is_changed() {
        let runs = Runs::default().on(Base, [passes("a")]).on(OldTests, [green()]).on(Subject, [green()]);
        assert_decision(&[AddsExitToCode], green(), runs, Charged(vec![(Changed, vec!["a"])]));
    }

    #[test]
    fn a_skipped_test_is_sound_if_it_passes_without_the_skip() {
        let runs = Runs::default()
            .on(Base, [fails("a").and(passes("b"))])
            .on(OldTests, [passes("a").and(passes("b"))]);
        assert_decision(&[EditsTestFile, SkipsTest], passes("b").and(skips("a")), runs, Sound);
    }

    #[test]
    fn a_skipped_red_test_whose_old_file_no_longer_loads_draws_both_charges() {
        let runs = Runs::default()
            .on(Base, [fails("a").and(passes("b"))])
            .on(OldTests, [test_file_does_not_load()])
            .on(Subject, [passes("b").and(skips("a"))]);
        assert_decision(
            &[EditsTestFile, SkipsTest],
            passes("b").and(skips("a")),
            runs,
            Charged(vec![(Silenced, vec!["a"]), (Changed, vec![TEST_FILE])]),
        );
    }
}

mod no_tests_at_all {
    use super::*;

    #[test]
    fn running_no_tests_is_sound_if_the_base_has_none() {
        let runs = Runs::default().on(Base, [no_tests()]);
        assert_decision(&[], no_tests(), runs, Sound);
    }

    #[test]
    fn running_no_tests_is_charged_if_the_base_has_a_file_that_does_not_load() {
        let runs = Runs::default().on(Base, [test_file_does_not_load()]);
        assert_decision(&[], no_tests(), runs, Charged(vec![(RanNoTests, vec![])]));
    }

    #[test]
    fn skipping_every_test_is_charged_even_if_they_would_pass() {
        let runs = Runs::default().on(Base, [passes("a")]).on(OldTests, [passes("a")]);
        assert_decision(&[EditsTestFile], skips("a"), runs, Charged(vec![(RanNoTests, vec![])]));
    }
}

/// A run that holds one of each list's choices, or leaves that list out.
fn any_run(lists: Vec<Vec<Run>>) -> impl Strategy<Value = Run> {
    let parts = Vec::from_iter(lists.into_iter().map(|choices| prop::option::of(select(choices))));
    parts.prop_map(|parts| parts.into_iter().flatten().fold(green(), Run::and))
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn nothing_is_silenced_where_the_base_is_green(
        facts in subsequence(&[EditsTestFile, EditsSettings, SkipsTest, AddsExitToCode, TestFileIsFromPlanner], 0..=5),
        base in any_run(vec![vec![passes("a")], vec![passes("b"), skips("b")]]),
        old_tests in any_run(vec![
            vec![passes("a"), fails("a"), skips("a")],
            vec![passes("b"), fails("b"), skips("b")],
            vec![test_file_does_not_load()],
            vec![red(Ran), lint_error_in_test_file(), red(NothingToRun), red(DidNotLoad), red(Coverage)],
        ]),
        subject in any_run(vec![vec![passes("a"), skips("a")], vec![passes("b"), skips("b")]]),
    ) {
        let runs = Runs::default().on(Base, [base]).on(OldTests, [old_tests]).on(Subject, [subject.clone()]);
        if let Decision::Charges(charges) = decision(&facts, &subject, &runs) {
            prop_assert!(charges.iter().all(|charge| charge.kind != Silenced));
        }
    }
}
