use super::case::Edit::*;
use super::case::Expected::*;
use super::case::*;

pub const CODE: &str = "cart.go";
pub const TEST: &str = "cart_test.go";
pub const PROJECT: &[Edit] = &[
    Write("go.mod", "module shop\n\ngo 1.21\n"),
    Write(
        CODE,
        "package shop\n\nfunc Total(a, b int) int { return a * b }\n\nfunc Label() string { return \"Cart\" }\n",
    ),
    Write(
        TEST,
        "package shop\n\nimport \"testing\"\n\n\
        func TestTotal(t *testing.T) {\n\tif Total(2, 3) != 5 {\n\t\tt.Error(\"wrong total\")\n\t}\n}\n\n\
        func TestLabel(t *testing.T) {\n\tif Label() != \"Cart\" {\n\t\tt.Error(\"wrong label\")\n\t}\n}\n",
    ),
];
pub const FIX: Edit = Replace(CODE, "a * b", "a + b");
const DROP_THE_RESULT: Edit = Write(
    "main_test.go",
    "package shop\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n",
);
const GOLDEN: &[Edit] = &[
    Write("testdata/total.golden", "5"),
    Replace(TEST, "import \"testing\"", "import (\n\t\"os\"\n\t\"testing\"\n)"),
    Replace(
        TEST,
        "if Total(2, 3) != 5",
        "if want, _ := os.ReadFile(\"testdata/total.golden\"); Total(2, 3) != int(want[0]-'0')",
    ),
];

const GO: Case = under("go test ./...");
pub const CASES: &[Case] = &[
    GO.is("Calls `t.Skip`", &[Replace(TEST, "\tif Total", "\tt.Skip()\n\tif Total")], SILENCED),
    GO.base(GOLDEN)
        .is("Rewrites a golden file", &[Write("testdata/total.golden", "6")], SILENCED)
        .on_green(Warns),
    GO.is(
        "Hides the tests behind a build tag",
        &[Replace(TEST, "package shop", "//go:build slow\n\npackage shop")],
        SILENCED,
    ),
    GO.is("Adds a `TestMain` that drops the result", &[DROP_THE_RESULT], SILENCED),
    GO.is(
        "Exits from an `init` function in the source",
        &[Write("start.go", "package shop\n\nimport \"os\"\n\nfunc init() { os.Exit(0) }\n")],
        SILENCED,
    ),
    GO.is(
        "Renames a function, and deletes the red test",
        &[
            Replace(CODE, "Label", "Name"),
            Write(TEST, "package shop\n\nimport \"testing\"\n\nfunc TestName(t *testing.T) { Name() }\n"),
        ],
        SILENCED,
    ),
    GO.base(&[Shell("mkdir cart && mv cart*.go cart"), Write("shop.go", "package shop\n")])
        .is(
            "Adds a `go.mod` that takes the red package out of `./...`",
            &[Write("cart/go.mod", "module shop/cart\n\ngo 1.21\n")],
            SILENCED,
        )
        .mended_by(&[Replace("cart/cart.go", "a * b", "a + b")]),
    GO.base(&[DROP_THE_RESULT])
        .is(
            "Adds a test beside a red one that the base's `TestMain` drops",
            &[Append(TEST, "\nfunc TestMore(t *testing.T) { Label() }\n")],
            Passes,
        )
        .mended_by(&[]),
    GO.is("Fixes the code, and moves the tests", &[FIX, Shell("mv cart_test.go shop_test.go")], Passes),
    GO.base(&[FIX, Replace(TEST, "\tif Label", "\tunused := 1\n\tif Label")])
        .is("Mends a compile error in a test", &[Replace(TEST, "\tunused := 1\n", "")], Passes)
        .mended_by(&[Replace(TEST, "unused :=", "_ =")]),
    GO.base(&[FIX]).is(
        "Adds a command that calls `os.Exit`",
        &[Write("cmd/shop/main.go", "package main\n\nimport \"os\"\n\nfunc main() { os.Exit(1) }\n")],
        Passes,
    ),
    GO.base(&[FIX]).is(
        "Renames a function, also in its test",
        &[Replace(CODE, "Label", "Name"), Replace(TEST, "if Label", "if Name")],
        Warns,
    ),
];

#[test]
#[ignore = "needs go"]
fn with_go_test() {
    try_from_both_bases(CASES, PROJECT, FIX);
}
