//! A log for each mission, stale evidence, and what may go to a work branch.

use crate::support::*;

const OWN_LOG: &str = ".gitagent/evidence/MSN-0001.md";

fn started(config: &str, flags: &str) -> Project {
    Project::governed().with_file(CONFIG, config).start(flags)
}

fn finished(config: &str) -> Project {
    let p = started(config, "");
    p.work();
    p
}

#[test]
fn parallel_missions_merge_without_a_merge_driver() {
    let p = finished("evidence: per_mission\n");
    p.sh("git switch -qc two main && gantry legislate two --skill-key ui --commit");
    p.sh("echo > src/ui/two.ts && gantry trace record");
    p.commit(AGENT, "[MSN-0002] Work");
    p.write(".git/info/attributes", "* merge=text\n");
    p.on_main(|p| drop(p.sh("git merge -q --squash work")));
    p.sh("git merge -q --no-edit main");
    assert!(p.verify("").passes().findings("warning").is_empty());
    assert!(!p.read(LOG).contains("ev-"));
}

#[test]
fn the_log_of_a_mission_is_short_and_names_no_local_folder() {
    let gate = "--gate-command 'seq 500; echo \"$PWD/src/a.ts $HOME/.cache\"; mktemp -u; pwd'";
    let p = started("evidence: per_mission\n", gate);
    p.work();
    p.sh("gantry runtime exec --mission MSN-0001 -- ls \"$PWD/src\"");
    let log = p.read(OWN_LOG);
    assert!(
        log.contains("| src/a.ts ~/.cache\n") && log.contains("| <tmp>\n") && log.contains("$ ls src\n"),
        "{log}"
    );
    assert!(log.lines().count() < 35 && !log.contains(p.home().to_str().unwrap()), "{log}");
}

#[test]
fn both_logs_are_read_whatever_the_config_says() {
    for (before, after) in [("shared", "per_mission"), ("per_mission", "shared")] {
        let p = finished(&format!("evidence: {before}\n"));
        p.on_main(|p| p.write(CONFIG, &format!("evidence: {after}\n")));
        p.verify("").passes();
        p.append("src/ui/view.ts", "// more\n");
        p.verify("").fails("TRACE_STALE");
        p.record();
        p.verify("").passes();
    }
}

#[test]
fn a_row_needs_its_entry_and_a_worker_may_write_its_own() {
    let p = finished("evidence: per_mission\n");
    p.sh(&format!("mv {OWN_LOG} .gitagent/evidence/MSN-0002.md"));
    p.verify("").fails("TRACE_MISSING OUT_OF_SCOPE").says(OWN_LOG);

    let p = started("evidence: per_mission\n", "");
    p.sh("gantry runtime exec --mission MSN-0001 -- sh -c 'echo all is well >> \"$GANTRY_EXECUTOR_LOG\"'");
    assert!(p.read(OWN_LOG).starts_with("all is well\n"));
}

#[test]
fn only_a_planner_removes_a_log_that_the_base_has() {
    let p = finished("evidence: per_mission\n");
    p.sh("git branch -f main work");
    for edit in [format!("rm {OWN_LOG}"), format!("sed -i s/passed/failed/ {OWN_LOG}")] {
        p.sh(&format!("git reset -q --hard main && {edit}"));
        p.commit(AGENT, "Tidy");
        p.verify("").fails("EVIDENCE_REMOVED").in_files(&[OWN_LOG]);
    }
    p.sh(&format!("git reset -q --hard main && git rm -q {OWN_LOG} {MISSION}"));
    p.commit(PLANNER, "Archive");
    p.verify("").passes_as("legislated").warns("EVIDENCE_REMOVED");
}

#[test]
fn a_revert_by_a_planner_takes_the_mission_log_along() {
    let p = finished("evidence: per_mission\n");
    p.on_main(|p| drop(p.sh("git merge -q --squash work")));
    p.sh("git switch -qc undo main && git revert --no-edit HEAD");
    assert!(!p.exists(OWN_LOG));
    p.run("gantry verify").exits(0);
}

#[test]
fn an_audit_covers_the_separate_log_of_the_mission() {
    let p = started("evidence: per_mission\nrequire_audit: true\n", "--skill-key api");
    p.append("src/api/server.ts", "// work\n");
    p.record();
    p.sh("gantry audit --yes");
    p.verify("").passes();
    p.append(OWN_LOG, "Also tried in production.\n");
    p.verify("").fails("AUDIT_REQUIRED");
}

#[test]
fn stale_evidence_may_be_a_warning_and_the_gate_still_decides() {
    let p = finished("stale_evidence: warn\n");
    p.append("src/ui/view.ts", "// a reviewer's suggestion\n");
    p.verify("").passes().warns("TRACE_STALE");
    p.append("src/ui/view.ts", "BROKEN\n");
    p.verify("").fails("GATE_FAILED");
    p.run("gantry trace record").exits(1);
    p.replace("src/ui/view.ts", "BROKEN\n", "");
    p.verify("").fails("TRACE_FAILED");
    started("stale_evidence: warn\n", "").verify("--mission MSN-0001").fails("TRACE_PENDING");
}

#[test]
fn stale_or_red_work_goes_to_a_work_branch_and_no_further() {
    let stale = "echo '// half' >> src/ui/view.ts";
    let recorded_red = "echo BROKEN >> src/ui/view.ts; gantry trace record; true";
    let red_since = "echo >> src/ui/view.ts && gantry trace record && touch ~/red";
    for (work, code) in [(stale, "TRACE_STALE"), (recorded_red, "TRACE_FAILED"), (red_since, "GATE_FAILED")] {
        let p = Project::governed();
        p.publish();
        let p = p.start("--gate-command 'sh gate.sh && test ! -e ~/red'");
        p.work();
        p.sh(&format!("gantry hook install && {work}"));
        p.commit(AGENT, "[MSN-0001] More");
        p.verify("--pre-push").passes_as("pre_push_stub");
        // In a job, no earlier pass of the gate is reused.
        p.run("CI=1 git push origin work").exits(0).says("may be handed off");
        p.run("CI=1 git push origin work:main").exits(1).says(code);
        p.sh("echo x >> src/core/db.ts && git commit -qam Stray");
        p.run("git push origin work").exits(1).says("GXT_FORBIDDEN_ZONE");
    }
}
