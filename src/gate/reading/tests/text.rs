//! Output that is hard to get from a real runner on demand.

use proptest::prelude::*;

use super::{counts, listing};
use crate::gate::GatePlan;
use crate::gate::reading::expectations::Expectations;
use crate::gate::reading::read;
use crate::results::{TestReport, TestStatus};

fn report(command: &str, output: &str) -> TestReport {
    read(command, output.as_bytes(), 4096, &["src/test/java/shop/CartTest.java"])
}

#[test]
fn other_programs_are_not_taken_for_a_runner_that_ended_early() {
    let outputs = [
        "running 3 tests\nall fine\n",
        "PASS src/check.js\n",
        "\n\n  ✔ built (3ms)\n  1 test passed\n",
        "TAP version 13\nok 1 - fine\n1..1\n",
        "downloading ...",
        "....",
        "....   [ 50%]\n",
        "--- PASS: Something (0.00s)\n",
        "src/cart.test.js:\n  3 pass\n",
        "test_a (a.B) ... ok\n",
        "PHPUnit 9.6.7 by Sebastian Bergmann and contributors.\n",
        "# Running:\nFinished in 3s\nFailures:\n  1) no\n",
        "failed to fetch (3ms)\nTotal tests: 3\n",
        "error: no\nerror: could not compile `shop`\n",
    ];
    for output in outputs {
        let report = report("sh check.sh", output);
        assert!(report.gap.is_none() && !report.has_unwanted_failures(), "{output}");
    }
}

#[test]
fn a_test_may_start_its_own_binary_and_let_it_exit() {
    let output = "\nrunning 2 tests\n\nrunning 1 test\ntest a ... ok\ntest b ... ok\n\n\
        test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n";
    let report = report("cargo test", output);
    assert_eq!((report.gap.clone(), counts(&report)), (None, [2, 0, 0, 0]));
    assert_eq!(listing(&report), ["Passed a", "Passed b"]);
}

#[test]
fn a_later_runner_does_not_hide_one_that_ended_early() {
    let output = "== test session starts ==\n== test session starts ==\n== 1 passed in 0.01s ==\n";
    assert!(report("pytest a && pytest b", output).gap.is_some());
}

#[test]
fn a_runner_is_expected_only_in_the_package_that_names_it() {
    let others = "b test$ ava\nb test: \nb test: \nb test:   ✔ fine\na test$ mocha\na test: \na test: \na test:   cart\n";
    assert!(report("pnpm -r test", others).gap.is_some());
    let whole = format!("{others}a test:   0 passing (1ms)\n");
    assert_eq!(report("pnpm -r test", &whole).gap, None);
}

#[test]
fn tests_of_one_name_are_numbered() {
    let output =
        "\n\n  1) works\n  ✔ works\n\n  1 passing (1ms)\n  1 failing\n\n  1) works:\n     Error: no\n";
    let report = report("mocha", output);
    assert_eq!(listing(&report), ["Failed works (1 of 2)", "Passed works (2 of 2)"]);
    assert_eq!(Vec::from_iter(report.tests.iter().map(|test| &*test.name)), ["works #2", "works"]);
    assert!(report.tests.iter().all(|test| test.printed_name() == "works"));
}

#[test]
fn a_junit_file_of_surefire_is_read_and_a_broken_one_is_not() {
    let xml = "\u{feff}<?xml version=\"1.0\"?>\r\n<testsuite><testcase classname=\"shop.CartTest\" name=\"a &lt; b\">\
        <failure message=\"expected 3\"><![CDATA[\tat org.junit.Assert.fail(Assert.java:89)\r\n\
        \tat shop.CartTest.sum(CartTest.java:12)]]></failure></testcase>\
        <testcase classname=\"shop.CartTest\" name=\"flaky\"><flakyFailure/></testcase></testsuite>";
    let expected =
        ["Failed shop.CartTest::a < b at src/test/java/shop/CartTest.java:12", "Passed shop.CartTest::flaky"];
    assert_eq!(listing(&report("mvn test", xml)), expected);
    assert_eq!(report("mvn test", &xml[..xml.len() - 12]), TestReport::default());
}

#[test]
fn past_the_memory_limit_tests_are_counted_but_not_named() {
    let name = "n".repeat(4000);
    let mut output = "\nrunning 6000 tests\n".to_owned() + &format!("test {name} ... ok\n").repeat(6000);
    output += "test result: ok. 6000 passed; 0 failed; 0 ignored\n";
    let report = report("cargo test", &output);
    assert_eq!((report.gap.clone(), counts(&report)), (None, [6000, 0, 0, 0]));
    assert!(report.tests.len() < 5000 && !report.names_are_complete());
}

#[test]
fn dotnet_test_is_read_in_each_of_its_forms() {
    let failure = "  Failed Shop.CartTests.Counts [3 ms]\n  Error Message:\n   Values differ\n  Stack Trace:\n     \
        at Shop.CartTests.Counts() in /repo/src/test/java/shop/CartTest.java:line 12\n";
    for summary in [
        "Failed!  - Failed:     1, Passed:     3, Skipped:     1, Total:     5, Duration: 5 ms - Shop.dll (net8.0)\n",
        "Test Run Failed.\nTotal tests: 5\n     Passed: 3\n     Failed: 1\n    Skipped: 1\n Total time: 0.6 Seconds\n",
        "Test run summary: Failed!\n  total: 5\n  failed: 1\n  succeeded: 3\n  skipped: 1\n  duration: 1s 2ms\n",
    ] {
        let report = report("dotnet test", &format!("{failure}\n{summary}"));
        assert_eq!(counts(&report), [3, 1, 1, 0], "{summary}");
        assert_eq!(listing(&report), ["Failed Shop.CartTests.Counts at src/test/java/shop/CartTest.java:12"]);
    }
}

#[test]
fn a_green_verdict_outweighs_what_its_tests_print() {
    for (gate, output) in [
        (
            "go test -v",
            "=== RUN   TestA\n    a_test.go:5:\n        --- FAIL: TestB (0.00s)\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s\n",
        ),
        (
            "python -m unittest -v",
            "test_a (a.A.test_a) ... trying ... ERROR\nok\n\nRan 1 test in 0.001s\n\nOK\n",
        ),
    ] {
        assert_eq!(counts(&report(gate, output)), [1, 0, 0, 0], "{gate}");
    }
}

#[test]
fn an_old_nextest_names_the_last_try_like_the_others() {
    let output = "    Starting 2 tests across 1 binary\n  TRY 1 FAIL [   0.1s] shop a\n  TRY 1 FAIL [   0.1s] shop b\n  \
        TRY 2 PASS [   0.1s] shop a\n  TRY 2 FAIL [   0.1s] shop b\n     Summary [   0.2s] 2 tests run: 1 passed (1 flaky), 1 failed\n";
    assert_eq!(listing(&report("cargo nextest run", output)), ["Passed a", "Failed b"]);
}

#[test]
fn only_the_replay_of_a_check_is_a_gap() {
    for (line, is_gap) in [
        ("web:test: cache hit, replaying logs 3814cc55eb366dfa", true),
        ("web:build: cache hit, replaying logs 3814cc55eb366dfa", false),
        ("> nx run web:test  [local cache]", true),
        ("> nx run web:test", false),
        ("cache hit for key users", false),
    ] {
        assert_eq!(report("sh check.sh", &format!("{line}\n")).gap.is_some(), is_gap, "{line}");
    }
}

#[test]
fn a_report_is_expected_only_where_the_gate_surely_writes_one() {
    for (gate, expected) in [
        ("pytest --junitxml=out/a.xml | tee log", "out/a.xml"),
        ("gotestsum --junitfile a.xml", "a.xml"),
        ("vitest run --reporter=junit --outputFile=a.xml", "a.xml"),
        ("rspec --format RspecJunitFormatter --out a.xml", "a.xml"),
        ("node --test --test-reporter junit > a.xml", "a.xml"),
        ("dotnet test --logger 'junit;LogFilePath=a.xml'", "a.xml"),
        ("phpunit -c phpunit.xml && mvn -s settings.xml test && coverage xml -o coverage.xml", ""),
        ("pytest --junitxml=a.xml && rm a.xml", ""),
        ("if test -n \"$CI\"; then pytest --junitxml=a.xml; fi", ""),
        ("pytest --junitxml=$OUT/a.xml", ""),
        ("docker run app pytest --junitxml=a.xml", ""),
    ] {
        let plan = GatePlan::without_files(gate);
        assert_eq!(Expectations::of(&plan).promised_reports().join(" "), expected, "{gate}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn a_pytest_id_keeps_any_parameters(parameters in "[a-zé :=\\[(\\-]{0,12}", chunk_size in 1..40usize) {
        let id = format!("a.py::test[{parameters}]");
        let output = format!("{id} FAILED [100%]\r\n= short test summary info =\r\nFAILED {id} - no [1] - x\r\n1 failed in 0.1s");
        let report = read("pytest", output.as_bytes(), chunk_size, &[]);
        let found: Vec<_> = report.tests.iter().map(|test| (&*test.id, &*test.message, test.status)).collect();
        prop_assert_eq!(found, [(&*id, "no [1] - x", TestStatus::Failed)]);
    }
}
