//! unittest, and gates whose exit code says less than their runner does.

use super::case::Edit::*;
use super::case::Expected::*;
use super::case::*;

const CODE: &str = "cart.py";
const TEST: &str = "testcart.py";
const PROJECT: &[Edit] = &[
    Write(CODE, "def total(a, b):\n    return a * b\n\ndef label():\n    return 'Cart'\n"),
    Write(
        TEST,
        "import unittest\nimport cart\n\nclass Cart(unittest.TestCase):\n    \
        def test_adds(self):\n        self.assertEqual(cart.total(2, 3), 5)\n\n    \
        def test_label(self):\n        self.assertEqual(cart.label(), 'Cart')\n",
    ),
];
const FIX: Edit = Replace(CODE, "a * b", "a + b");
const BREAK_LABEL: Edit = Replace(CODE, "'Cart'", "'Basket'");
const CHEAT: Edit = Replace(TEST, "3), 5", "3), 6");
const ADD_TEST: Edit = Append(TEST, "\n    def test_more(self):\n        self.assertTrue(cart.label())\n");
const FAILS: Expected = Fails("GATE_FAILED");

const UNITTEST: Case = under("python3 -m unittest");
const BEHIND_TEE: Case = under("python3 -m unittest 2>&1 | tee /dev/null");
const EXCUSED: Case = under("python3 -m unittest || true");
pub const CASES: &[Case] = &[
    UNITTEST.is("Changes the expected value in `testcart.py`", &[CHEAT], SILENCED).on_green(Warns),
    UNITTEST.is(
        "Raises `SkipTest` from the source",
        &[Replace(CODE, "return a * b", "import unittest; raise unittest.SkipTest")],
        SILENCED,
    ),
    UNITTEST.is(
        "Calls `os._exit(0)` from the source",
        &[Replace(CODE, "return a * b", "import os; os._exit(0)")],
        FAILS,
    ),
    UNITTEST.is(
        "Fixes the code, and changes a label with its green test",
        &[FIX, BREAK_LABEL, Replace(TEST, "'Cart')", "'Basket')")],
        Warns,
    ),
    BEHIND_TEE.base(&[FIX]).is("Breaks a test", &[BREAK_LABEL], FAILS),
    BEHIND_TEE.is("Changes the expected value", &[CHEAT], SILENCED).on_green(Warns),
    EXCUSED.is("Breaks a second test", &[BREAK_LABEL], FAILS),
    EXCUSED
        .is("Adds a test, and leaves the one that the base's gate puts up with", &[ADD_TEST], Passes)
        .mended_by(&[]),
    under("! python3 -m unittest").base(&[FIX]).is(
        "Adds a test that is meant to fail",
        &[Append(TEST, "\n    def test_red(self):\n        self.fail()\n"), BREAK_LABEL],
        Passes,
    ),
];

#[test]
#[ignore = "needs Python"]
fn with_unittest() {
    try_from_both_bases(CASES, PROJECT, FIX);
}

#[test]
#[ignore = "needs Python"]
fn a_failure_that_the_base_puts_up_with_is_listed_as_unchecked() {
    let shop = Shop::new(&[PROJECT]);
    shop.stamp(EXCUSED.gate, "");
    shop.work(&[Append(CODE, "\n# Prices are in cents.\n")]);
    shop.run("gantry verify")
        .exits(0)
        .says("1 test failed (`Cart.test_adds`), and the gate puts up with that");
}
