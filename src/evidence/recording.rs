//! Running a mission's gate for the record.

use crate::finding::Result;
use crate::gate::{self, Gate, GateRun};
use crate::law::evidence::{Binding, Entry, EntryId};
use crate::law::mission::{Mission, RowStatus, TraceRow};
use crate::law::{disk, mission_edit, sealed};
use crate::verify::{Approved, Authority, Gates, freshness};

pub struct Recorded {
    pub run: GateRun,
    pub entry: EntryId,
    pub rows: Vec<String>,
}

/// Runs the gate, appends its output to the log, and points the rows at it. `dods` chooses rows,
/// adding any that the mission lacks; empty means all.
pub fn record(
    authority: &Authority,
    approved: &Approved,
    dods: &[String],
    settings: &gate::Settings,
) -> Result<Recorded> {
    let run = Gates::new(authority, settings).run(&Gate::of(&approved.mission().approved.mission))?;
    write(authority, approved, dods, run)
}

/// Like [`record`], with a result that the mission's gate has just had on the work tree's files.
pub fn write(authority: &Authority, approved: &Approved, dods: &[String], run: GateRun) -> Result<Recorded> {
    let active = approved.mission();
    let root = authority.repo.root()?;
    let id = active.id();

    // A gate may write files, such as snapshots, and those are part of what it vouches for.
    let binding = Binding {
        mission: id,
        passed: run.passed(),
        merge_base: authority.merge_base,
        roots: freshness::digest(&authority.repo.work_tree()?.0, &active.scope)?,
    };
    let entry = EntryId::random();
    let headline = format!("{id} gate {}", if run.passed() { "passed" } else { "failed" });
    Entry {
        id: &entry,
        headline: &headline,
        command: &run.gate.command,
        output: &run.excerpt,
        binding: Some(&binding),
    }
    .append_to_log(root)?;

    let mut rows = Vec::new();
    disk::edit_mission(root, active.path(), |file| {
        let mut mission = with_rows(&file.mission, &active.approved.mission, dods);
        for row in mission.trace_rows.iter_mut().filter(|row| dods.is_empty() || dods.contains(&row.dod_id)) {
            row.trace_quote = format!("{} {headline}", entry.as_str());
            row.anchor = entry.as_str().to_owned();
            row.status = if run.passed() { RowStatus::Pass } else { RowStatus::Fail };
            rows.push(row.dod_id.clone());
        }
        mission_edit::rewrite(file, &mission)
    })?;
    Ok(Recorded { run, entry, rows })
}

/// `actual` with every row that is required or asked for, and at least one.
fn with_rows(actual: &Mission, approved: &Mission, dods: &[String]) -> Mission {
    let mut mission = actual.clone();
    (mission.trace_rows)
        .extend(sealed::missing_rows(approved, actual).into_iter().map(TraceRow::placeholder));
    for dod in dods {
        if !mission.trace_rows.iter().any(|row| row.dod_id == *dod) {
            mission.trace_rows.push(TraceRow::placeholder(dod));
        }
    }
    if mission.trace_rows.is_empty() {
        mission.trace_rows.push(TraceRow::placeholder("1"));
    }
    mission
}
