//! Folders in and out of the object database without starting git, for a run's own files.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use gix::objs::tree::{self, EntryKind};
use gix::objs::{Kind as Object, TreeRefIter, WriteTo};

use super::{Entry, Identity, Kind, Oid, Repo};
use crate::finding::{Context, Result};

/// What shows that a file has not changed.
type Stamp = (u64, u64, i64, i64);

pub struct Store {
    pub repo: Repo,
    /// The files seen in this round, and in the last. Older ones are forgotten.
    seen: [HashMap<PathBuf, (Stamp, Oid)>; 2],
}

impl Store {
    pub fn new(repo: Repo) -> Self {
        Self { repo, seen: Default::default() }
    }

    /// Makes `folder` a repository whose one ref is a plain file, whatever the user's defaults are.
    pub fn init(folder: &Path) -> Result<()> {
        let git = folder.join(".git");
        (["objects", "refs/heads"].iter().try_for_each(|name| fs::create_dir_all(git.join(name))))
            .and_then(|()| {
                fs::write(git.join("config"), "[core]\n\trepositoryformatversion = 0\n[gc]\n\tauto = 0\n")
            })
            .and_then(|()| fs::write(git.join("HEAD"), "ref: refs/heads/book\n"))
            .trying_to("make the book's repository")
    }

    /// Commits `tree` on that ref, unless `head` has it.
    pub fn advance(&mut self, head: Option<Oid>, tree: Oid, message: &str) -> Result<Oid> {
        self.seen.swap(0, 1);
        self.seen[0].clear();
        if let Some(head) =
            head.filter(|&head| self.repo.commit(head).is_ok_and(|commit| commit.tree == tree))
        {
            return Ok(head);
        }
        let commit = self.repo.write_commit(tree, head.as_slice(), message)?;
        // In place and in one write, which a kill cannot tear.
        let file = fs::File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.repo.git_dir.join("refs/heads/book"));
        file.and_then(|file| file.write_all_at(format!("{commit}\n").as_bytes(), 0))
            .trying_to("move the book's ref")?;
        Ok(commit)
    }

    /// `None` for what is missing, or is neither file, folder nor link.
    pub fn put(&mut self, path: &Path) -> Result<Option<Entry>> {
        let reading = format!("read {}", path.display());
        let Ok(meta) = path.symlink_metadata() else { return Ok(None) };
        let (kind, id) = if meta.is_dir() {
            let names = fs::read_dir(path).trying_to(&reading)?.flatten().map(|entry| entry.file_name());
            let names: Vec<_> = names.filter(|name| name != ".git" && name != ".gantry").collect();
            (Kind::Directory, self.put_some(path, names)?)
        } else if meta.is_symlink() {
            (
                Kind::Symlink,
                self.repo.objects.write_bytes(
                    Object::Blob,
                    path.read_link().trying_to(&reading)?.as_os_str().as_bytes(),
                )?,
            )
        } else if meta.is_file() {
            (
                if meta.mode() & 0o100 == 0 { Kind::File } else { Kind::Executable },
                self.put_file(path, &meta, &reading)?,
            )
        } else {
            return Ok(None);
        };
        Ok(Some(Entry { kind, id }))
    }

    fn put_file(&mut self, path: &Path, meta: &fs::Metadata, reading: &str) -> Result<Oid> {
        const LARGEST_IN_MEMORY: u64 = 1 << 20;
        let stamp = (meta.ino(), meta.len(), meta.ctime(), meta.ctime_nsec());
        let id = match self.seen.iter().find_map(|seen| seen.get(path)).filter(|(known, _)| *known == stamp) {
            Some(&(_, id)) => id,
            None if meta.len() > LARGEST_IN_MEMORY => self.repo.objects.write(
                Object::Blob,
                meta.len(),
                &mut fs::File::open(path).trying_to(reading)?,
            )?,
            None => self.repo.objects.write_bytes(Object::Blob, &fs::read(path).trying_to(reading)?)?,
        };
        // File times are coarse, so a young file could change again without showing it.
        if jiff::Timestamp::now().as_second() > meta.ctime() + 1 {
            self.seen[0].insert(path.to_owned(), (stamp, id));
        }
        Ok(id)
    }

    /// A tree of just these entries of `folder`.
    pub fn put_some(
        &mut self,
        folder: &Path,
        names: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Oid> {
        let mut entries = Vec::new();
        for name in names {
            entries.extend(
                self.put(&folder.join(name.as_ref()))?
                    .map(|entry| (name.as_ref().as_bytes().to_vec(), entry)),
            );
        }
        self.repo.write_tree(entries)
    }
}

impl Repo {
    pub fn write_tree(&self, entries: Vec<(Vec<u8>, Entry)>) -> Result<Oid> {
        let entry = |(name, Entry { kind, id }): (Vec<u8>, Entry)| {
            let kind = match kind {
                Kind::File => EntryKind::Blob,
                Kind::Executable => EntryKind::BlobExecutable,
                Kind::Symlink => EntryKind::Link,
                Kind::Submodule => EntryKind::Commit,
                Kind::Directory => EntryKind::Tree,
            };
            tree::Entry { mode: kind.into(), filename: name.into(), oid: id }
        };
        let mut tree = gix::objs::Tree { entries: entries.into_iter().map(entry).collect() };
        tree.entries.sort();
        let mut bytes = Vec::new();
        tree.write_to(&mut bytes).trying_to("encode a tree")?;
        self.objects.write_bytes(Object::Tree, &bytes)
    }

    /// A commit of Gantry's own bookkeeping.
    pub fn write_commit(&self, tree: Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        let parents: String = parents.iter().map(|parent| format!("parent {parent}\n")).collect();
        let Identity { name, email } = Identity::GANTRY;
        let who = format!("{name} <{email}> {} +0000", jiff::Timestamp::now().as_second());
        let commit = format!(
            "tree {tree}\n{parents}author {who}\ncommitter {who}\n\n{}\n",
            crate::text::printable(message)
        );
        self.objects.write(Object::Commit, commit.len() as u64, &mut commit.as_bytes())
    }

    /// Writes out `entry` at `path`, where nothing stands yet. Folders may be there already.
    pub fn unpack_entry(&self, entry: Entry, path: &Path) -> Result<()> {
        let writing = format!("write {}", path.display());
        match entry.kind {
            Kind::Directory => {
                // This refuses names that would lead out of the folder.
                self.tree(entry.id)?;
                fs::create_dir_all(path).trying_to(&writing)?;
                let bytes =
                    if entry.id.is_empty_tree() { Vec::new() } else { self.object(entry.id, "tree")? };
                for child in TreeRefIter::from_bytes(&bytes, self.objects.hash)
                    .flatten()
                    .filter(|child| child.filename != ".git")
                {
                    self.unpack_entry(
                        Entry { kind: child.mode.kind().into(), id: child.oid.to_owned() },
                        &path.join(OsStr::from_bytes(child.filename)),
                    )?;
                }
                Ok(())
            }
            Kind::Symlink => {
                std::os::unix::fs::symlink(OsStr::from_bytes(&self.blob(entry.id)?), path).trying_to(writing)
            }
            Kind::File => fs::write(path, self.blob(entry.id)?).trying_to(writing),
            Kind::Executable => fs::write(path, self.blob(entry.id)?)
                .and_then(|()| fs::set_permissions(path, fs::Permissions::from_mode(0o755)))
                .trying_to(writing),
            Kind::Submodule => Ok(()),
        }
    }
}
