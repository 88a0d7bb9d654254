//! A stored run may have a linked work tree of the user's repository as its checkout. This gives it a repository of
//! its own, and leaves every file where it is.

use std::fs;
use std::path::{Path, PathBuf};

use super::checkout;
use super::origins::Origins;
use crate::files;
use crate::finding::{Context, Result};
use crate::gate::origin::{Origin, Surroundings};
use crate::git::{self, ExactPaths, OwnRepository, Repo};
use crate::run::directory::{RunDir, own_branch};

/// Such a run's list of the ignored files that its steps have made.
const LEFTOVERS: &str = "ignored-by-agents.json";

pub(super) fn convert(project: &Repo, run_dir: &RunDir) -> Result<()> {
    const CONVERTING: &str = "give the run's work tree a repository of its own";
    let root = run_dir.work_tree();
    let Some(old) = project.linked_git_dir(&root) else { return Ok(()) };
    let view = checkout::view(run_dir, &root)?;
    for name in ["MERGE_HEAD", "MERGE_MSG", "index"].into_iter().filter(|name| old.join(name).exists()) {
        fs::copy(old.join(name), view.git_dir().join(name)).trying_to(CONVERTING)?;
    }
    let linked = Repo::open(&root)?;
    let head = linked.resolve("HEAD")?;
    linked.detach_head()?;
    fs::remove_file(root.join(".git")).trying_to(CONVERTING)?;
    let own = OwnRepository::at(&root);
    own.set_owner(&run_dir.project)?;
    own.borrow_from(&view)?;
    own.follow(&view, &format!("refs/heads/{}", own_branch(&run_dir.name)))?;
    // Resuming keeps what was committed off the run's branch.
    if let Some(head) = head.filter(|&head| Some(head) != own.head(&view)) {
        own.detach_head(head)?;
    }
    // The submodules that a step has cloned keep their objects there. Git prunes it once the checkout is gone.
    if !old.join("modules").exists() {
        files::remove(&old).trying_to(CONVERTING)?;
    }
    Ok(())
}

/// Takes the files in the old list for an agent's, which keeps them, and withholds them from the last gates.
pub(super) fn adopt_leftovers(run_dir: &RunDir, repo: &Repo, origins: &mut Origins) -> Result<()> {
    let file = run_dir.folder.join(LEFTOVERS);
    let Ok(bytes) = files::read_at_most(&file, 1 << 30) else { return Ok(()) };
    let list: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let names = ["made", "by_gates"].into_iter().filter_map(|key| list[key].as_array()).flatten();
    let paths: ExactPaths = names.filter_map(|name| name.as_str().map(PathBuf::from)).collect();
    let root = repo.root()?;
    // A kill may have come while they were moved out of the way.
    let in_git_dir = git::git_dir_of(root).join(format!("gantry-{}.set-aside", run_dir.name));
    for aside in [root.with_added_extension("set-aside"), in_git_dir] {
        let is_aside = |path: &&Path| aside.join(path).exists() && !root.join(path).exists();
        for path in paths.iter().filter(is_aside) {
            let put_back =
                || files::make_way(root, path).and_then(|()| fs::rename(aside.join(path), root.join(path)));
            put_back().trying_to(format_args!("put back {}", path.display()))?;
        }
    }
    origins.watch(repo, &ExactPaths::default(), Origin::Operator)?;
    origins.edit(|record| {
        for (path, seen) in &mut record.paths {
            // Nothing was noted of what its agents did to the packages that it had borrowed.
            match Surroundings::of(root, path) {
                Surroundings::Packages if root != run_dir.project => {
                    (seen.0, record.has_changed_packages) = (Origin::Agent, true);
                }
                Surroundings::Cache if paths.covers(path) => seen.0 = Origin::Cache,
                _ if paths.covers(path) => seen.0 = Origin::Agent,
                _ => {}
            }
        }
    })?;
    files::remove(&file).trying_to("remove the old list of ignored files")
}
