//! What one folder of a snapshot holds.

use super::{Kind, Snapshot};
use crate::finding::Result;

impl Snapshot<'_> {
    /// The files and folders directly in `folder` of the tree itself.
    pub fn names_in(&self, folder: &str) -> Result<Vec<String>> {
        let id = match self.stored(folder)? {
            Some(entry) if entry.kind == Kind::Directory => entry.id,
            _ => return Ok(Vec::new()),
        };
        Ok(self.repo.tree(id)?.iter().map(|(name, _)| name.clone()).collect())
    }
}
