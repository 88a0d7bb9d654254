//! "Which base, and which checks?" The command line, the hooks, CI and MCP all ask here.

mod base_rule;
mod destination;
mod doubt;
pub mod fetch;
mod job;
mod judging;
mod merge;
mod push;
mod queue;
mod series;

pub use destination::Destination;
pub use job::{JobEvent, PullRequest, RunningJob};
pub use judging::HookProgress;
pub use merge::judge_merge;
pub use push::{Update, judge_push};

use super::{CommittedSecrets, Options, Purpose};
use crate::authority::{Base, Request};
use crate::finding::Result;
use crate::git::{self, Oid, Repo};
use destination::Plan;
use judging::{JudgedChange, Parts, judge_request};

/// An occasion that always ends in one report. A push and a merge, which may have none or several, have
/// [`judge_push`] and [`judge_merge`]. They share the choice of base with a job.
pub enum Occasion {
    /// Someone asks about the work tree or a commit. The base is the request's, or else inferred.
    Local,
    /// A CI job runs for a push or a pull request.
    Job(RunningJob),
}

pub fn judge<'r>(
    repo: &'r Repo,
    occasion: Occasion,
    request: Request,
    options: &Options,
) -> Result<JudgedChange<'r>> {
    let Occasion::Job(job) = occasion else { return judge_request(repo, request, options, Parts::One) };
    // The platform has the commits, even if the checkout has no branch for them.
    let options = &Options { committed_secrets: CommittedSecrets::Warn, ..options.clone() };
    let commit = request.head.map_or_else(|| repo.head(), Ok)?;
    job.require_proposal_in(repo, commit)?;
    let (request, notes) = match job.event {
        JobEvent::Push(Some(before)) if needs_its_pull_request(repo, &job, commit, &request, options)? => {
            queue::with_merged_commits(repo, before, commit, request, options.network)?
        }
        _ => queue::with_own_commits(repo, &job, commit, request, options.network)?,
    };
    let mut verdict = judge_job(repo, &job, commit, request, options)?;
    verdict.report.warnings.extend(notes);
    Ok(verdict)
}

/// Whether a push to a trusted branch fails by its own commits, as a squash does that has lost an approval.
fn needs_its_pull_request(
    repo: &Repo,
    job: &RunningJob,
    commit: Oid,
    request: &Request,
    options: &Options,
) -> Result<bool> {
    if request.base.is_some() || !job.destination(repo)?.is_trusted(job.target.as_deref())? {
        return Ok(false);
    }
    let verdict = judge_job(repo, job, commit, request.clone(), &options.without_gates());
    Ok(!verdict.is_ok_and(|verdict| verdict.report.passed()))
}

fn judge_job<'r>(
    repo: &'r Repo,
    job: &RunningJob,
    commit: Oid,
    request: Request,
    options: &Options,
) -> Result<JudgedChange<'r>> {
    if request.base.is_some() {
        return judge_request(repo, request, options, Parts::One);
    }
    let destination = job.destination(repo)?;
    let update = job.update(commit);
    let mut options = options.clone();
    if options.purpose == Purpose::HandOff && destination.is_trusted(update.target)? {
        options.purpose = Purpose::Land;
    }
    match destination.plan(&update, request.clone())? {
        Plan::Judge(request) => judge_request(repo, *request, &options, Parts::Several),
        // What the job has changed in its work tree is still judged.
        Plan::Pass(reason) => {
            let request = Request { base: Some(Base::at(update.commit)), squashed: Vec::new(), ..request };
            let mut verdict = judge_request(repo, request, &options, Parts::One)?;
            verdict.report.warnings.push(format!("{} is not judged: {reason}", git::short(update.commit)));
            Ok(verdict)
        }
    }
}
