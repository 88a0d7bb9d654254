//! The links by which a snapshot gets from one folder to the next.

use std::sync::{Arc, OnceLock};

use super::tree::Tree;
use super::{Oid, Repo};
use crate::finding::Result;

/// A tree that keeps hold of the subfolders which have been read, so that many threads can look up many
/// paths without taking a lock.
pub(super) struct Folder {
    pub tree: Arc<Tree>,
    subfolders: Box<[FolderSlot]>,
}

#[derive(Default)]
pub(super) struct FolderSlot(OnceLock<Box<Folder>>);

impl FolderSlot {
    pub fn get(&self, repo: &Repo, id: Oid) -> Result<&Folder> {
        if let Some(folder) = self.0.get() {
            return Ok(folder);
        }
        let tree = repo.tree(id)?;
        let subfolders = (0..tree.folder_count()).map(|_| FolderSlot::default()).collect();
        Ok(self.0.get_or_init(|| Box::new(Folder { tree, subfolders })))
    }
}

impl Folder {
    /// `key` is the subfolder's name and a slash.
    pub fn subfolder(&self, repo: &Repo, key: &str) -> Result<Option<&Folder>> {
        self.tree.subfolder(key).map(|(number, id)| self.subfolders[number].get(repo, id)).transpose()
    }
}
