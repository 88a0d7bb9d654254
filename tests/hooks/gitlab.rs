//! How Gantry's jobs fit into a project's own GitLab pipelines.

use serde_json::Value;

use super::ci::source;
use crate::support::github::yaml;
use crate::support::*;

const MERGE_REQUEST: &[&str] = &[
    "CI_PIPELINE_SOURCE=merge_request_event",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main",
    "CI_COMMIT_BRANCH=",
];
const BRANCH: &[&str] = &["CI_PIPELINE_SOURCE=push", "CI_COMMIT_BRANCH=work"];
const DEFAULT_BRANCH: &[&str] = &["CI_PIPELINE_SOURCE=push", "CI_COMMIT_BRANCH=main"];
const INCLUDE: &str = "include:\n  - local: .gitlab/gantry.yml\n";

/// The jobs of the pipeline that GitLab starts for an event. gitlab-ci-local reads the rules. Two of GitLab's
/// own are applied here: a job with no rules stays out of merge request pipelines unless the workflow has
/// rules, and jobs in `.pre` and `.post` start no pipeline.
fn jobs(p: &Project, event: &[&str]) -> Vec<String> {
    let has_workflow = p.read(".gitlab-ci.yml").contains("workflow:");
    let predefined = "GITLAB_CI,CI_DEFAULT_BRANCH,CI_PIPELINE_SOURCE,CI_COMMIT_BRANCH";
    let flags = format!("--list-json --json-schema-validation=false --ignore-predefined-vars {predefined}");
    let listing = p.run(&gitlab_pipeline(event, &flags)).exits(0).json();
    let runs = |job: &&Value| {
        job["when"] != "never" && (event != MERGE_REQUEST || has_workflow || job["rules"].is_array())
    };
    let jobs = Vec::from_iter(listing.as_array().unwrap().iter().filter(runs));
    if jobs.iter().all(|job| job["stage"] == ".post") {
        return Vec::new();
    }
    let mut names = Vec::from_iter(jobs.iter().map(|job| job["name"].as_str().unwrap().to_owned()));
    names.sort();
    names
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn the_pipeline_that_a_merge_waits_for_has_the_project_tests_and_gantry() {
    let p = Project::governed();
    p.needs("gitlab-ci-local");
    p.sh("gantry init --ci gitlab && git add -A");
    let both = ["gantry", "gantry-install", "unit"];

    assert_eq!(jobs(&p, MERGE_REQUEST), both[..2]);
    p.append(".gitlab-ci.yml", "unit: {script: [make]}\n");
    assert_eq!(jobs(&p, MERGE_REQUEST), both);

    p.write(".gitlab-ci.yml", &format!("{INCLUDE}stages: [build]\nunit: {{stage: build, script: [make]}}\n"));
    assert_eq!(jobs(&p, MERGE_REQUEST), [""; 0]);
    assert_eq!(jobs(&p, BRANCH), both);

    let rules = "rules: [{if: '$CI_PIPELINE_SOURCE == \"merge_request_event\"'}]";
    p.write(".gitlab-ci.yml", &format!("{INCLUDE}unit: {{script: [make], {rules}}}\n"));
    assert_eq!(jobs(&p, MERGE_REQUEST), both);
    assert_eq!(jobs(&p, BRANCH), [""; 0]);
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn a_branch_pipeline_judges_the_whole_branch_and_the_default_one_publishes_a_baseline() {
    let p =
        Project::governed().with_file(".gitlab-ci.yml", &format!("{INCLUDE}unit: {{script: ['true']}}\n"));
    p.needs("gitlab-ci-local");
    p.sh(&format!("gantry init --ci gitlab --ci-source {}", source(&p)));
    p.commit(PLANNER, "Add CI");
    let p = p.start("");
    p.append("src/core/db.ts", "// mine\n");
    p.commit(AGENT, "[MSN-0001] Stray");
    let before = format!("CI_COMMIT_BEFORE_SHA={}", p.sh("git rev-parse HEAD"));
    p.work();
    p.publish();
    let pipeline = |branch: &str, event: &[&str]| {
        p.sh(&format!("rm -rf ../job && git clone -q --depth 1 -b {branch} file://$HOME/remote.git ../job"));
        p.at("../job").run(&gitlab_pipeline(&[event, &[&before]].concat(), ""))
    };
    pipeline("work", BRANCH).exits(1).says("GXT_FORBIDDEN_ZONE");
    pipeline("main", DEFAULT_BRANCH).exits(0);
    assert_eq!(
        p.sh("find ../job/.gitlab-ci-local/artifacts -name code-quality.json -exec cat {} + | uniq"),
        "[]"
    );
}

#[test]
fn honest_work_passes_in_any_branch_pipeline() {
    let p = Project::finished();
    p.publish();
    for variables in [
        format!("CI_PIPELINE_SOURCE=push CI_COMMIT_BEFORE_SHA={}", "0".repeat(40)),
        format!("CI_PIPELINE_SOURCE=push CI_COMMIT_BEFORE_SHA={}", p.sh("git rev-parse HEAD~")),
        // After a force push, the clone lacks the commit from before.
        format!("CI_PIPELINE_SOURCE=push CI_COMMIT_BEFORE_SHA={}", "1".repeat(40)),
        "CI_PIPELINE_SOURCE=web".to_owned(),
    ] {
        let job = "GITLAB_CI=true CI_DEFAULT_BRANCH=main CI_COMMIT_BRANCH=work";
        Verdict::new(p.run(&format!("{job} {variables} gantry verify --ci --head HEAD --json"))).passes();
    }
}

#[test]
fn init_fits_its_advice_and_the_run_jobs_to_the_pipeline_that_is_there() {
    let entry = "include:\n  - template: a.yml\nstages: [.pre, build, deploy]\nunit: {script: [!reference [.a, b]]}\n";
    let p = Project::governed().with_file(".gitlab-ci.yml", entry);
    let ran = p.run("gantry init --ci gitlab --ci-runs").exits(0).says("to the list under `include:`");
    assert!(!ran.stdout.contains("\ninclude:") && !ran.stdout.contains("workflow:"), "{}", ran.stdout);
    assert_eq!(yaml(&p.read(".gitlab/gantry.yml"))[".gantry-rules"]["stage"], ".post");
    let runs = yaml(&p.read(".gitlab/gantry-run.yml"));
    assert_eq!(runs[".gantry-run-rules"]["stage"], "build");
    assert_eq!(runs["gantry-run-install"]["artifacts"]["expire_in"], "30 days");
}

#[test]
fn init_never_advises_a_second_include() {
    let merged = "include: [a.yml]\n.a: &a {tags: [a]}\n.b: &b {retry: 1}\nunit:\n  <<: *a\n  <<: *b\n  script: [!reference [.a, b]]\n";
    for (entry, advice) in
        [(merged, "to the list under `include:`"), ("include: [a.yml\n", "may have only once")]
    {
        let p = Project::governed().with_file(".gitlab-ci.yml", entry);
        let ran = p.run("gantry init --ci gitlab").exits(0).says(advice);
        assert!(!ran.stdout.contains("\ninclude:"), "{ran}");
    }
}

#[test]
fn the_advice_repeats_no_workflow_and_takes_no_comment_for_an_include() {
    let entry = "workflow: {name: Ours}\n#include:\n#  - local: .gitlab/gantry.yml\n";
    let p = Project::governed().with_file(".gitlab-ci.yml", entry);
    let ran = p.run("gantry init --ci gitlab").exits(0).says("\ninclude:").says("gantry-install:");
    assert!(!ran.stdout.contains("\nworkflow:"), "{ran}");
}

#[test]
fn doctor_names_a_pipeline_that_a_merge_would_not_wait_for() {
    let p = Project::governed();
    p.run("gantry init --ci gitlab && gantry doctor").says("make sure that it is a required check");
    p.write(".gitlab-ci.yml", INCLUDE);
    p.run("gantry doctor").says("Gantry's never run");
    p.run("gantry init --ci gitlab").says("has no job that starts a pipeline").says("workflow:");
    p.append(".gitlab-ci.yml", "unit: {script: [make]}\n");
    p.write(
        ".gitlab/gantry.yml",
        "gantry: {rules: [{if: $CI_PIPELINE_SOURCE == \"merge_request_event\"}]}\n",
    );
    p.run("gantry doctor").says("does not wait for jobs without `rules`");
}

#[test]
fn the_run_job_gets_npm_where_the_image_has_none() {
    let p = Project::ungoverned("");
    let template = yaml(include_str!("../../ci/gitlab/gantry-run.yml"));
    p.write("../setup.sh", template["variables"]["GANTRY_AGENT_SETUP"].as_str().unwrap());
    p.script("../packaged/npm", "#!/bin/sh\necho npm $1 >> ~/calls\n");
    p.script(
        "../bin/apt-get",
        "#!/bin/sh\necho apt-get $1 >> ~/calls\n[ $1 = update ] || /bin/cp ~/packaged/npm ~/bin/\n",
    );
    p.sh("PATH=~/bin /bin/sh ~/setup.sh && PATH=~/bin /bin/sh ~/setup.sh");
    assert_eq!(p.read("../calls"), "apt-get update\napt-get install\nnpm install\nnpm install\n");
}
