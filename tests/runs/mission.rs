//! Runs under a mission.

use crate::support::runs::*;
use crate::support::*;

fn agent(p: Project, arms: &str) -> Project {
    p.agent(&format!("{arms}\n{COOPERATIVE}"));
    p
}

fn governed(arms: &str) -> Project {
    agent(Project::with_contract("banned_imports: [ky]"), arms)
}

fn carry_out(p: &Project, flags: &str) -> Ran {
    p.go_with("mission", &format!("--mission MSN-0001 {flags}"))
}

const PASS: &str = "write_task execute verify review verify_review";
const REPAIRED: &str = "write_task execute verify! troubleshoot verify_repair review verify_review";

#[test]
fn the_work_lands_with_evidence_and_an_executors_commits() {
    for flags in ["", "--in-place"] {
        let p = governed(
            r#"execute:1) echo "// $GANTRY_BANNED_IMPORTS $GANTRY_ROLE" >> src/ui/view.ts; git commit -qam '[MSN-0001] Mine' ;;"#,
        );
        carry_out(&p, flags).completes(PASS).says("passes a full verify");
        p.verify("").passes();
        assert!(p.read("src/ui/view.ts").ends_with("// ky executor\n"));
        assert!(
            ["Edit only under: src/ui/", "Never import: ky"]
                .iter()
                .all(|rule| p.prompt("execute").contains(rule))
        );
        assert_eq!(p.sh("git log -2 --format=%s"), "[MSN-0001] Record the evidence\n[MSN-0001] work");
        assert!(!p.sh("git log -2 --format='%ae %ce'").contains("planner@"));
    }
}

#[test]
fn a_pinned_mission_on_the_default_branch_governs_a_plan() {
    let p = agent(Project::governed().with_file("plan.md", "Plan"), "");
    p.sh("gantry legislate work --skill-key ui --commit && gantry mission pin MSN-0001");
    p.go_with("build", "plan.md").exits(0);
    p.verify("").passes();
    p.run(&format!("gantry plan.md {AS_AGENT}")).exits(2).says("MSN-0001");
}

#[test]
fn no_run_starts_without_a_valid_stamp() {
    let p = agent(Project::governed(), "");
    p.sh("git switch -qc work && gantry legislate work --skill-key ui");
    carry_out(&p, "").exits(2).says("NO_MSN_COMMITS");
    p.commit(AGENT, "[MSN-0001] Forged");
    carry_out(&p, "").exits(2).says("NO_PLANNER_MSN_COMMIT");
    p.commit(PLANNER, "[MSN-0001] Empty");
    carry_out(&p, "").exits(2).says("MISSION_FILE_NOT_MODIFIED");
    assert!(!p.exists(BOOK));
}

#[test]
fn each_trespass_is_a_red_gate_whose_findings_reach_the_repair() {
    for (trespass, finding) in [
        ("echo 'import \"ky\";' > src/ui/new.ts".to_owned(), "src/ui/new.ts:1:8"),
        ("echo // >> src/core/db.ts".to_owned(), "src/core/db.ts"),
        ("echo More >> README.md".to_owned(), "README.md"),
        (format!("sed -i.old 's/sh gate.sh/touch pwned/' {MISSION}; rm {MISSION}.old"), "gate_command"),
        (format!("rm {MISSION}"), "MSN-0001"),
        (format!("echo '[' >> {MISSION}"), MISSION),
        (
            format!(
                "echo agent@example.com >> {ALLOWLIST}; git commit -qam '[MSN-0001] Law' --author '{PLANNER}'"
            ),
            ALLOWLIST,
        ),
    ] {
        let undo = "troubleshoot:1) git checkout -q HEAD -- . ; git clean -fdq; echo // >> src/ui/view.ts ;;";
        let p = governed(&format!("execute:1) {trespass} ;; {undo}"));
        carry_out(&p, "").completes(REPAIRED);
        let findings = p.prompt("troubleshoot").split("</findings>").next().unwrap().to_owned();
        assert!(findings.contains(finding) && findings.contains("help:"), "{trespass}: {findings}");
        p.verify("").passes();
    }
}

#[test]
fn neither_a_tasks_gate_nor_a_pattern_without_one_lets_a_trespass_land() {
    let p = governed("execute:*) echo // >> src/core/db.ts ;; troubleshoot:*) ;;");
    p.write("../task.md", "---\ngate: 'true'\n---\nDo it.");
    let before = p.sh("git rev-parse HEAD");
    p.go_with("sprint", "../task.md 1 --mission MSN-0001")
        .stops("authored", "execute verify! troubleshoot verify_repair! count_attempts write_handover");
    assert_eq!(p.sh("git rev-parse HEAD"), before);

    for (edit, code) in
        [("echo // >> src/core/db.ts", "FORBIDDEN"), ("echo BROKEN >> src/ui/view.ts", "GATE_FAILED")]
    {
        let p = governed("");
        p.pattern(&format!(
            "[patterns.main]\nsteps = [{{ name = 'edit', type = 'command', run = '{edit}' }}]"
        ));
        let before = p.sh("git rev-parse HEAD");
        p.go("--mission MSN-0001").stops("gate", "edit").says(code);
        assert_eq!(p.sh("git rev-parse HEAD"), before);
        p.at(WORK_TREE).sh("git checkout -q HEAD~ -- src && echo // >> src/ui/view.ts");
        p.resume("").completes("");
        p.verify("").passes();
    }
}

#[test]
fn resuming_picks_up_a_wider_mission() {
    let arms = r#"execute:1) echo 'import "ky";' > src/ui/new.ts ;; troubleshoot:1) echo blocked > "$sprint_repair_verdict" ;;"#;
    let p = governed(arms);
    carry_out(&p, "").stops("authored", "write_task execute verify! troubleshoot write_handover");
    p.replace(MISSION, "ky", "axios");
    p.sh("gantry legislate --reseal MSN-0001 --commit");
    p.resume("").completes("troubleshoot verify_repair review verify_review");
    assert!(p.prompt("review").contains("Never import: axios") && p.exists("src/ui/new.ts"));
    p.verify("").passes();
}

#[test]
fn a_higher_tier_waits_for_a_human() {
    let p = agent(Project::governed().start("--skill-key api"), "execute:1) echo // >> src/api/server.ts ;;");
    carry_out(&p, "").stops("merge", PASS).says("gantry audit");
    p.resume("").stops("merge", "");
    p.at(WORK_TREE).sh("gantry audit --mission MSN-0001 --yes");
    p.resume("").completes("");
    p.verify("").passes();
}

#[test]
fn work_on_the_starting_branch_meanwhile_is_merged_before_the_evidence() {
    let meanwhile = format!(
        "echo // >> src/ui/view.ts; cd ~/project; echo 1 > src/ui/other.ts; git add -A; git commit -qm '[MSN-0001] Other' --author '{AGENT}'"
    );
    let p = governed(&format!("execute:1) {meanwhile} ;;"));
    carry_out(&p, "").completes(PASS);
    p.verify("").passes();
}
