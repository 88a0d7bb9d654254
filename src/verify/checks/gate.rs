//! The mission's gate passes on the subject, now.

use super::Input;
use crate::authority::ActiveMission;
use crate::ecosystem;
use crate::finding::{Code, Finding, Result};
use crate::gate::{Gate, GatePlan};
use crate::verify::{Check, Detail, GateMode, Outcome, Standing};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, report)) = input.mission else { return Ok(None) };
    let skipped = |reason| Ok(Some(Outcome::skipped(Check::Gate, reason)));
    match input.options.gates {
        _ if report.standing == Standing::Unfinished => return skipped("the work is still in progress"),
        GateMode::Server => return skipped("a server runs none of a branch's code"),
        GateMode::Skip => return skipped("not asked for"),
        GateMode::Run => {}
    }
    if !input.report.law_holds() || !report.is_approved() {
        return skipped("it runs only once the mission and the rules are as a Planner approved them");
    }
    let run = input.gates.run(&Gate::of(&mission.approved.mission))?;
    let mut findings = run.findings();
    findings.extend(changed_scripts(input, mission)?);
    let unchecked = run.unchecked().map(Detail::Unchecked);
    Ok(Some(Outcome::of(Check::Gate, findings).with([Detail::Gate(Box::new(run))]).with(unchecked)))
}

/// Scope may allow a change to the gate's own script, but whoever audits should know of it.
fn changed_scripts(input: &Input, mission: &ActiveMission) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let commands = Vec::from_iter(mission.approved.mission.commands());
    let plan_on = |files| GatePlan::of_all(&commands, &[files]);
    let before = plan_on(&input.authority.at_merge_base)?;
    for path in
        input.change.changes.iter().map(|change| &change.path).filter(|path| before.own_files.contains(*path))
    {
        // A manifest holds much else, and tasks that the gate does not run.
        if ecosystem::manifest_at(path).is_none()
            || before.commands_in(path) != plan_on(&input.authority.subject)?.commands_in(path)
        {
            let message = format!("the change edits {path}, which decides what its own gate runs");
            let hint = "make sure that the gate still tests what it did";
            findings.push(Finding::new(Code::GateScriptChanged, message, hint).in_file(path).into_warning());
        }
    }
    Ok(findings)
}
