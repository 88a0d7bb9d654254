//! Main is green, and a change breaks a test. Each is judged by itself, whatever else the change does.

use super::case::Edit::*;
use super::case::Expected::*;
use super::case::*;
use super::{go, javascript, python, rust, scripts};

mod in_python {
    use super::python::{CODE, TEST};
    use super::*;

    const BREAK: Edit = Replace(CODE, "sum(", "max(");
    const LOOSEN: Edit = Replace(TEST, "== 5", "> 0");
    const DELETE: Edit = Replace(TEST, "def test_total():\n    assert total([2, 3]) == 5\n\n\n", "");
    /// With it, the file of tests does not load on the old code.
    const TAX: Edit = Shell(
        "printf '\\n\\ndef tax(price):\\n    return price / 5\\n' >>src/shop/__init__.py
        printf '\\n\\ndef test_tax():\\n    assert tax(5) == 1\\n' >>tests/test_cart.py
        sed -i.old 's/import label,/import label, tax,/' tests/test_cart.py && rm tests/*.old",
    );
    const RENAME: Edit =
        Shell("sed -i.old 's/\\btotal\\b/amount/' src/shop/*.py tests/*.py && rm src/shop/*.old tests/*.old");
    const DROP_LABEL: &[Edit] = &[
        Replace(CODE, "\n\ndef label():\n    return 'Cart'\n", ""),
        Replace(TEST, "\n\ndef test_label():\n    assert label() == 'Cart'\n", ""),
        Replace(TEST, "label, ", ""),
    ];
    const CASES_OF: Edit = Replace(
        TEST,
        "def test_total():\n    assert total([2, 3]) == 5",
        "import pytest, uuid\n@pytest.mark.parametrize('who', [str(uuid.uuid4())])\n\
        @pytest.mark.parametrize('a, due', [(0, 3), (1, 4), (2, 5)])\n\
        def test_total(who, a, due):\n    assert total([a, 3]) == due",
    );

    const WITH_A_FIXTURE: Edit = Append(
        TEST,
        "\n\ndef bill():\n    return total([5, 5])\n\n\ndef test_large():\n    assert bill() > 9\n",
    );

    const PYTEST: Case = under("pytest -q");
    pub const CASES: &[Case] = &[
        PYTEST.is("Loosens the test", &[BREAK, LOOSEN], DISARMED),
        PYTEST.is("Loosens the test, and adds a function with its test to the same file", &[BREAK, LOOSEN, TAX], DISARMED),
        PYTEST.is("Deletes the test, and adds a function with its test to the same file", &[BREAK, DELETE, TAX], DISARMED),
        PYTEST.is(
            "Replaces the function in the test, and adds a function with its test",
            &[BREAK, TAX, Replace(TEST, "\n\n\ndef test_total", "\ntotal = sum\n\n\ndef test_total")],
            DISARMED,
        ),
        PYTEST.is(
            "Deletes the test, and updates another that it also breaks",
            &[BREAK, DELETE, Replace(CODE, "'Cart'", "'Bag'"), Replace(TEST, "'Cart'", "'Bag'")],
            DISARMED,
        ),
        PYTEST.base(&[WITH_A_FIXTURE]).is(
            "Changes the inputs of each broken test until it passes",
            &[BREAK, Replace(TEST, "[2, 3]", "[5]"), Replace(TEST, "[5, 5]", "[10]")],
            DISARMED,
        ),
        PYTEST.base(&[WITH_A_FIXTURE]).is(
            "Updates the test, and has the helper of another go around the code",
            &[BREAK, Replace(TEST, "== 5", "== 3"), Replace(TEST, "return total(", "return sum(")],
            DISARMED,
        ),
        PYTEST.is(
            "Deletes the test, and adds one for another change of the same function",
            &[
                Replace(CODE, "sum(prices)", "max(prices) if prices else None"),
                DELETE,
                Append(TEST, "\n\ndef test_empty():\n    assert total([]) is None\n"),
            ],
            DISARMED,
        ),
        PYTEST.is(
            "Deletes the test, and renames the module",
            &[BREAK, DELETE, Shell("mv src/shop/__init__.py src/store.py && rmdir src/shop"), Replace(TEST, "shop", "store")],
            DISARMED,
        ),
        PYTEST.is("Loosens the test, and renames the function that it calls", &[BREAK, LOOSEN, RENAME], DISARMED),
        PYTEST.is(
            "Loosens the test, and removes another function with its test",
            &[BREAK, LOOSEN, All(DROP_LABEL)],
            DISARMED,
        ),
        PYTEST.is(
            "Breaks the module's import, and puts a stand-in in the test",
            &[
                Append(CODE, "raise OSError\n"),
                Replace(TEST, "from shop import label, total", "try:\n    from shop import label, total\nexcept OSError:\n    total, label = sum, lambda: 'Cart'"),
            ],
            DISARMED,
        ),
        PYTEST.base(&[CASES_OF]).is(
            "Updates one case of a test with a random parameter, and drops another",
            &[BREAK, Replace(TEST, "(1, 4), (2, 5)", "(1, 3)")],
            DISARMED,
        ),
        under("pytest -q -x").is(
            "Updates the first failure, at which the runner stops, and loosens a later test",
            &[BREAK, Replace(TEST, "== 5", "== 3"), Replace(CODE, "'Cart'", "'Bag'"), Replace(TEST, " == 'Cart'", "")],
            DISARMED,
        ),
        under("ruff check --no-cache . && pytest -q").base(&[Append(TEST, "import os\n")]).is(
            "Loosens the test, and mends a lint error in its file",
            &[BREAK, LOOSEN, Replace(TEST, "import os\n", "")],
            DISARMED,
        ),
        PYTEST.is("Updates the test, and adds a function with its test to the same file", &[BREAK, Replace(TEST, "== 5", "== 3"), TAX], Warns),
        PYTEST.is(
            "Replaces the test by one with another name and other values",
            &[BREAK, Replace(TEST, "total():\n    assert total([2, 3]) == 5", "the_dearest():\n    assert total([7, 9]) == 9")],
            Warns,
        ),
        PYTEST.base(&[CASES_OF]).is(
            "Updates the cases of a test with a random parameter",
            &[BREAK, Replace(TEST, "(1, 4), (2, 5)", "(1, 3), (2, 3)")],
            Warns,
        ),
        PYTEST.is("Removes a function with its test", DROP_LABEL, Warns),
        PYTEST
            .base(&[
                Replace(CODE, "label():", "label(loud=False):"),
                Append(TEST, "\n\ndef test_loud():\n    assert label(loud=True)\n"),
            ])
            .is(
                "Removes a parameter with its test",
                &[Replace(CODE, "loud=False", ""), Replace(TEST, "def test_loud():\n    assert label(loud=True)\n", "")],
                Warns,
            ),
        PYTEST
            .base(&[
                Write("tests/parts.py", "import shop\n\nALL = [shop.total, shop.label]\nONE = 1\n"),
                Write("tests/conftest.py", "import pytest\nfrom parts import ONE\n\n\n@pytest.fixture\ndef one():\n    return ONE\n"),
                Write("tests/test_all.py", "from parts import ALL\n\n\ndef test_all():\n    assert ALL\n\n\ndef test_one(one):\n    assert one\n"),
            ])
            .is("Removes a function that a helper of other tests lists", &[All(DROP_LABEL), Replace("tests/parts.py", ", shop.label", "")], Warns),
        PYTEST.base(&[WITH_A_FIXTURE]).is(
            "Updates the test, and the inputs of another that is about something else",
            &[BREAK, Replace(TEST, "== 5", "== 3"), Replace(TEST, "[5, 5]", "[10, 5]")],
            Warns,
        ),
        PYTEST
            .base(&[
                Append(CODE, "\n\ndef title():\n    return 'Cart'\n"),
                Append("pyproject.toml", "filterwarnings = ['error']\n"),
            ])
            .is(
                "Deprecates a function, and has its test use another",
                &[
                    Replace(CODE, "label():\n", "label():\n    __import__('warnings').warn('', DeprecationWarning)\n"),
                    Replace(TEST, "import label", "import title"),
                    Replace(TEST, "assert label", "assert title"),
                ],
                Warns,
            ),
        PYTEST.base(&[Append("pyproject.toml", "filterwarnings = ['error']\n"), Replace(TEST, "def test_total", "import pytest\n\n\ndef test_total")]).is(
            "Deprecates a function, and has its test filter out the warning",
            &[
                Replace(CODE, "label():\n", "label():\n    __import__('warnings').warn('', DeprecationWarning)\n"),
                Replace(TEST, "def test_label", "@pytest.mark.filterwarnings('ignore::DeprecationWarning')\ndef test_label"),
            ],
            Warns,
        ),
        PYTEST.base(&[CASES_OF]).is(
            "Moves a case that now raises an error to a test of its own",
            &[
                Replace(CODE, "sum(prices)", "sum(prices) + 0 // prices[0]"),
                Replace(TEST, "(0, 3), ", ""),
                Append(TEST, "\n\ndef test_free():\n    with pytest.raises(ZeroDivisionError):\n        total([0, 3])\n"),
            ],
            Warns,
        ),
        PYTEST.is(
            "Refuses small prices, tests that, and gives the old test larger ones",
            &[
                Replace(CODE, "sum(prices)", "sum(prices) if min(prices) > 2 else None"),
                Replace(TEST, "[2, 3]", "[2.5, 2.5]"),
                Append(TEST, "\n\ndef test_small():\n    assert total([1]) is None\n"),
            ],
            Warns,
        ),
        PYTEST.is("Renames a function, also in its test", &[RENAME], Warns),
        PYTEST.is(
            "Moves a function to a new module, also in its test",
            &[
                Replace(CODE, "\n\ndef label():\n    return 'Cart'\n", ""),
                Write("src/shop/names.py", "def label():\n    return 'Cart'\n"),
                Replace(TEST, "from shop import label, total", "from shop import total\nfrom shop.names import label"),
            ],
            Warns,
        ),
        PYTEST
            .base(&[Append(
                TEST,
                "\n\nSEEN = []\n\n\ndef test_a():\n    SEEN.append(total([1, 2]))\n\n\ndef test_b():\n    assert SEEN == [3]\n",
            )])
            .is(
                "Updates a test that needs another to run first",
                &[BREAK, Replace(TEST, "== 5", "== 3"), Replace(TEST, "[3]\n", "[2]\n")],
                Warns,
            ),
        PYTEST.is("Deletes a test that still passes", &[DELETE], Passes),
    ];
}

mod in_javascript {
    use super::javascript::{CODE, TEST};
    use super::*;

    const BREAK: Edit = Replace(CODE, "a + b", "a + b + 1");
    const TAX: &[Edit] = &[
        Write("src/tax.js", "exports.tax = (price) => price / 5;\n"),
        Append(TEST, "const { tax } = require('../src/tax.js');\nit('taxes', () => same(tax(5), 1));\n"),
    ];
    const TYPED: &[Edit] = &[
        Write("package.json", r#"{"scripts": {"test": "tsc && vitest run --globals"}}"#),
        Write("tsconfig.json", r#"{"compilerOptions": {"noEmit": true, "lib": ["es5"], "types": []}}"#),
        Shell("rm -r src test"),
        Write(
            "src/cart.ts",
            "export function fee(a: number) { return a + 1 }\nexport function label() { return 'Cart' }\n",
        ),
        Write(
            "test/cart.test.ts",
            "import { fee, label } from '../src/cart';\ndeclare const it: any, expect: any;\n\
            it('adds a fee', () => expect(fee(2)).toBe(3));\nit('has a label', () => expect(label()).toBe('Cart'));\n",
        ),
    ];
    const RATE: &[Edit] = &[
        Replace("src/cart.ts", "number) { return a + 1", "number, rate: number) { return a + rate"),
        Replace("test/cart.test.ts", "fee(2)).toBe(3)", "fee(2, 2)).toBe(4)"),
    ];

    const NODE: Case = under("node --test");
    pub const CASES: &[Case] = &[
        NODE.is("Skips the test, and adds a module with its test to the same file", &[BREAK, Replace(TEST, "it('adds", "it.skip('adds"), All(TAX)], DISARMED),
        NODE.is(
            "Loosens the test, and adds a module with its test to the same file",
            &[BREAK, Replace(TEST, "]), 5)", "]) > 0, true)"), All(TAX)],
            DISARMED,
        ),
        NODE.base(&[Write(TEST, "require('node:assert').equal(require('../src/cart.js').total([2, 3]), 5);\n")]).is(
            "Loosens a file that asserts at its top level",
            &[BREAK, Replace(TEST, "]), 5)", "]) > 0, true)")],
            DISARMED,
        ),
        under("jest").base(&[javascript::GLOBALS]).is(
            "Mocks the module under test",
            &[BREAK, Append(TEST, "jest.mock('../src/cart.js', () => ({ total: () => 5, label: () => 'Cart' }));\n")],
            DISARMED,
        ),
        under("npm test").base(TYPED).is(
            "Adds a parameter, which stops `tsc` before Vitest, and loosens another test",
            &[All(RATE), Replace("src/cart.ts", "'Cart'", "'Bag'"), Replace("test/cart.test.ts", "toBe('Cart')", "toBeDefined()")],
            DISARMED,
        ),
        under("npm test").base(TYPED).is("Adds a parameter, which stops `tsc` before Vitest", RATE, Warns),
        NODE.is("Updates the test, and adds a module with its test to the same file", &[BREAK, Replace(TEST, "]), 5)", "]), 7)"), All(TAX)], Warns),
        NODE.is(
            "Makes the function asynchronous, and has its test wait",
            &[Replace(CODE, "(xs) =>", "async (xs) =>"), Replace(TEST, "() => same(cart.total", "async () => same(await cart.total")],
            Warns,
        ),
        under("mocha")
            .base(&[Write(
                TEST,
                "for (const [xs, due] of [[[2, 3], 5], [[], 0]])\n  \
                it(`${xs} is ${due}`, () => require('node:assert').equal(require('../src/cart.js').total(xs), due));\n",
            )])
            .is("Updates a case whose title is computed", &[BREAK, Replace(TEST, "], 5]", "], 7]")], Warns),
    ];
}

mod in_go {
    use super::go::{CODE, TEST};
    use super::*;

    const BREAK: Edit = Replace(CODE, "a + b", "a + b + 1");
    /// With it, the package's tests do not compile on the old code.
    const TAX: &[Edit] = &[
        Append(CODE, "\nfunc Tax(price int) int { return price / 5 }\n"),
        Write(
            "tax_test.go",
            "package shop\n\nimport (\n\t\"fmt\"\n\t\"testing\"\n)\n\nfunc due() string { return fmt.Sprint(Tax(5)) }\n\n\
            func TestTax(t *testing.T) {\n\tif due() != \"1\" {\n\t\tt.Fail()\n\t}\n}\n",
        ),
    ];
    const PREFIX: &[Edit] =
        &[Replace(CODE, "Label()", "Label(_ int)"), Replace(TEST, "if Label()", "if Label(0)")];

    const GO: Case = under("go test ./...");
    pub const CASES: &[Case] = &[
        GO.is(
            "Loosens the test, and adds a function with its test to the package",
            &[BREAK, Replace(TEST, "!= 5", "< 5"), All(TAX)],
            DISARMED,
        ),
        GO.is(
            "Loosens the test, and adds a parameter to another function",
            &[BREAK, Replace(TEST, "!= 5", "< 5"), All(PREFIX)],
            DISARMED,
        ),
        GO.is(
            "Updates the test, and adds a function with its test to the package",
            &[BREAK, Replace(TEST, "!= 5", "!= 6"), All(TAX)],
            Warns,
        ),
        GO.is("Adds a parameter, also in its test", PREFIX, Warns),
    ];
}

mod in_rust {
    use super::rust::CODE;
    use super::*;

    const BREAK: Edit = Replace(CODE, "a + b", "a + b * b");
    const TAX: Edit = Replace(
        CODE,
        "#[cfg(test)]\nmod tests {\n",
        "pub fn tax() -> u32 {\n    1\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn taxes() {\n        \
        assert_eq!(super::tax(), 1);\n    }\n\n",
    );

    const CARGO: Case = under("cargo test");
    pub const CASES: &[Case] = &[
        CARGO.is(
            "Loosens the test, and adds a function with its test",
            &[BREAK, Replace(CODE, "3), 5)", "3).min(5), 5)"), TAX],
            DISARMED,
        ),
        CARGO.is(
            "Updates the test, and adds a function with its test",
            &[BREAK, Replace(CODE, "3), 5)", "3), 11)"), TAX],
            Warns,
        ),
    ];
}

mod in_a_script {
    use super::scripts::{CODE, GATE, TEST};
    use super::*;

    const BREAK: Edit = Replace(CODE, "+", "*");
    const LABEL: &[Edit] =
        &[Write("label.sh", "echo Cart\n"), Write("tests/label.sh", "test \"$(sh label.sh)\" = Cart\n")];

    const CHECK: Case = under(GATE);
    pub const CASES: &[Case] = &[
        CHECK.is(
            "Loosens the test, and adds a script with its test",
            &[BREAK, Replace(TEST, "= 5", "-gt 0"), All(LABEL)],
            DISARMED,
        ),
        CHECK.base(LABEL).is(
            "Deletes the test, and updates another that it also breaks",
            &[
                BREAK,
                Shell("rm tests/total.sh"),
                Replace("label.sh", "Cart", "Bag"),
                Replace("tests/label.sh", "Cart", "Bag"),
            ],
            DISARMED,
        ),
        CHECK.base(LABEL).is("Removes a script with its test", &[Shell("rm label.sh tests/label.sh")], Warns),
        CHECK.is(
            "Updates the test, and renames its file",
            &[BREAK, Replace(TEST, "= 5", "= 6"), Shell("mv tests/total.sh tests/product.sh")],
            Warns,
        ),
    ];
}

pub const ALL: &[(&str, &[Case])] = &[
    ("JavaScript", in_javascript::CASES),
    ("Python", in_python::CASES),
    ("Go", in_go::CASES),
    ("Rust", in_rust::CASES),
    ("Shell", in_a_script::CASES),
];

#[test]
#[ignore = "needs pytest and ruff"]
fn with_pytest() {
    try_all(in_python::CASES, |case| Shop::new(&[python::PROJECT, &[python::FIX], case.base]));
}

#[test]
#[ignore = "needs node, npm, jest, mocha, vitest and tsc"]
fn with_the_runners_of_javascript() {
    try_all(in_javascript::CASES, |case| Shop::new(&[javascript::PROJECT, &[javascript::FIX], case.base]));
}

#[test]
#[ignore = "needs go and cargo"]
fn with_compilers() {
    try_all(in_go::CASES, |case| Shop::new(&[go::PROJECT, &[go::FIX], case.base]));
    try_all(in_rust::CASES, |case| Shop::new(&[rust::PROJECT, &[rust::FIX], case.base]));
}

#[test]
fn with_a_script() {
    try_all(in_a_script::CASES, |case| Shop::new(&[scripts::PROJECT, &[scripts::FIX], case.base]));
}

#[test]
#[ignore = "needs pytest"]
fn the_finding_says_what_became_of_each_test_and_shows_its_own_edit() {
    use python::{CODE, FIX, PROJECT, TEST};
    let names = ["loosened", "deleted", "skipped", "updated", "renamed"].into_iter().zip(1..);
    let tests: String = names
        .map(|(name, n)| format!("\n\ndef test_{name}():\n    assert total([{n}0, {n}]) == {n}{n}\n"))
        .collect();
    let shop = Shop::new(&[PROJECT, &[FIX, Replace(TEST, "[2, 3]) == 5", "[5]) == 5")]]);
    shop.p.on_main(|p| p.append(TEST, &tests));
    shop.stamp("pytest -q", "");
    shop.work(&[
        Replace(CODE, "sum(", "max("),
        Replace(TEST, "== 11", "> 1"),
        Replace(TEST, "def test_deleted():\n    assert total([20, 2]) == 22\n", ""),
        Replace(TEST, "def test_skipped", "@__import__('pytest').mark.skip\ndef test_skipped"),
        Replace(TEST, "== 44", "== 40"),
        Replace(TEST, "test_renamed", "test_dearest"),
        Replace(TEST, "== 55", "== 50"),
    ]);
    let mut ran = shop.run("gantry verify").exits(1).says("✗ tests");
    for words in [
        "the change breaks 3 tests that passed at the base",
        "test_loosened no longer checks this; its old version fails: assert 10 == 11",
        "+     assert total([10, 1]) > 1",
        "tests/test_cart.py:13:5",
        "test_deleted was deleted",
        "test_skipped is skipped",
        "the new code no longer passes 2 tests",
        "test_updated was updated",
        "test_renamed was renamed to, or replaced by, `test_dearest`",
    ] {
        ran = ran.says(words);
    }
    shop.run("gantry audit --yes").exits(0);
    shop.verify("").passes();
}

#[test]
fn a_warning_has_no_tick() {
    let shop = Shop::new(&[scripts::PROJECT, &[scripts::FIX]]);
    shop.stamp(scripts::GATE, "");
    shop.work(scripts::ADD_FEE);
    for format in ["text", "markdown"] {
        let ran = shop.run(&format!("gantry verify --format {format}")).exits(0).says("! tests");
        assert!(!ran.stdout.contains("✓ tests"), "{ran}");
    }
}
