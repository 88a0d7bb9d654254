//! The tests that judge a change: the merge base's, and those that Planners have brought since.

use super::Authority;
use super::planners_tests::PlannerTest;
use crate::finding::Result;
use crate::git::{Change, Replayed, Snapshot, TreeEntry};

impl<'r> Authority<'r> {
    /// The merge base, with the files in which Planners brought tests laid over it.
    pub fn with_planners_tests(&self) -> Result<Snapshot<'r>> {
        let mut files = self.at_merge_base.clone();
        for act in &self.legislation.acts {
            for PlannerTest { change, .. } in &act.tests {
                let known = self.timeline.origin_of(act.commit)?.entry(&change.path)?;
                let entry = self.on_merge_base(&Change { old: known, ..change.clone() })?;
                files = files.patched([(change.path.clone(), entry)]);
            }
        }
        Ok(files)
    }

    /// Git's merge of a Planner's version with what the base has made of the file since. On a conflict, the
    /// Planner's version stands.
    fn on_merge_base(&self, change: &Change) -> Result<Option<TreeEntry>> {
        let (repo, on_base) = (self.repo, self.at_merge_base.entry(&change.path)?);
        let Replayed::Gives(merged) = repo.replay(&[change], on_base)? else { return Ok(change.new) };
        // Git checks the file out for a gate, so a merged version must be in the repository.
        if let Some(entry) = merged.filter(|_| merged != change.new) {
            repo.write_blob(&repo.blob(entry.id)?)?;
        }
        Ok(merged)
    }

    /// Whether `change` leaves a file as a Planner's tests made it, and so needs no place in a mission's roots.
    pub fn is_planners_test(&self, change: &Change) -> Result<bool> {
        let mut brought = self.legislation.acts.iter().flat_map(|act| &act.tests);
        let Some(first) = brought.find(|test| test.change.path == change.path) else { return Ok(false) };
        let mut later = brought.filter(|test| test.change.path == change.path);
        Ok(first.is_only_tests
            && later.all(|test| test.is_only_tests)
            && self.with_planners_tests()?.entry(&change.path)? == change.new)
    }
}
