//! The point of a branch at which evidence is judged: its end, or the commit at which a mission's own work ended.

use std::borrow::Cow;
use std::sync::Arc;

use super::Authority;
use crate::finding::Result;
use crate::git::{Commit, Oid, Snapshot};

/// Making one walks no history, so each mission of a long stack can have its own.
pub struct BranchPoint<'a, 'r> {
    /// What is approved at the branch's end. Its subject and merge base may be others than these.
    pub authority: &'a Authority<'r>,
    pub files: Snapshot<'r>,
    pub head: Oid,
    pub merge_base: Oid,
    pub at_merge_base: Snapshot<'r>,
    merge_bases: Vec<Oid>,
    is_at_end: bool,
}

impl<'a, 'r> BranchPoint<'a, 'r> {
    pub fn at_end(authority: &'a Authority<'r>) -> Self {
        Self {
            authority,
            files: authority.subject.clone(),
            head: authority.head,
            merge_base: authority.merge_base,
            at_merge_base: authority.at_merge_base.clone(),
            merge_bases: authority.timeline.merge_bases.clone(),
            is_at_end: true,
        }
    }

    /// `None` if `commit` shares no history with the base.
    pub fn at(authority: &'a Authority<'r>, commit: Oid) -> Result<Option<Self>> {
        let merge_bases = authority.timeline.merge_bases_of(commit)?;
        let Some(&merge_base) = merge_bases.first() else { return Ok(None) };
        Ok(Some(Self {
            authority,
            files: authority.repo.snapshot(commit)?,
            head: commit,
            merge_base,
            at_merge_base: authority.repo.snapshot(merge_base)?,
            merge_bases,
            is_at_end: false,
        }))
    }

    /// The commits since the base that lead here, parents before children.
    pub fn commits(&self) -> Result<Cow<'a, [Arc<Commit>]>> {
        let Authority { repo, base, timeline, .. } = self.authority;
        Ok(if self.is_at_end {
            (&timeline.commits).into()
        } else {
            repo.fork(base.id, &[self.head])?.commits.into()
        })
    }

    /// Whether the branch has changed the file at `path` by now.
    pub fn has_changed(&self, path: &str) -> Result<bool> {
        Ok(self.authority.change_between(&self.merge_bases, &self.files, path)?.is_some())
    }
}
