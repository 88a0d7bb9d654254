//! A merge that git is about to commit.

use super::base_rule::Motion;
use super::destination::{Destination, RefUpdate};
use super::judging::{HookProgress, judge_update};
use crate::authority::Request;
use crate::finding::Result;
use crate::git::{Oid, Repo};
use crate::verify::Options;

/// Whether the index may be committed as a merge of `incoming`. Only a merge into a trusted branch is judged.
pub fn judge_merge(
    repo: &Repo,
    incoming: &[Oid],
    request: &Request,
    options: &Options,
    tell: &mut dyn FnMut(HookProgress),
) -> Result<bool> {
    let Some(branch) = repo.current_branch()? else { return Ok(true) };
    let mut destination = Destination::home(repo)?;
    if !destination.trusts(&branch)? {
        return Ok(true);
    }
    // A pull brings nothing new. What its conflicts became is judged when it is pushed.
    let holders = incoming.iter().map(|&commit| destination.holder_of(commit)).collect::<Result<Vec<_>>>()?;
    if holders.iter().all(Option::is_some) {
        return Ok(true);
    }
    let head = repo.head()?;
    destination.stand_in_for(&branch, head);
    let commit = repo.commit_index(&[&[head], incoming].concat())?;
    let update = RefUpdate { commit, target: Some(&branch), motion: Motion::Replace };
    judge_update(&destination, &update, &format!("the merge into {branch}"), request, options, tell)
}
