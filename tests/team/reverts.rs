//! A Planner's exact revert of a landed change needs no mission.

use crate::support::*;

const SQUASH: &str = "git merge -q --squash work && git commit -qm 'feat: work'";
const REVERT: &str = "git revert --no-edit HEAD";

/// MSN-0001 has landed on the remote's `main` by `merge`, and the new branch `undo` is checked out.
fn landed(config: &str, merge: &str) -> Project {
    let p = Project::governed().with_config(config).start("");
    p.write("src/ui/new.ts", "export const new1 = 1;\n");
    p.work();
    p.sh(&format!("git switch -q main && {merge}"));
    p.publish();
    p.sh("git switch -qc undo");
    p
}

#[track_caller]
fn assert_refused(p: &Project) -> Verdict {
    let verdict = p.verify("");
    assert_eq!(verdict.json["exit_code"], 1, "{}", verdict.json);
    verdict
}

#[test]
fn each_way_of_landing_can_be_reverted_and_applied_again() {
    for (merge, revert) in [
        (SQUASH, REVERT),
        (SQUASH, "git revert --no-edit --reference HEAD"),
        (SQUASH, "git revert -n HEAD && git commit -qm 'fix: back it out'"),
        (
            SQUASH,
            "git revert -n HEAD && git checkout HEAD -- .gitagent EXECUTOR_LOG.md && git commit -q --no-edit",
        ),
        ("git merge -q --no-ff --no-edit work", "git revert --no-edit -m 1 HEAD"),
        ("git merge -q work", REVERT),
        ("git merge -q work", "git revert --no-edit HEAD~2.."),
        ("git merge -q work", "git revert -n HEAD~2.. && git commit -qm Undo"),
    ] {
        let p = landed("", merge);
        p.sh(revert);
        p.verify("").passes_as("no_mission").warns("REVERTED");
        p.sh("gantry hook install && git push -q origin undo:main");
        if merge == SQUASH {
            p.sh(REVERT);
            p.verify("").passes_as("no_mission").warns("REVERTED");
        }
    }
}

#[test]
fn later_work_on_the_base_does_not_stand_in_the_way() {
    let p = landed("", SQUASH);
    let landed = p.sh("git rev-parse HEAD");
    p.sh("git switch -q main && gantry legislate more --skill-key ui --commit");
    p.replace("src/ui/view.ts", "v1 = 1", "v1 = 0");
    p.sh("git mv src/ui/view.ts src/ui/page.ts && gantry trace record --mission MSN-0002");
    p.commit(AGENT, "[MSN-0002] More");
    p.sh(&format!("git push -q && git switch -qC undo && git revert --no-edit {landed}"));
    p.verify("").passes_as("no_mission").warns("REVERTED");

    // As in the test merge of a pull request.
    p.on_main(|p| p.replace("src/ui/page.ts", "v4 = 4", "v4 = 0"));
    p.sh("git push -q origin main && git merge -q --no-edit main");
    p.verify("").passes_as("no_mission");

    p.sh("git reset -q --hard HEAD~ && : > EXECUTOR_LOG.md && git commit -qa --amend --no-edit");
    assert_refused(&p).says("no exact revert, since EXECUTOR_LOG.md differs");
}

#[test]
fn a_revert_and_a_new_mission_share_a_branch() {
    let p = landed("", SQUASH);
    p.sh(&format!("{REVERT} && gantry legislate again --msn MSN-0002 --skill-key ui --commit"));
    p.append("src/ui/view.ts", "export const better = 1;\n");
    p.sh("gantry trace record --mission MSN-0002");
    p.commit(AGENT, "[MSN-0002] Again");
    p.verify("").passes();
}

#[test]
fn it_covers_only_an_exact_revert_by_a_planner() {
    let p = landed("", SQUASH);
    let stray = "echo // >> src/ui/view.ts";
    for (agent_before, planner, agent_after) in [
        (REVERT.to_owned(), "true".to_owned(), "true".to_owned()),
        (
            "true".to_owned(),
            format!("{REVERT} && {stray} && git commit -qa --amend --no-edit"),
            "true".to_owned(),
        ),
        (
            "true".to_owned(),
            format!("{REVERT} && git checkout HEAD~ src/ui/new.ts && git commit -q --amend --no-edit"),
            "true".to_owned(),
        ),
        ("true".to_owned(), REVERT.to_owned(), format!("{stray} && git commit -qa --amend --no-edit")),
        ("true".to_owned(), REVERT.to_owned(), "git commit -q --amend -m Other".to_owned()),
        ("true".to_owned(), REVERT.to_owned(), format!("{stray} && git commit -qam More")),
        ("true".to_owned(), REVERT.to_owned(), stray.to_owned()),
        (
            "sed -i.old s/v2/w2/ src/ui/view.ts && rm src/ui/*.old && git commit -qam First".to_owned(),
            format!("{REVERT}~"),
            "true".to_owned(),
        ),
    ] {
        p.sh("git reset -q --hard main");
        p.sh_as("agent@example.com", &agent_before);
        p.sh(&planner);
        p.sh_as("agent@example.com", &agent_after);
        assert_refused(&p);
    }
}

#[test]
fn what_never_landed_cannot_be_reverted_into_the_base() {
    let p = landed("", SQUASH);
    p.sh("git switch -qc side && echo // >> src/core/db.ts && git commit -qam Add && git revert --no-edit HEAD");
    p.sh("git switch -q undo && git revert --no-edit side");
    p.verify("").fails("MISSION_REQUIRED").says("has not landed");
}

#[test]
fn a_platform_may_commit_it_but_nobody_may_repeat_it() {
    let p = landed("foreign_stamps: refuse\n", SQUASH);
    p.sh(&format!("GIT_COMMITTER_EMAIL=platform@example.com {REVERT}"));
    p.verify("").passes_as("no_mission");
    p.sh(&format!("{REVERT} && git push -q origin undo:main"));
    p.sh_as("agent@example.com", "git cherry-pick HEAD~");
    assert_refused(&p).says("it repeats");
}

#[test]
fn it_must_be_signed_where_stamps_must() {
    let p = landed("", SQUASH).with_config("planner_signature: require\n");
    p.sh(&format!("git push -q origin undo:main && {REVERT}~"));
    assert_refused(&p).says("no good signature");
}

#[test]
fn a_revert_may_name_the_mission_that_it_takes_back() {
    let p = Project::finished();
    p.sh("git switch -q main && git merge -q --squash work && git commit -qm 'feat: work'");
    for message in ["-m '[MSN-0001] Revert the work'", "-m 'revert: work' --trailer 'Mission: MSN-0001'"] {
        p.sh(&format!("git switch -qC undo main && git revert -n HEAD && git commit -q {message}"));
        p.verify("").passes_as("no_mission").warns("REVERTED");
    }
}
