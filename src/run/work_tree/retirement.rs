//! Removing the checkout of a run that is complete.

use super::origins::Origins;
use super::{checkout, copies, protected};
use crate::finding::{Context, Result};
use crate::gate::origin::Origin;
use crate::git::{OwnRepository, Repo};
use crate::run::directory::{RunDir, own_branch};
use crate::{files, text};

/// If the checkout has to stay, returns a note that says why.
pub fn retire(project: &Repo, run_dir: &RunDir) -> Option<String> {
    let path = text::shell_word(&run_dir.work_tree().to_string_lossy());
    let reason = match remove_unless_needed(project, run_dir) {
        Ok(holds) => format!("it holds {}", holds?),
        Err(error) => error.message,
    };
    Some(format!("the work tree stays, since {reason}; `rm -rf {path}` deletes it"))
}

/// Returns what the checkout holds that is nowhere else.
fn remove_unless_needed(project: &Repo, run_dir: &RunDir) -> Result<Option<String>> {
    let path = run_dir.work_tree();
    // Under this name, a checkout that a kill has left half removed is known for what it is.
    let doomed =
        path.with_file_name(format!(".gantry-removed-{}", path.file_name().unwrap_or_default().display()));
    let mut holds = None;
    if !project.has_view(&run_dir.name) {
        return Ok(None);
    } else if checkout::is_own(run_dir, &path) {
        holds = what_is_only_in(&checkout::view(run_dir, &path)?, run_dir)?;
        if holds.is_none() {
            std::fs::rename(&path, &doomed).trying_to("remove it")?;
        }
    }
    files::remove_own_folder(&doomed).trying_to(format_args!("remove {}", doomed.display()))?;
    project.remove_view(&run_dir.name)?;
    let manifest = run_dir.manifest()?;
    if manifest.reviews.is_some() && holds.is_none() {
        project.delete_ref(&format!("refs/heads/{}", own_branch(&run_dir.name)), manifest.start_commit.0)?;
    }
    Ok(holds)
}

fn what_is_only_in(view: &Repo, run_dir: &RunDir) -> Result<Option<String>> {
    let mut origins = Origins::open(run_dir);
    let protected = protected::read(run_dir)?;
    origins.watch(view, &protected, Origin::Operator)?;
    let record = origins.record();
    // A reviewer is told that what it leaves is thrown away.
    let only_reviews = run_dir.manifest()?.reviews.is_some();
    let is_kept = |origin: Origin| !(origin.is_made_again() || (only_reviews && origin == Origin::Agent));
    let kept = record.files(is_kept).filter(|path| !record.made_again.contains(*path));
    let ignored = text::list_paths(kept);
    let refs = text::list(OwnRepository::at(view.root()?).refs_of_its_own(view));
    let reasons = [
        (!ignored.is_empty()).then(|| format!("ignored files ({ignored})")),
        (!refs.is_empty()).then(|| format!("commits that your repository lacks ({refs})")),
        view.has_work_of_its_own(&protected)?.then(|| "changes or repositories of its own".to_owned()),
    ];
    let reasons = Vec::from_iter(reasons.into_iter().flatten());
    if !reasons.is_empty() {
        return Ok(Some(reasons.join(", and ")));
    }
    for place in record.outermost(|origin| origin == Origin::Gate) {
        copies::keep_small_files(run_dir, view.root()?, record, &place)?;
    }
    Ok(None)
}
