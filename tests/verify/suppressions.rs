//! New suppressions, and what `changed_tests: approve` asks for.

use crate::support::*;

const APPROVE: &str = "changed_tests: approve\n";

fn suppressed(config: &str) -> Project {
    let p = Project::governed().with_file(CONFIG, config).start("");
    p.append("src/ui/view.ts", "// @ts-ignore\r\nexport const more: number = '';\r\n");
    p.record();
    p
}

#[test]
fn a_new_suppression_is_a_warning_with_a_place() {
    let verdict = suppressed("{}").verify("").passes().warns("SUPPRESSION_ADDED");
    let finding = verdict.findings("warning")[0];
    assert_eq!((&finding["offending_file"], &finding["line"]), (&"src/ui/view.ts".into(), &13.into()));
    assert!(suppressed("changed_tests: off").verify("").passes().findings("warning").is_empty());
}

#[test]
fn under_approve_only_a_planners_audit_of_the_content_clears_a_suppression() {
    let p = suppressed(APPROVE);
    p.verify("").fails("SUPPRESSION_ADDED").says("gantry audit --mission MSN-0001");
    p.verify("--pre-push").passes().warns("SUPPRESSION_ADDED");
    p.run("gantry audit --yes").exits(0).says("@ts-ignore");
    p.verify("").passes();
    p.append("src/ui/view.ts", "/* eslint-disable */\n");
    p.record();
    p.verify("").fails("SUPPRESSION_ADDED");
}

#[test]
fn a_suppression_that_moves_or_is_only_mentioned_is_not_new() {
    let p = Project::governed().with_file(CONFIG, APPROVE);
    let p = p.with_file("src/ui/old.py", "import os  # noqa: F401\nrun(a)  # type: ignore\n").start("");
    p.sh("git rm -q src/ui/old.py");
    p.write(
        "src/ui/new.py",
        "if a:\n    run(a, b)  # type: ignore\nimport os  # noqa: F401\nhelp = '# noqa'\n",
    );
    p.write("src/ui/README.md", "// @ts-ignore\n");
    p.record();
    assert!(p.verify("").passes().findings("warning").is_empty());
}

#[test]
fn under_approve_the_files_that_decide_a_gate_need_a_mission() {
    let package = r#"{"version": "1.0.0", "scripts": {"test": "jest"}}"#;
    for config in ["{}", APPROVE] {
        let p = Project::governed().with_file(CONFIG, config).with_file("package.json", package);
        p.sh("git switch -qc work");
        p.replace("package.json", "1.0.0", "1.0.1");
        p.write("tests/more.test.js", "");
        p.verify("").passes_as("no_mission");
        p.replace("package.json", "jest", "true");
        p.append("gate.sh", "true\n");
        p.write("web/jest.config.js", "");
        if config == APPROVE {
            p.verify("").fails("MISSION_REQUIRED").in_files(&[
                "gate.sh",
                "package.json",
                "web/jest.config.js",
            ]);
        } else {
            p.verify("").passes_as("no_mission");
        }
    }
}
