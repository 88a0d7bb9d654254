//! What verify does while it waits for `git status`. Until that answers, the work tree is taken to be HEAD.
//! Nothing here decides anything: it only leaves results where the checks will look for them.

use jiff::Timestamp;

use super::{ChangeContext, import_scan};
use crate::authority::{Authority, Request};
use crate::finding::Result;
use crate::git::Repo;
use crate::imports::{Cache, ScanCache};
use crate::law::layout;
use crate::suite::{Suite, suppressions};

/// The checks that will follow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Checks {
    All,
    Imports,
}

impl<'r> ChangeContext<'r> {
    /// Like [`ChangeContext::open`], but it gets on with `checks` while git looks at the work tree.
    pub fn open_for(checks: Checks, repo: &'r Repo, request: Request, cache: Cache) -> Result<Self> {
        let (mut memory, before_status) = (ScanCache::new(repo, cache), Timestamp::now());
        let authority = Authority::open_and_meanwhile(repo, request, |head, is_time_up| {
            // The checks will meet the same error, if the work tree has it too.
            let _ = work_ahead(head, checks, before_status, &mut memory, is_time_up);
        })?;
        Ok(Self { memory, ..Self::of(authority)? })
    }
}

fn work_ahead(
    head: &Authority,
    checks: Checks,
    before_status: Timestamp,
    memory: &mut ScanCache,
    is_time_up: &(dyn Fn() -> bool + Sync),
) -> Result<()> {
    if is_time_up() {
        return Ok(());
    }
    if checks == Checks::All {
        compile_patterns(head, is_time_up)?;
    }
    let missions = head.missions()?;
    let Some(mission) = missions.iter().find(|mission| mission.closed.is_none()) else { return Ok(()) };
    if checks == Checks::All && !is_time_up() {
        head.roots_digest(&head.subject, &mission.scope)?;
        for files in [&head.at_merge_base, &head.subject].into_iter().take_while(|_| !is_time_up()) {
            files.shared_text(layout::LOG)?;
        }
    }
    if !is_time_up() {
        let assumed = head.subject.assumed_checked_out(before_status)?;
        import_scan::read_ahead(&assumed, &head.at_merge_base, &mission.scope, memory, is_time_up);
    }
    Ok(())
}

/// The patterns that know test files and suppressions are compiled on first use, which takes milliseconds.
fn compile_patterns(head: &Authority, is_time_up: &dyn Fn() -> bool) -> Result<()> {
    let changes = head.changes_under("")?;
    let work =
        changes.iter().find(|change| !layout::is_law(&change.path) && !layout::is_evidence(&change.path));
    let Some(work) = work else { return Ok(()) };
    let (old, new) = (&head.at_merge_base, &head.at_merge_base.patched([(work.path.clone(), work.new)]));
    if !is_time_up() {
        Suite::new(&[], &[], [old, new])?.causes(old, new)?;
    }
    if !is_time_up() {
        suppressions::added(&[work], old, new)?;
    }
    Ok(())
}
