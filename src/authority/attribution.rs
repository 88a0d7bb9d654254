//! Whether a commit with a Planner as its author counts.
//!
//! An amend, a cherry-pick and a rebase all keep the author, and set the committer to whoever ran
//! them. So where the committer is no Planner, the commit must show that it is still the Planner's.

use std::sync::Arc;

use super::class::{Flaw, Validity};
use super::taken_back::{BaseHistory, TakenBack};
use super::timeline::Timeline;
use crate::finding::Result;
use crate::git::{Change, Commit, Oid};
use crate::law::approval::{self, Approval};
use crate::law::catalog::Catalog;
use crate::law::config::ForeignStamps;
use crate::law::planners::Planners;

pub struct Attribution<'a, 'r> {
    pub timeline: &'a Timeline<'r>,
    pub planners: &'a Planners<'r>,
    pub catalog: &'a Catalog,
    pub foreign_stamps: ForeignStamps,
}

impl<'a, 'r> Attribution<'a, 'r> {
    pub fn base_history(&self) -> BaseHistory<'a, 'r> {
        let &Self { timeline, planners, catalog, .. } = self;
        BaseHistory { timeline, planners, catalog }
    }

    /// Like [`Attribution::validity`], where the base may have taken `changes` back.
    pub fn validity_after(
        &self,
        taken_back: &TakenBack,
        commit: &Commit,
        changes: &[Change],
    ) -> Result<Validity> {
        match self.base_history().brought_back(taken_back, commit, changes)? {
            Some(flaw) => Ok(Validity::Void(flaw)),
            None => self.validity(commit, changes),
        }
    }

    /// The flaw of a commit that would only bring back what the base has undone. Such a commit is also an exact
    /// revert of the undoing, although its author never saw that.
    pub fn brought_back(&self, commit: &Arc<Commit>, changes: &[Change]) -> Result<Option<Flaw>> {
        let history = self.base_history();
        let taken_back =
            history.taken_back(&Vec::from_iter(changes.iter().map(|change| (commit.clone(), change))))?;
        history.brought_back(&taken_back, commit, changes)
    }

    /// `changes` are those of the commit that only a Planner may make.
    pub fn validity(&self, commit: &Commit, changes: &[Change]) -> Result<Validity> {
        if self.planners.vouch_for(commit)? {
            return Ok(Validity::Approved);
        }
        let message = self.timeline.repo.message(commit)?;
        let approvals = Approval::all_in(&message);
        // An audit's digests are of the work. It approves no change of its own.
        let has_digest = !approvals.is_empty() || approval::is_audit(commit);
        if has_digest
            && let Some(path) =
                approval::first_departure(&approvals, changes, &self.timeline.repo.snapshot(commit.id)?)?
        {
            return Ok(Validity::Void(Flaw::Altered(path)));
        }
        if !self.landed_meanwhile(commit, changes)?
            && let Some(original) = self.original(commit, changes, &approvals)?
        {
            return Ok(Validity::Void(Flaw::Replayed(original)));
        }
        if let Some(original) = self.repeated_ancestor(commit, changes)? {
            return Ok(Validity::Void(Flaw::Replayed(original)));
        }
        if has_digest {
            return Ok(Validity::Approved);
        }
        Ok(match self.foreign_stamps {
            ForeignStamps::Warn => Validity::Unproven,
            ForeignStamps::Website if is_from_a_website(commit) => Validity::Unproven,
            ForeignStamps::Website | ForeignStamps::Refuse => Validity::Void(Flaw::NoDigest),
        })
    }

    /// Whether the base made the same changes after the commit left it, and still holds them, as
    /// when a stamp is merged ahead of its work. Then the commit brings nothing back.
    fn landed_meanwhile(&self, commit: &Commit, changes: &[Change]) -> Result<bool> {
        for change in changes {
            if self.timeline.at_base.entry(&change.path)? != change.new
                || self.timeline.origin_of(commit.id)?.entry(&change.path)? == change.new
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The commit of the base that `commit` is a copy of.
    fn original(&self, commit: &Commit, changes: &[Change], approvals: &[Approval]) -> Result<Option<Oid>> {
        for other in self.timeline.repo.log_since(self.timeline.base, commit.author_time)? {
            let theirs = if approvals.is_empty() {
                Vec::new()
            } else {
                Approval::all_in(&self.timeline.repo.message(&other)?)
            };
            // Trailers outlive a squash, which has its own author and date.
            let is_original = if !theirs.is_empty() {
                approvals.iter().all(|approval| theirs.contains(approval))
            } else if has_same_authorship(&other, commit) {
                other.subject == commit.subject || self.makes(&other, changes)?
            } else {
                false
            };
            if is_original {
                return Ok(Some(other.id));
            }
        }
        Ok(None)
    }

    /// The ancestor that `commit` is a copy of, as when the Planner took a change back on the same branch.
    fn repeated_ancestor(&self, commit: &Commit, changes: &[Change]) -> Result<Option<Oid>> {
        for other in self.timeline.commits.iter().take_while(|other| other.id != commit.id) {
            if has_same_authorship(other, commit)
                && self.makes(other, changes)?
                && self.timeline.repo.contains(commit.id, other.id)?
            {
                return Ok(Some(other.id));
            }
        }
        Ok(None)
    }

    /// Whether `commit` has the same result as one of `changes`.
    fn makes(&self, commit: &Commit, changes: &[Change]) -> Result<bool> {
        let touched = self.timeline.repo.touched(commit)?;
        Ok(changes.iter().any(|ours| touched.iter().any(|its| its.path == ours.path && its.new == ours.new)))
    }
}

/// GitHub and GitLab commit an edit on their websites under their own names, also on a company's own server.
fn is_from_a_website(commit: &Commit) -> bool {
    let email = commit.committer_email.to_lowercase();
    let is_platform = ["GitHub", "GitLab"].iter().any(|name| commit.committer_name.starts_with(name));
    matches!(&*email, "noreply@github.com" | "noreply@gitlab.com")
        || (is_platform && email.starts_with("noreply@"))
}

fn has_same_authorship(one: &Commit, other: &Commit) -> bool {
    one.author_time == other.author_time && one.author_email == other.author_email
}
