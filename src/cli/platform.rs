//! What GitHub Actions or GitLab CI says that a job is about.

use std::path::Path;

use serde_json::Value;

use super::context;
use super::environment::{is_github, variable};
use crate::finding::{Code, Result, fail};
use crate::git::{Oid, Repo};
use crate::verify::occasion::{JobEvent, PullRequest, RunningJob};

fn commit_id(hex: Option<String>) -> Option<Oid> {
    hex?.trim().parse().ok().filter(|id: &Oid| !id.is_null())
}

/// `None` outside CI, and in any other repository that a job happens to work in.
pub fn job(repo: &Repo) -> Result<Option<RunningJob>> {
    let is_about_repo = |workspace: &str| {
        let workspace = variable(workspace).and_then(|folder| Path::new(&folder).canonicalize().ok());
        workspace.is_none_or(|folder| {
            repo.root().is_ok_and(|root| {
                root == folder || (root.starts_with(&folder) && !folder.join(".git").exists())
            })
        })
    };
    Ok(if is_github() && is_about_repo("GITHUB_WORKSPACE") {
        Some(github()?)
    } else if variable("GITLAB_CI").is_some() && is_about_repo("CI_PROJECT_DIR") {
        Some(gitlab())
    } else {
        None
    })
}

fn github() -> Result<RunningJob> {
    let payload = match variable("GITHUB_EVENT_PATH") {
        None => Value::Null,
        Some(path) => serde_json::from_str(&context::read_file(path.as_ref())?).or_else(|cause| {
            fail(
                Code::ParseError,
                format!("{path} is not JSON: {cause}"),
                "name the base with `--base <rev>`",
            )
        })?,
    };
    let field = |pointer: &str| payload.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
    let branch = |refname: Option<String>| Some(refname?.strip_prefix("refs/heads/")?.to_owned());
    let event_name = variable("GITHUB_EVENT_NAME");
    let pull_request = match event_name.as_deref() {
        Some("pull_request_target") => {
            PullRequest { tip: commit_id(field("/pull_request/head/sha")), refname: None }
        }
        Some("merge_group") => {
            let queue = field("/merge_group/head_ref").or_else(|| variable("GITHUB_REF"));
            let number = queue.as_deref().and_then(queued_number);
            PullRequest { tip: None, refname: number.map(|number| format!("refs/pull/{number}/head")) }
        }
        _ => PullRequest::default(),
    };
    let (target, event) = match event_name.as_deref() {
        Some("push") => (
            branch(field("/ref").or_else(|| variable("GITHUB_REF"))),
            JobEvent::Push(commit_id(field("/before"))),
        ),
        Some("merge_group") => {
            let onto = commit_id(field("/merge_group/base_sha"));
            (branch(field("/merge_group/base_ref")), onto.map_or(JobEvent::Other, JobEvent::MergeOnto))
        }
        _ => (
            field("/pull_request/base/ref").or_else(|| variable("GITHUB_BASE_REF")),
            JobEvent::Proposal(commit_id(field("/pull_request/base/sha"))),
        ),
    };
    Ok(RunningJob { default_branch: field("/repository/default_branch"), target, event, pull_request })
}

/// The pull request's number in a name such as `gh-readonly-queue/main/pr-7-<commit>`.
fn queued_number(refname: &str) -> Option<u64> {
    refname.rsplit('/').next()?.strip_prefix("pr-")?.split('-').next()?.parse().ok()
}

fn gitlab() -> RunningJob {
    let (target, event) = match variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME") {
        Some(target) => (
            Some(target),
            match commit_id(variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")) {
                Some(onto) => JobEvent::MergeOnto(onto),
                None => JobEvent::Proposal(commit_id(variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"))),
            },
        ),
        None if variable("CI_PIPELINE_SOURCE").as_deref() == Some("push") => {
            (variable("CI_COMMIT_BRANCH"), JobEvent::Push(commit_id(variable("CI_COMMIT_BEFORE_SHA"))))
        }
        None => Default::default(),
    };
    let mut pull_request = PullRequest::default();
    if matches!(event, JobEvent::MergeOnto(_)) {
        let number = variable("CI_MERGE_REQUEST_IID").and_then(|number| number.parse::<u64>().ok());
        pull_request.tip = commit_id(variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"));
        pull_request.refname = number.map(|number| format!("refs/merge-requests/{number}/head"));
    }
    RunningJob { default_branch: variable("CI_DEFAULT_BRANCH"), target, event, pull_request }
}
