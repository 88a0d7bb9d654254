//! The command of one trace row, as a gate.

use super::{Gate, GateRun};
use crate::finding::Finding;
use crate::law::mission::{Mission, MissionId, TraceRow};
use crate::text;

pub struct RowGate<'m> {
    mission: MissionId,
    pub row: &'m TraceRow,
    /// The row's place, from 1. It goes into file names and the log, where its id, which is any text, cannot.
    pub number: usize,
    pub gate: Gate,
}

impl<'m> RowGate<'m> {
    /// One for each row that has a command.
    pub fn all_of(mission: &'m Mission) -> Vec<Self> {
        let id = mission.msn_id;
        let of_row = |(row, number): (&'m TraceRow, usize)| {
            let gate = Gate::plain(&format!("{id}-row-{number}"), row.command.as_ref()?);
            Some(Self { mission: id, row, number, gate })
        };
        mission.trace_rows.iter().zip(1..).filter_map(of_row).collect()
    }

    /// The findings of a run of this gate, each saying which criterion is not met.
    pub fn findings(&self, run: &GateRun) -> Vec<Finding> {
        let criterion =
            self.row.text.as_ref().map(|text| text::shorten(&text::collapse_whitespace(text), 100));
        let criterion = criterion.map(|text| format!(" ({text})")).unwrap_or_default();
        let mut findings = run.findings();
        for finding in &mut findings {
            let (row, id) = (&self.row.dod_id, self.mission);
            finding.message = format!("row {row} of {id}{criterion} is not met: {}", finding.message);
        }
        findings
    }
}
