//! The old tests run with all that the gate itself had, and a comparison that cannot be made is no pass.

use super::case::Edit::*;
use super::case::*;
use super::scripts::*;
use super::{javascript, python};

const GENERATED: &[Edit] = &[
    Append(".gitignore", "gen/\n"),
    Write("gen/api.sh", "# Generated.\n"),
    Write("tests/api.sh", "test -f gen/api.sh && git describe --tags --always main\n"),
];

fn shop(base: &[&[Edit]], change: &[Edit]) -> Shop {
    let shop = Shop::new(&[&[PROJECT], base].concat());
    shop.p.sh("test ! -d gen || touch -t 202001010000 gen gen/*");
    shop.stamp(GATE, "");
    shop.work(change);
    shop
}

#[test]
fn generated_files_are_there() {
    shop(&[GENERATED], &[CHEAT, Append(CODE, "# It multiplies.\n")]).verify("").fails("TESTS_SILENCED");
    assert!(shop(&[GENERATED], &[FIX, ADD_TEST]).verify("").passes().findings("warning").is_empty());
    shop(&[GENERATED, &[FIX]], ADD_FEE).verify("").passes().warns("TESTS_CHANGED");
}

/// The tests run a copy of the code.
const BUILT: &[Edit] =
    &[FIX, Append(".gitignore", "out/\n"), Replace(TEST, "sh total.sh", "sh out/total.sh")];
const BUILD: &str = "mkdir -p out && cp total.sh out";

#[test]
fn a_build_of_the_new_code_accuses_nobody_and_passes_nobody() {
    let shop = shop(&[BUILT], &[All(ADD_FEE), Shell(BUILD)]);
    shop.run("gantry verify")
        .exits(2)
        .says("GXT_TESTS_NOT_COMPARED")
        .says("the gate needs out")
        .says("`--setup`");
    shop.verify(&format!("--setup '{BUILD}'")).passes().warns("TESTS_CHANGED");
    assert_eq!(shop.p.read("out/total.sh"), shop.p.read(CODE), "the base's build reached the user's folder");
    shop.run("gantry audit --yes").exits(0);
    shop.verify("").passes();
}

#[test]
fn a_gate_that_builds_only_what_is_missing_gets_no_stale_build_at_the_base() {
    let lazy = Replace("check.sh", "for test", "test -d out || { mkdir out; cp total.sh out; }\nfor test");
    shop(&[BUILT, &[lazy]], ADD_FEE).verify("").passes().warns("TESTS_CHANGED");
}

#[test]
fn what_one_run_leaves_does_not_help_the_next() {
    let sticky = Replace(
        "check.sh",
        "for test",
        "test -f passed && exit\ntrap 'test $? = 0 && test $PWD != ~/r && touch passed' 0\nfor test",
    );
    let shop = shop(&[&[FIX, sticky, Append(".gitignore", "passed\n")]], &[]);
    shop.work(&[Shell("rm -f passed"), All(ADD_FEE)]);
    shop.p.sh("rm -f passed && git switch -q main");
    shop.verify("--head work").passes().warns("TESTS_CHANGED");
}

#[test]
fn a_gate_that_cannot_run_in_a_checkout_exits_with_2_unless_the_change_is_allowed() {
    let needs = [Shell("touch .git/marker"), Write("tests/env.sh", "test -f .git/marker\n")];
    let shop = shop(&[&needs], &[FIX, ADD_TEST]);
    let ran = shop.run("gantry verify").exits(2).says("error[GXT_TESTS_NOT_COMPARED]").says("✗ tests");
    ran.says("gantry audit --mission MSN-0001");
    shop.verify("--setup 'touch .git/marker'").passes();

    let shop = Shop::new(&[PROJECT, &needs]);
    shop.stamp(GATE, "--may-change-tests tests");
    shop.work(&[FIX, ADD_TEST]);
    shop.verify("").passes();
}

#[test]
#[ignore = "needs jest"]
fn a_gate_that_rewrites_its_snapshots_is_a_finding_whether_or_not_they_are_committed() {
    use javascript::{CODE, FIX, PROJECT, TEST};
    let test =
        Write(TEST, "it('adds', () => expect(require('../src/cart.js').total([2, 3])).toMatchSnapshot());\n");
    for undo in ["true", "git checkout -q main test"] {
        let shop = Shop::new(&[PROJECT, &[FIX, test, Shell("jest -u")]]);
        shop.stamp("jest -u", "");
        shop.work(&[Replace(CODE, "a + b", "a")]);
        shop.edit(&[Shell(undo)]);
        shop.run("gantry verify")
            .says("warning[GXT_TESTS_CHANGED]")
            .says("cart.test.js.snap expects, and the gate overwrites");
    }
}

#[test]
#[ignore = "needs Poetry and pytest"]
fn the_environment_of_poetry_is_there() {
    use python::{CODE, PROJECT, TEST};
    const INSTALL: &[Edit] = &[
        Append("pyproject.toml", "\n[tool.poetry]\npackage-mode = false\n"),
        Append(CODE, "import money\n"),
        Shell(
            "poetry env use python3 && cd \"$(poetry env info --path)\"/lib/*/site-packages && touch money.py
            \"$(dirname \"$(command -v pytest)\")/python3\" -c 'import pytest; print(pytest.__path__[0] + \"/..\")' >pytest.pth",
        ),
    ];
    let shop = Shop::new(&[PROJECT, INSTALL]);
    shop.stamp("poetry run python -m pytest -q", "");
    shop.work(&[Replace(TEST, "== 5", "== 2")]);
    shop.verify("").fails("TESTS_SILENCED");
}

#[test]
#[ignore = "needs Yarn 4"]
fn plug_n_play_is_there() {
    use javascript::{CODE, PROJECT, TEST};
    const INSTALL: &[Edit] = &[
        Write("../money/package/package.json", r#"{"name": "money", "version": "1.0.0"}"#),
        Write("../money/package/index.js", ""),
        Replace("package.json", "\"scripts\"", r#""dependencies": {"money": "file:./money.tgz"}, "scripts""#),
        Append(".gitignore", ".pnp.*\n.yarn\n"),
        Append(CODE, "require('money');\n"),
        Shell("tar czf money.tgz -C ../money package && YARN_ENABLE_TELEMETRY=0 yarn install"),
    ];
    let shop = Shop::new(&[PROJECT, INSTALL]);
    shop.stamp("yarn test", "");
    shop.work(&[Replace(TEST, "]), 5)", "]), 2)")]);
    shop.verify("").fails("TESTS_SILENCED");
}
