//! Turning files and folders on disk into git trees.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

use crate::finding::{Context, Result};
use crate::git::{EntryKind, Oid, Repo, TreeEntry};
use crate::os;

/// The walk is the same for every writer. Each says how the content of a file becomes a blob.
pub trait TreeWriter {
    fn objects(&self) -> &Repo;

    fn put_file(&mut self, path: &Path, meta: &fs::Metadata) -> Result<Oid>;

    /// Drops those entries of `folder` that are not to be saved.
    fn leave_out(&self, _folder: &Path, _names: &mut Vec<OsString>) {}

    /// Returns `None` for what is missing, or is neither file, folder nor link.
    fn put(&mut self, path: &Path) -> Result<Option<TreeEntry>> {
        let reading = format!("read {}", path.display());
        let Ok(meta) = path.symlink_metadata() else { return Ok(None) };
        let entry = if meta.is_dir() {
            let names = fs::read_dir(path).trying_to(&reading)?.flatten().map(|entry| entry.file_name());
            let mut names: Vec<_> = names.filter(|name| name != ".git" && name != ".gantry").collect();
            self.leave_out(path, &mut names);
            TreeEntry::folder(self.put_some(path, names)?)
        } else if meta.is_symlink() {
            let target = path.read_link().trying_to(&reading)?;
            TreeEntry { kind: EntryKind::Symlink, id: self.objects().write_blob(os::bytes_of_path(&target))? }
        } else if meta.is_file() {
            let kind = if os::owner_may_execute(&meta) { EntryKind::Executable } else { EntryKind::File };
            TreeEntry { kind, id: self.put_file(path, &meta)? }
        } else {
            return Ok(None);
        };
        Ok(Some(entry))
    }

    /// Returns a tree of just these entries of `folder`.
    fn put_some(&mut self, folder: &Path, names: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Oid> {
        let mut entries = Vec::new();
        for name in names {
            if let Some(entry) = self.put(&folder.join(name.as_ref()))? {
                entries.push((os::bytes_of_path(&name).to_vec(), entry));
            }
        }
        self.objects().write_tree(entries)
    }
}
