//! The user's linked work trees.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::Repo;
use crate::finding::Result;
use crate::os;

/// The git directory of the work tree whose top is `root`. This starts no process, so each step can ask.
pub fn git_dir_of(root: &Path) -> PathBuf {
    let dot_git = root.join(".git");
    gix::discover::path::from_gitdir_file(&dot_git).unwrap_or(dot_git)
}

impl Repo {
    /// Each work tree that still exists, with the full name of its branch, if it is on one.
    fn work_trees(&self) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        // `-z` needs git 2.36. Without it a path may span lines, so it is ended by the line that must follow it.
        static RECORD: LazyLock<Regex> = LazyLock::new(|| {
            let pattern =
                r"(?ms-u)^worktree (?<path>.*?)\n(?:bare|HEAD [0-9a-f]+)\n(?:branch (?<branch>[^\n]*))?";
            Regex::new(pattern).expect("the pattern is valid")
        });
        let listing = self.git().args(["worktree", "list", "--porcelain"]).bytes()?;
        let mut trees: Vec<(PathBuf, Vec<u8>)> = Vec::new();
        for record in RECORD.captures_iter(&listing) {
            let branch = record.name("branch").map(|name| name.as_bytes().to_vec());
            trees.push((os::path_of_bytes(&record["path"]).into(), branch.unwrap_or_default()));
        }
        trees.retain(|(path, _)| path.join(".git").exists());
        Ok(trees)
    }

    pub fn other_work_trees(&self) -> Result<Vec<PathBuf>> {
        Ok(self
            .work_trees()?
            .into_iter()
            .map(|(path, _)| path)
            .filter(|path| Some(path) != self.root.as_ref())
            .collect())
    }

    /// The work tree in which `branch` is checked out.
    pub fn work_tree_on(&self, branch: &str) -> Result<Option<PathBuf>> {
        let refname = format!("refs/heads/{branch}");
        Ok(self.work_trees()?.into_iter().find(|(_, on)| on == refname.as_bytes()).map(|(path, _)| path))
    }

    /// The git directory of the work tree whose top is `path`, if that is linked to this repository.
    pub(super) fn own_git_dir(&self, path: &Path) -> Option<PathBuf> {
        git_dir_of(path).canonicalize().ok().filter(|it| it.starts_with(self.common_dir.join("worktrees")))
    }

    /// Like [`Repo::own_git_dir`], but the link is mended if the repository has moved. After a repository is copied, the
    /// original still owns its work trees, but for those that were copied with it.
    pub fn linked_git_dir(&self, path: &Path) -> Option<PathBuf> {
        let own = || self.own_git_dir(path);
        let is_inside = self.root.as_ref().is_some_and(|root| path.starts_with(root));
        if own().is_none() && path.join(".git").is_file() && (is_inside || !git_dir_of(path).exists()) {
            self.git().args(["worktree", "repair"]).arg(path).bytes().ok()?;
        }
        own()
    }

    /// Frees the branch that is checked out, and changes neither the index nor the files.
    pub fn detach_head(&self) -> Result<()> {
        self.git().without_hooks().args(["update-ref", "--no-deref", "HEAD", "HEAD"]).bytes().map(drop)
    }
}
