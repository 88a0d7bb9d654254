//! Several missions that landed one after another, and are pushed together.

use crate::authority::{Base, Request};
use crate::finding::Result;
use crate::git::{self, Repo};
use crate::law::layout;
use crate::verify::{ChangeContext, Checks, Options, Purpose, verify};

/// Taken as one change, a later mission's work makes an earlier one's evidence stale. So where the
/// whole fails, the base moves past each earlier part that would have passed if pushed by itself.
pub fn open_last_part<'r>(repo: &'r Repo, request: Request, options: &Options) -> Result<ChangeContext<'r>> {
    let passes = |change: &ChangeContext, options: &Options| {
        verify(change, options).is_ok_and(|report| report.passed())
    };
    let without_gates = options.without_gates();
    let whole = ChangeContext::open_for(Checks::All, repo, request.clone(), options.cache)?;
    let may_have_parts = options.purpose == Purpose::Land
        && request.mission.is_none()
        && request.squashed.is_empty()
        && whole.authority.named_missions.len() > 1;
    if !may_have_parts || passes(&whole, &without_gates) {
        return Ok(whole);
    }
    let mut ends = Vec::new();
    let mut next = repo.commit(whole.authority.head)?.parents.first().copied();
    while let Some(commit) = whole.authority.timeline.commits.iter().find(|commit| Some(commit.id) == next) {
        let changes = repo.snapshot(commit.id)?.changes_since(&repo.before(commit)?)?;
        if changes.iter().any(|change| layout::is_evidence(&change.path)) {
            ends.push(commit.id);
        }
        next = commit.parents.first().copied();
    }
    let mut rest = request;
    for &end in ends.iter().rev() {
        let part = ChangeContext::open(repo, Request { head: Some(end), ..rest.clone() })?;
        if passes(&part, &without_gates) && passes(&part, options) {
            rest.base = Some(Base::labelled(end, format!("{}, which passed", git::short(end))));
            rest.merging = vec![end];
        }
    }
    ChangeContext::open_for(Checks::All, repo, rest, options.cache)
}
