//! Runs the projects in `tests/fixtures/runners`. In each, one test fails, one is skipped, and the others pass.

use std::process::Command;
use std::time::Duration;

use super::{counts, listing};
use crate::gate::{self, Checkout, Execution, Gate, GateRun};
use crate::git::Repo;
use crate::process::{self, ChildRole};
use crate::results::TestStatus;

struct Project(tempfile::TempDir);

impl Project {
    fn of(fixture: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/runners");
        project.sh(&format!("cp -r '{source}/{fixture}/.' . && git init -q"));
        project.sh("mkdir node_modules; ln -s \"$NODE_PATH/vitest\" node_modules; printf 'node_modules\\ntarget\\n' > .gitignore");
        project
    }

    fn sh(&self, script: &str) {
        assert!(process::shell(script, self.0.path()).status().unwrap().success(), "{script}");
    }

    fn run(&self, gate: &Gate) -> GateRun {
        let repo = Repo::open(self.0.path()).unwrap();
        self.run_in(&Checkout::in_place(&repo.work_tree().unwrap().0).unwrap(), gate)
    }

    fn named_elsewhere(&self, command: &str) -> GateRun {
        self.sh("git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a");
        let repo = Repo::open(self.0.path()).unwrap();
        let checkout =
            Checkout::temporary(&repo.work_tree().unwrap().0, repo.head().unwrap(), &Default::default())
                .unwrap();
        self.run_in(&checkout, &Gate::plain("gate", command).naming_all_tests())
    }

    fn run_in(&self, checkout: &Checkout, gate: &Gate) -> GateRun {
        let prepare = |shell: &mut Command| {
            shell.env_remove("CARGO_TARGET_DIR").env("PYTHONDONTWRITEBYTECODE", "1");
        };
        let execution = Execution {
            sandbox: None,
            log_file: self.0.path().join(".git/gate.log"),
            log_name: String::new(),
            time_limit: Duration::from_mins(5),
            role: ChildRole::Gate,
            prepare: &prepare,
            watch: &mut |_| {},
        };
        gate::run(gate, checkout, execution).unwrap()
    }

    fn plain(&self, command: &str) -> GateRun {
        self.run(&Gate::plain("gate", command))
    }

    fn named(&self, command: &str) -> GateRun {
        self.run(&Gate::plain("gate", command).naming_all_tests())
    }

    /// `expected` lists the tests that pass or fail.
    #[track_caller]
    fn names_all(&self, command: &str, expected: &[&str]) {
        let report = self.named(command).tests;
        let mut listed = listing(&report);
        listed.retain(|line| !line.starts_with("Skipped"));
        assert_eq!(listed, expected, "{command}");
        assert!(report.names_are_complete() && report.gap.is_none(), "{command}: {:?}", report.runs);
    }

    /// Without being asked for names, the report has the failures of `expected`, and their reason.
    #[track_caller]
    fn names_failures(&self, command: &str, expected: &[&str], reason: &str) -> GateRun {
        let run = self.plain(command);
        let mut listed = listing(&run.tests);
        listed.retain(|line| line.starts_with("Failed"));
        let expected: Vec<&str> =
            expected.iter().copied().filter(|line| line.starts_with("Failed")).collect();
        assert_eq!(listed, expected, "{command}");
        assert!(
            run.tests.with_status(TestStatus::Failed).any(|test| test.message.contains(reason)),
            "{:?}",
            run.tests
        );
        run
    }

    #[track_caller]
    fn does_not_load(&self, command: &str, file: &str, reason: &str) {
        let report = self.plain(command).tests;
        let found: Vec<_> = report.with_status(TestStatus::NotLoaded).collect();
        let is_right = matches!(found[..], [test] if test.file.as_deref() == Some(file) && test.message.contains(reason));
        assert!(is_right, "{report:?}");
    }

    #[track_caller]
    fn is_green(&self, command: &str) {
        let run = self.plain(command);
        assert!(run.passed(), "{command}: {:?}", run.tests);
    }

    #[track_caller]
    fn ends_early(&self, command: &str) {
        self.is_red_though_it_exits_with_0(command, "ended before its summary");
    }

    #[track_caller]
    fn is_red_though_it_exits_with_0(&self, command: &str, reason: &str) {
        let run = self.plain(command);
        assert!(run.ending == process::Ending::Exited(0) && !run.passed(), "{command}: {:?}", run.tests);
        assert!(run.findings()[0].message.contains(reason), "{command}: {:?}", run.findings());
    }
}

const PYTEST: &[&str] = &[
    "Failed tests/test_cart.py::TestCart::test_total[1 - 1] at tests/test_cart.py:11",
    "Passed tests/test_cart.py::TestCart::test_total[2]",
    "Passed tests/test_cart.py::test_adds",
    "Passed tests/test_tax.py::test_rounds",
];

#[test]
#[ignore = "needs pytest and make"]
fn pytest() {
    let p = Project::of("pytest");
    p.sh("printf 'test:\\n\\tpython3 -m pytest -q\\n' > Makefile");
    for command in
        ["pytest", "make test", "pytest -qq", "CI=1 pytest -ra --color=yes", "pytest -vv -s --tb=short"]
    {
        assert_eq!(
            counts(&p.names_failures(command, PYTEST, "'1 - 1' == '2'").tests),
            [3, 1, 1, 0],
            "{command}"
        );
        p.names_all(command, PYTEST);
    }
    assert!(!p.plain("pytest -q").tests.names_are_complete());
    assert_eq!(counts(&p.plain("pytest --junitxml=out.xml").tests), [3, 1, 1, 0]);
    let from_file = p.plain("pytest --junitxml=out.xml > /dev/null").tests;
    assert_eq!(
        listing(&from_file)[0],
        "Failed tests.test_cart.TestCart::test_total[1 - 1] at tests/test_cart.py:11"
    );
    for flags in [
        "-q",
        "-qq",
        "-qq -s",
        "-qq -o console_output_style=count",
        "-q > /dev/null",
        "| head -1",
        "-qq --co",
        "-q --version",
    ] {
        p.is_green(&format!("python3 -m pytest tests/test_tax.py {flags}"));
    }
    let refused = p.named("pytest -p no:terminal tests/test_tax.py");
    assert!(refused.passed(), "{:?}", refused.excerpt);
    p.is_red_though_it_exits_with_0("pytest -q | tee log", "1 test failed");
    p.is_red_though_it_exits_with_0("pytest || pytest tests/test_cart.py || true", "failed");
    p.sh("printf 'import os\\ndef test_a():\\n  assert os.path.exists(\"tried\") or open(\"tried\", \"w\").close()\\n' > flaky.py");
    for retry in [
        "pytest -q flaky.py || pytest -q --last-failed flaky.py",
        "pytest flaky.py --junitxml=a.xml || pytest flaky.py --junitxml=b.xml",
        "for try in 1 2; do pytest flaky.py && break; done",
    ] {
        p.is_green(&format!("rm -f tried; {retry}"));
    }
    p.is_red_though_it_exits_with_0("pytest tests/test_cart.py || pytest tests/test_tax.py", "1 test failed");
    p.is_green("pytest tests/test_tax.py && if pytest tests/test_cart.py; then exit 1; fi");
    p.is_red_though_it_exits_with_0("pytest | tee log && ! pytest tests/test_cart.py", "2 tests failed");
    p.sh("printf 'import os\\ndef test_a(): assert os.system(\"pytest tests\")\\n' > nested.py");
    p.is_green("pytest -q -s nested.py");
    p.sh("mkdir broken && echo 'import nope' > broken/conftest.py");
    p.is_red_though_it_exits_with_0("pytest broken | tee log", "failed");
    p.sh("rm -r broken");
    p.sh("echo 'import nope' > tests/test_bad.py");
    p.does_not_load("pytest -q", "tests/test_bad.py", "No module named 'nope'");
    p.sh("echo 'import os; os._exit(0)' > tests/test_bad.py");
    p.ends_early("pytest");
    p.ends_early("echo linted && python3 -m pytest -q");
    p.sh("printf 'import os\\ndef test_a(): pass\\ndef test_b(): os._exit(0)\\n' > tests/test_bad.py");
    p.ends_early("make test");
    p.ends_early("pytest -v | tee log");
}

const WITH_FILES: &[&str] = &[
    "Passed src/cart.test.js::cart > adds",
    "Passed src/cart.test.js::cart > empties",
    "Failed src/cart.test.js::cart > total > counts at src/cart.test.js:7",
    "Passed src/tax.test.js::rounds",
];

#[test]
#[ignore = "needs Jest"]
fn jest() {
    let p = Project::of("jest");
    for command in ["npm test", "CLAUDECODE=1 CI=1 FORCE_COLOR=1 jest 2>&1"] {
        assert_eq!(counts(&p.names_failures(command, WITH_FILES, "Received").tests), [3, 1, 1, 0]);
        p.names_all(command, WITH_FILES);
    }
    p.is_green("jest tax && echo PASS src/other.js");
    p.sh("echo 'require(\"./nope\")' > src/bad.test.js");
    p.does_not_load("jest bad", "src/bad.test.js", "Cannot find module");
    p.sh("echo 'process.exit(0)' > src/bad.test.js");
    p.ends_early("jest --runInBand");
}

#[test]
#[ignore = "needs Vitest"]
fn vitest() {
    let p = Project::of("vitest");
    for command in ["npm test", "AI_AGENT=1 CI=1 NO_COLOR=1 vitest run --reporter dot 2>&1"] {
        assert_eq!(counts(&p.names_failures(command, WITH_FILES, "2 !== 3").tests), [3, 1, 1, 0]);
        p.names_all(command, WITH_FILES);
    }
    p.is_green("vitest run tax && vitest related --run .gitignore --passWithNoTests");
    p.sh("echo 'Promise.reject(new Error())' >> src/tax.test.js");
    p.is_red_though_it_exits_with_0("vitest run tax | tee log", "failed");
    p.sh("echo 'import \"./nope\"' > src/bad.test.js");
    p.does_not_load("vitest run bad", "src/bad.test.js", "nope");
    p.sh("echo 'export default { test: { globalSetup: \"exit.mjs\" } }' > vitest.config.mjs");
    p.sh("echo 'export default () => process.exit(0)' > exit.mjs");
    p.ends_early("npm test");
}

const WITHOUT_FILES: &[&str] = &[
    "Passed cart > adds",
    "Passed cart > empties",
    "Failed cart > total > counts at test/cart.test.js:7",
    "Passed rounds",
];

#[test]
#[ignore = "needs Mocha"]
fn mocha() {
    let p = Project::of("mocha");
    for command in ["npm test", "CI=1 mocha --color -R dot"] {
        assert_eq!(counts(&p.names_failures(command, WITHOUT_FILES, "2 !== 3").tests), [3, 1, 1, 0]);
        p.names_all(command, WITHOUT_FILES);
    }
    p.is_green("mocha -g rounds && printf '\\n\\n  built\\n'");
    p.is_green("mocha -g rounds -R json");
    p.is_red_though_it_exits_with_0("mocha -R tap | tee log", "1 test failed");
    p.sh("echo 'require(\"./nope\")' > test/bad.test.js");
    p.does_not_load("mocha", "test/bad.test.js", "Cannot find module");
    p.sh("echo 'describe(\"a\", () => it(\"b\", () => process.exit(0)))' > test/bad.test.js");
    p.ends_early("npm test");
}

#[test]
#[ignore = "needs Node"]
fn node() {
    let p = Project::of("node");
    for command in ["npm test", "CI=1 FORCE_COLOR=1 node --test", "node --test --test-reporter=tap"] {
        assert_eq!(counts(&p.names_failures(command, WITHOUT_FILES, "2 !== 3").tests), [3, 1, 1, 0]);
        p.names_all(command, WITHOUT_FILES);
    }
    p.sh("mkdir reports; echo 'node --test --test-reporter=junit > reports/$1.xml' > test.sh");
    assert_eq!(counts(&p.plain("sh test.sh all").tests), [3, 1, 1, 0]);
    p.sh("touch -t 202001010000 reports/all.xml");
    assert_eq!(p.plain("true").tests.runs, []);
    p.is_green("node --test test/tax.test.js");
    p.sh("echo 'require(\"node:test\")(\"later\", {todo: true}, () => { throw 1 })' > later.js");
    p.is_green("node --test --test-reporter=junit later.js > reports/later.xml");
    p.is_green("node --test --test-reporter=dot later.js");
    p.sh("echo 'require(\"./nope\")' > test/bad.test.js");
    p.does_not_load("node --test", "test/bad.test.js", "");
}

#[test]
#[ignore = "needs Go"]
fn go() {
    let p = Project::of("go");
    let expected = [
        "Passed example.com/shop/cart::TestAdds",
        "Failed example.com/shop/cart::TestTotal",
        "Failed example.com/shop/cart::TestTotal/counts at cart/cart_test.go:9",
        "Passed example.com/shop/cart::TestTotal/empties",
        "Passed example.com/shop/tax::TestRounds",
    ];
    for command in ["go vet ./... && go test ./...", "go test -v ./...", "go test -json ./..."] {
        assert_eq!(p.names_failures(command, &expected, "got 2, want 3").findings().len(), 2);
        p.names_all(command, &expected);
    }
    assert!(!p.plain("go test ./tax").tests.names_are_complete());
    p.is_green("go test -v ./tax -run Nothing && go test -v ./tax");
    p.sh("echo 'var x = nope' >> cart/cart_test.go");
    p.does_not_load("go test ./...", "cart/cart_test.go", "undefined: nope");
    p.sh("sed -i 's/\"testing\"/(\"testing\"; \"syscall\")/; s/{}/{ syscall.Exit(0) }/' tax/tax_test.go");
    p.ends_early("go test -v ./tax");
}

const CARGO: &[&str] = &["Passed rounds", "Passed tests::adds", "Failed tests::counts at src/lib.rs:15"];

#[test]
fn cargo() {
    let p = Project::of("cargo");
    let mut expected = CARGO.to_vec();
    expected.insert(1, "Passed src/lib.rs::total (documentation) at src/lib.rs:1");
    p.names_all("cargo test --no-fail-fast --color always -- --color always", &expected);
    for command in ["cargo test", "cargo test -q", "RUST_BACKTRACE=1 cargo test -- --show-output"] {
        assert_eq!(counts(&p.names_failures(command, CARGO, "left: 2").tests), [1, 1, 1, 0]);
    }
    assert!(!p.named("cargo test -q").tests.names_are_complete());
    p.is_green("cargo test --tests adds -- --nocapture");
    p.sh("echo '#[test] fn exits() { std::process::exit(0) }' > tests/tax.rs");
    p.ends_early("cargo test -q --test tax");
    p.sh("echo '#[test] fn lone() {}' > tests/vat.rs");
    p.ends_early("cargo test --test tax --test vat");
    let starts_itself = "#[test] fn exits() { if std::env::var(\"CHILD\").is_ok() { std::process::exit(3) } \
        std::process::Command::new(std::env::current_exe().unwrap()).env(\"CHILD\", \"1\").status().unwrap(); }";
    p.sh(&format!("echo '{starts_itself}' > tests/tax.rs"));
    p.is_green("cargo test --test tax --test vat && cargo test --test tax -- --test-threads 1");
    p.is_green("cargo test -q --test tax");
    p.sh("echo '#[test] fn broken() { nope() }' > tests/tax.rs");
    p.does_not_load("cargo test", "tests/tax.rs", "nope");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest() {
    let p = Project::of("cargo");
    p.names_failures("cargo nextest run", CARGO, "left: 2");
    p.names_all("cargo nextest run --no-fail-fast --color always", CARGO);
    p.names_all("cargo nextest run --no-fail-fast --retries 1", CARGO);
    p.sh("echo '#[test] fn flaky() { assert!(std::env::var(\"NEXTEST_ATTEMPT\").unwrap() != \"1\") }' > tests/tax.rs");
    p.names_all("cargo nextest run --retries 1 flaky", &["Passed flaky"]);
    p.is_green("cargo nextest run --retries 1 flaky");
}

#[test]
#[ignore = "needs Python and Django"]
fn unittest() {
    let p = Project::of("unittest");
    let expected = [
        "Passed tests/test_cart.py::Cart.test_adds",
        "Failed tests/test_cart.py::Cart.test_counts at tests/test_cart.py:10",
        "Passed tests/test_cart.py::Cart.test_empties",
        "Passed tests/test_tax.py::Tax.test_rounds",
    ];
    for command in [
        "python3 -m unittest",
        "python3 -m unittest discover -v -s tests 2>&1",
        "django-admin test --pythonpath . --settings tests",
    ] {
        assert_eq!(counts(&p.names_failures(command, &expected, "2 != 3").tests), [3, 1, 1, 0], "{command}");
        // The request arrives through the import hook of a temporary checkout.
        let report = p.named_elsewhere(command).tests;
        assert_eq!(
            Vec::from_iter(listing(&report).into_iter().filter(|line| !line.starts_with("Skipped"))),
            expected
        );
        assert!(report.names_are_complete());
    }
    p.is_green("python3 -m unittest tests.test_tax");
    p.sh("echo 'import nope' > tests/test_bad.py");
    p.does_not_load("python3 -m unittest", "tests/test_bad.py", "No module named 'nope'");
    p.sh("echo 'import os; os._exit(0)' > tests/test_bad.py");
    p.ends_early("python3 -m unittest");
}

#[test]
#[ignore = "needs Bun"]
fn bun() {
    let p = Project::of("bun");
    for command in ["bun test", "FORCE_COLOR=1 bun test --retry 1 2>&1", "GITHUB_ACTIONS=true bun test"] {
        assert_eq!(counts(&p.names_failures(command, WITH_FILES, "Received: 2").tests), [3, 1, 1, 0]);
        p.names_all(command, WITH_FILES);
    }
    p.is_green("bun test tax");
    p.sh("echo 'import \"./nope\"' > src/bad.test.js");
    p.does_not_load("bun test", "src/bad.test.js", "Cannot find module");
    p.sh("echo 'process.exit(0)' > src/bad.test.js");
    p.ends_early("bun test bad");
}

#[test]
#[ignore = "needs RSpec"]
fn rspec() {
    let p = Project::of("rspec");
    let expected = [
        "Passed spec/cart_spec.rb::cart adds",
        "Passed spec/cart_spec.rb::cart empties",
        "Failed spec/cart_spec.rb::cart total counts at spec/cart_spec.rb:6",
        "Passed spec/tax_spec.rb::tax rounds",
    ];
    for command in ["rspec", "rspec --force-color --format documentation --order random"] {
        assert_eq!(counts(&p.names_failures(command, &expected, "expected: 3").tests), [3, 1, 1, 0]);
        let mut listed = listing(&p.named(command).tests);
        listed.retain(|line| !line.starts_with("Skipped"));
        assert_eq!(listed, expected);
    }
    p.is_green("rspec spec/tax_spec.rb --format json");
    p.sh("echo 'require \"nope\"' > spec/bad_spec.rb");
    p.does_not_load("rspec", "spec/bad_spec.rb", "cannot load such file");
}

#[test]
#[ignore = "needs Rake, Minitest and test-unit"]
fn minitest_and_test_unit() {
    let p = Project::of("minitest");
    let expected = [
        "Passed CartTest::test_adds",
        "Failed CartTest::test_counts at test/cart_test.rb:7",
        "Passed CartTest::test_empties",
    ];
    assert_eq!(counts(&p.names_failures("rake test", &expected, "Expected: 3").tests), [2, 1, 1, 0]);
    p.names_all("rake test", &expected);
    p.sh("cp test/cart_test.rb unit.rb && sed -i 's|minitest/autorun|test/unit|; s/Minitest::Test/Test::Unit::TestCase/; s/skip/omit/' unit.rb");
    let failure = ["Failed CartTest::test_counts at unit.rb:7"];
    assert_eq!(counts(&p.names_failures("ruby unit.rb", &failure, "<3> expected").tests), [2, 1, 1, 0]);
    p.sh("sed -i 's/assert_equal 3, 2/$stdout.flush; exit!(0)/' test/cart_test.rb");
    p.ends_early("rake test");
}

#[test]
#[ignore = "needs PHPUnit"]
fn phpunit() {
    let p = Project::of("phpunit");
    let expected = [
        "Passed Shop.CartTest::testAdds",
        "Failed Shop.CartTest::testCounts at tests/CartTest.php:10",
        "Passed Shop.CartTest::testEmpties",
    ];
    for command in ["phpunit tests", "phpunit --version && phpunit --colors=always --log-junit out.xml tests"]
    {
        assert_eq!(counts(&p.names_failures(command, &expected, "2 is identical to 3").tests), [2, 1, 1, 0]);
        let report = p.named(command).tests;
        assert!(
            report.names_are_complete() && report.with_status(TestStatus::Passed).count() == 2,
            "{report:?}"
        );
    }
    p.is_green("phpunit --list-tests tests && phpunit --version");
    p.sh("sed -i 's/$this->assertSame(2, 1 + 1)/die()/' tests/CartTest.php");
    p.ends_early("phpunit tests");
    p.is_red_though_it_exits_with_0(
        "phpunit --log-junit out.xml tests >/dev/null",
        "out.xml is missing, empty or cut off",
    );
}

#[test]
#[ignore = "needs Debian's Maven, with its plugins and JUnit"]
fn maven() {
    let p = Project::of("maven");
    let expected = [
        "Passed shop.CartTest::adds",
        "Failed shop.CartTest::counts at src/test/java/shop/CartTest.java:12",
        "Passed shop.CartTest::empties",
    ];
    let ignored = p.names_failures("mvn test -Dmaven.test.failure.ignore", &expected, "but was:<2>");
    assert!(!ignored.passed() && ignored.tests.names_are_complete());
    assert_eq!(counts(&ignored.tests), [2, 1, 1, 0]);
    p.sh("sed -i 's/1 + 1/nope/' src/test/java/shop/CartTest.java");
    p.does_not_load("mvn -q test", "src/test/java/shop/CartTest.java", "cannot find symbol");
}

#[test]
#[ignore = "needs Turborepo and concurrently"]
fn task_runners() {
    let p = Project::of("node");
    p.names_all("concurrently -n unit,other 'node --test' 'echo built'", WITHOUT_FILES);
    p.sh(r#"mkdir web && mv test web && echo .turbo >> .gitignore && echo '{"tasks": {"test": {}}}' > turbo.json
        echo '{"name": "web", "scripts": {"test": "node --test test/tax.test.js && echo >> ../.git/runs"}}' > web/package.json
        echo '{"name": "shop", "packageManager": "npm@10.8.2", "workspaces": ["web"]}' > package.json"#);
    let turbo = "TURBO_TELEMETRY_DISABLED=1 TURBO_NO_UPDATE_NOTIFIER=1 turbo run test";
    p.sh(turbo);
    p.is_green(turbo);
    p.sh("test $(wc -l < .git/runs) = 2");
    p.is_red_though_it_exits_with_0(&format!("env -u TURBO_FORCE {turbo}"), "replayed a log from a cache");
}

#[test]
#[ignore = "needs pnpm, Jest, Vitest, Mocha and pytest"]
fn workspaces_and_several_runners() {
    let p = Project::of(".");
    p.sh("echo 'packages: [jest, web, mocha]' > pnpm-workspace.yaml");
    p.sh("echo 'verifyDepsBeforeRun: false' >> pnpm-workspace.yaml");
    p.sh("echo '{ \"workspaces\": [\"jest\", \"web\", \"mocha\"] }' > package.json");
    // Vitest hides the frames of files under `vitest/src`, taking them for its own.
    p.sh("mv vitest web; sed -i s/shop-// */package.json");
    let within = |folder: &str, lines: &[&str]| -> Vec<String> {
        let moved = |line: &&str| {
            ["src/", "test/", "tests/"].iter().fold(line.to_string(), |line, start| {
                line.replace(&format!(" {start}"), &format!(" {folder}/{start}"))
            })
        };
        lines.iter().map(moved).collect()
    };
    let expected = [
        within("mocha", WITHOUT_FILES),
        within("jest", WITH_FILES),
        within("web", WITH_FILES),
        within("pytest", PYTEST),
    ];
    let mut expected: Vec<&str> = expected.iter().flatten().map(String::as_str).collect();
    expected.sort_by_key(|line| &line["Passed ".len()..]);
    for command in ["pnpm -r --no-bail test", "npm test --workspaces"] {
        p.names_all(&format!("{command}; cd pytest && pytest -q"), &expected);
    }
}
