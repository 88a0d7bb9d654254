//! Saving a run's own files as git objects, without starting git.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::TreeWriter;
use crate::finding::{Context, Result};
use crate::git::{self, ExactPaths, Oid, Repo};
use crate::os;

/// The one branch of a run directory's own repository.
const BRANCH: &str = "book";

/// While these stay the same, a file's content has not changed.
#[derive(Clone, Copy, PartialEq)]
struct FileVersion {
    inode: u64,
    size: u64,
    changed_at: SystemTime,
}

type BlobCache = HashMap<PathBuf, (FileVersion, Oid)>;

pub struct Store {
    repo: Repo,
    /// The files that were saved since the last commit.
    recent: BlobCache,
    /// The files that were saved for the last commit. Older ones are forgotten, to bound the memory.
    previous: BlobCache,
    left_out: ExactPaths,
}

impl Store {
    pub fn new(repo: Repo) -> Self {
        Self { repo, recent: BlobCache::new(), previous: BlobCache::new(), left_out: ExactPaths::default() }
    }

    /// A folder is saved without these paths, unless it lies in one of them itself.
    pub fn leave_out(&mut self, paths: ExactPaths) {
        self.left_out = paths;
    }

    /// Makes a run directory a repository.
    pub fn init(folder: &Path) -> Result<()> {
        git::init_with_plain_refs(folder, BRANCH).trying_to("make the book's repository")
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// Commits `tree` on the run directory's branch, unless `head` has that tree already.
    pub fn commit(&mut self, head: Option<Oid>, tree: Oid, message: &str) -> Result<Oid> {
        self.previous = std::mem::take(&mut self.recent);
        if let Some(head) = head
            && self.repo.commit(head).is_ok_and(|commit| commit.tree == tree)
        {
            return Ok(head);
        }
        let commit = self.repo.write_commit(tree, head.as_slice(), message)?;
        self.repo.overwrite_plain_branch(BRANCH, commit)?;
        Ok(commit)
    }
}

impl TreeWriter for Store {
    fn objects(&self) -> &Repo {
        &self.repo
    }

    fn leave_out(&self, folder: &Path, names: &mut Vec<OsString>) {
        if !self.left_out.covers(folder) {
            names.retain(|name| !self.left_out.covers(&folder.join(name)));
        }
    }

    fn put_file(&mut self, path: &Path, meta: &fs::Metadata) -> Result<Oid> {
        const LARGEST_IN_MEMORY: u64 = 1 << 20;
        let reading = format_args!("read {}", path.display());
        let version =
            FileVersion { inode: os::inode(meta), size: meta.len(), changed_at: os::changed_at(meta) };
        let id = match self.recent.get(path).or_else(|| self.previous.get(path)) {
            Some(&(known, id)) if known == version => id,
            _ if meta.len() > LARGEST_IN_MEMORY => {
                self.repo.write_blob_from(meta.len(), &mut fs::File::open(path).trying_to(reading)?)?
            }
            _ => self.repo.write_blob(&fs::read(path).trying_to(reading)?)?,
        };
        // File times are coarse, so a young file could change again without showing it.
        if version.changed_at.elapsed().is_ok_and(|age| age.as_secs() >= 2) {
            self.recent.insert(path.to_owned(), (version, id));
        }
        Ok(id)
    }
}
