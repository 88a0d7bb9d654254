//! Several missions that landed one after another, and are pushed together.

use super::{Base, ChangeContext, Options, Request, verify};
use crate::finding::Result;
use crate::git::{self, Repo};
use crate::law::layout;

/// Taken as one change, a later mission's work makes an earlier one's evidence stale. So where the
/// whole fails, the base moves past each earlier part that would have passed if pushed by itself.
pub fn open_last_part<'r>(repo: &'r Repo, request: Request, options: &Options) -> Result<ChangeContext<'r>> {
    let passes = |case: &ChangeContext, no_gate| {
        verify(case, &Options { no_gate, ..options.clone() }).is_ok_and(|report| report.passed())
    };
    let whole = ChangeContext::open(repo, request.clone())?;
    if options.work_in_progress || whole.named_missions().len() < 2 || passes(&whole, true) {
        return Ok(whole);
    }
    let mut ends = Vec::new();
    let mut next = repo.commit(whole.head)?.parents.first().copied();
    while let Some(commit) = whole.fork.commits.iter().find(|commit| Some(commit.id) == next) {
        let changes = repo.snapshot(commit.id)?.changes_since(&repo.before(commit)?)?;
        ends.extend(changes.iter().any(|change| layout::is_evidence(&change.path)).then_some(commit.id));
        next = commit.parents.first().copied();
    }
    let mut rest = request;
    for &end in ends.iter().rev() {
        let part = ChangeContext::open(repo, Request { head: Some(end), ..rest.clone() })?;
        if passes(&part, true) && passes(&part, options.no_gate) {
            rest.base = Some(Base { id: end, label: format!("{}, which passed", git::short(end)) });
            rest.merging = vec![end];
        }
    }
    ChangeContext::open(repo, rest)
}
