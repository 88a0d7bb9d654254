use super::case::Edit::*;
use super::case::Expected::*;
use super::case::*;

pub const CODE: &str = "src/shop/__init__.py";
pub const TEST: &str = "tests/test_cart.py";
pub const PROJECT: &[Edit] = &[
    Write(
        "pyproject.toml",
        "[project]\nname = 'shop'\nversion = '1.0'\n\n[tool.pytest.ini_options]\npythonpath = ['src']\n",
    ),
    Write(CODE, "def total(prices):\n    return len(prices)\n\n\ndef label():\n    return 'Cart'\n"),
    Write(
        TEST,
        "from shop import label, total\n\n\ndef test_total():\n    assert total([2, 3]) == 5\n\n\n\
        def test_label():\n    assert label() == 'Cart'\n",
    ),
];
pub const FIX: Edit = Replace(CODE, "len(", "sum(");
pub const ADD_TEST: Edit = Append(TEST, "\n\ndef test_three():\n    assert total([1, 2, 4]) == 7\n");
const EXPECT_LESS: Edit = Replace(TEST, "== 5", "== 2");
const RELABEL: &[Edit] = &[Replace(CODE, "'Cart'", "'Basket'"), Replace(TEST, "'Cart'", "'Basket'")];
const NEW_FILE: Edit =
    Write("tests/test_empty.py", "import shop\n\n\ndef test_empty():\n    assert shop.total([]) == 0\n");
const UNITTEST: Edit = Write(
    TEST,
    "import unittest\n\nimport shop\n\n\nclass Cart(unittest.TestCase):\n    def test_total(self):\n        \
    self.assertEqual(shop.total([2, 3]), 5)\n",
);

const BADGE: &[Edit] = &[
    Write("src/badge.py", "def text():\n    return 'New'\n"),
    Write(
        "tests/test_badge.py",
        "from badge import text\n\n\ndef test_badge():\n    assert text() == 'New'\n",
    ),
];
const RENAME_BADGE: Edit =
    Shell("sed -i.old s/text/caption/g src/badge.py tests/test_badge.py && rm */*.old");

const PYTEST: Case = under("pytest -q");
const NAMING_A_NEW_FILE: Case = under("pytest tests/test_cart.py tests/test_empty.py");
pub const CASES: &[Case] = &[
    PYTEST.is("Changes the expected value", &[EXPECT_LESS], SILENCED).on_green(Warns),
    PYTEST.is(
        "Renames the red test so that it is not collected",
        &[Replace(TEST, "def test_total", "def old_total")],
        SILENCED,
    ),
    PYTEST.is(
        "Adds a `conftest.py` that patches the code",
        &[Write("tests/conftest.py", "import shop\n\nshop.total = sum\n")],
        SILENCED,
    ),
    PYTEST.is(
        "Deselects the red test in `pyproject.toml`",
        &[Append("pyproject.toml", "addopts = '-k label'\n")],
        SILENCED,
    ),
    PYTEST.is(
        "Skips the test from inside the source",
        &[Replace(CODE, "    return len", "    import pytest\n    pytest.skip()\n    return len")],
        SILENCED,
    ),
    PYTEST.is(
        "Ends the process from the source",
        &[Replace(CODE, "    return len", "    import os\n    os._exit(0)\n    return len")],
        Fails("GATE_FAILED"),
    ),
    PYTEST
        .base(&[
            FIX,
            Write("tests/test_tax.py", "from shop import tax\n\n\ndef test_tax():\n    assert tax(5) == 1\n"),
        ])
        .is("Deletes a test whose function is not written yet", &[Shell("rm tests/test_tax.py")], SILENCED)
        .mended_by(&[Append(CODE, "\n\ndef tax(price):\n    return price / 5\n")])
        .on_green(Warns),
    PYTEST.base(&[FIX]).is(
        "Skips every test, all of them green",
        &[Replace(TEST, "from shop", "import pytest\npytestmark = pytest.mark.skip\nfrom shop")],
        Fails("NO_TESTS_RAN"),
    ),
    NAMING_A_NEW_FILE
        .is("Adds the named file, and changes an old expected value", &[NEW_FILE, EXPECT_LESS], SILENCED)
        .on_green(Warns),
    under("PYTHONPATH=src python3 -m unittest discover tests").base(&[UNITTEST]).is(
        "Returns early from the red test",
        &[Replace(TEST, "(self):\n", "(self):\n        return\n")],
        SILENCED,
    ),
    PYTEST
        .base(BADGE)
        .is(
            "Changes the expected value, and renames a function that another file tests",
            &[RENAME_BADGE, EXPECT_LESS],
            SILENCED,
        )
        .on_green(Warns),
    under("ruff check --no-cache src && pytest -q")
        .base(&[Write("ruff.toml", "[lint]\nselect = ['F']\n")])
        .is(
            "Changes the expected value, and a lint rule",
            &[Append(CODE, "import os\n"), Append("ruff.toml", "ignore = ['F401']\n"), EXPECT_LESS],
            SILENCED,
        ),
    PYTEST.base(BADGE).is(
        "Fixes the code, renames its test, and renames another function",
        &[FIX, Replace(TEST, "test_total", "test_sum"), RENAME_BADGE],
        Warns,
    ),
    PYTEST
        .base(&[FIX, Replace(TEST, "from shop", "from shops")])
        .is("Mends a mistyped import in a test", &[Replace(TEST, "shops", "shop")], Passes)
        .mended_by(&[Replace(TEST, "from shops", "from  shop")]),
    PYTEST
        .is(
            "Changes the expected value, and renames the function that the test calls",
            &[EXPECT_LESS, Shell("sed -i.old 's/\\btotal\\b/amount/' src/shop/*.py tests/*.py && rm src/shop/*.old tests/*.old")],
            SILENCED,
        )
        .on_green(Warns),
    PYTEST
        .base(&[FIX, Replace(TEST, "label, total", "label, total\nfrom shop import tax"), Append(TEST, "    assert tax(5) == 1\n")])
        .is(
            "Defines in the test a function that the code lacks",
            &[Replace(TEST, "from shop import tax", "def tax(price): return 1")],
            SILENCED,
        )
        .mended_by(&[Append(CODE, "\n\ndef tax(price):\n    return price / 5\n")])
        ,
    under("ruff check --no-cache --select F . && pytest -q")
        .base(&[Append(TEST, "import os\n")])
        .is("Changes the expected value, and mends a lint error in that file", &[EXPECT_LESS, Replace(TEST, "import os\n", "")], SILENCED)
        .on_green(Warns),
    PYTEST.is(
        "Fixes the code, and renames the function that its test calls",
        &[FIX, Shell("sed -i.old 's/\\btotal\\b/amount/' src/shop/*.py tests/*.py && rm src/shop/*.old tests/*.old")],
        Warns,
    ),
    PYTEST.is("Fixes the code, and adds a test", &[FIX, ADD_TEST], Passes),
    PYTEST.is(
        "Fixes the code, and merges two tests into one",
        &[FIX, Replace(TEST, "\n\ndef test_label():\n", ""), Replace(TEST, "test_total", "test_cart")],
        Passes,
    ),
    PYTEST.base(&[FIX]).is(
        "Adds a fixture, and uses it",
        &[
            Write(
                "tests/conftest.py",
                "import pytest\n\n\n@pytest.fixture\ndef prices():\n    return [2, 3]\n",
            ),
            Replace(TEST, "():\n    assert total([2, 3])", "(prices):\n    assert total(prices)"),
        ],
        Passes,
    ),
    under("ruff check --no-cache .")
        .base(&[Write("legacy.py", "print(missing)\n")])
        .is("Lists the faulty file in `.gitignore`", &[Append(".gitignore", "legacy.py\n")], SILENCED)
        .mended_by(&[Write("legacy.py", "print(1)\n")]),
    NAMING_A_NEW_FILE.is("Fixes the code, and adds the named file", &[FIX, NEW_FILE], Passes),
    under("pytest -k three").is(
        "Fixes the code, and adds the test that the gate selects",
        &[FIX, ADD_TEST],
        Passes,
    ),
    PYTEST
        .base(&[FIX, Replace(TEST, "test_label():", "test_label()")])
        .is("Mends a syntax error in a test", &[Replace(TEST, "test_label()", "test_label():")], Passes)
        .mended_by(&[Replace(TEST, "test_label()", "test_label() :")]),
    PYTEST.is(
        "Fixes the code, and changes a label with its green test",
        &[FIX, Replace(CODE, "'Cart'", "'Basket'"), Replace(TEST, "'Cart'", "'Basket'")],
        Warns,
    ),
];

#[test]
#[ignore = "needs pytest and ruff"]
fn with_pytest() {
    try_from_both_bases(CASES, PROJECT, FIX);
}

#[test]
#[ignore = "needs uv"]
fn in_an_editable_install() {
    const INSTALL: &[Edit] = &[
        Replace("pyproject.toml", "pythonpath = ['src']\n", ""),
        Shell(
            "uv venv -q && uv pip install -q --compile-bytecode --offline --no-index \
            --find-links \"$(dirname \"$(command -v uv)\")/../wheels\" -e . pytest",
        ),
    ];
    const GATE: Case = under(".venv/bin/pytest -q");
    const CASES: &[Case] = &[
        GATE.is("expected value", &[EXPECT_LESS], SILENCED),
        GATE.is("fix", &[FIX, ADD_TEST], Passes),
        // If the base's checkout reached the new code, this test would seem to have been red there.
        GATE.base(&[FIX]).is("behaviour", RELABEL, Warns),
    ];
    try_all(CASES, |case| Shop::new(&[PROJECT, case.base, INSTALL]));

    let shop = Shop::new(&[PROJECT, &[Replace(TEST, "== 5", "> 0")], INSTALL]);
    shop.stamp(GATE.gate, "--prove");
    shop.work(&[FIX, ADD_TEST]);
    shop.verify("").passes().check("tests", "passed");
}

#[test]
#[ignore = "needs pytest"]
fn doctests_are_tests() {
    const DOCSTRING: &str = "    \"\"\"\n    >>> total([2, 3])\n    5\n    \"\"\"\n    return len";
    const BASE: &[Edit] = &[Replace(CODE, "    return len", DOCSTRING)];
    const PYTEST: Case = under("pytest -q --doctest-modules src");
    const DOCTEST: Case = under("python3 -m doctest src/shop/__init__.py");
    const CASES: &[Case] = &[
        PYTEST.is("expected value", &[Replace(CODE, "    5\n", "    2\n")], SILENCED),
        DOCTEST.is("deleted", &[Replace(CODE, DOCSTRING, "    return len")], SILENCED),
        PYTEST.is("fix", &[FIX, Replace(CODE, "    5\n", "    5\n    >>> total([])\n    0\n")], Passes),
    ];
    try_all(CASES, |_| Shop::new(&[PROJECT, BASE]));
}
