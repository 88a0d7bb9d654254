//! After the entry pattern: commit, take in what the starting branch has gained, verify, and merge.

use std::collections::BTreeMap;

use super::book::{Id, Stage};
use super::driver::{Attempted, Driver, Halt};
use crate::finding::Result;
use crate::git::{Oid, Repo};
use crate::pattern::machine::{Position, Value};
use crate::pattern::syntax::StopClass;
use crate::text;

impl Driver<'_> {
    pub fn start_branch_tip(&self) -> Result<Option<Oid>> {
        let Some(branch) = &self.pin.start_branch else { return Ok(None) };
        // A clone made for a job may have only the remote's copy.
        match self.project.resolve(&format!("refs/heads/{branch}"))? {
            None if !self.pin.merge => self.project.resolve(&format!("refs/remotes/origin/{branch}")),
            tip => Ok(tip),
        }
    }

    pub fn merge_subject(&self) -> String {
        format!(
            "Merge {} into run {}",
            self.pin.start_branch.as_deref().unwrap_or_default(),
            self.pen.book.name
        )
    }

    /// The machine has come to the end of the run's pattern, or of the merge pattern.
    pub fn finish_pattern(&mut self) -> Attempted<()> {
        if let Stage::Merge { theirs, conflicts } = self.progress.stage.clone() {
            let has_markers = |path: &&String| {
                let content = std::fs::read(self.root.join(path)).unwrap_or_default();
                content
                    .split(|&byte| byte == b'\n')
                    .any(|line| line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> "))
            };
            if let Some(path) = conflicts.iter().find(has_markers) {
                self.enter_merge_pattern(&conflicts);
                return Ok(Err(Halt::Blocked(
                    StopClass::Merge,
                    format!("{path} still has conflict markers"),
                )));
            }
            let undone = self.undone_by_resolution(theirs.0, &conflicts)?;
            if !undone.is_empty() {
                self.abandon_merge()?;
                let note = format!(
                    "the merge was aborted, which would undo the changes to {}; resuming begins it again",
                    text::list(undone)
                );
                return Ok(Err(Halt::Blocked(StopClass::Merge, note)));
            }
            self.commit(&self.merge_subject(), Some(theirs.0))?;
            self.progress.merged = theirs;
        }
        self.progress.stage = Stage::Land;
        Ok(Ok(()))
    }

    /// The paths that merged cleanly, if every one of them is as the run had it before.
    fn undone_by_resolution(&self, theirs: Oid, conflicts: &[String]) -> Result<Vec<String>> {
        let (repo, tip) = (&self.work.repo, self.progress.tip.0);
        let (ours, resolved) = (repo.snapshot(tip)?, repo.snapshot(self.progress.boundary()?)?);
        let (merged, theirs) = (repo.snapshot(repo.commit_merge(tip, theirs)?)?, repo.snapshot(theirs)?);
        let mut undone = Vec::new();
        for change in merged.changes_since(&ours)? {
            // Git makes up a name for a file that a folder is in the way of.
            let is_made_up = change.old.is_none() && theirs.entry(&change.path)?.is_none();
            if is_made_up || conflicts.contains(&change.path) {
                continue;
            } else if resolved.entry(&change.path)? != change.old {
                return Ok(Vec::new());
            }
            undone.push(change.path);
        }
        Ok(undone)
    }

    fn enter_merge_pattern(&mut self, conflicts: &[String]) {
        let Position { boundary, counter, .. } = self.progress.position.clone();
        let inputs = BTreeMap::from([("conflicts".to_owned(), Value::Text(conflicts.join("\n")))]);
        self.progress.position =
            Position::new(&self.closures[1], &inputs, &boundary, boundary.clone(), counter);
    }

    /// Does the next thing that is left to do, so that each has a checkpoint before it.
    pub fn land(&mut self) -> Attempted<()> {
        let subject = match &self.pin.plan {
            Some(plan) => format!("Run {} on {}", self.pin.pattern, plan.rsplit('/').next().unwrap_or(plan)),
            None => format!("Run {}", self.pin.pattern),
        };
        if self.commit(&subject, None)?.is_some() {
            return Ok(Ok(()));
        }
        let stop = |note: String| Ok(Err(Halt::Blocked(StopClass::Merge, note)));
        let (tip, branch) = (self.progress.tip.0, self.pin.start_branch.clone().unwrap_or_default());
        let target = match self.start_branch_tip()? {
            _ if !self.pin.merge => None,
            None => return stop(format!("the branch {branch}, which the run started from, is gone")),
            target => target,
        };
        if let Some(target) = target {
            let has_nothing_to_prove = self.governance.is_none() || tip != self.progress.merged.0;
            if has_nothing_to_prove && self.project.contains(target, tip)? {
                return Ok(Err(Halt::Complete));
            } else if !self.project.contains(tip, target)? {
                return self.take_in(target).map(Ok);
            }
        }
        if self.governance.is_some() && self.progress.verified != Some(Id(tip)) {
            return self.prove();
        }
        let Some(target) = target else { return Ok(Err(Halt::Complete)) };
        match Repo::open(&self.pen.book.project)?
            .marked(&self.pen.book.mark())
            .fast_forward(&branch, target, tip)
        {
            Ok(()) => Ok(Err(Halt::Complete)),
            Err(_) if self.start_branch_tip()? != Some(target) => Ok(Ok(())),
            Err(error) => stop(format!(
                "{branch} could not be moved forward, and both branches are intact: {}",
                error.message
            )),
        }
    }

    fn take_in(&mut self, target: Oid) -> Result<()> {
        let conflicts = self.work.begin_merge(self.progress.tip.0, target)?;
        self.progress.position.boundary = self.work.capture("Merge")?.to_string();
        if conflicts.is_empty() {
            self.commit(&self.merge_subject(), Some(target))?;
            self.progress.merged = Id(target);
        } else {
            self.note(format!(
                "{} has moved, and conflicts in {}",
                self.pin.start_branch.as_deref().unwrap_or_default(),
                text::list(&conflicts)
            ));
            self.enter_merge_pattern(&conflicts);
            self.progress.stage = Stage::Merge { theirs: Id(target), conflicts };
        }
        self.govern(target)
    }

    /// A merge that was left halfway starts again if either branch has moved since.
    pub fn drop_outdated_merge(&mut self) -> Result<()> {
        let Some(theirs) = self.progress.stage.merging() else { return Ok(()) };
        let tip = self.progress.tip.0;
        if self.settings.ignore_position
            || self.start_branch_tip()? != Some(theirs)
            || self.project.contains(tip, theirs)?
        {
            self.abandon_merge()?;
        }
        Ok(())
    }

    fn abandon_merge(&mut self) -> Result<()> {
        let tip = self.progress.tip.0;
        self.progress.stage = Stage::Land;
        self.work.settle(tip)?;
        self.put_back(self.work.repo.commit(tip)?.tree, Some("an unfinished merge"))
    }
}
