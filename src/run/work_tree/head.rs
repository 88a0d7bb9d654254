//! What the operator may have done to HEAD and the run's branch while the run was halted.

use crate::finding::{Code, Result, fail};
use crate::git::{Oid, Repo};
use crate::run::directory::{RunDir, RunProgress};
use crate::text;

/// Refuses a checkout that has left the run's branch, or that is in the middle of a merge or the like.
pub(super) fn check_head(repo: &Repo, run_dir: &RunDir, branch: Option<&str>) -> Result<()> {
    let name = &run_dir.name;
    if repo.has_unfinished_operation() {
        return fail(
            Code::InvalidArgument,
            format!("run {name} works in this checkout, where a merge, rebase or the like is unfinished"),
            "finish or abort that, as `git status` explains, and resume again",
        );
    }
    if repo.current_branch()?.as_deref() != branch {
        let target = branch.map_or("--detach".to_owned(), text::shell_word);
        return fail(
            Code::InvalidArgument,
            format!("run {name} works in this checkout, which is on another branch now"),
            format!("commit or stash your changes, run `git switch {target}`, and resume again"),
        );
    }
    Ok(())
}

/// While a run is halted, the operator may commit on its branch. After a kill, new commits there are
/// taken to be the unfinished step's.
pub(super) fn tip_moved_by_operator(
    repo: &Repo,
    branch: Option<&str>,
    progress: &RunProgress,
) -> Result<Option<Oid>> {
    if progress.in_flight {
        return Ok(None);
    }
    let refname = branch.map_or("HEAD".to_owned(), |branch| format!("refs/heads/{branch}"));
    Ok(repo.resolve(&refname)?.filter(|&tip| tip != progress.tip.0))
}
