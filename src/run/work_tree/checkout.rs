//! Making the checkout that a run works in, finding it again, and removing it at the end.

use std::path::{Path, PathBuf};

use super::head::tip_moved_by_operator;
use super::{Boundaries, in_place};
use crate::finding::{Code, Result, fail};
use crate::git::Repo;
use crate::run::config::RunConfig;
use crate::run::directory::{Id, RunDir, RunManifest, RunProgress};
use crate::{gate, text};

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
    let mut path = run_dir.work_tree();
    // Until the first checkpoint, a work tree may be half made, and holds nothing of value.
    let is_new = !progress.has_started() || !project.has_work_tree(&path);
    if is_new {
        path = create(project, run_dir, progress)?;
    }
    let repo = run_dir.open_repo(&path)?;
    let branch = manifest.branch(&run_dir.name);
    if !is_new && let Some(tip) = tip_moved_by_operator(&repo, branch.as_deref(), progress)? {
        progress.tip = Id(tip);
    }
    let boundaries = Boundaries::open(repo, branch, run_dir.chain_ref(), progress.boundary()?)?;
    if is_new {
        boundaries.move_branch(progress.tip.0)?;
    }
    Ok(boundaries)
}

fn create(project: &Repo, run_dir: &RunDir, progress: &mut RunProgress) -> Result<PathBuf> {
    let earlier = run_dir.work_tree();
    let is_empty = std::fs::remove_dir(&earlier).is_ok() || !earlier.exists();
    if !is_empty && progress.has_started() && !belongs_to_another_repository(project, &earlier) {
        return fail(
            Code::SystemError,
            format!("{} is no longer a work tree of this repository", earlier.display()),
            "move it away, and the run makes a new one from its last boundary",
        );
    }
    let path = if !is_empty && project.is_linked_from(&earlier) {
        earlier
    } else {
        run_dir.claim_work_tree(&RunConfig::read(&run_dir.project)?.work_trees(&run_dir.project))?
    };
    run_dir.open_repo(&run_dir.project)?.add_work_tree(&path, progress.boundary()?)?;
    progress.is_set_up = false;
    Ok(path)
}

/// Whether another repository has its work tree at `path`, as the original has when this one is a copy.
fn belongs_to_another_repository(project: &Repo, path: &Path) -> bool {
    path.join(".git").is_file() && crate::git::git_dir_of(path).exists() && !project.is_linked_from(path)
}

/// Removes the work tree of a complete run. If it has to stay, returns a note that says why.
pub fn retire(project: &Repo, run_dir: &RunDir) -> Option<String> {
    let path = run_dir.work_tree();
    let is_disposable =
        |ignored: &Path| ignored.starts_with(".gitagent") || gate::is_replaceable(&path, ignored);
    let holds = project.retire_work_tree(&path, is_disposable).ok()??;
    let path = text::shell_word(&path.to_string_lossy());
    Some(format!(
        "the work tree stays, since it holds {holds}; `git worktree remove --force {path}` deletes it"
    ))
}
