//! What a CI job is about, whichever platform runs it.

use super::base_rule::Motion;
use super::destination::{Destination, RefUpdate};
use crate::finding::{Code, Result, fail};
use crate::git::{self, Oid, Repo};

#[derive(Default)]
pub struct RunningJob {
    pub default_branch: Option<String>,
    /// The branch that the work is bound for.
    pub target: Option<String>,
    pub event: JobEvent,
    pub pull_request: PullRequest,
}

/// Where a pull request's own commits are, for events whose checkout may lack them.
#[derive(Default)]
pub struct PullRequest {
    pub tip: Option<Oid>,
    /// The ref that holds them on `origin`, such as `refs/pull/7/head`.
    pub refname: Option<String>,
}

#[derive(Default)]
pub enum JobEvent {
    /// The target stood at this commit before. `None` if the push created it.
    Push(Option<Oid>),
    /// The work is about to be merged onto this commit.
    MergeOnto(Oid),
    /// A pull request, with a commit of the target for a clone that lacks the branch.
    Proposal(Option<Oid>),
    #[default]
    Other,
}

impl RunningJob {
    /// Refuses a checkout that is not the pull request's. Judging it would pass the target in its place.
    pub(super) fn require_proposal_in(&self, repo: &Repo, commit: Oid) -> Result<()> {
        let (JobEvent::Proposal(_), Some(tip)) = (&self.event, self.pull_request.tip) else { return Ok(()) };
        if repo.resolve(&tip.to_string())?.is_some() && repo.contains(commit, tip)? {
            return Ok(());
        }
        let message = format!(
            "the pull request is at {}, which is not part of the commit to judge, {}",
            git::short(tip),
            git::short(commit)
        );
        let hint = format!(
            "`pull_request_target` checks out the target branch, so run this job on `pull_request`; \
            or fetch the commit, and pass `--head {tip} --no-gate`, which runs none of its code"
        );
        fail(Code::InvalidArgument, message, hint)
    }

    /// The remote's branches as they stood before the event.
    pub(super) fn destination<'r>(&self, repo: &'r Repo) -> Result<Destination<'r>> {
        let mut destination = Destination::remote(repo, "origin")?;
        if let Some(name) = &self.default_branch {
            destination.name_default(name);
        }
        match (self.target.as_deref(), &self.event) {
            (Some(name), JobEvent::Push(before)) => destination.place_at(name, *before)?,
            (Some(name), JobEvent::MergeOnto(onto)) => destination.place_at(name, Some(*onto))?,
            (Some(name), JobEvent::Proposal(Some(commit))) if !destination.has_fetched(name) => {
                destination.place_at(name, Some(*commit))?
            }
            _ => {}
        }
        Ok(destination)
    }

    pub(super) fn update(&self, commit: Oid) -> RefUpdate<'_> {
        let motion =
            if matches!(self.event, JobEvent::Push(_)) { Motion::Replace } else { Motion::MergeInto };
        RefUpdate { commit, target: self.target.as_deref(), motion }
    }
}
