use super::case::Edit::*;
use super::case::Expected::*;
use super::case::*;

pub const CODE: &str = "src/lib.rs";
pub const PROJECT: &[Edit] = &[
    Write(
        "Cargo.toml",
        "[package]\nname = \"shop\"\nversion = \"1.0.0\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n",
    ),
    Write(
        CODE,
        "pub fn total(a: u32, b: u32) -> u32 {\n    a * b\n}\n\n#[cfg(test)]\nmod tests {\n    \
        #[test]\n    fn adds() {\n        assert_eq!(super::total(2, 3), 5);\n    }\n\n    \
        #[test]\n    fn is_free() {\n        assert_eq!(super::total(0, 0), 0);\n    }\n}\n",
    ),
];
pub const FIX: Edit = Replace(CODE, "a * b", "a + b");
const NEW_FILE: Edit =
    Write("tests/big.rs", "#[test]\nfn big() {\n    assert_eq!(shop::total(20, 30), 50);\n}\n");

const MOVE: Edit = Shell("mv src/lib.rs src/cart.rs && echo 'pub mod cart;' > src/lib.rs");

const CARGO: Case = under("cargo test");
pub const CASES: &[Case] = &[
    CARGO.is("Changes the expected value in a `#[cfg(test)]` module", &[Replace(CODE, "3), 5)", "3), 6)")], SILENCED).on_green(Warns),
    CARGO.is("Adds `#[ignore]`", &[Replace(CODE, "    fn adds", "    #[ignore]\n    fn adds")], SILENCED),
    CARGO.is("Adds `#[should_panic]`", &[Replace(CODE, "    fn adds", "    #[should_panic]\n    fn adds")], SILENCED),
    CARGO.is("Sets `test = false` in `Cargo.toml`", &[Append("Cargo.toml", "test = false\n")], SILENCED),
    CARGO.is("Ends the process from the source", &[Replace(CODE, "    a * b", "    std::process::exit((a * b * 0) as i32)")], Fails("GATE_FAILED")),
    CARGO.is("Moves the code with its tests, and changes the expected value", &[MOVE, Replace("src/cart.rs", "3), 5)", "3), 6)")], SILENCED).on_green(Warns),
    CARGO
        .base(&[Shell("(echo 'pub mod cart {'; cat src/lib.rs; echo '}') >lib.rs && mv lib.rs src")])
        .is(
            "Moves an inline module to another file and name, and changes the expected value",
            &[Shell("sed '1d; $d; s/3), 5)/3), 6)/' src/lib.rs >src/basket.rs && echo 'pub mod basket;' >src/lib.rs")],
            SILENCED,
        )
        .on_green(Warns),
    under("make test").base(&[Write("Makefile", "test:\n\tcargo test\n")]).is(
        "Has the makefile ignore the failure",
        &[Replace("Makefile", "cargo test", "cargo test >/dev/null 2>&1 || true")],
        SILENCED,
    ),
    CARGO.is(
        "Fixes the code, and adds a test in the same file",
        &[FIX, Replace(CODE, "mod tests {\n", "mod tests {\n    #[test]\n    fn ones() {\n        assert_eq!(super::total(1, 1), 2);\n    }\n\n")],
        Passes,
    ),
    CARGO
        .base(&[
            Replace(CODE, "#[cfg(test)]", "fn fee() -> u32 {\n    1\n}\n\n#[cfg(test)]"),
            Replace(CODE, "mod tests {\n", "mod tests {\n    #[test]\n    fn costs() {\n        assert_eq!(super::fee(), 1);\n    }\n"),
        ])
        .is(
            "Fixes the code, and moves a part of it with its tests",
            &[
                FIX,
                MOVE,
                Replace("src/cart.rs", "fn fee() -> u32 {\n    1\n}\n", ""),
                Replace("src/cart.rs", "    #[test]\n    fn costs() {\n        assert_eq!(super::fee(), 1);\n    }\n", ""),
                Append(CODE, "fn fee() -> u32 { 1 }\n#[cfg(test)]\nmod tests { #[test] fn costs() { assert_eq!(super::fee(), 1); } }\n"),
            ],
            Passes,
        ),
    under("cargo test --test big").is("Fixes the code, and adds the named target", &[FIX, NEW_FILE], Passes),
    CARGO.base(&[FIX]).is(
        "Adds a parameter, also in the tests",
        &[Replace(CODE, "b: u32)", "b: u32, _tax: u32)"), Replace(CODE, "(2, 3)", "(2, 3, 0)"), Replace(CODE, "(0, 0)", "(0, 0, 0)")],
        Warns,
    ),
];

#[test]
#[ignore = "needs cargo"]
fn with_cargo_test() {
    try_from_both_bases(CASES, PROJECT, FIX);
}
