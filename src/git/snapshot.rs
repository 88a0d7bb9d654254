//! A set of files: a commit's tree, or that tree with some paths replaced. The work tree is one of
//! the second kind, so commits and work trees are judged by the same code.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Entry, Kind, Oid, Repo, path_text};
use crate::finding::{Code, Finding, Result};
use crate::text;

/// Paths that differ from the tree. `None` is a deletion.
pub type Overlay = BTreeMap<String, Option<Entry>>;

#[derive(Clone)]
pub struct Snapshot<'r> {
    pub repo: &'r Repo,
    tree: Oid,
    overlay: Arc<Overlay>,
    /// Where the files outside the overlay lie unpacked, which is quicker to read.
    checkout: Option<&'r Path>,
    /// For a work tree: each `.gitignore` that is itself ignored, and so is no part of the snapshot.
    pub ignored_rules: Arc<[PathBuf]>,
    /// For a work tree: some of the files are missing from the disk on purpose, as in a sparse checkout.
    pub is_sparse: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    pub path: String,
    pub entry: Entry,
}

/// A path that differs. A rename is a deletion and an addition.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Change {
    pub fn verb(&self) -> &'static str {
        match (self.old, self.new) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ => "modified",
        }
    }
}

impl Repo {
    pub fn snapshot(&self, commit: Oid) -> Result<Snapshot<'_>> {
        Ok(Snapshot { tree: self.commit(commit)?.tree, ..self.empty_snapshot() })
    }

    pub fn empty_snapshot(&self) -> Snapshot<'_> {
        Snapshot {
            repo: self,
            tree: Oid::empty_tree(self.objects.hash),
            overlay: Arc::default(),
            checkout: None,
            ignored_rules: Arc::default(),
            is_sparse: false,
        }
    }
}

impl<'r> Snapshot<'r> {
    /// No larger file is read into memory, whatever it is needed for.
    pub const MAX_FILE_BYTES: u64 = 32 << 20;

    pub fn patched(&self, patch: impl IntoIterator<Item = (String, Option<Entry>)>) -> Self {
        let mut patched = self.clone();
        Arc::make_mut(&mut patched.overlay).extend(patch);
        patched
    }

    pub(super) fn checked_out_at(mut self, root: &'r Path) -> Self {
        self.checkout = Some(root);
        self
    }

    /// The paths that differ from the commit underneath.
    pub fn uncommitted(&self) -> impl Iterator<Item = &str> {
        self.overlay.keys().map(String::as_str)
    }

    pub fn is_uncommitted(&self, path: &str) -> bool {
        self.overlay.contains_key(path)
    }

    /// The file, symlink or submodule at `path`.
    pub fn entry(&self, path: &str) -> Result<Option<Entry>> {
        match self.overlay.get(path) {
            Some(entry) => Ok(*entry),
            None => Ok(self.stored(path)?.filter(|e| e.kind != Kind::Directory)),
        }
    }

    pub fn has_directory(&self, path: &str) -> Result<bool> {
        let inside = format!("{path}/");
        let later = (Bound::Included(inside.as_str()), Bound::Unbounded);
        let mut replaced =
            (self.overlay.range::<str, _>(later)).take_while(|(path, _)| path.starts_with(&inside));
        Ok(replaced.any(|(_, entry)| entry.is_some())
            || self.stored(path)?.is_some_and(|e| e.kind == Kind::Directory))
    }

    /// The entry in the tree itself, folders included.
    pub fn stored(&self, path: &str) -> Result<Option<Entry>> {
        let mut entry = Some(Entry { kind: Kind::Directory, id: self.tree });
        for name in path.split('/') {
            entry = entry.map(|folder| self.child(folder, name)).transpose()?.flatten();
        }
        Ok(entry)
    }

    fn child(&self, folder: Entry, name: &str) -> Result<Option<Entry>> {
        if folder.kind != Kind::Directory {
            return Ok(None);
        }
        let tree = self.repo.tree(folder.id)?;
        Ok(tree.binary_search_by(|(other, _)| other.as_str().cmp(name)).ok().map(|index| tree[index].1))
    }

    /// The folders at the top of the tree itself.
    pub fn top_folders(&self) -> Result<Vec<String>> {
        let tree = self.repo.tree(self.tree)?;
        let folders = tree.iter().filter(|(_, entry)| entry.kind == Kind::Directory);
        Ok(folders.map(|(name, _)| name.clone()).collect())
    }

    /// How many bytes [`Snapshot::read`] would give, found without reading them.
    pub fn size_of(&self, path: &str) -> Result<Option<u64>> {
        let entry = self.entry(path)?.filter(|e| e.kind != Kind::Submodule);
        entry.map(|entry| self.repo.blob_size(entry.id)).transpose()
    }

    /// The content of a regular file, or a symlink's target. A file past the limit is an error.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(entry) = self.entry(path)?.filter(|e| e.kind != Kind::Submodule) else {
            return Ok(None);
        };
        if self.repo.blob_size(entry.id)? > Self::MAX_FILE_BYTES {
            return too_large(path);
        }
        self.repo.blob(entry.id).map(Some)
    }

    pub fn read_text(&self, path: &str) -> Result<Option<String>> {
        Ok((self.read(path)?).map(|bytes| text::decode(&bytes).into_owned()))
    }

    /// Like [`Snapshot::read`], from the checkout where there is one, so git's filters may have
    /// changed the line ends. A file of more than `limit` bytes gives `None`.
    pub fn read_source_within(&self, file: &File, limit: u64) -> Result<Option<Vec<u8>>> {
        if let Some(bytes) = self.read_unpacked(&file.path, limit) {
            return Ok(Some(bytes));
        }
        if self.repo.blob_size(file.entry.id)? > limit {
            return Ok(None);
        }
        self.repo.blob(file.entry.id).map(Some)
    }

    /// `None` also for a file that a sparse checkout leaves out, or that is larger than `limit` on disk.
    fn read_unpacked(&self, path: &str, limit: u64) -> Option<Vec<u8>> {
        let root = self.checkout.filter(|_| !self.overlay.contains_key(path))?;
        let file = std::fs::File::open(root.join(path)).ok()?;
        let size = Some(file.metadata().ok()?.len()).filter(|size| *size <= limit)?;
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    /// Makes reading all of `files` cheap in a partial clone.
    pub fn prefetch<'f>(&self, files: impl Iterator<Item = &'f File>) -> Result<()> {
        let blobs = files.filter(|file| file.entry.kind != Kind::Submodule);
        self.repo.prefetch(blobs.map(|file| file.entry.id))
    }

    /// The files that `keep` accepts, in order of path. Only folders that `enter` accepts are read.
    pub fn files(&self, enter: impl Fn(&str) -> bool, keep: impl Fn(&str) -> bool) -> Result<Vec<File>> {
        let mut files = Vec::new();
        let mut folders = vec![(String::new(), self.tree)];
        while let Some((prefix, id)) = folders.pop() {
            for (name, entry) in self.repo.tree(id)?.iter() {
                let (path, entry) = ([prefix.as_str(), name].concat(), *entry);
                if entry.kind != Kind::Directory {
                    if keep(&path) && !self.overlay.contains_key(&path) {
                        files.push(File { path, entry });
                    }
                } else if enter(&path) {
                    folders.push((path + "/", entry.id));
                }
            }
        }
        for (path, entry) in self.overlay.iter() {
            if let Some(entry) = entry.filter(|_| keep(path)) {
                let path = path.clone();
                files.push(File { path, entry });
            }
        }
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    pub fn files_under(&self, folder: &str) -> Result<Vec<File>> {
        let inside = format!("{folder}/");
        self.files(
            |path| inside.starts_with(path) || path.starts_with(&inside),
            |path| path.starts_with(&inside),
        )
    }

    /// The id that git would give a tree of these files. Nothing is written, and only the folders that
    /// hold a replaced path are read.
    pub fn tree_id(&self) -> Result<Oid> {
        let replaced = Vec::from_iter(self.overlay.iter().map(|(path, entry)| (path.as_str(), *entry)));
        self.repo.id_of_patched_tree(self.tree, &replaced)
    }

    /// Every path that differs from `old`, in order.
    pub fn changes_since(&self, old: &Snapshot) -> Result<Vec<Change>> {
        self.changes_under("", old)
    }

    /// Like [`Snapshot::changes_since`], for `place` and what lies below it. No other folder is read.
    pub fn changes_under(&self, place: &str, old: &Snapshot) -> Result<Vec<Change>> {
        let is_wanted = |path: &str| place.is_empty() || Path::new(path).starts_with(place);
        let replaced: HashSet<&String> =
            self.overlay.keys().chain(old.overlay.keys()).filter(|path| is_wanted(path)).collect();
        let mut changes =
            self.tree_changes(old.tree, |folder| is_wanted(folder) || Path::new(place).starts_with(folder))?;
        changes.retain(|change| is_wanted(&change.path) && !replaced.contains(&change.path));
        for path in replaced {
            let (old, new) = (old.entry(path)?, self.entry(path)?);
            if old != new {
                let path = path.clone();
                changes.push(Change { path, old, new });
            }
        }
        changes.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    fn tree_changes(&self, old_tree: Oid, enter: impl Fn(&str) -> bool) -> Result<Vec<Change>> {
        let empty = Oid::empty_tree(self.repo.objects.hash);
        let split = |entry: Option<Entry>| match entry {
            Some(entry) if entry.kind == Kind::Directory => (entry.id, None),
            file => (empty, file),
        };
        let mut changes = Vec::new();
        let mut folders = vec![(String::new(), old_tree, self.tree)];
        while let Some((prefix, old, new)) = folders.pop() {
            if old == new {
                continue;
            }
            let (old, new) = (self.repo.tree(old)?, self.repo.tree(new)?);
            let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
            while let Some(name) = [old.peek(), new.peek()].into_iter().flatten().map(|e| &e.0).min() {
                let before = old.next_if(|e| e.0 == *name).map(|e| e.1);
                let after = new.next_if(|e| e.0 == *name).map(|e| e.1);
                if before != after {
                    let ((old_folder, old), (new_folder, new)) = (split(before), split(after));
                    let path = format!("{prefix}{name}");
                    if enter(&path) {
                        folders.push((format!("{path}/"), old_folder, new_folder));
                    }
                    if old != new {
                        changes.push(Change { path, old, new });
                    }
                }
            }
        }
        Ok(changes)
    }

    /// Whether `path` is its own real path, found in one walk. Most are.
    fn is_plain(&self, path: &str) -> Result<bool> {
        let is_link = |entry: &Option<Entry>| entry.is_some_and(|entry| entry.kind == Kind::Symlink);
        let mut entry = Some(Entry { kind: Kind::Directory, id: self.tree });
        let mut end = 0;
        for name in path.split('/') {
            end += name.len() + 1;
            entry = entry.map(|folder| self.child(folder, name)).transpose()?.flatten();
            let replaced = self.overlay.get(&path[..end - 1]);
            if matches!(name, "" | "." | "..") || is_link(&entry) || replaced.is_some_and(is_link) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `path` with `.`, `..` and symlinks resolved, whether or not its end exists. `None` if it
    /// leaves the repository or loops.
    pub fn real_path(&self, path: &str) -> Result<Option<String>> {
        const MOST_LINKS: usize = 40;
        if self.is_plain(path)? {
            return Ok(Some(path.to_owned()));
        }
        let mut rest: Vec<String> = path.rsplit('/').map(str::to_owned).collect();
        let mut real: Vec<String> = Vec::new();
        let mut followed = 0;
        while let Some(name) = rest.pop() {
            match name.as_str() {
                "" | "." => continue,
                ".." if real.pop().is_none() => return Ok(None),
                ".." => continue,
                _ => real.push(name),
            }
            let here = real.join("/");
            if !self.entry(&here)?.is_some_and(|e| e.kind == Kind::Symlink) {
                continue;
            }
            followed += 1;
            if followed > MOST_LINKS {
                return Ok(None);
            }
            let mut target = path_text(&self.read(&here)?.unwrap_or_default());
            real.pop();
            if target.starts_with('/') {
                let root = self.repo.root.as_deref().unwrap_or(&self.repo.git_dir);
                let Ok(inside) = Path::new(&target).strip_prefix(root) else {
                    return Ok(None);
                };
                target = inside.to_string_lossy().into_owned();
                real.clear();
            }
            rest.extend(target.rsplit('/').map(str::to_owned));
        }
        Ok(Some(real.join("/")))
    }
}

fn too_large<T>(path: &str) -> Result<T> {
    let message = format!("{path} is larger than the limit of {} MiB", Snapshot::MAX_FILE_BYTES >> 20);
    Finding::new(Code::ParseError, message, "shorten the file").in_file(path).stop()
}
