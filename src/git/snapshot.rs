//! A set of files: a commit's tree, or that tree with some paths replaced. The work tree is one of
//! the second kind, so commits and work trees are judged by the same code.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folder::{Folder, FolderSlot};
use super::tree::Tree;
use super::unpacked::Unpacked;
use super::watch::{Question, Questions, Watch};
use super::{EntryKind, Oid, Repo, TreeEntry};
use crate::file_path::{file_name, folder_of, is_under};
use crate::finding::{Code, Finding, Result};
use crate::text;

/// Paths that differ from the tree. `None` is a deletion.
pub type Overlay = BTreeMap<String, Option<TreeEntry>>;

#[derive(Clone)]
pub struct Snapshot<'r> {
    pub repo: &'r Repo,
    tree: Oid,
    top: Arc<FolderSlot>,
    pub(super) overlay: Arc<Overlay>,
    /// Whether the overlay may hold a symlink.
    pub(super) has_new_links: bool,
    pub(super) unpacked: Option<Unpacked<'r>>,
    pub(super) watch: Option<Arc<Watch>>,
    /// For a work tree: what [`Repo::ignored`] would have listed, and so is no part of the snapshot.
    pub ignored: Arc<[PathBuf]>,
    /// For a work tree: some of the files are missing from the disk on purpose, as in a sparse checkout.
    pub is_sparse: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    pub path: String,
    pub entry: TreeEntry,
}

/// A path that differs. A rename is a deletion and an addition.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub old: Option<TreeEntry>,
    pub new: Option<TreeEntry>,
}

/// What a snapshot holds in one folder. Equal versions hold the same files.
#[derive(PartialEq, Eq, Hash)]
pub struct FolderVersion {
    stored: Option<TreeEntry>,
    replaced: Vec<(String, Option<TreeEntry>)>,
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
        Ok(self.snapshot_of_tree(self.commit(commit)?.tree))
    }

    pub fn empty_snapshot(&self) -> Snapshot<'_> {
        self.snapshot_of_tree(Oid::empty_tree(self.objects.hash))
    }

    pub fn snapshot_of_tree(&self, tree: Oid) -> Snapshot<'_> {
        Snapshot {
            repo: self,
            tree,
            top: Arc::default(),
            overlay: Arc::default(),
            has_new_links: false,
            unpacked: None,
            watch: None,
            ignored: Arc::default(),
            is_sparse: false,
        }
    }
}

impl<'r> Snapshot<'r> {
    /// No larger file is read into memory, whatever it is needed for.
    pub const MAX_FILE_BYTES: u64 = crate::files::LARGEST_READ;

    pub fn patched(&self, patch: impl IntoIterator<Item = (String, Option<TreeEntry>)>) -> Self {
        let mut patched = self.clone();
        let overlay = Arc::make_mut(&mut patched.overlay);
        for (path, entry) in patch {
            patched.has_new_links |= entry.is_some_and(|entry| entry.kind == EntryKind::Symlink);
            overlay.insert(path, entry);
        }
        patched
    }

    pub(super) fn checked_out(self, unpacked: Unpacked<'r>) -> Self {
        Self { unpacked: Some(unpacked), ..self }
    }

    /// The tree itself, with no path replaced.
    pub(super) fn committed(&self) -> Self {
        Self { overlay: Arc::default(), unpacked: None, ..self.clone() }
    }

    /// The tree, and the paths that are replaced in it.
    pub fn parts(&self) -> (Oid, &Overlay) {
        (self.tree, &self.overlay)
    }

    /// The same files, in a snapshot that notes what it is asked about paths and their content.
    pub fn watched(&self) -> Self {
        Self { watch: Some(Arc::default()), ..self.clone() }
    }

    pub fn unwatched(&self) -> Self {
        Self { watch: None, ..self.clone() }
    }

    /// What a watched snapshot has been asked so far. `None` if one of its answers is in doubt.
    pub fn questions(&self) -> Option<Questions> {
        self.watch.as_ref()?.questions()
    }

    /// Every method that tells something about the files must call this, or another method that does.
    pub(super) fn note(&self, question: Question) {
        if let Some(watch) = &self.watch {
            watch.note(question);
        }
    }

    /// The paths that differ from the commit underneath.
    pub fn uncommitted(&self) -> impl Iterator<Item = &str> {
        self.note(Question::Below(""));
        self.overlay.keys().map(String::as_str)
    }

    pub fn is_uncommitted(&self, path: &str) -> bool {
        self.overlay.contains_key(path)
    }

    pub fn version_of(&self, folder: &str) -> Result<FolderVersion> {
        let replaced =
            self.replaced_in(&format!("{folder}/")).map(|(path, entry)| (path.clone(), *entry)).collect();
        Ok(FolderVersion { stored: self.stored(folder)?, replaced })
    }

    /// The file, symlink or submodule at `path`.
    pub fn entry(&self, path: &str) -> Result<Option<TreeEntry>> {
        self.note(Question::File(path));
        match self.overlay.get(path) {
            Some(entry) => Ok(*entry),
            None => Ok(self.holder_of(path)?.and_then(|(folder, name)| folder.tree.file(name))),
        }
    }

    pub fn has_directory(&self, path: &str) -> Result<bool> {
        self.note(Question::Folder(path));
        Ok(self.replaced_in(&format!("{path}/")).any(|(_, entry)| entry.is_some())
            || self.holder_of(path)?.is_some_and(|(folder, name)| folder.tree.folder(name).is_some()))
    }

    /// `inside` is a folder's path and a slash.
    fn replaced_in(&self, inside: &str) -> impl Iterator<Item = (&String, &Option<TreeEntry>)> {
        let later = (Bound::Included(inside), Bound::Unbounded);
        self.overlay.range::<str, _>(later).take_while(move |(path, _)| path.starts_with(inside))
    }

    /// The entry in the tree itself, folders included.
    pub fn stored(&self, path: &str) -> Result<Option<TreeEntry>> {
        self.note(Question::File(path));
        self.note(Question::Folder(path));
        let holder = self.holder_of(path)?;
        Ok(holder.and_then(|(folder, name)| folder.tree.file(name).or_else(|| folder.tree.folder(name))))
    }

    pub(super) fn top(&self) -> Result<&Folder> {
        self.top.get(self.repo, self.tree)
    }

    /// The folder of the tree itself that `path` would lie in, and the path's last name.
    pub(super) fn holder_of<'p>(&self, path: &'p str) -> Result<Option<(&Folder, &'p str)>> {
        let (mut folder, mut rest) = (self.top()?, path);
        while let Some(slash) = rest.bytes().position(|byte| byte == b'/') {
            let Some(subfolder) = folder.subfolder(self.repo, &rest[..=slash])? else { return Ok(None) };
            (folder, rest) = (subfolder, &rest[slash + 1..]);
        }
        Ok(Some((folder, rest)))
    }

    /// The folders at the top of the tree itself.
    pub fn top_folders(&self) -> Result<Vec<String>> {
        self.note(Question::Below(""));
        let names = self.top()?.tree.entries().filter_map(|(key, _)| key.strip_suffix('/'));
        let mut folders = Vec::from_iter(names.map(str::to_owned));
        folders.sort();
        Ok(folders)
    }

    /// How many bytes [`Snapshot::read`] would give, found without reading them.
    pub fn size_of(&self, path: &str) -> Result<Option<u64>> {
        self.note(Question::Content(path));
        let entry = self.entry(path)?.filter(|e| e.kind != EntryKind::Submodule);
        entry.map(|entry| self.repo.blob_size(entry.id)).transpose()
    }

    /// The content of a regular file, or a symlink's target. A file past the limit is an error.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.note(Question::Content(path));
        let Some(entry) = self.entry(path)?.filter(|e| e.kind != EntryKind::Submodule) else {
            return Ok(None);
        };
        if self.repo.blob_size(entry.id)? > Self::MAX_FILE_BYTES {
            return too_large(path);
        }
        let bytes = self.repo.blob(entry.id)?;
        // An uncommitted file is read from the disk, where it may have been edited since it was given its id.
        if let Some(watch) = self.watch.as_ref().filter(|_| self.is_uncommitted(path))
            && self.repo.blob_id(&bytes)? != entry.id
        {
            watch.spoil();
        }
        Ok(Some(bytes))
    }

    pub fn read_text(&self, path: &str) -> Result<Option<String>> {
        Ok((self.read(path)?).map(|bytes| text::decode(&bytes).into_owned()))
    }

    /// Like [`Snapshot::read_text`], for a long text that several callers want, such as a log. A missing file
    /// is empty.
    pub fn shared_text(&self, path: &str) -> Result<Arc<str>> {
        self.note(Question::Content(path));
        let Some(entry) = self.entry(path)?.filter(|e| e.kind != EntryKind::Submodule) else {
            return Ok(Arc::default());
        };
        self.repo.recent_text(entry.id, || Ok(text::decode(&self.read(path)?.unwrap_or_default()).into()))
    }

    /// Makes reading all of `files` cheap in a partial clone.
    pub fn prefetch<'f>(&self, files: impl Iterator<Item = &'f File>) -> Result<()> {
        let blobs = files.filter(|file| file.entry.kind != EntryKind::Submodule);
        self.repo.prefetch(blobs.map(|file| file.entry.id))
    }

    /// The files that `keep` accepts, in order of path. Only folders that `enter` accepts are read.
    pub fn files(&self, enter: impl Fn(&str) -> bool, keep: impl Fn(&str) -> bool) -> Result<Vec<File>> {
        self.note(Question::Below(""));
        self.collect_files(enter, keep)
    }

    /// Like [`Snapshot::files`], for the files that have one of `names`. Where a resolver looks for its settings
    /// in this way, other new files do not make the cache of imports start afresh.
    pub fn files_named(&self, names: &[&str], enter: impl Fn(&str) -> bool) -> Result<Vec<File>> {
        for name in names {
            self.note(Question::Named(name));
        }
        self.collect_files(enter, |path| {
            names.iter().any(|&name| path.ends_with(name) && file_name(path) == name)
        })
    }

    fn collect_files(&self, enter: impl Fn(&str) -> bool, keep: impl Fn(&str) -> bool) -> Result<Vec<File>> {
        let mut files = Vec::new();
        self.walk(enter, |path, entry| {
            if keep(path) {
                files.push(File { path: path.to_owned(), entry });
            }
        })?;
        Ok(files)
    }

    /// Gives `visit` the replaced files and those in the folders that `enter` accepts, in order of path.
    pub fn visit_files(
        &self,
        enter: impl Fn(&str) -> bool,
        visit: impl FnMut(&str, TreeEntry),
    ) -> Result<()> {
        self.note(Question::Below(""));
        self.walk(enter, visit)
    }

    fn walk(&self, enter: impl Fn(&str) -> bool, mut visit: impl FnMut(&str, TreeEntry)) -> Result<()> {
        let mut replaced = self.overlay.iter().peekable();
        let mut path = String::new();
        let top = self.top()?;
        // Each has the length of the folder's path, and the entries that are still to come.
        let mut open = vec![(0, top, top.tree.entries())];
        while let Some((length, folder, entries)) = open.last_mut() {
            let Some((key, entry)) = entries.next() else {
                open.pop();
                continue;
            };
            path.truncate(*length);
            path.push_str(key);
            if entry.kind == EntryKind::Directory {
                if enter(&path[..path.len() - 1]) {
                    let subfolder = folder.subfolder(self.repo, key)?;
                    open.extend(subfolder.map(|folder| (path.len(), folder, folder.tree.entries())));
                }
                continue;
            }
            let mut is_replaced = false;
            while let Some((other, replacement)) = replaced.next_if(|(other, _)| **other <= path) {
                is_replaced = *other == path;
                if let Some(replacement) = replacement {
                    visit(other, *replacement);
                }
            }
            if !is_replaced {
                visit(&path, entry);
            }
        }
        for (path, entry) in replaced.filter_map(|(path, entry)| Some((path, (*entry)?))) {
            visit(path, entry);
        }
        Ok(())
    }

    /// The files directly in `folder`.
    pub fn files_in(&self, folder: &str) -> Result<Vec<File>> {
        self.note(Question::Below(folder));
        self.collect_files(|above| is_under(folder, above), |path| folder_of(path) == folder)
    }

    pub fn files_under(&self, folder: &str) -> Result<Vec<File>> {
        self.note(Question::Below(folder));
        let inside = format!("{folder}/");
        self.collect_files(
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
        let mut changes = Vec::new();
        let mut folders = vec![(String::new(), old_tree, self.tree)];
        while let Some((prefix, old, new)) = folders.pop() {
            if old == new {
                continue;
            }
            let stored = [self.repo.stored_tree(new)?, self.repo.stored_tree(old)?];
            let [old, new] = Tree::differing_parts([old, new], [&stored[1].bytes, &stored[0].bytes])?;
            for (key, old, new) in new.differences(&old) {
                let path = [&prefix, key].concat();
                match path.strip_suffix('/') {
                    None => changes.push(Change { path, old, new }),
                    Some(folder) if enter(folder) => {
                        let [old, new] = [old, new].map(|entry| entry.map_or(empty, |entry| entry.id));
                        folders.push((path, old, new));
                    }
                    Some(_) => {}
                }
            }
        }
        Ok(changes)
    }
}

fn too_large<T>(path: &str) -> Result<T> {
    let message = format!("{path} is larger than the limit of {} MiB", Snapshot::MAX_FILE_BYTES >> 20);
    // The file may be law or evidence, which an agent must not cut.
    let hint = "if this branch made the file so large, take that back; if the base has it so, ask a Planner to shorten it there";
    Finding::new(Code::ParseError, message, hint).in_file(path).stop()
}
