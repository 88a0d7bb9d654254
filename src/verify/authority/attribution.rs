//! What a commit with a Planner as its author is worth.
//!
//! An amend, a cherry-pick and a rebase all keep the author, and set the committer to whoever ran
//! them. So where the committer is no Planner, the commit must show that it is still the Planner's.

use crate::finding::Result;
use crate::git::{self, Change, Commit, Fork, Oid};
use crate::law::approval::{self, Approval};
use crate::law::config::ForeignStamps;
use crate::law::planners::Planners;

use super::{Base, Timeline, taken_back};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Worth {
    /// A Planner committed or signed it, or it holds exactly what its digests say.
    Approved,
    /// Someone else committed it, and it has no digest. It counts, with a warning.
    Unproven,
    /// It counts for nothing.
    Void(Flaw),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Flaw {
    /// At this path it differs from what the Planner approved.
    Altered(String),
    /// It is a copy of this commit, which the base or its own history already has.
    Replayed(Oid),
    /// It has no digest, and the config refuses that.
    NoDigest,
    /// Its change to `path` came to the base with `landing`, and the base has taken that back.
    TakenBack { path: String, landing: Oid },
}

impl Worth {
    pub fn counts(&self) -> bool {
        !matches!(self, Self::Void(_))
    }

    pub fn is_taken_back(&self) -> bool {
        matches!(self, Self::Void(Flaw::TakenBack { .. }))
    }

    /// What there is to say about `commit`, as a sentence that starts with its id.
    pub fn objection(&self, commit: &Commit) -> Option<String> {
        let (name, committer) = (git::short(commit.id), &commit.committer_email);
        let rest = match self {
            Self::Approved => return None,
            Self::Void(Flaw::TakenBack { path, landing }) => {
                return Some(format!(
                    "{name} counts for nothing, since {}",
                    taken_back::reason(path, *landing)
                ));
            }
            Self::Unproven => "it has no digest to show what the Planner approved".to_owned(),
            Self::Void(Flaw::Altered(path)) => {
                format!("{path} is not as the Planner approved it, so the commit counts for nothing")
            }
            Self::Void(Flaw::Replayed(original)) => {
                format!("it repeats {}, so it counts for nothing", git::short(*original))
            }
            Self::Void(Flaw::NoDigest) => {
                "it has no digest, so under `foreign_stamps: refuse` it counts for nothing".to_owned()
            }
        };
        Some(format!("{name} has a Planner as its author, but <{committer}> committed it, and {rest}"))
    }
}

pub struct Attribution<'a, 'r> {
    pub repo: &'r git::Repo,
    pub base: &'a Base,
    pub fork: &'a Fork,
    pub timeline: &'a Timeline<'r>,
    pub planners: &'a Planners<'r>,
    pub foreign_stamps: ForeignStamps,
}

impl Attribution<'_, '_> {
    /// `changes` are those of the commit that only a Planner may make.
    pub fn worth(&self, commit: &Commit, changes: &[Change]) -> Result<Worth> {
        if self.planners.vouch_for(commit)? {
            return Ok(Worth::Approved);
        }
        let message = self.repo.message(commit)?;
        let approvals = Approval::all_in(&message);
        // An audit's digests are of the work. It approves no change of its own.
        let has_digest = !approvals.is_empty() || approval::is_audit(commit);
        if has_digest
            && let Some(path) =
                approval::first_departure(&approvals, changes, &self.repo.snapshot(commit.id)?)?
        {
            return Ok(Worth::Void(Flaw::Altered(path)));
        }
        if !self.landed_meanwhile(commit, changes)?
            && let Some(original) = self.original(commit, changes, &approvals)?
        {
            return Ok(Worth::Void(Flaw::Replayed(original)));
        }
        if let Some(original) = self.repeated_ancestor(commit, changes)? {
            return Ok(Worth::Void(Flaw::Replayed(original)));
        }
        if has_digest {
            return Ok(Worth::Approved);
        }
        Ok(match self.foreign_stamps {
            ForeignStamps::Warn => Worth::Unproven,
            ForeignStamps::Refuse => Worth::Void(Flaw::NoDigest),
        })
    }

    /// Whether the base made the same changes after the commit left it, and still holds them, as
    /// when a stamp is merged ahead of its work. Then the commit brings nothing back.
    fn landed_meanwhile(&self, commit: &Commit, changes: &[Change]) -> Result<bool> {
        let at_base = self.repo.snapshot(self.base.id)?;
        for change in changes {
            if at_base.entry(&change.path)? != change.new
                || self.timeline.origin_of(commit.id)?.entry(&change.path)? == change.new
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The commit of the base that `commit` is a copy of.
    fn original(&self, commit: &Commit, changes: &[Change], approvals: &[Approval]) -> Result<Option<Oid>> {
        for other in self.repo.log_since(self.base.id, commit.author_time)? {
            let theirs =
                if approvals.is_empty() { Vec::new() } else { Approval::all_in(&self.repo.message(&other)?) };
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
        for other in self.fork.commits.iter().take_while(|other| other.id != commit.id) {
            if has_same_authorship(other, commit)
                && self.makes(other, changes)?
                && self.repo.contains(commit.id, other.id)?
            {
                return Ok(Some(other.id));
            }
        }
        Ok(None)
    }

    /// Whether `commit` has the same result as one of `changes`.
    fn makes(&self, commit: &Commit, changes: &[Change]) -> Result<bool> {
        let touched = self.repo.touched(commit)?;
        Ok(changes.iter().any(|ours| touched.iter().any(|its| its.path == ours.path && its.new == ours.new)))
    }
}

fn has_same_authorship(one: &Commit, other: &Commit) -> bool {
    one.author_time == other.author_time && one.author_email == other.author_email
}
