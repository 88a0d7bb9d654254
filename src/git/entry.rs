//! What a tree or the index holds at one path.

use gix::objs::tree;

use super::Oid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    File,
    Executable,
    Symlink,
    Submodule,
    Directory,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entry {
    pub kind: Kind,
    pub id: Oid,
}

impl From<tree::EntryKind> for Kind {
    fn from(kind: tree::EntryKind) -> Self {
        match kind {
            tree::EntryKind::Blob => Kind::File,
            tree::EntryKind::BlobExecutable => Kind::Executable,
            tree::EntryKind::Link => Kind::Symlink,
            tree::EntryKind::Commit => Kind::Submodule,
            tree::EntryKind::Tree => Kind::Directory,
        }
    }
}

impl Kind {
    /// The kind of file that has this mode in git's index. `None` is the mode of a file that is not there.
    pub fn of_mode(mode: &[u8]) -> Option<Self> {
        match mode {
            b"000000" => None,
            b"100755" => Some(Kind::Executable),
            b"120000" => Some(Kind::Symlink),
            b"160000" => Some(Kind::Submodule),
            _ => Some(Kind::File),
        }
    }

    /// As git writes it in a tree.
    pub fn mode(self) -> &'static str {
        match self {
            Kind::File => "100644",
            Kind::Executable => "100755",
            Kind::Symlink => "120000",
            Kind::Submodule => "160000",
            Kind::Directory => "40000",
        }
    }
}

impl Entry {
    pub fn folder(id: Oid) -> Self {
        Self { kind: Kind::Directory, id }
    }

    pub fn is_regular(self) -> bool {
        matches!(self.kind, Kind::File | Kind::Executable)
    }
}
