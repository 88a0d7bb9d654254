//! What one folder of a snapshot holds.

use super::watch::Question;
use super::{EntryKind, Snapshot};
use crate::finding::Result;

impl Snapshot<'_> {
    /// The files and folders directly in `folder` of the tree itself.
    pub fn names_in(&self, folder: &str) -> Result<Vec<String>> {
        self.note(Question::Below(folder));
        let id = match self.stored(folder)? {
            Some(entry) if entry.kind == EntryKind::Directory => entry.id,
            _ => return Ok(Vec::new()),
        };
        let tree = self.repo.tree(id)?;
        let mut names = Vec::from_iter(tree.entries().map(|(key, _)| key.trim_end_matches('/').to_owned()));
        names.sort();
        Ok(names)
    }
}
