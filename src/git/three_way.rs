//! Replaying a change somewhere else, as a cherry-pick or a revert does.

use super::{Change, Oid, Repo, TreeEntry, merge_text};
use crate::finding::Result;

impl Repo {
    /// What a path that holds `entry` would hold after each of `changes` in turn. `None` on a conflict.
    /// Git is started only if both sides edited the file, and nothing is written to the repository.
    pub fn replay(
        &self,
        changes: &[&Change],
        mut entry: Option<TreeEntry>,
    ) -> Result<Option<Option<TreeEntry>>> {
        // The content of `entry`, if it is the result of a merge and so in no object.
        let mut merged: Option<Vec<u8>> = None;
        for change in changes {
            if entry == change.old || entry == change.new {
                (entry, merged) = (change.new, None);
                continue;
            }
            let (Some(old), Some(ours), Some(new)) = (change.old, entry, change.new) else { return Ok(None) };
            if ![old, ours, new].into_iter().all(TreeEntry::is_regular) {
                return Ok(None);
            }
            let content = merged.take().map_or_else(|| self.blob(ours.id), Ok)?;
            let Some(bytes) = merge_text(&self.blob(old.id)?, &content, &self.blob(new.id)?)? else {
                return Ok(None);
            };
            let kind = if ours.kind == old.kind { new.kind } else { ours.kind };
            (entry, merged) = (Some(TreeEntry { kind, id: self.blob_id(&bytes)? }), Some(bytes));
        }
        Ok(Some(entry))
    }

    /// A commit with the files that git gets by making the change from `from` to `to` on `onto`, following
    /// renames, and with any conflict markers left in. No ref leads to it.
    pub fn replay_commits(&self, from: Oid, to: Oid, onto: Oid) -> Result<Oid> {
        // `git merge-tree --merge-base` needs git 2.40, so the ancestor is made the only one that there is.
        let ancestor = self.write_commit(self.commit(from)?.tree, &[], "Ancestor")?;
        let ours = self.write_commit(self.commit(onto)?.tree, &[ancestor], "Ours")?;
        let theirs = self.write_commit(self.commit(to)?.tree, &[ancestor], "Theirs")?;
        self.commit_merge(ours, theirs)
    }
}
