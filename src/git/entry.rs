//! What a tree or the index holds at one path.

use gix::objs::tree;

use super::Oid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum EntryKind {
    File,
    Executable,
    Symlink,
    Submodule,
    Directory,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TreeEntry {
    pub kind: EntryKind,
    pub id: Oid,
}

impl From<tree::EntryKind> for EntryKind {
    fn from(kind: tree::EntryKind) -> Self {
        match kind {
            tree::EntryKind::Blob => EntryKind::File,
            tree::EntryKind::BlobExecutable => EntryKind::Executable,
            tree::EntryKind::Link => EntryKind::Symlink,
            tree::EntryKind::Commit => EntryKind::Submodule,
            tree::EntryKind::Tree => EntryKind::Directory,
        }
    }
}

impl EntryKind {
    /// The kind of file that has this mode in git's index. `None` is the mode of a file that is not there.
    pub fn of_mode(mode: &[u8]) -> Option<Self> {
        match mode {
            b"000000" => None,
            b"100755" => Some(EntryKind::Executable),
            b"120000" => Some(EntryKind::Symlink),
            b"160000" => Some(EntryKind::Submodule),
            _ => Some(EntryKind::File),
        }
    }

    /// As git writes it in a tree.
    pub fn mode(self) -> &'static str {
        match self {
            EntryKind::File => "100644",
            EntryKind::Executable => "100755",
            EntryKind::Symlink => "120000",
            EntryKind::Submodule => "160000",
            EntryKind::Directory => "40000",
        }
    }
}

impl TreeEntry {
    pub fn folder(id: Oid) -> Self {
        Self { kind: EntryKind::Directory, id }
    }

    pub fn is_regular(self) -> bool {
        matches!(self.kind, EntryKind::File | EntryKind::Executable)
    }
}
