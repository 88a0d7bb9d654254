//! An index beside git's own, so that nothing which others stage, hide or lock affects what it records.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::{Git, Oid, Repo};
use crate::finding::{Context, Result};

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
        let _ = fs::remove_file(&self.path);
        // Starting from a copy of git's own index spares git from reading every file again.
        if let Ok(modified) = fs::metadata(&repo.index).and_then(|meta| meta.modified()) {
            fs::copy(&repo.index, &self.path)
                .and_then(|_| fs::File::options().write(true).open(&self.path))
                .and_then(|file| file.set_modified(modified))
                .trying_to("copy git's index")?;
        }
        self.git(repo).args(["read-tree", "--reset", &commit.to_string()]).bytes().map(drop)
    }

    /// Returns a tree of the work tree's files as they are now.
    pub fn record_files(&mut self, repo: &Repo) -> Result<Oid> {
        self.git(repo).args(["add", "--all", "--sparse", "--no-warn-embedded-repo"]).bytes()?;
        if let Some((checksum, tree)) = &self.last_written
            && self.checksum().as_ref() == Some(checksum)
        {
            return Ok(*tree);
        }
        let tree = self.git(repo).arg("write-tree").id()?;
        self.last_written = self.checksum().map(|checksum| (checksum, tree));
        Ok(tree)
    }

    /// Replaces the recorded files in the work tree with those of `tree`.
    pub fn check_out(&self, repo: &Repo, tree: Oid) -> Result<()> {
        let read_tree = self.git(repo).args(["read-tree", "--reset", "-u", "--no-recurse-submodules"]);
        read_tree.arg(tree.to_string()).bytes().map(drop)
    }

    /// The caller must know that no git process is using the index.
    pub fn remove_stale_lock(&self) {
        let _ = fs::remove_file(self.path.with_added_extension("lock"));
    }

    fn git(&self, repo: &Repo) -> Git {
        // Without its checksum, an index would not show that it has changed.
        repo.git()
            .without_hooks()
            .args(["-c", "index.skipHash=false", "-c", "core.ignoreStat=false"])
            .env("GIT_INDEX_FILE", &self.path)
    }

    fn checksum(&self) -> Option<Vec<u8>> {
        const LENGTH: u64 = 20;
        let file = fs::File::open(&self.path).ok()?;
        let start = file.metadata().ok()?.len().checked_sub(LENGTH)?;
        let mut checksum = vec![0; LENGTH as usize];
        file.read_exact_at(&mut checksum, start).ok()?;
        Some(checksum)
    }
}
