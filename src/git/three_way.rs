//! Replaying a change somewhere else, as a cherry-pick or a revert does.

use super::write::merge_text;
use super::{Change, Oid, Repo, TreeEntry};
use crate::finding::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Replayed {
    /// What the path then holds. `None` if it is gone.
    Gives(Option<TreeEntry>),
    Conflict,
}

impl Replayed {
    /// Whether it gives something, and that is not `entry`.
    pub fn differs_from(self, entry: Option<TreeEntry>) -> bool {
        matches!(self, Self::Gives(given) if given != entry)
    }
}

impl Repo {
    /// What a path that holds `entry` would hold after each of `changes` in turn.
    /// Git is started only if both sides edited the file, and nothing is written to the repository: a merged
    /// version is only held in memory. A file that is too large to read is a conflict, as a binary one is.
    pub fn replay(&self, changes: &[&Change], mut entry: Option<TreeEntry>) -> Result<Replayed> {
        for change in changes {
            if entry == change.old || entry == change.new {
                entry = change.new;
                continue;
            }
            let (Some(old), Some(ours), Some(new)) = (change.old, entry, change.new) else {
                return Ok(Replayed::Conflict);
            };
            if ![old, ours, new].into_iter().all(TreeEntry::is_regular) {
                return Ok(Replayed::Conflict);
            }
            for entry in [old, ours, new] {
                if self.blob_size(entry.id)? > crate::files::LARGEST_READ {
                    return Ok(Replayed::Conflict);
                }
            }
            let content = self.blob(ours.id)?;
            let Some(bytes) = merge_text(&self.blob(old.id)?, &content, &self.blob(new.id)?)? else {
                return Ok(Replayed::Conflict);
            };
            let kind = if ours.kind == old.kind { new.kind } else { ours.kind };
            entry = Some(TreeEntry { kind, id: self.hold_blob(&bytes)? });
        }
        Ok(Replayed::Gives(entry))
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
