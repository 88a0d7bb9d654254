//! The jobs in `ci/` that carry out missions and plans.

use serde_json::json;

use crate::support::github::{Runner, yaml};
use crate::support::runs::*;
use crate::support::*;

/// The branch `work` is pushed with two fresh missions, and `main` has an older one that is still open.
fn handed_off(platform: &str, arms: &str) -> Project {
    let config = "harness = 'own'\nharnesses.own.command = 'exec sh ~/agent.sh'\n";
    let p =
        Project::governed().with_file(".gantry/config.toml", config).with_file("my plan.md", "# A plan\n");
    p.agent(&format!("{arms}\n{COOPERATIVE}"));
    p.sh(&format!("gantry init --ci {platform} --ci-runs --ci-source {}", crate::hooks::ci::source(&p)));
    p.commit(PLANNER, "Add CI");
    p.sh("gantry legislate older --skill-key ui --commit && git switch -qc work");
    p.sh("gantry legislate one --skill-key ui --commit && gantry legislate two --skill-key ui --commit");
    p.publish();
    p
}

fn fresh_clone(p: &Project, folder: &str) -> Project {
    p.sh(&format!("git clone -q -b work file://$HOME/remote.git ../{folder}"));
    p.at(&format!("../{folder}"))
}

fn assert_verifies(p: &Project, run: &str) {
    p.sh(&format!("git fetch -q && git switch -q --detach origin/gantry/{run}"));
    p.verify("").passes();
    let subjects = p.sh("git log --format=%s origin/main..");
    assert!(subjects.lines().all(|subject| subject.starts_with(&format!("[{}]", &run[..8]))), "{subjects}");
}

const NEW_BRANCH: &str = "0000000000000000000000000000000000000000";

#[test]
fn only_what_a_push_hands_off_is_picked_up() {
    let p = handed_off("github", "");
    let listed = |since: &str| p.sh(&format!("gantry mission list --handed-off {since}"));
    assert_eq!(listed(NEW_BRANCH), "MSN-0002\nMSN-0003");
    assert_eq!(listed("HEAD~"), "MSN-0003");
    p.sh("gantry trace record --mission MSN-0003");
    p.commit(AGENT, "[MSN-0003] Done");
    p.on_main(|p| drop(p.sh("gantry legislate later --msn MSN-0009 --skill-key ui")));
    p.sh("git push -q origin main && git merge -q --no-edit main");
    assert_eq!(listed("origin/work"), "");
    p.sh("git switch -q main");
    assert_eq!(listed("HEAD~"), "MSN-0009");
}

#[test]
#[ignore = "needs jq"]
fn the_github_workflow_fans_out_and_publishes_each_run() {
    let p = handed_off("github", "");
    p.needs("jq");
    let workflow = yaml(&p.read(".github/workflows/gantry-run.yml"));
    let mut runner =
        Runner::new(&fresh_clone(&p, "find"), "push", json!({"repository": {"default_branch": "main"}}));
    runner.set_env(&workflow["env"]);
    runner.env.insert("GANTRY_AGENT_SETUP".to_owned(), "true".to_owned());
    runner.context.insert("github.event.before".to_owned(), NEW_BRANCH.to_owned());
    runner.run(&workflow["jobs"]["find"]["steps"]).exits(0);
    assert_eq!(runner.file("GITHUB_OUTPUT"), "missions=[\"MSN-0002\",\"MSN-0003\"]\n");

    for (mission, plan, name) in
        [("MSN-0002", "", "MSN-0002"), ("MSN-0003", "my plan.md", "MSN-0003-my-plan")]
    {
        runner.workspace = fresh_clone(&p, name);
        runner.context.extend(
            [("matrix.mission", mission), ("inputs.plan", plan)]
                .map(|(key, value)| (key.into(), value.into())),
        );
        runner.run(&workflow["jobs"]["run"]["steps"]).exits(0);
        assert!(runner.file("GITHUB_STEP_SUMMARY").contains(name));
        assert_verifies(&p, name);
    }
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn a_gitlab_job_that_is_cut_off_is_finished_by_another_in_a_fresh_clone() {
    let cut_off = "review:1) env > ~/seen; echo $PPID > ~/gantry; echo $$ > ~/agent; exec sleep 600 ;;";
    let p = handed_off("gitlab", cut_off);
    p.needs("gitlab-ci-local");
    let remote = format!("CI_PROJECT_URL=file://{}/remote", p.home().display());
    let before = format!("CI_COMMIT_BEFORE_SHA={NEW_BRANCH}");
    let variables = [
        "CI_PIPELINE_SOURCE=push",
        &remote,
        &before,
        "GANTRY_AGENT_SETUP=true",
        "GANTRY_GLAB_SETUP=true",
        "GANTRY_PUSH_TOKEN=hush",
    ];
    let flags = "--evaluate-rule-changes=false --concurrency 1";
    let first = fresh_clone(&p, "first");
    let pipeline = first.spawn(&gitlab_pipeline(&variables, &format!("{flags} --needs 'gantry-run: [1/3]'")));
    p.sh(&format!("kill -KILL {} {}", p.wait_for_pid("gantry"), p.wait_for_pid("agent")));
    pipeline.wait().exits(1);
    p.sh("rm -rf ../first");
    assert!(!p.read("../seen").contains("hush"));

    let second = fresh_clone(&p, "second");
    second.run(&gitlab_pipeline(&variables, flags)).exits(0);
    assert_eq!([p.sh("wc -l < ~/execute.turns").trim(), p.sh("wc -l < ~/review.turns").trim()], ["2", "3"]);
    assert_eq!(
        second.sh("grep -rl complete --include PROGRESS.md .gitlab-ci-local/artifacts").lines().count(),
        2
    );
    ["MSN-0002", "MSN-0003"].iter().for_each(|run| assert_verifies(&p, run));
}

fn github_step(job: &str, name: &str) -> serde_json::Value {
    let workflow = yaml(include_str!("../../ci/github/run.yml"));
    json!([workflow["jobs"][job]["steps"]
        .as_array()
        .unwrap()
        .iter()
        .find(|step| step["name"] == name)
        .unwrap()])
}

#[test]
fn the_github_workflow_says_what_a_start_by_hand_lacks() {
    let mut runner = Runner::new(&Project::ungoverned(""), "workflow_dispatch", json!({}));
    let step = github_step("find", "Check the inputs");
    runner.run(&step).exits(1).says("::error::Give a mission's id");
    runner.context.insert("inputs.plan".to_owned(), "plan.md".to_owned());
    runner.run(&step).exits(0);
}

#[test]
fn the_github_workflow_allows_user_namespaces_only_on_a_hosted_runner() {
    let p = Project::ungoverned("");
    p.script("../bin/sudo", "#!/bin/sh\necho \"$*\"\n");
    let mut runner = Runner::new(&p, "push", json!({}));
    let mut output_on = |kind: &str| {
        let path = format!("{}/bin:/usr/bin:/bin", p.home().display());
        let variables = [("PATH", &*path), ("RUNNER_OS", "Linux"), ("RUNNER_ENVIRONMENT", kind)];
        runner.env.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
        runner.run(&github_step("run", "Let the agent's sandbox start")).exits(0).stdout
    };
    assert!(output_on("github-hosted").ends_with("kernel.apparmor_restrict_unprivileged_userns=0\n"));
    assert_eq!(output_on("self-hosted"), "");
}

#[test]
fn a_run_that_pushes_as_its_job_does_not_start_on_a_workflow() {
    let p = Project::governed();
    p.run("gantry init --ci github --ci-runs").exits(0).says("GANTRY_PUSH_TOKEN");
    p.commit(PLANNER, "Add jobs");
    p.run("gantry doctor").says("may not change a workflow");
    p.publish();
    p.sh("git switch -qc work && gantry legislate work --skill-key ui --allow .github/workflows/ci.yml --commit");
    let run = "gantry --pattern mission --mission MSN-0001 --push origin --harness-command 'touch ~/ran'";
    p.run(&format!("GANTRY_PUSHES_AS_JOB=true {run}")).exits(2).says("may not push a change to a workflow");
    assert!(!p.exists("../ran"));
}
