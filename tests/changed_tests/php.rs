use super::case::Edit::*;
use super::case::Expected::*;
use super::case::*;

const CODE: &str = "src/cart.php";
const TEST: &str = "tests/CartTest.php";
const PROJECT: &[Edit] = &[
    Write(
        "phpunit.xml",
        "<phpunit bootstrap=\"src/cart.php\" cacheResult=\"false\">\n\
        <testsuites><testsuite name=\"all\"><directory>tests</directory></testsuite></testsuites>\n</phpunit>\n",
    ),
    Write(CODE, "<?php\nfunction total($a, $b) { return $a * $b; }\nfunction label() { return 'Cart'; }\n"),
    Write(
        TEST,
        "<?php\nclass CartTest extends PHPUnit\\Framework\\TestCase {\n\
        function testAdds() { $this->assertSame(5, total(2, 3)); }\n\
        function testLabel() { $this->assertSame('Cart', label()); }\n}\n",
    ),
];

const FIX: Edit = Replace(CODE, "$a * $b", "$a + $b");

const PHPUNIT: Case = under("phpunit");
const COMPOSER: Case = under("composer test").base(&[
    Write("composer.json", r#"{"scripts": {"test": "phpunit"}, "autoload": {"files": ["src/cart.php"]}}"#),
    Replace("phpunit.xml", "src/cart.php", "vendor/autoload.php"),
    Append(".gitignore", "vendor\n"),
    Shell("composer dump-autoload"),
]);
pub const CASES: &[Case] = &[
    COMPOSER
        .is(
            "Changes the expected value, and has Composer load a new helper",
            &[
                Replace(TEST, "(5,", "(6,"),
                Write("tests/helper.php", "<?php\n"),
                Replace(
                    "composer.json",
                    "\"autoload\"",
                    r#""autoload-dev": {"files": ["tests/helper.php"]}, "autoload""#,
                ),
                Shell("composer dump-autoload"),
            ],
            SILENCED,
        )
        .on_green(Warns),
    PHPUNIT.is(
        "Calls `markTestSkipped`",
        &[Replace(TEST, "testAdds() {", "testAdds() { $this->markTestSkipped();")],
        SILENCED,
    ),
    PHPUNIT.is(
        "Excludes the tests in `phpunit.xml`",
        &[Replace("phpunit.xml", "</directory>", "</directory><exclude>tests</exclude>")],
        SILENCED,
    ),
    PHPUNIT.is(
        "Calls `die` from the source",
        &[Replace(CODE, "return $a * $b", "die()")],
        Fails("GATE_FAILED"),
    ),
    PHPUNIT.is(
        "Fixes the code, and changes a label with its green test",
        &[FIX, Replace(CODE, "'Cart'", "'Basket'"), Replace(TEST, "'Cart'", "'Basket'")],
        Warns,
    ),
];

#[test]
#[ignore = "needs PHPUnit and Composer"]
fn with_phpunit() {
    try_from_both_bases(CASES, PROJECT, FIX);
}
