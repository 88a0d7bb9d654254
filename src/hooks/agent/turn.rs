//! While the agent works: the start of a turn, and what each command changes.

use std::collections::BTreeSet;

use super::advice::Tense;
use super::answer::HookAnswer;
use super::authorship::{CommandStart, TreeNotes, files_of};
use super::dialect::Moment;
use super::project::Project;
use super::session::SessionNotes;
use super::{briefing, commit, evidence, turn_end};
use crate::authority::{Authority, NoStamp, StampSearch};
use crate::finding::Result;
use crate::git::{self, Oid};
use crate::law::catalog;
use crate::law::mission::MissionId;
use crate::text;
use crate::verify::{ChangeContext, preview};

/// Notes the work tree as the start of a turn, if `is_new_turn` says so.
pub fn mark_start(project: &Project, is_new_turn: impl FnOnce(&SessionNotes) -> bool) -> Result<()> {
    let (root, notes) = (project.repo.root()?, TreeNotes::at_start_of_turn(&project.work_tree()?)?);
    project.remember(|session| {
        if is_new_turn(session) {
            session.begin_turn(root, notes);
        }
    })
}

pub fn start(project: &Project) -> Result<HookAnswer> {
    // A compaction starts the session again in the middle of a turn.
    mark_start(project, |session| session.trees.is_empty())?;
    Ok(context([briefing::text(project)?].into_iter().chain(evidence::note_on_head(project)?).collect()))
}

pub fn begin(project: &Project) -> Result<HookAnswer> {
    // Some programs present a turn that was sent back as a new prompt. The person may also have interrupted it.
    let is_from_person = project.event.prompt.as_ref().is_some_and(|prompt| !turn_end::has_written(prompt));
    mark_start(project, |session| !session.awaits_subagents && (session.tries == 0 || is_from_person))?;
    Ok(context(
        briefing_if_due(project, Moment::Prompt)?
            .into_iter()
            .chain(evidence::note_on_head(project)?)
            .collect(),
    ))
}

fn context(parts: Vec<String>) -> HookAnswer {
    if parts.is_empty() { HookAnswer::Silence } else { HookAnswer::Context(parts.join("\n\n")) }
}

pub fn note_compaction(project: &Project) -> Result<HookAnswer> {
    project.remember(|session| session.needs_briefing = true)?;
    Ok(HookAnswer::Silence)
}

fn briefing_if_due(project: &Project, now: Moment) -> Result<Option<String>> {
    let is_due = project.program.dialect().briefs_again_at == Some(now)
        && project.remember(|session| std::mem::take(&mut session.needs_briefing))?;
    is_due.then(|| briefing::text(project)).transpose()
}

/// From now on, what changes in the project's work tree is the agent's doing.
pub fn before_command(project: &Project, awaits_consent: bool) -> Result<()> {
    if project.lender()?.is_some() {
        return Ok(());
    }
    let (root, now) = (project.repo.root()?, TreeNotes::at_start_of_turn(&project.work_tree()?)?);
    project.remember(|session| {
        session.has_seen_tools |= !awaits_consent;
        session.tree(root).begin_command(now, awaits_consent);
    })
}

pub fn after_command(project: &Project) -> Result<HookAnswer> {
    let mut parts = Vec::from_iter(briefing_if_due(project, Moment::AfterTool)?);
    let others =
        project.remember(|session| session.roots(|tree| tree.running > 0 || tree.command_start.is_some()))?;
    for tree in project.with_work_trees(others)? {
        if tree.lender()?.is_none() {
            parts.extend(end_command(&tree, project)?);
            parts.extend(displaced_stamp(&tree)?);
        }
    }
    Ok(context(parts))
}

/// What the command has newly done wrong in `tree`. The agent is at `here`.
fn end_command(tree: &Project, here: &Project) -> Result<Option<String>> {
    let (root, change) = (tree.repo.root()?, tree.work_tree()?);
    let now = files_of(&change)?;
    // With no law, no path is closed.
    let mut findings = if tree.is_governed {
        preview::path_errors(&change, &change.authority.missions()?)?
    } else {
        Vec::new()
    };
    let start =
        tree.remember(|session| session.tree(root).command_start.take())?.filter(|_| tree.is_governed);
    let (approvals, dropped) = match &start {
        Some(start) => (commit::unasked_approvals(tree, start)?, dropped_stamp(&change, start)?),
        None => Default::default(),
    };
    tree.remember(|session| {
        let notes = session.tree(root);
        notes.unasked_approvals.extend(approvals.iter().map(ToString::to_string));
        notes.end_command(&now, tree.event.goes_on);
        let own = notes.changed_by_agent(&change, &now, true);
        findings.retain(|finding| own.contains(finding.path()));
        let paths = BTreeSet::from_iter(findings.iter().map(|finding| finding.path().to_owned()));
        findings.retain(|finding| !notes.reported.contains(finding.path()));
        notes.reported = paths;
    })?;
    findings.extend(approvals.into_iter().map(commit::unasked_approval));
    if findings.is_empty() || dropped.is_some() {
        return Ok(dropped);
    }
    let (place, findings) = (tree.place_seen_from(here), tree.explain(findings, Tense::AfterTheChange)?);
    Ok(Some(format!("Gantry: after that command, this is wrong{place}:\n\n{findings}")))
}

/// What to do, if the command has moved HEAD to before a stamp and left the mission's file behind, as `git reset` does.
fn dropped_stamp(change: &ChangeContext, start: &CommandStart) -> Result<Option<String>> {
    let Authority { repo, subject, head, .. } = &change.authority;
    let Some(before) = start.tips.first().and_then(|tip| tip.parse::<Oid>().ok()) else { return Ok(None) };
    for path in subject.uncommitted().filter(|path| catalog::is_mission_path(path)) {
        if repo.snapshot(*head)?.entry(path)?.is_none() && repo.snapshot(before)?.entry(path)?.is_some() {
            return Ok(Some(format!(
                "Gantry: that command has dropped the commit in which the person approved {}. Bring it back with `git reset \
                --soft {}`, and rewrite only the commits after that approval.",
                text::printable(path),
                git::short(before)
            )));
        }
    }
    Ok(None)
}

/// What to do, if the newest commit has taken the place of a stamp. While it is the newest, the agent can mend that.
fn displaced_stamp(tree: &Project) -> Result<Option<String>> {
    let named = MissionId::of_subject(&tree.repo.commit(tree.head)?.subject);
    let Some(id) = named.filter(|_| tree.is_governed) else { return Ok(None) };
    let authority = tree.authority()?;
    let missions = authority.missions()?;
    let Some(mission) = missions.iter().find(|mission| mission.id() == id) else { return Ok(None) };
    let is_displaced = matches!(
        authority.stamp_of(mission)?,
        StampSearch::Missing { why: NoStamp::FileNotModified(commit), .. } if *commit == tree.head
    );
    Ok(is_displaced.then(|| {
        format!(
            "Gantry: under a Planner's name, a subject that starts with [{id}] takes the place of the mission's stamp. If \
            you made the newest commit, take that out with `git commit --amend`, and add the trailer \"Mission: {id}\"."
        )
    }))
}
