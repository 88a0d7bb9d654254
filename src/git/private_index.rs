//! An index beside git's own, so that nothing which others stage, hide or lock affects what it records.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Change, ExactPaths, Git, Oid, Repo};
use crate::finding::{Context, Result};
use crate::os;

pub struct PrivateIndex {
    path: PathBuf,
    /// The index's checksum when a tree was last written from it, and that tree.
    last_written: Option<(Vec<u8>, Oid)>,
}

impl PrivateIndex {
    /// The index is a file called `name` in git's folder. Call [`PrivateIndex::reset`] before using it.
    pub fn new(repo: &Repo, name: &str) -> Self {
        Self { path: repo.git_dir.join(name), last_written: None }
    }

    /// Makes the index hold the files of `commit`, and leaves the work tree alone.
    pub fn reset(&mut self, repo: &Repo, commit: Oid) -> Result<()> {
        self.remove();
        // Starting from a copy of git's own index spares git from reading every file again.
        if let Ok(modified) = fs::metadata(&repo.index).and_then(|meta| meta.modified()) {
            fs::copy(&repo.index, &self.path)
                .and_then(|_| fs::File::options().write(true).open(&self.path))
                .and_then(|file| file.set_modified(modified))
                .trying_to("copy git's index")?;
        }
        self.git(repo).args(["read-tree", "--reset", &commit.to_string()]).bytes().map(drop)
    }

    /// Like [`PrivateIndex::reset`], and every file will be read again.
    pub fn reset_unread(&mut self, repo: &Repo, commit: Oid) -> Result<()> {
        self.remove();
        self.git(repo).args(["read-tree", &commit.to_string()]).bytes().map(drop)
    }

    /// Returns a tree of the work tree's files as they are now. Untracked files that `left_out` covers
    /// are not read, even if git does not ignore them.
    /// `hide` may have git ignore some of the untracked files, and says whether it has.
    pub fn record_files(
        &mut self,
        repo: &Repo,
        left_out: &ExactPaths,
        hide: impl FnOnce(&ExactPaths) -> Result<bool>,
    ) -> Result<Oid> {
        let mut untracked = self.untracked(repo)?;
        if hide(&untracked)? {
            untracked = self.untracked(repo)?;
        }
        // Git refuses a nested repository until it has a commit, and then records it as a submodule for good.
        let nested = nested_among(repo, &untracked)?;
        let is_left_out = |path: &Path| left_out.covers(path) || nested.covers(path);
        let add = self.git(repo).args(["add", "--sparse", "--no-warn-embedded-repo"]);
        if untracked.iter().any(is_left_out) {
            add.arg("--update").bytes()?;
            self.track(repo, &untracked.iter().filter(|path| !is_left_out(path)).map(Into::into).collect())?;
        } else {
            add.arg("--all").bytes()?;
        }
        if let Some((checksum, tree)) = &self.last_written
            && self.checksum().as_ref() == Some(checksum)
        {
            return Ok(*tree);
        }
        let tree = self.git(repo).arg("write-tree").id()?;
        self.last_written = self.checksum().map(|checksum| (checksum, tree));
        Ok(tree)
    }

    /// The untracked repositories in the work tree that are neither ignored, nor left out, nor submodules.
    pub fn nested_repositories(&self, repo: &Repo, left_out: &ExactPaths) -> Result<Vec<String>> {
        let nested = nested_among(repo, &self.untracked(repo)?)?;
        Ok(nested
            .iter()
            .filter(|path| !left_out.covers(path))
            .map(|path| path.to_string_lossy().into_owned())
            .collect())
    }

    pub fn untracked(&self, repo: &Repo) -> Result<ExactPaths> {
        let listing = self.git(repo).args(["ls-files", "-z", "--others", "--exclude-standard"]).bytes()?;
        Ok(ExactPaths::from_listing(&listing))
    }

    /// Records these files from now on, whether or not git ignores them.
    pub fn track(&self, repo: &Repo, paths: &ExactPaths) -> Result<()> {
        let update = self.git(repo).args(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
        update.input(paths.to_listing()).bytes().map(drop)
    }

    /// Returns `tree` with `changes` made to it. What the index held before is lost.
    pub fn apply(&self, repo: &Repo, tree: Oid, changes: &[Change]) -> Result<Oid> {
        let mut input = Vec::new();
        for Change { path, old, new } in changes {
            let line = match (new, old) {
                (Some(new), _) => format!("{} {}\t{path}\0", new.kind.mode(), new.id),
                (None, Some(old)) => format!("0 {}\t{path}\0", old.id),
                (None, None) => continue,
            };
            input.extend(line.bytes());
        }
        self.git(repo).args(["read-tree", &tree.to_string()]).bytes()?;
        self.git(repo).args(["update-index", "-z", "--index-info"]).input(input).bytes()?;
        self.git(repo).arg("write-tree").id()
    }

    /// Replaces the recorded files in the work tree with those of `tree`.
    pub fn check_out(&self, repo: &Repo, tree: Oid) -> Result<()> {
        let read_tree = self.git(repo).args(["read-tree", "--reset", "-u", "--no-recurse-submodules"]);
        read_tree.arg(tree.to_string()).bytes()?;
        repo.update_borrowed_submodules(self.git(repo))
    }

    pub fn remove(&self) {
        let _ = fs::remove_file(&self.path);
    }

    /// The caller must know that no git process is using the index.
    pub fn remove_stale_lock(&self) {
        let _ = fs::remove_file(self.path.with_added_extension("lock"));
    }

    fn git(&self, repo: &Repo) -> Git {
        // Without its checksum, an index would not show that it has changed. Each process makes this one anew, so
        // it need not be synced.
        repo.git()
            .without_hooks()
            .args(["-c", "index.skipHash=false", "-c", "core.ignoreStat=false", "-c", "core.fsync=objects"])
            .env("GIT_INDEX_FILE", &self.path)
    }

    fn checksum(&self) -> Option<Vec<u8>> {
        const LENGTH: u64 = 20;
        let file = fs::File::open(&self.path).ok()?;
        let start = file.metadata().ok()?.len().checked_sub(LENGTH)?;
        let mut checksum = vec![0; LENGTH as usize];
        os::read_exact_at(&file, &mut checksum, start).ok()?;
        Some(checksum)
    }
}

/// Among untracked files, git lists a folder only if it is a repository.
fn nested_among(repo: &Repo, untracked: &ExactPaths) -> Result<ExactPaths> {
    let root = repo.root()?;
    let is_folder = |path: &&Path| root.join(path).symlink_metadata().is_ok_and(|meta| meta.is_dir());
    let mut folders: Vec<&Path> = untracked.iter().filter(is_folder).collect();
    if !folders.is_empty() {
        let config = repo.git().args(["config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$"]);
        let submodules = config.answer()?.unwrap_or_default();
        folders.retain(|path| !submodules.contains(&format!("\n{}\0", path.display())));
    }
    Ok(folders.into_iter().map(Into::into).collect())
}
