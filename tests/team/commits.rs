//! The `Mission:` trailer, and `commit_subject`.

use crate::support::runs::*;
use crate::support::*;

const STYLE: &str = "commit_subject: \"chore: {text}\"\n";
const COMMIT: &str = "git add -A && git commit -q --trailer 'Mission: MSN-0001' -m";

#[test]
fn work_by_a_planner_with_the_trailer_does_not_displace_the_stamp() {
    for config in ["stamp_rule: strict", "stamp_rule: relaxed"] {
        let p = Project::governed().with_file(CONFIG, config).start("");
        let stamp = p.sh("git rev-parse --short=7 HEAD");
        p.sh(&format!("echo >> src/ui/view.ts && gantry trace record && {COMMIT} 'fix: it'"));
        p.verify("").passes().says(&stamp);
        p.sh(&format!("echo >> src/ui/view.ts && {COMMIT} 'fix: more'"));
        p.verify("--pre-push").passes_as("pre_push_stub").says(&stamp);
        p.replace(MISSION, "sh gate.sh", "'true'");
        p.sh(&format!("echo >> src/ui/view.ts && {COMMIT} 'fix: the gate'"));
        p.verify("--pre-push").fails("MISSION_TAMPERED");
    }
}

#[test]
fn the_trailer_stamps_chooses_the_mission_and_takes_its_id() {
    let p = Project::governed();
    p.sh(&format!("git switch -qc work && gantry legislate work --skill-key ui && {COMMIT} 'chore: plan'"));
    p.verify("").passes_as("legislated");
    p.run("git switch -qc other main && gantry legislate other --skill-key ui --commit").says("MSN-0002");

    p.sh("git branch -f main work && git switch -q work && echo >> src/ui/view.ts");
    p.verify("").fails("MISSION_REQUIRED");
    p.sh(&format!("{COMMIT} 'fix: it'"));
    p.verify("").fails("TRACE_PENDING");
}

#[test]
fn a_trailer_stamps_only_if_a_planner_modifies_the_mission_file() {
    let p = Project::governed();
    p.sh("git switch -qc work && gantry legislate work --skill-key ui");
    p.sh(&format!("{COMMIT} 'chore: plan' --author '{AGENT}'"));
    p.verify("--pre-push").fails("NO_PLANNER_MSN_COMMIT");
    p.sh(&format!("{COMMIT} 'chore: nothing' --allow-empty"));
    p.verify("--pre-push").fails("NO_PLANNER_MSN_COMMIT");
}

#[test]
fn shaped_stamps_and_audits_count_after_a_rebase_by_an_agent() {
    let config = format!("{STYLE}foreign_stamps: refuse\nrequire_audit: true\n");
    let out = format!("--out .gitagent/missions/{}.yaml", "é".repeat(40));
    let p = Project::governed().with_file(CONFIG, &config);
    p.sh(&format!("git switch -qc work && gantry legislate work --skill-key api {out} --commit"));
    assert_eq!(p.sh("git log -1 --format=%s"), "chore: legislate: work (MSN-0001)");
    assert_eq!(p.sh("git log -1 --format='%(trailers:key=Mission,valueonly)'"), "MSN-0001");
    p.append("src/api/server.ts", "// work\n");
    p.record();
    p.sh("gantry audit --yes");
    assert_eq!(p.sh("git log -1 --format=%s"), "chore: audit MSN-0001");
    p.on_main(|p| p.append("README.md", "More\n"));
    p.sh("GIT_COMMITTER_EMAIL=agent@example.com git rebase -q main");
    assert!(p.verify("").passes().findings("warning").is_empty());
}

#[test]
#[ignore = "needs commitlint"]
fn commitlint_accepts_every_commit_that_gantry_makes() {
    let p = Project::ungoverned("")
        .with_file(".commitlintrc.yml", "extends: ['@commitlint/config-conventional']\n");
    p.needs("commitlint");
    let start = p.sh("git rev-parse HEAD");
    p.sh("gantry init --yes --team --skill ui=src/ui --gate-command 'sh gate.sh' && git switch -qc work");
    let intent = format!("Show the {}Spinner.", "very 🙂 long ".repeat(12));
    p.sh(&format!("gantry legislate '{intent}' --commit"));
    p.agent(COOPERATIVE);
    p.go_with("mission", "--mission MSN-0001").exits(1).says("gantry audit");
    p.at(WORK_TREE).sh("gantry audit --yes");
    p.resume("").exits(0);
    p.verify("").passes();

    p.sh("gantry legislate --reseal MSN-0001 --commit");
    // The command that a Planner is given, to stamp by hand.
    let printed = p.sh(&format!("gantry legislate 'API.' --out .gitagent/missions/{}.yaml", "x".repeat(120)));
    p.sh(printed.lines().find(|line| line.contains("git commit")).unwrap());

    let count: usize = p.sh(&format!("git rev-list --count {start}..")).parse().unwrap();
    assert!(count >= 6, "{count}");
    p.sh(&format!("NODE_PATH='{}' commitlint --strict --from {start}", setting("NODE_PATH")));
}

#[test]
fn a_run_without_a_mission_keeps_to_the_style_too() {
    let p = Project::governed().with_file(CONFIG, &format!("{STYLE}require_mission: none\n"));
    p.pattern("[patterns.main]\nsteps = [{ name = 'work', type = 'agent', prompt = 'execute' }]");
    p.agent("*) echo More >> README.md ;;");
    p.go("").exits(0);
    assert!(p.sh("git log -1 --format=%s").starts_with("chore: run "));
}
