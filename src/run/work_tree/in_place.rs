//! Starting and resuming a run that works in the operator's own checkout.

use super::head::{check_head, tip_moved_by_operator};
use super::{Boundaries, since_kill};
use crate::finding::{Code, Result, fail};
use crate::git::{Oid, Repo, Snapshot};
use crate::law::layout;
use crate::run::directory::{Id, RunDir, RunManifest, RunProgress};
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
    RunDir::all(files.repo.root()?).iter().try_for_each(check_not_working_here)
}

fn check_not_working_here(other: &RunDir) -> Result<()> {
    if other.holder().is_some() && other.manifest().is_ok_and(|manifest| manifest.in_place) {
        return fail(
            Code::RunBusy,
            format!("run {} is working in this checkout", other.name),
            "wait for it, or start a run without `--in-place`",
        );
    }
    Ok(())
}

/// Refuses if the operator has dropped the run's commits. Returns the branch's tip, if they have moved it.
fn operators_tip(
    repo: &Repo,
    run_dir: &RunDir,
    branch: Option<&str>,
    progress: &RunProgress,
) -> Result<Option<Oid>> {
    check_head(repo, run_dir, branch)?;
    let tip = tip_moved_by_operator(repo, branch, progress)?;
    if let Some(tip) = tip
        && !repo.contains(tip, progress.tip.0)?
    {
        return fail(
            Code::InvalidArgument,
            format!("the branch no longer has the commits of run {}", run_dir.name),
            format!("start a new run, or merge {} again", progress.tip.0),
        );
    }
    Ok(tip)
}

/// Changes nothing until it is clear that going on takes nothing away from the operator.
pub(super) fn open(
    run_dir: &RunDir,
    manifest: &RunManifest,
    progress: &mut RunProgress,
) -> Result<Boundaries> {
    let repo = run_dir.open_repo(&run_dir.project)?;
    let branch = manifest.branch(&run_dir.name);
    for other in RunDir::all(&run_dir.project).iter().filter(|other| other.name != run_dir.name) {
        check_not_working_here(other)?;
    }
    let new_tip = if progress.in_flight {
        since_kill::check(&repo, run_dir, branch.as_deref(), progress)?;
        None
    } else {
        operators_tip(&repo, run_dir, branch.as_deref(), progress)?
    };
    let mut boundaries = Boundaries::open(repo, None, branch, run_dir.chain_ref(), progress)?;
    boundaries.hold(since_kill::record_the_end(run_dir)?);
    if let Some(tip) = new_tip {
        boundaries.track_added(progress.tip.0, tip)?;
        progress.tip = Id(tip);
    }
    Ok(boundaries)
}
