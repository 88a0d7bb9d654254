//! Making the checkout that a run works in, and finding it again.

use std::path::{Path, PathBuf};

use super::origins::Origins;
use super::{Boundaries, head, in_place, linked};
use crate::finding::{Code, Result, fail};
use crate::git::{OwnRepository, Repo};
use crate::run::config::RunConfig;
use crate::run::directory::{Id, RunDir, RunManifest, RunProgress, own_branch};

/// Makes the work tree if it is not there: at the start, in a new clone, or after it was deleted.
pub fn open(
    project: &Repo,
    run_dir: &RunDir,
    manifest: &RunManifest,
    progress: &mut RunProgress,
) -> Result<Boundaries> {
    if manifest.in_place {
        return in_place::open(run_dir, manifest, progress);
    }
    linked::convert(project, run_dir)?;
    let branch = own_branch(&run_dir.name);
    head::check_branch_is_free(project, &branch)?;
    // Until the first checkpoint, a work tree may be half made, and holds nothing of value.
    let is_new =
        !progress.has_started() || run_dir.is_making_work_tree() || !is_own(run_dir, &run_dir.work_tree());
    let path = if is_new { clear_a_place(project, run_dir, progress)? } else { run_dir.work_tree() };
    let (repo, own) = (view(run_dir, &path)?, OwnRepository::at(&path));
    own.borrow_from(&repo)?;
    let lacks_index = !repo.has_index();
    if is_new {
        repo.fill_work_tree(progress.boundary()?)?;
    }
    let new_tip = if is_new { None } else { head::take_operators_commits(&repo, &own, &branch, progress)? };
    let boundaries = Boundaries::open(repo, Some(own), Some(branch), run_dir.chain_ref(), progress)?;
    if let Some(tip) = new_tip {
        boundaries.track_added(progress.tip.0, tip)?;
        progress.tip = Id(tip);
    }
    if lacks_index || new_tip.is_some() {
        boundaries.move_branch(progress.tip.0)?;
    }
    OwnRepository::at(&path).set_owner(&run_dir.project)?;
    run_dir.finish_work_tree()?;
    Ok(boundaries)
}

/// The user's repository, with the run's checkout at `path` as its work tree.
pub(super) fn view(run_dir: &RunDir, path: &Path) -> Result<Repo> {
    let refname = format!("refs/heads/{}", own_branch(&run_dir.name));
    run_dir.open_repo(&run_dir.project)?.view_of(path, &run_dir.name, &refname)
}

/// Whether the checkout at `path` is this run's. It still is after the project has moved, and after it was copied
/// it is the original's.
pub(super) fn is_own(run_dir: &RunDir, path: &Path) -> bool {
    // The project of a run whose checkout lies inside it is told by that alone.
    let is_project =
        |owner: PathBuf| owner == run_dir.project || !owner.exists() || path.starts_with(&run_dir.project);
    OwnRepository::at(path).owner().is_some_and(is_project)
}

/// An empty folder for a new checkout.
fn clear_a_place(project: &Repo, run_dir: &RunDir, progress: &mut RunProgress) -> Result<PathBuf> {
    let earlier = run_dir.work_tree();
    let is_half_made =
        run_dir.is_making_work_tree() || (!progress.has_started() && is_own(run_dir, &earlier));
    if is_half_made {
        run_dir.discard_work_tree()?;
    }
    let is_empty = std::fs::remove_dir(&earlier).is_ok() || !earlier.exists();
    let is_anothers = OwnRepository::at(&earlier).owner().is_some() || earlier.join(".git").is_file();
    if !is_empty && progress.has_started() && !is_anothers {
        return fail(
            Code::SystemError,
            format!("{} is no longer a work tree of this repository", earlier.display()),
            "move it away, and the run makes a new one from its last boundary",
        );
    }
    project.remove_view(&run_dir.name)?;
    Origins::forget(run_dir)?;
    progress.is_set_up = false;
    run_dir.claim_work_tree(&RunConfig::read(&run_dir.project)?.work_trees(&run_dir.project))
}
