//! Merge queues and trains that rewrite a pull request, and events that check out something else.

use serde_json::json;

use crate::support::github::Runner;
use crate::support::*;

const SQUASH: &str = "git merge -q --squash work && git commit -qm 'feat: work (#7)'";

/// A job's clone, on the commit that the platform made of `work` with `script`. The pull request is
/// number 7, and from a fork unless `origin/work` is pushed.
fn queued(p: &Project, script: &str) -> Project {
    p.on_main(|p| p.append("README.md", "Moved\n"));
    p.sh("git init -q --bare ../remote.git && git remote add origin ../remote.git && git switch -qc queue main");
    p.sh_as("platform@example.com", script);
    p.sh("git push -q origin main queue work:refs/pull/7/head work:refs/merge-requests/7/head");
    p.sh("git clone -q --no-local -b queue ../remote.git ../job");
    p.at("../job")
}

fn merge_group(job: &Project, flags: &str) -> Verdict {
    let base = job.sh("git rev-parse origin/main");
    let head_ref = format!("refs/heads/gh-readonly-queue/main/pr-7-{base}");
    let group = json!({"base_ref": "refs/heads/main", "base_sha": base, "head_ref": head_ref});
    let payload = json!({"merge_group": group, "repository": {"default_branch": "main"}});
    let steps = json!([{"run": format!("gantry verify --json --ci --head HEAD {flags}")}]);
    Verdict::new(Runner::new(job, "merge_group", payload).run(&steps))
}

#[test]
fn a_squashing_queue_takes_the_stamp_and_the_audit_from_the_pull_request() {
    let p = Project::governed()
        .with_config("require_audit: true\nforeign_stamps: refuse\n")
        .start("--skill-key api");
    p.append("src/api/server.ts", "// more\n");
    p.record();
    p.sh("gantry audit --yes");
    let job = queued(&p, SQUASH);
    let verdict = merge_group(&job, "");
    assert_eq!(verdict.json["status"], "failed");
    verdict.says("git fetch origin refs/pull/7/head:refs/pull/7/head");
    merge_group(&job, "--fetch").passes().says("approvals come from its own commits");

    // Without credentials, the pull request is found among the branches that the checkout fetched.
    p.sh("git push -q origin work");
    job.sh("git fetch -q && git remote set-url origin ../nowhere");
    merge_group(&job, "--fetch").passes();
}

#[test]
fn a_train_passes_however_it_merges() {
    let squash_and_merge = format!(
        "{SQUASH} && git switch -q -C queue $(git commit-tree -p main -p HEAD -m Merge HEAD^{{tree}})"
    );
    for script in [SQUASH, &squash_and_merge, "git merge -q --no-edit work", "git cherry-pick main..work"] {
        let p = Project::finished();
        let job = queued(&p, script);
        let [onto, source] = ["main", "work"].map(|name| p.sh(&format!("git rev-parse {name}")));
        let ran = job.run(&format!(
            "GITLAB_CI=true CI_DEFAULT_BRANCH=main CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main CI_MERGE_REQUEST_IID=7 \
            CI_MERGE_REQUEST_TARGET_BRANCH_SHA={onto} CI_MERGE_REQUEST_SOURCE_BRANCH_SHA={source} gantry verify --json --fetch"
        ));
        Verdict::new(ran).passes();
    }
}

#[test]
fn the_files_of_the_queue_are_judged_and_its_commit_approves_nothing() {
    let job = queued(
        &Project::finished(),
        &format!("{SQUASH} && echo // >> src/core/db.ts && git commit -qa --amend --no-edit"),
    );
    merge_group(&job, "--fetch").fails("FORBIDDEN_ZONE");

    let p = Project::finished();
    p.sh_as("agent@example.com", "git reset -q --soft main && git commit -qm '[MSN-0001] Work'");
    let job = queued(
        &p,
        &format!("git merge -q --squash work && git commit -qm '[MSN-0001] Work' --author '{PLANNER}'"),
    );
    merge_group(&job, "--fetch").fails("NO_PLANNER_MSN_COMMIT");
}

#[test]
fn pull_request_target_must_have_the_pull_request_checked_out() {
    let p = Project::finished();
    p.publish();
    let [base, head] = ["main", "work"].map(|name| p.sh(&format!("git rev-parse {name}")));
    let run = |head: &str, flags: &str| {
        let payload = json!({"pull_request": {"head": {"sha": head}, "base": {"ref": "main", "sha": base}}});
        let steps = json!([{"run": format!("gantry verify --json {flags}")}]);
        Verdict::new(Runner::new(&p, "pull_request_target", payload).run(&steps))
    };
    run(&head, "").passes();
    p.sh("git switch -q main");
    run(&head, "--head HEAD").cannot_judge("INVALID_ARGUMENT").says("checks out the target");
    run(&head, "--base origin/main").cannot_judge("INVALID_ARGUMENT");
    run(&"1".repeat(40), "").cannot_judge("INVALID_ARGUMENT");
    run(&head, &format!("--head {head} --no-gate")).passes_as("static");
}
