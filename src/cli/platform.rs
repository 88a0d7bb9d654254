//! What GitHub Actions or GitLab CI says that a job is about.

use std::path::Path;

use serde_json::Value;

use super::context::{self, variable};
use crate::finding::{Code, Result, fail};
use crate::git::{Oid, Repo};
use crate::verify::{Destination, Plan, RefUpdate, Request};

#[derive(Default)]
pub struct Job {
    default_branch: Option<String>,
    /// The branch that the work is bound for.
    target: Option<String>,
    event: Event,
}

#[derive(Default)]
enum Event {
    /// The target stood at this commit before. `None` if the push created it.
    Push(Option<Oid>),
    /// The work is about to be merged onto this commit.
    MergeOnto(Oid),
    /// A pull request, with a commit of the target for a clone that lacks the branch.
    Proposal(Option<Oid>),
    #[default]
    Other,
}

pub fn is_github() -> bool {
    variable("GITHUB_ACTIONS").is_some()
}

fn commit_id(hex: Option<String>) -> Option<Oid> {
    hex?.trim().parse().ok().filter(|id: &Oid| !id.is_null())
}

impl Job {
    /// `None` outside CI, and in any other repository that a job happens to work in.
    pub fn of(repo: &Repo) -> Result<Option<Self>> {
        let is_about_repo = |workspace: &str| {
            let workspace = variable(workspace).and_then(|folder| Path::new(&folder).canonicalize().ok());
            workspace.is_none_or(|folder| {
                repo.root().is_ok_and(|root| {
                    root == folder || (root.starts_with(&folder) && !folder.join(".git").exists())
                })
            })
        };
        Ok(if is_github() && is_about_repo("GITHUB_WORKSPACE") {
            Some(Self::github()?)
        } else if variable("GITLAB_CI").is_some() && is_about_repo("CI_PROJECT_DIR") {
            Some(Self::gitlab())
        } else {
            None
        })
    }

    fn github() -> Result<Self> {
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
        let (target, event) = match variable("GITHUB_EVENT_NAME").as_deref() {
            Some("push") => (
                branch(field("/ref").or_else(|| variable("GITHUB_REF"))),
                Event::Push(commit_id(field("/before"))),
            ),
            Some("merge_group") => {
                let onto = commit_id(field("/merge_group/base_sha"));
                (branch(field("/merge_group/base_ref")), onto.map_or(Event::Other, Event::MergeOnto))
            }
            _ => (
                field("/pull_request/base/ref").or_else(|| variable("GITHUB_BASE_REF")),
                Event::Proposal(commit_id(field("/pull_request/base/sha"))),
            ),
        };
        Ok(Self { default_branch: field("/repository/default_branch"), target, event })
    }

    fn gitlab() -> Self {
        let (target, event) = match variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME") {
            Some(target) => (
                Some(target),
                match commit_id(variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")) {
                    Some(onto) => Event::MergeOnto(onto),
                    None => Event::Proposal(commit_id(variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"))),
                },
            ),
            None if variable("CI_PIPELINE_SOURCE").as_deref() == Some("push") => {
                (variable("CI_COMMIT_BRANCH"), Event::Push(commit_id(variable("CI_COMMIT_BEFORE_SHA"))))
            }
            None => Default::default(),
        };
        Self { default_branch: variable("CI_DEFAULT_BRANCH"), target, event }
    }

    /// The plan for `request`, and whether the work is bound for a trusted branch.
    pub fn plan(&self, repo: &Repo, request: Request) -> Result<(Plan, bool)> {
        let mut destination = Destination::remote(repo, "origin")?;
        if let Some(name) = &self.default_branch {
            destination.name_default(name);
        }
        let target = self.target.as_deref();
        match (target, &self.event) {
            (Some(name), Event::Push(before)) => destination.place_at(name, *before)?,
            (Some(name), Event::MergeOnto(onto)) => destination.place_at(name, Some(*onto))?,
            (Some(name), Event::Proposal(Some(commit))) if !destination.has_fetched(name) => {
                destination.place_at(name, Some(*commit))?
            }
            _ => {}
        }
        let commit = request.head.map_or_else(|| repo.head(), Ok)?;
        let landing = RefUpdate { commit, target, replaces: matches!(self.event, Event::Push(_)) };
        let is_trusted = target.map_or(Ok(false), |name| destination.trusts(name))?;
        Ok((destination.plan(&landing, request)?, is_trusted))
    }
}
