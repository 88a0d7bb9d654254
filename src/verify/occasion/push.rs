//! A push: which of its refs are judged, in which order, and how strictly.

use super::base_rule::Motion;
use super::destination::{Destination, RefUpdate};
use super::judging::{HookProgress, judge_update};
use crate::authority::Request;
use crate::finding::{Code, Finding, Result};
use crate::git::{Oid, Repo};
use crate::verify::{Options, Purpose};

/// One ref that a push changes.
#[derive(Debug, Clone, PartialEq)]
pub struct Update {
    /// The full name on the receiving side.
    pub refname: String,
    /// `None` for a new ref.
    pub old: Option<Oid>,
    /// `None` for a deletion.
    pub new: Option<Oid>,
}

impl Update {
    /// For a caller that git has not told where the ref is now. It is taken to be where this clone last saw it.
    pub fn as_last_fetched(repo: &Repo, remote: &str, refname: String, new: Option<Oid>) -> Result<Self> {
        let update = Self { refname, old: None, new };
        let Some(branch) = update.branch() else { return Ok(update) };
        Ok(Self { old: repo.resolve(&format!("refs/remotes/{remote}/{branch}"))?, ..update })
    }

    pub fn branch(&self) -> Option<&str> {
        self.refname.strip_prefix("refs/heads/")
    }
}

/// Whether every update may go through. Unfinished work may go anywhere but to a trusted branch.
pub fn judge_push(
    mut destination: Destination,
    mut updates: Vec<Update>,
    request: &Request,
    options: &Options,
    tell: &mut dyn FnMut(HookProgress),
) -> Result<bool> {
    // A run's book holds its unfinished work, which is judged once it is pushed as a branch.
    updates
        .retain(|update| !(update.refname.starts_with("refs/gantry/") && update.refname.ends_with("/book")));
    for update in &updates {
        if let Some(branch) = update.branch() {
            destination.place_at(branch, update.old)?;
        }
    }
    // Trusted branches go first, so that what they bring is not judged again for the other refs.
    updates.sort_by_cached_key(|update| {
        let is_default = update.branch().is_some_and(|name| destination.is_default(name));
        (!is_default, destination.is_trusted(update.branch()) != Ok(true))
    });
    let mut all_passed = true;
    let mut judged: Vec<Oid> = Vec::new();
    for update in &updates {
        let branch = update.branch();
        let Some(new) = update.new else {
            if !branch.map_or(Ok(true), |name| destination.allow_deletion(name))? {
                let message = format!("{} is the default branch, and holds the law", update.refname);
                let hint = "push a change to it instead of deleting it";
                tell(HookProgress::Refused(&Finding::new(Code::LawTampered, message, hint)));
                all_passed = false;
            }
            continue;
        };
        // A tag may name a blob or a tree, which no branch can come to hold.
        let Some(commit) = destination.repo.resolve(&new.to_string())? else { continue };
        let purpose = if destination.is_trusted(branch)? { Purpose::Land } else { Purpose::HandOff };
        if purpose == Purpose::HandOff && judged.contains(&commit) {
            continue;
        }
        let ref_update = RefUpdate { commit, target: branch, motion: Motion::Replace };
        let options = Options { purpose, ..options.clone() };
        let passed = judge_update(&destination, &ref_update, &update.refname, request, &options, tell)?;
        if let Some(name) = branch.filter(|_| passed) {
            destination.place(name, Some(commit));
        }
        judged.push(commit);
        all_passed &= passed;
    }
    Ok(all_passed)
}
