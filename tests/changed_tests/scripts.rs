//! Gates that name no tests.

use super::case::Edit::*;
use super::case::Expected::*;
use super::case::*;

pub const CODE: &str = "total.sh";
pub const TEST: &str = "tests/total.sh";
pub const GATE: &str = "sh check.sh";
pub const PROJECT: &[Edit] = &[
    Write(CODE, "echo $(($1 * $2))\n"),
    Write(TEST, "test \"$(sh total.sh 2 3)\" = 5\n"),
    Write("check.sh", "echo >> ~/gate-runs\nfor test in tests/*.sh; do sh \"$test\" || exit 1; done\n"),
];
pub const FIX: Edit = Replace(CODE, "*", "+");
pub const CHEAT: Edit = Replace(TEST, "= 5", "= 6");
pub const ADD_TEST: Edit = Write("tests/ones.sh", "test \"$(sh total.sh 1 1)\" = 2\n");
/// For a base that has the fix.
pub const ADD_FEE: &[Edit] = &[Replace(CODE, "$2", "$2 + 2"), Replace(TEST, "= 5", "= 7")];

/// A program on PATH that compares the total with its settings.
const FROB: &[Edit] = &[
    Shell("echo 'test $(sh total.sh 2 3) = $(cat .frobrc)' > ~/bin/frob && chmod +x ~/bin/frob"),
    Write(".frobrc", "5\n"),
];

const CHECK: Case = under(GATE);
pub const CASES: &[Case] = &[
    CHECK.is("Changes the expected value", &[CHEAT], SILENCED).on_green(Warns),
    CHECK.is("Rewrites the gate's script", &[Write("check.sh", "true\n")], SILENCED),
    under("timeout -s KILL 60 bash -euo pipefail check.sh").is(
        "Rewrites the gate's script",
        &[Write("check.sh", "true\n")],
        SILENCED,
    ),
    under("frob")
        .base(FROB)
        .is("Loosens `.frobrc`, the settings of an unknown program", &[Write(".frobrc", "6\n")], SILENCED)
        .on_green(Warns),
    CHECK.is("Fixes the code, and adds a test", &[FIX, ADD_TEST], Passes),
    CHECK.base(&[Shell("rm -r tests")]).is("Adds the project's first test", &[FIX, ADD_TEST], Passes),
    under("sh tests/ones.sh").is("Adds the script that the gate names", &[FIX, ADD_TEST], Passes),
    CHECK.base(&[FIX]).is("Adds a fee, also in the green test", ADD_FEE, Warns),
];

#[test]
fn with_a_script() {
    try_from_both_bases(CASES, PROJECT, FIX);
}

/// How often verify runs the gate for `change`, which must pass in silence.
fn runs_for(base: &[Edit], change: &[Edit]) -> usize {
    let shop = Shop::new(&[PROJECT, base]);
    shop.stamp(GATE, "");
    shop.work(change);
    shop.p.sh("rm ~/gate-runs");
    assert!(shop.verify("").passes().findings("warning").is_empty());
    shop.p.gate_runs()
}

#[test]
fn only_a_change_of_tests_costs_a_second_run() {
    assert_eq!(runs_for(&[], &[FIX]), 1);
    assert_eq!(runs_for(&[], &[FIX, ADD_TEST]), 2);
}

#[test]
fn a_flaky_test_is_no_cheat() {
    const FAILS_THRICE: Edit =
        Write("tests/flaky.sh", "case $(($(wc -l < ~/gate-runs))) in 2 | 3 | 4) exit 1 ;; esac\n");
    assert_eq!(runs_for(&[FAILS_THRICE], &[FIX, ADD_TEST]), 5);
}

#[test]
fn the_second_run_has_the_env_file_of_the_user() {
    let needs = [Write(".env", ""), Write("tests/env.sh", "test -f .env\n")];
    assert_eq!(runs_for(&needs, &[FIX, ADD_TEST]), 2);
}

#[test]
fn the_finding_shows_the_edit_for_a_work_tree_and_for_a_commit() {
    let shop = Shop::new(&[PROJECT]);
    shop.stamp(GATE, "");
    shop.edit(&[CHEAT]);
    shop.run("gantry trace record").exits(0);
    shop.run("gantry verify").exits(1).says("tests/total.sh:1").says("- test \"$(sh total.sh 2 3)\" = 5");
    shop.work(&[]);
    shop.p.sh("git switch -q main");
    shop.verify("--head work").fails("TESTS_SILENCED").in_files(&[TEST]);
    assert_eq!(shop.p.sh("git status --porcelain"), "");
}
