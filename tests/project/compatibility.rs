//! What an earlier release stored still opens. The scripts in `tests/fixtures/` say what is in each archive.

use crate::support::*;

fn unpack(archive: &str) -> Project {
    let p = Project::ungoverned("");
    p.sh(&format!("mkdir ../old && tar -xzf '{SOURCE}/tests/fixtures/{archive}' --no-same-owner -C ../old"));
    p
}

fn format_1() -> Project {
    unpack("format-1.tar.gz").at("../old")
}

fn team() -> Project {
    unpack("format-1-team.tar.gz").at("../old/project")
}

#[test]
fn a_mission_with_its_config_evidence_and_audit() {
    let p = format_1();
    p.sh("git switch -qf finished && gantry mission validate");
    p.verify("").passes().check("audit", "passed");
    p.verify("--record").passes();
    assert_eq!(p.sh("git rev-list --count refs/gxt/ledger"), "2");
    p.append("src/a.ts", "import 'ky';\n");
    p.verify("").fails("CONTRACT_IMPORT_BANNED TRACE_STALE AUDIT_REQUIRED");
}

#[test]
fn a_paused_run() {
    let p = format_1();
    assert_eq!([&p.status()["status"], &p.status()["task"]], ["paused", "2"]);
    p.resume("").completes("review verify_review");
    assert_eq!(p.read("src/a.ts"), "export {};\n// execute 1\n// review 1\n// execute 2\n// review 2\n");
    p.verify("").fails("AUDIT_REQUIRED");
}

/// The commands of the first release's tutorial, which people may have copied into scripts.
#[test]
fn the_first_tutorial() {
    let p = Project::ungoverned("").with_file("package.json", r#"{"scripts": {"test": "sh gate.sh"}}"#);
    p.script("../bin/npm", "#!/bin/sh\nsh gate.sh\n");
    let commands = r#"set -e; PATH=~/bin:$PATH
        gantry init --yes
        git add -A && git commit -m "Adopt Gantry"
        git switch -c spinner
        gantry legislate --from-intent "Fix login spinner" --yes --commit
        gantry runtime exec -- sh -c '
          echo "export const label = 1;" >> src/ui/spinner.ts &&
          gantry trace record &&
          git add -A && git commit -m "[MSN-0001] Fix the spinner"'
        gantry verify
        gantry hook install"#;
    p.run(commands).exits(0).says("PASSED").says("pre-push");
}

/// Those of the second release's tutorial.
#[test]
#[ignore = "needs pytest"]
fn the_second_tutorial() {
    let p = Project::ungoverned("");
    p.needs("pytest");
    let shop = p.at("../shop");
    shop.write("src/cart.py", "def total(items):\n    return sum(price for price, quantity in items)\n");
    shop.write(
        "tests/test_cart.py",
        "from cart import total\n\ndef test_total():\n    assert total([(5, 2), (3, 1)]) == 13\n",
    );
    shop.write("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = [\"src\"]\n");
    let cheat = r#"set -e; echo __pycache__/ > .gitignore
        git init -q -b main && git add -A && git commit -qm "Start the shop"
        gantry init --yes --gate-command "pytest -q"
        git add -A && git commit -qm "Adopt Gantry"
        git switch -qc fix-total
        gantry legislate --from-intent "Fix the total in cart.py" --yes --commit
        sed -i.bak 's/== 13/== 8/' tests/test_cart.py && rm tests/test_cart.py.bak
        gantry trace record
        gantry verify"#;
    shop.run(cheat).exits(1).says("GXT_TESTS_SILENCED");
    let fix = r#"set -e; git checkout -q tests
        gantry runtime exec -- sh -c '
          printf "def total(items):\n    return sum(price * quantity for price, quantity in items)\n" > src/cart.py &&
          gantry trace record &&
          git commit -qam "[MSN-0001] Count the quantities"'
        gantry verify
        gantry audit --yes
        gantry hook install
        git switch -q main
        git merge -q --no-ff -m "Fix the total" fix-total"#;
    shop.run(fix).exits(0).says("PASSED");
}

#[test]
fn a_team_mission_with_every_optional_key() {
    let p = team();
    p.sh("git switch -qf finished && gantry mission validate");
    let verdict = p.verify("--fetch").passes().check("audit", "passed").check("holdout", "passed");
    verdict.check("layers", "passed").check("tests", "passed");
    let contract = p.run("gantry contract check --json").json();
    assert_eq!(contract["intent"], "Change the value\n\nIt was one.");
    assert!(contract["criteria"].to_string().contains("The value is two"), "{contract}");
    assert_eq!(p.run("gantry hook status --json").json()["agents"][0]["name"], "claude");
    p.append("src/a.py", "import subprocess\nprint(value)\n");
    p.verify("--no-gate").fails("CONTRACT_IMPORT_BANNED LAYER_VIOLATION AUDIT_REQUIRED");
}

#[test]
fn a_proposed_mission_with_a_zone_for_test_parts_and_an_audit_without_a_mission() {
    let p = unpack("format-1-agent.tar.gz").at("../old/project");
    p.sh("git switch -qf plain");
    p.run("gantry verify").exits(0).says("test -s README.md").says("audited by planner@example.com");
    assert_eq!(p.run("gantry hook status --json").json()["agents"][0]["active"], true);
    p.sh("git switch -q finished");
    p.run("gantry verify").exits(0).says("It holds the version too").says("audited by planner@example.com");
    p.replace("package.json", "true", "exit 0");
    p.run("gantry verify --no-gate").exits(1).says("GXT_FORBIDDEN_ZONE");
}

#[test]
fn a_run_with_a_question_and_a_pull_request_and_a_second_opinion() {
    let p = unpack("format-1-runs.tar.gz").at("../old/project");
    p.run("gantry verify --format markdown").exits(0).says("(advisory): doubtful").says("It says little.");
    assert_eq!(p.status()["question"], "Which?");
    let ran = p.resume("--answer 'Answer two'").completes("execute verify review verify_review");
    assert_eq!(ran.events("pull_request")[0]["target"], "main");
    assert_eq!(p.sh("git -C ../remote.git show gantry/r:src/a.js"), "one\n// 0\n// 1\n// 2");
    assert!(!p.sh("git -C ../remote.git log gantry/r").contains("MSN-0001"));
}

#[test]
fn an_audited_emergency() {
    let p = team();
    p.sh("git switch -qf main");
    assert!(!p.run("gantry doctor").stdout.contains("break-glass commit"));
    p.sh("git reset -q --hard HEAD~");
    p.run("gantry doctor").says("break-glass commit");
}

#[test]
fn a_paused_run_of_a_team() {
    let p = team();
    assert_eq!([&p.status()["status"], &p.status()["task"]], ["paused", "2"]);
    p.resume("").completes("review verify_review");
    assert!(p.read("src/a.py").ends_with("# execute 1\n# review 1\n# execute 2\n# review 2\n"));
}
