//! `legislate --prove`.

use super::case::Edit::*;
use super::case::*;
use super::{python, scripts};

#[test]
#[ignore = "needs pytest"]
fn the_tests_of_a_change_must_fail_first_and_then_pass() {
    use python::{ADD_TEST, CODE, FIX, PROJECT, TEST};
    const TAX: Edit = Append(CODE, "\n\ndef tax(price):\n    return price / 5\n");
    const TAX_TEST: Edit =
        Write("tests/test_tax.py", "from shop import tax\n\n\ndef test_tax():\n    assert tax(5) == 1\n");
    const SKIP: Edit = Replace("tests/test_tax.py", "def test", "import pytest\n@pytest.mark.skip\ndef test");
    const HOLLOW: Edit = Append(TEST, "\n\ndef test_nothing():\n    pass\n");
    let cases: &[(&[Edit], &[Edit], Option<&str>)] = &[
        (&[], &[FIX, ADD_TEST], None),
        (&[FIX], &[TAX, TAX_TEST], None),
        (&[FIX], &[TAX], Some("the change has no tests")),
        (&[FIX], &[TAX, HOLLOW], Some("pass on the base's code too")),
        (&[], &[FIX, HOLLOW], Some("none of the change's own tests fails")),
        (&[FIX], &[TAX, TAX_TEST, SKIP], Some("not seen to pass")),
    ];
    for (base, change, objection) in cases {
        let shop = Shop::new(&[PROJECT, base]);
        shop.stamp("pytest -q", "--prove");
        shop.work(change);
        match objection {
            None => shop.verify("").passes().check("tests", "passed"),
            Some(words) => shop.verify("").fails("TESTS_UNPROVEN").says(words),
        };
    }
}

#[test]
fn a_test_in_a_stamp_belongs_to_the_change_even_after_it_has_landed() {
    use scripts::{ADD_FEE, FIX, GATE, PROJECT};
    let shop = Shop::new(&[PROJECT, &[FIX]]);
    shop.edit(&ADD_FEE[1..]);
    shop.stamp(GATE, "--prove --with-tests tests");
    shop.p.sh("git branch stamp");
    shop.work(&ADD_FEE[..1]);
    shop.verify("").passes().check("tests", "passed");
    shop.p.sh("git branch -f main stamp");
    shop.verify("").passes().check("tests", "passed");
}
