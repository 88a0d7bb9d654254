//! Files that git ignores only because of the change. They are no part of what lands, so a gate must
//! not see them.

use std::path::{Path, PathBuf};

use super::dependencies;
use super::origin::Surroundings;
use crate::ecosystem;
use crate::finding::Result;
use crate::git::{Repo, Snapshot};

const RULES: &str = ".gitignore";

/// What git ignores in the work tree, as paths from its top.
#[derive(Default)]
pub struct Ignored {
    /// The rules from before the change ignore these too.
    pub as_before: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
}

impl Ignored {
    pub fn read(repo: &Repo, before: &Snapshot) -> Result<Self> {
        Self::sort(repo.root()?, repo.ignored()?, before)
    }

    /// Like [`Ignored::read`], at the moment at which `work_tree` was read.
    pub fn in_work_tree(work_tree: &Snapshot, before: &Snapshot) -> Result<Self> {
        Self::sort(work_tree.repo.root()?, work_tree.ignored.to_vec(), before)
    }

    fn sort(root: &Path, mut all: Vec<PathBuf>, before: &Snapshot) -> Result<Self> {
        all.retain(|path| !belongs_to_gantry(path));
        let ignored_before = before.ignores(&all)?;
        let (as_before, hidden) =
            all.into_iter().partition(|path| ignored_before.contains(path) || is_made_by_a_tool(root, path));
        Ok(Self { as_before, hidden })
    }
}

/// The work tree's files that git ignores now, and would not under the rules of `before`.
pub fn newly_ignored(repo: &Repo, before: &Snapshot) -> Result<Vec<PathBuf>> {
    Ok(Ignored::read(repo, before)?.hidden)
}

/// `None` if the change leaves every `.gitignore` alone, which spares listing the ignored files.
pub fn by_changed_rules(subject: &Snapshot, before: &Snapshot) -> Result<Option<Ignored>> {
    let changes_rules =
        subject.changes_since(before)?.iter().any(|change| Path::new(&change.path).ends_with(RULES));
    let root = subject.repo.root()?;
    let mut ignored_rules = subject.ignored.iter().filter(|path| path.ends_with(RULES));
    let hides_rules = ignored_rules.any(|path| !belongs_to_gantry(path) && !is_made_by_a_tool(root, path));
    if changes_rules || hides_rules {
        return Ignored::read(subject.repo, before).map(Some);
    }
    Ok(None)
}

fn belongs_to_gantry(path: &Path) -> bool {
    path.starts_with(".gitagent") || path.starts_with(".gantry")
}

/// Installed packages, caches, and the other folders in which tools put a `.gitignore` that ignores everything.
/// Nobody has watched these files being made, so it takes a package manager's or a tool's marker.
fn is_made_by_a_tool(root: &Path, path: &Path) -> bool {
    let is_tool_folder = |folder: &Path| {
        dependencies::is_installed(root, folder)
            || ecosystem::python::is_environment(&root.join(folder))
            || [".husky/_", ".idea", ".jj", ".hypothesis"].iter().any(|name| folder.ends_with(name))
    };
    Surroundings::of(root, path) == Surroundings::Cache
        || path.ancestors().filter(|folder| !folder.as_os_str().is_empty()).any(is_tool_folder)
}
