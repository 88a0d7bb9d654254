//! Writing objects, and unpacking them into folders, without starting git.

use std::fs;
use std::io::Read;
use std::path::Path;

use gix::objs::tree;
use gix::objs::{Kind as Object, TreeRefIter, WriteTo};

use super::{EntryKind, Identity, Oid, Repo, TreeEntry};
use crate::finding::{Context, Result};
use crate::os;

/// Makes `folder` a repository that keeps its refs in plain files and never packs them, whatever the
/// user's defaults are. HEAD is on `branch`.
pub fn init_with_plain_refs(folder: &Path, branch: &str) -> std::io::Result<()> {
    let git_dir = folder.join(".git");
    fs::create_dir_all(git_dir.join("objects"))?;
    fs::create_dir_all(git_dir.join("refs/heads"))?;
    fs::write(git_dir.join("config"), "[core]\n\trepositoryformatversion = 0\n[gc]\n\tauto = 0\n")?;
    fs::write(git_dir.join("HEAD"), format!("ref: refs/heads/{branch}\n"))
}

impl Repo {
    /// Moves a branch of a repository that [`init_with_plain_refs`] made, and that has one writer.
    /// The file is overwritten in one write, which neither a kill nor a loss of power can tear.
    pub fn overwrite_plain_branch(&self, branch: &str, commit: Oid) -> Result<()> {
        self.objects.sync_names()?;
        let (path, line) = (self.git_dir.join("refs/heads").join(branch), format!("{commit}\n"));
        let written = match fs::File::options().write(true).open(&path) {
            Ok(file) => os::write_all_at(&file, line.as_bytes(), 0),
            Err(_) => crate::atomic::write(&path, line.as_bytes()),
        };
        written.trying_to("move the book's ref")
    }

    /// Makes the objects that have been written outlast a loss of power.
    pub fn sync_objects(&self) -> Result<()> {
        self.objects.sync_names()
    }

    pub fn write_blob(&self, content: &[u8]) -> Result<Oid> {
        self.objects.write_bytes(Object::Blob, content)
    }

    /// Like [`Repo::write_blob`], for content that is too large to hold in memory.
    pub fn write_blob_from(&self, size: u64, content: &mut dyn Read) -> Result<Oid> {
        self.objects.write(Object::Blob, size, content)
    }

    pub fn write_tree(&self, entries: Vec<(Vec<u8>, TreeEntry)>) -> Result<Oid> {
        let entry = |(name, TreeEntry { kind, id }): (Vec<u8>, TreeEntry)| {
            let kind = match kind {
                EntryKind::File => tree::EntryKind::Blob,
                EntryKind::Executable => tree::EntryKind::BlobExecutable,
                EntryKind::Symlink => tree::EntryKind::Link,
                EntryKind::Submodule => tree::EntryKind::Commit,
                EntryKind::Directory => tree::EntryKind::Tree,
            };
            tree::Entry { mode: kind.into(), filename: name.into(), oid: id }
        };
        let mut tree = gix::objs::Tree { entries: entries.into_iter().map(entry).collect() };
        tree.entries.sort();
        let mut bytes = Vec::new();
        tree.write_to(&mut bytes).trying_to("encode a tree")?;
        self.objects.write_bytes(Object::Tree, &bytes)
    }

    /// Writes an unsigned commit in Gantry's own name. No ref leads to it yet.
    pub fn write_commit(&self, tree: Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        let Identity { name, email } = Identity::GANTRY;
        let gantry = gix::actor::Signature {
            name: name.as_ref().into(),
            email: email.as_ref().into(),
            time: gix::date::Time::now_utc(),
        };
        let commit = gix::objs::Commit {
            tree,
            parents: parents.into(),
            author: gantry.clone(),
            committer: gantry,
            encoding: None,
            message: format!("{}\n", crate::text::printable(message)).into(),
            extra_headers: Vec::new(),
        };
        let mut bytes = Vec::new();
        commit.write_to(&mut bytes).trying_to("encode a commit")?;
        self.objects.write(Object::Commit, bytes.len() as u64, &mut bytes.as_slice())
    }

    /// Writes out `entry` at `path`, where nothing stands yet. Folders may be there already.
    pub fn unpack_entry(&self, entry: TreeEntry, path: &Path) -> Result<()> {
        let writing = format!("write {}", path.display());
        match entry.kind {
            EntryKind::Directory => {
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
                        TreeEntry { kind: child.mode.kind().into(), id: child.oid.to_owned() },
                        &path.join(os::path_of_bytes(child.filename)),
                    )?;
                }
                Ok(())
            }
            EntryKind::Symlink => {
                os::symlink(os::path_of_bytes(&self.blob(entry.id)?), path).trying_to(writing)
            }
            EntryKind::File => fs::write(path, self.blob(entry.id)?).trying_to(writing),
            EntryKind::Executable => fs::write(path, self.blob(entry.id)?)
                .and_then(|()| fs::set_permissions(path, os::executable_permissions()))
                .trying_to(writing),
            EntryKind::Submodule => Ok(()),
        }
    }
}
