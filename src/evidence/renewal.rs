//! Evidence that nobody has to ask for: it is written from a verdict whose gate has just passed.

use std::collections::BTreeSet;

use super::recording;
use crate::authority::{ActiveMission, Authority};
use crate::finding::Result;
use crate::gate::GateSettings;
use crate::git::Commit;
use crate::law::evidence::EntryId;
use crate::law::mission::{MissionId, TraceRow};
use crate::law::{layout, naming};
use crate::verify::{Approved, ChangeContext, Check, Gates, Report};

const SUBJECT: &str = "Record the evidence";

/// Records the evidence that `report` has found missing or stale, in place of the mission's earlier entries. Returns
/// whether anything was written.
pub fn renew(change: &ChangeContext, report: &Report, settings: &GateSettings) -> Result<bool> {
    let authority = &change.authority;
    let wanted = Vec::from_iter(report.missions.iter().filter_map(|judged| {
        let is_lacking = judged.outcomes.iter().any(|it| it.check == Check::Trace && !it.findings.is_empty());
        Some((judged.id, judged.gate.as_ref().filter(|run| run.passed() && is_lacking)?))
    }));
    if wanted.is_empty() || change.work()?.is_empty() {
        return Ok(false);
    }
    let mut has_written = false;
    for mission in &recording::missions_to_record(authority)? {
        let Some((_, run)) = wanted.iter().find(|(id, _)| *id == mission.id()) else { continue };
        let Some(rows) = rows_to_fill(mission) else { continue };
        let Ok(approved) = Approved::check(change, mission)? else { continue };
        let gates = Gates::new(authority, settings);
        let log = recording::write(authority, &approved, &rows, (*run).clone(), &gates)?.log;
        let at_base = authority.timeline.at_base.shared_text(&log.path())?;
        let earlier = mission.actual.mission.trace_rows.iter().filter_map(cited_entry);
        log.remove(
            &Vec::from_iter(earlier.filter(|entry| !at_base.contains(entry.as_str()))),
            authority.repo,
        )?;
        has_written = true;
    }
    Ok(has_written)
}

/// The missions with evidence that is not committed, and its paths: their logs, and their files, in which the seal lets
/// nothing else change.
fn waiting(authority: &Authority) -> Result<Vec<(MissionId, String)>> {
    let missions = if authority.is_governed { authority.missions()? } else { Vec::new() };
    let open = missions.iter().filter(|mission| mission.closed.is_none() && mission.as_seen.is_some());
    let paths = open.flat_map(|mission| {
        layout::logs_of(mission.id())
            .into_iter()
            .chain([mission.path().to_owned()])
            .map(|path| (mission.id(), path))
    });
    Ok(paths.filter(|(_, path)| authority.subject.is_uncommitted(path)).collect())
}

pub fn uncommitted(authority: &Authority) -> Result<Vec<String>> {
    Ok(waiting(authority)?.into_iter().map(|(_, path)| path).collect())
}

/// Commits the evidence that waits, if there is any.
pub fn commit(authority: &Authority, sign: bool) -> Result<()> {
    let waiting = waiting(authority)?;
    if waiting.is_empty() {
        return Ok(());
    }
    // A stacked branch shares its log with the parent, whose last commit this must not become.
    let own = waiting.iter().filter(|(_, path)| path != layout::LOG);
    let trailers = BTreeSet::from_iter(own.map(|(id, _)| format!("{} {id}\n", naming::TRAILER)));
    let message = format!("{SUBJECT}\n\n{}", String::from_iter(trailers));
    let paths = Vec::from_iter(BTreeSet::from_iter(waiting.into_iter().map(|(_, path)| path)));
    let commit = authority.repo.commit_paths(&paths, &authority.law.config.commit_message(&message), sign);
    commit.map(drop).map_err(|mut error| {
        error.hint =
            format!("{}; if a hook refuses the subject, set `commit_subject` in the config", error.hint);
        error
    })
}

/// Whether [`commit`] made it, under any `commit_subject`.
pub fn is_own(commit: &Commit) -> bool {
    commit.subject.to_lowercase().contains(&SUBJECT.to_lowercase())
}

fn cited_entry(row: &TraceRow) -> Option<EntryId> {
    EntryId::of_line(&row.anchor)
}

/// A row that someone has filled in by hand is left to them. Empty means all rows, and `None` that there is none.
fn rows_to_fill(mission: &ActiveMission) -> Option<Vec<String>> {
    let rows = &mission.actual.mission.trace_rows;
    let ours = Vec::from_iter(rows.iter().filter(|row| row.is_pending() || cited_entry(row).is_some()));
    if ours.len() == rows.len() {
        return Some(Vec::new());
    }
    (!ours.is_empty()).then(|| ours.iter().map(|row| row.dod_id.clone()).collect())
}
