//! The evidence that the end of a turn records.

use super::authorship::TreeNotes;
use super::project::Project;
use crate::evidence::{audit, renewal};
use crate::finding::Result;
use crate::gate::GateSettings;
use crate::verify::{ChangeContext, Check, Outcome, Report};
use crate::{git, text};

/// Whether a turn that changed no file has committed work whose evidence is still missing or not committed.
pub fn is_overdue(change: &ChangeContext, notes: &TreeNotes) -> Result<bool> {
    let authority = &change.authority;
    if !authority.is_governed || !notes.has_new_commit(authority.head) || change.work()?.is_empty() {
        return Ok(false);
    }
    let missions = authority.missions()?;
    let is_pending = missions.iter().any(|it| it.closed.is_none() && !it.actual.mission.rows_are_complete());
    Ok(is_pending || !renewal::uncommitted(authority)?.is_empty())
}

/// Records what `report` lacks. Returns what the person must still do about it.
pub fn record(
    project: &Project,
    change: &ChangeContext,
    report: &Report,
    settings: &GateSettings,
) -> Result<Option<String>> {
    let repo = &project.repo;
    // Git could neither continue nor abort with these files changed.
    if repo.has_unfinished_operation() {
        return Ok(None);
    }
    let was_written = renewal::renew(change, report, settings)?;
    // To commit a mission that someone has edited would approve the edit.
    let is_about_law = |outcome: &Outcome| matches!(outcome.check, Check::Stamp | Check::Seal | Check::Law);
    let is_intact = !report.outcomes(&report.missions).into_iter().any(|it| is_about_law(&it) && it.failed());
    if !is_intact || (!was_written && renewal::uncommitted(&change.authority)?.is_empty()) {
        return Ok(None);
    }
    // Left lying beside committed work, it would be missing from a push, and stand in the way of a pull.
    let authority = project.work_tree()?.authority;
    if audit::require_committed_work(&authority).is_err() || repo.current_branch()?.is_none() {
        return Ok(None);
    }
    if let Err(error) = renewal::commit(&authority, false) {
        return Ok(Some(text::printable(&format!(
            "the evidence is staged, but {} ({})",
            error.message, error.hint
        ))));
    }
    let was_pushed = repo.resolve("@{upstream}")? == Some(project.head);
    Ok(was_pushed
        .then(|| "the work was pushed before its evidence was committed, so push once more".to_owned()))
}

/// An agent that is asked to amend or undo "the last commit" must know that this is not its own.
pub fn note_on_head(project: &Project) -> Result<Option<String>> {
    Ok(renewal::is_own(&*project.repo.commit(project.head)?).then(|| {
        format!(
            "Gantry: the newest commit, {}, holds only evidence, and Gantry made it. The last commit of work is the one before. \
            To amend or undo that, drop this one first with `git reset --keep HEAD~`. Gantry records the evidence again.",
            git::short(project.head)
        )
    }))
}
