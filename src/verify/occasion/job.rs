//! What a CI job is about, whichever platform runs it.

use super::base_rule::Motion;
use super::destination::{Destination, RefUpdate};
use crate::finding::Result;
use crate::git::{Oid, Repo};

#[derive(Default)]
pub struct Job {
    pub default_branch: Option<String>,
    /// The branch that the work is bound for.
    pub target: Option<String>,
    pub event: Event,
}

#[derive(Default)]
pub enum Event {
    /// The target stood at this commit before. `None` if the push created it.
    Push(Option<Oid>),
    /// The work is about to be merged onto this commit.
    MergeOnto(Oid),
    /// A pull request, with a commit of the target for a clone that lacks the branch.
    Proposal(Option<Oid>),
    #[default]
    Other,
}

impl Job {
    /// The remote's branches as they stood before the event.
    pub(super) fn destination<'r>(&self, repo: &'r Repo) -> Result<Destination<'r>> {
        let mut destination = Destination::remote(repo, "origin")?;
        if let Some(name) = &self.default_branch {
            destination.name_default(name);
        }
        match (self.target.as_deref(), &self.event) {
            (Some(name), Event::Push(before)) => destination.place_at(name, *before)?,
            (Some(name), Event::MergeOnto(onto)) => destination.place_at(name, Some(*onto))?,
            (Some(name), Event::Proposal(Some(commit))) if !destination.has_fetched(name) => {
                destination.place_at(name, Some(*commit))?
            }
            _ => {}
        }
        Ok(destination)
    }

    pub(super) fn update(&self, commit: Oid) -> RefUpdate<'_> {
        let motion = if matches!(self.event, Event::Push(_)) { Motion::Replace } else { Motion::MergeInto };
        RefUpdate { commit, target: self.target.as_deref(), motion }
    }
}
