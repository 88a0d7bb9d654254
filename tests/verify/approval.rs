//! Amends, cherry-picks and rebases keep a Planner as the author. What is such a commit worth?

use crate::support::*;

const UNSTAMPED: &str = "NO_PLANNER_MSN_COMMIT";

/// Runs a script as the agent, who has a git identity of its own.
fn agent(p: &Project, script: &str) {
    p.sh(&format!(
        "export GIT_AUTHOR_EMAIL=agent@example.com GIT_COMMITTER_EMAIL=agent@example.com; {script}"
    ));
}

/// Moves `main` on, so that the agent's rebase makes every commit anew.
fn rebase(p: &Project) {
    p.on_main(|p| p.append("README.md", "more\n"));
    agent(p, "git rebase -q main");
}

fn swap_gate(p: &Project) {
    p.replace(MISSION, "sh gate.sh", "'true'");
}

fn open_core(p: &Project) {
    p.replace(
        MANIFEST,
        "tmvc_roots: [src/ui/]\n    forbidden_zones: [src/core/, ",
        "tmvc_roots: [src/]\n    forbidden_zones: [",
    );
}

fn refusing() -> Project {
    Project::governed().with_file(CONFIG, "foreign_stamps: refuse\n")
}

fn land(p: &Project) {
    p.sh("git switch -q main && git merge -q work && git switch -q work");
}

#[track_caller]
fn passes_without_doubt(p: &Project, flags: &str) {
    let verdict = p.verify(flags).passes();
    assert!(!verdict.json.to_string().contains("GXT_FOREIGN_STAMP"), "{:#}", verdict.json);
}

#[test]
fn an_amended_stamp_counts_for_nothing_until_a_planner_reseals() {
    let p = Project::stamped();
    swap_gate(&p);
    agent(&p, "git commit -qa --amend --no-edit");
    p.verify("--pre-push").fails(UNSTAMPED).says("<agent@example.com> committed it");
    p.run("gantry trace record --mission MSN-0001").says("counts for nothing");
    p.sh("gantry legislate --reseal MSN-0001 --commit");
    p.work();
    p.verify("").passes();
}

#[test]
fn an_amend_in_the_executors_environment_is_not_the_planners() {
    let p = Project::stamped();
    p.write(
        "../amend.sh",
        &format!("sed -i 's/sh gate.sh/exit 0/' {MISSION}; git commit -qa --amend --no-edit"),
    );
    p.run("gantry runtime exec --mission MSN-0001 -- sh ../amend.sh");
    assert!(p.read(MISSION).contains("exit 0"));
    p.verify("--pre-push").fails(UNSTAMPED);
}

#[test]
fn an_amend_cannot_slip_other_law_into_a_stamp_or_an_audit() {
    let p = Project::stamped();
    open_core(&p);
    agent(&p, "git commit -qa --amend --no-edit");
    p.verify("--pre-push").fails(&format!("LAW_TAMPERED {UNSTAMPED}"));

    let p = Project::governed().with_file(CONFIG, "require_audit: true\n").start("--skill-key api");
    p.append("src/api/server.ts", "// more\n");
    p.record();
    p.sh("gantry audit --yes");
    rebase(&p);
    passes_without_doubt(&p, "");
    p.write(CONFIG, "require_audit: false\n");
    agent(&p, "git commit -qa --amend --no-edit");
    p.verify("").fails("LAW_TAMPERED AUDIT_REQUIRED").warns("FOREIGN_STAMP");
}

#[test]
fn an_amended_reseal_leaves_the_earlier_stamp_in_force() {
    let p = Project::stamped();
    p.sh("gantry legislate --reseal MSN-0001 --commit");
    swap_gate(&p);
    agent(&p, "git commit -qa --amend --no-edit");
    p.verify("--pre-push").fails("MISSION_TAMPERED").warns("FOREIGN_STAMP");
}

#[test]
fn an_amended_adoption_fails() {
    let p = Project::ungoverned("");
    p.write(MANIFEST, &Project::governed().read(MANIFEST));
    p.sh("gantry init --yes");
    let p = p.start("");
    p.work();
    rebase(&p);
    passes_without_doubt(&p, "");
    p.sh("git reset -q --hard HEAD~");
    open_core(&p);
    agent(&p, "git commit -qa --amend --no-edit");
    p.verify("--pre-push").fails(&format!("FOREIGN_STAMP {UNSTAMPED}"));
}

#[test]
fn a_stamp_without_a_digest_counts_only_if_the_config_trusts_its_committer() {
    for (setting, after_a_rebase, from_the_website) in
        [("website", false, true), ("warn", true, true), ("refuse", false, false)]
    {
        let config =
            if setting == "website" { String::new() } else { format!("foreign_stamps: {setting}\n") };
        let p = Project::governed().with_file(CONFIG, &config).start("");
        p.sh("git commit -q --amend -m '[MSN-0001] By hand'");
        p.work();
        passes_without_doubt(&p, "");
        let judged = |counts: bool| {
            if counts {
                p.verify("").passes().warns("FOREIGN_STAMP")
            } else {
                p.verify("").fails(UNSTAMPED).says("no digest")
            }
        };
        rebase(&p);
        judged(after_a_rebase);
        p.sh("GIT_COMMITTER_NAME=GitHub GIT_COMMITTER_EMAIL=noreply@github.com git rebase -q --force-rebase main");
        judged(from_the_website);
    }
}

#[test]
fn stamps_and_reseals_survive_a_rebase_a_backport_and_a_formatter() {
    let p = refusing();
    p.sh("git branch release");
    p.script(
        ".git/hooks/pre-commit",
        &format!("#!/bin/sh\nsed -i 's/: ui$/:   ui/; s/$/\\r/' {MISSION}; git add {MISSION}; rm $0"),
    );
    let p = p.start("");
    assert!(p.sh(&format!("git show HEAD:{MISSION}")).contains(":   ui\r\n"));
    p.sh("git reset -q --hard");
    p.work();
    swap_gate(&p);
    p.sh("gantry legislate --reseal MSN-0001 --commit");
    p.work();
    rebase(&p);
    passes_without_doubt(&p, "");
    land(&p);
    agent(&p, "git switch -qc backport release && git cherry-pick -x main~4..main");
    passes_without_doubt(&p, "--base release");
}

#[test]
fn the_printed_command_carries_the_digest_and_takes_only_its_own_file() {
    let p = refusing();
    p.sh("git switch -qc work");
    let said = p.sh("gantry legislate work --skill-key ui --out '.gitagent/missions/é *.yaml'");
    p.write(".gitagent/missions/é other.yaml", "left alone");
    p.sh(said.lines().last().unwrap());
    p.sh("rm .gitagent/missions/*other.yaml && git diff --quiet HEAD");
    p.work();
    rebase(&p);
    passes_without_doubt(&p, "");
}

#[test]
fn a_platforms_squash_of_stamps_and_their_work_passes() {
    let p = refusing().start("");
    p.sh("gantry legislate later --skill-key ui --commit");
    swap_gate(&p);
    p.sh("gantry legislate --reseal MSN-0001 --commit");
    p.append("src/ui/view.ts", "// more\n");
    p.sh("gantry trace record --mission MSN-0001 --dod 1 --dod added");
    p.commit(AGENT, "[MSN-0001] Work");
    p.sh("gantry legislate --reseal MSN-0002 --commit && git rm -q .gitagent/missions/MSN-0002* && git commit -qm Withdraw");
    let squash = |text: &str| {
        p.sh(&format!(
            "git switch -qC squashed main && git merge -q --squash work && (echo '[MSN-0001] Work (#1)'; echo; {text}) > ../message"
        ));
        agent(&p, &format!("git commit -q --author '{PLANNER}' -F ../message"));
    };
    squash("git log --reverse --format='* %B' main..work");
    passes_without_doubt(&p, "");
}

#[test]
fn a_replay_of_law_that_was_taken_back_counts_for_nothing() {
    for (on_base, after) in [(true, "true"), (true, "git commit -q --amend -m Reworded"), (false, "true")] {
        let p = if on_base { Project::governed() } else { Project::stamped() };
        open_core(&p);
        p.commit(PLANNER, "Open core");
        p.sh("git tag wide && git revert --no-edit HEAD");
        let p = if on_base { p.start("") } else { p };
        agent(&p, &format!("git cherry-pick wide && {after}"));
        p.verify("--pre-push").fails("LAW_TAMPERED").says("it repeats");
        p.sh("git reset -q --hard HEAD~ && git cherry-pick wide");
        p.verify("").passes_as("legislated");
    }
}

#[test]
fn a_planner_may_make_the_same_change_again() {
    let p = Project::governed().with_file(CONFIG, "foreign_stamps: warn\n");
    open_core(&p);
    p.commit(PLANNER, "Open core");
    p.sh("git revert --no-edit HEAD && git switch -qc work");
    open_core(&p);
    p.commit(PLANNER, "Open core");
    rebase(&p);
    p.verify("").passes_as("legislated").warns("FOREIGN_STAMP");
}

#[test]
fn a_replayed_stamp_neither_reopens_nor_revives_a_mission() {
    let p = Project::stamped();
    p.sh("git tag stamp");
    p.work();
    land(&p);
    for replay in [
        "git cherry-pick -X theirs stamp",
        &format!("git rm -q {MISSION} && git commit -qm Tidy && git cherry-pick stamp"),
    ] {
        agent(&p, &format!("git reset -q --hard main && {replay}"));
        p.append("src/ui/view.ts", "// again\n");
        p.verify("--pre-push").fails("LAW_TAMPERED MISSION_REQUIRED");
    }
    p.sh(&format!("git reset -q --hard main && git rm -q {MISSION} && git commit -qm Withdraw"));
    land(&p);
    agent(&p, "git cherry-pick stamp");
    p.verify("--pre-push").fails("MISSION_TAMPERED").says("it repeats");
}

#[test]
fn a_reseal_reopens_a_mission_once() {
    let p = Project::finished();
    land(&p);
    p.sh("gantry legislate --reseal MSN-0001 --commit && git tag reseal");
    p.work();
    rebase(&p);
    passes_without_doubt(&p, "");
    // The squash leaves the base without the reseal's commit and without its trailer.
    p.sh("git switch -q main && git merge -q --squash work && git commit -qm Squash && git switch -qC work");
    agent(&p, "git cherry-pick -X theirs reseal");
    p.append("src/ui/view.ts", "// again\n");
    p.verify("--pre-push").fails("LAW_TAMPERED MISSION_REQUIRED");
}

#[test]
fn a_stamp_that_was_merged_ahead_of_its_work_still_counts() {
    let p = Project::stamped();
    rebase(&p);
    agent(&p, "git switch -q main && git cherry-pick -x work && git switch -q work");
    p.work();
    passes_without_doubt(&p, "");
}

#[test]
fn work_that_is_amended_into_a_stamp_is_judged_as_work() {
    let p = refusing().start("");
    p.append("src/ui/view.ts", "// more\n");
    agent(&p, "gantry trace record --mission MSN-0001 && git commit -qa --amend --no-edit");
    p.verify("").passes().says("holds work as well");
    p.append("README.md", "more\n");
    agent(&p, "git commit -qa --amend --no-edit");
    p.verify("").fails("OUT_OF_SCOPE");
}

#[test]
fn an_amended_evidence_commit_of_a_planner_approves_nothing() {
    let p = refusing().start("");
    p.append("src/ui/view.ts", "// more\n");
    p.sh("gantry trace record --mission MSN-0001");
    p.commit(PLANNER, "[MSN-0001] Work");
    rebase(&p);
    passes_without_doubt(&p, "");
    swap_gate(&p);
    agent(&p, "git commit -qa --amend --no-edit");
    p.verify("").fails("MISSION_TAMPERED");
}

#[test]
fn an_added_law_file_is_a_warning() {
    let p = Project::governed();
    p.sh("git switch -qc work");
    p.with_file(CONFIG, "require_mission: none\n").verify("").passes_as("legislated").warns("LAW_AMENDED");
}
