//! Starting and resuming a run that works in the operator's own checkout.

use super::{Boundaries, checkout};
use crate::finding::{Code, Result, fail};
use crate::git::{Repo, Snapshot};
use crate::law::layout;
use crate::run::directory::{Id, Progress, RunDir, RunManifest};
use crate::text;

/// Refuses a checkout that has uncommitted changes, or that another run is working in.
pub fn check_can_start(files: &Snapshot) -> Result<()> {
    let uncommitted = text::list(files.uncommitted().filter(|path| !layout::is_scratch(path)));
    if !uncommitted.is_empty() {
        return fail(
            Code::InvalidArgument,
            format!("`--in-place` needs a clean checkout, and this has changes: {uncommitted}"),
            "commit them, or leave `--in-place` out",
        );
    }
    for other in RunDir::all(files.repo.root()?) {
        if other.holder().is_some() && other.manifest().is_ok_and(|manifest| manifest.in_place) {
            return fail(
                Code::RunBusy,
                format!("run {} is working in this checkout", other.name),
                "wait for it, or leave `--in-place` out",
            );
        }
    }
    Ok(())
}

/// Refuses a checkout that has left the run's branch, or has dropped the run's commits.
pub(super) fn open(run_dir: &RunDir, manifest: &RunManifest, progress: &mut Progress) -> Result<Boundaries> {
    let repo = Repo::open(&run_dir.project)?.marked(&run_dir.mark());
    let branch = manifest.branch(&run_dir.name);
    if !progress.in_flight && repo.current_branch()? != branch {
        let branch = branch.unwrap_or(format!("--detach {}", progress.tip.0));
        return fail(
            Code::InvalidArgument,
            format!("run {} works in this checkout, which is on another branch now", run_dir.name),
            format!("run `git switch {branch}`"),
        );
    }
    if let Some(tip) = checkout::tip_moved_by_operator(&repo, branch.as_deref(), progress)? {
        if !repo.contains(tip, progress.tip.0)? {
            return fail(
                Code::InvalidArgument,
                format!("the branch no longer has the commits of run {}", run_dir.name),
                format!("start a new run, or merge {} again", progress.tip.0),
            );
        }
        progress.tip = Id(tip);
    }
    Boundaries::open(repo, branch, run_dir.chain_ref(), progress.boundary()?)
}
