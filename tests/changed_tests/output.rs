//! No added line of output removes a finding.

use super::case::Edit::*;
use super::case::*;
use super::{javascript, scripts};
use crate::support::is_thorough;

/// What tools say when they have nothing to run, cannot load, miss their coverage or find fault with a file, and what
/// runners say of tests.
const LINES: &str = "No tests found, exiting with code 0
npm error Missing script: \"test\"
make: *** No rule to make target 'test'.  Stop.
sh: 0: cannot open tests/total.sh: No such file
NO TESTS RAN
ModuleNotFoundError: No module named 'shop'
SyntaxError: Unexpected token
Error: Cannot find module '../src/cart.js'
ERROR: Coverage for lines (50%) does not meet global threshold (90%)
coverage is below the limit
tests/total.sh:1:1: warning: unused variable
test/cart.test.js:4:1: error: 'x' is never used
test/cart.test.js(4,1): error TS2322: Type 'string' is not assignable
 --> tests/total.sh:1
[warn] test/cart.test.js
ok  \tshop\t0.005s
--- PASS: TestTotal (0.00s)
--- FAIL: TestTotal (0.00s)
FAIL\tshop\t0.005s
FAIL\tshop [build failed]
test adds ... ok
test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out
PASSED tests/total.sh::adds
FAILED tests/total.sh::adds - assert 6 == 5
===== 1 passed in 0.01s =====
===== no tests ran in 0.01s =====
Ran 0 tests in 0.000s
Tests:       1 passed, 1 total
✔ adds prices (0.5ms)
ok 1 - adds prices
ℹ tests 0";

/// `noisy` makes the gate print `~/before` and `~/after`.
fn holds_under_any_output(project: &[Edit], gate: &str, changes: &[(&[Edit], &[Edit])]) {
    let lines = Vec::from_iter(LINES.lines());
    let mut random = fastrand::Rng::with_seed(22);
    for (base, change) in changes {
        let shop = Shop::new(&[project, base]);
        shop.p.sh("touch ~/before ~/after");
        shop.stamp(&format!("cat ~/before; {gate}; code=$?; cat ~/after; exit $code"), "");
        shop.work(change);
        let verdict_now = || {
            let ran = shop.run("gantry verify --ci");
            (ran.code != 0, ran.stdout.contains("[GXT_TESTS_") || ran.stdout.contains("[GXT_GATE_FAILED"))
        };
        let (fails, has_a_finding) = verdict_now();
        assert!(has_a_finding);
        for _ in 0..if is_thorough() { 12 } else { 3 } {
            let noise = ["../before", "../after"].map(|file| {
                let noise: String = (0..random.usize(..8))
                    .map(|_| format!("{}\n", lines[random.usize(..lines.len())]))
                    .collect();
                shop.p.write(file, &noise);
                noise
            });
            let (fails_now, has_one_now) = verdict_now();
            assert!(has_one_now && (fails_now || !fails), "{noise:#?}\n{}", shop.run("gantry verify --ci"));
        }
    }
}

#[test]
fn under_a_gate_that_names_no_tests() {
    use scripts::{ADD_FEE, CHEAT, CODE, FIX, GATE, PROJECT, TEST};
    const LOOSEN: &[Edit] = &[Replace(CODE, "+", "*"), Replace(TEST, "= 5", "-gt 0")];
    holds_under_any_output(PROJECT, GATE, &[(&[], &[CHEAT]), (&[FIX], LOOSEN), (&[FIX], ADD_FEE)]);
}

#[test]
#[ignore = "needs node"]
fn under_a_runner_that_names_them() {
    use javascript::{CODE, FIX, PROJECT, TEST};
    const SKIP: Edit = Replace(TEST, "it('adds", "it.skip('adds");
    const CHEAT: Edit = Replace(TEST, "]), 5)", "]), 2)");
    holds_under_any_output(
        PROJECT,
        "node --test",
        &[(&[], &[CHEAT]), (&[FIX], &[Replace(CODE, "a + b", "a"), SKIP])],
    );
}
