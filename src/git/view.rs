//! The user's repository, with a checkout that Gantry has made as its work tree.
//!
//! Through a view, git takes the objects, refs, settings and ignore rules from the user's repository, and never
//! reads the checkout's own. Its HEAD and index lie in a small git directory, like that of a linked work tree.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Environment, ExactPaths, Objects, Oid, Repo};
use crate::finding::{Context, Result};
use crate::{atomic, files, os};

impl Repo {
    fn folder_of_view(&self, name: &str) -> PathBuf {
        self.private_folder().join("views").join(name)
    }

    /// The view called `name` of the checkout at `root`. A new one has no index yet, and HEAD is on `refname`.
    pub fn view_of(&self, root: &Path, name: &str, refname: &str) -> Result<Repo> {
        let git_dir = self.folder_of_view(name);
        let view = Repo {
            root: Some(root.to_owned()),
            objects: Objects::open(&self.common_dir.join("objects"), &self.common_dir, self.objects.hash)?,
            common_dir: self.common_dir.clone(),
            index: git_dir.join("index"),
            environment: Environment::Isolated,
            mark: self.mark.clone(),
            has_plain_refs: false,
            is_view: true,
            tracked_env_files: Default::default(),
            git_dir,
        };
        if !view.has_index() {
            let attempt = || {
                files::remove(&view.git_dir)?;
                atomic::write(&view.git_dir.join("commondir"), b"../../..\n")?;
                if self.common_dir.join("reftable").is_dir() {
                    fs::create_dir(view.git_dir.join("reftable"))?;
                }
                atomic::write(&view.git_dir.join("HEAD"), format!("ref: {refname}\n").as_bytes())
            };
            attempt().trying_to(format_args!("make {}", view.git_dir.display()))?;
            view.put_head_on(refname)?;
        }
        Ok(view)
    }

    pub fn has_index(&self) -> bool {
        self.index.exists()
    }

    pub fn has_view(&self, name: &str) -> bool {
        self.folder_of_view(name).exists()
    }

    pub fn remove_view(&self, name: &str) -> Result<()> {
        let folder = self.folder_of_view(name);
        files::remove(&folder).trying_to(format_args!("remove {}", folder.display()))
    }

    /// Writes the files of `commit` into an empty work tree.
    pub fn fill_work_tree(&self, commit: Oid) -> Result<()> {
        let read_tree =
            self.git().without_hooks().args(["read-tree", "--reset", "-u", "--no-recurse-submodules"]);
        read_tree.arg(commit.to_string()).bytes().map(drop)
    }

    pub fn reset_index(&self, commit: Oid) -> Result<()> {
        self.git().without_hooks().args(["read-tree", "--reset", &commit.to_string()]).bytes().map(drop)
    }

    /// Has the index describe these files as they are. Their content is not stored.
    pub fn note_in_index(&self, paths: &ExactPaths) -> Result<()> {
        let update = self.git().without_hooks().args(["update-index", "--add", "--remove", "--replace"]);
        update.args(["--info-only", "-z", "--stdin"]).input(paths.to_listing()).bytes().map(drop)
    }

    /// The paths at which the index differs from `commit`.
    pub fn staged_unlike(&self, commit: Oid) -> Result<ExactPaths> {
        let diff =
            self.git().args(["diff-index", "--cached", "--name-only", "-z", &commit.to_string(), "--"]);
        Ok(ExactPaths::from_listing(&diff.bytes()?))
    }

    /// Whether the work tree has changes, or a repository inside it has commits, that may be nowhere else.
    /// The untracked files that `left_out` covers do not count.
    pub fn has_work_of_its_own(&self, left_out: &ExactPaths) -> Result<bool> {
        let status =
            self.git().args(["status", "-z", "--porcelain", "--no-renames", "--untracked-files=all"]);
        let listing = status.arg("--ignore-submodules=none").bytes()?;
        let is_left_out = |line: &[u8]| {
            line.strip_prefix(b"?? ").is_some_and(|path| left_out.covers(os::path_of_bytes(path)))
        };
        let has_changes = listing.split(|&byte| byte == 0).any(|line| !line.is_empty() && !is_left_out(line));
        Ok(has_changes || self.has_submodule_commits()?)
    }

    /// Makes in the work tree the changes between two commits. Git refuses if uncommitted files are in the way.
    pub fn carry_files(&self, from: Oid, to: Oid) -> Result<()> {
        self.git().without_hooks().args(["update-index", "-q", "--refresh"]).output()?;
        let read_tree = self.git().without_hooks().args(["read-tree", "-m", "-u", "--no-recurse-submodules"]);
        read_tree.args([from, to].map(|id| id.to_string())).bytes().map(drop)
    }
}
