//! What the operator may have done to HEAD and the run's branch while the run was halted.

use std::path::PathBuf;

use crate::finding::{Code, Result, fail};
use crate::git::{Oid, OwnRepository, Repo};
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

/// Moving a branch that the operator has checked out would leave their files behind.
pub(super) fn check_branch_is_free(repo: &Repo, branch: &str) -> Result<()> {
    let Some(path) = repo.work_tree_on(branch)? else { return Ok(()) };
    fail(
        Code::InvalidArgument,
        format!(
            "the run's branch {branch} is checked out in {}; switch to another branch there",
            path.display()
        ),
        "resume the run after that",
    )
}

/// Like [`tip_moved_by_operator`], where they may have committed in the run's checkout or in their own repository.
/// Commits from their repository are brought into the checkout's files.
pub(super) fn take_operators_commits(
    view: &Repo,
    own: &OwnRepository,
    branch: &str,
    progress: &RunProgress,
) -> Result<Option<Oid>> {
    if progress.in_flight {
        return Ok(None);
    }
    let tip = progress.tip.0;
    let here = own.tip(view, &format!("refs/heads/{branch}")).unwrap_or(tip);
    own.hand_over(view, here, tip)?;
    let theirs = tip_moved_by_operator(view, Some(branch), progress)?;
    let Some(theirs) = theirs.filter(|&theirs| theirs != here) else {
        return Ok((here != tip).then_some(here));
    };
    if here != tip && view.contains(here, theirs)? {
        return Ok(Some(here));
    }
    if here != tip && !view.contains(theirs, here)? {
        return fail(
            Code::InvalidArgument,
            format!(
                "{branch} has gained different commits in your repository and in {}",
                view.root()?.display()
            ),
            format!("run `git merge {theirs}` in the run's checkout, and resume again"),
        );
    }
    // The run made this commit itself, and was killed before it could write that in the journal.
    if view.commit(theirs)?.tree != view.commit(progress.boundary()?)?.tree {
        bring_in(view, branch, here, theirs)?;
    }
    Ok(Some(theirs))
}

/// Makes the changes between two commits in the checkout's files, which may have some of them already.
fn bring_in(view: &Repo, branch: &str, from: Oid, to: Oid) -> Result<()> {
    let (root, changes) = (view.root()?, view.snapshot(to)?.changes_since(&view.snapshot(from)?)?);
    view.reset_index(from)?;
    // Git would overwrite an ignored file without asking, and refuse one that is as it should be.
    let paths = changes.iter().map(|change| PathBuf::from(&change.path));
    view.note_in_index(&paths.filter(|path| !root.join(path).is_dir()).collect())?;
    let (edited, unlike) = (view.staged_unlike(from)?, view.staged_unlike(to)?);
    let in_the_way = text::list_paths(edited.iter().filter(|path| unlike.covers(path)));
    if !in_the_way.is_empty() {
        view.reset_index(from)?;
        let root = root.display();
        return fail(
            Code::InvalidArgument,
            format!("your commits on {branch} change {in_the_way}, of which {root} has a version of its own"),
            "commit that there, or move it away, and resume again",
        );
    }
    view.carry_files(from, to)
}
