//! A Planner's audit in the checkout of a run that waits for one.

use super::origins::Origins;
use super::{checkout, protected};
use crate::finding::Result;
use crate::gate::origin::Origin;
use crate::git::{OwnRepository, Repo};
use crate::run::directory::{RunDir, own_branch};

/// The run that has `repo` as its checkout, and the view of that.
fn run_in(repo: &Repo) -> Result<Option<(RunDir, Repo)>> {
    let root = repo.root()?;
    let Some(run_dir) = RunDir::working_in(repo)?.filter(|run_dir| run_dir.holder().is_none()) else {
        return Ok(None);
    };
    if !checkout::is_own(&run_dir, root) || !Repo::open(&run_dir.project)?.has_view(&run_dir.name) {
        return Ok(None);
    }
    Ok(Some((run_dir.clone(), checkout::view(&run_dir, root)?)))
}

/// Runs `gates`. In a run's checkout, what they write counts as a gate's, and so does not keep the checkout.
pub fn while_gates_run<T>(repo: &Repo, gates: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some((run_dir, view)) = run_in(repo)? else { return gates() };
    let (mut origins, protected) = (Origins::open(&run_dir), protected::read(&run_dir)?);
    origins.watch(&view, &protected, Origin::Gate)?;
    let result = gates();
    origins.watch(&view, &protected, Origin::Operator)?;
    result
}

/// In a run's checkout, brings the new commits of its branch to the user's repository, from where they push it.
pub fn share_commits(repo: &Repo) -> Result<()> {
    let Some((run_dir, view)) = run_in(repo)? else { return Ok(()) };
    let (own, branch) = (OwnRepository::at(repo.root()?), own_branch(&run_dir.name));
    let refname = format!("refs/heads/{branch}");
    let (Some(new), Some(old)) = (own.tip(&view, &refname), view.resolve(&refname)?) else { return Ok(()) };
    own.hand_over(&view, new, old)?;
    // Otherwise resuming says what is in the way.
    if view.contains(new, old)? && view.work_tree_on(&branch)?.is_none() {
        view.set_ref(&refname, new)?;
    }
    Ok(())
}
