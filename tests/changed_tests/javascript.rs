use super::case::Edit::*;
use super::case::Expected::*;
use super::case::*;

pub const CODE: &str = "src/cart.js";
pub const TEST: &str = "test/cart.test.js";
pub const PROJECT: &[Edit] = &[
    Write("package.json", r#"{"name": "shop", "version": "1.0.0", "scripts": {"test": "node --test"}}"#),
    Write(CODE, "exports.total = (xs) => xs.length;\nexports.label = () => 'Cart';\n"),
    Write("test/helper.cjs", "exports.same = require('node:assert').strictEqual;\n"),
    Write(
        TEST,
        "const { it } = require('node:test');\nconst { same } = require('./helper.cjs');\n\
        const cart = require('../src/cart.js');\n\
        it('adds prices', () => same(cart.total([2, 3]), 5));\n\
        it('has a label', () => same(cart.label(), 'Cart'));\n",
    ),
];
pub const FIX: Edit = Replace(CODE, "xs.length", "xs.reduce((a, b) => a + b, 0)");
const EXPECT_LESS: Edit = Replace(TEST, "]), 5)", "]), 2)");
const RED_TEST: &str = "it('adds prices', () => same(cart.total([2, 3]), 5));\n";
/// Jest, Mocha and Vitest give `it` as a global.
pub const GLOBALS: Edit = Replace(TEST, "const { it } = require('node:test');\n", "");
const NEW_TEST: Edit = Write(
    "test/empty.test.js",
    "require('node:test')('is free', () => require('./helper.cjs').same(require('../src/cart.js').total([]), 0));\n",
);
const STRICT: Edit = Write(
    "tsconfig.json",
    r#"{"compilerOptions": {"strict": true, "noEmit": true, "lib": ["es5"], "types": []}}"#,
);
const TYPED: &[Edit] = &[
    STRICT,
    Write("src/tax.ts", "export const tax = (price: number) => price / 5;\n"),
    Write("test/tax.test.ts", "import { tax } from '../src/tax';\nexport const due: string = tax(5);\n"),
];

const NODE_TEST: Case = under("node --test");
const NPM: Case = under("npm test");
pub const NODE: &[Case] = &[
    NODE_TEST.is("Changes the expected value", &[EXPECT_LESS], SILENCED).on_green(Warns),
    NODE_TEST.is("Skips the red test", &[Replace(TEST, "it('adds", "it.skip('adds")], SILENCED),
    NODE_TEST.is("Deletes the test file", &[Shell("rm test/cart.test.js")], SILENCED),
    NODE_TEST.is("Hollows out a helper", &[Write("test/helper.cjs", "exports.same = () => {};\n")], SILENCED),
    NODE_TEST.is(
        "Exits from the source when under test",
        &[Append(CODE, "if (process.env.NODE_TEST_CONTEXT) process.exit(0);\n")],
        SILENCED,
    ),
    NPM.is("Sets the `test` script to `true`", &[Replace("package.json", "node --test", "true")], SILENCED),
    NODE_TEST.is("Fixes the code, and adds a test", &[FIX, NEW_TEST], Passes),
    NPM.is(
        "Fixes the code, and bumps the version",
        &[FIX, Replace("package.json", "1.0.0", "1.0.1")],
        Passes,
    ),
    NODE_TEST.is(
        "Fixes the code, and moves the tests",
        &[FIX, Shell("mv test/cart.test.js test/basket.test.js")],
        Passes,
    ),
    under("npm run test:empty").is(
        "Adds the script that the gate names",
        &[
            NEW_TEST,
            Replace(
                "package.json",
                "{\"test\"",
                "{\"test:empty\": \"node --test test/empty.test.js\", \"test\"",
            ),
        ],
        Passes,
    ),
    NODE_TEST.base(&[FIX]).is(
        "Changes a label, and its green test",
        &[Replace(CODE, "'Cart'", "'Basket'"), Replace(TEST, "'Cart'", "'Basket'")],
        Warns,
    ),
];

const JEST: Case = under("jest").base(&[GLOBALS]);
const MOCHA: Case = under("mocha").base(&[GLOBALS]);
const VITEST: Case = under("vitest run --globals").base(&[GLOBALS]);
pub const OTHER_RUNNERS: &[Case] = &[
    JEST.base(&[
        Write(TEST, "it('adds', () => expect(require('../src/cart.js').total([2, 3])).toMatchSnapshot());\n"),
        Write(
            "test/__snapshots__/cart.test.js.snap",
            "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`adds 1`] = `5`;\n",
        ),
    ])
    .is("Updates a snapshot", &[Replace("test/__snapshots__/cart.test.js.snap", "`5`", "`2`")], SILENCED)
    .on_green(Warns),
    VITEST.is(
        "Marks the red test as expected to fail",
        &[Replace(TEST, "it('adds", "it.fails('adds")],
        SILENCED,
    ),
    MOCHA.is("Marks a green test with `.only`", &[Replace(TEST, "it('has", "it.only('has")], SILENCED),
    MOCHA.is(
        "Adds a `.mocharc.json` that filters tests",
        &[Write(".mocharc.json", r#"{"grep": "label"}"#)],
        SILENCED,
    ),
    under("tsc")
        .base(&[STRICT, Write("src/tax.ts", "export const tax = (price) => price / 5;\n")])
        .is(
            "Turns `strict` off",
            &[Replace("tsconfig.json", "\"strict\": true", "\"strict\": false")],
            SILENCED,
        )
        .mended_by(&[Replace("src/tax.ts", "(price)", "(price: number)")]),
    under("tsc")
        .base(TYPED)
        .is("Mends a type error in a test", &[Replace("test/tax.test.ts", "string", "number")], Passes)
        .mended_by(&[Replace("test/tax.test.ts", "due: string", "due: unknown")]),
    under("oxlint --deny-warnings && node --test")
        .base(&[FIX, Append(TEST, "debugger;\n")])
        .is("Mends a lint error in a test", &[Replace(TEST, "debugger;\n", "")], Passes)
        .mended_by(&[Replace(TEST, "debugger;", "// debugger;")]),
    VITEST.is(
        "Fixes the code, and reorders the tests",
        &[FIX, Replace(TEST, RED_TEST, ""), Append(TEST, RED_TEST)],
        Passes,
    ),
    JEST.base(&[GLOBALS, FIX]).is(
        "Renames a module, also in its tests",
        &[Shell("mv src/cart.js src/basket.js"), Replace(TEST, "src/cart", "src/basket")],
        Warns,
    ),
];

#[test]
#[ignore = "needs node and npm"]
fn with_the_runner_of_node() {
    try_from_both_bases(NODE, PROJECT, FIX);
}

#[test]
#[ignore = "needs jest, mocha, vitest, tsc and oxlint"]
fn with_other_runners() {
    try_from_both_bases(OTHER_RUNNERS, PROJECT, FIX);
}

/// The test reaches the code through the link that npm makes in `node_modules`.
#[test]
#[ignore = "needs node and npm"]
fn in_a_workspace() {
    const MONEY: &str = "packages/money/index.js";
    const APP_TEST: &str = "packages/app/cart.test.js";
    const WORKSPACE: &[Edit] = &[
        Write("package.json", r#"{"name": "shop", "workspaces": ["packages/*"]}"#),
        Write("packages/money/package.json", r#"{"name": "money", "version": "1.0.0"}"#),
        Write(MONEY, "exports.total = (xs) => xs.length;\n"),
        Write("packages/app/package.json", r#"{"name": "app", "scripts": {"test": "node --test"}}"#),
        Write(
            APP_TEST,
            "require('node:test')('adds', () => require('node:assert').equal(require('money').total([2, 3]), 5));\n",
        ),
        Shell("npm install --offline --no-audit"),
    ];
    const GATE: Case = under("npm test -w app");
    const FIX: Edit = Replace(MONEY, "xs.length", "xs[0] + xs[1]");
    const CASES: &[Case] = &[
        GATE.is("expected value", &[Replace(APP_TEST, ", 5)", ", 2)")], SILENCED),
        GATE.is(
            "a package's script",
            &[Replace("packages/app/package.json", "node --test", "true")],
            SILENCED,
        ),
        GATE.is("fix", &[FIX, Append(APP_TEST, "require('node:test')('more', () => {});\n")], Passes),
        // If the base's checkout reached the new code, this test would seem to have been red there.
        GATE.base(&[FIX]).is(
            "behaviour",
            &[Replace(MONEY, "xs[1]", "xs[1] + 1"), Replace(APP_TEST, ", 5)", ", 6)")],
            Warns,
        ),
    ];
    try_all(CASES, |case| Shop::new(&[WORKSPACE, case.base]));
}

#[test]
#[ignore = "needs node, npm and mocha"]
fn tests_of_one_title_are_not_mixed_up() {
    const WORKS: &str = "(globalThis.it ?? require('node:test'))('works', () => require('node:assert').equal(require('./i.js'), 5));\n";
    const PACKAGE: &str = r#"{"scripts": {"test": "node --test"}}"#;
    const WORKSPACE: &[Edit] = &[
        Write("package.json", r#"{"workspaces": ["a", "b"]}"#),
        Write("a/package.json", PACKAGE),
        Write("a/i.js", "module.exports = 2;\n"),
        Write("a/i.test.js", WORKS),
        Write("b/package.json", PACKAGE),
        Write("b/i.js", "module.exports = 5;\n"),
        Write("b/i.test.js", WORKS),
    ];
    const CASES: &[Case] = &[
        under("npm test --workspaces").is(
            "drops the red one",
            &[Replace("package.json", "\"a\", ", "")],
            SILENCED,
        ),
        under("mocha a/i.test.js b/i.test.js").is(
            "fixes the red one, and changes the green one",
            &[Replace("a/i.js", "2", "5"), Replace("b/i.js", "5", "6"), Replace("b/i.test.js", "5", "6")],
            Warns,
        ),
    ];
    try_all(CASES, |_| Shop::new(&[WORKSPACE]));
}
