//! Which changes to the files alter the answers that a watch has noted.

use super::watch::{Question, Questions};
use super::{Change, Snapshot};
use crate::file_path::file_name;
use crate::finding::Result;

impl Questions {
    /// Whether `now` is sure to give the answers that `then` gave.
    pub fn have_same_answers(&self, then: &Snapshot, now: &Snapshot) -> Result<bool> {
        // Some answers are about the tree itself, so even committing a file can alter them.
        for (then, now) in [(then, now), (&then.committed(), &now.committed())] {
            for change in now.changes_since(then)? {
                if self.may_be_altered_by(&change, then, now)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn may_be_altered_by(&self, change: &Change, then: &Snapshot, now: &Snapshot) -> Result<bool> {
        let path = change.path.as_str();
        if change.old.iter().chain(&change.new).any(|entry| !entry.is_regular())
            || self.has(Question::Content(path))
        {
            return Ok(true);
        }
        if change.old.map(|entry| entry.kind) == change.new.map(|entry| entry.kind) {
            return Ok(false);
        }
        if [Question::File(path), Question::Named(file_name(path)), Question::Below("")]
            .into_iter()
            .any(|it| self.has(it))
        {
            return Ok(true);
        }
        for folder in path.match_indices('/').map(|(end, _)| &path[..end]) {
            if self.has(Question::Below(folder))
                || (self.has(Question::Folder(folder))
                    && then.has_directory(folder)? != now.has_directory(folder)?)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
