//! Only a Planner removes evidence that the base has.

use crate::support::*;

const RECORD: &str = ".gitagent/runs/MSN-0001.json";
const AS_AGENT: &str = "GIT_AUTHOR_EMAIL=agent@example.com GIT_COMMITTER_EMAIL=agent@example.com";

/// MSN-0001 is finished on `main`, with log entries and a run record. The branch `next` has nothing yet.
fn landed() -> Project {
    let p = Project::finished();
    p.sh("gantry verify --record");
    p.commit(AGENT, "[MSN-0001] Record");
    p.sh("git switch -q main && git merge -q work && git switch -qc next");
    p
}

fn finish_another(p: &Project) {
    p.append("src/ui/view.ts", "// next\n");
    p.sh("gantry trace record --mission MSN-0002");
    p.commit(AGENT, "[MSN-0002] Work");
}

#[test]
fn no_one_else_removes_or_rewrites_evidence() {
    let p = landed();
    for (script, path) in [
        (format!(": > {LOG}"), LOG),
        (format!("rm {LOG}"), LOG),
        (format!("sed -i 's/gate passed/gate failed/' {LOG}"), LOG),
        (format!("ln -sf README.md {LOG}"), LOG),
        (format!("rm {RECORD}"), RECORD),
        (format!("mv {RECORD} {RECORD}.old"), RECORD),
        (format!("sed -i s/PASS/FAIL/ {RECORD}"), RECORD),
    ] {
        p.sh(&format!("git reset -q --hard main && {script}"));
        p.commit(AGENT, "Tidy");
        let verdict = p.verify("").fails("EVIDENCE_REMOVED").in_files(&[path]);
        p.follow_hints(&verdict);
        p.verify("").passes_as("no_mission");
    }
}

#[test]
fn a_mission_keeps_the_evidence_of_earlier_ones_and_may_drop_its_own() {
    let p = landed();
    p.sh("gantry legislate next --skill-key ui --commit");
    finish_another(&p);
    p.sh(&format!("git checkout -q main -- {LOG}"));
    finish_another(&p);
    p.verify("").passes();
    p.write(LOG, "");
    finish_another(&p);
    p.verify("").fails("EVIDENCE_REMOVED");
}

#[test]
fn reformatting_removes_nothing() {
    let p = landed();
    p.sh(&format!("sed -i 's/^ *//; s/$/\\r/' {LOG} {RECORD}"));
    p.commit(AGENT, "Format");
    p.verify("").passes_as("no_mission");
}

#[test]
fn a_planner_removes_evidence_in_a_commit_without_work() {
    let p = landed();
    p.on_main(|p| p.write(CONFIG, "require_mission: all\n"));
    p.sh(&format!("git merge -q main && git rm -q {MISSION} {RECORD} && : > {LOG}"));
    p.commit(PLANNER, "Clear out");
    p.verify("").passes_as("legislated").warns("EVIDENCE_REMOVED");
    p.sh("gantry legislate next --msn MSN-0002 --skill-key ui --commit");
    finish_another(&p);
    p.verify("").passes().warns("EVIDENCE_REMOVED");

    let p = landed();
    p.sh(&format!(": > {LOG} && echo more >> README.md"));
    p.commit(PLANNER, "Work");
    p.verify("").fails("EVIDENCE_REMOVED");
}

#[test]
fn a_planners_removal_covers_only_what_it_removed() {
    let p = landed();
    p.sh(&format!("sed -i '/tests passed/d' {LOG}"));
    p.commit(PLANNER, "Redact");
    p.verify("").passes_as("no_mission").warns("EVIDENCE_REMOVED");
    p.write(LOG, "");
    p.verify("").fails("EVIDENCE_REMOVED");
}

#[test]
fn an_amend_cannot_slip_a_removal_into_a_stamp() {
    let p = landed();
    p.sh(&format!("gantry legislate next --skill-key ui --commit && : > {LOG}"));
    p.sh(&format!("{AS_AGENT} git commit -qa --amend --no-edit"));
    p.verify("--pre-push").fails("EVIDENCE_REMOVED NO_PLANNER_MSN_COMMIT");
}

#[test]
fn a_reopened_mission_replaces_its_run_record_but_does_not_delete_it() {
    let p = landed();
    p.sh("gantry legislate --reseal MSN-0001 --commit");
    p.work();
    p.sh("gantry verify --record");
    p.commit(AGENT, "[MSN-0001] Record");
    p.verify("").passes();
    p.sh(&format!("rm {RECORD}"));
    p.verify("").fails("EVIDENCE_REMOVED");
}
