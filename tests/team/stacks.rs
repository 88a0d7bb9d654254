//! A mission that is stacked on another.

use crate::support::runs::*;
use crate::support::*;

const CHILD_WORK: &str = "echo '// child' >> src/ui/view.ts";

/// MSN-0001 is finished on `work`, and MSN-0002 is stamped on `child`.
fn stack(config: &str, child_flags: &str) -> Project {
    let p = Project::governed().with_file(CONFIG, config).start("");
    p.work();
    p.sh(&format!("git switch -qc child && gantry legislate child --skill-key ui {child_flags} --commit"));
    p
}

fn finish_child(p: &Project, work: &str) {
    p.sh(&format!("{work} && gantry trace record"));
    p.commit(AGENT, "fix: more");
}

#[test]
fn the_child_passes_before_and_after_its_parent_lands() {
    for config in ["{}", "evidence: per_mission"] {
        let p = stack(config, "");
        finish_child(&p, CHILD_WORK);
        assert_eq!(p.sh(&format!("git diff work -- {MISSION}")), "");
        assert!(p.verify("").passes().findings("warning").is_empty());
        p.verify("--mission MSN-0002").passes();
        p.on_main(|p| drop(p.sh("git merge -q --squash work")));
        p.sh("git rebase -q --onto main work");
        p.verify("").passes();
    }
}

#[test]
fn a_stamp_alone_answers_for_nothing() {
    let p = stack("{}", "");
    p.sh(CHILD_WORK);
    let verdict = p.verify("").fails("TRACE_STALE").says("that of MSN-0002");
    p.follow_hints(&verdict);
    p.verify("").passes();
}

#[test]
fn the_child_excuses_neither_late_work_of_the_parent_nor_what_lies_outside_its_own_roots() {
    let p = stack("{}", "");
    p.sh(CHILD_WORK);
    p.commit(AGENT, "[MSN-0001] Late");
    p.sh("gantry trace record --mission MSN-0002");
    p.verify("").fails("TRACE_STALE").in_files(&[MISSION]);

    let p = stack("{}", "--contract-file \"$(echo 'tmvc_roots: [src/ui/new/]' > ~/c.yaml; echo ~/c.yaml)\"");
    finish_child(&p, "mkdir src/ui/new && echo > src/ui/new/a.ts");
    p.verify("").passes();
    p.sh(CHILD_WORK);
    p.verify("").fails("OUT_OF_SCOPE TRACE_STALE");
    p.sh("gantry trace record --mission MSN-0001");
    p.commit(AGENT, "More");
    p.verify("").fails("OUT_OF_SCOPE");
}

#[test]
fn two_missions_side_by_side_do_not_answer_for_each_other() {
    let p = Project::finished();
    p.sh("git switch -qc two main && gantry legislate two --skill-key ui --commit");
    finish_child(&p, "echo > src/ui/two.ts");
    p.sh(&format!("git merge -q --no-edit work && {CHILD_WORK}"));
    assert_eq!(p.verify("").fails("TRACE_STALE").findings("error").len(), 2);
}

#[test]
fn the_base_may_move_under_a_stack() {
    for update in ["git merge -q --no-edit main", "git rebase -q main"] {
        let p =
            stack("{}", "--contract-file \"$(echo 'tmvc_roots: [src/ui/new/]' > ~/c.yaml; echo ~/c.yaml)\"");
        finish_child(&p, "mkdir src/ui/new && echo > src/ui/new/a.ts");
        p.on_main(|p| {
            p.replace("src/ui/view.ts", "v1 = 1", "v1 = 0");
            p.write("src/ui/other.ts", "");
        });
        p.sh(update);
        p.verify("").passes();
    }
}

#[test]
fn the_base_may_change_the_mode_of_a_file_that_the_parent_edited() {
    let p = stack("{}", "--contract-file \"$(echo 'tmvc_roots: [src/ui/new/]' > ~/c.yaml; echo ~/c.yaml)\"");
    finish_child(&p, "mkdir src/ui/new && echo > src/ui/new/a.ts");
    p.on_main(|p| {
        p.replace("src/ui/view.ts", "v1 = 1", "v1 = 0");
        p.sh("chmod +x src/ui/view.ts");
    });
    p.sh("git merge -q --no-edit main");
    p.verify("").passes();
    p.sh("chmod -x src/ui/view.ts");
    p.verify("").fails("OUT_OF_SCOPE TRACE_STALE");
}

#[test]
fn the_parent_keeps_its_audit_and_the_child_needs_its_own() {
    let p = Project::governed().with_file(CONFIG, "require_audit: true\n").start("--skill-key api");
    p.append("src/api/server.ts", "// parent\n");
    p.record();
    p.sh("gantry audit --yes && gantry legislate child --skill-key api --commit");
    finish_child(&p, "echo '// child' >> src/api/server.ts");
    p.verify("").fails("AUDIT_REQUIRED").in_files(&[".gitagent/missions/MSN-0002.child.yaml"]);
}

const NARROW: &str = "--contract-file \"$(echo 'tmvc_roots: [src/ui/new/]' > ~/c.yaml; echo ~/c.yaml)\"";
const NEW_FILE: &str = "mkdir src/ui/new && echo > src/ui/new/a.ts";

#[test]
fn a_child_that_is_asked_for_brings_its_parent_but_cannot_borrow_its_roots() {
    let p = stack("stale_evidence: warn", NARROW);
    p.verify("--mission MSN-0002").fails("TRACE_PENDING");
    p.sh("gantry mission pin MSN-0002");
    finish_child(&p, NEW_FILE);
    p.verify("").passes().says("MSN-0001");
    p.sh("gantry verify --record");
    assert!(!p.exists(".gitagent/runs/MSN-0001.json") && p.exists(".gitagent/runs/MSN-0002.json"));
    p.sh(CHILD_WORK);
    p.verify("").fails("OUT_OF_SCOPE").says("--reseal MSN-0002 --allow src/ui/view.ts");
    p.commit(AGENT, "fix: more");
    p.verify("").fails("OUT_OF_SCOPE");
}

#[test]
fn a_run_lands_on_a_stack() {
    let p = stack("evidence: per_mission", "");
    p.agent(COOPERATIVE);
    p.go_with("mission", "--mission MSN-0002").exits(0);
    assert_eq!(p.sh(&format!("git diff work -- {MISSION}")), "");
    p.verify("").passes();
}

#[test]
fn the_child_needs_no_update_while_the_base_holds_the_squash_of_its_parent() {
    for config in ["{}", "evidence: per_mission"] {
        let p = stack(config, "");
        finish_child(&p, CHILD_WORK);
        p.on_main(|p| drop(p.sh("git merge -q --squash work")));
        p.on_main(|p| p.replace("src/ui/view.ts", "v1 = 1", "v1 = 0"));
        assert_eq!(p.verify("").passes().says("as a squash").json["msn_id"], "MSN-0002");
        p.verify("--mission MSN-0002").passes();
        p.sh("echo >> src/api/server.ts");
        p.verify("").fails("OUT_OF_SCOPE");

        // Merging the child would now bring back the parent's work, which no open mission approves.
        p.sh("git checkout -q .");
        p.on_main(|p| p.replace("src/ui/view.ts", "export const more = 1;\n", ""));
        p.verify("").cannot_judge("LAW_CONFLICT");
    }
}

#[test]
fn the_parent_may_be_archived_and_stays_closed() {
    let p = stack("evidence: per_mission", NARROW);
    finish_child(&p, NEW_FILE);
    p.on_main(|p| drop(p.sh("git merge -q --squash work")));
    p.on_main(|p| {
        drop(p.sh(&format!("mkdir .gitagent/missions/done && git mv {MISSION} .gitagent/missions/done")))
    });
    p.verify("").passes().says("would add a copy of it; `git rebase --onto main");
    p.sh("git merge -q --no-edit main");
    p.verify("").passes().says("would add a copy of it; `git rm");
    p.sh(CHILD_WORK);
    p.verify("").fails("OUT_OF_SCOPE");
    p.sh(&format!("git checkout -q . && git checkout -q work~ -- {MISSION}"));
    p.verify("").fails("LAW_TAMPERED");
    p.sh(&format!("git rm -qf {MISSION} && git commit -qm Tidy --author '{AGENT}'"));
    p.verify("").passes();
}

#[test]
fn each_import_answers_to_the_mission_that_added_it() {
    let p = Project::with_contract("allowed_imports: [react]");
    p.work();
    p.write("../c.yaml", "allowed_imports: [scule]");
    p.sh("git switch -qc child && gantry legislate child --skill-key ui --contract-file ../c.yaml --commit");
    finish_child(&p, "echo 'import \"scule\";' >> src/ui/view.ts");
    p.verify("").passes();
    finish_child(&p, "echo 'import \"ky\";' >> src/ui/view.ts");
    p.verify("").fails("CONTRACT_IMPORT_UNLISTED").says("--reseal MSN-0002 --allow-import ky");
}

#[test]
fn the_evidence_and_audit_of_the_child_outlive_the_landing_of_its_parent() {
    for (landing, update) in
        [("--squash", "rebase -q --onto main work"), ("--no-ff --no-commit", "rebase -q main")]
    {
        let config = "evidence: per_mission\nrequire_audit: true\n";
        let p = Project::governed().with_file("src/api/list.ts", &"// line\n".repeat(9)).with_config(config);
        let p = p.start("--skill-key api");
        p.sh("echo '// parent' >> src/api/list.ts && for n in 1 2 3 4 5 6; do echo > src/api/p$n.ts; done");
        p.record();
        p.sh("git switch -qc child && gantry legislate child --skill-key api --commit");
        finish_child(&p, "echo '// child' >> src/api/list.ts");
        p.sh("gantry audit --yes --mission MSN-0002");
        p.on_main(|p| drop(p.sh("sed -i '1s/line/main/' src/api/list.ts")));
        p.on_main(|p| drop(p.sh(&format!("git merge -q {landing} work"))));
        p.sh("git switch -q main && echo > src/api/other.ts");
        p.commit(AGENT, "[MSN-0009] Other work");
        p.sh(&format!("git switch -q child && git {update}"));
        p.verify("").passes();
        for edit in ["sed -i /parent/d src/api/list.ts", "rm src/api/p1.ts", "echo 1 > src/api/other.ts"] {
            p.sh(&format!("git checkout -q . && {edit}"));
            p.verify("--no-gate").fails("TRACE_STALE AUDIT_REQUIRED");
        }
    }
}

#[test]
fn a_child_whose_parent_changed_before_it_landed_is_told_to_move() {
    let p = stack("evidence: per_mission", NARROW);
    finish_child(&p, NEW_FILE);
    let rebase = format!("git rebase --onto main {}", &p.sh("git rev-parse work")[..10]);
    p.sh("git switch -q work");
    p.work();
    p.sh("git switch -q child");
    p.on_main(|p| drop(p.sh("git merge -q --squash work")));
    p.verify("").cannot_judge("LAW_CONFLICT").says(&rebase);
    p.sh(&rebase);
    p.verify("").passes();
}

#[test]
fn the_audit_that_a_hint_names_for_the_parent_works_on_the_child_branch() {
    let p = Project::governed().with_config("require_audit: true\n").start("--skill-key api");
    p.append("src/api/server.ts", "// parent\n");
    p.record();
    p.sh("gantry legislate child --skill-key api --commit");
    finish_child(&p, "echo > src/api/child.ts");
    p.verify("").fails("AUDIT_REQUIRED").says("`gantry audit`");
    p.sh("gantry mission pin MSN-0002 && gantry audit --yes");
    p.verify("").fails("AUDIT_REQUIRED").in_files(&[MISSION]).says("`gantry mission unpin && gantry audit`");
    p.sh("gantry mission unpin && gantry audit --yes");
    p.verify("").passes();
}

#[test]
fn a_squashed_child_is_shown_without_the_work_of_its_parent() {
    let p = stack("evidence: per_mission", NARROW);
    finish_child(&p, NEW_FILE);
    for branch in ["work", "child"] {
        p.on_main(|p| drop(p.sh(&format!("git merge -q --squash {branch}"))));
    }
    let page = p.sh("gantry mission show MSN-0002");
    assert!(page.contains("src/ui/new/a.ts") && page.contains("fix: more"), "{page}");
    assert!(!page.contains("view.ts") && !page.contains("MSN-0001"), "{page}");
}

#[test]
fn an_edit_that_only_the_parent_allows_passes_only_as_the_parents_own_work() {
    for message in ["", "More", "[MSN-0002] More"] {
        let p = stack("stale_evidence: warn", NARROW);
        finish_child(&p, NEW_FILE);
        p.sh(CHILD_WORK);
        if !message.is_empty() {
            p.commit(AGENT, message);
        }
        p.verify("--mission MSN-0002").fails("OUT_OF_SCOPE");
        let undo = format!("git checkout {}", &p.sh("git log -1 --format=%H --grep='fix: more'")[..7]);
        p.verify("").fails("OUT_OF_SCOPE").says("Mission: MSN-0001").says("--reseal MSN-0002").says(&undo);
        p.sh(&format!("{undo} -- src/ui/view.ts"));
        p.verify("").passes();
    }
    let p = stack("stale_evidence: warn", NARROW);
    finish_child(&p, NEW_FILE);
    p.sh(CHILD_WORK);
    p.commit(AGENT, "[MSN-0001] More");
    p.verify("").passes().warns("TRACE_STALE");
}

#[test]
fn missions_that_began_side_by_side_allow_each_others_commits() {
    let p = Project::stamped();
    p.sh(&format!("gantry legislate second --skill-key ui {NARROW} --commit"));
    p.sh(&format!("{NEW_FILE} && gantry trace record"));
    p.commit(AGENT, "Both");
    finish_child(&p, CHILD_WORK);
    p.verify("").passes();
}
