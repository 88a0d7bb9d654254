//! Each row that has a command of its own passes on the subject, now. The commands are those of the approved
//! mission, and run only after its gate has passed.

use super::Input;
use crate::finding::Result;
use crate::gate::RowGate;
use crate::verify::{Check, Outcome};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, report)) = input.mission else { return Ok(None) };
    let rows = RowGate::all_of(&mission.approved.mission);
    // A gate has a result only if the mission is approved, and commands are to run.
    if rows.is_empty() || !report.gate.as_ref().is_some_and(|run| run.passed()) {
        return Ok(None);
    }
    let mut findings = Vec::new();
    for row in rows {
        findings.extend(row.findings(&input.gates.run(&row.gate)?));
    }
    Ok(Some(Outcome::of(Check::Gate, findings)))
}
