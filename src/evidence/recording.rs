//! Running a mission's gate for the record.

use crate::authority::{ActiveMission, Authority, roots_digest};
use crate::finding::{Finding, Result};
use crate::gate::{self, Gate, GateRun, RowGate};
use crate::law::evidence::{EntryId, EvidenceLog, GateRunBinding, LogEntry};
use crate::law::mission::{Mission, RowStatus, TraceRow};
use crate::law::{disk, mission_edit, sealed};
use crate::verify::{Approved, Gates, stacked_child};

pub struct Recorded {
    /// Of the mission's gate.
    pub run: GateRun,
    pub entry: EntryId,
    pub log: EvidenceLog,
    /// Those that cite the gate's entry.
    pub rows: Vec<String>,
    /// The rows that have a command, and so an entry, of their own.
    pub criteria: Vec<RecordedRow>,
}

pub struct RecordedRow {
    pub dod_id: String,
    pub entry: EntryId,
    pub passed: bool,
    findings: Vec<Finding>,
}

impl Recorded {
    /// Empty if the gate and every row's command passed.
    pub fn findings(&self) -> Vec<Finding> {
        let of_rows = self.criteria.iter().flat_map(|row| row.findings.clone());
        self.run.findings().into_iter().chain(of_rows).collect()
    }
}

/// The missions that want evidence. One on which another is stacked is left out unless it was asked for: new
/// evidence for it would be tampering once it has landed by itself.
pub fn missions_to_record(authority: &Authority) -> Result<Vec<ActiveMission>> {
    let mut missions = authority.chosen_missions()?;
    let mut parents = Vec::new();
    for mission in &missions {
        if stacked_child(authority, mission, &Vec::from_iter(&missions))?.is_some() {
            parents.push(mission.id());
        }
    }
    missions.retain(|mission| !parents.contains(&mission.id()));
    Ok(missions)
}

/// Runs the gate, appends its output to the log, and points the rows at it. `dods` chooses rows,
/// adding any that the mission lacks; empty means all.
pub fn record(
    authority: &Authority,
    approved: &Approved,
    dods: &[String],
    settings: &gate::GateSettings,
) -> Result<Recorded> {
    let gates = Gates::new(authority, settings);
    let run = gates.run(&Gate::of(&approved.mission().approved.mission))?;
    write(authority, approved, dods, run, &gates)
}

/// Like [`record`], with a result that the mission's gate has just had on the work tree's files. If that
/// is a pass, `gates` runs the rows' own commands.
pub fn write(
    authority: &Authority,
    approved: &Approved,
    dods: &[String],
    run: GateRun,
    gates: &Gates,
) -> Result<Recorded> {
    let active = approved.mission();
    let root = authority.repo.root()?;
    let id = active.id();
    let is_chosen = |row: &TraceRow| dods.is_empty() || dods.contains(&row.dod_id);
    let mut row_runs = Vec::new();
    for row in RowGate::all_of(&active.approved.mission) {
        if run.passed() && is_chosen(row.row) {
            row_runs.push((gates.run(&row.gate)?, row));
        }
    }

    // A gate may write files, such as snapshots, and those are part of what it vouches for.
    let roots = roots_digest::of(&authority.repo.work_tree()?.0, &active.scope)?;
    let target = EvidenceLog::with_room(&authority.law.config, id, authority.repo);
    // Returns the entry, and the text that a row quotes of it.
    let log = |what: &str, run: &GateRun| {
        let binding = GateRunBinding {
            mission: id,
            passed: run.passed(),
            merge_base: authority.merge_base,
            roots: roots.clone(),
        };
        let entry = EntryId::random();
        let headline = format!("{id} {what} {}", if run.passed() { "passed" } else { "failed" });
        LogEntry {
            id: &entry,
            headline: &headline,
            command: &run.gate.command,
            output: &run.excerpt,
            binding: Some(&binding),
        }
        .append_to(target, authority.repo)?;
        let quote = format!("{} {headline}", entry.as_str());
        Result::Ok((entry, quote))
    };
    let (entry, quote) = log("gate", &run)?;
    super::sign_off::write_stamp(authority, active, target)?;
    let (mut criteria, mut quotes) = (Vec::new(), Vec::new());
    for (run, gate) in &row_runs {
        let (entry, quote) = log(&format!("row {}", gate.number), run)?;
        let dod_id = gate.row.dod_id.clone();
        criteria.push(RecordedRow { dod_id, entry, passed: run.passed(), findings: gate.findings(run) });
        quotes.push(quote);
    }

    let mut rows = Vec::new();
    disk::edit_mission(root, active.path(), |file| {
        let mut mission = with_rows(&file.mission, &active.approved.mission, dods);
        for row in mission.trace_rows.iter_mut().filter(|row| is_chosen(row)) {
            let is_own =
                |(_, gate): &(_, RowGate)| gate.row.dod_id == row.dod_id && gate.row.command == row.command;
            let (entry, quote, passed) = match row_runs.iter().position(is_own) {
                Some(index) => (&criteria[index].entry, &quotes[index], criteria[index].passed),
                None => {
                    rows.push(row.dod_id.clone());
                    (&entry, &quote, run.passed())
                }
            };
            row.trace_quote = quote.clone();
            row.anchor = entry.as_str().to_owned();
            row.status = if passed { RowStatus::Pass } else { RowStatus::Fail };
        }
        mission_edit::rewrite(file, &mission)
    })?;
    Ok(Recorded { run, entry, log: target, rows, criteria })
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
