//! Law that landed as a squash and was taken back does not count again from the old commits.

use crate::support::*;

const RULES: &str = ".gitagent/planner/RULES.md";
const AN_AGENT: &str = "agent@example.com";

/// The squash drops every message.
fn squash_and_revert(p: &Project, branch: &str) {
    p.on_main(|p| drop(p.sh(&format!("git merge -q --squash {branch}"))));
    p.on_main(|p| drop(p.sh("git revert -n HEAD")));
}

#[test]
fn a_change_to_the_law_needs_a_new_commit_of_a_planner() {
    for base_edits_it_too in [false, true] {
        let p = Project::governed();
        p.sh("git switch -qc law");
        p.append(RULES, "Anything goes\n");
        p.commit(PLANNER, "Widen");
        p.sh("git tag first");
        p.replace(RULES, "Anything goes", "Everything goes");
        p.commit(PLANNER, "Widen more");
        if base_edits_it_too {
            p.on_main(|p| drop(p.sh(&format!("sed -i '1s/^/Hello /' {RULES}"))));
        }
        squash_and_revert(&p, "law");
        p.sh_as(AN_AGENT, "git merge -q --no-edit main");
        p.verify("").fails("LAW_TAMPERED").says("has taken that back");
        p.sh(&format!("git checkout -q first -- {RULES}"));
        p.verify("").fails("LAW_TAMPERED");

        p.sh_as(AN_AGENT, "git switch -qfc copy main && git cherry-pick first law~");
        p.verify("").fails("LAW_TAMPERED");
        p.sh("git switch -qc again main && git cherry-pick first law~");
        p.verify("").passes_as("legislated");
    }
}

#[test]
fn a_mission_needs_a_reseal_on_top_of_the_base() {
    let p = Project::finished();
    squash_and_revert(&p, "work");
    p.verify("").fails("NO_PLANNER_MSN_COMMIT").says("to land MSN-0001 again, merge main");
    p.sh_as(AN_AGENT, "git switch -qc copy main && git cherry-pick main..work");
    p.verify("").fails("NO_PLANNER_MSN_COMMIT");

    p.sh("git switch -q work && gantry legislate --reseal MSN-0001 --commit");
    p.verify("").fails("NO_PLANNER_MSN_COMMIT");
    p.sh("git merge -q --no-edit main && gantry legislate --reseal MSN-0001 --commit");
    p.verify("").passes();
    p.sh_as(AN_AGENT, "git rebase -q main");
    p.verify("").passes();
}

#[test]
fn a_widening_that_was_taken_back_allows_nothing() {
    let p = Project::stamped();
    p.sh("git branch -f main && gantry legislate --reseal MSN-0001 --allow README.md --commit");
    p.append("README.md", "more\n");
    p.work();
    p.verify("").passes();
    squash_and_revert(&p, "work");
    assert_eq!(p.verify("").says("has taken that back").says("GXT_OUT_OF_SCOPE").json["exit_code"], 1);
}

#[test]
fn a_child_is_told_how_to_leave_its_reverted_parent() {
    let p = Project::governed().with_config("evidence: per_mission").start("");
    p.work();
    p.sh("git switch -qc child && gantry legislate child --skill-key ui --commit");
    p.sh("echo > src/ui/child.ts && gantry trace record");
    p.commit(AGENT, "fix: more");
    squash_and_revert(&p, "work");
    let rebase = format!("git rebase --onto main {}", &p.sh("git rev-parse work")[..7]);
    p.verify("").fails("NO_PLANNER_MSN_COMMIT").says(&rebase);
    p.sh_as(AN_AGENT, &format!("{rebase} && gantry trace record && git commit -qam Evidence"));
    p.verify("").passes();
}

/// Such a commit of a Planner is also an exact revert of the commit that took it back.
#[test]
fn an_old_commit_is_neither_a_revert_nor_an_emergency() {
    for (edit, message, code) in [
        (format!("echo more >> {RULES}"), "Widen", "LAW_TAMPERED"),
        ("echo // >> src/core/db.ts".to_owned(), "Fix", "MISSION_REQUIRED"),
        ("echo // >> src/core/db.ts".to_owned(), "Fix' -m 'Break-Glass: down", "MISSION_REQUIRED"),
    ] {
        let p = Project::governed().with_config("break_glass: [planner@example.com]\n");
        p.sh(&format!("git switch -qc old && {edit} && git commit -qam '{message}'"));
        squash_and_revert(&p, "old");
        p.verify("").fails(code).says("has taken that back");
        p.sh("git switch -qc again main && git revert --no-edit HEAD");
        assert_eq!(p.verify("").json["exit_code"], 0);
    }
}

#[test]
fn an_audit_of_work_that_was_reverted_must_be_given_again() {
    let p = Project::governed().with_config("require_audit: true").start("--skill-key api");
    // The stamp lands ahead of the work, so the revert leaves the mission open and approved.
    p.sh("git branch -f main");
    p.append("src/api/server.ts", "// more\n");
    p.record();
    p.sh("gantry audit --yes");
    p.verify("").passes();
    squash_and_revert(&p, "work");
    p.verify("").fails("AUDIT_REQUIRED");
    p.sh_as(AN_AGENT, "git switch -qc copy main && git cherry-pick --allow-empty main..work");
    p.verify("").fails("AUDIT_REQUIRED");
    p.sh("gantry audit --yes");
    p.verify("").passes();
}
