//! What is pushed for a pull request.

use crate::authority::{Base, Request, WithoutLaw};
use crate::finding::{Code, Finding, Result, fail};
use crate::git::{Identity, Oid, Repo};
use crate::law::naming::RUN_TRAILER;
use crate::run::directory::{RunDir, RunProgress};
use crate::run::event::RunStatus;
use crate::run::{RunSettings, remote};
use crate::verify::{self, ChangeContext, Options, Purpose};

/// Marks the one commit that the next push replaces.
const UNFINISHED: &str = "Gantry-Unfinished: true";

/// The run's tip, if it is complete. Otherwise one more commit holds what it has not committed yet, so that a person can
/// see it, and so that there is a commit at all. That one is never on the run's own branch.
pub fn commit_to_propose(
    project: &Repo,
    run_dir: &RunDir,
    progress: &RunProgress,
    settings: &RunSettings,
) -> Result<Oid> {
    let tip = project.commit(progress.tip.0)?;
    if progress.status == RunStatus::Complete {
        return Ok(tip.id);
    }
    let errors = |head| -> Result<Vec<Finding>> {
        let base = Some(Base::at(progress.base.unwrap_or(progress.merged).0));
        let request =
            Request { base, head: Some(head), without_law: WithoutLaw::Judge, ..settings.request.clone() };
        let options = Options { purpose: Purpose::HandOff, ..Options::default() }.without_gates();
        Ok(verify::verify(&ChangeContext::open(project, request)?, &options)?.errors())
    };
    if let Some(secret) = errors(tip.id)?.into_iter().find(|error| error.code == Code::SecretAdded) {
        return secret.stop();
    }
    let subject = format!("Unfinished work of run {}", run_dir.name);
    let message = format!("{subject}\n\n{RUN_TRAILER} {}\n{UNFINISHED}", run_dir.name);
    let commit_of = |tree| project.commit_as(&Identity::GANTRY, tree, &[tip.id], &message, false);
    // What a push hook would refuse, such as a secret or an edit of a workflow, stays on this machine.
    if progress.stage.merging().is_none() {
        let commit = commit_of(project.commit(progress.boundary()?)?.tree)?;
        if errors(commit).is_ok_and(|errors| errors.is_empty()) {
            return Ok(commit);
        }
    }
    commit_of(tip.tree)
}

/// Moves the remote's branch forward, or in place of an earlier commit of unfinished work. Nobody else's commit is lost.
pub fn push(project: &Repo, remote: &str, branch: &str, commit: Oid) -> Result<()> {
    let (refname, tracking) = (format!("refs/heads/{branch}"), format!("refs/remotes/{remote}/{branch}"));
    let mut replaces = None;
    if project.fetch_own(remote, &refname, &tracking)?
        && let Some(theirs) = project.resolve(&tracking)?
    {
        // Someone may have added an audit or a suggestion to the finished work.
        if project.contains(theirs, commit)? {
            return Ok(());
        }
        let theirs = project.commit(theirs)?;
        let is_unfinished = theirs.body.lines().any(|line| line == UNFINISHED)
            && theirs.committer_email == Identity::GANTRY.email;
        let must_stay = theirs.parents.first().filter(|_| is_unfinished).unwrap_or(&theirs.id);
        if !project.contains(commit, *must_stay)? {
            let message = format!("{remote}/{branch} has commits that the run lacks");
            let hint = format!("merge them into {branch}, or delete that branch on {remote}");
            return fail(Code::InvalidArgument, message, hint);
        }
        replaces = Some((theirs.id, refname.clone()));
    }
    remote::push_with_retries(project, remote, &[(commit, refname)], replaces.as_ref())
}
