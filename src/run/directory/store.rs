//! Saving a run's own files as git objects, without starting git.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::finding::{Context, Result};
use crate::git::{self, EntryKind, ExactPaths, Oid, Repo, TreeEntry};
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

    /// Returns `None` for what is missing, or is neither file, folder nor link.
    pub fn put(&mut self, path: &Path) -> Result<Option<TreeEntry>> {
        let reading = format!("read {}", path.display());
        let Ok(meta) = path.symlink_metadata() else { return Ok(None) };
        let entry = if meta.is_dir() {
            let names = fs::read_dir(path).trying_to(&reading)?.flatten().map(|entry| entry.file_name());
            let mut names: Vec<_> = names.filter(|name| name != ".git" && name != ".gantry").collect();
            if !self.left_out.covers(path) {
                names.retain(|name| !self.left_out.covers(&path.join(name)));
            }
            TreeEntry::folder(self.put_some(path, names)?)
        } else if meta.is_symlink() {
            let target = path.read_link().trying_to(&reading)?;
            TreeEntry { kind: EntryKind::Symlink, id: self.repo.write_blob(os::bytes_of_path(&target))? }
        } else if meta.is_file() {
            let kind = if os::owner_may_execute(&meta) { EntryKind::Executable } else { EntryKind::File };
            TreeEntry { kind, id: self.put_file(path, &meta, &reading)? }
        } else {
            return Ok(None);
        };
        Ok(Some(entry))
    }

    fn put_file(&mut self, path: &Path, meta: &fs::Metadata, reading: &str) -> Result<Oid> {
        const LARGEST_IN_MEMORY: u64 = 1 << 20;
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

    /// Returns a tree of just these entries of `folder`.
    pub fn put_some(
        &mut self,
        folder: &Path,
        names: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Oid> {
        let mut entries = Vec::new();
        for name in names {
            if let Some(entry) = self.put(&folder.join(name.as_ref()))? {
                entries.push((os::bytes_of_path(&name).to_vec(), entry));
            }
        }
        self.repo.write_tree(entries)
    }
}
