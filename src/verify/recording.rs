//! Running a mission's gate for the record.

use super::gate::{self, Gate, Run};
use super::{ActiveMission, ChangeContext, freshness};
use crate::finding::Result;
use crate::law::evidence::{Binding, Entry, EntryId};
use crate::law::mission::{Mission, RowStatus, TraceRow};
use crate::law::{disk, mission_edit, sealed};

pub struct Recorded {
    pub run: Run,
    pub entry: EntryId,
    pub rows: Vec<String>,
}

/// Runs the gate, appends its output to the log, and points the rows at it. `dods` chooses rows,
/// adding any that the mission lacks; empty means all.
pub fn record(
    case: &ChangeContext,
    mandate: &ActiveMission,
    dods: &[String],
    options: &gate::Options,
) -> Result<Recorded> {
    let root = case.repo.root()?;
    let id = mandate.id();
    let run = gate::Runner::new(case, options).run(&Gate::of(&mandate.approved.mission))?;

    // A gate may write files, such as snapshots, and those are part of what it vouches for.
    let binding = Binding {
        mission: id,
        passed: run.passed(),
        merge_base: case.merge_base,
        roots: freshness::digest(&case.repo.work_tree()?.0, &mandate.scope)?,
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
    disk::edit_mission(root, mandate.path(), |file| {
        let mut mission = with_rows(&file.mission, &mandate.approved.mission, dods);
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
