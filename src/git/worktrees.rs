//! Linked work trees, and moving a branch that one of them may have checked out.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Oid, Repo};
use crate::finding::{Context, Result};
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

    /// Whether `path` is a finished work tree of this repository. Its links are mended if it has moved.
    pub fn has_work_tree(&self, path: &Path) -> bool {
        let belongs = || {
            Repo::open(path)
                .is_ok_and(|other| other.common_dir == self.common_dir && other.root.as_deref() == Some(path))
        };
        // After a repository is copied, the original still owns its work trees, but for those copied with it.
        let belongs_elsewhere =
            || git_dir_of(path).exists() && !self.root.as_ref().is_some_and(|root| path.starts_with(root));
        let repair = || self.git().args(["worktree", "repair"]).arg(path).bytes().is_ok();
        path.join(".git").exists() && (belongs() || (!belongs_elsewhere() && repair() && belongs()))
    }

    /// Whether `path` was begun as a work tree of this repository, finished or not.
    pub fn is_linked_from(&self, path: &Path) -> bool {
        git_dir_of(path)
            .canonicalize()
            .is_ok_and(|folder| folder.starts_with(self.common_dir.join("worktrees")))
    }

    /// Makes a work tree at `commit` with HEAD detached, over whatever an earlier try left.
    pub fn add_work_tree(&self, path: &Path, commit: Oid) -> Result<()> {
        if path.exists() {
            std::fs::remove_dir_all(path).trying_to(format_args!("clear {}", path.display()))?;
        }
        let add =
            self.git().without_hooks().args(["worktree", "add", "--quiet", "--force", "--force", "--detach"]);
        add.arg(path).arg(commit.to_string()).bytes().map(drop)
    }

    /// Removes a linked work tree, unless it holds something that no commit has. Then its HEAD is
    /// detached, so that the branch is free, and this says what it holds. The ignored
    /// paths that `is_disposable` accepts, do not count.
    pub fn retire_work_tree(
        &self,
        path: &Path,
        is_disposable: impl Fn(&Path) -> bool,
    ) -> Result<Option<String>> {
        if !self.has_work_tree(path) {
            return Ok(None);
        }
        let tree = Repo::open(path)?;
        let ignored: Vec<String> = tree
            .ignored()?
            .iter()
            .filter(|path| !is_disposable(path))
            .map(|path| path.display().to_string())
            .collect();
        // Without `--force`, git would keep every work tree that has a submodule.
        let status = tree.git().args([
            "status",
            "--porcelain",
            "--untracked-files=normal",
            "--ignore-submodules=none",
        ]);
        let is_clean = ignored.is_empty() && status.bytes()?.is_empty() && !tree.has_submodule_commits()?;
        if is_clean && self.git().args(["worktree", "remove", "--force"]).arg(path).answer()?.is_some() {
            return Ok(None);
        }
        tree.git().without_hooks().args(["checkout", "--quiet", "--detach"]).bytes()?;
        Ok(Some(if ignored.is_empty() {
            "changes or repositories of its own".to_owned()
        } else {
            format!("ignored files ({})", crate::text::list(ignored))
        }))
    }

    /// Moves `branch` forward, and its checkout with it. Git refuses if uncommitted files are in the way.
    pub fn fast_forward(&self, branch: &str, from: Oid, to: Oid) -> Result<()> {
        let (refname, to) = (format!("refs/heads/{branch}"), to.to_string());
        match self.work_trees()?.into_iter().find(|(_, on)| on == refname.as_bytes()) {
            Some((path, _)) => {
                let checkout = Repo { mark: self.mark.clone(), ..Repo::open(&path)? };
                let merge = checkout.git().args([
                    "-c",
                    "gc.auto=0",
                    "-c",
                    "maintenance.auto=false",
                    "merge",
                    "--quiet",
                    "--ff-only",
                ]);
                merge.args(["--no-autostash", "--no-overwrite-ignore", "--no-squash", &to]).bytes()
            }
            None => self.git().args(["update-ref", &refname, &to, &from.to_string()]).bytes(),
        }
        .map(drop)
    }
}
