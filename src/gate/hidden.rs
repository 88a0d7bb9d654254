//! Files that git ignores only because of the change. They are no part of what lands, so a gate must
//! not see them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::dependencies;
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

    /// Counts the work tree's `paths` as hidden too, unless a tool made them or `subject` holds them.
    pub fn withholding(mut self, subject: &Snapshot, paths: &[PathBuf]) -> Result<Self> {
        let root = subject.repo.root()?;
        let mut hidden: BTreeSet<PathBuf> = self.hidden.into_iter().collect();
        for path in paths {
            let name = path.to_string_lossy();
            let is_exempt = belongs_to_gantry(path) || is_made_by_a_tool(root, path);
            let is_there = root.join(path).symlink_metadata().is_ok();
            if is_there && !is_exempt && subject.entry(&name)?.is_none() && !subject.has_directory(&name)? {
                hidden.insert(path.clone());
            }
        }
        self.as_before.retain(|path| !hidden.contains(path));
        Ok(Self { hidden: hidden.into_iter().collect(), ..self })
    }
}

/// Those of the work tree's `paths` that [`Ignored::withholding`] would hide.
pub fn hidden_among(subject: &Snapshot, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    Ok(Ignored::default().withholding(subject, paths)?.hidden)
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

/// Installed packages, and the folders in which tools put a `.gitignore` that ignores everything.
fn is_made_by_a_tool(root: &Path, path: &Path) -> bool {
    let is_tool_folder = |folder: &Path| {
        dependencies::has_marker(&root.join(folder))
            || [".husky/_", ".idea", ".jj", ".hypothesis"].iter().any(|name| folder.ends_with(name))
    };
    dependencies::is_installed(root, path)
        || path.ancestors().filter(|folder| !folder.as_os_str().is_empty()).any(is_tool_folder)
}
