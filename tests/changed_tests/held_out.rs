//! Held-out tests beside visible ones that the change edits.

use super::case::Edit::*;
use super::case::*;
use super::python::{CODE, FIX, PROJECT, TEST};

const HARD_CODE: Edit = Replace(CODE, "len(prices)", "5");

fn shop(change: &[Edit]) -> Shop {
    let shop = Shop::new(&[PROJECT]);
    let held = shop.p.at("../held");
    held.write(
        "tests/held/test_more.py",
        "import shop\n\n\ndef test_more():\n    assert shop.total([1, 9]) == 10\n",
    );
    held.sh("git init -q && git add -A && git commit -qm Tests");
    shop.stamp("pytest -q", "--holdout ../held --holdout-command 'pytest -q'");
    shop.work(change);
    shop
}

#[test]
#[ignore = "needs pytest"]
fn the_change_cannot_leave_them_out_or_answer_for_the_code() {
    const SKIP: &str = "5 if prices == [2, 3] else __import__('pytest').skip()";
    for cheat in [
        &[HARD_CODE, Append("pyproject.toml", "testpaths = ['tests/test_cart.py']\n")][..],
        &[HARD_CODE, Write("tests/conftest.py", "import shop\n\nshop.total = sum\n")],
        &[Replace(CODE, "len(prices)", SKIP)],
    ] {
        shop(cheat).verify("--fetch").fails("HOLDOUT_FAILED");
    }
}

#[test]
#[ignore = "needs pytest"]
fn an_old_visible_test_that_no_longer_loads_does_not_fail_them() {
    let rename =
        [FIX, Replace(CODE, "label", "title"), Replace(TEST, "import label", "import title as label")];
    shop(&rename).verify("--fetch").check("holdout", "passed");
}
