//! The change that is judged: every path in which the subject differs from the merge base.

use std::cell::OnceCell;

use crate::authority::{Authority, PathClass, Request};
use crate::finding::Result;
use crate::git::{Change, File, Repo, Snapshot};
use crate::imports::ScanCache;
use crate::law::{catalog, layout};
use crate::text;

pub struct ChangeContext<'r> {
    pub authority: Authority<'r>,
    /// In order of path.
    pub changes: Vec<Change>,
    pub(super) memory: ScanCache,
    pub(super) work: OnceCell<Vec<Change>>,
}

impl<'r> ChangeContext<'r> {
    pub fn open(repo: &'r Repo, request: Request) -> Result<Self> {
        Self::of(Authority::open(repo, request)?)
    }

    pub fn of(mut authority: Authority<'r>) -> Result<Self> {
        let changes = without_untracked_scratch(&authority.subject, authority.changes_under("")?)?;
        let is_undone = |path: &&str| !has_path(&changes, path) && !layout::is_scratch(path);
        let undone = text::list(authority.subject.uncommitted().filter(is_undone));
        if authority.timeline.tips.len() == 1 && !undone.is_empty() {
            authority
                .warnings
                .push(format!("the commits still change {undone}; commit the undoing before you push"));
        }
        Ok(Self { authority, changes, memory: ScanCache::default(), work: OnceCell::new() })
    }

    pub fn touches(&self, path: &str) -> bool {
        has_path(&self.changes, path)
    }

    /// The added and modified files whose paths `keep` accepts.
    pub fn written_files(&self, keep: impl Fn(&str) -> bool) -> Vec<File> {
        let kept = self.changes.iter().filter(|change| keep(&change.path));
        kept.filter_map(|change| Some(File { path: change.path.clone(), entry: change.new? })).collect()
    }

    /// Whether `change` needs no mission: a Planner made it, or `gantry init` did.
    pub fn is_housekeeping(&self, change: &Change) -> Result<bool> {
        let authority = &self.authority;
        let is_law = || Result::Ok(matches!(authority.rules(&[])?.classify(&change.path), PathClass::Law(_)));
        Ok(match change.path.as_str() {
            _ if authority.legislation.removes(change) => true,
            layout::LOG => change.old.is_none() && authority.legislation.is_adoption,
            layout::ATTRIBUTES if !is_law()? => {
                let read = |snapshot: &Snapshot| {
                    snapshot.read_text(layout::ATTRIBUTES).map(Option::unwrap_or_default)
                };
                layout::adds_only_union_attribute(
                    &read(&authority.at_merge_base)?,
                    &read(&authority.subject)?,
                )
            }
            path if layout::is_scratch(path) => change.new.is_none(),
            _ => authority.legislation.enacts(change),
        })
    }

    /// The changes that the standing checks judge: all but Gantry's own files, what a Planner has brought, reverts and
    /// emergencies.
    pub fn work(&self) -> Result<&[Change]> {
        if let Some(work) = self.work.get() {
            return Ok(work);
        }
        let (authority, mut work) = (&self.authority, Vec::new());
        for change in &self.changes {
            let is_own = catalog::is_record(&change.path);
            let is_approved = || {
                Result::Ok(
                    self.is_housekeeping(change)?
                        || authority.is_planners_test(change)?
                        || authority.waives(change)?,
                )
            };
            if !authority.is_governed || !(is_own || is_approved()?) {
                work.push(change.clone());
            }
        }
        Ok(self.work.get_or_init(|| work))
    }

    pub fn is_only_legislation(&self) -> Result<bool> {
        for change in &self.changes {
            if !self.is_housekeeping(change)? {
                return Ok(false);
            }
        }
        Ok(self.changes.iter().any(|change| self.authority.legislation.enacts(change)))
    }
}

/// `changes` are in order of path.
fn has_path(changes: &[Change], path: &str) -> bool {
    changes.binary_search_by(|change| change.path.as_str().cmp(path)).is_ok()
}

/// What lies on disk in a scratch path is no change, since Gantry itself writes there. What is committed
/// there, or newly staged, is one.
fn without_untracked_scratch(subject: &Snapshot, changes: Vec<Change>) -> Result<Vec<Change>> {
    let is_on_disk_only = |change: &Change| {
        layout::is_scratch(&change.path) && change.new.is_some() && subject.is_uncommitted(&change.path)
    };
    let staged = if changes.iter().any(is_on_disk_only) {
        subject.repo.tracked_under(&layout::SCRATCH)?
    } else {
        Vec::new()
    };
    let mut kept = Vec::new();
    for mut change in changes {
        if is_on_disk_only(&change) {
            let committed = subject.stored(&change.path)?;
            if committed.is_some() || !staged.contains(&change.path) {
                change.new = committed;
            }
        }
        if change.old != change.new {
            kept.push(change);
        }
    }
    Ok(kept)
}
