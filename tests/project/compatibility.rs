//! What an earlier release stored still opens. `tests/fixtures/make.sh` says what is in each archive.

use crate::support::*;

fn format_1() -> Project {
    let p = Project::ungoverned("");
    p.sh(&format!(
        "mkdir ../old && tar -xzf '{SOURCE}/tests/fixtures/format-1.tar.gz' --no-same-owner -C ../old"
    ));
    p.at("../old")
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
